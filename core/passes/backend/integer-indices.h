/* The language leaves x % W and x + k, for a scalar k, as integers of 64 bits, since they are not
 * affine in the sizes. The facts and the simplifier look only at indices. */
#pragma once

#include "core/analysis/facts.h"

/* Makes indices of the i64 operations on indices that cannot overflow. Each narrow scalar in those
 * is named by a LET around the result. */
const TwStmt *tw_make_integers_indices(TwArena *arena, const TwStmt *stmt);
