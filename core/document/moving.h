/* Keeps the paths in kernel text right when its file goes to another folder. */
#pragma once

/* `source` with each relative path of the file `from` leading to the same place from `to`: those of
 * imports, tables, links and flags, and the headers beside it that its C text includes. */
char *tw_move_paths(const char *source, const char *from, const char *to);
