/* Under LeakSanitizer, counts what a test case allocates, but not what GLib allocates between
 * cases: it leaks the folder names of G_TEST_OPTION_ISOLATE_DIRS on purpose. A suppression cannot
 * say so, since without frame pointers in GLib a stack ends at g_malloc, and the unwinder that does
 * without them is too slow for every allocation. The linker's --wrap sends the tests here. */
#include <glib.h>
#include <sanitizer/lsan_interface.h>

typedef struct {
  GTestFunc plain;
  GTestDataFunc with_data;
  GTestFixtureFunc set_up, with_fixture, tear_down;
  const void *data;
} TestCase;

__typeof__(g_test_add_func) __wrap_g_test_add_func;
__typeof__(g_test_add_data_func) __wrap_g_test_add_data_func;
__typeof__(g_test_add_vtable) __wrap_g_test_add_vtable, __real_g_test_add_vtable;
__typeof__(g_test_run) __wrap_g_test_run, __real_g_test_run;

static void run_case(void *fixture, const void *data) {
  const TestCase *test = data;
  __lsan_enable();
  if (test->set_up)
    test->set_up(fixture, test->data);
  if (test->plain)
    test->plain();
  else if (test->with_data)
    test->with_data(test->data);
  else
    test->with_fixture(fixture, test->data);
  if (test->tear_down)
    test->tear_down(fixture, test->data);
  __lsan_disable();
}

static void add_case(const char *path, size_t fixture_bytes, TestCase test) {
  TestCase *kept = g_memdup2(&test, sizeof test);
  __lsan_ignore_object(kept);
  __real_g_test_add_vtable(path, fixture_bytes, kept, NULL, run_case, NULL);
}

void __wrap_g_test_add_func(const char *path, GTestFunc function) {
  add_case(path, 0, (TestCase){.plain = function});
}

void __wrap_g_test_add_data_func(const char *path, const void *data, GTestDataFunc function) {
  add_case(path, 0, (TestCase){.with_data = function, .data = data});
}

void __wrap_g_test_add_vtable(const char *path, gsize fixture_bytes, const void *data,
                              GTestFixtureFunc set_up, GTestFixtureFunc function,
                              GTestFixtureFunc tear_down) {
  add_case(path, fixture_bytes, (TestCase){NULL, NULL, set_up, function, tear_down, data});
}

int __wrap_g_test_run(void) {
  __lsan_disable();
  int status = __real_g_test_run();
  __lsan_enable();
  return status;
}
