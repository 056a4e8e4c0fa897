/* Simplifies from the leaves up. An index is brought to a sum of atoms (linear.h), in which like
 * terms cancel. The other rules have side conditions, which are put to the facts: given 0 <= i <
 * 8, (8 * o + i) / 8 becomes o, and min(i, 8) becomes i. A condition that cannot be shown only
 * leaves the expression as it was. */
#include "core/analysis/simplify.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

#include <math.h>

static const TwExpr *simplify_sum(TwFacts *facts, TwLinear sum);

static int count_vars(const TwExpr *expr) {
  int count = expr->op == TW_OP_VAR;
  for (int i = 0; i < expr->args.count; i++)
    count += count_vars(expr->args.at[i]);
  return count;
}

/* The MIN or MAX of simplified operands, without those that never win. */
static const TwExpr *simplify_extreme(TwFacts *facts, TwOp op, const TwExpr *a, const TwExpr *b) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs rivals = tw_operands(arena, tw_binary(arena, op, a, b), op);
  for (int i = rivals.count - 1; i >= 0; i--) {
    for (int j = 0; rivals.at[i] && j < rivals.count; j++) {
      if (j == i || !rivals.at[j])
        continue;
      /* Of two that are equal here, the plainer one stays. */
      const TwExpr *smaller = rivals.at[op == TW_OP_MIN ? j : i];
      const TwExpr *larger = rivals.at[op == TW_OP_MIN ? i : j];
      if (tw_facts_prove_le(facts, smaller, larger)) {
        bool is_plainer = count_vars(rivals.at[i]) < count_vars(rivals.at[j]);
        if (is_plainer && tw_facts_prove_le(facts, larger, smaller))
          rivals.at[j] = rivals.at[i];
        rivals.at[i] = NULL;
      }
    }
  }
  return tw_join_operands(arena, rivals, op);
}

/* The x for which `term` is `factor` * d * (x / d), and the remainder is x % d; or NULL. */
static const TwExpr *find_dividend(TwFacts *facts, TwTerm term, const TwExpr *remainder,
                                   int64_t factor) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *divisor = remainder->args.at[1];
  int64_t constant = 0;
  if (tw_is_division_by_constant(remainder, &constant)) {
    bool completes = term.factor % constant == 0 && term.factor / constant == factor &&
                     tw_is_division_pair(arena, term.atom, remainder);
    return completes ? term.atom->args.at[0] : NULL;
  }
  if (term.atom->op != TW_OP_MUL || term.factor != factor)
    return NULL;
  const TwExpr *const *args = term.atom->args.at;
  int quotient = tw_is_division_pair(arena, args[1], remainder);
  bool completes = tw_is_division_pair(arena, args[quotient], remainder) &&
                   tw_expr_equal(args[!quotient], divisor) &&
                   tw_facts_prove_le(facts, tw_int(arena, 1), divisor);
  return completes ? remainder->args.at[0] : NULL;
}

/* d * (x / d) + x % d is x. */
static TwLinear rejoin_divisions(TwFacts *facts, TwLinear sum) {
  TwArena *arena = tw_facts_get_arena(facts);
  for (int i = 0; i < sum.terms.count; i++) {
    TwTerm rest = sum.terms.at[i];
    if (rest.atom->op != TW_OP_MOD && rest.atom->op != TW_OP_REM)
      continue;
    for (int j = 0; j < sum.terms.count; j++) {
      const TwExpr *dividend = find_dividend(facts, sum.terms.at[j], rest.atom, rest.factor);
      if (!dividend)
        continue;
      TwLinear whole = {.terms = {.at = &sum.terms.at[j], .count = 1}};
      TwLinear joined = tw_linear_replace(arena, sum, i, dividend);
      return rejoin_divisions(facts, tw_linear_add(arena, joined, whole, -1));
    }
  }
  return sum;
}

/* The two terms as one product with their common factor, if something then cancels; or NULL. */
static const TwExpr *factor_pair(TwFacts *facts, TwTerm a, TwTerm b) {
  TwArena *arena = tw_facts_get_arena(facts);
  for (int order = 0; a.atom->op == TW_OP_MUL && b.atom->op == TW_OP_MUL && order < 4; order++) {
    const TwExpr *stride = a.atom->args.at[order / 2];
    const TwExpr *x = a.atom->args.at[!(order / 2)], *y = b.atom->args.at[!(order % 2)];
    if (!tw_expr_equal(stride, b.atom->args.at[order % 2]))
      continue;
    const TwExpr *count = tw_simplify(
        facts, tw_add(arena, tw_scale(arena, x, a.factor), tw_scale(arena, y, b.factor)));
    if (count_vars(count) < count_vars(x) + count_vars(y))
      return tw_mul(arena, count, stride);
  }
  return NULL;
}

