/* Products and quotients of sizes: the bounds of a kernel's reads, and the proof of its schedules.
 */
#include "tests/property/listed.h"
#include "tests/support/support.h"

static GError *refusal_of(const char *params, const char *lines) {
  g_autofree char *text = g_strdup_printf("kernel k(%s) -> Y {\n%s\n}", params, lines);
  GError *error = NULL;
  g_autoptr(TwProgram) program = tw_program_parse(text, "test.tw", &error);
  return error;
}

/* Each read is safe, and reaches both ends of its tensor: with 1 more or less at @, it is not. */
static const char *const TIGHT[][2] = {
    {"A: f32[H, W]", "Y[t < H * W] = A[t / W @, t % W]"},
    {"A: f32[n], H: size, W: size", "assume H * W <= n\nY[i < H, j < W] = A[i * W + j @]"},
    {"A: f32[H], R: size", "assume H >= 1\nY[y < R] = A[y * H / R @]"},
    {"A: f32[H], R: size", "assume H >= 1\nY[y < R] = A[(2 * y + 1) * H / (2 * R) @]"},
    {"K: f32[G], H: size", "assume G >= 1, H % G == 0\nY[h < H] = K[h / (H / G) @]"},
    /* Sizes that have nothing to do with the read. */
    {"K: f32[L, G, 64], H: size, W: f32[F, D / 32], V: size, pos: size",
     "assume pos < L, G >= 1, H % G == 0, H >= G, D % 32 == 0\n"
     "Y[h < H, t < pos + 1] = sum(e < 64, K[t, h / (H / G) @, e])"},
    {"r: size, A: f32[C * r * r, H]",
     "Y[c < C, y < H * r, x < r] = A[c * r * r + y % r * r + x @, y / r]"},
    {"A: f32[C, K, K]", "Y[k < C * K * K] = A[k / (K * K) @, k / K % K, k % K]"},
    {"X: f32[E], H: size", "assume H > 0, E % H == 0\nY[h < H, d < E / H] = X[h * (E / H) + d @]"},
    {"A: f32[n], K: size, S: size",
     "assume S >= 1\nY[y < (n - K) / S + 1] = sum(r < K, A[y * S + r @])"},
    {"A: f32[n], K: size, D: size",
     "assume K >= 1\nY[x < n - (K - 1) * D] = sum(k < K, A[x + k * D @])"},
    {"A: f32[C * H * W]", "Y[c < C, h < H, w < W] = A[(c * H + h) * W + w @]"},
    {"T: f32[V * D], id: i32[n]", "assume 0 <= id < V\nY[t < n, d < D] = T[i64(id[t]) * D + d @]"},
    {"x: f32[n], B: size, s: f32[(n + B - 1) / B]", "assume B >= 1\nY[i < n] = s[i / B @]"},
    {"A: f32[H, W]", "assume H > 0, W > 0\np[] = argmax(t < H * W, A[t / W, t % W])\n"
                     "Y[] = A[p[] / W @, p[] % W]"},
    {"A: f32[H * W], H: size, W: size",
     "Y[t < H * W] = select(0 <= A[t] < f32(H * W), A[i64(A[t]) @], 0)"},
    {"A: f32[H * (W / p)], H: size, W: size, p: size",
     "Y[t < H * (W / p)] = select(0 <= A[t] < f32(H * (W / p)), A[i64(A[t]) @], 0)"},
    {"L: f32[n * (n + 1) / 2]", "Y[i < n] = sum(j <= i, L[i * (i + 1) / 2 + j @])"},
};

static void test_tight_reads(void) {
  static const char *const SHIFTS[] = {"", "+ 1", "- 1"};
  for (size_t i = 0; i < G_N_ELEMENTS(TIGHT); i++)
    for (size_t s = 0; s < G_N_ELEMENTS(SHIFTS); s++) {
      g_autoptr(GString) lines = g_string_new(TIGHT[i][1]);
      g_string_replace(lines, "@", SHIFTS[s], 1);
      g_test_message("%s", lines->str);
      g_autoptr(GError) error = refusal_of(TIGHT[i][0], lines->str);
      if (*SHIFTS[s])
        tw_test_assert_error(error, 0, "it reads shape");
      else
        tw_test_assert_no_error(error);
    }
}

