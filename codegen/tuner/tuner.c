/* The search starts from the rules' favourite choices. Each round changes a few choices of the
 * fastest candidates so far, ranks the results by the model, and times the most promising. */
#include "codegen/tuner/tuner.h"

#include "codegen/tuner/race.h"
#include "core/autoschedule/rules.h"
#include "core/insight/cost.h"

#include <math.h>

enum { FINALISTS = 4, FINAL_ROUNDS = 5, MAX_TRIED_STEPS = 1500, MAX_REPEATS = 300 };

/* Of the time: what the search may take before the final, and what building may take of that. */
static const double search_share = 0.88, building_share = 0.25;
/* What the user's schedule may take when it is first timed. */
static const double start_share = 0.1;
/* A winner must beat the user's schedule by more than noise. */
static const double least_gain = 1.02;

typedef struct Candidate {
  TwEntrant entrant;
  const char *steps;
  TwChoices choices;
  double cycles;
  const struct Candidate *parent;
  double luck; /* so that what the model misjudges gets its turn too */
} Candidate;

typedef struct {
  TwRace race;
  TwMachine machine;
  GRand *random;
  GHashTable *tried;
  GHashTable *known; /* the steps of each candidate */
  Candidate *start;
  GPtrArray *waiting;
  GPtrArray *timed; /* the fastest first */
  double building_seconds;
} Tuning;

static Candidate *build(Tuning *search, TwChoices wishes, const Candidate *parent) {
  TwArena *arena = search->race.arena;
  if (g_hash_table_size(search->tried) > MAX_TRIED_STEPS)
    g_hash_table_remove_all(search->tried);
  g_autoptr(TwArena) scratch = tw_arena_new();
  TwCandidateDraft draft = {scratch,         search->race.request.sizes,
                            search->machine, search->tried,
                            wishes,          .schedule = search->start->entrant.schedule};
  tw_draft_complete(&draft);
  const char *steps = tw_arena_printf(scratch, "%s\n", tw_steps_format(scratch, draft.steps));
  if (draft.steps.count == 0 || g_hash_table_contains(search->known, steps))
    return NULL;

  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(draft.schedule), draft.sizes);
  Candidate *candidate = tw_new(arena, Candidate);
  *candidate =
      (Candidate){.steps = tw_arena_strdup(arena, steps),
                  .cycles = MAX(tw_insight_estimate_cost(insight, &search->machine).cycles, 1),
                  .parent = parent,
                  .luck = g_rand_double_range(search->random, 1, 1.15)};
  for (int i = 0; i < draft.choices.count; i++) {
    TwChoice choice = draft.choices.at[i];
    tw_append(arena, &candidate->choices,
              (TwChoice){tw_arena_strdup(arena, choice.name), choice.value,
                         tw_list_copy(arena, choice.options)});
  }
  g_hash_table_add(search->known, (char *)candidate->steps);
  g_ptr_array_add(search->waiting, candidate);
  return candidate;
}

static int draw_below(const Tuning *search, int end) {
  return g_rand_int_range(search->random, 0, end);
}

/* Mostly the fastest, and each next one a third as often. */
static const Candidate *pick_parent(const Tuning *search) {
  guint rank = 0;
  while (rank + 1 < search->timed->len && draw_below(search, 3) == 0)
    rank++;
  return search->timed->pdata[rank];
}

static Candidate *build_variant(Tuning *search, const Candidate *parent, int changes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwChoices wishes = tw_list_copy(arena, parent->choices);
  for (int i = 0; i < changes && wishes.count > 0; i++) {
    TwChoice *choice = &wishes.at[draw_below(search, wishes.count)];
    int other = choice->options.at[draw_below(search, choice->options.count - 1)];
    choice->value = other == choice->value ? choice->options.at[choice->options.count - 1] : other;
  }
  return build(search, wishes, parent);
}

static bool has_time(const Tuning *search) {
  return tw_race_get_elapsed(&search->race) < search_share * search->race.request.seconds &&
         !tw_race_is_stopped(&search->race);
}

