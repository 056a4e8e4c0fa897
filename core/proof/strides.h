/* Products of an index that moves with the loops and a stride made of sizes, such as i * W. */
#pragma once

#include "core/proof/affine.h"

/* Whether it has one that the fixed sizes do not make affine. */
bool tw_has_stride(const TwAffine *affine, const TwExpr *expr);
/* `where`, with bounds on the unknown of each such product in `exprs`. */
isl_set *tw_narrow_by_strides(TwAffine *affine, isl_set *where, TwExprs exprs);
/* The minimum or maximum `limit`, without those operands with strides that never decide it in
 * `where`, which is kept. */
const TwExpr *tw_drop_idle_limits(TwAffine affine, isl_set *where, const TwExpr *limit);
/* Whether `points`, which are kept, all need a value that a product of sizes cannot have, such as
 * H * W > 0 with W = 0. */
bool tw_contradicts_products(TwAffine affine, isl_set *points);
