#include "core/insight/trouble.h"

#include "core/insight/cost.h"
#include "core/insight/device-work.h"
#include "core/insight/gathers.h"
#include "core/insight/register-tiles.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"
#include "core/schedule/carried.h"

#include <math.h>

/* Of the time. Mending less than this gains too little to be told from noise. */
static const double HOT_SHARE = 0.04;
/* Three rows for every two, as a halving stencil takes, comes to just under 1.5. */
static const double HEAVY_RECOMPUTATION = 1.4;

/* A scalar loop that strides through no more lines than this still has them on its next run. */
enum { MOST_KEPT_LINES = 32 };

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const TwInsight *insight;
  const TwMachine *machine;
  double *shares; /* for each store */
  TwTroubles troubles;
} Inspector;

#define format(...) tw_arena_printf(inspector->arena, __VA_ARGS__)

static bool is_of_stage(const TwStoreInsight *store, const char *stage) {
  return g_strcmp0(store->stmt->origin.stage, stage) == 0;
}

/* A measured share is a stage's, and the model divides it among the stage's stores. */
static double *share_out_time(TwArena *arena, const TwInsight *insight, const TwMachine *machine,
                              GHashTable *measured) {
  int count = insight->stores.count;
  g_autofree double *cycles = g_new(double, count);
  for (int i = 0; i < count; i++)
    cycles[i] = tw_store_estimate_cycles(insight, &insight->stores.at[i], machine);
  double *shares = tw_new_array(arena, double, count);
  for (int i = 0; i < count; i++) {
    const char *stage = insight->stores.at[i].stmt->origin.stage;
    double total = 0;
    for (int j = 0; j < count; j++)
      total += !measured || is_of_stage(&insight->stores.at[j], stage) ? cycles[j] : 0;
    const double *whole = measured && stage ? g_hash_table_lookup(measured, stage) : NULL;
    shares[i] = total > 0 ? cycles[i] / total * (whole ? *whole : !measured) : 0;
  }
  return shares;
}

static void report(Inspector *inspector, TwTrouble trouble) {
  for (int i = 0; i < inspector->troubles.count; i++) {
    TwTrouble *known = &inspector->troubles.at[i];
    if (known->kind == trouble.kind && g_str_equal(known->stage, trouble.stage)) {
      *known = trouble.share > known->share ? trouble : *known;
      return;
    }
  }
  tw_append(inspector->arena, &inspector->troubles, trouble);
}

static const char *name_loop(Inspector *inspector, const TwStmt *loop) {
  return loop->origin.loop ? format("%s.%s", loop->origin.stage, loop->origin.loop)
                           : loop->loop.var->name;
}

static int64_t count_trips(const Inspector *inspector, const TwStmt *loop) {
  return tw_insight_get_loop(inspector->insight, loop)->trips;
}

/* The C compiler makes a memcpy of it. */
static bool is_dense_copy(const TwStoreInsight *store) {
  return store->stmt->store.value->op == TW_OP_LOAD && store->accesses.count == 2 &&
         store->accesses.at[0].stride == 1 && store->accesses.at[1].stride == 1;
}

/* Whether each loop that threads do not share carries a recurrence, or runs over terms that are
 * scattered. */
static bool has_no_free_loop(const Inspector *inspector, const TwStoreInsight *store) {
  const TwStageInfo *stage = tw_schedule_find_stage(inspector->schedule, store->stmt->origin.stage);
  bool is_held = false;
  for (int i = 0; stage && i < stage->loops.count; i++) {
    TwLoopInfo loop = stage->loops.at[i];
    bool is_ordered = loop.is_reduction
                          ? stage->scattered.count > 0
                          : tw_loop_carries(inspector->schedule, tw_loop(stage->name, loop.name));
    if (!is_ordered && loop.mark != TW_LOOP_PARALLEL)
      return false;
    is_held |= is_ordered;
  }
  return is_held;
}

