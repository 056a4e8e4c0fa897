#pragma once

#include "core/analysis/facts.h"

/* In a kernel that has a recurrence, gives the stages of an innermost loop one branch for a border
 * in the stead of one each, so that tw_partition_loops can take it out. */
const TwStmt *tw_join_branches(TwFacts *facts, const TwKernel *kernel, const TwStmt *body);
