#include "codegen/runner/trial.h"

#include "codegen/runner/assumed-data.h"
#include "codegen/runner/entry.h"
#include "codegen/runner/sizes.h"
#include "core/ir/fixed.h"

static bool add_bytes(const TwTensor *tensor, TwBindings sizes, double *bytes, GError **error) {
  int64_t shape[TW_MAX_RANK];
  int64_t count = tw_tensor_measure(tensor, sizes, shape, error);
  *bytes += (double)count * tw_type_size(tensor->type);
  return count >= 0;
}

static bool fits_memory(const TwKernel *kernel, TwBindings sizes, const TwRunOptions *options,
                        GError **error) {
  double bytes = 0;
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].tensor &&
        !add_bytes(kernel->inputs.at[i].tensor, sizes, &bytes, error))
      return false;
  for (int i = 0; i < kernel->outputs.count; i++)
    if (!add_bytes(kernel->outputs.at[i], sizes, &bytes, error))
      return false;
  int64_t limit = tw_run_options_get_memory_limit(options);
  return bytes <= (double)limit ||
         tw_fail(
             error, TW_ERROR_LIMIT, NULL,
             _("at these sizes the tensors take %.0f MiB; the memory limit of a run is %d MiB."),
             bytes / (1 << 20), (int)(limit >> 20));
}

static TwArray *adopt(TwArena *arena, TwArray *array) {
  return array ? tw_arena_adopt(arena, array, (GDestroyNotify)tw_array_free) : NULL;
}

static const TwArray *make_input(const TwTrial *trial, const TwTrialRequest *request, int index,
                                 TwArray **drawn, GError **error) {
  TwParam param = trial->kernel->inputs.at[index];
  TwValue fixed;
  bool is_fixed = param.var && request->func && tw_func_get_fixed(request->func, param.var, &fixed);
  if (!is_fixed && request->inputs && request->inputs[index])
    return request->inputs[index];
  TwArray *array =
      adopt(trial->arena, param.var ? tw_array_new(param.var->type, 0, NULL, error)
                                    : tw_array_new_for_tensor(param.tensor, trial->sizes, error));
  if (array && is_fixed)
    tw_value_store(array->type, array->data, 0, fixed);
  else if (array)
    tw_array_fill(*drawn = array, &request->data, index);
  return array;
}

TwTrial *tw_trial_new(const TwKernel *kernel, const TwTrialRequest *request,
                      const TwRunOptions *options, GError **error) {
  if (!fits_memory(kernel, request->sizes, options, error))
    return NULL;
  TwArena *arena = tw_arena_new();
  g_autoptr(TwTrial) trial = tw_new(arena, TwTrial);
  *trial = (TwTrial){arena,
                     kernel,
                     tw_list_copy(arena, request->sizes),
                     tw_new_array(arena, const TwArray *, kernel->inputs.count),
                     tw_new_array(arena, TwArray *, kernel->outputs.count),
                     request->inputs != NULL};
  TwArray **drawn = tw_new_array(arena, TwArray *, kernel->inputs.count);
  for (int i = 0; i < kernel->inputs.count; i++) {
    trial->inputs[i] = make_input(trial, request, i, &drawn[i], error);
    if (!trial->inputs[i])
      return NULL;
  }
  if (!tw_meet_assumptions(kernel, trial->sizes, trial->inputs, drawn, &request->data, error))
    return NULL;
  for (int i = 0; i < kernel->outputs.count; i++) {
    trial->outputs[i] =
        adopt(arena, tw_array_new_for_tensor(kernel->outputs.at[i], trial->sizes, error));
    if (!trial->outputs[i])
      return NULL;
  }
  return g_steal_pointer(&trial);
}

void tw_trial_free(TwTrial *trial) {
  tw_arena_unref(trial->arena);
}

static const char *get_name(TwParam param) {
  return param.var ? param.var->name : param.tensor->name;
}

