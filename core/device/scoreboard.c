/* Each dimension is judged by itself, from the lowest and highest index of each use. For a panel
 *
 *   for t: load(&As[0, 16 * t], 16 × 16)
 *
 * the rows are one cell, and the columns have cells of 16, so the call leaves its number in slot t.
 *
 *   A use of the columns…     waits for
 *   16 * k to 16 * k + 15     slot k
 *   32 * k to 32 * k + 31     slot k, since the cells are then made 32 wide: t / 2
 *   x to x + 15               the slots from (x + 15) / 16 down to x / 16
 *   0 to n - 1, or from data  the one slot that is left when the dimension is not cut
 *
 * Leaving a dimension out, or giving several cells one slot, only makes a wait longer. */
#include "core/device/scoreboard.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

enum { MOST_SLOTS = 1024, SLOTS_OF_UNBOUNDED = 32, MOST_CELLS_IN_TURN = 64 };
static const int64_t WIDEST_CELL = INT64_C(1) << 24;

/* The indices of a use along one dimension, over all that happens at and inside `spot`. */
typedef struct {
  const TwSpot *spot;
  const TwExpr *low;
  const TwExpr *high;
  int64_t width; /* which high - low + 1 never exceeds */
} Swath;
typedef TW_LIST(Swath) Swaths;

/* Index x is in cell (x + shift) / width. */
typedef struct {
  int64_t width;
  int64_t shift;
} Grid;

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  int depth; /* of the function's own facts */
  const TwFunc *func;
  int64_t slots_left;
} Scoring;

void tw_facts_enter_spot(TwFacts *facts, const TwSpot *spot) {
  if (!spot->parent)
    return;
  tw_facts_enter_spot(facts, spot->parent);
  if (spot->parent->range)
    tw_facts_enter(facts, spot->parent->range);
  else
    tw_facts_assume(facts, spot->entry);
}

static TwFacts *go_to(const Scoring *scoring, const TwSpot *spot) {
  tw_facts_drop_to(scoring->facts, scoring->depth);
  tw_facts_enter_spot(scoring->facts, spot);
  return scoring->facts;
}

/* False unless its ends are affine, and a bounded distance apart. */
static bool measure(const Scoring *scoring, const TwUse *use, int dimension, const TwSpot *spot,
                    Swath *swath) {
  TwArena *arena = scoring->arena;
  TwFacts *facts = go_to(scoring, spot);
  TwStmts inside = {0};
  for (int i = spot->loops.count; i < use->spot->loops.count; i++)
    tw_append(arena, &inside, use->spot->loops.at[i]->range);
  for (int i = 0; i < use->ranges.count; i++)
    tw_append(arena, &inside, use->ranges.at[i]);
  const TwExpr *index = use->indices.at[dimension];
  if (!tw_is_about_indices(index))
    return false;
  *swath = (Swath){spot, tw_bound_over_loops(facts, index, inside, false),
                   .high = tw_bound_over_loops(facts, index, inside, true)};
  if (!swath->low || !swath->high ||
      !tw_is_affine_in_loops(scoring->func, spot->loops, swath->low) ||
      !tw_facts_upper_bound(facts, tw_sub(arena, swath->high, swath->low), &swath->width) ||
      swath->width >= WIDEST_CELL)
    return false;
  swath->width = MAX(swath->width + 1, 1);
  if (!tw_is_affine_in_loops(scoring->func, spot->loops, swath->high))
    swath->high = tw_offset(arena, swath->low, swath->width - 1);
  return true;
}

static const TwExpr *find_cell(const Scoring *scoring, Grid grid, const TwExpr *index) {
  return tw_floor_div(scoring->arena, tw_offset(scoring->arena, index, grid.shift), grid.width);
}

static bool is_in_one_cell(const Scoring *scoring, Grid grid, Swath swath) {
  TwFacts *facts = go_to(scoring, swath.spot);
  return swath.width == 1 || tw_facts_prove_le(facts, find_cell(scoring, grid, swath.high),
                                               find_cell(scoring, grid, swath.low));
}

static bool are_in_one_cell(const Scoring *scoring, Grid grid, Swaths swaths) {
  for (int i = 0; i < swaths.count; i++)
    if (!is_in_one_cell(scoring, grid, swaths.at[i]))
      return false;
  return true;
}

