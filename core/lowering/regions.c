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
 * looseness.c says when the first two apply. Four kinds of stage differ. One that is stored
 * further out skips what is left from the last visit (sliding.c). A follower takes what its host
 * has just written (followers.c). A pack's coordinates are not those of its tensor, but the loops
 * of its reader (packing.c). A recurrence also needs what it reads of itself (closure.c). */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/mapped-bounds.h"
#include "core/lowering/needs.h"
#include "core/lowering/phases.h"

enum { WIDEST_WHOLE_TILE = 64, MOST_CANDIDATES = 32 };

/* An index that differs from an earlier one by a constant, as in a stencil, has its range moved. */
static TwInterval find_range(const TwReaderSweep *sweep, TwNeeds earlier, const TwExpr *index,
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
  return tw_reader_sweep_bound(sweep, index);
}

/* Indices with no minimum in a sum or a quotient, of which `index` is the least. */
static void add_candidates(TwArena *arena, const TwExpr *index, TwExprs *candidates) {
  TwLinear sum = tw_linear_from_expr(arena, index);
  for (int i = 0; candidates->count < MOST_CANDIDATES && i < sum.terms.count; i++) {
    const TwExpr *atom = sum.terms.at[i].atom;
    int64_t divisor = 0;
    TwExprs choices = atom->op == TW_OP_MIN ? atom->args : (TwExprs){0};
    if (tw_is_quotient(atom) && tw_is_division_by_constant(atom, &divisor))
      add_candidates(arena, atom->args.at[0], &choices);
    if (sum.terms.at[i].factor < 0 || choices.count < 2)
      continue;
    for (int j = 0; j < choices.count; j++) {
      const TwExpr *choice = tw_floor_div(arena, choices.at[j], MAX(divisor, 1));
      add_candidates(arena, tw_linear_to_expr(arena, tw_linear_replace(arena, sum, i, choice)),
                     candidates);
    }
    return;
  }
  tw_append(arena, candidates, index);
}

/* Guards would cut the node's vectors and calls short, which costs more than the elements that it
 * saves. So a small tile stays `wide`, and a long range ends after a whole granule. */
static TwInterval keep_granules(const TwReaderSweep *sweep, TwInterval narrow, TwInterval wide,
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
  /* Each candidate is rounded by itself, or a chain of stages would nest the roundings. */
  TwExprs highs = {0};
  add_candidates(arena, narrow.high, &highs);
  const TwExpr *high = wide.high;
  for (int i = 0; i < highs.count; i++) {
    const TwExpr *last = tw_floor_div(arena, tw_sub(arena, highs.at[i], narrow.low), granule);
    const TwExpr *end =
        tw_add(arena, narrow.low, tw_scale(arena, tw_offset(arena, last, 1), granule));
    high = tw_min(arena, tw_offset(arena, end, -1), high);
  }
  return (TwInterval){narrow.low, tw_simplify(sweep->lowering->facts, high)};
}

static void add_needs(const TwReaderSweep *whole, const TwStageNode *node,
                      const TwStageRead *source, TwGuardedReads reads, bool may_map,
                      TwNeeds *needs) {
  TwArena *arena = whole->lowering->arena;
  int first = needs->count;
  for (int i = 0; i < reads.count; i++) {
    TwReaderSweep sweep = tw_reader_sweep_narrow(whole, reads.at[i].guards);
    TwNeed need = {whole->reader, whole->reader_box, reads.at[i], .entry_tests = sweep.entry_tests};
    TwNeeds earlier = {0};
    if (reads.at[i].guards.count == 0 && i > 0)
      earlier = (TwNeeds){.at = needs->at + first, .count = i};
    bool is_direct = tw_follows_by_elements(source->source);
    for (int j = 0; !is_direct && j < need.read.load->args.count; j++)
      tw_append(arena, &need.hull, tw_reader_sweep_bound(&sweep, need.read.load->args.at[j]));
    if (!is_direct)
      need.hull = tw_trace_to_leader(whole->lowering, source->source, need.hull);
    for (int j = 0; is_direct && j < node->stage->spatial_count; j++) {
      int dimension = tw_stage_node_match_dimension(source->source, node, j);
      const TwExpr *index = need.read.load->args.at[dimension];
      TwInterval range = find_range(&sweep, earlier, index, dimension, j);
      int64_t granule = need.read.guards.count > 0 ? tw_find_granule(node, j) : 0;
      if (granule > 0)
        range = keep_granules(whole, range, tw_reader_sweep_bound(whole, index), granule);
      tw_append(arena, &need.hull, range);
    }
    for (int j = 0; j < need.hull.count; j++) {
      TwSpan span = {.range = need.hull.at[j]};
      if (may_map)
        tw_find_mapped_span(&sweep, node, &need, j, &span);
      tw_append(arena, &need.spans, span);
    }
    if (may_map)
      tw_fuse_spans(&sweep, node, reads.count == 1, &need);
    tw_append(arena, needs, need);
  }
}

