#include "core/passes/backend/wide-indices.h"

#include "core/analysis/data-range.h"
#include "core/ir/walk.h"

static const int64_t LIMIT = INT64_C(1) << 52;

static const TwExpr *spread(TwArena *arena, int64_t value, int lanes) {
  const TwExpr *constant = tw_const(arena, TW_I64, (TwValue){.i = value});
  return lanes > 1 ? tw_broadcast(arena, constant, lanes) : constant;
}

static const TwExpr *limit_data(TwFacts *facts, const TwExpr *index) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *data = index->args.at[0];
  if (tw_type_size(data->type) < 8 && !tw_type_is_float(data->type))
    return index;
  TwInterval range = index->lanes == 1 ? tw_bound_over_data(facts, index) : (TwInterval){0};
  if (range.low && range.high)
    return index;
  data = data->type == TW_I64 ? data : tw_cast(arena, TW_I64, data);
  data = tw_binary(arena, TW_OP_MAX, data, spread(arena, -LIMIT, index->lanes));
  return tw_cast(arena, TW_INDEX,
                 tw_binary(arena, TW_OP_MIN, data, spread(arena, LIMIT, index->lanes)));
}

static const TwExpr *limit_operands(TwFacts *facts, const TwExpr *index) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs args = tw_list_copy(arena, index->args);
  for (int i = 0; i < args.count; i++) {
    const TwExpr *arg = args.at[i];
    /* The operands of inner arithmetic have been limited already. */
    if (arg->type == TW_INDEX && arg->args.count > 0 && !tw_op_is(arg->op, TW_OPS_ARITHMETIC))
      args.at[i] = (arg->op == TW_OP_CAST ? limit_data : limit_operands)(facts, arg);
  }
  return tw_expr_with_args(arena, index, args);
}

static const TwExpr *limit_in_arithmetic(const TwExpr *expr, void *facts) {
  if (expr->type != TW_INDEX || !tw_op_is(expr->op, TW_OPS_ARITHMETIC) || tw_is_about_indices(expr))
    return expr;
  return limit_operands(facts, expr);
}

const TwStmt *tw_limit_wide_indices(TwFacts *facts, const TwStmt *body) {
  TwRewriter rewriter = {tw_facts_get_arena(facts), .after_expr = limit_in_arithmetic,
                         .data = facts};
  return tw_stmt_rewrite(body, &rewriter);
}
