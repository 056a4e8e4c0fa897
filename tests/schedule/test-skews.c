/* The nests that a skew gives, and which steps the dependences of a recurrence allow. */
#include "core/ir/walk.h"
#include "tests/schedule/region-cases.h"

#define ROWS(count) ((count)*SIZE * SIZE)
#define FRONT(stage) "skew " stage ".j by " stage ".i 1 -> w\nreorder " stage " w i\n"
#define TILES(factor) "skew B.j by B.i " #factor " -> w\ntile B.i B.w 4 8 -> io wo ii wi\n"

/* clang-format off */
static const TwRegionCase CASES[] = {
  {"plain/in-order", "skew B.j by B.i 3 -> w", "B", ROWS(1), "for 3 * i <= w < N + 3 * i"},
  {"plain/diagonals", FRONT("B"), "B", ROWS(1), "for max(0, w - N + 1) <= i < min(M, w + 1)"},
  {"plain/by-an-inner-loop", "skew B.i by B.j 2 -> w", "B", ROWS(1), "B[w - 2 * j, j]"},
  {"plain/backwards", TILES(-1) "vectorize B.wi\nunroll B.ii", "B", ROWS(1), "vectorized for max(0,"},
  {"plain/twice", FRONT("B") "skew B.i by B.w 1 -> v\nreorder B v w", "B", ROWS(1), "for v <"},
  {"plain/fused-again", "skew B.j by B.i 2 -> w\nfuse B.i B.w -> f", "B", ROWS(1), "for f < M * N"},
  {"plain/tails", "skew B.j by B.i 1 -> w\nsplit B.i 5 -> o t tail=shift\nparallel B.w", "B", ROWS(1),
   "for t < min(5,"},
  {"plain/producer", TILES(2) "compute_at P B.wo", "P", ROWS(2), "alloc P: i32[4, 14]"},
  {"plain/write-cache", TILES(1) "cache_write B at B.wo -> W", "W", ROWS(1), "alloc W: i32[4, 11]"},
  {"plain/pack", TILES(1) "pack P at B.wo -> R", "R", ROWS(1), "alloc R: i32[4, 8]"},
  {"plain/pack-loses-a-skew", "pack P at root -> R\nskew R.j by R.i 1 -> w\ncompute_at R B.i", "R", ROWS(1),
   "alloc R: i32[N]"},
  {"pair/epilogue", FRONT("B") "compute_after C B.w", "C", ROWS(1), "C["},
  {"product/wavefront", FRONT("C") "reorder C k i", "C", ROWS(SIZE), "C[i, w - i] = 0"},
  {"product/packed", FRONT("C") "pack B at root -> R", "R", ROWS(1), "alloc R: i32[N, K]"},
  {"plain/packed-diagonals", FRONT("B") "pack P at root -> R", "R", ROWS(1), "R[w, i]"},
  {"total/factored", FRONT("S") "rfactor S.w -> P\nparallel P.w", "P", ROWS(1), "alloc P:"},
  {"distance/wavefront", FRONT("D") "parallel D.i", "D", ROWS(1), "parallel for max(0,"},
  {"gaps/shared", FRONT("H") "split E.i 4 -> o v\nvectorize F.v", "F", ROWS(1), "vectorized for max(0,"},
  {"jacobi/tiles-in-time", "skew U.i by U.t 1 -> w\ntile U.t U.w 4 8 -> to wo ti wi\nvectorize U.wi", "U",
   ROWS(1) + SIZE, "alloc U: i32[2, n]"},
  {"seidel/fronts", "skew U.j by U.i 2 -> w\nreorder U w i\nparallel U.i", "U", ROWS(SIZE + 1),
   "alloc U: i32[1, n, n]"},
  {"plain/delayed", "skew B.j by B.i -1 -> w delay=3\ntile B.i B.w 4 8 -> io wo ii wi\ncache_write B at B.wo -> W", "W",
   ROWS(1), "alloc W: i32[4, 11]"},
  {"upwards/reversed", "skew S.x by S.y 3 -> w\nreorder S w y", "S", ROWS(1), "for w <"},
  {"table/front-of-tiles", "tile S.y S.x 4 8 -> yo xo yi xi\nskew S.xo by S.yo 1 -> w\nreorder S w yo\n"
   "parallel S.yo", "S", ROWS(1), "parallel for max(0,"},
};

