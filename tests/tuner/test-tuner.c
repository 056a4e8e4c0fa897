#include "codegen/runner/check.h"
#include "codegen/tuner/sweep.h"
#include "core/autoschedule/rules.h"
#include "tests/support/support.h"

static const char matmul[] = "kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = 200, N = 256, K = 700\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n}\n";
static const char blur[] =
    "kernel blur(in: u16[H + 2, W + 2]) -> out {\n  sample H = 999, W = 999\n"
    "  bx[y < H + 2, x < W] = in[y, x] + in[y, x + 2]\n"
    "  by[y < H, x < W] = bx[y, x] + bx[y + 2, x]\n"
    "  out[y < H, x < W] = by[y, x] / 4\n}\n";
static const char add[] = "kernel add(A: f32[n], B: f32[n]) -> C {\n  sample n = 4096\n"
                          "  C[i < n] = A[i] + B[i]\n}\n";

/* The steps that the rules like best, on a machine with AVX2, which must compute the kernel. */
static char *complete(const char *kernel, const char *schedule_text, int cores) {
  g_autofree char *text = g_strconcat(kernel, schedule_text, NULL);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GHashTable) tried = tw_tried_steps_new();
  TwMachine machine = {{32 << 10, 512 << 10, 32 << 20}, 64, 32, 16, cores};
  TwCandidateDraft draft = {arena, tw_schedule_get_kernel(schedule)->samples, machine, tried,
                            .schedule = schedule};
  tw_draft_complete(&draft);
  g_autoptr(TwCheck) check =
      tw_check(draft.schedule, &TW_RUN_OPTIONS_INIT,
               &(TwCheckRequest){.effort = 0.1, .skip_intrinsics = true}, NULL, NULL);
  g_assert_true(check && check->passed);
  return g_strdelimit(g_strdup(tw_steps_format(arena, draft.steps)), "\n", ';');
}

static void assert_steps(char *steps, const char *pattern) {
  if (!g_regex_match_simple(pattern, steps, 0, 0))
    g_error("%s does not match %s", steps, pattern);
  g_free(steps);
}

static void test_rules(void) {
  assert_steps(complete(matmul, "", 1),
               "split C.k .*pack B .*(vectorize|tensorize) C\\.\\w+( with \\w+)?(?!.*parallel)");
  assert_steps(complete(blur, "", 4),
               "inline by.*compute_at bx.*store_at bx.*vectorize bx.*parallel out");
  assert_steps(
      complete("kernel rows(A: f32[M, N]) -> S {\n  S[i < M] = sum(k < N, A[i, k])\n}\n", "", 1),
      "rfactor S.ki -> S_part;vectorize S_part.ki;compute_at S_part S.i");
}

static void test_rules_go_on_from_the_users_steps(void) {
  assert_steps(complete(matmul, "schedule matmul {\n  split C.i 48 -> io ii\n}\n", 1),
               "split C.ii .*(vectorize|tensorize) C");
  assert_steps(complete(blur, "schedule blur {\n  compute_at by out.y\n}\n", 1),
               "^(?!.*(inline|compute_at) by).*vectorize by");
}

static void test_factors(void) {
  g_autofree char *text = g_strconcat(matmul,
                                      "schedule matmul {\n  tile C.i C.j 5 128 -> io jo ii ji\n"
                                      "  unroll C.ii\n  split C.k parts=4 -> ko ki\n}\n",
                                      NULL);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwFactors factors = tw_list_factors(arena, schedule, (TwBindings){0});
  g_assert_cmpint(factors.count, ==, 3);
  const int rows[] = {1, 2, 3, 4, 5, 6, 8, 12, 16}, columns[] = {16, 32, 64, 96, 128, 192, 256};
  g_assert_cmpmem(factors.at[0].values.at, factors.at[0].values.count * sizeof(int), rows,
                  sizeof rows);
  g_assert_cmpmem(factors.at[1].values.at, factors.at[1].values.count * sizeof(int), columns,
                  sizeof columns);
  g_assert_cmpstr(factors.at[1].label, ==, "C.j");
  g_assert_cmpint(factors.at[2].step, ==, 2);
  g_autofree char *tile =
      tw_step_format(tw_step_with_factor(arena, tw_schedule_get_step(schedule, 0), 1, 7));
  g_assert_cmpstr(tile, ==, "tile C.i C.j 5 7 -> io jo ii ji");
  g_autofree char *parts =
      tw_step_format(tw_step_with_factor(arena, tw_schedule_get_step(schedule, 2), 0, 3));
  g_assert_nonnull(strstr(parts, "parts=3"));
}

