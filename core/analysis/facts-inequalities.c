/* Finds a constant lower bound of a sum, by Fourier-Motzkin elimination along one path at a
 * time. It replaces the innermost variable with one of its known bounds, until a constant is
 * left. For n - 8 * o - i - 1, given i <= n - 8 * o - 1, one step leaves 0. A min, max or select
 * is bounded by cases, and a quotient is multiplied out, since x - (d - 1) <= d * (x / d) <= x.
 * The search gives up after MOST_TRIES steps. */
#include "core/analysis/facts-private.h"

enum { MOST_TRIES = 200, BRIEF_TRIES = 32, MOST_STRIDES = 4, LARGEST_MULTIPLIER = 1 << 16 };
enum { MOST_CONSEQUENCES = 64 };
static const int64_t LARGEST_NUMBER = INT64_C(1) << 44;

static bool is_tame(TwLinear linear) {
  for (int i = 0; i < linear.terms.count; i++)
    if (linear.terms.at[i].factor > LARGEST_NUMBER || linear.terms.at[i].factor < -LARGEST_NUMBER)
      return false;
  return linear.constant <= LARGEST_NUMBER && linear.constant >= -LARGEST_NUMBER;
}

static int find_compound_term(TwLinear linear) {
  for (int i = 0; i < linear.terms.count; i++)
    if (linear.terms.at[i].atom->op != TW_OP_VAR)
      return i;
  return -1;
}

static int find_innermost_term(const TwFacts *facts, TwLinear linear) {
  for (int depth = tw_fact_count(facts) - 1; depth >= 0; depth--)
    for (int i = 0; tw_fact_at(facts, depth)->var && i < linear.terms.count; i++)
      if (linear.terms.at[i].atom->var == tw_fact_at(facts, depth)->var)
        return i;
  return -1;
}

bool tw_can_clear_divisor(TwLinear linear, int64_t divisor) {
  return divisor <= LARGEST_MULTIPLIER && is_tame(linear);
}

TwLinear tw_clear_divisor(TwArena *arena, TwLinear linear, int index, int64_t divisor,
                          int64_t shortfall) {
  const TwExpr *dividend = linear.terms.at[index].atom->args.at[0];
  TwLinear scaled = tw_linear_add(arena, (TwLinear){0}, linear, divisor);
  scaled.terms.at[index].factor = linear.terms.at[index].factor;
  return tw_linear_replace(arena, scaled, index, tw_offset(arena, dividend, -shortfall));
}

bool tw_term_takes_smaller(TwTerm term) {
  return term.atom->op == (term.factor > 0 ? TW_OP_MIN : TW_OP_MAX);
}

static void add_consequences(TwFacts *facts, TwLinear slack, guint limit) {
  TwArena *arena = facts->scratch;
  if (facts->inequalities->len >= limit || slack.terms.count == 0 || !is_tame(slack))
    return;
  int index = find_compound_term(slack);
  TwTerm term = slack.terms.at[MAX(index, 0)];
  int64_t divisor = 0;
  if (tw_term_takes_smaller(term)) {
    add_consequences(facts, tw_linear_replace(arena, slack, index, term.atom->args.at[0]), limit);
    add_consequences(facts, tw_linear_replace(arena, slack, index, term.atom->args.at[1]), limit);
    return;
  }
  TwInequality known = {slack, index < 0 ? find_innermost_term(facts, slack) : -1};
  g_array_append_val(facts->inequalities, known);
  if (tw_is_division_by_constant(term.atom, &divisor) && tw_is_quotient(term.atom) &&
      divisor <= LARGEST_MULTIPLIER)
    add_consequences(
        facts, tw_clear_divisor(arena, slack, index, divisor, term.factor > 0 ? 0 : divisor - 1),
        limit);
}

/* A maximum below a minimum has one for each pair of operands, and each step of a search reads all.
 */
void tw_inequalities_add(TwFacts *facts, TwLinear slack) {
  add_consequences(facts, slack, facts->inequalities->len + MOST_CONSEQUENCES);
}

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  int tries;
} BoundSearch;

static int64_t bound(BoundSearch *search, TwLinear linear, int64_t enough);

