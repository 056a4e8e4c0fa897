/* The memory view's layout and its animation. */
#include "tests/canvas/sheets.h"

#include "canvas/scene/memory-export.h"

static const TwMachine machine = {{32 << 10, 512 << 10, 32 << 20}, 64, 32, 16, 4};
static const TwCacheUse use = {100, .shares = {0.71, 0.24, 0, 0.05}};

static TwMoment *find_typical(const TwSchedule *schedule, const char *stage, const char *loop) {
  g_autoptr(TwPlayback) playback =
      tw_playback_new(schedule, (TwBindings){0}, &machine, stage, loop);
  return tw_moment_new(playback, tw_playback_find_typical(playback));
}

static TwMoment *play_tiles(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule(TW_TEST_MATMUL "schedule matmul {\ntile C.i C.j 6 16 -> io jo ii ji\n"
                                      "reorder C jo io k ii ji\npack B at C.jo -> Bp\n}\n");
  return find_typical(schedule, "C", "io");
}

static int count_tail_borders(const TwMemoryDrawing *drawing) {
  int count = 0;
  for (int i = 0; i < drawing->scene->items.count; i++)
    count += drawing->scene->items.at[i]->look.line_width == 2;
  return count;
}

static void test_regions(void) {
  g_autoptr(TwTypesetter) typesetter = tw_typesetter_new();
  g_autoptr(TwMoment) typical = play_tiles();
  TwMemoryPage page = {tw_theme_get(false), typical, .size = {350, 480}};
  g_autoptr(TwMoment) start = tw_moment_new(typical->playback, 0);
  g_auto(TwMemoryDrawing) first = tw_layout_memory(&page, typesetter, start);
  g_assert_true(
      g_str_has_prefix(tw_scene_find_named(first.scene, "region A")->tip, "A[0:6, 0:64]"));
  g_assert_true(
      g_str_has_prefix(tw_scene_find_named(first.scene, "region B")->tip, "B[0:64, 0:16]"));
  g_assert_cmpint(count_tail_borders(&first), ==, 0);
  g_autoptr(TwMoment) end = tw_moment_new(typical->playback, 1);
  g_auto(TwMemoryDrawing) last = tw_layout_memory(&page, typesetter, end);
  g_assert_true(
      g_str_has_prefix(tw_scene_find_named(last.scene, "region C")->tip, "C[996:1000, 992:999]"));
  g_assert_cmpint(count_tail_borders(&last), ==, 2);
}

static void assert_text_is_clear(const TwScene *scene) {
  for (int i = 0; i < scene->items.count; i++) {
    const TwItem *item = scene->items.at[i];
    g_assert_cmpfloat(item->box.x + item->box.width, <=, scene->size.width);
    g_assert_cmpfloat(item->box.y + item->box.height, <=, scene->size.height);
    for (int j = 0; item->text.text && j < i; j++) {
      const TwItem *other = scene->items.at[j];
      if (other->text.text && tw_rect_meets(tw_rect_grow(item->box, 0, -3), other->box))
        g_error("`%s` lies over `%s`", item->text.text, other->text.text);
    }
  }
}

static void test_many_tensors_fit(void) {
  g_autoptr(TwTypesetter) typesetter = tw_typesetter_new();
  g_autofree char *path = tw_test_path("tests/bench/kernels/layer.tw"), *text = NULL;
  g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwMoment) typical = find_typical(schedule, NULL, NULL);
  const TwSize sizes[] = {{350, 480}, {600, 840}, {1260, 560}};
  for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
    TwMemoryPage page = {tw_theme_get(false), typical, .use = &use, .size = sizes[i]};
    g_auto(TwMemoryDrawing) drawing = tw_layout_memory(&page, typesetter, typical);
    assert_text_is_clear(drawing.scene);
    for (int j = 0; j < typical->tensors.count; j++) {
      const TwTensorMoment *tensor = &typical->tensors.at[j];
      g_autofree char *name = g_strconcat("region ", tensor->tensor->buffer->name, NULL);
      /* What is idle gets at most a line of text. */
      double height = tw_scene_find_named(drawing.scene, name)->box.height;
      g_assert_cmpint(height > 24, ==, tensor->tensor->is_in_loop);
    }
  }
}

static void test_animation(void) {
  g_autoptr(TwMoment) typical = play_tiles();
  TwMemoryPage page = {tw_theme_get(true), typical, .use = &use};
  g_autoptr(GBytes) bytes = tw_memory_render(page, 0, 3, TW_PICTURE_SVG, NULL);
  g_autofree char *svg = g_strndup(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
  g_autoptr(GMarkupParseContext) parser =
      g_markup_parse_context_new(&(GMarkupParser){0}, 0, NULL, NULL);
  g_assert_true(g_markup_parse_context_parse(parser, svg, -1, NULL));
  g_assert_true(g_markup_parse_context_end_parse(parser, NULL));
  g_assert_nonnull(strstr(svg, "jo = 0, io = 2<"));
  g_assert_null(strstr(svg, "jo = 0, io = 3<"));
  const char *share = strstr(svg, "71% of all reads");
  g_assert_nonnull(share);
  g_assert_null(strstr(share + 1, "71% of all reads"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/memory/regions", test_regions);
  g_test_add_func("/memory/many-tensors-fit", test_many_tensors_fit);
  g_test_add_func("/memory/animation", test_animation);
  return g_test_run();
}
