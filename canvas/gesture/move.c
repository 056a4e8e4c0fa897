#include "canvas/gesture/move.h"

#include "core/ir/attributes.h"

TwMove *tw_moves_add(TwMoveList *list, TwStepId id, const TwItem *item, TwEdit edit) {
  const TwStepKind *kind = tw_step_kind(id);
  tw_append(list->arena, &list->moves,
            (TwMove){.edit = edit, .kind = kind, .item = item, .choice = _(kind->title)});
  return &list->moves.at[list->moves.count - 1];
}

TwMove *tw_moves_add_step(TwMoveList *list, const TwItem *item, const TwStep *step) {
  return tw_moves_add(list, step->kind->id, item,
                      (TwEdit){.lines = tw_steps_format(list->arena, TW_STEPS(step))});
}

TwMove *tw_moves_add_change(TwMoveList *list, const TwItem *item, const TwStep *step) {
  return tw_moves_add(list, step->kind->id, item, tw_edit_change(list->arena, (TwEdit){0}, step));
}

TwMove *tw_moves_add_wish(TwMoveList *list, TwStepId id, const TwItem *item, const char *stage,
                          TwPlace place) {
  TwWish *wish = tw_new(list->arena, TwWish);
  *wish = (TwWish){id, .place = place, tw_list_copy(list->arena, list->sizes), list->machine};
  TwStrings stages = stage && tw_strings_contain(list->selected, stage)
                         ? list->selected
                         : (TwStrings){&stage, .count = stage != NULL};
  for (int i = 0; i < stages.count; i++)
    tw_append(list->arena, &wish->stages, tw_arena_strdup(list->arena, stages.at[i]));
  return tw_moves_add(list, id, item, (TwEdit){.wish = wish});
}

TwPlace tw_item_get_place(const TwItem *item) {
  return tw_loop(item->stage, item->loop);
}

const char *tw_moves_name_stage(TwMoveList *list, const char *base, const char *suffix) {
  g_autofree char *ending = g_strconcat(strlen(base) > 1 ? "_" : "", suffix, NULL);
  return tw_schedule_name_stage(list->arena, list->schedule, base, ending);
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
