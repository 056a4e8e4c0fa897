/* The canvas of random schedules on random accelerators, finished and half made. */
#include "tests/canvas/sheets.h"

#include "canvas/gesture/device-moves.h"
#include "core/schedule/device.h"
#include "tests/canvas/tidy.h"
#include "tests/property/random-mapping.h"

static int count_touches(const TwTestSheet *sheet, const TwSchedule *schedule) {
  return tw_schedule_list_touches(sheet->list.arena, schedule, NULL).count;
}

static void assert_buffers_are_on_their_cards(const TwTestSheet *sheet) {
  const TwInsight *insight = sheet->layout.insight;
  for (int i = 0; i < insight->buffers.count; i++) {
    const TwTensor *buffer = insight->buffers.at[i].buffer;
    g_autofree char *name = g_strconcat("segment ", buffer->name, NULL);
    const TwItem *segment = tw_scene_find_named(sheet->scene, name);
    g_assert_true((segment ? segment->parent->memory : NULL) == buffer->memory);
  }
}

static void try_depth(const TwTestSheet *sheet, const TwItem *loop, int depth) {
  TwMoveList list = sheet->list;
  tw_moves_add_depth(&list, loop, depth);
  for (int i = 0; i < list.moves.count; i++) {
    g_autoptr(TwTryout) tryout = tw_edit_try(list.schedule, list.moves.at[i].edit, true);
    if (tryout->refusal)
      continue;
    g_auto(TwTestSheet) after = tw_test_lay_out(tw_schedule_ref(tryout->schedule), 780);
    g_assert_cmpint(tw_test_item(&after, loop->name)->ruler.depth, ==, depth);
    g_assert_cmpint(tw_schedule_count_steps(tryout->schedule), <=,
                    tw_schedule_count_steps(list.schedule) + (loop->ruler.depth == 1));
  }
}

static void try_memories(const TwTestSheet *sheet, const TwItem *node) {
  TwMoveList list = sheet->list;
  tw_moves_add_memories(&list, node);
  for (int i = 0; i < list.moves.count; i++) {
    g_autoptr(TwTryout) tryout = tw_edit_try(list.schedule, list.moves.at[i].edit, true);
    g_assert_true(tryout->schedule || tryout->refusal);
    g_autoptr(TwTryout) made =
        tryout->schedule ? tw_edit_try(list.schedule, tryout->edit, true) : NULL;
    tw_test_assert_no_error(made ? made->refusal : NULL);
  }
}

static void try_finish(const TwTestSheet *sheet, const TwItem *label) {
  TwMoveList list = sheet->list;
  tw_moves_add_finish(&list, label);
  g_autoptr(TwTryout) tryout = tw_edit_try(list.schedule, list.moves.at[0].edit, true);
  g_assert_true(tryout->refusal || (tryout->schedule && *tryout->text));
}

static void examine(const TwSchedule *schedule, guint32 seed) {
  g_auto(TwTestSheet) sheet = tw_test_lay_out(tw_schedule_ref(schedule), seed % 2 ? 420 : 780);
  tw_test_assert_tidy(sheet.scene);
  assert_buffers_are_on_their_cards(&sheet);
  const TwItem *label = tw_scene_find(sheet.scene, TW_ITEM_TOUCH, NULL, NULL, NULL);
  g_assert_cmpint(label != NULL, ==, count_touches(&sheet, schedule) > 0);
  if (label)
    try_finish(&sheet, label);
  for (int i = 0, nodes = 0; i < sheet.scene->items.count; i++) {
    const TwItem *item = sheet.scene->items.at[i];
    if (item->kind == TW_ITEM_DEPTH)
      try_depth(&sheet, item->parent, item->ruler.depth % 3 + 1);
    else if (item->kind == TW_ITEM_NODE && nodes++ == (int)(seed % 6))
      try_memories(&sheet, item);
  }
}

static void test_random_mappings(void) {
  g_autofree char *folder = tw_test_path("tests/property");
  for (guint32 seed = 1; seed <= (g_test_slow() ? 60 : 6); seed++) {
    g_test_message("Seed %u", seed);
    g_autoptr(TwArena) arena = tw_arena_new();
    const TwSchedule *schedule = tw_random_mapping(arena, seed, folder).schedule;
    examine(schedule, seed);
    for (int left = tw_schedule_count_steps(schedule) / 3; left > 0; left--)
      schedule = tw_schedule_get_parent(schedule);
    examine(schedule, seed);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/mappings/random", test_random_mappings);
  return g_test_run();
}
