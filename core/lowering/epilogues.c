/* The region of an epilogue that does not read its host element by element, such as
 *
 *   Out[j < N / 2] = P[2 * j] * P[2 * j + 1]      split P.j 16 -> o t      compute_after Out P.o
 *
 * One read is the anchor: an element runs with the part of the host that holds its anchor, so each
 * runs once. Here 16 * o <= 2 * j <= 16 * o + 15, which is solved for a box: j goes from 8 * o to
 * 8 * o + 7. What cannot be solved exactly stays a condition. Then every read must be shown to lie
 * in the same part. Had the split been by 15, Out[7] would read P[15] too soon.
 *
 * A reduction is anchored at its first term. Each read is tried as the anchor, and so are the
 * epilogue's own axes, for one like select(j % 2 == 0, P[j + 1], P[j - 1]). */
#include "core/analysis/linear.h"
#include "core/intrinsics/description.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/lowering/phases.h"
#include "core/lowering/visits.h"

enum { MOST_ANCHORS = 6 };

typedef struct {
  TwExprs element; /* of the host, in terms of the spatial roots */
  bool is_read;    /* every element of the epilogue reads it, so it lies in the host */
} Anchor;
typedef TW_LIST(Anchor) Anchors;

/* The elements that have their anchor in the part. */
typedef struct {
  TwLowering *lowering;
  const TwStageNode *node;
  TwVars roots; /* the spatial ones */
  TwIntervals box;
  bool *is_narrowed; /* for each root */
  TwExprs conditions;
  bool is_exact; /* the box alone says which they are */
} Share;

static bool is_whole(TwLowering *lowering, TwInterval range, const TwExpr *extent) {
  TwArena *arena = lowering->arena;
  return tw_facts_prove_le(lowering->facts, range.low, tw_int(arena, 0)) &&
         tw_facts_prove_le(lowering->facts, tw_offset(arena, extent, -1), range.high);
}

/* The box that the follower's host has finished. A dimension that it holds whole has no ends.
 * An empty dimension of an epilogue is whole in every part, so it keeps its ends: without them,
 * what follows would run with each part. */
static TwIntervals find_part(TwLowering *lowering, const TwStageNode *follower) {
  tw_enter_site(lowering, follower->place);
  TwIntervals part = tw_find_written_box(lowering, follower->host, follower->host_level, false);
  const TwPlanStage *host = follower->host->stage;
  for (int i = 0; i < part.count; i++) {
    const TwExpr *extent = host->tensor->shape.at[i];
    if (is_whole(lowering, part.at[i], extent) &&
        !(host->is_epilogue &&
          tw_facts_prove_le(lowering->facts, extent, tw_int(lowering->arena, 0))))
      part.at[i] = (TwInterval){0};
  }
  return part;
}

static const TwExpr *bound_over_roots(const Share *share, const TwExpr *expr, bool upper) {
  TwArena *arena = share->lowering->arena;
  for (int i = 0; expr && i < share->roots.count; i++) {
    const TwExpr *last = tw_offset(arena, share->node->stage->tensor->shape.at[i], -1);
    expr = tw_bound_over(share->lowering->facts, expr, share->roots.at[i],
                         (TwInterval){tw_int(arena, 0), last}, upper);
  }
  return expr;
}

/* The term that moves the index furthest, among those that can be solved for; or -1. */
static int choose_term(const Share *share, TwLinear index) {
  int best = -1;
  for (int i = 0; i < index.terms.count; i++) {
    const TwExpr *atom = index.terms.at[i].atom;
    int64_t divisor = 0;
    if (tw_expr_uses_any(atom, share->roots) &&
        (atom->op == TW_OP_VAR ||
         (tw_is_quotient(atom) && tw_is_division_by_constant(atom, &divisor))) &&
        (best < 0 || ABS(index.terms.at[i].factor) > ABS(index.terms.at[best].factor)))
      best = i;
  }
  return best;
}

