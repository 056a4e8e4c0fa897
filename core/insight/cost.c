/* Traffic: a loop of which one iteration fits a cache brings each line in once, and any other costs
 * what its inner loops do. Time: each store is bound by its arithmetic, its accesses or the latency
 * of its accumulators, and traffic overlaps with that in part. */
#include "core/insight/cost.h"

#include "core/insight/footprint.h"
#include "core/ir/walk.h"
#include "core/passes/backend/fused.h"
#include "core/passes/backend/vector-access.h"

#include <math.h>

/* In cycles, of a common core. */
static const double INSTRUCTION = 0.5;
static const double LOAD = 0.5;
static const double STORE = 1;
static const double LATENCY = 4;
static const double LOOP_TRIP = 0.5;
static const double LOOP_START = 2;
static const double PARALLEL_START = 5000;
static const double BYTES_IN_A_CYCLE[TW_CACHE_LEVELS] = {24, 16, 6};
static const double OVERLAP = 0.5;
static const double CALL_START = 15;
/* Of plain accesses: what a vector costs that is shuffled, and a lane that is moved by itself. */
static const double SHUFFLED = 2.5;
static const double LONE_LANE = 1.4;
/* What a line costs that no prefetcher saw coming, and the longest stride that one follows. */
static const double FAR_LINE = 1.5;
enum { NEAR_BYTES = 256, FEWEST_FAR_LINES = 32 };

static double count_instructions(const TwExpr *expr) {
  if (expr->op == TW_OP_LOAD || expr->type == TW_INDEX || expr->args.count == 0)
    return 0;
  double count = 1;
  if (tw_op_is(expr->op, TW_OPS_APPROXIMATE))
    count = 20;
  else if (expr->op == TW_OP_SQRT || tw_op_is(expr->op, TW_OPS_DIVISION))
    count = expr->args.at[expr->args.count - 1]->op == TW_OP_CONST ? 3 : 8;
  else if (expr->op == TW_OP_ADD && tw_type_is_float(expr->type))
    count = expr->args.at[0]->op != TW_OP_MUL && expr->args.at[1]->op != TW_OP_MUL;
  for (int i = 0; i < expr->args.count; i++)
    count += count_instructions(expr->args.at[i]);
  return count;
}

/* In a short tile the unrolled loops are serial, and the vector loop too if it is the short one. */
typedef enum { FULL, SHORT_OF_COPIES, SHORT_OF_LANES } RegisterTile;

/* One store, run in one way. */
typedef struct {
  const TwInsight *insight;
  const TwStoreInsight *store;
  const TwMachine *machine;
  RegisterTile tile;
  const TwStmt *vector_loop; /* or NULL */
  double lanes;
} Work;

static double trips_of(const Work *work, const TwStmt *loop) {
  const TwLoopInsight *insight = tw_insight_get_loop(work->insight, loop);
  return insight->starts > 0 ? fmax(insight->iterations / insight->starts, 1) : 1;
}

static bool is_in_call(const TwStoreInsight *store, const TwStmt *loop) {
  for (int i = store->outside_call; store->call && i < store->loops.count; i++)
    if (store->loops.at[i] == loop)
      return true;
  return false;
}

/* Whether its trips are laid out side by side. An intrinsic is taken to be written well. */
static bool is_flat(const Work *work, const TwStmt *loop) {
  if (is_in_call(work->store, loop) && work->tile == FULL)
    return !loop->loop.is_reduction;
  return (loop->loop.mark == TW_LOOP_VECTOR && loop == work->vector_loop) ||
         (loop->loop.mark == TW_LOOP_UNROLLED && work->tile == FULL) || trips_of(work, loop) == 1;
}

const TwStmt *tw_store_find_vector_loop(const TwStoreInsight *store) {
  for (int i = store->loops.count - 1; i >= 0; i--)
    if (store->loops.at[i]->loop.mark == TW_LOOP_VECTOR)
      return store->loops.at[i];
  return NULL;
}

/* An intrinsic's vectors run along the rows of its result, wherever that loop stands. */
static const TwStmt *find_called_vector_loop(const TwStoreInsight *store) {
  TwExprs indices = store->stmt->store.indices;
  for (int i = store->loops.count - 1; indices.count > 0 && i >= store->outside_call; i--)
    if (tw_expr_uses_var(indices.at[indices.count - 1], store->loops.at[i]->loop.var))
      return store->loops.at[i];
  return store->innermost;
}

