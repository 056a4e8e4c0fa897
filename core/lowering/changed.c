/* An output that is stored in an input need not compute the elements that keep their value. In
 *
 *   out[t < L, d < D] = select(P <= t < P + n and d % 2 == 0, rows[t - P, d], cache[t, d])
 *
 * an element can change only where the test holds. What that says of each axis alone narrows the
 * region to rows P to P + n - 1, which the stage's splits then divide. The rest, d % 2 == 0,
 * becomes a condition of the region. Tests on data are left to core/passes/backend/unchanged.c, and
 * so are outputs whose every element some other stage needs to see computed. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

/* A condition on indices alone that follows from `test`; NULL is true. */
static const TwExpr *leave_out_data(TwArena *arena, const TwExpr *test) {
  if (tw_is_about_indices(test))
    return test;
  if (test->op != TW_OP_AND && test->op != TW_OP_OR)
    return NULL;
  const TwExpr *a = leave_out_data(arena, test->args.at[0]);
  const TwExpr *b = leave_out_data(arena, test->args.at[1]);
  if (test->op == TW_OP_AND)
    return tw_and(arena, a, b);
  return a && b ? tw_binary(arena, TW_OP_OR, a, b) : NULL;
}

/* Where `value` may be other than `old`; NULL is everywhere. */
static const TwExpr *find_changes(TwArena *arena, const TwExpr *value, const TwExpr *old) {
  if (tw_expr_equal(value, old))
    return tw_bool(arena, false);
  if (value->op != TW_OP_SELECT)
    return NULL;
  const TwExpr *test = value->args.at[0];
  const TwExpr *yes = find_changes(arena, value->args.at[1], old);
  const TwExpr *no = find_changes(arena, value->args.at[2], old);
  if (!yes && !no)
    return NULL;
  const TwExpr *sides[] = {tw_and(arena, leave_out_data(arena, test), yes),
                           tw_and(arena, leave_out_data(arena, tw_negate(arena, test)), no)};
  if (yes && tw_expr_equals_int(yes, 0))
    return sides[1];
  if (no && tw_expr_equals_int(no, 0))
    return sides[0];
  return sides[0] && sides[1] ? tw_binary(arena, TW_OP_OR, sides[0], sides[1]) : NULL;
}

/* Of the stage's roots. */
static const TwExpr *state_changes(TwArena *arena, const TwPlanStage *stage) {
  TwAxes axes = stage->definition->axes;
  const TwExpr *old = tw_load(arena, stage->tensor->home, tw_axes_to_indices(arena, axes));
  const TwExpr *changes = find_changes(arena, stage->definition->value, old);
  for (int i = 0; changes && i < axes.count; i++)
    changes = tw_expr_replace(arena, changes, axes.at[i].var, tw_var(arena, stage->roots.at[i]));
  return changes;
}

static TwInterval find_whole_range(TwArena *arena, const TwPlanStage *stage, int root) {
  return tw_interval_below(arena, stage->tensor->shape.at[root]);
}

static TwInterval find_changed_range(TwLowering *lowering, const TwPlanStage *stage, int root,
                                     const TwExpr *changes) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  for (int i = 0; changes && i < stage->spatial_count; i++)
    if (i != root)
      changes =
          tw_weaken_over(facts, changes, stage->roots.at[i], find_whole_range(arena, stage, i));
  TwInterval range = find_whole_range(arena, stage, root);
  range = changes ? tw_narrow_range(arena, range, stage->roots.at[root], changes) : range;
  return (TwInterval){tw_simplify(facts, range.low), tw_simplify(facts, range.high)};
}

static bool may_skip_elements(const TwLowering *lowering, const TwStageNode *output) {
  return lowering->tightness > TW_TIGHT_NOWHERE && output->stage->definition &&
         !tw_stage_node_is_reduction(output) && output->epilogues.count == 0 &&
         !tw_stage_node_get_leader(output)->place->parent;
}

void tw_leave_out_unchanged(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                            TwIntervals *box) {
  TwArena *arena = lowering->arena;
  const TwStageNode *output = node->stage->kind == TW_STAGE_WRITE_BACK ? node->host : node;
  const TwPlanStage *stage = output->stage;
  const TwExpr *changes = stage->tensor->home && may_skip_elements(lowering, output)
                              ? state_changes(arena, stage)
                              : NULL;
  if (!changes)
    return;
  lowering->has_tightened = true;
  tw_enter_site(lowering, lowering->placement->root);
  /* Loops that follow or share those of another stage keep in step with them. */
  bool has_own_loops = !output->host && output->sites[0]->members.count == 1;
  TwIntervals ranges = {0};
  for (int i = 0; i < stage->spatial_count; i++)
    tw_append(arena, &ranges,
              find_changed_range(lowering, stage, i, has_own_loops ? changes : NULL));
  if (has_own_loops && node == output)
    region->kept = *box = ranges;
  TwVars roots = {.at = stage->roots.at, .count = stage->spatial_count};
  for (int i = 0; i < roots.count; i++)
    tw_facts_enter_loop(lowering->facts, roots.at[i], ranges.at[i].low,
                        tw_offset(arena, ranges.at[i].high, 1));
  TwExprs tests = tw_operands(arena, changes, TW_OP_AND);
  for (int i = 0; i < tests.count; i++)
    if (!tw_facts_prove(lowering->facts, tests.at[i]))
      tw_append(arena, &region->conditions,
                tw_expr_substitute(arena, tests.at[i], roots, region->element));
}
