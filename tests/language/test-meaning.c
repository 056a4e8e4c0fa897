/* What the text means: parsed, and then run by the interpreter. */
#include "core/interpreter/interpreter.h"
#include "tests/support/support.h"

/* Runs the first kernel on inputs whose elements count 1, 2, 3…, and gives the first output as
 * "TYPE v v v". */
static char *run(const char *text) {
  g_autoptr(TwProgram) program = tw_test_parse(text);
  const TwKernel *kernel = program->kernels.at[0];
  g_autoptr(GPtrArray) arrays = g_ptr_array_new_with_free_func((GDestroyNotify)tw_array_free);
  const void *inputs[8];
  for (int i = 0; i < kernel->inputs.count; i++) {
    TwParam param = kernel->inputs.at[i];
    TwArray *array = param.tensor ? tw_array_new_for_tensor(param.tensor, kernel->samples, NULL)
                                  : tw_array_new(param.var->type, 0, NULL, NULL);
    for (int64_t j = 0; j < array->count; j++)
      tw_value_store(array->type, array->data, j,
                     tw_value_cast(TW_I64, array->type, (TwValue){.i = j + 1}));
    g_ptr_array_add(arrays, array);
    inputs[i] = array->data;
  }
  g_autoptr(GError) error = NULL;
  g_autoptr(TwInterpreter) interpreter =
      tw_interpreter_new(kernel, kernel->samples, inputs, NULL, &error);
  tw_test_assert_no_error(error);
  g_autoptr(TwArray) output = tw_interpreter_compute(interpreter, kernel->outputs.at[0], &error);
  tw_test_assert_no_error(error);
  GString *result = g_string_new(tw_type_name(output->type));
  for (int64_t i = 0; i < output->count; i++) {
    TwValue value = tw_value_load(output->type, output->data, i);
    TwReference reference;
    g_assert_true(tw_interpreter_get(interpreter, kernel->outputs.at[0], i, &reference, NULL));
    g_assert_true(tw_reference_allows(&reference, output->type, value));
    g_autofree char *shown = tw_value_format(output->type, value);
    g_string_append_printf(result, " %s", shown);
  }
  return g_string_free(result, false);
}

static void assert_runs(const char *text, const char *expected) {
  g_autofree char *result = run(text);
  if (!g_str_equal(result, expected))
    g_error("%s\ngives %s, not %s", text, result, expected);
}

