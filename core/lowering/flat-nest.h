/* Loops and tests around one store, as lists, in which form they can be narrowed and reordered. */
#pragma once

#include "core/analysis/facts.h"

typedef struct {
  TwStmts loops; /* outermost first; their bodies mean nothing */
  TwExprs tests;
  const TwStmt *store;
} TwFlatNest;

/* False if `stmt` holds anything else. */
bool tw_flat_nest_read(TwArena *arena, const TwStmt *stmt, TwFlatNest *nest);
/* Adds what holds at its store to the facts, and returns the depth to drop back to. */
int tw_flat_nest_enter(TwFacts *facts, TwFlatNest nest);
/* The level of the innermost loop that `expr` uses, or -1. */
int tw_flat_nest_find_innermost(TwFlatNest nest, const TwExpr *expr);

/* The iterations at which `test` holds. If it can, it becomes a bound of its innermost loop. */
TwFlatNest tw_flat_nest_narrow(TwArena *arena, TwFlatNest nest, const TwExpr *test);
/* Has `loop` in the place of the one at `level`. */
TwFlatNest tw_flat_nest_with_loop(TwArena *arena, TwFlatNest nest, int level, TwFor loop);
/* The same iterations, with the loop at `level` counting from 0. */
TwFlatNest tw_flat_nest_shift(TwArena *arena, TwFlatNest nest, int level);

/* Makes what stands inside all loops, under the facts that hold there. NULL is a failure. */
typedef const TwStmt *(*TwNestCore)(TwFacts *facts, TwFlatNest nest, void *data);
/* Writes it out, around the store if there is no `core`. It is an empty block if it never runs. */
const TwStmt *tw_flat_nest_build(TwFacts *facts, TwFlatNest nest, TwNestCore core, void *data);
/* Likewise as an intrinsic needs it: each loop counts from 0, and has its tightest bound. */
const TwStmt *tw_flat_nest_build_tile(TwFacts *facts, TwFlatNest nest);
