/* Bounds inference: what a stage computes at each visit of its place.
 *
 * The box of a stage that is computed at the root is its whole tensor. For any other, and for a
 * cache, each index with which a reader loads it is bounded over the loops between that reader and
 * the place (sweep.c), as far as the tests around the load let it run (guards.c). With
 *
 *   by[y < H] = bx[y] + bx[y + 2]      split by.y 8 -> yo yi      compute_at bx by.yo
 *
 * y runs from 8 * yo to min(8 * yo + 7, H - 1) inside yo, so bx needs 8 * yo to two beyond that.
 * The hull is the smallest box around such needs, cut to the tensor. Three things can do better:
 *
 *   boxes.c    needs that are far apart get a box each
 *   maps.c     an index that is not affine gets coordinates of its own
 *   wanted.c   elements of a box that no `select` takes are left out, also at the root
 *
 * Three kinds of stage differ. One that is stored further out skips what is left from the last
 * visit (sliding.c). A follower takes what its host has just written (followers.c). A pack's
 * coordinates are not those of its tensor, but the loops of its reader (packing.c). */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/needs.h"
#include "core/lowering/phases.h"

/* A tensor this small is cheap to make again. */
enum { MOST_ELEMENTS_UNNOTED = 1024 };
enum { WIDEST_WHOLE_TILE = 64 };

/* An index that differs from an earlier one by a constant, as in a stencil, has its range moved. */
static TwInterval find_range(const TwSweep *sweep, TwNeeds earlier, const TwExpr *index,
                             int read_dimension, int dimension) {
  TwArena *arena = sweep->lowering->arena;
  for (int i = 0; i < earlier.count; i++) {
    TwInterval range = earlier.at[i].hull.at[dimension];
    int64_t shift = 0;
    if (earlier.at[i].read.guards.count == 0 && range.low && range.high &&
        tw_linear_difference(arena, index, earlier.at[i].read.load->args.at[read_dimension],
                             &shift))
      return (TwInterval){tw_offset(arena, range.low, shift), tw_offset(arena, range.high, shift)};
  }
  return tw_sweep_bound(sweep, index);
}

/* Guards would cut the node's vectors and calls short, which costs more than the elements that it
 * saves. So a small tile stays `wide`, and a long range ends after a whole granule. */
static TwInterval keep_granules(const TwSweep *sweep, TwInterval narrow, TwInterval wide,
                                int64_t granule) {
  TwArena *arena = sweep->lowering->arena;
  int64_t count = 0;
  if (!narrow.low || !narrow.high || !wide.low || !wide.high)
    return narrow;
  if (tw_facts_upper_bound(sweep->lowering->facts, tw_sub(arena, wide.high, wide.low), &count) &&
      count < WIDEST_WHOLE_TILE)
    return wide;
  if (granule == 1 || tw_expr_equal(narrow.high, wide.high))
    return narrow;
  narrow = (TwInterval){tw_simplify(sweep->lowering->facts, narrow.low),
                        tw_simplify(sweep->lowering->facts, narrow.high)};
  const TwExpr *last = tw_floor_div(arena, tw_sub(arena, narrow.high, narrow.low), granule);
  const TwExpr *end =
      tw_add(arena, narrow.low, tw_scale(arena, tw_offset(arena, last, 1), granule));
  return (TwInterval){narrow.low, tw_min(arena, tw_offset(arena, end, -1), wide.high)};
}

