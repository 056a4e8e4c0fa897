#include "codegen/runner/verify.h"

#include "codegen/runner/compare.h"
#include "codegen/runner/verify-cases.h"
#include "core/proof/proof.h"

static const char *const mode_names[] = {
    [TW_CALL_BODY] = "body", [TW_CALL_UPDATE] = "update", [TW_CALL_INIT] = "init"};

struct TwVerification {
  TwArena *arena;
  TwIntrinsicList intrinsics;
  TW_LIST(TwSubject) subjects; /* in the order of the intrinsics */
  TwChild *child;              /* NULL if there are none */
};

typedef struct {
  TwArena *arena;
  TwChild *child;
  const TwSubject *subject;
  int function;
  TwVerdict *verdict;
  GError *error; /* ends the test without a verdict */
} ImplVerifier;

/* `placed` is the trial as the subject's function sees it: with flat buffers for its tensors. */
static TwInvocation prepare(const ImplVerifier *verifier, const TwTrial *placed, int placement) {
  const TwSubject *subject = verifier->subject;
  TwInvocation call = tw_trial_prepare(placed, subject->func, placement);
  call.function = verifier->function;
  call.work = 1;
  for (int i = 0, view = 0; i < call.arguments.count; i++) {
    TwArgument *argument = &call.arguments.at[i];
    if (!argument->name)
      continue;
    int align = subject->views.at[view++].demand.align;
    argument->head.use |= TW_BUFFER_READ; /* the output holds an earlier value */
    argument->head.align = MAX(argument->head.align, align);
  }
  return call;
}

static void bind_view(TwTrial *placed, const TwSubjectView *view, const TwOperandLayout *layout) {
  tw_append(placed->arena, &placed->sizes, (TwBinding){view->length, layout->buffer->count});
  tw_append(placed->arena, &placed->sizes, (TwBinding){view->offset, layout->offset});
  for (int d = 0; d < view->strides.count; d++)
    tw_append(placed->arena, &placed->sizes,
              (TwBinding){view->strides.at[d], layout->strides[d] + TW_STRIDE_BIAS});
}

static void blame(const ImplVerifier *verifier, const TwTrial *trial,
                  const TwOperandLayout *layouts, const char *fault) {
  g_autofree char *sizes = tw_proof_format_sizes(trial->sizes);
  g_autoptr(GString) setting = g_string_new(sizes);
  for (int i = 0; i < verifier->subject->views.count; i++) {
    TwDemand demand = verifier->subject->views.at[i].demand;
    for (int d = 0; d < layouts[i].dense->rank - !demand.strided; d++)
      g_string_append_printf(setting, "%s%s_stride%d = %" G_GINT64_FORMAT, setting->len ? ", " : "",
                             demand.tensor->name, d, layouts[i].strides[d]);
  }
  const TwVerdict *verdict = verifier->verdict;
  const char *blamed = tw_arena_printf(
      verifier->arena, _("The intrinsic %s does not do what it describes, in its `%s` for %s."),
      verdict->intrinsic->description->name, mode_names[verifier->subject->mode],
      verdict->impl->target);
  verifier->verdict->failure =
      setting->len
          ? tw_arena_printf(verifier->arena, _("%s With %s: %s"), blamed, setting->str, fault)
          : tw_arena_printf(verifier->arena, "%s %s", blamed, fault);
}

static void call_and_judge(ImplVerifier *verifier, const TwTrial *trial,
                           const TwOperandLayout *layouts, TwInvocation invocation, double budget) {
  const TwOperandLayout *output = &layouts[verifier->subject->views.count - 1];
  g_autofree void *before = g_memdup2(output->buffer->data, tw_array_count_bytes(output->buffer));
  g_autoptr(GError) cause = NULL;
  if (!tw_child_call(verifier->child, &invocation, &cause)) {
    if (g_error_matches(cause, TW_ERROR, TW_ERROR_RUN))
      blame(verifier, trial, layouts, cause->message);
    else if (!g_error_matches(cause, TW_ERROR, TW_ERROR_LIMIT)) /* too large for its memory */
      verifier->error = g_steal_pointer(&cause);
    return;
  }
  verifier->verdict->cases++;
  bool is_tidy = tw_layout_take_output(output, before ? before : "", trial->outputs[0]);
  TwJudging judging = {budget, -1, .cancellable = verifier->child->scratch->cancellable};
  TwJudgement judgement;
  if (!tw_trial_judge(verifier->arena, trial, &judging, &judgement, &verifier->error))
    return;
  if (judgement.failure.tensor)
    blame(verifier, trial, layouts, tw_check_failure_describe(verifier->arena, &judgement.failure));
  else if (!is_tidy)
    blame(verifier, trial, layouts,
          tw_arena_printf(verifier->arena, _("It wrote outside the elements of %s."),
                          trial->kernel->outputs.at[0]->name));
}

