#include "codegen/runner/check.h"

#include "codegen/runner/check-run.h"
#include "codegen/runner/check-sizes.h"
#include "codegen/runner/sweep.h"
#include "codegen/runner/verify.h"
#include "codegen/runner/version-sizes.h"
#include "core/ir/walk.h"

/* The interpreter's work: at the chosen sizes; at all the awkward ones together; at the long ones;
 * and for special values. */
static const double main_budget = 9e6, awkward_budget = 12e6, long_budget = 1e6, sweep_budget = 3e6;
/* Which version runs matters here, and each has had a check of its own. */
static const double choice_budget = 2e6;
/* The editor checks at each edit, and the library's intrinsics have had the whole test. */
static const double library_effort = 0.15;
enum { STORES_PER_WORK = 20, FEWEST_SWEEP_CALLS = 3, USUAL_SWEEP_CALLS = 16 };

static void try_sets(TwCheckRun *checker, TwSizeSets sets, int calls, double budget) {
  for (int i = 0; i < sets.count; i++)
    tw_check_try_sizes(checker, (TwTrialRequest){.sizes = sets.at[i]}, calls, budget / sets.count);
}

/* Goes as far through the sweep as the budget pays for. */
static void try_sweep(TwCheckRun *checker, TwTrialRequest request, TwValueSweep sweep,
                      double budget) {
  double judging = budget / USUAL_SWEEP_CALLS;
  double each = MIN(tw_kernel_count_work(checker->func->kernel, request.sizes), judging) +
                tw_func_count_stores(checker->func, request.sizes) / STORES_PER_WORK +
                TW_WORK_PER_CALL;
  for (int i = 0; i < sweep.count && (i < FEWEST_SWEEP_CALLS || i * each < budget) &&
                  tw_check_goes_on(checker);
       i++) {
    request.data = sweep.at[i];
    tw_check_try_once(checker, request, judging);
  }
  tw_check_note_sweep(checker, request.sizes);
}

static bool has_random_input(const TwKernel *kernel, const TwArray *const *given) {
  for (int i = 0; i < kernel->inputs.count; i++)
    if (!given || !given[i])
      return true;
  return false;
}

/* Small sizes pay for many calls. The chosen ones get a few, as only they may fill a large tile. */
static void try_special_values(TwCheckRun *checker, TwTrialRequest chosen) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwKernel *kernel = checker->func->kernel;
  TwValueSweep sweep = tw_list_sweep(arena, kernel, (TwLiterals){0}, 0);
  TwSizeSets sets = {0};
  if (!checker->request->only_sizes)
    sets = tw_list_sweep_sizes(checker->check->arena, checker->func);
  double budget = checker->effort * sweep_budget / (sets.count + 1);
  for (int i = 0; i < sets.count; i++)
    try_sweep(checker, (TwTrialRequest){.sizes = sets.at[i]}, sweep, budget);
  /* A call in place may store next to nothing, but all its tensors must be filled and sent. */
  double stores = tw_kernel_works_in_place(kernel)
                      ? tw_kernel_count_points(kernel, chosen.sizes)
                      : tw_func_count_stores(checker->func, chosen.sizes);
  if (stores / STORES_PER_WORK > budget && sets.count > 0)
    sweep.count = 1;
  if (has_random_input(kernel, chosen.inputs))
    try_sweep(checker, chosen, sweep, budget);
}

static void try_all_sizes(TwCheckRun *checker, const TwSchedule *schedule, TwBindings sizes) {
  const TwCheckRequest *request = checker->request;
  TwArena *arena = checker->check->arena;
  const TwFunc *func = checker->func;
  double effort = checker->effort;
  TwTrialRequest chosen = {.sizes = sizes, .inputs = request->inputs};
  TwSizeSets awkward = {0}, longer = {0};
  if (!request->only_sizes) {
    awkward = tw_list_awkward_sizes(arena, func->kernel, func, schedule, effort, request->seed);
    tw_add_threshold_sizes(arena, &awkward, func, func->kernel);
    tw_add_filling_sizes(arena, &awkward, func);
    longer = tw_list_long_sizes(arena, func, effort);
  }
  tw_check_try_chosen(checker, chosen, 3, effort * main_budget);
  try_sets(checker, awkward, 2, effort * awkward_budget);
  try_special_values(checker, chosen);
  try_sets(checker, longer, 1, effort * long_budget);
  tw_check_finish(checker);
}

static TwIntrinsicList list_intrinsics(TwArena *arena, const TwFunc *func) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  TwStmts calls = tw_stmt_list(arena, func->body, TW_STMT_CALL);
  TwIntrinsicList intrinsics = {0};
  for (int i = 0; i < calls.count; i++)
    if (g_hash_table_add(seen, (void *)calls.at[i]->call.intrinsic))
      tw_append(arena, &intrinsics, calls.at[i]->call.intrinsic);
  return intrinsics;
}

/* The intrinsics compile while the kernel is compiled and checked. They run after it, since both
 * may need the one board or device. */
