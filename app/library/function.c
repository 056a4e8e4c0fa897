/* Modules and functions, as the installed header shows them. */
#include "app/library/handles.h"
#include "core/ir/equal.h"
#include "core/ir/json.h"
#include "core/ir/print.h"
#include "core/passes/specialize.h"

int tw_module_count_functions(const TwModule *module) {
  return module->funcs.count;
}

const TwFunction *tw_module_get_function(const TwModule *module, int index) {
  return index >= 0 && index < module->funcs.count ? tw_function_wrap(module->funcs.at[index])
                                                   : NULL;
}

const char *tw_function_get_name(const TwFunction *function) {
  return tw_function_unwrap(function)->name;
}

const char *tw_function_get_attr(const TwFunction *function, const char *name) {
  return tw_func_get_attr(tw_function_unwrap(function), name);
}

int tw_function_count_params(const TwFunction *function) {
  return tw_function_unwrap(function)->params.count;
}

const TwNode *tw_function_get_param(const TwFunction *function, int index) {
  TwParams params = tw_function_unwrap(function)->params;
  if (index < 0 || index >= params.count)
    return NULL;
  return params.at[index].var ? tw_node_wrap(params.at[index].var, TW_NODE_VAR)
                              : tw_node_wrap(params.at[index].tensor, TW_NODE_TENSOR);
}

const TwNode *tw_function_get_body(const TwFunction *function) {
  return tw_node_from_stmt(tw_function_unwrap(function)->body);
}

char *tw_function_to_text(const TwFunction *function) {
  return tw_func_to_text(tw_function_unwrap(function));
}

char *tw_function_to_json(const TwFunction *function) {
  json_object *json = tw_func_to_json(tw_function_unwrap(function), false);
  char *text = g_strdup(json_object_to_json_string_ext(json, JSON_C_TO_STRING_NOSLASHESCAPE));
  json_object_put(json);
  return text;
}

bool tw_function_equal(const TwFunction *a, const TwFunction *b) {
  return tw_func_equal(tw_function_unwrap(a), tw_function_unwrap(b));
}

const TwFunction *tw_function_with_body(TwPassContext *context, const TwFunction *function,
                                        const TwNode *body) {
  const TwStmt *stmt = tw_node_expect_stmt(context, body);
  if (!function || !stmt)
    return NULL;
  return tw_function_wrap(tw_func_with_body(context->arena, tw_function_unwrap(function), stmt));
}

const TwFunction *tw_function_with_attr(TwPassContext *context, const TwFunction *function,
                                        const char *name, const char *value) {
  if (!name || !value)
    return tw_pass_fail(context, _("an attribute needs a name and a value"));
  if (!function)
    return NULL;
  return tw_function_wrap(
      tw_func_set_attr(context->arena, tw_function_unwrap(function), (TwAttr){name, value, true}));
}

const TwFunction *tw_function_with_note(TwPassContext *context, const TwFunction *function,
                                        const char *note) {
  if (!function)
    return NULL;
  g_autofree char *text = g_utf8_make_valid(note, -1);
  return tw_function_wrap(tw_func_add_note(context->arena, tw_function_unwrap(function), text));
}

const TwFunction *tw_function_specialize(TwPassContext *context, const TwFunction *function,
                                         const char *name, const char *value) {
  if (!name || !value)
    return tw_pass_fail(context, _("name a size or a scalar and its value, as in n=64"));
  if (!function || context->error)
    return NULL;
  return tw_function_wrap(
      tw_specialize(context->arena, tw_function_unwrap(function), name, value, &context->error));
}
