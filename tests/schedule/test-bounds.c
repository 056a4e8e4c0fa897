/* What each step makes of a bounded reduction: its work, its loops and its refusals. */
#include "core/analysis/counts.h"
#include "core/insight/insight.h"
#include "tests/schedule/region-cases.h"

enum {
  SQUARE = SIZE * SIZE,
  HALF = SQUARE / 2,
  TRIANGLE = SIZE * (SIZE + 1) / 2,
  WEDGE = TRIANGLE * SIZE
};

#define TILE "tile C.i C.j 4 8 -> io jo ii ji\nreorder C k ii ji\n"
#define MARKS "unroll C.ii\nvectorize C.ji\n"
#define LANES(stage, loop)                                                                         \
  "split " stage "." loop " 8 -> o t\nrfactor " stage ".t -> Part\nvectorize Part.t\n"

/* clang-format off */
static const TwRegionCase CASES[] = {
  {"lower/plain", "", "Out", TRIANGLE, "for j < i + 1"},
  {"lower/reordered", "reorder Out j i", "Out", TRIANGLE, "for j <= i < n"},
  {"lower/tiles", "tile Out.i Out.j 4 8 -> io jo ii ji", "Out", TRIANGLE, "for jo < "},
  {"lower/peeled", "split Out.j 4 -> o t tail=peel\nunroll Out.t", "Out", TRIANGLE, "min(4, i - 4 * o + 1)"},
  {"lower/asks-to-pad", "split Out.j 4 -> o t tail=pad", "Out", TRIANGLE, "min(4, i - 4 * o + 1)"},
  {"lower/shifted-rows", "split Out.i 5 -> o t tail=shift", "Out", TRIANGLE + 2 * SIZE, "for j < "},
  {"lower/parts", "split Out.j parts=3 -> o t", "Out", TRIANGLE, "for o < "},
  {"lower/lanes", LANES("Out", "j") "compute_at Part Out.i", "Part", TRIANGLE, "for o < (i + Part_i + 8) / 8"},
  {"lower/partial-for-each", "rfactor Out.j -> Part", "Part", TRIANGLE, "once"},
  {"lower/cached-row", "cache_read L at Out.i -> R", "R", TRIANGLE, "< i + 1"},
  {"lower/cached-at-root", "cache_read L at root -> R", "R", TRIANGLE, "< i + 1"},
  {"lower/packed-row", "split Out.j 4 -> o t\npack L at Out.i -> R", "R", SQUARE, "alloc R"},
  {"trmm/registers", TILE MARKS "cache_write C at C.jo -> W\nparallel C.io", "C", WEDGE,
   "unrolled for max(0, k - 4 * io) <= ii"},
  {"trmm/packed", TILE MARKS "pack B at root -> Bp\npack A at C.io -> Ap", "Ap", SQUARE, "alloc Ap"},
  {"trmm/blocks", TILE "split C.k 16 -> ko ki\nreorder C ko io jo ki\n" MARKS "cache_write C at C.jo -> W",
   "C", WEDGE, "if ko == 0"},
  {"trmm/fused", TILE "fuse C.io C.jo -> f\nparallel C.f", "C", WEDGE, "parallel for f"},
  {"trmm/call", "tile C.i C.j 6 16 -> io jo ii ji\nsplit C.k 12 -> ko ki\nreorder C ko ki ii ji\n"
   "tensorize C.ki with gemm_6x16", "C", WEDGE, "gemm_6x16"},
  {"trmm/call-cut", "tile C.i C.j 6 16 -> io jo ii ji\nreorder C k ii ji\ntensorize C.k with gemm_6x16", "C", WEDGE,
   "split the reduction"},
  {"upper/registers", "tile C_sum.i C_sum.j 4 8 -> io jo ii ji\nreorder C_sum k ii ji\nunroll C_sum.ii\n"
   "vectorize C_sum.ji\ncompute_after C C_sum.jo", "C_sum", WEDGE, "for 4 * io + 1 <= k < m"},
  {"upper/blocks", "split C_sum.k 8 -> ko ki\nreorder C_sum i ko j ki\ncache_write C_sum at C_sum.ko -> W\n"
   "compute_after C C_sum.ko", "C_sum", WEDGE, "if ko == (i + 1) / 8"},
  {"symm/shared", "compute_with C_sum2.k C_sum.k", "C_sum2", WEDGE, "for k < m"},
  {"symm/placed", "compute_at C_sum C.i\ncompute_at C_sum2 C.i\nreorder C_sum2 k j", "C_sum2", WEDGE, "<= k < m"},
  {"triangles/outermost", "reorder C k i j", "C", 0.35 * SQUARE * SIZE, "for k <= j < n"},
  {"simplex/reversed", "reorder S k j", "S", 0.18 * SQUARE * SIZE, "for k < i + 1"},
  {"simplex/fused", "fuse S.j S.k -> f", "S", 0.18 * SQUARE * SIZE, "for f < "},
  {"nested/plain", "", "S_sum", 0.18 * SQUARE * SIZE, "for k < j"},
  {"nested/placed", "compute_at S_sum S.j", "S_sum", 0.18 * SQUARE * SIZE, "alloc S_sum: i32[1, 1]"},
  {"window/vectors", "split S.i 8 -> o t\nreorder S j t\nunroll S.j\nvectorize S.t", "S", 3 * SIZE, "unrolled for j < 3"},
  {"clipped/unrolled", "unroll S.j", "S", 3 * SIZE, "unrolled for max(0, i - 1) <= j"},
  {"causal/at-root", "", "S", WEDGE, "for j < i + 1"},
  {"causal/rows", "compute_at P O.i\ncompute_at top O.i\ncompute_at S O.i", "S", WEDGE, "alloc S: i32[1, n]"},
  {"causal/tiles", "split O.i 4 -> o t\ncompute_at P O.o\ncompute_at top O.o\ncompute_at S O.o\n"
   "split S.j 8 -> jo ji\nreorder S jo c i ji\nunroll S.i\nvectorize S.ji", "S", 1.2 * WEDGE, "alloc S: i32[4, n]"},
  {"causal/followed", "compute_after top S.i", "top", TRIANGLE, "j < i + top_i + 1"},
  {"banded/at-root", "", "S", 8 * SQUARE, "j < i + 1"},
  {"banded/rows", "compute_at S O.i", "S", 8 * SQUARE, "alloc S: i32[1, 8]"},
  {"banded/window", "split O.i 4 -> o t\nreorder O j t c\ncache_read V at O.o -> R\nstore_at R root", "R", SQUARE, "% 16"},
  {"ragged/plain", "", "mean_sum", HALF, "let k_high = i64(length[r])"},
  {"ragged/reordered", "reorder mean_sum k r", "mean_sum", HALF, "if k < k_high"},
  {"ragged/lanes", LANES("mean_sum", "k") "compute_at E Part.o", "E", HALF, "(k_high + 7) / 8"},
  {"ragged/producer", "compute_at E mean_sum.r", "E", SQUARE, "alloc E: i32[1, n]"},
  {"ragged/cached-terms", "split mean_sum.k 4 -> o t\ncache_write mean_sum at mean_sum.o -> W", "mean_sum", HALF,
   "mean_sum.o runs over the widest range"},
  {"ragged/cached-lengths", "split mean_sum.r 4 -> o t\ncache_read length at mean_sum.o -> R", "R", SIZE, "let k_high = i64(R[t])"},
  {"masked/tiles", "split T.i 4 -> o t\nreorder T j t\nvectorize T.t", "T", 0.8 * WEDGE, "4 * o + 4"},
  {"segments/lanes", LANES("S", "p") "compute_at Part S.i\nparallel S.i\ninline P", "Part", SIZE, "p_low / 8 <= o"},
  {"segments/producer", "compute_at P S.i", "P", SQUARE, "All of P is computed again"},
  {"segments/packed", "split S.p 4 -> o t\npack P at root -> R", "R", SIZE, "R[o, t]"},
  {"segments/prefetched", "split S.p 4 -> o t\nprefetch P at S.o", "S", SIZE, "prefetch"},
  {"sparse/registers", "split C.j 8 -> o t\nreorder C o p t\nvectorize C.t\ncache_write C at C.o -> W", "C", SQUARE,
   "for p_low <= p < "},
  {"counted/placed", "compute_at count S.r", "S", 16 * SIZE, "min(count[0], "},
  {"computed/inlined", "inline length\ncompute_with T.r S.r", "T", HALF, "raw[r]"},
  {"computed/late", "split S.r 4 -> o t\nreorder S k t\ncache_read length at S.k -> R", "S", HALF, "let k_high = R[t]"},
  {"ragged_halo/placed", "compute_at S T.i", "T", SIZE, "let k_high"},
  {"capped/reordered", "reorder S k i", "S", 64 * SIZE, "for k < 128"},
  {"picked/row", "compute_at S T.y", "S", SQUARE, "let i_row"},
  {"picked/tile", "split T.y 4 -> o t\ncompute_at S T.o", "S", SQUARE, "alloc S: i32[4]"},
  {"picked_ragged/rows", "compute_at S T.y", "S", SQUARE, "alloc S: i32[2]"},
  {"groups/plain", "", "S", SIZE, "for i_low <= i"},
  {"groups/factored", "split S.i 2 -> o t\nrfactor S.t -> Part", "Part", SIZE, "let p_low"},
};

