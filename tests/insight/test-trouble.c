/* What is marked as wrong, for a machine that is the same everywhere. */
#include "core/insight/gathers.h"
#include "core/insight/trouble.h"
#include "core/ir/walk.h"
#include "core/passes/pipeline.h"
#include "tests/support/support.h"

static const TwMachine machine = {{32 << 10, 512 << 10, 8 << 20}, 64, 32, 16, 1};

static const char matmul[] = "(A: f32[384, 2048], B: f32[2048, 256]) -> D {\n"
                             "  C[i < 384, j < 256] = sum(k < 2048, A[i, k] * B[k, j])\n"
                             "  D[i < 384, j < 256] = max(C[i, j], 0)";
static const char smooth[] = "(A: f32[514, 512]) -> B {\n"
                             "  T[y < 514, x < 512] = sqrt(A[y, x] * A[y, x] + 1)\n"
                             "  B[y < 512, x < 512] = T[y, x] + T[y + 1, x] + T[y + 2, x]";
#define ROWS "split B.x 8 -> xo xi\nvectorize B.xi\n"
#define BOTH_ROWS ROWS "split T.x 8 -> xo xi\nvectorize T.xi\n"
#define TILE(rows, columns)                                                                        \
  "tile C.i C.j " #rows " " #columns " -> io jo ii ji\nreorder C jo io k ii ji\nunroll C.ii\n"

static TwSchedule *make_schedule(const char *kernel, const char *steps) {
  g_autofree char *text = g_strdup_printf("kernel k%s\n}\nschedule k {\n%s\n}\n", kernel, steps);
  return tw_test_schedule(text);
}

static void assert_measured(const char *kernel, const char *steps, GHashTable *shares,
                            const char *expected) {
  g_autoptr(TwSchedule) schedule = make_schedule(kernel, steps);
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
  TwTroubles troubles =
      tw_list_measured_troubles(insight->arena, schedule, insight, &machine, shares);
  g_autoptr(GString) found = g_string_new(NULL);
  for (int i = 0; i < troubles.count; i++) {
    g_string_append_printf(found, "%s%s %s", i ? "; " : "", troubles.at[i].stage,
                           troubles.at[i].label);
    g_assert_true(g_str_has_suffix(troubles.at[i].cause, "."));
  }
  g_assert_cmpstr(found->str, ==, expected);
}

static void assert_troubles(const char *kernel, const char *steps, const char *expected) {
  assert_measured(kernel, steps, NULL, expected);
}

static void test_only_hot_loops_are_marked(void) {
  assert_troubles(matmul, "", "C scalar; C strides through B");
  assert_troubles(matmul, "reorder C k j", "C scalar");
  g_autoptr(GHashTable) shares = g_hash_table_new(g_str_hash, g_str_equal);
  double little = 0.01, most = 0.99;
  g_hash_table_insert(shares, "C", &little);
  g_hash_table_insert(shares, "D", &most);
  assert_measured(matmul, "", shares, "D scalar");
}

static int count_reduction_loops(const char *steps) {
  g_autoptr(TwSchedule) schedule = make_schedule(matmul, steps);
  TwPassConfig config = TW_PASS_CONFIG_INIT;
  config.target = "avx2";
  g_autoptr(TwFunc) func = tw_pipeline_lower(schedule, &config, NULL);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStmts loops = tw_stmt_list(arena, func->body, TW_STMT_FOR);
  int count = 0;
  for (int i = 0; i < loops.count; i++)
    count += loops.at[i]->loop.is_reduction;
  return count;
}

static void test_spills(void) {
  assert_troubles(matmul, TILE(6, 16) "vectorize C.ji", "");
  assert_troubles(matmul, TILE(6, 4) "unroll C.ji", "C spills; C scalar");
  /* A tile is red only where the passes really leave it whole. */
  assert_troubles(matmul, TILE(6, 64) "vectorize C.ji", "");
  g_assert_cmpint(count_reduction_loops(TILE(6, 64) "vectorize C.ji"), ==, 4);
  assert_troubles(matmul, TILE(12, 256) "vectorize C.ji", "C spills");
  g_assert_cmpint(count_reduction_loops(TILE(12, 256) "vectorize C.ji"), ==, 1);
}

static void test_vain_vectors(void) {
  static const char row[] = "(A: f32[N]) -> B {\n  sample N = 4099\n  B[x < N] = 2 * A[x]";
  assert_troubles(row, "split B.x 8 -> xo xi\nvectorize B.xi", "");
  /* The length of xi differs between lanes only in the last tile, so the others have vectors. */
  assert_troubles(row, "split B.x 16 -> t x1\nsplit B.x1 2 -> xo xi\nunroll B.xi\nvectorize B.xo",
                  "");
  assert_troubles(row, "split B.x parts=8 -> xo xi\nvectorize B.xo", "B scalar");
}

