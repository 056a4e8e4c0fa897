#include "tests/device/hardware.h"

char *join_hardware(const char *kernel, const char *device, const char *old, const char *new) {
  g_autofree char *relative = g_strdup_printf("tests/device/%s.tw", device);
  g_autofree char *path = tw_test_path(relative);
  g_autofree char *contents = NULL;
  g_assert_true(g_file_get_contents(path, &contents, NULL, NULL));
  GString *text = g_string_new(contents);
  if (old)
    g_assert_cmpuint(g_string_replace(text, old, new, 0), >, 0);
  return g_string_free(g_string_prepend(text, kernel), FALSE);
}

TwCheck *check_on(const TwSchedule *schedule, const char *target, double effort) {
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = target;
  options.flags = "-O0";
  g_autoptr(GError) error = NULL;
  TwCheck *check = tw_check(schedule, &options, &(TwCheckRequest){.effort = effort}, NULL, &error);
  tw_test_assert_no_error(error);
  return check;
}
