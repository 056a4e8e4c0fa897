/* Index expressions as sums of multiples of atoms: variables, and whatever is not linear. */
#pragma once

#include "core/ir/expr.h"

typedef struct {
  const TwExpr *atom;
  int64_t factor; /* never 0 */
} TwTerm;

typedef struct {
  TW_LIST(TwTerm) terms; /* no atom twice */
  int64_t constant;
} TwLinear;

TwLinear tw_linear_from_expr(TwArena *arena, const TwExpr *expr);
const TwExpr *tw_linear_to_expr(TwArena *arena, TwLinear linear);
/* a + factor * b */
TwLinear tw_linear_add(TwArena *arena, TwLinear a, TwLinear b, int64_t factor);

/* Collects like terms. */
const TwExpr *tw_linear_normalize(TwArena *arena, const TwExpr *expr);
/* Whether a - b is a constant. */
bool tw_linear_difference(TwArena *arena, const TwExpr *a, const TwExpr *b, int64_t *difference);
/* Whether expr is factor * var + rest, with no `var` in `rest`. The factor may be 0. */
bool tw_linear_isolate(TwArena *arena, const TwExpr *expr, const TwVar *var, int64_t *factor,
                       const TwExpr **rest);

int64_t tw_linear_factor_of(TwLinear linear, const TwExpr *atom);
/* `linear` with `value` in place of its term number `index`'s atom. */
TwLinear tw_linear_replace(TwArena *arena, TwLinear linear, int index, const TwExpr *value);

/* For <, <=, > or >= of indices: the amount that is 0 or more exactly where it holds. */
bool tw_linear_slack(TwArena *arena, const TwExpr *comparison, TwLinear *slack);
/* The reverse, with no negative term on either side. */
const TwExpr *tw_linear_to_condition(TwArena *arena, TwLinear slack);

/* `all and condition`, where of two inequalities that differ by a constant only the stronger stays.
 * NULL is a true condition. */
const TwExpr *tw_require(TwArena *arena, const TwExpr *all, const TwExpr *condition);

/* A slack that is 0 or more in the same places, in which a quotient of `var` by a constant is
 * multiplied out if that is exact: x / 3 - 1 gives x - 3. */
TwLinear tw_slack_clear_quotient(TwArena *arena, TwLinear slack, const TwVar *var);

/* For a condition that holds only up to some value of `var`: the first value at which it fails.
 * NULL for any other. */
const TwExpr *tw_find_first_failure(TwArena *arena, const TwExpr *condition, const TwVar *var);

/* The operands of nested uses of `op`, such as AND or MIN; none for NULL. */
TwExprs tw_operands(TwArena *arena, const TwExpr *expr, TwOp op);
/* The reverse, which leaves out NULLs; NULL if that leaves none. */
const TwExpr *tw_join_operands(TwArena *arena, TwExprs operands, TwOp op);
/* The opposite condition, with `not` moved inwards where that is exact. */
const TwExpr *tw_negate(TwArena *arena, const TwExpr *condition);
/* Of indices, rounding down or up; the divisor is above 0. */
const TwExpr *tw_floor_div(TwArena *arena, const TwExpr *expr, int64_t divisor);
const TwExpr *tw_ceil_div(TwArena *arena, const TwExpr *expr, int64_t divisor);
/* Whether it is a DIV, MOD, QUOT or REM by a constant above 0. */
bool tw_is_division_by_constant(const TwExpr *expr, int64_t *divisor);
bool tw_is_quotient(const TwExpr *expr);
/* Whether they are x / d and y % d, where x and y differ by a multiple of d. */
bool tw_is_division_pair(TwArena *arena, const TwExpr *quotient, const TwExpr *remainder);
bool tw_has_product_of_variables(const TwExpr *expr);
/* Whether it adds or subtracts scalar indices. */
bool tw_is_index_sum(const TwExpr *expr);
int64_t tw_int_floor_div(int64_t a, int64_t b);
int64_t tw_int_gcd(int64_t a, int64_t b);
