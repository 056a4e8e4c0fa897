#include "codegen/runner/entry.h"

/* How many of each a call has taken from the driver so far. */
typedef struct {
  int numbers;
  int buffers;
} Taken;

bool tw_c_param_is_number(const TwCParam *param) {
  return param->role == TW_PASSES_SIZE || param->role == TW_PASSES_STRIDE;
}

bool tw_c_param_is_view(const TwCParam *param) {
  return param->role == TW_PASSES_TENSOR && param->param.tensor->strides.count > 0;
}

static const char *take_number(TwArena *arena, Taken *taken) {
  return tw_arena_printf(arena, "((int64_t *)tw_arguments[0])[%d]", taken->numbers++);
}

static const char *take_argument(TwArena *arena, const TwCParam *param, void *data) {
  Taken *taken = data;
  if (tw_c_param_is_view(param))
    return tw_arena_printf(arena, "(%s *)tw_arguments[%d] + %s", param->type, ++taken->buffers,
                           take_number(arena, taken));
  switch (param->role) {
  case TW_PASSES_SIZE:
  case TW_PASSES_STRIDE: return take_number(arena, taken);
  case TW_PASSES_SCALAR:
    return tw_arena_printf(arena, "*(%s *)tw_arguments[%d]", param->type, ++taken->buffers);
  case TW_PASSES_TENSOR:
  case TW_PASSES_TABLE: return tw_arena_printf(arena, "tw_arguments[%d]", ++taken->buffers);
  case TW_PASSES_WORKSPACE: return "tw_workspace";
  case TW_PASSES_THREADS: return "tw_threads";
  }
  g_assert_not_reached();
}

/* Calls `function`, if there is one, as export `number`, where `test` holds too. */
static void add_call(TwArena *arena, GString *out, int number, const char *test,
                     const TwCFunction *function) {
  if (function)
    g_string_append_printf(out, "  if (tw_function == %d%s)\n    return %s;\n", number, test,
                           tw_c_call(arena, function, take_argument, &(Taken){0}));
}

char *tw_write_entry(const TwCode *code) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GString) calls = g_string_new(NULL);
  g_autoptr(GString) sizes = g_string_new(NULL);
  GString *out = g_string_new("#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n"
                              "void omp_set_num_threads(int);\n"
                              "int tw_entry_call(int, void **, void *, int);\n"
                              "size_t tw_entry_workspace_size(int, void **, int);\n");
  for (int i = 0; i < code->exports.count; i++) {
    const TwExport *export = &code->exports.at[i];
    for (int j = 0; j < export->functions.count; j++)
      g_string_append_printf(out, "%s;\n",
                             tw_c_heading(arena, export->functions.at[j], TW_PARAMS_NAMELESS));
    add_call(arena, sizes, i, "", export->workspace_size);
    add_call(arena, calls, i, " && tw_workspace", export->with_workspace);
    if (export->is_parallel)
      g_string_append_printf(calls,
                             "#ifdef _OPENMP\n  if (tw_function == %d)\n"
                             "    omp_set_num_threads(tw_threads);\n#endif\n",
                             i);
    add_call(arena, calls, i, "", export->plain);
  }
  if (code->clock)
    g_string_append_printf(out, "uint64_t %s(void);\n", code->clock);
  g_string_append_printf(out,
                         "extern uint64_t (*const tw_entry_clock)(void);\n"
                         "uint64_t (*const tw_entry_clock)(void) = %s;\n",
                         code->clock ? code->clock : "0");
  g_string_append_printf(
      out,
      "int tw_entry_call(int tw_function, void **tw_arguments, void *tw_workspace,\n"
      "                  int tw_threads) {\n"
      "  (void)tw_arguments, (void)tw_workspace, (void)tw_threads;\n%s  return -1;\n}\n"
      "size_t tw_entry_workspace_size(int tw_function, void **tw_arguments, int tw_threads) {\n"
      "  (void)tw_function, (void)tw_arguments, (void)tw_threads;\n%s  return 0;\n}\n",
      calls->str, sizes->str);
  return g_string_free(out, FALSE);
}
