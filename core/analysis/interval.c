/* Symbolic interval arithmetic in one variable. Like terms are collected first, so that i - i
 * has no width. Each term then takes the end of the range that its sign calls for, and monotonic
 * operations pass the question to their operands. For i in [0, 7], the upper bound of min(8 * o
 * + i, n - 1) / 2 is min(8 * o + 7, n - 1) / 2. */
#include "core/analysis/interval.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

/* Moving a sum into a minimum doubles it, so only so many are tried. */
enum { MOST_DISTRIBUTIONS = 24 };

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  const TwVar *var;
  TwInterval range;
  int distributions;
  bool follows_branches;
} Sweep;

static const TwExpr *bound(Sweep *sweep, const TwExpr *expr, bool upper);

static bool is_choice(const TwExpr *expr) {
  return expr->op == TW_OP_MIN || expr->op == TW_OP_MAX || expr->op == TW_OP_SELECT;
}

/* For y in [l, h], select(y == n - 1, 0, y) is 0 only if l <= n - 1 <= h. */
static const TwExpr *bound_branches(Sweep *sweep, const TwExpr *test, const TwExpr *yes,
                                    const TwExpr *no, bool upper) {
  TwArena *arena = sweep->arena;
  TwInterval whole = sweep->range;
  const TwExpr *bounds[2];
  const TwExpr *may_be_taken[2];
  for (int side = 0; side < 2; side++) {
    const TwExpr *condition = side ? tw_negate(arena, test) : test;
    sweep->range = tw_narrow_range(arena, whole, sweep->var, condition);
    bounds[side] = bound(sweep, side ? no : yes, upper);
    may_be_taken[side] = tw_weaken_over(sweep->facts, condition, sweep->var, whole);
  }
  sweep->range = whole;
  if (!bounds[0] || !bounds[1])
    return NULL;
  const TwExpr *result = (upper ? tw_max : tw_min)(arena, bounds[0], bounds[1]);
  for (int side = 0; side < 2; side++)
    if (may_be_taken[side])
      result = tw_select(arena, may_be_taken[side], result, bounds[!side]);
  return result;
}

/* Bounds `op` of two values, which is a MIN, a MAX, or a SELECT on `test`. */
static const TwExpr *bound_choice(Sweep *sweep, TwOp op, const TwExpr *test, const TwExpr *a,
                                  const TwExpr *b, bool upper) {
  if (op == TW_OP_SELECT && sweep->follows_branches && tw_expr_uses_var(test, sweep->var) &&
      tw_is_about_indices(test) && sweep->distributions++ < MOST_DISTRIBUTIONS) {
    if (sweep->range.low && sweep->range.high && tw_expr_equal(sweep->range.low, sweep->range.high))
      return tw_expr_replace(sweep->arena, tw_select(sweep->arena, test, a, b), sweep->var,
                             sweep->range.low);
    return bound_branches(sweep, test, a, b, upper);
  }
  const TwExpr *first = bound(sweep, a, upper);
  const TwExpr *second = bound(sweep, b, upper);
  if (!first || !second)
    return op == (upper ? TW_OP_MIN : TW_OP_MAX) ? (first ? first : second) : NULL;
  if (op == TW_OP_SELECT && !tw_expr_uses_var(test, sweep->var) && tw_is_about_indices(test))
    return tw_select(sweep->arena, test, first, second);
  bool takes_larger = op == TW_OP_SELECT ? upper : op == TW_OP_MAX;
  int64_t difference = 0;
  if (tw_linear_difference(sweep->arena, first, second, &difference))
    return (difference > 0) == takes_larger ? first : second;
  return (takes_larger ? tw_max : tw_min)(sweep->arena, first, second);
}

static bool is_steady_and_not_negative(const Sweep *sweep, const TwExpr *expr) {
  return !tw_expr_uses_var(expr, sweep->var) &&
         tw_facts_prove_le(sweep->facts, tw_int(sweep->arena, 0), expr);
}

static bool has_product(TwArena *arena, const TwExpr *expr) {
  TwLinear linear = tw_linear_from_expr(arena, expr);
  for (int i = 0; i < linear.terms.count; i++)
    if (linear.terms.at[i].atom->op == TW_OP_MUL)
      return true;
  return false;
}

static const TwExpr *bound_remainder(Sweep *sweep, const TwExpr *expr, bool upper) {
  TwArena *arena = sweep->arena;
  const TwExpr *divisor = expr->args.at[1];
  const TwExpr *low = bound(sweep, expr->args.at[0], false);
  const TwExpr *high = bound(sweep, expr->args.at[0], true);
  if (low && high && tw_expr_is_int(divisor, NULL) &&
      tw_facts_prove_le(sweep->facts, tw_binary(arena, TW_OP_DIV, high, divisor),
                        tw_binary(arena, TW_OP_DIV, low, divisor)))
    return tw_binary(arena, TW_OP_MOD, upper ? high : low, divisor);
  return upper ? tw_max(arena, tw_offset(arena, divisor, -1), tw_int(arena, 0)) : tw_int(arena, 0);
}

