/* The meaning of each operation on values. */
#include "core/ir/expr.h"

#include <math.h>

static TwValue wrap(TwType type, uint64_t bits) {
  switch (type) {
  case TW_BOOL: return (TwValue){.i = (int64_t)(bits & 1)};
  case TW_I8: return (TwValue){.i = (int64_t)(int8_t)bits};
  case TW_I16: return (TwValue){.i = (int16_t)bits};
  case TW_I32: return (TwValue){.i = (int32_t)bits};
  case TW_U8: return (TwValue){.i = (uint8_t)bits};
  case TW_U16: return (TwValue){.i = (uint16_t)bits};
  case TW_U32: return (TwValue){.i = (uint32_t)bits};
  default: return (TwValue){.i = (int64_t)bits};
  }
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
  default: g_return_val_if_reached(0);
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
  case TW_OP_FLOOR: return floor(a);
  case TW_OP_CEIL: return ceil(a);
  case TW_OP_ROUND: return nearbyint(a);
  default: g_return_val_if_reached(0);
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
  default: return above || equal;
  }
}

TwValue tw_op_apply(TwOp op, TwType type, TwValue a, TwValue b) {
  if (tw_op_is_comparison(op))
    return (TwValue){.i = compare(op, type, a, b)};
  if (!tw_type_is_float(type))
    return wrap(type, apply_to_integers(op, type, a.i, b.i));
  double result = apply_to_floats(op, a.f, b.f);
  return (TwValue){.f = type == TW_F32 ? (float)result : result};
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

TwValue tw_value_cast(TwType from, TwType to, TwValue value) {
  bool from_float = tw_type_is_float(from);
  if (to == TW_BOOL)
    return (TwValue){.i = from_float ? value.f != 0 : value.i != 0};
  if (!tw_type_is_float(to))
    return from_float ? saturate(to, value.f) : wrap(to, value.i);
  if (from_float)
    return (TwValue){.f = to == TW_F32 ? (float)value.f : value.f};
  if (from == TW_U64)
    return (TwValue){.f = to == TW_F32 ? (float)(uint64_t)value.i : (double)(uint64_t)value.i};
  return (TwValue){.f = to == TW_F32 ? (float)value.i : (double)value.i};
}

bool tw_expr_evaluate(const TwExpr *expr, TwBindings bindings, int64_t *value) {
  if (tw_type_is_float(expr->type) || expr->op == TW_OP_LOAD || expr->op >= TW_OP_RAMP)
    return false;
  if (expr->op == TW_OP_CONST) {
    *value = expr->value.i;
    return true;
  }
  if (expr->op == TW_OP_VAR) {
    for (int i = bindings.count - 1; i >= 0; i--) {
      if (bindings.at[i].var == expr->var) {
        *value = bindings.at[i].value;
        return true;
      }
    }
    return false;
  }
  TwValue a = {0};
  TwValue b = {0};
  if (!tw_expr_evaluate(expr->args.at[0], bindings, &a.i))
    return false;
  if (expr->op == TW_OP_SELECT)
    return tw_expr_evaluate(expr->args.at[a.i ? 1 : 2], bindings, value);
  bool is_decided = (expr->op == TW_OP_AND && !a.i) || (expr->op == TW_OP_OR && a.i);
  if (expr->args.count > 1 && !is_decided && !tw_expr_evaluate(expr->args.at[1], bindings, &b.i))
    return false;
  TwType type = expr->args.at[0]->type;
  *value = (expr->op == TW_OP_CAST ? tw_value_cast(type, expr->type, a)
                                   : tw_op_apply(expr->op, type, a, b))
               .i;
  return true;
}
