/* An index from data becomes a variable within the range that its type and its clamps allow, and a
 * test of data becomes `v > 0`. Equal parts get one variable.
 *
 * A fused loop f has the coordinates f / W and f % W, which become q and r, with 0 <= r < W. That
 * alone loses their order. But f - r is q * W, and of two multiples of W the one with the lesser
 * count is at least W less, which is affine. So two iterations f < f' have (q, r) before (q', r').
 * The same serves the product in a split by parts. */
#include "core/analysis/relaxation.h"

#include "core/analysis/bends.h"
#include "core/analysis/data-range.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/walk.h"

enum { MOST_ORDERED_PAIRS = 8 }; /* each triples the cases */
enum { MOST_BENDS = 16, MOST_BENDS_OF_OPERAND = 2 };
static const int64_t LARGEST_CONSTANT = INT64_C(1) << 40;

static const TwExpr *relax_index(TwRelaxation *relaxation, const TwExpr *index);
static const TwExpr *relax_test(TwRelaxation *relaxation, const TwExpr *test);

static const TwExpr *name_part(TwRelaxation *relaxation, const TwExpr *meaning) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  tw_append(arena, &relaxation->axioms, NULL); /* marks the condition as relaxed */
  for (int i = 0; i < relaxation->parts.count; i++)
    if (tw_expr_equal(relaxation->parts.at[i].meaning, meaning))
      return tw_var(arena, relaxation->parts.at[i].var);
  TwRelaxedPart part = {meaning, tw_var_new(arena, "part", TW_INDEX)};
  tw_append(arena, &relaxation->parts, part);
  return tw_var(arena, part.var);
}

static void add_axiom(TwRelaxation *relaxation, const TwExpr *axiom) {
  for (int i = 0; i < relaxation->axioms.count; i++)
    if (relaxation->axioms.at[i] && tw_expr_equal(relaxation->axioms.at[i], axiom))
      return;
  tw_append(tw_facts_get_arena(relaxation->facts), &relaxation->axioms, axiom);
}

static void add_multiple(TwRelaxation *relaxation, TwMultiple multiple) {
  for (int i = 0; i < relaxation->multiples.count; i++)
    if (tw_expr_equal(relaxation->multiples.at[i].value, multiple.value))
      return;
  tw_append(tw_facts_get_arena(relaxation->facts), &relaxation->multiples, multiple);
}

/* The index that an integer is, if no data and nothing that could wrap is in it; or NULL. */
static const TwExpr *find_index(TwArena *arena, const TwExpr *integer) {
  if (integer->type == TW_INDEX)
    return integer;
  if (integer->type != TW_I64 || !(integer->op == TW_OP_DIV || integer->op == TW_OP_MOD ||
                                   tw_op_is(integer->op, TW_OPS_EXTREME)))
    return tw_find_cast_index(arena, integer);
  const TwExpr *a = find_index(arena, integer->args.at[0]);
  const TwExpr *b = find_index(arena, integer->args.at[1]);
  return a && b ? tw_binary(arena, integer->op, a, b) : NULL;
}

static const TwExpr *relax_data(TwRelaxation *relaxation, const TwExpr *index) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  const TwExpr *var = name_part(relaxation, index);
  relaxation->has_data = true;
  TwInterval range = tw_bound_over_data(relaxation->facts, index);
  if (range.low && !tw_expr_has_constant_beyond(range.low, LARGEST_CONSTANT))
    add_axiom(relaxation, tw_binary(arena, TW_OP_LE, relax_index(relaxation, range.low), var));
  if (range.high && !tw_expr_has_constant_beyond(range.high, LARGEST_CONSTANT))
    add_axiom(relaxation, tw_binary(arena, TW_OP_LE, var, relax_index(relaxation, range.high)));
  return var;
}

static const TwExpr *unless_positive(TwArena *arena, const TwExpr *unit, const TwExpr *then) {
  return tw_binary(arena, TW_OP_OR, tw_binary(arena, TW_OP_LE, unit, tw_int(arena, 0)), then);
}

