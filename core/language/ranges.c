/* Every axis of the IR runs from 0 to an extent in the sizes alone. So a bounded axis gets its hull
 * as that extent, which is the most that its high bound can be, and its bounds become conditions:
 *
 *   written                            axis     conditions               j stands for
 *   i + 1 <= j < n                     j < n    i + 1 <= j               j
 *   i <= j < i + 3                     j < 3                             i + j
 *   -i <= j <= i                       j < 2n   j < 2 * i + 1            j - i
 *   start[i] <= j < start[i + 1]       j < Z    j_low <= j, j < j_high   j
 *
 * An axis keeps its numbers where it can, since the rows of a tile then take the same term at the
 * same time. It counts from its low bound if its length is fixed, or if that may be negative.
 *
 * The part of a bound that comes from data gets a variable, a TwDataEnd, so that conditions are
 * about indices alone. Its value is clamped where it could overflow the arithmetic of loops. */
#include "core/language/ranges.h"

#include "core/analysis/data-range.h"
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/domain.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"

enum { MOST_UNFOLDED_NODES = 60, TYPICAL_LENGTH = 16 };

typedef struct {
  const TwKernelScope *scope;
  TwArena *arena;
  TwFacts *facts; /* of the axes around */
  TwAxes around;  /* innermost first */
  bool has_rows;  /* both bounds load from one tensor, as from the starts of rows */
} Ranger;

/* One bound: `value + offset`. */
typedef struct {
  const TwExpr *value;
  int offset;
} Bound;

static bool keeps_value(const TwExpr *cast) {
  TwType from = cast->args.at[0]->type, to = cast->type;
  if (from == TW_INDEX)
    return to == TW_I64;
  return tw_type_is_integer(from) && tw_type_is_integer(to) &&
         (from == TW_I64 ? to == TW_INDEX
                         : tw_type_size(from) < tw_type_size(to) &&
                               tw_type_lowest(to).i <= tw_type_lowest(from).i);
}

static const TwExpr *strip_casts(const TwExpr *expr) {
  while (expr->op == TW_OP_CAST && keeps_value(expr))
    expr = expr->args.at[0];
  return expr;
}

/* The index that an integer equals, or NULL if it comes from data. */
static const TwExpr *find_index(TwArena *arena, const TwExpr *expr) {
  expr = strip_casts(expr);
  if (expr->op == TW_OP_CONST && tw_type_is_integer(expr->type) && expr->type != TW_INDEX)
    return tw_find_cast_index(arena, tw_cast_folded(arena, TW_I64, expr));
  return expr->type == TW_INDEX && tw_is_about_indices(expr) ? expr : NULL;
}

/* The least and the most that an index can be, in the sizes alone. Either may be NULL. */
static TwInterval find_hull(Ranger *ranger, const TwExpr *index) {
  TwArena *arena = ranger->arena;
  index = tw_unfold_loads(arena, ranger->scope->kernel, index, MOST_UNFOLDED_NODES);
  TwInterval hull = tw_bound_over_data(ranger->facts, index);
  for (int i = 0; i < ranger->around.count; i++) {
    TwAxis axis = ranger->around.at[i];
    TwInterval range = tw_interval_below(arena, axis.extent);
    hull = (TwInterval){tw_bound_over(ranger->facts, hull.low, axis.var, range, false),
                        tw_bound_over(ranger->facts, hull.high, axis.var, range, true)};
  }
  return hull;
}

static bool is_hemmed_in(Ranger *ranger, const TwExpr *index) {
  TwInterval hull = find_hull(ranger, index);
  return hull.low && hull.high;
}

