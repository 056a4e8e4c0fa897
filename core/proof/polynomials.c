#include "core/proof/polynomials.h"

enum { MOST_DEGREE = 8, MOST_TERMS = 64 };
/* Well inside what a double holds exactly. */
static const int64_t LARGEST_FACTOR = INT64_C(1) << 40;

static const TwPolynomial lost = {.is_lost = true};

int tw_monomial_degree(TwMonomial monomial) {
  return monomial ? 1 + tw_monomial_degree(monomial << 8) : 0;
}

uint64_t tw_monomial_atoms(TwMonomial monomial) {
  return monomial ? UINT64_C(1) << tw_monomial_first(monomial) | tw_monomial_atoms(monomial << 8)
                  : 0;
}

static TwMonomial prepend(int atom, TwMonomial others) {
  return tw_monomial_of(atom) | others >> 8;
}

bool tw_monomial_divide(TwMonomial whole, TwMonomial part, TwMonomial *quotient) {
  int first = tw_monomial_first(whole);
  *quotient = whole;
  if (!part || first < tw_monomial_first(part))
    return !part;
  if (first == tw_monomial_first(part))
    return tw_monomial_divide(whole << 8, part << 8, quotient);
  bool divides = tw_monomial_divide(whole << 8, part, quotient);
  *quotient = prepend(first, *quotient);
  return divides;
}

static TwMonomial multiply_monomials(TwMonomial a, TwMonomial b) {
  if (!a || !b)
    return a | b;
  return a > b ? prepend(tw_monomial_first(a), multiply_monomials(a << 8, b))
               : prepend(tw_monomial_first(b), multiply_monomials(a, b << 8));
}

TwPolynomial tw_polynomial_of(TwArena *arena, TwMonomial monomial, int64_t factor) {
  TwPolynomial polynomial = {.is_lost = factor > LARGEST_FACTOR || factor < -LARGEST_FACTOR};
  if (factor != 0 && !polynomial.is_lost)
    tw_append(arena, &polynomial.terms, (TwPolynomialTerm){monomial, factor});
  return polynomial;
}

TwPolynomial tw_polynomial_add(TwArena *arena, TwPolynomial sum, TwPolynomial addend,
                               int64_t factor, TwMonomial monomial) {
  int room = sum.terms.count + addend.terms.count;
  if (sum.is_lost || addend.is_lost || room > MOST_TERMS)
    return lost;
  TwPolynomial result = {.terms.at = tw_new_array(arena, TwPolynomialTerm, room + 1)};
  /* Multiplying by a monomial keeps the order of terms, so the two lists can be merged. */
  for (int i = 0, j = 0; i < sum.terms.count || j < addend.terms.count;) {
    TwPolynomialTerm term = {0};
    if (j < addend.terms.count) {
      term = addend.terms.at[j];
      if (tw_monomial_degree(term.monomial) + tw_monomial_degree(monomial) > MOST_DEGREE ||
          (double)ABS(term.factor) * (double)ABS(factor) > (double)LARGEST_FACTOR)
        return lost;
      term = (TwPolynomialTerm){multiply_monomials(term.monomial, monomial), term.factor * factor};
    }
    bool has_own = i < sum.terms.count;
    if (has_own && (j == addend.terms.count || sum.terms.at[i].monomial > term.monomial)) {
      term = sum.terms.at[i++];
    } else {
      j++;
      term.factor +=
          has_own && sum.terms.at[i].monomial == term.monomial ? sum.terms.at[i++].factor : 0;
    }
    if (term.factor != 0)
      result.terms.at[result.terms.count++] = term;
  }
  return result;
}

TwPolynomial tw_polynomial_multiply(TwArena *arena, TwPolynomial a, TwPolynomial b) {
  TwPolynomial product = {.is_lost = a.is_lost || b.is_lost};
  for (int i = 0; i < a.terms.count; i++)
    product = tw_polynomial_add(arena, product, b, a.terms.at[i].factor, a.terms.at[i].monomial);
  return product;
}

TwPolynomial tw_polynomial_subtract(TwArena *arena, TwPolynomial a, TwPolynomial b,
                                    int64_t constant) {
  return tw_polynomial_add(arena, tw_polynomial_add(arena, a, b, -1, 0),
                           tw_polynomial_of(arena, 0, constant), 1, 0);
}

bool tw_polynomial_equal(TwPolynomial a, TwPolynomial b) {
  if (a.is_lost || b.is_lost || a.terms.count != b.terms.count)
    return false;
  for (int i = 0; i < a.terms.count; i++)
    if (a.terms.at[i].monomial != b.terms.at[i].monomial ||
        a.terms.at[i].factor != b.terms.at[i].factor)
      return false;
  return true;
}

uint64_t tw_polynomial_atoms(TwPolynomial polynomial) {
  uint64_t atoms = 0;
  for (int i = 0; i < polynomial.terms.count; i++)
    atoms |= tw_monomial_atoms(polynomial.terms.at[i].monomial);
  return atoms;
}

double tw_polynomial_evaluate(TwPolynomial polynomial, const double *values) {
  double sum = 0;
  for (int i = 0; i < polynomial.terms.count; i++) {
    double term = (double)polynomial.terms.at[i].factor;
    for (TwMonomial rest = polynomial.terms.at[i].monomial; rest; rest <<= 8)
      term *= values[tw_monomial_first(rest)];
    sum += term;
  }
  return sum;
}
