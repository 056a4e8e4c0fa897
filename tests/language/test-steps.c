/* Building, changing, reading and printing steps. */
#include "tests/support/support.h"

static void assert_printed(const TwStep *step, const char *expected) {
  g_autofree char *line = tw_step_format(step);
  g_assert_cmpstr(line, ==, expected);
}

static const TwStep *parse(TwArena *arena, const char *line) {
  g_autoptr(GError) error = NULL;
  const TwStep *step = tw_step_parse(arena, line, NULL, &error);
  tw_test_assert_no_error(error);
  return step;
}

static void test_building(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwPlace loop = {"C", "i"};
  assert_printed(tw_step(arena, TW_STEP_SPLIT, loop, 16, "o", "t", TW_TAIL_GUARD),
                 "split C.i 16 -> o t");
  assert_printed(tw_step(arena, TW_STEP_SPLIT, loop, tw_parts(4), "o", "t", TW_TAIL_PAD),
                 "split C.i parts=4 -> o t tail=pad");
  assert_printed(tw_step(arena, TW_STEP_PACK, "A", TW_ROOT, "Ap", NULL), "pack A at root -> Ap");
  assert_printed(tw_step(arena, TW_STEP_PREFETCH, "A", loop, 0), "prefetch A at C.i distance=0");
}

static void test_words_are_typed(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwStep *tile = parse(arena, "tile C.i, j 4 x tail=shift -> a b c d");
  g_assert_true(tw_place_equal(tw_step_get(tile, TW_WORD_LOOP, 1)->place, tw_loop("C", "j")));
  g_assert_true(tw_place_equal(tile->names.at[3].place, tw_loop("C", "d")));
  g_assert_cmpint(tw_step_get(tile, TW_WORD_COUNT, 0)->number, ==, 4);
  g_assert_cmpint(tw_step_get(tile, TW_WORD_COUNT, 1)->number, ==, -1);
  g_assert_null(tw_step_get(tile, TW_WORD_COUNT, 2));
  g_assert_cmpint(tw_step_find_option(tile, "tail")->number, ==, TW_TAIL_SHIFT);
  g_assert_true(tw_place_equal(parse(arena, "store_at C root")->words.at[1].place, TW_ROOT));
}

static void test_changes_leave_the_original(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *line = "tile C.i j 4 8 -> a b c d tail=pad";
  const TwStep *tile = parse(arena, line);
  assert_printed(tw_step_with(arena, tile, &tile->words.at[3], 2),
                 "tile C.i j 4 2 -> a b c d tail=pad");
  assert_printed(tw_step_with(arena, tile, &tile->words.at[1], tw_loop("C", "k")),
                 "tile C.i k 4 8 -> a b c d tail=pad");
  assert_printed(tw_step_with_option(arena, tile, "tail", TW_TAIL_GUARD),
                 "tile C.i j 4 8 -> a b c d");
  assert_printed(tile, line);
  const TwStep *pass = parse(arena, "pass p a=1 b=2");
  assert_printed(tw_step_with_option(arena, pass, "a", "x y"), "pass p b=2 a=\"x y\"");
  assert_printed(tw_step_with_option(arena, pass, "a", NULL), "pass p b=2");
}

static void test_shapes(void) {
  static const struct {
    const char *line;
    int column;
    const char *words;
  } cases[] = {{"split C.i 4 -> o", 1, "STAGE.LOOP"},
               {"split C.i 4 parts=2 -> o i", 11, "STAGE.LOOP"},
               {"pack A in root -> P bad=1", 8, "PLACE"},
               {"pack A at root -> P bad=1", 21, "option bad"},
               {"reorder C", 1, "LOOP…"},
               {"unroll C.i C.j", 12, "STAGE.LOOP"},
               {"splat C.i", 1, "splat split?"}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_step_parse(arena, cases[i].line, NULL, &error));
    tw_test_assert_error(error, 1, cases[i].words);
    g_assert_cmpint(tw_error_get_location(error)->column, ==, cases[i].column);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/steps/building", test_building);
  g_test_add_func("/steps/typed-words", test_words_are_typed);
  g_test_add_func("/steps/changes", test_changes_leave_the_original);
  g_test_add_func("/steps/shapes", test_shapes);
  return g_test_run();
}