static void look_for_scalars(Inspector *inspector, TwTrouble trouble) {
  const TwStoreInsight *store = trouble.store;
  const TwStmt *vector_loop = tw_store_find_vector_loop(store);
  int lanes = inspector->machine->vector_bytes / store->lane_bytes;
  int64_t trips = vector_loop ? count_trips(inspector, vector_loop) : 0;
  trouble.kind = TW_TROUBLE_SCALAR;
  trouble.loop = store->innermost;
  trouble.label = _("scalar");
  if (!vector_loop)
    trouble.cause = format(_("No loop of %s is vectorized, so it works on one element at a time, "
                             "where a vector holds %d."),
                           trouble.stage, lanes);
  else if (trips < 2 || trips < MIN(lanes, vector_loop->loop.bound))
    trouble.cause = format(_("%s is vectorized, but is too short at these sizes to fill a vector."),
                           name_loop(inspector, vector_loop));
  if (trouble.cause && !is_dense_copy(store) && !has_no_free_loop(inspector, store))
    report(inspector, trouble);
}

/* It is marked however little time it takes, since the schedule says that it runs in vectors. */
static bool look_for_vain_vectors(Inspector *inspector, TwTrouble trouble) {
  TwStmts loops = trouble.store->loops;
  for (int i = loops.count - 1; i >= 0; i--)
    trouble.loop = loops.at[i]->loop.mark == TW_LOOP_VECTOR ? loops.at[i] : trouble.loop;
  if (!trouble.loop)
    return false;
  const char *note =
      tw_explain_scalar_store(inspector->arena, inspector->insight->nest, trouble.loop,
                              trouble.store->stmt, inspector->machine->vector_bytes);
  if (!note)
    return false;
  trouble.kind = TW_TROUBLE_SCALAR;
  trouble.label = _("scalar");
  trouble.cause = format(_("%s."), note);
  report(inspector, trouble);
  return true;
}

/* The accumulators pass takes a tile that is too large in parts that fit, if its reduction loop
 * holds only updates of vectors. */
static bool is_taken_in_parts(const Inspector *inspector, const TwStoreInsight *store,
                              double accumulators) {
  const TwLoopInsight *carrier = NULL;
  for (int i = 0; i < store->loops.count; i++) {
    const TwLoopInsight *loop = tw_insight_get_loop(inspector->insight, store->loops.at[i]);
    if (!tw_loop_marks[loop->stmt->loop.mark].is_expanded && loop->trips > 1)
      carrier = loop;
  }
  if (!carrier || accumulators > TW_MOST_ACCUMULATORS)
    return false;
  for (int i = carrier->first_store; i < carrier->end_store; i++) {
    const TwStoreInsight *other = &inspector->insight->stores.at[i];
    if (other->stmt->origin.role != TW_ROLE_UPDATE || !tw_store_find_vector_loop(other))
      return false;
  }
  return true;
}

static void look_for_spills(Inspector *inspector, TwTrouble trouble) {
  int registers = inspector->machine->vector_registers;
  double needed =
      tw_store_count_accumulators(inspector->insight, trouble.store, inspector->machine);
  if (registers == 0 || needed <= registers - TW_LEAST_SPARE_REGISTERS ||
      is_taken_in_parts(inspector, trouble.store, needed))
    return;
  trouble.kind = TW_TROUBLE_SPILL;
  trouble.label = _("spills");
  trouble.cause = format(_("The running results of %s need %.0f registers and their operands %d "
                           "more, but the target has %d, so some go to memory and back in every "
                           "trip."),
                         trouble.stage, needed, TW_LEAST_SPARE_REGISTERS, registers);
  report(inspector, trouble);
}

static bool comes_from_data(const TwStoreInsight *store, const TwAccessInsight *access) {
  TwExprs indices = tw_store_get_indices(store, access);
  for (int i = 0; i < indices.count; i++)
    if (tw_expr_has_op(indices.at[i], TW_OPS_MEMORY))
      return true;
  return false;
}

/* The elements by which the access jumps along a scalar loop: infinite if it has no one stride, and
 * 0 if its jumps do no harm. */