/* The bound of x, given that multiplier * x >= `linear`. */
static int64_t bound_multiple(BoundSearch *search, TwLinear linear, int64_t multiplier,
                              int64_t enough) {
  if (multiplier > LARGEST_MULTIPLIER || ABS(enough) > LARGEST_NUMBER)
    return INT64_MIN;
  int64_t least = bound(search, linear, multiplier * (enough - 1) + 1);
  return least == INT64_MIN ? least : -tw_int_floor_div(-least, multiplier);
}

/* The bound with one operand in the place of a min, max or select. Under a select, the sum may
 * differ by a constant from the slack of the test, which is 0 or more there. */
static int64_t bound_case(BoundSearch *search, TwLinear linear, int index, int side,
                          int64_t enough) {
  TwArena *arena = search->arena;
  const TwExpr *choice = linear.terms.at[index].atom;
  const TwExpr *const *args = choice->args.at;
  TwLinear chosen =
      tw_linear_replace(arena, linear, index, args[side + (choice->op == TW_OP_SELECT)]);
  TwLinear slack;
  int64_t least = INT64_MIN;
  if (choice->op == TW_OP_SELECT && chosen.terms.count > 0 && is_tame(chosen) &&
      tw_linear_slack(arena, side ? tw_negate(arena, args[0]) : args[0], &slack) &&
      is_tame(slack)) {
    TwLinear rest = tw_linear_add(arena, chosen, slack, -1);
    least = rest.terms.count == 0 ? rest.constant : least;
  }
  int64_t derived = least >= enough ? least : bound(search, chosen, enough);
  return MAX(least, derived);
}

/* The other operand of a product that has `stride` for one, or NULL. */
static const TwExpr *find_cofactor(const TwExpr *atom, const TwExpr *stride) {
  for (int i = 0; atom->op == TW_OP_MUL && i < 2; i++)
    if (tw_expr_equal(atom->args.at[i], stride))
      return atom->args.at[!i];
  return NULL;
}

/* A bound that takes few tries, since it is only a part of a question. */
static int64_t bound_briefly(BoundSearch *search, TwLinear linear, int64_t enough) {
  BoundSearch brief = {search->facts, search->arena, MAX(search->tries, MOST_TRIES - BRIEF_TRIES)};
  search->tries += BRIEF_TRIES / 8;
  return bound(&brief, linear, enough);
}

/* H * W - i * W is at least c * W, if H - i is at least c and W is not negative. */
static int64_t bound_multiples(BoundSearch *search, TwLinear linear, const TwExpr *stride,
                               int64_t enough) {
  TwArena *arena = search->arena;
  TwLinear rest = {.constant = linear.constant}, count = {0};
  for (int i = 0; i < linear.terms.count; i++) {
    TwTerm term = linear.terms.at[i];
    const TwExpr *cofactor = find_cofactor(term.atom, stride);
    if (cofactor)
      count = tw_linear_add(arena, count, tw_linear_from_expr(arena, cofactor), term.factor);
    else
      tw_append(arena, &rest.terms, term);
  }
  TwLinear step = tw_linear_from_expr(arena, stride);
  int64_t least = bound_briefly(search, count, MOST_STRIDES);
  if (least < -LARGEST_MULTIPLIER || least > LARGEST_MULTIPLIER || !is_tame(step) ||
      bound_briefly(search, step, 0) < 0)
    return INT64_MIN;
  return bound(search, tw_linear_add(arena, rest, step, least), enough);
}

/* A known limit on a product, such as H * W <= n, may supply the other multiple of the stride. */
static int64_t bound_product(BoundSearch *search, TwLinear linear, const TwExpr *product,
                             int64_t enough) {
  const GArray *all = search->facts->inequalities;
  int64_t best = INT64_MIN;
  for (int side = 1; side >= 0 && best < enough; side--) {
    const TwExpr *stride = product->args.at[side];
    int64_t least = bound_multiples(search, linear, stride, enough);
    best = MAX(best, least);
    for (guint i = 0; i < all->len && best < enough && search->tries < MOST_TRIES; i++) {
      TwLinear known = g_array_index(all, TwInequality, i).slack;
      int at = find_compound_term(known);
      if (at < 0 || known.terms.at[at].factor > 0 ||
          !find_cofactor(known.terms.at[at].atom, stride))
        continue;
      least =
          bound_multiples(search, tw_linear_add(search->arena, linear, known, -1), stride, enough);
      best = MAX(best, least);
    }
  }
  return best;
}

