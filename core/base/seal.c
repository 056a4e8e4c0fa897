#include "core/base/seal.h"

#include <glib.h>

enum { DIGITS = sizeof TW_SEAL_BLANK - sizeof TW_SEAL_MARK };

/* NULL if there is no seal. */
static char *find_digits(const char *text) {
  char *mark = g_strrstr(text, TW_SEAL_MARK);
  char *digits = mark ? mark + strlen(TW_SEAL_MARK) : NULL;
  return digits && strspn(digits, "0123456789abcdef") == DIGITS ? digits : NULL;
}

static char *make_digest(const char *text, const char *digits) {
  g_autoptr(GString) kept = g_string_new(NULL);
  for (const char *at = text; *at; at++)
    if (!g_ascii_isspace(*at) && (at < digits || at >= digits + DIGITS))
      g_string_append_c(kept, *at);
  return g_compute_checksum_for_string(G_CHECKSUM_SHA256, kept->str, (gssize)kept->len);
}

void tw_seal_fill(char *text) {
  char *digits = find_digits(text);
  g_return_if_fail(digits != NULL);
  g_autofree char *digest = make_digest(text, digits);
  memcpy(digits, digest, DIGITS);
}

char *tw_seal_append(const char *text, TwCommentStyle style) {
  char *sealed = g_strconcat(
      text, style == TW_COMMENT_C ? "\n/* " TW_SEAL_BLANK " */\n" : "\n# " TW_SEAL_BLANK "\n",
      NULL);
  tw_seal_fill(sealed);
  return sealed;
}

void tw_seal_remove(char *text) {
  static const char start[] = "\n# " TW_SEAL_MARK;
  char *digits = find_digits(text);
  if (!digits || (size_t)(digits - text) < strlen(start))
    return;
  char *line = digits - strlen(start), *end = digits + DIGITS;
  if (g_str_has_prefix(line, start) && !end[strspn(end, " \t\n")])
    *line = '\0';
}

TwSealState tw_seal_examine(const char *text) {
  const char *digits = find_digits(text);
  if (!digits)
    return TW_SEAL_ABSENT;
  g_autofree char *digest = make_digest(text, digits);
  return memcmp(digits, digest, DIGITS) == 0 ? TW_SEAL_WHOLE : TW_SEAL_BROKEN;
}
