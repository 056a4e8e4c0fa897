/* What the passes make of loops: each case is checked at awkward sizes, and its C is read. */
#include "tests/emit/support.h"

#include <string.h>

typedef struct {
  const char *name;
  const char *kernel; /* after `kernel k` */
  const char *steps;
  const char *pattern; /* in the C for avx2 */
  int count;
  const char *note; /* words of the only note, or NULL if there is none */
} Case;

#define VECTORIZE "split B.i 8 -> o v\nvectorize B.v"
/* The tests of rows stay in the vectors. */
#define ROWS_INSIDE VECTORIZE "\nreorder B o j v\npass separate_borders enabled=false"
#define MATMUL                                                                                     \
  "(X: f32[M, K], W: f32[K, N]) -> C {\nsample M = 13, N = 70, K = 5\n"                            \
  "C[i < M, j < N] = sum(k < K, X[i, k] * W[k, j])"

static const Case cases[] = {
    {"wider-than-target", "(A: f32[n]) -> B {\nB[i < n] = A[i] * 2",
     "split B.i 23 -> o v\nvectorize B.v", "\\*\\(tw_f32x[842] \\*\\)&B", 5, NULL},
    {"strided", "(A: i16[3 * n]) -> B {\nB[i < n] = A[3 * i] - A[3 * n - 1 - i]", VECTORIZE,
     "\\*\\(tw_i16x8 \\*\\)&B", 1, NULL},
    {"every-second-and-reversed",
     "(A: f32[2 * n - 1], F: bool[n]) -> B {\nB[i < n] = select(F[n - 1 - i], A[2 * i], A[n - 1 - "
     "i])",
     "split B.i 10 -> o v\nvectorize B.v", "\\)\\{(A\\[|\\*)", 0, NULL},
    {"scatter", "(A: f32[m, n]) -> B {\nB[j < n, i < m] = A[i, j] > 0",
     "split B.j 8 -> o v\nreorder B i o v\nvectorize B.v", "= lanes\\[", 8, "stores lane rows"},
    {"gather", "(A: f32[n], T: f32[256]) -> B {\nB[i < n] = T[u8(A[i] * 100)]", VECTORIZE,
     "= tw_saturate_f32_to_u8x8", 1, "loads T lane data"},
    {"guarded-border", "(A: f32[n]) -> B {\nB[i < n + 2] = select(1 <= i <= n, A[i - 1], 0)",
     VECTORIZE, "\\*\\)&B\\[.*\\] = \\*\\(const tw_f32x8", 1, NULL},
    {"guarded-gather",
     "(A: i32[n], T: f32[m]) -> B {\nB[i < n] = select(0 <= i64(A[i]) and i64(A[i]) < m, T[A[i]], "
     "1)",
     VECTORIZE, "\\*\\(tw_f32x4 \\*\\)&B", 3, "loads T lane data"},
    {"uniform-guard",
     "(A: f32[m, n]) -> B {\nB[j < m + 1, i < n] = select(j < m and A[j, i] > 0, 1.0, 2.0)",
     ROWS_INSIDE, "\\*\\(tw_f32x8 \\*\\)&B", 1, NULL},
    {"uniform-guard-of-a-cast-bool",
     "(A: bool[m, n]) -> B {\nB[j < m + 1, i < n] = select(j < m, i8(A[j, i]), 1)", ROWS_INSIDE,
     "\\*\\(tw_i8x8 \\*\\)&B", 1, NULL},
    {"uniform-guard-of-arithmetic",
     "(A: f32[m, n]) -> B {\nB[j < m + 1, i < n] = select(j < m, A[j, i] * 2, 1) + "
     "select(j > 0, -(A[j - 1, i] + 1), 0) + f32(select(j == 0, 3, ~(u32(A[j - 1, i]) >> 1)) & 7)",
     ROWS_INSIDE, "\\*\\(tw_f32x8 \\*\\)&B", 1, NULL},
    {"guarded-bool-that-was-never-written",
     "(A: f32[n + 1]) -> B {\nP[i < n + 1] = A[i] > 0\n"
     "B[i < n] = select(i >= 1, f32(P[i - 1]) + 1, 0) * f32(P[i + 1])",
     VECTORIZE "\nstore_at P root\ncompute_at P B.o\npass separate_borders enabled=false\npass "
               "shuffle enabled=false",
     "int8_t \\*\\)&P", 16, NULL},
    {"outer-vector", MATMUL, "split C.j 8 -> o v\nvectorize C.v", "tw_f32x8 C_acc = ", 1, NULL},
    {"library-math", "(A: f32[n]) -> B {\nB[i < n] = pow(A[i], 2)", VECTORIZE, "tw_pow_f32x8\\(", 2,
     "B.v pow lane"},
    {"scalar-accumulator", MATMUL, "", "^ *C_acc \\+= ", 1, NULL},
    {"accumulator-starts-in-place", MATMUL, "", "C\\[.*\\] = |C_acc = 0", 2, NULL},
    {"fused-rows-are-accumulators",
     "(X: f32[H, W, K], F: f32[K, 8]) -> C {\nsample H = 3, W = 5, K = 4\n"
     "C[y < H, x < W, j < 8] = sum(k < K, X[y, x, k] * F[k, j])",
     "fuse C.y C.x -> p\nsplit C.p 3 -> o u\nreorder C o k u j\nunroll C.u\nvectorize C.j",
     "C_acc\\[.\\] \\+= ", 3, NULL},
    {"unchecked-row-cannot-overflow",
     "(A: f32[n + 1], row: i64[n]) -> B {\nG[i < n] = A[i + 1] - A[i]\n"
     "B[i < n] = select(0 <= row[i] < n, G[row[i]], 0)",
     "compute_at G B.i", "4503599627370496", 2, NULL},
    {"tiny-vector-keeps-its-ones",
     "(A: u16[4]) -> B {\nB[i < 2] = reduce_max(r < 3, A[i + r] / A[i + r])", "vectorize B.i",
     "no-tree-slp-vectorize", 1, NULL},
    {"epilogue-is-no-accumulator",
     "(A: u8[m]) -> B {\nS[i < 1] = sum(k < m, A[k])\nB[i < 1] = S[i] > 2", "compute_after B S.k",
     "B_acc", 0, NULL},
    {"full-tiles-have-no-test", "(A: f32[n]) -> B {\nB[i < n] = A[i]",
     VECTORIZE "\nprefetch A at B.o distance=4", "^    +if (?!\\(tw_last)", 0, NULL},
    {"short-tile-has-vectors", "(A: f32[n]) -> B {\nB[i < n] = A[i]",
     "split B.i 32 -> o v\nvectorize B.v", "\\*\\(tw_f32x8 \\*\\)&B", 5, NULL},
    {"fused-axes-stay-dense", "(A: f32[m, n]) -> B {\nB[j < m, i < n] = A[j, i]",
     "fuse B.j B.i -> f\nsplit B.f 8 -> o v\nvectorize B.v", "\\*\\(const tw_f32x8 \\*\\)&A", 1,
     NULL},
    {"tile-beyond-registers", MATMUL,
     "tile C.i C.j 6 32 -> io jo ii ji\nreorder C k ii ji\nunroll C.ii\nvectorize C.ji",
     "tw_f32x8 C_acc\\[12\\];", 2, NULL},
    {"division-stays-in-its-loop", "(A: f32[m, n]) -> B {\nB[j < m, i < n] = A[j, i]",
     "fuse B.j B.i -> f\nsplit B.f 4 -> o v\nunroll B.v", "tw_div", 0, NULL},
    {"dead-stage", "(A: f32[n]) -> B {\nP[i < n] = exp(A[i])\nB[i < n] = select(i < 0, P[i], 1)",
     "", "expf|workspace", 0, NULL},
    {"slots-are-shared",
     "(A: f32[n]) -> B {\nP[i < n] = A[i] + 1\nQ[i < n] = i16(P[n - 1 - i])\n"
     "R[i < n] = f64(Q[n - 1 - i])\nS[i < n] = R[n - 1 - i] * 2\nB[i < n] = S[n - 1 - i]",
     "", "^  char \\*\\w+_slot =", 2, NULL},
    {"stack-budget",
     "(A: f32[6000]) -> B {\nP[i < 6000] = A[i] + 1\nQ[i < 6000] = A[i] + 2\n"
     "R[i < 6000] = A[i] + 3\nB[i < 6000] = P[i] * Q[i] * R[i]",
     "", "float \\w\\[6000\\];", 2, NULL},
    {"private-scratch",
     "(A: f32[m, n]) -> B {\nP[j < m, i < n] = A[j, i] + 1\nB[j < m, i < n] = P[j, n - 1 - i] * "
     "P[j, i]",
     "compute_at P B.j\nparallel B.j", "P_slot \\+ P_bytes \\* tw_thread\\(\\)", 1, NULL},
    {"nested-parallel", "(A: f32[m, n]) -> B {\nB[j < m, i < n] = A[j, i]",
     "parallel B.j\nparallel B.i", "omp parallel", 1, "B.i another parallel"},
    {"prefetch", MATMUL, "prefetch W at C.i distance=2", "^ +tw_prefetch\\(W", 1, NULL},
};

