#include "core/interpreter/reference-float.h"

#include <float.h>
#include <math.h>

enum { MATH_ULPS = 4 };

typedef struct {
  double low;
  double high;
  bool may_be_nan;
} Range;

static const Range nothing = {INFINITY, -INFINITY, false};
static const Range everything = {-INFINITY, INFINITY, true};

/* A double holds the product of two of its values exactly. */
#define is_narrow(type) (2 * tw_types[type].format.precision <= DBL_MANT_DIG)

long double tw_float_ulp(TwType type, long double magnitude) {
  magnitude = fmaxl(magnitude, tw_types[type].format.least_normal);
  return isinf(magnitude) ? 0 : ldexpl(tw_types[type].format.epsilon, ilogbl(magnitude));
}

/* By way of a double it would round twice. */
double tw_float_round(TwType type, long double number) {
  switch (type) {
  case TW_F32: return (float)number;
  case TW_F64: return (double)number;
  default: g_assert_not_reached();
  }
}

static Range get_range(const TwReference *a) {
  return (Range){a->low.f, a->high.f, a->may_be_nan};
}

static void set_range(TwReference *a, Range range) {
  a->low.f = range.low;
  a->high.f = range.high;
  a->may_be_nan = range.may_be_nan;
  a->has_own_bits = false;
}

static Range round_range(TwType type, Range a) {
  return (Range){tw_type_round(type, a.low), tw_type_round(type, a.high), a.may_be_nan};
}

static bool is_empty(Range a) {
  return a.low > a.high;
}

static bool is_point(Range a) {
  return a.low == a.high && !signbit(a.low) == !signbit(a.high);
}

static bool holds_zero(Range a) {
  return a.low <= 0 && a.high >= 0;
}

static bool holds_infinity(Range a) {
  return a.low == -INFINITY || a.high == INFINITY;
}

/* -0 counts as below 0, since a division tells them apart. */
static inline void include(Range *range, double number) {
  range->may_be_nan |= isnan(number);
  if (number < range->low || (number == range->low && signbit(number)))
    range->low = number;
  if (number > range->high || (number == range->high && !signbit(number)))
    range->high = number;
}

static Range unite(Range a, Range b) {
  if (!is_empty(b)) {
    include(&a, b.low);
    include(&a, b.high);
  }
  a.may_be_nan |= b.may_be_nan;
  return a;
}

static Range negate(Range a) {
  return (Range){-a.high, -a.low, a.may_be_nan};
}

static void include_sum(Range *range, TwType type, double a, double b) {
  double sum = a + b;
  include(range, tw_type_round(type, sum));
  if (!is_narrow(type) || (tw_type_round(type, a) == a && tw_type_round(type, b) == b))
    return;
  /* An unrounded product: rounding to a double first may have landed on a tie of the type. */
  double lost = (a - (sum - (sum - a))) + (b - (sum - a));
  if (lost < 0 || lost > 0)
    include(range, tw_type_round(type, nextafter(sum, lost * INFINITY)));
}

static Range add(TwType type, Range a, Range b) {
  Range sum = nothing;
  include_sum(&sum, type, a.low, b.low);
  if (is_point(a) && is_point(b))
    return sum;
  include_sum(&sum, type, a.high, b.high);
  if (holds_infinity(a) && holds_infinity(b)) {
    include_sum(&sum, type, a.low, b.high);
    include_sum(&sum, type, a.high, b.low);
  }
  return sum;
}

static inline void include_product(Range *range, TwType type, double a, double b) {
  double product = a * b;
  include(range, product);
  if (is_narrow(type)) {
    include(range, tw_type_round(type, product));
    return;
  }
  double lost = fma(a, b, -product);
  bool hides_loss = fabs(product) < 0x1p-960 && a != 0 && b != 0;
  if (lost < 0 || hides_loss)
    include(range, nextafter(product, -INFINITY));
  if (lost > 0 || hides_loss)
    include(range, nextafter(product, INFINITY));
}

