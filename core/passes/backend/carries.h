#pragma once

#include "core/analysis/facts.h"

/* Passes in registers what an iteration of a recurrence's loop stores and the next one loads. */
const TwStmt *tw_carry_values(TwFacts *facts, const TwKernel *kernel, const TwStmt *body);
