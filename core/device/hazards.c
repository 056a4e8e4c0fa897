/* A run of a spot is the values of the loops around it. For a call and a wait, a function gives the
 * first run of the wait that finishes each run of the call. In
 *
 *   for k:  load(As[(k + 1) % 2]) -> As_written[(k + 1) % 2]
 *           wait for As_written[k % 2]
 *
 * that is k -> k + 1. The load at k is next overwritten at k + 2, which is after that wait, so the
 * load needs no wait of its own. A call is also finished when a later one in its queue is.
 *
 * Pairs of runs that conflict are overestimated. Waits are underestimated: one under a test that is
 * not affine counts only for calls under that same test. An isl map that is NULL has spent its
 * budget, and then it counts as every conflict, or as no wait. */
#include "core/device/hazards.h"

#include "core/analysis/linear.h"
#include "core/analysis/point-maps.h"
#include "core/ir/walk.h"

#include <isl/set.h>
#include <isl/space.h>

enum { MOST_SPENT_BUDGETS = 2 }; /* on one call, about which no more is asked then */

/* What one wait does for one call. */
typedef struct {
  const TwSpot *call;
  const TwPlannedWait *wait;
  int deposits;   /* that the wait had then */
  bool is_direct; /* only the call's own tickets count, and not those of later calls */
  isl_map *first; /* from runs of the call to runs of the wait; may be NULL */
  isl_set *left;  /* the runs of the call that it does not finish */
  bool is_total;  /* there are none */
  int level;      /* how many loops have the same iteration at both */
} Finish;
typedef TW_LIST(const Finish *) Finishes;

typedef struct {
  Finishes finishes;
  int spent_budgets;
} CallRecord;

struct TwHazards {
  TwArena *arena;
  const TwFunc *func;
  TwFacts *facts;      /* of no assumptions, so that all maps have the same */
  isl_set *allowed;    /* the sizes */
  GHashTable *twins;   /* a variable, to that which stands for it in the earlier run */
  TwExprs products;    /* and other values of the parameters that are not affine */
  TwVars constants;    /* which stand for them */
  GHashTable *records; /* a call's spot, to its CallRecord */
};

static CallRecord *find_record(TwHazards *hazards, const TwSpot *call) {
  CallRecord *record = g_hash_table_lookup(hazards->records, call);
  if (!record) {
    record = tw_new(hazards->arena, CallRecord);
    g_hash_table_insert(hazards->records, (void *)call, record);
  }
  return record;
}

static const TwVar *find_twin(TwHazards *hazards, const TwVar *var) {
  const TwVar *twin = g_hash_table_lookup(hazards->twins, var);
  if (!twin) {
    twin = tw_clone(hazards->arena, TwVar, var);
    g_hash_table_insert(hazards->twins, (void *)var, (void *)twin);
  }
  return twin;
}

static const TwExpr *name_constant(TwHazards *hazards, const TwExpr *value) {
  int index = tw_exprs_find(hazards->products, value);
  if (index < 0) {
    index = hazards->products.count;
    tw_append(hazards->arena, &hazards->products, value);
    tw_append(hazards->arena, &hazards->constants, tw_var_new(hazards->arena, "given", TW_INDEX));
  }
  return tw_var(hazards->arena, hazards->constants.at[index]);
}

/* Two equal loads may run at different times, so each is a value of its own. */
static const TwExpr *name_parts(const TwExpr *expr, void *data) {
  TwHazards *hazards = data;
  int64_t divisor = 0;
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_EXTERN)
    return tw_var(hazards->arena, tw_var_new(hazards->arena, "data", expr->type));
  bool is_opaque =
      expr->op == TW_OP_CAST ||
      (expr->op == TW_OP_MUL && !tw_expr_is_int(expr->args.at[0], NULL) &&
       !tw_expr_is_int(expr->args.at[1], NULL)) ||
      (tw_op_is(expr->op, TW_OPS_DIVISION) && !tw_is_division_by_constant(expr, &divisor));
  return is_opaque && expr->type == TW_INDEX && tw_is_of_parameters(hazards->func, expr)
             ? name_constant(hazards, expr)
             : NULL;
}

