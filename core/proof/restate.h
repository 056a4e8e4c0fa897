/* Restates loops whose indices are not affine as the loops that they stand for. */
#pragma once

#include "core/ir/stmt.h"

/* A loop over f < A * B that uses f / B and f % B becomes two loops, and the halves of a split of
 * such a loop, or of one into parts, become one. If the result is right then so is `func`, but not
 * the reverse. Returns `func` itself if there is nothing to restate. */
const TwFunc *tw_restate_loops(TwArena *arena, const TwFunc *func);
