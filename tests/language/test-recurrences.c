/* What a recurrence means, and which are refused. */
#include "core/interpreter/interpreter.h"
#include "tests/support/support.h"

#include <sys/resource.h>

static char *wrap(const char *lines) {
  return g_strdup_printf("kernel k(A: f32[n], P: i64[n]) -> S {\n%s\n sample n = 4\n}", lines);
}

/* "TYPE v v v", with A = 1, 2, 3, 4 and P = 0, 0, 1, 1. */
static char *run(const char *text) {
  const void *inputs[] = {(const float[]){1, 2, 3, 4}, (const int64_t[]){0, 0, 1, 1}};
  g_autoptr(TwArray) output = tw_test_interpret(text, inputs);
  GString *result = g_string_new(tw_type_name(output->type));
  for (int64_t i = 0; i < output->count; i++) {
    g_autofree char *shown = tw_value_format(
        TW_F64, tw_value_cast(output->type, TW_F64, tw_value_load(output->type, output->data, i)));
    if (g_str_has_suffix(shown, ".0"))
      shown[strlen(shown) - 2] = '\0';
    g_string_append_printf(result, " %s", shown);
  }
  return g_string_free(result, false);
}

static void test_values(void) {
  static const char *const cases[][2] = {
      {"S[i < n] = select(i > 0, S[i - 1], 0) + A[i]", "f32 1 3 6 10"},
      {"S[reverse i < n] = select(i < n - 1, S[i + 1], 0) + A[i]", "f32 10 9 7 4"},
      {"S[reverse < n] = select(reverse > 0, S[reverse - 1], 0) + 1", "i32 1 2 3 4"},
      {"const reverse = true\n S[i < 2] = select(reverse and i > 0, 1, 0)", "i32 0 1"},
      {"S[reverse reverse < n] = select(reverse < n - 1, S[reverse + 1], 0) + 1", "i32 4 3 2 1"},
      {"S[i < n] = select(i > 0, S[i - 1], 8) * 0.5", "f32 4 2 1 0.5"},
      {"S[i < n] = select(i > 0, S[i - 1], false) or A[i] == 3", "bool 0 0 1 1"},
      {"S[i < n] = T[i] * 2\n T[i < n] = A[i] + 1", "f32 4 6 8 10"},
      {"S[i < n] = select(i > 0, T[i - 1], 1)\n T[i < n] = S[i] + P[i]", "i64 1 1 1 2"},
      {"S[i < n] = 1 + sum(j < n, select(j < i, S[j], 0))", "i32 1 2 4 8"},
      {"S[reverse i < n] = A[i] + sum(i + 1 <= j < n, S[j])", "f32 25 13 7 4"},
      {"S[i < n] = 1 + sum(clamp(P[i], 0, i) <= j < i, S[j])", "i32 1 2 3 6"},
      {"S[i < n] = sum(j < n, select(j < i, S[j], A[j]))", "f32 10 19 36 69"},
      {"S[i < n] = 1 + sum(k < 2, 2 * sum(j < n, select(j + k < i, S[j], 0)))", "i32 1 3 11 39"},
      {"S[i < n] = select(0 <= P[i] < i, S[P[i]], 0) + A[i]", "f32 1 3 6 7"},
      {"Q[i < n] = clamp(P[i], 0, i - 1)\n S[i < n] = select(i > 0, S[Q[i]], 0) + 1",
       "i32 1 2 3 3"},
      {"R[i < n] = select(0 <= P[i] < i, R[P[i]], i)\n S[i < n] = A[R[i]]", "f32 1 1 1 1"},
      {"R[i < n] = select(i > 0, min(R[i - 1] + 2, n - 1), 0)\n S[i < n] = A[R[i]]", "f32 1 3 4 4"},
      {"E[t < 2, i < n] = select(t == 0, A[i], S[t - 1, i])\n"
       "S[t < 2, j < n] = E[t, min(j + 1, n - 1)]",
       "f32 2 3 4 4 3 4 4 4"},
      {"const fib[i < 9] = select(i < 2, 1, fib[i - 1] + fib[i - 2])\n S[i < 2] = fib[i + 7]",
       "i32 21 34"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text = wrap(cases[i][0]), *result = run(text);
    if (!g_str_equal(result, cases[i][1]))
      g_test_fail_printf("%s\ngives %s, not %s", text, result, cases[i][1]);
  }
}

static void test_a_table_of_the_file_is_hidden_only_from_below(void) {
  g_autofree char *kernel = wrap("U[i < 2] = T[i]\n T[i < 2] = T[i] * 10\n S[i < 2] = T[i] + U[i]");
  g_autofree char *text = g_strconcat("const T: i32[2] = [1, 2]\n", kernel, NULL);
  g_autofree char *result = run(text);
  g_assert_cmpstr(result, ==, "i32 11 22");
}

static void test_order_and_shared_loops(void) {
  g_autofree char *text =
      wrap("S[i < n] = H[n, i]\n"
           "E[t < n + 1, k < n] = select(t > 0, H[t - 1, k], C[k])\n"
           "C[i < n] = A[i] * 2\n"
           "H[t < 1 + n, j < n] = 1 + sum(k < n, 2 * sum(q < n, E[t, q] * A[k]))");
  g_autoptr(TwProgram) program = tw_test_parse(text);
  g_autoptr(GString) found = g_string_new(NULL);
  TwStages stages = program->kernels.at[0]->stages;
  for (int i = 0; i < stages.count; i++)
    g_string_append_printf(found, "%s/%d %d %d; ", stages.at[i]->tensor->name,
                           stages.at[i]->axes.count, stages.at[i]->recurrence,
                           stages.at[i]->shared_axes);
  g_assert_cmpstr(found->str, ==,
                  "C/1 0 0; E/2 1 0; H_sum2/3 1 1; H_sum/2 1 2; H/2 1 2; S/1 0 0; ");
}

/* § stands before the place. */
static void test_refusals(void) {
  static const char *const cases[][3] = {
      {"S[i < n] = A[i] + select(i < n - 1, §S[i + 1], 0)", "n = 2, S[0] reads S[1]",
       "`reverse i`"},
      {"S[reverse i < n] = select(i > 0, §S[i - 1], 0)", "S[1] reads S[0]", "without reverse"},
      {"S[i < n, j < n] = select(i < n - 1, §S[i + 1, j], 0) + select(j < n - 1, S[i, j + 1], 1)",
       "S[0, 0] reads S[1, 0]", "`reverse i`, `reverse j`"},
      {"S[i < n] = select(0 < i < n - 1, S[i - 1] + §S[i + 1], A[i])", "n = 3", "No direction"},
      {"S[i < n] = A[i] + §S[i - 1]", "no start", "S[0] reads S[-1]"},
      {"S[i < n] = §T[i] + 1\n T[i < n] = S[max(i - 1, 0)]", "no start", "S[0] reads T[0]"},
      {"S[] = sum(§reverse i < n, A[i])", "axis of a stage", "any order"},
      {"S[] = §S[] + 1", "no start", "S[] reads S[]"},
      {"S[i < n] = select(0 <= P[i] <= i, §S[P[i]], 0)", "P[0] = 0, S[0] reads S[0]", "select()"},
      {"S[i < n] = 1 + sum(j <= i, §S[j])", "reads S[0]", "cannot read itself"},
      {"S[i < n] = 1 + sum(i + 1 <= j < n, §S[j])", "reads S[1]", "`reverse i` in its axes"},
      {"S[i < n] = 1 + sum(j < min(§S[i], 3), 1)", "no start", "reads S[0]"},
      {"E[t < n, i < n] = select(t == 0, A[i], S[t - 1, i])\n"
       "S[t < n, i < n] = §E[t, min(i + 1, n - 1)]",
       "share the loop i", "another name in E"},
      {"E[t < n] = §S[t] * 2\n S[t < n] = select(t == 0, A[t], E[t - 1])", "below", "Move it up"},
      {"E[t < n] = select(t == 0, A[t], §S[t - 1])\n S[u < n] = E[u]", "E[1] reads S[0]",
       "shares no loop"},
      {"R[i < n] = select(i > 0, R[i - 1] + 2, i)\n S[i < n] = §A[R[i]]", "out of bounds", "A[2]"},
      {"S[i < n] = select(i > 0, T[i - 1], P[i])\n T[i < n] = S[i] §+ A[i]", "i64", "f32"},
      {"const T[i < 9] = select(i > 6, 1, §T[i + 1])\n S[] = T[0]", "T[1]",
       "before it is computed"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *marked = wrap(cases[i][0]);
    g_auto(GStrv) halves = g_strsplit(marked, "§", 2);
    g_autofree char *text = g_strjoinv("", halves);
    g_autoptr(GError) error = NULL;
    g_autoptr(TwProgram) program = tw_program_parse(text, "test.tw", &error);
    if (program || !strstr(error->message, cases[i][1]) || !strstr(error->message, cases[i][2]) ||
        tw_error_get_location(error)->column != (int)strlen(strrchr(halves[0], '\n')))
      g_test_fail_printf("%s\n%s", marked, program ? "was accepted" : error->message);
  }
}

static void test_an_intrinsic_is_no_recurrence(void) {
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_program_parse("intrinsic scan(a: i32[8]) -> s {\n"
                                 "  s[i < 8] = a[i] + select(i > 0, s[i - 1], 0)\n}",
                                 "test.tw", &error));
  tw_test_assert_error(error, 2, "recurrence step");
}

/* The last of `steps` steps, each of which adds 1. */
static void assert_counts(const char *text, int64_t steps, int64_t most_work) {
  g_autoptr(TwProgram) program = tw_test_parse(text);
  const TwKernel *kernel = program->kernels.at[0];
  g_autoptr(TwInterpreter) interpreter =
      tw_interpreter_new(kernel, kernel->samples, NULL, NULL, NULL);
  TwReference element;
  g_assert_true(tw_interpreter_get(interpreter, kernel->outputs.at[0], 0, &element, NULL));
  g_assert_cmpint(element.value.i, ==, steps);
  g_assert_cmpint(tw_interpreter_count_work(interpreter), <, most_work);
}

static void test_a_sample_costs_its_cone(void) {
  assert_counts("kernel k() -> S {\n"
                "  U[t < 301, i < 1000000000] = select(t == 0, 0,\n"
                "    1 + max(U[t - 1, i], U[t - 1, min(i + 1, 999999999)]))\n"
                "  S[] = U[300, 0]\n}",
                300, 3 * 18 * 300 * 300 / 2);
}

/* All the elements of the slow one would take 160 MB. */
static void test_a_long_chain_needs_little_memory(void) {
  int64_t steps = g_test_slow() ? 5000000 : 100000;
  g_autofree char *text =
      g_strdup_printf("kernel k(n: size) -> S {\n sample n = %d\n"
                      " U[i < n + 1] = select(i > 0, U[i - 1] + 1, 0)\n S[] = U[n]\n}",
                      (int)steps);
  struct rusage before, after;
  getrusage(RUSAGE_SELF, &before);
  assert_counts(text, steps, 3 * 11 * steps);
  getrusage(RUSAGE_SELF, &after);
  g_assert_cmpint(after.ru_maxrss - before.ru_maxrss, <, 100 << 10);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/recurrences/values", test_values);
  g_test_add_func("/recurrences/a-table-of-the-file-is-hidden-only-from-below",
                  test_a_table_of_the_file_is_hidden_only_from_below);
  g_test_add_func("/recurrences/order-and-shared-loops", test_order_and_shared_loops);
  g_test_add_func("/recurrences/refusals", test_refusals);
  g_test_add_func("/recurrences/an-intrinsic-is-no-recurrence", test_an_intrinsic_is_no_recurrence);
  g_test_add_func("/recurrences/a-sample-costs-its-cone", test_a_sample_costs_its_cone);
  g_test_add_func("/recurrences/a-long-chain-needs-little-memory",
                  test_a_long_chain_needs_little_memory);
  return g_test_run();
}
