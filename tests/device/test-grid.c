/* Mappings onto a unit of a fixed size whose rows have one length, and results that leave a device
 * for the processor. */
#include "core/advice/devices.h"
#include "core/language/step-text.h"
#include "core/schedule/device.h"
#include "tests/device/hardware.h"

#define SUMS(extra)                                                                                \
  " sample M = 9, K = 10, N = 7\n" extra                                                           \
  " C[i < M, j < N] = sum(k < K, i32(A[i, k]) * i32(B[k, j]))\n"
#define PANELS "kernel f(A: i8[M, K], B: i8[K, N]) -> C {\n" SUMS(" assume 1 <= K <= 12\n") "}\n"
#define LAYER                                                                                      \
  "kernel f(A: i8[M, K], B: i8[K, N], bias: i32[N]) -> Y {\n" SUMS(                                \
      "") " Y[i < M, j < N] = max(C[i, j] + bias[j], 0)\n}\n"
#define PADDED                                                                                     \
  "tile C.i C.j 4 4 -> io jo ii ji tail=pad\nsplit C.k 4 -> ko ki tail=pad\n"                      \
  "reorder C io jo ko ii ki ji\n"
#define STORED "cache_write C at C.jo -> Ca scope=sums\ntensorize Ca.i with store\n"
#define MULTIPLIED                                                                                 \
  "cache_read B at C.ko -> Bs scope=tiles\ntensorize Bs.d0 with load\nfill Bs with zero\n"         \
  "fill As with zero\ntensorize C.ii with multiply\n"
#define BY_TILES "cache_read A at C.ko -> As scope=tiles\ntensorize As.d0 with load\n" MULTIPLIED

typedef struct {
  const char *name;
  const char *kernel;
  const char *steps;
} Case;

static const Case cases[] = {
    /* With K = 0, only a multiply of zeros can clear the sums. */
    {"padded", PRODUCT, PADDED STORED BY_TILES "pipeline C.ko"},
    {"packed-tiles", PRODUCT,
     PADDED STORED "pack A at C.ko -> As scope=tiles\ntensorize As.ii with load\n" MULTIPLIED},
    {"packed-panel", PANELS,
     PADDED STORED "pack A at C.io -> As scope=tiles\ntensorize As.ii with load\n" MULTIPLIED},
    {"border",
     "kernel f(X: i8[M, K], B: i8[3, K, N]) -> C {\n sample M = 9, K = 6, N = 5\n"
     " A[i < M + 2, k < K] = select(1 <= i and i <= M, X[i - 1, k], 0)\n"
     " C[i < M, j < N] = sum(t < 3, k < K, i32(A[i + t, k]) * i32(B[t, k, j]))\n}\n",
     PADDED "reorder C io jo t ko ii ki ji\n" STORED "inline A\n"
            "cache_read A at C.ko -> As scope=tiles\ncache_read B at C.ko -> Bs scope=tiles\n"
            "fill As with zero\nsplit As.d0 4 -> o i\ntensorize As.i with load\n"
            "fill Bs with zero\ntensorize Bs.d1 with load\ntensorize C.ii with multiply"},
    {"epilogue", LAYER, PADDED STORED BY_TILES "compute_after Y C.jo"},
    {"epilogue-of-tile", LAYER,
     PADDED "cache_write C at C.jo -> Ch\n" STORED BY_TILES "compute_after Y C.jo"},
};

static void assert_runs(const TwSchedule *schedule, const char *target) {
  g_autoptr(GError) error = NULL;
  tw_schedule_check_touches(schedule, NULL, &error);
  tw_test_assert_no_error(error);
  assert_proved(schedule);
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = target;
  options.flags = "-O0";
  TwCheckRequest request = {.skip_intrinsics = true, .effort = 0.05};
  g_autoptr(TwCheck) check = tw_check(schedule, &options, &request, NULL, &error);
  tw_test_assert_no_error(error);
  g_test_message("%s", check->summary);
  g_assert_true(check->passed);
}

static void test_case(gconstpointer data) {
  const Case *test = data;
  g_autofree char *text = join_hardware(test->kernel, "grid", NULL, NULL);
  g_autoptr(TwSchedule) schedule = schedule_with(text, test->steps);
  assert_runs(schedule, "grid");
}

static void test_intrinsics(void) {
  g_autofree char *text = join_hardware(PRODUCT, "grid", NULL, NULL);
  g_autoptr(TwSchedule) schedule = schedule_with(text, PADDED STORED BY_TILES);
  g_autoptr(TwCheck) check = check_on(schedule, "grid", 0.05);
  g_assert_true(check->passed);
  g_assert_cmpint(check->on_device.count, ==, 4);
  g_assert_cmpint(check->caveats.count, ==, 0);
}

