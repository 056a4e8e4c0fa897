#include "tests/property/draft.h"

static void append_joined(GString *text, TwStrings items, const char *joint) {
  for (int i = 0; i < items.count; i++)
    g_string_append_printf(text, "%s%s", i ? joint : "", items.at[i]);
}

/* By a stage below it, so that the last member of a recurrence may be an output. */
static bool is_read(const TwDraft *draft, int stage) {
  g_autofree char *load = g_strconcat(draft->stages.at[stage].name, "[", NULL);
  for (int i = stage + 1; i < draft->stages.count; i++)
    for (int t = 0; t < draft->stages.at[i].terms.count; t++)
      if (strstr(draft->stages.at[i].terms.at[t], load))
        return true;
  return false;
}

char *tw_draft_to_text(const TwDraft *draft) {
  GString *text = g_string_new(draft->prelude);
  g_string_append_printf(text, "kernel %s(", draft->name);
  append_joined(text, draft->params, ", ");
  const char *separator = ") -> ";
  for (int i = 0; i < draft->stages.count; i++) {
    if (draft->stages.at[i].is_output || !is_read(draft, i)) {
      g_string_append_printf(text, "%s%s", separator, draft->stages.at[i].name);
      if (draft->stages.at[i].home)
        g_string_append_printf(text, " in %s", draft->stages.at[i].home);
      separator = ", ";
    }
  }
  g_string_append(text, " {\n");
  for (int i = 0; i < draft->lines.count; i++)
    g_string_append_printf(text, "  %s\n", draft->lines.at[i]);
  for (int i = 0; i < draft->stages.count; i++) {
    const TwDraftStage *stage = &draft->stages.at[i];
    g_string_append_printf(text, "  %s", stage->head);
    append_joined(text, stage->terms, stage->joint);
    g_string_append_printf(text, "%s\n", stage->tail);
  }
  g_string_append_printf(text, "}\nschedule %s {\n", draft->name);
  if (draft->condition)
    g_string_append_printf(text, "}\nschedule %s as picked when %s {\n", draft->name,
                           draft->condition);
  for (int i = 0; i < draft->steps.count; i++)
    g_string_append_printf(text, "  %s\n", draft->steps.at[i]);
  return g_string_free(g_string_append(text, "}\n"), FALSE);
}

typedef struct {
  TwArena *arena;
  TwDraft draft;
  bool (*still_fails)(const TwDraft *draft, void *data);
  void *data;
  bool has_shrunk;
} Shrinker;

static bool is_smaller_failure(Shrinker *shrinker) {
  bool fails = shrinker->still_fails(&shrinker->draft, shrinker->data);
  shrinker->has_shrunk |= fails;
  return fails;
}

/* `list` is part of the shrinker's draft. */
static void drop_strings(Shrinker *shrinker, TwStrings *list, int least) {
  for (int dropped = list->count - 1; dropped >= 0 && list->count > least; dropped--) {
    TwStrings before = *list;
    *list = (TwStrings){0};
    for (int i = 0; i < before.count; i++)
      if (i != dropped)
        tw_append(shrinker->arena, list, before.at[i]);
    if (!is_smaller_failure(shrinker))
      *list = before;
  }
}

static void drop_stages(Shrinker *shrinker) {
  TwDraft *draft = &shrinker->draft;
  for (int dropped = draft->stages.count - 1; dropped >= 0 && draft->stages.count > 1; dropped--) {
    TwDraft before = *draft;
    draft->stages = (__typeof__(draft->stages)){0};
    for (int i = 0; i < before.stages.count; i++)
      if (i != dropped)
        tw_append(shrinker->arena, &draft->stages, before.stages.at[i]);
    if (!is_smaller_failure(shrinker))
      *draft = before;
  }
}

TwDraft tw_draft_shrink(TwArena *arena, TwDraft draft,
                        bool (*still_fails)(const TwDraft *draft, void *data), void *data) {
  draft.stages = tw_list_copy(arena, draft.stages);
  Shrinker shrinker = {arena, draft, still_fails, data, true};
  while (shrinker.has_shrunk) {
    shrinker.has_shrunk = false;
    drop_strings(&shrinker, &shrinker.draft.steps, 0);
    drop_stages(&shrinker);
    for (int i = 0; i < shrinker.draft.stages.count; i++)
      drop_strings(&shrinker, &shrinker.draft.stages.at[i].terms, 1);
  }
  shrinker.draft.condition = NULL;
  if (draft.condition && !is_smaller_failure(&shrinker))
    shrinker.draft.condition = draft.condition;
  shrinker.draft.prelude = NULL;
  if (draft.prelude && !is_smaller_failure(&shrinker))
    shrinker.draft.prelude = draft.prelude;
  drop_strings(&shrinker, &shrinker.draft.lines, 0);
  drop_strings(&shrinker, &shrinker.draft.params, 0);
  return shrinker.draft;
}