static const char *const REFUSALS[][3] = {
  {"lower", "unroll Out.j", "constant bound i + 1"},
  {"lower", "split Out.j 4 -> o t tail=shift", "overlap twice"},
  {"ragged", "compute_at E mean_sum.k\nstore_at E root", "E stored outside data decides"},
  {"ragged", "pack length at root -> R", "pack bounds cache_read"},
  {"shown", "compute_at E S.k", "E output"},
  {"segments", "prefetch X at P.p\nprefetch P at S.i", "data decides P S.i"},
  {"counted", "reorder S k r", "S.k nothing limits min()"},
  {"counted", "rfactor S.k -> Part", "nothing limits inner loop"},
  {"counted", "pack X at root -> R", "nothing limits"},
  {"counted", "compute_after S count.r", "count"},
  {"computed", "compute_with T.k S.k", "data cannot share"},
  {"sparse", "pack B at root -> R", "data test cannot repeat"},
  {"tallied", "scatter S.b", "bounds k depend"},
  {"tallied", "split S.q 2 -> o t\nrfactor S.t -> Part\nscatter Part.b", "bounds Part depend"},
};
/* clang-format on */

static void test_refusals(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(REFUSALS); i++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TwSchedule) schedule = tw_try_region_steps(REFUSALS[i][0], REFUSALS[i][1], &error);
    g_test_message("%s: %s", REFUSALS[i][1], error ? error->message : "accepted");
    tw_test_assert_error(error, 0, REFUSALS[i][2]);
  }
}

