/* Sizes, bounds checks, samples of large outputs, and long chains of stages. */
#include "core/interpreter/interpreter.h"
#include "tests/support/support.h"

#include <math.h>

static TwInterpreter *start(const TwKernel *kernel, const void *input, GCancellable *cancellable) {
  g_autoptr(GError) error = NULL;
  TwInterpreter *interpreter =
      tw_interpreter_new(kernel, kernel->samples, &input, cancellable, &error);
  tw_test_assert_no_error(error);
  return interpreter;
}

static int64_t get(TwInterpreter *interpreter, const TwKernel *kernel, int64_t offset) {
  TwReference element;
  g_autoptr(GError) error = NULL;
  tw_interpreter_get(interpreter, kernel->outputs.at[0], offset, &element, &error);
  tw_test_assert_no_error(error);
  g_assert_true(tw_reference_is_exact(&element));
  return element.value.i;
}

static void test_sample_past_32_bits(void) {
  g_autoptr(TwProgram) program =
      tw_test_parse("kernel k(n: size) -> B {\n sample n = 100000\n"
                    " P[i < n, j < n] = i * 1000000 + j\n B[i < n, j < n] = P[j, i] }");
  const TwKernel *kernel = program->kernels.at[0];
  g_autoptr(TwInterpreter) interpreter = start(kernel, NULL, NULL);
  g_assert_cmpint(get(interpreter, kernel, INT64_C(9999899997)), ==, INT64_C(99997099998));
  g_assert_cmpint(tw_interpreter_count_work(interpreter), <, 100);
  g_assert_cmpfloat(tw_interpreter_estimate_work(interpreter), >, 1e10);
}

/* Without a memory of elements it would take 2^900 steps, and without care all the stack. */
static void test_long_chain(void) {
  g_autoptr(GString) text = g_string_new("kernel k() -> S900 {\n S0[] = 0\n");
  for (int i = 1; i <= 900; i++) {
    g_string_append_printf(text, " S%d[] = max(S%d[], S%d[])", i, i - 1, i - 1);
    for (int j = 0; j < 100; j++)
      g_string_append(text, " + 1");
    g_string_append_c(text, '\n');
  }
  g_autoptr(TwProgram) program = tw_test_parse(g_string_append_c(text, '}')->str);
  g_autoptr(TwInterpreter) interpreter = start(program->kernels.at[0], NULL, NULL);
  g_assert_cmpint(get(interpreter, program->kernels.at[0], 0), ==, 90000);
}

/* exp is within 4 ulp, so equal arguments may come out in either order. */
static void test_positions_within_rounding(void) {
  g_autoptr(TwProgram) program = tw_test_parse(
      "kernel k(A: f32[6]) -> near, exact {\n near[] = argmax(i < 6, exp(A[i])) + 10\n"
      " exact[] = argmax(i < 6, A[i]) }");
  const TwKernel *kernel = program->kernels.at[0];
  g_autoptr(TwInterpreter) interpreter = start(kernel, (float[]){1, 2, 1.9F, NAN, 2, 0}, NULL);
  TwReference near, exact;
  g_assert_true(tw_interpreter_get(interpreter, kernel->outputs.at[0], 0, &near, NULL));
  g_assert_true(tw_interpreter_get(interpreter, kernel->outputs.at[1], 0, &exact, NULL));
  for (int i = -1; i <= 6; i++) {
    g_assert_cmpint(tw_reference_allows(&near, TW_I64, (TwValue){.i = i + 10}), ==,
                    i == 1 || i == 4);
    g_assert_cmpint(tw_reference_allows(&exact, TW_I64, (TwValue){.i = i}), ==, i == 1);
  }
}

static void test_bins_in_one_sweep(void) {
  g_autoptr(TwProgram) program =
      tw_test_parse("kernel k() -> B {\n B[a < 3, r < 2, b < 200] ="
                    " sum(t < 60000, select(t % 250 - 9 == b and a == t / 250 % 3, r + 1, 0)) }");
  const TwKernel *kernel = program->kernels.at[0];
  g_autoptr(TwInterpreter) interpreter = start(kernel, NULL, NULL);
  for (int i = 0; i < 3 * 2 * 200; i++)
    g_assert_cmpint(get(interpreter, kernel, i), ==, 80 * (i / 200 % 2 + 1));
  g_assert_cmpint(tw_interpreter_count_work(interpreter), <, 100 * 60000);
}

