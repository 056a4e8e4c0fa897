#include "codegen/tuner/sweep.h"

#include "codegen/tuner/race.h"
#include "core/insight/insight.h"
#include "core/schedule/device.h"

enum { MAX_VALUES = 8, MAX_POINTS = 1024 };

/* A count that has been left out can be swept too. */
static const TwStep *spell_out(TwArena *arena, const TwStep *step) {
  for (const TwStepParameter *each = step->kind->parameters; each->label; each++)
    if (each->preset && !tw_step_find_option(step, each->key))
      step = tw_step_with_option(arena, step, each->key, each->preset);
  return step;
}

const TwStep *tw_step_with_factor(TwArena *arena, const TwStep *step, int slot, int value) {
  step = spell_out(arena, step);
  const TwWord *number = tw_step_get(step, TW_WORD_COUNT, slot);
  return number ? tw_step_with(arena, step, number, value) : step;
}

static int64_t count_trips(const TwSchedule *schedule, const TwWord *loop, TwBindings sizes) {
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), sizes);
  const TwLoopInsight *found =
      loop ? tw_insight_find_loop(insight, loop->place.stage, loop->place.loop) : NULL;
  return found ? found->trips : G_MAXINT;
}

/* Small factors go by ones and twos; large ones by doubling, so that they stay multiples of what
 * divides them now. */
static TwInts suggest_values(TwArena *arena, int value, int64_t trips) {
  static const int small[MAX_VALUES] = {1, 2, 3, 4, 6, 8, 12, 16};
  static const int eighths[MAX_VALUES] = {1, 2, 4, 6, 8, 12, 16, 32};
  TwInts values = {0};
  for (int i = 0, last = 0; i < MAX_VALUES; i++) {
    int next = value < 16 ? small[i] : (int)((int64_t)value * eighths[i] / 8);
    if (last < value && value < next)
      tw_append(arena, &values, value);
    if (last < trips || next <= value)
      tw_append(arena, &values, next);
    last = next;
  }
  return values;
}

/* A later pipeline of one loop replaces an earlier one, whose depth then changes nothing. */
static TwFactors drop_replaced(TwArena *arena, const TwSchedule *schedule, TwFactors factors,
                               const TwStep *later) {
  TwFactors kept = {0};
  for (int i = 0; i < factors.count; i++) {
    const TwStep *step = tw_schedule_get_step(schedule, factors.at[i].step);
    if (step->kind->id != TW_STEP_PIPELINE || later->kind != step->kind ||
        !tw_place_equal(step->words.at[0].place, later->words.at[0].place))
      tw_append(arena, &kept, factors.at[i]);
  }
  return kept;
}

TwFactors tw_list_factors(TwArena *arena, const TwSchedule *schedule, TwBindings sizes) {
  const TwSchedule *before = tw_schedule_get_parent(schedule);
  if (!before)
    return (TwFactors){0};
  int index = tw_schedule_count_steps(before);
  const TwStep *step = spell_out(arena, tw_schedule_get_step(schedule, index));
  TwFactors factors = drop_replaced(arena, schedule, tw_list_factors(arena, before, sizes), step);
  const TwWord *number;
  for (int slot = 0; (number = tw_step_get(step, TW_WORD_COUNT, slot)); slot++) {
    int value = (int)number->number;
    int64_t trips = count_trips(before, tw_step_get(step, TW_WORD_LOOP, slot), sizes);
    const char *label = tw_arena_strdup(arena, step->words.at[slot].text);
    tw_append(arena, &factors,
              (TwFactor){index, slot, label, value, suggest_values(arena, value, trips)});
  }
  return factors;
}

static TwEntrant rebuild(TwArena *arena, const TwSchedule *schedule, TwFactors factors,
                         const int *values) {
  int first = MIN(factors.at[0].step, factors.at[factors.count - 1].step);
  TwSteps steps = {0};
  for (int i = first; i < tw_schedule_count_steps(schedule); i++) {
    const TwStep *step = tw_schedule_get_step(schedule, i);
    for (int j = 0; j < factors.count; j++)
      if (factors.at[j].step == i)
        step = tw_step_with_factor(arena, step, factors.at[j].slot, values[j]);
    tw_append(arena, &steps, step);
  }
  while (tw_schedule_count_steps(schedule) > first)
    schedule = tw_schedule_get_parent(schedule);
  g_autoptr(GError) refusal = NULL;
  TwSchedule *rebuilt = tw_schedule_apply_steps(schedule, steps, &refusal);
  if (!rebuilt)
    return (TwEntrant){.refusal = tw_arena_strdup(arena, refusal->message)};
  return (TwEntrant){.schedule = tw_arena_adopt(arena, rebuilt, (GDestroyNotify)tw_schedule_unref)};
}

