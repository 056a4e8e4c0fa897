/* Gives each node its value, with the stages that are inlined written out in it. Where that would
 * repeat much, the repeated elements get names (sharing.c). */
#include "core/base/limits.h"
#include "core/intrinsics/description.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/lowering/placer.h"
#include "core/lowering/sharing.h"

/* Up to either of these a value stays one tree, which intrinsics and padding can match, and whose
 * repeats the C names anyway. */
enum { LONGEST_PLAIN_TREE = 400, MOST_REPETITION = 6 };

typedef struct {
  const TwStage *definition;
  double size;         /* of its value as a tree, roughly */
  const TwExpr *value; /* written out, once that is needed */
} InlinedStage;

typedef struct {
  TwArena *arena;
  GHashTable *inlined; /* TwTensor to InlinedStage */
  const TwTensor *culprit;
} Inliner;

typedef struct {
  Inliner *inliner;
  int growth;
} InlineGrowth;

static TwVars list_axes(TwArena *arena, const TwStage *definition) {
  TwVars vars = {0};
  for (int i = 0; i < tw_stage_count_axes(definition); i++)
    tw_append(arena, &vars, tw_stage_get_axis(definition, i).var);
  return vars;
}

static double measure_element(const TwTensor *tensor, void *data) {
  const InlinedStage *stage = g_hash_table_lookup(((Inliner *)data)->inlined, tensor);
  return stage ? stage->size : 0;
}

static double measure(Inliner *inliner, const TwExpr *expr) {
  double size = expr->op == TW_OP_LOAD ? MAX(measure_element(expr->tensor, inliner), 1) : 1;
  for (int i = 0; i < expr->args.count; i++)
    size += measure(inliner, expr->args.at[i]);
  return MIN(size, G_MAXINT);
}

static const TwExpr *write_out(const TwExpr *expr, void *data);

static const TwExpr *expand_load(const TwExpr *expr, void *data) {
  InlineGrowth *expansion = data;
  Inliner *inliner = expansion->inliner;
  InlinedStage *stage =
      expr->op == TW_OP_LOAD ? g_hash_table_lookup(inliner->inlined, expr->tensor) : NULL;
  if (stage && !stage->value && !inliner->culprit)
    stage->value = write_out(stage->definition->value, inliner);
  if (!stage || inliner->culprit)
    return expr;
  const TwExpr *value = tw_expr_substitute(
      inliner->arena, stage->value, list_axes(inliner->arena, stage->definition), expr->args);
  expansion->growth += tw_expr_count_nodes(value, TW_MAX_INLINED_NODES);
  if (expansion->growth > TW_MAX_INLINED_NODES)
    inliner->culprit = expr->tensor;
  return value;
}

static const TwExpr *write_out(const TwExpr *expr, void *data) {
  Inliner *inliner = data;
  InlineGrowth expansion = {inliner, 0};
  expr = tw_expr_rewrite(
      expr, &(TwRewriter){inliner->arena, .after_expr = expand_load, .data = &expansion});
  return inliner->culprit ? NULL : expr;
}

static const TwExpr *expand(TwLowering *lowering, Inliner *inliner, const TwPlanStage *stage,
                            const TwExpr *value) {
  double size = g_hash_table_size(inliner->inlined) ? measure(inliner, value) : 0;
  if (size <= LONGEST_PLAIN_TREE)
    return write_out(value, inliner);
  const TwExpr *shared =
      tw_share_elements(&(TwSharing){lowering, stage, measure_element, write_out, inliner}, value);
  bool saves_much =
      shared && size > MOST_REPETITION * tw_expr_count_nodes(shared, TW_MAX_INLINED_NODES);
  const TwExpr *plain =
      !shared || (!saves_much && size <= TW_MAX_INLINED_NODES) ? write_out(value, inliner) : NULL;
  if (shared)
    inliner->culprit = NULL;
  return plain ? plain : shared;
}

static bool refuse_length(TwLowering *lowering, const Inliner *inliner, const TwPlanStage *stage) {
  return tw_fail(lowering->error, TW_ERROR_LIMIT, NULL,
                 _("inlining %s makes the expression of %s longer than the limit of %d operations"),
                 inliner->culprit->name, stage->name, TW_MAX_INLINED_NODES);
}

/* A stage that rfactor made comes last in the plan, but it is never read by an earlier one that is
 * inlined: only its reduction reads it. So the inlined stages can be measured in order. The members
 * of a recurrence may read later ones, so they get no size, and are always written out. */
bool tw_expand_values(TwStagePlacer *placer) {
  TwLowering *lowering = placer->lowering;
  TwArena *arena = lowering->arena;
  g_autoptr(GHashTable) inlined = g_hash_table_new(NULL, NULL);
  Inliner inliner = {.arena = arena, .inlined = inlined};
  for (int i = 0; i < lowering->plan->stages.count; i++) {
    const TwPlanStage *stage = lowering->plan->stages.at[i];
    if (!stage->is_inlined || !stage->definition ||
        g_hash_table_contains(placer->copied_values, stage->tensor))
      continue;
    InlinedStage entry = {stage->definition,
                          .size =
                              stage->recurrence ? 0 : measure(&inliner, stage->definition->value)};
    g_hash_table_insert(inlined, (void *)stage->tensor, tw_clone(arena, InlinedStage, &entry));
  }
  for (int i = 0; i < lowering->plan->stages.count; i++) {
    const TwPlanStage *stage = lowering->plan->stages.at[i];
    if (!stage->definition || !g_hash_table_contains(placer->copied_values, stage->tensor))
      continue;
    /* sources.c writes it out where no copy serves. */
    const TwExpr *value = write_out(stage->definition->value, &inliner);
    if (!value)
      return refuse_length(lowering, &inliner, stage);
    g_hash_table_insert(placer->copied_values, (void *)stage->tensor, (void *)value);
  }
  for (int i = 0; i < placer->nodes.count; i++) {
    TwStageNode *node = &placer->nodes.at[i];
    const TwPlanStage *stage = node->stage;
    if (!stage->definition)
      continue;
    TwExprs roots = tw_plan_stage_list_roots(arena, stage, stage->roots.count);
    TwVars axes = list_axes(arena, stage->definition);
    node->value = expand(lowering, &inliner, stage,
                         tw_expr_substitute(arena, stage->definition->value, axes, roots));
    if (!node->value)
      return refuse_length(lowering, &inliner, stage);
    node->data_ends = tw_data_ends_substitute(arena, stage->definition->data_ends, axes, roots);
    for (int j = 0; j < node->data_ends.count; j++)
      if (!(node->data_ends.at[j].value = write_out(node->data_ends.at[j].value, &inliner)))
        return refuse_length(lowering, &inliner, stage);
    for (int j = 0; j < stage->definition->conditions.count; j++)
      tw_append(arena, &node->conditions,
                tw_expr_substitute(arena, stage->definition->conditions.at[j], axes, roots));
  }
  return true;
}
