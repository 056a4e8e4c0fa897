/* Gives each node its value, with the stages that are inlined written out in it. */
#include "core/base/limits.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"
#include "core/lowering/placer.h"

typedef struct {
  TwArena *arena;
  GHashTable *inlined; /* TwTensor to its TwPlanStage */
  GHashTable *values;  /* TwTensor to its expanded value */
  int growth;          /* of the value at hand */
  const TwTensor *culprit;
} Inliner;

static TwVars list_axes(TwArena *arena, const TwStage *definition) {
  TwVars vars = {0};
  for (int i = 0; i < tw_stage_count_axes(definition); i++)
    tw_append(arena, &vars, tw_stage_get_axis(definition, i).var);
  return vars;
}

static const TwExpr *expand_load(const TwExpr *expr, void *data) {
  Inliner *inliner = data;
  const TwPlanStage *stage =
      expr->op == TW_OP_LOAD ? g_hash_table_lookup(inliner->inlined, expr->tensor) : NULL;
  if (!stage || inliner->culprit)
    return expr;
  const TwExpr *value =
      tw_expr_substitute(inliner->arena, g_hash_table_lookup(inliner->values, expr->tensor),
                         list_axes(inliner->arena, stage->definition), expr->args);
  inliner->growth += tw_expr_count_nodes(value, TW_MAX_INLINED_NODES);
  if (inliner->growth > TW_MAX_INLINED_NODES)
    inliner->culprit = expr->tensor;
  return value;
}

static const TwExpr *expand(TwLowering *lowering, Inliner *inliner, const TwPlanStage *stage) {
  inliner->growth = 0;
  TwRewriter rewriter = {inliner->arena, .after_expr = expand_load, .data = inliner};
  const TwExpr *value = tw_expr_rewrite(stage->definition->value, &rewriter);
  if (!inliner->culprit)
    return value;
  tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
          _("inlining %s makes the expression of %s longer than the limit of %d operations"),
          inliner->culprit->name, stage->name, TW_MAX_INLINED_NODES);
  return NULL;
}

/* A stage that rfactor made comes last in the plan, but it is never read by an earlier one that is
 * inlined: only its reduction reads it. So the inlined stages can be expanded in order. */
bool tw_expand_values(TwStagePlacer *placer) {
  TwLowering *lowering = placer->lowering;
  TwArena *arena = lowering->arena;
  g_autoptr(GHashTable) inlined = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) values = g_hash_table_new(NULL, NULL);
  Inliner inliner = {.arena = arena, .inlined = inlined, .values = values};
  for (int i = 0; i < lowering->plan->stages.count; i++) {
    const TwPlanStage *stage = lowering->plan->stages.at[i];
    if (!stage->is_inlined || !stage->definition)
      continue;
    const TwExpr *value = expand(lowering, &inliner, stage);
    if (!value)
      return false;
    if (g_hash_table_contains(placer->copied_values, stage->tensor)) {
      g_hash_table_insert(placer->copied_values, (void *)stage->tensor, (void *)value);
      continue; /* sources.c writes it out where no copy serves */
    }
    g_hash_table_insert(inlined, (void *)stage->tensor, (void *)stage);
    g_hash_table_insert(values, (void *)stage->tensor, (void *)value);
  }
  for (int i = 0; i < placer->nodes.count; i++) {
    TwStageNode *node = &placer->nodes.at[i];
    const TwPlanStage *stage = node->stage;
    if (!stage->definition)
      continue;
    TwExprs roots = tw_plan_stage_list_roots(arena, stage, stage->roots.count);
    const TwExpr *value = expand(lowering, &inliner, stage);
    if (!value)
      return false;
    TwVars axes = list_axes(arena, stage->definition);
    node->value = tw_expr_substitute(arena, value, axes, roots);
    for (int j = 0; j < stage->definition->conditions.count; j++)
      tw_append(arena, &node->conditions,
                tw_expr_substitute(arena, stage->definition->conditions.at[j], axes, roots));
  }
  return true;
}