static Range multiply(TwType type, Range a, Range b) {
  Range product = nothing;
  include_product(&product, type, a.low, b.low);
  if (is_point(a) && is_point(b))
    return product;
  include_product(&product, type, a.low, b.high);
  include_product(&product, type, a.high, b.low);
  include_product(&product, type, a.high, b.high);
  if ((holds_zero(a) && holds_infinity(b)) || (holds_zero(b) && holds_infinity(a)))
    product = unite(product, (Range){-0.0, 0.0, true});
  return product;
}

static Range divide(TwType type, Range a, Range b) {
  if (holds_zero(b) && !is_point(b))
    return everything;
  Range quotient = {INFINITY, -INFINITY, holds_zero(a) && holds_zero(b)};
  include(&quotient, a.low / b.low);
  include(&quotient, a.low / b.high);
  include(&quotient, a.high / b.low);
  include(&quotient, a.high / b.high);
  if (holds_infinity(a) && holds_infinity(b) && !is_point(a))
    quotient = unite(quotient, (Range){-0.0, 0.0, true});
  return round_range(type, quotient);
}

static Range choose_larger(Range a, Range b) {
  Range larger = nothing;
  if (!is_empty(a) && !is_empty(b)) {
    larger = (Range){MAX(a.low, b.low), MAX(a.high, b.high), false};
    if (larger.low == 0 && holds_zero(a) && holds_zero(b))
      larger.low = a.low < 0 || b.low < 0 || signbit(a.low) || signbit(b.low) ? -0.0 : 0.0;
    if (larger.high == 0 && (!signbit(a.high) || !signbit(b.high)))
      larger.high = 0.0;
  }
  if (a.may_be_nan)
    larger = unite(larger, b);
  if (b.may_be_nan)
    larger = unite(larger, a);
  larger.may_be_nan = a.may_be_nan || b.may_be_nan;
  return larger;
}

/* With more digits than `type` has. */
static long double call_math(TwOp op, TwType type, double a, double b) {
  if (is_narrow(type))
    return tw_op_apply(op, TW_F64, (TwValue){.f = a}, (TwValue){.f = b}).f;
  switch (op) {
  case TW_OP_EXP: return expl(a);
  case TW_OP_LOG: return logl(a);
  case TW_OP_SIN: return sinl(a);
  case TW_OP_COS: return cosl(a);
  case TW_OP_TANH: return tanhl(a);
  case TW_OP_ERF: return erfl(a);
  case TW_OP_POW: return powl(a, b);
  case TW_OP_EXP2: return exp2l(a);
  case TW_OP_LOG2: return log2l(a);
  case TW_OP_LOG1P: return log1pl(a);
  case TW_OP_EXPM1: return expm1l(a);
  case TW_OP_TAN: return tanl(a);
  case TW_OP_ASIN: return asinl(a);
  case TW_OP_ACOS: return acosl(a);
  case TW_OP_ATAN: return atanl(a);
  case TW_OP_ATAN2: return atan2l(a, b);
  default: g_error("The interpreter has no long double version of %s.", tw_op_name(op));
  }
}

static void include_roughly(Range *range, TwType type, long double exact) {
  /* The ulp doubles at a power of two, which a neighbour in the range may have reached. */
  long double room = MATH_ULPS * tw_float_ulp(type, fabsl(exact) * (1 + 0x1p-19L));
  include(range, tw_float_round(type, exact - room));
  include(range, tw_float_round(type, exact + room));
}

/* For a function that is monotone from `first` to `last`, and NaN elsewhere. */
static Range apply_monotone(TwOp op, TwType type, Range a, double first, double last) {
  Range result = {INFINITY, -INFINITY, a.low < first || a.high > last};
  a.low = a.low < first ? first : a.low;
  a.high = a.high > last ? last : a.high;
  if (is_empty(a))
    return result;
  for (int i = is_point(a); i < 2; i++) {
    TwValue end = {.f = i ? a.high : a.low};
    if (tw_op_is(op, TW_OPS_APPROXIMATE))
      include_roughly(&result, type, call_math(op, type, end.f, 0));
    else
      include(&result, tw_op_apply(op, type, end, end).f);
  }
  if ((op == TW_OP_EXP || op == TW_OP_EXP2) && result.low <= 0)
    result.low = 0;
  return result;
}