static void test_other_rows(void) {
  static const char *const refused[][2] = {
      {PADDED "cache_read A at C.io -> As scope=tiles\ntile As.d0 As.d1 4 4 -> p q r s\n"
              "tensorize As.r with load",
       "As apart pitch pack"},
      {"split C.i 4 -> io ii\nsplit C.k 3 -> ko ki\nreorder C io j ko ii ki\n"
       "cache_read A at C.ko -> As scope=tiles\ntensorize As.d0 with load",
       "As 3 pitch tail=pad"},
  };
  g_autofree char *text = join_hardware(PANELS, "grid", NULL, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
    g_autoptr(GError) error = NULL;
    g_assert_null(try_schedule_with(text, refused[i][0], &error));
    tw_test_assert_error(error, 0, refused[i][1]);
  }
}

/* A panel of no tiles has no zeros either. */
static void test_empty_panel(void) {
  g_autofree char *text =
      join_hardware("kernel f(A: i8[M, K], B: i8[K, N]) -> C {\n" SUMS(" assume K <= 12\n") "}\n",
                    "grid", NULL, NULL);
  g_autoptr(TwSchedule) schedule =
      schedule_with(text, PADDED STORED
                    "pack A at C.io -> As scope=tiles\ntensorize As.ii with load\n" MULTIPLIED);
  g_autoptr(GError) error = NULL;
  g_assert_false(tw_schedule_check_touches(schedule, NULL, &error));
  assert_contains(error->message, "has terms");
}

static void test_idle_padding(void) {
  g_autofree char *text = join_hardware(PRODUCT, "grid", NULL, NULL);
  g_autoptr(TwSchedule) schedule = schedule_with(text, PADDED STORED BY_TILES "store_at Bs C.jo");
  g_autoptr(GError) error = NULL;
  g_assert_false(tw_schedule_check_touches(schedule, NULL, &error));
  assert_contains(error->message, "tail=pad of C.jo, C.ko has no effect");
}

static void test_bad_pitches(void) {
  static const char *const refused[][2] = {
      {"pitch s 4", "device `scope"},
      {"pitch d 0", "pitch 1"},
      {"pitch d 4, d 8", "twice"},
      {"pitch v 4", "rows"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
    g_autofree char *text = g_strdup_printf(
        "memory m { device }\nintrinsic g(s: i8[4, 4], v: i8[4]) -> d {\n scope v m, d m\n %s\n"
        " d[i < 4, j < 4] = s[i, j] + v[j]\n}\n" PRODUCT,
        refused[i][0]);
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_test_try_schedule(text, &error));
    tw_test_assert_error(error, 4, refused[i][1]);
  }
}

/* A sum with no axes has a write cache with no loops. */
static void test_scalar_result(void) {
  g_autofree char *text = join_hardware(
      "kernel f(X: f32[N]) -> S {\n sample N = 19\n S[] = sum(i < N, X[i])\n}\n"
      "intrinsic total(a: f32[n]) -> c {\n assume n <= 8\n scope a lanes, c lanes\n"
      " c[] = sum(i < n, a[i])\n impl vector {\n init \"\"\"*lane(c, 0) = 0;\"\"\"\n"
      " update \"\"\"for (int i = 0; i < n; i++) *lane(c, 0) += *lane(a, i);\"\"\"\n }\n}\n",
      "vector", NULL, NULL);
  g_autoptr(TwSchedule) schedule =
      schedule_with(text, "split S.i 8 -> io ii\ncache_write S at root -> Sa scope=lanes\n"
                          "cache_read X at S.io -> Xs scope=lanes\ntensorize Xs.d0 with row_in\n"
                          "tensorize S.ii with total");
  g_autoptr(TwArena) arena = tw_arena_new();
  TwEquipment equipment = tw_survey_equipment(arena, schedule, NULL, NULL);
  TwProposal proposal = {arena, .schedule = schedule};
  g_assert_true(tw_propose_finish(&proposal, &equipment, NULL));
  g_assert_cmpstr(tw_steps_format(arena, proposal.steps), ==, "replace_load Sa with row_out");
  assert_runs(proposal.schedule, "vector");
}

static void test_single_accesses(void) {
  g_autofree char *text =
      join_hardware("kernel f(X: f32[N]) -> S {\n sample N = 19\n S[] = sum(i < N, X[i])\n}\n",
                    "vector", NULL, NULL);
  g_autoptr(TwSchedule) schedule =
      schedule_with(text, "cache_write S at root -> Sa scope=lanes\nreplace_load Sa with row_out\n"
                          "replace_store Sa with row_in");
  assert_runs(schedule, "vector");
  g_autoptr(GError) error = NULL;
  g_assert_null(try_schedule_with(text, "replace_load X with row_out", &error));
  tw_test_assert_error(error, 0, "row_out X lanes");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/other-rows", test_other_rows);
  g_test_add_func("/empty-panel", test_empty_panel);
  g_test_add_func("/idle-padding", test_idle_padding);
  g_test_add_func("/bad-pitches", test_bad_pitches);
  ADD_CASES("/", cases, test_case);
  g_test_add_func("/intrinsics", test_intrinsics);
  g_test_add_func("/scalar-result", test_scalar_result);
  g_test_add_func("/single-accesses", test_single_accesses);
  return g_test_run();
}