static const TwExpr *name_twin(const TwExpr *expr, void *data) {
  TwHazards *hazards = data;
  if (expr->op != TW_OP_VAR || tw_is_of_parameters(hazards->func, expr))
    return NULL;
  return tw_var(hazards->arena, find_twin(hazards, expr->var));
}

static const TwExpr *as_earlier(TwHazards *hazards, const TwExpr *expr) {
  return tw_expr_rewrite(expr,
                         &(TwRewriter){hazards->arena, .before_expr = name_twin, .data = hazards});
}

static TwVars list_loop_vars(TwHazards *hazards, const TwSpot *spot, bool is_earlier) {
  TwVars vars = {0};
  for (int i = 0; spot && i < spot->loops.count; i++) {
    const TwVar *var = spot->loops.at[i]->range->loop.var;
    tw_append(hazards->arena, &vars, is_earlier ? find_twin(hazards, var) : var);
  }
  return vars;
}

/* With `must_be_exact`, it is empty if the condition is not affine. */
static isl_map *relate(TwHazards *hazards, const TwSpot *from, const TwSpot *to,
                       const TwExpr *condition, bool must_be_exact) {
  bool is_exact = true;
  condition = tw_expr_rewrite(
      condition, &(TwRewriter){hazards->arena, .before_expr = name_parts, .data = hazards});
  isl_map *map = tw_facts_relate(hazards->facts, condition, list_loop_vars(hazards, from, true),
                                 list_loop_vars(hazards, to, false), hazards->constants, &is_exact);
  return is_exact || !must_be_exact ? map : isl_map_subtract(map, isl_map_copy(map));
}

TwHazards *tw_hazards_new(TwArena *arena, const TwFunc *func) {
  TwHazards *hazards = tw_new(arena, TwHazards);
  TwFunc unassuming = *func;
  unassuming.assumptions = (TwExprs){0};
  *hazards =
      (TwHazards){arena, func, tw_facts_new_for_func(arena, &unassuming),
                  .twins = g_hash_table_new(NULL, NULL), .records = g_hash_table_new(NULL, NULL)};
  const TwExpr *allowed = tw_and_all(arena, func->assumptions);
  for (int i = 0; i < func->params.count; i++) {
    const TwVar *var = func->params.at[i].var;
    if (var && var->type == TW_INDEX)
      allowed =
          tw_and(arena, allowed, tw_binary(arena, TW_OP_GE, tw_var(arena, var), tw_int(arena, 0)));
  }
  hazards->allowed = isl_map_params(relate(hazards, NULL, NULL, allowed, false));
  return hazards;
}

static void free_finishes(void *call, void *record, void *data) {
  const Finishes *finishes = &((const CallRecord *)record)->finishes;
  for (int i = 0; i < finishes->count; i++) {
    isl_map_free(finishes->at[i]->first);
    isl_set_free(finishes->at[i]->left);
  }
}

void tw_hazards_free(TwHazards *hazards) {
  g_hash_table_foreach(hazards->records, free_finishes, NULL);
  g_hash_table_unref(hazards->records);
  g_hash_table_unref(hazards->twins);
  isl_set_free(hazards->allowed);
  tw_facts_free(hazards->facts);
}

static bool has_affine_entry(const TwHazards *hazards, const TwSpot *spot) {
  return !spot->entry || tw_is_affine_in_loops(hazards->func, spot->loops, spot->entry);
}

static const TwExpr *state_reach(const TwHazards *hazards, const TwSpot *spot, bool only_affine) {
  if (!spot->parent)
    return NULL;
  const TwExpr *outer = state_reach(hazards, spot->parent, only_affine);
  return only_affine && !has_affine_entry(hazards, spot)
             ? outer
             : tw_and(hazards->arena, outer, spot->entry);
}

/* Given a run of `call`, the affine tests around `spot` decide whether it runs, but only in the
 * same iteration of this many loops. G_MAXINT if they never do. */
