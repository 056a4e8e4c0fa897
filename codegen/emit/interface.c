#include "codegen/emit/interface.h"

#include "codegen/emit/writer.h"
#include "core/ir/attributes.h"

const char *const tw_status_causes[TW_STATUS_COUNT] = {
    [TW_STATUS_BAD_SIZE] = "a size that is negative or above 2^48",
    [TW_STATUS_BROKEN_ASSUMPTION] = "a broken assumption",
    [TW_STATUS_NO_MEMORY] = "lack of memory",
    [TW_STATUS_NO_TARGET] = "an x86 processor that has none of its targets",
};

static const char *find_symbol(const TwFunc *func) {
  const char *symbol = tw_func_get_attr(func, "symbol");
  return symbol ? symbol : func->name;
}

/* Tables of different intrinsics may share a name. */
static const char *name_table(TwArena *arena, const TwFunc *func, TwCParams earlier,
                              const char *name) {
  int number = 1;
  for (int i = 0; i < earlier.count; i++)
    number += earlier.at[i]->table && g_str_equal(earlier.at[i]->name, name);
  return number > 1 ? tw_arena_printf(arena, "%s_%s_%d", find_symbol(func), name, number)
                    : tw_arena_printf(arena, "%s_%s", find_symbol(func), name);
}

static TwCParam *new_param(TwArena *arena, TwCRole role, const char *name, const char *type) {
  TwCParam param = {.role = role, .name = name, .type = type};
  param.is_pointer =
      role == TW_PASSES_TENSOR || role == TW_PASSES_TABLE || role == TW_PASSES_WORKSPACE;
  return tw_clone(arena, TwCParam, &param);
}

TwCParams tw_list_c_params(TwArena *arena, const TwFunc *func) {
  TwCParams params = {0};
  for (int i = 0; i < func->params.count; i++) {
    const TwVar *var = func->params.at[i].var;
    const TwTensor *tensor = func->params.at[i].tensor;
    TwType type = var ? var->type : tensor->type;
    TwCRole role = var ? (type == TW_INDEX ? TW_PASSES_SIZE : TW_PASSES_SCALAR)
                       : (tensor->kind == TW_TENSOR_CONSTANT ? TW_PASSES_TABLE : TW_PASSES_TENSOR);
    TwCParam *param = new_param(arena, role, var ? var->name : tensor->name, tw_types[type].c_name);
    param->param = func->params.at[i];
    param->is_const = tensor && tensor->kind != TW_TENSOR_OUTPUT;
    if (role == TW_PASSES_TABLE)
      param->table = name_table(arena, func, params, tensor->name);
    tw_append(arena, &params, param);
    for (int d = 0; tensor && d < tensor->strides.count; d++) {
      const TwVar *stride = tensor->strides.at[d];
      param = new_param(arena, TW_PASSES_STRIDE, stride->name, tw_types[stride->type].c_name);
      param->param.var = stride;
      tw_append(arena, &params, param);
    }
  }
  return params;
}

static TwCFunction *add_function(TwArena *arena, TwExport *export, const char *result,
                                 const char *suffix, TwCParams params, const char *comment) {
  const char *symbol = tw_arena_printf(arena, "%s%s", export->symbol, suffix);
  TwCFunction *function = tw_new(arena, TwCFunction);
  *function = (TwCFunction){result, symbol, params, comment, export->is_static};
  tw_append(arena, &export->functions, function);
  return function;
}

static TwExport add_functions(TwArena *arena, TwExport export) {
  export.workspace = new_param(arena, TW_PASSES_WORKSPACE, "workspace", "void");
  export.threads = new_param(arena, TW_PASSES_THREADS, "threads", "int");
  TwCParams params = tw_list_c_params(arena, export.func);
  export.plain = add_function(arena, &export, "int", "", params, NULL);
  if (!export.has_workspace)
    return export;

  TwCParams sizes = {0};
  for (int i = 0; i < params.count; i++)
    if (params.at[i]->role == TW_PASSES_SIZE)
      tw_append(arena, &sizes, params.at[i]);
  tw_append(arena, &sizes, export.threads);
  export.workspace_size = add_function(
      arena, &export, "size_t", "_workspace_size", sizes,
      "The bytes of scratch for at most that many threads, or SIZE_MAX if the sizes are refused.");
  tw_append(arena, &params, export.workspace);
  tw_append(arena, &params, export.threads);
  export.with_workspace = add_function(
      arena, &export, "int", export.is_static ? "" : "_with_workspace", params,
      "The same kernel in the caller's scratch, which may have any alignment and contents.");
  return export;
}

TwExport tw_describe_export(TwArena *arena, const TwFunc *func, bool has_workspace,
                            bool is_parallel) {
  return add_functions(
      arena, (TwExport){func, find_symbol(func), has_workspace, .is_parallel = is_parallel});
}

TwExport tw_describe_version(TwArena *arena, const TwFunc *func, const char *symbol,
                             const TwExport *whole) {
  TwExport export = add_functions(
      arena, (TwExport){func, symbol, whole->has_workspace, whole->is_parallel, .is_static = true});
  if (whole->has_workspace && whole->versions.count == 1) {
    TwCFunction *size = tw_clone(arena, TwCFunction, export.workspace_size);
    size->symbol = whole->workspace_size->symbol;
    size->is_static = false;
    export.workspace_size = size;
  }
  return export;
}

TwStrings tw_list_notes(TwArena *arena, const TwExport *export) {
  if (export->versions.count == 1)
    return export->func->notes;
  TwStrings notes = {0};
  for (int i = 0; i < export->versions.count; i++) {
    const TwVersion *version = &export->versions.at[i];
    for (int j = 0; j < version->func->notes.count; j++)
      tw_append(arena, &notes,
                tw_arena_printf(arena, "%s: %s", tw_version_describe(arena, version),
                                version->func->notes.at[j]));
  }
  return notes;
}

const char *tw_c_param_type(TwArena *arena, const TwCParam *param, TwParamStyle style) {
  /* The slots that are cut from the workspace have the `restrict`. */
  bool is_restricted = style == TW_PARAMS_RESTRICTED && param->role != TW_PASSES_WORKSPACE;
  const char *end = param->is_pointer ? (is_restricted ? " *restrict " : " *")
                                      : (style == TW_PARAMS_NAMELESS ? "" : " ");
  return tw_arena_printf(arena, "%s%s%s", param->is_const ? "const " : "", param->type, end);
}

static const char *declare(TwArena *arena, const TwCParam *param, void *data) {
  TwParamStyle style = *(const TwParamStyle *)data;
  return tw_arena_printf(arena, "%s%s", tw_c_param_type(arena, param, style),
                         style == TW_PARAMS_NAMELESS ? "" : param->name);
}

const char *tw_c_heading(TwArena *arena, const TwCFunction *function, TwParamStyle style) {
  if (function->params.count == 0)
    return tw_arena_printf(arena, "%s %s(void)", function->result, function->symbol);
  return tw_arena_printf(arena, "%s %s", function->result,
                         tw_c_call(arena, function, declare, &style));
}

const char *tw_c_call(TwArena *arena, const TwCFunction *function, TwArgumentSpeller spell,
                      void *data) {
  TwStrings args = {0};
  for (int i = 0; i < function->params.count; i++) {
    const TwCParam *param = function->params.at[i];
    tw_append(arena, &args, spell ? spell(arena, param, data) : param->name);
  }
  return tw_arena_printf(arena, "%s(%s)", function->symbol, tw_join(arena, args, ", "));
}
