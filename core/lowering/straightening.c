#include "core/lowering/straightening.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

static const TwExpr *collect_terms(const TwExpr *expr, void *arena) {
  return tw_is_index_sum(expr) ? tw_linear_normalize(arena, expr) : expr;
}

static bool is_basis_of_skew(const TwPlanStage *stage, const TwVar *loop) {
  for (int i = 0; i < stage->relations.count; i++)
    if (stage->relations.at[i].outer == loop && stage->relations.at[i].kind == TW_RELATION_SKEW)
      return true;
  return false;
}

/* `load`, with the new loop of the skew in terms of the old one. */
static const TwExpr *undo_skew(TwArena *arena, const TwAxisTree *axes, const TwCut *skew,
                               const TwExpr *load) {
  const TwRelation *relation = skew->relation;
  const TwExpr *start =
      tw_mul(arena, tw_axis_tree_find(axes, relation->outer)->value, skew->stride);
  load = tw_expr_replace(
      arena, load, tw_axis_tree_find(axes, relation->inner)->value->var,
      tw_add(arena, tw_var(arena, relation->whole), tw_add(arena, start, skew->origin)));
  return tw_expr_rewrite(load, &(TwRewriter){arena, .after_expr = collect_terms, .data = arena});
}

TwVars tw_straighten_layout(TwLowering *lowering, const TwStageNode *reader, const TwExpr *load,
                            TwVars loops) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = reader->stage;
  const TwAxisTree *axes = tw_get_loops(lowering, reader)->axes;
  for (int i = axes->cuts.count - 1; i >= 0; i--) {
    const TwRelation *skew = axes->cuts.at[i].relation;
    if (skew->kind != TW_RELATION_SKEW || tw_plan_stage_find_level(stage, skew->inner) < 0 ||
        is_basis_of_skew(stage, skew->inner))
      continue;
    const TwExpr *straight = undo_skew(arena, axes, &axes->cuts.at[i], load);
    TwLoopSet basis = tw_plan_stage_find_heirs(stage, skew->outer);
    TwVars fewer = {0};
    bool has_skewed = false, needs_basis = false;
    for (int j = 0; j < loops.count; j++) {
      int level = tw_plan_stage_find_level(stage, loops.at[j]);
      has_skewed |= loops.at[j] == skew->inner;
      if (level >= 0 && basis >> level & 1)
        needs_basis |= tw_expr_uses_var(straight, reader->sites[level]->var);
      else
        tw_append(arena, &fewer, loops.at[j] == skew->inner ? skew->whole : loops.at[j]);
    }
    if (has_skewed && !needs_basis) {
      loops = fewer;
      load = straight;
    }
  }
  return loops;
}
