/* The files that come with the program. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A folder under `share`: beside the program's own if it is there, as in a build or a moved prefix.
 */
char *tw_find_data_folder(const char *name);
/* The paths of the examples, the simplest first. */
GStrv tw_list_examples(void);
/* Likewise, of the manual's Markdown pages. */
GStrv tw_list_manual_pages(void);
char *tw_find_examples_folder(void);
bool tw_is_example(const char *path);
