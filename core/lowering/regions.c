/* Finds what each stage computes at a visit, from what its readers need. Readers come first. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/lowering.h"

static bool resolve(TwLowering *lowering, TwStageNode *node);

/* Keeps the lowest or highest of indices that differ by a constant, as those of a stencil do. */
static void add_extreme(TwArena *arena, TwExprs *extremes, const TwExpr *index, bool upper) {
  for (int i = 0; i < extremes->count; i++) {
    int64_t difference = 0;
    if (!tw_linear_difference(arena, index, extremes->at[i], &difference))
      continue;
    if ((difference > 0) == upper)
      extremes->at[i] = index;
    return;
  }
  tw_append(arena, extremes, index);
}

/* One end of what `reads` need of a dimension inside the node's place, or NULL if it has none. */
static const TwExpr *find_end(TwLowering *lowering, TwReads reads, const TwStageNode *node,
                              int dimension, bool upper) {
  TwArena *arena = lowering->arena;
  TwExprs bounds = {0};
  for (int i = 0; i < reads.count; i++) {
    const TwStageNode *reader = reads.at[i].reader;
    TwExprs loads = tw_read_list_loads(arena, &reads.at[i]);
    TwExprs indices = {0};
    int read_dimension = tw_stage_node_match_dimension(reads.at[i].source, node, dimension);
    for (int j = 0; j < loads.count; j++)
      add_extreme(arena, &indices, loads.at[j]->args.at[read_dimension], upper);
    for (int j = 0; j < indices.count; j++) {
      const TwExpr *bound = tw_bound_read(lowering, reader, indices.at[j], node->place, upper);
      if (!bound)
        return NULL;
      add_extreme(arena, &bounds, bound, upper);
    }
  }
  const TwExpr *end = NULL;
  for (int i = 0; i < bounds.count; i++)
    end = end ? (upper ? tw_max : tw_min)(arena, end, bounds.at[i]) : bounds.at[i];
  return end;
}

/* What reads an epilogue needs the same part of the stage that it follows. */
static void list_demands(TwArena *arena, const TwStageNode *node, TwReads *reads) {
  for (int i = 0; i < node->readers.count; i++)
    if (!tw_read_find_follower(&node->readers.at[i]))
      tw_append(arena, reads, node->readers.at[i]);
  for (int i = 0; i < node->epilogues.count; i++)
    list_demands(arena, node->epilogues.at[i], reads);
}

static bool resolve_readers(TwLowering *lowering, TwReads reads) {
  for (int i = 0; i < reads.count; i++)
    if (!resolve(lowering, reads.at[i].reader))
      return false;
  return true;
}

static bool find_needed_box(TwLowering *lowering, TwStageNode *node, TwIntervals *box) {
  TwArena *arena = lowering->arena;
  const TwTensor *tensor = node->stage->tensor;
  TwReads reads = {0};
  if (node->place->parent || node->stage->kind != TW_STAGE_COMPUTED)
    list_demands(arena, node, &reads);
  if (!resolve_readers(lowering, reads))
    return false;
  for (int i = 0; i < tensor->shape.count; i++) {
    const TwExpr *low = find_end(lowering, reads, node, i, false);
    const TwExpr *high = find_end(lowering, reads, node, i, true);
    const TwExpr *zero = tw_int(arena, 0);
    const TwExpr *last = tw_offset(arena, tensor->shape.at[i], -1);
    tw_enter_site(lowering, node->place);
    low = low ? tw_simplify(lowering->facts, tw_max(arena, low, zero)) : zero;
    high = high ? tw_simplify(lowering->facts, tw_min(arena, high, last)) : last;
    tw_append(arena, box, (TwInterval){low, high});
  }
  return true;
}

static bool find_region(TwLowering *lowering, TwStageNode *node) {
  if (node->host)
    return resolve(lowering, node->host) && tw_follow_host(lowering, node);
  if (node->stage->kind == TW_STAGE_PACK)
    return resolve_readers(lowering, node->readers) && tw_resolve_pack(lowering, node);
  TwIntervals box = {0};
  if (!find_needed_box(lowering, node, &box))
    return false;
  node->stored_box = box;
  if (node->store != node->place && !tw_slide_window(lowering, node, &box))
    return false;
  tw_enter_site(lowering, node->place);
  for (int i = 0; i < box.count; i++) {
    tw_append(lowering->arena, &node->starts, box.at[i].low);
    tw_append(lowering->arena, &node->extents, tw_measure_interval(lowering, box.at[i]));
  }
  return true;
}

static bool find_axes(TwLowering *lowering, TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  for (int i = 0; stage->definition && i < stage->definition->reduction_axes.count; i++) {
    tw_append(arena, &node->starts, tw_int(arena, 0));
    tw_append(arena, &node->extents, stage->definition->reduction_axes.at[i].extent);
  }
  tw_enter_site(lowering, node->place);
  node->may_pad = tw_choose_padding(lowering, node);
  TwAxisRequest request = {stage, node->extents.at, node->may_pad, G_MAXINT};
  node->axes = tw_axis_tree_new(lowering->facts, &request, lowering->error);
  if (!node->axes)
    return false;
  for (int i = 0; i < stage->loops.count; i++)
    if (node->sites[i]->loop.var != stage->loops.at[i].var)
      tw_axis_tree_replace(node->axes, stage->loops.at[i].var,
                           tw_var(arena, node->sites[i]->loop.var));
  for (int i = 0; i < stage->roots.count; i++)
    tw_append(arena, &node->coordinates,
              tw_add(arena, node->starts.at[i],
                     tw_axis_tree_find(node->axes, stage->roots.at[i])->value));
  return true;
}

/* Stages that share loops are resolved together. */
static bool resolve(TwLowering *lowering, TwStageNode *node) {
  if (node->resolving == TW_DONE)
    return true;
  if (node->resolving == TW_UNDER_WAY)
    return tw_refuse(lowering, _("the region of %s would depend on its own loops"),
                     node->stage->name);
  TwStageNodes group = node->sites[0]->members;
  for (int i = 0; i < group.count; i++)
    group.at[i]->resolving = TW_UNDER_WAY;
  if (node->place->parent && !resolve(lowering, node->place->members.at[0]))
    return false;
  for (int i = 0; i < group.count; i++)
    if (!find_region(lowering, group.at[i]) || !find_axes(lowering, group.at[i]))
      return false;
  if (!tw_settle_loops(lowering, node->sites[0]))
    return false;
  for (int i = 0; i < group.count; i++)
    group.at[i]->resolving = TW_DONE;
  return true;
}

bool tw_resolve_stages(TwLowering *lowering) {
  for (int i = lowering->nodes.count - 1; i >= 0; i--)
    if (!resolve(lowering, lowering->nodes.at[i]))
      return false;
  return true;
}
