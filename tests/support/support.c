#include "tests/support/support.h"

void tw_test_assert_no_error(const GError *error) {
  if (error)
    g_error("%s", tw_error_format(error));
}

TwProgram *tw_test_parse(const char *text) {
  g_autoptr(GError) error = NULL;
  TwProgram *program = tw_program_parse(text, "test.tw", &error);
  tw_test_assert_no_error(error);
  return program;
}

void tw_test_assert_error(const GError *error, int line, const char *words) {
  if (!error)
    g_error("expected an error with \"%s\", but there is none", words);
  g_autofree char *shown = tw_error_format(error);
  const TwLocation *where = tw_error_get_location(error);
  if (line && (!where || where->line != line))
    g_error("expected an error on line %d, not:\n%s", line, shown);
  g_auto(GStrv) wanted = g_strsplit(words, " ", -1);
  for (int i = 0; wanted[i]; i++)
    if (!strstr(error->message, wanted[i]))
      g_error("expected \"%s\" in:\n%s", wanted[i], shown);
}

char *tw_test_path(const char *relative) {
  return g_build_filename(TW_SOURCE_ROOT, relative, NULL);
}

char *tw_test_write(const char *relative, const char *text) {
  char *path = g_build_filename(g_get_user_cache_dir(), relative, NULL);
  g_assert_true(g_str_has_prefix(path, g_get_tmp_dir()));
  g_autofree char *folder = g_path_get_dirname(path);
  g_assert_cmpint(g_mkdir_with_parents(folder, 0755), ==, 0);
  g_assert_true(!text || g_file_set_contents(path, text, -1, NULL));
  return path;
}

TwArray *tw_test_interpret(const char *text, const void *const *inputs) {
  g_autoptr(TwProgram) program = tw_test_parse(text);
  const TwKernel *kernel = program->kernels.at[0];
  g_autoptr(GError) error = NULL;
  g_autoptr(TwInterpreter) interpreter =
      tw_interpreter_new(kernel, kernel->samples, inputs, NULL, NULL);
  TwArray *output = tw_interpreter_compute(interpreter, kernel->outputs.at[0], &error);
  tw_test_assert_no_error(error);
  return output;
}
