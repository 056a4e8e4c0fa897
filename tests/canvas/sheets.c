#include "tests/canvas/sheets.h"

#include "canvas/scene/palette.h"
#include "canvas/scene/sheet.h"

TwTestSheet tw_test_lay_out(TwSchedule *schedule, double width) {
  static const TwMachine machine = {.cache_bytes = {32 << 10, 512 << 10, 32 << 20},
                                    .line_bytes = 64,
                                    .vector_bytes = 32,
                                    .vector_registers = 16,
                                    .cores = 4};
  TwArena *arena = tw_arena_new();
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  TwLayout layout = {
      .theme = tw_theme_get(false),
      .typesetter = tw_arena_adopt(arena, tw_typesetter_new(), (GDestroyNotify)tw_typesetter_free),
      .placer = tw_arena_adopt(arena, tw_placer_new(), (GDestroyNotify)tw_placer_free),
      .schedule = tw_arena_adopt(arena, schedule, (GDestroyNotify)tw_schedule_unref),
      .func = nest,
      .insight = tw_arena_adopt(arena, tw_insight_new(nest, (TwBindings){0}),
                                (GDestroyNotify)tw_insight_unref),
      .machine = &machine,
      .settled_steps = G_MAXINT};
  TwScene *scene = tw_layout_sheet(&layout, width);
  return (TwTestSheet){layout,
                       scene,
                       tw_layout_palette(&layout, width, true),
                       {.arena = arena, .schedule = schedule, .scene = scene, .machine = machine}};
}

TwTestSheet tw_test_sheet(const char *kernel, const char *steps) {
  g_autoptr(TwSchedule) plain = tw_test_schedule(kernel);
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = tw_schedule_apply_text(plain, steps, &error);
  g_assert_no_error(error);
  return tw_test_lay_out(schedule, 780);
}

void tw_test_sheet_clear(TwTestSheet *sheet) {
  tw_scene_unref(sheet->scene);
  tw_scene_unref(sheet->palette);
  tw_arena_unref(sheet->list.arena);
}

const TwItem *tw_test_item(const TwTestSheet *sheet, const char *name) {
  const TwItem *item = tw_scene_find_named(sheet->scene, name);
  item = item ? item : tw_scene_find_named(sheet->palette, name);
  if (!item)
    g_error("there is no %s", name);
  return item;
}

char *tw_test_list_steps(const TwSchedule *schedule) {
  GString *steps = g_string_new(NULL);
  for (int i = 0; schedule && i < tw_schedule_count_steps(schedule); i++) {
    g_autofree char *line = tw_step_format(tw_schedule_get_step(schedule, i));
    g_string_append_printf(steps, "%s;", line);
  }
  return g_string_free(steps, FALSE);
}
