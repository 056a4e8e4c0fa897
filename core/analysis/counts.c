/* Each condition belongs to the last axis that it uses. The last axis that has one is counted by
 * its bounds. Those before it are cut into strips, each of which counts as the mean of its two
 * ends. That is exact for a triangle, and for any shape whose strips are one or two wide. */
#include "core/analysis/counts.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"

#include <math.h>

enum { MOST_SAMPLES = 512, MOST_CONDITIONS = 16 };

typedef struct {
  const TwVar *var;
  TwInterval range;
  TwExprs tests; /* the conditions that are no bounds */
} CountedAxis;

typedef struct {
  TW_LIST(CountedAxis) axes;
  TwBindings point; /* the sizes, and then the axes */
  int64_t strips;
} PointCounter;

static int64_t evaluate(const TwExpr *expr, TwBindings point) {
  int64_t value = 0;
  tw_expr_evaluate(expr, point, &value);
  return value;
}

static double count_from(PointCounter *counter, int level);

static double count_at(PointCounter *counter, int level, int64_t value) {
  counter->point.at[counter->point.count - counter->axes.count + level].value = value;
  TwExprs tests = counter->axes.at[level].tests;
  for (int i = 0; i < tests.count; i++)
    if (!evaluate(tests.at[i], counter->point))
      return 0;
  return count_from(counter, level + 1);
}

static double count_from(PointCounter *counter, int level) {
  if (level == counter->axes.count)
    return 1;
  CountedAxis axis = counter->axes.at[level];
  int64_t first = evaluate(axis.range.low, counter->point);
  int64_t count = MAX(evaluate(axis.range.high, counter->point) - first + 1, 0);
  if (level + 1 == counter->axes.count && axis.tests.count == 0)
    return (double)count;
  int64_t width = (count + counter->strips - 1) / counter->strips;
  double points = 0;
  for (int64_t start = 0; start < count; start += width) {
    int64_t last = MIN(start + width, count) - 1;
    double ends = count_at(counter, level, first + start);
    ends += last > start ? count_at(counter, level, first + last) : ends;
    points += ends / 2 * (double)(last - start + 1);
  }
  return points;
}

/* Whether its only variables are the sizes and `axes`. */
static bool is_about(const TwExpr *expr, TwAxes axes, TwBindings sizes) {
  for (int i = 0; i < expr->args.count; i++)
    if (!is_about(expr->args.at[i], axes, sizes))
      return false;
  for (int i = 0; expr->op == TW_OP_VAR && i < axes.count; i++)
    if (axes.at[i].var == expr->var)
      return true;
  return expr->op != TW_OP_VAR || tw_bindings_find(sizes, expr->var);
}

static void add_condition(TwArena *arena, CountedAxis *axis, const TwExpr *condition) {
  TwExprs parts = tw_split_condition(arena, condition, axis->var);
  for (int i = 0; i < parts.count; i++) {
    TwInterval own = tw_narrow_range(arena, (TwInterval){0}, axis->var, parts.at[i]);
    if (own.low || own.high)
      axis->range = tw_narrow_range(arena, axis->range, axis->var, parts.at[i]);
    else
      tw_append(arena, &axis->tests, parts.at[i]);
  }
}

double tw_count_points(TwAxes axes, TwExprs conditions, TwBindings sizes) {
  g_autoptr(TwArena) arena = conditions.count > 0 ? tw_arena_new() : NULL;
  TwExprs known = {0};
  for (int i = 0; i < conditions.count; i++)
    if (tw_is_about_indices(conditions.at[i]) && is_about(conditions.at[i], axes, sizes))
      tw_append(arena, &known, conditions.at[i]);
  PointCounter counter = {.point = known.count > 0 ? tw_list_copy(arena, sizes) : sizes};
  double others = 1;
  for (int i = 0; i < axes.count; i++) {
    TwAxis axis = axes.at[i];
    if (!tw_exprs_use_var(known, axis.var)) {
      others *= (double)MAX(evaluate(axis.extent, sizes), 0);
      continue;
    }
    tw_append(arena, &counter.point, (TwBinding){axis.var, 0});
    tw_append(arena, &counter.axes,
              (CountedAxis){axis.var, .range = tw_interval_below(arena, axis.extent)});
  }
  for (int i = 0; i < known.count; i++) {
    int level = counter.axes.count - 1;
    while (level >= 0 && !tw_expr_uses_var(known.at[i], counter.axes.at[level].var))
      level--;
    if (level >= 0)
      add_condition(arena, &counter.axes.at[level], known.at[i]);
    else if (!evaluate(known.at[i], sizes))
      return 0;
  }
  int sampled = counter.axes.count - (counter.axes.count > 0 &&
                                      counter.axes.at[counter.axes.count - 1].tests.count == 0);
  counter.strips = MAX((int64_t)(pow(MOST_SAMPLES, 1.0 / MAX(sampled, 1)) / 2), 1);
  return others * count_from(&counter, 0);
}

