/* An i64 wraps, but sums and products that wrap are still right modulo 2^64. So they need no care
 * until something divides or compares them. There, the value's magnitude is worked out in the sizes
 * alone, and becomes a limit on the kernel's sizes. For y < rows,
 *
 *   y * H / rows      is exact if rows * H is within the limit
 *
 * What has no such bound, or is no arithmetic, gets a variable that stands in for it. A load of a
 * stage is replaced by its definition, a few stages deep. */
#include "core/proof/exact.h"

#include "core/ir/assumed.h"
#include "core/ir/equal.h"
#include "core/ir/products.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"
#include "core/ir/widening.h"
#include "core/proof/canonical.h"

#include <math.h>

enum { DEEPEST_EXPANSION = 4, MOST_EXPANDED_NODES = 100, MOST_TERMS = 32, MOST_BOUND_NODES = 200 };
enum { SIZE_BITS = 48 };

static TwExactValue translate(TwExactness *exactness, const TwExpr *integer);

static bool is_zero(const TwExpr *bound) {
  return bound && tw_expr_equals_int(bound, 0);
}

static const TwExpr *combine(TwArena *arena, TwOp op, const TwExpr *a, const TwExpr *b) {
  if (!a || !b || tw_expr_count_nodes(a, MOST_BOUND_NODES) > MOST_BOUND_NODES ||
      tw_expr_count_nodes(b, MOST_BOUND_NODES) > MOST_BOUND_NODES)
    return NULL;
  const TwExpr *whole = tw_binary(arena, op, a, b);
  if (tw_product_evaluate(whole, (TwBindings){0}) > ldexp(1, TW_PRODUCT_BITS))
    return NULL;
  return op == TW_OP_MUL ? tw_mul(arena, a, b) : tw_add(arena, a, b);
}

static const TwExpr *take_larger(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  return a && tw_expr_equal(a, b) ? a : combine(arena, TW_OP_ADD, a, b);
}

/* Either is right. A large constant is the end of a type, and says least. */
static const TwExpr *take_smaller(const TwExpr *a, const TwExpr *b) {
  if (!a || !b)
    return a ? a : b;
  return tw_product_evaluate(b, (TwBindings){0}) <= tw_product_evaluate(a, (TwBindings){0}) ? b : a;
}

static const TwExpr *get_magnitude(TwArena *arena, TwExactValue value) {
  return take_larger(arena, value.above, value.below);
}

/* Whether each factor of `small` is one of `large`. */
static bool divides(TwArena *arena, const TwExpr *small, const TwExpr *large) {
  TwExprs factors = tw_chain_operands(arena, (TwExprs){0}, small, TW_OP_MUL);
  TwExprs others = tw_chain_operands(arena, (TwExprs){0}, large, TW_OP_MUL);
  for (int i = 0; i < factors.count; i++) {
    int same = tw_exprs_find(others, factors.at[i]);
    if (same < 0)
      return false;
    others.at[same] = others.at[--others.count];
  }
  return true;
}

void tw_products_add(TwArena *arena, TwExprs *products, const TwExpr *product) {
  TwExprs kept = {0};
  for (int i = 0; i < products->count; i++) {
    if (divides(arena, product, products->at[i]))
      return;
    if (!divides(arena, products->at[i], product))
      tw_append(arena, &kept, products->at[i]);
  }
  tw_append(arena, &kept, product);
  *products = kept;
}

/* Tells whether `bound` could be kept from overflowing. */
static bool limit(TwExactness *exactness, const TwExpr *bound) {
  TwArena *arena = exactness->arena;
  TwExprs terms = bound ? tw_chain_operands(arena, (TwExprs){0}, bound, TW_OP_ADD) : (TwExprs){0};
  if (!bound || terms.count > MOST_TERMS)
    return false;
  TwBindings largest = {0};
  for (int i = 0; i < exactness->kernel->sizes.count; i++)
    tw_append(arena, &largest,
              (TwBinding){exactness->kernel->sizes.at[i], INT64_C(1) << SIZE_BITS});
  for (int i = 0; i < terms.count; i++)
    if (tw_product_evaluate(terms.at[i], largest) > ldexp(1, TW_PRODUCT_BITS))
      tw_products_add(arena, &exactness->products, terms.at[i]);
  return true;
}

static void add_fact(TwExactness *exactness, const TwExpr *fact, const TwExpr *path) {
  TwArena *arena = exactness->arena;
  fact = path ? tw_binary(arena, TW_OP_OR, tw_unary(arena, TW_OP_NOT, path), fact) : fact;
  if (tw_exprs_find(exactness->facts, fact) < 0)
    tw_append(arena, &exactness->facts, fact);
}

