/* The conditions become polynomial inequalities and choices (atoms.c), and a goal is shown from the
 * inequalities (certificates.c). That only ever multiplies, so what takes a division is learnt
 * first, as a lemma:
 *
 *   a product of naturals that is 1 or more has no factor of 0       t < H * W  gives  W >= 1
 *   a / b < x if a < x * b and b >= 1, for some likely x             and then   t / W < H
 *
 * Lemmas rule out options of choices, whose facts then give more lemmas. If the goal still does
 * not follow, it is shown under each option of some choice. */
#include "core/proof/nonlinear.h"

#include "core/ir/walk.h"
#include "core/proof/atoms.h"
#include "core/proof/certificates.h"
#include "core/proof/points.h"

enum { STEPS_PER_LEMMA = 40, STEPS_PER_GOAL = 300, STEPS_IN_ALL = 12000, STEPS_PER_CASE = 20 };

typedef struct {
  TwArena *arena;
  const TwAtoms *atoms;
  int *budget;
  TwPremises premises;
  TwDisjunctions choices; /* that are still open */
  uint64_t positive;      /* atoms that are known to be 1 or more */
  bool has_learnt;
  bool is_impossible;
} Case;

static const TwPolynomial zero = {0};

static bool follows(const Case *self, TwPolynomial small, int gap, TwPolynomial large) {
  return tw_find_certificate(&self->premises,
                             tw_polynomial_subtract(self->arena, large, small, -gap),
                             STEPS_PER_LEMMA, self->budget);
}

static bool is_known(const Case *self, TwPolynomial fact) {
  for (int i = 0; i < self->premises.facts.count; i++)
    if (tw_polynomial_equal(self->premises.facts.at[i], fact))
      return true;
  return false;
}

static void add_fact(Case *self, TwPolynomial fact) {
  if (fact.is_lost || is_known(self, fact))
    return;
  tw_append(self->arena, &self->premises.facts, fact);
  TwAtomValues points = {0};
  for (int i = 0; i < self->premises.points.count; i++)
    if (tw_polynomial_evaluate(fact, self->premises.points.at[i]) >= 0)
      tw_append(self->arena, &points, self->premises.points.at[i]);
  self->premises.points = points;
  self->has_learnt = true;
}

static void add_clauses(Case *self, TwClauses clauses) {
  for (int i = 0; i < clauses.facts.count; i++)
    add_fact(self, clauses.facts.at[i]);
  for (int i = 0; i < clauses.choices.count; i++)
    tw_append(self->arena, &self->choices, clauses.choices.at[i]);
  self->has_learnt |= clauses.choices.count > 0;
}

static TwPolynomial get_atom(const Case *self, int number) {
  return tw_polynomial_of(self->arena, tw_monomial_of(number), 1);
}

static void learn_signs(Case *self) {
  for (int atom = 1; atom <= self->atoms->atoms.count; atom++)
    if (!(self->premises.natural >> atom & 1) && follows(self, zero, 0, get_atom(self, atom))) {
      self->premises.natural |= UINT64_C(1) << atom;
      self->has_learnt = true;
    }
}

static void learn_factors(Case *self, TwPolynomialTerm term) {
  uint64_t atoms = tw_monomial_atoms(term.monomial);
  if (term.factor < 0 || tw_monomial_degree(term.monomial) < 2 || !(atoms & ~self->positive) ||
      (atoms & ~self->premises.natural) ||
      !follows(self, zero, 1, tw_polynomial_of(self->arena, term.monomial, 1)))
    return;
  self->positive |= atoms;
  for (TwMonomial rest = term.monomial; rest; rest <<= 8)
    add_fact(self, tw_polynomial_subtract(self->arena, get_atom(self, tw_monomial_first(rest)),
                                          zero, -1));
}

/* The terms of a fact that are multiples of the divisor, divided by it. */
static TwPolynomial guess_quotient(TwArena *arena, TwPolynomial fact, TwPolynomialTerm divisor) {
  TwPolynomial guess = {0};
  for (int i = 0; i < fact.terms.count; i++) {
    TwPolynomialTerm term = fact.terms.at[i];
    TwMonomial rest;
    if (term.factor > 0 && tw_monomial_divide(term.monomial, divisor.monomial, &rest))
      guess = tw_polynomial_add(
          arena, guess, tw_polynomial_of(arena, rest, (term.factor - 1) / divisor.factor + 1), 1,
          0);
  }
  return guess;
}

