#include "tests/property/examine.h"

#include "codegen/runner/child.h"
#include "codegen/runner/compare.h"
#include "codegen/runner/sizes.h"
#include "codegen/runner/sweep.h"
#include "codegen/runner/views.h"
#include "core/language/heading.h"
#include "core/language/parse.h"
#include "core/proof/allowed.h"
#include "core/schedule/proving.h"
#include "core/schedule/queues.h"
#include "core/schedule/unpipelined.h"
#include "tests/property/dice.h"
#include "tests/property/random-steps.h"
#include "tests/property/work.h"

#include <sanitizer/lsan_interface.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TRIES_PER_STEP = 8, SECONDS_PER_PHASE = 30, TRIALS = 6, SPECIAL_TRIALS = 6, PLACEMENTS = 5 };

/* What the worker and its parent share. */
typedef struct {
  int current;
  TwFinding findings[];
} Board;

typedef struct {
  TwArena *arena;
  const TwExamination *examination;
  const TwSubject *subjects;
  Board *board;
  TwRunOptions options;
  TW_LIST(TwVersions) functions; /* of each, the default is last */
  TwInts owners;                 /* for each function, its subject */
} Worker;

/* The limit is on processor time, so that a busy machine does not look like a hang. */
static TwFinding *begin(Worker *worker, int subject, TwPhase phase) {
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = SECONDS_PER_PHASE}, NULL);
  worker->board->current = subject;
  worker->board->findings[subject].phase = phase;
  return &worker->board->findings[subject];
}

static void blame(TwFinding *finding, const char *fault) {
  g_strlcpy(finding->fault, fault, sizeof finding->fault);
}

/* The lines are noted first, in case they crash. */
static bool try_steps(TwSchedule **schedule, const char *lines, TwFinding *finding,
                      GError **error) {
  size_t length = strlen(finding->steps);
  g_snprintf(finding->steps + length, sizeof finding->steps - length, "%s\n", lines);
  TwSchedule *next = tw_schedule_apply_text(*schedule, lines, error);
  TwTarget generic = tw_target_find("generic");
  if (next && !tw_schedule_check_queues(next, &generic, error)) /* it could not be exported */
    g_clear_pointer(&next, tw_schedule_unref);
  if (!next) {
    finding->steps[length] = '\0';
    return false;
  }
  tw_schedule_unref(*schedule);
  *schedule = next;
  return true;
}

static int count_lines(const char *text) {
  int count = 1;
  for (; *text; text++)
    count += *text == '\n';
  return count;
}

/* Sometimes takes the way forward that a refusal offers, as a user would. */
static void add_random_steps(TwSchedule **schedule, const TwSubject *subject, TwFinding *finding) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(~subject->seed);
  int goal = tw_schedule_count_steps(*schedule) + subject->random_steps;
  for (int tries = subject->random_steps * TRIES_PER_STEP; tries > 0; tries--) {
    g_autoptr(GError) refusal = NULL;
    int room = goal - tw_schedule_count_steps(*schedule);
    const char *lines =
        tw_chance(random, 6) ? tw_random_member_skew(arena, random, *schedule) : NULL;
    lines = lines ? lines : tw_random_step(arena, random, *schedule);
    if (!lines || count_lines(lines) > room ||
        try_steps(schedule, lines, finding, tw_chance(random, 20) ? &refusal : NULL))
      continue;
    int fixes = refusal ? tw_error_count_fixes(refusal) : 0;
    if (fixes == 0)
      continue;
    g_autofree char *fix =
        g_strjoinv("\n", tw_error_get_fix(refusal, tw_roll(random, fixes))->steps);
    if (*fix && count_lines(fix) <= room)
      try_steps(schedule, fix, finding, NULL);
  }
}

