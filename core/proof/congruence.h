/* Whether two indices are equal, where they are not affine. */
#pragma once

#include "core/proof/affine.h"

/* True only if `a` and `b` are equal at every point of `where`, which is kept, for any data. Their
 * loads must all be of the kernel's tensors, and stand for those tensors' values. */
bool tw_are_congruent(TwAffine affine, isl_set *where, const TwExpr *a, const TwExpr *b);
/* `a`, with an operation of `b` in the place of each that is not affine and is shown to equal it.
 */
const TwExpr *tw_share_unknowns(TwAffine affine, isl_set *where, const TwExpr *a, const TwExpr *b);
