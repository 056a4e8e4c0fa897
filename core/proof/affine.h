/* Turns integer expressions and conditions into isl's functions and sets.
 *
 * The dimensions of a set are loop variables, and its first parameters are the sizes. What is not
 * affine becomes a further parameter, an unknown, and a function is defined just where its unknowns
 * have possible values. So what holds for the whole of a set holds for any data. */
#pragma once

#include "core/ir/kernel.h"
#include "core/proof/sets.h"

typedef struct {
  isl_ctx *ctx;
  TwArena *arena;
  TwVars sizes;     /* those that are parameters */
  TwBindings fixed; /* those that are constants */
  TwVars loops;
  TwExprs unknowns;
  bool wraps_exactly;       /* as remainders, which cost more than unknowns */
  bool is_inexact;          /* an unknown stood for something other than a load or a scalar */
  const TwExpr *not_affine; /* the first product or quotient of indices that became an unknown */
  TwDataAssumptions assumed;
  TwExprs products; /* of sizes alone, which are parameters but no unknowns (size-products.h) */
} TwAffine;

/* The sizes that are 0 or more and meet `assumptions`, with no loops yet. Assumptions that
 * are not affine, or that make too many cases, are left out. */
isl_set *tw_affine_start(TwAffine *affine, TwExprs assumptions);
/* Adds a loop to `affine`, and its dimension to `where`. */
isl_set *tw_affine_enter_loop(TwAffine *affine, isl_set *where, const TwVar *var,
                              const TwExpr *begin, const TwExpr *end);
isl_set *tw_affine_enter_axes(TwAffine *affine, isl_set *where, TwAxes axes);
/* The part of `where` in which `condition` has the value `truth`. NULL is a true condition. */
isl_set *tw_affine_narrow(TwAffine *affine, isl_set *where, const TwExpr *condition, bool truth);
/* From each point of `where` to the values of `exprs`. */
isl_map *tw_affine_map(TwAffine *affine, isl_set *where, TwExprs exprs);
/* The points of `where` for which some value of the unknowns is in it. */
isl_set *tw_affine_drop_unknowns(const TwAffine *affine, isl_set *where);
