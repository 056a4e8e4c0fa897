/* Sliding windows, for a stage that is stored further out than it is computed. Its buffer outlives
 * a visit, so a visit need compute only what the one before it has not. With
 *
 *   by[y < H] = bx[y] + bx[y + 1] + bx[y + 2]      compute_at bx by.y      store_at bx root
 *
 * iteration y needs the window [y, y + 2], and iteration y - 1 has left [y - 1, y + 1]. So the
 * region starts at select(y > 0, y + 2, 0): three rows at first, and then one each time.
 *
 * Each loop between the two places is judged in turn, by comparing the window with that of its
 * previous iteration. The loop slides it if it moves just one dimension, that iteration surely ran,
 * and its window held all of this one but the high end. If the loop moves nothing, the stage runs
 * only in its first iteration. Otherwise the whole window is computed, which is always right.
 *
 * Storage then folds: three rows are needed at once, so row y is kept at y % 4, the next power of
 * two. Only the dimension that the outermost sliding loop moves is folded, and only if the window
 * has a bounded size and never moves backwards. Otherwise the buffer holds all that this loop
 * sweeps.
 *
 * Iterations of a parallel or vector loop have no order. Such a loop is refused unless they write
 * separate boxes; then only the loops inside it slide, and nothing folds.
 *
 * A window that moves backwards is slid as its mirror image: see mirrors.h.
 *
 * Where windows nest, the loops are first merged into as few as can be: see resuming.c. */
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/lowering/mirrors.h"
#include "core/lowering/phases.h"
#include "core/lowering/pipelines.h"
#include "core/lowering/resuming.h"
#include "core/lowering/visits.h"

typedef struct {
  TwLowering *lowering;
  const TwStageNode *node;
  TwMergedLoops loops;      /* from inside the store place down to the compute place */
  TwIntervals box;          /* what the readers need at one visit */
  const TwRelation **tiles; /* NULL, or for each dimension the split whose tiles the box counts */
  const bool *is_mirrored;  /* NULL, or for each dimension */
} Window;

/* An earlier iteration: the values that it gave some loops. */
typedef struct {
  TwVars vars;
  TwExprs values;
} Earlier;

/* What a loop does to the window, unless it slides it along a dimension. */
enum { REUSES_NOTHING = -1, REUSES_ALL = -2 };

static const TwFor *get_loop(const Window *window, int index) {
  return &window->loops.at[index].loop;
}

/* What `expr` was in that iteration. */
static const TwExpr *recall(const Window *window, Earlier earlier, const TwExpr *expr) {
  return tw_expr_substitute(window->lowering->arena, expr, earlier.vars, earlier.values);
}

/* One step back in loop `index`. The loops inside it that move an end of `moved`, which may be
 * NULL, are at their own ends. */
static Earlier step_back(const Window *window, int index, TwInterval moved) {
  TwArena *arena = window->lowering->arena;
  Earlier earlier = {0};
  for (int i = index; i < window->loops.count; i++) {
    const TwFor *loop = get_loop(window, i);
    if (i > index && !tw_interval_uses_var(moved, loop->var))
      continue;
    const TwExpr *next = i == index ? tw_var(arena, loop->var) : recall(window, earlier, loop->end);
    tw_append(arena, &earlier.values,
              tw_simplify(window->lowering->facts, tw_offset(arena, next, -1)));
    tw_append(arena, &earlier.vars, loop->var);
  }
  return earlier;
}

/* Whether that iteration surely ran, given that the present one does. */
static bool has_run(const Window *window, int index, Earlier earlier) {
  TwArena *arena = window->lowering->arena;
  for (int i = index; i < window->loops.count; i++) {
    const TwFor *loop = get_loop(window, i);
    const TwExpr *var = tw_var(arena, loop->var);
    const TwExpr *in_range = tw_and(arena, tw_binary(arena, TW_OP_LE, loop->begin, var),
                                    tw_binary(arena, TW_OP_LT, var, loop->end));
    TwExprs tests =
        tw_operands(arena, tw_and(arena, in_range, window->loops.at[i].tests), TW_OP_AND);
    for (int j = 0; j < tests.count; j++) {
      const TwExpr *held = recall(window, earlier, tests.at[j]);
      if (held != tests.at[j] && !tw_facts_prove(window->lowering->facts, held))
        return false;
    }
  }
  return true;
}