/* Every size has its sample, 64. */
static void test_counts(void) {
  static const struct {
    const char *kernel, *steps, *stage;
    double points;
  } COUNTS[] = {
      {"lower", "", "Out", 2080},     {"trmm", TILE, "C", 2080 * 64},
      {"simplex", "", "S", 45760},    {"clipped", "", "S", 190},
      {"causal", "", "S", 2080 * 64}, {"ragged", "", "mean_sum", 64 * 32},
      {"sparse", "", "C", 64 * 64},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(COUNTS); i++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(TwSchedule) schedule = tw_try_region_steps(COUNTS[i].kernel, COUNTS[i].steps, NULL);
    const TwKernel *kernel = tw_schedule_get_kernel(schedule);
    int position = 0;
    while (!g_str_equal(kernel->stages.at[position]->tensor->name, COUNTS[i].stage))
      position++;
    g_assert_cmpfloat_with_epsilon(
        tw_stage_count_points(kernel->stages.at[position],
                              tw_kernel_list_needed(arena, kernel)[position], kernel->samples),
        COUNTS[i].points, COUNTS[i].points / 200);
    g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
    double runs = 0;
    for (int j = 0; j < insight->stores.count; j++) {
      TwOrigin origin = insight->stores.at[j].stmt->origin;
      if (origin.role == TW_ROLE_UPDATE && g_str_equal(origin.stage, COUNTS[i].stage))
        runs += insight->stores.at[j].runs;
    }
    g_assert_cmpfloat_with_epsilon(runs, COUNTS[i].points, COUNTS[i].points / 200);
    g_assert_cmpfloat(tw_insight_find_stage(insight, COUNTS[i].stage)->recomputation, <, 1.01);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_autoptr(TwProgram) program = tw_add_region_cases(
      "/schedule/bounds/", "tests/schedule/bounds.tw", CASES, G_N_ELEMENTS(CASES));
  g_test_add_func("/schedule/bounds/refusals", test_refusals);
  g_test_add_func("/schedule/bounds/counts", test_counts);
  return g_test_run();
}
