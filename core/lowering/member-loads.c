/* The reads within a recurrence, and the ranges that they are tested against. */
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/lowering/closure.h"

static void add_loads(TwClosure *closure, int reader, const TwExpr *expr, const TwExpr *guards) {
  TwArena *arena = closure->lowering->arena;
  for (int i = 0; i < expr->args.count; i++)
    add_loads(closure, reader, expr->args.at[i],
              tw_and(arena, guards, tw_operand_get_guard(arena, expr, i)));
  for (int i = 0; expr->op == TW_OP_LOAD && i < closure->members.count; i++)
    if (tw_tensor_held(expr->tensor) == closure->members.at[i]->stage->tensor)
      tw_append(arena, &closure->loads,
                (TwMemberLoad){reader, i, expr->args, closure->is_copied ? NULL : guards});
}

static bool is_copied_inside(TwStageNodes members) {
  for (int i = 0; i < members.count; i++)
    for (int j = 0; j < members.at[i]->readers.count; j++)
      if (tw_read_is_recurrent(&members.at[i]->readers.at[j]) &&
          tw_stage_node_is_read_copy(members.at[i]->readers.at[j].reader))
        return true;
  return false;
}

static bool shares_root(const TwStageNode *a, const TwStageNode *b, int root) {
  if (root >= a->stage->spatial_count ||
      !tw_expr_equal(a->stage->tensor->shape.at[root], b->stage->tensor->shape.at[root]))
    return root < MIN(a->stage->spatial_count, b->stage->definition->shared_axes);
  int level = tw_loop_set_outermost(tw_plan_stage_find_heirs(b->stage, b->stage->roots.at[root]));
  return level < a->stage->loops.count && a->sites[level] == b->sites[level];
}

TwClosure tw_start_closure(TwLowering *lowering, TwStageNodes members) {
  TwArena *arena = lowering->arena;
  TwClosure closure = {lowering, members, tw_new_array(arena, TwMemberRanges, members.count),
                       .is_copied = is_copied_inside(members)};
  for (int i = 0; i < members.count; i++) {
    const TwStageNode *node = members.at[i];
    for (int d = 0; d < node->stage->spatial_count; d++) {
      TwMemberRange *range = tw_new(arena, TwMemberRange);
      range->extent = node->stage->tensor->shape.at[d];
      tw_append(arena, &closure.ranges[i],
                i > 0 && shares_root(members.at[i - 1], node, d) ? closure.ranges[i - 1].at[d]
                                                                 : range);
    }
    const TwExpr *bounds = NULL;
    for (int j = 0; j < node->conditions.count; j++)
      if (!tw_uses_data_end(node->conditions.at[j]))
        bounds = tw_and(arena, bounds, node->conditions.at[j]);
    add_loads(&closure, i, node->value, bounds);
    for (int j = 0; j < node->data_ends.count; j++)
      add_loads(&closure, i, node->data_ends.at[j].value, NULL);
  }
  return closure;
}

TwInterval tw_get_member_range(const TwClosure *closure, int member, int root) {
  TwArena *arena = closure->lowering->arena;
  if (root < closure->ranges[member].count)
    return closure->ranges[member].at[root]->now;
  const TwExpr *extent = tw_get_axis_extent(closure->members.at[member]->stage, root);
  return (TwInterval){tw_int(arena, 0), extent ? tw_offset(arena, extent, -1) : NULL};
}

void tw_enter_member_load(const TwClosure *closure, TwMemberLoad load) {
  TwLowering *lowering = closure->lowering;
  TwArena *arena = lowering->arena;
  const TwStageNode *reader = closure->members.at[load.reader];
  tw_enter_site(lowering, reader->place);
  for (int i = 0; i < reader->stage->roots.count; i++) {
    /* The end of a reduction is loaded even if that has no terms. */
    if (i >= reader->stage->spatial_count && reader->data_ends.count > 0 &&
        !tw_exprs_use_var(load.indices, reader->stage->roots.at[i]))
      continue;
    TwInterval range = tw_get_member_range(closure, load.reader, i);
    tw_facts_enter_loop(lowering->facts, reader->stage->roots.at[i], range.low,
                        range.high ? tw_offset(arena, range.high, 1) : NULL);
  }
  tw_facts_assume(lowering->facts, load.guards);
  for (int d = 0; d < load.indices.count; d++) {
    const TwExpr *index = load.indices.at[d];
    tw_facts_assume(lowering->facts, tw_binary(arena, TW_OP_LE, tw_int(arena, 0), index));
    tw_facts_assume(lowering->facts,
                    tw_binary(arena, TW_OP_LT, index, closure->ranges[load.source].at[d]->extent));
  }
}