static void test_needless_guards_do_no_harm(void) {
  const char *params = "p: size, A: f32[n, 3]";
  g_autoptr(GError) error = refusal_of(
      params, "Y[i < n, j < 3 / p] = sum(j / 2 + 1 <= k < min(2 * i, p), A[i, j * p + k])");
  tw_test_assert_no_error(error);
  error = refusal_of(
      params, "Y[i < n, j < 3 / p] = sum(j / 2 + 1 <= k < min(2 * i, p), A[i, j * p + k + 1])");
  tw_test_assert_error(error, 0, "it reads shape");
}

static int64_t size_in(const GError *error, const char *name) {
  g_autofree char *start = g_strdup_printf(" %s = ", name);
  const char *at = strstr(error->message, start);
  g_assert_nonnull(at);
  return g_ascii_strtoll(at + strlen(start), NULL, 10);
}

static void test_example_meets_assumptions(void) {
  g_autoptr(GError) error =
      refusal_of("A: f32[n], H: size, W: size",
                 "assume H * W <= n, H >= 2, W >= 3\nY[i < H, j < W] = A[j * W + i]");
  tw_test_assert_error(error, 3, "it reads");
  int64_t n = size_in(error, "n"), rows = size_in(error, "H"), width = size_in(error, "W");
  g_assert_true(rows * width <= n && rows >= 2 && width >= 3);
  g_assert_cmpint(size_in(error, "j") * width + size_in(error, "i"), >=, n);
}

static void test_samples_far_from_the_usual(void) {
  g_autoptr(GError) error =
      refusal_of("a: size, b: size, c: size", "assume a * b + c == b\nY[i < b] = 0");
  tw_test_assert_no_error(error);
}

static void test_divisor_of_zero(void) {
  g_autoptr(GError) error =
      refusal_of("K: f32[G], H: size", "assume H % G == 0\nY[h < H] = K[h / (H / G)]");
  g_assert_cmpint(size_in(error, "G"), ==, 0);
}

static const char STEPS[] =
    "intrinsic steps(a: i32[5, n]) -> c {\n c[i < 4, j < n] = a[i + 1, j] - a[i, j]\n"
    " impl generic {\n body \"for (int i = 0; i < 4; i++) for (int64_t j = 0; j < n; j++) "
    "c[i * c_stride0 + j] = (int32_t)((uint32_t)a[(i + 1) * a_stride0 + j] - "
    "(uint32_t)a[i * a_stride0 + j]);\"\n }\n}\n";

static void test_schedules(void) {
#define ROWS "P[t < H * W] = A[t] * 2\nOut[i < H, j < W] = P[i * W + j]"
  static const TwListedCase CASES[] = {
      {"A: i32[H * W]", ROWS, "compute_at P Out.i\nparallel Out.i", NULL},
      {"A: i32[H * W]", ROWS, "split Out.j 8 -> jo ji\ncompute_at P Out.jo\nvectorize Out.ji",
       NULL},
      {"A: i32[H, W]", "P[i < H, j < W] = A[i, j] * 2\nOut[t < H * W] = P[t / W, t % W]",
       "split Out.t 8 -> to ti\nvectorize Out.ti", NULL},
      {"K: i32[G, D], H: size",
       "assume G >= 1, H % G == 0\nOut[h < H] = sum(d < D, K[h / (H / G), d])",
       "split Out.d 4 -> do di\nrfactor Out.di -> lanes", NULL},
      {"T: i32[V * D], id: i32[n]", "assume 0 <= id < V\nOut[t < n, d < D] = T[i64(id[t]) * D + d]",
       "split Out.d 8 -> do di\nvectorize Out.di", NULL},
      {"A: i32[H * (W + 2)]",
       "Out[i < H - 1, j < W] = A[(i + 1) * (W + 2) + j] - A[i * (W + 2) + j]",
       "split Out.i 4 -> io ii\ntensorize Out.ii with steps", STEPS},
  };
  tw_assert_listed_cases(CASES, G_N_ELEMENTS(CASES), true);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/products/needless-guards", test_needless_guards_do_no_harm);
  g_test_add_func("/products/tight-reads", test_tight_reads);
  g_test_add_func("/products/example", test_example_meets_assumptions);
  g_test_add_func("/products/samples", test_samples_far_from_the_usual);
  g_test_add_func("/products/divisor-of-zero", test_divisor_of_zero);
  g_test_add_func("/products/schedules", test_schedules);
  return g_test_run();
}
