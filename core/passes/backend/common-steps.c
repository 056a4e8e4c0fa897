#include "core/passes/backend/common-steps.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  const TwVar *var;
} StepFactoring;

static const TwExpr *factor_step(const TwExpr *expr, void *data) {
  const StepFactoring *factoring = data;
  TwArena *arena = factoring->arena;
  if (expr->type != TW_INDEX || expr->lanes > 1 || !tw_op_is(expr->op, TW_OPS_EXTREME))
    return expr;
  int64_t steps[2];
  const TwExpr *rests[2];
  for (int i = 0; i < 2; i++)
    if (!tw_linear_isolate(arena, expr->args.at[i], factoring->var, &steps[i], &rests[i]))
      return expr;
  if (steps[0] != steps[1] || steps[0] == 0)
    return expr;
  return tw_add(arena, tw_binary(arena, expr->op, rests[0], rests[1]),
                tw_scale(arena, tw_var(arena, factoring->var), steps[0]));
}

const TwStmt *tw_factor_common_steps(TwArena *arena, const TwVar *var, const TwStmt *body) {
  StepFactoring factoring = {arena, var};
  return tw_stmt_rewrite(body, &(TwRewriter){arena, .after_expr = factor_step, .data = &factoring});
}
