#include "core/proof/expansion.h"

#include "core/ir/equal.h"
#include "core/ir/walk.h"

bool tw_buffer_stands_for(const TwTensor *buffer, const TwTensor *tensor) {
  return tw_tensor_held(buffer) == tensor || tw_tables_equal(buffer, tensor);
}

const TwExpr *tw_define_element(TwProver *prover, const TwExpr *load) {
  TwTensorDefinition *definition = tw_prover_find_definition(prover, load->tensor);
  if (!definition || definition->is_expanding || definition->stage->reduction_axes.count > 0)
    return NULL;
  definition->is_expanding = true;
  const TwExpr *value = tw_expand_inlined(prover, definition->stage->value);
  definition->is_expanding = false;
  return tw_stage_instantiate(prover->arena, definition->stage, value, load->args, (TwExprs){0});
}

typedef struct {
  TwProver *prover;
  TwExprs present; /* the loads of the actual expression */
} Absence;

static const TwExpr *expand_if_absent(const TwExpr *expr, void *data) {
  const Absence *absence = data;
  if (expr->op != TW_OP_LOAD)
    return NULL;
  for (int i = 0; i < absence->present.count; i++)
    if (tw_buffer_stands_for(absence->present.at[i]->tensor, expr->tensor))
      return expr;
  const TwExpr *value = tw_define_element(absence->prover, expr);
  if (!value)
    return expr;
  TwTensorDefinition *definition = tw_prover_find_definition(absence->prover, expr->tensor);
  definition->is_expanding = definition->stage->recurrence != 0;
  value = tw_expr_rewrite(
      value, &(TwRewriter){absence->prover->arena, .before_expr = expand_if_absent, .data = data});
  definition->is_expanding = false;
  return value;
}

const TwExpr *tw_expand_absent(TwProver *prover, const TwExpr *actual, const TwExpr *wanted) {
  Absence absence = {prover, tw_expr_list_loads(prover->arena, actual)};
  return tw_expr_rewrite(
      wanted, &(TwRewriter){prover->arena, .before_expr = expand_if_absent, .data = &absence});
}

static const TwExpr *expand_load(const TwExpr *expr, void *data) {
  TwProver *prover = data;
  const TwTensorDefinition *definition =
      expr->op == TW_OP_LOAD ? tw_prover_find_definition(prover, expr->tensor) : NULL;
  const TwExpr *value =
      definition && !definition->is_loaded ? tw_define_element(prover, expr) : NULL;
  return value ? value : expr;
}

const TwExpr *tw_expand_inlined(TwProver *prover, const TwExpr *expr) {
  return tw_expr_rewrite(expr,
                         &(TwRewriter){prover->arena, .after_expr = expand_load, .data = prover});
}
