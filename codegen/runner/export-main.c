#include "codegen/runner/export-main.h"

#include "codegen/runner/compare.h"
#include "codegen/runner/sizes.h"
#include "core/proof/proof.h"

#include <math.h>

enum { MAX_EXPECTED = 48, MAX_WORK = 20 * 1000 * 1000 };

static const char preamble[] =
    "#define _POSIX_C_SOURCE 199309L\n"
    "#include \"%s\"\n\n"
    "#include <math.h>\n#include <stdbool.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
    "#include <string.h>\n#include <time.h>\n\n"
    "/* Small whole numbers, whose sums are exact. */\n"
    "int test_value(uint64_t index, uint64_t seed, bool is_signed) {\n"
    "  int hash = (int)" G_STRINGIFY(TW_WHOLE_HASH(
        index, seed)) ";\n"
                      "  return !is_signed ? hash + 1 : hash < 4 ? hash - 4 : hash - 3;\n"
                      "}\n\n"
                      "static void *test_allocate(size_t bytes) {\n"
                      "  void *memory = malloc(bytes + 1);\n"
                      "  if (!memory) {\n"
                      "    fputs(\"out of memory\\n\", stderr);\n"
                      "    exit(2);\n"
                      "  }\n"
                      "  return memset(memory, 0xff, bytes);\n"
                      "}\n\n"
                      "static double test_seconds(void) {\n"
                      "  struct timespec now;\n"
                      "  clock_gettime(CLOCK_MONOTONIC, &now);\n"
                      "  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;\n"
                      "}\n";

static void add_value(GString *out, TwType type, TwValue value) {
  g_autofree char *text = tw_value_format(type, value);
  if (tw_type_is_float(type) && !isfinite(value.f))
    g_string_append(out, isnan(value.f) ? "NAN" : value.f < 0 ? "-INFINITY" : "INFINITY");
  else if (type == TW_I64 && value.i == INT64_MIN)
    g_string_append(out, "INT64_MIN");
  else
    g_string_append_printf(out, "%s%s", text, type == TW_F32 ? "f" : type == TW_U64 ? "u" : "");
}

static void add_buffer(GString *out, const char *name, const TwArray *array) {
  g_string_append_printf(out,
                         "  %s *%s_data = test_allocate(%" G_GINT64_FORMAT " * sizeof *%s_data);\n",
                         tw_c_type_name(array->type), name, array->count, name);
}

static void add_buffers(GString *out, const TwTrial *trial) {
  for (int i = 0; i < trial->kernel->inputs.count; i++) {
    const TwTensor *tensor = trial->kernel->inputs.at[i].tensor;
    if (!tensor)
      continue;
    add_buffer(out, tensor->name, trial->inputs[i]);
    bool is_signed = tw_type_is_float(tensor->type) ||
                     (tensor->type != TW_BOOL && tw_type_is_signed(tensor->type));
    g_string_append_printf(out,
                           "  for (int64_t i = 0; i < %" G_GINT64_FORMAT "; i++)\n"
                           "    %s_data[i] = (%s)%stest_value((uint64_t)i, %d, %s)%s;\n",
                           trial->inputs[i]->count, tensor->name, tw_c_type_name(tensor->type),
                           tensor->type == TW_BOOL ? "(" : "", i + 1, is_signed ? "true" : "false",
                           tensor->type == TW_BOOL ? " % 2 == 0)" : "");
  }
  for (int i = 0; i < trial->kernel->outputs.count; i++)
    add_buffer(out, trial->kernel->outputs.at[i]->name, trial->outputs[i]);
}

static char *spell_call(const TwExport *export, const TwTrial *trial) {
  GString *out = g_string_new(NULL);
  TwInvocation invocation = tw_trial_prepare(trial, export->func, TW_PLACE_AT_END);
  g_string_printf(out, "%s(", export->symbol);
  for (int i = 0; i < export->func->params.count; i++) {
    TwParam param = export->func->params.at[i];
    g_string_append(out, i > 0 ? ", " : "");
    if (param.var)
      add_value(out, param.var->type,
                tw_value_load(param.var->type, invocation.arguments.at[i].data, 0));
    else if (param.tensor->kind == TW_TENSOR_CONSTANT)
      g_string_append_printf(out, "%s_%s", export->symbol, param.tensor->name);
    else
      g_string_append_printf(out, "%s_data", param.tensor->name);
  }
  g_string_append_c(out, ')');
  return g_string_free(out, FALSE);
}