static void find_constant_ends(const TwExpr *integer, int64_t *low, int64_t *high) {
  *low = tw_type_lowest(integer->type).i;
  *high = integer->type == TW_U64 ? INT64_MAX : tw_type_highest(integer->type).i;
  int64_t mask = 0;
  for (int i = 0; integer->op == TW_OP_BIT_AND && i < 2; i++)
    if (tw_expr_is_int(integer->args.at[i], &mask) && mask >= 0) {
      *low = 0;
      *high = mask;
    }
  const TwTensor *table = integer->op == TW_OP_LOAD ? integer->tensor : NULL;
  int64_t count = table && table->data && table->type != TW_U64 ? tw_table_count(table) : 0;
  for (int64_t i = 0; i < count; i++) {
    int64_t value = tw_value_load(table->type, table->data, i).i;
    *low = i ? MIN(*low, value) : value;
    *high = i ? MAX(*high, value) : value;
  }
}

static bool has_float(const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (has_float(expr->args.at[i]))
      return true;
  return tw_type_is_float(expr->type);
}

static int find_stand_in(TwExactness *exactness, const TwExpr *integer) {
  TwArena *arena = exactness->arena;
  /* A stage that is computed twice may round in two ways. */
  const TwExpr *key =
      exactness->depth > 0 && has_float(integer) ? NULL : tw_canonical(arena, integer);
  for (int i = 0; key && i < exactness->stand_ins.count; i++)
    if (tw_expr_equal(exactness->stand_ins.at[i].integer, key))
      return i;
  TwExactValue value = {.index = tw_var(arena, tw_var_new(arena, "data", TW_INDEX))};
  int64_t low, high;
  find_constant_ends(integer, &low, &high);
  value.below = low >= G_MININT32 ? tw_int(arena, MAX(-low, 0)) : NULL;
  value.above = high <= G_MAXUINT32 ? tw_int(arena, MAX(high, 0)) : NULL;
  if (low > G_MININT32)
    add_fact(exactness, tw_binary(arena, TW_OP_GE, value.index, tw_int(arena, low)), NULL);
  if (high < G_MAXINT32)
    add_fact(exactness, tw_binary(arena, TW_OP_LE, value.index, tw_int(arena, high)), NULL);
  tw_append(arena, &exactness->stand_ins, (TwStandIn){key, value});
  return exactness->stand_ins.count - 1;
}

static void apply_assumed(TwExactness *exactness, const TwExpr *test, TwExactValue *value) {
  exactness->is_assuming = true;
  test = tw_exact_condition(exactness, test);
  exactness->is_assuming = false;
  /* If no value meets it, the datum is not read, so it says nothing off the path. */
  add_fact(exactness, test, exactness->path);
  TwExprs parts = tw_chain_operands(exactness->arena, (TwExprs){0}, test, TW_OP_AND);
  for (int i = 0; i < parts.count; i++) {
    const TwExpr *part = parts.at[i];
    if (!tw_op_is(part->op, TW_OPS_ORDER))
      continue;
    bool is_less = part->op == TW_OP_LT || part->op == TW_OP_LE;
    const TwExpr *small = part->args.at[!is_less], *large = part->args.at[is_less];
    if (tw_expr_equal(small, value->index))
      value->above = take_smaller(value->above, translate(exactness, large).above);
    if (tw_expr_equal(large, value->index))
      value->below = take_smaller(value->below, translate(exactness, small).below);
  }
}

static TwExactValue stand_in(TwExactness *exactness, const TwExpr *integer) {
  int position = find_stand_in(exactness, integer);
  TwExactValue value = exactness->stand_ins.at[position].value;
  const TwExpr *test =
      tw_find_assumed(exactness->arena, exactness->kernel->data_assumptions, integer);
  if (test && !exactness->is_assuming)
    apply_assumed(exactness, test, &value);
  return value;
}

/* For an operand whose true value counts. */
static TwExactValue translate_whole(TwExactness *exactness, const TwExpr *integer) {
  TwExactValue value = translate(exactness, integer);
  if (value.may_wrap && !(limit(exactness, value.above) && limit(exactness, value.below)))
    return stand_in(exactness, integer);
  value.may_wrap = false;
  return value;
}

static TwExactValue translate_variable(TwExactness *exactness, const TwExpr *variable) {
  const TwExpr *zero = tw_int(exactness->arena, 0);
  for (int i = 0; i < exactness->axes.count; i++)
    if (exactness->axes.at[i].var == variable->var)
      return (TwExactValue){variable, zero,
                            .above = translate(exactness, exactness->axes.at[i].extent).above};
  if (tw_expr_uses_any(variable, exactness->kernel->sizes))
    return (TwExactValue){variable, zero, .above = variable};
  return variable->type == TW_INDEX ? (TwExactValue){.index = variable}
                                    : stand_in(exactness, variable);
}