/* The values of x for which factor * x + r can lie in `range`, given `rest` for r. A minimum stays
 * outermost, so that the extent of a full part shows as a constant. */
static TwInterval divide(TwArena *arena, TwInterval range, TwInterval rest, int64_t factor) {
  if (factor < 0)
    return (TwInterval){tw_ceil_div(arena, tw_sub(arena, rest.low, range.high), -factor),
                        tw_floor_div(arena, tw_sub(arena, rest.high, range.low), -factor)};
  TwExprs highs = tw_list_copy(arena, tw_operands(arena, range.high, TW_OP_MIN));
  for (int i = 0; i < highs.count; i++)
    highs.at[i] = tw_floor_div(arena, tw_sub(arena, highs.at[i], rest.low), factor);
  return (TwInterval){tw_ceil_div(arena, tw_sub(arena, range.low, rest.high), factor),
                      tw_join_operands(arena, highs, TW_OP_MIN)};
}

/* The values of x for which x / divisor lies in `range`. */
static TwInterval multiply(TwArena *arena, TwInterval range, int64_t divisor) {
  TwExprs highs = tw_list_copy(arena, tw_operands(arena, range.high, TW_OP_MIN));
  for (int i = 0; i < highs.count; i++)
    highs.at[i] = tw_offset(arena, tw_scale(arena, highs.at[i], divisor), divisor - 1);
  return (TwInterval){tw_scale(arena, range.low, divisor),
                      tw_join_operands(arena, highs, TW_OP_MIN)};
}

/* Narrows the box towards the roots at which `index` lies in `range`. True if it got there. */
static bool solve(Share *share, const TwExpr *index, TwInterval range) {
  TwArena *arena = share->lowering->arena;
  TwLinear linear = tw_linear_from_expr(arena, index);
  int chosen = choose_term(share, linear);
  if (chosen < 0)
    return false;
  TwTerm term = linear.terms.at[chosen];
  const TwExpr *others =
      tw_linear_to_expr(arena, tw_linear_replace(arena, linear, chosen, tw_int(arena, 0)));
  TwInterval rest = {bound_over_roots(share, others, false), bound_over_roots(share, others, true)};
  if (!rest.low || !rest.high)
    return false;
  range = divide(arena, range, rest, term.factor);
  bool is_exact = !tw_expr_uses_any(others, share->roots);
  int64_t divisor = 0;
  if (tw_is_division_by_constant(term.atom, &divisor))
    return solve(share, term.atom->args.at[0], multiply(arena, range, divisor)) && is_exact;
  int root = 0;
  while (share->roots.at[root] != term.atom->var)
    root++;
  TwInterval *own = &share->box.at[root];
  *own = share->is_narrowed[root] ? (TwInterval){tw_max(arena, own->low, range.low),
                                                 tw_min(arena, own->high, range.high)}
                                  : range;
  share->is_narrowed[root] = true;
  return is_exact;
}

static const TwExpr *state_within(TwArena *arena, const TwExpr *index, TwInterval range) {
  return tw_state_in_box(arena, TW_EXPRS(index), (TwIntervals){.at = &range, 1});
}

/* Whether each part would have to search a long axis for the elements that are its own. */
static bool needs_search(const Share *share) {
  int64_t most = 0;
  for (int i = 0; i < share->roots.count; i++)
    if (!share->is_narrowed[i] && tw_exprs_use_var(share->conditions, share->roots.at[i]) &&
        !tw_facts_upper_bound(share->lowering->facts, share->node->stage->tensor->shape.at[i],
                              &most))
      return true;
  return false;
}

