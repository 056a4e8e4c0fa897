/* Gives each node a buffer for the box that it stores. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/lowering/lowering.h"

/* A longer constant extent is also cut to the sizes, which are often far below it. */
enum { LONGEST_FIXED_EXTENT = 4096 };

const TwStageNode *tw_stage_node_find_holder(const TwStageNode *node, int level) {
  const TwStageNode *holder = node;
  for (int i = 0; i < node->caches.count && node->caches.at[i]->host_level <= level; i++)
    holder = node->caches.at[i];
  return holder;
}

bool tw_stage_node_is_needed_beyond(const TwStageNode *node, const TwStageNode *holder) {
  for (int i = 0; i < node->readers.count; i++) {
    const TwStageNode *follower = tw_read_find_follower(&node->readers.at[i]);
    if (!follower || follower->host_level < holder->host_level)
      return true;
  }
  return tw_stage_node_is_output(node) || node->readers.count == 0;
}

static TwExprs put_in_storage_order(TwArena *arena, const TwPlanStage *stage, TwExprs items) {
  TwExprs ordered = tw_list_copy(arena, items);
  for (int i = 0; i < stage->storage_order.count; i++)
    ordered.at[i] = items.at[stage->storage_order.at[i]];
  return ordered;
}

TwExprs tw_index_buffer(TwArena *arena, const TwStageNode *holder, TwExprs element) {
  const TwBuffer *buffer = &holder->buffer;
  TwExprs indices = tw_list_copy(arena, element);
  for (int i = 0; i < indices.count; i++)
    indices.at[i] = buffer->fold && i == buffer->folded_dimension
                        ? tw_binary(arena, TW_OP_MOD, element.at[i], tw_int(arena, buffer->fold))
                        : tw_sub(arena, element.at[i], buffer->origin.at[i]);
  return put_in_storage_order(arena, holder->stage, indices);
}

/* An extent in the sizes alone that holds `range` at every visit; NULL if none is found. */
static const TwExpr *bound_extent(TwLowering *lowering, TwSite *site, TwInterval range,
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
  extent = tw_bound_inside(lowering, extent, site, lowering->root, true);
  extent = extent ? extent : constant ? constant : ceiling;
  tw_enter_site(lowering, lowering->root);
  return extent ? tw_simplify(lowering->facts, tw_max(arena, extent, tw_int(arena, 0))) : NULL;
}

/* The box, with the margins that padded tiles write or read. */
static TwIntervals find_padded_box(TwLowering *lowering, TwStageNode *node, bool *is_padded) {
  TwArena *arena = lowering->arena;
  TwIntervals box = tw_list_copy(arena, node->stored_box);
  const TwStageNode *writer = node->stage->kind == TW_STAGE_WRITE_BACK ? node->host : node;
  bool is_written_whole = writer->axes->padding.count > 0 &&
                          tw_stage_node_find_holder(writer, writer->stage->loops.count) == node;
  tw_enter_site(lowering, node->place);
  TwIntervals written = {0};
  if (is_written_whole)
    written = tw_find_written_box(lowering, writer, writer == node ? -1 : node->host_level, true);
  for (int i = 0; i < box.count; i++) {
    const TwExpr *ends[] = {written.count ? written.at[i].high : NULL, node->margin_ends.at[i]};
    for (size_t j = 0; j < G_N_ELEMENTS(ends); j++) {
      if (!ends[j])
        continue;
      box.at[i].high = tw_simplify(lowering->facts, tw_max(arena, ends[j], box.at[i].high));
      *is_padded = true;
    }
    /* A reloaded tile is updated whole, so its margin needs values too. */
    if (writer != node && written.count &&
        !tw_expr_equal(box.at[i].high, node->stored_box.at[i].high))
      node->margin_ends.at[i] = box.at[i].high;
  }
  return box;
}

static bool plan_buffer(TwLowering *lowering, TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  TwBuffer *buffer = &node->buffer;
  bool is_padded = false;
  if (!tw_find_margins(lowering, node))
    return false;
  TwIntervals box = find_padded_box(lowering, node, &is_padded);
  for (int i = 0; i < box.count; i++)
    tw_append(arena, &buffer->origin, box.at[i].low);
  if (tw_stage_node_is_output(node)) {
    buffer->tensor = stage->tensor;
    return true;
  }
  TwExprs shape = {0};
  TwSite *site = stage->is_epilogue ? node->store : node->place;
  for (int i = 0; i < box.count; i++) {
    bool is_within_tensor = !is_padded && stage->kind != TW_STAGE_PACK;
    const TwExpr *extent = bound_extent(lowering, site, box.at[i],
                                        is_within_tensor ? stage->tensor->shape.at[i] : NULL);
    int64_t unfolded = 0;
    if (buffer->fold && i == buffer->folded_dimension) {
      if (extent && tw_expr_is_int(extent, &unfolded) && unfolded <= buffer->fold)
        buffer->fold = 0;
      else
        extent = tw_int(arena, buffer->fold);
    }
    if (!extent)
      return tw_refuse(lowering,
                       _("the size of %s has no simple bound along %s; split that loop by a "
                         "constant, or copy a box with cache_read"),
                       stage->name, stage->roots.at[i]->name);
    tw_append(arena, &shape, extent);
  }
  TwTensor *tensor = tw_new(arena, TwTensor);
  *tensor = (TwTensor){stage->name,
                       TW_TENSOR_SCRATCH,
                       stage->tensor->type,
                       put_in_storage_order(arena, stage, shape),
                       .holds = stage->tensor,
                       .memory = stage->memory};
  buffer->tensor = tensor;
  return true;
}

bool tw_plan_buffers(TwLowering *lowering) {
  for (int i = 0; i < lowering->nodes.count; i++)
    if (!plan_buffer(lowering, lowering->nodes.at[i]))
      return false;
  return true;
}