static void try_case(ImplVerifier *verifier, const TwCase *test, GRand *random) {
  const TwSubject *subject = verifier->subject;
  TwTrialRequest request = {.sizes = test->sizes, .data = test->data};
  g_autoptr(TwTrial) trial =
      tw_trial_new(subject->kernel, &request, verifier->child->scratch->options, &verifier->error);
  /* The user's limit on memory may rule out the longest cases, but not the first. */
  if (g_error_matches(verifier->error, TW_ERROR, TW_ERROR_LIMIT) && verifier->verdict->cases > 0)
    g_clear_error(&verifier->error);
  if (!trial)
    return;
  const TwArray *earlier = trial->inputs[subject->kernel->inputs.count - 1];
  if (subject->mode != TW_CALL_UPDATE && earlier->type != TW_BOOL && g_rand_boolean(random))
    memset(earlier->data, 0xff, tw_array_count_bytes(earlier));
  TwOperandLayout *layouts = tw_new_array(trial->arena, TwOperandLayout, subject->views.count);
  TwTrial placed = *trial;
  placed.inputs = tw_arena_copy(trial->arena, trial->inputs,
                                sizeof *trial->inputs * trial->kernel->inputs.count);
  for (int i = 0, view = 0; i < subject->kernel->inputs.count; i++) {
    if (!subject->kernel->inputs.at[i].tensor)
      continue;
    if (!tw_lay_out(&layouts[view], trial->arena, trial->inputs[i], subject->views.at[view].demand,
                    test->style, random, &verifier->error))
      return;
    bind_view(&placed, &subject->views.at[view], &layouts[view]);
    placed.inputs[i] = layouts[view++].buffer;
  }
  int placement = g_rand_int_range(random, 0, 3) ? TW_PLACE_AT_END : TW_PLACE_AT_START;
  call_and_judge(verifier, trial, layouts, prepare(verifier, &placed, placement), test->budget);
}

static bool verify_subject(ImplVerifier *verifier, double effort, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  TwCases cases = tw_list_cases(arena, verifier->subject, effort);
  for (int i = 0; i < cases.count && !verifier->verdict->failure && !verifier->error; i++)
    try_case(verifier, &cases.at[i], random);
  if (verifier->error)
    g_propagate_error(error, verifier->error);
  return !verifier->error;
}

static const TwImpl *pick_impl(const TwIntrinsic *intrinsic, const TwTarget *target) {
  const TwImpl *best = NULL;
  for (int i = 0; i < intrinsic->impls.count; i++) {
    int rank = tw_target_rank(target, intrinsic->impls.at[i].target);
    if (rank >= 0 && (!best || rank < tw_target_rank(target, best->target)))
      best = &intrinsic->impls.at[i];
  }
  return best;
}

TwVerification *tw_verification_new(TwIntrinsicList intrinsics, const TwRunOptions *options,
                                    GCancellable *cancellable, GError **error) {
  TwArena *arena = tw_arena_new();
  g_autoptr(TwVerification) self = tw_new(arena, TwVerification);
  *self = (TwVerification){arena, .intrinsics = intrinsics};
  TwTarget target = tw_run_options_get_target(options);
  TW_LIST(const TwFunc *) funcs = {0};
  for (int i = 0; i < intrinsics.count; i++) {
    const TwImpl *impl = pick_impl(intrinsics.at[i], &target);
    static const TwCallMode modes[] = {TW_CALL_BODY, TW_CALL_UPDATE, TW_CALL_INIT};
    for (size_t m = 0; impl && m < G_N_ELEMENTS(modes); m++) {
      TwSubject subject;
      if (!(const char *[]){impl->body, impl->update, impl->init}[m])
        continue;
      if (!tw_subject_init(&subject, arena, intrinsics.at[i], impl, modes[m], &target, error))
        return NULL;
      tw_append(arena, &self->subjects, subject);
      tw_append(arena, &funcs, subject.func);
    }
  }
  if (funcs.count == 0)
    return g_steal_pointer(&self);
  g_autoptr(TwCode) code = tw_emit_c(funcs.at, funcs.count, &target, NULL, error);
  self->child = code ? tw_child_new(code, options, cancellable, error) : NULL;
  return self->child ? g_steal_pointer(&self) : NULL;
}

void tw_verification_free(TwVerification *self) {
  g_clear_pointer(&self->child, tw_child_free);
  tw_arena_unref(self->arena);
}

bool tw_verification_run(TwArena *arena, const TwVerification *self, double own_effort,
                         double library_effort, TwVerdicts *verdicts, GError **error) {
  *verdicts = (TwVerdicts){0};
  for (int i = 0, next = 0; i < self->intrinsics.count; i++) {
    TwVerdict verdict = {.intrinsic = self->intrinsics.at[i]};
    double effort = verdict.intrinsic->is_builtin ? library_effort : own_effort;
    for (; next < self->subjects.count && self->subjects.at[next].intrinsic == verdict.intrinsic;
         next++) {
      const TwSubject *subject = &self->subjects.at[next];
      verdict.impl = subject->impl;
      ImplVerifier verifier = {arena, self->child, subject, next, .verdict = &verdict};
      if (!verify_subject(&verifier, effort, error))
        return false;
    }
    tw_append(arena, verdicts, verdict);
  }
  return true;
}

bool tw_verify_intrinsics(TwArena *arena, TwIntrinsicList intrinsics, const TwRunOptions *options,
                          GCancellable *cancellable, TwVerdicts *verdicts, GError **error) {
  g_autoptr(TwVerification) self = tw_verification_new(intrinsics, options, cancellable, error);
  return self && tw_verification_run(arena, self, 1, 1, verdicts, error);
}
