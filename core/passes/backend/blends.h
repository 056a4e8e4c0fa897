/* Makes whole vector loads of those whose index bends or jumps between the lanes. */
#pragma once

#include "core/analysis/facts.h"

/* Moves the choices in a load's indices out of it, as selects between linear loads:
 * A[max(x - 1, 0)] becomes select(x < 1, A[0], A[x - 1]). The loads may then need securing. */
const TwStmt *tw_blend_loads(TwFacts *facts, const TwStmt *loop);

/* Takes x / d as the same, and x % d as linear, in all the lanes of the vector loop. The result
 * means the same wherever `*condition` holds, which may be NULL for always. */
const TwStmt *tw_keep_to_one_period(TwFacts *facts, const TwStmt *loop, const TwExpr **condition);