/* Only the last pipeline of a loop counts, and it need not say its depth. */
static void test_depth_is_a_factor(void) {
  g_autofree char *text =
      g_strconcat(matmul, "schedule matmul {\n  pipeline C.k depth=3\n  pipeline C.k\n}\n", NULL);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwFactors factors = tw_list_factors(arena, schedule, (TwBindings){0});
  g_assert_cmpint(factors.count, ==, 1);
  g_assert_cmpint(factors.at[0].step, ==, 1);
  g_assert_cmpint(factors.at[0].value, ==, 2);
  g_autofree char *deeper =
      tw_step_format(tw_step_with_factor(arena, tw_schedule_get_step(schedule, 1), 0, 4));
  g_assert_cmpstr(deeper, ==, "pipeline C.k depth=4");
}

static void note_point(const TwTuneProgress *progress, void *log) {
  const TwTuneTrial *trial = progress->trial;
  if (trial && trial->timing.seconds > 0)
    g_string_append_printf(log, "point %d is number %d. ", trial->point, progress->measured);
}

/* The C is wrong at one length that its text does not show, so only that point's check fails. */
static void test_a_wrong_point_never_wins(void) {
  g_autofree char *text = g_strconcat(
      add,
      "intrinsic lazy(a: f32[n], b: f32[n]) -> c {\n  c[i < n] = a[i] + b[i]\n  impl generic {\n"
      "    body \"\"\"if (n != 3 * 777) for (int i = 0; i < n; i++) c[i] = a[i] + b[i];\"\"\"\n  "
      "}\n}\n"
      "schedule add {\n  split C.i 8 -> io ii\n  tensorize C.ii with lazy\n}\n",
      NULL);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwFactors factors = tw_list_factors(arena, schedule, (TwBindings){0});
  factors.at[0].values = TW_INTS(8, 3 * 777);
  g_autoptr(GString) log = g_string_new(NULL);
  TwTuneRequest request = {.seconds = 0.01, .progress = note_point, .progress_data = log};
  g_autoptr(TwSweep) sweep =
      tw_sweep(schedule, factors, &TW_RUN_OPTIONS_INIT, &request, NULL, NULL);
  g_assert_cmpstr(log->str, ==, "point 0 is number 1. point 1 is number 2. ");
  g_assert_cmpint(sweep->best, ==, 0);
  g_assert_nonnull(strstr(sweep->points.at[1].refusal, "should be"));
}

static void cancel_after_a_candidate(const TwTuneProgress *progress, void *cancellable) {
  if (progress->measured > 1)
    g_cancellable_cancel(cancellable);
}

static void test_stop_keeps_the_best_and_cancel_does_not(void) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(add);
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_autoptr(GError) error = NULL;
  TwTuneRequest request = {.seconds = 100, cancel_after_a_candidate, cancellable, cancellable};
  g_autoptr(TwTuning) tuning = tw_tune(schedule, &TW_RUN_OPTIONS_INIT, &request, NULL, &error);
  g_assert_no_error(error);
  g_assert_cmpint(tuning->measured, ==, 2);
  g_assert_cmpfloat(tuning->after.seconds, <=, tuning->before.seconds);

  g_cancellable_reset(cancellable);
  request.stop = NULL;
  g_assert_null(tw_tune(schedule, &TW_RUN_OPTIONS_INIT, &request, cancellable, &error));
  g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/tuner/rules", test_rules);
  g_test_add_func("/tuner/users-steps", test_rules_go_on_from_the_users_steps);
  g_test_add_func("/tuner/factors", test_factors);
  g_test_add_func("/tuner/depth-is-a-factor", test_depth_is_a_factor);
  g_test_add_func("/tuner/wrong-point", test_a_wrong_point_never_wins);
  g_test_add_func("/tuner/stop-and-cancel", test_stop_keeps_the_best_and_cancel_does_not);
  return g_test_run();
}