/* Whether the earlier box holds the present one, but for the high end of `dimension`. */
static bool covers(const Window *window, Earlier earlier, int dimension) {
  TwFacts *facts = window->lowering->facts;
  for (int i = 0; i < window->box.count; i++) {
    TwInterval now = window->box.at[i];
    if (!tw_facts_prove_le(facts, recall(window, earlier, now.low), now.low) ||
        (i != dimension && !tw_facts_prove_le(facts, now.high, recall(window, earlier, now.high))))
      return false;
  }
  return true;
}

/* Whether loop `index` is past its first iteration. */
static const TwExpr *is_later(const Window *window, int index) {
  TwArena *arena = window->lowering->arena;
  const TwFor *loop = get_loop(window, index);
  return tw_binary(arena, TW_OP_GT, tw_var(arena, loop->var), loop->begin);
}

static void assume_later(const Window *window, int index) {
  tw_enter_site(window->lowering, window->node->place);
  tw_facts_assume(window->lowering->facts, is_later(window, index));
}

/* The dimension along which loop `index` slides the window. */
static int find_slide(const Window *window, int index) {
  TwFacts *facts = window->lowering->facts;
  if (tw_loop_runs_once(get_loop(window, index)))
    return REUSES_NOTHING;
  assume_later(window, index);
  int moved = REUSES_ALL;
  for (int i = 0; i < window->box.count; i++)
    if (tw_interval_uses_var(window->box.at[i], get_loop(window, index)->var))
      moved = moved == REUSES_ALL ? i : REUSES_NOTHING;
  if (moved == REUSES_NOTHING)
    return moved;
  Earlier earlier = step_back(window, index, moved < 0 ? (TwInterval){0} : window->box.at[moved]);
  if (moved >= 0) {
    TwInterval now = window->box.at[moved];
    const TwExpr *after = tw_offset(window->lowering->arena, recall(window, earlier, now.high), 1);
    if (tw_facts_prove_le(facts, after, now.low))
      return REUSES_NOTHING;
  }
  return has_run(window, index, earlier) && covers(window, earlier, moved) ? moved : REUSES_NOTHING;
}

/* The box over all iterations inside `outer`. */
static TwIntervals sweep_box(const Window *window, const TwSite *outer) {
  TwLowering *lowering = window->lowering;
  TwArena *arena = lowering->arena;
  TwIntervals box = {0};
  for (int i = 0; i < window->box.count; i++) {
    const TwExpr *low =
        tw_bound_inside(lowering, window->box.at[i].low, window->node->place, outer, false);
    const TwExpr *high =
        tw_bound_inside(lowering, window->box.at[i].high, window->node->place, outer, true);
    const TwExpr *extent = window->node->stage->tensor->shape.at[i];
    tw_append(arena, &box, tw_clip_interval(lowering, outer, (TwInterval){low, high}, extent));
  }
  return box;
}

static bool are_iterations_apart(const Window *window, const TwSite *site, TwIntervals box) {
  TwArena *arena = window->lowering->arena;
  TwFacts *facts = window->lowering->facts;
  const TwVar *var = site->var;
  const TwVar *other = tw_var_new(arena, var->name, TW_INDEX);
  tw_enter_site(window->lowering, site);
  tw_facts_enter_loop(facts, other, tw_int(arena, 0), tw_var(arena, var));
  for (int i = 0; i < box.count; i++) {
    const TwExpr *low = tw_expr_replace(arena, box.at[i].low, var, tw_var(arena, other));
    const TwExpr *high = tw_expr_replace(arena, box.at[i].high, var, tw_var(arena, other));
    if (tw_facts_prove_le(facts, tw_offset(arena, high, 1), box.at[i].low) ||
        tw_facts_prove_le(facts, tw_offset(arena, box.at[i].high, 1), low))
      return true;
  }
  return false;
}

