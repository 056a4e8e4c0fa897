#include "codegen/runner/verify.h"

#include "codegen/runner/compare.h"
#include "codegen/runner/verify-cases.h"
#include "core/proof/proof.h"

static const char *const mode_names[] = {
    [TW_CALL_BODY] = "body", [TW_CALL_UPDATE] = "update", [TW_CALL_INIT] = "init"};

struct TwVerification {
  TwArena *arena;
  TwIntrinsicList intrinsics;
  const TwRunOptions *options;
  GCancellable *cancellable;
  TW_LIST(TwSubject) subjects; /* in the order of the intrinsics */
  TwChild *child;              /* NULL if there are none */
};

typedef struct {
  TwArena *arena;
  const TwRunOptions *options;
  GCancellable *cancellable;
  TwChild *child;
  const TwSubject *subject;
  int function;
  TwVerdict *verdict;
} ImplVerifier;

static TwInvocation prepare(const ImplVerifier *verifier, const TwTrial *trial,
                            const TwOperandLayout *layouts) {
  TwArena *arena = trial->arena;
  const TwSubject *subject = verifier->subject;
  TwInvocation call = {.function = verifier->function, .work = 1};
  TW_LIST(int64_t) sizes = {0};
  for (int i = 0; i < trial->sizes.count; i++)
    tw_append(arena, &sizes, trial->sizes.at[i].value);
  for (int i = 0; i < subject->views.count; i++) {
    tw_append(arena, &sizes, layouts[i].buffer->count);
    tw_append(arena, &sizes, layouts[i].offset);
    for (int d = 0; d < layouts[i].dense->rank; d++)
      tw_append(arena, &sizes, layouts[i].strides[d] + TW_STRIDE_BIAS);
  }
  tw_append(arena, &call.arguments, tw_argument_for_sizes(sizes.at, sizes.count));
  for (int i = 0, view = 0; i < trial->kernel->inputs.count; i++) {
    TwParam param = trial->kernel->inputs.at[i];
    int align = param.tensor ? subject->views.at[view].demand.align : 0;
    const TwArray *array = param.tensor ? layouts[view++].buffer : trial->inputs[i];
    bool is_output = i == trial->kernel->inputs.count - 1;
    TwBufferHead head = {TW_BUFFER_READ | (is_output ? TW_BUFFER_WRITTEN : 0),
                         (int64_t)tw_array_count_bytes(array),
                         MAX(align, tw_type_size(array->type)), 0};
    tw_append(arena, &call.arguments,
              (TwArgument){param.tensor ? param.tensor->name : NULL, head, array->data});
  }
  return call;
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

static bool call_and_judge(const ImplVerifier *verifier, const TwTrial *trial,
                           const TwOperandLayout *layouts, int placement, double budget,
                           GError **error) {
  const TwOperandLayout *output = &layouts[verifier->subject->views.count - 1];
  g_autofree void *before = g_memdup2(output->buffer->data, tw_array_count_bytes(output->buffer));
  TwInvocation invocation = prepare(verifier, trial, layouts);
  invocation.placement = placement;
  g_autoptr(GError) cause = NULL;
  if (!tw_child_call(verifier->child, &invocation, &cause)) {
    if (g_error_matches(cause, TW_ERROR, TW_ERROR_RUN))
      blame(verifier, trial, layouts, cause->message);
    else if (!g_error_matches(cause, TW_ERROR, TW_ERROR_LIMIT)) /* too large for its memory */
      g_propagate_error(error, g_steal_pointer(&cause));
    return cause != NULL;
  }
  verifier->verdict->cases++;
  bool is_tidy = tw_layout_take_output(output, before ? before : "", trial->outputs[0]);
  TwJudging judging = {budget, -1, verifier->cancellable};
  TwJudgement judgement;
  if (!tw_trial_judge(verifier->arena, trial, &judging, &judgement, error))
    return false;
  if (judgement.failure.tensor)
    blame(verifier, trial, layouts, tw_check_failure_describe(verifier->arena, &judgement.failure));
  else if (!is_tidy)
    blame(verifier, trial, layouts,
          tw_arena_printf(verifier->arena, _("It wrote outside the elements of %s."),
                          trial->kernel->outputs.at[0]->name));
  return true;
}

static bool try_case(const ImplVerifier *verifier, const TwCase *test, GRand *random,
                     GError **error) {
  const TwSubject *subject = verifier->subject;
  TwTrialRequest request = {.sizes = test->sizes, .data = test->data};
  g_autoptr(GError) cause = NULL;
  g_autoptr(TwTrial) trial = tw_trial_new(subject->kernel, &request, verifier->options, &cause);
  /* The user's limit on memory may rule out the longest cases, but not the first. */
  if (g_error_matches(cause, TW_ERROR, TW_ERROR_LIMIT) && verifier->verdict->cases > 0)
    return true;
  if (!trial) {
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
  }
  const TwArray *earlier = trial->inputs[subject->kernel->inputs.count - 1];
  if (subject->mode != TW_CALL_UPDATE && earlier->type != TW_BOOL && g_rand_boolean(random))
    memset(earlier->data, 0xff, tw_array_count_bytes(earlier));
  TwOperandLayout *layouts = tw_new_array(trial->arena, TwOperandLayout, subject->views.count);
  for (int i = 0, view = 0; i < subject->kernel->inputs.count; i++) {
    if (!subject->kernel->inputs.at[i].tensor)
      continue;
    if (!tw_lay_out(&layouts[view], trial->arena, trial->inputs[i], subject->views.at[view].demand,
                    test->style, random, error))
      return false;
    view++;
  }
  int placement = g_rand_int_range(random, 0, 3) ? TW_PLACE_AT_END : TW_PLACE_AT_START;
  return call_and_judge(verifier, trial, layouts, placement, test->budget, error);
}

static bool verify_subject(const ImplVerifier *verifier, double effort, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  TwCases cases = tw_list_cases(arena, verifier->subject, effort);
  for (int i = 0; i < cases.count && !verifier->verdict->failure; i++)
    if (!try_case(verifier, &cases.at[i], random, error))
      return false;
  return true;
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
  *self = (TwVerification){arena, intrinsics, options, .cancellable = cancellable};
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

bool tw_verification_run(TwArena *arena, const TwVerification *self, TwEfforts efforts,
                         TwVerdicts *verdicts, GError **error) {
  *verdicts = (TwVerdicts){0};
  for (int i = 0, next = 0; i < self->intrinsics.count; i++) {
    TwVerdict verdict = {.intrinsic = self->intrinsics.at[i]};
    double effort = verdict.intrinsic->is_builtin ? efforts.library : efforts.own;
    for (; next < self->subjects.count && self->subjects.at[next].intrinsic == verdict.intrinsic;
         next++) {
      const TwSubject *subject = &self->subjects.at[next];
      verdict.impl = subject->impl;
      ImplVerifier verifier = {arena,   self->options, self->cancellable, self->child,
                               subject, next,          &verdict};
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
  return self && tw_verification_run(arena, self, (TwEfforts){1, 1}, verdicts, error);
}
