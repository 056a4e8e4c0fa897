/* Gathers what the loads need into boxes. Two needs share a box if they touch or nearly touch in
 * every dimension, at every visit, unless they cross as a row and a column do. So at one y,
 * G[y - 1] and G[y + 1] share three rows, while G[y] and G[H - 1 - y] get a row each.
 *
 * Several boxes are computed by one more loop, around the node's own. The starts and extents of the
 * region choose by its variable, and the buffer gets a first dimension for it. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/lowering/needs.h"

enum { WIDEST_GAP = 2, MOST_BOXES = 16, MOST_UNROLLED_BOXES = 4, MOST_COMPARED = 64 };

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

static const TwExpr *join_ends(TwArena *arena, const TwExpr *a, const TwExpr *b, bool upper) {
  if (!a || !b)
    return NULL;
  TwOp op = upper ? TW_OP_MAX : TW_OP_MIN;
  TwExprs extremes = tw_operands(arena, a, op);
  TwExprs others = tw_operands(arena, b, op);
  for (int i = 0; i < others.count; i++)
    add_extreme(arena, &extremes, others.at[i], upper);
  return tw_join_operands(arena, extremes, op);
}

static TwInterval join(TwArena *arena, TwInterval a, TwInterval b) {
  return (TwInterval){join_ends(arena, a.low, b.low, false),
                      join_ends(arena, a.high, b.high, true)};
}

TwIntervals tw_find_hull(TwLowering *lowering, const TwStageNode *node, TwNeeds needs) {
  TwExprs shape = node->stage->tensor->shape;
  TwIntervals box = {0};
  for (int i = 0; i < shape.count; i++) {
    TwInterval range = needs.count > 0 ? needs.at[0].hull.at[i] : (TwInterval){0};
    for (int j = 1; j < needs.count; j++)
      range = join(lowering->arena, range, needs.at[j].hull.at[i]);
    tw_append(lowering->arena, &box, tw_clip_interval(lowering, node->place, range, shape.at[i]));
  }
  return box;
}

static const TwExpr *take_both_branches(TwArena *arena, const TwExpr *end, bool upper) {
  if (end->op != TW_OP_SELECT && end->op != TW_OP_MIN && end->op != TW_OP_MAX)
    return end;
  const TwExpr *a = take_both_branches(arena, end->args.at[end->args.count - 2], upper);
  const TwExpr *b = take_both_branches(arena, end->args.at[end->args.count - 1], upper);
  return end->op == TW_OP_SELECT || (end->op == TW_OP_MAX) == upper
             ? join_ends(arena, a, b, upper)
             : tw_binary(arena, end->op, a, b);
}

TwIntervals tw_find_plain_hull(TwLowering *lowering, const TwStageNode *node, TwNeeds needs) {
  TwArena *arena = lowering->arena;
  needs = tw_list_copy(arena, needs);
  for (int i = 0; i < needs.count; i++) {
    TwIntervals hull = needs.at[i].hull = tw_list_copy(arena, needs.at[i].hull);
    for (TwInterval *range = hull.at; range < hull.at + hull.count; range++)
      *range = (TwInterval){range->low ? take_both_branches(arena, range->low, false) : NULL,
                            range->high ? take_both_branches(arena, range->high, true) : NULL};
  }
  return tw_find_hull(lowering, node, needs);
}

TwExprs tw_list_common_tests(TwArena *arena, TwNeeds needs) {
  TwExprs common = {0};
  for (int i = 0; needs.count > 0 && i < needs.at[0].entry_tests.count; i++) {
    const TwExpr *test = needs.at[0].entry_tests.at[i];
    int count = 1;
    while (count < needs.count && tw_exprs_find(needs.at[count].entry_tests, test) >= 0)
      count++;
    if (count == needs.count)
      tw_append(arena, &common, test);
  }
  return common;
}

/* An index that is inside the tensor is its own remainder. */
static bool have_one_map(TwSpan a, TwSpan b) {
  return a.map && b.map ? tw_expr_equal(a.map, b.map) : (!a.map || a.wraps) && (!b.map || b.wraps);
}

/* The test that needs no facts, which settles most stencils. */
static bool are_neighbours(TwArena *arena, TwSpans a, TwSpans b) {
  for (int i = 0; i < a.count; i++) {
    TwInterval x = a.at[i].range;
    TwInterval y = b.at[i].range;
    int64_t low = 0;
    int64_t high = 0;
    if (!have_one_map(a.at[i], b.at[i]) || !x.low != !y.low || !x.high != !y.high ||
        (x.low && !tw_linear_difference(arena, x.low, y.low, &low)) ||
        (x.high && !tw_linear_difference(arena, x.high, y.high, &high)) ||
        MAX(ABS(low), ABS(high)) > WIDEST_GAP + 1)
      return false;
  }
  return true;
}