static void add_needs(const TwSweep *whole, const TwStageNode *node, const TwStageRead *source,
                      TwGuardedReads reads, bool may_map, TwNeeds *needs) {
  TwArena *arena = whole->lowering->arena;
  int first = needs->count;
  for (int i = 0; i < reads.count; i++) {
    TwSweep sweep = tw_sweep_narrow(whole, reads.at[i].guards);
    TwNeed need = {whole->reader, whole->reader_box, reads.at[i], .entry_tests = sweep.entry_tests};
    TwNeeds earlier = {0};
    if (reads.at[i].guards.count == 0 && i > 0)
      earlier = (TwNeeds){.at = needs->at + first, .count = i};
    bool is_direct = tw_follows_by_elements(source->source);
    for (int j = 0; !is_direct && j < need.read.load->args.count; j++)
      tw_append(arena, &need.hull, tw_sweep_bound(&sweep, need.read.load->args.at[j]));
    if (!is_direct)
      need.hull = tw_trace_to_leader(whole->lowering, source->source, need.hull);
    for (int j = 0; is_direct && j < node->stage->spatial_count; j++) {
      int dimension = tw_stage_node_match_dimension(source->source, node, j);
      const TwExpr *index = need.read.load->args.at[dimension];
      TwInterval range = find_range(&sweep, earlier, index, dimension, j);
      int64_t granule = need.read.guards.count > 0 ? tw_find_granule(node, j) : 0;
      if (granule > 0)
        range = keep_granules(whole, range, tw_sweep_bound(whole, index), granule);
      tw_append(arena, &need.hull, range);
    }
    for (int j = 0; j < need.hull.count; j++) {
      TwSpan span = {.range = need.hull.at[j]};
      if (may_map)
        tw_find_mapped_span(&sweep, node, &need, j, &span);
      tw_append(arena, &need.spans, span);
    }
    tw_append(arena, needs, need);
  }
}

static TwNeeds list_needs(TwLowering *lowering, const TwStageNode *node, TwReads demands,
                          bool may_map) {
  TwNeeds needs = {0};
  for (int i = 0; i < demands.count; i++) {
    const TwStageNode *reader = demands.at[i].reader;
    const TwNodeRegion *region = tw_get_region(lowering, reader);
    TwGuardedReads reads =
        tw_list_guarded_reads(lowering, reader, region->value, demands.at[i].tensor);
    bool sees_boxes = region->boxes.var && tw_site_is_within(reader->place, node->place);
    for (int box = sees_boxes ? 0 : -1; box < (sees_boxes ? region->parts.count : 0); box++) {
      TwSweep sweep = tw_sweep_start(lowering, reader, box, node->place);
      add_needs(&sweep, node, &demands.at[i], reads, may_map, &needs);
    }
  }
  return needs;
}

/* A pack or a sliding window that lasts beyond the node's loops follows what those loops read, and
 * knows nothing of boxes or maps. */
static bool is_served_from_outside(const TwLowering *lowering, const TwStageNode *node) {
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const TwStageNode *other = lowering->placement->nodes.at[i];
    if (tw_site_is_within(other->store, node->sites[0]))
      continue;
    if (tw_site_is_within(other->place, node->sites[0]))
      return true;
    for (int j = 0; other->stage->kind == TW_STAGE_PACK && j < other->readers.count; j++)
      if (tw_site_is_within(tw_stage_node_get_body(other->readers.at[j].reader), node->sites[0]))
        return true;
  }
  return false;
}

/* Followers around the node, shared loops and margins all take its region to be one box of its
 * tensor. */
static bool may_have_boxes(const TwLowering *lowering, const TwStageNode *node, TwReads demands) {
  for (int i = 0; i < demands.count; i++) {
    const TwAxisTree *axes = tw_get_loops(lowering, demands.at[i].reader)->axes;
    if (axes->padding.count + axes->point_padding.count > 0)
      return false;
  }
  return lowering->tightness > TW_TIGHT_NOWHERE && node->place->parent &&
         node->epilogues.count == 0 && node->sites[0]->members.count == 1 &&
         (node->write_backs.count == 0 || node->write_backs.at[0]->host_level >= 0) &&
         !tw_stage_node_is_output(node);
}

/* The conditions of an rfactor and packs take coordinates to be elements. The proof follows a
 * mapped reduction only while it stays in one buffer. */
