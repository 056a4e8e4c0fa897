/* Restates a box: its loops become axes, its reads operands, and what it leaves alone scalars. */
#include "core/advice/draft.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

/* Reads of one buffer that keep a constant distance from the first, as those of a stencil do. */
typedef struct {
  const TwExpr *first;
  int64_t *lowest; /* for each dimension, of the distances */
  int64_t *highest;
  const TwTensor *formal; /* made at the first use */
} OperandWindow;

/* What stands for a size or an invariant of the region. */
typedef struct {
  const TwExpr *actual;
  const TwExpr *formal;
} Stand;
typedef TW_LIST(Stand) Stands;

typedef struct {
  TwArena *arena;
  const TwBox *box;
  TwKernel *description;
  TwIntrinsic *intrinsic;
  TwAxis *axes; /* for each loop */
  TW_LIST(OperandWindow) windows;
  Stands sizes, scalars;
  bool makes_sizes; /* of invariants, in place of scalars */
} Drafter;

static const TwExpr *restate(Drafter *drafter, const TwExpr *expr, bool is_lazy);

/* The letters in turn, then the first with a number. */
static const char *pick_name(TwArena *arena, const char *letters, int index) {
  return index < (int)strlen(letters) ? tw_arena_printf(arena, "%c", letters[index])
                                      : tw_arena_printf(arena, "%c%d", letters[0], index + 1);
}

static const TwExpr *add_size(Drafter *drafter, const char *name) {
  const TwVar *size = tw_var_new(drafter->arena, name, TW_INDEX);
  tw_append(drafter->arena, &drafter->description->sizes, size);
  return tw_var(drafter->arena, size);
}

static int find_loop(const TwBox *box, const TwExpr *expr) {
  for (int i = 0; expr->op == TW_OP_VAR && i < box->loops.count; i++)
    if (box->loops.at[i].var == expr->var)
      return i;
  return -1;
}

static void add_axis(Drafter *drafter, TwAxes *axes, int index) {
  TwArena *arena = drafter->arena;
  const TwBoxLoop *loop = &drafter->box->loops.at[index];
  const char *name = pick_name(arena, loop->is_reduction ? "kr" : "ijl", axes->count);
  TwAxis axis = {tw_var_new(arena, name, TW_INDEX), .extent = loop->extent};
  if (!tw_expr_is_int(loop->extent, NULL)) {
    axis.extent = add_size(drafter, tw_arena_printf(arena, "n%s", name));
    if (loop->bound > 0)
      tw_append(arena, &drafter->description->assumptions,
                tw_binary(arena, TW_OP_LE, axis.extent, tw_int(arena, loop->bound)));
  }
  drafter->axes[index] = axis;
  tw_append(arena, axes, axis);
}

/* Spatial axes follow the dimensions of the output. */
static void add_axes(Drafter *drafter, TwStage *stage) {
  const TwBox *box = drafter->box;
  TwExprs indices = box->store->store.indices;
  for (int d = 0; d <= indices.count; d++) {
    for (int i = 0; i < box->loops.count; i++) {
      const TwBoxLoop *loop = &box->loops.at[i];
      if (drafter->axes[i].var ||
          (d < indices.count && !tw_expr_uses_var(indices.at[d], loop->var)))
        continue;
      add_axis(drafter, loop->is_reduction ? &stage->reduction_axes : &stage->axes, i);
    }
  }
}

static bool is_affine(const Drafter *drafter, const TwExpr *index) {
  TwLinear linear = tw_linear_from_expr(drafter->arena, index);
  for (int i = 0; i < linear.terms.count; i++)
    if (linear.terms.at[i].atom->op != TW_OP_VAR &&
        tw_box_varies(drafter->box, linear.terms.at[i].atom))
      return false;
  return true;
}

static int64_t find_distance(const Drafter *drafter, const OperandWindow *window,
                             const TwExpr *load, int dimension) {
  int64_t distance;
  return tw_linear_difference(drafter->arena, load->args.at[dimension],
                              window->first->args.at[dimension], &distance)
             ? distance
             : INT64_MAX;
}

static OperandWindow *find_window(const Drafter *drafter, const TwExpr *load) {
  for (int w = 0; w < drafter->windows.count; w++) {
    OperandWindow *window = &drafter->windows.at[w];
    bool is_near = window->first->tensor == load->tensor;
    for (int d = 0; is_near && d < load->args.count; d++)
      is_near = find_distance(drafter, window, load, d) != INT64_MAX;
    if (is_near)
      return window;
  }
  return NULL;
}

static void find_windows(Drafter *drafter) {
  TwArena *arena = drafter->arena;
  TwExprs loads = tw_expr_list_loads(arena, drafter->box->value);
  for (int i = 0; i < loads.count; i++) {
    const TwExpr *load = loads.at[i];
    if (!find_window(drafter, load))
      tw_append(arena, &drafter->windows,
                (OperandWindow){load, tw_new_array(arena, int64_t, load->args.count),
                                tw_new_array(arena, int64_t, load->args.count), NULL});
    OperandWindow *window = find_window(drafter, load);
    for (int d = 0; d < load->args.count; d++) {
      int64_t distance = find_distance(drafter, window, load, d);
      window->lowest[d] = MIN(window->lowest[d], distance);
      window->highest[d] = MAX(window->highest[d], distance);
    }
  }
}

