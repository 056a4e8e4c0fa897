/* Storage: a buffer for what each node keeps, and one map from its coordinates to addresses.
 *
 * Each dimension of a buffer takes one coordinate, in the order of `reorder_storage`. Its index is
 * the coordinate less that of the first element kept, or its remainder where a sliding window folds
 * it. Its extent is the most that any visit keeps, in the sizes alone. So the rows 8 * yo to
 * min(8 * yo + 9, H + 1) need 10, and row y is at y - 8 * yo. A folded dimension has a power of two
 * (sliding.c), and padded tiles add a margin at the high end (padding.c). A recurrence keeps less
 * still (keeping.c). An output is the caller's
 * array, for which the map changes nothing. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"

/* A longer constant extent is also cut to the sizes, which are often far below it. */
enum { LONGEST_FIXED_EXTENT = 4096 };

TwExprs tw_buffer_locate(TwArena *arena, const TwBuffer *buffer, TwExprs coordinates) {
  TwExprs indices = {0};
  if (buffer->box)
    tw_append(arena, &indices, tw_var(arena, buffer->box));
  for (int i = 0; i < buffer->axes.count; i++) {
    TwBufferAxis axis = buffer->axes.at[i];
    const TwExpr *index = tw_sub(arena, coordinates.at[axis.coordinate], axis.origin);
    tw_append(arena, &indices,
              axis.fold ? tw_binary(arena, TW_OP_MOD, index, tw_int(arena, axis.fold)) : index);
  }
  return indices;
}

static const TwExpr *find_index_in_part(TwArena *arena, const TwBuffer *buffer,
                                        const TwNodeRegion *region, const TwExpr *box,
                                        TwExprs coordinates, int axis) {
  if (box->op == TW_OP_CONST) {
    int dimension = buffer->orders.at[box->value.i].at[axis];
    return tw_sub(arena, coordinates.at[dimension],
                  region->parts.at[box->value.i].at[dimension].low);
  }
  const TwExpr *yes = find_index_in_part(arena, buffer, region, box->args.at[1], coordinates, axis);
  const TwExpr *no = find_index_in_part(arena, buffer, region, box->args.at[2], coordinates, axis);
  return tw_expr_equal(yes, no) ? yes : tw_select(arena, box->args.at[0], yes, no);
}

TwExprs tw_buffer_locate_in_part(TwArena *arena, const TwBuffer *buffer, const TwNodeRegion *region,
                                 const TwExpr *box, TwExprs coordinates) {
  TwExprs indices = {0};
  if (buffer->box)
    tw_append(arena, &indices, box);
  for (int i = 0; i < buffer->axes.count; i++)
    tw_append(arena, &indices, find_index_in_part(arena, buffer, region, box, coordinates, i));
  return indices;
}

/* An extent in the sizes alone that holds `range` at every visit; NULL if none is found. */
static const TwExpr *bound_extent(TwLowering *lowering, const TwSite *site, TwInterval range,
                                  const TwExpr *ceiling) {
  TwArena *arena = lowering->arena;
  tw_enter_site(lowering, site);
  const TwExpr *extent = tw_measure_interval(lowering, range);
  TwExprs rivals = tw_operands(arena, extent, TW_OP_MIN);
  int64_t most = 0;
  const TwExpr *constant = NULL;
  for (int i = 0; i < rivals.count; i++)
    if (tw_expr_is_int(rivals.at[i], &most))
      constant = tw_int(arena, MAX(most, 0));
  if (constant && most <= LONGEST_FIXED_EXTENT)
    return constant;
  extent = tw_bound_inside(lowering, extent, site, lowering->placement->root, true);
  extent = extent ? extent : constant ? constant : ceiling;
  tw_enter_site(lowering, lowering->placement->root);
  return extent ? tw_simplify(lowering->facts, tw_max(arena, extent, tw_int(arena, 0))) : NULL;
}

/* Mapped coordinates are not bounded by the tensor's shape. */
static TwExprs bound_part(TwLowering *lowering, const TwStageNode *node, TwIntervals part) {
  const TwNodeRegion *region = tw_get_region(lowering, node);
  TwExprs extents = {0};
  for (int i = 0; i < part.count; i++) {
    bool is_mapped =
        !tw_expr_equal(region->element.at[i], tw_var(lowering->arena, node->stage->roots.at[i]));
    tw_append(lowering->arena, &extents,
              bound_extent(lowering, node->place, part.at[i],
                           is_mapped ? NULL : node->stage->tensor->shape.at[i]));
  }
  return extents;
}

static bool is_short(const TwExpr *extent) {
  return extent && extent->op == TW_OP_CONST;
}

/* Gives each box an order, and returns the extents of axes that have room for all. A column beside
 * a row is stored as a row, since the two would otherwise need a square. */