/* (8 * o + i) * W - 8 * o * W is i * W. */
static TwLinear factor_strides(TwFacts *facts, TwLinear sum) {
  TwArena *arena = tw_facts_get_arena(facts);
  for (int i = 0; i < sum.terms.count; i++)
    for (int j = i + 1; sum.terms.at[i].atom->type == TW_INDEX && j < sum.terms.count; j++) {
      TwTerm pair[] = {sum.terms.at[i], sum.terms.at[j]};
      const TwExpr *product = factor_pair(facts, pair[0], pair[1]);
      if (!product)
        continue;
      sum = tw_linear_add(arena, sum, (TwLinear){.terms = {.at = pair, .count = 2}}, -1);
      return factor_strides(facts,
                            tw_linear_add(arena, sum, tw_linear_from_expr(arena, product), 1));
    }
  return sum;
}

/* Moves the rest of a sum into a minimum, maximum or select where terms then cancel. */
static const TwExpr *distribute(TwFacts *facts, TwLinear sum, int index, const TwExpr *plain) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwTerm term = sum.terms.at[index];
  TwOp op = term.atom->op;
  if ((op != TW_OP_MIN && op != TW_OP_MAX && op != TW_OP_SELECT) || plain == term.atom)
    return NULL;
  const TwExpr *test = op == TW_OP_SELECT ? term.atom->args.at[0] : NULL;
  TwExprs choices = test ? TW_EXPRS(term.atom->args.at[1], term.atom->args.at[2])
                         : tw_operands(arena, term.atom, op);
  TwLinear *sums = tw_new_array(arena, TwLinear, choices.count);
  int vars = test ? count_vars(test) : 0;
  for (int i = 0; i < choices.count; i++) {
    sums[i] = tw_linear_replace(arena, sum, index, choices.at[i]);
    for (int j = 0; j < sums[i].terms.count; j++)
      vars += count_vars(sums[i].terms.at[j].atom);
  }
  if (vars > count_vars(plain) || (vars == count_vars(plain) && ABS(term.factor) != 1))
    return NULL;
  if (test)
    return tw_simplify(facts, tw_select(arena, test, tw_linear_to_expr(arena, sums[0]),
                                        tw_linear_to_expr(arena, sums[1])));
  if (term.factor < 0)
    op = op == TW_OP_MIN ? TW_OP_MAX : TW_OP_MIN;
  const TwExpr *result = simplify_sum(facts, sums[0]);
  for (int i = 1; i < choices.count; i++)
    result = tw_binary(arena, op, result, simplify_sum(facts, sums[i]));
  return result;
}

/* One select for a sum that has several on one test, or NULL. */
static const TwExpr *merge_selects(TwFacts *facts, TwLinear sum) {
  TwArena *arena = tw_facts_get_arena(facts);
  for (int i = 0; i < sum.terms.count; i++) {
    if (sum.terms.at[i].atom->op != TW_OP_SELECT)
      continue;
    const TwExpr *test = sum.terms.at[i].atom->args.at[0];
    TwLinear sides[] = {{.constant = sum.constant}, {.constant = sum.constant}};
    int count = 0;
    for (int j = 0; j < sum.terms.count; j++) {
      const TwExpr *atom = sum.terms.at[j].atom;
      bool matches = atom->op == TW_OP_SELECT && tw_expr_equal(atom->args.at[0], test);
      count += matches;
      for (int side = 0; side < 2; side++)
        sides[side] =
            tw_linear_add(arena, sides[side],
                          tw_linear_from_expr(arena, matches ? atom->args.at[1 + side] : atom),
                          sum.terms.at[j].factor);
    }
    if (count > 1)
      return tw_simplify(facts, tw_select(arena, test, tw_linear_to_expr(arena, sides[0]),
                                          tw_linear_to_expr(arena, sides[1])));
  }
  return NULL;
}

static const TwExpr *simplify_sum(TwFacts *facts, TwLinear sum) {
  const TwExpr *merged = merge_selects(facts, sum);
  if (merged)
    return merged;
  sum = factor_strides(facts, rejoin_divisions(facts, sum));
  const TwExpr *plain = tw_linear_to_expr(tw_facts_get_arena(facts), sum);
  for (int i = 0; i < sum.terms.count; i++) {
    const TwExpr *distributed = distribute(facts, sum, i, plain);
    if (distributed)
      return distributed;
  }
  return plain;
}