/* `part` is known at `site`. */
static bool find_share(TwLowering *lowering, const TwStageNode *node, const TwSite *site,
                       TwIntervals part, Anchor anchor, Share *share) {
  TwArena *arena = lowering->arena;
  TwExprs shape = node->stage->tensor->shape;
  *share = (Share){lowering,
                   node,
                   {.at = node->stage->roots.at, shape.count},
                   {.at = tw_new_array(arena, TwInterval, shape.count), shape.count},
                   tw_new_array(arena, bool, shape.count),
                   .is_exact = true};
  tw_enter_site(lowering, site);
  for (int i = 0; i < part.count; i++) {
    const TwExpr *index = anchor.element.at[i];
    if (!part.at[i].low)
      continue;
    if (!tw_is_about_indices(index))
      return false;
    if (solve(share, index, part.at[i]))
      continue;
    share->is_exact = false;
    TwExprs ends = tw_operands(arena, state_within(arena, index, part.at[i]), TW_OP_AND);
    for (int j = 0; j < ends.count; j++)
      tw_append(arena, &share->conditions, ends.at[j]);
  }
  for (int i = 0; i < shape.count; i++)
    share->box.at[i] = tw_clip_interval(lowering, site, share->box.at[i], shape.at[i]);
  return !needs_search(share);
}

/* A walk over the epilogue's value, under the facts of one of its points. */
typedef struct {
  TwLowering *lowering;
  const TwStageNode *node;
  const TwStageNode *follower; /* the epilogue, or one that it follows */
  TwIntervals part;            /* of the follower's host */
} Inspection;

static bool refuse_read(const Inspection *inspection, const TwExpr *load, const TwExpr *is_inside,
                        bool is_certain) {
  TwLowering *lowering = inspection->lowering;
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = inspection->node->stage;
  const char *place = tw_site_describe(arena, inspection->node->place);
  /* The search binds only the variables that it is asked about. */
  const TwExpr *is_outside = tw_negate(arena, is_inside);
  for (int i = 0; i < stage->roots.count; i++)
    is_outside =
        tw_and(arena, is_outside,
               tw_binary(arena, TW_OP_LE, tw_int(arena, 0), tw_var(arena, stage->roots.at[i])));
  TwBindings point;
  if (is_certain && tw_facts_find_point(lowering->facts, is_outside, &point) == TW_SEARCH_FOUND)
    return tw_refuse(
        lowering,
        _("%s may read only the part of %s that one iteration of %s finishes, but %s would read "
          "%s%s"),
        stage->name, load->tensor->name, place,
        tw_name_element(arena, stage->name,
                        tw_plan_stage_list_roots(arena, stage, stage->spatial_count), point),
        tw_name_element(arena, load->tensor->name, load->args, point),
        tw_name_sizes(lowering, point));
  g_autofree char *text = tw_expr_to_text(load);
  return tw_refuse(lowering,
                   _("%s may read only the part of %s that one iteration of %s finishes, and %s "
                     "may lie outside it"),
                   stage->name, load->tensor->name, place, text);
}

static bool check_load(const Inspection *inspection, const TwExpr *load, bool is_certain) {
  TwLowering *lowering = inspection->lowering;
  TwArena *arena = lowering->arena;
  TwExprs tests = {0};
  if (!tw_pick_written(lowering, inspection->follower, load->args, &tests))
    return false;
  for (int i = 0; i < load->args.count; i++) {
    const TwExpr *index = load->args.at[i];
    if (!inspection->part.at[i].low)
      continue;
    TwInterval all = tw_interval_below(arena, load->tensor->shape.at[i]);
    TwInterval ready = inspection->part.at[i];
    const TwStageNode *host = inspection->follower->host;
    if (tw_stage_node_keeps_its_past(host)) /* order.c judges whether that is truly past */
      ready = tw_plan_stage_is_reversed(host->stage, i) ? (TwInterval){ready.low, all.high}
                                                        : (TwInterval){all.low, ready.high};
    tw_append(arena, &tests, state_within(arena, index, ready));
    tw_facts_assume(lowering->facts, state_within(arena, index, all));
  }
  const TwExpr *is_inside = tw_and_all(arena, tests);
  return tw_facts_prove(lowering->facts, is_inside) ||
         refuse_read(inspection, load, is_inside, is_certain);
}

