/* Decides which splits with tail=pad are padded. A padded split runs its last tile whole, past the
 * end of the axis, so that the loops inside have constant ends and no tests. With n = 10,
 *
 *   z[i < n] = 2 * x[i]      split z.i 8 -> o t tail=pad
 *
 * takes i up to 15. That is safe only if x[10…15] and z[10…15] fall in margins: spare elements that
 * buffers.c adds to a buffer, and fills with zeros if they are read. The extra results are never
 * copied out. A cache or an intermediate can have a margin if it is placed outside the tile and is
 * no sliding window; an input, an output, an epilogue or a member of a recurrence cannot.
 *
 * So a split is padded only if each load that depends on its axis reads a buffer that can have a
 * margin, at an index that grows linearly with the axis, and also
 * - on a spatial axis, if the stage writes to such a buffer;
 * - on a reduction axis, if it is a sum whose extra terms are surely 0. A[i, k] * B[k, j] is 0 past
 *   the end of k if both have margins. Times s[i] it is not, since 0 times infinity is NaN.
 *
 * A copy is padded only on a device, whose transfers may have a fixed size: a cache_read by the
 * rules above, and a write-back if it empties into another write cache in the same place.
 *
 * Nor is a split padded in a scatter, on a reversed axis, in a region with gaps or parts,
 * where the tile's loops are fused or shared, or where a `select` that uses the axis guards a load.
 * Such a split keeps an ordinary guarded tail, which is always right. This file only decides;
 * axes.h leaves out the loop's test.
 */
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"
#include "core/lowering/sharing.h"

#include <math.h>

typedef struct {
  TwLowering *lowering;
  const TwStageNode *node;
  const TwRelation *relation;
  int axis; /* that it pads, and the root of that axis */
  const TwVar *root;
  const TwSite *tile;      /* the outermost loop inside the tile */
  const TwSite *irregular; /* the innermost loop that comes from a fuse or from parts */
} PaddedTile;

/* A buffer must cover whole tiles, and its margin must follow from plain splits. */
static bool is_well_placed(const PaddedTile *tile, const TwSite *place) {
  return !tw_site_is_within(place, tile->tile) &&
         (!tile->irregular || tw_site_is_within(place, tile->irregular));
}

static bool writes_scratch(const PaddedTile *tile) {
  const TwStageNode *node = tile->node;
  for (int i = 0; i < node->epilogues.count; i++)
    if (tw_site_is_within(node->epilogues.at[i]->place, tile->tile))
      return false;
  if (node->write_backs.count > 0)
    return is_well_placed(tile, node->write_backs.at[node->write_backs.count - 1]->place);
  return !tw_stage_node_is_output(node) && node->store == node->place && !node->host &&
         node->recurrence.count == 0 && is_well_placed(tile, node->place);
}

/* Whether the source of `load` can grow a margin. A pack laid out after the split has one, since it
 * goes by the padded loops. A box grows only at its high end, so the index must not fall. */
static bool reads_scratch(const PaddedTile *tile, const TwExpr *load) {
  const TwStageRead *read = tw_stage_node_find_read(tile->node, load->tensor);
  const TwStageNode *source = read->source;
  if (!source || tw_stage_node_is_output(source) || source->host || tw_read_find_follower(read) ||
      source->recurrence.count > 0 || source->store != source->place ||
      !is_well_placed(tile, source->place))
    return false;
  if (source->stage->kind == TW_STAGE_PACK)
    return source->stage->layout_step > tile->relation->step;
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *index = load->args.at[i];
    int64_t factor = 0;
    const TwExpr *rest = NULL;
    if (tw_expr_uses_var(index, tile->root) &&
        (!tw_is_about_indices(index) ||
         !tw_linear_isolate(tile->lowering->arena, index, tile->root, &factor, &rest) ||
         factor < 0))
      return false;
  }
  return true;
}

/* Past the edge, a test on the axis could let through a load that no real element makes. */
static bool can_overrun(const PaddedTile *tile, const TwExpr *expr) {
  if (!tw_expr_uses_var(expr, tile->root))
    return true;
  /* A pack stands for the whole load, with whatever its index reads. */
  const TwStageNode *source =
      expr->op == TW_OP_LOAD ? tw_stage_node_find_read(tile->node, expr->tensor)->source : NULL;
  if (source && source->stage->kind == TW_STAGE_PACK)
    return reads_scratch(tile, expr);
  bool is_lazy = expr->op == TW_OP_SELECT || expr->op == TW_OP_AND || expr->op == TW_OP_OR;
  for (int i = 0; i < expr->args.count; i++)
    if (!can_overrun(tile, expr->args.at[i]) ||
        (is_lazy && i > 0 && tw_expr_list_loads(tile->lowering->arena, expr->args.at[i]).count > 0))
      return false;
  return expr->op != TW_OP_LOAD || reads_scratch(tile, expr);
}

