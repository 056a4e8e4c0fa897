#include "core/target/target-list.h"

/* Whether every processor that runs `name` runs `earlier` too. */
static bool is_hidden_by(const char *name, const char *earlier) {
  TwTarget target = tw_target_find(name), other = tw_target_find(earlier);
  return tw_target_runs_on(&other, target.architecture, target.features);
}

static const char *find_hider(const char *name, TwStrings earlier) {
  for (int i = 0; i < earlier.count; i++)
    if (is_hidden_by(name, earlier.at[i]))
      return earlier.at[i];
  return NULL;
}

TwStrings tw_list_targets(TwArena *arena, const TwHost *host, const char *text) {
  g_auto(GStrv) words = g_strsplit(text && *text ? text : "native", ",", -1);
  TwStrings names = {0};
  for (GStrv word = words; *word; word++) {
    const char *name = tw_host_find_target(host, g_strstrip(*word)).name;
    if (!find_hider(name, names))
      tw_append(arena, &names, tw_arena_strdup(arena, name));
  }
  return names;
}

static int rank_target(const char *name) {
  TwTarget target = tw_target_find(name);
  return 8 * __builtin_popcountll(target.features) +
         4 * (target.architecture != TW_ARCHITECTURE_ANY) + 2 * !target.is_builtin +
         (target.vector_bytes > 0);
}

TwStrings tw_sort_targets(TwArena *arena, TwStrings names) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  TwStrings sorted = {0};
  for (int i = 0; i < names.count; i++) {
    if (!g_hash_table_add(seen, (char *)names.at[i]))
      continue;
    tw_append(arena, &sorted, names.at[i]);
    int at = sorted.count - 1;
    for (; at > 0 && rank_target(sorted.at[at - 1]) < rank_target(names.at[i]); at--)
      sorted.at[at] = sorted.at[at - 1];
    sorted.at[at] = names.at[i];
  }
  return sorted;
}

bool tw_check_targets(const char *text, TwStrings known, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autofree char *valid = g_utf8_make_valid(text ? text : "native", -1);
  g_auto(GStrv) words = g_strsplit(*valid ? valid : ",", ",", -1);
  TwStrings names = {0}, earlier = {0};
  tw_append(arena, &names, "native");
  for (int i = 0; i < known.count; i++)
    tw_append(arena, &names, known.at[i]);
  for (GStrv word = words; *word; word++) {
    int found = 0;
    while (found < names.count && !g_str_equal(names.at[found], g_strstrip(*word)))
      found++;
    if (found == names.count) {
      g_autofree char *nearest = tw_suggest_names(*word, names);
      return tw_fail(error, TW_ERROR_INPUT, NULL, _("there is no target `%s`.%s"), *word, nearest);
    }
    /* What "native" hides depends on the machine, and is no mistake. */
    if (found == 0)
      continue;
    const char *hider = find_hider(*word, earlier);
    if (hider)
      return tw_fail(error, TW_ERROR_INPUT, NULL,
                     _("%s would never run, since %s comes before it and needs no more of a "
                       "processor. Leave one out, or put the better first."),
                     *word, hider);
    tw_append(arena, &earlier, *word);
  }
  return true;
}
