/* An index that wraps around is a choice between three linear ones. */
#pragma once

#include "core/analysis/facts.h"

/* Writes x % m as x + m, x or x - m, by selects, where the loops move x over about one period. */
const TwStmt *tw_unwrap_remainders(TwFacts *facts, const TwStmt *stmt);
