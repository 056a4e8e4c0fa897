/* The C of every built-in intrinsic, for every target, against its description. `-m slow` makes
 * all the calls of `check --intrinsics`, and not a sample. */
#include "codegen/runner/check.h"
#include "codegen/runner/verify.h"
#include "tests/intrinsics/helpers.h"

static const double sample_effort = 0.1;

typedef struct {
  const char *name;
  const char *target;
  const char *compiler;
  const char *runner;
  bool is_through_simde; /* even on a processor that has the instructions */
} Venue;

static const Venue venues[] = {
    {"generic", "generic", NULL, NULL, false},
    {"avx2", "avx2", NULL, NULL, false},
    {"avx512", "avx512", NULL, NULL, false},
    {"avx512-simde", "avx512", NULL, NULL, true},
    {"neon-qemu", "neon", "aarch64-linux-gnu-gcc", "qemu-aarch64", false},
};

static void test_venue(gconstpointer data) {
  const Venue *venue = data;
  TwTarget target = tw_target_find(venue->target);
  if (!venue->is_through_simde && g_str_equal(venue->target, "avx512") &&
      !tw_host_runs(tw_host_get_local(), &target)) {
    g_test_skip("Without AVX-512, this would repeat /avx512-simde.");
    return;
  }
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwProgram) program = tw_test_parse("");
  TwIntrinsicList library = {.at = program->intrinsics.at, .count = program->intrinsics.count};
  g_assert_cmpint(library.count, >, 0);

  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = venue->target;
  options.compiler = venue->compiler;
  options.runner = venue->runner;
  g_autofree char *headers = tw_test_path("codegen/runner/child");
  g_autofree char *quoted = g_shell_quote(headers);
  if (venue->is_through_simde)
    options.flags = tw_arena_printf(
        arena,
        "-DTW_PORTABLE -DSIMDE_ENABLE_NATIVE_ALIASES -DSIMDE_NO_NATIVE -Wno-psabi -isystem %s",
        quoted);

  g_autoptr(GError) error = NULL;
  g_autoptr(TwVerification) verification =
      tw_verification_new((TwVerifyRequest){.intrinsics = library}, &options, NULL, &error);
  g_assert_no_error(error);
  double effort = g_test_slow() ? 1 : sample_effort;
  TwVerdicts verdicts;
  tw_verification_run(arena, verification, effort, effort, &verdicts, &error);
  g_assert_no_error(error);
  g_assert_cmpint(verdicts.count, ==, library.count);
  for (int i = 0; i < verdicts.count; i++) {
    g_assert_cmpstr(verdicts.at[i].failure, ==, NULL);
    g_assert_cmpstr(verdicts.at[i].impl->target, ==, venue->target);
    g_assert_cmpint(verdicts.at[i].cases, >, 5);
  }
}

/* Deep enough for a tile that takes its depth in parts, and with the bytes that saturate. */
static void test_long_sums_are_exact(void) {
  g_autoptr(TwSchedule) schedule =
      schedule_with("kernel mm(X: u8[7, 601], W: i8[601, 83]) -> C {\n"
                    "  A[i < 7, k < 601] = select(i == 0, 255, X[i, k])\n"
                    "  B[k < 601, j < 83] = select(j == 0, -128, select(j == 1, 127, W[k, j]))\n"
                    "  C[i < 7, j < 83] = sum(k < 601, i32(A[i, k]) * i32(B[k, j]))\n}",
                    "tile C.i C.j 6 64 -> io jo ii ji\ntensorize C.ii with gemm_u8i8_6x64");
  assert_right(schedule, "avx2");
  /* A portable build leaves out the path for processors with VNNI, which /avx512 runs. */
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = "avx512";
  options.flags = "-DTW_PORTABLE";
  g_autoptr(TwCheck) check = tw_check(schedule, &options, NULL, NULL, NULL);
  g_assert_true(check->passed);
  if (g_test_slow())
    assert_right(schedule, "avx512");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/", venues, test_venue);
  g_test_add_func("/long-sums", test_long_sums_are_exact);
  return g_test_run();
}
