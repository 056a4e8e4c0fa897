#include "core/passes/diff.h"

static void assert_diff(const char *before, const char *after, const char *expected) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GString) text = g_string_new(NULL);
  TwDiff diff = tw_diff_lines(arena, before, after);
  for (int i = 0; i < diff.count; i++)
    g_string_append_printf(text, "%c%d%s;", "=-+"[diff.at[i].kind], diff.at[i].line,
                           diff.at[i].text);
  g_assert_cmpstr(text->str, ==, expected);
}

static void test_lines(void) {
  assert_diff("", "", "");
  assert_diff("", "a\n", "+0a;");
  assert_diff("a\nb", "", "-0a;-1b;");
  assert_diff("a\nb\nc\nd\n", "a\nx\nc\ny\nd\n", "=0a;-1b;+1x;=2c;+3y;=4d;");
  assert_diff("a\nb\nc\n", "b\nc\na\n", "-0a;=0b;=1c;+2a;");
}

static void test_indentation_is_no_change(void) {
  assert_diff("a\n", "if\n  a\nend\n", "+0if;=1  a;+2end;");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/diff/lines", test_lines);
  g_test_add_func("/diff/indentation-is-no-change", test_indentation_is_no_change);
  return g_test_run();
}