static bool may_have_maps(const TwStageNode *node) {
  for (int i = 0; i < node->reads.count; i++)
    if (node->reads.at[i].source && node->reads.at[i].source->stage->kind == TW_STAGE_PACK)
      return false;
  for (int i = 0; i < node->write_backs.count; i++)
    if (node->write_backs.at[i]->host_level >= tw_plan_stage_find_reduction(node->stage))
      return false;
  return node->conditions.count == 0;
}

/* Returns whether there were any. */
static bool drop_maps(TwNeeds needs) {
  bool has_dropped = false;
  for (int i = 0; i < needs.count; i++) {
    for (int j = 0; j < needs.at[i].spans.count; j++) {
      has_dropped |= needs.at[i].spans.at[j].map != NULL;
      needs.at[i].spans.at[j] = (TwSpan){.range = needs.at[i].hull.at[j]};
    }
  }
  return has_dropped;
}

/* Whether the clusters say more than the hull does. */
static bool are_tighter(TwClusters clusters) {
  for (int i = 0; clusters.count == 1 && i < clusters.at[0].spans.count; i++)
    if (clusters.at[0].spans.at[i].map)
      return true;
  return clusters.count > 1;
}

/* Other stages' maps read a node that gives indices, and look for it in the hull. */
static bool gives_indices(TwNeeds needs) {
  for (int i = 0; i < needs.count; i++)
    if (needs.at[i].read.is_in_index)
      return true;
  return false;
}

/* Whether a window that is kept for the whole run computes each element once, or nearly, along each
 * dimension in which the clusters differ from it. Boxes could then save only memory. */
