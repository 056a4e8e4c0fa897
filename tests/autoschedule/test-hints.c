/* Where the hints lead, on machines that are the same everywhere. */
#include "core/autoschedule/hints.h"
#include "core/insight/trouble.h"
#include "tests/support/support.h"

enum { MOST_HINTS = 8 };

static const TwMachine avx2 = {{32 << 10, 512 << 10, 8 << 20}, 64, 32, 16, 1};
static const TwMachine avx2_of_four = {{32 << 10, 512 << 10, 8 << 20}, 64, 32, 16, 4};
static const TwMachine avx512 = {{48 << 10, 1 << 20, 32 << 20}, 64, 64, 32, 1};

#define PRODUCT(type, b, read)                                                                     \
  "kernel k(A: " type "[M, K], B: " type b ") -> C {\n"                                            \
  "  sample M = 768, N = 768, K = 1100\n"                                                          \
  "  C[i < M, j < N] = sum(k < K, A[i, k] * B" read ")\n}\n"
#define REGISTER_TILE(rows)                                                                        \
  "tile C.i C.j " #rows " 16 -> io jo ii ji;reorder C jo io k ii ji;vectorize C.ji;unroll C.ii;"

static const char matmul[] = PRODUCT("f32", "[K, N]", "[k, j]");
static const char smooth[] = "kernel k(A: f32[H + 2, W]) -> B {\n"
                             "  sample H = 512, W = 512\n"
                             "  T[y < H + 2, x < W] = exp(A[y, x])\n"
                             "  B[y < H, x < W] = T[y, x] + T[y + 1, x] + T[y + 2, x]\n}\n";
static const char row_sums[] = "kernel k(A: f32[M, N]) -> S {\n"
                               "  sample M = 8, N = 100000\n"
                               "  S[i < M] = reduce_max(j < N, A[i, j])\n}\n";

/* `steps` have `;` between them. */
static TwSchedule *make_schedule(const char *kernel, const char *steps) {
  g_autofree char *lines = g_strdelimit(g_strdup(steps), ";", '\n');
  g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", kernel, lines);
  return tw_test_schedule(text);
}

static bool merges_lanes(const TwFunc *nest, const char *stage) {
  for (int i = 0; i < nest->factorings.count; i++)
    if (g_str_equal(nest->factorings.at[i].merge->tensor->name, stage))
      return true;
  return false;
}

/* Takes the first hint until there is none, after which nothing may be scalar or spill. `pattern`
 * is for each entry in brackets followed by its steps, with `;` between them. */
static void assert_path(const TwSchedule *start, const TwMachine *machine, const char *pattern) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = tw_schedule_ref(start);
  g_autoptr(GString) path = g_string_new(NULL);
  for (int taken = 0;; taken++) {
    TwHints hints = tw_find_hints(arena, schedule, (TwBindings){0}, machine, NULL, NULL);
    if (hints.count == 0)
      break;
    g_assert_cmpint(taken, <, MOST_HINTS);
    const TwHint *hint = &hints.at[0];
    g_assert_true(*hint->title && *hint->detail && *hint->action && hint->gain > 1);
    g_assert_nonnull(tw_schedule_find_stage(schedule, hint->stage));
    g_string_append_printf(path, "[%s]%s;", hint->entry, hint->steps);
    g_autoptr(TwSchedule) before = schedule;
    schedule = tw_schedule_apply_text(before, hint->steps, NULL);
    g_assert_nonnull(schedule);
  }
  g_strdelimit(path->str, "\n", ';');
  if (!g_regex_match_simple(pattern, path->str, 0, 0))
    g_error("%s does not match %s", path->str, pattern);
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
  TwTroubles troubles = tw_list_troubles(arena, schedule, insight, machine);
  for (int i = 0; i < troubles.count; i++)
    if ((troubles.at[i].kind == TW_TROUBLE_SCALAR &&
         !merges_lanes(insight->nest, troubles.at[i].stage)) ||
        troubles.at[i].kind == TW_TROUBLE_SPILL)
      g_error("After %s: %s", path->str, troubles.at[i].cause);
}

static void assert_leads(const char *kernel, const char *steps, const TwMachine *machine,
                         const char *pattern) {
  g_autoptr(TwSchedule) schedule = make_schedule(kernel, steps);
  assert_path(schedule, machine, pattern);
}

static void test_products(void) {
  assert_leads(matmul, "", &avx2,
               "^\\[Compute C in tiles of 6 × 16 with gemm_6x16\\].*"
               "\\[Block C and pack B\\]split C.k (?!.*parallel)");
  assert_leads(matmul, "", &avx512, "with gemm_6x64.*pack B");
  assert_leads(matmul, "", &avx2_of_four,
               "pack B at C.jb.*\\[Run C on 4 threads\\]parallel C.jb;$");
  assert_leads(PRODUCT("f64", "[K, N]", "[k, j]"), "", &avx2, "with gemm_f64_6x8.*pack B");
  assert_leads(PRODUCT("f32", "[N, K]", "[j, k]"), "", &avx2, "^[^]]*\\][^[]*pack B[^[]*tensorize");
  assert_leads(PRODUCT("f32", "[N, K]", "[j, k] * 2"), "", &avx2,
               "pack B.*vectorize C(?!.*tensorize)");
  assert_leads(PRODUCT("i32", "[K, N]", "[k, j]"), "", &avx2, "unroll C.*vectorize C.*pack B");
}

