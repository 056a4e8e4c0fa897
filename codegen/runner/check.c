#include "codegen/runner/check.h"

#include "codegen/runner/compare.h"
#include "codegen/runner/sizes.h"
#include "codegen/runner/verify.h"
#include "core/ir/walk.h"
#include "core/proof/proof.h"

/* The interpreter's work, at the chosen sizes and at all the awkward ones together. */
static const double main_budget = 9e6, awkward_budget = 12e6;

typedef struct {
  TwCheck *check;
  const TwFunc *func;
  const TwRunOptions *options;
  const TwCheckRequest *request;
  GCancellable *cancellable;
  TwChild *child;
  int calls;
} Checker;

static bool has_failed(const Checker *checker) {
  return checker->check->summary != NULL;
}

static void report(const Checker *checker, TwBindings sizes, const char *fault) {
  TwCheck *check = checker->check;
  g_autofree char *values = tw_proof_format_sizes(sizes);
  g_autofree char *venue = tw_run_options_describe_venue(checker->options);
  check->failure.sizes = sizes;
  if (sizes.count > 0)
    check->summary = tw_arena_printf(check->arena, _("%s fails at %s, %s. %s"), checker->func->name,
                                     values, venue, fault);
  else
    check->summary =
        tw_arena_printf(check->arena, _("%s fails %s. %s"), checker->func->name, venue, fault);
}

static void report_wrong_element(const Checker *checker, TwCheckFailure failure) {
  g_autofree char *fault =
      failure.is_unwritten
          ? g_strdup_printf(_("%s is %s and seems never to be written, but should be %s."),
                            failure.element, failure.actual, failure.expected)
          : g_strdup_printf(_("%s is %s, but should be %s."), failure.element, failure.actual,
                            failure.expected);
  g_autofree char *extent = g_strdup_printf(_("Wrong elements: %d of the %.0f compared."),
                                            failure.wrong.count, (double)failure.judged);
  g_autofree char *both = g_strjoin(" ", fault, extent, NULL);
  checker->check->failure = failure;
  report(checker, failure.sizes, both);
}

/* A crash is a verdict; any other error is not. */
static bool report_crash(const Checker *checker, TwBindings sizes, GError *cause, GError **error) {
  if (!g_error_matches(cause, TW_ERROR, TW_ERROR_RUN)) {
    g_propagate_error(error, cause);
    return false;
  }
  report(checker, sizes, cause->message);
  g_error_free(cause);
  return true;
}

static bool try_once(Checker *checker, TwTrialRequest request, double budget, GError **error) {
  TwCheck *check = checker->check;
  int placement = checker->calls % 2 ? TW_PLACE_AT_START : TW_PLACE_AT_END;
  request.func = checker->func;
  request.seed = checker->request->seed * 1009ULL + 31ULL * checker->calls++;
  g_autoptr(TwTrial) trial = tw_trial_new(checker->func->kernel, &request, checker->options, error);
  if (!trial)
    return false;
  TwInvocation invocation = tw_trial_prepare(trial, checker->func, placement);
  GError *cause = NULL;
  if (!tw_child_call(checker->child, &invocation, &cause))
    return report_crash(checker, request.sizes, cause, error);

  TwJudging judging = {budget, tw_placement_get_poison(placement), checker->cancellable};
  TwJudgement judgement;
  if (!tw_trial_judge(check->arena, trial, &judging, &judgement, error))
    return false;
  check->elements += judgement.elements;
  check->is_sampled |= judgement.is_sampled;
  if (judgement.failure.tensor)
    report_wrong_element(checker, judgement.failure);
  return true;
}

/* Whole numbers, then the other kinds of data in turn; two calls meet both guards of a buffer. */
static bool try_sizes(Checker *checker, TwTrialRequest request, int calls, double budget,
                      GError **error) {
  for (int i = 0; i < calls && !has_failed(checker); i++) {
    request.kind = i == 0 ? TW_DATA_WHOLE : 1 + (checker->check->sizes.count + i - 1) % 2;
    if (!try_once(checker, request, budget / calls, error))
      return false;
  }
  if (!has_failed(checker))
    tw_append(checker->check->arena, &checker->check->sizes, request.sizes);
  return true;
}

static bool try_all_sizes(Checker *checker, const TwSchedule *schedule, TwBindings sizes,
                          GError **error) {
  const TwCheckRequest *request = checker->request;
  double effort = request->effort > 0 ? request->effort : 1;
  TwTrialRequest chosen = {.sizes = sizes, .inputs = request->inputs};
  if (!try_sizes(checker, chosen, TW_DATA_KINDS, effort * main_budget, error))
    return false;
  TwSizeSets awkward = {0};
  if (!request->only_sizes)
    awkward = tw_list_awkward_sizes(checker->check->arena, checker->func->kernel, checker->func,
                                    schedule, effort, request->seed);
  for (int i = 0; i < awkward.count && !has_failed(checker); i++)
    if (!try_sizes(checker, (TwTrialRequest){.sizes = awkward.at[i]}, 2,
                   effort * awkward_budget / awkward.count, error))
      return false;
  GError *cause = NULL;
  return has_failed(checker) || tw_child_finish(checker->child, &cause) ||
         report_crash(checker, (TwBindings){0}, cause, error);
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

static bool verify_intrinsics(const Checker *checker, GError **error) {
  TwCheck *check = checker->check;
  TwVerdicts verdicts;
  if (!tw_verify_intrinsics(check->arena, list_intrinsics(check->arena, checker->func),
                            checker->options, checker->cancellable, &verdicts, error))
    return false;
  for (int i = 0; i < verdicts.count; i++) {
    const TwVerdict *verdict = &verdicts.at[i];
    const char *name = verdict->intrinsic->description->name;
    if (verdict->failure) {
      check->failure.intrinsic = name;
      check->summary =
          check->summary ? tw_arena_printf(check->arena, "%s\n%s", verdict->failure, check->summary)
                         : verdict->failure;
      break;
    }
    if (verdict->cases > 0)
      tw_append(check->arena, &check->intrinsics, name);
  }
  return true;
}

static void report_success(const Checker *checker) {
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
  if (check->intrinsics.count > 0) {
    g_autofree char *names = tw_join_names(check->intrinsics, 8);
    g_string_append_c(text, ' ');
    g_string_append_printf(text, _("Intrinsics that match their descriptions: %s."), names);
  }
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
  g_autoptr(TwChild) child = tw_child_new_for_func(func, options, cancellable, error);
  Checker checker = {check, func, options, request, cancellable, child, 0};
  if (!child || !try_all_sizes(&checker, schedule, sizes, error) ||
      (!request->skip_intrinsics && !verify_intrinsics(&checker, error)))
    return NULL;
  if (!has_failed(&checker))
    report_success(&checker);
  return g_steal_pointer(&check);
}

TwCheck *tw_check(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwCheckRequest *request, GCancellable *cancellable, GError **error) {
  g_autoptr(TwFunc) func = tw_lower_for_run(schedule, options, cancellable, error);
  return func ? tw_check_func(func, schedule, options, request, cancellable, error) : NULL;
}

void tw_check_free(TwCheck *check) {
  tw_arena_unref(check->arena);
}
