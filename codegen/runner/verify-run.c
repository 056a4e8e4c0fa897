#include "codegen/runner/verify-run.h"

#include "codegen/runner/compare.h"
#include "core/proof/proof.h"

TwChild *tw_compile_subjects(TwArena *arena, const TwSubject *subjects, int count,
                             const TwRunOptions *options, GCancellable *cancellable,
                             GError **error) {
  TwTarget target = tw_run_options_get_target(options);
  const TwFunc **funcs = tw_new_array(arena, const TwFunc *, count);
  for (int i = 0; i < count; i++) {
    TwFunc *func = tw_func_copy(arena, subjects[i].func);
    func->name = tw_arena_printf(arena, "verify%d_%s", i, func->name);
    funcs[i] = func;
  }
  g_autoptr(TwCode) code = tw_emit_c(funcs, count, &target, NULL, error);
  return code ? tw_child_new(code, options, cancellable, error) : NULL;
}

/* `placed` is the trial as the subject's function sees it: with flat buffers for its tensors. */
static TwInvocation prepare(const TwSubjectRun *run, const TwTrial *placed, int placement) {
  const TwSubject *subject = run->subject;
  TwInvocation call = tw_trial_prepare(placed, subject->func, placement);
  call.function = run->function;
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

static TwMistake describe(const TwSubjectRun *run, const TwTrial *trial,
                          const TwOperandLayout *layouts, TwMistakeKind kind, const char *fault) {
  g_autofree char *sizes = tw_proof_format_sizes(trial->sizes);
  g_autoptr(GString) setting = g_string_new(sizes);
  for (int i = 0; i < run->subject->views.count; i++) {
    TwDemand demand = run->subject->views.at[i].demand;
    for (int d = 0; d < layouts[i].dense->rank - !demand.strided; d++)
      g_string_append_printf(setting, "%s%s_stride%d = %" G_GINT64_FORMAT, setting->len ? ", " : "",
                             demand.tensor->name, d, layouts[i].strides[d]);
  }
  return (TwMistake){kind, .text = setting->len ? tw_arena_printf(run->arena, _("With %s: %s"),
                                                                  setting->str, fault)
                                                : tw_arena_strdup(run->arena, fault)};
}

static TwMistake call_and_judge(TwSubjectRun *run, const TwTrial *trial,
                                const TwOperandLayout *layouts, TwInvocation invocation,
                                double budget) {
  const TwOperandLayout *output = &layouts[run->subject->views.count - 1];
  g_autofree void *before = g_memdup2(output->buffer->data, tw_array_count_bytes(output->buffer));
  g_autoptr(GError) cause = NULL;
  TwMistake mistake = {0};
  if (!tw_child_call(run->child, &invocation, &cause)) {
    if (g_error_matches(cause, TW_ERROR, TW_ERROR_RUN))
      return describe(run, trial, layouts, TW_MISTAKE_CRASH, cause->message);
    if (!g_error_matches(cause, TW_ERROR, TW_ERROR_LIMIT)) /* too large for its memory */
      run->error = g_steal_pointer(&cause);
    return mistake;
  }
  run->compared++;
  bool is_tidy = tw_layout_take_output(output, before ? before : "", trial->outputs[0]);
  TwJudging judging = {budget, -1, .cancellable = run->child->scratch->cancellable};
  TwJudgement judgement;
  if (!tw_trial_judge(run->arena, trial, &judging, &judgement, &run->error))
    return mistake;
  if (judgement.failure.tensor)
    mistake = describe(run, trial, layouts, TW_MISTAKE_VALUE,
                       tw_check_failure_describe(run->arena, &judgement.failure));
  else if (!is_tidy)
    mistake = describe(run, trial, layouts, TW_MISTAKE_VALUE,
                       tw_arena_printf(run->arena, _("It wrote outside the elements of %s."),
                                       trial->kernel->outputs.at[0]->name));
  if (!is_tidy)
    mistake.kind = TW_MISTAKE_STRAY_WRITE;
  if (run->subject->calls_run) {
    g_autoptr(GBytes) bytes =
        g_bytes_new_static(trial->outputs[0]->data, tw_array_count_bytes(trial->outputs[0]));
    mistake.result = g_bytes_hash(bytes);
  }
  return mistake;
}

/* Whether the copies in each memory that the user allocates keep to its capacity. */
static bool fits_memories(const TwSubject *subject, const TwOperandLayout *layouts) {
  for (int i = 0; i < subject->views.count; i++) {
    const TwMemory *memory = subject->views.at[i].demand.memory;
    if (!memory || !memory->alloc || memory->capacity == 0)
      continue;
    int64_t total = 0, align = MAX(memory->align, (int)sizeof(int64_t));
    for (int j = 0; j < subject->views.count; j++)
      if (subject->views.at[j].demand.memory == memory)
        total += ((int64_t)tw_array_count_bytes(layouts[j].buffer) + align - 1) / align * align;
    if (total > memory->capacity)
      return false;
  }
  return true;
}

static bool lay_out(TwSubjectRun *run, TwSubjectCall call, const TwSubjectView *view,
                    TwArena *arena, const TwArray *array, TwOperandLayout *layout) {
  TwLayoutStyle style = call.test.style;
  if (!tw_lay_out(layout, arena, array, view->demand, style, call.random, &run->error))
    return false;
  if (view->intrinsic != call.relaying)
    return true;
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  return tw_lay_out(layout, arena, array, view->demand,
                    style == TW_LAYOUT_DENSE ? TW_LAYOUT_CROP : TW_LAYOUT_DENSE, random,
                    &run->error);
}

static TwMistake try_call(TwSubjectRun *run, TwSubjectCall call) {
  const TwSubject *subject = run->subject;
  const TwCircuit *circuit = &subject->circuit;
  const TwKernel *kernel = circuit->kernel;
  TwTrialRequest request = {.sizes = call.test.sizes, .data = call.test.data};
  g_autoptr(TwTrial) trial =
      tw_trial_new(kernel, &request, run->child->scratch->options, &run->error);
  /* The user's limit on memory may rule out the longest cases, but not the first. */
  if (g_error_matches(run->error, TW_ERROR, TW_ERROR_LIMIT) && run->compared > 0)
    g_clear_error(&run->error);
  if (!trial)
    return (TwMistake){0};
  const TwArray *earlier = trial->inputs[kernel->inputs.count - 1];
  bool overwrites = circuit->calls.at[circuit->calls.count - 1].mode != TW_CALL_UPDATE;
  if (overwrites && earlier->type != TW_BOOL && g_rand_boolean(call.random))
    memset(earlier->data, 0xff, tw_array_count_bytes(earlier));
  if (overwrites && call.relaying == subject->views.at[subject->views.count - 1].intrinsic)
    memset(earlier->data, 1, tw_array_count_bytes(earlier));
  TwOperandLayout *layouts = tw_new_array(trial->arena, TwOperandLayout, subject->views.count);
  TwTrial placed = *trial;
  placed.inputs =
      tw_arena_copy(trial->arena, trial->inputs, sizeof *trial->inputs * kernel->inputs.count);
  for (int i = 0, view = 0; i < kernel->inputs.count; i++) {
    if (!kernel->inputs.at[i].tensor)
      continue;
    if (!lay_out(run, call, &subject->views.at[view], trial->arena, trial->inputs[i],
                 &layouts[view]))
      return (TwMistake){0};
    bind_view(&placed, &subject->views.at[view], &layouts[view]);
    placed.inputs[i] = layouts[view++].buffer;
  }
  if (subject->calls_run) {
    tw_append(trial->arena, &placed.sizes,
              (TwBinding){subject->calls_run,
                          call.calls_run > 0 ? call.calls_run : circuit->calls.count});
    tw_append(trial->arena, &placed.sizes,
              (TwBinding){subject->is_spread, call.test.style != TW_LAYOUT_DENSE});
  }
  int placement = g_rand_int_range(call.random, 0, 3) ? TW_PLACE_AT_END : TW_PLACE_AT_START;
  if (fits_memories(subject, layouts))
    return call_and_judge(run, trial, layouts, prepare(run, &placed, placement), call.test.budget);
  if (call.test.style == TW_LAYOUT_DENSE)
    return (TwMistake){0};
  call.test.style = TW_LAYOUT_DENSE; /* which may fit where gaps do not */
  return try_call(run, call);
}

/* What one test leaves in a device's states and queues must not help or harm the next. */
static void reset_device(const TwSubjectRun *run) {
  const TwImpl *impl = run->subject->circuit.subject.part.impl;
  if (run->subject->calls_run || impl->queue || impl->setups.count > 0)
    g_clear_pointer(&run->child->process, tw_process_free);
}

TwMistake tw_subject_run_all(TwSubjectRun *run, double effort) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(0);
  TwCases cases = tw_list_cases(arena, run->subject, effort);
  TwMistake mistake = {0};
  reset_device(run);
  for (int i = 0; i < cases.count && !mistake.kind && !run->error; i++) {
    g_autoptr(GRand) before = run->subject->calls_run ? g_rand_copy(random) : NULL;
    mistake = try_call(run, (TwSubjectCall){cases.at[i], .random = random});
    if (!mistake.kind || !before)
      continue;
    tw_arena_keep(run->arena, arena);
    mistake.call = (TwSubjectCall){cases.at[i], .random = g_steal_pointer(&before)};
    tw_arena_adopt(run->arena, mistake.call.random, (GDestroyNotify)g_rand_free);
  }
  if (mistake.kind)
    g_clear_pointer(&run->child->process, tw_process_free);
  return mistake;
}

TwMistake tw_subject_run_again(TwSubjectRun *run, TwSubjectCall call) {
  g_autoptr(GRand) random = g_rand_copy(call.random);
  call.random = random;
  TwMistake mistake = run->error ? (TwMistake){0} : try_call(run, call);
  g_clear_pointer(&run->child->process, tw_process_free);
  return mistake;
}
