/* The first half of tw_introduce_lets, on flattened statements. */
#pragma once

#include "core/ir/stmt.h"

/* Moves scalar arithmetic out of the loops that do not change it, but never out of a branch. */
const TwStmt *tw_hoist_invariants(TwArena *arena, const TwStmt *stmt);
