/* The model of the caches, on runs whose reads can be counted by hand. */
#include "core/insight/caches.h"
#include "tests/support/support.h"

/* 16, 128 and 1024 lines of 16 floats. */
static const TwMachine machine = {{1 << 10, 8 << 10, 64 << 10}, 64, 32, 16, 1};

static TwCacheUse simulate_on(const TwMachine *on, const char *kernel, const char *steps) {
  g_autofree char *text = g_strdup_printf("kernel k%s\n}\nschedule k {\n%s\n}\n", kernel, steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
  TwCacheUse use;
  g_assert_true(tw_simulate_caches(insight, on, NULL, &use));
  return use;
}

static TwCacheUse simulate(const char *kernel, const char *steps) {
  return simulate_on(&machine, kernel, steps);
}

static void assert_reads(TwCacheUse use, double l1, double l2, double l3, double memory) {
  const double expected[] = {l1, l2, l3, memory};
  g_assert_false(use.is_sampled);
  for (int level = 0; level < TW_MEMORY_LEVELS; level++)
    g_assert_cmpfloat_with_epsilon(use.reads * use.shares[level], expected[level], 1e-6);
}

#define DOUBLING(n) "(A: f32[" #n "]) -> B {\n  B[i < " #n "] = 2 * A[i]"
#define VECTORS "split B.i 8 -> io ii\nvectorize B.ii"

static void test_a_stream_comes_from_the_level_that_holds_it(void) {
  assert_reads(simulate(DOUBLING(64), ""), 64, 0, 0, 0);
  assert_reads(simulate(DOUBLING(512), ""), 480, 32, 0, 0);
  assert_reads(simulate(DOUBLING(4096), ""), 3840, 0, 256, 0);
  TwCacheUse use = simulate(DOUBLING(16384), VECTORS);
  assert_reads(use, 1024, 0, 0, 1024);
  g_assert_cmpfloat(use.bytes[0], ==, 4 * 16384);
  g_assert_cmpfloat(use.bytes[TW_CACHE_LEVELS], ==, 2 * 4 * 16384);
}

/* A column of 12 lines would fit L1, but rows of an even number of lines use one of its two sets.
 */
static void test_lines_conflict(void) {
#define COLUMNS(width) "(A: f32[12, " #width "]) -> S {\n  S[j < 16] = sum(i < 12, A[i, j])"
  TwCacheUse even = simulate(COLUMNS(32), ""), odd = simulate(COLUMNS(48), "");
  g_assert_cmpfloat_with_epsilon(even.reads * even.shares[1], 16 * 12, 1e-6);
  g_assert_cmpfloat(odd.shares[1], ==, 0);
}

#define MATMUL(m, n, k)                                                                            \
  "(A: f32[" #m ", " #k "], B: f32[" #k ", " #n "]) -> C {\n"                                      \
  "  C[i < " #m ", j < " #n "] = sum(k < " #k ", A[i, k] * B[k, j])"

static void test_registers_are_not_read(void) {
  /* In each trip of k, a tile loads an element for each row and a vector for each 8 columns. */
  const char *tile = "reorder C k i j\nunroll C.i\nvectorize C.j";
  g_assert_cmpfloat(simulate(MATMUL(6, 16, 100), tile).reads, ==, 100 * (6 + 2) + 12);
  g_assert_cmpfloat(simulate(MATMUL(6, 64, 100), tile).reads, ==, 4 * (100 * (6 + 2) + 12));
  TwCacheUse called = simulate(MATMUL(6, 64, 100), "reorder C k i j\ntensorize C.k with gemm_6x64");
  g_assert_cmpfloat_with_epsilon(called.reads, 4 * 100 * (6 + 2), 49);
}

static void test_unrolled_copies_share_reads(void) {
  static const char rows[] = "(A: f32[6, 8]) -> B {\n"
                             "  B[y < 4, x < 8] = A[y, x] + A[y + 1, x] + A[y + 2, x]";
  g_assert_cmpfloat(simulate(rows, "vectorize B.x").reads, ==, 12);
  g_assert_cmpfloat(simulate(rows, "vectorize B.x\nunroll B.y").reads, ==, 6);
}

/* Each line of B comes from memory once for each row, since the trips that are left out count. */
static void test_a_long_run_is_sampled(void) {
  TwCacheUse use = simulate(MATMUL(1000, 64, 40000), "reorder C i k j");
  g_assert_true(use.is_sampled);
  g_assert_cmpfloat_with_epsilon(use.reads / (1000 * 40000.0 * (2 * 64 + 1)), 1, 1e-3);
  g_assert_cmpfloat_with_epsilon(use.shares[TW_CACHE_LEVELS], (4 + 1 / 16.0) / (2 * 64 + 1), 1e-3);
}

/* Not even two trips of j can be afforded. A column of B beyond the caches comes from memory every
 * time, and one that a cache holds comes from there for one column in 16. */
static void test_a_vast_run(void) {
  TwMachine large = {{32 << 10, 512 << 10, 32 << 20}, 64, 32, 16, 1};
  TwCacheUse use = simulate_on(&large, MATMUL(100000000, 100000000, 100000000), "");
  g_assert_cmpfloat_with_epsilon(use.shares[TW_CACHE_LEVELS], (1 + 1 / 16.0) / 2, 0.005);
  use = simulate_on(&large, MATMUL(100016, 100016, 100016), "");
  g_assert_cmpfloat_with_epsilon(use.shares[TW_CACHE_LEVELS], 1 / 32.0, 0.005);
}

static void test_cancel(void) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule("kernel k" MATMUL(900, 900, 900) "\n}\n");
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_cancellable_cancel(cancellable);
  TwCacheUse use;
  g_assert_false(tw_simulate_caches(insight, &machine, cancellable, &use));
}

static void test_ways(void) {
  TwMachine other = {{48 << 10, 1280 << 10, 30 << 20}, .line_bytes = 64};
  g_assert_cmpint(tw_count_cache_ways(&other, 0), ==, 12);
  g_assert_cmpint(tw_count_cache_ways(&other, 1), ==, 10);
  g_assert_cmpint(tw_count_cache_ways(&other, 2), ==, 15);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/caches/streams", test_a_stream_comes_from_the_level_that_holds_it);
  g_test_add_func("/caches/lines-conflict", test_lines_conflict);
  g_test_add_func("/caches/registers-are-not-read", test_registers_are_not_read);
  g_test_add_func("/caches/unrolled-copies-share-reads", test_unrolled_copies_share_reads);
  g_test_add_func("/caches/a-long-run-is-sampled", test_a_long_run_is_sampled);
  g_test_add_func("/caches/a-vast-run", test_a_vast_run);
  g_test_add_func("/caches/cancel", test_cancel);
  g_test_add_func("/caches/ways", test_ways);
  return g_test_run();
}
