/* isl takes data and products of indices as unknowns, so its points may never occur. An example
 * must be true, so this runs the read: its guards and indices, through the stages behind them. An
 * input element gets a value when it is first loaded, so the sizes may be huge. The values are
 * drawn from around the constants and the extents that earlier runs have met. */
#include "core/proof/bad-reads.h"

#include "core/ir/domain.h"
#include "core/ir/products.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"
#include "core/proof/allowed.h"

#include <math.h>

enum {
  RUNS_AT_GUESS = 400,
  RUNS_ELSEWHERE = 3000,
  NODES_PER_RUN = 2000,
  NODES_IN_ALL = 1000000,
  MOST_LANDMARKS = 64,
  SMALL_SIZES = 3,
  MOST_REDRAWS = 12,
};

typedef struct {
  const void *source; /* a tensor or a scalar */
  const char *name;
  TwType type;
  int rank; /* -1 for a scalar */
  int64_t *indices;
  TwValue value;
} Datum;

typedef struct {
  TwArena *arena;
  TwArena *scratch; /* of one run */
  const TwKernel *kernel;
  GRand *random;
  TW_LIST(double) landmarks;
  bool draws_nan;
  int work;
  /* Of one run: */
  TW_LIST(Datum) data;
  bool repeats_data;
  int nodes_left; /* below 0, the run is void */
} Trial;

static TwValue evaluate(Trial *trial, const TwExpr *expr, TwBindings point);

static int roll(Trial *trial, int count) {
  return g_rand_int_range(trial->random, 0, count);
}

static void add_landmark(Trial *trial, double value) {
  for (int i = 0; i < trial->landmarks.count; i++)
    if (trial->landmarks.at[i] == value)
      return;
  if (isfinite(value) && trial->landmarks.count < MOST_LANDMARKS)
    tw_append(trial->arena, &trial->landmarks, value);
}

static double draw_landmark(Trial *trial) {
  return trial->landmarks.at[roll(trial, trial->landmarks.count)];
}

static double draw_number(Trial *trial) {
  double value = draw_landmark(trial);
  switch (roll(trial, 16)) {
  case 0: return roll(trial, 2) ? INFINITY : -INFINITY;
  case 1: return -value;
  case 2: return value / draw_landmark(trial);
  case 3: return value - draw_landmark(trial);
  case 4: return value + (roll(trial, 2) ? 0.5 : -0.5);
  case 5:
  case 6: return value - 1;
  case 7: return value + 1;
  case 8: return nextafterf((float)value, -INFINITY);
  case 9: return nextafter(value, -INFINITY);
  default: return value;
  }
}

static TwValue draw_value(Trial *trial, TwType type) {
  for (int i = 0; trial->repeats_data && i < trial->data.count; i++)
    if (trial->data.at[i].type == type)
      return trial->data.at[i].value;
  double number = trial->draws_nan && roll(trial, 3) == 0 ? NAN : draw_number(trial);
  return tw_value_cast(TW_F64, type,
                       (TwValue){.f = isnan(number) && !trial->draws_nan ? 0 : number});
}

static bool is_allowed(Trial *trial, const Datum *datum, TwBindings point) {
  TwDataAssumptions assumptions = trial->kernel->data_assumptions;
  for (int i = 0; i < assumptions.count; i++) {
    const TwDataAssumption *one = &assumptions.at[i];
    if (datum->source != (one->tensor ? (const void *)one->tensor : one->element))
      continue;
    const TwExpr *value = tw_const(trial->scratch, datum->type, datum->value);
    if (!evaluate(trial, tw_expr_replace(trial->scratch, one->test, one->element, value), point).i)
      return false;
  }
  return true;
}

static TwValue get_datum(Trial *trial, Datum wanted, TwBindings point) {
  for (int i = 0; i < trial->data.count; i++) {
    const Datum *datum = &trial->data.at[i];
    if (datum->source == wanted.source &&
        (wanted.rank <= 0 ||
         memcmp(datum->indices, wanted.indices, sizeof(int64_t) * (size_t)wanted.rank) == 0))
      return datum->value;
  }
  int draws = 0;
  do
    wanted.value = draw_value(trial, wanted.type);
  while (!is_allowed(trial, &wanted, point) && ++draws < MOST_REDRAWS);
  if (draws == MOST_REDRAWS)
    trial->nodes_left = -1;
  tw_append(trial->scratch, &trial->data, wanted);
  return wanted.value;
}