static void assert_note(TwStrings notes, const char *expected) {
  if (notes.count != (expected != NULL))
    g_error("%d notes: %s", notes.count, notes.count ? notes.at[0] : "");
  g_auto(GStrv) words = g_strsplit(expected ? expected : "", " ", -1);
  for (int i = 0; words[i]; i++)
    g_assert_nonnull(strstr(notes.at[0], words[i]));
}

static void test_case(const void *data) {
  const Case *each = data;
  g_autofree char *text =
      g_strdup_printf("kernel k%s\n}\nschedule k {\n%s\n}\n", each->kernel, each->steps);
  g_autoptr(TwCode) code = tw_code_from_text(text, "avx2");
  tw_assert_matches(code->source, each->pattern, each->count);
  assert_note(code->exports.at[0].func->notes, each->note);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  bool is_clang = (each - cases) % 3 == 0 && !code->exports.at[0].is_parallel;
  TwRunOptions options = tw_strict_options(is_clang ? "clang" : "gcc", "avx2");
  tw_assert_check_passes(schedule, &options, &(TwCheckRequest){.effort = 0.3});
}

static void test_c99_says_why(void) {
  g_autoptr(TwCode) code = tw_code_from_text(
      "kernel k(A: f32[n]) -> B {\nB[i < n] = A[i]\n}\nschedule k {\n" VECTORIZE "\n}", "c99");
  assert_note(code->exports.at[0].func->notes, "B.v scalar ISO");
}

static void test_unroll_limit(void) {
  g_autoptr(GString) text = g_string_new("kernel k(A: f32[4400]) -> B {\nB[i < 4000] = A[i]");
  for (int i = 1; i < 150; i++)
    g_string_append_printf(text, " + A[i + %d]", i);
  g_string_append(text, "\n}\nschedule k {\nunroll B.i\n}");
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = tw_test_try_schedule(text->str, &error);
  g_autoptr(TwCode) code = schedule ? tw_generate(schedule, NULL, NULL, &error) : NULL;
  g_assert_null(code);
  g_assert_error(error, TW_ERROR, TW_ERROR_LIMIT);
  tw_test_assert_error(error, 0, "B.i limit");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/emit/loops/", cases[i].name, NULL);
    g_test_add_data_func(path, &cases[i], test_case);
  }
  g_test_add_func("/emit/loops/c99-says-why", test_c99_says_why);
  g_test_add_func("/emit/loops/unroll-limit", test_unroll_limit);
  return g_test_run();
}