static bool gives_point_of_axis(const TwStage *stage) {
  if (stage->reduction_axes.count != 1 || !tw_reducer_takes_pairs(stage->reducer) ||
      stage->value->op != TW_OP_CANDIDATE)
    return false;
  const TwExpr *position = stage->value->args.at[1];
  if (position->op == TW_OP_CAST)
    position = position->args.at[0];
  return position->op == TW_OP_VAR && position->var == stage->reduction_axes.at[0].var;
}

/* The result of an argmax is a point of its axis, or 0. */
static TwExactValue translate_position(TwExactness *exactness, const TwExpr *load,
                                       const TwExpr *extent) {
  TwArena *arena = exactness->arena;
  const TwExpr *zero = tw_int(arena, 0), *index = stand_in(exactness, load).index;
  add_fact(exactness, tw_binary(arena, TW_OP_LE, zero, index), NULL);
  add_fact(exactness,
           tw_binary(arena, TW_OP_OR, tw_binary(arena, TW_OP_LT, index, extent),
                     tw_binary(arena, TW_OP_LE, index, zero)),
           NULL);
  return (TwExactValue){index, zero, .above = translate(exactness, extent).above};
}

static TwExactValue translate_load(TwExactness *exactness, const TwExpr *load) {
  const TwStage *stage = tw_kernel_find_stage(exactness->kernel, load->tensor);
  if (stage && gives_point_of_axis(stage))
    return translate_position(exactness, load, stage->reduction_axes.at[0].extent);
  if (!stage || stage->reduction_axes.count > 0 || stage->recurrence ||
      exactness->depth == DEEPEST_EXPANSION ||
      tw_expr_count_nodes(stage->value, MOST_EXPANDED_NODES) > MOST_EXPANDED_NODES)
    return stand_in(exactness, load);
  TwVars axes = {0};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(exactness->arena, &axes, stage->axes.at[i].var);
  exactness->depth++;
  TwExactValue value =
      translate(exactness, tw_expr_substitute(exactness->arena, stage->value, axes, load->args));
  exactness->depth--;
  return value;
}

static TwExactValue negate(TwArena *arena, TwExactValue a) {
  return (TwExactValue){tw_unary(arena, TW_OP_NEG, a.index), a.above, a.below, a.may_wrap};
}

static TwExactValue apply(TwArena *arena, TwOp op, TwExactValue a, TwExactValue b) {
  TwExactValue value = {.index = tw_binary(arena, op, a.index, b.index)};
  const TwExpr *zero = tw_int(arena, 0);
  switch (op) {
  case TW_OP_SUB:
  case TW_OP_ADD:
    value.below = combine(arena, TW_OP_ADD, a.below, op == TW_OP_ADD ? b.below : b.above);
    value.above = combine(arena, TW_OP_ADD, a.above, op == TW_OP_ADD ? b.above : b.below);
    return value;
  case TW_OP_MIN:
    return (TwExactValue){value.index, take_larger(arena, a.below, b.below),
                          .above = take_smaller(a.above, b.above)};
  case TW_OP_MAX:
    return (TwExactValue){value.index, take_smaller(a.below, b.below),
                          .above = take_larger(arena, a.above, b.above)};
  case TW_OP_MOD: return (TwExactValue){value.index, b.below, .above = b.above};
  default: break;
  }
  value.above = get_magnitude(arena, a);
  if (op == TW_OP_MUL)
    value.above = combine(arena, op, value.above, get_magnitude(arena, b));
  value.below = is_zero(a.below) && is_zero(b.below) ? zero : value.above;
  return value;
}

static TwExactValue translate_constant(TwArena *arena, int64_t number) {
  const TwExpr *zero = tw_int(arena, 0);
  const TwExpr *size = number == INT64_MIN ? NULL : tw_int(arena, ABS(number));
  size = combine(arena, TW_OP_ADD, size, zero);
  return (TwExactValue){tw_int(arena, number), number < 0 ? size : zero,
                        .above = number < 0 ? zero : size};
}

static TwExactValue translate_select(TwExactness *exactness, const TwExpr *select) {
  TwArena *arena = exactness->arena;
  const TwExpr *test = tw_exact_condition(exactness, select->args.at[0]), *path = exactness->path;
  TwExactValue sides[2];
  for (int i = 0; i < 2; i++) {
    exactness->path = tw_and(arena, path, i ? tw_unary(arena, TW_OP_NOT, test) : test);
    sides[i] = translate(exactness, select->args.at[1 + i]);
  }
  exactness->path = path;
  return (TwExactValue){tw_select(arena, test, sides[0].index, sides[1].index),
                        take_larger(arena, sides[0].below, sides[1].below),
                        take_larger(arena, sides[0].above, sides[1].above),
                        sides[0].may_wrap || sides[1].may_wrap};
}