typedef struct {
  TwVerifyRequest request;
  const TwRunOptions *options;
  GCancellable *cancellable;
  GError *error;
} SideCompile;

static void *compile_intrinsics(void *data) {
  SideCompile *side = data;
  return tw_verification_new(side->request, side->options, side->cancellable, &side->error);
}

static void note_verdict(TwCheck *check, const TwVerdict *verdict) {
  const char *name = verdict->intrinsic->description->name;
  if (verdict->caveat)
    tw_append(check->arena, &check->caveats, verdict->caveat);
  if (verdict->needs_kernel)
    tw_append(check->arena, &check->within_kernel, name);
  if (verdict->needs_kernel || verdict->cases == 0 || verdict->suspects.count > 0)
    return;
  tw_append(check->arena, &check->intrinsics, name);
  if (verdict->helpers.count > 0)
    tw_append(check->arena, &check->on_device, name);
}

static TwStrings list_unlimited_queues(TwArena *arena, const TwFunc *func) {
  TwStmts waits = tw_stmt_list(arena, func->body, TW_STMT_WAIT);
  TwStrings names = {0};
  for (int i = 0; i < waits.count; i++) {
    const TwQueue *queue = waits.at[i]->wait.impl->queue;
    if (queue->capacity == 0 && !tw_strings_contain(names, queue->name))
      tw_append(arena, &names, queue->name);
  }
  return names;
}

/* What is left to suspect when a kernel fails, though no intrinsic has. */
static const char *suggest_cause(TwCheck *check, const TwFunc *func) {
  if (check->caveats.count > 0)
    return check->caveats.at[0];
  if (check->within_kernel.count > 0) {
    check->failure.suspects = check->within_kernel;
    return tw_arena_printf(
        check->arena, _("The suspects are the intrinsics that only this kernel could test: %s."),
        tw_join_all(check->arena, check->within_kernel));
  }
  bool has_state = tw_stmt_list(check->arena, func->body, TW_STMT_WAIT).count > 0 ||
                   tw_stmt_list(check->arena, func->body, TW_STMT_SETUP).count > 0;
  if (!has_state || check->intrinsics.count == 0)
    return NULL;
  const char *cause =
      _("Each intrinsic is right when it has its setups anew and is waited for at once. So suspect "
        "a `wait` that is wrong where `pending` is above 0, a queue that is not `serial` or has a "
        "smaller `capacity`, or C that changes another's `setup`.");
  TwStrings unlimited = list_unlimited_queues(check->arena, func);
  return unlimited.count == 0
             ? cause
             : tw_arena_printf(check->arena,
                               _("%s Nothing limits the unfinished calls in %s; if the hardware "
                                 "does, write `wait %s capacity N`."),
                               cause, tw_join_all(check->arena, unlimited), unlimited.at[0]);
}

static bool verify_intrinsics(const TwCheckRun *checker, const TwVerification *verification,
                              GError **error) {
  TwCheck *check = checker->check;
  TwVerdicts verdicts;
  double for_library = checker->request->tests_library ? 1 : MIN(library_effort, checker->effort);
  if (!tw_verification_run(check->arena, verification, checker->effort, for_library, &verdicts,
                           error))
    return false;
  const TwVerdict *worst = NULL;
  for (const TwVerdict *verdict = verdicts.at; verdict < verdicts.at + verdicts.count; verdict++) {
    note_verdict(check, verdict);
    if (verdict->failure && (!worst || verdict->suspects.count < worst->suspects.count))
      worst = verdict;
  }
  const char *cause = check->summary && !worst ? suggest_cause(check, checker->func) : NULL;
  if (cause)
    check->summary = tw_arena_printf(check->arena, "%s\n%s", check->summary, cause);
  if (!worst)
    return true;
  check->failure.suspects = worst->suspects;
  check->failure.intrinsic = worst->suspects.count == 1 ? worst->suspects.at[0] : NULL;
  check->summary = check->summary
                       ? tw_arena_printf(check->arena, "%s\n%s", worst->failure, check->summary)
                       : worst->failure;
  return true;
}

static void report_success(const TwCheckRun *checker) {
  TwCheck *check = checker->check;
  g_autofree char *venue = tw_run_options_describe_venue(checker->options);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text,
                  g_dngettext(GETTEXT_PACKAGE, "%s matches the interpreter at %d set of sizes, %s.",
                              "%s matches the interpreter at %d sets of sizes, %s.",
                              check->sizes.count),
                  checker->func->name, check->sizes.count, venue);
  g_string_append_c(text, ' ');
  g_string_append_printf(text,
                         check->is_sampled
                             ? _("Elements compared: %.0f, which samples the larger outputs.")
                             : _("Elements compared: %.0f."),
                         (double)check->elements);
  const char *doubts = tw_check_describe_doubts(checker);
  if (doubts)
    g_string_append_printf(text, " %s", doubts);
  if (check->intrinsics.count > 0) {
    g_autofree char *names = tw_join_names(check->intrinsics, 8);
    g_string_append_c(text, ' ');
    g_string_append_printf(text, _("Intrinsics that match their descriptions: %s."), names);
  }
  if (check->on_device.count > 0) {
    g_autofree char *names = tw_join_names(check->on_device, 8);
    g_string_append_c(text, ' ');
    g_string_append_printf(text, _("Tested on the device through each other: %s."), names);
  }
  if (check->within_kernel.count > 0) {
    g_autofree char *names = tw_join_names(check->within_kernel, 8);
    g_string_append_c(text, ' ');
    g_string_append_printf(text, _("Tested only within the kernel: %s."), names);
  }
  for (int i = 0; i < check->caveats.count; i++)
    g_string_append_printf(text, " %s", check->caveats.at[i]);
  check->passed = true;
  check->summary = tw_arena_strdup(check->arena, text->str);
}

