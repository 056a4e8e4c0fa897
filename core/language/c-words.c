#include "core/language/c-words.h"

#include <string.h>

TwStrings tw_impl_list_texts(TwArena *arena, const TwImpl *impl) {
  const char *usual[] = {impl->prelude, impl->body, impl->update, impl->init};
  TwStrings texts = {0};
  for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
    tw_append(arena, &texts, usual[i]);
  for (int i = 0; i < impl->setups.count; i++)
    tw_append(arena, &texts, impl->setups.at[i].text);
  if (impl->queue)
    tw_append(arena, &texts, impl->queue->text);
  return texts;
}

static const char *skip_past(const char *text, const char *end) {
  const char *found = strstr(text, end);
  return found ? found + strlen(end) : text + strlen(text);
}

static const char *skip_quoted(const char *text) {
  char quote = *text++;
  while (*text && *text != quote && *text != '\n')
    text += text[0] == '\\' && text[1] ? 2 : 1;
  return *text ? text + 1 : text;
}

bool tw_c_text_mentions(const char *text, const char *name) {
  if (!text || !strstr(text, name))
    return false;
  while (*text) {
    const char *start = text;
    while (g_ascii_isalnum(*text) || *text == '_')
      text++;
    if (text > start) {
      if ((size_t)(text - start) == strlen(name) && strncmp(start, name, text - start) == 0)
        return true;
    } else if (text[0] == '/' && (text[1] == '*' || text[1] == '/')) {
      text = skip_past(text + 2, text[1] == '*' ? "*/" : "\n");
    } else {
      text = *text == '"' || *text == '\'' ? skip_quoted(text) : text + 1;
    }
  }
  return false;
}

const char *tw_c_text_map_includes(TwArena *arena, const char *text, TwPathMap map, void *data) {
  if (!text || !strstr(text, "include"))
    return text;
  g_autoptr(GRegex) include = g_regex_new("#\\s*include\\s*\"([^\"\\n]+)\"", G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  g_autoptr(GString) mapped = g_string_new(NULL);
  int copied = 0;
  for (g_regex_match(include, text, 0, &match); g_match_info_matches(match);
       g_match_info_next(match, NULL)) {
    int start, end;
    g_match_info_fetch_pos(match, 1, &start, &end);
    const char *name = map(tw_arena_printf(arena, "%.*s", end - start, text + start), data);
    if (!name || strpbrk(name, "\"\n"))
      continue;
    g_string_append_printf(mapped, "%.*s%s", start - copied, text + copied, name);
    copied = end;
  }
  return copied ? tw_arena_printf(arena, "%s%s", mapped->str, text + copied) : text;
}

const char *tw_c_flag_find_path(const char *flag) {
  static const char *const takers[] = {"-I", "-L", "-isystem", "-iquote", "-include"};
  for (size_t i = 0; i < G_N_ELEMENTS(takers); i++)
    if (g_str_has_prefix(flag, takers[i]))
      return flag + strlen(takers[i]);
  return NULL;
}

bool tw_c_flags_split(TwArena *arena, const char *text, TwStrings *flags) {
  g_auto(GStrv) words = NULL;
  g_autoptr(GError) fault = NULL;
  if (!g_shell_parse_argv(text, NULL, &words, &fault))
    return fault->code == G_SHELL_ERROR_EMPTY_STRING;
  for (GStrv word = words; *word; word++) {
    const char *flag = *word, *path = tw_c_flag_find_path(flag);
    const char *rest = path && !*path && word[1] ? *++word : "";
    tw_append(arena, flags, tw_arena_printf(arena, "%s%s", flag, rest));
  }
  return true;
}
