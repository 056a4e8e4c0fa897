/* When a region may be tighter than its hull, and what the user is told when it is not. */
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/mapped-bounds.h"
#include "core/lowering/needs.h"
#include "core/lowering/packed-read.h"

/* A tensor this small is cheap to make again. */
enum { MOST_ELEMENTS_UNNOTED = 1024 };
/* A window this much longer than its reads need is as good as they are. */
enum { WIDEST_SLACK = 16 };

/* Whether the clusters are not one plain interval along the dimension. */
static bool is_irregular(TwClusters clusters, int dimension) {
  TwInterval first = clusters.at[0].spans.at[dimension].range;
  for (int i = 0; i < clusters.count; i++) {
    TwSpan span = clusters.at[i].spans.at[dimension];
    if (span.map || !span.range.low || !span.range.high || !first.low || !first.high ||
        !tw_expr_equal(span.range.low, first.low) || !tw_expr_equal(span.range.high, first.high))
      return true;
  }
  return false;
}

/* A pack is laid out by its reader's loops, and takes their coordinates to be elements. Neither
 * matters along an axis that does not move its read. */
static bool moves_pack(TwArena *arena, const TwStageNode *node, int dimension) {
  bool mixes_axes = tw_plan_stage_find_slanted(node->stage);
  for (int i = 0; i < node->stage->relations.count; i++)
    mixes_axes |= node->stage->relations.at[i].kind == TW_RELATION_FUSE;
  for (int i = 0; i < node->reads.count; i++) {
    TwStageRead read = node->reads.at[i];
    if (!read.source || read.source->stage->kind != TW_STAGE_PACK)
      continue;
    if (mixes_axes || !node->value)
      return true;
    TwExprs loads = tw_list_loads_of(arena, node->value, read.tensor);
    for (int j = 0; j < loads.count; j++)
      if (tw_is_gather(loads.at[j]) ||
          tw_expr_uses_var(loads.at[j], node->stage->roots.at[dimension]))
        return true;
  }
  return false;
}

/* A pack or a sliding window that lasts beyond the node's loops follows what those loops read, and
 * knows nothing of boxes or maps. */
static bool is_served_from_outside(const TwLowering *lowering, const TwStageNode *node,
                                   TwClusters clusters) {
  bool moves_own_packs = false;
  for (int i = 0; i < node->stage->spatial_count; i++)
    moves_own_packs |= is_irregular(clusters, i) && moves_pack(lowering->arena, node, i);
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const TwStageNode *other = lowering->placement->nodes.at[i];
    if (tw_site_is_within(other->store, node->sites[0]))
      continue;
    if (tw_site_is_within(other->place, node->sites[0]))
      return true;
    for (int j = 0; other->stage->kind == TW_STAGE_PACK && j < other->readers.count; j++) {
      const TwStageNode *reader = other->readers.at[j].reader;
      if (reader == node ? moves_own_packs
                         : tw_site_is_within(tw_stage_node_get_body(reader), node->sites[0]))
        return true;
    }
  }
  return false;
}

/* Margins, followers around the node and shared loops all take its region to be one box of its
 * tensor. So do the maps of other stages, if it gives them their indices. */
bool tw_may_have_parts(const TwLowering *lowering, const TwStageNode *node, TwNeeds needs,
                       TwClusters clusters) {
  for (int i = 0; i < needs.count; i++) {
    const TwAxisTree *axes = tw_get_loops(lowering, needs.at[i].reader)->axes;
    if (axes->padding.count + axes->point_padding.count > 0 || needs.at[i].read.is_in_index)
      return false;
  }
  return lowering->tightness > TW_TIGHT_NOWHERE && node->epilogues.count == 0 &&
         node->sites[0]->members.count == 1 &&
         (node->write_backs.count == 0 || node->write_backs.at[0]->host_level >= 0) &&
         !tw_stage_node_is_output(node) && !is_served_from_outside(lowering, node, clusters);
}

/* The proof follows a mapped reduction only while it stays in one buffer, and is not scattered. */
static bool may_map(const TwLowering *lowering, const TwStageNode *node, int dimension) {
  for (int i = 0; i < node->write_backs.count; i++)
    if (node->write_backs.at[i]->host_level >= tw_plan_stage_find_reduction(node->stage))
      return false;
  return node->stage->scattered_count == 0 &&
         (!tw_bounds_use_root(node, dimension) || tw_may_map_bounds(lowering, node)) &&
         !moves_pack(lowering->arena, node, dimension);
}

