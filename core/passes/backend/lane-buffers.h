#pragma once

#include "core/ir/stmt.h"

/* Each lane of a vector loop needs its own copy of a buffer inside the loop. Returns `body` without
 * its allocations, and lists those that replace them, with a last dimension for the lanes. Buffers
 * in a declared memory stay as they are. */
const TwStmt *tw_give_lanes_buffers(TwArena *arena, const TwFor *loop, int64_t lanes,
                                    const TwStmt *body, TwStmts *allocations);
