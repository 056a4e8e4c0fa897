/* Bounds go up an expression from its leaves, and at each node the tests that name it narrow them.
 * Under 0 <= x < 1, x is in [0, 0.99999994], so i32(x * 256) is in [0, 255].
 *
 * A bound in terms of the sizes must mind that f32(n) rounds once n is above 2^24. The float below
 * f32(n) is still below n, so x < f32(n) gives x < n at any size. x <= f32(n) gives x <= n only
 * where n is known to be small enough. */
#include "core/proof/floats.h"

#include "core/ir/assumed.h"
#include "core/ir/equal.h"
#include "core/ir/walk.h"
#include "core/proof/canonical.h"
#include "core/proof/float-tests.h"

#include <math.h>

enum { MOST_ORDERS_FOLLOWED = 2, NODES_PER_QUESTION = 20000 };
#define LARGEST_LIMIT 0x1p40

typedef struct {
  const TwFloatContext *context;
  TwArena *arena;
  TwFloatOrders orders;
  int hops; /* from one side of an order to the other, on the way here */
  int *budget;
  const TwExpr *datum; /* the last whose assumptions were added to the orders */
} Bounder;

static TwFloatBounds bound(Bounder bounder, const TwExpr *expr);

static const TwExpr *halve(TwArena *arena, const TwExpr *halves, bool rounds_up) {
  return tw_binary(arena, TW_OP_DIV, tw_offset(arena, halves, rounds_up), tw_int(arena, 2));
}

static const TwExpr *get_halves(TwArena *arena, TwFloatBounds bounds) {
  double high = fmax(bounds.range.high, -LARGEST_LIMIT);
  if (bounds.halves || high > LARGEST_LIMIT)
    return bounds.halves;
  return tw_int(arena, (int64_t)(floor(high) + ceil(high)));
}

static const TwExpr *take_lower(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  return a && b ? tw_min(arena, a, b) : a ? a : b;
}

static const TwExpr *take_higher(TwArena *arena, TwFloatBounds a, TwFloatBounds b) {
  if (!a.halves && !b.halves)
    return NULL;
  const TwExpr *first = get_halves(arena, a), *second = get_halves(arena, b);
  return first && second ? tw_max(arena, first, second) : NULL;
}

static TwFloatBounds join(TwArena *arena, TwFloatBounds a, TwFloatBounds b) {
  return (TwFloatBounds){tw_float_span_join(a.range, b.range), take_higher(arena, a, b)};
}

/* Whether the type holds every value of `integer`, with `spare` more bits after the point. */
static bool is_exact_in(const TwFloatContext *context, TwType type, const TwExpr *integer,
                        int spare) {
  TwFloatSpan range = context->measure(integer, context->data);
  return fmax(-range.low, range.high) <= ldexp(1, tw_types[type].format.precision - spare);
}

/* The n of f32(n) as an index, or NULL. */
static const TwExpr *find_integer(TwArena *arena, const TwExpr *expr) {
  const TwExpr *operand = expr->op == TW_OP_CAST ? expr->args.at[0] : NULL;
  return operand && !tw_type_is_float(operand->type) && operand->type != TW_U64
             ? tw_cast(arena, TW_INDEX, operand)
             : NULL;
}

/* The halves of any float that is below `expr`, if that is a converted integer. */
static const TwExpr *count_halves_below(TwArena *arena, const TwExpr *expr) {
  const TwExpr *integer = find_integer(arena, expr);
  return integer ? tw_offset(arena, tw_scale(arena, integer, 2), -1) : NULL;
}

/* A half float is tested as an f32, so that is the value which a cast to another type takes. */
static const TwExpr *get_converted(TwArena *arena, const TwExpr *cast) {
  const TwExpr *operand = cast->args.at[0];
  return tw_type_is_half(operand->type) && cast->type != TW_F32 ? tw_cast(arena, TW_F32, operand)
                                                                : operand;
}

static TwFloatBounds bound_conversion(Bounder bounder, const TwExpr *cast) {
  const TwFloatContext *context = bounder.context;
  const TwExpr *operand = get_converted(bounder.arena, cast),
               *integer = find_integer(bounder.arena, cast);
  TwFloatBounds bounds = {0};
  if (tw_type_is_float(operand->type)) {
    bounds = bound(bounder, operand);
    bounds.halves = tw_type_size(operand->type) < tw_type_size(cast->type) ? bounds.halves : NULL;
  } else {
    bounds.range = context->measure(operand, context->data);
    if (integer && is_exact_in(context, cast->type, integer, 0))
      bounds.halves = tw_scale(bounder.arena, integer, 2);
  }
  bounds.range.low = tw_type_round(cast->type, bounds.range.low);
  bounds.range.high = tw_type_round(cast->type, bounds.range.high);
  return bounds;
}