static int count_loops_to_share(const TwHazards *hazards, const TwSpot *call, const TwSpot *spot) {
  while (spot->parent && has_affine_entry(hazards, spot))
    spot = spot->parent;
  if (!spot->parent)
    return 0;
  for (; call->parent; call = call->parent)
    if (call->parent == spot->parent && call->is_else == spot->is_else)
      return spot->loops.count;
  return G_MAXINT;
}

/* The pairs in which the run of `from` is the earlier, and the first `level` loops are at the same
 * iterations, but not the next that is around both. */
static isl_map *order_at(const TwHazards *hazards, const TwSpot *from, const TwSpot *to,
                         int level) {
  isl_space *space =
      isl_space_alloc(isl_set_get_ctx(hazards->allowed), 0, from->loops.count, to->loops.count);
  bool is_in_one_iteration = level == tw_spot_count_common_loops(from, to);
  if (is_in_one_iteration && from->order >= to->order)
    return isl_map_empty(space);
  isl_map *pairs = isl_map_universe(space);
  for (int i = 0; i < level; i++)
    pairs = isl_map_equate(pairs, isl_dim_in, i, isl_dim_out, i);
  return is_in_one_iteration ? pairs
                             : isl_map_order_lt(pairs, isl_dim_in, level, isl_dim_out, level);
}

static isl_map *order(const TwHazards *hazards, const TwSpot *from, const TwSpot *to,
                      int shared_loops) {
  int common = tw_spot_count_common_loops(from, to);
  isl_map *pairs = order_at(hazards, from, to, common);
  for (int level = shared_loops; level < common; level++)
    pairs = isl_map_union(pairs, order_at(hazards, from, to, level));
  return pairs;
}

/* That the call leaves its number in a cell that the wait reads. */
static const TwExpr *state_match(TwHazards *hazards, const TwPlannedWait *wait,
                                 const TwDeposit *deposit) {
  TwArena *arena = hazards->arena;
  const TwExpr *all =
      tw_and(arena, as_earlier(hazards, state_reach(hazards, deposit->use->spot, true)),
             state_reach(hazards, wait->spot, true));
  for (int d = 0; d < wait->cells.count; d++) {
    TwCellRange cells = wait->cells.at[d];
    const TwExpr *cell = as_earlier(hazards, deposit->cell.at[d]);
    all = tw_and(arena, all,
                 cells.first == cells.last
                     ? tw_binary(arena, TW_OP_EQ, cell, cells.first)
                     : tw_and(arena, tw_binary(arena, TW_OP_LE, cells.first, cell),
                              tw_binary(arena, TW_OP_LE, cell, cells.last)));
  }
  return all;
}

static isl_set *list_runs(TwHazards *hazards, const TwSpot *spot) {
  isl_map *runs = relate(hazards, NULL, spot, state_reach(hazards, spot, true), false);
  return isl_set_intersect_params(isl_map_range(runs), isl_set_copy(hazards->allowed));
}

/* Adds `more`, which it consumes, and takes its runs from `left`. That becomes NULL if the budget
 * is spent. */
static void extend(Finish *finish, isl_map *more, int level, isl_set **left) {
  if (isl_map_is_empty(more) == isl_bool_true) {
    isl_map_free(more);
    return;
  }
  more = isl_map_lexmin(more);
  *left = isl_set_subtract(*left, isl_map_domain(isl_map_copy(more)));
  finish->first = finish->first ? isl_map_union(finish->first, more) : more;
  if (!finish->first)
    *left = isl_set_free(*left);
  finish->level = MIN(finish->level, level);
  finish->is_total = isl_set_is_empty(*left) == isl_bool_true;
}

/* The nearest runs of the wait come first, and mostly leave nothing for the outer loops. */
static void extend_by_own(TwHazards *hazards, Finish *finish, const TwDeposit *deposit,
                          isl_set **left) {
  const TwSpot *call = finish->call, *spot = finish->wait->spot;
  isl_map *matches = relate(hazards, call, spot, state_match(hazards, finish->wait, deposit), true);
  int least = count_loops_to_share(hazards, call, spot);
  for (int level = tw_spot_count_common_loops(call, spot);
       level >= least && *left && !finish->is_total; level--) {
    isl_map *pairs = isl_map_intersect(isl_map_copy(matches), order_at(hazards, call, spot, level));
    extend(finish, finish->first ? isl_map_intersect_domain(pairs, isl_set_copy(*left)) : pairs,
           level, left);
  }
  isl_map_free(matches);
}