/* Moves the conversion inwards, through all that it cannot change, so that the indices show. */
static const TwExpr *to_index(Ranger *ranger, const TwExpr *integer) {
  TwArena *arena = ranger->arena;
  const TwExpr *index = find_index(arena, integer), *expr = strip_casts(integer);
  if (index)
    return index;
  bool is_sum = expr->type == TW_I64 && (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB);
  if (is_sum || (tw_op_is(expr->op, TW_OPS_EXTREME) && expr->type != TW_U64)) {
    const TwExpr *a = to_index(ranger, expr->args.at[0]), *b = to_index(ranger, expr->args.at[1]);
    if (!is_sum || (is_hemmed_in(ranger, a) && is_hemmed_in(ranger, b)))
      return tw_binary(arena, expr->op, a, b);
  }
  return tw_cast(arena, TW_INDEX, expr);
}

static bool is_natural(const Ranger *ranger, const TwExpr *least, int offset) {
  return least && tw_facts_prove_le(ranger->facts, tw_int(ranger->arena, -offset), least);
}

static bool is_in_sizes(const Ranger *ranger, const TwExpr *index) {
  for (int i = 0; i < ranger->around.count; i++)
    if (tw_expr_uses_var(index, ranger->around.at[i].var))
      return false;
  return tw_is_about_indices(index);
}

/* A bound that uses earlier reduction axes is 0 outside their range, so it may be loaded anywhere.
 */
static const TwExpr *make_total(TwArena *arena, const TwStage *stage, const TwExpr *value) {
  const TwExpr *taken = tw_stage_write_out_ends(arena, stage, tw_and_all(arena, stage->conditions));
  const TwExpr *inside = NULL;
  bool is_dependent = false;
  for (int i = 0; i < stage->reduction_axes.count; i++) {
    TwAxis axis = stage->reduction_axes.at[i];
    is_dependent |= tw_expr_uses_var(value, axis.var);
    if (tw_expr_uses_var(value, axis.var) || tw_expr_uses_var(taken, axis.var))
      inside =
          tw_and(arena, inside, tw_binary(arena, TW_OP_LT, tw_var(arena, axis.var), axis.extent));
  }
  return is_dependent ? tw_select(arena, tw_and(arena, inside, taken), value, tw_int(arena, 0))
                      : value;
}

static const TwExpr *find_typical(const Ranger *ranger, TwAxis axis, bool is_low) {
  TwArena *arena = ranger->arena;
  if (tw_extent_is_endless(axis.extent))
    return tw_int(arena, is_low ? 0 : TYPICAL_LENGTH);
  return ranger->has_rows ? axis.extent
         : is_low         ? tw_int(arena, 0)
                          : tw_ceil_div(arena, axis.extent, 2);
}

/* As start[i] and start[i + 1] are, and range[i, 0] and range[i, 1] are not. */
static bool are_row_starts(TwArena *arena, const TwExpr *low, const TwExpr *high) {
  TwExprs lows = tw_expr_list_loads(arena, low), highs = tw_expr_list_loads(arena, high);
  if (lows.count == 0 || highs.count == 0)
    return false;
  const TwExpr *first = lows.at[lows.count - 1], *next = highs.at[highs.count - 1];
  return first->tensor == next->tensor && first->args.count > 0 &&
         first->args.at[first->args.count - 1]->op != TW_OP_CONST && !tw_expr_equal(first, next);
}

/* Clamping a bound to the hull changes no range. */
static const TwExpr *name_data(Ranger *ranger, Bound bound, TwAxis axis, bool is_low,
                               TwStage *stage) {
  TwArena *arena = ranger->arena;
  TwInterval hull = find_hull(ranger, bound.value);
  const TwExpr *value = hull.high ? bound.value : tw_min(arena, bound.value, axis.extent);
  value = tw_offset(arena, value, bound.offset);
  if (!is_natural(ranger, hull.low, bound.offset))
    value = tw_max(arena, value, tw_int(arena, 0));
  TwVar *var = tw_new(arena, TwVar);
  *var = (TwVar){tw_arena_printf(arena, "%s_%s", axis.var->name, is_low ? "low" : "high"),
                 TW_INDEX,
                 1,
                 .is_data_end = true,
                 .typical = find_typical(ranger, axis, is_low),
                 .starts_row = ranger->has_rows && !tw_extent_is_endless(axis.extent)};
  /* The conditions so far may be the axis's own, which say nothing of where it may be loaded. */
  TwStage earlier = *stage;
  while (earlier.conditions.count > 0 &&
         tw_expr_uses_var(earlier.conditions.at[earlier.conditions.count - 1], axis.var))
    earlier.conditions.count--;
  tw_append(arena, &stage->data_ends, (TwDataEnd){var, make_total(arena, &earlier, value)});
  return tw_var(arena, var);
}

