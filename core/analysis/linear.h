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
