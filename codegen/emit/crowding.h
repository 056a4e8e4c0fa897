/* Keeps gcc from spilling the accumulators of a loop that needs nearly every register. */
#pragma once

#include "codegen/emit/unit.h"
#include "core/ir/stmt.h"

/* Writes what must follow `loop`, which for most loops is nothing. */
void tw_write_eviction(TwUnit *unit, TwWriter *out, const TwStmt *loop);
