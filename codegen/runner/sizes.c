#include "codegen/runner/sizes.h"

#include "codegen/runner/changed-share.h"
#include "core/analysis/bins.h"
#include "core/analysis/counts.h"
#include "core/analysis/linear.h"
#include "core/interpreter/array.h"
#include "core/ir/domain.h"
#include "core/ir/fixed.h"
#include "core/ir/print.h"
#include "core/ir/products.h"
#include "core/ir/walk.h"
#include "core/proof/allowed.h"
#include "core/proof/proof.h"

#include <math.h>

enum { MAX_NUDGE = 4096, MAX_TILE = 1 << 20, RANDOM_SETS = 12, MAX_AIMED_SETS = 150 };
static const double max_points = 4e7, max_elements = 4e6, max_element_work = 5e5;

static double count_stage(const TwStage *stage, TwBindings sizes) {
  return tw_stage_count_points(stage, (TwExprs){0}, sizes);
}

double tw_kernel_count_points(const TwKernel *kernel, TwBindings sizes) {
  double points = 0;
  for (int i = 0; i < kernel->stages.count; i++)
    points += count_stage(kernel->stages.at[i], sizes);
  return points;
}

double tw_kernel_count_work(const TwKernel *kernel, TwBindings sizes) {
  double work = 0;
  for (int i = 0; i < kernel->stages.count; i++)
    work += count_stage(kernel->stages.at[i], sizes) *
            tw_expr_count_nodes(kernel->stages.at[i]->value, G_MAXINT);
  return work;
}

static double count_axis(TwAxes axes, int index, TwBindings sizes) {
  return tw_count_points((TwAxes){.at = axes.at + index, .count = 1}, (TwExprs){0}, sizes);
}

/* How many values `index` takes, if each axis of the stage takes as many as `spans` says. */
static double count_values(const TwStage *stage, const double *spans, const TwExpr *index,
                           TwBindings sizes) {
  double count = 1;
  double most_terms =
      stage->data_ends.count > 0 ? tw_stage_count_terms(stage, sizes) + 1 : INFINITY;
  for (int i = 0; i < stage->axes.count; i++)
    count *= tw_expr_uses_var(index, stage->axes.at[i].var) ? spans[i] : 1;
  for (int i = 0; i < stage->reduction_axes.count; i++)
    if (tw_expr_uses_var(index, stage->reduction_axes.at[i].var))
      count *= MIN(count_axis(stage->reduction_axes, i, sizes), most_terms);
  return count;
}

/* From the last stage to the first, each needs a box of its elements, and widens the boxes of those
 * that it reads: one element of C[i, j] = sum(k < K, A[i, k] * B[k, j]) needs 1 × K of A. */
double tw_kernel_count_element_work(const TwKernel *kernel, TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GHashTable) boxes = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < kernel->stages.count; i++)
    g_hash_table_insert(boxes, (void *)kernel->stages.at[i]->tensor,
                        tw_new_array(arena, double, kernel->stages.at[i]->axes.count + 1));
  double work = 0;
  for (int i = kernel->stages.count - 1; i >= 0; i--) {
    const TwStage *stage = kernel->stages.at[i];
    double *spans = g_hash_table_lookup(boxes, stage->tensor);
    double points = tw_stage_count_terms(stage, sizes);
    for (int axis = 0; axis < stage->axes.count; axis++) {
      double extent = count_axis(stage->axes, axis, sizes);
      points *= spans[axis] = MIN(MAX(spans[axis], 1), extent);
    }
    work += points * tw_expr_count_nodes(stage->value, G_MAXINT);
    TwExprs loads = tw_stage_list_loads(arena, stage);
    for (int j = 0; j < loads.count; j++) {
      double *read = g_hash_table_lookup(boxes, loads.at[j]->tensor);
      for (int axis = 0; read && axis < loads.at[j]->args.count; axis++) {
        double count = count_values(stage, spans, loads.at[j]->args.at[axis], sizes);
        read[axis] = MAX(read[axis], count);
      }
    }
  }
  return work;
}

