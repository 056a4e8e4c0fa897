/* The passes that prepare vectors for a target's instructions. They follow the rules of backend.h.
 */
#pragma once

#include "core/ir/stmt.h"
#include "core/target/target.h"

/* Before loops are unrolled. Merges the partial results of an `rfactor` in vectors, and lets a
 * vector loop whose lanes are only ever added up take several terms into each. */
const TwFunc *tw_reduce_lanes(TwArena *arena, const TwFunc *func, const TwTarget *target,
                              GError **error);

/* Before loops are vectorized. Gives the tiles of integer stages the narrowest type that serves. */
const TwFunc *tw_narrow_buffers(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                GError **error);

/* On flat buffers. Restates vectors of integers in the operations that the target has. */
const TwFunc *tw_select_instructions(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                     GError **error);
