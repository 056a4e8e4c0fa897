#include "core/language/indices.h"

#include <math.h>

/* Leaves room for what schedules add to an index. */
#define MAX_MAGNITUDE 0x1p61

static bool is_index(TwPart operand) {
  return operand.expr->type == TW_INDEX;
}

TwPart tw_part_constant(TwArena *arena, TwType type, TwValue value) {
  if (type == TW_I64 && fabs((double)value.i) < MAX_MAGNITUDE)
    return (TwPart){tw_int(arena, value.i), true, fabs((double)value.i)};
  return (TwPart){tw_const(arena, type, value), .is_affine = type == TW_BOOL};
}

const TwExpr *tw_part_to_value(TwArena *arena, TwPart operand) {
  return is_index(operand) ? tw_cast_folded(arena, TW_I64, operand.expr) : operand.expr;
}

const TwExpr *tw_part_to_index(TwArena *arena, TwPart operand) {
  TwPart wide = tw_part_cast(arena, TW_I64, operand);
  return is_index(wide) ? wide.expr : tw_cast(arena, TW_INDEX, operand.expr);
}

TwPart tw_part_cast(TwArena *arena, TwType type, TwPart operand) {
  const TwExpr *expr = operand.expr;
  if (expr->type == type || (type == TW_I64 && is_index(operand)))
    return operand;
  if (expr->op == TW_OP_CONST)
    return tw_part_constant(arena, type, tw_value_cast(expr->type, type, expr->value));
  return (TwPart){.expr = tw_cast(arena, type, expr)};
}

static const TwExpr *make(TwArena *arena, TwOp op, const TwExpr *a, const TwExpr *b) {
  return tw_ops[op].arity == 1 ? tw_unary(arena, op, a) : tw_binary(arena, op, a, b);
}

/* The magnitude of an operation on two indices; infinite unless it is quasi-affine. */
static double bound_magnitude(TwOp op, TwPart a, TwPart b) {
  int64_t constant = 0;
  bool by_constant = tw_expr_is_int(b.expr, &constant);
  switch (op) {
  case TW_OP_NEG: return a.magnitude;
  case TW_OP_ADD:
  case TW_OP_SUB: return a.magnitude + b.magnitude;
  case TW_OP_MIN:
  case TW_OP_MAX: return MAX(a.magnitude, b.magnitude);
  case TW_OP_MUL:
    return by_constant || tw_expr_is_int(a.expr, NULL) ? a.magnitude * b.magnitude : INFINITY;
  case TW_OP_DIV: return by_constant && constant > 0 ? a.magnitude / b.magnitude + 1 : INFINITY;
  case TW_OP_MOD: return by_constant && constant > 0 ? b.magnitude : INFINITY;
  default: return tw_op_is_comparison(op) ? 0 : INFINITY;
  }
}

/* Spells abs, shifts and masks of an index as the arithmetic that they equal. */
static TwOp respell(TwArena *arena, TwOp op, TwPart a, TwPart *b) {
  if (op == TW_OP_ABS) {
    *b = tw_part_apply(arena, TW_OP_NEG, a, a);
    return TW_OP_MAX;
  }
  int64_t amount = 0;
  if (!tw_expr_is_int(b->expr, &amount) || amount < 0)
    return op;
  if (tw_op_is(op, TW_OPS_SHIFT) && amount < 32) {
    *b = tw_part_constant(arena, TW_I64, (TwValue){.i = INT64_C(1) << amount});
    return op == TW_OP_SHL ? TW_OP_MUL : TW_OP_DIV;
  }
  if (op == TW_OP_BIT_AND && amount <= UINT32_MAX && !(amount & (amount + 1))) {
    *b = tw_part_constant(arena, TW_I64, (TwValue){.i = amount + 1});
    return TW_OP_MOD;
  }
  return op;
}

TwPart tw_part_apply(TwArena *arena, TwOp op, TwPart a, TwPart b) {
  if (tw_ops[op].arity == 1)
    b = a;
  if (is_index(a) && is_index(b)) {
    if (a.expr->op == TW_OP_CONST && b.expr->op == TW_OP_CONST)
      return tw_part_constant(arena, tw_op_is_comparison(op) ? TW_BOOL : TW_I64,
                              tw_op_apply(op, TW_I64, a.expr->value, b.expr->value));
    op = respell(arena, op, a, &b);
    double magnitude = bound_magnitude(op, a, b);
    if (magnitude < MAX_MAGNITUDE)
      return (TwPart){make(arena, op, a.expr, b.expr), true, magnitude};
  }
  return (TwPart){make(arena, op, tw_part_to_value(arena, a), tw_part_to_value(arena, b)),
                  .is_affine = tw_op_is(op, TW_OPS_LOGIC) && a.is_affine && b.is_affine};
}

TwPart tw_part_select(TwArena *arena, TwPart test, TwPart yes, TwPart no) {
  if (test.is_affine && yes.is_affine && no.is_affine)
    return (TwPart){tw_select(arena, test.expr, yes.expr, no.expr), true,
                    MAX(yes.magnitude, no.magnitude)};
  return (TwPart){.expr = tw_select(arena, test.expr, tw_part_to_value(arena, yes),
                                    tw_part_to_value(arena, no))};
}

/* Of an expression in the sizes, which are never negative themselves. */
static bool may_be_negative(const TwExpr *expr) {
  switch (expr->op) {
  case TW_OP_CONST: return expr->value.i < 0;
  case TW_OP_VAR: return false;
  case TW_OP_MOD: return may_be_negative(expr->args.at[1]);
  case TW_OP_MAX: return may_be_negative(expr->args.at[0]) && may_be_negative(expr->args.at[1]);
  case TW_OP_ADD:
  case TW_OP_MUL:
  case TW_OP_DIV:
  case TW_OP_MIN: return may_be_negative(expr->args.at[0]) || may_be_negative(expr->args.at[1]);
  default: return true;
  }
}

const TwExpr *tw_part_to_extent(TwArena *arena, TwPart operand) {
  return may_be_negative(operand.expr) ? tw_max(arena, operand.expr, tw_int(arena, 0))
                                       : operand.expr;
}