static TwValue apply(Trial *trial, TwOp op, TwType type, TwValue a, TwValue b) {
  /* With a NaN, min and max give either operand. */
  if (tw_op_is(op, TW_OPS_EXTREME) && tw_type_is_float(type) && (isnan(a.f) || isnan(b.f)))
    return roll(trial, 2) ? a : b;
  return tw_op_apply(op, type, a, b);
}

static TwValue find_winner(Trial *trial, const TwStage *stage, TwBindings point) {
  TwValue best = {0}, position = {0};
  bool has_winner = false;
  int64_t extent = evaluate(trial, stage->reduction_axes.at[0].extent, point).i;
  tw_append(trial->scratch, &point, (TwBinding){stage->reduction_axes.at[0].var, 0});
  for (int64_t k = 0; k < extent && trial->nodes_left >= 0; k++) {
    point.at[point.count - 1].value = k;
    const TwExpr *term = stage->value;
    while (term->op == TW_OP_SELECT)
      term = term->args.at[evaluate(trial, term->args.at[0], point).i ? 1 : 2];
    if (term->op != TW_OP_CANDIDATE)
      continue;
    TwValue value = evaluate(trial, term->args.at[0], point);
    TwOp test = has_winner ? tw_reducer_get_order(stage->reducer) : TW_OP_EQ;
    if (tw_op_apply(test, term->args.at[0]->type, value, has_winner ? best : value).i) {
      best = value;
      position = evaluate(trial, term->args.at[1], point);
      has_winner = true;
    }
  }
  return position;
}

static TwValue reduce(Trial *trial, const TwStage *stage, int axis, TwBindings point) {
  if (stage->reduction_axes.count > 0 && tw_reducer_takes_pairs(stage->reducer))
    return find_winner(trial, stage, point);
  if (axis == stage->reduction_axes.count)
    return evaluate(trial, stage->value, point);
  TwType type = stage->tensor->type;
  TwValue result = tw_reducer_identity(stage->reducer, type);
  int64_t extent = evaluate(trial, stage->reduction_axes.at[axis].extent, point).i;
  tw_append(trial->scratch, &point, (TwBinding){stage->reduction_axes.at[axis].var, 0});
  for (int64_t k = 0; k < extent && trial->nodes_left >= 0; k++) {
    point.at[point.count - 1].value = k;
    result = apply(trial, stage->reducer, type, result, reduce(trial, stage, axis + 1, point));
  }
  return result;
}

/* How far the element lies outside the tensor; 0 if it is inside. */
static double locate(Trial *trial, const TwExpr *load, TwBindings point, int64_t **indices) {
  *indices = tw_new_array(trial->scratch, int64_t, load->args.count);
  double distance = 0;
  for (int d = 0; d < load->args.count; d++) {
    int64_t index = (*indices)[d] = evaluate(trial, load->args.at[d], point).i;
    int64_t extent = evaluate(trial, load->tensor->shape.at[d], point).i;
    distance += index < 0         ? 0.5 - (double)index
                : index >= extent ? (double)(index - extent) + 1
                                  : 0;
  }
  return distance;
}

static TwValue evaluate_load(Trial *trial, const TwExpr *load, TwBindings point) {
  const TwTensor *tensor = load->tensor;
  int64_t *indices;
  if (locate(trial, load, point, &indices) > 0 || trial->nodes_left < 0) {
    trial->nodes_left = -1;
    return (TwValue){0};
  }
  if (tensor->kind == TW_TENSOR_INPUT)
    return get_datum(
        trial, (Datum){tensor, tensor->name, tensor->type, load->args.count, .indices = indices},
        point);
  if (tensor->kind == TW_TENSOR_CONSTANT) {
    int64_t offset = 0;
    for (int d = 0; d < load->args.count; d++)
      offset = offset * evaluate(trial, tensor->shape.at[d], point).i + indices[d];
    return tw_value_load(tensor->type, tensor->data, offset);
  }
  const TwStage *stage = tw_kernel_find_stage(trial->kernel, tensor);
  point.count = trial->kernel->sizes.count;
  point = tw_list_copy(trial->scratch, point);
  for (int d = 0; d < load->args.count; d++)
    tw_append(trial->scratch, &point, (TwBinding){stage->axes.at[d].var, indices[d]});
  return reduce(trial, tw_stage_to_box(trial->scratch, stage), 0, point);
}

