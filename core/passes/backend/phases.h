#pragma once

#include "core/analysis/facts.h"

/* For a vector loop whose lanes take a few rows in turn, as in A[x % 4, x / 4]: one vector loop for
 * each row, whose stores tw_shuffle_lanes then interleaves. NULL for any other loop. */
const TwStmt *tw_separate_phases(TwFacts *facts, const TwStmt *loop);
