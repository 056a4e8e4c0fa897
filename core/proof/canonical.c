/* The canonical form of an index is a sum of atoms with constant factors, sorted by hash. An
 * atom is whatever is not a sum or a constant multiple, with canonical operands. So 2 * (i + n /
 * 4) - i and n / 4 * 2 + i become one tree. Equal forms are equal values, but not the reverse. */
#include "core/proof/canonical.h"

#include <stdlib.h>

enum { MOST_PRODUCT_TERMS = 200 };

typedef struct {
  const TwExpr *atom; /* NULL for the constant term */
  uint64_t factor;    /* wraps, as indices would */
} Term;
typedef TW_LIST(Term) Terms;

TwExprs tw_chain_operands(TwArena *arena, TwExprs list, const TwExpr *expr, TwOp op) {
  if (expr->op == op)
    return tw_chain_operands(arena, tw_chain_operands(arena, list, expr->args.at[0], op),
                             expr->args.at[1], op);
  tw_append(arena, &list, expr);
  return list;
}

static int compare_exprs(const void *a, const void *b) {
  const TwExpr *first = *(const TwExpr *const *)a, *second = *(const TwExpr *const *)b;
  if (!first || !second)
    return !first - !second;
  return (first->hash > second->hash) - (first->hash < second->hash);
}

static int compare_terms(const void *a, const void *b) {
  return compare_exprs(&((const Term *)a)->atom, &((const Term *)b)->atom);
}

static void add_atom(TwArena *arena, Terms *terms, const TwExpr *atom, uint64_t factor) {
  for (int i = 0; i < terms->count; i++) {
    const TwExpr *other = terms->at[i].atom;
    if (other == atom || (other && atom && tw_expr_equal(other, atom))) {
      terms->at[i].factor += factor;
      return;
    }
  }
  tw_append(arena, terms, (Term){atom, factor});
}

static const TwExpr *join_sorted(TwArena *arena, TwOp op, TwExprs operands) {
  qsort(operands.at, operands.count, sizeof *operands.at, compare_exprs);
  const TwExpr *result = operands.at[0];
  for (int i = 1; i < operands.count; i++)
    result = tw_binary(arena, op, result, operands.at[i]);
  return result;
}

static TwExprs list_canonical_operands(TwArena *arena, const TwExpr *expr) {
  TwExprs operands = {0};
  for (int i = 0; i < 2; i++)
    operands = tw_chain_operands(arena, operands, tw_canonical(arena, expr->args.at[i]), expr->op);
  return operands;
}

static const TwExpr *canonical_atom(TwArena *arena, const TwExpr *expr) {
  if (expr->type == TW_INDEX && (expr->op == TW_OP_MIN || expr->op == TW_OP_MAX)) {
    expr = join_sorted(arena, expr->op, list_canonical_operands(arena, expr));
  } else {
    TwExprs args = tw_list_copy(arena, expr->args);
    for (int i = 0; i < args.count; i++)
      args.at[i] = tw_canonical(arena, args.at[i]);
    expr = tw_expr_with_args(arena, expr, args);
  }
  TwValue value;
  if (!tw_type_is_float(expr->type) && tw_expr_evaluate(expr, (TwBindings){0}, &value.i))
    return tw_const(arena, expr->type, value);
  return expr;
}

static void add_canonical(TwArena *arena, Terms *terms, const TwExpr *sum, uint64_t factor) {
  const TwExpr *const *args = sum->args.at;
  if (sum->op == TW_OP_ADD) {
    add_canonical(arena, terms, args[0], factor);
    add_canonical(arena, terms, args[1], factor);
  } else if (sum->op == TW_OP_MUL && args[1]->op == TW_OP_CONST) {
    add_atom(arena, terms, args[0], factor * (uint64_t)args[1]->value.i);
  } else if (sum->op == TW_OP_CONST) {
    add_atom(arena, terms, NULL, factor * (uint64_t)sum->value.i);
  } else {
    add_atom(arena, terms, sum, factor);
  }
}

static void collect_product(TwArena *arena, Terms *terms, const TwExpr *expr, uint64_t factor) {
  TwExprs operands = list_canonical_operands(arena, expr), varying = {0};
  for (int i = 0; i < operands.count; i++) {
    if (operands.at[i]->op == TW_OP_CONST)
      factor *= (uint64_t)operands.at[i]->value.i;
    else
      tw_append(arena, &varying, operands.at[i]);
  }
  if (varying.count == 1)
    add_canonical(arena, terms, varying.at[0], factor);
  else
    add_atom(arena, terms, varying.count ? join_sorted(arena, TW_OP_MUL, varying) : NULL, factor);
}

static void collect(TwArena *arena, Terms *terms, const TwExpr *expr, uint64_t factor) {
  switch (expr->op) {
  case TW_OP_ADD:
  case TW_OP_SUB:
    collect(arena, terms, expr->args.at[0], factor);
    collect(arena, terms, expr->args.at[1], expr->op == TW_OP_ADD ? factor : -factor);
    break;
  case TW_OP_NEG: collect(arena, terms, expr->args.at[0], -factor); break;
  case TW_OP_MUL: collect_product(arena, terms, expr, factor); break;
  default:
    add_canonical(arena, terms, expr->args.count ? canonical_atom(arena, expr) : expr, factor);
  }
}

