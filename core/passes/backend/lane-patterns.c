/* The offsets are evaluated with a symbolic base and a constant for each lane. A division needs to
 * know the remainder of its base. Over four lanes from 4 * i + 1, x / 2 is 2 * i + {0 1 1 2}; from
 * n it is n / 2 + {0 0 1 1} if n is even, and n / 2 + {0 1 1 2} if not. */
#include "core/passes/backend/lane-patterns.h"

#include "core/analysis/linear.h"

enum { MOST_PHASES = 8, LARGEST_CONSTANT = 1 << 24 };

typedef struct {
  TwArena *arena;
  int lanes;
  const TwExpr *dividend; /* whose remainder is supposed; NULL until one is needed */
  int64_t divisor;
  int64_t spacing; /* of the remainders that it can have */
  int64_t remainder;
} PhaseGuess;

static bool is_uniform(const PhaseGuess *guess, const TwLanePattern *pattern) {
  for (int i = 1; i < guess->lanes; i++)
    if (pattern->distances[i] != pattern->distances[0])
      return false;
  return true;
}

static bool is_small(int64_t value) {
  return value >= -LARGEST_CONSTANT && value <= LARGEST_CONSTANT;
}

static const TwExpr *get_first(const PhaseGuess *guess, const TwLanePattern *pattern) {
  return tw_offset(guess->arena, pattern->base, pattern->distances[0]);
}

static bool is_constant(const PhaseGuess *guess, const TwLanePattern *pattern, int64_t *value) {
  return is_uniform(guess, pattern) && tw_expr_is_int(get_first(guess, pattern), value) &&
         is_small(*value);
}

static bool suppose_remainder(PhaseGuess *guess, TwLinear rest, int64_t divisor) {
  const TwExpr *dividend = tw_linear_to_expr(guess->arena, rest);
  if (guess->dividend)
    return guess->divisor == divisor && tw_expr_equal(guess->dividend, dividend);
  guess->dividend = dividend;
  guess->divisor = guess->spacing = divisor;
  for (int i = 0; i < rest.terms.count; i++)
    guess->spacing = tw_int_gcd(guess->spacing, rest.terms.at[i].factor);
  return divisor / guess->spacing <= MOST_PHASES;
}

static bool divide(PhaseGuess *guess, TwLanePattern *pattern, int64_t divisor, bool is_quotient) {
  TwArena *arena = guess->arena;
  TwLinear base = tw_linear_from_expr(arena, pattern->base), whole = {0}, rest = {0};
  for (int i = 0; i < base.terms.count; i++) {
    TwTerm term = base.terms.at[i];
    if (term.factor % divisor == 0)
      tw_append(arena, &whole.terms, (TwTerm){term.atom, term.factor / divisor});
    else
      tw_append(arena, &rest.terms, term);
  }
  if (!is_small(base.constant) || (rest.terms.count && !suppose_remainder(guess, rest, divisor)))
    return false;
  pattern->base = is_quotient ? tw_linear_to_expr(arena, whole) : tw_int(arena, 0);
  if (is_quotient && rest.terms.count)
    pattern->base = tw_add(arena, pattern->base, tw_floor_div(arena, guess->dividend, divisor));
  int64_t start = base.constant + (rest.terms.count ? guess->remainder : 0);
  for (int i = 0; i < guess->lanes; i++) {
    int64_t value = start + pattern->distances[i], quotient = tw_int_floor_div(value, divisor);
    pattern->distances[i] = is_quotient ? quotient : value - quotient * divisor;
  }
  return true;
}

static bool multiply(PhaseGuess *guess, TwLanePattern *a, const TwLanePattern *b) {
  int64_t factor = 0;
  if (is_uniform(guess, a) && is_uniform(guess, b)) {
    *a = (TwLanePattern){.base = tw_mul(guess->arena, get_first(guess, a), get_first(guess, b))};
    return true;
  }
  if (is_constant(guess, a, &factor))
    *a = *b;
  else if (!is_constant(guess, b, &factor))
    return false;
  a->base = tw_scale(guess->arena, a->base, factor);
  for (int i = 0; i < guess->lanes; i++)
    a->distances[i] *= factor;
  return true;
}