/* Whether x / divisor is one constant, for an x without whole multiples of the divisor. */
static bool find_constant_quotient(TwFacts *facts, TwLinear x, int64_t divisor, int64_t *quotient) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *dividend = tw_linear_to_expr(arena, x);
  *quotient = tw_int_floor_div(x.constant, divisor);
  return tw_facts_prove_le(facts, dividend, tw_int(arena, (*quotient + 1) * divisor - 1)) &&
         tw_facts_prove_le(facts, tw_int(arena, *quotient * divisor), dividend);
}

static const TwExpr *simplify_quotient(TwFacts *facts, TwOp op, TwLinear x, int64_t divisor) {
  TwArena *arena = tw_facts_get_arena(facts);
  int64_t inner = 0;
  TwTerm first = x.terms.at[0];
  if (x.terms.count == 1 && first.factor == 1 && tw_is_quotient(first.atom) &&
      tw_is_division_by_constant(first.atom, &inner) && inner <= G_MAXINT32 / divisor) {
    const TwExpr *dividend = tw_offset(arena, first.atom->args.at[0], x.constant * inner);
    return tw_simplify(facts, tw_floor_div(arena, dividend, inner * divisor));
  }
  int64_t common = divisor;
  for (int i = 0; i < x.terms.count; i++)
    common = tw_int_gcd(common, x.terms.at[i].factor);
  for (int i = 0; i < x.terms.count; i++)
    x.terms.at[i].factor /= common;
  x.constant = tw_int_floor_div(x.constant, common);
  return tw_binary(arena, op, tw_linear_to_expr(arena, x), tw_int(arena, divisor / common));
}

static const TwExpr *simplify_division(TwFacts *facts, const TwExpr *expr, int64_t divisor) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwLinear x = tw_linear_from_expr(arena, expr->args.at[0]);
  TwLinear whole = {0};
  TwLinear rest = {.constant = x.constant};
  for (int i = 0; i < x.terms.count; i++) {
    TwTerm term = x.terms.at[i];
    if (term.factor % divisor == 0)
      tw_append(arena, &whole.terms, (TwTerm){term.atom, term.factor / divisor});
    else
      tw_append(arena, &rest.terms, term);
  }
  if (find_constant_quotient(facts, rest, divisor, &whole.constant)) {
    rest.constant -= whole.constant * divisor;
    return simplify_sum(facts, tw_is_quotient(expr) ? whole : rest);
  }
  if (tw_is_quotient(expr))
    return simplify_quotient(facts, expr->op, x, divisor);
  if (expr->op == TW_OP_REM)
    return expr;
  const TwExpr *reduced =
      tw_binary(arena, TW_OP_MOD, tw_linear_to_expr(arena, rest), expr->args.at[1]);
  const TwExpr *zero = tw_int(arena, 0);
  if (tw_facts_prove_le(facts, reduced, zero))
    return zero;
  return whole.terms.count ? reduced : expr;
}

static const TwExpr *simplify_index(TwFacts *facts, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *const *args = expr->args.at;
  int64_t divisor = 0;
  if (expr->op == TW_OP_MIN || expr->op == TW_OP_MAX)
    return simplify_extreme(facts, expr->op, args[0], args[1]);
  if (tw_is_division_by_constant(expr, &divisor))
    return simplify_division(facts, expr, divisor);
  if (expr->op == TW_OP_ABS && tw_facts_prove_le(facts, tw_int(arena, 0), args[0]))
    return args[0];
  if (tw_op_is(expr->op, TW_OPS_DIVISION) && tw_expr_equals_int(args[0], 0))
    return args[0];
  return simplify_sum(facts, tw_linear_from_expr(arena, expr));
}

static const TwExpr *simplify_assuming(TwFacts *facts, const TwExpr *expr, const TwExpr *given) {
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, given);
  expr = tw_simplify(facts, expr);
  tw_facts_drop_to(facts, depth);
  return expr;
}

static const TwExpr *simplify_select(TwFacts *facts, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *test = tw_simplify(facts, expr->args.at[0]);
  if (test->op == TW_OP_CONST)
    return tw_simplify(facts, expr->args.at[test->value.i ? 1 : 2]);
  const TwExpr *yes = simplify_assuming(facts, expr->args.at[1], test);
  const TwExpr *no = expr->args.at[2];
  /* Where a loop is not past its first iteration, its variable is known. */
  const TwExpr *const *sides = test->args.at;
  if (expr->type == TW_INDEX && test->op == TW_OP_GT && sides[0]->op == TW_OP_VAR &&
      sides[1]->op == TW_OP_CONST && tw_facts_prove_le(facts, sides[1], sides[0])) {
    no = tw_expr_replace(arena, no, sides[0]->var, sides[1]);
    int64_t difference = 0;
    if (tw_is_about_indices(yes) &&
        tw_linear_difference(arena, tw_expr_replace(arena, yes, sides[0]->var, sides[1]), no,
                             &difference) &&
        difference == 0)
      return yes;
  }
  no = simplify_assuming(facts, no, tw_negate(arena, test));
  return tw_expr_equal(yes, no) ? yes : tw_expr_with_args(arena, expr, TW_EXPRS(test, yes, no));
}

