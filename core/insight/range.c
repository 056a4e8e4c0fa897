#include "core/insight/range.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

TwRange tw_range_join(TwRange a, TwRange b) {
  return (TwRange){MIN(a.low, b.low), MAX(a.high, b.high)};
}

double tw_range_count(TwRange range) {
  return range.low > range.high ? 0 : (double)range.high - (double)range.low + 1;
}

bool tw_expr_divides_var(const TwExpr *expr, const TwVar *var) {
  if (tw_op_is(expr->op, TW_OPS_DIVISION))
    return tw_expr_uses_var(expr, var);
  for (int i = 0; i < expr->args.count; i++)
    if (tw_expr_divides_var(expr->args.at[i], var))
      return true;
  return false;
}

static TwRange range_of_type(TwType type) {
  if (tw_type_is_float(type) || tw_type_size(type) == 8)
    return TW_RANGE_ANY;
  return (TwRange){tw_type_lowest(type).i, tw_type_highest(type).i};
}

static bool apply_exactly(TwOp op, int64_t a, int64_t b, int64_t *result) {
  switch (op) {
  case TW_OP_ADD: return !__builtin_add_overflow(a, b, result);
  case TW_OP_SUB: return !__builtin_sub_overflow(a, b, result);
  case TW_OP_MUL: return !__builtin_mul_overflow(a, b, result);
  default: *result = tw_int_floor_div(a, b); return true;
  }
}

/* For operations whose extremes are at the corners. */
static TwRange apply_to_corners(TwOp op, TwRange a, TwRange b) {
  TwRange range = TW_RANGE_EMPTY;
  for (int corner = 0; corner < 4; corner++) {
    int64_t value;
    if (!apply_exactly(op, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low, &value))
      return TW_RANGE_ANY;
    range = tw_range_join(range, (TwRange){value, value});
  }
  return range;
}

static TwRange range_of_remainder(TwRange a, TwRange b) {
  if (b.low <= 0)
    return TW_RANGE_ANY;
  if (b.low == b.high && a.low >= 0 && a.low / b.low == a.high / b.low)
    return (TwRange){a.low % b.low, a.high % b.low};
  return (TwRange){0, b.high - 1};
}

static TwRange range_of_operation(TwOp op, TwRange a, TwRange b) {
  const TwRange zero = {0, 0};
  switch (op) {
  case TW_OP_CAST:
  case TW_OP_BROADCAST: return a;
  case TW_OP_NEG: return apply_to_corners(TW_OP_SUB, zero, a);
  case TW_OP_NOT: return (TwRange){!a.high, !a.low};
  case TW_OP_ADD:
  case TW_OP_SUB:
  case TW_OP_MUL: return apply_to_corners(op, a, b);
  case TW_OP_DIV:
  case TW_OP_QUOT: return b.low > 0 ? apply_to_corners(TW_OP_DIV, a, b) : TW_RANGE_ANY;
  case TW_OP_MOD:
  case TW_OP_REM: return range_of_remainder(a, b);
  case TW_OP_BIT_AND: return b.low >= 0 ? (TwRange){0, b.high} : TW_RANGE_ANY;
  case TW_OP_SHR: return a.low >= 0 ? (TwRange){0, a.high} : TW_RANGE_ANY;
  case TW_OP_LT: return (TwRange){a.high < b.low, a.low < b.high};
  case TW_OP_LE: return (TwRange){a.high <= b.low, a.low <= b.high};
  case TW_OP_GT: return range_of_operation(TW_OP_LT, b, a);
  case TW_OP_GE: return range_of_operation(TW_OP_LE, b, a);
  case TW_OP_EQ: return (TwRange){0, a.low <= b.high && b.low <= a.high};
  case TW_OP_NE: return (TwRange){a.high < b.low || b.high < a.low, 1};
  case TW_OP_AND:
  case TW_OP_MIN: return (TwRange){MIN(a.low, b.low), MIN(a.high, b.high)};
  case TW_OP_OR:
  case TW_OP_MAX: return (TwRange){MAX(a.low, b.low), MAX(a.high, b.high)};
  case TW_OP_ABS: return range_of_operation(TW_OP_MAX, a, range_of_operation(TW_OP_NEG, a, b));
  default: return TW_RANGE_ANY;
  }
}

static TwRange range_before_wrapping(const TwExpr *expr, TwVarRanges vars) {
  if (expr->op == TW_OP_CONST)
    return (TwRange){expr->value.i, expr->value.i};
  for (int i = vars.count - 1; expr->op == TW_OP_VAR && i >= 0; i--)
    if (vars.at[i].var == expr->var)
      return vars.at[i].range;
  if (expr->op == TW_OP_VAR || tw_op_is(expr->op, TW_OPS_MEMORY | TW_OPS_FOREIGN | TW_OPS_MACHINE))
    return TW_RANGE_ANY;
  if (expr->op == TW_OP_POPCOUNT)
    return (TwRange){0, tw_types[expr->type].bits};
  const TwExpr *const *args = expr->args.at;
  TwRange a = tw_expr_get_range(args[0], vars);
  if (expr->op == TW_OP_SHUFFLE) {
    for (int i = 1; i < expr->args.count; i++)
      a = tw_range_join(a, tw_expr_get_range(args[i], vars));
    return a;
  }
  if (expr->op == TW_OP_SELECT)
    return tw_range_join(a.high ? tw_expr_get_range(args[1], vars) : TW_RANGE_EMPTY,
                         a.low ? TW_RANGE_EMPTY : tw_expr_get_range(args[2], vars));
  TwRange b = expr->args.count > 1 ? tw_expr_get_range(args[1], vars) : (TwRange){0, 0};
  if (expr->op == TW_OP_RAMP)
    return apply_to_corners(TW_OP_ADD, a,
                            apply_to_corners(TW_OP_MUL, b, (TwRange){0, expr->lanes - 1}));
  if (args[0]->type == TW_U64 && (a.low < 0 || b.low < 0))
    return TW_RANGE_ANY;
  if (a.low != a.high || b.low != b.high || expr->op == TW_OP_CAST || expr->op == TW_OP_BROADCAST)
    return range_of_operation(expr->op, a, b);
  int64_t value = tw_op_apply(expr->op, args[0]->type, (TwValue){a.low}, (TwValue){b.low}).i;
  return (TwRange){value, value};
}

TwRange tw_expr_get_range(const TwExpr *expr, TwVarRanges vars) {
  if (tw_type_is_float(expr->type))
    return TW_RANGE_ANY;
  TwRange range = range_before_wrapping(expr, vars);
  TwRange whole = range_of_type(expr->type);
  bool wraps = range.low < (expr->type == TW_U64 ? 0 : whole.low) || range.high > whole.high;
  return wraps ? whole : range;
}
