/* A fused loop takes its variable apart to index a tensor, whose layout may put it together again.
 */
#pragma once

#include "core/analysis/facts.h"

/* Indices with the same row-major offset, in which a quotient and its remainder are one term again:
 * [y, f / 3, f % 3] in a shape of [H, W, 3] gives [y, 0, f]. They may leave their dimensions.
 * Vectors change only if each index then is a ramp or a broadcast. */
TwExprs tw_undo_fuses(TwFacts *facts, const TwTensor *tensor, TwExprs indices);
