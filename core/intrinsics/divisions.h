/* Indices with `/` and `%`, in forms that can be compared however they were spelled. */
#pragma once

#include "core/analysis/linear.h"
#include "core/intrinsics/box.h"

/* An index as a sum in which what varies in the box is a loop, a quotient, or a product with one.
 */
TwLinear tw_expand_divisions(TwFacts *facts, const TwBox *box, const TwExpr *index);
/* Whether two integers or conditions, made of indices alone, are shown to be equal throughout the
 * box. They may be of any type, as u8(k) & 1 and u8(k % 2) are. */
bool tw_are_equal_in_box(TwFacts *facts, const TwBox *box, const TwExpr *a, const TwExpr *b);
/* `sum` times an index of the sizes, with the product multiplied out. */
TwLinear tw_multiply_out(TwFacts *facts, TwLinear sum, const TwExpr *factor);