static double measure_jump(const Inspector *inspector, const TwStoreInsight *store,
                           const TwAccessInsight *access, const TwStmt *loop) {
  int64_t stride;
  bool has_stride = tw_insight_find_stride(inspector->insight, store, access, loop, &stride);
  double element_bytes = tw_type_size(access->buffer->type);
  double bytes = element_bytes * tw_insight_count_elements(inspector->insight, access->buffer);
  if (count_trips(inspector, loop) <= MOST_KEPT_LINES ||
      bytes <= (double)inspector->machine->cache_bytes[0] / 2)
    return 0;
  if (!has_stride)
    return comes_from_data(store, access) ? INFINITY : 0;
  double jump = fabs((double)stride);
  return 2 * jump * element_bytes >= inspector->machine->line_bytes ? jump : 0;
}

static const char *label_gather(Inspector *inspector, const TwAccessInsight *access) {
  return format(access->is_write ? _("scatters %s") : _("gathers %s"), access->buffer->name);
}

static void explain_jump(Inspector *inspector, TwTrouble *trouble, double jump) {
  const char *name = trouble->access->buffer->name, *loop = name_loop(inspector, trouble->loop);
  if (isinf(jump)) {
    trouble->label = label_gather(inspector, trouble->access);
    trouble->cause = format(_("The data decide where each trip of %s reads %s, so each may need "
                              "another cache line."),
                            loop, name);
  } else {
    trouble->label = format(_("strides through %s"), name);
    trouble->cause = format(_("Each trip of %s jumps %.0f elements in %s, so it uses one element "
                              "of each cache line that it loads."),
                            loop, jump, name);
  }
}

/* An access that stays put while a loop of many trips runs is made only once. */
static bool is_hoisted(const Inspector *inspector, const TwStoreInsight *store,
                       const TwAccessInsight *access) {
  for (int i = store->loops.count - 1; i >= 0; i--) {
    const TwStmt *loop = store->loops.at[i];
    if (!tw_loop_marks[loop->loop.mark].is_expanded && count_trips(inspector, loop) > 1)
      return count_trips(inspector, loop) > MOST_KEPT_LINES &&
             !tw_exprs_use_var(tw_store_get_indices(store, access), loop->loop.var);
  }
  return false;
}

static void look_for_jumps(Inspector *inspector, TwTrouble trouble) {
  const TwStoreInsight *store = trouble.store;
  trouble.kind = TW_TROUBLE_GATHER;
  trouble.loop = store->innermost;
  double farthest = 0;
  for (int i = 0; !tw_store_find_vector_loop(store) && i < store->accesses.count; i++) {
    const TwAccessInsight *access = &store->accesses.at[i];
    double jump = measure_jump(inspector, store, access, trouble.loop);
    if (jump > farthest && !is_hoisted(inspector, store, access)) {
      farthest = jump;
      trouble.access = access;
    }
  }
  if (!trouble.access)
    return;
  explain_jump(inspector, &trouble, farthest);
  report(inspector, trouble);
}

/* They are marked however little time they take, since the C has a note for each. */
static void look_for_lone_lanes(Inspector *inspector, TwTrouble trouble) {
  const TwStoreInsight *store = trouble.store;
  TwStrings notes = {0};
  for (int i = 0; i < store->accesses.count; i++) {
    const TwAccessInsight *access = &store->accesses.at[i];
    const char *note = tw_explain_gather(inspector->arena, inspector->schedule, inspector->insight,
                                         inspector->machine, store, access);
    if (!note || tw_strings_contain(notes, note))
      continue;
    tw_append(inspector->arena, &notes, note);
    trouble.access = trouble.access ? trouble.access : access;
    const char *sentence = format(_("%s."), note);
    trouble.cause = trouble.cause ? format("%s %s", trouble.cause, sentence) : sentence;
  }
  if (!trouble.access)
    return;
  trouble.kind = TW_TROUBLE_GATHER;
  trouble.loop = tw_store_find_vector_loop(store);
  trouble.label = label_gather(inspector, trouble.access);
  report(inspector, trouble);
}

static const char *format_times(Inspector *inspector, double times) {
  bool is_whole = times >= 10 || fabs(times - round(times)) < 0.1;
  return format("%.*f", !is_whole, times);
}

/* The part of the store's time that goes to the stage: all for its own, and for one that is
 * inlined in it, that stage's part of its arithmetic. */
