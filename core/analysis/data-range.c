/* Interval arithmetic whose ends are indices. A load lies in its type, within what is assumed of
 * it or between the extremes of its table, so y + clamp(i64(shift[y]), 0, 4) lies in [y, y + 4].
 * Integers other than indices wrap. So an operation has bounds only if its operands have both of
 * theirs and its result surely fits, while a minimum or a maximum needs just one. */
#include "core/analysis/data-range.h"

#include "core/analysis/facts-private.h"
#include "core/ir/assumed.h"
#include "core/ir/equal.h"
#include "core/ir/walk.h"

#include <math.h>

/* Constants stay below this, and factors below the next, so that no end overflows. */
static const int64_t LARGEST_END = INT64_C(1) << 40;
enum { LARGEST_FACTOR = 1 << 12 };

typedef struct {
  double low, high;
} FloatRange;

static const TwInterval UNBOUNDED = {NULL, NULL};

static bool is_bounded(TwInterval range) {
  return range.low && range.high;
}

static TwInterval between(TwArena *arena, double low, double high) {
  return (TwInterval){fabs(low) < (double)LARGEST_END ? tw_int(arena, (int64_t)low) : NULL,
                      fabs(high) < (double)LARGEST_END ? tw_int(arena, (int64_t)high) : NULL};
}

static double to_double(TwType type, TwValue value) {
  return tw_value_cast(type, TW_F64, value).f;
}

static TwInterval bound_type(TwArena *arena, TwType type) {
  TwInterval range =
      between(arena, to_double(type, tw_type_lowest(type)), to_double(type, tw_type_highest(type)));
  return is_bounded(range) ? range : UNBOUNDED;
}

static TwInterval bound_table(TwArena *arena, const TwTensor *table) {
  double low = INFINITY;
  double high = -INFINITY;
  for (int64_t i = 0, count = tw_table_count(table); i < count; i++) {
    double value = to_double(table->type, tw_value_load(table->type, table->data, i));
    low = fmin(low, value);
    high = fmax(high, value);
  }
  return between(arena, low, high);
}

static FloatRange join_floats(FloatRange a, FloatRange b) {
  return (FloatRange){fmin(a.low, b.low), fmax(a.high, b.high)};
}

/* The values that are not NaN. Of a NaN and a number, min and max may give the number. */
static FloatRange bound_float(const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_CONST && !isnan(expr->value.f))
    return (FloatRange){expr->value.f, expr->value.f};
  if (tw_op_is(expr->op, TW_OPS_ROUNDING)) {
    FloatRange range = bound_float(args[0]);
    return (FloatRange){
        tw_op_apply(expr->op, expr->type, (TwValue){.f = range.low}, (TwValue){0}).f,
        tw_op_apply(expr->op, expr->type, (TwValue){.f = range.high}, (TwValue){0}).f};
  }
  if (!tw_op_is(expr->op, TW_OPS_EXTREME))
    return (FloatRange){-INFINITY, INFINITY};
  FloatRange a = bound_float(args[0]);
  FloatRange b = bound_float(args[1]);
  double (*pick)(double, double) = expr->op == TW_OP_MIN ? fmin : fmax;
  FloatRange range = {pick(a.low, b.low), pick(a.high, b.high)};
  if (args[0]->op != TW_OP_CONST || isnan(args[0]->value.f))
    range = join_floats(range, b);
  return args[1]->op != TW_OP_CONST || isnan(args[1]->value.f) ? join_floats(range, a) : range;
}

static TwInterval bound_truncation(TwArena *arena, const TwExpr *cast) {
  FloatRange range = join_floats(bound_float(cast->args.at[0]), (FloatRange){0, 0}); /* for NaN */
  return between(arena, trunc(range.low), trunc(range.high));
}

static bool is_far(const TwExpr *end) {
  return end->op == TW_OP_CONST && (end->value.i >= G_MAXINT16 || end->value.i <= G_MININT16);
}

/* The lower or higher of two ends. If `needs_both` is false, one of them will do. */
static const TwExpr *pick_end(TwArena *arena, const TwExpr *a, const TwExpr *b, bool is_higher,
                              bool needs_both) {
  if (!a || !b)
    return needs_both ? NULL : a ? a : b;
  /* The limit of a type says next to nothing, and would only lengthen the other end. */
  if (!needs_both && is_far(a) != is_far(b) && (is_far(a) ? b : a)->op != TW_OP_CONST)
    return is_far(a) ? b : a;
  return (is_higher ? tw_max : tw_min)(arena, a, b);
}

