/* Which reads a kernel may make, what a refusal says, and that schedules keep those reads safe. */
#include "core/ir/walk.h"
#include "tests/property/listed.h"
#include "tests/support/support.h"

#define PARAMS                                                                                     \
  "A: f32[n], B: f32[n], D: f64[n], I: i32[n], U: u8[n], M: i32[n, m], T: f32[256], V: f32[m], "   \
  "s: f32"

/* `parts` has the kernel's earlier lines, and then the value of its output, between semicolons. */
static GError *parse_parts(const char *parts) {
  const char *last = strrchr(parts, ';');
  last = last ? last + 1 : parts;
  g_autofree char *text = g_strdup_printf("kernel k(" PARAMS ") -> Out {\n%.*sOut[i < n] = %s\n}",
                                          (int)(last - parts), parts, last);
  GError *error = NULL;
  g_autoptr(TwProgram) program = tw_program_parse(g_strdelimit(text, ";", '\n'), "test.tw", &error);
  return error;
}

static void test_accepted(void) {
  static const char *const SAFE[] = {
      "A[n - 1 - i]",
      "A[(i + 1) % n]",
      "select(i > 0, A[i - 1], 0)",
      "select((i ^ 1) < n, A[i ^ 1], 0)",
      "T[U[i]]",
      "T[I[i] & 255]",
      "A[clamp(i64(I[i]), 0, n - 1)]",
      "select(0 <= i64(I[i]) < n, A[I[i]], 0)",
      "S[i < n] = clamp(I[i], 0, 255); T[S[i]]",
      "S[i < n] = I[i] & 127; R[i < n] = 2 * S[i] + 1; Q[i < n] = 255 - R[n - 1 - i]; T[Q[i]]",
      "S[i < n] = I[i] % 256; T[S[i]]",
      "S[i < n] = I[i] & 0xF0; T[S[i] + 15]",
      "S[i < n] = i32(U[i]); T[S[i]]",
      "S[i < n] = reduce_max(k < 3, i32(U[i]) / (i32(k) + 1)); T[S[i]]",
      "assume m > 0; S[i < n] = reduce_min(k < m, select(M[i, k] > 0, k, m - 1)); V[S[i]]",
      "S[i < n] = reduce_min(k < m, select(M[i, k] > 0, k, m - 1)); select(m > 0, V[S[i]], 0)",
      "S[i < n] = sum(k < 8, i32(A[i] > f32(k))); T[S[i] * 31]",
      "assume m > 0; S[i < n] = sum(k < m - 1, i64(V[k] <= A[i])); V[S[i]]",
      "const t: i32[3] = [5, 0, 200]; S[i < n] = t[i % 3] + 55; T[S[i]]",
      "S[i < n] = clamp(i64(I[i]), 0, n - 1); A[S[i]]",
      "S[i < n] = clamp(i64(I[i]), -i, n - 1 - i); A[i + S[i]]",
      "S[i < n] = n - 1 - i; A[S[i]]",
      "Ok[i < n] = 0 <= I[i] < 256; select(Ok[i], T[I[i]], 0)",
      "Ok[i < n] = i > 0; select(Ok[i], A[i - 1], 0)",
      "S[i < n] = I[i] + 1; select(0 <= I[i] < 255, T[S[i]], 0)",
      "S[i < n] = select(I[i] > 0, I[i] & 255, -1); select(S[i] >= 0, T[S[i]], 0)",
      "select(0 <= A[i] < 256, T[i32(A[i])], 0)",
      "select(A[i] >= 0 and A[i] <= 1, T[i32(A[i] * 255 + 0.5)], 0)",
      "select(0 <= A[i] < 1, T[i32(A[i] * 256)], 0)",
      "select(0 <= D[i] < 1, T[i64(floor(D[i] * 256))], 0)",
      "select(0 <= A[i] < 255.5, T[i32(round(A[i]))], 0)",
      "select(0 <= A[i] < 255, T[i32(floor(A[i])) + 1], 0)",
      "select(A[i] < 0 or A[i] >= 256, 0, T[i32(A[i])])",
      "select(not (1 <= A[i] < 257), 0, T[i32(A[i]) - 1])",
      "select(abs(A[i]) < 128, T[i32(A[i]) + 128], 0)",
      "select(abs(A[i]) <= 1, T[i32(floor(A[i] * 127 + 127))], 0)",
      "select(0 <= A[i] * s + B[i] < 256, T[i32(A[i] * s + B[i])], 0)",
      "select(0 <= A[i] < f32(m), V[i32(A[i])], 0)",
      "select(0 <= A[i] < f32(m - 1), V[i64(floor(A[i])) + 1], 0)",
      "assume m <= 65536; select(0 <= A[i] < f32(m) - 1, V[i32(A[i]) + 1], 0)",
      "assume 0 < m <= 65536; V[i32(clamp(A[i], 0, f32(m - 1)) + 0.5)]",
      "assume m > 0; select(0 <= A[i] < 1, V[i32(A[i] * f32(m))], 0)",
      "assume m > 0; V[i64(clamp(D[i], 0, f64(m - 1)))]",
      "P[i < n] = clamp(A[i] * s, 0, 255); T[i32(P[i])]",
      "P[i < n] = A[i] * s + B[i]; select(0 <= P[i] < 256, T[i32(P[i])], 0)",
      "S[i < n] = i32(floor(A[i])); select(0 <= A[i] < 256, T[S[i]], 0)",
      "P[i < n] = A[i] * 255; select(0 <= A[i] <= 1, T[i32(P[i])], 0)",
      "Ok[i < n] = 0 <= A[i] < 256; select(Ok[i], T[i32(A[i])], 0)",
      "P[i < n] = select(0 <= A[i] < 256, A[i], 0); S[i < n] = i32(P[i]); T[S[i]]",
      "P[i < n] = f32(U[i]) / 255; Q[i < n] = sqrt(P[i]); T[i32(Q[i] * 255)]",
      "P[i < n] = sum(k < 4, f32(U[i]) * 0.25); T[i32(P[i])]",
      "T[i32(tanh(A[i]) * 127 + 128)]",
      "select(A[i] == A[i], T[i32(clamp(A[i], 1, 254)) - 1], 0)",
      "select(0 <= A[i] < 10 or 20 <= A[i] < 256, T[i32(A[i])], 0)",
      "select(0 <= A[i] <= B[i] and B[i] < 256, T[i32(A[i])], 0)",
      "T[select(0 <= A[i] < 256, i32(A[i]), 0)]",
      "select(0 <= s < 256, T[i32(s)], 0)",
      "P[i < n] = A[i] * s + B[i]; S[i < n] = i32(P[i]); select(0 <= P[i] < 256, T[S[i]], 0)",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(SAFE); i++) {
    g_autoptr(GError) error = parse_parts(SAFE[i]);
    if (error)
      g_error("%s: %s", SAFE[i], error->message);
  }
}