static double find_part(const TwStoreInsight *store, const char *stage) {
  if (is_of_stage(store, stage))
    return 1;
  double operations = 0;
  for (int i = 0; i < store->inlined.count; i++)
    if (g_str_equal(store->inlined.at[i].stage, stage))
      operations += store->inlined.at[i].operations;
  return fmin(operations / MAX(store->operations, 1), 1);
}

static void look_for_recomputation(Inspector *inspector, const TwStageInsight *stage) {
  TwTrouble trouble = {TW_TROUBLE_RECOMPUTED, stage->name, .store = NULL};
  double most = 0;
  for (int i = 0; i < inspector->insight->stores.count; i++) {
    const TwStoreInsight *store = &inspector->insight->stores.at[i];
    double share = inspector->shares[i] * find_part(store, stage->name);
    trouble.share += share;
    trouble.store = share > most ? store : trouble.store;
    most = fmax(most, share);
  }
  if (!trouble.store || tw_store_is_on_device(trouble.store) ||
      trouble.share * (1 - 1 / stage->recomputation) < HOT_SHARE)
    return;
  const char *times = format_times(inspector, stage->recomputation);
  const char *host = trouble.store->stmt->origin.stage;
  bool is_copy = trouble.store->stmt->origin.role == TW_ROLE_COPY;
  trouble.label = format(is_copy ? _("copied %s times") : _("computed %s times"), times);
  if (!is_of_stage(trouble.store, stage->name))
    trouble.cause = format(_("%s is inlined in %s, so each element is computed again wherever it "
                             "is read: %s times in all."),
                           stage->name, host, times);
  else if (is_copy)
    trouble.cause = format(_("%s is filled again in each trip of the loops around it, so each "
                             "element is copied %s times."),
                           stage->name, times);
  else
    trouble.cause = format(_("Elements of %s are thrown away before all their readers have run, "
                             "so each is computed %s times."),
                           stage->name, times);
  report(inspector, trouble);
}

static int compare_troubles(const void *a, const void *b, void *unused) {
  double first = ((const TwTrouble *)a)->share, second = ((const TwTrouble *)b)->share;
  return (first < second) - (first > second);
}

TwTroubles tw_list_measured_troubles(TwArena *arena, const TwSchedule *schedule,
                                     const TwInsight *insight, const TwMachine *machine,
                                     GHashTable *shares) {
  GHashTable *measured = shares && g_hash_table_size(shares) > 0 ? shares : NULL;
  Inspector inspector = {arena, schedule, insight, machine,
                         .shares = share_out_time(arena, insight, machine, measured)};
  for (int i = 0; i < insight->stores.count; i++) {
    const TwStoreInsight *store = &insight->stores.at[i];
    TwOrigin origin = store->stmt->origin;
    bool sets_up = origin.role == TW_ROLE_INIT || origin.role == TW_ROLE_FILL;
    if (!origin.stage || !store->innermost || store->call || sets_up ||
        tw_store_is_on_device(store))
      continue;
    TwTrouble trouble = {.stage = origin.stage, .store = store, .share = inspector.shares[i]};
    if (look_for_vain_vectors(&inspector, trouble))
      continue;
    look_for_lone_lanes(&inspector, trouble);
    if (trouble.share < HOT_SHARE)
      continue;
    look_for_spills(&inspector, trouble);
    look_for_scalars(&inspector, trouble);
    look_for_jumps(&inspector, trouble);
  }
  for (int i = 0; i < insight->stages.count; i++)
    if (insight->stages.at[i].recomputation >= HEAVY_RECOMPUTATION)
      look_for_recomputation(&inspector, &insight->stages.at[i]);
  g_qsort_with_data(inspector.troubles.at, inspector.troubles.count, sizeof(TwTrouble),
                    compare_troubles, NULL);
  return inspector.troubles;
}

TwTroubles tw_list_troubles(TwArena *arena, const TwSchedule *schedule, const TwInsight *insight,
                            const TwMachine *machine) {
  return tw_list_measured_troubles(arena, schedule, insight, machine, NULL);
}
