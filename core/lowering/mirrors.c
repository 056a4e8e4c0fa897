#include "core/lowering/mirrors.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

static bool runs_downwards(const TwSite *site) {
  const TwPlanStage *stage = site->members.at[0]->stage;
  for (int i = 0; i < stage->spatial_count; i++)
    if (tw_plan_stage_is_reversed(stage, i) &&
        tw_plan_stage_find_heirs(stage, stage->roots.at[i]) >> site->level & 1)
      return true;
  return false;
}

/* The outermost loop that moves `low`, the low end of the dimension, decides. */
static bool moves_backwards(TwLowering *lowering, const TwStageNode *node, TwMergedLoops loops,
                            int dimension, const TwExpr *low) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  for (int i = 0; i < loops.count; i++) {
    const TwFor *loop = &loops.at[i].loop;
    if (!tw_expr_uses_var(low, loop->var))
      continue;
    if (!runs_downwards(loops.at[i].site) && !tw_plan_stage_is_reversed(node->stage, dimension))
      return false;
    const TwExpr *var = tw_var(arena, loop->var);
    const TwExpr *before = tw_expr_replace(arena, low, loop->var, tw_offset(arena, var, -1));
    tw_enter_site(lowering, node->place);
    tw_facts_assume(facts, tw_binary(arena, TW_OP_GT, var, loop->begin));
    return tw_facts_prove_le(facts, low, before) && !tw_facts_prove_le(facts, before, low);
  }
  return false;
}

const bool *tw_find_mirrored(TwLowering *lowering, const TwStageNode *node, TwMergedLoops loops,
                             TwIntervals box) {
  bool *is_mirrored = tw_new_array(lowering->arena, bool, box.count);
  bool is_any = false;
  for (int i = 0; i < box.count; i++) {
    is_mirrored[i] = moves_backwards(lowering, node, loops, i, box.at[i].low);
    is_any |= is_mirrored[i];
  }
  return is_any ? is_mirrored : NULL;
}

static const TwExpr *reflect(TwArena *arena, const TwExpr *end, const TwExpr *extent) {
  if (end->op != TW_OP_MIN && end->op != TW_OP_MAX)
    return tw_linear_normalize(arena, tw_sub(arena, tw_offset(arena, extent, -1), end));
  return (end->op == TW_OP_MIN ? tw_max : tw_min)(arena, reflect(arena, end->args.at[0], extent),
                                                  reflect(arena, end->args.at[1], extent));
}

TwIntervals tw_mirror_box(TwArena *arena, const TwStageNode *node, const bool *is_mirrored,
                          TwIntervals box) {
  box = tw_list_copy(arena, box);
  for (int i = 0; is_mirrored && i < box.count; i++) {
    const TwExpr *extent = node->stage->tensor->shape.at[i];
    if (is_mirrored[i])
      box.at[i] = (TwInterval){reflect(arena, box.at[i].high, extent),
                               reflect(arena, box.at[i].low, extent)};
  }
  return box;
}
