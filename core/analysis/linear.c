#include "core/analysis/linear.h"

#include "core/ir/walk.h"

/* Wraps, so that absurd input gives a wrong number for a limit to catch, and no trap. */
static int64_t multiply_add(int64_t sum, int64_t a, int64_t b) {
  return (int64_t)((uint64_t)sum + (uint64_t)a * (uint64_t)b);
}

/* `linear` must own its terms. */
static void add_term(TwArena *arena, TwLinear *linear, const TwExpr *atom, int64_t a, int64_t b) {
  for (int i = 0; i < linear->terms.count; i++) {
    if (tw_expr_equal(linear->terms.at[i].atom, atom)) {
      linear->terms.at[i].factor = multiply_add(linear->terms.at[i].factor, a, b);
      return;
    }
  }
  tw_append(arena, &linear->terms, (TwTerm){atom, multiply_add(0, a, b)});
}

static TwLinear drop_cancelled(TwLinear linear) {
  int kept = 0;
  for (int i = 0; i < linear.terms.count; i++)
    if (linear.terms.at[i].factor != 0)
      linear.terms.at[kept++] = linear.terms.at[i];
  linear.terms.count = kept;
  return linear;
}

static void collect(TwArena *arena, TwLinear *linear, const TwExpr *expr, int64_t factor) {
  const TwExpr *const *args = expr->args.at;
  int64_t value = 0;
  if (tw_expr_is_int(expr, &value)) {
    linear->constant = multiply_add(linear->constant, value, factor);
  } else if (expr->type != TW_INDEX || expr->lanes > 1) {
    add_term(arena, linear, expr, factor, 1);
  } else if (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB) {
    collect(arena, linear, args[0], factor);
    collect(arena, linear, args[1], multiply_add(0, factor, expr->op == TW_OP_ADD ? 1 : -1));
  } else if (expr->op == TW_OP_NEG) {
    collect(arena, linear, args[0], multiply_add(0, factor, -1));
  } else if (expr->op == TW_OP_MUL && tw_expr_is_int(args[0], &value)) {
    collect(arena, linear, args[1], multiply_add(0, factor, value));
  } else if (expr->op == TW_OP_MUL && tw_expr_is_int(args[1], &value)) {
    collect(arena, linear, args[0], multiply_add(0, factor, value));
  } else {
    add_term(arena, linear, expr, factor, 1);
  }
}

TwLinear tw_linear_from_expr(TwArena *arena, const TwExpr *expr) {
  TwLinear linear = {0};
  collect(arena, &linear, expr, 1);
  return drop_cancelled(linear);
}

const TwExpr *tw_linear_to_expr(TwArena *arena, TwLinear linear) {
  const TwExpr *sum = NULL;
  for (int i = 0; i < linear.terms.count; i++) {
    TwTerm term = linear.terms.at[i];
    if (term.factor < 0)
      continue;
    const TwExpr *part = term.factor == 1 ? term.atom : tw_scale(arena, term.atom, term.factor);
    sum = sum ? tw_add(arena, sum, part) : part;
  }
  if (!sum && (linear.constant != 0 || linear.terms.count == 0)) {
    sum = tw_int(arena, linear.constant);
    linear.constant = 0;
  }
  for (int i = 0; i < linear.terms.count; i++) {
    TwTerm term = linear.terms.at[i];
    if (term.factor > 0)
      continue;
    const TwExpr *part = tw_scale(arena, term.atom, multiply_add(0, term.factor, -1));
    sum = sum ? tw_sub(arena, sum, part) : tw_unary(arena, TW_OP_NEG, part);
  }
  return linear.constant ? tw_offset(arena, sum, linear.constant) : sum;
}

TwLinear tw_linear_add(TwArena *arena, TwLinear a, TwLinear b, int64_t factor) {
  a.terms = tw_list_copy(arena, a.terms);
  a.constant = multiply_add(a.constant, b.constant, factor);
  for (int i = 0; i < b.terms.count; i++)
    add_term(arena, &a, b.terms.at[i].atom, b.terms.at[i].factor, factor);
  return drop_cancelled(a);
}

TwLinear tw_linear_replace(TwArena *arena, TwLinear linear, int index, const TwExpr *value) {
  TwLinear result = {.constant = linear.constant};
  for (int i = 0; i < linear.terms.count; i++) {
    TwTerm term = linear.terms.at[i];
    if (i == index)
      collect(arena, &result, value, term.factor);
    else
      add_term(arena, &result, term.atom, term.factor, 1);
  }
  return drop_cancelled(result);
}

int64_t tw_linear_factor_of(TwLinear linear, const TwExpr *atom) {
  for (int i = 0; i < linear.terms.count; i++)
    if (tw_expr_equal(linear.terms.at[i].atom, atom))
      return linear.terms.at[i].factor;
  return 0;
}