static const TwExpr *simplify_logic(TwFacts *facts, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(facts);
  bool decisive = expr->op == TW_OP_OR;
  const TwExpr *a = tw_simplify(facts, expr->args.at[0]);
  if (a->op == TW_OP_CONST)
    return a->value.i == decisive ? a : tw_simplify(facts, expr->args.at[1]);
  const TwExpr *b = simplify_assuming(facts, expr->args.at[1], decisive ? tw_negate(arena, a) : a);
  if (b->op == TW_OP_CONST)
    return b->value.i == decisive ? b : a;
  return tw_expr_with_args(arena, expr, TW_EXPRS(a, b));
}

static const TwExpr *fold_constants(TwArena *arena, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  for (int i = 0; i < expr->args.count; i++)
    if (args[i]->op != TW_OP_CONST)
      return NULL;
  if (tw_op_is(expr->op, TW_OPS_CONVERSION)) {
    TwValue value = tw_value_convert(expr->op, args[0]->type, expr->type, args[0]->value);
    /* C has no literal for a NaN with a payload. */
    bool is_lost = expr->op == TW_OP_BITCAST && tw_type_is_float(expr->type) && isnan(value.f);
    return is_lost ? NULL : tw_const(arena, expr->type, value);
  }
  TwValue last = args[expr->args.count - 1]->value;
  return tw_const(arena, expr->type, tw_op_apply(expr->op, args[0]->type, args[0]->value, last));
}

/* Takes a whole sum at once, so that its terms cancel before any is moved into a minimum. */
static const TwExpr *simplify_terms(TwFacts *facts, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwLinear given = tw_linear_from_expr(arena, expr);
  TwLinear sum = {.constant = given.constant};
  for (int i = 0; i < given.terms.count; i++) {
    const TwExpr *atom = tw_simplify(facts, given.terms.at[i].atom);
    sum = tw_linear_add(arena, sum, tw_linear_from_expr(arena, atom), given.terms.at[i].factor);
  }
  return simplify_sum(facts, sum);
}

static const TwExpr *simplify_node(TwFacts *facts, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (tw_is_index_sum(expr))
    return simplify_terms(facts, expr);
  if (expr->op == TW_OP_SELECT)
    return simplify_select(facts, expr);
  if (expr->op == TW_OP_AND || expr->op == TW_OP_OR)
    return simplify_logic(facts, expr);
  TwExprs args = tw_list_copy(arena, expr->args);
  for (int i = 0; i < args.count; i++)
    args.at[i] = tw_simplify(facts, args.at[i]);
  expr = tw_expr_with_args(arena, expr, args);
  if (tw_op_is(expr->op, TW_OPS_OPAQUE) || expr->lanes > 1)
    return expr;
  const TwExpr *folded = fold_constants(arena, expr);
  if (folded)
    return folded;
  if (expr->type == TW_INDEX)
    return simplify_index(facts, expr);
  if (!tw_op_is_comparison(expr->op) || args.at[0]->type != TW_INDEX)
    return expr;
  if (tw_facts_prove(facts, expr))
    return tw_bool(arena, true);
  if (tw_facts_prove(facts, tw_negate(arena, expr)))
    return tw_bool(arena, false);
  TwLinear slack;
  if (!tw_linear_slack(arena, expr, &slack))
    return expr;
  const TwExpr *collected = tw_linear_to_condition(arena, rejoin_divisions(facts, slack));
  return count_vars(collected) < count_vars(expr) ? collected : expr;
}

const TwExpr *tw_simplify(TwFacts *facts, const TwExpr *expr) {
  if (!expr || expr->args.count == 0)
    return expr;
  const TwExpr *simpler = simplify_node(facts, expr);
  return tw_expr_equal(simpler, expr) ? expr : simpler;
}

const TwExpr *tw_simplify_bounds(TwFacts *facts, const TwExpr *condition) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs parts = tw_operands(arena, condition, TW_OP_AND);
  const TwExpr *all = NULL;
  for (int i = 0; i < parts.count; i++) {
    const TwExpr *part = parts.at[i];
    if (tw_has_product_of_variables(part))
      part = tw_binary(arena, part->op, tw_simplify(facts, part->args.at[0]),
                       tw_simplify(facts, part->args.at[1]));
    else
      part = tw_simplify(facts, part);
    if (tw_expr_equals_int(part, 0))
      return part;
    all = tw_require(arena, all, part);
  }
  return all;
}