static Work start_work(const TwInsight *insight, const TwStoreInsight *store,
                       const TwMachine *machine, RegisterTile tile) {
  Work work = {insight, store, machine, tile, NULL, 1};
  if (tile == SHORT_OF_LANES)
    return work;
  work.vector_loop =
      store->call ? find_called_vector_loop(store) : tw_store_find_vector_loop(store);
  double widest = (double)machine->vector_bytes / store->lane_bytes;
  if (work.vector_loop) {
    double trips = fmax((double)tw_insight_get_loop(insight, work.vector_loop)->trips, 1);
    work.lanes = trips / ceil(trips / widest);
  }
  return work;
}

/* Whether the loops that the passes lay out beside the lanes take consecutive elements. */
static bool has_neighbours(const Work *work, const TwAccessInsight *access) {
  for (int i = work->store->loops.count - 1; i >= 0; i--) {
    const TwStmt *loop = work->store->loops.at[i];
    int64_t stride = 0;
    if (loop != work->vector_loop && trips_of(work, loop) > 1 &&
        tw_insight_find_stride(work->insight, work->store, access, loop, &stride) &&
        ABS(stride) == 1)
      return true;
    if (!is_flat(work, loop))
      break;
  }
  return false;
}

/* Whether the lanes stay near each other, as in x / 2, or in a clamp away from its borders. */
static bool stays_near(const Work *work, const TwAccessInsight *access) {
  TwExprs indices = tw_store_get_indices(work->store, access);
  int64_t row = 1;
  for (int i = indices.count - 1; i >= 0; i--) {
    if (tw_expr_uses_var(indices.at[i], work->vector_loop->loop.var) &&
        (row > TW_LARGEST_SHUFFLED_STRIDE || tw_expr_has_op(indices.at[i], TW_OPS_MEMORY)))
      return false;
    int64_t extent = tw_insight_get_extent(work->insight, access->buffer, i);
    row = MIN(row * MIN(extent, TW_MOST_LANES), TW_MOST_LANES);
  }
  return true;
}

/* Of the lanes, also where a fused loop's variable is taken apart and the layout rejoins it. */
static bool find_lane_stride(const Work *work, TwAccessInsight access, int64_t *stride) {
  if (tw_insight_find_stride(work->insight, work->store, &access, work->vector_loop, stride))
    return true;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, work->insight->nest);
  access.load =
      tw_load(arena, access.buffer,
              tw_undo_fuses(facts, access.buffer, tw_store_get_indices(work->store, &access)));
  return tw_insight_find_stride(work->insight, work->store, &access, work->vector_loop, stride);
}

/* How many lanes of the access cost as much as one plain vector. The passes are too slow to ask for
 * each candidate, so this follows their rules roughly. */
static double count_served_lanes(const Work *work, const TwAccessInsight *access) {
  int64_t stride = 1;
  bool has_stride = work->store->call || find_lane_stride(work, *access, &stride);
  if (has_stride && ABS(stride) <= 1)
    return work->lanes;
  bool is_near = has_stride ? ABS(stride) <= TW_LARGEST_SHUFFLED_STRIDE : stays_near(work, access);
  if ((is_near && !access->is_write) || (has_stride && has_neighbours(work, access)))
    return fmax(work->lanes / SHUFFLED, 1);
  return has_stride ? 1 / LONE_LANE : 1;
}

/* How many runs of the store one instruction of the access serves: its lanes, the unrolled copies
 * that share it, and the trips of the loops that it is hoisted out of, if registers can hold what
 * it loads. */
static double count_reuse(const Work *work, const TwAccessInsight *access) {
  TwExprs indices = tw_store_get_indices(work->store, access);
  double reuse = 1, held = 1;
  bool is_sum = access->buffer == work->store->stmt->store.buffer;
  bool is_hoisted = true;
  for (int i = work->store->loops.count - 1; i >= 0; i--) {
    const TwStmt *loop = work->store->loops.at[i];
    bool moves = tw_exprs_use_var(indices, loop->loop.var);
    bool has_room = is_sum || held <= work->machine->vector_registers / 2.0;
    is_hoisted &= is_flat(work, loop) || (!moves && has_room);
    held *= !moves ? 1 : trips_of(work, loop) / (loop == work->vector_loop ? work->lanes : 1);
    /* An intrinsic orders its loops as it likes. */
    if (!is_hoisted && !(work->tile == FULL && is_in_call(work->store, loop)))
      break;
    if (!moves)
      reuse *= trips_of(work, loop);
    else if (loop == work->vector_loop)
      reuse *= count_served_lanes(work, access);
  }
  return reuse;
}

