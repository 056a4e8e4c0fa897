/* What the bounds of a reduction axis mean, and which are refused. */
#include "core/interpreter/interpreter.h"
#include "tests/support/support.h"

static char *wrap(const char *lines) {
  return g_strdup_printf("kernel k(A: i32[n], P: i64[n], U: u8[n], X: f32[n], c: i32) -> S {\n"
                         "%s\n sample n = 4\n}",
                         lines);
}

/* Its elements, with A = 1, 10, 100, 1000; P = 2, 0, 4, 3; U = 0, 1, 2, 255; and c = 3. */
static char *run(const char *text) {
  const void *inputs[] = {(const int32_t[]){1, 10, 100, 1000}, (const int64_t[]){2, 0, 4, 3},
                          (const uint8_t[]){0, 1, 2, 255}, (const float[]){0.5F, 1.5F, 2.5F, 9},
                          (const int32_t[]){3}};
  g_autoptr(TwArray) output = tw_test_interpret(text, inputs);
  GString *result = g_string_new(NULL);
  for (int64_t i = 0; i < output->count; i++)
    g_string_append_printf(result, "%s%" G_GINT64_FORMAT, i ? " " : "",
                           tw_value_load(output->type, output->data, i).i);
  return g_string_free(result, false);
}

static void test_values(void) {
  static const char *const cases[][2] = {
      {"S[i < n] = sum(j < i, A[j])", "0 1 11 111"},
      {"S[i < n] = sum(j <= i, A[j])", "1 11 111 1111"},
      {"S[i < n] = sum(i <= j < n, A[j])", "1111 1110 1100 1000"},
      {"S[i < n] = sum(i < j < n, A[j])", "1110 1100 1000 0"},
      {"S[i < n] = sum(0 < j <= i, A[j])", "0 10 110 1110"},
      {"S[i < n] = sum(max(i - 2, 0) <= j < i, A[j])", "0 1 11 110"},
      {"S[i < n] = sum(i <= j < n - i, A[j])", "1111 110 0 0"},
      {"S[i < n] = prod(2 <= j <= i + 1, j)", "1 2 6 24"},
      {"S[i < n - 1] = sum(i <= j <= i + 1, A[j])", "11 110 1100"},
      {"S[i < n - 2] = sum(-1 <= r <= 1, A[i + 1 + r] * i32(r))", "99 990"},
      {"S[i < n] = sum(-i <= j <= i, j * j)", "0 2 10 28"},
      {"S[] = sum(2 <= j < n, A[j])", "1100"},
      {"S[] = sum(j < n, k < j, A[k])", "123"},
      {"S[i < n] = sum(j <= i, A[j] * sum(k < j, 1))", "0 10 210 3210"},
      {"S[i < n] = sum(j <= i, sum(k <= i - j, A[j + k]) + 0)", "1 21 321 4321"},
      {"S[i < n] = sum(i <= j < i + 2, 2 * sum(k < min(j, n), A[k]))", "2 24 244 2444"},
      {"S[i < n] = argmax(i <= j < n, -A[j])", "0 1 2 3"},
      {"S[i < n - 1] = argmax(i <= j < i + 2, A[j])", "1 2 3"},
      {"S[i < n] = sum(k < min(P[i], n), A[k])", "11 0 1111 111"},
      {"S[i < n] = sum(k <= min(P[i], n - 1), A[k])", "111 1 1111 1111"},
      {"assume 0 <= P <= n\n S[i < n - 1] = sum(P[i] <= p < P[i + 1], A[p])", "0 1111 0"},
      {"S[i < n - 1] = sum(P[i] - 1 <= p < P[i + 1], p)", "0 5 0"},
      {"S[i < n] = sum(k < U[i], 1)", "0 1 2 255"},
      {"S[i < n] = sum(k <= U[i], 1)", "1 2 3 256"},
      {"S[i < n] = sum(k < U[i] - 1, 1)", "255 0 1 254"},
      {"S[] = sum(-c <= k < c, k)", "-3"},
      {"S[i < n] = sum(k < i32(X[i]), 1)", "0 1 2 9"},
      {"S[i < n] = sum(k < i * i, 1)", "0 1 4 9"},
      {"S[i < n] = select(i > 0, sum(k < U[i - 1], 2), 7)", "7 0 2 4"},
      {"S[i < n] = sum(k < sum(j < n, i64(P[j] > i)), A[k])", "111 111 11 1"},
      {"assume 0 <= P <= n\n S[i < n] = sum(k < P[i], q < P[k], A[q])", "11 0 1233 1122"},
      {"const T[i < 4] = sum(j <= i, j)\n S[i < 4] = T[i]", "0 1 3 6"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *text = wrap(cases[i][0]), *result = run(text);
    if (!g_str_equal(result, cases[i][1])) {
      g_test_message("%s gives %s, not %s", cases[i][0], result, cases[i][1]);
      g_test_fail();
    }
  }
}

/* § stands before the place. */
static void test_refusals(void) {
  static const char *const cases[][2] = {
      {"S[i < n] = sum(j <= i + 1, §A[j])", "n = 1, i = 0, j = 1 it reads A[1]"},
      {"S[i < n] = sum(i - 1 <= j <= i, §A[j])", "i = 0, j = -1 it reads A[-1]"},
      {"S[i < n] = sum(k < P[i], §A[k])", "P[0] = 2"},
      {"S[i < n] = sum(k < P[i], §A[k])", "assume"},
      {"S[i < n] = sum(P[i] <= k < n, §A[k])", "A[-1]"},
      {"S[i < n] = sum(k < §U[i + 1], 1)", "reads U[1]"},
      {"S[i < n] = sum(k < §X[i], 1)", "a bound is an integer, but this is f32"},
      {"S[i < n] = sum(k < §k + 1, 1)", "'k'"},
      {"S[i < n] = sum(j < §k, k < n, 1)", "'k'"},
      {"S[i < n] = sum(n §> j, 1)", "'LOW <= i < HIGH'"},
      {"S[i < n] = sum(i <= j §and j < n, 1)", "'LOW <= i < HIGH'"},
      {"S[i < n] = §max(i <= j < n, A[j])", "over the axis j, write reduce_max"},
      {"S[i < n, j < §i] = 1", "cannot depend on the axis i"},
      {"S[i < n] = sum(k < P[i], 2 * §sum(q < 3, q * k))", "nothing limits the data that bounds k"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *marked = wrap(cases[i][0]);
    g_auto(GStrv) halves = g_strsplit(marked, "§", 2);
    g_autofree char *text = g_strjoinv("", halves);
    g_autoptr(GError) error = NULL;
    g_autoptr(TwProgram) program = tw_program_parse(text, "test.tw", &error);
    g_test_message("%s: %s", cases[i][0], program ? "was accepted" : error->message);
    if (program || !strstr(error->message, cases[i][1]) ||
        tw_error_get_location(error)->column != (int)strlen(strrchr(halves[0], '\n')))
      g_test_fail_printf("%s", cases[i][0]);
  }
}

static void test_an_intrinsic_is_a_box(void) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_parse(
      "intrinsic scan(a: f32[8]) -> s {\n s[i < 8] = sum(j <= i, a[j])\n}", "test.tw", &error);
  tw_test_assert_error(error, 2, "box axis j");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/language/bounds/values", test_values);
  g_test_add_func("/language/bounds/intrinsic", test_an_intrinsic_is_a_box);
  g_test_add_func("/language/bounds/refusals", test_refusals);
  return g_test_run();
}
