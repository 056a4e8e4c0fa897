/* A polynomial is 0 or more if it is a sum of facts, each times a monomial that is 0 or more, and
 * of terms that plainly are. So a term that may be negative must come from some fact, and the
 * search subtracts one that cancels it. Given i < H, j < W and H * W <= n, to show i * W + j < n:
 *
 *   n - i * W - j - 1      less  H - 1 - i  times W
 *   n - H * W + W - j - 1  less  W - 1 - j
 *   n - H * W              less  n - H * W,  leaves 0
 *
 * What is left must itself be 0 or more, so a step is dropped if it is negative at any known point.
 * That rules out most, and of the others the simplest goes first. */
#include "core/proof/certificates.h"

enum { OFFERS_PER_STEP = 16, COMPARISONS_PER_OFFER = 32 };

typedef struct {
  TwPolynomial rest;
  int depth;
  int cost; /* below 0 once it has been expanded */
} Residue;

typedef struct {
  TwArena *arena;
  const TwPremises *premises;
  TW_LIST(Residue) goals;
  int offers; /* in this step; among many facts, one step does the work of several */
  bool has_succeeded;
} CertificateSearch;

bool tw_is_refuted(const TwPremises *premises, TwPolynomial goal) {
  for (int i = 0; i < premises->points.count; i++)
    if (tw_polynomial_evaluate(goal, premises->points.at[i]) < 0)
      return true;
  return false;
}

static bool is_natural(const CertificateSearch *search, TwMonomial monomial) {
  return (tw_monomial_atoms(monomial) & ~search->premises->natural) == 0;
}

static bool is_doubtful(const CertificateSearch *search, TwPolynomialTerm term) {
  return term.factor < 0 || !is_natural(search, term.monomial);
}

static void offer(CertificateSearch *search, TwPolynomial rest, int depth) {
  search->offers++;
  if (rest.is_lost || tw_is_refuted(search->premises, rest))
    return;
  search->offers += search->goals.count / COMPARISONS_PER_OFFER;
  for (int i = 0; i < search->goals.count; i++)
    if (tw_polynomial_equal(search->goals.at[i].rest, rest))
      return;
  int doubt = 0;
  for (int i = 0; i < rest.terms.count; i++)
    if (is_doubtful(search, rest.terms.at[i]))
      doubt += 2 + 2 * tw_monomial_degree(rest.terms.at[i].monomial);
  search->has_succeeded |= doubt == 0;
  tw_append(search->arena, &search->goals, (Residue){rest, depth, doubt + depth});
}

static int64_t find_gcd(int64_t a, int64_t b) {
  return b == 0 ? a : find_gcd(b, a % b);
}

/* Offers scale * rest - times * cofactor * fact. For integers, k * x + k - 1 >= 0 means x >= 0. */
static void subtract(CertificateSearch *search, Residue goal, int64_t scale, TwPolynomial fact,
                     int64_t times, TwMonomial cofactor) {
  TwArena *arena = search->arena;
  TwPolynomial rest =
      tw_polynomial_add(arena, tw_polynomial_of(arena, 0, scale - 1), goal.rest, scale, 0);
  offer(search, tw_polynomial_add(arena, rest, fact, -times, cofactor), goal.depth + 1);
}

static void cancel(CertificateSearch *search, Residue goal, TwPolynomialTerm term,
                   TwPolynomial fact) {
  for (int i = 0; i < fact.terms.count; i++) {
    TwPolynomialTerm other = fact.terms.at[i];
    TwMonomial cofactor;
    if ((other.factor < 0) != (term.factor < 0) ||
        !tw_monomial_divide(term.monomial, other.monomial, &cofactor) ||
        !is_natural(search, cofactor))
      continue;
    int64_t mine = ABS(term.factor), theirs = ABS(other.factor), common = find_gcd(mine, theirs);
    subtract(search, goal, theirs / common, fact, mine / common, cofactor);
    /* Other facts may cancel the rest of the term. */
    if (mine != theirs)
      subtract(search, goal, 1, fact, 1, cofactor);
  }
}

static bool expand_simplest(CertificateSearch *search) {
  Residue *simplest = NULL;
  for (int i = 0; i < search->goals.count; i++)
    if (search->goals.at[i].cost >= 0 && (!simplest || search->goals.at[i].cost < simplest->cost))
      simplest = &search->goals.at[i];
  if (!simplest)
    return false;
  simplest->cost = -1;
  Residue goal = *simplest;
  const TwPolynomialTerm *term = goal.rest.terms.at;
  while (!is_doubtful(search, *term))
    term++;
  for (int i = 0; i < search->premises->facts.count && !search->has_succeeded; i++)
    cancel(search, goal, *term, search->premises->facts.at[i]);
  return true;
}

bool tw_find_certificate(const TwPremises *premises, TwPolynomial goal, int most, int *budget) {
  g_autoptr(TwArena) arena = tw_arena_new();
  CertificateSearch search = {arena, .premises = premises};
  offer(&search, goal, 0);
  for (int step = 0; step < most; step++) {
    search.offers = 0;
    if (search.has_succeeded || *budget <= 0 || !expand_simplest(&search))
      break;
    *budget -= 1 + search.offers / OFFERS_PER_STEP;
  }
  return search.has_succeeded;
}
