/* The search starts from the rules' favourite choices. Each round changes a few choices of the
 * best contenders so far, ranks the results by a model, and times the most promising.
 *
 * A simulator's clock stands still while the processor works. So contenders are compared first by
 * what they leave to the processor, and only then by their time. */
#include "codegen/tuner/tuner.h"

#include "codegen/tuner/contenders.h"
#include "codegen/tuner/moves.h"
#include "core/autoschedule/overlap.h"
#include "core/schedule/device.h"

#include <math.h>

enum { FINALISTS = 4, FINAL_ROUNDS = 5, MAX_REPEATS = 300, PLAIN_FAILURES = 2 };

/* Of the time: what the search may take before the final, and what building may take of that. */
static const double search_share = 0.88, building_share = 0.25;
/* What the user's schedule may take when it is first timed. */
static const double start_share = 0.1;
/* A winner must beat the user's schedule by more than noise. */
static const double least_gain = 1.02;
/* Of the memory of a contender that failed its check: what the next may hold, once several have. */
static const double retreat_share = 0.75;

typedef struct {
  TwRace race;
  TwBreeder breeder;
  TwMoveTally moves;
  GRand *random;
  TwContender *start;
  GPtrArray *waiting;
  GPtrArray *timed;    /* the best first */
  const char *refusal; /* of the first contender for the device that failed */
  double building_seconds;
} Tuning;

static TwContender *enlist(Tuning *search, TwContender *contender, const TwContender *parent) {
  if (!contender || (search->breeder.blank.is_clock_still && !contender->uses_device))
    return NULL;
  contender->parent = parent;
  contender->luck = contender->uses_device ? 1 : g_rand_double_range(search->random, 1, 1.15);
  g_ptr_array_add(search->waiting, contender);
  return contender;
}

static int draw_below(const Tuning *search, int end) {
  return g_rand_int_range(search->random, 0, end);
}

/* Mostly the best, and each next one a third as often. */
static const TwContender *pick_parent(const Tuning *search) {
  guint rank = 0;
  while (rank + 1 < search->timed->len && draw_below(search, 3) == 0)
    rank++;
  return search->timed->pdata[rank];
}

static bool is_simulated(const TwContender *contender) {
  return contender->uses_device && contender->entrant.timing.is_exact;
}

/* Those that its clock can tell apart. */
static TwChoices list_open_choices(const TwContender *contender) {
  TwChoices choices = contender->choices;
  return (TwChoices){choices.at,
                     .count = is_simulated(contender) ? contender->device_choices : choices.count};
}

static TwContender *build_variant(Tuning *search, const TwContender *parent, int changes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwChoices wishes = tw_list_copy(arena, list_open_choices(parent));
  for (int i = 0; i < changes && wishes.count > 0; i++) {
    TwChoice *choice = &wishes.at[draw_below(search, wishes.count)];
    int other = choice->options.at[draw_below(search, choice->options.count - 1)];
    choice->value = other == choice->value ? choice->options.at[choice->options.count - 1] : other;
  }
  return wishes.count > 0 ? enlist(search, tw_breeder_build(&search->breeder, wishes), parent)
                          : NULL;
}

static bool has_time(const Tuning *search) {
  return tw_race_get_elapsed(&search->race) < search_share * search->race.request.seconds &&
         !tw_race_is_stopped(&search->race);
}

/* Returns whether the parent had a change left. */
static bool build_neighbour(Tuning *search, const TwContender *parent) {
  TwChoices wishes;
  const char *change =
      tw_moves_pick(&search->moves, parent, list_open_choices(parent), parent->change, &wishes);
  TwContender *child =
      change ? enlist(search, tw_breeder_build(&search->breeder, wishes), parent) : NULL;
  if (child)
    child->change = change;
  return change != NULL;
}

static void build_variants(Tuning *search, const TwContender *favourite) {
  int batch = tw_race_get_batch(), before = (int)search->waiting->len;
  const TwContender *best = search->timed->len > 0 ? search->timed->pdata[0] : NULL;
  bool has_neighbours = best && is_simulated(best);
  for (int repeats = 0; repeats < MAX_REPEATS && has_time(search);) {
    double start = tw_race_get_elapsed(&search->race);
    int built = (int)search->waiting->len - before;
    if (built >= 8 * batch || (built >= batch && search->building_seconds > building_share * start))
      break;
    if (has_neighbours) {
      has_neighbours = build_neighbour(search, best);
    } else if (best && is_simulated(best) && (int)search->waiting->len >= batch &&
               (built >= batch || repeats >= batch)) {
      break;
    } else {
      const TwContender *parent = best ? pick_parent(search) : favourite;
      int changes =
          1 + (draw_below(search, 3) == 0) + (draw_below(search, 8) == 0) * 2 + repeats / 30;
      repeats += !build_variant(search, parent, changes);
    }
    search->building_seconds += tw_race_get_elapsed(&search->race) - start;
  }
}

