/* A term may be a reduction's identity because of a select in an earlier stage. */
#pragma once

#include "core/ir/stmt.h"

/* Repeats that select's test in the term, where tw_separate_borders can end the loop at it:
 * for e[i, j] = select(j <= i, …, 0), the term e[i, j] of a sum becomes select(j <= i, e[i, j], 0).
 * Only stores that still have their claims change. */
const TwFunc *tw_mask_terms(TwArena *arena, const TwFunc *func);
