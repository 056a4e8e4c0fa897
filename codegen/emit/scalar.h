/* Scalar expressions as C that has the language's arithmetic. */
#pragma once

#include "codegen/emit/fragment.h"

TwFragment tw_c_scalar(TwUnit *unit, const TwExpr *expr);
/* `A[offset]`, to read or to write. For a buffer of vectors, the vector that starts there. */
TwFragment tw_c_element(TwUnit *unit, const TwTensor *tensor, const TwExpr *offset, bool is_read);
/* `&A[offset]`, or just `A`. */
TwFragment tw_c_address(TwUnit *unit, const TwTensor *tensor, const TwExpr *offset);

/* The exponent of a positive power of two, or -1. */
int tw_power_of_two(int64_t value);
