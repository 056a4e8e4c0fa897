#include "app/editor/inputs.h"

#include "core/interpreter/npy.h"
#include "core/ir/walk.h"

const TwChosenInput *tw_inputs_find(const TwDocument *document, const char *name) {
  for (int i = 0; i < document->inputs.count; i++)
    if (g_str_equal(document->inputs.at[i].name, name))
      return &document->inputs.at[i];
  return NULL;
}

const char *tw_param_get_name(TwParam param) {
  return param.tensor ? param.tensor->name : param.var->name;
}

static bool parse_value(TwType type, const char *text, TwValue *value) {
  if (type == TW_BOOL) {
    value->i = g_str_equal(text, "true");
    return value->i || g_str_equal(text, "false");
  }
  if (tw_type_is_float(type)) {
    char *end = NULL;
    value->f = g_ascii_strtod(text, &end);
    return end != text && *end == 0;
  }
  if (tw_type_is_signed(type))
    return g_ascii_string_to_signed(text, 10, tw_type_lowest(type).i, tw_type_highest(type).i,
                                    &value->i, NULL);
  return g_ascii_string_to_unsigned(text, 10, 0, (guint64)tw_type_highest(type).i,
                                    (guint64 *)&value->i, NULL);
}

TwArray *tw_scalar_parse(const TwVar *scalar, const char *text, GError **error) {
  TwValue value;
  if (!parse_value(scalar->type, text, &value)) {
    tw_fail(error, TW_ERROR_INPUT, NULL, _("“%s” is not a value of %s, the type of %s."), text,
            tw_type_name(scalar->type), scalar->name);
    return NULL;
  }
  TwArray *array = tw_array_new(scalar->type, 0, NULL, error);
  if (array)
    tw_value_store(scalar->type, array->data, 0, value);
  return array;
}

static bool is_decided(const TwKernel *kernel, const TwArray *const *arrays, const TwVar *size) {
  for (int i = 0; i < kernel->inputs.count; i++)
    for (int j = 0; arrays[i] && kernel->inputs.at[i].tensor &&
                    j < kernel->inputs.at[i].tensor->shape.count;
         j++)
      if (tw_expr_uses_var(kernel->inputs.at[i].tensor->shape.at[j], size))
        return true;
  return false;
}

const TwArray **tw_inputs_load(TwArena *arena, const TwDocument *document, const TwKernel *kernel,
                               TwBindings *sizes, GError **error) {
  const TwArray **arrays = tw_new_array(arena, const TwArray *, kernel->inputs.count + 1);
  for (int i = 0; i < kernel->inputs.count; i++) {
    TwParam param = kernel->inputs.at[i];
    const TwChosenInput *chosen = tw_inputs_find(document, tw_param_get_name(param));
    if (!chosen || !(param.tensor ? chosen->path : chosen->value))
      continue;
    TwArray *array = param.tensor ? tw_npy_load(chosen->path, error)
                                  : tw_scalar_parse(param.var, chosen->value, error);
    if (!array)
      return NULL;
    arrays[i] = tw_arena_adopt(arena, array, (GDestroyNotify)tw_array_free);
  }
  TwBindings chosen = tw_document_get_sizes(arena, document, kernel), given = {0};
  for (int i = 0; i < chosen.count; i++)
    if (!is_decided(kernel, arrays, chosen.at[i].var))
      tw_append(arena, &given, chosen.at[i]);
  return tw_kernel_infer_sizes(arena, kernel, arrays, given, sizes, error) ? arrays : NULL;
}
