/* Several copies of a buffer in one, of which a first index chooses one: its slot. */
#pragma once

#include "core/ir/stmt.h"

/* A buffer with room for `depth` copies of `buffer`. Each is aligned as its memory and the calls
 * in `uses` demand. */
const TwTensor *tw_slots_new(TwArena *arena, const TwTensor *buffer, int depth, const TwStmt *uses);
/* `stmt`, with one copy among `slots` in the place of `buffer`. */
const TwStmt *tw_use_slot(TwArena *arena, const TwStmt *stmt, const TwTensor *buffer,
                          const TwTensor *slots, const TwExpr *slot);
