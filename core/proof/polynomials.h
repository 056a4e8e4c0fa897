/* Polynomials with integer coefficients, in at most 63 numbered unknowns: the atoms. */
#pragma once

#include "core/base/arena.h"

enum { TW_MOST_ATOMS = 63 };

/* The numbers of its atoms, from 1, in a byte each. The greatest is in the top byte, so monomials
 * are ordered by their latest atoms. 0 is the monomial 1. */
typedef uint64_t TwMonomial;

typedef struct {
  TwMonomial monomial;
  int64_t factor; /* never 0 */
} TwPolynomialTerm;

typedef struct {
  TW_LIST(TwPolynomialTerm) terms; /* by descending monomial */
  bool is_lost;                    /* a number or a degree got too large, so it means nothing */
} TwPolynomial;
typedef TW_LIST(TwPolynomial) TwPolynomials;

static inline TwMonomial tw_monomial_of(int atom) {
  return (TwMonomial)atom << 56;
}
/* Its first atom; `monomial << 8` has the others. */
static inline int tw_monomial_first(TwMonomial monomial) {
  return (int)(monomial >> 56);
}
int tw_monomial_degree(TwMonomial monomial);
/* A bit for each of its atoms. */
uint64_t tw_monomial_atoms(TwMonomial monomial);
bool tw_monomial_divide(TwMonomial whole, TwMonomial part, TwMonomial *quotient);

TwPolynomial tw_polynomial_of(TwArena *arena, TwMonomial monomial, int64_t factor);
/* sum + factor * monomial * addend */
TwPolynomial tw_polynomial_add(TwArena *arena, TwPolynomial sum, TwPolynomial addend,
                               int64_t factor, TwMonomial monomial);
TwPolynomial tw_polynomial_multiply(TwArena *arena, TwPolynomial a, TwPolynomial b);
/* a - b + constant */
TwPolynomial tw_polynomial_subtract(TwArena *arena, TwPolynomial a, TwPolynomial b,
                                    int64_t constant);
bool tw_polynomial_equal(TwPolynomial a, TwPolynomial b);
uint64_t tw_polynomial_atoms(TwPolynomial polynomial);
/* `values` has one for each atom's number. */
double tw_polynomial_evaluate(TwPolynomial polynomial, const double *values);