static bool check_threads(const Window *window, const TwSite *site) {
  TwLowering *lowering = window->lowering;
  TwIntervals box = sweep_box(window, site);
  if (are_iterations_apart(window, site, box))
    return true;
  const char *name = window->node->stage->name;
  const char *loop = tw_site_describe(lowering->arena, site);
  const char *store = tw_site_describe(lowering->arena, window->node->store);
  const TwPlanStage *stage = window->node->stage;
  TwExprs element = tw_plan_stage_list_roots(lowering->arena, stage, stage->spatial_count);
  const char *example = _("iterations may write the same elements");
  tw_find_computed_twice(lowering, window->node, site,
                         tw_state_in_box(lowering->arena, element, window->box), &example);
  tw_refuse(lowering,
            site->mark == TW_LOOP_VECTOR
                ? _("%s is stored at %s, outside the vector loop %s, whose %s")
                : _("%s is stored at %s, outside the parallel loop %s, whose %s"),
            name, store, loop, example);
  if (site->mark == TW_LOOP_VECTOR)
    tw_offer(lowering, _("Compute it for the whole vector"), TW_STEP_COMPUTE_AT, name,
             tw_site_get_place(site->parent));
  else
    tw_offer(lowering, _("Give each thread its own"), TW_STEP_STORE_AT, name,
             tw_site_get_place(site));
  return false;
}

static int64_t round_to_ring(int64_t extent) {
  return extent <= 1 ? 1 : INT64_C(1) << g_bit_storage(extent - 1);
}

/* The most coordinates that are needed at once. A pipeline fills later windows beside `span`. */
static bool measure_ring(const Window *window, TwInterval span, int64_t *extent) {
  TwLowering *lowering = window->lowering;
  TwArena *arena = lowering->arena;
  const TwVar *loop = window->node->place->var;
  *extent = 0;
  for (int lead = tw_stage_node_get_lead(window->node); lead >= 0; lead--) {
    const TwExpr *later = tw_offset(arena, tw_var(arena, loop), lead);
    TwInterval held = {span.low, tw_expr_replace(arena, span.high, loop, later)};
    int64_t most = 0;
    if (!tw_facts_upper_bound(lowering->facts, tw_measure_interval(lowering, held), &most))
      return false;
    *extent = MAX(*extent, most);
  }
  return *extent <= G_MAXINT32;
}

/* Folds the dimension that the outermost sliding loops move, if their windows only go forwards. */
static void fold(const Window *window, const int *slides, TwNodeRegion *region) {
  TwLowering *lowering = window->lowering;
  int first = 0;
  while (first < window->loops.count && slides[first] == REUSES_NOTHING)
    first++;
  /* With nothing to reuse, no more need be kept than one visit computes. */
  const TwSite *outside = window->node->place;
  for (int i = first; i < window->loops.count; i++) {
    const TwSite *site = tw_merged_loop_get_outside(window->loops.at[i]);
    outside = site->depth < outside->depth ? site : outside;
  }
  region->kept = sweep_box(window, outside);
  int dimension = first < window->loops.count ? slides[first] : REUSES_NOTHING;
  if (dimension < 0)
    return;
  int last = first;
  while (last + 1 < window->loops.count && slides[last + 1] == dimension)
    last++;
  TwInterval span = sweep_box(window, window->loops.at[last].site).at[dimension];
  int64_t extent = 0;
  if (!measure_ring(window, span, &extent))
    return;
  for (int i = first; i <= last; i++) {
    assume_later(window, i);
    const TwExpr *before = recall(window, step_back(window, i, span), span.low);
    if (!tw_facts_prove_le(lowering->facts, before, span.low))
      return;
  }
  region->folded_dimension = dimension;
  region->fold = round_to_ring(extent);
}

/* Where loop `index` is past its first iteration, only what lies beyond the last window is new. */
static const TwExpr *skip_reused(const Window *window, int index, int dimension,
                                 const TwExpr *start) {
  TwArena *arena = window->lowering->arena;
  TwFacts *facts = window->lowering->facts;
  TwInterval now = window->box.at[dimension];
  const TwFor *loop = get_loop(window, index);
  assume_later(window, index);
  const TwExpr *high = recall(window, step_back(window, index, now), now.high);
  const TwExpr *later = tw_simplify(facts, tw_max(arena, tw_offset(arena, high, 1), now.low));
  /* A second copy of a long `begin` would double the bounds at each level of a cascade. */
  if (loop->begin->op == TW_OP_CONST)
    start = tw_expr_replace(arena, start, loop->var, loop->begin);
  return tw_select(arena, is_later(window, index), later, start);
}

