#include "core/language/c-words.h"

#include <glib.h>
#include <string.h>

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
