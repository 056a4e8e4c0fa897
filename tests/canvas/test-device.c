/* The canvas of a kernel on the accelerator of data/examples/systolic. */
#include "tests/canvas/sheets.h"

#include "canvas/gesture/device-moves.h"
#include "canvas/gesture/menu.h"
#include "canvas/scene/sheet.h"
#include "core/insight/playback-words.h"
#include "core/schedule/device.h"
#include "tests/canvas/tidy.h"

#define TILED                                                                                      \
  "tile Y.i Y.j 16 16 -> io jo ii ji\n"                                                            \
  "compute_at S Y.jo scope=accumulator\n"                                                          \
  "split S.k 16 -> ko ki\n"                                                                        \
  "reorder S ko i j ki\n"                                                                          \
  "cache_read A at S.ko -> As scope=scratchpad\n"                                                  \
  "cache_read B at S.ko -> Bs scope=scratchpad\n"
#define MULTIPLIED                                                                                 \
  TILED "tensorize Bs.d0 with load\ntensorize S.i with multiply\ntensorize Y.ii with store\n"
#define MAPPED MULTIPLIED "tensorize As.d0 with load\n"

enum { NARROW = 540 }; /* the canvas in a window of 1280 × 720 */

static TwTestSheet open_example(const char *name, const char *steps) {
  g_autofree char *relative = g_strdup_printf("data/examples/systolic/%s.tw", name);
  g_autofree char *path = tw_test_path(relative);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_load(path, &error);
  tw_test_assert_no_error(error);
  g_autoptr(TwSchedule) plain = tw_schedule_new(program, program->kernels.at[0], NULL);
  TwSchedule *schedule =
      steps ? tw_schedule_apply_text(plain, steps, &error)
            : tw_test_apply_lines(program, program->kernels.at[0],
                                  program->scripts.at[program->scripts.count - 1]->steps, &error);
  tw_test_assert_no_error(error);
  return tw_test_lay_out(schedule, NARROW);
}

static void fold(TwTestSheet *sheet, const char *stage, const char *loop, bool is_folded) {
  if (!sheet->layout.folded)
    sheet->layout.folded = tw_arena_adopt(
        sheet->list.arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        (GDestroyNotify)g_hash_table_unref);
  tw_folds_set(sheet->layout.folded, stage, loop, is_folded);
  tw_scene_unref(sheet->scene);
  sheet->list.scene = sheet->scene = tw_layout_sheet(&sheet->layout, NARROW);
}

static bool have_ground(const TwTestSheet *sheet, const char *name, const char *memory) {
  TwColor a = tw_test_item(sheet, name)->look.fill, b = tw_test_item(sheet, memory)->look.fill;
  return a.red == b.red && a.green == b.green && a.blue == b.blue;
}

static const char *get_state(const TwTestSheet *sheet) {
  return tw_test_item(sheet, "device state")->text.text;
}

static int count_touches(const TwSchedule *schedule) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return tw_schedule_list_touches(arena, schedule, NULL).count;
}

/* The schedule that the committed edit gives, which must be that of its preview. */
static TwSchedule *commit(const TwTestSheet *sheet, TwEdit edit) {
  g_autoptr(TwTryout) preview = tw_edit_try(sheet->list.schedule, edit, true);
  tw_test_assert_no_error(preview->refusal);
  g_autoptr(TwTryout) made = tw_edit_try(sheet->list.schedule, preview->edit, true);
  tw_test_assert_no_error(made->refusal);
  g_autofree char *shown = tw_test_list_steps(preview->schedule);
  g_autofree char *steps = tw_test_list_steps(made->schedule);
  g_assert_cmpstr(steps, ==, shown);
  return tw_schedule_ref(made->schedule);
}

static TwDrag *carry(const TwTestSheet *sheet, const char *source, const char *target) {
  const TwItem *item = tw_test_item(sheet, source);
  TwDrag *drag = tw_drag_new(sheet->list, sheet->palette, item, tw_rect_center(item->box), false);
  tw_drag_move(drag, tw_rect_center(tw_item_get_face(tw_test_item(sheet, target))));
  return drag;
}

