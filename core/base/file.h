/* Writing users' files. */
#pragma once

#include "core/base/error.h"

/* Gives the file new contents, and keeps all else: symbolic and hard links to it, its owner, group,
 * permissions and extended attributes. On any failure, the old contents or the new are whole. A
 * read-only file is refused. A pipe or a device is written to. */
bool tw_file_replace(const char *path, const void *bytes, size_t length, GError **error);

typedef struct {
  const char *path;
  const void *bytes;
  size_t length;
} TwFileContents;

/* The same for files that belong together: all are written in full before any is replaced. */
bool tw_files_replace(const TwFileContents *files, int count, GError **error);

/* Refuses what tw_file_replace plainly would, before long work that is to end there. */
bool tw_file_check_writable(const char *path, GError **error);
