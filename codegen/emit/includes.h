/* Makes a quoted #include find the header beside the file that holds its text.
 *
 * The C names no folder, so that it is the same wherever it is exported, and the build searches the
 * folders in order. Only where that would find another file of the same name, or the exported
 * header itself, does the #include get the whole path. */
#pragma once

#include "core/base/arena.h"

/* Shared by the units of a C file. */
typedef struct {
  TwArena *arena;
  const char *own_header; /* the name of the exported one, or NULL */
  TwStrings folders;
  GHashTable *changed; /* from the address of a text to the text with whole paths */
} TwIncludes;

TwIncludes *tw_includes_new(TwArena *arena, const char *own_header);
/* `text` may be NULL, and so may `file`, which holds it, for the current folder. */
void tw_includes_add_text(TwIncludes *includes, const char *text, const char *file);
/* What to write for a text. */
const char *tw_includes_get_text(const TwIncludes *includes, const char *text);