static const TwExpr *bound_atom(Sweep *sweep, const TwExpr *atom, bool upper) {
  const TwExpr *const *args = atom->args.at;
  if (atom->op == TW_OP_VAR)
    return upper ? sweep->range.high : sweep->range.low;
  if (is_choice(atom)) {
    int first = atom->op == TW_OP_SELECT;
    return bound_choice(sweep, atom->op, args[0], args[first], args[first + 1], upper);
  }
  if (atom->op == TW_OP_ABS)
    return bound_choice(sweep, TW_OP_MAX, NULL, args[0], tw_scale(sweep->arena, args[0], -1),
                        upper);
  if (atom->op == TW_OP_MUL) {
    int steady = is_steady_and_not_negative(sweep, args[1]);
    if (!steady && !is_steady_and_not_negative(sweep, args[0]))
      return NULL;
    const TwExpr *moving = bound(sweep, args[!steady], upper);
    return moving ? tw_mul(sweep->arena, moving, args[steady]) : NULL;
  }
  if (!tw_op_is(atom->op, TW_OPS_DIVISION) || !is_steady_and_not_negative(sweep, args[1]))
    return NULL;
  if (!tw_is_quotient(atom))
    return bound_remainder(sweep, atom, upper);
  const TwExpr *dividend = bound(sweep, args[0], upper);
  /* The whole of a fused loop: (H * W - 1) / W says less than the tensor's own extent. */
  if (!dividend || (!tw_expr_is_int(args[1], NULL) && has_product(sweep->arena, dividend)))
    return NULL;
  return tw_binary(sweep->arena, TW_OP_DIV, dividend, args[1]);
}

/* 16 * o + min(16, n - 16 * o) is bounded tightly only as min(16 * o + 16, n). */
static const TwExpr *bound_distributed(Sweep *sweep, TwLinear sum, int index, bool upper) {
  TwArena *arena = sweep->arena;
  TwTerm term = sum.terms.at[index];
  TwOp op = term.atom->op;
  const TwExpr *const *choices = term.atom->args.at + (op == TW_OP_SELECT);
  if (op != TW_OP_SELECT && term.factor < 0)
    op = op == TW_OP_MIN ? TW_OP_MAX : TW_OP_MIN;
  return bound_choice(sweep, op, term.atom->args.at[0],
                      tw_linear_to_expr(arena, tw_linear_replace(arena, sum, index, choices[0])),
                      tw_linear_to_expr(arena, tw_linear_replace(arena, sum, index, choices[1])),
                      upper);
}

static const TwExpr *bound(Sweep *sweep, const TwExpr *expr, bool upper) {
  if (!tw_expr_uses_var(expr, sweep->var))
    return expr;
  TwArena *arena = sweep->arena;
  TwLinear sum = tw_linear_from_expr(arena, expr);
  int moving = 0;
  int choice = -1;
  for (int i = 0; i < sum.terms.count; i++) {
    if (!tw_expr_uses_var(sum.terms.at[i].atom, sweep->var))
      continue;
    moving++;
    choice = is_choice(sum.terms.at[i].atom) ? i : choice;
  }
  if (moving > 1 && choice >= 0 && sweep->distributions++ < MOST_DISTRIBUTIONS)
    return bound_distributed(sweep, sum, choice, upper);
  TwLinear result = {.constant = sum.constant};
  for (int i = 0; i < sum.terms.count; i++) {
    TwTerm term = sum.terms.at[i];
    const TwExpr *part = tw_expr_uses_var(term.atom, sweep->var)
                             ? bound_atom(sweep, term.atom, upper == (term.factor > 0))
                             : term.atom;
    if (!part)
      return NULL;
    result = tw_linear_add(arena, result, tw_linear_from_expr(arena, part), term.factor);
  }
  return tw_linear_to_expr(arena, result);
}

const TwExpr *tw_bound_over(TwFacts *facts, const TwExpr *expr, const TwVar *var, TwInterval range,
                            bool upper) {
  Sweep sweep = {facts, tw_facts_get_arena(facts), var, range, 0, false};
  return expr ? bound(&sweep, expr, upper) : NULL;
}

const TwExpr *tw_bound_over_loops(TwFacts *facts, const TwExpr *expr, TwStmts loops, bool upper) {
  for (int i = loops.count - 1; i >= 0; i--) {
    const TwFor *loop = &loops.at[i]->loop;
    TwInterval range = {loop->begin, tw_offset(tw_facts_get_arena(facts), loop->end, -1)};
    expr = tw_bound_over(facts, expr, loop->var, range, upper);
  }
  return expr;
}

const TwExpr *tw_bound_branches_over(TwFacts *facts, const TwExpr *expr, const TwVar *var,
                                     TwInterval range, bool upper) {
  Sweep sweep = {facts, tw_facts_get_arena(facts), var, range, 0, true};
  return expr ? bound(&sweep, expr, upper) : NULL;
}