/* Cells of the given width, of which one starts where `swath` does if its variables are 0. */
static Grid align_grid(const Scoring *scoring, int64_t width, Swath swath) {
  int64_t start = tw_linear_from_expr(scoring->arena, swath.low).constant;
  return (Grid){width, (width - start % width) % width};
}

/* A cell is as wide as a call, or as the step from one to the next if there are gaps. */
static Grid fit_grid(const Scoring *scoring, Swaths calls) {
  int64_t width = 1, step = 0;
  for (int i = 0; i < calls.count; i++) {
    TwLinear low = tw_linear_from_expr(scoring->arena, calls.at[i].low);
    width = MAX(width, calls.at[i].width);
    for (int j = 0; j < low.terms.count; j++)
      step = tw_int_gcd(step, ABS(low.terms.at[j].factor));
  }
  return align_grid(scoring, step < WIDEST_CELL ? MAX(width, step) : width, calls.at[0]);
}

static const TwExpr *simplify_cell(const Scoring *scoring, Grid grid, const TwSpot *spot,
                                   const TwExpr *index) {
  return tw_simplify(go_to(scoring, spot), find_cell(scoring, grid, index));
}

/* The cells in which a call that meets `own` may start. It may widen the grid. */
static TwCellRange find_cells(const Scoring *scoring, Grid *grid, Swath own, Swaths calls) {
  TwArena *arena = scoring->arena;
  bool are_aligned = are_in_one_cell(scoring, *grid, calls);
  bool is_single = are_aligned && is_in_one_cell(scoring, *grid, own);
  Grid wider = align_grid(scoring, (own.width + grid->width - 1) / grid->width * grid->width, own);
  if (!is_single && is_in_one_cell(scoring, wider, own) && are_in_one_cell(scoring, wider, calls)) {
    *grid = wider;
    is_single = are_aligned = true;
  }
  const TwExpr *reach = are_aligned ? own.low : tw_offset(arena, own.low, 1 - grid->width);
  const TwExpr *first = simplify_cell(scoring, *grid, own.spot, reach);
  if (is_single)
    return (TwCellRange){.first = first, .last = first};
  return (TwCellRange){.first = first, .last = simplify_cell(scoring, *grid, own.spot, own.high)};
}

static int64_t count_slots(const Scoring *scoring, Grid grid, const TwExpr *extent) {
  int64_t most = 0;
  tw_facts_drop_to(scoring->facts, scoring->depth);
  bool is_bounded = tw_facts_upper_bound(scoring->facts, extent, &most);
  return MIN(is_bounded ? (most - 1 + grid.shift) / grid.width + 1 : SLOTS_OF_UNBOUNDED,
             scoring->slots_left);
}

/* Adds the dimension to the wait's cells, if it tells some calls from others. */
static void cut_dimension(Scoring *scoring, TwPlannedWait *wait, const TwUse *use, int dimension) {
  TwArena *arena = scoring->arena;
  Swaths calls = {0};
  Swath own;
  bool differ = false;
  for (int i = 0; i < wait->deposits.count; i++) {
    const TwUse *call = wait->deposits.at[i].use;
    if (!measure(scoring, call, dimension, call->spot, &own))
      return;
    tw_append(arena, &calls, own);
    differ |=
        !tw_is_of_parameters(scoring->func, own.low) || !tw_expr_equal(own.low, calls.at[0].low);
  }
  if (!differ || !measure(scoring, use, dimension, wait->spot, &own))
    return;
  Grid grid = fit_grid(scoring, calls);
  TwCellRange cells = find_cells(scoring, &grid, own, calls);
  cells.slots = count_slots(scoring, grid, use->extents.at[dimension]);
  int64_t in_turn = cells.first == cells.last ? 1 : (own.width + grid.width - 1) / grid.width;
  if (in_turn >= MIN(cells.slots, MOST_CELLS_IN_TURN))
    return;
  scoring->slots_left /= cells.slots;
  /* A cell before the first would wrap round to the last, and so wait for all. */
  bool is_clamped = cells.first != cells.last;
  const TwExpr *zero = tw_int(arena, 0);
  if (is_clamped) {
    cells.first = tw_simplify(go_to(scoring, own.spot), tw_max(arena, cells.first, zero));
    cells.last = tw_simplify(scoring->facts, tw_max(arena, cells.last, zero));
  }
  tw_append(arena, &wait->cells, cells);
  for (int i = 0; i < calls.count; i++) {
    const TwExpr *cell = find_cell(scoring, grid, calls.at[i].low);
    TwFacts *facts = go_to(scoring, calls.at[i].spot);
    tw_append(arena, &wait->deposits.at[i].cell,
              tw_simplify(facts, is_clamped ? tw_max(arena, cell, zero) : cell));
  }
}