static void test_expressions(void) {
  static const char *const cases[][2] = {
      {"1 + 2 * 3 - 4", "i32 3"},
      {"1 | 6 ^ 3 & 2 << 1 + 0", "i32 7"},
      {"-2 * -3 % 4", "i32 2"},
      {"not 1 > 2 and 1 == 1 or false", "bool true"},
      {"0 <= 1 < 1", "bool false"},
      {"3 > 2 > 1", "bool true"},
      {"~5", "i32 -6"},
      {"0x10 + 1", "i32 17"},
      {"1e2 + .5", "f32 100.5"},
      {"7 / 2", "i32 3"},
      {"7.0 / 2", "f32 3.5"},
      {"-7 / 2", "i32 -4"},
      {"7 / -2", "i32 -4"},
      {"-7 % 2", "i32 1"},
      {"7 % -2", "i32 -1"},
      {"7 / 0", "i32 0"},
      {"7 % 0", "i32 0"},
      {"-2147483648 / -1", "i32 -2147483648"},
      {"i64(-9223372036854775808) % -1", "i64 0"},
      {"u8(200) + 100", "u8 44"},
      {"(u8(200) + 100) / 2", "u8 22"},
      {"i8(-128) - 1", "i8 127"},
      {"abs(i8(-128))", "i8 -128"},
      {"u16(65535) * 65535", "u16 1"},
      {"u64(18446744073709551615) / 2", "u64 9223372036854775807"},
      {"u64(18446744073709551615) > 1", "bool true"},
      {"u8(1) << 9", "u8 2"},
      {"i32(-8) >> 33", "i32 -4"},
      {"u32(4294967295) >> 31", "u32 1"},
      {"i32(-2.9)", "i32 -2"},
      {"u8(300.0)", "u8 255"},
      {"u8(-1.0)", "u8 0"},
      {"i32(nan)", "i32 0"},
      {"i64(inf)", "i64 9223372036854775807"},
      {"u8(i32(300))", "u8 44"},
      {"bool(0.5)", "bool true"},
      {"f32(true) + 1", "f32 2.0"},
      {"round(2.5) + round(3.5) * 10", "f32 42.0"},
      {"floor(-0.5) + ceil(0.25)", "f32 0.0"},
      {"clamp(7, 0, 5) + clamp(-7, 0, 5)", "i32 5"},
      {"sqrt(16.0) + exp(0.0) + log(1.0) + sin(0.0) + cos(0.0)", "f32 6.0"},
      {"tanh(inf) + erf(inf) + pow(2.0, 10)", "f32 1026.0"},
      {"f64(1) * 3.141592653589793", "f64 3.141592653589793"},
      {"16777216.0 + 1", "f32 16777216.0"},
      {"1.0 / 0", "f32 inf"},
      {"nan != nan", "bool true"},
      {"sum(k < 0, 1.0)", "f32 0.0"},
      {"prod(k < 0, 7)", "i32 1"},
      {"reduce_max(k < 0, 1.0)", "f32 -inf"},
      {"reduce_min(k < 0, u8(1))", "u8 255"},
      {"sum(r < 3, s < 4, r * s)", "i64 18"},
      {"prod(k < 5, k + 1)", "i64 120"},
      {"sum(k < 3, sum(j < 4, j + k)) + 1", "i64 31"},
      {"(1 +\n 2) * (3\n)", "i32 9"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text = g_strdup_printf("kernel k() -> R { R[] = %s }", cases[i][0]);
    assert_runs(text, cases[i][1]);
  }
}

static void test_kernels(void) {
  static const char *const cases[][2] = {
      {"kernel k(A: i32[8]) -> B { B[i < 8] = A[(i - 3) % 8] }", "i32 6 7 8 1 2 3 4 5"},
      {"kernel k() -> Q { Q[i < 8] = (i - 3) / 4 }", "i64 -1 -1 -1 0 0 0 0 1"},
      {"kernel k(A: f32[M, K], B: f32[K, N]) -> C {\n sample M = 2, K = 2, N = 2\n"
       " C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j]) }",
       "f32 7.0 10.0 15.0 22.0"},
      {"kernel k(A: f32[2], scale: f32) -> B { B[i < 2] = A[i] + scale }", "f32 2.0 3.0"},
      {"kernel k(n: size) -> B {\n sample n = 1\n B[i < n - 3] = 1 }", "i32"},
      {"kernel k(A: i8[n]) -> B {\n sample n = 5\n B[i < n / 2] = A[2 * i + 1] }", "i8 2 4"},
      {"kernel k(register: i32[2], for: i32) -> double { double[int < 2] = register[int] + for }",
       "i32 2 3"},
      {"kernel kernel(sum: i32[2], const: i32) -> sample {\n"
       " sample[] = sum(max < 2, sum[max] + const) }",
       "i32 5"},
      /* Guards */
      {"kernel k(A: i32[2]) -> B { B[i < 4] = select(1 <= i < 3, A[i - 1], -1) }", "i32 -1 1 2 -1"},
      {"kernel k(A: i32[2]) -> B { B[i < 3] = i < 2 and A[i] > 1 }", "bool false true false"},
      {"kernel k(A: i32[2]) -> B { B[i < 3] = i >= 2 or A[i] > 1 }", "bool false true true"},
      {"kernel k(A: i32[3]) -> B { B[i < 3] = select(i < 2, sum(r < 2, A[i + r]), 0) }",
       "i32 3 5 0"},
      {"kernel k(A: i32[n]) -> B {\n sample n = 2\n B[i < n] = 1 + sum(r < 2, A[0]) }", "i32 3 3"},
      /* Indices from data */
      {"kernel k(I: u8[2], T: i32[256]) -> B { B[i < 2] = T[I[i]] }", "i32 2 3"},
      {"kernel k(I: i32[3], T: i32[2]) -> B { B[i < 3] = T[clamp(I[i] - 1, 0, 1)] }", "i32 1 2 2"},
      /* Constants */
      {"kernel k() -> B {\n const t: f32[2] = [0.25, -1]\n B[i < 2] = t[i] }", "f32 0.25 -1.0"},
      {"kernel k() -> B {\n const t: u8[2, 2] = [[1, 2], [3, 4]]\n B[i < 2] = t[i, 0] }", "u8 1 3"},
      {"kernel k() -> B {\n const t[x < 4] = f32(x) / 4\n B[i < 2] = t[i + 1] }", "f32 0.25 0.5"},
      {"kernel k(A: u8[W]) -> B { B[i < W] = A[i] * W }\nconst W = H - 1\nconst H = 3", "u8 2 4"},
      {"const t[x < 3] = x * x\nkernel k() -> B { B[] = sum(i < 3, t[i]) }", "i64 5"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
    assert_runs(cases[i][0], cases[i][1]);
}

static void test_signature(void) {
  g_autoptr(TwProgram) program = tw_test_parse(
      "kernel k(X: f32[M, K], n: size, alpha: f32, W: f32[K, N + 2]) -> Z, Y {\n"
      "  sample K = 5\n  assume N % 48 == 0, n > 1000\n  attr layer = -3, note = \"a b\"\n"
      "  Y[i < M] = sum(k < K, X[i, k]) / sum(k < K, W[k, 0]) + reduce_max(k < K, X[i, k])\n"
      "  Z[] = alpha\n}");
  const TwKernel *kernel = program->kernels.at[0];
  g_autoptr(GString) shown = g_string_new(NULL);
  for (int i = 0; i < kernel->samples.count; i++)
    g_string_append_printf(shown, "%s=%d ", kernel->sizes.at[i]->name,
                           (int)kernel->samples.at[i].value);
  for (int i = 0; i < kernel->stages.count; i++)
    g_string_append_printf(shown, "%s ", kernel->stages.at[i]->tensor->name);
  g_assert_cmpstr(shown->str, ==, "M=64 K=5 n=1001 N=48 Y_sum Y_sum2 Y_reduce_max Y Z ");
  g_assert_cmpstr(kernel->outputs.at[0]->name, ==, "Z");
  g_assert_cmpstr(kernel->attrs.at[0].value, ==, "-3");
  g_assert_true(kernel->attrs.at[1].is_text && !kernel->attrs.at[0].is_text);
}

static void test_intrinsic(void) {
  g_autoptr(TwProgram) program = tw_test_parse(
      "intrinsic add_f32(a: f32[n], b: f32[n]) -> c {\n  strided b\n  align a 32\n  scope c sram\n"
      "  c[] = sum(k < n, a[k] * b[k])\n"
      "  impl mine {\n    link \"x.c\"\n    update \"\"\"\n      if (n)  # \"q\"\n        f();\n"
      "    \"\"\"\n  }\n}\nmemory sram { capacity 65536 align 64 }");
  const TwIntrinsic *intrinsic = tw_program_find_intrinsic(program, "add_f32", NULL);
  g_assert_false(intrinsic->is_builtin);
  g_assert_cmpint(intrinsic->demands.at[0].align, ==, 32);
  g_assert_true(intrinsic->demands.at[1].strided);
  g_assert_cmpint(intrinsic->demands.at[2].memory->capacity, ==, 65536);
  g_assert_cmpstr(intrinsic->impls.at[0].update, ==, "if (n)  # \"q\"\n  f();");
  g_assert_true(g_path_is_absolute(intrinsic->impls.at[0].links.at[0]));
  g_autoptr(TwProgram) empty = tw_test_parse("");
  g_assert_true(tw_program_find_intrinsic(empty, "add_f32", NULL)->is_builtin);
}

static void test_schedule_blocks(void) {
  g_autoptr(TwProgram) program =
      tw_test_parse("schedule k as a {\n\n  split B.i 2 -> o i  # why\n}\n"
                    "kernel k() -> B { B[i < 4] = 1 }\nschedule k { unroll B.i }");
  const TwKernel *kernel = program->kernels.at[0];
  g_assert_cmpstr(tw_program_find_script(program, kernel, NULL)->steps.at[0].text, ==,
                  "unroll B.i");
  TwStepLine step = tw_program_find_script(program, kernel, "a")->steps.at[0];
  g_assert_cmpstr(step.text, ==, "split B.i 2 -> o i");
  g_assert_cmpint(step.where.line, ==, 3);
  g_assert_cmpint(step.where.column, ==, 3);
  g_assert_null(tw_program_find_script(program, kernel, "b"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/language/expressions", test_expressions);
  g_test_add_func("/language/kernels", test_kernels);
  g_test_add_func("/language/signature", test_signature);
  g_test_add_func("/language/intrinsic", test_intrinsic);
  g_test_add_func("/language/schedule-blocks", test_schedule_blocks);
  return g_test_run();
}
