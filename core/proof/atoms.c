/* Whatever is no sum or product becomes an atom, which a choice defines:
 *
 *   m = max(a, b)     m >= a and m >= b, and then m <= a or m <= b
 *   q = a / b         b >= 1 and 0 <= a - q * b < b,  or b = 0 and q = 0,  or b < 0
 *
 * A sum of sizes that is a factor, as in i * (W - 2), is an atom too, so that a fact can be
 * multiplied by it whole. What is too large to translate is left out, which only weakens a fact. */
#include "core/proof/atoms.h"

static void add_condition(TwAtoms *atoms, TwClauses *into, const TwExpr *condition, bool truth);

static bool is_of_sizes(const TwAtoms *atoms, const TwExpr *expr) {
  for (int i = 0; expr->op == TW_OP_VAR && i < atoms->sizes.count; i++)
    if (atoms->sizes.at[i] == expr->var)
      return true;
  for (int i = 0; i < expr->args.count; i++)
    if (!is_of_sizes(atoms, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_VAR;
}

/* small + gap <= large */
static void add_order(TwArena *arena, TwClauses *into, TwPolynomial small, int gap,
                      TwPolynomial large) {
  TwPolynomial slack = tw_polynomial_subtract(arena, large, small, -gap);
  if (!slack.is_lost)
    tw_append(arena, &into->facts, slack);
}

static void add_equality(TwArena *arena, TwClauses *into, TwPolynomial a, TwPolynomial b) {
  add_order(arena, into, a, 0, b);
  add_order(arena, into, b, 0, a);
}

static void add_choice(TwArena *arena, TwClauses *into, TwClauses *options, int count) {
  tw_append(arena, &into->choices,
            tw_list_copy(arena, ((TwDisjunction){.at = options, .count = count})));
}

/* Sets `*value` to the atom, and tells whether it is new. */
static bool find_atom(TwAtoms *atoms, TwAtom atom, TwPolynomial *value) {
  int at = 0;
  for (; at < atoms->atoms.count; at++) {
    TwAtom other = atoms->atoms.at[at];
    if (other.op == atom.op &&
        (atom.op == TW_OP_VAR || atom.op == TW_OP_SELECT
             ? tw_expr_equal(other.expr, atom.expr)
             : tw_polynomial_equal(other.a, atom.a) && tw_polynomial_equal(other.b, atom.b)))
      break;
  }
  bool is_new = at == atoms->atoms.count && at < TW_MOST_ATOMS;
  atom.is_of_sizes = is_of_sizes(atoms, atom.expr);
  if (is_new)
    tw_append(atoms->arena, &atoms->atoms, atom);
  *value = at < TW_MOST_ATOMS ? tw_polynomial_of(atoms->arena, tw_monomial_of(at + 1), 1)
                              : (TwPolynomial){.is_lost = true};
  return is_new;
}

static TwPolynomial translate_as_one_term(TwAtoms *atoms, const TwExpr *index) {
  TwPolynomial sum = tw_atoms_translate(atoms, index), value = sum;
  if (sum.terms.count > 1 && find_atom(atoms, (TwAtom){index, TW_OP_ADD, .a = sum}, &value))
    add_equality(atoms->arena, &atoms->known, value, sum);
  return value;
}

static TwPolynomial translate_product(TwAtoms *atoms, const TwExpr *product) {
  TwPolynomial factors[2];
  for (int i = 0; i < 2; i++)
    factors[i] = is_of_sizes(atoms, product->args.at[i]) && product->args.at[!i]->op != TW_OP_CONST
                     ? translate_as_one_term(atoms, product->args.at[i])
                     : tw_atoms_translate(atoms, product->args.at[i]);
  return tw_polynomial_multiply(atoms->arena, factors[0], factors[1]);
}

static void define_division(TwAtoms *atoms, TwPolynomial value, TwPolynomial divisor,
                            TwClauses usual) {
  TwArena *arena = atoms->arena;
  const TwPolynomial zero = {0};
  TwClauses options[3] = {usual};
  add_order(arena, &options[0], zero, 1, divisor);
  add_equality(arena, &options[1], divisor, zero);
  add_equality(arena, &options[1], value, zero);
  add_order(arena, &options[2], divisor, 1, zero);
  add_choice(arena, &atoms->known, options, 3);
}

static TwPolynomial translate_division(TwAtoms *atoms, const TwExpr *division) {
  TwArena *arena = atoms->arena;
  const TwExpr *const *args = division->args.at;
  const TwPolynomial zero = {0};
  TwPolynomial a = tw_atoms_translate(atoms, args[0]), b = translate_as_one_term(atoms, args[1]);
  TwAtom atom = {tw_binary(arena, TW_OP_DIV, args[0], args[1]), TW_OP_DIV, a, .b = b};
  TwPolynomial quotient, remainder;
  bool is_new = find_atom(atoms, atom, &quotient);
  TwPolynomial rest =
      tw_polynomial_subtract(arena, a, tw_polynomial_multiply(arena, quotient, b), 0);
  if (is_new) {
    TwClauses usual = {0};
    add_order(arena, &usual, zero, 0, rest);
    add_order(arena, &usual, rest, 1, b);
    define_division(atoms, quotient, b, usual);
  }
  if (division->op == TW_OP_DIV)
    return quotient;
  if (find_atom(atoms, (TwAtom){division, TW_OP_MOD, a, .b = b}, &remainder)) {
    TwClauses usual = {0};
    add_order(arena, &usual, zero, 0, remainder);
    add_order(arena, &usual, remainder, 1, b);
    add_equality(arena, &usual, remainder, rest);
    define_division(atoms, remainder, b, usual);
  }
  return remainder;
}

static TwPolynomial translate_extreme(TwAtoms *atoms, const TwExpr *extreme) {
  TwPolynomial sides[2], value;
  for (int i = 0; i < 2; i++)
    sides[i] = tw_atoms_translate(atoms, extreme->args.at[i]);
  if (!find_atom(atoms, (TwAtom){extreme, extreme->op, sides[0], .b = sides[1]}, &value))
    return value;
  bool is_max = extreme->op == TW_OP_MAX;
  TwClauses options[2] = {0};
  for (int i = 0; i < 2; i++) {
    add_order(atoms->arena, &atoms->known, is_max ? sides[i] : value, 0, is_max ? value : sides[i]);
    add_order(atoms->arena, &options[i], is_max ? value : sides[i], 0, is_max ? sides[i] : value);
  }
  /* A tie counts for the first, so that x >= 0 is enough to settle max(x, 0). */
  add_order(atoms->arena, &options[1], sides[!is_max], 1, sides[is_max]);
  add_choice(atoms->arena, &atoms->known, options, 2);
  return value;
}

static TwPolynomial translate_select(TwAtoms *atoms, const TwExpr *select) {
  TwPolynomial sides[2], value;
  for (int i = 0; i < 2; i++)
    sides[i] = tw_atoms_translate(atoms, select->args.at[1 + i]);
  if (!find_atom(atoms, (TwAtom){select, .op = TW_OP_SELECT}, &value))
    return value;
  TwClauses options[2] = {0};
  for (int i = 0; i < 2; i++) {
    add_condition(atoms, &options[i], select->args.at[0], i == 0);
    add_equality(atoms->arena, &options[i], value, sides[i]);
  }
  add_choice(atoms->arena, &atoms->known, options, 2);
  return value;
}

TwPolynomial tw_atoms_translate(TwAtoms *atoms, const TwExpr *index) {
  TwArena *arena = atoms->arena;
  const TwExpr *const *args = index->args.at;
  TwPolynomial value = {0};
  switch (index->op) {
  case TW_OP_CONST: return tw_polynomial_of(arena, 0, index->value.i);
  case TW_OP_ADD:
  case TW_OP_SUB:
    value = tw_atoms_translate(atoms, args[0]);
    return tw_polynomial_add(arena, value, tw_atoms_translate(atoms, args[1]),
                             index->op == TW_OP_ADD ? 1 : -1, 0);
  case TW_OP_NEG: return tw_polynomial_add(arena, value, tw_atoms_translate(atoms, args[0]), -1, 0);
  case TW_OP_MUL: return translate_product(atoms, index);
  case TW_OP_DIV:
  case TW_OP_MOD: return translate_division(atoms, index);
  case TW_OP_MIN:
  case TW_OP_MAX: return translate_extreme(atoms, index);
  case TW_OP_SELECT: return translate_select(atoms, index);
  default: find_atom(atoms, (TwAtom){index, .op = TW_OP_VAR}, &value); return value;
  }
}

static void add_comparison(TwAtoms *atoms, TwClauses *into, const TwExpr *test, bool truth) {
  TwArena *arena = atoms->arena;
  TwOp op = test->op;
  TwPolynomial a = tw_atoms_translate(atoms, test->args.at[0]);
  TwPolynomial b = tw_atoms_translate(atoms, test->args.at[1]);
  TwClauses options[2] = {0};
  if (tw_op_is(op, TW_OPS_ORDER)) {
    bool is_less = (op == TW_OP_LT || op == TW_OP_LE) == truth;
    add_order(arena, into, is_less ? a : b, (op == TW_OP_LT || op == TW_OP_GT) == truth,
              is_less ? b : a);
  } else if ((op == TW_OP_EQ) == truth) {
    add_equality(arena, into, a, b);
  } else {
    add_order(arena, &options[0], a, 1, b);
    add_order(arena, &options[1], b, 1, a);
    add_choice(arena, into, options, 2);
  }
}

static void add_condition(TwAtoms *atoms, TwClauses *into, const TwExpr *condition, bool truth) {
  const TwExpr *const *args = condition->args.at;
  TwOp op = condition->op;
  if (op == TW_OP_NOT) {
    add_condition(atoms, into, args[0], !truth);
  } else if (tw_op_is_comparison(op)) {
    add_comparison(atoms, into, condition, truth);
  } else if (op == TW_OP_CONST && condition->value.i != truth) {
    add_choice(atoms->arena, into, NULL, 0);
  } else if (tw_op_is(op, TW_OPS_LOGIC)) {
    bool needs_both = (op == TW_OP_AND) == truth;
    TwClauses options[2] = {0};
    for (int i = 0; i < 2; i++)
      add_condition(atoms, needs_both ? into : &options[i], args[i], truth);
    if (!needs_both)
      add_choice(atoms->arena, into, options, 2);
  }
}

void tw_atoms_assume(TwAtoms *atoms, const TwExpr *condition) {
  add_condition(atoms, &atoms->known, condition, true);
}
