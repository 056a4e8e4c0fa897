#include "codegen/tuner/draft.h"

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

bool tw_draft_try(TwCandidateDraft *draft, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *key = g_strdup_printf("%p %s", (const void *)draft->schedule, line);
  void *next = NULL;
  if (!g_hash_table_lookup_extended(draft->tried, key, NULL, &next)) {
    next = tw_schedule_apply_text(draft->schedule, line, NULL);
    g_hash_table_insert(draft->tried, g_steal_pointer(&key), next);
  }
  if (!next)
    return false;
  draft->schedule = next;
  tw_append(draft->arena, &draft->steps, tw_arena_strdup(draft->arena, g_strchomp(line)));
  return true;
}

static const char *name_loop(TwCandidateDraft *draft, const char *stage, const char *base,
                             char suffix) {
  return tw_schedule_name_loop(draft->arena, draft->schedule, tw_loop(stage, base),
                               (char[]){suffix, 0});
}

TwHalves tw_draft_split(TwCandidateDraft *draft, const char *stage, const char *loop, int factor,
                        const char *tail, const char *base, const char *suffixes) {
  TwHalves halves = {name_loop(draft, stage, base, suffixes[0]),
                     name_loop(draft, stage, base, suffixes[1])};
  const char *split = tw_arena_printf(draft->arena, "split %s.%s %d -> %s %s", stage, loop, factor,
                                      halves.outer, halves.inner);
  if (factor > 1 && ((tail && tw_draft_try(draft, "%s tail=%s", split, tail)) ||
                     tw_draft_try(draft, "%s", split)))
    return halves;
  return (TwHalves){NULL, loop};
}

bool tw_draft_reorder(TwCandidateDraft *draft, const char *stage, TwStrings loops) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, stage);
  g_autoptr(GString) line = g_string_new(stage);
  int position = 0;
  for (int i = 0; i < loops.count; i++) {
    if (!loops.at[i])
      continue;
    g_string_append_printf(line, " %s", loops.at[i]);
    while (position < info->loops.count && !g_str_equal(info->loops.at[position].name, loops.at[i]))
      position++;
  }
  return position < info->loops.count || tw_draft_try(draft, "reorder %s", line->str);
}

const char *tw_draft_name_stage(TwCandidateDraft *draft, const char *base, const char *suffix) {
  return tw_schedule_name_stage(draft->arena, draft->schedule, base, suffix);
}