static int compare_numbers(double first, double second) {
  return (first > second) - (first < second);
}

/* The model is trusted only in part, and only for the difference from a measured parent. */
static double predict(const Tuning *search, const TwContender *contender) {
  const TwContender *parent = contender->parent;
  if (!parent)
    return 0;
  double base = tw_timing_get_duration(&parent->entrant.timing).amount;
  /* Rounded, so that what the model cannot tell apart keeps the order in which it was built. */
  double ratio = round(100 * contender->estimate / parent->estimate) / 100;
  return (base > 0 ? base : 2 * search->race.progress.best.amount + 1e-9) * contender->luck *
         CLAMP(pow(ratio, 0.3), 0.92, 1.5);
}

static int compare_predictions(const void *a, const void *b, void *search) {
  const TwContender *first = *(TwContender **)a, *second = *(TwContender **)b;
  int order = first->parent && second->parent
                  ? compare_numbers(first->entrant.leftover, second->entrant.leftover)
                  : 0;
  return order ? order : compare_numbers(predict(search, first), predict(search, second));
}

/* On a tie, less memory also means fewer unfinished calls, which a device may limit in silence. */
static int compare_results(const void *a, const void *b) {
  const TwContender *first = *(TwContender **)a, *second = *(TwContender **)b;
  int order = tw_compare_results(&first->entrant.timing, first->entrant.leftover,
                                 &second->entrant.timing, second->entrant.leftover);
  return order ? order : compare_numbers((double)first->held_bytes, (double)second->held_bytes);
}

/* Schedules are large, so a contender keeps only its steps until it is timed. */
static TwEntrant *enter(const Tuning *search, TwContender *contender) {
  if (!contender->entrant.schedule)
    contender->entrant.schedule = tw_arena_adopt(
        search->race.arena,
        tw_schedule_apply_text(search->start->entrant.schedule, contender->steps, NULL),
        (GDestroyNotify)tw_schedule_unref);
  contender->entrant.steps = contender->steps;
  return &contender->entrant;
}

static void note_refusal(Tuning *search, const TwContender *contender) {
  if (!search->refusal && contender->uses_device && contender != search->start)
    search->refusal = contender->entrant.refusal;
}

/* A mapping that overran a queue may still be good without its pipelines. */
static void retry_gently(Tuning *search, const TwContender *failed) {
  if (!failed->uses_device || (failed->change && tw_choice_is_depth(failed->change)))
    return;
  TwChoices wishes = tw_choices_without_pipelines(search->race.arena, failed->choices);
  enlist(search, tw_breeder_build(&search->breeder, wishes), failed->parent);
}

static bool time_best_waiting(Tuning *search, GError **error) {
  g_ptr_array_sort_with_data(search->waiting, compare_predictions, search);
  int count = MIN((int)search->waiting->len, tw_race_get_batch());
  g_autofree TwEntrant **entrants = g_new(TwEntrant *, count);
  for (int i = 0; i < count; i++)
    entrants[i] = enter(search, search->waiting->pdata[i]);
  double seconds = CLAMP(16 * search->race.progress.best_seconds, 0.04, 0.1);
  if (!tw_race_time(&search->race, entrants, count, 1, seconds, error))
    return false;
  for (int i = 0; i < count; i++) {
    TwContender *contender = g_ptr_array_remove_index(search->waiting, 0);
    g_debug("tuner: took %.6g, estimated at %.3g:\n%s",
            tw_timing_get_duration(&contender->entrant.timing).amount, contender->estimate,
            contender->steps);
    if (contender->entrant.refusal) {
      note_refusal(search, contender);
      retry_gently(search, contender);
    } else {
      g_ptr_array_add(search->timed, contender);
    }
  }
  g_ptr_array_sort(search->timed, compare_results);
  return true;
}

/* A simulator takes far longer than the processor, so the start's time may set no limit. */
static void limit_time(Tuning *search, const TwContender *favourite, double usual) {
  double seconds = search->race.progress.best_seconds;
  if (favourite->uses_device)
    seconds = search->timed->len > 0
                  ? ((TwContender *)search->timed->pdata[0])->entrant.timing.seconds
                  : 0;
  search->race.options.time_limit = seconds > 0 ? 1 + 10 * seconds : usual;
}