static double count_accumulators(const Work *work) {
  const TwStoreInsight *store = work->store;
  double elements = 1;
  for (int i = store->loops.count - 1; store->stmt->origin.role == TW_ROLE_UPDATE && i >= 0; i--) {
    const TwStmt *loop = store->loops.at[i];
    bool moves = tw_exprs_use_var(store->stmt->store.indices, loop->loop.var);
    if (!is_flat(work, loop))
      return moves || !loop->loop.is_reduction ? 0 : ceil(elements / work->lanes);
    elements *= moves ? (double)tw_insight_get_loop(work->insight, loop)->trips : 1;
  }
  return 0;
}

double tw_store_count_accumulators(const TwInsight *insight, const TwStoreInsight *store,
                                   const TwMachine *machine) {
  Work work = start_work(insight, store, machine, FULL);
  return count_accumulators(&work);
}

/* What its loops add to one run. The trips of an intrinsic's are in its own well-written code. */
static double estimate_loops(const Work *work) {
  const TwStoreInsight *store = work->store;
  double cycles = 0, runs_in_a_trip = 1;
  for (int i = store->loops.count - 1; i >= 0; i--) {
    const TwStmt *loop = store->loops.at[i];
    double trips = trips_of(work, loop);
    bool is_called = work->tile == FULL && is_in_call(store, loop);
    if (!is_called && !is_flat(work, loop))
      cycles += (LOOP_TRIP + LOOP_START / trips) / runs_in_a_trip;
    runs_in_a_trip *= trips;
    if (is_called && i == store->outside_call)
      cycles += CALL_START / runs_in_a_trip;
  }
  return cycles;
}

/* The trips of `walk`, and of the loops just around it that go on from where it ends. */
static double count_walk(const Work *work, TwExprs indices, const TwStmt *walk) {
  TwStmts loops = work->store->loops;
  int level = loops.count - 1;
  while (loops.at[level] != walk)
    level--;
  double trips = trips_of(work, walk);
  for (int i = 0; i < indices.count; i++)
    while (level > 0 && tw_expr_uses_var(indices.at[i], walk->loop.var) &&
           tw_expr_uses_var(indices.at[i], loops.at[level - 1]->loop.var))
      trips *= trips_of(work, loops.at[--level]);
  return trips;
}

/* For one run, the wait for the lines of an access that walks down a column: each is on another
 * page or in the same few sets of the cache, and none is fetched ahead. */
static double estimate_far_lines(const Work *work, const TwAccessInsight *access) {
  const TwStoreInsight *store = work->store;
  TwExprs indices = tw_store_get_indices(store, access);
  double size = tw_type_size(access->buffer->type), line = work->machine->line_bytes;
  if (size * tw_insight_count_elements(work->insight, access->buffer) <=
      2 * (double)work->machine->cache_bytes[0])
    return 0;
  const TwStmt *walk = NULL;
  double runs_in_a_trip = 1, lines = 1, rows = 1;
  for (int i = store->loops.count - 1; i >= 0 && (!walk || i >= store->outside_call); i--) {
    const TwStmt *loop = store->loops.at[i];
    double trips = trips_of(work, loop);
    if (!is_flat(work, loop)) {
      walk = walk ? walk : loop;
      if (!store->call)
        break;
      continue;
    }
    runs_in_a_trip *= trips;
    if (loop == work->vector_loop && tw_exprs_use_var(indices, loop->loop.var))
      lines = ceil(trips * size / line);
    else if (loop->loop.is_reduction && tw_exprs_use_var(indices, loop->loop.var))
      rows *= trips;
  }
  int64_t stride = 0;
  if (!walk || count_walk(work, indices, walk) <= FEWEST_FAR_LINES ||
      !tw_insight_find_stride(work->insight, store, access, walk, &stride) ||
      fabs((double)stride) * size / rows <= fmax(NEAR_BYTES, lines * line))
    return 0;
  return FAR_LINE * rows * sqrt(lines) / runs_in_a_trip;
}