/* Their slope is at most 1. */
static Range apply_wave(TwOp op, TwType type, Range a) {
  Range result = {INFINITY, -INFINITY, holds_infinity(a)};
  if (result.may_be_nan && is_point(a))
    return result;
  long double start = call_math(op, type, a.low, 0), width = (long double)a.high - a.low;
  include_roughly(&result, type, fmaxl(start - width, -1));
  include_roughly(&result, type, fminl(start + width, 1));
  return result;
}

/* It rises from pole to pole, so in less than a period it falls only across one. */
static Range apply_tangent(TwType type, Range a) {
  Range result = apply_monotone(TW_OP_TAN, type, a, -DBL_MAX, DBL_MAX);
  if (!is_point(a) && (a.high - a.low > 3 || call_math(TW_OP_TAN, type, a.low, 0) >
                                                 call_math(TW_OP_TAN, type, a.high, 0)))
    result = (Range){-INFINITY, INFINITY, result.may_be_nan};
  return result;
}

/* The angles of a box lie between those of its corners, unless the negative x axis or the origin
 * is inside it. There they come to each side of the jump from pi to -pi. */
static Range apply_angle(TwType type, Range y, Range x) {
  Range result = nothing;
  for (int i = 0; i < 4; i++)
    include_roughly(&result, type,
                    call_math(TW_OP_ATAN2, type, i & 1 ? y.high : y.low, i & 2 ? x.high : x.low));
  for (int i = 0; i < 2 && signbit(x.low) && signbit(y.low) && !signbit(y.high); i++)
    include_roughly(&result, type, call_math(TW_OP_ATAN2, type, i ? 0.0 : -0.0, -1));
  return result;
}

static Range raise_to(TwType type, Range a, Range b) {
  if (a.may_be_nan || b.may_be_nan) {
    /* pow(nan, 0) and pow(1, nan) are 1. */
    Range result = {INFINITY, -INFINITY, true};
    if (holds_zero(b) || (a.low <= 1 && a.high >= 1))
      include_roughly(&result, type, 1);
    a.may_be_nan = b.may_be_nan = false;
    return is_empty(a) || is_empty(b) ? result : unite(result, raise_to(type, a, b));
  }
  bool is_whole = is_point(b) && b.low == floor(b.low);
  if (signbit(a.low) && !(is_point(a) && is_point(b)) && !(is_whole && !holds_zero(a)) &&
      !(is_point(b) && b.low >= 0))
    return everything;
  Range result = nothing;
  for (int i = 0; i < 4; i++)
    if (!((i & 1) && is_point(a)) && !((i & 2) && is_point(b)))
      include_roughly(&result, type,
                      call_math(TW_OP_POW, type, i & 1 ? a.high : a.low, i & 2 ? b.high : b.low));
  if (holds_zero(a))
    include_roughly(&result, type, call_math(TW_OP_POW, type, 0, b.low));
  result.may_be_nan |= !is_whole && a.low < 0 && !is_point(a);
  return result;
}

