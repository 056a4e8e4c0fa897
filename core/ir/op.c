#include "core/ir/op.h"

#include <math.h>

const TwOpInfo tw_ops[] = {TW_OPS(TW_ROW_INFO)};

const char *tw_op_name(TwOp op) {
  return tw_ops[op].name;
}

bool tw_op_from_name(const char *name, int arity, TwOp *op) {
  for (int row = 0; row < TW_OP_COUNT; row++) {
    if (name[0] == tw_ops[row].name[0] && g_str_equal(name, tw_ops[row].name) &&
        (!arity || arity == tw_ops[row].arity) &&
        !tw_op_is(row, TW_OPS_LEAF | TW_OPS_OPAQUE | TW_OPS_CONVERSION | TW_OPS_DERIVED)) {
      *op = row;
      return true;
    }
  }
  return false;
}

static TwValue wrap(TwType type, uint64_t bits) {
  int unused = 64 - tw_types[type].bits;
  bits <<= unused;
  return (TwValue){.i = tw_type_is_signed(type) ? (int64_t)bits >> unused
                                                : (int64_t)(bits >> unused)};
}

static uint64_t divide(TwType type, int64_t a, int64_t b) {
  if (b == 0)
    return 0;
  if (type == TW_U64)
    return (uint64_t)a / (uint64_t)b;
  if (b == -1)
    return -(uint64_t)a;
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static bool is_below(TwType type, int64_t a, int64_t b) {
  return type == TW_U64 ? (uint64_t)a < (uint64_t)b : a < b;
}

static uint64_t apply_to_integers(TwOp op, TwType type, int64_t a, int64_t b) {
  uint64_t x = a;
  uint64_t y = b;
  unsigned count = y & (8 * tw_type_size(type) - 1);
  switch (op) {
  case TW_OP_NEG: return -x;
  case TW_OP_NOT: return !x;
  case TW_OP_BIT_NOT: return ~x;
  case TW_OP_ADD: return x + y;
  case TW_OP_SUB: return x - y;
  case TW_OP_MUL: return x * y;
  case TW_OP_DIV:
  case TW_OP_QUOT: return divide(type, a, b);
  case TW_OP_MOD:
  case TW_OP_REM: return b == 0 ? 0 : x - divide(type, a, b) * y;
  case TW_OP_AND:
  case TW_OP_BIT_AND: return x & y;
  case TW_OP_OR:
  case TW_OP_BIT_OR: return x | y;
  case TW_OP_BIT_XOR: return x ^ y;
  case TW_OP_SHL: return x << count;
  case TW_OP_SHR: return is_below(type, a, 0) ? ~(~x >> count) : x >> count;
  case TW_OP_MIN: return is_below(type, a, b) ? x : y;
  case TW_OP_MAX: return is_below(type, a, b) ? y : x;
  case TW_OP_ABS: return is_below(type, a, 0) ? -x : x;
  case TW_OP_POPCOUNT: return __builtin_popcountll(x << (64 - tw_types[type].bits));
  default: g_error("%s has no meaning on integers.", tw_op_name(op));
  }
}

/* For f32, rounding the double result of + - * / or sqrt gives the correctly rounded one. */
static double apply_to_floats(TwOp op, double a, double b) {
  switch (op) {
  case TW_OP_NEG: return -a;
  case TW_OP_ADD: return a + b;
  case TW_OP_SUB: return a - b;
  case TW_OP_MUL: return a * b;
  case TW_OP_DIV: return a / b;
  case TW_OP_MIN: return a < b ? a : b;
  case TW_OP_MAX: return a > b ? a : b;
  case TW_OP_ABS: return fabs(a);
  case TW_OP_SQRT: return sqrt(a);
  case TW_OP_EXP: return exp(a);
  case TW_OP_LOG: return log(a);
  case TW_OP_SIN: return sin(a);
  case TW_OP_COS: return cos(a);
  case TW_OP_TANH: return tanh(a);
  case TW_OP_ERF: return erf(a);
  case TW_OP_POW: return pow(a, b);
  case TW_OP_EXP2: return exp2(a);
  case TW_OP_LOG2: return log2(a);
  case TW_OP_LOG1P: return log1p(a);
  case TW_OP_EXPM1: return expm1(a);
  case TW_OP_TAN: return tan(a);
  case TW_OP_ASIN: return asin(a);
  case TW_OP_ACOS: return acos(a);
  case TW_OP_ATAN: return atan(a);
  case TW_OP_ATAN2: return atan2(a, b);
  case TW_OP_TRUNC: return trunc(a);
  case TW_OP_FLOOR: return floor(a);
  case TW_OP_CEIL: return ceil(a);
  case TW_OP_ROUND: return nearbyint(a);
  default: g_error("%s has no meaning on floats.", tw_op_name(op));
  }
}

static bool compare(TwOp op, TwType type, TwValue a, TwValue b) {
  bool is_float = tw_type_is_float(type);
  bool equal = is_float ? a.f == b.f : a.i == b.i;
  bool below = is_float ? a.f < b.f : is_below(type, a.i, b.i);
  bool above = is_float ? a.f > b.f : is_below(type, b.i, a.i);
  switch (op) {
  case TW_OP_EQ: return equal;
  case TW_OP_NE: return !equal;
  case TW_OP_LT: return below;
  case TW_OP_LE: return below || equal;
  case TW_OP_GT: return above;
  case TW_OP_GE: return above || equal;
  default: g_error("%s has no meaning as a comparison.", tw_op_name(op));
  }
}

TwValue tw_op_apply(TwOp op, TwType type, TwValue a, TwValue b) {
  if (tw_op_is_comparison(op))
    return (TwValue){.i = compare(op, type, a, b)};
  if (!tw_type_is_float(type))
    return wrap(type, apply_to_integers(op, type, a.i, b.i));
  return (TwValue){.f = tw_type_round(type, apply_to_floats(op, a.f, b.f))};
}

static TwValue saturate(TwType type, double value) {
  TwValue lowest = tw_type_lowest(type);
  TwValue highest = tw_type_highest(type);
  if (isnan(value))
    return (TwValue){.i = 0};
  if (value <= (double)lowest.i)
    return lowest;
  if (value >= (double)(uint64_t)highest.i)
    return highest;
  return (TwValue){.i = type == TW_U64 ? (int64_t)(uint64_t)value : (int64_t)value};
}

/* Rounding to a double and then to a narrower type could round twice. So the bits that a double may
 * lack are first gathered into one, which still tells a tie from what is just above it. */
static double round_integer(TwType from, TwType to, int64_t value) {
  bool is_negative = is_below(from, value, 0);
  uint64_t size = is_negative ? -(uint64_t)value : (uint64_t)value;
  const uint64_t excess = UINT64_MAX >> DBL_MANT_DIG;
  if (size >> DBL_MANT_DIG && tw_types[to].format.precision < DBL_MANT_DIG)
    size = (size | ((size & excess) + excess)) & ~excess;
  return tw_type_round(to, is_negative ? -(double)size : (double)size);
}

TwValue tw_value_cast(TwType from, TwType to, TwValue value) {
  bool from_float = tw_type_is_float(from);
  if (to == TW_BOOL)
    return (TwValue){.i = from_float ? value.f != 0 : value.i != 0};
  if (!tw_type_is_float(to))
    return from_float ? saturate(to, value.f) : wrap(to, value.i);
  return (TwValue){.f = from_float ? tw_type_round(to, value.f) : round_integer(from, to, value.i)};
}

TwValue tw_value_convert(TwOp op, TwType from, TwType to, TwValue value) {
  if (op == TW_OP_CAST)
    return tw_value_cast(from, to, value);
  g_assert(op == TW_OP_BITCAST && tw_type_is_float(from) != tw_type_is_float(to));
  return tw_type_is_float(from) ? wrap(to, tw_float_to_bits(from, value.f))
                                : (TwValue){.f = tw_float_from_bits(to, value.i)};
}
