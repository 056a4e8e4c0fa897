/* The new contents go to a draft beside the file, which is then renamed over it. Where a new file
 * could not be all that the old one was, the old one is written in place instead, and the draft
 * stays until that is done. */
#include "core/base/file.h"

#include "core/base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <linux/limits.h>
#include <sys/xattr.h>

typedef struct {
  const TwFileContents *file;
  const char *target; /* with links followed */
  char *draft;        /* NULL for a pipe or a device */
  int in_place;       /* the old file, open for writing; or -1 to rename the draft */
} Replacement;

static bool refuse(const char *path, GError **error) {
  const char *cause = errno == ENXIO ? _("nothing is reading it") : g_strerror(errno);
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
  return true;
}

/* Access control lists are among them. The draft may have inherited one from its folder. */
static bool copy_attributes(int from, int to) {
  g_autofree char *names = g_malloc(XATTR_LIST_MAX), *value = g_malloc(XATTR_SIZE_MAX);
  fremovexattr(to, "system.posix_acl_access");
  ssize_t length = flistxattr(from, names, XATTR_LIST_MAX);
  for (ssize_t at = 0; at < length; at += (ssize_t)strlen(names + at) + 1) {
    ssize_t size = fgetxattr(from, names + at, value, XATTR_SIZE_MAX);
    if (size < 0 || fsetxattr(to, names + at, value, size, 0) != 0)
      return false;
  }
  return true;
}

static bool make_alike(int draft, int old, const GStatBuf *status) {
  return status->st_nlink == 1 && fchown(draft, status->st_uid, status->st_gid) == 0 &&
         copy_attributes(old, draft) && fchmod(draft, status->st_mode & 07777) == 0;
}

/* So that a full disk shows before any old byte is overwritten. Not all file systems can. */
static bool reserve_room(int descriptor, size_t length) {
  return length == 0 || fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)length) == 0 ||
         (errno != ENOSPC && errno != EDQUOT);
}

/* These two leave the cause of a failure in errno. */

static bool prepare(TwArena *arena, Replacement *replacement) {
  const TwFileContents *file = replacement->file;
  /* Without O_NONBLOCK, a pipe that nothing reads would hang the program. */
  int old = replacement->in_place = open(file->path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  GStatBuf status = {0};
  if (old < 0 ? errno != ENOENT : fcntl(old, F_SETFL, 0) != 0 || fstat(old, &status) != 0)
    return false;
  if (old >= 0 && !S_ISREG(status.st_mode))
    return true;

  replacement->target = tw_arena_adopt(arena, tw_path_follow_links(file->path), g_free);
  char *name = (char *)tw_arena_printf(arena, "%s.XXXXXX", replacement->target);
  int draft = g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, old < 0 ? 0666 : 0600);
  if (draft < 0)
    return false;
  replacement->draft = name;
  if (old >= 0 && make_alike(draft, old, &status)) {
    close(old);
    old = replacement->in_place = -1;
  }
  bool is_written = write_bytes(draft, file) && g_fsync(draft) == 0;
  return close(draft) == 0 && is_written && (old < 0 || reserve_room(old, file->length));
}

static bool commit(const Replacement *replacement) {
  int old = replacement->in_place;
  if (old < 0)
    return g_rename(replacement->draft, replacement->target) == 0;
  return write_bytes(old, replacement->file) &&
         (!replacement->draft ||
          (ftruncate(old, (off_t)replacement->file->length) == 0 && g_fsync(old) == 0));
}

static bool refuse_commit(Replacement *replacement, GError **error) {
  if (replacement->in_place < 0 || !replacement->draft)
    return refuse(replacement->file->path, error);
  return tw_fail(error, TW_ERROR_INPUT, NULL,
                 _("writing %s failed part way: %s. All that it should hold is in %s."),
                 replacement->file->path, g_strerror(errno),
                 (char *)g_steal_pointer(&replacement->draft));
}

bool tw_files_replace(const TwFileContents *files, int count, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Replacement *replacements = tw_new_array(arena, Replacement, count);
  bool is_whole = true;
  int begun = 0;
  for (; is_whole && begun < count; begun++) {
    replacements[begun].file = &files[begun];
    is_whole = prepare(arena, &replacements[begun]) || refuse(files[begun].path, error);
  }
  for (Replacement *replacement = replacements; replacement < replacements + begun; replacement++) {
    is_whole = is_whole && (commit(replacement) || refuse_commit(replacement, error));
    if (replacement->draft && (!is_whole || replacement->in_place >= 0))
      g_unlink(replacement->draft);
    if (replacement->in_place >= 0)
      close(replacement->in_place);
  }
  return is_whole;
}

bool tw_file_replace(const char *path, const void *bytes, size_t length, GError **error) {
  return tw_files_replace(&(TwFileContents){path, bytes, length}, 1, error);
}

bool tw_file_check_writable(const char *path, GError **error) {
  g_autofree char *target = tw_path_follow_links(path), *folder = g_path_get_dirname(target);
  return ((g_access(path, W_OK) == 0 || errno == ENOENT) && g_access(folder, W_OK) == 0) ||
         refuse(path, error);
}