static void test_bounds_check(void) {
  g_autoptr(TwProgram) program =
      tw_test_parse("kernel k(A: i32[n]) -> B {\n sample n = 3\n assume n > 2\n B[] = A[2] }");
  TwKernel careless = *program->kernels.at[0];
  careless.samples = (TwBindings){.at = &(TwBinding){careless.sizes.at[0], 2}, .count = 1};
  const void *input = (int32_t[]){1, 2};
  g_autoptr(GError) refusal = NULL;
  g_assert_null(tw_interpreter_new(&careless, careless.samples, &input, NULL, &refusal));
  tw_test_assert_error(refusal, 0, "assumes n > 2 n = 2");

  careless.assumptions.count = 0;
  g_autoptr(TwInterpreter) interpreter = start(&careless, input, NULL);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_interpreter_compute(interpreter, careless.outputs.at[0], &error));
  tw_test_assert_error(error, 4, "A[2] out of bounds i32[2]");
}

static void test_cancel(void) {
  g_autoptr(TwProgram) program = tw_test_parse("kernel k() -> B { B[] = sum(k < 1 << 50, k) }");
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_autoptr(TwInterpreter) interpreter = start(program->kernels.at[0], NULL, cancellable);
  g_cancellable_cancel(cancellable);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_interpreter_compute(interpreter, program->kernels.at[0]->outputs.at[0], &error));
  g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

static void test_overflowing_sizes(void) {
  static const char *const shapes[] = {"i < n, j < n", "i < 4 * n + 1"};
  for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
    g_autofree char *text = g_strdup_printf(
        "kernel k(n: size) -> B {\n sample n = 4611686018427387904\n B[%s] = true }", shapes[i]);
    g_autoptr(TwProgram) program = tw_test_parse(text);
    const TwKernel *kernel = program->kernels.at[0];
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_array_new_for_tensor(kernel->outputs.at[0], kernel->samples, &error));
    tw_test_assert_error(error, 0, "B limit");
  }
}

/* The sizes, or the refusal, for two f32 arrays. */
static char *infer(const char *params, TwArray a, TwArray b) {
  g_autofree char *text = g_strdup_printf("kernel k(%s) -> Out { Out[] = 1 }", params);
  g_autoptr(TwProgram) program = tw_test_parse(text);
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  TwBindings sizes;
  if (!tw_kernel_infer_sizes(arena, program->kernels.at[0], (const TwArray *[]){&a, &b},
                             (TwBindings){0}, &sizes, &error))
    return g_strdup(error->message);
  GString *shown = g_string_new(NULL);
  for (int i = 0; i < sizes.count; i++)
    g_string_append_printf(shown, "%s=%d ", sizes.at[i].var->name, (int)sizes.at[i].value);
  return g_string_free(shown, false);
}

static void test_infer_sizes(void) {
  static const struct {
    const char *params;
    int64_t a[2], b;
    const char *expected;
  } cases[] = {
      {"A: f32[M, K], B: f32[K]", {2, 3}, 3, "M=2 K=3 "},
      {"A: f32[H + R - 1, 2 * W + 2], B: f32[R]", {10, 8}, 3, "H=8 R=3 W=3 "},
      {"A: f32[n / 2, (n + 1) / 2], B: f32[100 - m], s: size", {3, 4}, 1, "n=7 m=99 s=64 "},
      {"A: f32[M, K], B: f32[K]",
       {2, 3},
       4,
       "B must be f32[K] with K = 3, but its array is f32[4]."},
      {"A: f32[M, K], B: f64[K]", {2, 3}, 3, "B must be f64[K], but its array is f32[3]."},
      {"A: f32[M], B: f32[M]", {2, 3}, 3, "A must be f32[M], but its array is f32[2, 3]."},
      {"A: f32[2, 3], B: f32[n + 2]",
       {2, 3},
       1,
       "B must be f32[n + 2] with n = 0, but its array is f32[1]."},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *result =
        infer(cases[i].params, (TwArray){TW_F32, 2, .shape = {cases[i].a[0], cases[i].a[1]}},
              (TwArray){TW_F32, 1, .shape = {cases[i].b}});
    g_assert_cmpstr(result, ==, cases[i].expected);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/interpreter/sample-past-32-bits", test_sample_past_32_bits);
  g_test_add_func("/interpreter/long-chain", test_long_chain);
  g_test_add_func("/interpreter/bounds-check", test_bounds_check);
  g_test_add_func("/interpreter/cancel", test_cancel);
  g_test_add_func("/interpreter/overflowing-sizes", test_overflowing_sizes);
  g_test_add_func("/interpreter/infer-sizes", test_infer_sizes);
  g_test_add_func("/interpreter/positions-within-rounding", test_positions_within_rounding);
  g_test_add_func("/interpreter/bins-in-one-sweep", test_bins_in_one_sweep);
  return g_test_run();
}