static Range apply_to_numbers(TwOp op, TwType type, Range a, Range b) {
  switch (op) {
  case TW_OP_NEG: return negate(a);
  case TW_OP_ADD: return add(type, a, b);
  case TW_OP_SUB: return add(type, a, negate(b));
  case TW_OP_MUL: return multiply(type, a, b);
  case TW_OP_DIV: return divide(type, a, b);
  case TW_OP_ABS:
    return (Range){holds_zero(a) ? 0 : MIN(fabs(a.low), fabs(a.high)),
                   MAX(fabs(a.low), fabs(a.high)), false};
  case TW_OP_SIN:
  case TW_OP_COS: return apply_wave(op, type, a);
  case TW_OP_TAN: return apply_tangent(type, a);
  case TW_OP_ATAN2: return apply_angle(type, a, b);
  case TW_OP_SQRT:
  case TW_OP_LOG:
  case TW_OP_LOG2: return apply_monotone(op, type, a, -0.0, INFINITY);
  case TW_OP_LOG1P: return apply_monotone(op, type, a, -1, INFINITY);
  case TW_OP_ASIN:
  case TW_OP_ACOS: return apply_monotone(op, type, a, -1, 1);
  case TW_OP_EXP:
  case TW_OP_EXP2:
  case TW_OP_EXPM1:
  case TW_OP_ATAN:
  case TW_OP_TRUNC:
  case TW_OP_TANH:
  case TW_OP_ERF:
  case TW_OP_FLOOR:
  case TW_OP_CEIL:
  case TW_OP_ROUND: return apply_monotone(op, type, a, -INFINITY, INFINITY);
  default: g_error("The interpreter has no range for %s.", tw_op_name(op));
  }
}

static bool is_unit(Range a) {
  return is_point(a) && fabs(a.low) == 1;
}

/* Whether a product may reach this operation unrounded: a sum fuses with it, and a change of sign
 * hands it on. */
static bool takes_unrounded(TwOp op, Range a, Range b) {
  return op == TW_OP_ADD || op == TW_OP_SUB || op == TW_OP_NEG || op == TW_OP_ABS ||
         (op == TW_OP_MUL && is_unit(a)) || ((op == TW_OP_MUL || op == TW_OP_DIV) && is_unit(b));
}

/* Compilers write a + a, pow(a, 2) and a / 4 as products, which may then fuse. That shows where the
 * rounded result overflows or underflows. They also drop the 0 of a - 0, which leaves a product. */
static Range apply_as_product(TwOp op, TwType type, Range a, Range b) {
  int exponent;
  if (is_empty(a) || is_empty(b))
    return nothing;
  if (op == TW_OP_SUB)
    return is_point(b) && b.low == 0 ? a : apply_as_product(TW_OP_ADD, type, a, negate(b));
  if (op == TW_OP_ADD && a.low == b.low && a.high == b.high)
    return multiply(type, round_range(type, a), (Range){2, 2, false});
  if (op == TW_OP_POW && is_point(b) && b.low == 2) {
    Range size = apply_to_numbers(TW_OP_ABS, type, a, a);
    return multiply(type, size, size);
  }
  if (op == TW_OP_DIV && is_point(b) && fabs(frexp(b.low, &exponent)) == 0.5 &&
      isfinite(tw_type_round(type, 1 / b.low)))
    return multiply(type, a, (Range){1 / b.low, 1 / b.low, false});
  return nothing;
}

void tw_float_range_apply(TwOp op, TwType type, TwReference *a, const TwReference *b) {
  Range x = get_range(a), y = get_range(b), result = nothing;
  if (!takes_unrounded(op, x, y)) {
    x = round_range(type, x);
    y = round_range(type, y);
  }
  if (op == TW_OP_MAX) {
    result = choose_larger(x, y);
  } else if (op == TW_OP_MIN) {
    result = negate(choose_larger(negate(x), negate(y)));
  } else if (op == TW_OP_POW) {
    result = raise_to(type, x, y);
  } else {
    if (!is_empty(x) && !is_empty(y))
      result = apply_to_numbers(op, type, x, y);
    result.may_be_nan |= x.may_be_nan || y.may_be_nan;
  }
  set_range(a, unite(result, apply_as_product(op, type, x, y)));
}

bool tw_float_range_is_empty(const TwReference *a) {
  return is_empty(get_range(a));
}

void tw_float_range_round(TwType type, TwReference *a) {
  set_range(a, round_range(type, get_range(a)));
}

void tw_float_range_unite(TwReference *a, const TwReference *b) {
  set_range(a, unite(get_range(a), get_range(b)));
}
