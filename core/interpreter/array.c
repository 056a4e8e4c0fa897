#include "core/interpreter/array.h"

/* -1 if the bytes would overflow, even with the empty dimensions left out: strides must fit too. */
static int64_t count_elements(TwType type, int rank, const int64_t *shape) {
  int64_t bytes = tw_type_size(type);
  bool is_empty = false;
  for (int i = 0; i < rank; i++) {
    is_empty |= shape[i] == 0;
    if (shape[i] < 0 || __builtin_mul_overflow(bytes, MAX(shape[i], 1), &bytes))
      return -1;
  }
  return is_empty ? 0 : bytes / tw_type_size(type);
}

TwArray *tw_array_new(TwType type, int rank, const int64_t *shape, GError **error) {
  g_return_val_if_fail(rank <= TW_MAX_RANK, NULL);
  TwArray array = {type, rank, .count = count_elements(type, rank, shape)};
  for (int i = 0; i < rank; i++)
    array.shape[i] = shape[i];
  if (array.count >= 0)
    array.data = g_try_malloc0(MAX(tw_array_count_bytes(&array), 1));
  if (array.data)
    return g_memdup2(&array, sizeof array);
  g_autofree char *described = tw_array_describe(&array);
  tw_fail(error, TW_ERROR_LIMIT, NULL, _("an array of %s is beyond the limit of the memory."),
          described);
  return NULL;
}

TwArray *tw_array_new_for_tensor(const TwTensor *tensor, TwBindings sizes, GError **error) {
  int64_t shape[TW_MAX_RANK];
  if (tw_tensor_measure(tensor, sizes, shape, error) < 0)
    return NULL;
  return tw_array_new(tensor->type, tensor->shape.count, shape, error);
}

void tw_array_free(TwArray *array) {
  if (!array)
    return;
  g_free(array->data);
  g_free(array->file);
  g_free(array);
}

size_t tw_array_count_bytes(const TwArray *array) {
  return (size_t)array->count * tw_type_size(array->type);
}

char *tw_array_describe(const TwArray *array) {
  GString *text = g_string_new(tw_type_name(array->type));
  g_string_append_c(text, '[');
  for (int i = 0; i < array->rank; i++)
    g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? ", " : "", array->shape[i]);
  g_string_append_c(text, ']');
  return g_string_free(text, false);
}

/* False if arithmetic on the way may wrap. */
static bool evaluate_extent(const TwExpr *expr, TwBindings sizes, int64_t *value) {
  int64_t args[3] = {0};
  for (int i = 0; i < expr->args.count; i++)
    if (!evaluate_extent(expr->args.at[i], sizes, &args[i]))
      return false;
  switch (expr->op) {
  case TW_OP_ADD: return !__builtin_add_overflow(args[0], args[1], value);
  case TW_OP_SUB: return !__builtin_sub_overflow(args[0], args[1], value);
  case TW_OP_MUL: return !__builtin_mul_overflow(args[0], args[1], value);
  default: return tw_expr_evaluate(expr, sizes, value);
  }
}

int64_t tw_tensor_measure(const TwTensor *tensor, TwBindings sizes, int64_t *shape,
                          GError **error) {
  for (int i = 0; i < tensor->shape.count; i++)
    if (!evaluate_extent(tensor->shape.at[i], sizes, &shape[i]))
      shape[i] = -1;
  int64_t count = count_elements(tensor->type, tensor->shape.count, shape);
  if (count < 0)
    tw_fail(error, TW_ERROR_LIMIT, NULL, _("at these sizes, %s is beyond the limit of 2^63 bytes."),
            tensor->name);
  return count;
}

const char *tw_array_name_element(TwArena *arena, const char *name, const TwArray *array,
                                  int64_t offset) {
  int64_t indices[TW_MAX_RANK];
  for (int i = array->rank - 1; i >= 0; offset /= array->shape[i--])
    indices[i] = offset % array->shape[i];
  return tw_name_indexed(arena, name, indices, array->rank);
}