static TwValue evaluate_leaf(Trial *trial, const TwExpr *expr, TwBindings point) {
  if (expr->op == TW_OP_VAR && expr->type != TW_INDEX)
    return get_datum(trial, (Datum){expr->var, expr->var->name, expr->type, .rank = -1}, point);
  if (expr->op == TW_OP_VAR)
    return (TwValue){.i = tw_bindings_find(point, expr->var)->value};
  if (expr->type != TW_INDEX || llabs(expr->value.i) != TW_ENDLESS)
    add_landmark(trial, tw_value_cast(expr->type, TW_F64, expr->value).f);
  return expr->value;
}

static TwValue evaluate(Trial *trial, const TwExpr *expr, TwBindings point) {
  const TwExpr *const *args = expr->args.at;
  trial->work++;
  if (--trial->nodes_left < 0)
    return (TwValue){0};
  if (expr->op == TW_OP_LOAD)
    return evaluate_load(trial, expr, point);
  if (expr->args.count == 0)
    return evaluate_leaf(trial, expr, point);
  TwValue a = evaluate(trial, args[0], point);
  if (tw_op_is(expr->op, TW_OPS_CONVERSION))
    return tw_value_convert(expr->op, args[0]->type, expr->type, a);
  if (expr->op == TW_OP_SELECT)
    return evaluate(trial, args[a.i ? 1 : 2], point);
  if (tw_op_is(expr->op, TW_OPS_LAZY))
    return a.i == (expr->op == TW_OP_AND) ? evaluate(trial, args[1], point) : a;
  return apply(trial, expr->op, args[0]->type, a,
               expr->args.count > 1 ? evaluate(trial, args[1], point) : a);
}

static const char *spell_indices(TwArena *arena, const int64_t *indices, int count) {
  const char *text = "";
  for (int d = 0; d < count; d++)
    text = tw_arena_printf(arena, "%s%s%" G_GINT64_FORMAT, text, d ? ", " : "", indices[d]);
  return text;
}

static TwBadRead record(Trial *trial, TwBindings point, const int64_t *indices, int rank) {
  TwArena *arena = trial->arena;
  TwBadRead read = {tw_list_copy(arena, point), .element = spell_indices(arena, indices, rank)};
  for (int i = 0; i < trial->data.count; i++) {
    Datum datum = trial->data.at[i];
    g_autofree char *value = tw_value_format(datum.type, datum.value);
    const char *place =
        datum.rank < 0
            ? ""
            : tw_arena_printf(arena, "[%s]", spell_indices(arena, datum.indices, datum.rank));
    tw_append(arena, &read.data, tw_arena_printf(arena, "%s%s = %s", datum.name, place, value));
    read.has_nan |= tw_type_is_float(datum.type) && isnan(datum.value.f);
  }
  return read;
}

/* Small sizes first, and now and then one at which f32 rounds. */
static int64_t draw_size(Trial *trial, int run) {
  if (run > RUNS_ELSEWHERE / 2 && roll(trial, 2))
    return (INT64_C(1) << FLT_MANT_DIG) + roll(trial, 8);
  return roll(trial, 4) ? roll(trial, 3 + run / 50)
                        : (int64_t)fmin(fabs(draw_number(trial)), 0x1p40);
}

static bool draw_axes(Trial *trial, TwAxes axes, TwBindings *point) {
  for (int i = 0; i < axes.count; i++) {
    int64_t extent = evaluate(trial, axes.at[i].extent, *point).i;
    if (extent <= 0)
      return false;
    int64_t step = roll(trial, 2) ? 0 : roll(trial, (int)MIN(extent, G_MAXINT32));
    tw_append(trial->scratch, point,
              (TwBinding){axes.at[i].var, roll(trial, 2) ? step : extent - 1 - step});
  }
  return true;
}

static bool draw_point(Trial *trial, const TwStage *stage, int run, TwBindings *point) {
  for (int i = 0; i < trial->kernel->sizes.count; i++)
    tw_append(trial->scratch, point,
              (TwBinding){trial->kernel->sizes.at[i], draw_size(trial, run)});
  return draw_axes(trial, stage->axes, point) && draw_axes(trial, stage->reduction_axes, point);
}

/* isl's guess may rest on a value that a product of sizes cannot have. */
static bool is_iteration(Trial *trial, TwAxes axes, TwBindings point) {
  for (int i = 0; i < axes.count; i++)
    if (tw_bindings_find(point, axes.at[i].var)->value >=
        evaluate(trial, axes.at[i].extent, point).i)
      return false;
  return true;
}

