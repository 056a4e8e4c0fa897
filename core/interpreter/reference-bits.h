/* The ranges of the operations that see a value as its bits. */
#pragma once

#include "core/interpreter/reference.h"

/* Leaves its result in `a`. */
void tw_bits_range_bitcast(TwType from, TwType to, TwReference *a);
/* Sets the ends of `result` for a bitwise operation, a left shift or a popcount. False for others,
 * and where it knows no more than the type says. */
bool tw_bits_range_apply(TwOp op, TwType type, const TwReference *a, const TwReference *b,
                         TwReference *result);
