#include "core/autoschedule/draft.h"

#include "core/advice/recipes.h"

static void forget(void *schedule) {
  if (schedule)
    tw_schedule_unref(schedule);
}

GHashTable *tw_tried_steps_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, forget);
}

bool tw_draft_pursues(const TwCandidateDraft *draft, TwIdea idea) {
  return draft->idea == TW_IDEA_ALL || draft->idea == idea;
}

bool tw_draft_covers(const TwCandidateDraft *draft, const char *stage) {
  return (draft->stages.count == 0 || tw_strings_contain(draft->stages, stage)) &&
         !tw_strings_contain(draft->spared, stage);
}

static bool is_recurrent(const TwCandidateDraft *draft, const char *name) {
  TwStages stages = tw_schedule_get_kernel(draft->schedule)->stages;
  for (int i = 0; i < stages.count; i++)
    if (g_str_equal(stages.at[i]->tensor->name, name))
      return stages.at[i]->recurrence != 0;
  return false;
}

/* The trips of a stage at the root depend on no other stage's steps, unless they share loops. */
static bool is_surveyed(const TwCandidateDraft *draft, const char *stage) {
  if (!draft->insight || draft->surveyed == draft->steps.count)
    return draft->insight;
  const TwStageInfo *info = stage ? tw_schedule_find_stage(draft->schedule, stage) : NULL;
  if (!info || info->compute_place.loop || !tw_insight_find_stage(draft->insight, stage) ||
      is_recurrent(draft, stage))
    return false;
  for (int i = draft->surveyed; i < draft->steps.count; i++)
    if (g_strcmp0(draft->steps.at[i]->words.at[0].place.stage, stage) == 0)
      return false;
  return true;
}

const TwInsight *tw_draft_survey(TwCandidateDraft *draft, const char *stage) {
  if (!is_surveyed(draft, stage)) {
    draft->insight = tw_arena_adopt(
        draft->arena, tw_insight_new(tw_schedule_get_nest(draft->schedule), draft->sizes),
        (GDestroyNotify)tw_insight_unref);
    draft->surveyed = draft->steps.count;
  }
  return draft->insight;
}

void tw_draft_rewind(TwCandidateDraft *draft, const TwCandidateDraft *earlier) {
  TwChoices choices = draft->choices;
  *draft = *earlier;
  draft->choices = choices;
}

static const char *name_choice(const TwCandidateDraft *draft, const char *stage, const char *what) {
  return tw_arena_printf(draft->arena, "%s/%s", stage, what);
}

void tw_draft_wish(TwCandidateDraft *draft, const char *stage, const char *what, int value) {
  tw_append(draft->arena, &draft->wishes,
            (TwChoice){name_choice(draft, stage, what), .value = value});
}

int tw_draft_choose(TwCandidateDraft *draft, const char *stage, const char *what, TwInts options) {
  TwChoice choice = {name_choice(draft, stage, what), options.at[0], {0}};
  for (int i = 0; i < options.count; i++) {
    bool is_new = true;
    for (int j = 0; j < i; j++)
      is_new &= options.at[j] != options.at[i];
    if (is_new)
      tw_append(draft->arena, &choice.options, options.at[i]);
    for (int j = 0; j < draft->wishes.count; j++)
      if (draft->wishes.at[j].value == options.at[i] &&
          g_str_equal(draft->wishes.at[j].name, choice.name))
        choice.value = options.at[i];
  }
  int index = 0;
  while (index < draft->choices.count && !g_str_equal(draft->choices.at[index].name, choice.name))
    index++;
  if (choice.options.count > 1 && index < draft->choices.count)
    draft->choices.at[index] = choice;
  else if (choice.options.count > 1)
    tw_append(draft->arena, &draft->choices, choice);
  return choice.value;
}

bool tw_draft_decide(TwCandidateDraft *draft, const char *stage, const char *what, bool favourite) {
  return tw_draft_choose(draft, stage, what, TW_INTS(favourite, !favourite));
}

