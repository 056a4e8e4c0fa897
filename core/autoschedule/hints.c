/* Each rule sees a symptom and proposes cures. The schedule judges which are legal and the cost
 * model which is best; a symptom with no cure gives no hint. */
#include "core/autoschedule/hints.h"

#include "core/insight/cost.h"
#include "core/schedule/splits.h"

#include <math.h>

static const double HOT_SHARE = 0.1; /* of the time */
static const double LEAST_GAIN = 1.03;
static const double HEAVY_RECOMPUTATION = 1.5;

enum { MOST_HOT_STORES = 4, MOST_PLACES = 6, TRANSPOSE_TILE = 16 };

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const TwInsight *insight;
  const TwMachine *machine;
  GCancellable *cancellable;
  double cycles;
  TwHint draft; /* has the best cure so far */
  TwHints hints;
} Adviser;

#define format(...) tw_arena_printf(adviser->arena, __VA_ARGS__)
#define step(...) tw_step(adviser->arena, __VA_ARGS__)

typedef TW_LIST(TwPlace) HintPlaces;

/* Skips the NULLs among `given`. */
static void propose(Adviser *adviser, TwSteps given) {
  TwSteps steps = {0};
  for (int i = 0; i < given.count; i++)
    if (given.at[i])
      tw_append(adviser->arena, &steps, given.at[i]);
  if (g_cancellable_is_cancelled(adviser->cancellable))
    return;
  g_autoptr(TwSchedule) schedule = tw_schedule_apply_steps(adviser->schedule, steps, NULL);
  if (!schedule)
    return;
  g_autoptr(TwInsight) insight =
      tw_insight_new(tw_schedule_get_nest(schedule), adviser->insight->sizes);
  double gain =
      adviser->cycles / fmax(tw_insight_estimate_cost(insight, adviser->machine).cycles, 1);
  /* Simpler cures come first, and a later one must be clearly better. */
  if (gain > fmax(adviser->draft.gain, 1) * LEAST_GAIN) {
    adviser->draft.gain = gain;
    adviser->draft.cure = steps;
    adviser->draft.steps = tw_steps_format(adviser->arena, steps);
  }
}

static void conclude(Adviser *adviser, TwHintKind kind, const char *stage, const TwStmt *loop,
                     const char *title, const char *detail) {
  TwHint hint = adviser->draft;
  adviser->draft = (TwHint){0};
  for (int i = 0; hint.steps && i < adviser->hints.count; i++)
    if (g_str_equal(adviser->hints.at[i].steps, hint.steps))
      return;
  const char *actions[] = {_("Read it in order"), _("Vectorize it"), _("Shrink the tile"),
                           _("Keep its values"), _("Use the cores")};
  if (hint.steps)
    tw_append(adviser->arena, &adviser->hints,
              (TwHint){kind, title, detail, actions[kind], actions[kind],
                       tw_arena_strdup(adviser->arena, stage),
                       loop ? tw_arena_strdup(adviser->arena, loop->origin.loop) : NULL, hint.cure,
                       hint.steps, hint.gain});
}

static TwPlace get_place(const TwStmt *loop) {
  return tw_loop(loop->origin.stage, loop->origin.loop);
}

static TwPlace get_loop(const TwStageInfo *stage, int index) {
  return tw_loop(stage->name, stage->loops.at[index].name);
}

static const char *name_copy(Adviser *adviser, const char *name) {
  return tw_schedule_name_stage(adviser->arena, adviser->schedule, name, "p");
}

static const TwStep *split(Adviser *adviser, TwPlace loop, int64_t factor) {
  return tw_schedule_make_split(adviser->arena, adviser->schedule, loop, factor, false);
}

/* Moves `name`, which is where loop `index` was, innermost; NULL if it is there. */
static const TwStep *sink(Adviser *adviser, const TwStageInfo *stage, int index, const char *name) {
  TwStrings order = {0};
  for (int i = index + 1; i < stage->loops.count; i++)
    tw_append(adviser->arena, &order, stage->loops.at[i].name);
  tw_append(adviser->arena, &order, name);
  return order.count > 1 ? step(TW_STEP_REORDER, stage->name, order) : NULL;
}

/* The root, then the loops around `store` that steps can name, or the outermost few of them. */
static HintPlaces list_places(Adviser *adviser, const TwStoreInsight *store) {
  HintPlaces places = {0};
  tw_append(adviser->arena, &places, TW_ROOT);
  for (int i = 0; store && i < store->loops.count && places.count <= MOST_PLACES; i++)
    if (store->loops.at[i]->origin.loop)
      tw_append(adviser->arena, &places, get_place(store->loops.at[i]));
  return places;
}

