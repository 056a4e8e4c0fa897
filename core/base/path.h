/* Paths that name the file which the system would open, whatever symbolic links are on the way. */
#pragma once

#include <stdbool.h>

/* The absolute path of `relative`, as seen from the file at `from`, which may be NULL. */
char *tw_path_resolve(const char *from, const char *relative);
/* The path that leads from the file at `from` to `absolute`. A file so far off that it would not be
 * moved along keeps its absolute path. */
char *tw_path_make_relative(const char *from, const char *absolute);
/* The absolute path at which writing to `path` arrives, even if nothing is there yet. */
char *tw_path_follow_links(const char *path);
/* Whether writing to one would write to the other. */
bool tw_path_is_same_file(const char *a, const char *b);
