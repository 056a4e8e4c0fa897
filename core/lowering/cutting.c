/* Each axis of the intrinsic gets one loop of the nest, or none. Those loops move innermost, and
 * one that is too long for its axis is split. For an intrinsic of up to 16 × 16 elements:
 *
 *   for y < 3:                          for y < 3:
 *     for x in 2..40:                     for xo < 3:
 *       for c < 16:  P[y, x, c] = 0         call zero(n = min(16, 38 - 16 * xo), m = 16, &P[y, 16 *
 * xo + 2, 0])
 *
 * A loop can move if no other loop's range, and no test, depends on it. The choices are tried from
 * the one that does the most in a call, and the matcher judges each. */
#include "core/lowering/cutting.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/intrinsics/description.h"
#include "core/intrinsics/match.h"
#include "core/ir/walk.h"
#include "core/lowering/ranges.h"

enum { MOST_MOVABLE = 6, MOST_TRIED = 12, MOST_SHORT_LENGTHS = 8 };
enum { LONGEST_STEPPED = 256, LONGEST_CUT = 1 << 16 };
enum { NO_LOOP = -1 };

typedef struct {
  int *levels; /* for each axis */
  double merit;
} LoopChoice;

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  TwFlatNest nest; /* its loops have their bounds */
  TwRegion region;
  int axis_count;
  int64_t *longest; /* for each axis */
  TwInts movable;   /* levels, innermost first */
  TW_LIST(LoopChoice) cuts;
  TwFlatNest tile; /* of the cut that is being tried */
  GError *error;
} NestCutter;

static int64_t *new_lengths(TwArena *arena, int count) {
  int64_t *lengths = tw_new_array(arena, int64_t, count + 1);
  for (int i = 0; i < count; i++)
    lengths[i] = TW_LENGTH_OPEN;
  return lengths;
}

bool tw_intrinsic_takes_any_tile(TwArena *arena, const TwIntrinsic *intrinsic) {
  for (int i = 0; i < intrinsic->demands.count; i++)
    if (intrinsic->demands.at[i].align > tw_type_size(intrinsic->demands.at[i].tensor->type))
      return false;
  int count = tw_stage_count_axes(tw_intrinsic_get_stage(intrinsic));
  for (int i = 0; i < count; i++) {
    int64_t *lengths = new_lengths(arena, count);
    int64_t longest = tw_axis_find_length(arena, intrinsic, i, 0);
    for (lengths[i] = 1; lengths[i] <= MIN(longest, MOST_SHORT_LENGTHS); lengths[i]++)
      if (!tw_lengths_fit(arena, intrinsic, lengths))
        return false;
  }
  return true;
}

bool tw_leaves_loops(TwArena *arena, const TwStmt *stmt) {
  TwStmts calls = tw_stmt_list(arena, stmt, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++)
    if (calls.at[i]->call.when)
      return true;
  return false;
}

/* Simplifies each loop and finds its bound, and takes off what only suits a store. False if the
 * nest never runs. */
static bool measure_loops(TwFacts *facts, TwFlatNest *nest) {
  int depth = tw_facts_depth(facts);
  bool may_run = true;
  for (int i = 0; may_run && i < nest->loops.count; i++) {
    const TwFor *old = &nest->loops.at[i]->loop;
    TwFor loop = {old->var, tw_simplify(facts, old->begin),
                  .mark = old->mark == TW_LOOP_PARALLEL ? old->mark : TW_LOOP_SERIAL};
    loop.end = tw_simplify_end(facts, loop.begin, old->end);
    may_run = !tw_find_loop_bound(facts, &loop, true) || loop.bound > 0;
    *nest = tw_flat_nest_with_loop(tw_facts_get_arena(facts), *nest, i, loop);
    tw_facts_enter(facts, nest->loops.at[i]);
  }
  tw_facts_drop_to(facts, depth);
  return may_run;
}

static bool can_move(TwFlatNest nest, int level) {
  const TwFor *loop = &nest.loops.at[level]->loop;
  for (int i = level + 1; i < nest.loops.count; i++)
    if (tw_expr_uses_var(nest.loops.at[i]->loop.begin, loop->var) ||
        tw_expr_uses_var(nest.loops.at[i]->loop.end, loop->var))
      return false;
  return loop->mark != TW_LOOP_PARALLEL && loop->bound != 1 &&
         !tw_exprs_use_var(nest.tests, loop->var);
}

static const TwFor *get_loop(const NestCutter *cutter, int level) {
  return &cutter->nest.loops.at[level]->loop;
}

