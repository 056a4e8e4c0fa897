/* The cost model, for a machine that is the same everywhere. */
#include "core/insight/cost.h"
#include "tests/support/support.h"

static const TwMachine machine = {{32 << 10, 512 << 10, 8 << 20}, 64, 32, 16, 4};

static const char matmul[] = "kernel k(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = 768, N = 768, K = 768\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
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

static void test_columns_are_slower_than_packs(void) {
  g_assert_cmpfloat(estimate(matmul, REGISTER_TILE(6) "pack B at C.jo -> P\nvectorize P.ji").cycles,
                    <, estimate(matmul, REGISTER_TILE(6)).cycles);
}

static void test_an_intrinsic_orders_its_own_loops(void) {
  const char *tile = "tile C.i C.j 6 16 -> io jo ii ji\n";
  g_autofree char *deepest = g_strconcat(tile, "tensorize C.ii with gemm_6x16", NULL);
  g_autofree char *outermost =
      g_strconcat(tile, "reorder C k ii ji\ntensorize C.k with gemm_6x16", NULL);
  g_assert_cmpfloat_with_epsilon(
      estimate(matmul, deepest).cycles / estimate(matmul, outermost).cycles, 1, 0.05);
}

static void test_a_sum_that_starts_anew_waits_for_nothing(void) {
  static const char window[] = "kernel k(A: f32[n + 2]) -> B {\n  sample n = 4096\n"
                               "  S[i < n] = sum(r < 3, A[i + r])\n  B[i < n] = S[i] * 2\n}\n";
  const char *steps = "split B.i 8 -> io ii\nvectorize B.ii\nsplit S.i 8 -> io ii\n"
                      "reorder S r ii\nvectorize S.ii\nunroll S.r\n";
  g_autofree char *inside = g_strconcat(steps, "compute_at S B.io", NULL);
  g_assert_cmpfloat(estimate(window, inside).cycles, <=, estimate(window, steps).cycles);
}

static void test_machine(void) {
  g_autofree char *fits = tw_machine_describe_bytes(&machine, 64 << 10);
  g_assert_true(g_str_has_suffix(fits, "KiB, fits L2"));
  g_assert_cmpint(tw_machine_find_level(&machine, 1e9), ==, TW_CACHE_LEVELS);
  g_assert_cmpint(tw_machine_from_host(tw_host_get_local(), "avx512").vector_bytes, ==, 64);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/cost/ranking", test_ranking);
  g_test_add_func("/cost/short-tiles-cost-little", test_short_tiles_cost_little);
  g_test_add_func("/cost/traffic", test_traffic);
  g_test_add_func("/cost/columns-and-packs", test_columns_are_slower_than_packs);
  g_test_add_func("/cost/order-in-an-intrinsic", test_an_intrinsic_orders_its_own_loops);
  g_test_add_func("/cost/new-sums", test_a_sum_that_starts_anew_waits_for_nothing);
  g_test_add_func("/cost/machine", test_machine);
  return g_test_run();
}