/* Rounding cannot take a sum past a number that the type holds. */
static const TwExpr *add_halves(Bounder bounder, TwType type, TwFloatBounds a, TwFloatBounds b) {
  TwArena *arena = bounder.arena;
  const TwExpr *first = get_halves(arena, a), *second = get_halves(arena, b);
  if ((!a.halves && !b.halves) || !first || !second || a.range.is_rounded || b.range.is_rounded)
    return NULL;
  const TwExpr *sum = tw_add(arena, halve(arena, first, true), halve(arena, second, true));
  double constant = !a.halves ? a.range.high : !b.halves ? b.range.high : 0;
  if (ceil(constant) - constant >= 0.5 && is_exact_in(bounder.context, type, sum, 1))
    return tw_offset(arena, tw_scale(arena, sum, 2), -1);
  return is_exact_in(bounder.context, type, sum, 0) ? tw_scale(arena, sum, 2) : NULL;
}

/* A factor in [0, 1] brings a number nearer to 0, and one below 1 does so even after rounding. */
static const TwExpr *shrink_halves(TwArena *arena, TwFloatSpan factor, const TwExpr *other,
                                   const TwExpr *halves) {
  if (factor.low < 0 || factor.high > 1)
    return NULL;
  const TwExpr *below = factor.high < 1 ? count_halves_below(arena, other) : NULL;
  return below || halves ? tw_max(arena, below ? below : halves, tw_int(arena, 0)) : NULL;
}

static const TwExpr *find_halves(Bounder bounder, const TwExpr *expr, TwFloatBounds a,
                                 TwFloatBounds b) {
  TwArena *arena = bounder.arena;
  switch (expr->op) {
  case TW_OP_ADD: return add_halves(bounder, expr->type, a, b);
  case TW_OP_SUB:
    b = (TwFloatBounds){.range = tw_float_span_apply(TW_OP_NEG, expr->type, b.range, b.range)};
    return add_halves(bounder, expr->type, a, b);
  case TW_OP_MUL:
    return take_lower(arena, shrink_halves(arena, a.range, expr->args.at[1], b.halves),
                      shrink_halves(arena, b.range, expr->args.at[0], a.halves));
  case TW_OP_MAX: return take_higher(arena, a, b);
  case TW_OP_MIN:
    if (a.range.maybe_nan && b.range.maybe_nan)
      return take_higher(arena, a, b);
    return take_lower(arena, a.range.maybe_nan ? NULL : a.halves,
                      b.range.maybe_nan ? NULL : b.halves);
  default:
    return a.halves && tw_op_is(expr->op, TW_OPS_ROUNDING)
               ? tw_scale(arena, halve(arena, a.halves, expr->op != TW_OP_FLOOR), 2)
               : NULL;
  }
}

static TwFloatBounds bound_in_cases(Bounder bounder, TwGuards guards, const TwExpr *expr) {
  TwFloatCases cases = {0};
  tw_append(bounder.arena, &cases, bounder.orders);
  for (int i = 0; i < guards.count; i++)
    cases = tw_float_cases_assume(bounder.arena, cases, guards.at[i].test, guards.at[i].truth);
  TwFloatBounds all = {0};
  for (int i = 0; i < cases.count; i++) {
    bounder.orders = cases.at[i];
    TwFloatBounds one = bound(bounder, expr);
    all = i ? join(bounder.arena, all, one) : one;
  }
  return all;
}

static TwFloatBounds bound_load(Bounder bounder, const TwTensor *tensor) {
  const TwFloatBounds *known = g_hash_table_lookup(bounder.context->stages, tensor);
  if (known)
    return *known;
  TwFloatBounds bounds = {.range = tensor->data ? TW_NO_FLOAT : TW_ANY_FLOAT};
  for (int64_t i = 0, count = tensor->data ? tw_table_count(tensor) : 0; i < count; i++)
    bounds.range = tw_float_span_join(
        bounds.range, tw_float_span_of(tw_value_load(tensor->type, tensor->data, i).f));
  return bounds;
}