static const TwExpr *relax_division(TwRelaxation *relaxation, TwOp op, const TwExpr *dividend,
                                    const TwExpr *unit) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  const TwExpr *count = name_part(relaxation, tw_binary(arena, TW_OP_DIV, dividend, unit));
  const TwExpr *rest = name_part(relaxation, tw_binary(arena, TW_OP_MOD, dividend, unit));
  add_axiom(relaxation,
            unless_positive(arena, unit,
                            tw_and(arena, tw_binary(arena, TW_OP_LT, rest, unit),
                                   tw_binary(arena, TW_OP_GE, rest, tw_int(arena, 0)))));
  add_multiple(relaxation, (TwMultiple){tw_sub(arena, dividend, rest), count, unit});
  return op == TW_OP_DIV ? count : rest;
}

/* A product or a quotient of two indices that are affine, and not constants. */
static const TwExpr *relax_product(TwRelaxation *relaxation, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  const TwExpr *const *args = expr->args.at;
  relaxation->has_product = true;
  bool is_steady[] = {tw_is_in_scope(relaxation->facts, args[0]),
                      tw_is_in_scope(relaxation->facts, args[1])};
  if (expr->op == TW_OP_DIV || expr->op == TW_OP_MOD)
    return relax_division(relaxation, expr->op, args[0], args[1]);
  const TwExpr *var = name_part(relaxation, expr);
  if (expr->op == TW_OP_MUL && !(is_steady[0] && is_steady[1]))
    add_multiple(relaxation, (TwMultiple){var, args[is_steady[0]], args[!is_steady[0]]});
  else if (is_steady[0] && is_steady[1] &&
           tw_facts_prove_le(relaxation->facts, tw_int(arena, 0), expr))
    add_axiom(relaxation, tw_binary(arena, TW_OP_GE, var, tw_int(arena, 0)));
  return var;
}

/* The hull of a region can be a minimum of dozens of quotients, on which isl would spend minutes.
 * All that is kept of it is that it does not pass its plain operands. */
static const TwExpr *relax_extreme(TwRelaxation *relaxation, const TwExpr *extreme) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  const TwExpr *var = name_part(relaxation, extreme);
  relaxation->has_product = true;
  TwExprs operands = tw_operands(arena, extreme, extreme->op);
  for (int i = 0; i < operands.count; i++)
    if (tw_count_bends(operands.at[i]) <= MOST_BENDS_OF_OPERAND)
      add_axiom(relaxation, tw_binary(arena, extreme->op == TW_OP_MIN ? TW_OP_LE : TW_OP_GE, var,
                                      relax_index(relaxation, operands.at[i])));
  return var;
}

static const TwExpr *relax_index(TwRelaxation *relaxation, const TwExpr *index) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  int64_t value = 0;
  if (tw_expr_evaluate(index, relaxation->fixed, &value))
    return tw_int(arena, value);
  if (index->op == TW_OP_VAR)
    return index;
  if (tw_op_is(index->op, TW_OPS_EXTREME) && tw_count_bends(index) > MOST_BENDS)
    return relax_extreme(relaxation, index);
  if (index->op == TW_OP_SELECT)
    return tw_select(arena, relax_test(relaxation, index->args.at[0]),
                     relax_index(relaxation, index->args.at[1]),
                     relax_index(relaxation, index->args.at[2]));
  const TwExpr *plain = index->op == TW_OP_CAST ? find_index(arena, index->args.at[0]) : NULL;
  if (plain)
    return relax_index(relaxation, plain);
  if (index->op == TW_OP_ABS) {
    const TwExpr *operand = relax_index(relaxation, index->args.at[0]);
    return tw_max(arena, operand, tw_scale(arena, operand, -1));
  }
  bool is_product = index->op == TW_OP_MUL || tw_op_is(index->op, TW_OPS_DIVISION);
  if (!is_product && !tw_is_index_sum(index) && index->op != TW_OP_NEG &&
      !tw_op_is(index->op, TW_OPS_EXTREME))
    return relax_data(relaxation, index);
  TwExprs args = tw_list_copy(arena, index->args);
  for (int i = 0; i < args.count; i++)
    args.at[i] = tw_linear_normalize(arena, relax_index(relaxation, args.at[i]));
  index = tw_expr_with_args(arena, index, args);
  if (!is_product || tw_is_division_by_constant(index, &value) ||
      (index->op == TW_OP_MUL && !tw_has_product_of_variables(index)))
    return index;
  return relax_product(relaxation, index);
}