/* Only if the bases are a constant apart, as in min(x % 4, 2), is each lane's choice known. */
static bool choose(PhaseGuess *guess, TwOp op, TwLanePattern *a, const TwLanePattern *b) {
  int64_t gap = 0;
  if (is_uniform(guess, a) && is_uniform(guess, b)) {
    *a = (TwLanePattern){.base =
                             tw_binary(guess->arena, op, get_first(guess, a), get_first(guess, b))};
    return true;
  }
  if (!tw_linear_difference(guess->arena, b->base, a->base, &gap) || !is_small(gap))
    return false;
  for (int i = 0; i < guess->lanes; i++)
    if ((b->distances[i] + gap < a->distances[i]) == (op == TW_OP_MIN))
      a->distances[i] = b->distances[i] + gap;
  return true;
}

static bool combine(PhaseGuess *guess, const TwExpr *expr, TwLanePattern *a,
                    const TwLanePattern *b) {
  if (expr->op == TW_OP_MUL)
    return multiply(guess, a, b);
  if (tw_op_is(expr->op, TW_OPS_EXTREME))
    return choose(guess, expr->op, a, b);
  int64_t divisor = 0;
  if (tw_op_is(expr->op, TW_OPS_DIVISION))
    return is_constant(guess, b, &divisor) && divisor > 0 &&
           divide(guess, a, divisor, tw_is_quotient(expr));
  bool adds = expr->op == TW_OP_ADD;
  a->base = (adds ? tw_add : tw_sub)(guess->arena, a->base, b->base);
  for (int i = 0; i < guess->lanes; i++)
    a->distances[i] += adds ? b->distances[i] : -b->distances[i];
  return true;
}

static bool evaluate(PhaseGuess *guess, const TwExpr *expr, TwLanePattern *pattern) {
  const TwExpr *const *args = expr->args.at;
  if (tw_op_is(expr->op, TW_OPS_LANES)) {
    int64_t step = 0;
    if (expr->op == TW_OP_RAMP && !(tw_expr_is_int(args[1], &step) && is_small(step)))
      return false;
    pattern->base = args[0];
    for (int i = 0; i < guess->lanes; i++)
      pattern->distances[i] = i * step;
    return true;
  }
  if (!tw_op_is(expr->op, TW_OPS_ARITHMETIC | TW_OPS_DIVISION | TW_OPS_EXTREME))
    return false;
  TwLanePattern last = {0};
  *pattern = (TwLanePattern){.base = tw_int(guess->arena, 0)};
  if ((expr->op != TW_OP_NEG && !evaluate(guess, args[0], pattern)) ||
      !evaluate(guess, args[expr->args.count - 1], &last) || !combine(guess, expr, pattern, &last))
    return false;
  for (int i = 0; i < guess->lanes; i++)
    if (!is_small(pattern->distances[i]))
      return false;
  return true;
}

TwLanePatterns tw_find_lane_patterns(TwArena *arena, const TwExpr *offsets) {
  PhaseGuess guess = {arena, offsets->lanes, .divisor = 1, .spacing = 1};
  TwLanePatterns patterns = {0};
  for (; guess.remainder < guess.divisor; guess.remainder += guess.spacing) {
    TwLanePattern pattern = {0};
    if (!evaluate(&guess, offsets, &pattern))
      return (TwLanePatterns){0};
    if (guess.remainder + guess.spacing < guess.divisor)
      pattern.when =
          tw_binary(arena, TW_OP_EQ,
                    tw_binary(arena, TW_OP_MOD, guess.dividend, tw_int(arena, guess.divisor)),
                    tw_int(arena, guess.remainder));
    tw_append(arena, &patterns, pattern);
  }
  return patterns;
}