/* The elements in a call; less than 1 if the last axis is unlikely to be contiguous as it must. */
static double rate(const NestCutter *cutter, const int *levels) {
  double points = 1;
  for (int i = 0; i < cutter->axis_count; i++) {
    int64_t bound = levels[i] == NO_LOOP ? 1 : get_loop(cutter, levels[i])->bound;
    points *= (double)MAX(bound > 0 ? MIN(bound, cutter->longest[i]) : cutter->longest[i], 1);
  }
  const TwIntrinsic *intrinsic = cutter->region.intrinsic;
  TwExprs indices = cutter->nest.store->store.indices;
  int last = cutter->axis_count > 0 ? levels[cutter->axis_count - 1] : NO_LOOP;
  int dimension = indices.count - 1;
  while (dimension > 0 &&
         tw_expr_equals_int(cutter->nest.store->store.buffer->shape.at[dimension], 1))
    dimension--;
  bool is_likely = last == NO_LOOP || dimension < 0 ||
                   intrinsic->demands.at[intrinsic->demands.count - 1].strided ||
                   tw_expr_uses_var(indices.at[dimension], get_loop(cutter, last)->var);
  return is_likely ? points : 1 - 1 / points;
}

/* From the last axis and the innermost loop, so that the plain reading wins a tie. */
static void list_cuts(NestCutter *cutter, int *levels, int axis) {
  if (axis < 0) {
    int *own = tw_arena_copy(cutter->arena, levels, sizeof *levels * (cutter->axis_count + 1));
    tw_append(cutter->arena, &cutter->cuts, (LoopChoice){own, rate(cutter, own)});
    return;
  }
  for (int i = 0; i <= cutter->movable.count; i++) {
    levels[axis] = i < cutter->movable.count ? cutter->movable.at[i] : NO_LOOP;
    bool is_free = true;
    for (int j = axis + 1; levels[axis] != NO_LOOP && j < cutter->axis_count; j++)
      is_free &= levels[j] != levels[axis];
    if (is_free)
      list_cuts(cutter, levels, axis - 1);
  }
}

static int compare_cuts(const void *a, const void *b, void *data) {
  double excess = ((const LoopChoice *)b)->merit - ((const LoopChoice *)a)->merit;
  return (excess > 0) - (excess < 0);
}

static bool fits(const NestCutter *cutter, const int64_t *lengths) {
  return tw_lengths_fit(cutter->arena, cutter->region.intrinsic, lengths);
}

/* Makes an axis as long as the others let it be, up to `whole`. If no length fits it gets `whole`,
 * so that the matcher says why. */
static void stretch(const NestCutter *cutter, int64_t *lengths, int axis, int64_t whole) {
  lengths[axis] = whole;
  if (fits(cutter, lengths))
    return;
  lengths[axis] = tw_axis_find_length(cutter->arena, cutter->region.intrinsic, axis,
                                      whole == TW_LENGTH_ANY ? LONGEST_CUT : whole);
  while (lengths[axis] > 0 && !fits(cutter, lengths))
    lengths[axis] = lengths[axis] > LONGEST_STEPPED ? lengths[axis] / 2 : lengths[axis] - 1;
  lengths[axis] = lengths[axis] > 0 ? lengths[axis] : whole;
}

/* A limit such as n * m <= 256 goes to the last axes first, and leaves the others their least. */
static const int64_t *choose_lengths(const NestCutter *cutter, LoopChoice cut) {
  int count = cutter->axis_count;
  int64_t *wholes = new_lengths(cutter->arena, count), *lengths = new_lengths(cutter->arena, count);
  bool is_bounded = true;
  for (int i = 0; i < count; i++) {
    wholes[i] = cut.levels[i] == NO_LOOP ? 1 : get_loop(cutter, cut.levels[i])->bound;
    is_bounded &= wholes[i] != TW_LENGTH_ANY;
  }
  if (is_bounded && fits(cutter, wholes))
    return wholes;
  for (int i = 0; i < count; i++)
    for (lengths[i] = 1; lengths[i] < cutter->longest[i] && !fits(cutter, lengths);)
      lengths[i]++;
  for (int i = count - 1; i >= 0; i--)
    stretch(cutter, lengths, i, wholes[i]);
  return lengths;
}

