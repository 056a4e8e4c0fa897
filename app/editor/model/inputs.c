#include "app/editor/model/inputs.h"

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

static TwArray *parse_scalar(const TwVar *scalar, const char *text, GError **error) {
  TwValue value;
  if (!tw_value_parse(scalar->type, text, &value)) {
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
    for (int j = 0;
         arrays[i] && kernel->inputs.at[i].tensor && j < kernel->inputs.at[i].tensor->shape.count;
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
                                  : parse_scalar(param.var, chosen->value, error);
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
