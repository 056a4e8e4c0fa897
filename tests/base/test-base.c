#include "core/base/error.h"

static void test_lists_are_values(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwInts shared = {0};
  tw_append(arena, &shared, 1);
  TwInts first = shared;
  TwInts second = shared;
  tw_append(arena, &first, 2);
  tw_append(arena, &second, 3);
  g_assert_cmpint(shared.count, ==, 1);
  g_assert_cmpint(first.at[1], ==, 2);
  g_assert_cmpint(second.at[1], ==, 3);
}

static void set_flag(void *flag) {
  *(bool *)flag = true;
}

static void test_arenas_keep_each_other(void) {
  bool is_freed = false;
  TwArena *kept = tw_arena_new();
  TwArena *keeper = tw_arena_new();
  tw_arena_adopt(kept, &is_freed, set_flag);
  tw_arena_keep(keeper, kept);
  tw_arena_unref(kept);
  g_assert_false(is_freed);
  tw_arena_unref(keeper);
  g_assert_true(is_freed);
}

static void test_copied_error_keeps_place_and_fixes(void) {
  GError *error = NULL;
  tw_fail(&error, TW_ERROR_REFUSED, &(TwLocation){"k.tw", "  unroll é.i", 3, 10, 3}, "no bound");
  tw_error_add_fix(&error, "Split it", "split a\nunroll b");
  g_autoptr(GError) copy = g_error_copy(error);
  g_error_free(error);
  g_autofree char *text = tw_error_format(copy);
  g_assert_cmpstr(text, ==,
                  "k.tw:3:10: error: no bound\n"
                  "    unroll é.i\n"
                  "           ^~~\n"
                  "help: Split it\n"
                  "    split a\n"
                  "    unroll b\n");
}

static void test_near_names_are_suggested(void) {
  TwStrings known = {.at = (const char *[]){"bias", "weights"}, .count = 2};
  g_autofree char *near = tw_suggest_names("wieghts", known);
  g_autofree char *far = tw_suggest_names("output", known);
  g_assert_cmpstr(near, ==, " Did you mean weights?");
  g_assert_cmpstr(far, ==, " There are: bias, weights.");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/base/lists-are-values", test_lists_are_values);
  g_test_add_func("/base/arenas-keep-each-other", test_arenas_keep_each_other);
  g_test_add_func("/base/copied-error", test_copied_error_keeps_place_and_fixes);
  g_test_add_func("/base/near-names", test_near_names_are_suggested);
  return g_test_run();
}
