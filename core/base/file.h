/* Writing users' files. */
#pragma once

#include "core/base/error.h"

/* Replaces the file atomically: on any failure, the old one is whole. Symbolic links are followed
 * and permissions are kept; a read-only file is refused. */
bool tw_file_replace(const char *path, const void *bytes, size_t length, GError **error);

typedef struct {
  const char *path;
  const void *bytes;
  size_t length;
} TwFileContents;

/* The same for files that belong together: all are written in full before any is replaced. */
bool tw_files_replace(const TwFileContents *files, int count, GError **error);