static void advise_on_stride(Adviser *adviser, const TwStoreInsight *store,
                             const TwStageInfo *stage) {
  const TwAccessInsight *worst = &store->accesses.at[0];
  for (int i = 1; i < store->accesses.count; i++)
    if (ABS(store->accesses.at[i].stride) > ABS(worst->stride))
      worst = &store->accesses.at[i];
  if (store->call || ABS(worst->stride) <= 1)
    return;
  for (int i = stage->loops.count - 2; i >= 0; i--)
    propose(adviser, TW_STEPS(sink(adviser, stage, i, stage->loops.at[i].name)));
  const char *name = worst->buffer->name;
  HintPlaces places = list_places(adviser, store);
  for (int i = 0; !worst->is_write && i < places.count; i++)
    propose(adviser, TW_STEPS(step(TW_STEP_PACK, name, places.at[i], name_copy(adviser, name))));
  int last = stage->loops.count - 1;
  if (last > 0)
    propose(adviser, TW_STEPS(tw_schedule_make_tile(
                         adviser->arena, adviser->schedule, get_loop(stage, last - 1),
                         get_loop(stage, last), TRANSPOSE_TILE, TRANSPOSE_TILE)));
  conclude(adviser, TW_HINT_STRIDED, stage->name, store->innermost,
           format(_("%s strides through %s"),
                  tw_place_format(adviser->arena, get_place(store->innermost)), name),
           format(_("Each trip of the inner loop jumps %lld elements, so little of each cache line "
                    "is used."),
                  (long long)ABS(worst->stride)));
}

static void propose_vectors(Adviser *adviser, const TwStageInfo *stage, int index, int lanes) {
  const TwStep *cut = split(adviser, get_loop(stage, index), lanes);
  TwPlace inner = cut->names.at[1].place;
  const TwStep *factoring = NULL;
  if (stage->loops.at[index].is_reduction) {
    factoring = step(TW_STEP_RFACTOR, inner, name_copy(adviser, stage->name));
    inner.stage = factoring->names.at[0].text;
  }
  propose(adviser, TW_STEPS(cut, sink(adviser, stage, index, inner.loop), factoring,
                            step(TW_STEP_VECTORIZE, inner)));
}

static void advise_on_vectors(Adviser *adviser, const TwStoreInsight *store,
                              const TwStageInfo *stage) {
  if (store->call || tw_store_find_vector_loop(store))
    return;
  int lanes = adviser->machine->vector_bytes / tw_type_size(store->stmt->store.buffer->type);
  for (int i = stage->loops.count - 1; i >= MAX(stage->loops.count - MOST_PLACES, 0); i--) {
    const char *name = stage->loops.at[i].name;
    const TwLoopInsight *loop = tw_insight_find_loop(adviser->insight, stage->name, name);
    if (!loop || loop->trips < 2)
      continue;
    if (loop->stmt->loop.bound > 0 && loop->stmt->loop.bound <= 4 * lanes)
      propose(adviser,
              TW_STEPS(sink(adviser, stage, i, name), step(TW_STEP_VECTORIZE, get_loop(stage, i))));
    if (loop->trips > lanes)
      propose_vectors(adviser, stage, i, lanes);
    if (loop->trips > 4 * lanes && store->stmt->origin.role == TW_ROLE_UPDATE)
      propose_vectors(adviser, stage, i, 4 * lanes);
  }
  conclude(adviser, TW_HINT_SCALAR, stage->name, store->innermost,
           format(_("%s is computed one element at a time"), stage->name),
           format(_("It is a hot loop, and a vector holds %d of its elements."), lanes));
}

static void advise_on_registers(Adviser *adviser, const TwStoreInsight *store,
                                const TwStageInfo *stage) {
  double needed = tw_store_count_accumulators(adviser->insight, store, adviser->machine);
  int room = adviser->machine->vector_registers - TW_OPERAND_REGISTERS;
  if (store->call || needed <= room)
    return;
  int carrier = stage->loops.count - 1;
  while (carrier > 0 && stage->loops.at[carrier].mark != TW_LOOP_SERIAL)
    carrier--;
  for (int i = carrier + 1; i < stage->loops.count; i++) {
    const TwLoopInfo *info = &stage->loops.at[i];
    const TwLoopInsight *loop = tw_insight_find_loop(adviser->insight, stage->name, info->name);
    int64_t most = loop && !info->is_reduction ? (int64_t)((double)loop->trips * room / needed) : 0;
    while (most > 1 && loop->trips % most != 0)
      most--;
    if (most == 0)
      continue;
    const TwStep *cut = split(adviser, get_loop(stage, i), most);
    TwStrings order = {0};
    tw_append(adviser->arena, &order, cut->names.at[0].text);
    for (int j = carrier; j < i; j++)
      tw_append(adviser->arena, &order, stage->loops.at[j].name);
    propose(adviser, TW_STEPS(cut, step(TW_STEP_REORDER, stage->name, order)));
  }
  conclude(adviser, TW_HINT_SPILL, stage->name, NULL,
           format(_("The tile of %s spills registers"), stage->name),
           format(_("Its sums need %.0f registers, and the target has %d for them and their "
                    "operands."),
                  needed, adviser->machine->vector_registers));
}

