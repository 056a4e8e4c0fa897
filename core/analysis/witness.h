/* Examples for messages. */
#pragma once

#include "core/analysis/facts.h"

/* Looks for small values of all sizes and loops at which the facts and `condition` hold. False
 * means only that it found none. */
bool tw_facts_find_witness(TwFacts *facts, const TwExpr *condition, TwBindings *point);