static void build_variants(Tuning *search, const Candidate *favourite) {
  int built = 0, batch = tw_race_get_batch();
  for (int repeats = 0; repeats < MAX_REPEATS && has_time(search);) {
    double start = tw_race_get_elapsed(&search->race);
    if (built >= 8 * batch || (built >= batch && search->building_seconds > building_share * start))
      break;
    const Candidate *parent = search->timed->len > 0 ? pick_parent(search) : favourite;
    int changes =
        1 + (draw_below(search, 3) == 0) + (draw_below(search, 8) == 0) * 2 + repeats / 30;
    if (build_variant(search, parent, changes))
      built++;
    else
      repeats++;
    search->building_seconds += tw_race_get_elapsed(&search->race) - start;
  }
}

/* The model is trusted only in part, and only for the difference from a measured parent. */
static double predict(const Tuning *search, const Candidate *candidate) {
  const Candidate *parent = candidate->parent;
  if (!parent)
    return 0;
  double base = parent->entrant.timing.seconds;
  return (base > 0 ? base : 2 * search->race.progress.best_seconds + 1e-9) * candidate->luck *
         CLAMP(pow(candidate->cycles / parent->cycles, 0.3), 0.92, 1.5);
}

static int compare_predictions(const void *a, const void *b, void *search) {
  double first = predict(search, *(Candidate **)a), second = predict(search, *(Candidate **)b);
  return (first > second) - (first < second);
}

static int compare_times(const void *a, const void *b) {
  double first = (*(Candidate **)a)->entrant.timing.seconds;
  double second = (*(Candidate **)b)->entrant.timing.seconds;
  return (first > second) - (first < second);
}

/* Schedules are large, so a candidate keeps only its steps until it is timed. */
static TwEntrant *enter(const Tuning *search, Candidate *candidate) {
  if (!candidate->entrant.schedule)
    candidate->entrant.schedule = tw_arena_adopt(
        search->race.arena,
        tw_schedule_apply_text(search->start->entrant.schedule, candidate->steps, NULL),
        (GDestroyNotify)tw_schedule_unref);
  candidate->entrant.steps = candidate->steps;
  return &candidate->entrant;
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
    Candidate *candidate = g_ptr_array_remove_index(search->waiting, 0);
    g_debug("tuner: %.4g ms, %.3g cycles:\n%s", 1e3 * candidate->entrant.timing.seconds,
            candidate->cycles, candidate->steps);
    if (!candidate->entrant.refusal)
      g_ptr_array_add(search->timed, candidate);
  }
  g_ptr_array_sort(search->timed, compare_times);
  return true;
}

static bool explore(Tuning *search, GError **error) {
  TwRace *race = &search->race;
  const Candidate *favourite = build(search, (TwChoices){0}, NULL);
  while (favourite && search->waiting->len > 0 && !tw_race_is_stopped(race)) {
    race->options.time_limit = 1 + 10 * race->progress.best_seconds;
    if (!time_best_waiting(search, error))
      return false;
    tw_race_report(race, tw_race_get_elapsed(race) / race->request.seconds);
    build_variants(search, favourite);
    if (!has_time(search))
      break;
  }
  return !g_cancellable_set_error_if_cancelled(race->cancellable, error);
}

/* Times taken minutes apart differ by chance, so the best few run again, in turns. */
static bool hold_final(Tuning *search, GError **error) {
  GPtrArray *timed = search->timed;
  g_ptr_array_add(timed, search->start);
  g_ptr_array_sort(timed, compare_times);
  TwEntrant *entrants[FINALISTS];
  int count = 0;
  double best = ((Candidate *)timed->pdata[0])->entrant.timing.seconds;
  while (count < MIN((int)timed->len, FINALISTS) &&
         ((Candidate *)timed->pdata[count])->entrant.timing.seconds < 1.5 * best) {
    entrants[count] = enter(search, timed->pdata[count]);
    count++;
  }
  double seconds = MIN(0.04 * search->race.request.seconds / (FINAL_ROUNDS * count), 0.2);
  if (count > 1 && !tw_race_time(&search->race, entrants, count, FINAL_ROUNDS, seconds, error))
    return false;
  qsort(timed->pdata, count, sizeof(void *), compare_times);
  return true;
}

