#include "core/proof/constants.h"

#include "core/ir/walk.h"

#include <math.h>

static bool is_constant(const TwExpr *expr) {
  return expr->op == TW_OP_CONST;
}

static const TwExpr *compute(TwArena *arena, const TwExpr *expr) {
  const TwExpr *a = expr->args.at[0], *b = expr->args.at[expr->args.count - 1];
  return tw_const(arena, expr->type,
                  tw_op_is(expr->op, TW_OPS_CONVERSION)
                      ? tw_value_convert(expr->op, a->type, expr->type, a->value)
                      : tw_op_apply(expr->op, a->type, a->value, b->value));
}

/* Whether x `op` constant is x for every x. */
static bool changes_nothing(TwOp op, const TwExpr *constant) {
  TwValue value = constant->value;
  if (tw_type_is_float(constant->type))
    return op == TW_OP_MUL || op == TW_OP_DIV
               ? value.f == 1
               : value.f == 0 && op == (signbit(value.f) ? TW_OP_ADD : TW_OP_SUB);
  if (op == TW_OP_MIN || op == TW_OP_MAX)
    return value.i ==
           (op == TW_OP_MIN ? tw_type_highest(constant->type) : tw_type_lowest(constant->type)).i;
  if (op == TW_OP_MUL || op == TW_OP_DIV)
    return value.i == 1;
  return value.i == 0 && (op == TW_OP_ADD || op == TW_OP_SUB || tw_op_is(op, TW_OPS_SHIFT));
}

static const TwExpr *apply_to_node(const TwExpr *expr, void *data);

static const TwExpr *build(TwArena *arena, TwOp op, const TwExpr *a, const TwExpr *b) {
  return apply_to_node(tw_binary(arena, op, a, b), arena);
}

/* For integers. A constant is subtracted by adding, and limits end as min(max(x, low), high). */
static const TwExpr *respell(TwArena *arena, TwOp op, const TwExpr *x, const TwExpr *constant) {
  if (op == TW_OP_SUB)
    return build(arena, TW_OP_ADD, x, compute(arena, tw_unary(arena, TW_OP_NEG, constant)));
  if (!tw_op_is(op, TW_OPS_EXTREME) || !tw_op_is(x->op, TW_OPS_EXTREME) ||
      !is_constant(x->args.at[1]) || (op == TW_OP_MIN && x->op == TW_OP_MAX))
    return tw_binary(arena, op, x, constant);
  const TwExpr *both = build(arena, op, x->args.at[1], constant);
  return op == x->op ? build(arena, op, x->args.at[0], both)
                     : build(arena, TW_OP_MIN, build(arena, op, x->args.at[0], constant), both);
}

static const TwExpr *apply_to_node(const TwExpr *expr, void *data) {
  TwArena *arena = data;
  const TwExpr *const *args = expr->args.at;
  if (expr->args.count == 0 || tw_op_is(expr->op, TW_OPS_OPAQUE))
    return expr;
  if (expr->op == TW_OP_SELECT)
    return is_constant(args[0]) ? args[args[0]->value.i ? 1 : 2] : expr;
  if (is_constant(args[0]) && is_constant(args[expr->args.count - 1]))
    return compute(arena, expr);
  if (expr->args.count != 2 || expr->type == TW_BOOL)
    return expr;
  int side = is_constant(args[0]) && tw_op_is(expr->op, TW_OPS_COMMUTE) ? 0 : 1;
  if (!is_constant(args[side]))
    return expr;
  if (changes_nothing(expr->op, args[side]))
    return args[!side];
  return tw_type_is_float(expr->type) ? expr : respell(arena, expr->op, args[!side], args[side]);
}

static const TwExpr *skip_index(const TwExpr *expr, void *data) {
  return expr->type == TW_INDEX || expr->op == TW_OP_LOAD ? expr : NULL;
}

const TwExpr *tw_apply_constants(TwArena *arena, const TwExpr *expr) {
  return tw_expr_rewrite(expr, &(TwRewriter){arena, .before_expr = skip_index,
                                             .after_expr = apply_to_node, .data = arena});
}
