#include "codegen/tuner/race.h"

#include "codegen/runner/check.h"
#include "codegen/runner/sizes.h"
#include "core/passes/pipeline.h"
#include "core/schedule/device.h"
#include "core/schedule/proving.h"

#include <math.h>

enum { MAX_BATCH = 4, DEFAULT_SECONDS = 60 };

bool tw_race_init(TwRace *race, TwArena *arena, const TwSchedule *schedule,
                  const TwRunOptions *options, const TwTuneRequest *request,
                  GCancellable *cancellable, GError **error) {
  *race = (TwRace){.arena = arena,
                   .options = *options,
                   .cancellable = cancellable,
                   .start = g_get_monotonic_time(),
                   .best_leftover = INFINITY};
  if (request)
    race->request = *request;
  if (race->request.seconds <= 0)
    race->request.seconds = DEFAULT_SECONDS;
  if (!tw_can_be_timed(options, error))
    return false;
  TwTarget target = tw_run_options_get_target(options);
  g_autoptr(TwFunc) func = tw_schedule_check_touches(schedule, &target, NULL)
                               ? tw_pipeline_lower(schedule, &options->passes, error)
                               : tw_func_ref(tw_schedule_get_func(schedule));
  return func && tw_choose_sizes(arena, func->kernel, func, race->request.sizes,
                                 &race->request.sizes, error);
}

double tw_race_get_elapsed(const TwRace *race) {
  return (double)(g_get_monotonic_time() - race->start) / G_USEC_PER_SEC;
}

bool tw_race_is_stopped(const TwRace *race) {
  return g_cancellable_is_cancelled(race->request.stop) ||
         g_cancellable_is_cancelled(race->cancellable);
}

void tw_race_report(TwRace *race, double fraction) {
  race->progress.fraction = CLAMP(fraction, race->progress.fraction, 1);
  if (race->request.progress)
    race->request.progress(&race->progress, race->request.progress_data);
}

void tw_race_report_trial(TwRace *race, const TwEntrant *entrant) {
  TwTuneTrial trial = {entrant->point,  entrant->steps,   tw_race_get_elapsed(race),
                       entrant->timing, entrant->refusal, entrant->leftover};
  race->progress.trial = &trial;
  tw_race_report(race, race->progress.fraction);
  race->progress.trial = NULL;
}

void tw_race_record(TwRace *race, const TwEntrant *entrant, bool is_new) {
  TwTuneProgress *progress = &race->progress;
  TwDuration duration = tw_timing_get_duration(&entrant->timing);
  if (!entrant->refusal) {
    if (progress->best_seconds == 0 || entrant->timing.seconds < progress->best_seconds)
      progress->best_seconds = entrant->timing.seconds;
    bool is_faster = duration.is_in_ticks != progress->best.is_in_ticks ||
                     tw_duration_get_cost(duration) < tw_duration_get_cost(progress->best);
    if (entrant->leftover < race->best_leftover ||
        (entrant->leftover == race->best_leftover && is_faster)) {
      progress->best = duration;
      race->best_leftover = entrant->leftover;
    }
  }
  progress->measured += is_new;
  if (is_new)
    tw_race_report_trial(race, entrant);
}

int tw_race_get_batch(void) {
  return MIN(tw_host_get_local()->cores, MAX_BATCH);
}

typedef struct {
  const TwRace *race;
  TwEntrant *entrant;
  bool is_new;
  GThread *thread;
  TwBench *bench;
  GError *error;
} Lane;

static void *compile(void *data) {
  Lane *lane = data;
  const TwRace *race = lane->race;
  lane->bench = tw_bench_new(lane->entrant->schedule, &race->options, race->request.sizes,
                             race->cancellable, &lane->error);
  return NULL;
}

static void retire(TwRace *race, Lane *lane) {
  TwEntrant *entrant = lane->entrant;
  if (lane->error) {
    entrant->timing = (TwTiming){0};
    entrant->refusal = tw_arena_strdup(race->arena, lane->error->message);
    g_debug("tuner: not timed: %s", entrant->refusal);
  }
  g_clear_error(&lane->error);
  g_clear_pointer(&lane->bench, tw_bench_free);
  tw_race_record(race, entrant, lane->is_new);
}

bool tw_race_time(TwRace *race, TwEntrant *const *entrants, int count, int rounds, double seconds,
                  GError **error) {
  g_autofree Lane *lanes = g_new0(Lane, count);
  for (int i = 0; i < count; i++) {
    lanes[i] =
        (Lane){.race = race, .entrant = entrants[i], .is_new = entrants[i]->timing.seconds == 0};
    lanes[i].thread = g_thread_new("compile", compile, &lanes[i]);
  }
  for (int i = 0; i < count; i++)
    g_thread_join(lanes[i].thread);
  for (int turn = 0; turn < rounds * count; turn++) {
    Lane *lane = &lanes[turn % count];
    if (!lane->error)
      tw_bench_measure(lane->bench, seconds, &lane->entrant->timing, &lane->error);
    if (turn / count == rounds - 1)
      retire(race, lane);
  }
  return !g_cancellable_set_error_if_cancelled(race->cancellable, error);
}

const char *tw_race_vouch(TwRace *race, TwEntrant *entrant) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProof) proof =
      tw_prove_on_target(entrant->schedule, tw_run_options_get_target(&race->options).name,
                         race->request.sizes, race->cancellable, &error);
  bool is_proved =
      proof && (proof->outcome == TW_PROOF_ALL_SIZES || proof->outcome == TW_PROOF_SOME_SIZES);
  TwCheckRequest request = {.sizes = race->request.sizes};
  g_autoptr(TwCheck) check =
      is_proved ? tw_check(entrant->schedule, &race->options, &request, race->cancellable, &error)
                : NULL;
  if (check && check->passed)
    return tw_arena_strdup(race->arena, proof->summary);
  entrant->timing = (TwTiming){0};
  entrant->refusal = tw_arena_strdup(race->arena, error   ? error->message
                                                  : check ? check->summary
                                                          : proof->summary);
  g_debug("tuner: rejected: %s", entrant->refusal);
  return NULL;
}
