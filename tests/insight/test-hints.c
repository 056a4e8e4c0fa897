/* The cost model and the hints, for a machine that is the same everywhere. */
#include "core/autoschedule/hints.h"
#include "core/insight/cost.h"
#include "tests/support/support.h"

static const TwMachine machine = {{32 << 10, 512 << 10, 8 << 20}, 64, 32, 16, 4};

static const char matmul[] = "kernel k(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = 768, N = 768, K = 768\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                             "}\n";
static const char smooth[] = "kernel k(A: f32[H + 2, W]) -> B {\n"
                             "  sample H = 512, W = 512\n"
                             "  T[y < H + 2, x < W] = exp(A[y, x])\n"
                             "  B[y < H, x < W] = T[y, x] + T[y + 1, x] + T[y + 2, x]\n"
                             "}\n";
static const char row_sums[] = "kernel k(A: f32[M, N]) -> S {\n"
                               "  sample M = 8, N = 8192\n"
                               "  S[i < M] = sum(j < N, A[i, j])\n"
                               "}\n";

#define REGISTER_TILE(rows)                                                                        \
  "tile C.i C.j " #rows " 16 -> io jo ii ji\nreorder C jo io k ii ji\n"                            \
  "vectorize C.ji\nunroll C.ii\n"

static TwSchedule *make_schedule(const char *kernel, const char *steps) {
  g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", kernel, steps);
  return tw_test_schedule(text);
}

static TwCost estimate(const char *kernel, const char *steps) {
  g_autoptr(TwSchedule) schedule = make_schedule(kernel, steps);
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
  return tw_insight_estimate_cost(insight, &machine);
}

static void test_ranking(void) {
  static const char *const slowest_first[] = {
      "",
      "reorder C i k j",
      "reorder C i k j\nsplit C.j 8 -> jo ji\nvectorize C.ji",
      REGISTER_TILE(6),
      REGISTER_TILE(6) "parallel C.jo",
  };
  for (size_t i = 1; i < G_N_ELEMENTS(slowest_first); i++)
    g_assert_cmpfloat(estimate(matmul, slowest_first[i]).cycles, <,
                      estimate(matmul, slowest_first[i - 1]).cycles);
}

static void test_short_tiles_cost_little(void) {
  static const char uneven[] = "kernel k(A: f32[M, K], B: f32[K, N]) -> C {\n"
                               "  sample M = 770, N = 768, K = 768\n"
                               "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                               "}\n";
  double even = estimate(matmul, REGISTER_TILE(6)).cycles;
  g_assert_cmpfloat(estimate(uneven, REGISTER_TILE(6)).cycles, <, 1.1 * even);
  const char *called = "tile C.i C.j 6 16 -> io jo ii ji\nreorder C jo io k ii ji\n"
                       "tensorize C.k with gemm_6x16";
  g_assert_cmpfloat(estimate(uneven, called).cycles, <, 1.1 * even);
}

static void test_traffic(void) {
  const double matrix = 768 * 768 * 4;
  TwCost rows = estimate(matmul, "reorder C i k j");
  /* All of B passes through L2 for each row. */
  g_assert_cmpfloat_with_epsilon(rows.traffic[1] / matrix, 770, 1.5);
  TwCost panels = estimate(matmul, REGISTER_TILE(6));
  g_assert_cmpfloat(panels.traffic[1], ==, (768.0 / 16 + 2) * matrix);
}

static const TwHint *find_hint(TwArena *arena, const TwSchedule *schedule, TwHintKind kind) {
  TwHints hints = tw_find_hints(arena, schedule, (TwBindings){0}, &machine, NULL);
  for (int i = 0; i < hints.count; i++)
    if (hints.at[i].kind == kind)
      return &hints.at[i];
  return NULL;
}

/* The hint is given, its steps apply, and they cure what it was about. */
static void assert_cured(const char *kernel, const char *steps, TwHintKind kind, const char *verb) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = make_schedule(kernel, steps);
  const TwHint *hint = find_hint(arena, schedule, kind);
  g_assert_nonnull(hint);
  g_test_message("%s: %s", hint->title, hint->steps);
  g_assert_nonnull(strstr(hint->steps, verb));
  g_autoptr(TwSchedule) better = tw_schedule_apply_text(schedule, hint->steps, NULL);
  g_assert_nonnull(better);
  const TwHint *again = find_hint(arena, better, kind);
  g_assert_true(!again || !g_str_equal(again->stage, hint->stage));
}

static void test_each_kind(void) {
  assert_cured(matmul, "", TW_HINT_STRIDED, "reorder C k j");
  assert_cured(matmul, "reorder C i k j", TW_HINT_SCALAR, "vectorize");
  assert_cured(row_sums, "", TW_HINT_SCALAR, "rfactor");
  assert_cured(matmul, REGISTER_TILE(12), TW_HINT_SPILL, "split C.");
  assert_cured(smooth, "compute_at T B.y", TW_HINT_RECOMPUTED, "store_at T root");
  assert_cured(smooth, "inline T", TW_HINT_RECOMPUTED, "compute_at T root");
  assert_cured(matmul, REGISTER_TILE(6), TW_HINT_IDLE_CORES, "parallel C.jo");
}

static void test_good_schedule_has_none(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = make_schedule(matmul, REGISTER_TILE(6) "parallel C.jo");
  g_assert_cmpint(tw_find_hints(arena, schedule, (TwBindings){0}, &machine, NULL).count, ==, 0);
}

static void test_machine(void) {
  g_autofree char *fits = tw_machine_describe_bytes(&machine, 64 << 10);
  g_assert_true(g_str_has_suffix(fits, "KiB, fits L2"));
  g_assert_cmpint(tw_machine_find_level(&machine, 1e9), ==, TW_CACHE_LEVELS);
  g_assert_cmpint(tw_machine_from_host(tw_host_get_local(), "avx512").vector_bytes, ==, 64);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/hints/ranking", test_ranking);
  g_test_add_func("/hints/short-tiles-cost-little", test_short_tiles_cost_little);
  g_test_add_func("/hints/traffic", test_traffic);
  g_test_add_func("/hints/each-kind", test_each_kind);
  g_test_add_func("/hints/good-schedule-has-none", test_good_schedule_has_none);
  g_test_add_func("/hints/machine", test_machine);
  return g_test_run();
}