static void add_condition(TwArena *arena, const TwExpr *bound, TwAxis axis, bool is_low,
                          TwStage *stage) {
  const TwExpr *var = tw_var(arena, axis.var);
  tw_append(arena, &stage->conditions,
            is_low ? tw_binary(arena, TW_OP_LE, bound, var)
                   : tw_binary(arena, TW_OP_LT, var, bound));
}

/* Each operand of min(i + 1, length[b]) is a condition of its own, unless the hull ensures it. */
static void add_conditions(Ranger *ranger, Bound bound, TwAxis axis, bool is_low, TwStage *stage) {
  TwArena *arena = ranger->arena;
  TwOp op = is_low ? TW_OP_MAX : TW_OP_MIN;
  TwExprs operands = tw_operands(arena, bound.value, op), data = {0};
  for (int i = 0; i < operands.count; i++) {
    if (!tw_is_about_indices(operands.at[i])) {
      tw_append(arena, &data, operands.at[i]);
      continue;
    }
    const TwExpr *index =
        tw_linear_normalize(arena, tw_offset(arena, operands.at[i], bound.offset));
    if (!tw_facts_prove_le(ranger->facts, is_low ? index : axis.extent,
                           is_low ? tw_int(arena, 0) : tw_max(arena, index, tw_int(arena, 0))))
      add_condition(arena, index, axis, is_low, stage);
  }
  bound.value = tw_join_operands(arena, data, op);
  if (bound.value)
    add_condition(arena, name_data(ranger, bound, axis, is_low, stage), axis, is_low, stage);
}

static TwPart add_offset(TwArena *arena, TwPart part, int offset) {
  part = tw_part_cast(arena, TW_I64, part);
  return offset ? tw_part_apply(arena, TW_OP_ADD, part,
                                tw_part_constant(arena, TW_I64, (TwValue){.i = offset}))
                : part;
}

/* The number of terms, as the high bound of an axis that counts from `low`. */
static Bound count_terms(Ranger *ranger, Bound low, Bound high) {
  TwArena *arena = ranger->arena;
  Bound count = {.offset = high.offset - low.offset};
  if (is_hemmed_in(ranger, low.value) && is_hemmed_in(ranger, high.value)) {
    TwExprs highs = tw_operands(arena, high.value, TW_OP_MIN);
    for (int i = 0; i < highs.count; i++)
      highs.at[i] = tw_linear_normalize(arena, tw_sub(arena, highs.at[i], low.value));
    count.value = tw_join_operands(arena, highs, TW_OP_MIN);
    return count;
  }
  const TwExpr *first = tw_cast(arena, TW_I64, low.value),
               *end = tw_cast(arena, TW_I64, high.value);
  count.value = tw_cast(arena, TW_INDEX,
                        tw_select(arena, tw_binary(arena, TW_OP_LE, first, end),
                                  tw_binary(arena, TW_OP_SUB, end, first),
                                  tw_const(arena, TW_I64, (TwValue){.i = -1})));
  return count;
}

static bool keeps_numbers(Ranger *ranger, Bound low, Bound high) {
  TwInterval hull = find_hull(ranger, low.value);
  return is_natural(ranger, hull.low, low.offset) &&
         (hull.high || find_hull(ranger, high.value).high) &&
         !is_in_sizes(ranger, count_terms(ranger, low, high).value);
}

static double measure(const TwExpr *extent) {
  int64_t constant = 0;
  return tw_expr_is_int(extent, &constant) ? (double)constant : (double)TW_ENDLESS;
}

