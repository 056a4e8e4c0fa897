#include "core/language/text.h"

#include <errno.h>
#include <stdio.h>

/* Stops soon after `limit`, because a pipe or a device may never end. */
static GString *read_bytes(const char *path, size_t limit) {
  FILE *file = fopen(path, "rbe");
  if (!file)
    return NULL;
  GString *bytes = g_string_new(NULL);
  char block[16384];
  size_t length;
  while (bytes->len <= limit && (length = fread(block, 1, sizeof block, file)) > 0)
    g_string_append_len(bytes, block, (gssize)length);
  int cause = ferror(file) ? errno : 0;
  fclose(file);
  if (cause)
    g_string_free(g_steal_pointer(&bytes), true);
  errno = cause;
  return bytes;
}

char *tw_text_load(const char *path, size_t limit, GError **error) {
  g_autofree char *name = g_filename_display_name(path);
  g_autoptr(GString) bytes = read_bytes(path, limit);
  if (!bytes)
    tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot read %s: %s."), name, g_strerror(errno));
  else if (bytes->len > limit)
    tw_fail(error, TW_ERROR_LIMIT, NULL, _("%s is larger than the limit of %d MiB."), name,
            (int)(limit >> 20));
  else if (strlen(bytes->str) != bytes->len)
    tw_fail(error, TW_ERROR_INPUT, NULL,
            _("%s is not UTF-8 text. If it is UTF-16, save it as UTF-8."), name);
  else
    return tw_text_clean(bytes->str);
  return NULL;
}

char *tw_text_clean(const char *text) {
  char *clean = g_strdup(g_str_has_prefix(text, "\uFEFF") ? text + 3 : text);
  char *out = clean;
  for (const char *in = clean; *in; in++) {
    if (in[0] != '\r')
      *out++ = *in;
    else if (in[1] != '\n')
      *out++ = '\n';
  }
  *out = '\0';
  return clean;
}