/* The name, the steps, words of the refusal, and its last fix if there is one. */
static const char *const REFUSALS[][4] = {
  {"plain/no-factor", "skew B.j by B.i 0 -> w", "whole number other than 0"},
  {"plain/no-delay", "skew B.j by B.i 1 -> w delay=-1", "whole number from 1"},
  {"plain/itself", "skew B.j by B.j 1 -> w", "two different loops"},
  {"plain/gone", FRONT("B") "unroll B.j", "step 1 skewed B.j into w"},
  {"plain/steep", "skew B.j by B.i 65536 -> j\nskew B.i by B.j 65536 -> i\nskew B.j by B.i 65536 -> j",
   "limit 2^40"},
  {"product/kinds", "skew C.k by C.i 1 -> w", "C.k reduction C.i own kind"},
  {"distance/threads", "parallel D.j", "D.j at once D[1, 1] reads D[1, 0] m = 2, n = 2",
   "skew D.j by D.i 1 -> w\nreorder D w i\nparallel D.i"},
  {"distance/long-lanes", "vectorize D.j", "constant bound",
   "skew D.j by D.i 1 -> w\nreorder D w i\nsplit D.i 8 -> io i\nvectorize D.i"},
  {"distance/lanes", "split D.j 4 -> o v\nvectorize D.v", "D.v at once"},
  {"jacobi/tiles", "tile U.t U.i 4 8 -> to io ti ii", "U[1, 7] reads U[0, 8] (to = 0, io = 1,",
   "skew U.i by U.t 1 -> i\ntile U.t U.i 4 8 -> to io ti ii"},
  {"seidel/fronts", "parallel U.i", "U.i at once", "skew U.j by U.i 2 -> w\nreorder U w i\nparallel U.i"},
  {"upwards/interchange", "reorder S x y", "S[0, 3] reads S[1, 0]", "skew S.x by S.y 3 -> x\nreorder S x y"},
  {"table/fused", "fuse S.y S.x -> f\nparallel S.f", "S[0, 1] (f = 1) reads S[0, 0]"},
  {"paths/no-skew-helps", "reorder P i k", "P[2, 0, 0] reads P[1, 1, 0]"},
  {"ring/wraps", "reorder U i t", "computed: U[1, 0] reads U[0, 1] n = 2, T = 1"},
  {"shuffled/data", "reorder U i t", "for some data"},
};

/* Steps that an index which is not affine, or a bound with many cases, must not forbid. */
static const char *const ACCEPTED[][2] = {
  {"table/fused", "fuse S.y S.x -> f\nsplit S.f 4 -> o t\nunroll S.t"},
  {"table/parts", "split S.x parts=3 -> o t\nreorder S o y"},
  {"paths/fused-parts", "fuse P.i P.j -> f\nsplit P.f parts=4 -> o t\nparallel P.o"},
  {"knapsack/tiles", "tile K.i K.c 4 8 -> io co ii ci"},
  {"shuffled/threads", "parallel U.i"},
  {"substitution/intricate-hull", "cache_read S at S.i -> T1\ncache_read T1 at S.i -> T2\n"
   "split S_sum.q 3 -> o t\nskew S_sum.t by S_sum.o 1 -> w\ntile S_sum.o S_sum.w 2 4 -> a b c e\n"
   "compute_at T2 S_sum.b"},
  {"clamped/many-implied-bounds", "split V.t parts=2 -> o t tail=shift\nskew U.j by U.i 2 -> w delay=4\n"
   "reorder U w i\ncompute_at V Out.j"},
  {"halving/many-pieces", "compute_at S Out.i\nsplit S.l 4 -> o v\nfuse S.j S.o -> f\nskew S.v by S.f -1 -> w"},
  {"mirrored/one-choice-in-many-bounds", "skew S.j by S.i 1 -> w\ntile S.i S.w 4 4 -> a b c e\n"
   "compute_at S Out.i"},
};
/* clang-format on */

static void test_refusal(const void *data) {
  const char *const *test = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = tw_try_region_steps(test[0], test[1], &error);
  g_assert_null(schedule);
  tw_test_assert_error(error, 0, test[2]);
  int count = tw_error_count_fixes(error);
  g_autofree char *fix = count ? g_strjoinv("\n", tw_error_get_fix(error, count - 1)->steps) : NULL;
  g_assert_cmpstr(fix, ==, test[3]);
}

static void test_accepted(const void *data) {
  const char *const *test = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = tw_try_region_steps(test[0], test[1], &error);
  tw_test_assert_no_error(error);
}