static double estimate_one_run(const Work *work) {
  const TwStoreInsight *store = work->store;
  double accumulators = count_accumulators(work);
  double room = work->machine->vector_registers - TW_OPERAND_REGISTERS;
  double spilled = accumulators > room && !store->call ? 1 - room / accumulators : 0;
  double accesses = spilled * (LOAD + STORE) / work->lanes;
  for (int i = 0; i < store->accesses.count; i++)
    accesses +=
        (store->accesses.at[i].is_write ? STORE : LOAD) / count_reuse(work, &store->accesses.at[i]);
  double arithmetic = INSTRUCTION * count_instructions(store->stmt->store.value) / work->lanes;
  bool is_float = tw_type_is_float(store->stmt->store.buffer->type);
  double waiting = accumulators > 0 && !store->call
                       ? (is_float ? LATENCY : 1) / (accumulators * work->lanes)
                       : 0;
  double loops = estimate_loops(work);
  return fmax(waiting, fmax(arithmetic, accesses) +
                           (1 - OVERLAP) * (fmin(arithmetic, accesses) + loops) / 2);
}

/* The share of the store's runs that are not in a tile that is short in this way. An intrinsic's
 * short tiles are scalar, unless it takes their true lengths. */
static double share_not_short(const Work *work, RegisterTile tile) {
  double share = 1;
  for (int i = 0; i < work->store->loops.count; i++) {
    const TwLoopInsight *loop = tw_insight_get_loop(work->insight, work->store->loops.at[i]);
    bool is_called = is_in_call(work->store, loop->stmt);
    bool has_lanes = is_called || loop->stmt->loop.mark == TW_LOOP_VECTOR;
    if (!is_flat(work, loop->stmt) || loop->iterations == 0 ||
        has_lanes != (tile == SHORT_OF_LANES) || (is_called && !work->store->call->call.when))
      continue;
    double full = (double)MAX(loop->stmt->loop.bound, loop->trips);
    double last = (double)loop->last_trips;
    if (last < full)
      share *= 1 - fmin(1, (loop->starts * full - loop->iterations) / (full - last) * last /
                               loop->iterations);
  }
  return share;
}

double tw_store_estimate_cycles(const TwInsight *insight, const TwStoreInsight *store,
                                const TwMachine *machine) {
  Work full = start_work(insight, store, machine, FULL);
  double with_lanes = share_not_short(&full, SHORT_OF_LANES);
  double with_copies = share_not_short(&full, SHORT_OF_COPIES);
  const double shares[] = {with_lanes * with_copies, with_lanes * (1 - with_copies),
                           1 - with_lanes};
  double cycles = 0;
  for (RegisterTile tile = FULL; tile <= SHORT_OF_LANES; tile++) {
    Work work = start_work(insight, store, machine, tile);
    cycles += shares[tile] > 0 ? shares[tile] * estimate_one_run(&work) : 0;
  }
  for (int i = 0; i < store->accesses.count; i++)
    cycles += estimate_far_lines(&full, &store->accesses.at[i]);
  return store->runs * cycles;
}

typedef struct {
  TwArena *arena;
  const TwInsight *insight;
  const TwMachine *machine;
  double working_set;      /* of the whole function, in bytes */
  double saved_by_threads; /* cycles, before the time of the traffic */
  double parallel_starts;
} Model;

static void add_cost(TwCost *sum, TwCost cost) {
  sum->cycles += cost.cycles;
  for (int i = 0; i < TW_CACHE_LEVELS; i++)
    sum->traffic[i] += cost.traffic[i];
}

/* Lines begin to be lost before a cache is full, since it is not fully associative. */
static double share_lost(const Model *model, int level, double bytes) {
  return fmin(1, fmax(0, 2 * bytes / (double)model->machine->cache_bytes[level] - 1.25));
}

static double count_line_bytes(const Model *model, const TwFootprint *footprint) {
  return tw_footprint_count_line_bytes(model->insight, footprint, model->machine->line_bytes);
}

