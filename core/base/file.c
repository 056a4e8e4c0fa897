#include "core/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>

typedef struct {
  const char *target; /* with links followed */
  char *draft;        /* a new file beside it */
} Replacement;

static bool refuse(const char *path, const char *cause, GError **error) {
  g_autofree char *name = g_filename_display_name(path);
  return tw_fail(error, TW_ERROR_INPUT, NULL, _("cannot write %s: %s."), name, cause);
}

static bool write_bytes(int descriptor, const TwFileContents *file) {
  for (size_t done = 0; done < file->length;) {
    ssize_t written = TEMP_FAILURE_RETRY(
        write(descriptor, (const char *)file->bytes + done, file->length - done));
    if (written < 0)
      return false;
    done += written;
  }
  return g_fsync(descriptor) == 0;
}

static bool write_draft(TwArena *arena, const TwFileContents *file, Replacement *replacement,
                        GError **error) {
  char *real = tw_arena_adopt(arena, realpath(file->path, NULL), free);
  GStatBuf old = {.st_mode = 0666};
  if (real && (g_stat(real, &old) != 0 || g_access(real, W_OK) != 0))
    return refuse(file->path, g_strerror(errno), error);
  if (real && !S_ISREG(old.st_mode))
    return refuse(file->path, _("it is not a regular file"), error);
  replacement->target = real ? real : file->path;
  replacement->draft = (char *)tw_arena_printf(arena, "%s.XXXXXX", replacement->target);
  int descriptor = g_mkstemp_full(replacement->draft, O_WRONLY | O_CLOEXEC, old.st_mode & 0777);
  if (descriptor < 0)
    return refuse(file->path, g_strerror(errno), error);
  if (real)
    fchmod(descriptor, old.st_mode & 0777); /* the umask may have taken bits away */
  bool is_written = write_bytes(descriptor, file) || refuse(file->path, g_strerror(errno), error);
  close(descriptor);
  if (!is_written)
    g_unlink(replacement->draft);
  return is_written;
}

bool tw_files_replace(const TwFileContents *files, int count, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Replacement *replacements = tw_new_array(arena, Replacement, count);
  int written = 0;
  while (written < count && write_draft(arena, &files[written], &replacements[written], error))
    written++;
  bool is_whole = written == count;
  for (int i = 0; i < written; i++) {
    if (is_whole && g_rename(replacements[i].draft, replacements[i].target) != 0)
      is_whole = refuse(files[i].path, g_strerror(errno), error);
    if (!is_whole)
      g_unlink(replacements[i].draft);
  }
  return is_whole;
}

bool tw_file_replace(const char *path, const void *bytes, size_t length, GError **error) {
  return tw_files_replace(&(TwFileContents){path, bytes, length}, 1, error);
}