const TwExpr *tw_linear_normalize(TwArena *arena, const TwExpr *expr) {
  if (expr->args.count == 0)
    return expr;
  return tw_linear_to_expr(arena, tw_linear_from_expr(arena, expr));
}

static TwLinear subtract(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  TwLinear linear = {0};
  collect(arena, &linear, a, 1);
  collect(arena, &linear, b, -1);
  return drop_cancelled(linear);
}

bool tw_linear_difference(TwArena *arena, const TwExpr *a, const TwExpr *b, int64_t *difference) {
  TwLinear linear = subtract(arena, a, b);
  if (linear.terms.count == 0)
    *difference = linear.constant;
  return linear.terms.count == 0;
}

bool tw_linear_isolate(TwArena *arena, const TwExpr *expr, const TwVar *var, int64_t *factor,
                       const TwExpr **rest) {
  TwLinear linear = tw_linear_from_expr(arena, expr);
  *factor = 0;
  for (int i = 0; i < linear.terms.count; i++) {
    TwTerm *term = &linear.terms.at[i];
    if (!tw_expr_uses_var(term->atom, var))
      continue;
    if (term->atom->op != TW_OP_VAR)
      return false;
    *factor = term->factor;
    term->factor = 0;
  }
  if (rest)
    *rest = tw_linear_to_expr(arena, drop_cancelled(linear));
  return true;
}

bool tw_linear_slack(TwArena *arena, const TwExpr *comparison, TwLinear *slack) {
  TwOp op = comparison->op;
  if (!tw_op_is(op, TW_OPS_ORDER) || comparison->args.at[0]->type != TW_INDEX ||
      comparison->lanes > 1)
    return false;
  bool left_is_larger = op == TW_OP_GT || op == TW_OP_GE;
  *slack =
      subtract(arena, comparison->args.at[!left_is_larger], comparison->args.at[left_is_larger]);
  slack->constant -= op == TW_OP_LT || op == TW_OP_GT;
  return true;
}

const TwExpr *tw_linear_to_condition(TwArena *arena, TwLinear slack) {
  if (slack.terms.count == 0)
    return tw_bool(arena, slack.constant >= 0);
  TwLinear small = {0};
  TwLinear large = {0};
  for (int i = 0; i < slack.terms.count; i++) {
    TwTerm term = slack.terms.at[i];
    add_term(arena, term.factor < 0 ? &small : &large, term.atom, term.factor,
             term.factor < 0 ? -1 : 1);
  }
  if (small.terms.count == 0)
    return tw_binary(arena, TW_OP_GE, tw_linear_to_expr(arena, large),
                     tw_int(arena, -slack.constant));
  bool is_strict = slack.constant == -1 || large.terms.count == 0;
  int64_t constant = slack.constant + is_strict;
  if (constant > 0 || large.terms.count == 0)
    large.constant = constant;
  else
    small.constant = -constant;
  return tw_binary(arena, is_strict ? TW_OP_LT : TW_OP_LE, tw_linear_to_expr(arena, small),
                   tw_linear_to_expr(arena, large));
}

const TwExpr *tw_require(TwArena *arena, const TwExpr *all, const TwExpr *condition) {
  TwExprs known = tw_operands(arena, all, TW_OP_AND);
  TwLinear wanted;
  TwLinear given;
  if (!condition || tw_exprs_find(known, condition) >= 0)
    return all;
  bool is_inequality = tw_linear_slack(arena, condition, &wanted);
  for (int i = 0; is_inequality && i < known.count; i++) {
    if (!tw_linear_slack(arena, known.at[i], &given) ||
        tw_linear_add(arena, wanted, given, -1).terms.count > 0)
      continue;
    known.at[i] = wanted.constant < given.constant ? condition : known.at[i];
    return tw_and_all(arena, known);
  }
  return tw_and(arena, all, condition);
}

TwLinear tw_slack_clear_quotient(TwArena *arena, TwLinear slack, const TwVar *var) {
  for (int i = 0; i < slack.terms.count; i++) {
    TwTerm term = slack.terms.at[i];
    int64_t divisor = 0;
    if (ABS(term.factor) != 1 || !tw_is_quotient(term.atom) || !tw_expr_uses_var(term.atom, var) ||
        !tw_is_division_by_constant(term.atom, &divisor) || divisor > G_MAXINT16)
      continue;
    TwLinear rest = tw_linear_replace(arena, slack, i, tw_int(arena, 0));
    TwLinear cleared = {.constant = term.factor < 0 ? divisor - 1 : 0};
    collect(arena, &cleared, term.atom->args.at[0], term.factor);
    return tw_linear_add(arena, cleared, rest, divisor);
  }
  return slack;
}

const TwExpr *tw_find_first_failure(TwArena *arena, const TwExpr *condition, const TwVar *var) {
  TwLinear slack;
  int64_t factor = 0;
  const TwExpr *room = NULL;
  if (!tw_linear_slack(arena, condition, &slack) ||
      !tw_linear_isolate(arena, tw_linear_to_expr(arena, slack), var, &factor, &room) ||
      factor >= 0)
    return NULL;
  return tw_floor_div(arena, tw_offset(arena, room, -factor), -factor);
}