/* By its operation alone, whatever the tests say of `expr` itself. */
static TwFloatBounds bound_operation(Bounder bounder, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  switch (expr->op) {
  case TW_OP_CONST: return (TwFloatBounds){.range = tw_float_span_of(expr->value.f)};
  case TW_OP_BITCAST:
  case TW_OP_VAR: return (TwFloatBounds){.range = TW_ANY_FLOAT};
  case TW_OP_LOAD: return bound_load(bounder, expr->tensor);
  case TW_OP_EXTERN: return bound_operation(bounder, args[0]);
  case TW_OP_CAST: return bound_conversion(bounder, expr);
  case TW_OP_SELECT: {
    TwFloatBounds sides[2];
    for (int i = 1; i < 3; i++)
      sides[i - 1] = bound_in_cases(
          bounder, tw_guards_enter(bounder.arena, (TwGuards){0}, expr->op, args[0], i), args[i]);
    return join(bounder.arena, sides[0], sides[1]);
  }
  default: break;
  }
  TwFloatBounds a = bound(bounder, args[0]);
  TwFloatBounds b = expr->args.count > 1 ? bound(bounder, args[1]) : a;
  return (TwFloatBounds){tw_float_span_apply(expr->op, expr->type, a.range, b.range),
                         find_halves(bounder, expr, a, b)};
}

static void narrow(Bounder bounder, TwFloatOrder order, bool is_small, TwFloatBounds *bounds) {
  TwArena *arena = bounder.arena;
  TwType type = order.small->type;
  TwFloatSpan *range = &bounds->range;
  bounder.hops++;
  TwFloatBounds other = bound(bounder, is_small ? order.large : order.small);
  if (order.admits_nan && other.range.maybe_nan)
    return;
  double end = is_small ? other.range.high : other.range.low;
  if (order.is_strict)
    end = tw_float_step(type, end, is_small ? -INFINITY : INFINITY);
  if (!is_small) {
    range->low = fmax(range->low, end);
    return;
  }
  range->high = fmin(range->high, end);
  const TwExpr *halves = other.halves;
  if (order.is_strict)
    halves = halves ? tw_offset(arena, tw_scale(arena, halve(arena, halves, true), 2), -1)
                    : count_halves_below(arena, order.large);
  bounds->halves = take_lower(arena, bounds->halves, halves);
}

static bool may_be_product(const TwExpr *expr) {
  if (expr->op == TW_OP_LOAD)
    return !tw_tensor_is_given(expr->tensor);
  return expr->args.count > 0 && !tw_op_is(expr->op, TW_OPS_ROUNDING);
}

static TwFloatBounds bound(Bounder bounder, const TwExpr *expr) {
  if (--*bounder.budget < 0)
    return (TwFloatBounds){.range = TW_ANY_FLOAT};
  const TwExpr *datum = expr->op == TW_OP_CAST ? expr->args.at[0] : expr;
  TwGuard assumed = {tw_find_assumed(bounder.arena, bounder.context->assumed, datum), true};
  if (assumed.test && datum != bounder.datum) {
    bounder.datum = datum;
    assumed.test = tw_float_mark_owner(bounder.arena, assumed.test, "assume", NULL);
    return bound_in_cases(bounder, (TwGuards){.at = &assumed, .count = 1}, expr);
  }
  TwFloatBounds bounds = bound_operation(bounder, expr);
  bounds.range.maybe_nan &= !bounder.context->ignores_nan;
  for (int i = 0; expr->op != TW_OP_CONST && i < 2 * bounder.orders.count; i++) {
    TwFloatOrder order = bounder.orders.at[i / 2];
    const TwExpr *side = i % 2 ? order.small : order.large;
    if (side->op != expr->op || !tw_same_canonical(bounder.arena, side, expr))
      continue;
    bounds.range.maybe_nan &= order.admits_nan;
    bounds.range.is_rounded |= may_be_product(expr);
    if (bounder.hops < MOST_ORDERS_FOLLOWED && !tw_expr_equal(order.small, order.large))
      narrow(bounder, order, i % 2, &bounds);
  }
  if (bounds.range.low > bounds.range.high) {
    bounds.range.low = INFINITY;
    bounds.range.high = -INFINITY;
  }
  return bounds;
}