static TwSchedule *make_schedule(Worker *worker, int index, GError **error) {
  const TwSubject *subject = &worker->subjects[index];
  TwFinding *finding = begin(worker, index, TW_PHASE_PARSE);
  *finding->steps = '\0';
  g_autofree char *text = tw_draft_to_text(&subject->draft);
  g_autoptr(TwProgram) program = tw_program_parse(text, "random.tw", error);
  finding->is_too_intricate =
      subject->random_steps > 0 && !program && (*error)->code == TW_ERROR_LIMIT;
  if (!program)
    return NULL;
  begin(worker, index, TW_PHASE_SCHEDULE);
  g_autoptr(TwSchedule) schedule =
      tw_schedule_new(program, program->scripts.at[program->scripts.count - 1]->kernel, error);
  for (int i = 0; schedule && i < subject->draft.steps.count; i++)
    if (!try_steps(&schedule, subject->draft.steps.at[i], finding,
                   subject->may_refuse_steps ? NULL : error) &&
        !subject->may_refuse_steps)
      return NULL;
  if (!schedule)
    return NULL;
  add_random_steps(&schedule, subject, finding);
  finding->traits = tw_find_traits(schedule, text);
  return g_steal_pointer(&schedule);
}

static bool is_thrifty(TwArena *arena, const TwSchedule *schedule, TwFinding *finding) {
  TwWorkVerdict verdict =
      tw_judge_work(arena, schedule, tw_schedule_get_unpipelined_nest(arena, schedule));
  finding->bounded_stages += verdict.judged;
  if (verdict.waste)
    blame(finding, verdict.waste);
  return !verdict.waste;
}

/* Few random schedules place a stage where an unusual index reads it, and counting is cheap. So
 * some single placements are tried on the kernel too, and one that fails becomes the case. */
static void bound_work(Worker *worker, int index, const TwSchedule *schedule) {
  const TwSubject *subject = &worker->subjects[index];
  TwFinding *finding = begin(worker, index, TW_PHASE_WORK);
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(subject->seed);
  if (!is_thrifty(arena, schedule, finding) || subject->random_steps == 0)
    return;
  while (tw_schedule_get_parent(schedule))
    schedule = tw_schedule_get_parent(schedule);
  for (int i = 0; i < PLACEMENTS; i++) {
    const char *lines = tw_random_placement(arena, random, schedule);
    g_autoptr(TwSchedule) placed = lines ? tw_schedule_apply_text(schedule, lines, NULL) : NULL;
    if (placed && !is_thrifty(arena, placed, finding)) {
      g_snprintf(finding->steps, sizeof finding->steps, "%s\n", lines);
      return;
    }
  }
}

static void prove(Worker *worker, int index, const TwSchedule *schedule) {
  TwFinding *finding = begin(worker, index, TW_PHASE_PROVE);
  clock_t start = clock();
  g_autoptr(TwProof) proof = tw_prove_on_target(
      schedule, tw_run_options_get_target(&worker->options).name, (TwBindings){0}, NULL, NULL);
  finding->proof_seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  finding->has_proof = true;
  finding->outcome = proof->outcome;
  if (proof->outcome == TW_PROOF_REFUTED)
    blame(finding, proof->summary);
  else if (proof->outcome != TW_PROOF_ALL_SIZES && worker->examination->wants_all_sizes)
    blame(finding, proof->reason);
}

static bool add_version(Worker *worker, const char *name, const TwSchedule *schedule,
                        TwVersions *versions, GError **error) {
  const TwFunc *func = tw_lower_for_run(schedule, &worker->options, NULL, error);
  if (!func)
    return false;
  tw_arena_adopt(worker->arena, (void *)func, (GDestroyNotify)tw_func_unref);
  tw_append(worker->arena, versions,
            (TwVersion){name, tw_run_options_get_target(&worker->options).name, .func = func});
  return true;
}