/* An equality, or a bound on a minimum or a maximum, as the two tests that it is; else itself. */
static const TwExpr *split_test(TwArena *arena, const TwExpr *test) {
  const TwExpr *const *args = test->args.at;
  if (test->op == TW_OP_EQ && args[0]->type == TW_INDEX)
    return tw_binary(arena, TW_OP_AND, tw_binary(arena, TW_OP_LE, args[0], args[1]),
                     tw_binary(arena, TW_OP_GE, args[0], args[1]));
  TwLinear slack;
  if (!tw_linear_slack(arena, test, &slack))
    return test;
  for (int i = 0; i < slack.terms.count; i++) {
    TwTerm term = slack.terms.at[i];
    if (term.atom->op == (term.factor > 0 ? TW_OP_MIN : TW_OP_MAX))
      return tw_binary(
          arena, TW_OP_AND,
          tw_linear_to_condition(arena, tw_linear_replace(arena, slack, i, term.atom->args.at[0])),
          tw_linear_to_condition(arena, tw_linear_replace(arena, slack, i, term.atom->args.at[1])));
  }
  return test;
}

/* The same test with a quotient of `var` multiplied out: j / 4 <= i is j <= 4 * i + 3. */
static TwLinear clear_quotient(TwArena *arena, TwLinear slack, const TwVar *var) {
  for (int i = 0; i < slack.terms.count; i++) {
    TwTerm term = slack.terms.at[i];
    int64_t divisor = 0;
    if (ABS(term.factor) != 1 || !tw_is_quotient(term.atom) ||
        !tw_is_division_by_constant(term.atom, &divisor) || divisor > G_MAXUINT16 ||
        !tw_expr_uses_var(term.atom, var))
      continue;
    TwLinear rest = tw_linear_replace(arena, slack, i, tw_int(arena, 0));
    TwLinear cleared = {.constant = term.factor > 0 ? 0 : divisor - 1};
    cleared = tw_linear_add(arena, cleared, rest, divisor);
    return tw_linear_add(arena, cleared, tw_linear_from_expr(arena, term.atom->args.at[0]),
                         term.factor);
  }
  return slack;
}

static void add_parts(TwArena *arena, const TwExpr *condition, const TwVar *var, TwExprs *parts) {
  const TwExpr *both = tw_expr_uses_var(condition, var) ? split_test(arena, condition) : condition;
  TwLinear slack;
  if (both->op == TW_OP_AND) {
    add_parts(arena, both->args.at[0], var, parts);
    add_parts(arena, both->args.at[1], var, parts);
  } else if (tw_linear_slack(arena, condition, &slack)) {
    tw_append(arena, parts, tw_linear_to_condition(arena, clear_quotient(arena, slack, var)));
  } else {
    tw_append(arena, parts, condition);
  }
}

TwExprs tw_split_condition(TwArena *arena, const TwExpr *condition, const TwVar *var) {
  TwExprs parts = {0};
  add_parts(arena, condition, var, &parts);
  return parts;
}

TwInterval tw_narrow_range(TwArena *arena, TwInterval range, const TwVar *var,
                           const TwExpr *condition) {
  if (!tw_expr_uses_var(condition, var))
    return range;
  TwExprs parts = tw_split_condition(arena, condition, var);
  for (int i = 0; i < parts.count; i++) {
    TwLinear slack;
    int64_t factor = 0;
    const TwExpr *rest = NULL;
    if (!tw_linear_slack(arena, parts.at[i], &slack) ||
        !tw_linear_isolate(arena, tw_linear_to_expr(arena, slack), var, &factor, &rest))
      continue;
    if (factor < 0) {
      const TwExpr *high = tw_floor_div(arena, rest, -factor);
      range.high = range.high ? tw_min(arena, range.high, high) : high;
    } else if (factor > 0) {
      const TwExpr *low = tw_ceil_div(arena, tw_scale(arena, rest, -1), factor);
      range.low = range.low ? tw_max(arena, range.low, low) : low;
    }
  }
  return range;
}

const TwExpr *tw_weaken_over(TwFacts *facts, const TwExpr *condition, const TwVar *var,
                             TwInterval range) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (!tw_expr_uses_var(condition, var))
    return condition;
  if (range.low && range.high && tw_expr_equal(range.low, range.high))
    return tw_expr_replace(arena, condition, var, range.low);
  condition = split_test(arena, condition);
  if (condition->op == TW_OP_AND || condition->op == TW_OP_OR) {
    const TwExpr *a = tw_weaken_over(facts, condition->args.at[0], var, range);
    const TwExpr *b = tw_weaken_over(facts, condition->args.at[1], var, range);
    if (condition->op == TW_OP_AND)
      return tw_and(arena, a, b);
    return a && b ? tw_binary(arena, TW_OP_OR, a, b) : NULL;
  }
  TwLinear slack;
  if (!tw_linear_slack(arena, condition, &slack))
    return NULL;
  const TwExpr *most = tw_bound_over(facts, tw_linear_to_expr(arena, slack), var, range, true);
  return most ? tw_linear_to_condition(arena, tw_linear_from_expr(arena, most)) : NULL;
}

TwInterval tw_interval_below(TwArena *arena, const TwExpr *extent) {
  return (TwInterval){tw_int(arena, 0), tw_offset(arena, extent, -1)};
}