static void advise_on_threads(Adviser *adviser, const TwStoreInsight *store) {
  for (int i = 0; i < store->loops.count; i++)
    if (store->loops.at[i]->loop.mark == TW_LOOP_PARALLEL)
      return;
  HintPlaces places = list_places(adviser, store);
  for (int i = 1; adviser->machine->cores > 1 && i < places.count; i++)
    propose(adviser, TW_STEPS(step(TW_STEP_PARALLEL, places.at[i])));
  const char *stage = store->stmt->origin.stage;
  conclude(adviser, TW_HINT_IDLE_CORES, stage, NULL,
           format(_("%s runs on one of %d cores"), stage, adviser->machine->cores),
           _("No loop around it is parallel, so the others are idle."));
}

static void advise_on_recomputation(Adviser *adviser, const TwStageInsight *stage) {
  HintPlaces places = list_places(adviser, NULL);
  for (int i = 0; i < adviser->insight->stores.count; i++)
    if (g_strcmp0(adviser->insight->stores.at[i].stmt->origin.stage, stage->name) == 0)
      places = list_places(adviser, &adviser->insight->stores.at[i]);
  for (int i = places.count - 1; i >= 0; i--)
    propose(adviser, TW_STEPS(step(TW_STEP_STORE_AT, stage->name, places.at[i])));
  for (int i = places.count - 1; i >= 0; i--)
    propose(adviser, TW_STEPS(step(TW_STEP_COMPUTE_AT, stage->name, places.at[i])));
  conclude(adviser, TW_HINT_RECOMPUTED, stage->name, NULL,
           format(_("%s is computed %.1f times"), stage->name, stage->recomputation),
           _("Its values are thrown away before all their readers have run."));
}

static void advise_on_hot_stores(Adviser *adviser) {
  const TwInsight *insight = adviser->insight;
  g_autofree double *cycles = g_new(double, insight->stores.count);
  double total = 0;
  for (int i = 0; i < insight->stores.count; i++)
    total += cycles[i] =
        tw_store_estimate_cycles(insight, &insight->stores.at[i], adviser->machine);
  for (int round = 0; round < MIN(MOST_HOT_STORES, insight->stores.count); round++) {
    int hottest = 0;
    for (int i = 1; i < insight->stores.count; i++)
      hottest = cycles[i] > cycles[hottest] ? i : hottest;
    if (cycles[hottest] <= (round == 0 ? 0 : HOT_SHARE * total))
      break;
    cycles[hottest] = 0;
    const TwStoreInsight *store = &insight->stores.at[hottest];
    const TwStageInfo *stage = tw_schedule_find_stage(adviser->schedule, store->stmt->origin.stage);
    if (!stage || !store->innermost || store->stmt->origin.role == TW_ROLE_INIT)
      continue;
    advise_on_stride(adviser, store, stage);
    advise_on_vectors(adviser, store, stage);
    advise_on_registers(adviser, store, stage);
    advise_on_threads(adviser, store);
  }
}

static int compare_gains(const void *a, const void *b) {
  double first = ((const TwHint *)a)->gain;
  double second = ((const TwHint *)b)->gain;
  return (first < second) - (first > second);
}

TwHints tw_find_hints(TwArena *arena, const TwSchedule *schedule, TwBindings sizes,
                      const TwMachine *machine, GCancellable *cancellable) {
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), sizes);
  Adviser adviser = {arena,       schedule,
                     insight,     machine,
                     cancellable, .cycles = tw_insight_estimate_cost(insight, machine).cycles};
  advise_on_hot_stores(&adviser);
  for (int i = 0; i < insight->stages.count; i++)
    if (insight->stages.at[i].recomputation >= HEAVY_RECOMPUTATION)
      advise_on_recomputation(&adviser, &insight->stages.at[i]);
  if (adviser.hints.count > 1)
    qsort(adviser.hints.at, adviser.hints.count, sizeof(TwHint), compare_gains);
  return adviser.hints;
}