/* Under a condition, the kernel with no steps takes the other sizes. */
static bool lower_versions(Worker *worker, const TwSchedule *schedule, TwVersions *versions,
                           GError **error) {
  const TwKernel *whole = tw_schedule_get_kernel(schedule)->whole;
  if (!whole)
    return add_version(worker, TW_DEFAULT_SCHEDULE, schedule, versions, error);
  g_autoptr(TwSchedule) plain = tw_schedule_new(tw_schedule_get_program(schedule), whole, error);
  return plain && add_version(worker, "picked", schedule, versions, error) &&
         add_version(worker, TW_DEFAULT_SCHEDULE, plain, versions, error);
}

static bool prepare(Worker *worker, int index, GError **error) {
  const TwExamination *examination = worker->examination;
  g_autoptr(TwSchedule) schedule = make_schedule(worker, index, error);
  if (!schedule)
    return worker->board->findings[index].is_too_intricate;
  if (examination->last_phase >= TW_PHASE_WORK)
    bound_work(worker, index, schedule);
  if (*worker->board->findings[index].fault)
    return true;
  if (!examination->skips_proof && examination->last_phase >= TW_PHASE_PROVE)
    prove(worker, index, schedule);
  if (examination->last_phase < TW_PHASE_EMIT || *worker->board->findings[index].fault)
    return true;
  begin(worker, index, TW_PHASE_EMIT);
  TwVersions versions = {0};
  g_autoptr(TwCode) code = lower_versions(worker, schedule, &versions, error)
                               ? tw_emit_versions(versions, NULL, error)
                               : NULL;
  if (!code)
    return false;
  tw_append(worker->arena, &worker->functions, versions);
  tw_append(worker->arena, &worker->owners, index);
  return true;
}

/* The first trials are tiny, and the last has room for full tiles. */
static TwBindings choose_sizes(TwArena *arena, GRand *random, const TwFunc *func, int trial) {
  static const int LOWEST[TRIALS] = {0, 1, 0, 3, 7, 15}, SPAN[TRIALS] = {3, 3, 10, 7, 7, 5};
  TwBindings chosen = tw_list_copy(arena, func->kernel->samples), sizes;
  for (int i = 0; i < chosen.count; i++) {
    int64_t sample = chosen.at[i].value;
    chosen.at[i].value = LOWEST[trial] + tw_roll(random, SPAN[trial]);
    if (!tw_choose_sizes(arena, func->kernel, func, chosen, &sizes, NULL) ||
        !tw_kernel_has_data(func->kernel, sizes))
      chosen.at[i].value = sample;
  }
  g_assert_true(tw_choose_sizes(arena, func->kernel, func, chosen, &sizes, NULL));
  return sizes;
}

static bool run_trial(Worker *worker, TwChild *child, int function, TwTrialRequest request,
                      GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwTrial) trial = tw_trial_new(request.func->kernel, &request, &worker->options, error);
  if (!trial)
    return false;
  int placement = request.data.seed % 2 ? TW_PLACE_AT_START : TW_PLACE_AT_END;
  TwInvocation invocation = tw_trial_prepare(trial, request.func, placement);
  invocation.function = function;
  invocation.work = 0;
  TwJudging judging = {.budget = 2e6, tw_placement_get_poison(placement)};
  TwJudgement judgement;
  const char *strides;
  if (!tw_call_with_gaps(child, trial, request.func, invocation, (guint32)request.data.seed,
                         &strides, error) ||
      !tw_trial_judge(arena, trial, &judging, &judgement, error))
    return false;
  TwCheckFailure wrong = judgement.failure;
  return !wrong.tensor || tw_fail(error, TW_ERROR_RUN, NULL, "The result is wrong: %s",
                                  tw_check_failure_describe(arena, &wrong));
}

