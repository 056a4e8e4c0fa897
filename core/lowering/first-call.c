#include "core/lowering/first-call.h"

#include "core/intrinsics/init.h"

static bool overwrites_but_cannot_clear(const TwIntrinsic *intrinsic) {
  for (int i = 0; i < intrinsic->impls.count; i++) {
    const TwImpl *impl = &intrinsic->impls.at[i];
    if (!impl->body || !impl->update || tw_init_stands_alone(intrinsic, impl))
      return false;
  }
  return intrinsic->impls.count > 0;
}

/* The first iteration must have terms if any has, which bounds on the terms need not leave so. */
static bool takes_box_of_terms(const TwStageNode *node) {
  return node->conditions.count == 0 && !node->host && !node->stage->recurrence;
}

int tw_find_first_call_level(const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  if (!stage->tensorization.loop || !tw_stage_node_is_reduction(node))
    return -1;
  const TwPlanStage *holder = tw_stage_node_find_holder(node, stage->loops.count)->stage;
  if (!tw_is_device(holder->memory) || holder->fill.intrinsic ||
      (stage->fill.intrinsic && !stage->memory) || !takes_box_of_terms(node))
    return -1;
  int level = tw_plan_stage_find_level(stage, stage->tensorization.loop);
  bool has_terms = false, is_shared = false;
  for (int i = 0; i < stage->loops.count; i++) {
    has_terms |= i >= level && stage->loops.at[i].is_reduction;
    is_shared |= node->sites[i]->members.count > 1;
  }
  return has_terms && !is_shared && tw_plan_stage_find_reduction(stage) < level &&
                 !tw_plan_stage_find_slanted(stage) &&
                 overwrites_but_cannot_clear(stage->tensorization.intrinsic)
             ? level
             : -1;
}

const TwExpr *tw_test_first_iteration(const TwLowering *lowering, const TwStageNode *node,
                                      int level) {
  TwArena *arena = lowering->arena;
  const TwExpr *first = NULL;
  for (int i = 0; i <= level; i++)
    if (node->stage->loops.at[i].is_reduction)
      first = tw_and(arena, first,
                     tw_binary(arena, TW_OP_EQ, tw_var(arena, node->sites[i]->var),
                               tw_get_header(lowering, node->sites[i])->loop.begin));
  return first;
}

/* Whether its buffer is all margin, and is filled, in an iteration of `loop` that reads nothing.
 * One that lies further out has no tile for it, and a padded copy gets its zeros only with
 * elements. */
static bool is_zeroed_in(const TwStageNode *source, const TwSite *loop) {
  if (!source || !tw_site_is_within(source->store, loop))
    return false;
  TwRelations relations = source->stage->relations;
  for (int i = 0; i < relations.count; i++)
    if (relations.at[i].tail == TW_TAIL_PAD)
      return false;
  return true;
}

bool tw_first_call_may_ignore(TwFacts *facts, const TwStageNode *node, const TwNodeLoops *loops,
                              TwConstraint constraint) {
  TwExprs are_real = loops->axes->point_padding;
  if (are_real.count == 0 || constraint.level < 0 || tw_find_first_call_level(node) < 0)
    return false;
  for (int i = 0; i < node->reads.count; i++)
    if (!is_zeroed_in(node->reads.at[i].source, node->sites[constraint.level]))
      return false;
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, tw_and_all(tw_facts_get_arena(facts), are_real));
  bool follows = tw_facts_prove(facts, constraint.test);
  tw_facts_drop_to(facts, depth);
  return follows;
}
