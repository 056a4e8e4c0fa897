/* Turns indices into polynomials, and conditions into inequalities and choices between them. */
#pragma once

#include "core/ir/expr.h"
#include "core/proof/polynomials.h"

typedef struct TwClauses TwClauses;
typedef TW_LIST(TwClauses) TwDisjunction; /* one of these holds */
typedef TW_LIST(TwDisjunction) TwDisjunctions;

/* All of these hold. */
struct TwClauses {
  TwPolynomials facts; /* each is 0 or more */
  TwDisjunctions choices;
};

typedef struct {
  const TwExpr *expr;
  TwOp op;           /* VAR, SELECT, DIV, MOD, MIN or MAX; ADD for a sum that is a factor */
  TwPolynomial a, b; /* its operands. A divisor has at most one term */
  bool is_of_sizes;
} TwAtom;

typedef struct {
  TwArena *arena;
  TwVars sizes;
  TW_LIST(TwAtom) atoms; /* atom number n is at n - 1 */
  TwClauses known;       /* with the definitions of the atoms */
} TwAtoms;

TwPolynomial tw_atoms_translate(TwAtoms *atoms, const TwExpr *index);
/* Adds to `atoms->known`. */
void tw_atoms_assume(TwAtoms *atoms, const TwExpr *condition);
