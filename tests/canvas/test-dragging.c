#include "tests/canvas/sheets.h"

#include "canvas/gesture/callout.h"
#include "canvas/gesture/tips.h"
#include "canvas/scene/ruler.h"
#include "canvas/scene/sheet.h"

static TwTestSheet make_chain(int length) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "kernel chain(s0: f32[H, W]) -> s%d {\n", length);
  for (int i = 1; i <= length; i++)
    g_string_append_printf(text, "  s%d[y < H, x < W] = s%d[y, x] * s%d[y, x]\n", i, i - 1, i / 2);
  return tw_test_sheet(g_string_append(text, "}\n")->str, "");
}

static TwDrag *start(const TwTestSheet *sheet, const char *name, bool into_parts) {
  const TwItem *source = tw_test_item(sheet, name);
  return tw_drag_new(sheet->list, sheet->palette, source, tw_rect_center(source->box), into_parts);
}

static TwPins scroll_to(const TwScene *scene, double y, double height) {
  return tw_find_pins(scene, scene, (TwRect){0, y, scene->size.width, height});
}

static void test_pins_keep_the_context(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, "");
  const TwItem *root = tw_test_item(&sheet, "root"), *inner = tw_test_item(&sheet, "loop C.k");
  TwPins pins = scroll_to(sheet.scene, 0, 600);
  for (int i = 0; i < sheet.scene->items.count; i++) {
    TwRect face = tw_item_get_face(sheet.scene->items.at[i]);
    g_assert_cmpfloat(tw_pins_place(&pins, face).y, ==, face.y);
  }
  pins = scroll_to(sheet.scene, root->box.height + 30, 600);
  g_assert_false(tw_pins_show(&pins, root->box));
  const char *const pinned[] = {"node A", "stage C", "loop C.i", "loop C.j", "loop C.k"};
  double above = pins.view.y;
  for (size_t i = 0; i < G_N_ELEMENTS(pinned); i++) {
    TwRect face = tw_item_get_face(tw_test_item(&sheet, pinned[i]));
    if (!tw_pins_hold(&pins, face))
      g_test_fail_printf("%s is not pinned", pinned[i]);
    g_assert_cmpfloat(tw_pins_place(&pins, face).y, >=, above);
    above = tw_pins_place(&pins, face).y + face.height;
  }
  g_assert_cmpfloat(tw_pins_place(&pins, tw_item_get_face(inner)).y, >, inner->box.y);
}

/* At every scroll position, what is placed on view is what a press there finds. */
static void test_pins_agree_with_hits(void) {
  g_auto(TwTestSheet) sheet = make_chain(12);
  sheet.layout.opens_all = true;
  g_autoptr(TwScene) scene = tw_layout_sheet(&sheet.layout, 600);
  double graph = tw_scene_find_named(scene, "root")->box.y;
  for (int height = 150; height <= 600; height *= 2)
    for (int y = 0; y + height < scene->size.height; y += 17) {
      TwPins pins = scroll_to(scene, y, height);
      g_assert_true(y < graph || pins.bottom - y <= height / 2.0);
      int seen = 0;
      for (int i = 0; i < scene->items.count; i++) {
        const TwItem *item = scene->items.at[i];
        TwRect placed = tw_pins_place(&pins, item->box);
        if ((item->kind != TW_ITEM_NODE && item->kind != TW_ITEM_GRIP) || placed.height < 1 ||
            !tw_rect_contains(pins.view, tw_rect_center(placed)))
          continue;
        g_assert_true(tw_scene_hit(scene, tw_pins_pick(&pins, tw_rect_center(placed))) == item);
        seen += item->kind == TW_ITEM_NODE;
      }
      g_assert_true(seen > 0 || y < graph);
    }
}

static void assert_cuts_follow_pointer(const char *steps, const char *handle) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, steps);
  g_autoptr(TwDrag) drag = start(&sheet, handle, false);
  int reached = 0;
  for (int i = 0; i < drag->targets.count; i++) {
    const TwDropTarget *stop = drag->targets.at[i];
    g_autoptr(TwTryout) tryout = tw_edit_try(sheet.list.schedule, stop->move.edit, true);
    g_auto(TwTestSheet) after = tw_test_lay_out(tw_schedule_ref(tryout->schedule), 780);
    const TwItem *made =
        tw_scene_find(after.scene, TW_ITEM_CUT, "C", NULL, NULL); /* one tile takes no row */
    if (stop->is_crowded || !made)
      continue;
    tw_drag_move(drag, (TwPoint){tw_rect_center(made->box).x, drag->start.y});
    g_assert_true(drag->hovered == stop);
    g_assert_cmpfloat_with_epsilon(drag->pointer.x, tw_rect_center(stop->zone).x, 1.01);
    reached++;
  }
  g_assert_cmpint(reached, >=, 8);
}