static void collect_operands(TwArena *arena, TwExprs *operands, const TwExpr *expr, TwOp op) {
  if (expr->op != op) {
    tw_append(arena, operands, expr);
    return;
  }
  collect_operands(arena, operands, expr->args.at[0], op);
  collect_operands(arena, operands, expr->args.at[1], op);
}

TwExprs tw_operands(TwArena *arena, const TwExpr *expr, TwOp op) {
  TwExprs operands = {0};
  if (expr)
    collect_operands(arena, &operands, expr, op);
  return operands;
}

const TwExpr *tw_join_operands(TwArena *arena, TwExprs operands, TwOp op) {
  const TwExpr *joined = NULL;
  for (int i = 0; i < operands.count; i++)
    if (operands.at[i])
      joined = joined ? tw_binary(arena, op, joined, operands.at[i]) : operands.at[i];
  return joined;
}

const TwExpr *tw_negate(TwArena *arena, const TwExpr *condition) {
  static const TwOp opposites[] = {
      [TW_OP_EQ] = TW_OP_NE, [TW_OP_NE] = TW_OP_EQ, [TW_OP_LT] = TW_OP_GE,  [TW_OP_LE] = TW_OP_GT,
      [TW_OP_GT] = TW_OP_LE, [TW_OP_GE] = TW_OP_LT, [TW_OP_AND] = TW_OP_OR, [TW_OP_OR] = TW_OP_AND,
  };
  const TwExpr *const *args = condition->args.at;
  if (condition->op == TW_OP_CONST)
    return tw_bool(arena, !condition->value.i);
  if (condition->op == TW_OP_NOT)
    return args[0];
  if (condition->op == TW_OP_AND || condition->op == TW_OP_OR)
    return tw_binary(arena, opposites[condition->op], tw_negate(arena, args[0]),
                     tw_negate(arena, args[1]));
  if (tw_op_is_comparison(condition->op) && !tw_type_is_float(args[0]->type))
    return tw_binary(arena, opposites[condition->op], args[0], args[1]);
  return tw_unary(arena, TW_OP_NOT, condition);
}

int64_t tw_int_floor_div(int64_t a, int64_t b) {
  return tw_op_apply(TW_OP_DIV, TW_INDEX, (TwValue){.i = a}, (TwValue){.i = b}).i;
}

int64_t tw_int_gcd(int64_t a, int64_t b) {
  return b == 0 ? ABS(a) : tw_int_gcd(b, a % b);
}

const TwExpr *tw_floor_div(TwArena *arena, const TwExpr *expr, int64_t divisor) {
  int64_t value = 0;
  if (tw_expr_is_int(expr, &value))
    return tw_int(arena, tw_int_floor_div(value, divisor));
  return divisor == 1 ? expr : tw_binary(arena, TW_OP_DIV, expr, tw_int(arena, divisor));
}

const TwExpr *tw_ceil_div(TwArena *arena, const TwExpr *expr, int64_t divisor) {
  return tw_floor_div(arena, tw_linear_normalize(arena, tw_offset(arena, expr, divisor - 1)),
                      divisor);
}

bool tw_is_division_by_constant(const TwExpr *expr, int64_t *divisor) {
  return tw_op_is(expr->op, TW_OPS_DIVISION) && expr->type == TW_INDEX &&
         tw_expr_is_int(expr->args.at[1], divisor) && *divisor > 0;
}

bool tw_is_quotient(const TwExpr *expr) {
  return expr->op == TW_OP_DIV || expr->op == TW_OP_QUOT;
}

bool tw_is_division_pair(TwArena *arena, const TwExpr *quotient, const TwExpr *remainder) {
  if (!tw_is_quotient(quotient) || (remainder->op != TW_OP_MOD && remainder->op != TW_OP_REM) ||
      !tw_expr_equal(quotient->args.at[1], remainder->args.at[1]))
    return false;
  int64_t divisor = 0;
  if (!tw_is_division_by_constant(remainder, &divisor))
    return tw_expr_equal(quotient->args.at[0], remainder->args.at[0]);
  TwLinear gap = subtract(arena, quotient->args.at[0], remainder->args.at[0]);
  for (int i = 0; i < gap.terms.count; i++)
    if (gap.terms.at[i].factor % divisor != 0)
      return false;
  return gap.constant % divisor == 0;
}

bool tw_has_product_of_variables(const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (tw_has_product_of_variables(expr->args.at[i]))
      return true;
  return expr->op == TW_OP_MUL && expr->args.at[0]->op != TW_OP_CONST &&
         expr->args.at[1]->op != TW_OP_CONST;
}

bool tw_is_index_sum(const TwExpr *expr) {
  return expr->type == TW_INDEX && expr->lanes == 1 &&
         (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB);
}