/* `is_certain` unless a test of data decides whether `expr` is evaluated. */
static bool check_reads(const Inspection *inspection, const TwExpr *expr, bool is_certain) {
  TwFacts *facts = inspection->lowering->facts;
  int depth = tw_facts_depth(facts);
  bool is_good = true;
  for (int i = 0; is_good && i < expr->args.count; i++) {
    const TwExpr *test = i > 0 && tw_op_is(expr->op, TW_OPS_LAZY) ? expr->args.at[0] : NULL;
    if (test && (i == 2 || expr->op == TW_OP_OR))
      test = tw_negate(inspection->lowering->arena, test);
    tw_facts_assume(facts, test);
    is_good = check_reads(inspection, expr->args.at[i],
                          is_certain && (!test || tw_is_about_indices(test)));
    tw_facts_drop_to(facts, depth);
  }
  if (is_good && expr->op == TW_OP_LOAD &&
      expr->tensor == inspection->follower->host->stage->tensor)
    is_good = check_load(inspection, expr, is_certain);
  tw_facts_drop_to(facts, depth);
  return is_good;
}

static bool check_all_reads(const Share *share, const TwNodeRegion *region) {
  TwLowering *lowering = share->lowering;
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = share->node->stage;
  for (const TwStageNode *each = share->node; each->stage->is_epilogue; each = each->host) {
    Inspection inspection = {lowering, share->node, each, find_part(lowering, each)};
    tw_enter_site(lowering, share->node->place);
    for (int i = 0; i < stage->roots.count; i++) {
      bool is_spatial = i < stage->spatial_count;
      tw_facts_enter_loop(lowering->facts, stage->roots.at[i],
                          is_spatial ? share->box.at[i].low : tw_int(arena, 0),
                          is_spatial ? tw_offset(arena, share->box.at[i].high, 1)
                                     : tw_stage_get_axis(stage->definition, i).extent);
    }
    tw_facts_assume(lowering->facts, tw_and_all(arena, region->entry_tests));
    tw_facts_assume(lowering->facts, tw_and_all(arena, region->conditions));
    if (!check_reads(&inspection, share->node->value, true))
      return false;
  }
  return true;
}

/* An element whose anchor is not in the host belongs to no part. A host in a loop computes only
 * what is read, so there the anchor of an element that is needed must be a read. */
static bool check_none_left_out(const Share *share, TwNodeRegion region) {
  TwLowering *lowering = share->lowering;
  TwArena *arena = lowering->arena;
  const TwStageNode *node = share->node;
  if (node->store->parent)
    return tw_refuse(lowering,
                     _("%s has no read of %s that it is sure to make, so it can follow that stage "
                       "only at the root"),
                     node->stage->name, node->host->stage->name);
  for (int i = 0; i < share->box.count; i++) {
    TwInterval range = share->box.at[i];
    tw_append(arena, &region.starts, range.low);
    tw_append(arena, &region.extents, tw_offset(arena, tw_sub(arena, range.high, range.low), 1));
  }
  const char *example = NULL;
  TwSearchOutcome outcome =
      tw_find_uncomputed(lowering, node, tw_state_computed(lowering, node, &region), &example);
  const char *host = node->host->stage->name;
  if (outcome == TW_SEARCH_FOUND)
    return tw_refuse(lowering, _("%s runs on the parts of %s, but none of them would compute %s"),
                     node->stage->name, host, example);
  return outcome == TW_SEARCH_NONE ||
         tw_refuse(lowering,
                   _("%s runs on the parts of %s, and it could not be shown that they reach all of "
                     "it"),
                   node->stage->name, host);
}

static void add_anchors(TwArena *arena, const TwTensor *host, const TwExpr *expr, bool is_read,
                        Anchors *anchors) {
  for (int i = 0; i < expr->args.count; i++)
    add_anchors(arena, host, expr->args.at[i],
                is_read && (i == 0 || !tw_op_is(expr->op, TW_OPS_LAZY)), anchors);
  if (expr->op != TW_OP_LOAD || expr->tensor != host)
    return;
  for (int i = 0; i < anchors->count; i++) {
    if (tw_exprs_equal(anchors->at[i].element, expr->args)) {
      anchors->at[i].is_read |= is_read;
      return;
    }
  }
  if (anchors->count < MOST_ANCHORS)
    tw_append(arena, anchors, (Anchor){expr->args, is_read});
}