/* Whether each iteration of loop `index` starts at most just past the last window. */
static bool leaves_no_gap(const Window *window, int index, int dimension) {
  TwFacts *facts = window->lowering->facts;
  TwInterval now = window->box.at[dimension];
  assume_later(window, index);
  for (int i = index + 1; i < window->loops.count; i++)
    if (tw_interval_uses_var(now, get_loop(window, i)->var))
      tw_facts_assume(facts, tw_negate(window->lowering->arena, is_later(window, i)));
  const TwExpr *high = recall(window, step_back(window, index, now), now.high);
  return tw_facts_prove_le(facts, now.low, tw_offset(window->lowering->arena, high, 1));
}

static bool always_runs(const Window *window, int index) {
  const TwFor *loop = get_loop(window, index);
  tw_enter_site(window->lowering, window->loops.at[index].site->parent);
  return tw_facts_prove_le(window->lowering->facts,
                           tw_offset(window->lowering->arena, loop->begin, 1), loop->end);
}

/* The stage's loop that counts what the box does. */
static const TwVar *get_counter(const Window *window, int dimension) {
  return window->tiles && window->tiles[dimension] ? window->tiles[dimension]->outer
                                                   : window->node->stage->roots.at[dimension];
}

/* Resumes across the innermost of the loops that move a dimension, as far out as their visits
 * together compute each coordinate once, in order. A visit computes from `start` on. */
static void resume(const Window *window, const int *slides, int dimension, const TwExpr *start,
                   TwNodeRegion *region) {
  TwArena *arena = window->lowering->arena;
  TwInterval now = window->box.at[dimension];
  int first = window->loops.count;
  for (int i = first - 1; i >= 0; i--) {
    if (!tw_interval_uses_var(now, get_loop(window, i)->var))
      continue;
    if (slides[i] != dimension || !leaves_no_gap(window, i, dimension) ||
        (first < window->loops.count && !always_runs(window, first)))
      break;
    first = i;
  }
  TwResumption resumption = {get_counter(window, dimension), dimension, .first = start,
                             .last = now.high};
  resumption.counts_tiles = resumption.var != window->node->stage->roots.at[dimension];
  for (int i = first; i < window->loops.count; i++) {
    TwMergedLoop loop = window->loops.at[i];
    if (slides[i] != dimension)
      continue;
    tw_append(arena, &resumption.across, loop.site);
    tw_append(arena, &resumption.covered, loop.site);
    for (int j = 0; j < loop.absorbed.count; j++)
      tw_append(arena, &resumption.covered, loop.absorbed.at[j]);
  }
  tw_enter_site(window->lowering, window->node->place);
  if (resumption.across.count > 0 &&
      tw_facts_prove_le(window->lowering->facts, start, tw_offset(arena, now.high, 1)))
    tw_append(arena, &region->resumptions, resumption);
}

/* What is overwritten depends on the true order of the loops. Each does to the window what the
 * merged loop that stands for it does. */
static void fold_in_order(const Window *window, const int *slides, TwNodeRegion *region) {
  Window ordered = *window;
  ordered.loops = tw_order_merged_loops(window->lowering, window->node, window->loops);
  int *ordered_slides = tw_new_array(window->lowering->arena, int, ordered.loops.count);
  for (int i = 0; i < ordered.loops.count; i++)
    for (int j = 0; j < window->loops.count; j++)
      if (tw_merged_loop_stands_for(window->loops.at[j], ordered.loops.at[i].site))
        ordered_slides[i] = slides[j];
  fold(&ordered, ordered_slides, region);
}

/* Slides in the loops from `first` on, and returns what a visit computes. */
static TwIntervals slide(const Window *window, int first, int *slides, TwNodeRegion *region) {
  TwLowering *lowering = window->lowering;
  TwArena *arena = lowering->arena;
  TwIntervals box = tw_list_copy(arena, window->box);
  for (int i = 0; i < first; i++)
    slides[i] = REUSES_NOTHING;
  for (int i = first; i < window->loops.count; i++) {
    int dimension = slides[i] = find_slide(window, i);
    if (dimension == REUSES_ALL)
      tw_append(arena, &region->entry_tests, tw_negate(arena, is_later(window, i)));
    else if (dimension >= 0)
      box.at[dimension].low = skip_reused(window, i, dimension, box.at[dimension].low);
  }
  if (first == 0)
    fold_in_order(window, slides, region);
  else
    region->kept = sweep_box(window, window->node->store);
  tw_enter_site(lowering, window->node->place);
  for (int i = 0; i < box.count; i++)
    box.at[i].low = tw_simplify(lowering->facts, box.at[i].low);
  for (int i = 0; i < box.count; i++)
    if (!window->is_mirrored && tw_wants_resumption(lowering, window->node, get_counter(window, i)))
      resume(window, slides, i, box.at[i].low, region);
  return box;
}

