/* `fn`: what a call means, what it costs, and how it is refused. */
#include "tests/property/listed.h"
#include "tests/support/support.h"

static TwProgram *try_parse(const char *functions, const char *lines, GError **error) {
  g_autofree char *text = g_strdup_printf(
      "%s\nkernel k(A: f32[n], M: f32[n, m], U: u32[n]) -> Y {\n%s\n}", functions, lines);
  return tw_program_parse(text, "test.tw", error);
}

static int count_stages(const char *functions, const char *lines) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = try_parse(functions, lines, &error);
  tw_test_assert_no_error(error);
  return program->kernels.at[0]->stages.count;
}

/* The read is accepted only if the claim, which is computed as a constant, is true. */
static void test_meaning(void) {
  static const char *const CLAIMS[][2] = {
      {"fn f(x) = g(x) + 1\nfn g(x) = 2 * x", "f(3) == 7"},
      {"fn next(x) = x + 1", "next(u8(255)) == 0 and next(i32(255)) == 256"},
      {"fn half(x) = x / 2", "half(7) == 3 and half(7.0) == 3.5"},
      {"fn same(x) = x", "f64(0.1) == same(0.1)"},
      {"fn minus(a, b) = a - b", "minus(5, 1 + 1) * 2 == 6"},
      {"fn three() = 3", "three() == 3"},
      {"fn thrice(x) = sum(k < 3, x)", "sum(k < 2, thrice(k + 5)) == 33"},
      {"const x = 10\nfn f(x) = g(x)\nfn g(y) = x + y", "f(1) == 11"},
      {"fn tan(x, y) = x + y", "tan(1, 2) == 3"},
      {"fn fn(fn) = fn", "fn(4) == 4"},
      {"const t: i32[2] = [4, 5]\nfn last(v) = v[1]", "last(t) == 5"},
      {"fn wide(x) = 2 * x\nconst t[i < wide(2)] = wide(i)", "t[3] == 6"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CLAIMS); i++) {
    g_autofree char *lines = g_strdup_printf(
        "const holds[z < 1] = i64(%s)\nY[i < n] = A[i + 1 - holds[0]]", CLAIMS[i][1]);
    g_test_message("%s", CLAIMS[i][1]);
    count_stages(CLAIMS[i][0], lines);
  }
}

static void test_reduction_is_lifted_once(void) {
  g_assert_cmpint(count_stages("fn cube(x) = x * x * x", "Y[i < n] = cube(sum(k < m, M[i, k]))"),
                  ==, 2);
}

/* As a tree, it would have 2^40 leaves. */
static void test_deep_nest(void) {
  g_autoptr(GString) value = g_string_new("U[i]");
  for (int depth = 0; depth < 40; depth++)
    g_string_append(g_string_prepend(value, "mix("), ")");
  g_string_prepend(value, "Y[i < n] = ");
  g_assert_cmpint(count_stages("fn mix(x) = x ^ (x >> 3) * 5", value->str), <, 20);
}

static void test_refused(void) {
  static const struct {
    const char *functions, *value;
    int line;
    const char *words;
  } CASES[] = {
      {"fn f(x) = f(x)", "A[i]", 1, "cannot call itself"},
      {"fn f(x) = g(x)\nfn g(x) = f(x)", "A[i]", 0, "itself through"},
      {"fn f(x) = x\nfn f(y) = y", "A[i]", 2, "already"},
      {"fn f(x) = x", "f(A[i], 1)", 3, "f 1"},
      {"fn f(x) = x + i", "f(i)", 1, "i"},
      {"fn f(x) = exp(x)", "f(U[i])", 1, "u32 called line 3"},
      {"fn at(v, p) = v[p]", "at(A, i + 1)", 1, "A[1] called line 3"},
      {"fn pad(ok, v) = select(ok, v, 0) + v", "pad(i > 0, A[i - 1])", 3, "A[-1]"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autoptr(GError) error = NULL;
    g_autofree char *line = g_strconcat("Y[i < n] = ", CASES[i].value, NULL);
    g_autoptr(TwProgram) program = try_parse(CASES[i].functions, line, &error);
    tw_test_assert_error(error, CASES[i].line, CASES[i].words);
  }
}

static void test_imported(void) {
  g_autofree char *path = tw_test_write("lib.tw", "const two = 2\nfn twice(x) = two * x\n");
  g_autofree char *import = g_strdup_printf("import \"%s\"", path);
  count_stages(import, "Y[i < twice(n)] = twice(A[i / 2])");
}

/* The sanitizers would see a read that left its guard to be computed only once. */
static void test_guards_reach_arguments(void) {
  static const TwListedCase CASES[] = {
      {"A: f32[n]", "Out[i < n] = either(i > 0, i > 2, A[i - 1] * 3)",
       "split Out.i 4 -> io ii\nvectorize Out.ii",
       "fn either(p, q, v) = select(p, v * v, 0) + select(q, v, 1)\n"},
      {"M: i32[n, m]", "Out[i < n] = pad(i > 0, sum(k < m, M[i - 1, k]))",
       "compute_at Out_sum Out.i", "fn pad(ok, v) = select(ok, v + v, 0)\n"},
  };
  tw_assert_listed_cases(CASES, G_N_ELEMENTS(CASES), true);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/functions/meaning", test_meaning);
  g_test_add_func("/functions/lifted-once", test_reduction_is_lifted_once);
  g_test_add_func("/functions/deep-nest", test_deep_nest);
  g_test_add_func("/functions/refused", test_refused);
  g_test_add_func("/functions/imported", test_imported);
  g_test_add_func("/functions/guards", test_guards_reach_arguments);
  return g_test_run();
}
