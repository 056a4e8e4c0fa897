/* The range of an element of a recurrence comes from the ranges of those before it. In a filter
 * y[i] = 1.8 * y[i - 1] - 0.9 * y[i - 2] + x[i] the values stay small, but each range is 2.2 times
 * as wide as the last, and after twenty steps it holds any number. So:
 *
 * - A member that is an output is judged a step at a time, from the kernel's own elements.
 * - One more call has data under which the values stay finite.
 * - Where the ranges are still wide, the C is compiled again with no fused multiply and add. That
 *   leaves plain arithmetic one right answer, however long the chain.
 * - Where the interpreter cannot afford one element, smaller sizes stand in.
 *
 * Sizes at which none of that helps are reported as such, and never as passed. */
#include "codegen/runner/check-run.h"

#include "codegen/runner/views.h"
#include "core/proof/proof.h"

/* How many times their budget the calls at one set of sizes may spend on single elements. */
enum { PATIENCE = 4, LAST_PATIENCE = 100, SHRINKING = 8 };
static const double quick_work = 3e6;

bool tw_check_goes_on(const TwCheckRun *checker) {
  return !checker->error && !checker->check->summary;
}

static void report(const TwCheckRun *checker, TwBindings sizes, const char *fault) {
  TwCheck *check = checker->check;
  g_autofree char *values = tw_proof_format_sizes(sizes);
  g_autofree char *venue = tw_run_options_describe_venue(checker->options);
  check->failure.sizes = sizes;
  if (checker->strides)
    fault = tw_arena_printf(check->arena, _("%s Strides: %s."), fault, checker->strides);
  if (checker->is_unfused)
    fault = tw_arena_printf(check->arena, _("%s It was compiled with no fused multiply and add."),
                            fault);
  if (sizes.count > 0)
    check->summary = tw_arena_printf(check->arena, _("%s fails at %s, %s. %s"), checker->func->name,
                                     values, venue, fault);
  else
    check->summary =
        tw_arena_printf(check->arena, _("%s fails %s. %s"), checker->func->name, venue, fault);
}

static void report_wrong_element(const TwCheckRun *checker, TwCheckFailure failure) {
  const char *fault = tw_check_failure_describe(checker->check->arena, &failure);
  g_autofree char *extent = g_strdup_printf(_("Wrong elements: %d of the %.0f compared."),
                                            failure.wrong.count, (double)failure.judged);
  checker->check->failure = failure;
  report(checker, failure.sizes, tw_arena_printf(checker->check->arena, "%s %s", fault, extent));
}

/* A crash is a verdict; any other error is not. */
static void report_crash(TwCheckRun *checker, TwBindings sizes) {
  if (!g_error_matches(checker->error, TW_ERROR, TW_ERROR_RUN))
    return;
  report(checker, sizes, checker->error->message);
  g_clear_error(&checker->error);
}

TwDoubt tw_check_try_once(TwCheckRun *checker, TwTrialRequest request, double budget) {
  TwCheck *check = checker->check;
  int placement = checker->calls % 2 ? TW_PLACE_AT_START : TW_PLACE_AT_END;
  request.func = checker->func;
  request.data.seed = checker->request->seed * 1009ULL + 31ULL * checker->calls++;
  g_autoptr(TwTrial) trial =
      tw_trial_new(checker->func->kernel, &request, checker->options, &checker->error);
  if (!trial)
    return TW_DOUBT_NONE;
  TwInvocation invocation = tw_trial_prepare(trial, checker->func, placement);
  TwJudging judging = {budget, tw_placement_get_poison(placement), checker->cancellable,
                       checker->patience, checker->is_unfused};
  TwJudgement judgement = {0};
  if (tw_call_with_gaps(checker->child, trial, checker->func, invocation,
                        (guint32)request.data.seed, &checker->strides, &checker->error))
    tw_trial_judge(check->arena, trial, &judging, &judgement, &checker->error);
  else
    report_crash(checker, request.sizes);
  check->elements += judgement.elements;
  check->is_sampled |= judgement.is_sampled;
  if (judgement.failure.tensor)
    report_wrong_element(checker, judgement.failure);
  checker->strides = NULL;
  checker->patience -= judgement.work;
  return judgement.doubt;
}

