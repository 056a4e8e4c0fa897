/* The tuner and the hints on a target with a device. A search is ended by a count or by a schedule
 * that crashes, never by time.
 */
#include "codegen/tuner/tuner.h"
#include "core/autoschedule/hints.h"
#include "core/schedule/device.h"
#include "tests/support/support.h"

#define KERNEL(outputs, stages)                                                                    \
  "kernel f(A: i8[M, K], B: i8[K, N]) -> " outputs " {\n"                                          \
  "  sample M = 32, N = 32, K = 128\n"                                                             \
  "  S[i < M, j < N] = sum(k < K, i32(A[i, k]) * i32(B[k, j]))\n" stages "}\n"
#define PRODUCT KERNEL("S", "")
#define WITH_EPILOGUE KERNEL("Y", "  Y[i < M, j < N] = max(S[i, j], 0) * 3\n")
#define TILES                                                                                      \
  "tile S.i S.j 8 8 -> io jo ii ji\nsplit S.k 8 -> ko ki\nreorder S ko ii ji ki\n"                 \
  "cache_write S at S.jo -> Sums scope=sums\ncache_read A at S.ko -> As scope=pad\n"               \
  "cache_read B at S.ko -> Bs scope=pad\ntensorize S.ii with multiply\n"
#define COPIES "tensorize As.d0 with load\ntensorize Bs.d0 with load\ntensorize Sums.i with store\n"

/* Of the 256 multiplies at the samples. */
enum { BUSY_TICKS = 2048 };

static const TwMachine machine = {{32 << 10, 512 << 10, 8 << 20}, 64, 32, 16, 4};

/* With `wrong` in the place of `right` in the unit's text. */
static TwSchedule *start_on_variant(const char *kernel, const char *steps, const char *right,
                                    const char *wrong) {
  g_autofree char *path = tw_test_path("tests/tuner/unit.tw");
  g_autofree char *unit = NULL;
  g_assert_true(g_file_get_contents(path, &unit, NULL, NULL));
  g_autoptr(GString) text = g_string_append(g_string_new(unit), kernel);
  if (right)
    g_assert_cmpuint(g_string_replace(text, right, wrong, 0), >, 0);
  g_autoptr(TwSchedule) plain = tw_test_schedule(text->str);
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = tw_schedule_apply_text(plain, steps, &error);
  tw_test_assert_no_error(error);
  return schedule;
}

static TwSchedule *start(const char *kernel, const char *steps) {
  return start_on_variant(kernel, steps, NULL, NULL);
}

typedef struct {
  int most;
  GCancellable *stop;
  int refused;
  double best;
} Watch;

static void watch_search(const TwTuneProgress *progress, void *data) {
  Watch *watch = data;
  watch->refused += progress->trial && progress->trial->refusal;
  watch->best = progress->best.amount;
  if (progress->measured >= watch->most || (watch->refused > 0 && progress->measured > 1))
    g_cancellable_cancel(watch->stop);
}

static TwTuning *tune(const TwSchedule *schedule, const char *target, Watch *watch,
                      GError **error) {
  g_autoptr(GCancellable) stop = watch->stop = g_cancellable_new();
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = target;
  options.threads = 1;
  TwTuneRequest request = {.seconds = 1000, watch_search, watch, stop};
  return tw_tune(schedule, &options, &request, NULL, error);
}

static void test_search_survives_a_full_queue(void) {
  g_autoptr(TwSchedule) schedule = start(PRODUCT, "");
  g_autoptr(GError) error = NULL;
  Watch watch = {.most = 20};
  g_autoptr(TwTuning) tuning = tune(schedule, "unit", &watch, &error);
  tw_test_assert_no_error(error);
  g_assert_cmpint(tuning->start, ==, TW_START_ON_PROCESSOR);
  g_assert_cmpint(tuning->before.ticks, ==, 0);
  g_assert_false(tuning->after.has_loops);
  /* Single tiles would take twice that for their loads alone. */
  g_assert_cmpint(tuning->after.ticks, >=, BUSY_TICKS);
  g_assert_cmpint(tuning->after.ticks, <=, BUSY_TICKS * 5 / 4);
  g_assert_cmpint(watch.refused, >, 0);
}

/* This unit has a shorter queue for short tiles, which only the check's sizes have. */
static void test_a_failed_winner_gives_way(void) {
  g_autoptr(TwSchedule) schedule =
      start_on_variant(PRODUCT, "", "unit_start();",
                       "if (n < 8 && unit_started - unit_finished >= 4) abort(); unit_start();");
  g_autoptr(GError) error = NULL;
  Watch watch = {.most = 3};
  g_autoptr(TwTuning) tuning = tune(schedule, "unit", &watch, &error);
  tw_test_assert_no_error(error);
  g_assert_false(tuning->after.has_loops);
  g_assert_cmpfloat((double)tuning->after.ticks, >, watch.best);
}

