#include "canvas/gesture/move.h"

#include "canvas/scene/palette.h"

TwMove *tw_moves_add(TwMoveList *list, const char *kind, const TwItem *item, TwEdit edit) {
  const char *title = _(tw_palette_find_kind(kind)->title);
  tw_append(list->arena, &list->moves,
            (TwMove){.edit = edit, .kind = kind, .item = item, .choice = title});
  return &list->moves.at[list->moves.count - 1];
}

const char *tw_moves_name_place(TwMoveList *list, const TwItem *item) {
  return item->loop ? tw_arena_printf(list->arena, "%s.%s", item->stage, item->loop) : "root";
}

const char *tw_moves_name_stage(TwMoveList *list, const char *base, const char *suffix) {
  g_autofree char *ending = g_strconcat(strlen(base) > 1 ? "_" : "", suffix, NULL);
  return tw_schedule_name_stage(list->arena, list->schedule, base, ending);
}

const char *tw_moves_name_loop(TwMoveList *list, const char *stage, const char *base,
                               const char *suffix) {
  return tw_schedule_name_loop(list->arena, list->schedule, tw_loop(stage, base), suffix);
}

int tw_moves_find_depth(TwMoveList *list, const TwItem *loop) {
  const TwStageInfo *stage =
      loop->stage && loop->loop ? tw_schedule_find_stage(list->schedule, loop->stage) : NULL;
  for (int i = 0; stage && i < stage->loops.count; i++)
    if (g_str_equal(stage->loops.at[i].name, loop->loop))
      return i;
  return -1;
}

const TwItem *tw_moves_find_loop(TwMoveList *list, const char *stage, int depth) {
  const TwStageInfo *info = stage ? tw_schedule_find_stage(list->schedule, stage) : NULL;
  if (!info || depth < 0 || depth >= info->loops.count)
    return NULL;
  return tw_scene_find(list->scene, TW_ITEM_LOOP, stage, info->loops.at[depth].name, NULL);
}