static TwTestSheet drop(const TwTestSheet *sheet, const char *source, const char *target) {
  g_autoptr(TwDrag) drag = carry(sheet, source, target);
  g_assert_nonnull(drag->hovered);
  return tw_test_lay_out(commit(sheet, drag->hovered->move.edit), NARROW);
}

/* `choice` is NULL for an entry that has one move. */
static TwEdit choose(const TwTestSheet *sheet, const char *item, const char *title,
                     const char *choice) {
  TwMenu menu = tw_make_menu(sheet->list, tw_test_item(sheet, item));
  for (int i = 0; i < menu.count; i++)
    for (int j = 0; g_str_equal(menu.at[i].title, title) && j < menu.at[i].moves.count; j++)
      if (!choice || g_str_equal(menu.at[i].moves.at[j].choice, choice))
        return menu.at[i].moves.at[j].edit;
  g_error("the menu of %s has no %s", item, title);
}

static void assert_steps(const TwSchedule *schedule, const char *lines) {
  g_autofree char *steps = tw_test_list_steps(schedule);
  g_autofree char *expected = g_strdelimit(g_strdup(lines), "\n", ';');
  g_assert_cmpstr(steps, ==, expected);
}

static void test_empty_memories(void) {
  g_auto(TwTestSheet) sheet = open_example("product", "");
  g_assert_true(tw_test_has_text(sheet.scene, "0 B of 32 KiB"));
  g_assert_true(tw_test_has_text(sheet.scene, "0 B of 8 KiB"));
  g_assert_true(have_ground(&sheet, "stage S", "memory global"));
  g_assert_cmpstr(sheet.palette->items.at[0]->name, ==, "intrinsic multiply");
  g_auto(TwTestSheet) plain = tw_test_sheet(TW_TEST_MATMUL, "");
  g_assert_null(tw_scene_find(plain.scene, TW_ITEM_MEMORY, NULL, NULL, NULL));
}

static void test_tints_and_fullness(void) {
  g_auto(TwTestSheet) sheet = open_example("product", MAPPED "pipeline S.ko depth=3");
  const char *const loaded[] = {"node As", "buffer As", "stage As", "stage Bs"};
  for (size_t i = 0; i < G_N_ELEMENTS(loaded); i++)
    g_assert_true(have_ground(&sheet, loaded[i], "memory scratchpad"));
  g_assert_true(have_ground(&sheet, "stage S", "memory accumulator"));
  g_assert_false(have_ground(&sheet, "stage S", "memory scratchpad"));
  g_assert_true(have_ground(&sheet, "node Y", "memory global"));
  g_assert_true(tw_test_has_text(sheet.scene, "1.5 KiB of 32 KiB"));
  g_assert_true(tw_test_has_text(sheet.scene, "1 KiB of 8 KiB"));
  g_assert_cmpstr(tw_test_item(&sheet, "segment S")->tip, ==, "S: i32[16, 16] · 1 KiB from byte 0");
  g_assert_true(tw_test_item(&sheet, "segment Bs")->parent ==
                tw_test_item(&sheet, "memory scratchpad"));
}

static void test_shared_addresses(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet("memory near {\n  capacity 1024\n}\n"
                                            "kernel two(A: f32[200], B: f32[150]) -> C, D {\n"
                                            "  C[i < 200] = A[i] * 2\n"
                                            "  D[i < 150] = B[i] * 2\n}\n",
                                            "cache_read A at root -> Ar scope=near\n"
                                            "cache_read B at root -> Br scope=near");
  const TwItem *a = tw_test_item(&sheet, "segment Ar"), *b = tw_test_item(&sheet, "segment Br");
  g_assert_true(tw_test_has_text(sheet.scene, "800 B of 1 KiB"));
  g_assert_cmpfloat(a->box.x, ==, b->box.x);
  g_assert_cmpfloat(a->box.width, >, b->box.width);
  g_assert_nonnull(strstr(a->tip, "takes turns with Br"));
  tw_test_assert_tidy(sheet.scene);
}

