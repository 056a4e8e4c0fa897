/* Decides questions about indices from a stack of facts: the ranges of the loops around a point,
 * and the conditions that hold there. Three methods are tried, from the cheapest. Given 0 <= i <
 * min(8, n - 8 * o):
 *
 *   facts-examples.c      can only refute: i < 4 is false at a sample point with i = 7
 *   facts-inequalities.c  can only confirm: 8 * o + i < n follows by substituting i's bound
 *   facts-isl.c           decides the rest, within a budget
 *
 * The slack of a comparison is the sum that is 0 or more exactly where it holds: b - a - 1 for a
 * < b. */
#include "core/analysis/facts-private.h"

/* An example this far out means that the expression follows a size, so no bound is sought. */
static const int64_t FAR_OUT = INT64_C(1) << 25;

static void push(TwFacts *facts, TwFact fact) {
  int depth = tw_facts_depth(facts);
  fact.first_inequality = (int)facts->inequalities->len;
  fact.binding_count = (depth ? tw_fact_at(facts, depth - 1)->binding_count : 0) + !!fact.var;
  g_array_append_val(facts->stack, fact);
}

TwFacts *tw_facts_new(TwArena *arena, TwVars sizes, TwExprs assumptions) {
  TwFacts *facts = g_new0(TwFacts, 1);
  facts->arena = arena;
  facts->scratch = tw_arena_new();
  facts->workings = tw_arena_new();
  facts->stack = g_array_new(FALSE, FALSE, sizeof(TwFact));
  facts->inequalities = g_array_new(FALSE, FALSE, sizeof(TwInequality));
  for (int i = 0; i < TW_EXAMPLE_COUNT; i++)
    facts->examples[i] = g_array_new(FALSE, TRUE, sizeof(TwBinding));
  for (int i = 0; i < sizes.count; i++)
    tw_facts_enter_loop(facts, sizes.at[i], tw_int(facts->scratch, 0), NULL);
  for (int i = 0; i < assumptions.count; i++)
    tw_facts_assume(facts, assumptions.at[i]);
  return facts;
}

TwFacts *tw_facts_new_for_func(TwArena *arena, const TwFunc *func) {
  TwVars sizes = {0};
  for (int i = 0; i < func->params.count; i++)
    if (func->params.at[i].var && func->params.at[i].var->type == TW_INDEX)
      tw_append(arena, &sizes, func->params.at[i].var);
  return tw_facts_new(arena, sizes, func->assumptions);
}

void tw_facts_free(TwFacts *facts) {
  g_clear_pointer(&facts->isl, isl_ctx_free);
  g_clear_pointer(&facts->answers, g_hash_table_unref);
  for (int i = 0; i < TW_EXAMPLE_COUNT; i++)
    g_array_unref(facts->examples[i]);
  g_array_unref(facts->inequalities);
  g_array_unref(facts->stack);
  tw_arena_unref(facts->scratch);
  tw_arena_unref(facts->workings);
  g_free(facts);
}

TwArena *tw_facts_get_arena(const TwFacts *facts) {
  return facts->arena;
}

int tw_facts_depth(const TwFacts *facts) {
  return tw_fact_count(facts);
}

void tw_facts_drop_to(TwFacts *facts, int depth) {
  if (depth >= tw_facts_depth(facts))
    return;
  g_array_set_size(facts->inequalities, tw_fact_at(facts, depth)->first_inequality);
  g_array_set_size(facts->stack, depth);
  tw_arena_unref(facts->workings);
  facts->workings = tw_arena_new();
  facts->explored_depth = MIN(facts->explored_depth, depth);
}

bool tw_facts_knows_var(const TwFacts *facts, const TwVar *var) {
  for (int i = 0; i < tw_facts_depth(facts); i++)
    if (tw_fact_at(facts, i)->var == var)
      return true;
  return false;
}

bool tw_is_about_indices(const TwExpr *expr) {
  if (expr->lanes > 1 || (expr->type != TW_INDEX && expr->type != TW_BOOL) ||
      expr->op == TW_OP_LOAD || expr->op == TW_OP_EXTERN ||
      (expr->op == TW_OP_VAR && expr->type == TW_BOOL))
    return false;
  for (int i = 0; i < expr->args.count; i++)
    if (!tw_is_about_indices(expr->args.at[i]))
      return false;
  return true;
}

static void add_le(TwFacts *facts, const TwExpr *a, const TwExpr *b) {
  tw_inequalities_add(facts, tw_linear_from_expr(facts->scratch, tw_sub(facts->scratch, b, a)));
}

static bool follows_from_inequalities(TwFacts *facts, const TwExpr *condition);

/* Of `a or b`, once a is ruled out, b is as good as any other inequality. */
static void narrow_alternatives(TwFacts *facts) {
  TwArena *scratch = facts->scratch;
  for (int i = 0; i < tw_facts_depth(facts); i++) {
    const TwExpr *condition = tw_fact_at(facts, i)->condition;
    if (!condition || condition->op != TW_OP_OR)
      continue;
    TwExprs options = tw_operands(scratch, condition, TW_OP_OR);
    TwExprs open = {0};
    for (int j = 0; j < options.count; j++)
      if (!follows_from_inequalities(facts, tw_negate(scratch, options.at[j])))
        tw_append(scratch, &open, options.at[j]);
    TwLinear slack;
    if (open.count == 1 && tw_linear_slack(scratch, open.at[0], &slack))
      tw_inequalities_add(facts, slack);
  }
}