bool tw_draft_add(TwCandidateDraft *draft, const TwStep *step) {
  if (g_cancellable_is_cancelled(draft->cancellable))
    return false;
  g_autofree char *line = tw_step_format(step);
  g_autofree char *key = g_strdup_printf("%p %s", (const void *)draft->schedule, line);
  void *next = NULL;
  if (!g_hash_table_lookup_extended(draft->tried, key, NULL, &next)) {
    next = tw_schedule_apply_step(draft->schedule, step, NULL);
    g_hash_table_insert(draft->tried, g_steal_pointer(&key), next);
  }
  if (!next)
    return false;
  draft->schedule = next;
  tw_append(draft->arena, &draft->steps, step);
  return true;
}

void tw_draft_adopt(TwCandidateDraft *draft, TwSteps steps, const TwSchedule *result) {
  g_autofree char *key =
      g_strdup_printf("%p %s", (const void *)draft->schedule, tw_steps_format(draft->arena, steps));
  if (!g_hash_table_lookup(draft->tried, key))
    g_hash_table_insert(draft->tried, g_strdup(key), tw_schedule_ref(result));
  draft->schedule = g_hash_table_lookup(draft->tried, key);
  for (int i = 0; i < steps.count; i++)
    tw_append(draft->arena, &draft->steps, steps.at[i]);
}

bool tw_draft_add_all(TwCandidateDraft *draft, TwSteps steps) {
  TwCandidateDraft earlier = *draft;
  for (int i = 0; i < steps.count; i++) {
    if (!tw_draft_add(draft, steps.at[i])) {
      tw_draft_rewind(draft, &earlier);
      return false;
    }
  }
  return steps.count > 0;
}

bool tw_draft_follow_recipe(TwCandidateDraft *draft, TwStepId step, const char *stage,
                            TwPlace place) {
  TwWish wish = {step, {&stage, .count = 1}, place, draft->sizes, draft->machine};
  TwRecipe recipe;
  return !g_cancellable_is_cancelled(draft->cancellable) &&
         tw_find_recipe(draft->arena, draft->schedule, &wish, &recipe, NULL) &&
         tw_draft_add_all(draft, recipe.steps);
}

bool tw_draft_mark(TwCandidateDraft *draft, TwPlace loop, TwLoopMark mark) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, loop.stage);
  for (int i = 0; i < info->loops.count; i++)
    if (info->loops.at[i].mark == mark && g_str_equal(info->loops.at[i].name, loop.loop))
      return true;
  return tw_draft_try(draft, mark == TW_LOOP_VECTOR ? TW_STEP_VECTORIZE : TW_STEP_UNROLL, loop);
}

TwHalves tw_draft_split(TwCandidateDraft *draft, const char *stage, const char *loop, int factor,
                        TwTail tail, const char *base, const char *suffixes) {
  const char *names[2];
  for (int i = 0; i < 2; i++)
    names[i] = suffixes[i] == ' '
                   ? loop
                   : tw_schedule_name_loop(draft->arena, draft->schedule, tw_loop(stage, base),
                                           (char[]){suffixes[i], 0});
  TwPlace whole = {stage, loop};
  if (factor > 1 && (tw_draft_try(draft, TW_STEP_SPLIT, whole, factor, names[0], names[1], tail) ||
                     tw_draft_try(draft, TW_STEP_SPLIT, whole, factor, names[0], names[1])))
    return (TwHalves){names[0], names[1]};
  return (TwHalves){NULL, loop};
}

bool tw_draft_reorder(TwCandidateDraft *draft, const char *stage, TwStrings loops) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, stage);
  int position = 0;
  for (int i = 0; i < loops.count; i++)
    while (position < info->loops.count && !g_str_equal(info->loops.at[position].name, loops.at[i]))
      position++;
  return loops.count == 0 || position < info->loops.count ||
         tw_draft_try(draft, TW_STEP_REORDER, stage, loops);
}

void tw_names_add(TwArena *arena, TwStrings *names, const char *name) {
  if (!tw_strings_contain(*names, name))
    tw_append(arena, names, name);
}