static int count_arithmetic(const TwExpr *expr) {
  if (expr->op == TW_OP_LOAD || expr->type == TW_INDEX || expr->args.count == 0)
    return 0;
  int count = expr->op != TW_OP_CAST && expr->op != TW_OP_SELECT && expr->type != TW_BOOL;
  for (int i = 0; i < expr->args.count; i++)
    count += count_arithmetic(expr->args.at[i]);
  return count;
}

double tw_kernel_count_operations(const TwKernel *kernel, TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwExprs *needed = tw_kernel_list_needed(arena, kernel);
  double operations = 0;
  for (int i = 0; i < kernel->stages.count; i++) {
    const TwStage *stage = kernel->stages.at[i];
    int each = count_arithmetic(stage->value) + (stage->reduction_axes.count > 0);
    operations += each * tw_stage_count_points(stage, needed[i], sizes) /
                  tw_stage_count_bins(stage, sizes) *
                  tw_stage_find_changed_share(kernel, stage, sizes);
  }
  return operations;
}

static bool holds(const TwExpr *condition, TwBindings sizes) {
  int64_t value = 0;
  return tw_expr_evaluate(condition, sizes, &value) && value;
}

/* Returns whether it is fixed. */
static bool take_fixed(const TwFunc *func, TwBinding *size) {
  TwValue value;
  if (!func || !tw_func_get_fixed(func, size->var, &value))
    return false;
  size->value = value.i;
  return true;
}

bool tw_choose_sizes(TwArena *arena, const TwKernel *kernel, const TwFunc *func, TwBindings chosen,
                     TwBindings *sizes, GError **error) {
  *sizes = tw_list_copy(arena, kernel->samples);
  for (int i = 0; i < sizes->count; i++) {
    for (int j = 0; j < chosen.count; j++)
      if (g_str_equal(chosen.at[j].var->name, sizes->at[i].var->name))
        sizes->at[i].value = chosen.at[j].value;
    take_fixed(func, &sizes->at[i]);
  }
  if (!tw_kernel_check_products(kernel, *sizes, error))
    return false;
  for (int i = 0; i < kernel->assumptions.count; i++) {
    if (holds(kernel->assumptions.at[i], *sizes))
      continue;
    g_autofree char *values = tw_proof_format_sizes(*sizes);
    if (kernel->assumptions.at[i] == kernel->condition)
      return tw_fail(error, TW_ERROR_INPUT, &kernel->where,
                     _("the sizes %s do not meet the schedule's condition `%s`."), values,
                     kernel->condition_text);
    g_autofree char *assumption = tw_expr_to_text(kernel->assumptions.at[i]);
    return tw_fail(error, TW_ERROR_INPUT, &kernel->where,
                   _("the sizes %s break the assumption `%s`."), values, assumption);
  }
  return true;
}

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  const TwFunc *func;
  GRand *random;
  TwExprs conditions; /* the assumptions, taken apart at each `and` */
  TwInts tiles;
  TwSizeSets sets;
} Chooser;

TwExprs tw_kernel_list_conditions(TwArena *arena, const TwKernel *kernel) {
  TwExprs conditions = {0};
  for (int i = 0; i < kernel->assumptions.count; i++) {
    TwExprs parts = tw_operands(arena, kernel->assumptions.at[i], TW_OP_AND);
    for (int j = 0; j < parts.count; j++)
      tw_append(arena, &conditions, parts.at[j]);
  }
  return conditions;
}

static int count_met(const Chooser *chooser, TwBindings sizes) {
  int met = 0;
  while (met < chooser->conditions.count && holds(chooser->conditions.at[met], sizes))
    met++;
  return met;
}

typedef enum { ONLY_UP, NOT_TO_ZERO, ANYWHERE } Leeway;

