#include "core/autoschedule/draft.h"

static void forget(void *schedule) {
  if (schedule)
    tw_schedule_unref(schedule);
}

GHashTable *tw_tried_steps_new(void) {
  return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, forget);
}

int tw_draft_choose(TwCandidateDraft *draft, const char *stage, const char *what, TwInts options) {
  TwChoice choice = {tw_arena_printf(draft->arena, "%s/%s", stage, what), options.at[0], {0}};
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
  if (choice.options.count > 1)
    tw_append(draft->arena, &draft->choices, choice);
  return choice.value;
}

bool tw_draft_decide(TwCandidateDraft *draft, const char *stage, const char *what, bool favourite) {
  return tw_draft_choose(draft, stage, what, TW_INTS(favourite, !favourite));
}

bool tw_draft_add(TwCandidateDraft *draft, const TwStep *step) {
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

TwHalves tw_draft_split(TwCandidateDraft *draft, const char *stage, const char *loop, int factor,
                        TwTail tail, const char *base, const char *suffixes) {
  const char *names[2];
  for (int i = 0; i < 2; i++)
    names[i] = tw_schedule_name_loop(draft->arena, draft->schedule, tw_loop(stage, base),
                                     (char[]){suffixes[i], 0});
  TwPlace whole = {stage, loop};
  if (factor > 1 && (tw_draft_try(draft, TW_STEP_SPLIT, whole, factor, names[0], names[1], tail) ||
                     tw_draft_try(draft, TW_STEP_SPLIT, whole, factor, names[0], names[1])))
    return (TwHalves){names[0], names[1]};
  return (TwHalves){NULL, loop};
}

bool tw_draft_reorder(TwCandidateDraft *draft, const char *stage, TwStrings loops) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, stage);
  TwStrings order = {0};
  int position = 0;
  for (int i = 0; i < loops.count; i++) {
    if (!loops.at[i])
      continue;
    tw_append(draft->arena, &order, loops.at[i]);
    while (position < info->loops.count && !g_str_equal(info->loops.at[position].name, loops.at[i]))
      position++;
  }
  return position < info->loops.count ||
         (order.count > 0 && tw_draft_try(draft, TW_STEP_REORDER, stage, order));
}
