/* The exported files, as a user's own program sees them. */
#include "tests/emit/support.h"

#include <string.h>

#define STRICT "-Wall -Wextra -Werror "

static const char smooth[] = "kernel smooth(A: f32[m, n + 1], gain: f32) -> B {\n"
                             "  assume m < 1000 or n > 1000\n"
                             "  const taps: f32[2] = [0.25, 0.75]\n"
                             "  P[j < m, i < n + 1] = max(A[j, i] * gain, -inf)\n"
                             "  B[j < m, i < n] = sum(r < 2, taps[r] * P[j, i + r])\n"
                             "}\n"
                             "schedule smooth {\n"
                             "  split B.i 8 -> o v\n"
                             "  vectorize B.v\n"
                             "  parallel B.j\n"
                             "  compute_at P B.j\n"
                             "  prefetch A at B.j distance=1\n"
                             "}\n";

static const char calls_smooth[] =
    "  float a[2 * 10], b[2 * 9];\n"
    "  for (int i = 0; i < 20; i++) a[i] = (float)i;\n"
    "  assert(smooth(2, 9, a, 2, b) == 0 && b[0] == 1.5f && b[17] == 37.5f);\n";

static void write_file(const char *name, const char *text) {
  g_free(tw_test_write(name, text));
}

static void export_kernel(const char *text, const char *target) {
  g_autoptr(TwCode) code = tw_code_from_text(text, target);
  write_file("k.c", code->source);
  write_file("k.h", code->header);
}

static void write_main(const char *statements) {
  g_autofree char *text = g_strdup_printf("#include \"k.h\"\n#include <assert.h>\n"
                                          "#include <stdlib.h>\nint main(void) {\n%s}\n",
                                          statements);
  write_file("main.c", text);
}

static void run(const char *command) {
  g_autofree char *path = tw_test_write("k.c", NULL);
  g_autofree char *folder = g_path_get_dirname(path);
  g_auto(GStrv) argv = g_strsplit(command, " ", -1);
  g_autofree char *said = NULL;
  int status = 0;
  g_assert_true(g_spawn_sync(folder, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, &said,
                             &status, NULL));
  if (status != 0 || *said)
    g_error("%s: %s", command, said);
}

static void build_and_run(const char *compiler) {
  g_autofree char *command = g_strconcat(compiler, " main.c k.c -lm -o program", NULL);
  run(command);
  run("./program");
}

static void test_plain_text(void) {
  g_autoptr(TwCode) code = tw_code_from_text(
      "kernel axpy(x: f32[n], y: f32[n], a: f32) -> z {\nz[i < n] = a * (x[i] - 1) + y[i]\n}",
      "generic");
  g_assert_nonnull(strstr(code->source, "  for (int64_t i = 0; i < n; i++) {\n"
                                        "    z[i] = a * (x[i] - 1.0f) + y[i];\n"
                                        "  }\n"));
  g_assert_nonnull(strstr(
      code->header, "int axpy(int64_t n, const float *x, const float *y, float a, float *z);"));
  tw_assert_matches(code->source, "^static", 1);
  g_auto(GStrv) lines = g_strsplit(code->source, "\n", -1);
  g_assert_cmpint(code->origins.count, ==, g_strv_length(lines) - 1);
  for (int i = 0; i < code->origins.count; i++)
    if (strstr(lines[i], "i++"))
      g_assert_cmpstr(code->origins.at[i].loop, ==, "i");
}

static void test_same_bytes(void) {
  g_autoptr(TwCode) first = tw_code_from_text(smooth, NULL);
  g_autoptr(TwCode) second = tw_code_from_text(smooth, NULL);
  g_assert_cmpstr(first->source, ==, second->source);
  g_assert_cmpstr(first->header, ==, second->header);
}