static TwInterval bound_choice(TwFacts *facts, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *const *choices = expr->args.at + (expr->op == TW_OP_SELECT);
  TwInterval a = tw_bound_over_data(facts, choices[0]);
  TwInterval b = tw_bound_over_data(facts, choices[1]);
  bool is_max = expr->op == TW_OP_MAX;
  bool is_min = expr->op == TW_OP_MIN;
  return (TwInterval){pick_end(arena, a.low, b.low, is_max, !is_max),
                      pick_end(arena, a.high, b.high, !is_min, !is_min)};
}

static TwInterval scale(TwArena *arena, TwInterval range, int64_t factor) {
  if (!is_bounded(range) || factor > LARGEST_FACTOR || factor < -LARGEST_FACTOR)
    return UNBOUNDED;
  return (TwInterval){tw_scale(arena, factor < 0 ? range.high : range.low, factor),
                      tw_scale(arena, factor < 0 ? range.low : range.high, factor)};
}

static bool is_point(TwInterval range, int64_t *value) {
  return is_bounded(range) && tw_expr_is_int(range.low, value) &&
         tw_expr_equals_int(range.high, *value);
}

/* Before it wraps. */
static TwInterval bound_binary(TwFacts *facts, TwOp op, TwInterval a, TwInterval b) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *zero = tw_int(arena, 0);
  int64_t constant = 0;
  if (op == TW_OP_MOD && is_bounded(b) && tw_facts_prove_le(facts, tw_int(arena, 1), b.low))
    return (TwInterval){zero, tw_offset(arena, b.high, -1)};
  if (op == TW_OP_BIT_AND && is_point(b, &constant) && constant >= 0)
    return (TwInterval){zero, b.high};
  if (!is_bounded(a) || !is_bounded(b))
    return UNBOUNDED;
  if (op == TW_OP_ADD)
    return (TwInterval){tw_add(arena, a.low, b.low), tw_add(arena, a.high, b.high)};
  if (op == TW_OP_SUB)
    return (TwInterval){tw_sub(arena, a.low, b.high), tw_sub(arena, a.high, b.low)};
  if (op == TW_OP_MUL && is_point(a, &constant))
    return scale(arena, b, constant);
  if (!is_point(b, &constant))
    return UNBOUNDED;
  if (op == TW_OP_MUL)
    return scale(arena, a, constant);
  int64_t divisor = op == TW_OP_DIV                                    ? constant
                    : op == TW_OP_SHR && constant >= 0 && constant < 8 ? INT64_C(1) << constant
                                                                       : 0;
  if (divisor <= 0)
    return UNBOUNDED;
  return (TwInterval){tw_floor_div(arena, a.low, divisor), tw_floor_div(arena, a.high, divisor)};
}

static TwInterval bound_operation(TwFacts *facts, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *const *args = expr->args.at;
  if (tw_type_is_float(args[0]->type))
    return expr->op == TW_OP_CAST ? bound_truncation(arena, expr) : UNBOUNDED;
  TwInterval a = tw_bound_over_data(facts, args[0]);
  if (expr->op == TW_OP_CAST)
    return args[0]->type == TW_U64 && !is_bounded(a) ? UNBOUNDED : a;
  if (expr->op == TW_OP_POPCOUNT)
    return between(arena, 0, tw_types[expr->type].bits);
  if (expr->op == TW_OP_NEG)
    return scale(arena, a, -1);
  if (expr->op == TW_OP_ABS && is_bounded(a))
    return (TwInterval){tw_int(arena, 0), tw_max(arena, tw_scale(arena, a.low, -1), a.high)};
  if (expr->args.count != 2)
    return UNBOUNDED;
  return bound_binary(facts, expr->op, a, tw_bound_over_data(facts, args[1]));
}

static bool is_tame(const TwExpr *end) {
  for (int i = 0; end && i < end->args.count; i++)
    if (!is_tame(end->args.at[i]))
      return false;
  return !end || end->op != TW_OP_CONST ||
         (end->value.i < LARGEST_END && end->value.i > -LARGEST_END);
}

static bool fits(TwFacts *facts, TwInterval range, TwType type) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (!is_tame(range.low) || !is_tame(range.high))
    return false;
  if (type == TW_INDEX || type == TW_I64)
    return true;
  TwInterval room =
      type == TW_U64 ? (TwInterval){tw_int(arena, 0), range.high} : bound_type(arena, type);
  return is_bounded(range) && tw_facts_prove_le(facts, room.low, range.low) &&
         tw_facts_prove_le(facts, range.high, room.high);
}

void tw_facts_assume_data(TwFacts *facts, TwDataAssumptions assumptions) {
  facts->assumed = assumptions;
}