const TwExpr *tw_canonical(TwArena *arena, const TwExpr *expr) {
  if (expr->args.count == 0)
    return expr;
  if (expr->type != TW_INDEX)
    return canonical_atom(arena, expr);
  Terms terms = {0};
  collect(arena, &terms, expr, 1);
  qsort(terms.at, terms.count, sizeof *terms.at, compare_terms);
  const TwExpr *sum = NULL;
  for (int i = 0; i < terms.count; i++) {
    Term term = terms.at[i];
    if (term.factor == 0)
      continue;
    const TwExpr *part = tw_int(arena, (int64_t)term.factor);
    if (term.atom)
      part = term.factor == 1 ? term.atom : tw_binary(arena, TW_OP_MUL, term.atom, part);
    sum = sum ? tw_binary(arena, TW_OP_ADD, sum, part) : part;
  }
  return sum ? sum : tw_int(arena, 0);
}

bool tw_same_canonical(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  return tw_expr_equal(a, b) || tw_expr_equal(tw_canonical(arena, a), tw_canonical(arena, b));
}

static Terms list_terms(TwArena *arena, const TwExpr *expr) {
  Terms terms = {0}, kept = {0};
  collect(arena, &terms, expr, 1);
  for (int i = 0; i < terms.count; i++)
    if (terms.at[i].factor != 0)
      tw_append(arena, &kept, terms.at[i]);
  return kept;
}

/* Adds scale * expr to the sum, unless the work runs out. */
static bool multiply_out(TwArena *arena, Terms *sum, const TwExpr *expr, Term scale, int *work) {
  Terms terms = list_terms(arena, expr);
  for (int i = 0; i < terms.count; i++) {
    if (--*work < 0)
      return false;
    const TwExpr *atom = terms.at[i].atom;
    uint64_t factor = scale.factor * terms.at[i].factor;
    if (!atom || atom->op != TW_OP_MUL) {
      atom = atom && scale.atom ? tw_binary(arena, TW_OP_MUL, atom, scale.atom)
                                : (atom ? atom : scale.atom);
      add_atom(arena, sum, atom ? tw_canonical(arena, atom) : NULL, factor);
      continue;
    }
    Terms left = {0};
    if (!multiply_out(arena, &left, atom->args.at[0], (Term){scale.atom, factor}, work))
      return false;
    for (int j = 0; j < left.count; j++)
      if (!multiply_out(arena, sum, atom->args.at[1], left.at[j], work))
        return false;
  }
  return true;
}

bool tw_same_multiplied_out(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  Terms difference = {0};
  int work = MOST_PRODUCT_TERMS;
  if (a->type != TW_INDEX || b->type != TW_INDEX ||
      !multiply_out(arena, &difference, tw_binary(arena, TW_OP_SUB, a, b), (Term){NULL, 1}, &work))
    return false;
  for (int i = 0; i < difference.count; i++)
    if (difference.at[i].factor != 0)
      return false;
  return true;
}

/* `product` without those of its factors that `divisor` has too. */
static const TwExpr *cancel_factors(TwArena *arena, const TwExpr *product, const TwExpr *divisor) {
  TwExprs factors = tw_chain_operands(arena, (TwExprs){0}, product, TW_OP_MUL);
  TwExprs others = tw_chain_operands(arena, (TwExprs){0}, divisor, TW_OP_MUL);
  const TwExpr *rest = tw_int(arena, 1);
  for (int i = 0; i < factors.count; i++) {
    int same = tw_exprs_find(others, factors.at[i]);
    if (same >= 0)
      others.at[same] = others.at[--others.count];
    else
      rest = tw_mul(arena, rest, factors.at[i]);
  }
  return rest;
}

static const TwExpr *divide_term(TwArena *arena, Term term, const TwExpr *atom, int64_t factor) {
  const TwExpr *quotient = tw_int(arena, factor > 0 ? (int64_t)term.factor / factor : 0);
  if (!term.atom)
    return quotient;
  return tw_mul(arena, quotient, atom ? cancel_factors(arena, term.atom, atom) : term.atom);
}

/* Guesses from the terms, and multiplies out to check. */
const TwExpr *tw_divide_exactly(TwArena *arena, const TwExpr *expr, const TwExpr *divisor) {
  Terms terms = list_terms(arena, expr), parts = list_terms(arena, divisor);
  if (terms.count == 0 || parts.count == 0)
    return NULL;
  TwExprs guesses = {0};
  const TwExpr *sum = tw_int(arena, 0);
  for (int i = 0; i < terms.count; i++) {
    sum = tw_add(arena, sum, divide_term(arena, terms.at[i], parts.at[0].atom, parts.at[0].factor));
    tw_append(arena, &guesses, divide_term(arena, terms.at[i], tw_canonical(arena, divisor), 1));
    tw_append(arena, &guesses,
              divide_term(arena, terms.at[i], parts.at[0].atom, parts.at[0].factor));
  }
  tw_append(arena, &guesses, sum);
  for (int i = 0; i < guesses.count; i++)
    if (tw_same_canonical(arena, tw_mul(arena, guesses.at[i], divisor), expr))
      return guesses.at[i];
  return NULL;
}
