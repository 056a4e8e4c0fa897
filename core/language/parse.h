/* Reads the `.tw` language. Nothing here runs a document's C text. */
#pragma once

#include "core/base/dependencies.h"
#include "core/ir/kernel.h"

/* Parses and checks `text`, with its imports and the built-in intrinsics. `path` names the text in
 * messages, and relative paths start from its folder; if NULL, from the current one. The steps of
 * `schedule` blocks are kept as text. Any thread may call it. */
TwProgram *tw_program_parse(const char *text, const char *path, GError **error);
/* Also adds each file that it tries to read to `dependencies`, even if it then fails. */
TwProgram *tw_program_parse_tracked(const char *text, const char *path,
                                    TwDependencies *dependencies, GError **error);
TwProgram *tw_program_load(const char *path, GError **error);

/* The default block of `kernel` for this machine, among those named `name` unless that is NULL;
 * or else the one whose full name that is. NULL if there is none. */
const TwScript *tw_program_find_script(const TwProgram *program, const TwKernel *kernel,
                                       const char *name);