/* Moves one size by as little as will meet one more of the conditions. */
static bool nudge(const Chooser *chooser, TwBindings sizes, int met, Leeway leeway) {
  TwInts movable = {0};
  for (int i = 0; i < sizes.count; i++)
    if (tw_expr_uses_var(chooser->conditions.at[met], sizes.at[i].var) &&
        !take_fixed(chooser->func, &sizes.at[i]))
      tw_append(chooser->arena, &movable, i);
  for (int step = 1; step < 2 * MAX_NUDGE; step += 1 + (leeway == ONLY_UP)) {
    int64_t change = step % 2 ? (step + 1) / 2 : -step / 2;
    for (int i = 0; i < movable.count; i++) {
      int64_t *value = &sizes.at[movable.at[i]].value;
      *value += change;
      if (*value >= (leeway == ANYWHERE ? 0 : 1) && count_met(chooser, sizes) > met)
        return true;
      *value -= change;
    }
  }
  return false;
}

/* For a threshold that is too far to nudge to: the sizes in the condition take their samples. */
static bool borrow_samples(const Chooser *chooser, TwBindings sizes, int met) {
  for (int i = 0; i < sizes.count; i++)
    if (tw_expr_uses_var(chooser->conditions.at[met], sizes.at[i].var) &&
        !take_fixed(chooser->func, &sizes.at[i]))
      sizes.at[i].value = chooser->kernel->samples.at[i].value;
  return count_met(chooser, sizes) > met;
}

static double count_elements(const TwTensor *tensor, TwBindings sizes) {
  double elements = 1;
  for (int i = 0; i < tensor->shape.count; i++) {
    int64_t extent = 0;
    tw_expr_evaluate(tensor->shape.at[i], sizes, &extent);
    elements *= (double)extent;
  }
  return elements;
}

static bool is_affordable(const TwKernel *kernel, TwBindings sizes) {
  double elements = tw_kernel_find_overflow(kernel, sizes) ? INFINITY : 0;
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].tensor)
      elements += count_elements(kernel->inputs.at[i].tensor, sizes);
  for (int i = 0; i < kernel->stages.count; i++)
    elements += count_elements(kernel->stages.at[i]->tensor, sizes);
  return elements <= max_elements && tw_kernel_count_points(kernel, sizes) <= max_points;
}

/* Halves the largest sizes, but for number `kept`, while the run would be long. */
static void shrink(const Chooser *chooser, TwBindings sizes, int kept, double most_points) {
  while (!is_affordable(chooser->kernel, sizes) ||
         tw_kernel_count_points(chooser->kernel, sizes) > most_points) {
    TwBinding *largest = NULL;
    for (int i = 0; i < sizes.count; i++)
      if (i != kept && sizes.at[i].value > 1 && !take_fixed(chooser->func, &sizes.at[i]) &&
          (!largest || sizes.at[i].value > largest->value))
        largest = &sizes.at[i];
    if (!largest)
      return;
    largest->value = (largest->value / 2) | 1;
  }
}

/* Where no data meets an assumption such as 0 <= index < n - 100, its sizes grow by their samples.
 */
static void make_room_for_data(const Chooser *chooser, TwBindings sizes, int kept) {
  const TwKernel *kernel = chooser->kernel;
  for (int i = 0; i < sizes.count && !tw_kernel_has_data(kernel, sizes); i++) {
    bool is_named = false;
    for (int j = 0; j < kernel->data_assumptions.count; j++)
      is_named |= tw_expr_uses_var(kernel->data_assumptions.at[j].test, sizes.at[i].var);
    if (is_named && i != kept && sizes.at[i].value > 0 && !take_fixed(chooser->func, &sizes.at[i]))
      sizes.at[i].value += kernel->samples.at[i].value;
  }
}