bool tw_drop_forbidden_maps(const TwLowering *lowering, const TwStageNode *node, TwNeeds needs) {
  bool has_dropped = false;
  for (int i = 0; i < needs.count; i++) {
    TwSpans spans = needs.at[i].spans;
    bool may_fuse = true;
    for (int j = 0; j < spans.count; j++)
      may_fuse &=
          !spans.at[j].is_fused || (may_map(lowering, node, j) && !tw_bounds_use_root(node, j));
    for (int j = 0; j < spans.count; j++) {
      if (!spans.at[j].map || (spans.at[j].is_fused ? may_fuse : may_map(lowering, node, j)))
        continue;
      needs.at[i].spans.at[j] = (TwSpan){.range = needs.at[i].hull.at[j]};
      has_dropped = true;
    }
  }
  return has_dropped;
}

static bool is_nearly_filled(TwLowering *lowering, TwClusters clusters, int dimension,
                             TwInterval hull) {
  TwArena *arena = lowering->arena;
  for (int i = 0; i < clusters.count; i++) {
    TwSpan span = clusters.at[i].spans.at[dimension];
    int64_t slack = 0;
    if (!span.map && span.range.low && span.range.high &&
        tw_facts_upper_bound(lowering->facts,
                             tw_sub(arena, tw_sub(arena, hull.high, hull.low),
                                    tw_sub(arena, span.range.high, span.range.low)),
                             &slack) &&
        slack <= WIDEST_SLACK)
      return true;
  }
  return false;
}

bool tw_slides_well(TwLowering *lowering, const TwStageNode *node, TwClusters clusters,
                    const TwNodeRegion *region, TwIntervals hull, TwIntervals box) {
  const TwSite *root = lowering->placement->root;
  bool skips_visits = region->entry_tests.count > 0;
  bool reuses = skips_visits;
  for (int i = 0; i < hull.count; i++)
    reuses |= !tw_expr_equal(box.at[i].low, hull.at[i].low);
  tw_enter_site(lowering, node->place);
  for (int i = 0; reuses && i < hull.count; i++) {
    bool is_made_once = skips_visits && node->store == root &&
                        tw_is_known_at(lowering, hull.at[i].low, root) &&
                        tw_is_known_at(lowering, hull.at[i].high, root);
    if (is_irregular(clusters, i) && tw_expr_equal(box.at[i].low, hull.at[i].low) &&
        !is_made_once && !is_nearly_filled(lowering, clusters, i, hull.at[i]))
      return false;
  }
  return reuses;
}

static bool is_whole_and_large(const TwLowering *lowering, const TwTensor *tensor,
                               TwIntervals box) {
  double elements = 1;
  for (int i = 0; i < box.count; i++) {
    int64_t value = 0;
    if (!tw_expr_equals_int(box.at[i].low, 0) ||
        !tw_facts_prove_le(lowering->facts, tw_offset(lowering->arena, tensor->shape.at[i], -1),
                           box.at[i].high))
      return false;
    elements *= tw_expr_is_int(tensor->shape.at[i], &value) ? (double)value : G_MAXINT;
  }
  return elements > MOST_ELEMENTS_UNNOTED;
}

const char *tw_describe_waste(TwLowering *lowering, const TwStageNode *node, TwIntervals box,
                              bool could_be_less) {
  TwArena *arena = lowering->arena;
  bool repeats = false;
  for (const TwSite *site = node->place; site->parent; site = site->parent)
    repeats |= !tw_expr_equals_int(tw_get_header(lowering, site)->loop.end, 1);
  const char *name = node->stage->name;
  const char *place = tw_site_describe(arena, node->place);
  tw_enter_site(lowering, node->place);
  if (repeats && is_whole_and_large(lowering, node->stage->tensor, box))
    return node->stage->definition
               ? tw_arena_printf(arena,
                                 _("All of %s is computed again in each iteration of %s, since "
                                   "the reads there may reach any element; place it further out"),
                                 name, place)
               : tw_arena_printf(arena,
                                 _("All of %s is copied to %s again in each iteration of %s, since "
                                   "the reads there may reach any element; place it further out"),
                                 node->stage->tensor->name, name, place);
  if (!repeats || !could_be_less)
    return NULL;
  return tw_arena_printf(arena,
                         _("%s takes one box around all that is read in an iteration of %s, which "
                           "may be far more than is needed; place it further out, or inline it"),
                         name, place);
}
