/* Reasoning about products and quotients of indices, which isl takes for unknowns. */
#pragma once

#include "core/ir/expr.h"

/* Whether each of `slacks` is 0 or more wherever all of `conditions` hold. Both are of indices
 * alone. False means only that it was not shown. */
bool tw_slacks_follow(TwVars sizes, TwExprs conditions, TwExprs slacks);