static bool crown(Tuning *search, TwTuning *tuning, GError **error) {
  TwTiming before = search->start->entrant.timing;
  for (guint i = 0; i < search->timed->len; i++) {
    Candidate *candidate = search->timed->pdata[i];
    TwEntrant *entrant = &candidate->entrant;
    if (entrant->refusal ||
        (candidate != search->start && entrant->timing.seconds * least_gain > before.seconds))
      continue;
    const char *proof = tw_race_vouch(&search->race, entrant);
    if (g_cancellable_set_error_if_cancelled(search->race.cancellable, error))
      return false;
    if (proof) {
      *tuning = (TwTuning){tuning->arena,
                           tw_arena_adopt(tuning->arena, tw_schedule_ref(entrant->schedule),
                                          (GDestroyNotify)tw_schedule_unref),
                           tw_arena_strdup(tuning->arena, candidate->steps),
                           before,
                           entrant->timing,
                           (int)g_hash_table_size(search->known),
                           search->race.progress.measured,
                           tw_arena_strdup(tuning->arena, proof)};
      return true;
    }
  }
  return tw_fail(error, TW_ERROR_RUN, NULL, "%s", search->start->entrant.refusal);
}

/* An unscheduled kernel can take longer than the whole search. Then it counts as taking the limit.
 */
static bool time_start(Tuning *search, double time_limit, GError **error) {
  TwEntrant *start = &search->start->entrant;
  TwRunOptions options = search->race.options;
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

static bool is_start_undecided(const Tuning *search) {
  const TwTiming *before = &search->start->entrant.timing;
  return before->samples == 0 && search->race.progress.best_seconds * least_gain > before->seconds;
}

static bool run_search(Tuning *search, TwTuning *tuning, GError **error) {
  TwRace *race = &search->race;
  TwEntrant *start = &search->start->entrant;
  if (!time_start(search, MAX(start_share * race->request.seconds, 1), error))
    return false;
  race->progress = (TwTuneProgress){.measured = 1,
                                    .best_seconds = start->timing.seconds,
                                    .best = tw_timing_get_duration(&start->timing)};
  tw_race_report_trial(race, enter(search, search->start));
  double time_limit = race->options.time_limit;
  if (!explore(search, error))
    return false;
  race->options.time_limit = time_limit;
  if ((is_start_undecided(search) && !time_start(search, time_limit, error)) ||
      !hold_final(search, error) || !crown(search, tuning, error))
    return false;
  tw_race_report(race, 1);
  return true;
}

TwTuning *tw_tune(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwTuneRequest *request, GCancellable *cancellable, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GHashTable) tried = tw_tried_steps_new();
  g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GPtrArray) waiting = g_ptr_array_new();
  g_autoptr(GPtrArray) timed = g_ptr_array_new();
  Candidate start = {.entrant.schedule = schedule, .steps = ""};
  Tuning search = {
      .machine = tw_machine_from_host(tw_run_options_get_host(options), options->passes.target),
      .random = random,
      .tried = tried,
      .known = known,
      .start = &start,
      .waiting = waiting,
      .timed = timed};
  search.machine.cores = tw_run_options_get_threads(options);

  TwArena *result = tw_arena_new();
  g_autoptr(TwTuning) tuning = tw_new(result, TwTuning);
  tuning->arena = result;
  return tw_race_init(&search.race, arena, schedule, options, request, cancellable, error) &&
                 run_search(&search, tuning, error)
             ? g_steal_pointer(&tuning)
             : NULL;
}

void tw_tuning_free(TwTuning *tuning) {
  tw_arena_unref(tuning->arena);
}