static TwExactValue translate_ring(TwExactness *exactness, const TwExpr *integer) {
  TwArena *arena = exactness->arena;
  TwExactValue a = translate(exactness, integer->args.at[0]), b = a, value = negate(arena, a);
  if (integer->op != TW_OP_NEG) {
    b = translate(exactness, integer->args.at[1]);
    value = apply(arena, integer->op, a, b);
  }
  value.may_wrap = integer->type != TW_INDEX || a.may_wrap || b.may_wrap;
  if (value.may_wrap && exactness->limits_each_operation &&
      !(limit(exactness, value.above) && limit(exactness, value.below)))
    return stand_in(exactness, integer);
  return value;
}

/* Spells a shift by a constant as the arithmetic that it equals. */
static const TwExpr *respell(TwArena *arena, const TwExpr *integer) {
  const TwExpr *const *args = integer->args.at;
  int64_t count = 0;
  if (!tw_op_is(integer->op, TW_OPS_SHIFT) || integer->type != TW_I64 ||
      !tw_expr_is_int(args[1], &count) || count < 0 || count >= 32)
    return integer;
  return tw_binary(arena, integer->op == TW_OP_SHL ? TW_OP_MUL : TW_OP_DIV, args[0],
                   tw_const(arena, TW_I64, (TwValue){.i = INT64_C(1) << count}));
}

static TwExactValue translate(TwExactness *exactness, const TwExpr *integer) {
  TwArena *arena = exactness->arena;
  integer = respell(arena, integer);
  const TwExpr *const *args = integer->args.at;
  TwOp op = integer->op;
  int64_t number = 0;
  if (tw_expr_is_int(integer, &number) && (number >= 0 || integer->type != TW_U64))
    return translate_constant(arena, number);
  if (integer->type == TW_U64 || integer->type == TW_BOOL)
    return stand_in(exactness, integer);
  if (op == TW_OP_VAR)
    return translate_variable(exactness, integer);
  if (op == TW_OP_LOAD)
    return translate_load(exactness, integer);
  if (op == TW_OP_SELECT)
    return translate_select(exactness, integer);
  if (op == TW_OP_CAST && tw_type_is_wide(integer->type) && tw_type_is_integer(args[0]->type) &&
      args[0]->type != TW_U64)
    return translate(exactness, args[0]);
  if (tw_op_is(op, TW_OPS_ARITHMETIC) && tw_type_is_wide(integer->type))
    return translate_ring(exactness, integer);
  if (tw_op_is(op, TW_OPS_EXTREME) ||
      ((op == TW_OP_DIV || op == TW_OP_MOD) && tw_type_is_wide(integer->type))) {
    TwExactValue a = translate_whole(exactness, args[0]);
    TwExactValue value = apply(arena, op, a, translate_whole(exactness, args[1]));
    value.may_wrap = op == TW_OP_DIV && !value.above; /* the lowest i64, divided by -1 */
    return value;
  }
  return stand_in(exactness, integer);
}

const TwExpr *tw_exact_index(TwExactness *exactness, const TwExpr *integer) {
  return translate(exactness, integer).index;
}

const TwExpr *tw_exact_condition(TwExactness *exactness, const TwExpr *condition) {
  TwArena *arena = exactness->arena;
  const TwExpr *const *args = condition->args.at;
  TwOp op = condition->op;
  if (op == TW_OP_CONST)
    return condition;
  if (tw_op_is_comparison(op) && tw_type_is_integer(args[0]->type)) {
    const TwExpr *a = translate_whole(exactness, args[0]).index;
    return tw_binary(arena, op, a, translate_whole(exactness, args[1]).index);
  }
  if (!tw_op_is(op, TW_OPS_LOGIC))
    return tw_binary(arena, TW_OP_GT, stand_in(exactness, condition).index, tw_int(arena, 0));
  const TwExpr *a = tw_exact_condition(exactness, args[0]), *path = exactness->path;
  if (op == TW_OP_NOT)
    return tw_unary(arena, op, a);
  exactness->path = tw_and(arena, path, op == TW_OP_AND ? a : tw_unary(arena, TW_OP_NOT, a));
  const TwExpr *b = tw_exact_condition(exactness, args[1]);
  exactness->path = path;
  return tw_binary(arena, op, a, b);
}

const TwExpr *tw_restate_exactly(TwArena *arena, const TwKernel *kernel, TwAxes axes,
                                 const TwExpr *expr, TwExprs *products) {
  TwExactness exactness = {
      arena, kernel, axes, *products, .depth = DEEPEST_EXPANSION, .limits_each_operation = true};
  const TwExpr *exact = expr->type == TW_BOOL ? tw_exact_condition(&exactness, expr)
                                              : translate_whole(&exactness, expr).index;
  if (exactness.stand_ins.count > 0)
    return NULL;
  *products = exactness.products;
  return exact;
}