static TwExprs lay_out_parts(TwLowering *lowering, const TwStageNode *node, TwBuffer *buffer) {
  TwArena *arena = lowering->arena;
  const TwNodeRegion *region = tw_get_region(lowering, node);
  TwInts chosen = node->stage->storage_order;
  TwExprs shape = {0};
  for (int box = 0; box < region->parts.count; box++) {
    TwExprs extents = bound_part(lowering, node, region->parts.at[box]);
    TwInts order = {0};
    for (int i = 0; i < extents.count; i++)
      tw_append(arena, &order, chosen.count ? chosen.at[i] : i);
    for (int i = 0; box > 0 && chosen.count == 0 && i < order.count; i++) {
      for (int j = 0; j < order.count; j++) {
        int own = order.at[i];
        if (is_short(shape.at[i]) && !is_short(extents.at[own]) && !is_short(shape.at[j]) &&
            is_short(extents.at[order.at[j]])) {
          order.at[i] = order.at[j];
          order.at[j] = own;
          buffer->is_transposed = true;
        }
      }
    }
    tw_enter_site(lowering, lowering->placement->root);
    for (int i = 0; i < order.count; i++) {
      const TwExpr *extent = extents.at[order.at[i]];
      if (box == 0)
        tw_append(arena, &shape, extent);
      else
        shape.at[i] = extent && shape.at[i]
                          ? tw_simplify(lowering->facts, tw_max(arena, shape.at[i], extent))
                          : NULL;
    }
    tw_append(arena, &buffer->orders, order);
  }
  return shape;
}

static bool overruns(const TwAxisTree *axes, const TwExpr *index) {
  for (int i = 0; i < axes->stage->roots.count; i++) {
    const TwVar *root = axes->stage->roots.at[i];
    if (tw_axis_tree_find(axes, root)->overruns && tw_expr_uses_var(index, root))
      return true;
  }
  return false;
}

/* Raises `margin_ends` to the last coordinates that the padded tiles of a reader load. */
static bool widen_for_read(TwLowering *lowering, const TwStageRead *read, TwExprs margin_ends) {
  const TwAxisTree *axes = tw_get_loops(lowering, read->reader)->axes;
  if (axes->padding.count + axes->point_padding.count == 0)
    return true;
  TwExprs loads =
      tw_list_loads_of(lowering->arena, tw_get_region(lowering, read->reader)->value, read->tensor);
  for (int i = 0; i < loads.count; i++) {
    for (int j = 0; j < margin_ends.count; j++) {
      const TwExpr *index = loads.at[i]->args.at[j];
      if (!overruns(axes, index))
        continue;
      const TwExpr *high = tw_bound_read(lowering, read->reader, index, read->source->place, true);
      if (!high)
        return tw_refuse(lowering,
                         _("the padded tiles of %s read %s at an index that has no simple bound"),
                         read->reader->stage->name, read->source->stage->name);
      const TwExpr **end = &margin_ends.at[j];
      *end = *end ? tw_max(lowering->arena, *end, high) : high;
    }
  }
  return true;
}

/* Widens `box` by the margins that padded tiles read or write, and says whether there are any. */
static bool add_margins(TwLowering *lowering, const TwStageNode *node, TwExprs margin_ends,
                        TwIntervals box) {
  const TwStageNode *writer = node->stage->kind == TW_STAGE_WRITE_BACK ? node->host : node;
  tw_enter_site(lowering, node->place);
  TwIntervals written = {0};
  if (tw_get_loops(lowering, writer)->axes->padding.count > 0 &&
      tw_stage_node_find_holder(writer, writer->stage->loops.count) == node)
    written = tw_find_written_box(lowering, writer, writer == node ? -1 : node->host_level, true);
  bool is_padded = false;
  for (int i = 0; i < box.count; i++) {
    const TwExpr *unpadded = box.at[i].high;
    const TwExpr *ends[] = {written.count ? written.at[i].high : NULL, margin_ends.at[i]};
    for (size_t j = 0; j < G_N_ELEMENTS(ends); j++) {
      if (!ends[j])
        continue;
      box.at[i].high =
          tw_simplify(lowering->facts, tw_max(lowering->arena, ends[j], box.at[i].high));
      is_padded = true;
    }
    /* A reloaded tile is updated whole, so its margin needs values too. */
    if (writer != node && written.count && !tw_expr_equal(box.at[i].high, unpadded))
      margin_ends.at[i] = box.at[i].high;
  }
  return is_padded;
}