static const Finish *find_finish(TwHazards *hazards, const TwSpot *call, const TwPlannedWait *wait,
                                 bool is_direct);

static void extend_by_later(TwHazards *hazards, Finish *finish, const TwSpot *later,
                            isl_set **left) {
  const TwSpot *call = finish->call;
  int level = tw_spot_count_common_loops(call, later);
  if (later->order <= call->order || count_loops_to_share(hazards, call, later) > level)
    return;
  const Finish *of_later = find_finish(hazards, later, finish->wait, true);
  isl_ctx_reset_operations(isl_set_get_ctx(hazards->allowed));
  if (!of_later->first)
    return;
  isl_map *link =
      isl_map_intersect_domain(order_at(hazards, call, later, level), isl_set_copy(*left));
  extend(finish, isl_map_apply_range(link, isl_map_copy(of_later->first)),
         MIN(level, of_later->level), left);
}

static const Finish *find_finish(TwHazards *hazards, const TwSpot *call, const TwPlannedWait *wait,
                                 bool is_direct) {
  CallRecord *record = find_record(hazards, call);
  Finishes *known = &record->finishes;
  for (int i = 0; i < known->count; i++)
    if (known->at[i]->wait == wait && known->at[i]->deposits == wait->deposits.count &&
        known->at[i]->is_direct == is_direct)
      return known->at[i];
  Finish finish = {call, wait, wait->deposits.count, is_direct, .level = G_MAXINT};
  isl_set *left = NULL;
  for (int i = 0;
       i < wait->deposits.count && !finish.is_total && record->spent_budgets < MOST_SPENT_BUDGETS;
       i++) {
    const TwDeposit *deposit = &wait->deposits.at[i];
    if (is_direct ? deposit->use->spot != call : deposit->use->spot->order <= call->order)
      continue;
    left = left ? left : list_runs(hazards, call);
    if (is_direct)
      extend_by_own(hazards, &finish, deposit, &left);
    else
      extend_by_later(hazards, &finish, deposit->use->spot, &left);
    if (!left) {
      record->spent_budgets++;
      break;
    }
  }
  finish.left = left;
  tw_append(hazards->arena, known, tw_clone(hazards->arena, Finish, &finish));
  return known->at[known->count - 1];
}

/* Whether the text shows that `spot` never runs between a run of the call and its wait. */
static bool is_over_at(const Finish *finish, const TwSpot *spot) {
  if (!finish->is_total)
    return false;
  const TwSpot *start = finish->call, *end = finish->wait->spot;
  start = finish->level < start->loops.count ? start->loops.at[finish->level] : start;
  end = finish->level < end->loops.count ? end->loops.at[finish->level] : end;
  return spot->order < start->order || spot->order > end->last;
}

/* Pairs of runs, which are put to isl only if the text does not settle them. */
typedef struct {
  const TwSpot *call;
  const TwSpot *spot;
  const TwExpr *condition;
  int shared_loops;
  isl_map *pairs;
  bool is_stated;
} Conflicts;

/* Consumes `pairs`. It subtracts no relations, for which isl would first solve their divisions. */
static isl_map *keep_unfinished(const TwHazards *hazards, isl_map *pairs, const Finish *finish,
                                const TwSpot *spot) {
  isl_map *too_early = isl_map_reverse(order(hazards, spot, finish->wait->spot, 0));
  isl_map *early = isl_map_intersect(isl_map_copy(pairs),
                                     isl_map_apply_range(isl_map_copy(finish->first), too_early));
  if (!finish->is_total)
    return isl_map_union(early, isl_map_intersect_domain(pairs, isl_set_copy(finish->left)));
  isl_map_free(pairs);
  return early;
}

