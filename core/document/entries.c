#include "core/document/entries.h"

#include "core/document/titles.h"

TwEntry tw_find_entry(TwListedSteps steps, int index) {
  int number = steps.at[index].entry, first = index, end = index + 1;
  while (number && first > 0 && steps.at[first - 1].entry == number)
    first--;
  while (number && end < steps.count && steps.at[end].entry == number)
    end++;
  return (TwEntry){first, end - first, steps.at[first].title, steps.at[first].is_open};
}

static void put_entry(TwListedSteps steps, TwEntry entry, int number) {
  for (int i = entry.first; i < entry.first + entry.count; i++) {
    steps.at[i].entry = number;
    steps.at[i].title = entry.title;
    steps.at[i].is_open = entry.is_open;
  }
}

/* Settled entries have positive numbers, so a negative one is new. */
void tw_join_steps(TwListedSteps steps, int first, int count, const char *title) {
  put_entry(steps, (TwEntry){first, count, .title = title}, -first - 1);
}

static TwListedSteps get_lines(TwListedSteps steps, TwEntry entry) {
  return (TwListedSteps){.at = steps.at + entry.first, .count = entry.count};
}

/* A title is one line of a comment. NULL if nothing is left of it. */
static const char *clean_title(TwArena *arena, const char *title) {
  char *clean = tw_arena_adopt(arena, g_utf8_make_valid(title ? title : "", -1), g_free);
  for (char *at = clean; *at; at++)
    *at = g_ascii_iscntrl(*at) ? ' ' : *at;
  return *g_strstrip(clean) ? clean : NULL;
}

static const char *choose_title(TwArena *arena, TwListedSteps lines, TwListedSteps old) {
  const char *title = clean_title(arena, lines.at[0].title);
  int number = lines.at[0].entry;
  bool is_edited = number > 0 && number <= old.count;
  if (title &&
      (!is_edited || tw_title_holds(title, get_lines(old, tw_find_entry(old, number - 1)), lines)))
    return title;
  return tw_derive_title(arena, lines);
}

void tw_settle_entries(TwArena *arena, TwListedSteps steps, TwListedSteps old) {
  TW_LIST(TwEntry) entries = {0};
  g_autoptr(TwArena) scratch = tw_arena_new();
  for (int i = 0; i < steps.count; i += entries.at[entries.count - 1].count)
    tw_append(scratch, &entries, tw_find_entry(steps, i));
  for (int i = 0; i < entries.count; i++) {
    TwEntry entry = entries.at[i];
    bool is_single = entry.count == 1;
    entry.title = is_single ? NULL : choose_title(arena, get_lines(steps, entry), old);
    entry.is_open &= !is_single;
    put_entry(steps, entry, is_single ? 0 : entry.first + 1);
  }
}
