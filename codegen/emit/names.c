#include "codegen/emit/names.h"

#include "codegen/emit/reserved.h"

#include <string.h>

enum { LAST_IN_ORDER = 16 }; /* of the numbers that tell namesakes apart */

TwNames *tw_names_new(TwArena *arena) {
  TwNames *names = tw_new(arena, TwNames);
  GDestroyNotify free_table = (GDestroyNotify)g_hash_table_unref;
  names->arena = arena;
  names->locals = tw_arena_adopt(arena, g_ptr_array_new(), (GDestroyNotify)g_ptr_array_unref);
  names->by_key = tw_arena_adopt(arena, g_hash_table_new(NULL, NULL), free_table);
  names->taken = tw_arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal), free_table);
  return names;
}

bool tw_names_claim(TwNames *names, const char *name) {
  return g_hash_table_add(names->taken, (char *)name);
}

static bool defines_macro(const char *text, const char *name) {
  for (const char *at = strstr(text, "define"); at; at = strstr(at + 1, "define")) {
    const char *macro = at + strlen("define") + strspn(at + strlen("define"), " \t");
    if (g_str_has_prefix(macro, name) && !g_ascii_isalnum(macro[strlen(name)]) &&
        macro[strlen(name)] != '_')
      return true;
  }
  return false;
}

static bool is_free(const TwNames *names, const char *name, bool is_global) {
  if (g_hash_table_contains(names->taken, name) || tw_c_name_is_reserved(name) ||
      (is_global && (tw_c_name_is_library(name) || tw_c_name_is_annotation(name))))
    return false;
  for (int i = 0; i < names->user_text.count; i++) {
    const char *text = names->user_text.at[i];
    if (is_global ? tw_c_text_mentions(text, name) : defines_macro(text, name))
      return false;
  }
  return true;
}

/* No suffix frees a name whose start is reserved, so those get a letter in front. */
static const char *make_valid(TwArena *arena, const char *wanted, bool is_global) {
  g_autofree char *name =
      g_strcanon(g_strdup(wanted), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
  g_autofree char *suffixed = g_strconcat(name, "_2", NULL);
  bool starts_badly = !name[0] || g_ascii_isdigit(name[0]) || tw_c_name_is_reserved(suffixed) ||
                      (is_global && tw_c_name_is_library(suffixed));
  return tw_arena_printf(arena, "%s%s", starts_badly ? "v" : "", name);
}

static TwName *add(TwNames *names, const void *key, const char *wanted, const char *owner,
                   bool is_global) {
  TwArena *arena = names->arena;
  const char *stem = make_valid(arena, wanted, is_global);
  const char *name = tw_c_name_is_reserved(stem) ? tw_arena_printf(arena, "%s_", stem) : stem;
  if (owner && !is_free(names, name, is_global))
    name = stem = make_valid(arena, tw_arena_printf(arena, "%s_%s", owner, wanted), is_global);
  /* Past a few it jumps, so that thousands of namesakes do not each try all the others. */
  for (int number = 2; !is_free(names, name, is_global);
       number = number == LAST_IN_ORDER ? MAX(number + 1, (int)names->locals->len) : number + 1)
    name = tw_arena_printf(arena, "%s_%d", stem, number);
  TwName *entry = tw_new(arena, TwName);
  *entry = (TwName){.key = key, .name = name};
  tw_names_claim(names, name);
  if (key)
    g_hash_table_insert(names->by_key, (void *)key, entry);
  return entry;
}

TwName *tw_names_add_global(TwNames *names, const void *key, const char *wanted) {
  return add(names, key, wanted, NULL, true);
}

TwName *tw_names_add_local(TwNames *names, const void *key, const char *wanted, const char *owner,
                           const char *type) {
  TwName *entry = add(names, key, wanted, owner, false);
  entry->type = type;
  g_ptr_array_add(names->locals, entry);
  entry->position = (int)names->locals->len;
  return entry;
}

void tw_names_add_alias(TwNames *names, const void *key, const char *text) {
  TwName *entry = tw_new(names->arena, TwName);
  *entry = (TwName){.key = key, .name = text};
  g_hash_table_insert(names->by_key, (void *)key, entry);
}

void tw_names_drop_to(TwNames *names, int count) {
  while ((int)names->locals->len > count) {
    TwName *entry = g_ptr_array_steal_index(names->locals, names->locals->len - 1);
    entry->position = 0;
    g_hash_table_remove(names->taken, entry->name);
    if (g_hash_table_lookup(names->by_key, entry->key) == entry)
      g_hash_table_remove(names->by_key, entry->key);
  }
}

TwName *tw_names_find(TwNames *names, const void *key) {
  TwName *entry = g_hash_table_lookup(names->by_key, key);
  if (entry) {
    tw_append(names->arena, &names->uses, entry);
    entry->last_use = names->uses.count;
  }
  return entry;
}

static int compare_positions(const void *a, const void *b) {
  return (*(TwName *const *)a)->position - (*(TwName *const *)b)->position;
}

GPtrArray *tw_names_list_used(const TwNames *names, int since) {
  GPtrArray *used = g_ptr_array_new();
  for (int i = since; i < names->uses.count; i++)
    if (names->uses.at[i]->position && names->uses.at[i]->last_use == i + 1)
      g_ptr_array_add(used, names->uses.at[i]);
  g_ptr_array_sort(used, compare_positions);
  return used;
}

const char *tw_names_read(TwNames *names, const void *key) {
  TwName *entry = tw_names_find(names, key);
  g_assert(entry); /* whatever is read is in scope */
  entry->is_read = true;
  return entry->name;
}
