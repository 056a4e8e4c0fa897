/* For a call and a wait, a function gives the first run of the wait that finishes each run of the
 * call. In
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

#include "core/analysis/bends.h"
#include "core/analysis/linear.h"
#include "core/device/runs.h"

#include <stdlib.h>

enum { MANY_BENDS = 6 };
enum { MOST_SPENT_BUDGETS = 2 }; /* on one call, about which no more is asked then */

/* What one wait does for one call. */
typedef struct {
  const TwSpot *call;
  const TwPlannedWait *wait;
  int number;     /* among those of the call */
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
  TwRuns *runs;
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

TwHazards *tw_hazards_new(TwArena *arena, const TwFunc *func) {
  TwHazards hazards = {arena, tw_runs_new(arena, func), g_hash_table_new(NULL, NULL)};
  return tw_clone(arena, TwHazards, &hazards);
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
  tw_runs_free(hazards->runs);
}

/* That the call leaves its number in a cell that the wait reads. */
static const TwExpr *state_match(TwHazards *hazards, const TwPlannedWait *wait,
                                 const TwDeposit *deposit) {
  TwArena *arena = hazards->arena;
  const TwExpr *all =
      tw_and(arena,
             tw_runs_as_earlier(hazards->runs,
                                tw_runs_state_reach(hazards->runs, deposit->use->spot, true)),
             tw_runs_state_reach(hazards->runs, wait->spot, true));
  for (int d = 0; d < wait->cells.count; d++) {
    TwCellRange cells = wait->cells.at[d];
    const TwExpr *cell = tw_runs_as_earlier(hazards->runs, deposit->cell.at[d]);
    all = tw_and(arena, all,
                 cells.first == cells.last
                     ? tw_binary(arena, TW_OP_EQ, cell, cells.first)
                     : tw_and(arena, tw_binary(arena, TW_OP_LE, cells.first, cell),
                              tw_binary(arena, TW_OP_LE, cell, cells.last)));
  }
  return all;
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
  isl_map *matches =
      tw_runs_relate(hazards->runs, call, spot, state_match(hazards, finish->wait, deposit), true);
  int least = tw_runs_count_loops_to_share(hazards->runs, call, spot);
  for (int level = tw_spot_count_common_loops(call, spot);
       level >= least && *left && !finish->is_total; level--) {
    isl_map *pairs = isl_map_intersect(isl_map_copy(matches),
                                       tw_runs_order_at(hazards->runs, call, spot, level));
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
  if (later->order <= call->order ||
      tw_runs_count_loops_to_share(hazards->runs, call, later) > level)
    return;
  const Finish *of_later = find_finish(hazards, later, finish->wait, true);
  isl_ctx_reset_operations(isl_set_get_ctx(hazards->runs->allowed));
  if (!of_later->is_total) /* seldom of use, and slow */
    return;
  isl_map *link = isl_map_intersect_domain(tw_runs_order_at(hazards->runs, call, later, level),
                                           isl_set_copy(*left));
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
  Finish finish = {call, wait, known->count, wait->deposits.count, is_direct, .level = G_MAXINT};
  isl_set *left = NULL;
  for (int i = 0;
       i < wait->deposits.count && !finish.is_total && record->spent_budgets < MOST_SPENT_BUDGETS;
       i++) {
    const TwDeposit *deposit = &wait->deposits.at[i];
    if (is_direct ? deposit->use->spot != call : deposit->use->spot->order <= call->order)
      continue;
    left = left ? left : tw_runs_list(hazards->runs, call);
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
  isl_map *too_early = isl_map_reverse(tw_runs_order(hazards->runs, spot, finish->wait->spot, 0));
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
    isl_map *pairs = tw_runs_relate(hazards->runs, call, spot, conflicts->condition, false);
    pairs = isl_map_intersect_params(pairs, isl_set_copy(hazards->runs->allowed));
    conflicts->pairs =
        isl_map_intersect(pairs, tw_runs_order(hazards->runs, call, spot, conflicts->shared_loops));
    conflicts->is_stated = true;
  }
  isl_ctx_reset_operations(isl_set_get_ctx(hazards->runs->allowed));
  if (finish)
    conflicts->pairs = keep_unfinished(hazards, conflicts->pairs, finish, spot);
  isl_bool is_empty = isl_map_is_empty(conflicts->pairs);
  if (is_empty == isl_bool_error) {
    record->spent_budgets++;
    conflicts->pairs = isl_map_free(conflicts->pairs);
  }
  return is_empty != isl_bool_true;
}

/* A wait that finishes every run, and does so soon, mostly leaves nothing for the others. */
static int compare_soonest_first(const void *first, const void *second) {
  const Finish *a = *(const Finish *const *)first, *b = *(const Finish *const *)second;
  if (a->is_total != b->is_total)
    return b->is_total - a->is_total;
  return a->level != b->level ? b->level - a->level : a->number - b->number;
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
    if (useful.count > 1)
      qsort(useful.at, useful.count, sizeof *useful.at, compare_soonest_first);
    for (int i = 0; i < useful.count; i++)
      if (!are_left(hazards, conflicts, useful.at[i]))
        return false;
  }
  return true;
}

/* The parts of a condition that are quick for isl, or the condition itself if they are most of it.
 * The tests around a border's calls seldom matter, since a whole slot of the ring is waited for. */
static const TwExpr *keep_plain_parts(TwArena *arena, const TwExpr *condition) {
  TwExprs parts = tw_operands(arena, condition, TW_OP_AND), plain = {0};
  int dropped_bends = 0;
  for (int i = 0; i < parts.count; i++) {
    const TwExpr *part = parts.at[i];
    int bends = part->op == TW_OP_EQ
                    ? MAX(tw_count_bends(part->args.at[0]), tw_count_bends(part->args.at[1]))
                    : tw_count_bends(part);
    if (bends <= 1)
      tw_append(arena, &plain, part);
    else
      dropped_bends += bends;
  }
  return dropped_bends < MANY_BENDS ? condition : tw_and_all(arena, plain);
}

static bool may_conflict(TwHazards *hazards, Conflicts conflicts, TwPlannedWaits waits) {
  if (conflicts.call->order >= conflicts.spot->order &&
      tw_spot_count_common_loops(conflicts.call, conflicts.spot) <= conflicts.shared_loops)
    return false;
  if (!hazards->runs->allowed)
    return true;
  Conflicts rough = conflicts;
  rough.condition = keep_plain_parts(hazards->arena, conflicts.condition);
  bool may = outlast(hazards, &rough, waits) &&
             (rough.condition == conflicts.condition || outlast(hazards, &conflicts, waits));
  isl_map_free(rough.pairs);
  isl_map_free(conflicts.pairs);
  return may;
}

static const TwExpr *state_use(const TwHazards *hazards, const TwUse *use) {
  const TwExpr *all = tw_runs_state_reach(hazards->runs, use->spot, false);
  for (int i = 0; i < use->ranges.count; i++)
    all = tw_and(hazards->arena, all, tw_state_range(hazards->arena, use->ranges.at[i]));
  return all;
}

bool tw_may_meet_unfinished(TwHazards *hazards, const TwUse *call, const TwUse *use,
                            int shared_loops, TwPlannedWaits waits) {
  TwArena *arena = hazards->arena;
  const TwExpr *meet = tw_and(arena, tw_runs_as_earlier(hazards->runs, state_use(hazards, call)),
                              state_use(hazards, use));
  for (int d = 0; d < use->indices.count; d++)
    meet = tw_and(arena, meet,
                  tw_binary(arena, TW_OP_EQ, tw_runs_as_earlier(hazards->runs, call->indices.at[d]),
                            use->indices.at[d]));
  return may_conflict(
      hazards, (Conflicts){call->spot, use->spot, meet, .shared_loops = shared_loops}, waits);
}

bool tw_may_be_unfinished(TwHazards *hazards, const TwSpot *call, const TwSpot *spot,
                          int shared_loops, TwPlannedWaits waits) {
  const TwExpr *both =
      tw_and(hazards->arena,
             tw_runs_as_earlier(hazards->runs, tw_runs_state_reach(hazards->runs, call, true)),
             tw_runs_state_reach(hazards->runs, spot, true));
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
