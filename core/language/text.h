/* From the bytes of a file to text. */
#pragma once

#include "core/base/error.h"

/* Reads a file of at most `limit` bytes, and cleans it. */
char *tw_text_load(const char *path, size_t limit, GError **error);
/* With no byte-order mark, and lines that end in "\n". Comments and strings may be in another
 * encoding than UTF-8: they keep their bytes, and whatever displays them must make them valid. */
char *tw_text_clean(const char *text);