double tw_stage_count_points(const TwStage *stage, TwExprs needed, TwBindings sizes) {
  if (stage->conditions.count == 0)
    return tw_count_points(stage->axes, needed, sizes) *
           tw_count_points(stage->reduction_axes, (TwExprs){0}, sizes);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwAxes axes = stage->axes;
  for (int i = 0; i < stage->reduction_axes.count; i++)
    tw_append(arena, &axes, stage->reduction_axes.at[i]);
  for (int i = 0; i < stage->conditions.count; i++)
    tw_append(arena, &needed, stage->conditions.at[i]);
  /* Every row counts as one that starts at 0. The mean length need not be whole. */
  double share = 1;
  for (int i = 0; i < stage->data_ends.count; i++) {
    TwDataEnd end = stage->data_ends.at[i];
    double length = (double)evaluate(end.var->typical, sizes);
    const TwExpr *rows = tw_data_end_count_rows(arena, end);
    if (rows)
      length /= (double)MAX(evaluate(rows, sizes), 1);
    for (int j = 0; rows && j < stage->conditions.count; j++)
      if (stage->conditions.at[j]->op == TW_OP_LE &&
          tw_expr_uses_var(stage->conditions.at[j], end.var))
        length = 0;
    tw_append(arena, &sizes, (TwBinding){end.var, (int64_t)ceil(length)});
    share *= length > 0 ? length / ceil(length) : 1;
  }
  return share * tw_count_points(axes, needed, sizes);
}

double tw_stage_count_terms(const TwStage *stage, TwBindings sizes) {
  if (stage->conditions.count == 0)
    return tw_count_points(stage->reduction_axes, (TwExprs){0}, sizes);
  return tw_stage_count_points(stage, (TwExprs){0}, sizes) /
         fmax(tw_count_points(stage->axes, (TwExprs){0}, sizes), 1);
}

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  GHashTable *positions; /* of the stages, by tensor, from 1 */
  TwExprs *needed;
  bool *is_read;
} NeedFinder;

/* Keeps what this read's guards say too, where its indices are axes. */
static void note_read(NeedFinder *finder, int position, const TwExpr *load, TwExprs guards) {
  TwArena *arena = finder->arena;
  TwAxes own = finder->kernel->stages.at[position]->axes;
  TwVars vars = {0};
  TwExprs values = {0}, kept = {0};
  for (int i = 0; i < load->args.count; i++) {
    if (load->args.at[i]->op != TW_OP_VAR)
      continue;
    tw_append(arena, &vars, load->args.at[i]->var);
    tw_append(arena, &values, tw_var(arena, own.at[i].var));
  }
  for (int i = 0; i < guards.count; i++) {
    const TwExpr *guard = tw_expr_substitute(arena, guards.at[i], vars, values);
    if (is_about(guard, own, finder->kernel->samples) &&
        (!finder->is_read[position] || tw_exprs_find(finder->needed[position], guard) >= 0))
      tw_append(arena, &kept, guard);
  }
  finder->needed[position] = kept;
  finder->is_read[position] = true;
}

static void find_reads(NeedFinder *finder, const TwExpr *expr, TwExprs guards) {
  TwArena *arena = finder->arena;
  for (int i = 0; i < expr->args.count; i++) {
    TwExprs inner = guards;
    TwExprs tests = tw_operands(arena, tw_operand_get_guard(arena, expr, i), TW_OP_AND);
    for (int j = 0; j < tests.count && inner.count < MOST_CONDITIONS; j++)
      if (tw_is_about_indices(tests.at[j]))
        tw_append(arena, &inner, tests.at[j]);
    find_reads(finder, expr->args.at[i], inner);
  }
  int number = expr->op == TW_OP_LOAD
                   ? GPOINTER_TO_INT(g_hash_table_lookup(finder->positions, expr->tensor))
                   : 0;
  if (number > 0)
    note_read(finder, number - 1, expr, guards);
}

const TwExprs *tw_kernel_list_needed(TwArena *arena, const TwKernel *kernel) {
  g_autoptr(GHashTable) positions = g_hash_table_new(NULL, NULL);
  TwStages stages = kernel->stages;
  NeedFinder finder = {arena, kernel, positions, tw_new_array(arena, TwExprs, stages.count),
                       tw_new_array(arena, bool, stages.count)};
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i]->tensor->kind != TW_TENSOR_OUTPUT && !stages.at[i]->recurrence)
      g_hash_table_insert(positions, (void *)stages.at[i]->tensor, GINT_TO_POINTER(i + 1));
  for (int i = stages.count - 1; i >= 0; i--)
    find_reads(&finder, tw_stage_get_term(arena, stages.at[i]), finder.needed[i]);
  return finder.needed;
}
