/* What a compiled file is kept under in the cache. */
#pragma once

#include "codegen/runner/compiler.h"

/* A digest of the command `argv` and of its files. NULL if a file of the user's may go into the
 * result, since a change to that would go unseen. */
char *tw_make_cache_key(const TwSandbox *scratch, const TwCompile *compile, TwStrings argv);