static bool are_left(TwHazards *hazards, Conflicts *conflicts, const Finish *finish) {
  const TwSpot *call = conflicts->call, *spot = conflicts->spot;
  CallRecord *record = find_record(hazards, call);
  if (record->spent_budgets >= MOST_SPENT_BUDGETS || (conflicts->is_stated && !conflicts->pairs))
    return true;
  if (!conflicts->is_stated) {
    isl_map *pairs = relate(hazards, call, spot, conflicts->condition, false);
    pairs = isl_map_intersect_params(pairs, isl_set_copy(hazards->allowed));
    conflicts->pairs =
        isl_map_intersect(pairs, order(hazards, call, spot, conflicts->shared_loops));
    conflicts->is_stated = true;
  }
  isl_ctx_reset_operations(isl_set_get_ctx(hazards->allowed));
  if (finish)
    conflicts->pairs = keep_unfinished(hazards, conflicts->pairs, finish, spot);
  isl_bool is_empty = isl_map_is_empty(conflicts->pairs);
  if (is_empty == isl_bool_error) {
    record->spent_budgets++;
    conflicts->pairs = isl_map_free(conflicts->pairs);
  }
  return is_empty != isl_bool_true;
}

static bool outlast(TwHazards *hazards, Conflicts *conflicts, TwPlannedWaits waits) {
  const TwSpot *call = conflicts->call;
  for (int is_direct = 1; is_direct >= 0; is_direct--) {
    Finishes useful = {0};
    for (int i = 0; i < waits.count; i++) {
      const Finish *finish = find_finish(hazards, call, waits.at[i], is_direct);
      if (is_over_at(finish, conflicts->spot))
        return false;
      if (finish->first)
        tw_append(hazards->arena, &useful, finish);
    }
    if (is_direct && !are_left(hazards, conflicts, NULL))
      return false;
    for (int i = 0; i < useful.count; i++)
      if (!are_left(hazards, conflicts, useful.at[i]))
        return false;
  }
  return true;
}

static bool may_conflict(TwHazards *hazards, Conflicts conflicts, TwPlannedWaits waits) {
  if (conflicts.call->order >= conflicts.spot->order &&
      tw_spot_count_common_loops(conflicts.call, conflicts.spot) <= conflicts.shared_loops)
    return false;
  bool may = !hazards->allowed || outlast(hazards, &conflicts, waits);
  isl_map_free(conflicts.pairs);
  return may;
}

static const TwExpr *state_use(const TwHazards *hazards, const TwUse *use) {
  const TwExpr *all = state_reach(hazards, use->spot, false);
  for (int i = 0; i < use->ranges.count; i++)
    all = tw_and(hazards->arena, all, tw_state_range(hazards->arena, use->ranges.at[i]));
  return all;
}

bool tw_may_meet_unfinished(TwHazards *hazards, const TwUse *call, const TwUse *use,
                            int shared_loops, TwPlannedWaits waits) {
  TwArena *arena = hazards->arena;
  const TwExpr *meet =
      tw_and(arena, as_earlier(hazards, state_use(hazards, call)), state_use(hazards, use));
  for (int d = 0; d < use->indices.count; d++)
    meet = tw_and(
        arena, meet,
        tw_binary(arena, TW_OP_EQ, as_earlier(hazards, call->indices.at[d]), use->indices.at[d]));
  return may_conflict(
      hazards, (Conflicts){call->spot, use->spot, meet, .shared_loops = shared_loops}, waits);
}

bool tw_may_be_unfinished(TwHazards *hazards, const TwSpot *call, const TwSpot *spot,
                          int shared_loops, TwPlannedWaits waits) {
  const TwExpr *both = tw_and(hazards->arena, as_earlier(hazards, state_reach(hazards, call, true)),
                              state_reach(hazards, spot, true));
  return may_conflict(hazards, (Conflicts){call, spot, both, .shared_loops = shared_loops}, waits);
}

bool tw_wait_may_matter(TwHazards *hazards, const TwPlannedWait *wait, TwPlannedWaits others) {
  for (int i = 0; i < wait->deposits.count; i++) {
    const TwDeposit *deposit = &wait->deposits.at[i];
    Conflicts conflicts = {deposit->use->spot, wait->spot,
                           .condition = state_match(hazards, wait, deposit)};
    if (may_conflict(hazards, conflicts, others))
      return true;
  }
  return false;
}
