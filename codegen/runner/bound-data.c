/* Ordinary data would give a bound only tiny ranges, and the extremes of its type endless ones. So
 * lengths spread over the hull of their axis and a little beyond it, and the starts of rows do so
 * in order. Small calls also try rows out of order, which are reversed or overlap, and whose work
 * is a square. Whatever leads to a bound that nothing limits stays small in all data. */
#include "codegen/runner/bound-data.h"

#include "core/ir/domain.h"
#include "core/ir/walk.h"

#include <math.h>

enum { MOST_UNORDERED_TERMS = 20000, BEYOND = 2, LONGEST_UNLIMITED = 32 };
enum { MOST_TERMS = 1 << 23, LONG_ONES = 8 };

typedef struct {
  int64_t hull; /* -1 if it is in no bound */
  bool is_endless;
  bool starts_rows;
} BoundRole;

/* Whether `expr` reads the input, or one of `stages`. */
static bool reads(const TwExpr *expr, TwParam input, GHashTable *stages) {
  for (int i = 0; expr && i < expr->args.count; i++)
    if (reads(expr->args.at[i], input, stages))
      return true;
  if (!expr || expr->op != TW_OP_LOAD)
    return expr && expr->op == TW_OP_VAR && expr->var == input.var;
  return expr->tensor == input.tensor || (stages && g_hash_table_contains(stages, expr->tensor));
}

static BoundRole find_role(TwCallSetting setting, TwParam input) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GHashTable) dependent = g_hash_table_new(NULL, NULL);
  TwStages stages = setting.kernel->stages;
  BoundRole role = {.hull = -1};
  for (int round = 0; round < 2; round++) /* a recurrence reads stages below it */
    for (int i = 0; i < stages.count; i++)
      if (reads(tw_stage_get_term(arena, stages.at[i]), input, dependent))
        g_hash_table_add(dependent, (void *)stages.at[i]->tensor);
  for (int i = 0; i < stages.count; i++) {
    for (int j = 0; j < stages.at[i]->reduction_axes.count; j++) {
      TwAxis axis = stages.at[i]->reduction_axes.at[j];
      bool is_low = reads(axis.low, input, NULL), is_high = reads(axis.high, input, NULL);
      int64_t hull = 0;
      if (tw_extent_is_endless(axis.extent))
        role.is_endless |= reads(axis.low, input, dependent) || reads(axis.high, input, dependent);
      else if ((is_low || is_high) && tw_expr_evaluate(axis.extent, setting.sizes, &hull))
        role.hull = MAX(role.hull, hull);
      for (int k = 0; is_low && is_high && k < stages.at[i]->data_ends.count; k++)
        role.starts_rows |= stages.at[i]->data_ends.at[k].var->starts_row;
    }
  }
  return role;
}

static void put(TwArray *array, int64_t index, const TwAllowed *allowed, int64_t number) {
  number =
      MAX(number, tw_type_is_float(array->type) || tw_type_is_signed(array->type) ? number : 0);
  TwValue value = tw_value_cast(TW_F64, array->type, (TwValue){.f = (double)number});
  if (tw_settled_test_holds(allowed->test, value))
    tw_value_store(array->type, array->data, index, value);
}

static double load_number(TwType type, const void *data, int64_t index) {
  return tw_value_cast(type, TW_F64, tw_value_load(type, data, index)).f;
}

static void keep_small(TwArray *array, const TwAllowed *allowed, uint64_t seed) {
  double least = 0;
  if (allowed->edges.count > 0)
    least = fmax(tw_value_cast(array->type, TW_F64, allowed->edges.at[0]).f, 0);
  for (int64_t i = 0; i < array->count; i++) {
    /* The first tries find a number that is allowed, and the last one that varies. */
    for (int step = LONGEST_UNLIMITED;
         step >= 0 && fabs(load_number(array->type, array->data, i)) > LONGEST_UNLIMITED; step--)
      put(array, i, allowed,
          (int64_t)fmin(least, 0x1p30) + (int64_t)(tw_draw_bits(seed, i) % (step + 1)));
  }
}

static int compare_elements(const void *a, const void *b, void *array) {
  TwType type = ((const TwArray *)array)->type;
  double first = load_number(type, a, 0), second = load_number(type, b, 0);
  return (first > second) - (first < second);
}

/* The rows of a matrix together take all of its entries. */
static void order_rows(TwArray *array, const TwAllowed *allowed, int64_t hull, bool is_whole) {
  int64_t length = array->rank > 0 ? MIN(array->shape[array->rank - 1], G_MAXINT) : 0;
  size_t size = tw_type_size(array->type);
  for (int64_t first = 0; length > 1 && first + length <= array->count; first += length) {
    g_qsort_with_data((char *)array->data + first * size, (int)length, size, compare_elements,
                      array);
    if (is_whole) {
      put(array, first, allowed, 0);
      put(array, first + length - 1, allowed, hull);
    }
  }
}

/* Many lengths that share one long hull, as those of the rows of a sparse matrix do. */
static void shorten_most(TwArray *array, const TwAllowed *allowed, uint64_t seed) {
  for (int64_t i = 0; i < array->count; i++)
    if (tw_draw_bits(~seed, i) % (uint64_t)array->count >= LONG_ONES)
      put(array, i, allowed,
          (int64_t)(tw_draw_bits(seed, i) % (uint64_t)(MOST_TERMS / array->count + 2)));
}

void tw_draw_bounds(TwCallSetting setting, int input, const TwAllowed *allowed, const TwData *data,
                    TwArray *array) {
  BoundRole role = find_role(setting, setting.kernel->inputs.at[input]);
  uint64_t seed = data->seed * 31 + (uint64_t)input;
  if (role.is_endless)
    keep_small(array, allowed, seed);
  if (role.hull < 0 || !tw_type_is_integer(array->type))
    return;
  /* The kinds that go by edges keep the extremes of the type, which try a bound's clamps. */
  bool is_plain = data->kind == TW_DATA_WHOLE || data->kind == TW_DATA_POSITIVE;
  bool spreads = is_plain || data->kind == TW_DATA_DAMPED || data->kind == TW_DATA_FACTORS;
  int64_t beyond = is_plain ? 0 : BEYOND;
  int64_t span =
      MIN(role.hull, role.is_endless ? LONGEST_UNLIMITED : G_MAXINT64 / 2) + 2 * beyond + 1;
  for (int64_t i = 0; i < array->count; i++)
    if (spreads || (data->kind == TW_DATA_RICH && tw_draw_bits(~seed, i) % 4 > 0))
      put(array, i, allowed, (int64_t)(tw_draw_bits(seed, i) % (uint64_t)span) - beyond);
  if (role.starts_rows &&
      (is_plain || (double)array->count * (double)role.hull > MOST_UNORDERED_TERMS))
    order_rows(array, allowed, role.hull, data->kind == TW_DATA_POSITIVE);
  else if ((double)array->count * (double)role.hull > MOST_TERMS)
    shorten_most(array, allowed, seed);
}