static void try_upper_bound(Case *self, int number, TwPolynomial guess) {
  TwArena *arena = self->arena;
  const TwAtom *atom = &self->atoms->atoms.at[number - 1];
  if (guess.terms.count == 0 || tw_polynomial_atoms(guess) >> number & 1)
    return;
  for (int gap = 1; gap >= 0; gap--) {
    TwPolynomial lemma = tw_polynomial_subtract(arena, guess, get_atom(self, number), -gap);
    TwPolynomial end = tw_polynomial_subtract(arena, guess, zero, 1 - gap);
    if (is_known(self, lemma))
      return;
    if (!tw_is_refuted(&self->premises, lemma) &&
        follows(self, atom->a, 1, tw_polynomial_multiply(arena, end, atom->b))) {
      add_fact(self, lemma);
      return;
    }
  }
}

/* In y * H / rows, what multiplies an axis is a likely bound. */
static void try_scales(Case *self, int number, TwPolynomialTerm term, int64_t divisor) {
  for (TwMonomial rest = term.monomial; rest && term.factor > 0; rest <<= 8) {
    int atom = tw_monomial_first(rest);
    TwMonomial scale;
    if (!self->atoms->atoms.at[atom - 1].is_of_sizes &&
        tw_monomial_divide(term.monomial, tw_monomial_of(atom), &scale))
      try_upper_bound(self, number,
                      tw_polynomial_of(self->arena, scale, (term.factor - 1) / divisor + 1));
  }
}

static void learn_quotient(Case *self, int number) {
  const TwAtom *atom = &self->atoms->atoms.at[number - 1];
  TwPolynomial quotient = get_atom(self, number);
  if (atom->b.terms.count != 1 || atom->b.terms.at[0].factor < 0 ||
      !follows(self, zero, 1, atom->b))
    return;
  if (!is_known(self, quotient) && follows(self, zero, 0, atom->a))
    add_fact(self, quotient);
  TwPolynomial less_one = tw_polynomial_subtract(self->arena, quotient, zero, -1);
  if (!is_known(self, less_one) && follows(self, atom->b, 0, atom->a))
    add_fact(self, less_one);
  for (int other = 1; other <= self->atoms->atoms.count; other++)
    if (self->atoms->atoms.at[other - 1].is_of_sizes)
      try_upper_bound(self, number, get_atom(self, other));
  for (int i = 0; i < atom->a.terms.count; i++)
    try_scales(self, number, atom->a.terms.at[i], atom->b.terms.at[0].factor);
  for (int i = 0, count = self->premises.facts.count; i < count; i++)
    try_upper_bound(self, number,
                    guess_quotient(self->arena, self->premises.facts.at[i], atom->b.terms.at[0]));
}

static bool is_ruled_out(const Case *self, TwClauses option) {
  for (int i = 0; i < option.facts.count; i++)
    if (follows(self, option.facts.at[i], 1, zero))
      return true;
  return false;
}

static void narrow_choices(Case *self) {
  TwDisjunctions choices = self->choices;
  self->choices = (TwDisjunctions){0};
  for (int i = 0; i < choices.count; i++) {
    TwDisjunction open = {0};
    for (int j = 0; j < choices.at[i].count; j++)
      if (!is_ruled_out(self, choices.at[i].at[j]))
        tw_append(self->arena, &open, choices.at[i].at[j]);
    self->is_impossible |= open.count == 0;
    if (open.count == 1)
      add_clauses(self, open.at[0]);
    else
      tw_append(self->arena, &self->choices, open);
  }
}

static void learn(Case *self) {
  self->has_learnt = false;
  learn_signs(self);
  for (int i = 0; i < self->premises.facts.count; i++)
    for (int j = 0; j < self->premises.facts.at[i].terms.count; j++)
      learn_factors(self, self->premises.facts.at[i].terms.at[j]);
  narrow_choices(self);
  for (int atom = 1; atom <= self->atoms->atoms.count; atom++)
    if (self->atoms->atoms.at[atom - 1].op == TW_OP_DIV)
      learn_quotient(self, atom);
}