bool tw_fit_sizes(const TwKernel *kernel, const TwFunc *func, TwBindings sizes, int kept,
                  double most_points) {
  g_autoptr(TwArena) arena = tw_arena_new();
  Chooser chooser = {arena, kernel, func, .conditions = tw_kernel_list_conditions(arena, kernel)};
  for (int i = 0; i < sizes.count; i++)
    take_fixed(func, &sizes.at[i]);
  shrink(&chooser, sizes, kept, most_points);
  make_room_for_data(&chooser, sizes, kept);
  for (int met; (met = count_met(&chooser, sizes)) < chooser.conditions.count;)
    /* The nearest way to H * W <= n, or to W % 32 == 0, is often a W of 0, which tests nothing. */
    if (!(tw_has_product_of_variables(chooser.conditions.at[met]) &&
          nudge(&chooser, sizes, met, ONLY_UP)) &&
        !nudge(&chooser, sizes, met, NOT_TO_ZERO) && !nudge(&chooser, sizes, met, ANYWHERE) &&
        !(kernel->condition && borrow_samples(&chooser, sizes, met)))
      return false;
  return is_affordable(kernel, sizes) && tw_kernel_has_data(kernel, sizes);
}

void tw_size_sets_add(TwArena *arena, TwSizeSets *sets, TwBindings sizes) {
  for (int i = 0; i < sets->count; i++)
    if (sizes.count == 0 || memcmp(sets->at[i].at, sizes.at, sizes.count * sizeof *sizes.at) == 0)
      return;
  tw_append(arena, sets, sizes);
}

/* The interpreter computes at least one element of each set, whatever its budget. In a whole layer
 * of a network that takes nearly all the work, so the sizes that are not aimed at give way. */
static void offer(Chooser *chooser, TwBindings sizes, int kept) {
  const TwKernel *kernel = chooser->kernel;
  if (!tw_fit_sizes(kernel, chooser->func, sizes, kept, max_points))
    return;
  double excess = tw_kernel_count_element_work(kernel, sizes) / max_element_work;
  TwBindings smaller = tw_list_copy(chooser->arena, sizes);
  if (excess > 1 && tw_fit_sizes(kernel, chooser->func, smaller, kept,
                                 tw_kernel_count_points(kernel, sizes) / excess))
    sizes = smaller;
  tw_size_sets_add(chooser->arena, &chooser->sets, sizes);
}

static int pick(const Chooser *chooser, int count) {
  return g_rand_int_range(chooser->random, 0, count);
}

/* Primes, or as often a tile of at most `most` and a part of the next. */
static TwBindings draw_sizes(Chooser *chooser, int most) {
  static const int primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 37};
  TwBindings sizes = tw_list_copy(chooser->arena, chooser->kernel->samples);
  for (int i = 0; i < sizes.count; i++) {
    int tile = chooser->tiles.count ? chooser->tiles.at[pick(chooser, chooser->tiles.count)] : 0;
    sizes.at[i].value = primes[pick(chooser, G_N_ELEMENTS(primes))];
    if (tile > 0 && tile <= most && pick(chooser, 2))
      sizes.at[i].value = tile + 1 + pick(chooser, 2 * tile);
  }
  return sizes;
}

static void offer_one(Chooser *chooser, int index, int64_t value) {
  TwBindings sizes = draw_sizes(chooser, 32);
  sizes.at[index].value = value;
  offer(chooser, sizes, index);
}

static void offer_all(Chooser *chooser, int64_t value) {
  TwBindings sizes = draw_sizes(chooser, 0);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value = value;
  offer(chooser, sizes, -1);
}

static void add_once(TwArena *arena, TwInts *list, int value) {
  for (int i = 0; i < list->count; i++)
    if (list->at[i] == value)
      return;
  tw_append(arena, list, value);
}