static void test_many_memories(void) {
  g_autoptr(GString) text = g_string_new("memory boundless {\n  align 64\n}\n" TW_TEST_MATMUL);
  for (int i = 0; i < 5; i++)
    g_string_append_printf(text, "memory a_bank_with_a_long_name_%d {\n  capacity 1000000\n}\n", i);
  g_auto(TwTestSheet) sheet = tw_test_sheet(text->str, "cache_read A at C.i -> Ar scope=boundless");
  g_auto(TwTestSheet) narrow = tw_test_lay_out(tw_schedule_ref(sheet.list.schedule), 420);
  g_assert_true(tw_test_has_text(sheet.scene, "256 B, no limit"));
  tw_test_assert_tidy(sheet.scene);
  tw_test_assert_tidy(narrow.scene);
}

static void test_calls_and_pipeline(void) {
  g_auto(TwTestSheet) sheet = open_example("product", MAPPED "pipeline S.ko depth=3");
  const char *const texts[] = {"depth 3",
                               "2 ahead",
                               "queue loads",
                               "queue stores",
                               "S starts at 0, by multiply",
                               "the pipeline of ko starts to fill As, Bs",
                               "multiply\u200216×16×16"};
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
    if (!tw_test_has_text(sheet.scene, texts[i]))
      g_test_fail_printf("the canvas does not say %s", texts[i]);
  g_assert_true(
      g_str_has_prefix(tw_test_item(&sheet, "buffer As")->text.text, "As\u200216 × 16, 3 deep"));
  g_assert_cmpstr(get_state(&sheet), ==, "all on the device");
  g_assert_null(tw_scene_find_named(sheet.scene, "share S"));
  g_assert_null(tw_scene_find_named(sheet.scene, "loop S.ki"));
  fold(&sheet, "S", "i", false);
  g_assert_true(tw_item_contains(tw_test_item(&sheet, "call multiply")->parent,
                                 tw_test_item(&sheet, "loop S.ki")));
}

static void test_touches(void) {
  g_auto(TwTestSheet) sheet = open_example("product", MULTIPLIED);
  g_assert_cmpstr(get_state(&sheet), ==, "the processor still touches As");
  g_assert_nonnull(strstr(tw_test_item(&sheet, "touch in As")->tip, "scratchpad"));
  g_assert_cmpfloat(tw_test_item(&sheet, "statement As")->look.line_width, ==, 2);
  g_assert_cmpfloat(tw_test_item(&sheet, "statement S")->look.line_width, ==, 1);
  g_assert_null(tw_scene_find_named(sheet.scene, "touch in S"));
  fold(&sheet, "S", NULL, true);
  g_assert_true(tw_test_item(&sheet, "touch in As")->parent == tw_test_item(&sheet, "stage S"));
  tw_test_assert_tidy(sheet.scene);
  g_autoptr(TwSchedule) finished =
      commit(&sheet, choose(&sheet, "touch in As", "Hand it to the device", NULL));
  assert_steps(finished, MAPPED);

  g_auto(TwTestSheet) tiled = open_example("product", TILED);
  g_assert_null(tw_scene_find_named(tiled.scene, "trouble scalar in S"));
  g_assert_false(tw_test_has_text(tiled.scene, "stride 16"));
  g_autoptr(TwSchedule) all =
      commit(&tiled, choose(&tiled, "device state", "Hand it to the device", NULL));
  g_assert_cmpint(count_touches(all), ==, 0);
}

static void test_depth(void) {
  g_auto(TwTestSheet) sheet = open_example("product", MAPPED);
  g_assert_null(tw_scene_find_named(sheet.scene, "depth Y.io"));
  g_autoptr(TwDrag) drag = carry(&sheet, "depth S.ko", "depth S.ko");
  tw_drag_move(drag, (TwPoint){drag->start.x + 50, drag->start.y});
  g_auto(TwTestSheet) deep = tw_test_lay_out(commit(&sheet, drag->hovered->move.edit), NARROW);
  assert_steps(deep.list.schedule, MAPPED "pipeline S.ko depth=3\n");

  g_autoptr(TwDrag) again = carry(&deep, "depth S.ko", "depth S.ko");
  g_assert_cmpint(again->hovered->move.factor, ==, 3);
  tw_drag_type(again, 7);
  g_autoptr(TwSchedule) typed = commit(&deep, again->hovered->move.edit);
  assert_steps(typed, MAPPED "pipeline S.ko depth=7\n");
  g_autoptr(TwSchedule) none =
      commit(&deep, choose(&deep, "loop S.ko", "Depth of the pipeline", "1"));
  assert_steps(none, MAPPED);

  g_auto(TwTestSheet) twice =
      open_example("product", MAPPED "pipeline S.ko depth=2\npipeline S.ko depth=4");
  g_autoptr(TwSchedule) undone =
      commit(&twice, choose(&twice, "depth S.ko", "Depth of the pipeline", "1"));
  assert_steps(undone, MAPPED "pipeline S.ko depth=2\npipeline S.ko depth=1\n");
}