/* A padded write-back needs room in its own buffer, and in the one that it empties into. */
static bool add_room_for_write_backs(TwLowering *lowering, const TwStageNode *node,
                                     TwIntervals box) {
  if (node->stage->kind != TW_STAGE_WRITE_BACK)
    return false;
  const TwStageNode *copiers[] = {node, tw_stage_node_find_writer(node)};
  bool is_padded = false;
  for (size_t i = 0; i < G_N_ELEMENTS(copiers); i++) {
    if (copiers[i] == node->host || tw_get_loops(lowering, copiers[i])->axes->padding.count == 0)
      continue;
    TwIntervals copied = tw_find_written_box(lowering, copiers[i], -1, true);
    for (int d = 0; d < box.count; d++)
      box.at[d].high =
          tw_simplify(lowering->facts, tw_max(lowering->arena, copied.at[d].high, box.at[d].high));
    is_padded = true;
  }
  return is_padded;
}

static void list_slots(TwArena *arena, const TwNodeRegion *region, TwExprs margin_ends,
                       TwBuffer *buffer) {
  for (int i = 0; i < margin_ends.count; i++) {
    const TwExpr *root = region->element.at[i];
    const TwExpr *is_real = tw_binary(arena, TW_OP_LT, root, region->extents.at[i]);
    const TwExpr *last = margin_ends.at[i];
    if (last)
      tw_append(arena, &buffer->unpadded, is_real);
    tw_append(arena, &buffer->slots,
              last ? tw_binary(arena, TW_OP_LE, root, tw_sub(arena, last, region->starts.at[i]))
                   : is_real);
  }
}

/* Sets the buffer's map, and gives its shape. A box `is_in_tensor` if the tensor's shape holds it.
 */
static bool lay_out(TwLowering *lowering, const TwStageNode *node, TwKeeping keeping,
                    bool is_in_tensor, TwBuffer *buffer, TwExprs *shape) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  const TwNodeRegion *region = tw_get_region(lowering, node);
  TwIntervals box = keeping.box;
  const TwSite *visit = keeping.site         ? keeping.site
                        : stage->is_epilogue ? node->store
                                             : node->place;
  buffer->site = keeping.site;
  if ((buffer->box = region->boxes.var))
    tw_append(arena, shape, region->boxes.end);
  TwExprs part_shape = lay_out_parts(lowering, node, buffer);
  for (int i = 0; i < box.count; i++) {
    int d = stage->storage_order.count ? stage->storage_order.at[i] : i;
    TwBufferAxis axis = {d, box.at[d].low, d == keeping.folded_dimension ? keeping.fold : 0};
    if (tw_stage_node_is_output(node))
      axis = (TwBufferAxis){d, .origin = tw_int(arena, 0)};
    const TwExpr *extent = tw_stage_node_is_output(node) ? stage->tensor->shape.at[d]
                           : region->parts.count > 0
                               ? part_shape.at[i]
                               : bound_extent(lowering, visit, box.at[d],
                                              is_in_tensor ? stage->tensor->shape.at[d] : NULL);
    int64_t unfolded = 0;
    if (extent && tw_expr_is_int(extent, &unfolded) && unfolded <= axis.fold)
      axis.fold = 0;
    if (axis.fold)
      axis.origin = keeping.ring_origin ? keeping.ring_origin : tw_int(arena, 0);
    if (!extent && !axis.fold)
      return tw_refuse(lowering, _("the size of %s has no simple bound along %s"), stage->name,
                       stage->roots.at[d]->name);
    tw_append(arena, &buffer->axes, axis);
    tw_append(arena, shape, axis.fold ? tw_int(arena, axis.fold) : extent);
  }
  return true;
}

const TwBuffer *tw_plan_buffer(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  const TwNodeRegion *region = tw_get_region(lowering, node);
  TwBuffer buffer = {stage->tensor, .slots = region->slots, .unpadded = region->unpadded};
  TwIntervals box = tw_list_copy(arena, region->kept);
  bool is_padded = region->slots.count > 0;
  if (!is_padded && region->parts.count == 0) {
    TwExprs margin_ends = {.at = tw_new_array(arena, const TwExpr *, box.count), box.count};
    for (int i = 0; i < node->readers.count; i++)
      if (!widen_for_read(lowering, &node->readers.at[i], margin_ends))
        return NULL;
    is_padded = add_margins(lowering, node, margin_ends, box);
    is_padded |= add_room_for_write_backs(lowering, node, box);
    list_slots(arena, region, margin_ends, &buffer);
  }
  TwTensor scratch = {stage->name, TW_TENSOR_SCRATCH, stage->tensor->type, .holds = stage->tensor,
                      .memory = stage->memory};
  TwKeeping keeping = {box, region->folded_dimension, .fold = region->fold};
  if (!is_padded)
    tw_keep_less(lowering, node, &keeping);
  if (!lay_out(lowering, node, keeping, !is_padded, &buffer, &scratch.shape))
    return NULL;
  if (!tw_stage_node_is_output(node))
    buffer.tensor = tw_clone(arena, TwTensor, &scratch);
  return tw_clone(arena, TwBuffer, &buffer);
}