static TwFloatBounds bound_under_guards(const TwFloatContext *context, const TwExpr *expr) {
  int budget = NODES_PER_QUESTION;
  return bound_in_cases((Bounder){context, context->arena, .budget = &budget}, context->guards,
                        expr);
}

/* In any order, a sum of n terms is off by less than n half-steps of the sum of their sizes. */
static TwFloatSpan add_up(TwType type, TwFloatSpan term, double count) {
  double error = (count + 2) * tw_types[type].format.epsilon;
  double size = count * fmax(-term.low, term.high) * (1 + error);
  if (!(error < 0.5 && size < tw_types[type].format.greatest))
    return TW_ANY_FLOAT;
  return (TwFloatSpan){term.low < 0 ? tw_type_round(type, -size) : 0,
                       term.high > 0 ? tw_type_round(type, size) : 0, .maybe_nan = term.maybe_nan,
                       .is_rounded = true};
}

TwFloatBounds tw_float_bound_stage(const TwFloatContext *context, const TwStage *stage,
                                   TwFloatSpan counts) {
  TwType type = stage->tensor->type;
  TwFloatBounds bounds = bound_under_guards(context, stage->value);
  for (int i = 0; bounds.halves && i < stage->axes.count; i++)
    if (tw_expr_uses_var(bounds.halves, stage->axes.at[i].var))
      bounds.halves = NULL;
  if (bounds.halves && (tw_expr_needs_data(bounds.halves) || stage->reduction_axes.count > 0))
    bounds.halves = NULL;
  if (stage->reduction_axes.count == 0)
    return bounds;
  if (!tw_op_is(stage->reducer, TW_OPS_EXTREME))
    bounds.range =
        stage->reducer == TW_OP_ADD ? add_up(type, bounds.range, counts.high) : TW_ANY_FLOAT;
  else if (counts.low < 1 || bounds.range.maybe_nan)
    bounds.range = tw_float_span_join(
        bounds.range, tw_float_span_of(tw_reducer_identity(stage->reducer, type).f));
  return bounds;
}

const TwExpr *tw_float_bound_cast(const TwFloatContext *context, const TwExpr *cast) {
  TwArena *arena = context->arena;
  const TwExpr *operand = get_converted(arena, cast);
  TwFloatBounds bounds = bound_under_guards(context, operand);
  TwFloatSpan range = bounds.range;
  if (range.maybe_nan)
    range = tw_float_span_join(range, tw_float_span_of(0));
  if (range.low > range.high)
    return tw_bool(arena, false);
  const TwExpr *ends[2];
  for (int i = 0; i < 2; i++)
    ends[i] = tw_const(
        arena, cast->type,
        tw_value_cast(operand->type, cast->type, (TwValue){.f = i ? range.high : range.low}));
  const TwExpr *condition = tw_and(arena, tw_binary(arena, TW_OP_LE, ends[0], cast),
                                   tw_binary(arena, TW_OP_LE, cast, ends[1]));
  if (!bounds.halves)
    return condition;
  const TwExpr *most = halve(arena, bounds.halves, false);
  if (range.maybe_nan || range.low < 0)
    most = tw_max(arena, most, tw_int(arena, 0));
  return tw_and(arena, condition, tw_binary(arena, TW_OP_LE, tw_cast(arena, TW_INDEX, cast), most));
}

typedef struct {
  TwArena *arena;
  const char *owner;
  GHashTable *unsteady;
} Marker;

static const TwExpr *mark(const TwExpr *expr, void *data) {
  const Marker *marker = data;
  bool is_free = expr->op == TW_OP_ADD || expr->op == TW_OP_SUB ||
                 tw_op_is(expr->op, TW_OPS_APPROXIMATE | TW_OPS_EXTREME);
  return (is_free && tw_type_is_float(expr->type)) ||
                 (expr->op == TW_OP_LOAD && marker->unsteady &&
                  g_hash_table_contains(marker->unsteady, expr->tensor))
             ? tw_extern(marker->arena, expr->type, marker->owner, TW_EXPRS(expr))
             : expr;
}

const TwExpr *tw_float_mark_owner(TwArena *arena, const TwExpr *expr, const char *owner,
                                  GHashTable *unsteady) {
  Marker marker = {arena, owner, unsteady};
  return tw_expr_rewrite(expr, &(TwRewriter){arena, .after_expr = mark, .data = &marker});
}