static void test_cut_is_under_the_pointer(void) {
  assert_cuts_follow_pointer("", "ruler C.i");
  assert_cuts_follow_pointer("split C.j 16 -> jo ji", "cut C.jo");
  assert_cuts_follow_pointer("split C.i 6 -> io ii", "ruler C.io");

  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, "");
  g_autoptr(TwDrag) parts = start(&sheet, "ruler C.k", true);
  tw_drag_move(parts, (TwPoint){tw_ruler_locate(parts->source, 16), parts->start.y});
  g_assert_cmpstr(parts->hovered->move.edit.lines, ==, "split C.k parts=4 -> ko ki");
}

static void test_drag_reaches_into_a_stage(void) {
  g_auto(TwTestSheet) sheet = make_chain(12);
  g_autoptr(TwDrag) drag = start(&sheet, "stage s11", false);
  tw_drag_move(drag, drag->start);
  g_assert_null(tw_drag_find_folded(drag));
  tw_drag_move(drag, tw_rect_center(tw_test_item(&sheet, "stage s12")->box));
  g_assert_cmpstr(tw_drag_find_folded(drag)->stage, ==, "s12");
  g_assert_false(tw_drag_has_target_inside(drag, "s12"));

  g_autoptr(GHashTable) folded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  tw_folds_set(folded, "s12", NULL, false);
  sheet.layout.folded = folded;
  g_autoptr(TwScene) open = tw_layout_sheet(&sheet.layout, 780);
  sheet.list.scene = open;
  g_autoptr(TwDrag) resumed = tw_drag_resume(drag, sheet.list);
  g_assert_true(tw_drag_has_target_inside(resumed, "s12"));
  tw_drag_move(resumed, tw_rect_center(tw_item_get_face(tw_scene_find_named(open, "loop s12.x"))));
  g_autoptr(TwTryout) tryout = tw_edit_try(sheet.list.schedule, resumed->hovered->move.edit, true);
  g_assert_cmpstr(tryout->text, ==, "compute_at s11 s12.x");
}

static void test_callout(void) {
  static const struct {
    TwDropTimes times;
    const char *start;
  } cases[] = {
      {{0}, "63 tiles of 16"},
      {{.before = 0.0029, .is_measuring = true}, "2.9 ms → measuring…\n63 tiles"},
      {{.before = 0.0029, .after = 0.0019}, "2.9 ms → 1.9 ms · 1.5× faster\n63 tiles"},
      {{.before = 0.0029, .after = 0.0058}, "2.9 ms → 5.8 ms · 2.0× slower"},
      {{0.0029, 0.0028, .is_busy = true}, "2.9 ms → 2.8 ms · about the same\nThe machine was"},
  };
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, "");
  g_autoptr(TwDrag) drag = start(&sheet, "ruler C.i", false);
  tw_drag_type(drag, 1);
  tw_drag_type(drag, 6);
  tw_drag_record(drag, drag->hovered,
                 tw_edit_try(sheet.list.schedule, drag->hovered->move.edit, true));
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autoptr(TwScene) card = tw_layout_callout(sheet.layout.typesetter, drag, cases[i].times, 160);
    g_assert_cmpstr(card->items.at[0]->name, ==, "preview split C.i 16 -> io ii");
    g_autofree char *said = g_strndup(card->items.at[0]->tip, strlen(cases[i].start));
    g_assert_cmpstr(said, ==, cases[i].start);
    g_assert_cmpfloat(card->size.width, <=, 160);
    for (int j = 1; j < card->items.count; j++)
      g_assert_true(card->items.at[j]->text.wraps);
  }
}

static void test_tips(void) {
  g_auto(TwTestSheet) chain = make_chain(12), matmul = tw_test_sheet(TW_TEST_MATMUL, "");
  const TwItem *row = tw_test_item(&chain, "stage s3");
  const char *learned[4] = {NULL};
  g_assert_nonnull(strstr(tw_choose_tip(matmul.scene, NULL, learned), "ruler"));
  g_assert_nonnull(strstr(tw_choose_tip(chain.scene, NULL, learned), "Click a stage"));
  learned[0] = TW_LESSON_OPEN;
  g_assert_nonnull(strstr(tw_choose_tip(chain.scene, row, learned), "Drag a stage"));
  learned[1] = tw_gesture_get_lesson(TW_GESTURE_STAGE);
  g_assert_nonnull(strstr(tw_choose_tip(chain.scene, row, learned), "several stages"));
  for (TwGesture gesture = 0; gesture < TW_GESTURE_NONE; gesture++)
    g_assert_nonnull(tw_gesture_get_lesson(gesture));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/dragging/pins-keep-the-context", test_pins_keep_the_context);
  g_test_add_func("/dragging/pins-agree-with-hits", test_pins_agree_with_hits);
  g_test_add_func("/dragging/cut-is-under-the-pointer", test_cut_is_under_the_pointer);
  g_test_add_func("/dragging/reaches-into-a-stage", test_drag_reaches_into_a_stage);
  g_test_add_func("/dragging/callout", test_callout);
  g_test_add_func("/dragging/tips", test_tips);
  return g_test_run();
}