/* Whether `load` is beyond its tensor, and so 0, wherever the axis is past its edge. */
static bool reads_only_margin(const PaddedTile *tile, const TwExpr *load) {
  TwArena *arena = tile->lowering->arena;
  if (!tw_expr_uses_var(load, tile->root))
    return false;
  if (tw_stage_node_find_read(tile->node, load->tensor)->source->stage->kind == TW_STAGE_PACK)
    return true;
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *at_edge =
        tw_expr_replace(arena, load->args.at[i], tile->root,
                        tw_get_region(tile->lowering, tile->node)->extents.at[tile->axis]);
    if (at_edge != load->args.at[i] &&
        tw_is_known_at(tile->lowering, at_edge, tile->lowering->placement->root) &&
        tw_facts_prove_le(tile->lowering->facts, load->tensor->shape.at[i], at_edge))
      return true;
  }
  return false;
}

static bool is_finite_constant(const TwExpr *expr) {
  return expr->op == TW_OP_CONST && isfinite(expr->value.f);
}

static bool is_zero_past_edge(const PaddedTile *tile, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  switch (expr->op) {
  case TW_OP_LOAD: return reads_only_margin(tile, expr);
  /* The zero of a float may be -0, whose bits are not 0. */
  case TW_OP_BITCAST: return tw_type_is_float(expr->type) && is_zero_past_edge(tile, args[0]);
  case TW_OP_CAST:
  case TW_OP_POPCOUNT:
  case TW_OP_NEG:
  case TW_OP_ABS: return is_zero_past_edge(tile, args[0]);
  case TW_OP_ADD:
  case TW_OP_SUB: return is_zero_past_edge(tile, args[0]) && is_zero_past_edge(tile, args[1]);
  case TW_OP_MUL: {
    bool zeros[] = {is_zero_past_edge(tile, args[0]), is_zero_past_edge(tile, args[1])};
    /* Zero times a float from the data could be zero times infinity. */
    if (!tw_type_is_float(expr->type))
      return zeros[0] || zeros[1];
    return (zeros[0] && (zeros[1] || is_finite_constant(args[1]))) ||
           (zeros[1] && is_finite_constant(args[0]));
  }
  default: return false;
  }
}

static bool is_device_copy(const TwStageNode *node) {
  const TwPlanStage *stage = node->stage;
  return (stage->kind == TW_STAGE_CACHE_READ || stage->kind == TW_STAGE_WRITE_BACK) &&
         tw_is_device(stage->memory);
}

static bool empties_beside_itself(const PaddedTile *tile) {
  const TwStageNode *node = tile->node, *host = node->host;
  for (int i = 1; i < host->write_backs.count; i++)
    if (host->write_backs.at[i] == node)
      return host->write_backs.at[i - 1]->place == node->place && host->recurrence.count == 0 &&
             is_well_placed(tile, node->place);
  return false;
}

static bool may_pad(TwLowering *lowering, const TwStageNode *node, const TwRelation *relation) {
  const TwPlanStage *stage = node->stage;
  TwLoopSet irregular = 0;
  for (int i = 0; i < stage->relations.count; i++)
    if (stage->relations.at[i].kind != TW_RELATION_SPLIT)
      irregular |= tw_plan_stage_find_heirs(stage, stage->relations.at[i].whole);
  TwLoopSet inner = tw_plan_stage_find_heirs(stage, relation->inner);
  if ((stage->kind != TW_STAGE_COMPUTED && !is_device_copy(node)) || stage->scattered_count > 0 ||
      inner & irregular || tw_get_region(lowering, node)->fused ||
      tw_get_region(lowering, node)->conditions.count + tw_get_region(lowering, node)->parts.count >
          0)
    return false;
  PaddedTile tile = {lowering, node, relation, .tile = node->sites[tw_loop_set_outermost(inner)]};
  tile.irregular = irregular ? node->sites[tw_loop_set_innermost(irregular)] : NULL;
  while (!(tw_plan_stage_find_heirs(stage, stage->roots.at[tile.axis]) & inner))
    tile.axis++;
  tile.root = stage->roots.at[tile.axis];
  if (stage->kind == TW_STAGE_WRITE_BACK)
    return empties_beside_itself(&tile);
  const TwExpr *value = tw_get_region(lowering, node)->value;
  if (tile.tile->members.count > 1 || tw_plan_stage_is_reversed(stage, tile.axis) ||
      tw_value_is_shared(value) || !can_overrun(&tile, value))
    return false;
  if (!relation->is_reduction)
    return writes_scratch(&tile);
  return stage->definition->reducer == TW_OP_ADD && is_zero_past_edge(&tile, value);
}

const bool *tw_choose_padding(TwLowering *lowering, const TwStageNode *node) {
  TwRelations relations = node->stage->relations;
  bool *choices = tw_new_array(lowering->arena, bool, relations.count);
  for (int i = 0; i < relations.count; i++)
    choices[i] = relations.at[i].tail == TW_TAIL_PAD && may_pad(lowering, node, &relations.at[i]);
  return choices;
}