static void test_compilers(void) {
  write_main(calls_smooth);
  export_kernel(smooth, "native");
  build_and_run("gcc -std=c11 -O2 " STRICT "-fopenmp");
  build_and_run("clang -std=c11 " STRICT "-O0");
  run("clang -x c++ " STRICT "-fsyntax-only k.h");
  export_kernel(smooth, "avx512");
  build_and_run("gcc -std=c11 " STRICT "-DTW_PORTABLE");
  export_kernel(smooth, "c99");
  build_and_run("gcc -std=c99 " STRICT "-pedantic");
  build_and_run("clang -std=c99 " STRICT "-pedantic");
  build_and_run("tcc -Wall -Werror");
}

static void test_workspace(void) {
  export_kernel(smooth, "generic");
  write_main("  float a[2 * 10] = {0}, b[2 * 9] = {7};\n"
             "  int64_t huge = INT64_C(1) << 48;\n"
             "  size_t bytes = smooth_workspace_size(2, 9, 3);\n"
             "  char *room = malloc(bytes + 1);\n"
             "  assert(smooth_workspace_size(2, 9, 1) < bytes);\n"
             "  assert(smooth_workspace_size(2, -1, 1) == SIZE_MAX);\n"
             "  assert(smooth_workspace_size(2, 9, 0) == SIZE_MAX);\n"
             "  assert(smooth_workspace_size(2, huge, 1 << 30) == SIZE_MAX);\n"
             "  assert(smooth_workspace_size(2, huge >> 14, 1) > (size_t)huge >> 12);\n"
             "  assert(smooth(-1, 9, a, 1, b) == 1 && smooth(2, INT64_MAX, a, 1, b) == 1);\n"
             "  assert(smooth(1000, 9, a, 1, b) == 2);\n"
             "  assert(smooth_with_workspace(2, 9, a, 1, b, NULL, 1) == 3);\n"
             "  assert(smooth_with_workspace(2, huge, a, 1, b, room, 1 << 30) == 3);\n"
             "  assert(b[0] == 7);\n"
             "  assert(smooth_with_workspace(2, 9, a, 1, b, room + 1, 3) == 0 && b[0] == 0);\n"
             "  free(room);\n");
  build_and_run("gcc -std=c11 " STRICT "-fopenmp -fsanitize=address,undefined");
}

static void test_size_overflow(void) {
  export_kernel("kernel k(m: size, n: size) -> B {\nP[j < m, i < n] = u8(i + j)\n"
                "B[] = sum(j < m, i < n, P[j, i])\n}",
                "generic");
  write_main("  uint8_t b = 7;\n"
             "  int64_t side = INT64_C(1) << 32;\n"
             "  assert(k_workspace_size(side, side, 1) == SIZE_MAX);\n"
             "  assert(k(side, side, &b) == 3 && b == 7);\n");
  build_and_run("gcc -std=c11 " STRICT "-fsanitize=undefined");
}

static void test_past_32_bits(void) {
  export_kernel("kernel k(A: u8[5, 1073741824], T: u8[3, n]) -> B {\nassume n > 0\n"
                "B[i < 3] = A[i + 2, 1073741823] + T[i, n - 1]\n}\n"
                "schedule k {\nvectorize B.i\n}",
                "generic");
  write_file("main.c",
             "#include \"k.h\"\n#include <assert.h>\n#include <sys/mman.h>\n"
             "int main(void) {\n"
             "  int64_t row = 1 << 30;\n"
             "  uint8_t b[3], *a = mmap(0, 6 * row, PROT_READ | PROT_WRITE,\n"
             "      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);\n"
             "  assert(a != MAP_FAILED);\n"
             "  for (int i = 1; i <= 6; i++) a[i * row - 1] = i;\n"
             "  assert(k(2 * row, a, a, b) == 0 && b[0] == 5 && b[1] == 8 && b[2] == 11);\n"
             "}\n");
  build_and_run("gcc -O2 " STRICT "-fsanitize=undefined");
}