static bool reaches(Trial *trial, const TwStage *stage, TwGuardedLoad load, TwBindings point) {
  if (tw_kernel_find_overflow(trial->kernel, point) || !is_iteration(trial, stage->axes, point) ||
      !is_iteration(trial, stage->reduction_axes, point))
    return false;
  for (int i = 0; i < trial->kernel->assumptions.count; i++)
    if (!evaluate(trial, trial->kernel->assumptions.at[i], point).i)
      return false;
  for (int i = 0; i < trial->kernel->data_assumptions.count; i++) {
    const TwDataAssumption *one = &trial->kernel->data_assumptions.at[i];
    if (!one->tensor && !evaluate(trial, one->test, point).i)
      return false;
  }
  for (int i = 0; i < load.guards.count; i++)
    if (evaluate(trial, load.guards.at[i].test, point).i != load.guards.at[i].truth)
      return false;
  return true;
}

/* Of the runs at `guess` it takes the one that is nearest to the tensor; of others, the first. */
static bool search(Trial *trial, const TwStage *stage, TwGuardedLoad load, const TwBindings *guess,
                   TwBadRead *found) {
  double nearest = INFINITY;
  int lasting = trial->landmarks.count;
  for (int run = 0; run < (guess ? RUNS_AT_GUESS : RUNS_ELSEWHERE) && trial->work < NODES_IN_ALL &&
                    (guess ? nearest > 1 : isinf(nearest));
       run++) {
    g_autoptr(TwArena) scratch = trial->scratch = tw_arena_new();
    trial->data = (__typeof__(trial->data)){0};
    trial->nodes_left = NODES_PER_RUN;
    trial->repeats_data = roll(trial, 3) == 0;
    TwBindings point = guess ? *guess : (TwBindings){0};
    if (!guess && !draw_point(trial, stage, run, &point))
      continue;
    trial->landmarks.count = guess ? trial->landmarks.count : lasting;
    for (int d = 0; d < load.load->args.count; d++)
      add_landmark(trial, (double)evaluate(trial, load.load->tensor->shape.at[d], point).i);
    int64_t *indices;
    double distance =
        reaches(trial, stage, load, point) ? locate(trial, load.load, point, &indices) : 0;
    if (distance > 0 && distance < nearest && trial->nodes_left >= 0 &&
        tw_kernel_has_data(trial->kernel, point)) {
      nearest = distance;
      *found = record(trial, point, indices, load.load->args.count);
    }
  }
  return isfinite(nearest);
}

/* Takes the nearest iteration at another size, if the read goes wrong there too. */
static bool try_size(Trial *trial, const TwStage *stage, TwGuardedLoad load, int size,
                     int64_t value, TwBadRead *found) {
  TwBindings point = tw_list_copy(trial->arena, found->point);
  point.at[size].value = value;
  for (int i = 0, first = trial->kernel->sizes.count; first + i < point.count; i++) {
    int spatial = stage->axes.count;
    TwAxis axis = i < spatial ? stage->axes.at[i] : stage->reduction_axes.at[i - spatial];
    int64_t extent = 0;
    if (!tw_expr_evaluate(axis.extent, point, &extent) || extent <= 0)
      return false;
    point.at[first + i].value = MIN(point.at[first + i].value, extent - 1);
  }
  return search(trial, stage, load, &point, found);
}

static void shrink(Trial *trial, const TwStage *stage, TwGuardedLoad load, TwBadRead *found) {
  for (int size = 0; size < trial->kernel->sizes.count; size++) {
    int64_t value = 0;
    while (value < MIN(found->point.at[size].value, SMALL_SIZES) &&
           !try_size(trial, stage, load, size, value, found))
      value++;
    while (found->point.at[size].value > 2 * SMALL_SIZES &&
           try_size(trial, stage, load, size, found->point.at[size].value / 2, found))
      ;
  }
}

bool tw_find_bad_read(TwArena *arena, const TwKernel *kernel, const TwStage *stage,
                      TwGuardedLoad load, TwBindings guess, TwBadRead *found) {
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  Trial trial = {arena, .kernel = kernel, .random = random};
  add_landmark(&trial, 0);
  for (int round = 0; round < 2; round++) {
    trial.draws_nan = round > 0;
    trial.work = 0;
    if (search(&trial, stage, load, &guess, found))
      return true;
    if (search(&trial, stage, load, NULL, found)) {
      shrink(&trial, stage, load, found);
      return true;
    }
  }
  return false;
}
