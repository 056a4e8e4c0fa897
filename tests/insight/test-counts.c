/* Counts, strides, ranges and footprints, against known values. */
#include "core/insight/footprint.h"
#include "core/passes/pipeline.h"
#include "tests/support/support.h"

static const char matmul[] = "kernel k(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = 20, N = 39, K = 11\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                             "}\n";
static const char blur[] = "kernel k(A: f32[H + 2, W]) -> B {\n"
                           "  sample H = 30, W = 21\n"
                           "  T[y < H + 2, x < W] = A[y, x] * 2\n"
                           "  B[y < H, x < W] = T[y, x] + T[y + 1, x] + T[y + 2, x]\n"
                           "}\n";
static const char tiled[] = "tile C.i C.j 6 16 -> io jo ii ji\n"
                            "reorder C jo io k ii ji\n"
                            "pack B at C.jo -> Bp\n"
                            "cache_write C at C.io -> Cw\n";

static TwInsight *study(const char *kernel, const char *steps) {
  g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", kernel, steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  return tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
}

static const TwStoreInsight *find_update(const TwInsight *insight) {
  const TwStoreInsight *store = insight->stores.at;
  while (store->stmt->origin.role != TW_ROLE_UPDATE)
    store++;
  return store;
}

static void test_trips(void) {
  g_autoptr(TwInsight) insight = study(matmul, tiled);
  const TwLoopInsight *inner = tw_insight_find_loop(insight, "C", "ji");
  g_assert_cmpint(inner->trips, ==, 16);
  g_assert_cmpint(inner->last_trips, ==, 7);
  g_assert_cmpfloat(inner->iterations, ==, 20 * 39 * 11);
  g_assert_cmpfloat(tw_insight_find_loop(insight, "C", "io")->iterations, ==, 4 * 3);
  TwFootprint all = tw_insight_measure(insight->arena, insight, NULL, insight->start);
  g_assert_cmpfloat(all.operations, ==, 2 * 20 * 39 * 11);
  g_assert_cmpint(insight->buffers.count, ==, 2);
  g_assert_true(insight->buffers.at[1].buffer == find_update(insight)->stmt->store.buffer);
}

static void test_large_sizes_are_exact(void) {
  g_autoptr(TwInsight) small = study(matmul, "split C.i 100 -> a b\nsplit C.b 6 -> c d\n"
                                             "split C.k 7 -> ko ki\nreorder C ko a c j ki d");
  g_autoptr(TwArena) arena = tw_arena_new();
  TwBindings sizes = tw_list_copy(arena, small->sizes);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value = 100003;
  g_autoptr(TwInsight) large = tw_insight_new(small->nest, sizes);
  g_assert_cmpfloat(find_update(large)->runs, ==, 100003.0 * 100003 * 100003);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value = 0;
  g_autoptr(TwInsight) empty = tw_insight_new(small->nest, sizes);
  g_assert_cmpfloat(tw_insight_measure(arena, empty, NULL, empty->start).operations, ==, 0);
  g_assert_cmpfloat(tw_insight_measure(arena, empty, NULL, empty->start).bytes, ==, 0);
}

/* A loop that only short tiles reach is not measured at a full one. */
static void test_trips_under_a_test(void) {
  g_autofree char *text = g_strconcat(
      matmul, "schedule k {\nsplit C.j 16 -> jo ji\nreorder C k ji\nvectorize C.ji\n}", NULL);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwFunc) func =
      tw_pipeline_lower(schedule, &(TwPassConfig){1, .stop_after = "separate_tiles"}, NULL);
  g_autoptr(TwInsight) insight = tw_insight_new(func, (TwBindings){0});
  g_assert_cmpint(insight->loops.at[insight->loops.count - 1].trips, ==, 7);
}

static void test_strides(void) {
  g_autoptr(TwInsight) plain = study(matmul, "");
  const TwAccessInsight *accesses = find_update(plain)->accesses.at;
  g_assert_cmpint(accesses[0].stride, ==, 0);
  g_assert_cmpint(accesses[1].stride, ==, 1);
  g_assert_cmpint(accesses[2].stride, ==, 39);

  g_autoptr(TwInsight) odd = study("kernel k(A: f32[n], T: f32[256], I: u8[n]) -> B {\n"
                                   " B[i < n] = A[max(i - 1, 0)] + A[n - 1 - i] + T[I[i]]\n}\n",
                                   "");
  accesses = odd->stores.at[0].accesses.at;
  g_assert_cmpint(accesses[0].stride, ==, 1);
  g_assert_cmpint(accesses[1].stride, ==, -1);
  g_assert_false(accesses[2].is_irregular);
  g_assert_true(accesses[3].is_irregular);
}

static void assert_recomputation(const char *steps, double expected) {
  g_autoptr(TwInsight) insight = study(blur, steps);
  g_assert_cmpfloat_with_epsilon(tw_insight_find_stage(insight, "T")->recomputation, expected,
                                 1e-9);
  g_assert_cmpfloat(tw_insight_find_stage(insight, "B")->recomputation, ==, 1);
}

static void test_recomputation(void) {
  assert_recomputation("", 1);
  assert_recomputation("compute_at T B.y", 90.0 / 32);
  assert_recomputation("inline T", 90.0 / 32);
  assert_recomputation("compute_at T B.y\nstore_at T root", 1);
}

static void test_footprint_of_a_tile(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwInsight) insight = study(matmul, tiled);
  const TwLoopInsight *loop = tw_insight_find_loop(insight, "C", "io");
  TwPosition first = tw_position_go_to(arena, insight->start, loop->scope, 0);
  TwFootprint footprint = tw_insight_measure(arena, insight, loop, first);
  g_assert_cmpfloat(footprint.bytes, ==, 4 * (6 * 11 + 11 * 16 + 2 * 6 * 16));
  g_assert_cmpfloat(footprint.operations, ==, 2 * 6 * 16 * 11);
}

/* The canvas also counts the IR after the passes, whose stores have their lanes already. */
static void test_lanes_after_the_passes(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("kernel k(A: f32[n, 4]) -> B {\n B[i < n, j < 4] = i16(A[i, j] * 3)\n}\n"
                       "schedule k {\n vectorize B.j\n}\n");
  g_autoptr(TwFunc) lowered = tw_pipeline_lower(schedule, NULL, NULL);
  g_autoptr(TwInsight) insight = tw_insight_new(lowered, (TwBindings){0});
  g_assert_cmpint(insight->stores.at[0].stmt->store.value->lanes, ==, 4);
  g_assert_cmpint(insight->stores.at[0].lane_bytes, ==, 4);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/insight/trips", test_trips);
  g_test_add_func("/insight/large-sizes-are-exact", test_large_sizes_are_exact);
  g_test_add_func("/insight/trips-under-a-test", test_trips_under_a_test);
  g_test_add_func("/insight/strides", test_strides);
  g_test_add_func("/insight/recomputation", test_recomputation);
  g_test_add_func("/insight/footprint-of-a-tile", test_footprint_of_a_tile);
  g_test_add_func("/insight/lanes-after-the-passes", test_lanes_after_the_passes);
  return g_test_run();
}
