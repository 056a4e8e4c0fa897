/* The loads of an expression, and where each of them is evaluated. */
#pragma once

#include "core/proof/affine.h"
#include "core/proof/unknowns.h"

typedef struct {
  const TwExpr *test;
  bool truth;
} TwGuard;
typedef TW_LIST(TwGuard) TwGuards;

typedef struct {
  const TwExpr *load;
  TwGuards guards; /* of the `select`, `and` and `or` around it */
} TwGuardedLoad;
typedef TW_LIST(TwGuardedLoad) TwGuardedLoads;

/* Whether its index, or a test around it, depends on data or is not affine. */
bool tw_load_is_indirect(TwGuardedLoad load);

/* The guards of operand number `index` of `op`, whose first operand is `first`. */
TwGuards tw_guards_enter(TwArena *arena, TwGuards guards, TwOp op, const TwExpr *first, int index);

/* In order, with those inside indices first. A load that repeats an unguarded one is left out. */
TwGuardedLoads tw_list_guarded_loads(TwArena *arena, const TwExpr *expr);
/* The part of `where` in which the load may be evaluated. */
isl_set *tw_narrow_to_load(TwAffine *affine, isl_set *where, TwGuardedLoad load);

/* The part of `where` in which `indices` are outside `shape`. */
isl_set *tw_narrow_to_outside(TwAffine *affine, isl_set *where, TwExprs indices, TwExprs shape);
