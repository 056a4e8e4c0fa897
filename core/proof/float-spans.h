/* Interval arithmetic on floats, which rounds as the language does. */
#pragma once

#include "core/ir/expr.h"

typedef struct {
  double low, high; /* of the values that are not NaN; low > high if there are none */
  bool maybe_nan;
  bool is_rounded; /* a product that a sum may take before it is rounded, up to a step outside */
} TwFloatSpan;

#define TW_ANY_FLOAT ((TwFloatSpan){-__builtin_inf(), __builtin_inf(), true, false})
#define TW_NO_FLOAT ((TwFloatSpan){__builtin_inf(), -__builtin_inf(), false, false})

TwFloatSpan tw_float_span_of(double value);
TwFloatSpan tw_float_span_join(TwFloatSpan a, TwFloatSpan b);
/* As tw_op_apply. For a unary operation, `b` is a copy of `a`. */
TwFloatSpan tw_float_span_apply(TwOp op, TwType type, TwFloatSpan a, TwFloatSpan b);