static uint64_t list_atoms(TwDisjunction choice) {
  uint64_t atoms = 0;
  for (int i = 0; i < choice.count; i++)
    for (int j = 0; j < choice.at[i].facts.count; j++)
      atoms |= tw_polynomial_atoms(choice.at[i].facts.at[j]);
  return atoms;
}

/* The last choice whose latest atom the goal is made of, or else the last of all. */
static int pick_choice(const Case *self, TwPolynomial goal) {
  uint64_t wanted = tw_polynomial_atoms(goal);
  for (int atom = self->atoms->atoms.count; atom >= 1; atom--)
    if (wanted >> atom & 1)
      wanted |= tw_polynomial_atoms(self->atoms->atoms.at[atom - 1].a) |
                tw_polynomial_atoms(self->atoms->atoms.at[atom - 1].b);
  for (int i = self->choices.count - 1; i >= 0; i--)
    if (wanted >> (63 - __builtin_clzll(list_atoms(self->choices.at[i]) | 1)) & 1)
      return i;
  return self->choices.count - 1;
}

static void learn_all(Case *self) {
  while (self->has_learnt && !self->is_impossible && *self->budget > 0)
    learn(self);
}

static bool shows(Case self, TwPolynomial goal) {
  *self.budget -= STEPS_PER_CASE;
  if (tw_is_refuted(&self.premises, goal))
    return false;
  if (self.has_learnt && tw_find_certificate(&self.premises, goal, STEPS_PER_LEMMA, self.budget))
    return true;
  learn_all(&self);
  if (self.is_impossible || tw_find_certificate(&self.premises, goal, STEPS_PER_GOAL, self.budget))
    return true;
  if (self.choices.count == 0 || *self.budget <= 0)
    return false;
  int picked = pick_choice(&self, goal);
  TwDisjunction choice = self.choices.at[picked];
  self.choices = tw_list_copy(self.arena, self.choices);
  self.choices.count--;
  memmove(self.choices.at + picked, self.choices.at + picked + 1,
          sizeof choice * (size_t)(self.choices.count - picked));
  for (int i = 0; i < choice.count; i++) {
    Case option = self;
    add_clauses(&option, choice.at[i]);
    if (!shows(option, goal))
      return false;
  }
  return true;
}

static TwAtomValues evaluate_atoms(const TwAtoms *atoms, TwExprs conditions) {
  TwArena *arena = atoms->arena;
  TwVars vars = {0};
  for (int i = 0; i < atoms->atoms.count; i++)
    if (atoms->atoms.at[i].expr->op == TW_OP_VAR)
      tw_append(arena, &vars, atoms->atoms.at[i].expr->var);
  TwTrialPoints points = tw_draw_points(arena, vars, conditions);
  TwAtomValues all = {0};
  for (int p = 0; p < points.count; p++) {
    double *values = tw_new_array(arena, double, atoms->atoms.count + 1);
    for (int i = 0; i < atoms->atoms.count; i++) {
      int64_t value = 0;
      tw_expr_evaluate(atoms->atoms.at[i].expr, points.at[p], &value);
      values[i + 1] = (double)value;
    }
    tw_append(arena, &all, values);
  }
  return all;
}

bool tw_slacks_follow(TwVars sizes, TwExprs conditions, TwExprs slacks) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwAtoms atoms = {arena, .sizes = sizes};
  for (int i = 0; i < conditions.count; i++)
    tw_atoms_assume(&atoms, conditions.at[i]);
  TwPolynomials goals = {0};
  for (int i = 0; i < slacks.count; i++)
    tw_append(arena, &goals, tw_atoms_translate(&atoms, slacks.at[i]));
  int budget = STEPS_IN_ALL;
  Case all = {arena, &atoms, &budget, .premises.points = evaluate_atoms(&atoms, conditions)};
  for (int i = 0; i < goals.count; i++)
    if (tw_is_refuted(&all.premises, goals.at[i]))
      return false;
  add_clauses(&all, atoms.known);
  learn_all(&all);
  for (int i = 0; i < goals.count; i++)
    if (!shows(all, goals.at[i]))
      return false;
  return true;
}