static void test_half_made_products(void) {
  static const char *const starts[] = {
      "reorder C k j;split C.j 8 -> jo ji;vectorize C.ji",
      "tile C.i C.j 32 32 -> io jo ii ji;split C.k 4 -> ko ki;reorder C io jo ko ki ii ji",
      "split C.i 8 -> io ii;reorder C j k ii;vectorize C.ii",
      "pack B at root -> Bt",
      "parallel C.i",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
    assert_leads(matmul, starts[i], &avx2, "(tensorize|cache_write) C.*pack B");
  assert_leads(matmul, REGISTER_TILE(12), &avx2, "split C.ii 6.*tensorize C.*pack B");
  assert_leads(matmul, REGISTER_TILE(6), &avx2, "pack B");
}

static void test_bounds(void) {
  assert_leads("kernel k(A: f32[M, M], B: f32[M, N]) -> C {\n  sample M = 256, N = 256\n"
               "  C[i < M, j < N] = sum(k <= i, A[i, k] * B[k, j])\n}\n",
               "", &avx2, "^(?!.*tensorize).*unroll C.ii;vectorize C.ji");
  assert_leads("kernel k(start: i32[M + 1], at: u8[Z], B: f32[256, N]) -> C {\n"
               "  sample M = 256, N = 64, Z = 8192\n  assume 0 <= start <= Z\n"
               "  C[i < M, j < N] = sum(start[i] <= p < start[i + 1], B[at[p], j])\n}\n",
               "", &avx2, "^(?!.*split C.i).*vectorize C.ji");
}

static void test_recomputation(void) {
  assert_leads(smooth, "compute_at T B.y", &avx2, "store_at T root");
  assert_leads(smooth, "inline T", &avx2, "compute_at T root");
  assert_leads(smooth, "compute_at T B.y;parallel B.y", &avx2_of_four, "store_at T B.yo");
  assert_leads(smooth, "compute_at T B.y;store_at T root", &avx2_of_four,
               "store_at T B.yo;parallel B.yo");
}

static void test_stencils(void) {
  static const char blur[] = "kernel k(A: f32[H + 2, W + 2]) -> B {\n"
                             "  sample H = 2000, W = 2000\n"
                             "  T[y < H + 2, x < W] = A[y, x] + A[y, x + 2]\n"
                             "  B[y < H, x < W] = T[y, x] + T[y + 2, x]\n}\n";
  assert_leads(blur, "", &avx2_of_four, "compute_at T B.xo.*unroll T.y.*parallel B.yo;$");
  assert_leads(blur, "reorder B x y;split B.y 8 -> yo yi;vectorize B.yi", &avx2, "vectorize B.xi");
}

static void test_interleaved_channels(void) {
#define PIXELS(value)                                                                              \
  "kernel k(A: u8[H, W + 1, 3], P: u8[3, H, W]) -> B {\n  sample H = 64, W = 1024\n"               \
  "  B[y < H, x < W, c < 3] = " value "\n}\n"
  assert_leads(PIXELS("max(A[y, x, c], A[y, x + 1, c])"), "", &avx2,
               "split B.x 32.*fuse B.xi B.c -> xi;vectorize B.xi");
  assert_leads(PIXELS("P[c, y, x] + A[y, x, 2 - c]"), "", &avx2,
               "split B.x 32.*xo c xi;unroll B.c;vectorize B.xi");
}

static void test_reduction_along_rows(void) {
  assert_leads(row_sums, "", &avx2, "^\\[Vectorize S\\].*rfactor");
}

static TwSchedule *read_kernel(const char *name, bool has_steps) {
  g_autofree char *relative = g_strdup_printf("tests/bench/kernels/%s.tw", name);
  g_autofree char *path = tw_test_path(relative);
  g_autofree char *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_autoptr(TwSchedule) own = tw_test_schedule(text);
  return has_steps
             ? tw_schedule_ref(own)
             : tw_schedule_new(tw_schedule_get_program(own), tw_schedule_get_kernel(own), NULL);
}

static void test_pipelines(void) {
  g_autoptr(TwSchedule) enhance = read_kernel("enhance", false);
  assert_path(enhance, &avx2_of_four,
              "\\[Inline 5 stages\\].*\\[Vectorize 7 stages\\].*reorder result y c.*"
              "\\[Compute 6 stages in the loops of result\\].*store_at luminance result.yo.*"
              "parallel result.yo;$");
  g_autoptr(TwSchedule) attention = read_kernel("attention", false);
  assert_path(attention, &avx512, "tensorize O_sum.*pack K.*tensorize score_sum.*vectorize P");
  g_autoptr(TwSchedule) own = read_kernel("attention", true);
  assert_path(own, &avx2, "^(?=.*compute_at K_packed root)(?=.*vectorize P)");
}

static bool mentions(const char *kernel, const char *words, bool is_first) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = make_schedule(kernel, "");
  TwHints hints = tw_find_hints(arena, schedule, (TwBindings){0}, &avx2, NULL, NULL);
  for (int i = 0; i < hints.count; i++)
    if (strstr(hints.at[i].steps, words))
      return is_first == (i == 0);
  return false;
}