/* Leaves one tile of `loop` in it, and returns the loop over the tiles. */
static const TwStmt *split(NestCutter *cutter, TwOrigin origin, TwFor *loop, int64_t length) {
  TwArena *arena = cutter->arena;
  origin.loop = tw_arena_printf(arena, "%s_tile", loop->var->name);
  TwFor outer = {tw_var_new(arena, origin.loop, TW_INDEX), tw_int(arena, 0),
                 tw_ceil_div(arena, loop->end, length),
                 .bound = (loop->bound + length - 1) / length};
  const TwExpr *start = tw_scale(arena, tw_var(arena, outer.var), length);
  cutter->tile.store = tw_stmt_replace(arena, cutter->tile.store, loop->var,
                                       tw_add(arena, start, tw_var(arena, loop->var)));
  loop->end = tw_min(arena, tw_int(arena, length), tw_sub(arena, loop->end, start));
  loop->bound = length;
  return tw_for(arena, origin, outer, NULL);
}

static const TwStmt *call_for_tile(TwFacts *facts, TwFlatNest outer, void *data) {
  NestCutter *cutter = data;
  TwRegion region = cutter->region;
  region.loops = tw_flat_nest_build_tile(facts, cutter->tile);
  return tw_stmt_is_empty(region.loops)
             ? region.loops
             : tw_tensorize_region(facts, &region, cutter->error ? NULL : &cutter->error);
}

static int find_axis(const NestCutter *cutter, LoopChoice cut, int level) {
  int axis = cutter->axis_count - 1;
  while (axis >= 0 && cut.levels[axis] != level)
    axis--;
  return axis;
}

static const TwStmt *try_cut(NestCutter *cutter, LoopChoice cut) {
  TwArena *arena = cutter->arena;
  const int64_t *lengths = choose_lengths(cutter, cut);
  TwFlatNest nest = cutter->nest;
  TwFlatNest outer = {.tests = nest.tests, .store = nest.store};
  for (int level = 0; level < nest.loops.count; level++) {
    if (find_axis(cutter, cut, level) >= 0)
      nest = tw_flat_nest_shift(arena, nest, level);
    else
      tw_append(arena, &outer.loops, nest.loops.at[level]);
  }
  cutter->tile = (TwFlatNest){.store = nest.store};
  for (int i = 0; i < cutter->axis_count; i++) {
    if (cut.levels[i] == NO_LOOP)
      continue;
    const TwStmt *stmt = nest.loops.at[cut.levels[i]];
    TwFor loop = stmt->loop;
    if (lengths[i] != loop.bound)
      tw_append(arena, &outer.loops, split(cutter, stmt->origin, &loop, lengths[i]));
    tw_append(arena, &cutter->tile.loops, tw_for(arena, stmt->origin, loop, NULL));
  }
  return tw_flat_nest_build(cutter->facts, outer, call_for_tile, cutter);
}

/* Other loops cannot mend a difference in what is computed, or in where the buffers are. */
static bool is_hopeless(const GError *error) {
  const TwMismatch *mismatch = tw_error_get_mismatch(error);
  return !mismatch || mismatch->difference == TW_DIFFERENCE_OPERATOR ||
         mismatch->difference == TW_DIFFERENCE_TYPE || mismatch->difference == TW_DIFFERENCE_MEMORY;
}

const TwStmt *tw_cut_into_calls(TwFacts *facts, TwFlatNest nest, TwRegion region, GError **error) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (!measure_loops(facts, &nest))
    return tw_block(arena, (TwStmts){0});
  int count = tw_intrinsic_get_stage(region.intrinsic)->axes.count;
  NestCutter cutter = {facts, arena, nest, region, count, .longest = new_lengths(arena, count)};
  for (int i = 0; i < count; i++)
    cutter.longest[i] = tw_axis_find_length(arena, region.intrinsic, i, 0);
  for (int level = nest.loops.count - 1; level >= 0 && cutter.movable.count < MOST_MOVABLE; level--)
    if (can_move(nest, level))
      tw_append(arena, &cutter.movable, level);
  list_cuts(&cutter, tw_new_array(arena, int, count + 1), count - 1);
  g_qsort_with_data(cutter.cuts.at, cutter.cuts.count, sizeof(LoopChoice), compare_cuts, NULL);

  const TwStmt *best = NULL;
  for (int i = 0; i < MIN(cutter.cuts.count, MOST_TRIED); i++) {
    const TwStmt *calls = try_cut(&cutter, cutter.cuts.at[i]);
    bool is_whole = calls && !tw_leaves_loops(arena, calls);
    best = is_whole || !best ? calls : best;
    if (is_whole || (!best && is_hopeless(cutter.error)))
      break;
  }
  if (best)
    g_clear_error(&cutter.error);
  else
    g_propagate_error(error, cutter.error);
  return best;
}