static const TwExpr *find_extent(Ranger *ranger, Bound high) {
  TwArena *arena = ranger->arena;
  const TwExpr *most = find_hull(ranger, high.value).high;
  if (!most)
    return tw_int(arena, TW_ENDLESS);
  TwKernel *kernel = ranger->scope->kernel;
  g_autoptr(TwFacts) facts = tw_facts_new(arena, kernel->sizes, (TwExprs){0});
  return tw_simplify(facts, tw_max(arena, tw_offset(arena, most, high.offset), tw_int(arena, 0)));
}

TwSymbol tw_add_range(const TwKernelScope *scope, const TwAxisSyntax *syntax, const char *name,
                      TwPart low, TwPart high, TwStage *stage) {
  TwArena *arena = scope->checker->arena;
  TwAxis axis = {.var = tw_var_new(arena, name, TW_INDEX)};
  Ranger ranger = {scope, arena, .around = tw_kernel_scope_list_axes(scope)};
  if (!low.expr && !syntax->takes_high && high.expr->type == TW_INDEX &&
      is_in_sizes(&ranger, high.expr)) {
    axis.extent = tw_part_to_extent(arena, high);
    tw_append(arena, &stage->reduction_axes, axis);
    return (TwSymbol){TW_SYMBOL_AXIS, syntax->name, .value = tw_var(arena, axis.var), .axis = axis,
                      .magnitude = high.magnitude};
  }
  g_autoptr(TwFacts) facts = tw_facts_new(arena, scope->kernel->sizes, scope->kernel->assumptions);
  tw_facts_assume_data(facts, scope->kernel->data_assumptions);
  ranger.facts = facts;
  for (int i = ranger.around.count - 1; i >= 0; i--)
    tw_facts_enter_loop(facts, ranger.around.at[i].var, tw_int(arena, 0),
                        ranger.around.at[i].extent);
  Bound first = {low.expr ? to_index(&ranger, low.expr) : tw_int(arena, 0), syntax->skips_low};
  Bound end = {to_index(&ranger, high.expr), syntax->takes_high};
  TwPart origin = {0};
  bool starts_at_zero = tw_expr_equals_int(first.value, -first.offset);
  if (!starts_at_zero && !keeps_numbers(&ranger, first, end)) {
    origin = add_offset(arena, low, first.offset);
    end = count_terms(&ranger, first, end);
  }
  axis.extent = find_extent(&ranger, end);
  ranger.has_rows = !origin.expr && are_row_starts(arena, first.value, end.value);
  int earlier = stage->conditions.count;
  if (!starts_at_zero && !origin.expr)
    add_conditions(&ranger, first, axis, true, stage);
  add_conditions(&ranger, end, axis, false, stage);
  TwPart position = {tw_var(arena, axis.var), true, measure(axis.extent)};
  if (origin.expr) {
    position = tw_part_apply(arena, TW_OP_ADD, origin, position);
    axis.origin = position.expr->args.at[0];
  }
  tw_append(arena, &stage->reduction_axes, axis);
  TwExprs own = {.at = stage->conditions.at + earlier, .count = stage->conditions.count - earlier};
  return (TwSymbol){TW_SYMBOL_AXIS,
                    syntax->name,
                    .value = position.expr,
                    .axis = axis,
                    .is_taken = tw_stage_write_out_ends(arena, stage, tw_and_all(arena, own)),
                    .magnitude = position.magnitude};
}

void tw_stage_guard(TwArena *arena, TwStage *stage, const TwExpr *guard, const TwExpr *idle) {
  const TwExpr *value = stage->value, *const *args = value->args.at;
  if (value->op == TW_OP_CANDIDATE) {
    idle = tw_const(arena, args[0]->type, tw_candidate_get_idle_value(args[0]->type));
    stage->value = tw_candidate(arena, tw_select(arena, guard, args[0], idle), args[1]);
  } else {
    stage->value = tw_select(arena, guard, value, idle);
  }
  for (int i = 0; i < stage->data_ends.count; i++)
    stage->data_ends.at[i].value =
        tw_select(arena, guard, stage->data_ends.at[i].value, tw_int(arena, 0));
}
