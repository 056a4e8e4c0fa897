/* An element is computed when it is first read (evaluation.c) and then remembered (remembering.c),
 * so a sample costs only what it depends on. In a recurrence that is a column of a scan, or the
 * cone of a stencil under its last step. Such chains are longer than any stack, so get_element
 * breaks them. */
#include "core/interpreter/interpreter.h"

#include "core/interpreter/evaluation.h"
#include "core/interpreter/reference-float.h"
#include "core/interpreter/remembering.h"

#include <math.h>

TwInterpreter *tw_interpreter_new(const TwKernel *kernel, TwBindings sizes,
                                  const void *const *inputs, GCancellable *cancellable,
                                  GError **error) {
  if (!tw_kernel_check_sizes(kernel, sizes, error))
    return NULL;
  TwArena *arena = tw_arena_new();
  g_autoptr(TwInterpreter) interpreter = tw_new(arena, TwInterpreter);
  *interpreter = (TwInterpreter){
      arena, .cancellable = cancellable ? g_object_ref(cancellable) : NULL,
      .recurrence_limit = INFINITY, .postponed = g_array_new(false, false, sizeof(TwBoundElement))};
  return tw_bind_kernel(arena, kernel, sizes, inputs, &interpreter->kernel, error)
             ? g_steal_pointer(&interpreter)
             : NULL;
}

void tw_interpreter_free(TwInterpreter *interpreter) {
  tw_forget_all(interpreter);
  g_clear_object(&interpreter->cancellable);
  g_array_unref(interpreter->postponed);
  tw_arena_unref(interpreter->arena);
}

void tw_interpreter_trust(TwInterpreter *interpreter, const TwTensor *tensor,
                          const void *elements) {
  TwBoundTensor *source = g_hash_table_lookup(interpreter->kernel.tensors, tensor);
  interpreter->is_trusting |= source->stage->recurrence != 0;
  source->data = elements;
}

void tw_interpreter_forbid_fusing(TwInterpreter *interpreter) {
  interpreter->is_unfused = true;
}

void tw_interpreter_limit_recurrences(TwInterpreter *interpreter, double work) {
  interpreter->recurrence_limit = (double)interpreter->work + work;
}

/* A long chain of stages would overflow the stack, so an element that is needed too deep is
 * computed first, from here, and what needed it starts again. */
static bool get_element(TwInterpreter *interpreter, TwBoundElement wanted, TwReference *result,
                        GError **error) {
  while (!interpreter->error) {
    guint waiting = interpreter->postponed->len;
    TwBoundElement next =
        waiting ? g_array_index(interpreter->postponed, TwBoundElement, waiting - 1) : wanted;
    interpreter->is_stopped = false;
    tw_evaluate_element(interpreter, next.source, next.offset, result);
    if (!interpreter->is_stopped && waiting == 0)
      return true;
    if (!interpreter->is_stopped)
      g_array_set_size(interpreter->postponed, waiting - 1);
  }
  g_array_set_size(interpreter->postponed, 0);
  g_propagate_error(error, g_steal_pointer(&interpreter->error));
  return false;
}

static TwBoundTensor *prepare(TwInterpreter *interpreter, const TwTensor *tensor,
                              bool skips_ranges) {
  if (interpreter->skips_ranges != skips_ranges)
    tw_forget_all(interpreter);
  interpreter->skips_ranges = skips_ranges;
  return g_hash_table_lookup(interpreter->kernel.tensors, tensor);
}

bool tw_interpreter_get(TwInterpreter *interpreter, const TwTensor *tensor, int64_t offset,
                        TwReference *reference, GError **error) {
  TwBoundTensor *source = prepare(interpreter, tensor, false);
  g_return_val_if_fail(source && offset >= 0 && offset < source->count, false);
  if (!get_element(interpreter, (TwBoundElement){source, offset}, reference, error))
    return false;
  if (tw_type_is_float(tensor->type))
    tw_float_range_round(tensor->type, reference);
  return true;
}

GArray *tw_interpreter_list_reads(TwInterpreter *interpreter, const TwTensor *tensor,
                                  int64_t offset, int most) {
  g_autoptr(GArray) reads = g_array_new(false, true, sizeof(TwRead));
  tw_forget_all(interpreter);
  interpreter->reads = reads;
  interpreter->most_reads = most;
  TwReference unused;
  bool is_listed = tw_interpreter_get(interpreter, tensor, offset, &unused, NULL);
  interpreter->reads = NULL;
  return is_listed && reads->len <= (guint)most ? g_steal_pointer(&reads) : NULL;
}

TwArray *tw_interpreter_compute(TwInterpreter *interpreter, const TwTensor *tensor,
                                GError **error) {
  TwBoundTensor *source = prepare(interpreter, tensor, true);
  g_return_val_if_fail(source, NULL);
  g_autoptr(TwArray) array = tw_array_new(tensor->type, tensor->shape.count, source->shape, error);
  for (int64_t offset = 0; array && offset < array->count; offset++) {
    TwReference element;
    if (!get_element(interpreter, (TwBoundElement){source, offset}, &element, error))
      return NULL;
    tw_value_store(array->type, array->data, offset, element.value);
  }
  return g_steal_pointer(&array);
}

double tw_interpreter_estimate_work(const TwInterpreter *interpreter) {
  double work = 0;
  for (int i = 0; i < interpreter->kernel.stages.count; i++) {
    const TwBoundTensor *source = interpreter->kernel.stages.at[i];
    work += (double)source->count * MAX(source->points / (double)source->bins, 1) * source->nodes;
  }
  return work;
}

int64_t tw_interpreter_count_work(const TwInterpreter *interpreter) {
  return interpreter->work;
}
