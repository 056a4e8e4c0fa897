#include "canvas/gesture/rename.h"

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const TwItem *item;
  const char *old, *new;
  int first; /* the step that gave the name */
} Renaming;

static int find_naming_step(const TwSchedule *schedule, const TwItem *item, const char **name) {
  const TwStageInfo *stage = item->stage ? tw_schedule_find_stage(schedule, item->stage) : NULL;
  if (!stage)
    return 0;
  bool is_loop = item->kind == TW_ITEM_LOOP;
  int number = is_loop ? item->step : stage->step;
  *name = is_loop ? item->loop : stage->name;
  TwWords names = number > 0 ? tw_schedule_get_step(schedule, number - 1)->names : (TwWords){0};
  for (int i = 0; i < names.count; i++)
    if (g_str_equal(names.at[i].text, *name))
      return number;
  return 0;
}

const char *tw_item_get_given_name(const TwSchedule *schedule, const TwItem *item) {
  const char *name;
  return find_naming_step(schedule, item, &name) > 0 ? name : NULL;
}

/* A later `pack` or `rfactor` hands the names of loops on to the stage that it makes. */
static bool shares_loop(const Renaming *renaming, const char *name) {
  const TwStep *naming = tw_schedule_get_step(renaming->schedule, renaming->first - 1);
  g_autofree char *prefix = g_strconcat(name, ".", NULL);
  const TwStageInfo *stage = tw_schedule_find_stage(renaming->schedule, name);
  return g_str_has_prefix(naming->words.at[0].text, prefix) ||
         (stage && stage->step > renaming->first &&
          (stage->kind == TW_STAGE_PACK || stage->kind == TW_STAGE_COMPUTED));
}

static const char *rename_word(const Renaming *renaming, const TwStep *step, int index) {
  const char *word = step->words.at[index].text;
  bool is_bare_loop = index > 0 && g_str_has_prefix(step->kind->name, "reorder");
  const char *dot = strchr(word, '.');
  g_autofree char *stage = is_bare_loop ? g_strdup(step->words.at[0].text)
                                        : g_strndup(word, dot ? (gsize)(dot - word) : strlen(word));
  if (renaming->item->kind != TW_ITEM_LOOP)
    return !is_bare_loop && g_str_equal(stage, renaming->old)
               ? tw_arena_printf(renaming->arena, "%s%s", renaming->new, dot ? dot : "")
               : word;
  const char *loop = is_bare_loop ? word : dot ? dot + 1 : "";
  if (!g_str_equal(loop, renaming->old) || !shares_loop(renaming, stage))
    return word;
  return dot ? tw_arena_printf(renaming->arena, "%s.%s", stage, renaming->new) : renaming->new;
}

static bool replace(TwWord *word, const char *text) {
  bool differs = !g_str_equal(word->text, text);
  word->text = text;
  return differs;
}

static bool rename_in_step(const Renaming *renaming, TwStep *copy) {
  bool is_changed = false;
  bool is_first = copy->number == renaming->first;
  for (int i = 0; is_first && i < copy->names.count; i++)
    if (g_str_equal(copy->names.at[i].text, renaming->old))
      is_changed |= replace(&copy->names.at[i], renaming->new);
  if (is_first || g_str_equal(copy->kind->name, "pass"))
    return is_changed;
  for (int i = 0; i < copy->words.count - copy->names.count; i++)
    is_changed |= replace(&copy->words.at[i], rename_word(renaming, copy, i));
  bool binds_tensors =
      renaming->item->kind != TW_ITEM_LOOP && g_str_equal(copy->kind->name, "tensorize");
  for (int i = 0; binds_tensors && i < copy->options.count; i++)
    if (g_str_equal(copy->options.at[i].value.text, renaming->old))
      is_changed |= replace(&copy->options.at[i].value, renaming->new);
  return is_changed;
}

TwEdit tw_edit_rename(TwArena *arena, const TwSchedule *schedule, const TwItem *item,
                      const char *name) {
  Renaming renaming = {arena, schedule, item, .new = tw_arena_strdup(arena, name)};
  renaming.first = find_naming_step(schedule, item, &renaming.old);
  TwEdit edit = {0};
  for (int i = renaming.first - 1; i < tw_schedule_count_steps(schedule); i++) {
    TwStep *copy = tw_edit_copy_step(arena, tw_schedule_get_step(schedule, i));
    if (rename_in_step(&renaming, copy) || copy->number == renaming.first)
      tw_edit_put_step(arena, &edit, copy);
  }
  return edit;
}