/* However short the time, the modest mapping is there to fall back on. */
static bool is_opening_waiting(const Tuning *search) {
  return search->waiting->len > 0 && !((TwContender *)search->waiting->pdata[0])->parent;
}

static bool explore(Tuning *search, GError **error) {
  TwRace *race = &search->race;
  const TwContender *favourite =
      enlist(search, tw_breeder_build(&search->breeder, (TwChoices){0}), NULL);
  enlist(search, tw_breeder_build_modest(&search->breeder), NULL);
  if (!favourite && search->waiting->len > 0)
    favourite = search->waiting->pdata[0];
  if (!favourite && search->start->device_choices > 0 && !search->start->entrant.refusal) {
    favourite = search->start;
    g_ptr_array_add(search->timed, search->start);
    build_variants(search, favourite);
  }
  double time_limit = race->options.time_limit;
  while (favourite && search->waiting->len > 0 && !tw_race_is_stopped(race)) {
    limit_time(search, favourite, time_limit);
    if (!time_best_waiting(search, error))
      return false;
    tw_race_report(race, tw_race_get_elapsed(race) / race->request.seconds);
    build_variants(search, favourite);
    if (!has_time(search) && !is_opening_waiting(search))
      break;
  }
  race->options.time_limit = time_limit;
  return !g_cancellable_set_error_if_cancelled(race->cancellable, error);
}

static bool is_finalist(const TwEntrant *entrant, const TwEntrant *best) {
  return !entrant->timing.is_exact && entrant->leftover == best->leftover &&
         entrant->timing.has_ticks == best->timing.has_ticks &&
         tw_timing_get_cost(&entrant->timing) < 1.5 * tw_timing_get_cost(&best->timing);
}

/* Times taken minutes apart differ by chance, so the best few run again, in turns. */
static bool hold_final(Tuning *search, GError **error) {
  GPtrArray *timed = search->timed;
  if (!search->start->entrant.refusal && !g_ptr_array_find(timed, search->start, NULL))
    g_ptr_array_add(timed, search->start);
  g_ptr_array_sort(timed, compare_results);
  TwEntrant *entrants[FINALISTS];
  int count = 0;
  while (count < MIN((int)timed->len, FINALISTS) &&
         is_finalist(&((TwContender *)timed->pdata[count])->entrant,
                     &((TwContender *)timed->pdata[0])->entrant)) {
    entrants[count] = enter(search, timed->pdata[count]);
    count++;
  }
  if (count < 2)
    return true;
  double seconds = MIN(0.04 * search->race.request.seconds / (FINAL_ROUNDS * count), 0.2);
  if (!tw_race_time(&search->race, entrants, count, FINAL_ROUNDS, seconds, error))
    return false;
  qsort(timed->pdata, count, sizeof(void *), compare_results);
  return true;
}

static bool beats(const TwEntrant *entrant, const TwEntrant *start) {
  if (start->refusal || entrant->leftover != start->leftover)
    return start->refusal || entrant->leftover < start->leftover;
  double gain = tw_duration_find_gain(tw_timing_get_duration(&start->timing),
                                      tw_timing_get_duration(&entrant->timing));
  return gain == 0 || (entrant->timing.is_exact ? gain > 1 : gain >= least_gain);
}

static bool fail_with_no_winner(const Tuning *search, GError **error) {
  const TwEntrant *start = &search->start->entrant;
  TwTarget target = tw_run_options_get_target(&search->race.options);
  if (search->refusal)
    return tw_fail(error, TW_ERROR_RUN, NULL,
                   _("no schedule that was tried works on the device. The first failed so: %s"),
                   search->refusal);
  if (!tw_schedule_check_touches(start->schedule, &target, error))
    return false;
  if (start->refusal)
    return tw_fail(error, TW_ERROR_RUN, NULL, "%s", start->refusal);
  if (tw_race_is_stopped(&search->race))
    return tw_fail(error, TW_ERROR_RUN, NULL,
                   _("the search was stopped before it had timed a schedule on the device."));
  return tw_fail(error, TW_ERROR_INPUT, NULL,
                 _("the clock of %s stands still for this kernel, since nothing of it runs on the "
                   "device. %s To tune the processor's loops, choose the target native."),
                 target.name,
                 search->breeder.gaps ? search->breeder.gaps : _("No intrinsic fits its stages."));
}

