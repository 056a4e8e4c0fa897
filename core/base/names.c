/* Names in messages: lists of them, and suggestions for one that is not known. */
#include "core/base/error.h"

#include <string.h>

enum { MOST_SUGGESTED = 3, MOST_LISTED = 12, LONGEST_COMPARED = 64 };

/* Edits, with a swap of neighbours as one, and without regard to case. */
static int count_edits(const char *a, const char *b) {
  int rows = (int)strnlen(a, LONGEST_COMPARED);
  int columns = (int)strnlen(b, LONGEST_COMPARED);
  int edits[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
  for (int i = 0; i <= rows; i++) {
    for (int j = 0; j <= columns; j++) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      int changed = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
      edits[i][j] = MIN(edits[i - 1][j - 1] + changed, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        edits[i][j] = MIN(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits[rows][columns];
}

char *tw_join_names(TwStrings names, int most) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < MIN(names.count, most); i++)
    g_string_append_printf(text, "%s%s", i ? ", " : "", names.at[i]);
  if (names.count > most)
    g_string_append(text, ", …");
  return g_string_free(text, FALSE);
}

const char *tw_join_all(TwArena *arena, TwStrings names) {
  return tw_arena_adopt(arena, tw_join_names(names, G_MAXINT), g_free);
}

const char *tw_name_indexed(TwArena *arena, const char *name, const int64_t *indices, int count) {
  TwStrings numbers = {0};
  for (int i = 0; i < count; i++)
    tw_append(arena, &numbers, tw_arena_printf(arena, "%" G_GINT64_FORMAT, indices[i]));
  return tw_arena_printf(arena, "%s[%s]", name, tw_join_all(arena, numbers));
}

const char *tw_name_stages(TwArena *arena, TwStrings names) {
  if (names.count == 1)
    return names.at[0];
  if (names.count == 2)
    return tw_arena_printf(arena, _("%s and %s"), names.at[0], names.at[1]);
  return tw_arena_printf(arena, g_dngettext(GETTEXT_PACKAGE, "%d stage", "%d stages", names.count),
                         names.count);
}

char *tw_suggest_names(const char *name, TwStrings known) {
  if (known.count == 0)
    return g_strdup("");
  /* Any two very short names are an edit apart, so those must match but for case. */
  int length = (int)strnlen(name, LONGEST_COMPARED);
  int fewest = length < 3 ? 0 : (length + 2) / 3;
  const char *nearest[MOST_SUGGESTED];
  int count = 0;
  for (int i = 0; i < known.count; i++) {
    int edits = count_edits(name, known.at[i]);
    if (edits < fewest) {
      fewest = edits;
      count = 0;
    }
    if (edits == fewest && count < MOST_SUGGESTED)
      nearest[count++] = known.at[i];
  }
  if (count == 0) {
    g_autofree char *all = tw_join_names(known, MOST_LISTED);
    return g_strdup_printf(_(" There are: %s."), all);
  }
  if (count == 1)
    return g_strdup_printf(_(" Did you mean %s?"), nearest[0]);
  g_autofree char *first = tw_join_names((TwStrings){.at = nearest, .count = count - 1}, count);
  return g_strdup_printf(_(" Did you mean %s or %s?"), first, nearest[count - 1]);
}