static bool slides_well(const TwLowering *lowering, const TwStageNode *node, TwClusters clusters,
                        const TwNodeRegion *region, TwIntervals hull, TwIntervals box) {
  const TwSite *root = lowering->placement->root;
  for (int i = 0; i < hull.count; i++) {
    bool differs = false;
    for (int j = 0; j < clusters.count; j++) {
      TwSpan span = clusters.at[j].spans.at[i];
      const TwExpr *first = clusters.at[0].spans.at[i].range.low;
      differs |= span.map || !span.range.low || !first || !tw_expr_equal(span.range.low, first);
    }
    bool is_still = tw_is_known_at(lowering, hull.at[i].low, root) &&
                    tw_is_known_at(lowering, hull.at[i].high, root);
    if (differs && (is_still ? node->store != root || region->entry_tests.count == 0
                             : tw_expr_equal(box.at[i].low, hull.at[i].low)))
      return false;
  }
  return true;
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

static const char *describe_waste(TwLowering *lowering, const TwStageNode *node, TwIntervals box,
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

/* Gives `box`, or else the region's `parts`. */
static bool find_needed(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                        TwIntervals *box) {
  TwReads demands = tw_stage_node_list_demands(lowering->arena, node);
  bool is_in_loop = node->place->parent;
  bool is_free = may_have_boxes(lowering, node, demands);
  TwNeeds needs = list_needs(lowering, node, demands, is_in_loop && node->epilogues.count == 0);
  bool lacks_maps = !may_have_maps(node) && drop_maps(needs);
  TwClusters clusters = is_in_loop ? tw_cluster_needs(lowering, node, needs) : (TwClusters){0};
  bool is_loose = are_tighter(clusters);
  TwNodeRegion plain = *region;
  TwIntervals hull = plain.kept = *box = tw_find_hull(lowering, node, needs);
  bool slides = node->store != node->place;
  if (slides && !tw_slide_window(lowering, node, &plain, box))
    return false;
  is_loose &= !slides || !slides_well(lowering, node, clusters, &plain, hull, *box);
  if (is_loose && is_free && !gives_indices(needs) && !is_served_from_outside(lowering, node) &&
      tw_set_boxes(lowering, node, clusters, region)) {
    region->note = lacks_maps ? describe_waste(lowering, node, hull, true) : NULL;
    return true;
  }
  *region = plain;
  if (is_in_loop && region->entry_tests.count == 0)
    region->note = describe_waste(lowering, node, *box, is_loose || lacks_maps);
  if (!slides)
    region->entry_tests = tw_list_common_tests(lowering->arena, needs);
  return true;
}

/* The extent of whichever box is at hand. A constant for all lets vector loops see a bound. */
static const TwExpr *measure_parts(TwLowering *lowering, const TwNodeRegion *region,
                                   int dimension) {
  TwArena *arena = lowering->arena;
  TwExprs extents = {0};
  int64_t most = 0;
  for (int i = 0; i < region->parts.count; i++) {
    tw_append(arena, &extents, tw_measure_interval(lowering, region->parts.at[i].at[dimension]));
    int64_t bound = 0;
    most = tw_facts_upper_bound(lowering->facts, extents.at[i], &bound) ? MAX(most, bound)
                                                                        : G_MAXINT64;
  }
  const TwExpr *extent = tw_choose_by_box(arena, region, extents);
  return extent == extents.at[0] || most == G_MAXINT64
             ? extent
             : tw_binary(arena, TW_OP_MIN, tw_int(arena, most), extent);
}

static void measure_boxes(TwLowering *lowering, TwNodeRegion *region) {
  TwArena *arena = lowering->arena;
  for (int i = 0; i < region->element.count; i++) {
    TwExprs ends[2] = {0};
    for (int j = 0; j < region->parts.count; j++) {
      tw_append(arena, &ends[0], region->parts.at[j].at[i].low);
      tw_append(arena, &ends[1], region->parts.at[j].at[i].high);
    }
    TwInterval range = {tw_choose_by_box(arena, region, ends[0]),
                        tw_choose_by_box(arena, region, ends[1])};
    tw_append(arena, &region->kept, range);
    tw_append(arena, &region->starts, range.low);
    tw_append(arena, &region->extents, measure_parts(lowering, region, i));
  }
}

/* A write-back has the coordinates of its host, which stand for the same elements. */
static TwExprs map_as_host(const TwLowering *lowering, const TwStageNode *node, TwExprs roots) {
  const TwNodeRegion *host = tw_get_region(lowering, node->host);
  TwExprs element = {0};
  for (int i = 0; i < roots.count; i++)
    tw_append(lowering->arena, &element,
              tw_expr_substitute(lowering->arena, host->element.at[i], host->element_vars, roots));
  return element;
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
                                              : !find_needed(lowering, node, &region, &box))
    return NULL;
  bool is_mapped = region.parts.count > 0 && !tw_exprs_equal(region.element, roots);
  if (stage->kind == TW_STAGE_WRITE_BACK)
    region.element = map_as_host(lowering, node, roots);
  if (is_mapped && stage->definition)
    region.value = tw_expr_substitute(arena, region.value, region.element_vars, region.element);
  if (!is_mapped)
    region.wanted = tw_find_wanted(lowering, node);
  if (node->element_value)
    region.value =
        tw_expr_substitute(arena, node->element_value, node->element_vars, region.element);
  else if (!stage->definition)
    region.value = tw_load(arena, stage->tensor, region.element);
  tw_enter_site(lowering, node->place);
  if (region.parts.count > 0)
    measure_boxes(lowering, &region);
  for (int i = 0; region.parts.count == 0 && i < box.count; i++) {
    tw_append(arena, &region.starts, box.at[i].low);
    tw_append(arena, &region.extents, tw_measure_interval(lowering, box.at[i]));
  }
  for (int i = 0; stage->definition && i < stage->definition->reduction_axes.count; i++) {
    tw_append(arena, &region.starts, tw_int(arena, 0));
    tw_append(arena, &region.extents, stage->definition->reduction_axes.at[i].extent);
  }
  return tw_clone(arena, TwNodeRegion, &region);
}
