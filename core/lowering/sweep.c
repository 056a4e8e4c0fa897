/* Bounds an index over all that a reader does inside a place. The movers are the reader's axes,
 * counted from the start of its region, and then the loops out to the place. They are taken out of
 * the index one by one, each by its range. Axes go first, which keeps the ends of short tiles.
 *
 * Guards narrow those ranges. With i in [8 * o, 8 * o + 7] and j in [0, n - 1], the guard j <= i
 * first narrows i to start at j. What is left of it once i is gone, j <= 8 * o + 7, narrows j. What
 * is left in the end is a test at the place. */
#include "core/analysis/bends.h"
#include "core/analysis/data-range.h"
#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/lowering/needs.h"
#include "core/lowering/phases.h"

/* Data that can move an index further than this is taken to reach everywhere. */
enum { WIDEST_WINDOW = 1 << 16 };
/* Each mover can double a bound that follows the branches of a `select`. */
enum { MOST_BRANCHING_NODES = 300 };
enum { MOST_UNFOLDED_NODES = 100, MOST_BENDS = 48, BENDS_KEPT = 12 };

const TwExpr *tw_reader_sweep_specialize(const TwReaderSweep *sweep, const TwExpr *expr) {
  if (sweep->reader_box < 0 || !expr)
    return expr;
  return tw_in_box(sweep->lowering->arena, tw_get_region(sweep->lowering, sweep->reader), expr,
                   sweep->reader_box);
}

static void add_mover(TwReaderSweep *sweep, const TwVar *var, TwInterval range) {
  range = (TwInterval){tw_reader_sweep_specialize(sweep, range.low),
                       tw_reader_sweep_specialize(sweep, range.high)};
  tw_append(sweep->lowering->arena, &sweep->movers, (TwMover){var, range});
}

TwReaderSweep tw_reader_sweep_start(TwLowering *lowering, const TwStageNode *reader, int reader_box,
                                    const TwSite *place) {
  TwArena *arena = lowering->arena;
  TwReaderSweep sweep = {lowering, reader, place, .reader_box = reader_box};
  const TwSite *body = tw_stage_node_get_body(reader);
  TwIntervals ranges = tw_find_axis_ranges(lowering, reader, place);
  tw_enter_site(lowering, body);
  for (int i = 0; i < ranges.count; i++) {
    const TwVar *offset = tw_var_new(arena, reader->stage->roots.at[i]->name, TW_INDEX);
    const TwExpr *coordinate = tw_offset_to_coordinate(
        arena, reader->stage, tw_get_region(lowering, reader), i, tw_var(arena, offset));
    tw_append(arena, &sweep.coordinates, tw_reader_sweep_specialize(&sweep, coordinate));
    tw_facts_enter_loop(lowering->facts, offset, tw_int(arena, 0), NULL);
    add_mover(&sweep, offset, ranges.at[i]);
  }
  for (const TwSite *site = body; site != place; site = site->parent) {
    const TwSiteHeader *header = tw_get_header(lowering, site);
    const TwFor *loops[] = {&header->loop, &header->boxes};
    for (size_t i = 0; i < G_N_ELEMENTS(loops); i++)
      if (loops[i]->var)
        add_mover(&sweep, loops[i]->var,
                  (TwInterval){loops[i]->begin, tw_offset(arena, loops[i]->end, -1)});
  }
  return sweep;
}

static const TwExpr *restate(const TwReaderSweep *sweep, const TwExpr *expr) {
  return tw_expr_substitute(sweep->lowering->arena, tw_reader_sweep_specialize(sweep, expr),
                            sweep->reader->stage->roots, sweep->coordinates);
}

/* Under `i == 0 or j == 0`, with i fixed at the place, j is 0 in every visit but one. */
static TwInterval narrow_mover(const TwReaderSweep *sweep, int index, TwInterval range,
                               const TwExpr *guard) {
  TwArena *arena = sweep->lowering->arena;
  const TwVar *var = sweep->movers.at[index].var;
  TwExprs cases = tw_operands(arena, guard, TW_OP_OR), own = {0}, others = {0};
  for (int i = 0; i < cases.count; i++)
    tw_append(arena, tw_expr_uses_var(cases.at[i], var) ? &own : &others, cases.at[i]);
  if (own.count != 1 || others.count == 0 || !range.low || !range.high)
    return tw_narrow_range(arena, range, var, guard);
  const TwExpr *is_whole = tw_join_operands(arena, others, TW_OP_OR);
  for (int i = index + 1; is_whole && i < sweep->movers.count; i++)
    is_whole = tw_weaken_over(sweep->lowering->facts, is_whole, sweep->movers.at[i].var,
                              sweep->movers.at[i].range);
  if (!is_whole || tw_is_known_at(sweep->lowering, is_whole, sweep->lowering->placement->root))
    return range;
  TwInterval part = tw_narrow_range(arena, range, var, own.at[0]);
  return (TwInterval){
      part.low == range.low ? range.low : tw_select(arena, is_whole, range.low, part.low),
      part.high == range.high ? range.high : tw_select(arena, is_whole, range.high, part.high)};
}