static bool is_datum(const TwExpr *side, const TwExpr *datum) {
  bool is_widened = side->op == TW_OP_CAST && side->type == TW_I64 && datum->type != TW_U64;
  return tw_expr_equal(is_widened ? side->args.at[0] : side, datum);
}

static bool is_made_of_constants(const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!is_made_of_constants(expr->args.at[i]))
      return false;
  return expr->op != TW_OP_LOAD && expr->op != TW_OP_VAR;
}

/* The ends that a comparison of `datum` with a constant or with sizes gives it. */
static TwInterval read_comparison(TwFacts *facts, const TwExpr *test, const TwExpr *datum) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (!tw_op_is(test->op, TW_OPS_ORDER) || tw_type_is_float(test->args.at[0]->type))
    return UNBOUNDED;
  bool is_less = test->op == TW_OP_LT || test->op == TW_OP_LE;
  int gap = test->op == TW_OP_LT || test->op == TW_OP_GT;
  const TwExpr *small = test->args.at[!is_less], *large = test->args.at[is_less];
  bool is_upper = is_datum(small, datum);
  const TwExpr *other = is_upper ? large : small;
  if (!is_made_of_constants(other) && !tw_find_cast_index(arena, other))
    return UNBOUNDED;
  TwInterval end = tw_bound_over_data(facts, other);
  if (is_bounded(end) && is_upper)
    return (TwInterval){NULL, tw_offset(arena, end.high, -gap)};
  if (is_bounded(end) && is_datum(large, datum))
    return (TwInterval){tw_offset(arena, end.low, gap), NULL};
  return UNBOUNDED;
}

static TwInterval bound_datum(TwFacts *facts, const TwExpr *datum) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwInterval range = bound_type(arena, datum->type);
  TwExprs tests = tw_operands(arena, tw_find_assumed(arena, facts->assumed, datum), TW_OP_AND);
  for (int i = 0; i < tests.count; i++) {
    TwInterval ends = read_comparison(facts, tests.at[i], datum);
    range = (TwInterval){pick_end(arena, range.low, ends.low, true, false),
                         pick_end(arena, range.high, ends.high, false, false)};
  }
  return range;
}

TwInterval tw_bound_over_data(TwFacts *facts, const TwExpr *index) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (index->type == TW_BOOL)
    return between(arena, 0, 1);
  if (tw_is_about_indices(index))
    return (TwInterval){index, index};
  if (index->op == TW_OP_CONST)
    return between(arena, to_double(index->type, index->value),
                   to_double(index->type, index->value));
  if (index->op == TW_OP_LOAD && index->tensor->data)
    return bound_table(arena, index->tensor);
  if (index->op == TW_OP_VAR || tw_op_is(index->op, TW_OPS_OPAQUE))
    return bound_datum(facts, index);
  if (tw_op_is(index->op, TW_OPS_EXTREME | TW_OPS_CHOICE))
    return bound_choice(facts, index);
  TwInterval range = bound_operation(facts, index);
  return fits(facts, range, index->type) ? range : bound_type(arena, index->type);
}

const TwExpr *tw_find_cast_index(TwArena *arena, const TwExpr *expr) {
  if (expr->type != TW_I64)
    return NULL;
  if (expr->op == TW_OP_CONST)
    return fabs((double)expr->value.i) < (double)LARGEST_END ? tw_int(arena, expr->value.i) : NULL;
  return expr->op == TW_OP_CAST && expr->args.at[0]->type == TW_INDEX ? expr->args.at[0] : NULL;
}

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  int most_nodes;
  int depth;
} Unfolding;

static const TwExpr *unfold_load(const TwExpr *expr, void *data) {
  enum { DEEPEST = 3 };
  Unfolding inner = *(const Unfolding *)data;
  TwArena *arena = inner.arena;
  if (expr->op != TW_OP_LOAD)
    return NULL;
  const TwStage *stage = tw_kernel_find_stage(inner.kernel, expr->tensor);
  if (!stage || stage->reduction_axes.count > 0 || inner.depth++ == DEEPEST ||
      tw_expr_count_nodes(stage->value, inner.most_nodes) > inner.most_nodes)
    return expr;
  TwVars axes = {0};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(arena, &axes, stage->axes.at[i].var);
  return tw_expr_rewrite(tw_expr_substitute(arena, stage->value, axes, expr->args),
                         &(TwRewriter){arena, .before_expr = unfold_load, .data = &inner});
}

const TwExpr *tw_unfold_loads(TwArena *arena, const TwKernel *kernel, const TwExpr *index,
                              int most_nodes) {
  Unfolding unfolding = {arena, kernel, .most_nodes = most_nodes};
  return tw_expr_rewrite(index,
                         &(TwRewriter){arena, .before_expr = unfold_load, .data = &unfolding});
}
