/* Vector code evaluates both sides of a select, so the loads that it guards must be safe anyway. */
#pragma once

#include "core/analysis/facts.h"

/* A version of the vector loop in which no load leaves its tensor, whatever the tests that differ
 * between lanes say, and as many as can be are linear. It means the same wherever `*condition`
 * holds, which is NULL for always, and may be false. */
const TwStmt *tw_make_loads_safe(TwFacts *facts, const TwStmt *loop, const TwExpr **condition);