TwReaderSweep tw_reader_sweep_narrow(const TwReaderSweep *sweep, TwExprs guards) {
  TwArena *arena = sweep->lowering->arena;
  TwReaderSweep narrow = *sweep;
  if (guards.count == 0)
    return narrow;
  narrow.movers = tw_list_copy(arena, sweep->movers);
  for (int i = 0; i < guards.count; i++) {
    const TwExpr *guard = restate(sweep, guards.at[i]);
    for (int j = 0; guard && j < sweep->movers.count; j++) {
      TwMover mover = sweep->movers.at[j];
      if (!tw_expr_equal(mover.range.low, mover.range.high))
        narrow.movers.at[j].range = narrow_mover(sweep, j, narrow.movers.at[j].range, guard);
      guard = tw_weaken_over(sweep->lowering->facts, guard, mover.var, mover.range);
    }
    if (guard)
      tw_append(arena, &narrow.entry_tests, guard);
  }
  return narrow;
}

static const TwExpr *bound_end(const TwReaderSweep *sweep, const TwExpr *end, bool has_branches,
                               bool upper) {
  for (int i = 0; end && i < sweep->movers.count; i++) {
    TwMover mover = sweep->movers.at[i];
    if (tw_expr_uses_var(end, mover.var))
      end = (has_branches ? tw_bound_branches_over : tw_bound_by_cases)(
          sweep->lowering->facts, end, mover.var, mover.range, upper);
    if (end && has_branches &&
        tw_expr_count_nodes(end, MOST_BRANCHING_NODES) > MOST_BRANCHING_NODES)
      return NULL;
  }
  return end;
}

/* All that is computed for a region inherits its ends, so very intricate ones are given some slack.
 * One that has no plainer part stays, since the whole tensor could be far more work. */
static const TwExpr *bound_region(const TwReaderSweep *sweep, const TwExpr *end, bool has_branches,
                                  bool upper) {
  end = bound_end(sweep, end, has_branches, upper);
  if (!end || tw_count_bends(end) <= MOST_BENDS)
    return end;
  const TwExpr *plainer = tw_straighten_bound(sweep->lowering->arena, end, upper, BENDS_KEPT);
  return plainer ? plainer : end;
}

/* Whether the range is narrow, or as wide as a size says while it moves with the loops. */
static bool is_window(TwLowering *lowering, TwInterval range) {
  const TwSite *root = lowering->placement->root;
  int64_t width = 0;
  if (tw_facts_upper_bound(lowering->facts, tw_sub(lowering->arena, range.high, range.low), &width))
    return width <= WIDEST_WINDOW;
  return !tw_expr_has_constant_beyond(range.low, WIDEST_WINDOW) &&
         !tw_expr_has_constant_beyond(range.high, WIDEST_WINDOW) &&
         !tw_is_known_at(lowering, range.low, root) && !tw_is_known_at(lowering, range.high, root);
}

const TwExpr *tw_unfold_index(TwLowering *lowering, const TwExpr *index) {
  const TwExpr *unfolded =
      tw_unfold_loads(lowering->arena, lowering->plan->kernel, index, MOST_UNFOLDED_NODES);
  return tw_expr_count_nodes(unfolded, MOST_UNFOLDED_NODES) <= MOST_UNFOLDED_NODES ? unfolded
                                                                                   : index;
}

static TwInterval bound_data(const TwReaderSweep *sweep, const TwExpr *index) {
  TwLowering *lowering = sweep->lowering;
  if (lowering->tightness == TW_TIGHT_NOWHERE ||
      tw_expr_count_nodes(index, TW_MAX_INDEX_NODES) > TW_MAX_INDEX_NODES)
    return (TwInterval){0};
  TwInterval range =
      tw_bound_over_data(lowering->facts, restate(sweep, tw_unfold_index(lowering, index)));
  if (!range.low || !range.high || !is_window(lowering, range))
    return (TwInterval){0};
  lowering->has_tightened = true;
  return range;
}

TwInterval tw_reader_sweep_bound(const TwReaderSweep *sweep, const TwExpr *index) {
  const TwExpr *affine = tw_is_about_indices(index) ? restate(sweep, index) : NULL;
  TwInterval range = affine ? (TwInterval){affine, affine} : bound_data(sweep, index);
  bool has_branches = affine && tw_expr_has_op(index, TW_OPS_CHOICE);
  return (TwInterval){bound_region(sweep, range.low, has_branches, false),
                      bound_region(sweep, range.high, has_branches, true)};
}

const TwExpr *tw_bound_read(TwLowering *lowering, const TwStageNode *reader, const TwExpr *index,
                            const TwSite *place, bool upper) {
  if (!tw_is_about_indices(index))
    return NULL;
  TwReaderSweep sweep = tw_reader_sweep_start(lowering, reader, -1, place);
  return bound_end(&sweep, restate(&sweep, index), false, upper);
}
