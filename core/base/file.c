#include "core/base/file.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>

bool tw_file_replace(const char *path, const void *bytes, size_t length, GError **error) {
  g_autofree char *real = realpath(path, NULL);
  g_autofree char *name = g_filename_display_name(path);
  GStatBuf old = {.st_mode = 0666};
  if (real && (g_stat(real, &old) != 0 || g_access(real, W_OK) != 0))
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot write %s: %s."), name, g_strerror(errno));
  if (real && !S_ISREG(old.st_mode))
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot write %s: it is not a regular file."),
                   name);
  g_autoptr(GError) cause = NULL;
  if (!g_file_set_contents_full(real ? real : path, bytes, (gssize)length,
                                G_FILE_SET_CONTENTS_CONSISTENT, old.st_mode & 0777, &cause)) {
    /* The message names a temporary file, and ends with the cause. */
    const char *colon = g_strrstr(cause->message, ": ");
    return tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot write %s: %s."), name,
                   colon ? colon + 2 : cause->message);
  }
  if (real)
    g_chmod(real, old.st_mode & 0777); /* the umask may have taken bits away */
  return true;
}