const TwArray *tw_trial_find_array(const TwTrial *trial, TwParam param) {
  const TwKernel *kernel = trial->kernel;
  for (int i = 0; param.tensor && param.tensor->home && i < kernel->outputs.count; i++)
    if (kernel->outputs.at[i]->home == param.tensor->home)
      return trial->outputs[i];
  for (int i = 0; i < kernel->inputs.count; i++)
    if (g_str_equal(get_name(kernel->inputs.at[i]), get_name(param)))
      return trial->inputs[i];
  for (int i = 0; i < kernel->outputs.count; i++)
    if (g_str_equal(kernel->outputs.at[i]->name, get_name(param)))
      return trial->outputs[i];
  return NULL;
}

/* One is a NaN as a float; the other is not, in case a NaN is right. */
int tw_placement_get_poison(int placement) {
  return placement == TW_PLACE_AT_END ? 0xff : 0x5a;
}

static void bind_dense_strides(TwArena *arena, const TwTensor *tensor, const TwArray *array,
                               TwBindings *values) {
  int64_t stride = 1;
  for (int i = array->rank - 1; tensor && i >= 0; stride *= array->shape[i--])
    if (i < tensor->strides.count)
      tw_append(arena, values, (TwBinding){tensor->strides.at[i], stride});
}

int64_t tw_trial_get_size(const TwTrial *trial, const TwVar *size) {
  const TwKernel *kernel = trial->kernel;
  if (tw_bindings_find(trial->sizes, size))
    return tw_bindings_find(trial->sizes, size)->value;
  TwBindings strides = {0};
  for (int i = 0; i < kernel->inputs.count; i++)
    bind_dense_strides(trial->arena, kernel->inputs.at[i].tensor, trial->inputs[i], &strides);
  for (int i = 0; i < kernel->outputs.count; i++)
    bind_dense_strides(trial->arena, kernel->outputs.at[i], trial->outputs[i], &strides);
  return tw_bindings_find(strides, size)->value;
}

static TwArgument make_argument(const TwTrial *trial, const TwCParam *passed, int placement) {
  TwParam param = passed->param;
  if (passed->role != TW_PASSES_TABLE) {
    const TwArray *array = tw_trial_find_array(trial, param);
    bool is_output = passed->is_pointer && !passed->is_const;
    TwBufferHead head = {is_output ? TW_BUFFER_WRITTEN : TW_BUFFER_READ,
                         (int64_t)tw_array_count_bytes(array), tw_type_size(array->type),
                         .poison = tw_placement_get_poison(placement)};
    if (param.tensor && param.tensor->home) {
      const TwArray *old = tw_trial_find_array(trial, (TwParam){.tensor = param.tensor->home});
      memcpy(array->data, old->data, tw_array_count_bytes(array));
      head.use |= TW_BUFFER_READ;
    }
    return (TwArgument){param.tensor ? param.tensor->name : NULL, head, array->data};
  }
  int64_t shape[TW_MAX_RANK], size = tw_type_size(param.tensor->type);
  int64_t count = tw_tensor_measure(param.tensor, trial->sizes, shape, NULL);
  TwBufferHead head = {TW_BUFFER_READ, count * size, .align = MAX(size, param.tensor->align)};
  return (TwArgument){param.tensor->name, head, (void *)param.tensor->data};
}

TwInvocation tw_trial_prepare(const TwTrial *trial, const TwFunc *func, int placement) {
  TwInvocation invocation = {.placement = placement,
                             .work = 1 + tw_kernel_count_points(trial->kernel, trial->sizes)};
  TW_LIST(int64_t) sizes = {0};
  TwCParams params = tw_list_c_params(trial->arena, func);
  tw_append(trial->arena, &invocation.arguments, (TwArgument){0});
  for (int i = 0; i < params.count; i++) {
    if (tw_c_param_is_view(params.at[i]))
      tw_append(trial->arena, &sizes, 0);
    if (tw_c_param_is_number(params.at[i]))
      tw_append(trial->arena, &sizes, tw_trial_get_size(trial, params.at[i]->param.var));
    else
      tw_append(trial->arena, &invocation.arguments, make_argument(trial, params.at[i], placement));
  }
  TwBufferHead head = {TW_BUFFER_READ, sizes.count * (int64_t)sizeof(int64_t),
                       .align = sizeof(int64_t)};
  invocation.arguments.at[0] = (TwArgument){NULL, head, sizes.at};
  return invocation;
}
