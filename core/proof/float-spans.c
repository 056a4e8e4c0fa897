/* Rounding keeps the order of numbers, so an operation that is monotone in each operand has its
 * extremes at the corners: [0, 1) * 256 is [0, 255.99998] in f32, and never 256. */
#include "core/proof/float-spans.h"

#include <math.h>

enum { APPROXIMATE_STEPS = 10 }; /* twice the 4 ulp that the language allows, and the reference's */

TwFloatSpan tw_float_span_of(double value) {
  TwFloatSpan range = isnan(value) ? TW_NO_FLOAT : (TwFloatSpan){.low = value, .high = value};
  range.maybe_nan = isnan(value);
  return range;
}

TwFloatSpan tw_float_span_join(TwFloatSpan a, TwFloatSpan b) {
  return (TwFloatSpan){fmin(a.low, b.low), fmax(a.high, b.high), a.maybe_nan || b.maybe_nan,
                       a.is_rounded || b.is_rounded};
}

static double apply(TwOp op, TwType type, double a, double b) {
  return tw_op_apply(op, type, (TwValue){.f = a}, (TwValue){.f = b}).f;
}

static TwFloatSpan widen(TwType type, TwFloatSpan range, int steps) {
  for (int i = 0; i < steps; i++) {
    range.low = tw_float_step(type, range.low, -INFINITY);
    range.high = tw_float_step(type, range.high, INFINITY);
  }
  return range;
}

static bool has_zero(TwFloatSpan range) {
  return range.low <= 0 && 0 <= range.high;
}

static bool has_infinity(TwFloatSpan range) {
  return isinf(range.low) || isinf(range.high);
}

static TwFloatSpan apply_at_corners(TwOp op, TwType type, TwFloatSpan a, TwFloatSpan b) {
  TwFloatSpan result = TW_NO_FLOAT;
  for (int corner = 0; corner < 4; corner++) {
    double x = corner & 1 ? a.high : a.low, y = corner & 2 ? b.high : b.low;
    double value = apply(op, type, x, y);
    result = tw_float_span_join(result, tw_float_span_of(value));
    if (op == TW_OP_MUL || op == TW_OP_DIV)
      result.is_rounded |= op == TW_OP_MUL ? fma(x, y, -value) != 0 : fma(value, y, -x) != 0;
  }
  return result;
}

static TwFloatSpan multiply(TwType type, TwFloatSpan a, TwFloatSpan b) {
  TwFloatSpan result = apply_at_corners(TW_OP_MUL, type, a, b);
  if (has_zero(a) || has_zero(b))
    result = tw_float_span_join(result, tw_float_span_of(0));
  result.maybe_nan |= (has_zero(a) && has_infinity(b)) || (has_zero(b) && has_infinity(a));
  return result;
}

/* For a function that is monotone from `first` to `last`, and gives NaN elsewhere. */
static TwFloatSpan apply_between(TwOp op, TwType type, TwFloatSpan a, double first, double last) {
  TwFloatSpan inside = {.low = CLAMP(a.low, first, last), .high = CLAMP(a.high, first, last)};
  TwFloatSpan result = apply_at_corners(op, type, inside, inside);
  result.maybe_nan = a.low < first || a.high > last;
  return result;
}

/* Of operands that are not NaN. */
static TwFloatSpan apply_to_numbers(TwOp op, TwType type, TwFloatSpan a, TwFloatSpan b) {
  switch (op) {
  case TW_OP_NEG: return (TwFloatSpan){-a.high, -a.low, .is_rounded = a.is_rounded};
  case TW_OP_ABS:
    return (TwFloatSpan){fmax(fmax(a.low, -a.high), 0), fmax(-a.low, a.high),
                         .is_rounded = a.is_rounded};
  case TW_OP_ADD:
  case TW_OP_SUB:
    return apply_at_corners(op, type, widen(type, a, a.is_rounded), widen(type, b, b.is_rounded));
  case TW_OP_MUL: return multiply(type, a, b);
  case TW_OP_DIV:
    return has_zero(b) || (has_infinity(a) && has_infinity(b)) ? TW_ANY_FLOAT
                                                               : apply_at_corners(op, type, a, b);
  case TW_OP_SQRT:
  case TW_OP_LOG:
  case TW_OP_LOG2: return apply_between(op, type, a, 0, INFINITY);
  case TW_OP_LOG1P: return apply_between(op, type, a, -1, INFINITY);
  case TW_OP_ASIN:
  case TW_OP_ACOS: return apply_between(op, type, a, -1, 1);
  case TW_OP_ATAN2: {
    double half_turn = tw_type_round(type, G_PI);
    return (TwFloatSpan){.low = -half_turn, .high = half_turn};
  }
  case TW_OP_SIN:
  case TW_OP_COS: return (TwFloatSpan){-1, 1, .maybe_nan = has_infinity(a)};
  case TW_OP_EXP:
  case TW_OP_EXP2:
  case TW_OP_EXPM1:
  case TW_OP_ATAN:
  case TW_OP_TANH:
  case TW_OP_ERF: return apply_at_corners(op, type, a, b);
  default:
    return tw_op_is(op, TW_OPS_ROUNDING | TW_OPS_EXTREME) ? apply_at_corners(op, type, a, b)
                                                          : TW_ANY_FLOAT;
  }
}

TwFloatSpan tw_float_span_apply(TwOp op, TwType type, TwFloatSpan a, TwFloatSpan b) {
  TwFloatSpan result =
      a.low > a.high || b.low > b.high ? TW_NO_FLOAT : apply_to_numbers(op, type, a, b);
  if (tw_op_is(op, TW_OPS_APPROXIMATE))
    result = op == TW_OP_POW ? TW_ANY_FLOAT : widen(type, result, APPROXIMATE_STEPS);
  result.maybe_nan |= a.maybe_nan || b.maybe_nan;
  if (!tw_op_is(op, TW_OPS_EXTREME))
    return result;
  /* With a NaN, min and max may give the other operand, whatever it is. */
  result.is_rounded = a.is_rounded || b.is_rounded;
  result = a.maybe_nan ? tw_float_span_join(result, b) : result;
  return b.maybe_nan ? tw_float_span_join(result, a) : result;
}