TwCheck *tw_check_func(const TwFunc *func, const TwSchedule *schedule, const TwRunOptions *options,
                       const TwCheckRequest *request, GCancellable *cancellable, GError **error) {
  static const TwCheckRequest usual;
  TwArena *arena = tw_arena_new();
  tw_arena_keep(arena, func->arena);
  g_autoptr(TwCheck) check = tw_new(arena, TwCheck);
  *check = (TwCheck){arena, .venue = tw_run_options_get_venue(options), .notes = func->notes};
  request = request ? request : &usual;

  TwBindings sizes;
  if (!tw_choose_sizes(arena, func->kernel, func, request->sizes, &sizes, error))
    return NULL;
  SideCompile side = {.options = options, .cancellable = cancellable};
  if (!request->skip_intrinsics)
    side.request = (TwVerifyRequest){list_intrinsics(arena, func),
                                     {.at = &func, .count = 1},
                                     schedule ? tw_schedule_get_program(schedule) : NULL};
  GThread *thread = side.request.intrinsics.count > 0
                        ? g_thread_try_new("intrinsics", compile_intrinsics, &side, NULL)
                        : NULL;
  g_autoptr(TwChild) child = tw_child_new_for_func(func, options, cancellable, error);
  double effort = request->effort > 0 ? request->effort : 1;
  TwCheckRun checker = {check,       func,  options,          request,
                        cancellable, child, .effort = effort, .has_one_version = true};
  if (child)
    try_all_sizes(&checker, schedule, sizes);
  if (checker.error)
    g_propagate_error(error, checker.error);
  bool has_run = child && !checker.error;
  g_autoptr(TwVerification) verification =
      thread ? g_thread_join(thread) : compile_intrinsics(&side);
  if (side.error)
    g_propagate_error(has_run ? error : NULL, side.error);
  if (!has_run || !verification || !verify_intrinsics(&checker, verification, error))
    return NULL;
  if (!check->summary)
    report_success(&checker);
  return g_steal_pointer(&check);
}

TwCheck *tw_check_choice(TwVersions versions, const TwRunOptions *options,
                         const TwCheckRequest *request, GCancellable *cancellable, GError **error) {
  const TwFunc *func = versions.at[versions.count - 1].func;
  TwArena *arena = tw_arena_new();
  tw_arena_keep(arena, func->arena);
  g_autoptr(TwCheck) check = tw_new(arena, TwCheck);
  *check = (TwCheck){arena, .venue = tw_run_options_get_venue(options)};
  TwTrialRequest chosen = {.inputs = request->inputs};
  g_autoptr(TwCode) code =
      tw_choose_sizes(arena, func->kernel, func, request->sizes, &chosen.sizes, error)
          ? tw_emit_versions(versions, NULL, error)
          : NULL;
  g_autoptr(TwChild) child = code ? tw_child_new(code, options, cancellable, error) : NULL;
  if (!child)
    return NULL;
  TwSizeSets sets = {0};
  if (!request->only_sizes) {
    sets = tw_list_awkward_sizes(arena, func->kernel, func, NULL, 1, request->seed);
    for (int i = 0; i < versions.count; i++)
      tw_add_threshold_sizes(arena, &sets, func, versions.at[i].func->kernel);
  }
  TwCheckRun checker = {check, func, options, request, cancellable, child, .effort = 1};
  tw_check_try_chosen(&checker, chosen, 1, choice_budget);
  try_sets(&checker, sets, 2, choice_budget);
  tw_check_finish(&checker);
  if (checker.error) {
    g_propagate_error(error, checker.error);
    return NULL;
  }
  if (!check->summary)
    report_success(&checker);
  return g_steal_pointer(&check);
}

TwCheck *tw_check(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwCheckRequest *request, GCancellable *cancellable, GError **error) {
  g_autoptr(TwFunc) func = tw_lower_for_run(schedule, options, cancellable, error);
  return func ? tw_check_func(func, schedule, options, request, cancellable, error) : NULL;
}

bool tw_check_is_slow(const TwKernel *kernel, TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return tw_kernel_count_element_work(kernel, tw_kernel_complete_sizes(arena, kernel, sizes)) >
         main_budget;
}

void tw_check_free(TwCheck *check) {
  tw_arena_unref(check->arena);
}
