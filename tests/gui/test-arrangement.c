#include "app/editor/arrangement.h"
#include "app/editor/model/settings.h"

static int measure_canvas(const TwArrangement *arrangement, int width) {
  return width - tw_arrangement_measure_left(arrangement, width) -
         tw_arrangement_measure_right(arrangement, width);
}

static void test_the_canvas_gets_most(void) {
  TwArrangement arrangement = tw_arrangement_load();
  g_assert_cmpint(measure_canvas(&arrangement, 1280), >=, 610);
  g_assert_cmpint(measure_canvas(&arrangement, 1920), >=, 960);
  arrangement.left_width = arrangement.right_width = 1500;
  g_assert_cmpint(measure_canvas(&arrangement, 1280), >=, 400);
  tw_arrangement_accept_widths(&arrangement, 1280);
  arrangement.left_width = 300;
  g_assert_cmpint(tw_arrangement_measure_left(&arrangement, 1280), ==, 300);
}

static void test_it_is_kept(void) {
  TwArrangement stored = {1400,
                          800,
                          true,
                          .right_width = 500,
                          .hides_left = true,
                          .tab = "c",
                          .alone = TW_PANE_ID_TABS};
  tw_arrangement_store(&stored);
  TwArrangement loaded = tw_arrangement_load();
  g_assert_cmpint(loaded.width, ==, 1400);
  g_assert_cmpint(loaded.height, ==, 800);
  g_assert_cmpint(loaded.left_width, ==, 0);
  g_assert_cmpint(loaded.right_width, ==, 500);
  g_assert_true(loaded.is_maximized && loaded.hides_left && !loaded.hides_right);
  g_assert_cmpstr(loaded.tab, ==, "c");
  g_assert_true(tw_arrangement_shows(&loaded, TW_PANE_ID_CANVAS));
}

static void test_nonsense_gives_the_defaults(void) {
  TwArrangement usual = tw_arrangement_load();
  tw_settings_set("layout", "width:3;height:99999999999999999999;left:-5;right:wide;kernel:;;:;"
                            "tab:a name that is far longer than that of any tab");
  TwArrangement loaded = tw_arrangement_load();
  g_assert_cmpint(loaded.width, ==, usual.width);
  g_assert_cmpint(loaded.height, ==, usual.height);
  g_assert_true(!loaded.left_width && !loaded.right_width && !loaded.kernel_height);

  g_autofree char *path =
      g_build_filename(g_get_user_config_dir(), "tilewright", "editor.ini", NULL);
  g_assert_true(g_file_set_contents(path, "[editor\n\xff\xfe layout", -1, NULL));
  g_assert_cmpint(tw_arrangement_load().width, ==, usual.width);
  usual.width = 1300;
  tw_arrangement_store(&usual);
  g_assert_cmpint(tw_arrangement_load().width, ==, 1300);
}

static void assert_left(const TwArrangement *arrangement, bool kernel, bool steps) {
  g_assert_cmpint(tw_arrangement_shows(arrangement, TW_PANE_ID_KERNEL), ==, kernel);
  g_assert_cmpint(tw_arrangement_shows(arrangement, TW_PANE_ID_STEPS), ==, steps);
}

static void test_a_short_window_opens_one_at_a_time(void) {
  TwArrangement arrangement = {.is_short = true};
  assert_left(&arrangement, false, true);
  tw_arrangement_reveal(&arrangement, TW_PANE_ID_KERNEL);
  assert_left(&arrangement, true, false);
  tw_arrangement_collapse(&arrangement, TW_PANE_ID_KERNEL);
  assert_left(&arrangement, false, true);

  arrangement.is_short = false;
  assert_left(&arrangement, true, true);
  tw_arrangement_collapse(&arrangement, TW_PANE_ID_STEPS);
  assert_left(&arrangement, true, false);
  arrangement.alone = TW_PANE_ID_CANVAS;
  arrangement.hides_left = true;
  tw_arrangement_reveal(&arrangement, TW_PANE_ID_STEPS);
  assert_left(&arrangement, true, true);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/arrangement/canvas", test_the_canvas_gets_most);
  g_test_add_func("/arrangement/kept", test_it_is_kept);
  g_test_add_func("/arrangement/nonsense", test_nonsense_gives_the_defaults);
  g_test_add_func("/arrangement/short", test_a_short_window_opens_one_at_a_time);
  return g_test_run();
}