/* Adds the time of the traffic. Caches are warm from the call before. */
static double add_waiting(const Model *model, TwCost cost) {
  double waiting = 0;
  for (int i = 0; i < TW_CACHE_LEVELS; i++)
    waiting += share_lost(model, i, model->working_set) * cost.traffic[i] / BYTES_IN_A_CYCLE[i];
  return fmax(cost.cycles, waiting) + (1 - OVERLAP) * fmin(cost.cycles, waiting);
}

static TwCost estimate_stmt(Model *model, const TwStmt *stmt, bool is_parallel);

static TwCost estimate_loop(Model *model, const TwLoopInsight *loop, bool is_parallel) {
  const TwInsight *insight = model->insight;
  bool starts_threads = !is_parallel && loop->stmt->loop.mark == TW_LOOP_PARALLEL;
  TwCost cost = estimate_stmt(model, loop->stmt->body, is_parallel || starts_threads);
  TwPosition outside = tw_position_go_to(model->arena, insight->start, loop->scope->outer, 0.5);
  TwFootprint whole = tw_insight_measure(model->arena, insight, loop, outside);
  TwFootprint one = tw_insight_measure(model->arena, insight, loop,
                                       tw_position_go_to(model->arena, outside, loop->scope, 0.5));
  double runs = 0;
  for (int i = loop->first_store; i < loop->end_store; i++)
    runs += insight->stores.at[i].runs;
  double once = count_line_bytes(model, &whole) * (whole.runs > 0 ? runs / whole.runs : 0);
  /* An intrinsic's tile is taken to be computed in one pass over its operands. */
  bool is_called = loop->first_store < loop->end_store &&
                   is_in_call(&insight->stores.at[loop->first_store], loop->stmt);
  double kept_bytes = is_called ? 0 : count_line_bytes(model, &one);
  for (int i = 0; i < TW_CACHE_LEVELS; i++) {
    double lost = share_lost(model, i, kept_bytes);
    /* The box around a diagonal holds far more than its iterations bring in. */
    double least = fmin(once, cost.traffic[i]);
    cost.traffic[i] = least + lost * (cost.traffic[i] - least);
  }
  if (starts_threads && loop->trips > 0) {
    double trips = (double)loop->trips;
    double gain = 1 - ceil(trips / model->machine->cores) / trips;
    model->saved_by_threads += gain * cost.cycles;
    model->parallel_starts += loop->starts;
  }
  return cost;
}

static TwCost estimate_stmt(Model *model, const TwStmt *stmt, bool is_parallel) {
  TwCost cost = {0};
  if (!stmt)
    return cost;
  if (stmt->kind == TW_STMT_FOR)
    return estimate_loop(model, tw_insight_get_loop(model->insight, stmt), is_parallel);
  if (stmt->kind == TW_STMT_STORE) {
    const TwStoreInsight *store = tw_insight_get_store(model->insight, stmt);
    cost.cycles = tw_store_estimate_cycles(model->insight, store, model->machine);
    for (int i = 0; i < TW_CACHE_LEVELS; i++)
      cost.traffic[i] = store->runs * store->accesses.count * model->machine->line_bytes;
    return cost;
  }
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    add_cost(&cost, estimate_stmt(model, stmt->block.at[i], is_parallel));
  if (stmt->kind == TW_STMT_IF)
    add_cost(&cost, estimate_stmt(model, stmt->branch.otherwise, is_parallel));
  add_cost(&cost, estimate_stmt(model, stmt->body, is_parallel));
  return cost;
}

TwCost tw_insight_estimate_cost(const TwInsight *insight, const TwMachine *machine) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Model model = {arena, insight, machine, .working_set = 0};
  TwFootprint all = tw_insight_measure(arena, insight, NULL, insight->start);
  model.working_set = count_line_bytes(&model, &all);
  TwCost cost = estimate_stmt(&model, insight->nest->body, false);
  for (int i = 0; i < TW_CACHE_LEVELS; i++)
    cost.traffic[i] = model.working_set + share_lost(&model, i, model.working_set) *
                                              fmax(cost.traffic[i] - model.working_set, 0);
  double left = cost.cycles > 0 ? 1 - model.saved_by_threads / cost.cycles : 1;
  cost.cycles = left * add_waiting(&model, cost) + PARALLEL_START * model.parallel_starts;
  return cost;
}
