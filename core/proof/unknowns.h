/* What can be said of an integer that is not affine, such as a load or `x % n`. */
#pragma once

#include "core/proof/sets.h"

/* Whether it has a load, a scalar or a float in it. */
bool tw_expr_needs_data(const TwExpr *expr);
bool tw_exprs_need_data(TwExprs exprs);

/* Restricts `unknown`, which stands for `expr`, to the values that its type or a constant table
 * allows. */
isl_pw_aff *tw_unknown_restrict(isl_pw_aff *unknown, const TwExpr *expr);

/* Restricts `unknown`, which stands for `a op b` before it wraps, to the values that the operation
 * can give in `where`. All but `unknown` are kept. */
isl_pw_aff *tw_unknown_restrict_binary(isl_pw_aff *unknown, TwOp op, isl_pw_aff *a, isl_pw_aff *b,
                                       isl_set *where);