static void test_gathers(void) {
#define PICK(index) "(A: f32[65536], P: u8[4096]) -> B {\n  B[x < 4096] = A[" index "]"
  assert_troubles(PICK("5 * x"), ROWS, "B gathers A");
  assert_troubles(PICK("i32(P[x])"), ROWS, "B gathers A");
  assert_troubles(PICK("x + 1"), "", "");
  static const char *const whole[] = {PICK("2 * x"),    PICK("3 * x"),         PICK("x / 3"),
                                      PICK("4095 - x"), PICK("max(x - 1, 0)"), PICK("x % 32")};
  for (size_t i = 0; i < G_N_ELEMENTS(whole); i++)
    assert_troubles(whole[i], ROWS, "");
}

static void test_marks_follow_the_passes(void) {
  static const char turn[] = "(A: f32[N, M]) -> B {\n  sample N = 64, M = 64\n"
                             "  B[y < M, x < N] = A[x, y]";
  assert_troubles(turn, ROWS, "B gathers A");
  assert_troubles(turn, ROWS "reorder B xo y xi", "");
  assert_troubles(turn, "tile B.y B.x 8 8 -> yo xo yi xi\nvectorize B.xi", "");
  assert_troubles(turn, ROWS "pass specialize M=3", "");
  assert_troubles(turn, "split B.y 8 -> yo yi\nreorder B x yo yi\nvectorize B.yi", "B scatters B");
  /* However little of the time it takes. */
  g_autoptr(GHashTable) shares = g_hash_table_new(g_str_hash, g_str_equal);
  double little = 0.001;
  g_hash_table_insert(shares, "B", &little);
  assert_measured(turn, ROWS, shares, "B gathers A");
}

/* The editor relies on this to keep the passes off the window's thread. */
static void test_given_gathers_are_not_sought(void) {
  g_autoptr(TwSchedule) schedule = make_schedule(PICK("5 * x"), ROWS);
  g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
  g_assert_true(tw_insight_may_gather(insight));
  tw_insight_set_gathers(insight, &machine, (TwLoneLanesList){0});
  g_assert_cmpint(tw_list_troubles(insight->arena, schedule, insight, &machine).count, ==, 0);
  tw_insight_set_gathers(insight, &machine, tw_find_gathers(insight->arena, schedule, &machine));
  g_assert_cmpint(tw_list_troubles(insight->arena, schedule, insight, &machine).count, ==, 1);
}

static void test_lanes_are_as_wide_as_in_the_c(void) {
#define MEAN(type)                                                                                 \
  "(A: u8[4097]) -> B {\n  B[x < 4096] = u8((3 * " type "(A[x]) + " type "(A[x + 1])) / 4)"
  static const struct {
    const char *kernel;
    int bytes;
  } cases[] = {{MEAN("i64"), 2}, {MEAN("f32"), 4}, {MEAN("u8"), 1}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(TwSchedule) schedule = make_schedule(cases[i].kernel, ROWS);
    g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
    g_assert_cmpint(insight->stores.at[0].lane_bytes, ==, cases[i].bytes);
  }
}

static void test_recomputation(void) {
  assert_troubles(smooth, BOTH_ROWS "compute_at T B.y", "T computed 3 times");
  assert_troubles(smooth, BOTH_ROWS "compute_at T B.y\nstore_at T root", "");
  assert_troubles(smooth, ROWS "inline T", "T computed 3 times");
  /* An element that is read twice, or that the inner loops do not move, is computed once. */
#define INLINED(use)                                                                               \
  "(A: f32[512, 512]) -> B {\n  T[y < 512, x < 512] = sqrt(A[y, x])\n"                             \
  "  R[y < 512] = 1 / A[y, 0]\n  B[y < 512, x < 512] = " use
  assert_troubles(INLINED("T[y, x] * T[y, x] * R[y]"), ROWS "inline T\ninline R", "");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/trouble/only-hot-loops-are-marked", test_only_hot_loops_are_marked);
  g_test_add_func("/trouble/spills", test_spills);
  g_test_add_func("/trouble/vain-vectors", test_vain_vectors);
  g_test_add_func("/trouble/gathers", test_gathers);
  g_test_add_func("/trouble/marks-follow-the-passes", test_marks_follow_the_passes);
  g_test_add_func("/trouble/given-gathers-are-not-sought", test_given_gathers_are_not_sought);
  g_test_add_func("/trouble/lanes-are-as-wide-as-in-the-c", test_lanes_are_as_wide_as_in_the_c);
  g_test_add_func("/trouble/recomputation", test_recomputation);
  return g_test_run();
}
