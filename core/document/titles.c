#include "core/document/titles.h"

#include "core/ir/attributes.h"
#include "core/language/step-text.h"

/* Such a step is mostly made for the sake of a later one. */
static bool prepares(const TwStep *step) {
  TwStepId id = step->kind->id;
  return id == TW_STEP_SPLIT || id == TW_STEP_TILE || id == TW_STEP_FUSE || id == TW_STEP_REORDER ||
         id == TW_STEP_SKEW || id == TW_STEP_RFACTOR || id == TW_STEP_EXTRACT;
}

static const TwStep *find_purpose(TwSteps steps) {
  for (int i = steps.count - 1; i >= 0; i--)
    if (!prepares(steps.at[i]))
      return steps.at[i];
  return steps.at[steps.count - 1];
}

static const char *get_subject(const TwStep *step) {
  const TwWord *word = &step->words.at[0];
  return word->place.stage ? word->place.stage : word->text;
}

static const char *describe(TwArena *arena, const TwStep *step, const char *subjects) {
  switch (step->kind->id) {
  case TW_STEP_COMPUTE_AT:
    return tw_arena_printf(arena, _("Compute %s at %s"), subjects, step->words.at[1].text);
  case TW_STEP_STORE_AT:
    return tw_arena_printf(arena, _("Store %s at %s"), subjects, step->words.at[1].text);
  case TW_STEP_COMPUTE_AFTER:
    return tw_arena_printf(arena, _("Compute %s after %s"), subjects, step->words.at[1].text);
  case TW_STEP_CACHE_READ:
  case TW_STEP_CACHE_WRITE: return tw_arena_printf(arena, _("Cache %s"), subjects);
  case TW_STEP_PARALLEL: return tw_arena_printf(arena, _("Parallelize %s"), subjects);
  default: {
    const char *kind = _(step->kind->title);
    return tw_arena_printf(arena, strchr(kind, ' ') ? "%s: %s" : "%s %s", kind, subjects);
  }
  }
}

static bool does_likewise(const TwStep *step, const TwStep *purpose) {
  const TwWord *place = tw_step_get(step, TW_WORD_PLACE, 0);
  return step->kind == purpose->kind &&
         (!place || g_str_equal(place->text, tw_step_get(purpose, TW_WORD_PLACE, 0)->text));
}

const char *tw_derive_title(TwArena *arena, TwListedSteps listed) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  TwSteps steps = {0};
  for (int i = 0; i < listed.count; i++) {
    const TwStep *step = tw_step_parse(scratch, listed.at[i].text, NULL, NULL);
    if (step)
      tw_append(scratch, &steps, step);
  }
  if (steps.count == 0)
    return tw_arena_strdup(arena, _("Steps"));
  const TwStep *purpose = find_purpose(steps);
  TwStrings subjects = {0};
  bool does_more = false;
  for (int i = 0; i < steps.count; i++) {
    const TwStep *step = steps.at[i];
    if (!does_likewise(step, purpose))
      does_more |= !prepares(step) || prepares(purpose);
    else if (!tw_strings_contain(subjects, get_subject(step)))
      tw_append(scratch, &subjects, get_subject(step));
  }
  const char *title = describe(arena, purpose, tw_name_stages(scratch, subjects));
  return does_more ? tw_arena_printf(arena, _("%s, and more"), title) : title;
}

static bool has_line(TwListedSteps steps, const char *text) {
  for (int i = 0; i < steps.count; i++)
    if (g_str_equal(steps.at[i].text, text))
      return true;
  return false;
}

static GStrv split_words(const char *text) {
  g_autofree char *words = g_ascii_strdown(text, -1);
  return g_strsplit(g_strcanon(words, G_CSET_a_2_z G_CSET_DIGITS "_", ' '), " ", -1);
}

/* The words of the lines that `steps` has and `others` lacks. */
static GStrv list_own_words(TwListedSteps steps, TwListedSteps others) {
  g_autoptr(GString) lines = g_string_new(NULL);
  for (int i = 0; i < steps.count; i++)
    if (!(i < others.count && g_str_equal(steps.at[i].text, others.at[i].text)) &&
        !has_line(others, steps.at[i].text))
      g_string_append_printf(lines, "%s ", steps.at[i].text);
  return split_words(lines->str);
}

static bool has_word(GStrv words, const char *word) {
  return g_strv_contains((const char *const *)words, word);
}

bool tw_title_holds(const char *title, TwListedSteps old, TwListedSteps steps) {
  g_auto(GStrv) removed = list_own_words(old, steps);
  g_auto(GStrv) added = list_own_words(steps, old);
  if (!removed[0] && !added[0])
    return true;
  g_autoptr(TwArena) arena = tw_arena_new();
  if (g_str_equal(title, tw_derive_title(arena, old)))
    return false;
  g_auto(GStrv) words = split_words(title);
  for (GStrv word = words; *word; word++) {
    bool is_gone = **word && has_word(removed, *word) && !has_word(added, *word);
    if (is_gone || (g_ascii_isdigit(**word) && old.count != steps.count))
      return false;
  }
  return true;
}
