#include "codegen/runner/run.h"

#include "codegen/runner/trial.h"
#include "core/ir/fixed.h"

/* A size that a pass fixed comes first, so that the shapes are held to it. */
static TwBindings add_fixed_sizes(TwArena *arena, const TwFunc *func, TwBindings given) {
  TwBindings sizes = {0};
  TwValue value;
  for (int i = 0; i < func->kernel->sizes.count; i++)
    if (tw_func_get_fixed(func, func->kernel->sizes.at[i], &value))
      tw_append(arena, &sizes, (TwBinding){func->kernel->sizes.at[i], value.i});
  for (int i = 0; i < given.count; i++)
    if (!tw_func_get_fixed(func, given.at[i].var, &value))
      tw_append(arena, &sizes, given.at[i]);
  return sizes;
}

/* The trial keeps only the empty shells. */
static GPtrArray *take_outputs(const TwTrial *trial) {
  GPtrArray *outputs = g_ptr_array_new_with_free_func((GDestroyNotify)tw_array_free);
  for (int i = 0; i < trial->kernel->outputs.count; i++) {
    TwArray *taken = tw_array_new(TW_U8, 0, NULL, NULL), shell = *taken;
    *taken = *trial->outputs[i];
    *trial->outputs[i] = shell;
    g_ptr_array_add(outputs, taken);
  }
  return outputs;
}

GPtrArray *tw_run(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwArray *const *inputs, TwBindings sizes, GCancellable *cancellable,
                  GError **error) {
  g_autoptr(TwFunc) func = tw_lower_for_run(schedule, options, cancellable, error);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwTrialRequest request = {.func = func, .inputs = inputs, .data.kind = TW_DATA_RICH};
  if (!func || !tw_kernel_infer_sizes(arena, func->kernel, inputs,
                                      add_fixed_sizes(arena, func, sizes), &request.sizes, error))
    return NULL;
  g_autoptr(TwTrial) trial = tw_trial_new(func->kernel, &request, options, error);
  g_autoptr(TwChild) child =
      trial ? tw_child_new_for_func(func, options, cancellable, error) : NULL;
  if (!child)
    return NULL;
  TwInvocation invocation = tw_trial_prepare(trial, func, TW_PLACE_AT_END);
  return tw_child_call(child, &invocation, error) ? take_outputs(trial) : NULL;
}