static Anchors list_anchors(TwLowering *lowering, const TwStageNode *node) {
  TwArena *arena = lowering->arena;
  const TwPlanStage *stage = node->stage;
  const TwExpr *first_term = node->value;
  bool has_terms = node->conditions.count == 0;
  tw_enter_site(lowering, lowering->placement->root);
  for (int i = stage->spatial_count; i < stage->roots.count; i++) {
    first_term = tw_expr_replace(arena, first_term, stage->roots.at[i], tw_int(arena, 0));
    has_terms &= tw_facts_prove_le(lowering->facts, tw_int(arena, 1),
                                   tw_stage_get_axis(stage->definition, i).extent);
  }
  Anchors anchors = {0};
  add_anchors(arena, node->host->stage->tensor, first_term, has_terms, &anchors);
  if (stage->spatial_count == node->host->stage->spatial_count)
    tw_append(arena, &anchors,
              (Anchor){.element = tw_plan_stage_list_roots(arena, stage, stage->spatial_count)});
  return anchors;
}

/* Its buffer holds the elements that have their anchor in what the host keeps. */
static TwIntervals find_kept(const Share *share, TwIntervals part, Anchor anchor) {
  TwLowering *lowering = share->lowering;
  const TwStageNode *node = share->node;
  TwIntervals held = tw_list_copy(lowering->arena, tw_get_region(lowering, node->host)->kept);
  for (int i = 0; i < held.count; i++)
    if (!part.at[i].low || !node->store->parent)
      held.at[i] = (TwInterval){0};
  Share all;
  find_share(lowering, node, node->store, held, anchor, &all);
  return all.box;
}

static bool try_anchor(const Share *share, TwIntervals part, Anchor anchor, TwNodeRegion *region) {
  TwLowering *lowering = share->lowering;
  TwNodeRegion draft = *region;
  TwExprs gaps = {0};
  if (!tw_pick_written(lowering, share->node, anchor.element, &gaps))
    return false;
  for (int i = 0; i < share->conditions.count + gaps.count; i++)
    tw_append(lowering->arena, &draft.conditions,
              i < gaps.count ? gaps.at[i] : share->conditions.at[i - gaps.count]);
  if (!check_all_reads(share, &draft) || (!anchor.is_read && !check_none_left_out(share, draft)))
    return false;
  draft.kept = find_kept(share, part, anchor);
  *region = draft;
  return true;
}

bool tw_fit_epilogue(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                     TwIntervals *box) {
  TwArena *arena = lowering->arena;
  region->entry_tests = tw_list_follower_tests(lowering, node);
  TwIntervals part = find_part(lowering, node);
  Anchors anchors = list_anchors(lowering, node);
  GError **error = lowering->error;
  bool is_found = false;
  bool is_refused = false;
  /* Exact anchors come first, since their loops need no tests. The first refusal is the one told.
   */
  for (int i = 0; !is_found && i < 2 * anchors.count; i++) {
    Anchor anchor = anchors.at[i % anchors.count];
    Share share;
    if (!find_share(lowering, node, node->place, part, anchor, &share) ||
        share.is_exact != (i < anchors.count))
      continue;
    *box = share.box;
    is_found = try_anchor(&share, part, anchor, region);
    is_refused = !is_found;
    lowering->error = NULL;
  }
  lowering->error = error;
  if (is_found)
    g_clear_error(error);
  else if (!is_refused)
    tw_refuse(lowering,
              _("the indices with which %s reads %s do not tell which of its elements belong to "
                "an iteration of %s"),
              node->stage->name, node->host->stage->name, tw_site_describe(arena, node->place));
  return is_found;
}
