/* The example plugins, and blame. */
#include <string.h>
#include <tilewright.h>

static const char source[] =
    "kernel add(A: f32[n], B: f32[n]) -> C {\n"
    "  C[i < n] = A[i] + B[i]\n"
    "}\n"
    "kernel dump(A: f32[n]) -> D {\n"
    "  attr debug = true\n"
    "  D[i < n] = A[i]\n"
    "}\n"
    "intrinsic liar(a: f32[4], b: f32[4]) -> c {\n"
    "  c[i < 4] = a[i] + b[i]\n"
    "  impl generic {\n"
    "    body \"\"\"for (int i = 0; i < 4; i++) c[i] = a[i] - b[i];\"\"\"\n"
    "  }\n"
    "}\n";

static bool load_plugin(TwDriver *driver, const char *name, GError **error) {
  g_autofree char *path = g_strdup_printf("%s/%s.so", PLUGIN_FOLDER, name);
  return tw_driver_load_plugin(driver, path, error);
}

static TwDriver *load(const char *plugin, const char *steps) {
  g_autoptr(GError) error = NULL;
  TwDriver *driver = tw_driver_new();
  if (tw_driver_load_text(driver, source, &error) &&
      (!plugin || load_plugin(driver, plugin, &error)))
    tw_driver_apply_steps(driver, "add", steps, &error);
  g_assert_no_error(error);
  return driver;
}

static char *emit(TwDriver *driver) {
  g_autoptr(GError) error = NULL;
  char *c = NULL;
  tw_driver_emit_c(driver, "k.h", &c, NULL, &error);
  g_assert_no_error(error);
  return c;
}

static void assert_checks(TwDriver *driver) {
  g_autoptr(GError) error = NULL;
  tw_driver_check(driver, "add", &error);
  g_assert_no_error(error);
}

static void test_list_accesses(void) {
  g_autoptr(TwDriver) driver = load("list_accesses", "pass list_accesses");
  const TwModule *module = tw_driver_run_passes(driver, NULL, NULL);
  g_autofree char *listed = tw_function_to_text(tw_module_get_function(module, 0));
  g_autofree char *other = tw_function_to_text(tw_module_get_function(module, 1));
  g_assert_nonnull(strstr(listed, "  # 1: read A[i]\n  # 2: read B[i]\n  # 3: write C[i]\n"));
  g_assert_null(strchr(other, '#'));
}

static void test_access_calls(void) {
  g_autoptr(TwDriver) driver =
      load("access_calls", "split C.i 8 -> io ii\nvectorize C.ii\npass access_calls prefix=dma");
  g_autofree char *c = emit(driver);
  g_assert_nonnull(strstr(c, "dma_store(&C["));
  g_assert_nonnull(strstr(c, "dma_load(&B["));
  assert_checks(driver);
}

/* C text that no one has agreed to must not come in through a kernel's attributes. */
static void test_attributes_are_not_c(void) {
  g_autoptr(TwDriver) driver = tw_driver_new();
  g_assert_true(tw_driver_load_text(driver,
                                    "kernel add(A: f32[n]) -> B {\n"
                                    "  attr prelude = \"#error\"\n"
                                    "  attr link = \"see the manual\"\n"
                                    "  B[i < n] = A[i]\n"
                                    "}\n",
                                    NULL));
  assert_checks(driver);
}

static void test_deploy(void) {
  g_autoptr(TwDriver) driver = load("deploy", "split C.i 8 -> io ii");
  tw_driver_add_pass(driver, "deploy size=n value=24 drop=debug");
  g_autofree char *c = emit(driver);
  g_assert_nonnull(strstr(c, "int add(const float"));
  g_assert_nonnull(strstr(c, "io < 3"));
  g_assert_null(strstr(c, "dump"));
  assert_checks(driver);
}

static void test_missing_pass_is_kept(void) {
  g_autoptr(TwDriver) driver = load(NULL, "pass list_accesses");
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_driver_run_passes(driver, NULL, &error));
  g_assert_nonnull(strstr(error->message, "list_accesses is not loaded"));
  g_assert_true(load_plugin(driver, "list_accesses", NULL));
  g_assert_nonnull(tw_driver_run_passes(driver, NULL, NULL));
}

static void test_bad_plugins(void) {
  g_autoptr(TwDriver) driver = load("deploy", "parallel C.i");
  g_autoptr(GError) twice = NULL;
  g_assert_false(load_plugin(driver, "deploy", &twice));
  g_assert_nonnull(strstr(twice->message, "already a pass named deploy"));
  g_autoptr(GError) absent = NULL;
  g_assert_false(load_plugin(driver, "absent", &absent));
  g_assert_nonnull(strstr(absent->message, "absent.so"));
}

static void assert_blames(TwDriver *driver, const char *expected) {
  g_autoptr(GError) error = NULL;
  g_autofree char *blame = tw_driver_blame(driver, "add", &error);
  g_assert_no_error(error);
  g_assert_cmpstr(blame, ==, expected);
}

static void test_blame_pass(void) {
  g_autoptr(TwDriver) driver =
      load("off_by_one", "split C.i 8 -> io ii\npass off_by_one\nvectorize C.ii");
  g_assert_false(tw_driver_check(driver, "add", NULL));
  assert_blames(driver, "The result is first wrong after the pass off_by_one, of step 2.");

  g_autoptr(TwDriver) for_all = load("off_by_one", "split C.i 8 -> io ii");
  assert_blames(for_all, "The check passes: there is nothing to blame.");
  tw_driver_add_pass(for_all, "off_by_one after=flatten");
  assert_blames(for_all, "The result is first wrong after the pass off_by_one.");
}

static void test_blame_step(void) {
  g_autoptr(TwDriver) driver =
      load(NULL, "split C.i 4 -> io ii\ntensorize C.ii with liar\npass specialize n=64");
  assert_blames(driver, "The result is first wrong after step 2, in the C of liar: "
                        "tensorize C.ii with liar");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/plugins/list-accesses", test_list_accesses);
  g_test_add_func("/plugins/access-calls", test_access_calls);
  g_test_add_func("/plugins/attributes-are-not-c", test_attributes_are_not_c);
  g_test_add_func("/plugins/deploy", test_deploy);
  g_test_add_func("/plugins/missing-pass-is-kept", test_missing_pass_is_kept);
  g_test_add_func("/plugins/bad-plugins", test_bad_plugins);
  g_test_add_func("/plugins/blame-pass", test_blame_pass);
  g_test_add_func("/plugins/blame-step", test_blame_step);
  return g_test_run();
}
