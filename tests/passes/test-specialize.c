#include "core/ir/fixed.h"
#include "core/ir/print.h"
#include "core/passes/pipeline.h"
#include "tests/support/support.h"

static const char kernel[] = "kernel k(A: f32[n + 1], alpha: f32, shift: u8) -> B {\n"
                             "  assume n % 2 == 0\n"
                             "  T[i < n + 1] = alpha * A[i]\n"
                             "  B[i < n] = T[i] + T[i + 1] + f32(shift)\n"
                             "}\n";

static TwFunc *lower(const char *steps, const char *stop_after, GError **error) {
  g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", kernel, steps);
  g_autoptr(TwSchedule) schedule = tw_test_try_schedule(text, error);
  TwPassConfig config = TW_PASS_CONFIG_INIT;
  config.stop_after = stop_after;
  return schedule ? tw_pipeline_lower(schedule, &config, error) : NULL;
}

static void test_reaches_shapes_and_bounds(void) {
  g_autoptr(TwFunc) func = lower("pass specialize n=64 alpha=0.5", "simplify", NULL);
  g_autofree char *text = tw_func_to_text(func);
  g_assert_cmpstr(text, ==,
                  "func k(A: f32[65], shift: u8) -> (B: f32[64]) "
                  "attr(fixed.n = 64, fixed.alpha = 0.5) {\n"
                  "  alloc T: f32[65]\n"
                  "  for i < 65 {\n"
                  "    T[i] = 0.5 * A[i]\n"
                  "  }\n"
                  "  for i < 64 {\n"
                  "    B[i] = T[i] + T[i + 1] + f32(shift)\n"
                  "  }\n"
                  "}\n");
  TwValue value;
  g_assert_true(tw_func_get_fixed(func, func->kernel->sizes.at[0], &value));
  g_assert_cmpint(value.i, ==, 64);
  g_assert_false(tw_func_get_fixed(func, func->kernel->inputs.at[2].var, &value));
}

static void test_removes_tails(void) {
  g_autoptr(TwFunc) func = lower("split B.i 16 -> io ii\npass specialize n=64", NULL, NULL);
  g_autofree char *text = tw_func_to_text(func);
  g_assert_nonnull(strstr(text, "for ii < 16"));
  g_assert_null(strstr(text, "min("));
}

static void assert_refused(const char *steps, int line, const char *words) {
  g_autoptr(GError) error = NULL;
  g_assert_null(lower(steps, NULL, &error));
  tw_test_assert_error(error, line, words);
}

static void test_refusals(void) {
  assert_refused("pass specialize n=7", 7, "n 7 assumption");
  assert_refused("pass specialize n=-2", 7, "size -2");
  assert_refused("pass specialize shift=256", 7, "u8 256");
  assert_refused("pass specialize alpha=1e99", 7, "f32 1e99");
  assert_refused("pass specialize alfa=1", 7, "alfa alpha");
  assert_refused("pass specialize", 7, "n=64");
  assert_refused("pass specialize shift=1\npass specialize shift=2", 8, "already 1");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/specialize/reaches-shapes-and-bounds", test_reaches_shapes_and_bounds);
  g_test_add_func("/specialize/removes-tails", test_removes_tails);
  g_test_add_func("/specialize/refusals", test_refusals);
  return g_test_run();
}