static const TwExpr *relax_test(TwRelaxation *relaxation, const TwExpr *test) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  TwExprs args = tw_list_copy(arena, test->args);
  if (test->op == TW_OP_CONST)
    return test;
  if (test->op == TW_OP_NOT)
    return tw_negate(arena, relax_test(relaxation, args.at[0]));
  if (test->op == TW_OP_AND || test->op == TW_OP_OR) {
    for (int i = 0; i < args.count; i++)
      args.at[i] = relax_test(relaxation, args.at[i]);
    return tw_expr_with_args(arena, test, args);
  }
  if (tw_op_is_comparison(test->op) && (args.at[0] = find_index(arena, args.at[0])) &&
      (args.at[1] = find_index(arena, args.at[1]))) {
    const TwExpr *left = relax_index(relaxation, args.at[0]);
    return tw_binary(arena, test->op, left, relax_index(relaxation, args.at[1]));
  }
  relaxation->has_data = true;
  return tw_binary(arena, TW_OP_GT, name_part(relaxation, test), tw_int(arena, 0));
}

const TwExpr *tw_relax(TwRelaxation *relaxation, const TwExpr *condition, bool *is_exact) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  relaxation->axioms = (TwExprs){0};
  const TwExpr *all = condition ? relax_test(relaxation, condition) : tw_bool(arena, true);
  *is_exact &= relaxation->axioms.count == 0;
  /* Each alternative in an axiom is soon ruled out if the bounds come first. */
  for (int i = 0; i < relaxation->axioms.count; i++)
    all = tw_and(arena, all, relaxation->axioms.at[i]);
  return all;
}

static const TwExpr *state_less(TwArena *arena, TwMultiple a, TwMultiple b) {
  return tw_and(arena, tw_binary(arena, TW_OP_LT, a.count, b.count),
                tw_binary(arena, TW_OP_LE, tw_add(arena, a.value, a.unit), b.value));
}

const TwExpr *tw_relaxation_order_multiples(const TwRelaxation *relaxation) {
  TwArena *arena = tw_facts_get_arena(relaxation->facts);
  TwExprs axioms = {0};
  for (int i = 0; i < relaxation->multiples.count; i++) {
    for (int j = 0; j < i && axioms.count < MOST_ORDERED_PAIRS; j++) {
      TwMultiple a = relaxation->multiples.at[i];
      TwMultiple b = relaxation->multiples.at[j];
      if (!tw_expr_equal(a.unit, b.unit))
        continue;
      const TwExpr *same = tw_and(arena, tw_binary(arena, TW_OP_EQ, a.count, b.count),
                                  tw_binary(arena, TW_OP_EQ, a.value, b.value));
      TwExprs cases = TW_EXPRS(same, state_less(arena, a, b), state_less(arena, b, a));
      tw_append(arena, &axioms,
                unless_positive(arena, a.unit, tw_join_operands(arena, cases, TW_OP_OR)));
    }
  }
  return tw_and_all(arena, axioms);
}

TwVars tw_relaxation_list_vars(const TwRelaxation *relaxation) {
  TwVars vars = {0};
  for (int i = 0; i < relaxation->parts.count; i++)
    tw_append(tw_facts_get_arena(relaxation->facts), &vars, relaxation->parts.at[i].var);
  return vars;
}
