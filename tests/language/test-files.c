/* Files as they come, imports, and tables from .npy files. */
#include "core/interpreter/npy.h"
#include "core/ir/print.h"
#include "tests/support/support.h"

static const char clean[] = "# A kernel\n"
                            "intrinsic f(a: f32[4]) -> c {\n  c[] = a[0]\n"
                            "  impl generic {\n    body \"\"\"\n      one();\n      two();\n"
                            "    \"\"\"\n  }\n}\n"
                            "kernel k(A: f32[M, N], alpha: f32) -> B {\n"
                            "  sample M = 3, N = 4\n"
                            "  B[i < M, j < N] = max(A[i, j], 0.5) * alpha\n"
                            "}\n"
                            "schedule k {\n  split B.j 4 -> jo ji\n}\n";

static char *summarize(const char *name, const char *text) {
  g_autofree char *path = tw_test_write(name, text);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_load(path, &error);
  tw_test_assert_no_error(error);
  const TwKernel *kernel = program->kernels.at[0];
  g_autofree char *value = tw_expr_to_text(kernel->stages.at[0]->value);
  TwStepLine step = program->scripts.at[0]->steps.at[0];
  return g_strdup_printf("%s|%d|%s|%d|%s", value, (int)kernel->samples.at[1].value, step.text,
                         step.where.line, program->intrinsics.at[0]->impls.at[0].body);
}

static void test_ordinary_files(void) {
  static const char *const changes[][2] = {
      {"\n", "\r\n"},
      {"\n", "\r"},
      {"# A", "\uFEFF# A"},
      {"  ", "\t"},
      {"\n", " \t\n"},
      {"ji\n}\n", "ji\n}"},
      {"A kernel", "卷积 × “é”"},
      {"A kernel", "caf\xE9"},
      {"f32)", "f32,)"},
      {"N = 4", "N = 4,"},
      {"j < N]", "j < N,]"},
      {"0.5)", "0.5,)"},
      {"-> B", "-> B,"},
      {"alpha\n}", "alpha,\n}"},
      {"jo ji", "jo ji,"},
  };
  const char *expected = "max(A[i, j], 0.5) * alpha|4|split B.j 4 -> jo ji|16|one();\ntwo();";
  for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
    g_autoptr(GString) text = g_string_new(clean);
    g_assert_cmpint(g_string_replace(text, changes[i][0], changes[i][1], 0), >, 0);
    g_autofree char *summary = summarize("my kernels/café 1.tw", text->str);
    g_assert_cmpstr(summary, ==, expected);
  }
}

static void assert_load_fails(const char *path, const char *words) {
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_program_load(path, &error));
  tw_test_assert_error(error, 0, words);
}

static void test_unreadable(void) {
  g_autofree char *path = tw_test_write("wide.tw", NULL);
  assert_load_fails(path, "cannot read wide.tw");
  g_assert_true(g_file_set_contents(path, "\xFF\xFEk\0e\0", 6, NULL));
  assert_load_fails(path, "UTF-16");
  assert_load_fails(g_get_user_cache_dir(), "cannot read");
  assert_load_fails("/dev/zero", "limit 4 MiB");
}

static void test_imports(void) {
  g_free(tw_test_write("lib/base.tw", "const width = 4\nmemory sram { capacity 64 }"));
  g_free(tw_test_write("lib/ops.tw", "import \"base.tw\"\n"
                                     "intrinsic op(a: f32[width]) -> c {\n c[] = a[0]\n"
                                     " impl generic { link \"op.c\" body \"\" }\n}\n"
                                     "kernel demo() -> B { B[] = 1 }"));
  g_autofree char *path =
      tw_test_write("main.tw", "kernel k() -> B { B[i < width] = 1 }\n"
                               "import \"lib/ops.tw\"\nimport \"./lib/../lib/base.tw\"");
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_load(path, &error);
  tw_test_assert_no_error(error);
  g_assert_cmpint(program->kernels.count, ==, 1);
  g_assert_cmpint(program->memories.count, ==, 1);
  g_autofree char *linked = tw_test_write("lib/op.c", NULL);
  g_assert_cmpstr(program->intrinsics.at[0]->impls.at[0].links.at[0], ==, linked);

  g_autofree char *base = tw_test_write("lib/base.tw", "\nconst width = ?");
  g_assert_null(tw_program_load(path, &error));
  tw_test_assert_error(error, 2, "expected");
  g_assert_cmpstr(tw_error_get_location(error)->file, ==, base);

  g_free(tw_test_write("lib/base.tw", "import \"../main.tw\""));
  assert_load_fails(path, "cycle main.tw");
}

static void test_table_from_file(void) {
  g_autofree char *table_path = tw_test_write("t.npy", NULL);
  g_autoptr(TwArray) table = tw_array_new(TW_I16, 1, (int64_t[]){3}, NULL);
  tw_value_store(TW_I16, table->data, 2, (TwValue){.i = -7});
  g_assert_true(tw_npy_save(table, table_path, NULL));
  g_autofree char *path =
      tw_test_write("k.tw", "const t = load \"t.npy\"\nkernel k() -> B { B[] = t[2] }");
  g_autoptr(TwProgram) program = tw_program_load(path, NULL);
  g_assert_cmpint(tw_value_load(TW_I16, program->kernels.at[0]->constants.at[0]->data, 2).i, ==,
                  -7);
  g_free(tw_test_write("k.tw", "const t: f32[4] = load \"t.npy\""));
  assert_load_fails(path, "f32[4] i16[3]");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/language/files/ordinary", test_ordinary_files);
  g_test_add_func("/language/files/unreadable", test_unreadable);
  g_test_add_func("/language/files/imports", test_imports);
  g_test_add_func("/language/files/table", test_table_from_file);
  return g_test_run();
}