static void test_no_guards(const void *data) {
  const TwRegionCase *test = data;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = tw_try_region_steps(test->name, test->steps, NULL);
  g_assert_cmpint(tw_stmt_list(arena, tw_schedule_get_nest(schedule)->body, TW_STMT_IF).count, ==,
                  0);
}

/* With one dependence of distance (a, b), a skew by f gives (a, b + f * a). That alone says which
 * orders and marks are legal. */
static void judge_distance(int a, int b) {
  g_autofree char *text = g_strdup_printf("kernel k(A: i32[M, N]) -> S {\n"
                                          "  S[i < M, j < N] = A[i, j] + select(i >= %d and 0 <= j "
                                          "- (%d) < N, S[i - %d, j - (%d)], 0)\n}\n",
                                          a, b, a, b);
  g_autoptr(TwSchedule) plain = tw_test_schedule(text);
  for (int factor = -1; factor <= 2; factor += 1 + (factor == -1)) {
    g_autofree char *line = g_strdup_printf("skew S.j by S.i %d -> w", factor);
    g_autoptr(TwSchedule) skewed = tw_schedule_apply(plain, line, NULL, NULL);
    int along = b + factor * a;
    TwDependences dependences = tw_schedule_get_dependences(skewed);
    g_assert_cmpint(dependences.count, ==, 1);
    g_assert_cmpint(dependences.at->carrier, ==, a == 0);
    g_assert_cmpint(dependences.at->in_loops.at[1].low, ==, along);
    g_assert_cmpint(dependences.at->in_loops.at[1].high, ==, along);
    g_assert_cmpint(dependences.at->in_elements.at[1].low, ==, b);
    const struct {
      const char *steps;
      bool is_legal;
    } trials[] = {{"parallel S.i", a == 0},
                  {"parallel S.w", a > 0},
                  {"reorder S w i", along >= 0},
                  {"reorder S w i\nparallel S.w", along == 0},
                  {"reorder S w i\nparallel S.i", along > 0},
                  {"tile S.i S.w 4 4 -> io wo ii wi", along >= 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(trials); i++) {
      g_autoptr(TwSchedule) next = tw_schedule_apply_text(skewed, trials[i].steps, NULL);
      if ((next != NULL) != trials[i].is_legal)
        g_test_fail_printf("distance (%d, %d): %s, then %s", a, b, line, trials[i].steps);
    }
  }
}

static void test_distances(void) {
  for (int a = 0; a <= 2; a++)
    for (int b = a == 0 ? 1 : -3; b <= 2; b++)
      judge_distance(a, b);
}

static void test_conflict(void) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = tw_try_region_steps("jacobi", "reorder U i t", &error);
  const TwConflict *conflict = tw_error_get_detail(error, TW_DETAIL_CONFLICT);
  g_assert_true(conflict->has_example && !conflict->is_race && !conflict->rests_on_data);
  g_assert_true(tw_place_equal(conflict->loop, tw_loop("U", "i")));
  const int64_t expected[][2] = {{1, 1}, {1, 1}, {0, 2}, {2, 0}};
  const TwIndexValues found[] = {conflict->read.element, conflict->read.values,
                                 conflict->write.element, conflict->write.values};
  for (size_t i = 0; i < G_N_ELEMENTS(found); i++)
    g_assert_cmpmem(found[i].at, found[i].count * sizeof(int64_t), expected[i], sizeof expected[i]);
}

static void add_test(const char *kind, const char *name, const void *data, GTestDataFunc run) {
  g_autofree char *path = g_strconcat("/skews/", kind, "/", name, NULL);
  g_test_add_data_func(path, data, run);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_autoptr(TwProgram) kernels =
      tw_add_region_cases("/skews/", "tests/schedule/skews.tw", CASES, G_N_ELEMENTS(CASES));
  for (size_t i = 0; kernels && i < G_N_ELEMENTS(CASES); i++)
    add_test("no-guards", CASES[i].name, &CASES[i], test_no_guards);
  for (size_t i = 0; kernels && i < G_N_ELEMENTS(REFUSALS); i++)
    add_test("refused", REFUSALS[i][0], REFUSALS[i], test_refusal);
  for (size_t i = 0; kernels && i < G_N_ELEMENTS(ACCEPTED); i++)
    add_test("accepted", ACCEPTED[i][0], ACCEPTED[i], test_accepted);
  g_test_add_func("/skews/distances", test_distances);
  g_test_add_func("/skews/conflict", test_conflict);
  return g_test_run();
}
