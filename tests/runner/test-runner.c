/* What the command line's tests cannot reach. */
#include "codegen/runner/assembly.h"
#include "codegen/runner/cache.h"
#include "codegen/runner/check.h"
#include "codegen/runner/generate.h"
#include "codegen/runner/roofline.h"
#include "codegen/runner/sizes.h"
#include "tests/support/support.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/wait.h>
#include <utime.h>

static TwSchedule *make_copy(const char *body) {
  g_autofree char *text =
      g_strdup_printf("kernel copy(A: i32[8, 8]) -> B {\n"
                      "  B[i < 8, j < 8] = A[i, j]\n}\n"
                      "intrinsic row(a: i32[8]) -> b {\n  b[j < 8] = a[j]\n"
                      "  impl generic {\n"
                      "    prelude \"\"\"#include <stdio.h>\n#include <stdlib.h>\"\"\"\n"
                      "    body \"\"\"%s\"\"\"\n  }\n}\n"
                      "schedule copy {\n  tensorize B.j with row\n}\n",
                      body);
  return tw_test_schedule(text);
}

static bool has_size(TwSizeSets sets, int index, int64_t value) {
  for (int i = 0; i < sets.count; i++)
    if (sets.at[i].at[index].value == value)
      return true;
  return false;
}

static void test_awkward_sizes(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("kernel k(A: f32[H + 2, W]) -> B {\n  assume W % 4 == 0 and W > 0\n"
                       "  B[y < H + 2, x < W] = A[y, x]\n}\n"
                       "schedule k {\n  split B.y 50 -> yt yi\n  split B.yt 6 -> yo yr\n}\n");
  g_autoptr(TwArena) arena = tw_arena_new();
  TwSizeSets sets =
      tw_list_awkward_sizes(arena, tw_schedule_get_kernel(schedule), NULL, schedule, 1, 0);
  const int heights[] = {0, 1, 47, 48, 49, 297, 298, 299};
  for (size_t i = 0; i < G_N_ELEMENTS(heights); i++)
    g_assert_true(has_size(sets, 0, heights[i]));
  g_assert_false(has_size(sets, 1, 0));
  for (int i = 0; i < sets.count; i++)
    g_assert_cmpint(sets.at[i].at[1].value % 4, ==, 0);
}

static void test_sizes_of_a_deep_kernel(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("kernel k(x: f32[D], A: f32[F, 64, D]) -> y {\n  assume D % 32 == 0\n"
                       "  h[f < F, e < 64] = sum(d < D, A[f, e, d] * x[d])\n"
                       "  y[] = sum(f < F, e < 64, h[f, e])\n}\n"
                       "schedule k {\n  split h.d 256 -> o i\n}\n");
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwKernel *kernel = tw_schedule_get_kernel(schedule);
  TwSizeSets sets = tw_list_awkward_sizes(arena, kernel, NULL, schedule, 1, 0);
  int empty = 0;
  for (int i = 0; i < sets.count; i++) {
    empty += sets.at[i].at[0].value == 0;
    g_assert_cmpfloat(tw_kernel_count_element_work(kernel, sets.at[i]), <, 4e6);
  }
  g_assert_cmpint(empty, ==, 2);
  g_assert_true(has_size(sets, 0, 256));
}

static void test_wrong_elements_are_listed(void) {
  g_autoptr(TwSchedule) schedule = make_copy("for (int j = 0; j < 8; j++) b[j] = a[j] ^ (j == 3);");
  g_autoptr(TwCheck) check = tw_check(schedule, &TW_RUN_OPTIONS_INIT, NULL, NULL, NULL);
  g_assert_false(check->passed);
  g_assert_cmpint(check->failure.judged, ==, 64);
  g_assert_cmpint(check->failure.output->count, ==, 64);
  g_assert_cmpint(check->failure.wrong.count, ==, 8);
  for (int i = 0; i < 8; i++)
    g_assert_cmpint(check->failure.wrong.at[i], ==, 8 * i + 3);
}

static char *get_flag_path(void) {
  return g_build_filename(g_get_user_cache_dir(), "started", NULL);
}

static void *cancel_once_started(void *cancellable) {
  g_autofree char *flag = get_flag_path();
  while (!g_file_test(flag, G_FILE_TEST_EXISTS))
    g_usleep(1000);
  g_cancellable_cancel(cancellable);
  return NULL;
}