#define OWN_TILE(target)                                                                           \
  "intrinsic mine(a: f32[6, d], b: f32[d, 16]) -> c {\n"                                           \
  "  c[i < 6, j < 16] = sum(k < d, a[i, k] * b[k, j])\n"                                           \
  "  impl " target " {\n    body \"\"\"tile(a, b, c);\"\"\"\n"                                     \
  "    update \"\"\"add_tile(a, b, c);\"\"\"\n  }\n}\n" PRODUCT("f32", "[K, N]", "[k, j]")

static void test_the_users_intrinsics(void) {
  g_assert_true(mentions(OWN_TILE("avx2"), "with mine", true));
  g_assert_true(mentions(OWN_TILE("generic"), "with mine", false));
}

static void test_scatter(void) {
  assert_leads("kernel k(P: u8[H, W]) -> n {\n  sample H = 300, W = 200\n"
               "  n[b < 64] = sum(y < H, x < W, select(i64(P[y, x] >> 2) == b, 1, 0))\n}\n",
               "", &avx2, "^\\[Scatter n\\]scatter n.b;$");
}

static void test_recurrences(void) {
  assert_leads("kernel k(A: f32[n], T: size) -> B {\n  sample T = 64, n = 8000000\n"
               "  U[t < T + 1, i < n] = select(t == 0, A[i],\n"
               "    U[t - 1, max(i - 1, 0)] + U[t - 1, min(i + 1, n - 1)])\n"
               "  B[i < n] = U[T, i]\n}\n",
               "", &avx2,
               "vectorize U.*\\[Tile U in time\\]skew U.io by U.t 1 -> io;tile U.t U.io");
  assert_leads("kernel k(A: i32[m, n]) -> S {\n  sample m = 4000, n = 4000\n"
               "  S[i < m, j < n] = A[i, j] + max(select(i > 0, S[i - 1, j], 0),\n"
               "    select(j > 0, S[i, j - 1], 0))\n}\n",
               "", &avx2_of_four,
               "^\\[Run S on 4 threads\\]tile .*skew S.jo by S.io 1.*parallel S.io;$");
  assert_leads(
      "kernel k(X: f32[T, n], W: f32[n, n]) -> h {\n  sample T = 30, n = 512\n"
      "  h[t < T, i < n] = X[t, i] + select(t > 0, sum(k < n, W[i, k] * h[t - 1, k]), 0)\n}\n",
      "", &avx2, "rfactor h_sum.ki");
}

static void test_recurrences_of_several_stages(void) {
  assert_leads("kernel k(A: f32[m, n], T: size) -> B {\n  sample T = 64, m = 3000, n = 3000\n"
               "  E[t < T + 1, i < m, j < n] = select(t == 0, A[i, j],\n"
               "    E[t - 1, i, j] - H[t - 1, max(i - 1, 0), j])\n"
               "  F[t < T + 1, i < m, j < n] = select(t == 0, A[i, j],\n"
               "    F[t - 1, i, j] - H[t - 1, i, j])\n"
               "  H[t < T + 1, y < m, x < n] = E[t, min(y + 1, m - 1), x] + F[t, y, x]\n"
               "  B[i < m, j < n] = H[T, i, j]\n}\n",
               "", &avx2,
               "^(?!.*inline).*vectorize F.ji.*skew H.y by H.t 1 -> y delay=1;compute_with F.i H.y;"
               "tile E.t E.i[^;]*;compute_with F.ti H.ti");
}

static void test_cancelled(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = make_schedule(matmul, "");
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_cancellable_cancel(cancellable);
  g_assert_cmpint(tw_find_hints(arena, schedule, (TwBindings){0}, &avx2, NULL, cancellable).count,
                  ==, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/hints/products", test_products);
  g_test_add_func("/hints/half-made-products", test_half_made_products);
  g_test_add_func("/hints/recomputation", test_recomputation);
  g_test_add_func("/hints/stencils", test_stencils);
  g_test_add_func("/hints/interleaved-channels", test_interleaved_channels);
  g_test_add_func("/hints/reduction-along-rows", test_reduction_along_rows);
  g_test_add_func("/hints/recurrences-of-several-stages", test_recurrences_of_several_stages);
  g_test_add_func("/hints/pipelines", test_pipelines);
  g_test_add_func("/hints/the-users-intrinsics", test_the_users_intrinsics);
  g_test_add_func("/hints/scatter", test_scatter);
  g_test_add_func("/hints/recurrences", test_recurrences);
  g_test_add_func("/hints/bounds", test_bounds);
  g_test_add_func("/hints/cancelled", test_cancelled);
  return g_test_run();
}