static void note_sizes(TwCheckRun *checker, TwDoubtedSizes sizes) {
  TwCheck *check = checker->check;
  if (tw_check_goes_on(checker) && sizes.doubt)
    tw_append(check->arena, &checker->doubted, sizes);
  else if (tw_check_goes_on(checker))
    tw_size_sets_add(check->arena, &check->sizes, sizes.request.sizes);
}

void tw_check_note_sweep(const TwCheckRun *checker, TwBindings sizes) {
  if (tw_check_goes_on(checker) && !tw_kernel_has_recurrence(checker->func->kernel))
    tw_size_sets_add(checker->check->arena, &checker->check->sizes, sizes);
}

/* A kernel that is quick to interpret whole is never given up. Breaking a long chain computes its
 * links about twice. */
static double find_patience(const TwCheckRun *checker, TwBindings sizes, double least) {
  double work = tw_kernel_count_work(checker->func->kernel, sizes);
  return work <= checker->effort * quick_work ? MAX(least, 3 * work) : least;
}

/* Whole numbers, then data with all its digits; two calls meet both guards of a buffer. */
static TwDoubt try_patiently(TwCheckRun *checker, TwTrialRequest request, int calls, double budget,
                             int patience) {
  TwDoubt doubt = TW_DOUBT_WORK;
  checker->patience = find_patience(checker, request.sizes, patience * budget);
  int first = tw_kernel_has_float_recurrence(checker->func->kernel) ? -1 : 0;
  for (int i = first; i < calls && tw_check_goes_on(checker); i++) {
    bool is_rich = (checker->check->sizes.count + checker->doubted.count + i) % 2;
    request.data.kind = i < 0     ? TW_DATA_DAMPED
                        : i == 0  ? TW_DATA_WHOLE
                        : is_rich ? TW_DATA_RICH
                                  : TW_DATA_POSITIVE;
    TwDoubt found = tw_check_try_once(checker, request, budget / calls);
    doubt = MIN(doubt, found);
  }
  checker->patience = 0;
  note_sizes(checker, (TwDoubtedSizes){request, budget, doubt});
  return doubt;
}

TwDoubt tw_check_try_sizes(TwCheckRun *checker, TwTrialRequest request, int calls, double budget) {
  return try_patiently(checker, request, calls, budget, PATIENCE);
}

void tw_check_try_chosen(TwCheckRun *checker, TwTrialRequest request, int calls, double budget) {
  const TwKernel *kernel = checker->func->kernel;
  TwBindings sizes = request.sizes;
  TwDoubt doubt = tw_check_try_sizes(checker, request, calls, budget);
  while (tw_check_goes_on(checker) && doubt > TW_DOUBT_ROUNDING) {
    double points = tw_kernel_count_points(kernel, sizes);
    double share = MIN(budget / tw_kernel_count_work(kernel, sizes), 1.0 / SHRINKING);
    sizes = tw_list_copy(checker->check->arena, sizes);
    if (!tw_fit_sizes(kernel, checker->func, sizes, -1, points * share) ||
        tw_kernel_count_points(kernel, sizes) >= points)
      break;
    doubt = tw_check_try_sizes(checker, (TwTrialRequest){.sizes = sizes}, calls, budget);
  }
  if (tw_check_goes_on(checker) && doubt == TW_DOUBT_WORK)
    try_patiently(checker, request, 1, budget, LAST_PATIENCE);
}

static void end_child(TwCheckRun *checker) {
  if (tw_check_goes_on(checker) && !tw_child_finish(checker->child, &checker->error))
    report_crash(checker, (TwBindings){0});
}

