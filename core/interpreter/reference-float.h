/* Interval arithmetic on floats. Each function leaves the range of its result in `a`, and does not
 * touch `a->value`.
 *
 * The range of a product also holds the unrounded product, which a fused add would see. All
 * operations but adding and negating round the ends again. */
#pragma once

#include "core/interpreter/reference.h"

bool tw_float_range_is_empty(const TwReference *a);
void tw_float_range_round(TwType type, TwReference *a);
void tw_float_range_unite(TwReference *a, const TwReference *b);
/* Not for comparisons. */
void tw_float_range_apply(TwOp op, TwType type, TwReference *a, const TwReference *b);

/* The distance between the numbers of `type` around `magnitude`. */
long double tw_float_ulp(TwType type, long double magnitude);
double tw_float_round(TwType type, long double number);
