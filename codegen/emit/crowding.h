/* Keeps gcc from spilling the accumulators of a loop that needs nearly every register. */
#pragma once

#include "codegen/emit/unit.h"
#include "core/ir/stmt.h"

/* The vectors that such a loop updates, as loads. For any other loop there are none. */
TwExprs tw_list_crowded_accumulators(TwUnit *unit, const TwStmt *loop);
/* The C of `value` if it adds a product to one of them, or else NULL. */
const char *tw_c_crowded_sum(TwUnit *unit, TwExprs accumulators, const TwExpr *value);
/* Writes what must follow their loop. */
void tw_write_eviction(TwUnit *unit, TwWriter *out, TwExprs accumulators);
