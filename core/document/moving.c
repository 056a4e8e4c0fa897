#include "core/document/moving.h"

#include "core/base/path.h"
#include "core/language/c-words.h"
#include "core/language/lexer.h"

typedef struct {
  TwArena *arena;
  const char *from;
  const char *to;
} Removal;

/* NULL if it stays. */
static const char *move_path(const Removal *removal, const char *path) {
  if (g_path_is_absolute(path))
    return NULL;
  g_autofree char *absolute = tw_path_resolve(removal->from, path);
  return tw_arena_adopt(removal->arena, tw_path_make_relative(removal->to, absolute), g_free);
}

static const char *move_header(const char *name, void *data) {
  const Removal *removal = data;
  g_autofree char *absolute = tw_path_resolve(removal->from, name);
  return g_file_test(absolute, G_FILE_TEST_IS_REGULAR) ? move_path(removal, name) : NULL;
}

static const char *move_flags(const Removal *removal, const char *text) {
  TwStrings flags = {0};
  g_autoptr(GString) moved = g_string_new(NULL);
  bool has_changed = false;
  tw_c_flags_split(removal->arena, text, &flags);
  for (int i = 0; i < flags.count; i++) {
    const char *flag = flags.at[i], *old = tw_c_flag_find_path(flag);
    const char *path = old && *old ? move_path(removal, old) : NULL;
    if (path)
      flag = tw_arena_printf(removal->arena, "%.*s%s", (int)(old - flag), flag, *path ? path : ".");
    has_changed |= path != NULL;
    g_autofree char *quoted = strpbrk(flag, " \t\n'\"\\#") ? g_shell_quote(flag) : NULL;
    g_string_append_printf(moved, "%s%s", i > 0 ? " " : "", quoted ? quoted : flag);
  }
  return has_changed ? tw_arena_strdup(removal->arena, moved->str) : NULL;
}

/* What is to stand for a string that follows `keyword`, quotes and all. */
static const char *move_string(Removal *removal, const TwToken *keyword, const TwToken *string,
                               const char *source) {
  const char *written =
      tw_arena_printf(removal->arena, "%.*s", string->end - string->start, source + string->start);
  const char *text;
  if (tw_token_is(keyword, "import") || tw_token_is(keyword, "link") ||
      tw_token_is(keyword, "load"))
    text = move_path(removal, string->text);
  else if (tw_token_is(keyword, "cflags"))
    text = move_flags(removal, string->text);
  else
    return tw_c_text_map_includes(removal->arena, written, move_header, removal);
  if (!text)
    return written;
  const char *quotes = strpbrk(text, "\"\n") ? "\"\"\"" : "\"";
  return tw_arena_printf(removal->arena, "%s%s%s", quotes, text, quotes);
}

char *tw_move_paths(const char *source, const char *from, const char *to) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Removal removal = {arena, from, to};
  GString *moved = g_string_new(NULL);
  int copied = 0;
  const TwToken *keyword = tw_tokenize(arena, arena, source, NULL);
  for (const TwToken *token = keyword; token->kind != TW_TOKEN_END; token++) {
    if (token->kind != TW_TOKEN_STRING) {
      keyword = tw_token_is(token, ",") ? keyword : token;
      continue;
    }
    g_string_append_len(moved, source + copied, token->start - copied);
    g_string_append(moved, move_string(&removal, keyword, token, source));
    copied = token->end;
  }
  return g_string_free(g_string_append(moved, source + copied), false);
}