/* The part of an affine index that the axes move, from 0, and the most that it reaches. */
static const TwExpr *restate_motion(Drafter *drafter, const TwExpr *index, const TwExpr **reach) {
  TwArena *arena = drafter->arena;
  TwLinear linear = tw_linear_from_expr(arena, index);
  const TwExpr *motion = *reach = tw_int(arena, 0);
  for (int i = 0; i < linear.terms.count; i++) {
    TwTerm term = linear.terms.at[i];
    int loop = find_loop(drafter->box, term.atom);
    if (loop < 0)
      continue;
    const TwExpr *axis = tw_var(arena, drafter->axes[loop].var);
    const TwExpr *last = tw_offset(arena, drafter->axes[loop].extent, -1);
    const TwExpr *forward = term.factor > 0 ? axis : tw_sub(arena, last, axis);
    motion = tw_add(arena, motion, tw_scale(arena, forward, ABS(term.factor)));
    *reach = tw_add(arena, *reach, tw_scale(arena, last, ABS(term.factor)));
  }
  return motion;
}

static const TwExpr *find_formal(Stands stands, const TwExpr *actual) {
  for (int i = 0; i < stands.count; i++)
    if (tw_expr_equal(stands.at[i].actual, actual))
      return stands.at[i].formal;
  return NULL;
}

static const TwExpr *restate_size(Drafter *drafter, const TwExpr *actual) {
  if (tw_expr_is_int(actual, NULL))
    return actual;
  if (!find_formal(drafter->sizes, actual)) {
    const char *name = pick_name(drafter->arena, "nmpq", drafter->sizes.count);
    tw_append(drafter->arena, &drafter->sizes, (Stand){actual, add_size(drafter, name)});
  }
  return find_formal(drafter->sizes, actual);
}

static void assume_unless_proved(Drafter *drafter, const TwExpr *condition) {
  TwKernel *description = drafter->description;
  g_autoptr(TwFacts) facts =
      tw_facts_new(drafter->arena, description->sizes, description->assumptions);
  for (int i = 0; i < drafter->box->loops.count; i++)
    tw_facts_assume(facts, tw_binary(drafter->arena, TW_OP_GT, drafter->axes[i].extent,
                                     tw_int(drafter->arena, 0)));
  if (!tw_facts_prove(facts, condition))
    tw_append(drafter->arena, &description->assumptions, tw_simplify(facts, condition));
}

/* An index such as i / 2 or max(i - 1, 0). Its invariants become sizes, so that the description can
 * assume that both its ends are in bounds. */
static const TwExpr *restate_curve(Drafter *drafter, const TwExpr *index, const TwExpr *extent) {
  TwArena *arena = drafter->arena;
  TwLinear linear = tw_linear_from_expr(arena, index);
  TwLinear moving = {.constant = linear.constant};
  for (int i = 0; i < linear.terms.count; i++)
    if (tw_box_varies(drafter->box, linear.terms.at[i].atom))
      tw_append(arena, &moving.terms, linear.terms.at[i]);
  drafter->makes_sizes = true;
  index = restate(drafter, tw_linear_to_expr(arena, moving), false);
  drafter->makes_sizes = false;
  for (int end = 0; end < 2; end++) {
    const TwExpr *corner = index;
    for (int i = 0; i < drafter->box->loops.count; i++)
      corner =
          tw_expr_replace(arena, corner, drafter->axes[i].var,
                          end ? tw_offset(arena, drafter->axes[i].extent, -1) : tw_int(arena, 0));
    assume_unless_proved(drafter, tw_binary(arena, TW_OP_GE, corner, tw_int(arena, 0)));
    assume_unless_proved(drafter, tw_binary(arena, TW_OP_LT, corner, extent));
  }
  return index;
}

