/* Keeps the interior of a loop apart from its borders. */
#pragma once

#include "core/analysis/facts.h"

/* Gives each stretch of a loop in which its clamps, wraps and selects of indices are decided a
 * version of the body without them, under a test that tw_partition_loops can take out. A reduction
 * does nothing in a stretch where its term is the identity. Full tiles must be separate already. */
const TwStmt *tw_separate_borders(TwFacts *facts, const TwStmt *stmt);
