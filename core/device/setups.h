/* Where the setups of a function's calls run. */
#pragma once

#include "core/ir/stmt.h"

/* Inserts a TW_STMT_SETUP wherever a selected call may otherwise find a state with other values
 * than it needs. No such call may be in a parallel loop. */
const TwFunc *tw_place_setups(TwArena *arena, const TwFunc *func);