static int count_files(const char *folder) {
  g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
  int count = 0;
  while (g_dir_read_name(dir))
    count++;
  return count;
}

static void test_cancel_leaves_nothing(void) {
  g_autofree char *flag = get_flag_path();
  g_autofree char *body =
      g_strdup_printf("FILE *flag = fopen(\"%s.new\", \"w\"); fputs(getenv(\"TMPDIR\"), flag); "
                      "fclose(flag); rename(\"%s.new\", \"%s\"); for (;;);",
                      flag, flag, flag);
  g_autoptr(TwSchedule) schedule = make_copy(body);
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  GThread *thread = g_thread_new("cancel", cancel_once_started, cancellable);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_check(schedule, &TW_RUN_OPTIONS_INIT, NULL, cancellable, &error));
  g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
  g_thread_join(thread);
  g_assert_true(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  g_autofree char *folder = NULL;
  g_assert_true(g_file_get_contents(flag, &folder, NULL, NULL));
  g_assert_nonnull(strstr(folder, "tilewright-"));
  g_assert_false(g_file_test(folder, G_FILE_TEST_EXISTS));
}

static void test_cache_is_bounded(void) {
  g_autofree char *folder = tw_cache_get_path(NULL);
  g_assert_cmpint(g_mkdir_with_parents(folder, 0700), ==, 0);
  g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "compiled", NULL);
  const char *keys[] = {"first", "second", "third"};
  for (int i = 0; i < 3; i++) {
    g_assert_true(g_file_set_contents(path, "", 0, NULL));
    g_assert_cmpint(truncate(path, TW_CACHE_MAX_BYTES * 2 / 5), ==, 0);
    tw_cache_store(keys[i], path);
    g_autofree char *entry = g_build_filename(folder, keys[i], NULL);
    g_utime(entry, &(struct utimbuf){i, i});
    g_unlink(path);
    g_assert_true(tw_cache_fetch("first", path));
    g_unlink(path);
  }
  g_assert_false(tw_cache_fetch("second", path));
  g_assert_cmpint(count_files(folder), ==, 2);
}

static void test_assembly_has_lines(const void *compiler) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("kernel k(A: f32[n], B: f32[n]) -> C {\n  C[i < n] = A[i] / B[i]\n}\n");
  g_autoptr(TwCode) code = tw_generate(schedule, NULL, "my kernel.h", NULL);
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.compiler = compiler;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwAssembly) assembly = tw_assemble(code, &options, NULL, &error);
  g_assert_no_error(error);
  g_auto(GStrv) lines = g_strsplit(assembly->text, "\n", -1);
  g_assert_cmpint(g_strv_length(lines), ==, assembly->lines.count + 1);
  int division = 0;
  while (lines[division] && !strstr(lines[division], "div"))
    division++;
  g_assert_nonnull(lines[division]);
  g_assert_cmpstr(code->origins.at[assembly->lines.at[division]].stage, ==, "C");
}

static void test_roofline(void) {
  TwRoofline roofline = {0};
  g_autoptr(GError) error = NULL;
  tw_measure_roofline(&TW_RUN_OPTIONS_INIT, NULL, &roofline, &error);
  g_assert_no_error(error);
  g_assert_cmpfloat(roofline.gflops, >, 0);
  for (int level = 0; level <= TW_CACHE_LEVELS; level++)
    g_assert_cmpfloat(roofline.bandwidth[level], >, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/runner/awkward-sizes", test_awkward_sizes);
  g_test_add_func("/runner/sizes-of-a-deep-kernel", test_sizes_of_a_deep_kernel);
  g_test_add_func("/runner/wrong-elements", test_wrong_elements_are_listed);
  g_test_add_func("/runner/cancel", test_cancel_leaves_nothing);
  g_test_add_func("/runner/cache-is-bounded", test_cache_is_bounded);
  g_test_add_data_func("/runner/assembly/gcc", "gcc", test_assembly_has_lines);
  g_test_add_data_func("/runner/assembly/clang", "clang", test_assembly_has_lines);
  g_test_add_func("/runner/roofline", test_roofline);
  return g_test_run();
}
