#pragma once

#include "core/analysis/facts.h"

/* Takes out of the innermost loops of a kernel that has a recurrence the tests that are the same in
 * all their iterations, such as that for the first time step, and writes the loop once for each
 * outcome. */
const TwStmt *tw_unswitch_loops(TwFacts *facts, const TwKernel *kernel, const TwStmt *body);
