/* With io in 0..15 and ii in 0..5, the index 6 * io + ii is a sum as it stands, and so is
 * min(6, 100 - 6 * io), which is 6 throughout. With io in 0..16 it is none, and the cut that is
 * asked for is after 15. */
#include "core/insight/range-sums.h"

#include "core/analysis/linear.h"
#include "core/insight/scope.h"
#include "core/ir/walk.h"

TwRange tw_range_run_get_values(const TwRangeRun *run, int var) {
  return run->vars.at[var].range;
}

static bool ask_to_halve(TwRangeRun *run, int var) {
  TwRange values = tw_range_run_get_values(run, var);
  run->cut_var = var;
  run->cut_after = values.low + (values.high - values.low) / 2;
  run->cuts_for_a_value = 0;
  return false;
}

bool tw_range_run_ask_for_values(TwRangeRun *run, int var, int cuts_for_each) {
  ask_to_halve(run, var);
  run->cuts_for_a_value = run->has_diagonal && var < 64 ? cuts_for_each : 0;
  return false;
}

static TwRange bound_term(const TwRangeRun *run, TwRangeTerm term) {
  TwRange values = tw_range_run_get_values(run, term.var);
  int64_t a = values.low * term.factor, b = values.high * term.factor;
  return (TwRange){MIN(a, b), MAX(a, b)};
}

TwRange tw_range_sum_bound(const TwRangeRun *run, const TwRangeSum *sum) {
  TwRange range = {sum->constant, sum->constant};
  for (int i = 0; i < sum->count; i++) {
    TwRange part = bound_term(run, sum->terms[i]);
    range = (TwRange){range.low + part.low, range.high + part.high};
  }
  return range;
}

static bool add_scaled(TwRangeRun *run, TwRangeSum *sum, const TwRangeSum *other, int64_t factor) {
  sum->constant += other->constant * factor;
  for (int i = 0; factor != 0 && i < other->count; i++) {
    int at = 0;
    while (at < sum->count && sum->terms[at].var != other->terms[i].var)
      at++;
    if (at == TW_MOST_RANGE_TERMS)
      return ask_to_halve(run, other->terms[i].var);
    if (at == sum->count)
      sum->terms[sum->count++] = (TwRangeTerm){other->terms[i].var, 0};
    sum->terms[at].factor += other->terms[i].factor * factor;
    if (sum->terms[at].factor == 0)
      sum->terms[at] = sum->terms[--sum->count];
  }
  return true;
}

/* Asks for the cut that best parts the values of `sum` below `limit` from the others. */
static bool ask_to_part(TwRangeRun *run, const TwRangeSum *sum, int64_t limit) {
  TwRangeTerm widest = sum->terms[0];
  for (int i = 1; i < sum->count; i++)
    if (tw_range_count(bound_term(run, sum->terms[i])) > tw_range_count(bound_term(run, widest)))
      widest = sum->terms[i];
  TwRange whole = tw_range_sum_bound(run, sum), own = bound_term(run, widest);
  TwRange values = tw_range_run_get_values(run, widest.var);
  const int64_t others[] = {whole.low - own.low, whole.high - own.high};
  ask_to_halve(run, widest.var);
  for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
    int64_t last = widest.factor > 0 ? tw_int_floor_div(limit - 1 - others[i], widest.factor)
                                     : tw_int_floor_div(others[i] - limit, -widest.factor);
    if (last >= values.low && last < values.high)
      run->cut_after = last;
  }
  return false;
}

/* Finds whether a - b >= margin, if that is the same for all values. */
static bool compare(TwRangeRun *run, TwRangeSum a, const TwRangeSum *b, int64_t margin,
                    bool *holds) {
  if (!add_scaled(run, &a, b, -1))
    return false;
  TwRange range = tw_range_sum_bound(run, &a);
  *holds = range.low >= margin;
  return *holds || range.high < margin || ask_to_part(run, &a, margin);
}

