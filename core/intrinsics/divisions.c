/* A remainder becomes its quotient, by x % d = x - d * (x / d), and whole multiples of the divisor
 * leave a quotient. So in a tile with the loop t,
 *
 *   (32 * o + t) / 2   is   16 * o + t / 2        (32 * o + t) % 2   is   t - 2 * (t / 2)
 *
 * and each differs from an intrinsic's k / 2 or k % 2 only by what the tile does not change. A
 * fused loop divides by a size, which is above 0 wherever the loop runs. Products with sizes are
 * multiplied out, so that W * (p / W) + p % W cancels to p. */
#include "core/intrinsics/divisions.h"

#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  const TwBox *box;
} Expander;

static int compare_factors(const void *a, const void *b) {
  guint first = (*(const TwExpr *const *)a)->hash, second = (*(const TwExpr *const *)b)->hash;
  return (first > second) - (first < second);
}

static TwLinear add_atom(TwArena *arena, TwLinear sum, const TwExpr *atom, int64_t factor) {
  return tw_linear_add(arena, sum, tw_linear_from_expr(arena, atom), factor);
}

static TwLinear multiply(TwArena *arena, TwLinear a, TwLinear b) {
  TwLinear product = tw_linear_add(arena, (TwLinear){0}, b, a.constant);
  for (int i = 0; i < a.terms.count; i++) {
    TwTerm term = a.terms.at[i];
    product = add_atom(arena, product, term.atom, term.factor * b.constant);
    for (int j = 0; j < b.terms.count; j++) {
      TwExprs factors =
          tw_operands(arena, tw_binary(arena, TW_OP_MUL, term.atom, b.terms.at[j].atom), TW_OP_MUL);
      qsort(factors.at, factors.count, sizeof *factors.at, compare_factors);
      product = add_atom(arena, product, tw_join_operands(arena, factors, TW_OP_MUL),
                         term.factor * b.terms.at[j].factor);
    }
  }
  return product;
}

static TwLinear read_polynomial(TwArena *arena, const TwExpr *expr) {
  TwLinear given = tw_linear_from_expr(arena, expr);
  TwLinear sum = {.constant = given.constant};
  for (int i = 0; i < given.terms.count; i++) {
    const TwExpr *atom = given.terms.at[i].atom;
    TwLinear part = atom->op == TW_OP_MUL
                        ? multiply(arena, read_polynomial(arena, atom->args.at[0]),
                                   read_polynomial(arena, atom->args.at[1]))
                        : tw_linear_from_expr(arena, atom);
    sum = tw_linear_add(arena, sum, part, given.terms.at[i].factor);
  }
  return sum;
}

TwLinear tw_multiply_out(TwFacts *facts, TwLinear sum, const TwExpr *factor) {
  TwArena *arena = tw_facts_get_arena(facts);
  return multiply(arena, sum, read_polynomial(arena, tw_simplify(facts, factor)));
}

static int compare_terms(const void *a, const void *b) {
  return compare_factors(&((const TwTerm *)a)->atom, &((const TwTerm *)b)->atom);
}

static const TwExpr *spell_sorted(TwArena *arena, TwLinear sum) {
  sum.terms = tw_list_copy(arena, sum.terms);
  if (sum.terms.count > 1)
    qsort(sum.terms.at, sum.terms.count, sizeof *sum.terms.at, compare_terms);
  return tw_linear_to_expr(arena, sum);
}

/* Moves from `x` to the result what is known to divide exactly. */
static TwLinear take_multiples(const Expander *expander, TwLinear *x, int64_t divisor) {
  TwArena *arena = expander->arena;
  TwLinear whole = {.constant = tw_int_floor_div(x->constant, divisor)}, steady = {0};
  TwLinear rest = {.constant = x->constant - whole.constant * divisor};
  for (int i = 0; i < x->terms.count; i++) {
    TwTerm term = x->terms.at[i];
    if (term.factor % divisor == 0)
      tw_append(arena, &whole.terms, (TwTerm){term.atom, term.factor / divisor});
    else
      tw_append(arena, tw_box_varies(expander->box, term.atom) ? &rest.terms : &steady.terms, term);
  }
  const TwExpr *start = spell_sorted(arena, steady);
  const TwExpr *excess = tw_binary(arena, TW_OP_MOD, start, tw_int(arena, divisor));
  bool is_exact =
      steady.terms.count > 0 && tw_facts_prove_le(expander->facts, excess, tw_int(arena, 0));
  *x = is_exact ? rest : tw_linear_add(arena, steady, rest, 1);
  return is_exact ? add_atom(arena, whole, tw_floor_div(arena, start, divisor), 1) : whole;
}

static TwLinear divide(const Expander *expander, TwLinear x, int64_t divisor) {
  TwArena *arena = expander->arena;
  TwLinear whole = take_multiples(expander, &x, divisor);
  int64_t common = divisor, inner;
  for (int i = 0; i < x.terms.count; i++) {
    TwTerm term = x.terms.at[i];
    common = tw_int_gcd(common, term.factor);
    /* (a + y / c) / d is (c * a + y) / (c * d). */
    if (term.factor == 1 && tw_is_quotient(term.atom) &&
        tw_is_division_by_constant(term.atom, &inner) && inner <= G_MAXINT32 / divisor) {
      TwLinear scaled =
          tw_linear_add(arena, (TwLinear){0}, add_atom(arena, x, term.atom, -1), inner);
      scaled = add_atom(arena, scaled, term.atom->args.at[0], 1);
      return tw_linear_add(arena, whole, divide(expander, scaled, inner * divisor), 1);
    }
  }
  TwLinear reduced = {.constant = x.constant / common};
  for (int i = 0; i < x.terms.count; i++)
    tw_append(arena, &reduced.terms, (TwTerm){x.terms.at[i].atom, x.terms.at[i].factor / common});
  return add_atom(arena, whole, tw_floor_div(arena, spell_sorted(arena, reduced), divisor / common),
                  1);
}