static int64_t bound_compound(BoundSearch *search, TwLinear linear, int index, int64_t enough) {
  TwArena *arena = search->arena;
  TwTerm term = linear.terms.at[index];
  TwOp op = term.atom->op;
  int64_t divisor = 0;
  if (op == TW_OP_MIN || op == TW_OP_MAX || op == TW_OP_SELECT) {
    bool needs_both = op == TW_OP_SELECT || tw_term_takes_smaller(term);
    int64_t first = bound_case(search, linear, index, 0, enough);
    if (needs_both ? first == INT64_MIN : first >= enough)
      return first;
    int64_t second = bound_case(search, linear, index, 1, enough);
    return needs_both ? MIN(first, second) : MAX(first, second);
  }
  if (op == TW_OP_MUL && term.atom->type == TW_INDEX)
    return bound_product(search, linear, term.atom, enough);
  if (!tw_is_division_by_constant(term.atom, &divisor) || divisor > LARGEST_MULTIPLIER)
    return INT64_MIN;
  int64_t worst_remainder = term.factor > 0 ? 0 : divisor - 1;
  if (!tw_is_quotient(term.atom))
    return bound(search, tw_linear_replace(arena, linear, index, tw_int(arena, worst_remainder)),
                 enough);
  TwLinear scaled = tw_clear_divisor(arena, linear, index, divisor, divisor - 1 - worst_remainder);
  return bound_multiple(search, scaled, divisor, enough);
}

static int64_t bound_innermost(BoundSearch *search, TwLinear linear, int64_t enough) {
  int index = find_innermost_term(search->facts, linear);
  int64_t best = INT64_MIN;
  const GArray *all = search->facts->inequalities;
  for (int i = (int)all->len - 1; index >= 0 && i >= 0 && best < enough; i--) {
    const TwInequality *known = &g_array_index(all, TwInequality, i);
    if (known->innermost < 0)
      continue;
    TwTerm ours = linear.terms.at[index];
    TwTerm theirs = known->slack.terms.at[known->innermost];
    if (theirs.atom->var != ours.atom->var || (theirs.factor > 0) != (ours.factor > 0))
      continue;
    int64_t common = tw_int_gcd(ours.factor, theirs.factor);
    int64_t multiplier = ABS(theirs.factor) / common;
    if (MAX(multiplier, ABS(ours.factor) / common) > LARGEST_MULTIPLIER)
      continue;
    TwLinear rest = tw_linear_add(search->arena, (TwLinear){0}, linear, multiplier);
    rest = tw_linear_add(search->arena, rest, known->slack, -ABS(ours.factor) / common);
    int64_t least = bound_multiple(search, rest, multiplier, enough);
    best = MAX(best, least);
  }
  return best;
}

/* The best bound from an inequality that has the same terms. */
static int64_t bound_directly(const TwFacts *facts, TwLinear linear) {
  int64_t best = INT64_MIN;
  for (guint i = 0; i < facts->inequalities->len; i++) {
    TwLinear known = g_array_index(facts->inequalities, TwInequality, i).slack;
    bool matches = known.terms.count == linear.terms.count;
    for (int j = 0; matches && j < known.terms.count; j++)
      matches = tw_linear_factor_of(linear, known.terms.at[j].atom) == known.terms.at[j].factor;
    if (matches)
      best = MAX(best, linear.constant - known.constant);
  }
  return best;
}

static int64_t bound(BoundSearch *search, TwLinear linear, int64_t enough) {
  if (!is_tame(linear))
    return INT64_MIN;
  if (linear.terms.count == 0)
    return linear.constant;
  int64_t direct = bound_directly(search->facts, linear);
  if (direct >= enough || ++search->tries > MOST_TRIES)
    return direct;
  int index = find_compound_term(linear);
  int64_t derived = index < 0 ? bound_innermost(search, linear, enough)
                              : bound_compound(search, linear, index, enough);
  return MAX(direct, derived);
}

int64_t tw_inequalities_bound(TwFacts *facts, TwLinear linear, int64_t enough) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return bound(&(BoundSearch){facts, arena, 0}, linear, enough);
}