static TwInterval close_interval(TwArena *arena, TwInterval range, const TwExpr *extent) {
  return (TwInterval){range.low ? range.low : tw_int(arena, 0),
                      range.high ? range.high : tw_offset(arena, extent, -1)};
}

/* Whether `a` may reach any distance beyond `b`. */
static bool outgrows(TwFacts *facts, TwInterval a, TwInterval b) {
  TwArena *arena = tw_facts_get_arena(facts);
  int64_t most = 0;
  return !tw_facts_upper_bound(facts, tw_sub(arena, b.low, a.low), &most) ||
         !tw_facts_upper_bound(facts, tw_sub(arena, a.high, b.high), &most);
}

static bool are_close(TwLowering *lowering, const TwStageNode *node, TwSpans a, TwSpans b) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  TwIntervals boxes[2] = {0};
  tw_enter_site(lowering, node->place);
  for (int i = 0; i < a.count; i++) {
    const TwExpr *extent = node->stage->tensor->shape.at[i];
    TwInterval x = close_interval(arena, a.at[i].range, extent);
    TwInterval y = close_interval(arena, b.at[i].range, extent);
    tw_append(arena, &boxes[0], x);
    tw_append(arena, &boxes[1], y);
    if (!have_one_map(a.at[i], b.at[i]))
      return false;
    if (tw_expr_equal(x.low, y.low) || tw_expr_equal(x.high, y.high))
      continue;
    tw_facts_assume(facts, tw_binary(arena, TW_OP_LE, x.low, x.high));
    tw_facts_assume(facts, tw_binary(arena, TW_OP_LE, y.low, y.high));
    if (!tw_facts_prove_le(facts, x.low, tw_offset(arena, y.high, WIDEST_GAP + 1)) ||
        !tw_facts_prove_le(facts, y.low, tw_offset(arena, x.high, WIDEST_GAP + 1)))
      return false;
  }
  for (int i = 0; i < a.count; i++)
    for (int j = 0; j < a.count; j++)
      if (i != j && outgrows(facts, boxes[0].at[i], boxes[1].at[i]) &&
          outgrows(facts, boxes[1].at[j], boxes[0].at[j]))
        return false;
  return true;
}

static void merge(TwArena *arena, TwClusters *clusters, int into, int from) {
  TwCluster *cluster = &clusters->at[into];
  TwCluster other = clusters->at[from];
  for (int i = 0; i < other.needs.count; i++)
    tw_append(arena, &cluster->needs, other.needs.at[i]);
  for (int i = 0; i < other.spans.count; i++) {
    TwSpan *span = &cluster->spans.at[i];
    TwInterval range = join(arena, span->range, other.spans.at[i].range);
    *span = span->map ? *span : other.spans.at[i];
    span->range = range;
    if (!range.low || !range.high)
      *span = (TwSpan){0};
  }
  for (int i = from + 1; i < clusters->count; i++)
    clusters->at[i - 1] = clusters->at[i];
  clusters->count--;
}

static bool has_neighbour(TwArena *arena, const TwCluster *cluster, const TwNeed *need) {
  for (int i = cluster->needs.count - 1; i >= 0; i--)
    if (are_neighbours(arena, cluster->needs.at[i].spans, need->spans))
      return true;
  return false;
}

TwClusters tw_cluster_needs(TwLowering *lowering, const TwStageNode *node, TwNeeds needs) {
  TwArena *arena = lowering->arena;
  TwClusters clusters = {0};
  for (int i = 0; i < needs.count; i++) {
    TwCluster alone = {.spans = tw_list_copy(arena, needs.at[i].spans)};
    tw_append(arena, &alone.needs, needs.at[i]);
    tw_append(arena, &clusters, alone);
    int home = 0;
    while (home < clusters.count - 1 && !has_neighbour(arena, &clusters.at[home], &needs.at[i]))
      home++;
    if (home < clusters.count - 1)
      merge(arena, &clusters, home, clusters.count - 1);
  }
  for (int before = MOST_COMPARED + 1; clusters.count < before;) {
    before = clusters.count;
    for (int i = 0; i < clusters.count; i++)
      for (int j = clusters.count - 1; j > i; j--)
        if (are_close(lowering, node, clusters.at[i].spans, clusters.at[j].spans))
          merge(arena, &clusters, i, j);
  }
  return clusters;
}

/* One box of the region. */
typedef struct {
  TwIntervals ranges;
  TwExprs element;
  const TwExpr *entry_test;
} Box;