static void test_refused(void) {
  static const char *const UNSAFE[][2] = {
      {"A[i + 1]", "n = 1, m = 0, i = 0 it reads A[1]"},
      {"T[i]", "n = 257, m = 0, i = 256 it reads T[256]"},
      {"select(i > 0, 0, A[i - 1])", "A[-1]"},
      {"A[U[i]]", "must be clamped"},
      {"T[i32(U[i]) + 1]", "U[0] = 255 it reads T[256]"},
      {"select(i64(I[i]) < n, A[I[i]], 0)", "I[0] = -1 it reads A[-1]"},
      {"S[i < n] = clamp(I[i], 0, 256); T[S[i]]", "I[0] = 256 it reads T[256]"},
      {"S[i < n] = reduce_max(k < m, M[i, k] & 255); T[S[i]]",
       "m = 0, i = 0 it reads T[-2147483648]"},
      {"S[i < n] = sum(k < m, M[i, k] & 1); T[S[i]]", "m = 256"},
      {"S[i < n] = clamp(i64(I[i]), 0, m - 1); V[S[i]]", "with `assume m > 0`"},
      {"V[I[i]]", "clamp that and add `assume m > 0`"},
      {"Ok[i < n] = 0 <= I[i] < 256; select(Ok[n - 1 - i], T[I[i]], 0)", "n = 2"},
      {"select(0 <= A[i] <= 256, T[i32(A[i])], 0)", "A[0] = 256.0 it reads T[256]"},
      {"select(0 <= A[i] < 256, T[i32(round(A[i]))], 0)", "it reads T[256]"},
      {"select(-1 <= A[i] < 1, T[i32(A[i] * 128 + 128)], 0)", "A[0] = 0.99999994 it reads T[256]"},
      {"select(0 <= A[i] < f32(m - 1), V[i32(A[i]) + 1], 0)", "`assume m <= 16777216`"},
      {"select(0 <= B[i] < 256, T[i32(A[i])], 0)", "not enough"},
      {"assume m > 0; V[i32(clamp(A[i], 0, f32(m - 1)))]", "m = 1677722"},
      {"select(A[i] < 1 or A[i] > 256, 0, T[i32(A[i]) - 1])", "A[0] = nan it may read T[-1]"},
      {"S[i < n] = i32(clamp(A[i], 1, 254)); T[S[i] - 1]", "Only NaN"},
      {"A[i * i % 4 / 2 * n]", "no example was found"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(UNSAFE); i++) {
    g_autoptr(GError) error = parse_parts(UNSAFE[i][0]);
    g_assert_error(error, TW_ERROR, TW_ERROR_REFUSED);
    if (!strstr(error->message, UNSAFE[i][1]))
      g_error("%s: %s", UNSAFE[i][0], error->message);
  }
}

static void test_advice_on_nan_is_accepted(void) {
  static const char READ[] = "T[i32(clamp(A[i] + s, 1, 254)) - 1]";
  g_autoptr(GError) refusal = parse_parts(READ);
  tw_test_assert_error(refusal, 2, "NaN");
  g_assert_null(strstr(refusal->message, "clamped"));
  g_auto(GStrv) advice = g_regex_split_simple("select\\((.*), …", refusal->message, 0, 0);
  g_assert_cmpint(g_strv_length(advice), ==, 3);
  g_autofree char *guarded = g_strdup_printf("select(%s, %s, 0)", advice[1], READ);
  g_autoptr(GError) error = parse_parts(guarded);
  g_assert_no_error(error);
}

/* Inlined in two stages, P may be fused in one of them and rounded in the other. */
static void test_float_tested_in_another_stage(void) {
  static const struct {
    const char *lines;
    bool is_clamped;
  } CASES[] = {
      {"Ok[i < n] = 0 <= P[i] < 256\n Out[i < n] = select(Ok[i], T[i32(P[i])], 0)", true},
      {"S[i < n] = i32(P[i])\n Out[i < n] = select(0 <= P[i] < 256, T[S[i]], 0)", true},
      {"S[i < n] = i32(P[i])\n Ok[i < n] = 0 <= S[i] < 256\n"
       "Out[i < n] = select(Ok[i], T[S[i]], 0)",
       true},
      {"S[i < n] = i32(P[i])\n Out[i < n] = select(0 <= S[i] < 256, T[S[i]], 0)", false},
      {"Out[i < n] = select(0 <= P[i] < 256, T[i32(P[i])], 0)", false},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autofree char *text = g_strdup_printf(
        "kernel k(" PARAMS ") -> Out {\n P[i < n] = A[i] * s + B[i]\n%s\n}", CASES[i].lines);
    g_autoptr(TwProgram) program = tw_test_parse(text);
    TwStages stages = program->kernels.at[0]->stages;
    g_assert_cmpint(tw_expr_has_op(stages.at[stages.count - 1]->value, TW_OPS_EXTREME), ==,
                    CASES[i].is_clamped);
  }
}

/* Written out, the last index would have 3^40 loads. */
static void test_long_chain(void) {
  g_autoptr(GString) parts = g_string_new("S0[i < n] = clamp(i64(I[i]), 0, n - 1);");
  for (int s = 0; s < 40; s++)
    g_string_append_printf(
        parts, "S%d[i < n] = max(max(S%d[max(i - 1, 0)], S%d[i]), S%d[min(i + 1, n - 1)]);", s + 1,
        s, s, s);
  g_autoptr(GError) error = parse_parts(g_string_append(parts, "A[S40[i]]")->str);
  g_assert_no_error(error);
}

/* The tables are short, so that the data of the runs falls on both sides of their ends. */
#define LOOKUP "I: i32[n], T: f32[4]", "S[i < n] = clamp(I[i], 5, 8)\n Out[i < n] = T[S[i] - 5]"
#define ROWS                                                                                       \
  "I: i32[n], T: f32[4, m]", "S[i < n] = clamp(I[i], 5, 8)\n Out[i < n, j < m] = T[S[i] - 5, j] "  \
                             "* 2"
#define TONE                                                                                       \
  "A: f32[n], T: f32[m]",                                                                          \
      "P[i < n] = A[i] * 0.5 + 1\n Out[i < n] = select(1 <= P[i] < f32(m), T[i32(P[i]) - 1], 7)"
#define SHUFFLE                                                                                    \
  "A: f32[n], I: i32[n]",                                                                          \
      "S[i < n] = clamp(i64(I[i]), 1, n)\n P[i < n] = A[i] * 2\n Out[i < n] = P[S[i] - 1]"
#define BY_8(tail) "split Out.i 8 -> o t tail=" tail "\n"

static void test_schedules(void) {
  static const TwListedCase CASES[] = {
      {LOOKUP, BY_8("guard") "vectorize Out.t\ninline S", NULL},
      {LOOKUP, BY_8("shift") "vectorize Out.t\ncompute_at S Out.o\ncache_read T at Out.o -> R",
       NULL},
      {LOOKUP,
       BY_8("pad") "cache_write Out at Out.o -> W\ncompute_at S Out.o\nvectorize Out.t\n"
                   "cache_read T at root -> R\ncache_read I at Out.o -> J\nsplit S.i 8 -> a b "
                   "tail=pad",
       NULL},
      {LOOKUP, "cache_read T at Out.i -> R", NULL},
      {"A: f32[n, m], F: f32[n, m]",
       "assume m <= 65536\n X[y < n, x < m] = f32(x) + F[y, x]\n Out[y < n, x < m] = select(0 <= "
       "X[y, x] < f32(m - 1), A[y, i32(X[y, x])] + A[y, i32(X[y, x]) + 1], 0)",
       "compute_at X Out.y", NULL},
      {"I: i32[n], J: u8[4], T: f32[4]",
       "S[i < n] = I[i] & 3\n Q[j < 4] = i32(J[j]) % 4\n Out[i < n] = T[Q[S[i]]]",
       "cache_read T at Out.i -> R", NULL},
      {"I: i32[n, 3], T: f32[3, m]",
       "S[i < n] = reduce_min(k < 3, select(I[i, k] > 0, k, 2))\n Out[i < n, j < m] = T[S[i], j]",
       "compute_at S Out.i\npack T at Out.i -> P", NULL},
      {ROWS,
       "split Out.j 8 -> o t tail=pad\ncache_write Out at Out.i -> W\ncache_read T at root -> R\n"
       "vectorize Out.t",
       NULL},
      {ROWS, "pack T at root -> P", NULL},
      {ROWS, "compute_at S Out.i\ncache_read T at Out.i -> R", NULL},
      {"I: i32[n], T: i32[4, m], X: i32[m]",
       "S[i < n] = I[i] % 4 + 1\n Out[i < n] = sum(k < m, T[S[i] - 1, k] * X[k])",
       "split Out.k 4 -> o t tail=pad\ncache_read T at root -> R\ncache_read X at root -> Y", NULL},
      {"I: i32[n], T: f32[4], m: size", "S[i < n] = I[i] & 3\n Out[i < n, j < m] = T[S[i]]",
       "tensorize Out.j with fill_f32", NULL},
      {"I: i32[n, m], T: f32[4]",
       "S[i < n, k < m] = I[i, k] & 3\n Out[i < n] = reduce_max(k < m, T[S[i, k]])",
       "split Out.k 4 -> o t\nrfactor Out.t -> P", NULL},
      {TONE, BY_8("guard") "vectorize Out.t", NULL},
      {TONE, BY_8("shift") "vectorize Out.t\ninline P\ncache_read T at Out.o -> R", NULL},
      {TONE, BY_8("pad") "cache_write Out at Out.o -> W\ncompute_at P Out.o\nvectorize Out.t",
       NULL},
      {"A: f32[n], T: f32[m]",
       "P[i < n] = A[i] * 0.3 + 1\n Ok[i < n] = 0 <= P[i] < f32(m)\n"
       "Out[i < n] = select(Ok[i], T[i32(P[i])], 7)",
       BY_8("guard") "inline P\nvectorize Out.t", NULL},
      {TONE, "cache_read T at Out.i -> R", NULL},
      {SHUFFLE, "compute_at P Out.i", NULL},
      {SHUFFLE, BY_8("guard") "compute_at P Out.o\ncompute_at S Out.o\nparallel Out.o", NULL},
      {SHUFFLE, BY_8("guard") "inline P\nvectorize Out.t", NULL},
      {"A: f32[n]",
       "Ok[i < n] = i > 0\n P[i < n] = A[i] + 1\n Out[i < n] = select(Ok[i], P[i - 1] * A[i - 1], "
       "0)",
       BY_8("guard") "compute_at P Out.o\nvectorize Out.t", NULL},
  };
  tw_assert_listed_cases(CASES, G_N_ELEMENTS(CASES), true);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_setenv("OMP_WAIT_POLICY", "passive", TRUE);
  g_test_add_func("/bounds/accepted", test_accepted);
  g_test_add_func("/bounds/refused", test_refused);
  g_test_add_func("/bounds/advice-on-nan", test_advice_on_nan_is_accepted);
  g_test_add_func("/bounds/float-tested-elsewhere", test_float_tested_in_another_stage);
  g_test_add_func("/bounds/long-chain", test_long_chain);
  g_test_add_func("/bounds/schedules", test_schedules);
  return g_test_run();
}
