/* What a piece of C text, or a line of flags for the compiler, names. Both are searched, not
 * parsed.
 */
#pragma once

#include "core/ir/kernel.h"

/* All its C text, with NULL for each of its prelude, body, update and init that it lacks. */
TwStrings tw_impl_list_texts(TwArena *arena, const TwImpl *impl);

/* Whether C text has the identifier, outside its comments and strings. `text` may be NULL. */
bool tw_c_text_mentions(const char *text, const char *name);

/* Returns what is to stand for `name`, or NULL to leave it. */
typedef const char *(*TwPathMap)(const char *name, void *data);

/* Maps the name in each `#include "…"`. Returns `text` itself if none changes. */
const char *tw_c_text_map_includes(TwArena *arena, const char *text, TwPathMap map, void *data);

/* Splits flags into words as a shell would, but expands nothing. A flag that takes a path becomes
 * one word with it. False if a quote is left open. */
bool tw_c_flags_split(TwArena *arena, const char *text, TwStrings *flags);
/* The part of such a word that is a path, as of -Iinclude; or NULL. */
const char *tw_c_flag_find_path(const char *flag);
