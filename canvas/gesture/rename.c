#include "canvas/gesture/rename.h"

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const TwStep *naming; /* the step that gave the name */
  TwPlace old;          /* a loop, or just a stage */
  const char *name;
} Renaming;

static const TwWord *find_given_name(const TwSchedule *schedule, const TwItem *item,
                                     const TwStep **naming) {
  const TwStageInfo *stage = item->stage ? tw_schedule_find_stage(schedule, item->stage) : NULL;
  bool is_loop = item->kind == TW_ITEM_LOOP;
  int number = !stage ? 0 : is_loop ? item->step : stage->step;
  *naming = number > 0 ? tw_schedule_get_step(schedule, number - 1) : NULL;
  for (int i = 0; *naming && i < (*naming)->names.count; i++)
    if (g_str_equal((*naming)->names.at[i].text, is_loop ? item->loop : stage->name))
      return &(*naming)->names.at[i];
  return NULL;
}

const char *tw_item_get_given_name(const TwSchedule *schedule, const TwItem *item) {
  const TwStep *naming;
  const TwWord *word = find_given_name(schedule, item, &naming);
  return word ? word->text : NULL;
}

/* A later `pack` or `rfactor` hands the names of loops on to the stage that it makes. */
static bool shares_loop(const Renaming *renaming, const char *name) {
  const TwStageInfo *stage = tw_schedule_find_stage(renaming->schedule, name);
  return g_str_equal(name, renaming->old.stage) ||
         (stage && stage->step > renaming->naming->number &&
          (stage->kind == TW_STAGE_PACK || stage->kind == TW_STAGE_COMPUTED));
}

/* The step itself, unless the word with that `index` names what is renamed. */
static const TwStep *rename_word(const Renaming *renaming, const TwStep *step, int index) {
  const TwWord *word = tw_step_get_word(step, index);
  TwPlace place = word->place;
  if (!place.stage || tw_parameter_is_new_name(word->parameter))
    return step;
  if (!renaming->old.loop && g_str_equal(place.stage, renaming->old.stage))
    place.stage = renaming->name;
  else if (renaming->old.loop && g_strcmp0(place.loop, renaming->old.loop) == 0 &&
           shares_loop(renaming, place.stage))
    place.loop = renaming->name;
  else
    return step;
  return place.loop ? tw_step_with(renaming->arena, step, word, place)
                    : tw_step_with(renaming->arena, step, word, place.stage);
}

TwEdit tw_edit_rename(TwArena *arena, const TwSchedule *schedule, const TwItem *item,
                      const char *name) {
  const TwStep *naming;
  const TwWord *given = find_given_name(schedule, item, &naming);
  Renaming renaming = {arena, schedule, naming, given->place, name};
  TwEdit edit = tw_edit_change(arena, (TwEdit){0}, tw_step_with(arena, naming, given, name));
  for (int i = naming->number;
       !g_str_equal(name, given->text) && i < tw_schedule_count_steps(schedule); i++) {
    const TwStep *step = tw_schedule_get_step(schedule, i), *renamed = step;
    for (int j = 0; tw_step_get_word(step, j); j++)
      renamed = rename_word(&renaming, renamed, j);
    if (renamed != step)
      edit = tw_edit_change(arena, edit, renamed);
  }
  return edit;
}