static bool crown(Tuning *search, TwTuning *tuning, GError **error) {
  const TwEntrant start = search->start->entrant;
  double most_bytes = INFINITY;
  for (guint i = 0, failures = 0; i < search->timed->len; i++) {
    TwContender *contender = search->timed->pdata[i];
    TwEntrant *entrant = &contender->entrant;
    if (entrant->refusal || isinf(tw_timing_get_cost(&entrant->timing)) ||
        (contender != search->start &&
         (!beats(entrant, &start) || (double)contender->held_bytes > most_bytes)))
      continue;
    const char *proof = tw_race_vouch(&search->race, entrant);
    if (g_cancellable_set_error_if_cancelled(search->race.cancellable, error))
      return false;
    if (proof) {
      *tuning = (TwTuning){tuning->arena,
                           tw_arena_adopt(tuning->arena, tw_schedule_ref(entrant->schedule),
                                          (GDestroyNotify)tw_schedule_unref),
                           tw_arena_strdup(tuning->arena, contender->steps),
                           start.timing,
                           entrant->timing,
                           tw_judge_start(&start.timing, start.leftover, entrant->leftover),
                           (int)g_hash_table_size(search->breeder.known),
                           search->race.progress.measured,
                           tw_arena_strdup(tuning->arena, proof)};
      return true;
    }
    note_refusal(search, contender);
    /* Its neighbours are likely to overrun the same queue, and each check takes seconds. */
    if (contender->uses_device && ++failures >= PLAIN_FAILURES)
      most_bytes = retreat_share * (double)contender->held_bytes;
  }
  return fail_with_no_winner(search, error);
}

/* An unscheduled kernel can take longer than the whole search. Then it counts as taking the limit.
 */
static bool time_start(Tuning *search, double time_limit, GError **error) {
  TwEntrant *start = &search->start->entrant;
  TwRunOptions options = search->race.options;
  TwTarget target = tw_run_options_get_target(&options);
  if (!tw_schedule_check_touches(start->schedule, &target, NULL)) {
    start->refusal = _("The processor touches the device.");
    return true;
  }
  options.time_limit = time_limit;
  TwBenchRequest request = {search->race.request.sizes, 0.1};
  g_autoptr(GError) cause = NULL;
  if (tw_bench(start->schedule, &options, &request, search->race.cancellable, &start->timing,
               &cause))
    return true;
  const double *limit = tw_error_get_detail(cause, TW_DETAIL_TIME_LIMIT);
  if (limit)
    start->timing = (TwTiming){.seconds = *limit, .median_seconds = *limit};
  else
    g_propagate_error(error, g_steal_pointer(&cause));
  return limit != NULL;
}

/* Whether it was stopped, and may yet be the best. Ticks compare only with ticks. */
static bool is_start_undecided(const Tuning *search) {
  const TwEntrant *start = &search->start->entrant;
  const TwTuneProgress *progress = &search->race.progress;
  return !start->refusal && start->timing.samples == 0 &&
         start->leftover <= search->race.best_leftover &&
         (search->start->uses_device ||
          progress->best_seconds * least_gain > start->timing.seconds);
}

static bool run_search(Tuning *search, TwTuning *tuning, GError **error) {
  TwRace *race = &search->race;
  TwEntrant *start = &search->start->entrant;
  if (!time_start(search, MAX(start_share * race->request.seconds, 1), error))
    return false;
  tw_breeder_rate_start(&search->breeder, start->timing.has_ticks && start->timing.ticks == 0);
  tw_race_record(race, start, true);
  if (!explore(search, error) ||
      (is_start_undecided(search) && !time_start(search, race->options.time_limit, error)) ||
      !hold_final(search, error) || !crown(search, tuning, error))
    return false;
  tw_race_report(race, 1);
  return true;
}

TwTuning *tw_tune(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwTuneRequest *request, GCancellable *cancellable, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GPtrArray) waiting = g_ptr_array_new();
  g_autoptr(GPtrArray) timed = g_ptr_array_new();
  Tuning search = {
      .moves = tw_moves_start(arena), .random = random, .waiting = waiting, .timed = timed};
  if (!tw_race_init(&search.race, arena, schedule, options, request, cancellable, error))
    return NULL;
  search.breeder = tw_breeder_start(&search.race, schedule);
  search.start = search.breeder.start;

  TwArena *result = tw_arena_new();
  g_autoptr(TwTuning) tuning = tw_new(result, TwTuning);
  tuning->arena = result;
  return run_search(&search, tuning, error) ? g_steal_pointer(&tuning) : NULL;
}

void tw_tuning_free(TwTuning *tuning) {
  tw_arena_unref(tuning->arena);
}