static void test_two_kernels_link(void) {
  g_autoptr(GString) text = g_string_new(smooth);
  g_string_replace(text, "smooth", "other", 0);
  g_autoptr(TwCode) other = tw_code_from_text(text->str, NULL);
  write_file("other/k.c", other->source);
  write_file("other/k.h", other->header);
  export_kernel(smooth, NULL);
  g_autofree char *calls =
      g_strconcat(calls_smooth, "  assert(other(2, 9, a, 2, b) == 0);\n", NULL);
  write_main(calls);
  build_and_run("gcc " STRICT "-include other/k.h other/k.c");
}

static void test_names_and_comments(void) {
  export_kernel("kernel k(threads: f32[size_t], workspace: f32[NULL], tw_max: f32, class: bool,\n"
                "         k: i8, unused: f32[2]) -> free {\n"
                "  attr note = \"*/ #error /* ?\?/\"\n"
                "  const sqrtf: f32[2] = [1, 2]\n"
                "  malloc[_Bool < size_t] = sqrt(threads[_Bool]) + sqrtf[1] + f32(k)\n"
                "  free[int < size_t] = select(class, max(malloc[int], tw_max), 0)\n"
                "}\n",
                "generic");
  write_main("  float a = 9, b = 0;\n"
             "  assert(k(1, 1, &a, &a, 0, true, 1, NULL, &b) == 0 && b == 6);\n");
  build_and_run("clang -std=c11 " STRICT "-pedantic");
  run("clang -x c++ " STRICT "-fsyntax-only k.h");
}

static void test_refused_symbols(void) {
  static const char *const headings[] = {"div() -> B {", "main() -> B {",
                                         "k() -> B {\nattr symbol = \"a b\""};
  for (size_t i = 0; i < G_N_ELEMENTS(headings); i++) {
    g_autofree char *text = g_strdup_printf("kernel %s\nB[] = 1\n}", headings[i]);
    g_autoptr(GError) error = NULL;
    g_autoptr(TwSchedule) schedule = tw_test_try_schedule(text, &error);
    g_autoptr(TwCode) code = schedule ? tw_generate(schedule, NULL, NULL, &error) : NULL;
    g_assert_null(code);
    tw_test_assert_error(error, 0, "symbol");
  }
}

static void test_memory(void) {
  export_kernel(
      "memory sram {\n"
      "  capacity 64\n"
      "  align 32\n"
      "  prelude \"\"\"extern int taken, is_full; static _Alignas(32) char bank[64];\"\"\"\n"
      "  alloc \"\"\"return is_full || bytes > 64 ? NULL : (taken++, bank);\"\"\"\n"
      "  free \"\"\"taken -= pointer == bank;\"\"\"\n"
      "}\n"
      "kernel k(A: f32[n]) -> B {\nB[i < n] = A[i] + 1\n}\n"
      "schedule k {\nsplit B.i 16 -> o v\ncache_read A at B.o scope=sram -> R\n}\n",
      "generic");
  write_file("state.c", "int taken, is_full = 1;\n");
  write_main("  extern int taken, is_full;\n"
             "  float a[40] = {0}, b[40] = {0};\n"
             "  assert(k(40, a, b) == 3 && b[0] == 0);\n"
             "  is_full = 0;\n"
             "  assert(k(40, a, b) == 0 && b[39] == 1 && taken == 0);\n");
  build_and_run("gcc -std=c11 " STRICT "state.c");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/emit/source/plain-text", test_plain_text);
  g_test_add_func("/emit/source/same-bytes", test_same_bytes);
  g_test_add_func("/emit/source/compilers", test_compilers);
  g_test_add_func("/emit/source/workspace", test_workspace);
  g_test_add_func("/emit/source/size-overflow", test_size_overflow);
  g_test_add_func("/emit/source/past-32-bits", test_past_32_bits);
  g_test_add_func("/emit/source/two-kernels-link", test_two_kernels_link);
  g_test_add_func("/emit/source/names-and-comments", test_names_and_comments);
  g_test_add_func("/emit/source/refused-symbols", test_refused_symbols);
  g_test_add_func("/emit/source/memory", test_memory);
  return g_test_run();
}