/* A tile of an outer loop spans many tiles of the split that made the loop. */
static void find_tiles(Chooser *chooser, const TwSchedule *schedule) {
  TwArena *arena = chooser->arena;
  g_autoptr(GHashTable) spans = g_hash_table_new(g_str_hash, g_str_equal);
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++) {
    const TwStep *step = tw_schedule_get_step(schedule, i);
    int loops = step->kind->id == TW_STEP_TILE ? 2 : step->kind->id == TW_STEP_SPLIT;
    bool has_parts = tw_step_find_option(step, "parts");
    for (int j = 0; j < loops; j++) {
      TwPlace place = tw_loop(step->words.at[0].place.stage, step->words.at[j].place.loop);
      int known = GPOINTER_TO_INT(g_hash_table_lookup(spans, tw_place_format(arena, place)));
      int span = MAX(known, 1);
      int tile = (int)MIN(span * tw_step_get(step, TW_WORD_COUNT, j)->number, MAX_TILE);
      add_once(arena, &chooser->tiles, tile);
      for (int half = 0; half < 2; half++) {
        place.loop = step->names.at[half * loops + j].text;
        g_hash_table_insert(spans, (char *)tw_place_format(arena, place),
                            GINT_TO_POINTER(half || has_parts ? span : tile));
      }
    }
  }
}

/* The least value of size `index` at which `extent` reaches `wanted`, with the others at 1. */
static int solve(const Chooser *chooser, const TwExpr *extent, int index, int wanted) {
  TwBindings sizes = tw_list_copy(chooser->arena, chooser->kernel->samples);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value = 1;
  int low = 0, high = 16 * MAX_TILE;
  while (low < high) {
    int middle = (low + high) / 2;
    int64_t value = 0;
    sizes.at[index].value = middle;
    if (tw_expr_evaluate(extent, sizes, &value) && value >= wanted)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static void aim_at_axes(const Chooser *chooser, TwAxes axes, int index, TwInts *values) {
  for (int i = 0; i < axes.count; i++) {
    if (!tw_expr_uses_var(axes.at[i].extent, chooser->kernel->sizes.at[index]))
      continue;
    for (int t = 0; t < chooser->tiles.count; t++)
      for (int side = -1; side <= 1; side++)
        add_once(chooser->arena, values,
                 solve(chooser, axes.at[i].extent, index, chooser->tiles.at[t] + side));
  }
}

static void offer_around_tiles(Chooser *chooser, int index, double most) {
  TwInts values = {0};
  for (int i = 0; i < chooser->kernel->stages.count; i++) {
    aim_at_axes(chooser, chooser->kernel->stages.at[i]->axes, index, &values);
    aim_at_axes(chooser, chooser->kernel->stages.at[i]->reduction_axes, index, &values);
  }
  for (int i = 0; i < values.count; i++)
    if (g_rand_double(chooser->random) * values.count < most)
      offer_one(chooser, index, values.at[i]);
}

static int compare_totals(const void *a, const void *b) {
  const TwBindings *first = a, *second = b;
  int64_t difference = 0;
  for (int i = 0; i < first->count; i++)
    difference += first->at[i].value - second->at[i].value;
  return (difference > 0) - (difference < 0);
}

TwSizeSets tw_list_awkward_sizes(TwArena *arena, const TwKernel *kernel, const TwFunc *func,
                                 const TwSchedule *schedule, double effort, guint32 seed) {
  if (kernel->sizes.count == 0)
    return (TwSizeSets){0};
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  Chooser chooser = {.arena = arena, .kernel = kernel, .func = func, .random = random};
  if (schedule)
    find_tiles(&chooser, schedule);

  offer_all(&chooser, 0);
  offer_all(&chooser, 1);
  for (int i = 0; i < kernel->sizes.count; i++) {
    offer_one(&chooser, i, 0);
    offer_one(&chooser, i, 1);
    offer_around_tiles(&chooser, i, effort * MAX_AIMED_SETS / kernel->sizes.count);
  }
  for (int i = 0; i < effort * RANDOM_SETS; i++)
    offer(&chooser, draw_sizes(&chooser, i % 4 == 3 ? MAX_TILE : 64), -1);
  if (chooser.sets.count > 0)
    qsort(chooser.sets.at, chooser.sets.count, sizeof *chooser.sets.at, compare_totals);
  return chooser.sets;
}
