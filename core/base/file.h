/* Writing users' files. */
#pragma once

#include "core/base/error.h"

/* Replaces the file atomically: on any failure, the old one is whole. Symbolic links are followed
 * and permissions are kept; a read-only file is refused. */
bool tw_file_replace(const char *path, const void *bytes, size_t length, GError **error);
