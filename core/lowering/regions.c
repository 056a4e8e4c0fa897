/* Bounds inference: the box that a stage computes at each visit of its place.
 *
 * A stage that is computed at the root fills its whole tensor. For any other, and for a cache, each
 * index with which a reader loads it is bounded over the loops between that reader and the place
 * (coverage.c). The region is the smallest box around those bounds, cut to the tensor. With
 *
 *   by[y < H] = bx[y] + bx[y + 2]      split by.y 8 -> yo yi      compute_at bx by.yo
 *
 * y runs from 8 * yo to min(8 * yo + 7, H - 1) inside yo, so bx needs 8 * yo to two beyond that.
 * An index that has no bound, such as one that comes from data, takes its whole dimension.
 *
 * Three kinds of stage differ. One that is stored further out skips what is left from the last
 * visit (sliding.c). A follower takes what its host has just written (followers.c). A pack's
 * coordinates are not those of its tensor, but the loops of its reader (packing.c). */
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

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
    TwExprs loads =
        tw_list_loads_of(arena, tw_get_region(lowering, reader)->value, reads.at[i].tensor);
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

static bool find_needed_box(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                            TwIntervals *box) {
  TwExprs shape = node->stage->tensor->shape;
  TwReads reads = tw_stage_node_list_demands(lowering->arena, node);
  for (int i = 0; i < shape.count; i++) {
    TwInterval needed = {.low = find_end(lowering, reads, node, i, false)};
    needed.high = find_end(lowering, reads, node, i, true);
    tw_append(lowering->arena, box, tw_clip_interval(lowering, node->place, needed, shape.at[i]));
  }
  region->kept = *box;
  return node->store == node->place || tw_slide_window(lowering, node, region, box);
}

const TwNodeRegion *tw_find_region(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  TwExprs roots = tw_plan_stage_list_roots(arena, stage, stage->spatial_count);
  TwNodeRegion region = {.conditions = node->conditions,
                         .value = node->value,
                         .element = roots,
                         .element_vars = {.at = stage->roots.at, .count = roots.count},
                         .position = roots};
  TwIntervals box = {0};
  if (stage->is_epilogue && !node->dimensions ? !tw_fit_epilogue(lowering, node, &region, &box)
      : node->host                            ? !tw_follow_host(lowering, node, &region, &box)
      : stage->kind == TW_STAGE_PACK          ? !tw_lay_out_pack(lowering, node, &region, &box)
                                              : !find_needed_box(lowering, node, &region, &box))
    return NULL;
  if (node->element_value)
    region.value =
        tw_expr_substitute(arena, node->element_value, node->element_vars, region.element);
  else if (!stage->definition)
    region.value = tw_load(arena, stage->tensor, region.element);
  tw_enter_site(lowering, node->place);
  for (int i = 0; i < box.count; i++) {
    tw_append(arena, &region.starts, box.at[i].low);
    tw_append(arena, &region.extents, tw_measure_interval(lowering, box.at[i]));
  }
  for (int i = 0; stage->definition && i < stage->definition->reduction_axes.count; i++) {
    tw_append(arena, &region.starts, tw_int(arena, 0));
    tw_append(arena, &region.extents, stage->definition->reduction_axes.at[i].extent);
  }
  return tw_clone(arena, TwNodeRegion, &region);
}