static bool add_comparison(GString *out, TwInterpreter *interpreter, const TwTensor *tensor,
                           const TwArray *array, GError **error) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_autoptr(GString) rows = g_string_new(NULL);
  int64_t limit = tw_interpreter_count_work(interpreter) + MAX_WORK;
  for (int i = 0; i < MIN(array->count, MAX_EXPECTED); i++) {
    int64_t offset = array->count > MAX_EXPECTED ? tw_array_sample_offset(array, random, i) : i;
    TwReference reference;
    if (tw_interpreter_count_work(interpreter) > limit)
      break;
    if (!tw_interpreter_get(interpreter, tensor, offset, &reference, error))
      return false;
    if (reference.may_be_nan)
      continue;
    g_string_append_printf(rows, "      {%" G_GINT64_FORMAT ", ", offset);
    add_value(rows, tensor->type, reference.low);
    g_string_append(rows, ", ");
    add_value(rows, tensor->type, reference.high);
    g_string_append(rows, "},\n");
  }
  if (rows->len == 0)
    return true;
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text,
                  "  static const struct {\n    long long at;\n    %s low, high;\n"
                  "  } @_right[] = {\n%s  };\n"
                  "  for (size_t i = 0; i < sizeof @_right / sizeof *@_right; i++) {\n"
                  "    %s value = @_data[@_right[i].at];\n"
                  "    if (!(value >= @_right[i].low && value <= @_right[i].high) && !wrong++)\n"
                  "      printf(\"element %%lld of @ is %%.9g, not %%.9g\\n\", @_right[i].at,"
                  " (double)value,\n             (double)@_right[i].low);\n"
                  "  }\n",
                  tw_c_type_name(tensor->type), rows->str, tw_c_type_name(tensor->type));
  g_string_replace(text, "@", tensor->name, 0);
  g_string_append(out, text->str);
  return true;
}

static void add_timing(GString *out, const TwTrial *trial, const char *call) {
  g_string_append_printf(
      out,
      "  double best = INFINITY, end = test_seconds() + 0.5;\n"
      "  for (int calls = 1; !wrong && (isinf(best) || test_seconds() < end);) {\n"
      "    double start = test_seconds();\n"
      "    for (int i = 0; i < calls; i++)\n"
      "      wrong |= %s;\n"
      "    double seconds = test_seconds() - start;\n"
      "    if (seconds < 1e-4 && calls < 1000000)\n"
      "      calls *= 2;\n"
      "    else\n"
      "      best = fmin(best, seconds / calls);\n"
      "  }\n"
      "  if (!wrong)\n"
      "    printf(\"  %%.4g ms, %%.3g GFLOP/s\\n\", best * 1e3, %.0f.0 / best * 1e-9);\n",
      call, tw_kernel_count_operations(trial->kernel, trial->sizes));
}

static bool add_test(GString *out, const TwExport *export, TwBindings sizes, int number,
                     bool is_timed, GError **error) {
  const TwKernel *kernel = export->func->kernel;
  TwTrialRequest request = {.func = export->func, .sizes = sizes};
  g_autoptr(TwTrial) trial = tw_trial_new(kernel, &request, &TW_RUN_OPTIONS_INIT, error);
  g_autoptr(TwInterpreter) interpreter =
      trial ? tw_trial_new_interpreter(trial, NULL, error) : NULL;
  if (!interpreter)
    return false;
  g_autofree char *call = spell_call(export, trial);
  g_autofree char *values = tw_proof_format_sizes(sizes);
  g_string_append_printf(out, "\nstatic int test_case_%d(void) {\n", number);
  add_buffers(out, trial);
  g_string_append_printf(out, "  int wrong = %s != 0;\n", call);
  for (int i = 0; i < kernel->outputs.count; i++)
    if (!add_comparison(out, interpreter, kernel->outputs.at[i], trial->outputs[i], error))
      return false;
  g_string_append_printf(out, "  printf(\"%s(%s): %%s\\n\", wrong ? \"FAILED\" : \"ok\");\n",
                         export->symbol, values);
  if (is_timed)
    add_timing(out, trial, call);
  for (int i = 0; i < export->func->params.count; i++) {
    const TwTensor *tensor = export->func->params.at[i].tensor;
    if (tensor && tensor->kind != TW_TENSOR_CONSTANT)
      g_string_append_printf(out, "  free(%s_data);\n", tensor->name);
  }
  g_string_append(out, "  return wrong != 0;\n}\n");
  return true;
}

char *tw_write_main(const TwCode *code, const char *header_name, TwBindings chosen,
                    GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GString) out = g_string_new(
      "/* Tests the exported functions against the values that Tilewright's interpreter "
      "gave, then times\n * them. Exits with 1 if one is wrong. */\n");
  g_string_append_printf(out, preamble, header_name);
  int tests = 0;
  for (int i = 0; i < code->exports.count; i++) {
    const TwExport *export = &code->exports.at[i];
    const TwFunc *func = export->func;
    TwSizeSets awkward = tw_list_awkward_sizes(arena, func->kernel, func, NULL, 1, 0);
    TwBindings sizes;
    if (!tw_choose_sizes(arena, func->kernel, func, chosen, &sizes, error) ||
        (awkward.count > 0 &&
         !add_test(out, export, awkward.at[awkward.count - 1], ++tests, false, error)) ||
        !add_test(out, export, sizes, ++tests, true, error))
      return NULL;
  }
  g_string_append(out, "\nint main(void) {\n  int failed = 0;\n");
  for (int i = 1; i <= tests; i++)
    g_string_append_printf(out, "  failed += test_case_%d();\n", i);
  g_string_append(out, "  return failed != 0;\n}\n");
  return g_strdup(out->str);
}