static void test_an_unfinished_start(void) {
  g_autoptr(TwSchedule) schedule = start(WITH_EPILOGUE, TILES);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwTuning) tuning = tune(schedule, "unit", &(Watch){.most = 2}, &error);
  tw_test_assert_no_error(error);
  g_assert_cmpint(tuning->start, ==, TW_START_UNFINISHED);
  g_assert_nonnull(strstr(tuning->steps, "pipeline S.ko"));
  g_assert_nonnull(strstr(tuning->steps, "vectorize Y."));
  g_assert_null(strstr(tuning->steps, "vectorize S"));
}

static void test_fewer_ticks_do_not_excuse_the_processor(void) {
  g_autoptr(TwSchedule) schedule =
      start(KERNEL("S, T", "  T[i < M, j < N] = sum(k < K / 2, i32(A[i, k]) * i32(B[k, j]))\n"),
            TILES COPIES "pipeline S.ko depth=4\n");
  g_autoptr(GError) error = NULL;
  Watch watch = {.most = 2};
  g_autoptr(TwTuning) tuning = tune(schedule, "unit", &watch, &error);
  tw_test_assert_no_error(error);
  g_assert_cmpint(tuning->start, ==, TW_START_ON_PROCESSOR);
  g_assert_false(tuning->after.has_loops);
  g_assert_cmpint(tuning->after.ticks, >, tuning->before.ticks);
  g_assert_cmpfloat(watch.best, ==, (double)tuning->after.ticks);
}

static void test_a_kernel_that_the_device_cannot_run(void) {
  g_autoptr(TwSchedule) schedule = start("kernel f(A: f32[N]) -> B { B[i < N] = A[i] + 1 }\n", "");
  g_autoptr(GError) error = NULL;
  g_assert_null(tune(schedule, "unit", &(Watch){.most = 100}, &error));
  g_assert_nonnull(strstr(error->message, "stands still"));
}

/* Takes the first hint until there is none. Returns their kinds. */
static TwInts follow_hints(TwArena *arena, const TwSchedule **schedule, const char *target) {
  TwInts kinds = {0};
  for (TwHints hints;
       (hints = tw_find_hints(arena, *schedule, (TwBindings){0}, &machine, target, NULL)).count;) {
    tw_append(arena, &kinds, hints.at[0].kind);
    g_assert_cmpint(kinds.count, <, 8);
    *schedule = tw_arena_adopt(arena, tw_schedule_apply_steps(*schedule, hints.at[0].cure, NULL),
                               (GDestroyNotify)tw_schedule_unref);
  }
  g_assert_true(tw_schedule_check_touches(*schedule, NULL, NULL));
  return kinds;
}

static void test_hints(void) {
  static const struct {
    const char *kernel, *steps;
    TwHintKind first;
    bool has_epilogue;
  } CASES[] = {{PRODUCT, "", TW_HINT_OFF_DEVICE, false},
               {PRODUCT, TILES, TW_HINT_TOUCHED, false},
               {WITH_EPILOGUE, "", TW_HINT_OFF_DEVICE, true}};
  g_autoptr(TwArena) arena = tw_arena_new();
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autoptr(TwSchedule) first = start(CASES[i].kernel, CASES[i].steps);
    const TwSchedule *schedule = first;
    TwInts kinds = follow_hints(arena, &schedule, "unit");
    g_assert_cmpint(kinds.count, ==, 2 + CASES[i].has_epilogue);
    g_assert_cmpint(kinds.at[0], ==, CASES[i].first);
    g_assert_cmpint(kinds.at[1], ==, TW_HINT_UNPIPELINED);
    g_assert_true(!CASES[i].has_epilogue || kinds.at[2] == TW_HINT_SCALAR);
  }
}

/* The processor must transpose an operand first, which is far less work than the product. */
static void test_hint_with_a_copy_left_over(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule =
      start("kernel f(A: i8[N, K]) -> S {\n"
            "  S[i < N, j < N] = sum(k < K, i32(A[i, k]) * i32(A[j, k]))\n}\n",
            "");
  TwHints hints = tw_find_hints(arena, schedule, (TwBindings){0}, &machine, "unit", NULL);
  g_assert_cmpint(hints.count, ==, 1);
  g_assert_cmpint(hints.at[0].kind, ==, TW_HINT_OFF_DEVICE);
}

static void test_hints_for_another_target(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) first = start(PRODUCT, "");
  const TwSchedule *schedule = first;
  g_assert_cmpint(follow_hints(arena, &schedule, "avx2").count, >, 0);
  g_assert_false(tw_func_uses_device(tw_schedule_get_nest(schedule)));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/tuner/devices/hints", test_hints);
  g_test_add_func("/tuner/devices/hint-with-a-copy", test_hint_with_a_copy_left_over);
  g_test_add_func("/tuner/devices/hints-elsewhere", test_hints_for_another_target);
  g_test_add_func("/tuner/devices/full-queue", test_search_survives_a_full_queue);
  g_test_add_func("/tuner/devices/failed-winner", test_a_failed_winner_gives_way);
  g_test_add_func("/tuner/devices/unfinished", test_an_unfinished_start);
  g_test_add_func("/tuner/devices/leftover", test_fewer_ticks_do_not_excuse_the_processor);
  g_test_add_func("/tuner/devices/nothing-fits", test_a_kernel_that_the_device_cannot_run);
  return g_test_run();
}