static void try_unfused(TwCheckRun *checker, const TwFunc *func) {
  TwRunOptions options = *checker->options;
  g_autofree char *flags =
      g_strconcat(options.flags ? options.flags : "", " -ffp-contract=off", NULL);
  options.flags = flags;
  g_autoptr(TwChild) child =
      tw_child_new_for_func(func, &options, checker->cancellable, &checker->error);
  checker->child = child;
  checker->is_unfused = true;
  for (int i = 0; i < checker->doubted.count && tw_check_goes_on(checker); i++) {
    TwDoubtedSizes *sizes = &checker->doubted.at[i];
    if (sizes->doubt != TW_DOUBT_ROUNDING)
      continue;
    sizes->request.data.kind = TW_DATA_DAMPED;
    checker->patience = find_patience(checker, sizes->request.sizes, PATIENCE * sizes->budget);
    sizes->doubt = tw_check_try_once(checker, sizes->request, sizes->budget);
    if (!sizes->doubt)
      note_sizes(checker, *sizes);
  }
  end_child(checker);
  checker->child = NULL;
}

static bool has_passed(const TwCheck *check, TwBindings sizes) {
  TwSizeSets more = check->sizes;
  tw_size_sets_add(check->arena, &more, sizes);
  return more.count == check->sizes.count;
}

static const TwDoubtedSizes *find_doubt(const TwCheckRun *checker, TwDoubt least, TwDoubt most) {
  for (int i = 0; i < checker->doubted.count; i++) {
    const TwDoubtedSizes *sizes = &checker->doubted.at[i];
    if (sizes->doubt >= least && sizes->doubt <= most &&
        !has_passed(checker->check, sizes->request.sizes))
      return sizes;
  }
  return NULL;
}

static bool has_shown_anything(const TwCheckRun *checker) {
  for (int i = 0; i < checker->check->sizes.count; i++)
    if (tw_kernel_count_points(checker->func->kernel, checker->check->sizes.at[i]) > 0)
      return true;
  return false;
}

void tw_check_finish(TwCheckRun *checker) {
  TwCheck *check = checker->check;
  end_child(checker);
  const TwFunc *unfused =
      checker->has_one_version && find_doubt(checker, TW_DOUBT_ROUNDING, TW_DOUBT_ROUNDING)
          ? tw_func_forbid_fusing(check->arena, checker->func)
          : NULL;
  if (unfused && tw_check_goes_on(checker))
    try_unfused(checker, unfused);
  for (int i = 0; i < checker->doubted.count; i++)
    if (!has_passed(check, checker->doubted.at[i].request.sizes))
      tw_size_sets_add(check->arena, &check->inconclusive, checker->doubted.at[i].request.sizes);
  if (tw_check_goes_on(checker) && !has_shown_anything(checker) && check->inconclusive.count > 0)
    tw_fail(&checker->error, TW_ERROR_LIMIT, NULL,
            _("%s could not be checked: it ran, but %s. Write its extents as sizes, which the "
              "check can make smaller, or make the recurrence an output, which is then checked a "
              "step at a time."),
            checker->func->name,
            tw_doubt_describe(find_doubt(checker, TW_DOUBT_ROUNDING, TW_DOUBT_WORK)->doubt));
}

const char *tw_check_describe_doubts(const TwCheckRun *checker) {
  const TwDoubtedSizes *first = find_doubt(checker, TW_DOUBT_ROUNDING, TW_DOUBT_WORK);
  if (!first || !tw_check_goes_on(checker))
    return NULL;
  int others = checker->check->inconclusive.count - 1;
  g_autofree char *values = tw_proof_format_sizes(first->request.sizes);
  const char *text = tw_arena_printf(checker->check->arena,
                                     _("At %s it ran, but a fault might not have shown, since %s."),
                                     values, tw_doubt_describe(first->doubt));
  return others == 0
             ? text
             : tw_arena_printf(checker->check->arena,
                               g_dngettext(GETTEXT_PACKAGE, "%s %d more set of sizes is in doubt.",
                                           "%s %d more sets of sizes are in doubt.", others),
                               text, others);
}