static bool finish_box(TwLowering *lowering, const TwStageNode *node, TwCluster cluster,
                       TwNodeRegion *region, Box *box) {
  TwArena *arena = lowering->arena;
  TwExprs tests = tw_list_common_tests(arena, cluster.needs);
  for (int i = 0; i < cluster.spans.count; i++) {
    TwSpan span = cluster.spans.at[i];
    if (span.map) {
      tw_enter_site(lowering, node->place);
      span.range = (TwInterval){tw_simplify(lowering->facts, span.range.low),
                                tw_simplify(lowering->facts, span.range.high)};
      if (!tw_secure_map(lowering, node, cluster.needs, cluster.spans, i, &span, &tests,
                         &region->borrowed))
        return false;
    } else {
      span.range =
          tw_clip_interval(lowering, node->place, span.range, node->stage->tensor->shape.at[i]);
    }
    tw_append(arena, &box->ranges, span.range);
    tw_append(arena, &box->element, span.map ? span.map : region->element.at[i]);
  }
  box->entry_test = tests.count > 0 ? tw_and_all(arena, tests) : tw_bool(arena, true);
  return true;
}

static void add_lookups(TwArena *arena, TwCluster cluster, int number, TwNodeRegion *region) {
  for (int i = 0; i < cluster.needs.count; i++) {
    const TwNeed *need = &cluster.needs.at[i];
    TwLookup lookup = {need->reader, need->read.load, .reader_box = need->reader_box, number};
    for (int j = 0; j < need->spans.count; j++)
      tw_append(arena, &lookup.position,
                cluster.spans.at[j].map && need->spans.at[j].map ? need->spans.at[j].position
                                                                 : need->read.load->args.at[j]);
    tw_append(arena, &region->lookups, lookup);
  }
}

/* If not, the ends of the loops choose by the box, and hide which tiles are full. */
static bool have_one_extent(TwArena *arena, const TwNodeRegion *region, int dimension) {
  TwInterval first = region->parts.at[0].at[dimension];
  for (int i = 1; i < region->parts.count; i++) {
    TwInterval other = region->parts.at[i].at[dimension];
    int64_t difference = 0;
    if (!tw_linear_difference(arena, tw_sub(arena, other.high, other.low),
                              tw_sub(arena, first.high, first.low), &difference) ||
        difference != 0)
      return false;
  }
  return true;
}

static bool have_one_shape(TwArena *arena, const TwNodeRegion *region) {
  for (int i = 0; i < region->element.count; i++)
    if (!have_one_extent(arena, region, i))
      return false;
  return true;
}

/* A fuse would divide by a choice between the boxes' rows, which nothing can simplify. */
static bool fuses_unequal_rows(TwArena *arena, const TwPlanStage *stage,
                               const TwNodeRegion *region) {
  for (int i = 0; i < stage->relations.count; i++)
    for (int j = 0; stage->relations.at[i].kind == TW_RELATION_FUSE && j < stage->spatial_count;
         j++)
      if (stage->relations.at[i].inner == stage->roots.at[j] && !have_one_extent(arena, region, j))
        return true;
  return false;
}

bool tw_set_boxes(TwLowering *lowering, const TwStageNode *node, TwClusters clusters,
                  TwNodeRegion *region) {
  TwArena *arena = lowering->arena;
  int count = clusters.count;
  if (count > MOST_BOXES)
    return false;
  TwNodeRegion draft = *region;
  Box boxes[MOST_BOXES] = {0};
  for (int i = 0; i < count; i++) {
    if (!finish_box(lowering, node, clusters.at[i], &draft, &boxes[i]))
      return false;
    tw_append(arena, &draft.parts, boxes[i].ranges);
    add_lookups(arena, clusters.at[i], i, &draft);
  }
  if (fuses_unequal_rows(arena, node->stage, &draft))
    return false;
  if (count > 1)
    draft.boxes =
        (TwFor){tw_var_new(arena, "box", TW_INDEX), tw_int(arena, 0), tw_int(arena, count),
                count <= MOST_UNROLLED_BOXES || !have_one_shape(arena, &draft) ? TW_LOOP_UNROLLED
                                                                               : TW_LOOP_SERIAL,
                .bound = count};
  TwExprs each = {.at = tw_new_array(arena, const TwExpr *, count), count};
  draft.element = (TwExprs){0};
  for (int i = 0; i < region->element.count; i++) {
    for (int j = 0; j < count; j++)
      each.at[j] = boxes[j].element.at[i];
    tw_append(arena, &draft.element, tw_choose_by_box(arena, &draft, each));
  }
  for (int j = 0; j < count; j++)
    each.at[j] = boxes[j].entry_test;
  tw_append(arena, &draft.entry_tests, tw_choose_by_box(arena, &draft, each));
  *region = draft;
  lowering->has_tightened = true;
  return true;
}
