#include "codegen/runner/literals.h"

#include <math.h>

enum { MOST_LITERALS = 48 };

static void add(TwArena *arena, TwLiterals *literals, long double number) {
  for (int i = 0; i < literals->count; i++)
    if (literals->at[i] == number)
      return;
  if (literals->count < MOST_LITERALS && isfinite(number))
    tw_append(arena, literals, number);
}

static void scan(TwArena *arena, TwLiterals *literals, const char *text) {
  while (text && *text) {
    if (g_ascii_isdigit(*text) || (*text == '.' && g_ascii_isdigit(text[1]))) {
      char *end, *whole_end;
      uint64_t whole = g_ascii_strtoull(text, &whole_end, 0);
      double number = g_ascii_strtod(text, &end);
      add(arena, literals, end == whole_end ? (long double)whole : number);
      text = end;
    }
    size_t word = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
    text += word > 0 ? word : *text != '\0';
  }
}

TwLiterals tw_find_literals(TwArena *arena, const TwImpl *impl) {
  TwLiterals literals = {0};
  scan(arena, &literals, impl->body);
  scan(arena, &literals, impl->update);
  scan(arena, &literals, impl->init);
  scan(arena, &literals, impl->prelude);
  for (int i = 0; i < impl->links.count; i++) {
    g_autofree char *text = NULL;
    if (g_str_has_suffix(impl->links.at[i], ".c") &&
        g_file_get_contents(impl->links.at[i], &text, NULL, NULL))
      scan(arena, &literals, text);
  }
  return literals;
}
