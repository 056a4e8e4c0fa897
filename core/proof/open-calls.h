/* Calls inside fused loops, as the loops of their descriptions, which restate.c can take apart. */
#pragma once

#include "core/ir/stmt.h"

/* The `origin.step` of the statements that stand for a call. */
enum { TW_STEP_OF_OPENED_CALL = -1 };

/* Opens each call whose elements divide by a size, if its assumptions are shown to hold and it has
 * nothing else to check. What proves the result proves `func`. */
const TwStmt *tw_open_calls(TwArena *arena, const TwFunc *func);
