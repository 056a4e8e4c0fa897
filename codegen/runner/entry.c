#include "codegen/runner/entry.h"

bool tw_param_is_size(TwParam param) {
  return param.var && param.var->type == TW_INDEX;
}

/* Appends a type, or an argument, and a comma for each parameter. */
static void add_params(GString *out, const TwFunc *func, bool only_sizes, bool as_types) {
  for (int i = 0, size = 0, buffer = 1; i < func->params.count; i++) {
    TwParam param = func->params.at[i];
    if (only_sizes && !tw_param_is_size(param))
      continue;
    const char *type = tw_c_type_name(param.var ? param.var->type : param.tensor->type);
    if (as_types && param.var)
      g_string_append_printf(out, "%s, ", type);
    else if (as_types)
      g_string_append_printf(out, "%s%s *, ",
                             param.tensor->kind == TW_TENSOR_OUTPUT ? "" : "const ", type);
    else if (tw_param_is_size(param))
      g_string_append_printf(out, "((int64_t *)tw_arguments[0])[%d], ", size++);
    else if (param.var)
      g_string_append_printf(out, "*(%s *)tw_arguments[%d], ", type, buffer++);
    else
      g_string_append_printf(out, "tw_arguments[%d], ", buffer++);
  }
}

/* `before SYMBOLsuffix(params…, extra);` */
static void add_line(GString *out, const char *before, const TwExport *export, const char *suffix,
                     const char *extra, bool as_types) {
  g_string_append_printf(out, "%s %s%s(", before, export->symbol, suffix);
  add_params(out, export->func, g_str_equal(suffix, "_workspace_size"), as_types);
  if (!*extra && g_str_has_suffix(out->str, ", "))
    g_string_truncate(out, out->len - 2);
  g_string_append_printf(out, "%s);\n", extra);
}

static void add_declarations(GString *out, const TwExport *export) {
  add_line(out, "int", export, "", "", true);
  if (!export->has_workspace)
    return;
  add_line(out, "int", export, "_with_workspace", "void *, int", true);
  add_line(out, "size_t", export, "_workspace_size", "int", true);
}

static void add_call(GString *out, const TwCode *code) {
  g_string_append(out, "int tw_entry_call(int tw_function, void **tw_arguments, void *tw_workspace,"
                       " int tw_threads) {\n"
                       "  (void)tw_arguments, (void)tw_workspace, (void)tw_threads;\n");
  for (int i = 0; i < code->exports.count; i++) {
    const TwExport *export = &code->exports.at[i];
    g_string_append_printf(out, "  if (tw_function == %d) {\n", i);
    if (export->has_workspace)
      add_line(out, "    if (tw_workspace)\n      return", export, "_with_workspace",
               "tw_workspace, tw_threads", false);
    if (export->is_parallel)
      g_string_append(out, "#ifdef _OPENMP\n    omp_set_num_threads(tw_threads);\n#endif\n");
    add_line(out, "    return", export, "", "", false);
    g_string_append(out, "  }\n");
  }
  g_string_append(out, "  return -1;\n}\n");
}

static void add_workspace_size(GString *out, const TwCode *code) {
  g_string_append(out, "size_t tw_entry_workspace_size(int tw_function, void **tw_arguments,"
                       " int tw_threads) {\n"
                       "  (void)tw_function, (void)tw_arguments, (void)tw_threads;\n");
  for (int i = 0; i < code->exports.count; i++) {
    if (!code->exports.at[i].has_workspace)
      continue;
    g_string_append_printf(out, "  if (tw_function == %d)\n", i);
    add_line(out, "    return", &code->exports.at[i], "_workspace_size", "tw_threads", false);
  }
  g_string_append(out, "  return 0;\n}\n");
}

char *tw_write_entry(const TwCode *code) {
  GString *out = g_string_new("#include <stdbool.h>\n");
  g_string_append(out, "#include <stddef.h>\n#include <stdint.h>\n"
                       "void omp_set_num_threads(int);\n"
                       "int tw_entry_call(int, void **, void *, int);\n"
                       "size_t tw_entry_workspace_size(int, void **, int);\n");
  for (int i = 0; i < code->exports.count; i++)
    add_declarations(out, &code->exports.at[i]);
  add_call(out, code);
  add_workspace_size(out, code);
  return g_string_free(out, FALSE);
}