static void test_depth_without_queues(void) {
  g_auto(TwTestSheet) sheet = tw_test_sheet(TW_TEST_MATMUL, "cache_read A at C.i -> Ar");
  g_assert_null(tw_scene_find_named(sheet.scene, "depth C.i"));
  g_auto(TwTestSheet) deep = tw_test_lay_out(
      commit(&sheet, choose(&sheet, "loop C.i", "Depth of the pipeline", "2")), NARROW);
  assert_steps(deep.list.schedule, "cache_read A at C.i -> Ar\npipeline C.i depth=2\n");
  g_assert_cmpstr(tw_test_item(&deep, "depth C.i")->text.text, ==, "depth 2");
}

static void test_moves_between_memories(void) {
  static const char near[] = "memory near {\n  capacity 512\n}\n" TW_TEST_MATMUL;
  g_auto(TwTestSheet) sheet =
      tw_test_sheet(near, "split C.k 8 -> ko ki\ncache_read A at C.ko -> Ar\npack B at root -> Bp");
  g_auto(TwTestSheet) moved = drop(&sheet, "buffer Ar", "memory near");
  assert_steps(moved.list.schedule, "split C.k 8 -> ko ki\ncache_read A at C.ko -> Ar scope=near\n"
                                    "pack B at root -> Bp\n");
  g_auto(TwTestSheet) back = drop(&moved, "segment Ar", "memory global");
  assert_steps(back.list.schedule,
               "split C.k 8 -> ko ki\ncache_read A at C.ko -> Ar\npack B at root -> Bp\n");
  g_autoptr(TwDrag) home = carry(&moved, "buffer Ar", "memory near");
  g_assert_null(home->hovered);

  g_auto(TwTestSheet) full =
      tw_test_sheet(near, "tile C.j C.k 16 16 -> jo ko ji ki\ncache_read B at C.ko -> Br");
  g_autoptr(TwDrag) drag = carry(&full, "buffer Br", "memory near");
  g_autoptr(TwTryout) refused = tw_edit_try(full.list.schedule, drag->hovered->move.edit, true);
  tw_test_assert_error(refused->refusal, 0, "Br 1024 near 512");
}

static void test_moves_on_a_device(void) {
  g_auto(TwTestSheet) sheet = open_example("product", "");
  g_auto(TwTestSheet) loaded = drop(&sheet, "node B", "memory scratchpad");
  g_assert_cmpint(count_touches(loaded.list.schedule), <=, 1);
  g_assert_true(tw_test_has_text(loaded.scene, "queue loads"));

  g_auto(TwTestSheet) mapped = open_example("product", MAPPED);
  g_auto(TwTestSheet) home = drop(&mapped, "segment S", "memory global");
  g_assert_null(tw_schedule_find_stage(home.list.schedule, "S")->memory);
}

static void test_chores(void) {
  g_auto(TwTestSheet) sheet =
      open_example("strided_conv", "split Y.x 16 -> xo xi\nsplit S.c 16 -> co ci\n"
                                   "compute_at P S.co scope=scratchpad");
  g_auto(TwTestSheet) dropped = drop(&sheet, "intrinsic zero", "stage P");
  g_autoptr(TwSchedule) chosen =
      commit(&sheet, choose(&sheet, "stage P", "Fill its constants with", "zero"));
  g_autofree char *steps = tw_test_list_steps(chosen);
  g_assert_true(g_str_has_suffix(steps, ";fill P with zero;"));
  assert_steps(dropped.list.schedule, steps);

  g_auto(TwTestSheet) cached =
      tw_test_sheet("intrinsic move(a: f32[n]) -> c {\n  c[i < n] = a[i]\n}\n" TW_TEST_MATMUL,
                    "split C.k 8 -> ko ki\nreorder C ko i j ki\ncache_write C at C.i -> Cw");
  g_auto(TwTestSheet) reloaded =
      drop(&cached, "intrinsic move", "Cw starts at 0.0, or from its partial result");
  g_autofree char *reloading = tw_test_list_steps(reloaded.list.schedule);
  g_assert_true(g_str_has_suffix(reloading, ";reload Cw with move;"));
}