static bool is_never_made(TwLowering *lowering, const TwStageNode *node, const TwNeed *need) {
  if (need->entry_tests.count == 0)
    return false;
  tw_enter_site(lowering, node->place);
  const TwExpr *is_made = tw_and_all(lowering->arena, need->entry_tests);
  return tw_facts_prove(lowering->facts, tw_negate(lowering->arena, is_made));
}

static bool has_map(const TwNeed *need) {
  for (int i = 0; i < need->spans.count; i++)
    if (need->spans.at[i].map)
      return true;
  return false;
}

/* A load in a branch that is never taken still needs an address. It shares the box of another. */
static void fold_dead_needs(TwLowering *lowering, const TwStageNode *node, TwNeeds needs) {
  const TwNeed *live = NULL;
  for (int i = 0; !live && needs.count > 1 && i < needs.count; i++)
    if (!has_map(&needs.at[i]) && !is_never_made(lowering, node, &needs.at[i]))
      live = &needs.at[i];
  for (int i = 0; live && i < needs.count; i++) {
    if (&needs.at[i] == live || !is_never_made(lowering, node, &needs.at[i]))
      continue;
    needs.at[i].hull = live->hull;
    needs.at[i].spans = tw_list_copy(lowering->arena, live->spans);
    needs.at[i].entry_tests = live->entry_tests;
  }
}

TwNeeds tw_list_needs(TwLowering *lowering, const TwStageNode *node, TwReads demands,
                      bool may_map) {
  TwNeeds needs = {0};
  for (int i = 0; i < demands.count; i++) {
    const TwStageNode *reader = demands.at[i].reader;
    const TwNodeRegion *region = tw_get_region(lowering, reader);
    TwGuardedReads reads =
        tw_list_guarded_reads(lowering, reader, region->value, demands.at[i].tensor);
    bool sees_boxes = region->boxes.var && tw_site_is_within(reader->place, node->place);
    for (int box = sees_boxes ? 0 : -1; box < (sees_boxes ? region->parts.count : 0); box++) {
      TwReaderSweep sweep = tw_reader_sweep_start(lowering, reader, box, node->place);
      add_needs(&sweep, node, &demands.at[i], reads, may_map, &needs);
    }
  }
  fold_dead_needs(lowering, node, needs);
  return needs;
}

/* Whether the clusters say more than the hull does. */
static bool are_tighter(TwClusters clusters) {
  for (int i = 0; clusters.count == 1 && i < clusters.at[0].spans.count; i++)
    if (clusters.at[0].spans.at[i].map)
      return true;
  return clusters.count > 1;
}