static const TwExpr *restate_load(Drafter *drafter, const TwExpr *load, bool is_lazy) {
  TwArena *arena = drafter->arena;
  OperandWindow *window = find_window(drafter, load);
  TwExprs indices = {0};
  TwTensor formal = {.kind = TW_TENSOR_INPUT, .type = load->type};
  for (int d = 0; d < load->args.count; d++) {
    const TwExpr *index = load->args.at[d];
    int64_t spread = window->highest[d] - window->lowest[d];
    if (!tw_box_varies(drafter->box, index) && spread == 0)
      continue;
    const TwExpr *extent;
    if (is_affine(drafter, index)) {
      index = tw_offset(arena, restate_motion(drafter, index, &extent),
                        find_distance(drafter, window, load, d) - window->lowest[d]);
      extent = tw_linear_normalize(arena, tw_offset(arena, extent, spread + 1));
    } else {
      /* It may reach all of the dimension. */
      extent = restate_size(drafter, load->tensor->shape.at[d]);
      assume_unless_proved(drafter, tw_binary(arena, TW_OP_GT, extent, tw_int(arena, 0)));
      index = tw_is_about_indices(index) ? restate_curve(drafter, index, extent)
                                         : restate(drafter, index, is_lazy);
    }
    tw_append(arena, &indices, index);
    tw_append(arena, &formal.shape, extent);
  }
  if (!window->formal) {
    formal.name = pick_name(arena, "abdefgh", drafter->intrinsic->demands.count);
    window->formal = tw_clone(arena, TwTensor, &formal);
    tw_append(arena, &drafter->description->inputs, (TwParam){.tensor = window->formal});
    tw_append(arena, &drafter->intrinsic->demands, (TwDemand){.tensor = window->formal});
  }
  return tw_load(arena, window->formal, indices);
}

static const TwExpr *restate_scalar(Drafter *drafter, const TwExpr *expr) {
  TwArena *arena = drafter->arena;
  if (find_formal(drafter->scalars, expr))
    return find_formal(drafter->scalars, expr);
  const TwVar *var = tw_var_new(arena, pick_name(arena, "stuvw", drafter->scalars.count),
                                expr->type == TW_INDEX ? TW_I64 : expr->type);
  const TwExpr *formal = tw_cast(arena, expr->type, tw_var(arena, var));
  tw_append(arena, &drafter->scalars, (Stand){expr, formal});
  return formal;
}

/* A bound such as n - 1 must stay in terms of its size, for a gather to be seen to be in bounds. */
static bool is_about_sizes(const Drafter *drafter, const TwExpr *expr) {
  if (find_formal(drafter->sizes, expr))
    return true;
  for (int i = 0; i < expr->args.count; i++)
    if (!is_about_sizes(drafter, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_VAR && expr->op != TW_OP_LOAD;
}

static const TwExpr *restate(Drafter *drafter, const TwExpr *expr, bool is_lazy) {
  TwArena *arena = drafter->arena;
  int loop = find_loop(drafter->box, expr);
  if (loop >= 0)
    return tw_var(arena, drafter->axes[loop].var);
  if (find_formal(drafter->sizes, expr))
    return find_formal(drafter->sizes, expr);
  /* A scalar is evaluated before the call, so a read that is guarded cannot be one. */
  if (!tw_box_varies(drafter->box, expr) && !is_about_sizes(drafter, expr) &&
      !(is_lazy && tw_expr_list_loads(arena, expr).count > 0))
    return drafter->makes_sizes && expr->type == TW_INDEX ? restate_size(drafter, expr)
                                                          : restate_scalar(drafter, expr);
  if (expr->op == TW_OP_LOAD)
    return restate_load(drafter, expr, is_lazy);
  bool guards = tw_op_is(expr->op, TW_OPS_LAZY);
  TwExprs args = tw_list_copy(arena, expr->args);
  for (int i = 0; i < args.count; i++)
    args.at[i] = restate(drafter, args.at[i], is_lazy || (guards && i > 0));
  return tw_expr_with_args(arena, expr, args);
}

TwIntrinsic *tw_draft_description(TwArena *arena, const TwBox *box, const char *name) {
  Drafter drafter = {arena, box, tw_new(arena, TwKernel), tw_new(arena, TwIntrinsic),
                     .axes = tw_new_array(arena, TwAxis, box->loops.count)};
  TwStage *stage = tw_new(arena, TwStage);
  add_axes(&drafter, stage);
  /* An update whose reduction loops are all outside, or of extent one, still adds a term. */
  if (box->is_update && stage->reduction_axes.count == 0)
    tw_append(arena, &stage->reduction_axes,
              (TwAxis){tw_var_new(arena, "k", TW_INDEX), .extent = tw_int(arena, 1)});
  find_windows(&drafter);
  stage->reducer = box->reducer;
  stage->value = restate(&drafter, box->value, false);

  TwTensor *output = tw_new(arena, TwTensor);
  *output =
      (TwTensor){.name = "c", .kind = TW_TENSOR_OUTPUT, .type = box->store->store.buffer->type};
  for (int i = 0; i < stage->axes.count; i++)
    tw_append(arena, &output->shape, stage->axes.at[i].extent);
  stage->tensor = output;

  TwKernel *description = drafter.description;
  for (int i = 0; i < drafter.scalars.count; i++) {
    const TwExpr *formal = drafter.scalars.at[i].formal;
    tw_append(arena, &description->inputs,
              (TwParam){.var = (formal->op == TW_OP_CAST ? formal->args.at[0] : formal)->var});
  }
  description->name = name;
  tw_append(arena, &description->outputs, output);
  tw_append(arena, &description->stages, stage);
  drafter.intrinsic->description = description;
  tw_append(arena, &drafter.intrinsic->demands, (TwDemand){.tensor = output});
  return drafter.intrinsic;
}