static TwLinear expand(const Expander *expander, const TwExpr *index);

static TwLinear expand_division(const Expander *expander, const TwExpr *division) {
  TwArena *arena = expander->arena;
  TwLinear x = expand(expander, division->args.at[0]);
  const TwExpr *divisor = tw_simplify(expander->facts, division->args.at[1]);
  int64_t constant;
  TwLinear quotient = tw_expr_is_int(divisor, &constant) && constant > 0
                          ? divide(expander, x, constant)
                          : tw_linear_from_expr(arena, tw_binary(arena, TW_OP_DIV,
                                                                 spell_sorted(arena, x), divisor));
  return tw_is_quotient(division)
             ? quotient
             : tw_linear_add(arena, x, tw_multiply_out(expander->facts, quotient, divisor), -1);
}

static TwLinear expand(const Expander *expander, const TwExpr *index) {
  TwArena *arena = expander->arena;
  TwLinear given = tw_linear_from_expr(arena, index);
  if (!tw_expr_has_op(index, TW_OPS_DIVISION))
    return given;
  TwLinear sum = {.constant = given.constant};
  for (int i = 0; i < given.terms.count; i++) {
    TwTerm term = given.terms.at[i];
    sum = tw_is_index_division(term.atom) && tw_box_varies(expander->box, term.atom)
              ? tw_linear_add(arena, sum, expand_division(expander, term.atom), term.factor)
              : add_atom(arena, sum, term.atom, term.factor);
  }
  return sum;
}

TwLinear tw_expand_divisions(TwFacts *facts, const TwBox *box, const TwExpr *index) {
  return expand(&(Expander){tw_facts_get_arena(facts), facts, box}, index);
}

static const TwExpr *wrap(TwArena *arena, TwType type, const TwExpr *index) {
  int64_t lowest = tw_type_lowest(type).i;
  const TwExpr *count = tw_int(arena, INT64_C(1) << tw_types[type].bits);
  return tw_offset(arena, tw_binary(arena, TW_OP_MOD, tw_offset(arena, index, -lowest), count),
                   lowest);
}

/* `a op amount` as arithmetic on indices, before it wraps; or NULL. */
static const TwExpr *apply_constant(TwArena *arena, const TwExpr *expr, const TwExpr *a,
                                    int64_t amount) {
  TwOp op = expr->op;
  if (amount < 0 || amount > G_MAXUINT16)
    return NULL;
  if (tw_op_is(op, TW_OPS_SHIFT) && amount < MIN(tw_types[expr->type].bits, 16))
    return tw_binary(arena, op == TW_OP_SHL ? TW_OP_MUL : TW_OP_DIV, a, tw_int(arena, 1 << amount));
  if (op == TW_OP_BIT_AND && !(amount & (amount + 1)))
    return tw_binary(arena, TW_OP_MOD, a, tw_int(arena, amount + 1));
  return op == TW_OP_MUL || (tw_op_is(op, TW_OPS_DIVISION) && amount > 0)
             ? tw_binary(arena, op, a, tw_int(arena, amount))
             : NULL;
}

/* The index or the condition on indices that an expression in narrow integers equals; or NULL. */
static const TwExpr *lift(TwArena *arena, const TwExpr *expr) {
  if (tw_is_about_indices(expr))
    return expr;
  if (tw_type_is_float(expr->type) || tw_types[expr->type].bits > 32 || expr->op == TW_OP_VAR ||
      expr->op == TW_OP_LOAD)
    return NULL;
  if (expr->op == TW_OP_CONST)
    return tw_int(arena, expr->value.i);
  const TwExpr *a = lift(arena, expr->args.at[0]);
  const TwExpr *b = expr->args.count == 2 ? lift(arena, expr->args.at[1]) : NULL;
  const TwExpr *exact = NULL;
  if (!a || a->type != TW_INDEX || (expr->args.count > 1 && !b))
    return NULL;
  if (expr->type == TW_BOOL)
    return tw_op_is_comparison(expr->op) ? tw_binary(arena, expr->op, a, b) : NULL;
  if (expr->op == TW_OP_CAST)
    exact = a;
  else if (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB)
    exact = tw_binary(arena, expr->op, a, b);
  else if (b && b->op == TW_OP_CONST)
    exact = apply_constant(arena, expr, a, b->value.i);
  else if (a->op == TW_OP_CONST && tw_op_is(expr->op, TW_OPS_COMMUTE))
    exact = apply_constant(arena, expr, b, a->value.i);
  return exact ? wrap(arena, expr->type, exact) : NULL;
}

bool tw_are_equal_in_box(TwFacts *facts, const TwBox *box, const TwExpr *a, const TwExpr *b) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (!(a = lift(arena, a)) || !(b = lift(arena, b)) || a->type != b->type)
    return false;
  const TwExpr *equal = a->type == TW_BOOL
                            ? tw_and(arena, tw_binary(arena, TW_OP_OR, a, tw_negate(arena, b)),
                                     tw_binary(arena, TW_OP_OR, tw_negate(arena, a), b))
                            : tw_binary(arena, TW_OP_EQ, a, b);
  int depth = tw_box_enter(facts, box);
  bool holds = tw_facts_prove(facts, equal);
  tw_facts_drop_to(facts, depth);
  return holds;
}