/* Gives `box`, or else the region's `parts`. */
static bool find_needed(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                        TwIntervals *box) {
  TwReads demands = tw_stage_node_list_demands(lowering->arena, node);
  bool is_in_loop = node->place->parent;
  if (lowering->closures[node->index]) {
    *region = lowering->closures[node->index]->region;
    *box = lowering->closures[node->index]->box;
    return true;
  }
  TwNeeds needs = tw_list_needs(lowering, node, demands, is_in_loop && node->epilogues.count == 0);
  bool lacks_maps = tw_drop_forbidden_maps(lowering, node, needs);
  TwClusters clusters = is_in_loop ? tw_cluster_needs(lowering, node, needs) : (TwClusters){0};
  bool is_loose = are_tighter(clusters);
  TwNodeRegion plain = *region;
  TwIntervals hull = plain.kept = *box = tw_find_hull(lowering, node, needs);
  bool slides = node->store != node->place;
  if (slides && !tw_slide_window(lowering, node, &plain, box))
    return false;
  is_loose = is_loose && (!slides || !tw_slides_well(lowering, node, clusters, &plain, hull, *box));
  if (is_loose && tw_may_have_parts(lowering, node, needs, clusters) &&
      tw_set_boxes(lowering, node, clusters, region)) {
    region->note = lacks_maps ? tw_describe_waste(lowering, node, hull, true) : NULL;
    return true;
  }
  *region = plain;
  if (is_loose && clusters.count > 1 && !slides)
    region->kept = *box = tw_find_plain_hull(lowering, node, needs);
  if (is_in_loop && region->entry_tests.count == 0)
    region->note = tw_describe_waste(lowering, node, region->resumptions.count ? hull : *box,
                                     is_loose || lacks_maps);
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
    tw_append(arena, &region->lasts, range.high);
    tw_append(arena, &region->extents, measure_parts(lowering, region, i));
  }
}

/* The element of a write-back at these coordinates of its host. */
static TwExprs map_as_host(const TwLowering *lowering, const TwStageNode *node, TwExprs point) {
  const TwNodeRegion *host = tw_get_region(lowering, node->host);
  TwExprs element = {0};
  for (int i = 0; i < point.count; i++)
    tw_append(lowering->arena, &element,
              tw_expr_substitute(lowering->arena, host->element.at[i], host->element_vars, point));
  return element;
}

TwNodeRegion tw_start_region(TwArena *arena, const TwStageNode *node) {
  TwExprs roots = tw_plan_stage_list_roots(arena, node->stage, node->stage->spatial_count);
  return (TwNodeRegion){.conditions = node->conditions,
                        .value = node->value,
                        .term_tests = node->conditions,
                        .data_ends = node->data_ends,
                        .element = roots,
                        .element_vars = {.at = node->stage->roots.at, .count = roots.count},
                        .position = roots};
}

const TwNodeRegion *tw_find_region(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  TwNodeRegion region = tw_start_region(arena, node);
  TwExprs roots = region.element;
  TwIntervals box = {0};
  if (stage->is_epilogue && !node->dimensions ? !tw_fit_epilogue(lowering, node, &region, &box)
      : node->host                            ? !tw_follow_host(lowering, node, &region, &box)
      : stage->kind == TW_STAGE_PACK          ? !tw_lay_out_pack(lowering, node, &region, &box)
                                              : !find_needed(lowering, node, &region, &box))
    return NULL;
  bool is_mapped = region.parts.count > 0 && !tw_exprs_equal(region.element, roots);
  if (stage->kind == TW_STAGE_WRITE_BACK)
    region.element = map_as_host(
        lowering, node, tw_get_region(lowering, node->host)->fused ? roots : region.element);
  tw_leave_out_unchanged(lowering, node, &region, &box);
  if ((is_mapped || region.fused) && stage->definition)
    region.value = tw_expr_substitute(arena, region.value, region.element_vars, region.element);
  if (is_mapped && node->conditions.count > 0)
    tw_map_bounds(arena, node, &region);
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
    tw_append(arena, &region.lasts, box.at[i].high);
    tw_append(arena, &region.extents, tw_measure_interval(lowering, box.at[i]));
  }
  for (int i = 0; stage->definition && i < stage->definition->reduction_axes.count; i++) {
    tw_append(arena, &region.starts, tw_int(arena, 0));
    tw_append(arena, &region.extents, stage->definition->reduction_axes.at[i].extent);
  }
  return tw_clone(arena, TwNodeRegion, &region);
}