static bool has_call_outside(const TwSpot *spot, const TwSpot *spared) {
  if (spot == spared)
    return false;
  for (int i = 0; i < spot->children.count; i++)
    if (has_call_outside(spot->children.at[i], spared))
      return true;
  return spot->stmt && spot->stmt->kind == TW_STMT_CALL;
}

/* The innermost spot, at or around `spot`, before which a wait may stand. The processor's unrolled
 * loops are one tile, whose code is best left straight. */
static const TwSpot *find_room(const TwSpot *spot) {
  const TwSpot *room = spot;
  for (; spot->parent && spot->parent->stmt; spot = spot->parent) {
    const TwStmt *around = spot->parent->stmt;
    TwLoopMarkInfo mark = tw_loop_marks[spot->parent->range ? around->loop.mark : TW_LOOP_SERIAL];
    if (around->kind == TW_STMT_CALL || mark.is_concurrent ||
        (mark.is_expanded && !has_call_outside(spot->parent, NULL)))
      room = spot->parent;
  }
  return room;
}

/* Whether anything that is worth overlapping may run between the start of its parent and `spot`. */
static bool follows_work(const TwSpot *spot, const char *stage) {
  const TwSpot *parent = spot->parent;
  for (int i = 0; parent->children.at[i] != spot; i++)
    if (has_call_outside(parent->children.at[i], NULL) ||
        g_strcmp0(parent->children.at[i]->stmt->origin.stage, stage) != 0)
      return true;
  return false;
}

static bool changes_in(const TwPlannedWait *wait, const TwSpot *loop) {
  for (int i = 0; i < wait->deposits.count; i++)
    if (tw_spot_holds(loop, wait->deposits.at[i].use->spot))
      return true;
  for (int i = 0; i < wait->cells.count; i++)
    if (tw_exprs_use_var(TW_EXPRS(wait->cells.at[i].first, wait->cells.at[i].last),
                         loop->range->loop.var))
      return true;
  return false;
}

/* A wait leaves the loops in which only its first run would do anything, unless it would then hold
 * up other work. */
static const TwSpot *hoist(const TwPlannedWait *wait, const TwSpot *room) {
  const TwSpot *best = room;
  bool is_guarded = false;
  for (const TwSpot *spot = room; spot->parent->stmt && !follows_work(spot, wait->origin.stage);
       spot = spot->parent) {
    const TwSpot *parent = spot->parent;
    is_guarded |= parent->stmt->kind == TW_STMT_IF;
    if (parent->range &&
        (changes_in(wait, parent) || (is_guarded && has_call_outside(parent, room))))
      break;
    best = parent->range ? parent : best;
  }
  return best;
}

static TwPlannedWait start_wait(TwArena *arena, const TwSpot *spot, TwUses calls) {
  const TwStmt *cause = spot->stmt ? spot->stmt : calls.at[calls.count - 1]->spot->stmt;
  TwPlannedWait wait = {find_room(spot), .origin = cause->origin};
  wait.origin.loop = NULL;
  for (int i = 0; i < calls.count; i++)
    tw_append(arena, &wait.deposits, (TwDeposit){.use = calls.at[i]});
  return wait;
}

TwPlannedWait tw_wait_for_elements(TwFacts *facts, const TwFunc *func, const TwUse *use,
                                   TwUses calls) {
  Scoring scoring = {tw_facts_get_arena(facts), facts, tw_facts_depth(facts), func, MOST_SLOTS};
  TwPlannedWait wait = start_wait(scoring.arena, use->spot, calls);
  for (int d = 0; d < use->indices.count; d++)
    cut_dimension(&scoring, &wait, use, d);
  tw_facts_drop_to(facts, scoring.depth);
  wait.spot = tw_spot_before(scoring.arena, hoist(&wait, wait.spot));
  return wait;
}

TwPlannedWait tw_wait_for_calls(TwArena *arena, const TwSpot *spot, TwUses calls) {
  TwPlannedWait wait = start_wait(arena, spot, calls);
  wait.spot = tw_spot_before(arena, hoist(&wait, wait.spot));
  return wait;
}