static void test_one_drop_maps_each_example(void) {
  static const char *const examples[][2] = {{"product", "stage S"}, {"strided_conv", "stage S"}};
  for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
    g_auto(TwTestSheet) sheet = open_example(examples[i][0], "");
    g_auto(TwTestSheet) mapped = drop(&sheet, "intrinsic multiply", examples[i][1]);
    g_assert_cmpstr(get_state(&mapped), ==, "all on the device");
    tw_test_assert_tidy(mapped.scene);
  }
}

static void test_border_is_one_line(void) {
  g_auto(TwTestSheet) sheet = open_example("strided_conv", "");
  g_auto(TwTestSheet) mapped = drop(&sheet, "intrinsic multiply", "stage S");
  fold(&mapped, "P_tile", NULL, false);
  const TwItem *row = tw_test_item(&mapped, "stage P_tile");
  int lines = 0;
  for (int i = row->index; i < row->end; i++)
    lines += mapped.scene->items.at[i]->kind == TW_ITEM_NOTE;
  g_assert_cmpint(lines, ==, 1);
  g_assert_true(tw_test_has_text(mapped.scene, "P_tile is padded with i8(0), by zero"));
}

static void test_memories_stay_in_view(void) {
  g_auto(TwTestSheet) sheet = open_example("product", TILED);
  TwPins pins = tw_find_pins(sheet.scene, sheet.scene, (TwRect){0, 300, NARROW, 400});
  const TwItem *card = tw_test_item(&sheet, "memory scratchpad");
  g_assert_true(tw_pins_hold(&pins, card->box));
  TwPoint seen = tw_rect_center(tw_pins_place(&pins, card->box));
  g_assert_true(tw_item_contains(card, tw_scene_hit(sheet.scene, tw_pins_pick(&pins, seen))));
}

static void test_examples_are_tidy(void) {
  static const char *const names[] = {"product", "strided_conv", "two_layers"};
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
    g_auto(TwTestSheet) sheet = open_example(names[i], NULL);
    g_assert_cmpstr(get_state(&sheet), ==, "all on the device");
    tw_test_assert_tidy(sheet.scene);
    tw_test_assert_tidy(sheet.palette);
  }
}

static void test_memory_view_has_no_cache_figures(void) {
  g_auto(TwTestSheet) sheet = open_example("product", MAPPED);
  g_autoptr(TwPlayback) playback =
      tw_playback_new(sheet.list.schedule, (TwBindings){0}, &sheet.list.machine, "S", "ko");
  g_autoptr(TwMoment) moment = tw_moment_new(playback, 0);
  g_assert_cmpstr(
      tw_describe_lines(sheet.list.arena, moment), ==,
      "Touches 512 bytes in global, 512 bytes in scratchpad, 1.0\u00a0KiB in accumulator");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/device/empty-memories", test_empty_memories);
  g_test_add_func("/device/tints-and-fullness", test_tints_and_fullness);
  g_test_add_func("/device/shared-addresses", test_shared_addresses);
  g_test_add_func("/device/many-memories", test_many_memories);
  g_test_add_func("/device/calls-and-pipeline", test_calls_and_pipeline);
  g_test_add_func("/device/depth", test_depth);
  g_test_add_func("/device/depth-without-queues", test_depth_without_queues);
  g_test_add_func("/device/memory-view", test_memory_view_has_no_cache_figures);
  g_test_add_func("/device/chores", test_chores);
  g_test_add_func("/device/moves-between-memories", test_moves_between_memories);
  g_test_add_func("/device/touches", test_touches);
  g_test_add_func("/device/moves-on-a-device", test_moves_on_a_device);
  g_test_add_func("/device/one-drop-maps-each-example", test_one_drop_maps_each_example);
  g_test_add_func("/device/examples-are-tidy", test_examples_are_tidy);
  g_test_add_func("/device/border-is-one-line", test_border_is_one_line);
  g_test_add_func("/device/memories-stay-in-view", test_memories_stay_in_view);
  return g_test_run();
}