/* (16 * a + b) / 16 is a + b / 16, which is a sum while b / 16 has one value. */
static bool divide(TwRangeRun *run, const TwRangeSum *sum, int64_t divisor, bool wants_rest,
                   TwRangeSum *result) {
  TwRangeSum quotient = {0}, rest = {.constant = sum->constant};
  for (int i = 0; i < sum->count; i++) {
    TwRangeTerm term = sum->terms[i];
    if (term.factor % divisor == 0)
      quotient.terms[quotient.count++] = (TwRangeTerm){term.var, term.factor / divisor};
    else
      rest.terms[rest.count++] = term;
  }
  TwRange range = tw_range_sum_bound(run, &rest);
  int64_t low = tw_int_floor_div(range.low, divisor), high = tw_int_floor_div(range.high, divisor);
  if (low < high)
    return ask_to_part(run, &rest, (low + (high - low + 1) / 2) * divisor);
  quotient.constant = low;
  rest.constant -= low * divisor;
  *result = wants_rest ? rest : quotient;
  return true;
}

/* For what has no rule of its own: it must have one value. */
static bool evaluate_constant(TwRangeRun *run, const TwExpr *expr, TwRangeSum *result) {
  TwRange range = tw_expr_get_range(expr, run->vars);
  *result = (TwRangeSum){.constant = range.low};
  if (range.low == range.high)
    return true;
  run->cut_var = TW_NO_CUT;
  for (int i = 0; !tw_expr_has_op(expr, TW_OPS_MEMORY) && i < run->vars.count; i++)
    if (tw_range_count(tw_range_run_get_values(run, i)) > 1 &&
        tw_expr_uses_var(expr, run->vars.at[i].var))
      return ask_to_halve(run, i);
  return false;
}

static bool evaluate_binary(TwRangeRun *run, const TwExpr *expr, TwRangeSum *result) {
  TwRangeSum a, b;
  if (!tw_range_sum_find(run, expr->args.at[0], &a) ||
      !tw_range_sum_find(run, expr->args.at[1], &b))
    return false;
  TwOp op = expr->op;
  bool holds = false;
  *result = (TwRangeSum){0};
  if (op == TW_OP_ADD || op == TW_OP_SUB) {
    *result = a;
    return add_scaled(run, result, &b, op == TW_OP_ADD ? 1 : -1);
  }
  if (op == TW_OP_MUL && (a.count == 0 || b.count == 0))
    return add_scaled(run, result, a.count > 0 ? &a : &b, a.count > 0 ? b.constant : a.constant);
  if ((op == TW_OP_DIV || op == TW_OP_MOD) && b.count == 0 && b.constant > 0)
    return divide(run, &a, b.constant, op == TW_OP_MOD, result);
  if (!tw_op_is(op, TW_OPS_EXTREME | TW_OPS_ORDER))
    return evaluate_constant(run, expr, result);
  if (!compare(run, a, &b, op == TW_OP_GT || op == TW_OP_LE, &holds))
    return false;
  if (tw_op_is(op, TW_OPS_EXTREME))
    *result = holds == (op == TW_OP_MAX) ? a : b;
  else
    result->constant = holds == (op == TW_OP_GT || op == TW_OP_GE);
  return true;
}

bool tw_range_sum_find(TwRangeRun *run, const TwExpr *expr, TwRangeSum *result) {
  const TwExpr *const *args = expr->args.at;
  for (int i = run->vars.count - 1; expr->op == TW_OP_VAR && i >= 0; i--) {
    if (run->vars.at[i].var == expr->var && tw_range_count(tw_range_run_get_values(run, i)) > 1) {
      *result = (TwRangeSum){0, 1, {{i, 1}}};
      return true;
    }
  }
  if (expr->op == TW_OP_SELECT)
    return tw_range_sum_find(run, args[0], result) &&
           tw_range_sum_find(run, args[result->constant ? 1 : 2], result);
  if (expr->op == TW_OP_AND || expr->op == TW_OP_OR)
    return tw_range_sum_find(run, args[0], result) &&
           (result->constant == (expr->op == TW_OP_OR) || tw_range_sum_find(run, args[1], result));
  bool is_on_indices = expr->op != TW_OP_LOAD && expr->args.count == 2 && args[0]->type == TW_INDEX;
  return is_on_indices ? evaluate_binary(run, expr, result) : evaluate_constant(run, expr, result);
}
