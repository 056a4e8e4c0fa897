/* Whether two indices are equal, where they are not affine. */
#pragma once

#include "core/proof/affine.h"

/* True only if `a` and `b` are equal at every point of `where`, which is kept, for any data. Their
 * loads must all be of the kernel's tensors, and stand for those tensors' values. */
bool tw_are_congruent(TwAffine affine, isl_set *where, const TwExpr *a, const TwExpr *b);
/* `exprs`, with one spelling for the operations that are not affine and are shown to be equal
 * in `where`: the first. */
TwExprs tw_unify_unknowns(TwAffine affine, isl_set *where, TwExprs exprs);
