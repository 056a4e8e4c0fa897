/* A vector loop whose statements change at fixed lanes, as those of `select(k < 16, …)` do. */
#pragma once

#include "core/analysis/facts.h"

/* As several vector loops, one after another, each simplified for its own lanes. They are cut only
 * at multiples of `step` lanes, so that no vector is broken up. NULL if there is no such cut. */
const TwStmt *tw_separate_lane_ranges(TwFacts *facts, const TwStmt *loop, int step);
/* Whether it has such a cut for some step. */
bool tw_has_lane_ranges(const TwStmt *loop);