static void run(Worker *worker, TwChild *child, int function, int index) {
  TwVersions versions = worker->functions.at[index];
  const TwFunc *func = versions.at[versions.count - 1].func;
  TwFinding *finding = begin(worker, worker->owners.at[index], TW_PHASE_RUN);
  g_autoptr(GRand) random = g_rand_new_with_seed(worker->subjects[worker->owners.at[index]].seed);
  TwValueSweep sweep =
      tw_list_sweep(worker->arena, func->kernel, (TwLiterals){0}, g_rand_int(random));
  for (int i = 0; i < TRIALS + SPECIAL_TRIALS && !*finding->fault; i++) {
    TwTrialRequest request = {
        func, choose_sizes(worker->arena, random, func, i < TRIALS ? i : 3 + i % 3),
        .data = {.kind = i % 3 == 1 ? TW_DATA_RICH : TW_DATA_WHOLE, .seed = i}};
    if (i == TRIALS - 1 && tw_kernel_has_float_recurrence(func->kernel))
      request.data.kind = TW_DATA_DAMPED;
    /* The first turns of a sweep hold every kind of data. */
    if (i >= TRIALS)
      request.data = sweep.at[tw_roll(random, MIN(sweep.count, 150))];
    g_autoptr(GError) error = NULL;
    g_autofree char *sizes = tw_proof_format_sizes(request.sizes);
    if (!run_trial(worker, child, function, request, &error))
      blame(finding, tw_arena_printf(worker->arena, "%s\nSizes: %s", error->message, sizes));
  }
}

/* Halves a batch that does not compile, to find the kernels at fault. */
static void compile_and_run(Worker *worker, int first, int count) {
  g_autoptr(GError) error = NULL;
  TwFinding *finding = begin(worker, worker->owners.at[first], TW_PHASE_COMPILE);
  TwVersions versions = {0};
  for (int i = first; i < first + count; i++)
    for (int j = 0; j < worker->functions.at[i].count; j++)
      tw_append(worker->arena, &versions, worker->functions.at[i].at[j]);
  g_autoptr(TwCode) code = tw_emit_versions(versions, NULL, &error);
  g_autoptr(TwChild) child = code ? tw_child_new(code, &worker->options, NULL, &error) : NULL;
  if (!child && count > 1) {
    compile_and_run(worker, first, count / 2);
    compile_and_run(worker, first + count / 2, count - count / 2);
    return;
  }
  for (int i = 0; child && worker->examination->last_phase == TW_PHASE_RUN && i < count; i++)
    run(worker, child, i, first + i);
  if (!child || !tw_child_finish(child, &error))
    blame(finding, error->message);
}

static void work(const TwSubject *subjects, int count, const TwExamination *examination,
                 Board *board) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Worker worker = {arena, examination, subjects, board, .options = TW_RUN_OPTIONS_INIT};
  worker.options.compiler = examination->compiler;
  worker.options.runner = examination->runner;
  worker.options.flags = examination->flags;
  worker.options.passes.target = examination->target;
  worker.options.threads = 3;
  worker.options.time_limit = 600; /* threads wait long for each other on a busy machine */
  for (int i = 0; i < count; i++) {
    g_autoptr(GError) error = NULL;
    if (!*board->findings[i].fault && !prepare(&worker, i, &error))
      blame(&board->findings[i], error->message);
  }
  if (worker.functions.count > 0 && examination->last_phase >= TW_PHASE_COMPILE)
    compile_and_run(&worker, 0, worker.functions.count);
}

void tw_examine(TwSubject *subjects, int count, const TwExamination *examination) {
  size_t bytes = sizeof(Board) + count * sizeof(TwFinding);
  Board *board = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  g_assert_true(board != MAP_FAILED);
  for (int status = 1; status != 0;) {
    pid_t worker = fork();
    g_assert_cmpint(worker, >=, 0);
    if (worker == 0) {
      work(subjects, count, examination, board);
#ifdef __SANITIZE_ADDRESS__
      if (__lsan_do_recoverable_leak_check()) /* which _exit would skip */
        blame(&board->findings[board->current], "This case, or another of its batch, leaks.");
#endif
      _exit(0);
    }
    g_assert_cmpint(waitpid(worker, &status, 0), ==, worker);
    if (status != 0)
      blame(&board->findings[board->current],
            WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "The worker exited.");
  }
  for (int i = 0; i < count; i++)
    subjects[i].finding = board->findings[i];
  munmap(board, bytes);
}
