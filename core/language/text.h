/* From the bytes of a file to text. */
#pragma once

#include "core/base/error.h"

/* Reads a file of at most `limit` bytes, and cleans it. */
char *tw_text_load(const char *path, size_t limit, GError **error);
/* Valid UTF-8 with no byte-order mark, whose lines end in "\n". */
char *tw_text_clean(const char *text);

/* The absolute path of `relative`, as seen from the file at `from`, which may be NULL. */
char *tw_path_resolve(const char *from, const char *relative);
/* The path that leads from the file at `from` to `absolute`. A file so far off that it would not be
 * moved along keeps its absolute path. */
char *tw_path_make_relative(const char *from, const char *absolute);