static bool time_points(TwRace *race, const TwSweep *sweep, const TwSchedule *schedule,
                        TwFactors factors, TwEntrant *entrants, GError **error) {
  int count = sweep->points.count;
  double seconds = CLAMP(race->request.seconds / (4 * count), 0.005, 0.1);
  g_autoptr(GPtrArray) batch = g_ptr_array_new();
  for (int i = 0; i < count; i++) {
    entrants[i] = tw_race_is_stopped(race)
                      ? (TwEntrant){.refusal = _("The sweep was stopped before this point.")}
                      : rebuild(race->arena, schedule, factors, sweep->points.at[i].values);
    entrants[i].point = i;
    if (entrants[i].schedule)
      g_ptr_array_add(batch, &entrants[i]);
    else
      tw_race_report_trial(race, &entrants[i]);
    if ((int)batch->len < tw_race_get_batch() && i < count - 1)
      continue;
    if (!tw_race_time(race, (TwEntrant **)batch->pdata, (int)batch->len, 2, seconds, error))
      return false;
    g_ptr_array_set_size(batch, 0);
    tw_race_report(race, (i + 1.0) / (count + 1));
  }
  return true;
}

static int find_winner(TwRace *race, TwEntrant *entrants, int count) {
  while (!g_cancellable_is_cancelled(race->cancellable)) {
    int best = -1;
    for (int i = 0; i < count; i++)
      if (!entrants[i].refusal && (best < 0 || tw_timing_get_cost(&entrants[i].timing) <
                                                   tw_timing_get_cost(&entrants[best].timing)))
        best = i;
    if (best < 0 || tw_race_vouch(race, &entrants[best]))
      return best;
  }
  return -1;
}

static bool add_points(TwSweep *sweep, TwFactors factors, GError **error) {
  TwInts first = factors.at[0].values, second = factors.at[factors.count - 1].values;
  int columns = factors.count > 1 ? second.count : 1;
  if ((int64_t)first.count * columns > MAX_POINTS)
    return tw_fail(error, TW_ERROR_LIMIT, NULL, _("a sweep has at most %d points."), MAX_POINTS);
  for (int i = 0; i < first.count; i++)
    for (int j = 0; j < columns; j++)
      tw_append(sweep->arena, &sweep->points,
                (TwSweepPoint){.values = {first.at[i], factors.count > 1 ? second.at[j] : 0}});
  return true;
}

TwSweep *tw_sweep(const TwSchedule *schedule, TwFactors factors, const TwRunOptions *options,
                  const TwTuneRequest *request, GCancellable *cancellable, GError **error) {
  g_return_val_if_fail(factors.count == 1 || factors.count == 2, NULL);
  TwArena *arena = tw_arena_new();
  g_autoptr(TwSweep) sweep = tw_new(arena, TwSweep);
  sweep->arena = arena;
  TwRace race;
  TwTarget target = tw_run_options_get_target(options);
  if (!add_points(sweep, factors, error) || !tw_schedule_check_touches(schedule, &target, error) ||
      !tw_race_init(&race, arena, schedule, options, request, cancellable, error))
    return NULL;
  /* A missing compiler is an error of the sweep, not a refusal at each point. */
  g_autoptr(TwBench) compiled =
      tw_bench_new(schedule, options, race.request.sizes, cancellable, error);
  TwEntrant *entrants = tw_new_array(arena, TwEntrant, sweep->points.count);
  if (!compiled || !time_points(&race, sweep, schedule, factors, entrants, error))
    return NULL;
  sweep->best = find_winner(&race, entrants, sweep->points.count);
  if (g_cancellable_set_error_if_cancelled(cancellable, error))
    return NULL;
  sweep->schedule = sweep->best >= 0 ? entrants[sweep->best].schedule : NULL;
  for (int i = 0; i < sweep->points.count; i++) {
    sweep->points.at[i].timing = entrants[i].timing;
    sweep->points.at[i].refusal = entrants[i].refusal;
  }
  tw_race_report(&race, 1);
  return g_steal_pointer(&sweep);
}

void tw_sweep_free(TwSweep *sweep) {
  tw_arena_unref(sweep->arena);
}