/* Restates the box in tiles, along each dimension that slides and has a split that could resume. */
static bool count_tiles(Window *window, const int *slides, TwIntervals swept) {
  TwLowering *lowering = window->lowering;
  bool has_tiles = false;
  window->tiles = tw_new_array(lowering->arena, const TwRelation *, swept.count);
  window->box = tw_list_copy(lowering->arena, window->box);
  for (int i = 0; i < window->loops.count; i++) {
    int d = slides[i];
    if (d < 0 || window->tiles[d] ||
        !(window->tiles[d] = tw_find_resumable_split(lowering, window->node, d)))
      continue;
    const TwSite *site = window->node->place;
    while (site->parent && tw_is_known_at(lowering, swept.at[d].high, site->parent))
      site = site->parent;
    tw_enter_site(lowering, site);
    swept.at[d].high = tw_state_end_plainly(lowering->facts, swept.at[d].high,
                                            window->node->stage->tensor->shape.at[d]);
    tw_enter_site(lowering, window->node->place);
    window->box.at[d] = tw_find_tiles(lowering->facts, window->box.at[d], swept.at[d].low,
                                      window->tiles[d]->factor);
    has_tiles = true;
  }
  return has_tiles;
}

/* Slides `region` again, by whole tiles, if the loops over them can then resume. `tiled` is the
 * region as it was before it slid. */
static void slide_by_tiles(Window window, const int *row_slides, TwNodeRegion tiled,
                           TwNodeRegion *region, TwIntervals *box) {
  TwIntervals swept = tw_list_copy(window.lowering->arena, region->kept);
  if (!count_tiles(&window, row_slides, swept))
    return;
  int *slides = tw_new_array(window.lowering->arena, int, window.loops.count);
  TwIntervals computed = slide(&window, 0, slides, &tiled);
  /* A loop that reuses no rows may move the first of them, and with that all tiles. */
  for (int i = 0; i < window.loops.count; i++)
    if ((slides[i] == REUSES_NOTHING) != (row_slides[i] == REUSES_NOTHING))
      return;
  for (int d = 0; d < computed.count; d++) {
    if (!window.tiles[d])
      continue;
    bool resumes = false;
    for (int i = 0; i < tiled.resumptions.count; i++)
      resumes |= tiled.resumptions.at[i].dimension == d;
    if (!resumes || tiled.fold > G_MAXINT32 / window.tiles[d]->factor)
      return;
    if (tiled.fold > 0 && tiled.folded_dimension == d)
      tiled.fold = round_to_ring(tiled.fold * window.tiles[d]->factor);
    computed.at[d] = swept.at[d];
  }
  if (region->fold > 0 && tiled.fold == 0)
    return;
  tiled.kept = region->kept;
  *region = tiled;
  *box = computed;
}

bool tw_slide_window(TwLowering *lowering, const TwStageNode *node, TwNodeRegion *region,
                     TwIntervals *box) {
  TwArena *arena = lowering->arena;
  Window window = {lowering, node, tw_merge_loops(lowering, node, *box), .box = *box};
  int first = 0;
  for (int i = 0; i < window.loops.count; i++) {
    if (!tw_loop_marks[get_loop(&window, i)->mark].is_concurrent)
      continue;
    if (!check_threads(&window, window.loops.at[i].site))
      return false;
    first = i + 1;
  }
  TwNodeRegion unslid = *region;
  int *slides = tw_new_array(lowering->arena, int, window.loops.count);
  window.is_mirrored = tw_find_mirrored(lowering, node, window.loops, *box);
  window.box = tw_mirror_box(arena, node, window.is_mirrored, *box);
  *box = tw_mirror_box(arena, node, window.is_mirrored, slide(&window, first, slides, region));
  region->kept = tw_mirror_box(arena, node, window.is_mirrored, region->kept);
  if (first == 0 && !window.is_mirrored)
    slide_by_tiles(window, slides, unslid, region, box);
  tw_enter_site(lowering, node->place);
  return true;
}