void tw_facts_assume(TwFacts *facts, const TwExpr *condition) {
  if (!condition)
    return;
  const TwExpr *const *args = condition->args.at;
  if (condition->op == TW_OP_AND) {
    tw_facts_assume(facts, args[0]);
    tw_facts_assume(facts, args[1]);
    return;
  }
  if (!tw_is_about_indices(condition))
    return;
  push(facts, (TwFact){.condition = condition});
  TwLinear slack;
  if (tw_linear_slack(facts->scratch, condition, &slack)) {
    tw_inequalities_add(facts, slack);
  } else if (condition->op == TW_OP_EQ && args[0]->type == TW_INDEX) {
    add_le(facts, args[0], args[1]);
    add_le(facts, args[1], args[0]);
  }
  narrow_alternatives(facts);
}

/* A select is of no use in eliminating a variable, but a plain index below it is. Or NULL. */
static const TwExpr *find_floor(TwFacts *facts, const TwExpr *begin) {
  TwArena *scratch = facts->scratch;
  const TwExpr *floor = begin;
  while (floor->op == TW_OP_SELECT)
    floor = floor->args.at[2];
  if (floor == begin)
    return NULL;
  int64_t least =
      tw_inequalities_bound(facts, tw_linear_from_expr(scratch, tw_sub(scratch, begin, floor)), 0);
  return least == INT64_MIN ? NULL : tw_offset(scratch, floor, least);
}

void tw_facts_enter_loop(TwFacts *facts, const TwVar *var, const TwExpr *begin, const TwExpr *end) {
  const TwExpr *floor = find_floor(facts, begin);
  push(facts, (TwFact){.var = var, .begin = begin, .end = end, .floor = floor});
  const TwExpr *value = tw_var(facts->scratch, var);
  add_le(facts, begin, value);
  if (floor)
    add_le(facts, floor, value);
  if (end)
    add_le(facts, tw_offset(facts->scratch, value, 1), end);
}

void tw_facts_enter(TwFacts *facts, const TwStmt *stmt) {
  if (stmt->kind == TW_STMT_FOR)
    tw_facts_enter_loop(facts, stmt->loop.var, stmt->loop.begin, stmt->loop.end);
  else if (stmt->kind == TW_STMT_IF)
    tw_facts_assume(facts, stmt->branch.test);
  else if (stmt->kind == TW_STMT_LET && stmt->let.var->is_data_end)
    tw_facts_enter_loop(facts, stmt->let.var, tw_int(facts->scratch, 0), NULL);
  else if (stmt->kind == TW_STMT_LET && stmt->let.var->type == TW_INDEX &&
           tw_is_about_indices(stmt->let.value))
    tw_facts_enter_loop(facts, stmt->let.var, stmt->let.value,
                        tw_offset(facts->scratch, stmt->let.value, 1));
}

static bool follows_from_inequalities(TwFacts *facts, const TwExpr *condition) {
  TwArena *workings = facts->workings;
  const TwExpr *const *args = condition->args.at;
  TwLinear slack;
  if (tw_linear_slack(workings, condition, &slack))
    return tw_inequalities_bound(facts, slack, 0) >= 0;
  if (condition->op == TW_OP_OR)
    return follows_from_inequalities(facts, args[0]) || follows_from_inequalities(facts, args[1]);
  if (condition->op == TW_OP_EQ)
    return follows_from_inequalities(facts, tw_binary(workings, TW_OP_LE, args[0], args[1])) &&
           follows_from_inequalities(facts, tw_binary(workings, TW_OP_GE, args[0], args[1]));
  if (condition->op == TW_OP_NE)
    return follows_from_inequalities(facts, tw_binary(workings, TW_OP_LT, args[0], args[1])) ||
           follows_from_inequalities(facts, tw_binary(workings, TW_OP_GT, args[0], args[1]));
  return false;
}

bool tw_facts_prove(TwFacts *facts, const TwExpr *condition) {
  if (!condition || condition->op == TW_OP_CONST)
    return !condition || condition->value.i;
  if (condition->op == TW_OP_AND)
    return tw_facts_prove(facts, condition->args.at[0]) &&
           tw_facts_prove(facts, condition->args.at[1]);
  int64_t always = 0;
  if (!tw_is_about_indices(condition) ||
      (tw_examples_find_least(facts, condition, &always) && !always))
    return false;
  return follows_from_inequalities(facts, condition) ||
         (!tw_examples_refute(facts, condition) && tw_isl_prove(facts, condition));
}

bool tw_facts_prove_le(TwFacts *facts, const TwExpr *a, const TwExpr *b) {
  int64_t difference = 0;
  if (tw_linear_difference(facts->workings, b, a, &difference))
    return difference >= 0;
  return tw_facts_prove(facts, tw_binary(facts->workings, TW_OP_LE, a, b));
}

static bool find_lower_bound(TwFacts *facts, const TwExpr *expr, int64_t *bound) {
  if (tw_expr_is_int(expr, bound))
    return true;
  if (!tw_is_about_indices(expr))
    return false;
  int64_t seen = FAR_OUT;
  tw_examples_find_least(facts, expr, &seen);
  int64_t known = tw_inequalities_bound(facts, tw_linear_from_expr(facts->workings, expr), seen);
  if (known < seen && seen > -FAR_OUT && tw_isl_find_least(facts, expr, bound))
    return true;
  if (known != INT64_MIN)
    *bound = known;
  return known != INT64_MIN;
}

bool tw_facts_upper_bound(TwFacts *facts, const TwExpr *expr, int64_t *bound) {
  int64_t negated = 0;
  if (!find_lower_bound(facts, tw_scale(facts->workings, expr, -1), &negated))
    return false;
  *bound = -negated;
  return true;
}
