/* A select that makes the term 0 first moves in towards the read, through casts and products of
 * integers. The operand is then the read with all around it, up to a product with another tensor.
 * It gets the axes that it uses, and one for several that it uses only as their sum:
 *
 *   sum(s < 3, select(x + s >= 1, i32(X[x + s - 1]) * i32(K[s]), 0))
 *   sum(s < 3, i32(select(x + s >= 1, X[x + s - 1], 0)) * i32(K[s]))
 *   sum(s < 3, i32(P[x + s]) * i32(K[s]))       P[x < W + 2] = select(x >= 1, X[x - 1], 0) */
#include "core/schedule/extract-term.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

enum { MOST_EXPANSIONS = 64 };

typedef struct {
  const TwPlan *plan;
  const TwTensor *tensor;
  int expansions;
} Exposure;

static const TwExpr *expose(const TwExpr *expr, void *data) {
  Exposure *exposure = data;
  TwArena *arena = exposure->plan->arena;
  if (expr->op != TW_OP_LOAD)
    return NULL;
  const TwPlanStage *source = tw_plan_find_producer(exposure->plan, expr->tensor);
  if (!source || !source->is_inlined || source->recurrence || expr->tensor == exposure->tensor ||
      ++exposure->expansions > MOST_EXPANSIONS)
    return expr;
  TwVars axes = {0};
  for (int i = 0; i < source->definition->axes.count; i++)
    tw_append(arena, &axes, source->definition->axes.at[i].var);
  const TwExpr *value =
      tw_expr_rewrite(tw_expr_substitute(arena, source->definition->value, axes, expr->args),
                      &(TwRewriter){arena, .before_expr = expose, .data = data});
  return tw_expr_loads_from(value, exposure->tensor) ? value : expr;
}

const TwExpr *tw_expose_reads(const TwPlan *plan, const TwStage *stage, const TwTensor *tensor) {
  return tw_expr_rewrite(stage->value, &(TwRewriter){plan->arena, .before_expr = expose,
                                                     .data = &(Exposure){plan, .tensor = tensor}});
}

typedef struct {
  TwArena *arena;
  const TwPlan *plan;
  const TwStage *stage;
  TwFacts *facts; /* of all its points */
  const TwExpr *read;
} Extractor;

static TwFacts *enter_stage(const TwPlan *plan, const TwStage *stage) {
  TwArena *arena = plan->arena;
  TwFacts *facts = tw_facts_new(arena, plan->kernel->sizes, plan->assumptions);
  for (int i = 0; i < tw_stage_count_axes(stage); i++) {
    TwAxis axis = tw_stage_get_axis(stage, i);
    tw_facts_enter_loop(facts, axis.var, tw_int(arena, 0), axis.extent);
  }
  for (int i = 0; i < stage->conditions.count; i++)
    tw_facts_assume(facts, stage->conditions.at[i]);
  return facts;
}

/* A load that may be out of bounds where it is evaluated, unless it is among `made`; or NULL. */
static const TwExpr *find_unsafe(TwFacts *facts, const TwExpr *expr, TwExprs made) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (tw_exprs_find(made, expr) >= 0)
    return NULL;
  for (int i = 0; i < expr->args.count; i++) {
    const TwExpr *arg = expr->args.at[i];
    if (expr->op == TW_OP_LOAD &&
        (!tw_is_about_indices(arg) || !tw_facts_prove_le(facts, tw_int(arena, 0), arg) ||
         !tw_facts_prove_le(facts, tw_offset(arena, arg, 1), expr->tensor->shape.at[i])))
      return expr;
    int depth = tw_facts_depth(facts);
    if (i > 0 && tw_op_is(expr->op, TW_OPS_LAZY))
      tw_facts_assume(facts, i == 2 || expr->op == TW_OP_OR ? tw_negate(arena, expr->args.at[0])
                                                            : expr->args.at[0]);
    const TwExpr *unsafe = find_unsafe(facts, arg, made);
    tw_facts_drop_to(facts, depth);
    if (unsafe)
      return unsafe;
  }
  return NULL;
}

static bool holds_read(const Extractor *extractor, const TwExpr *expr) {
  return tw_exprs_find(tw_expr_list_loads(extractor->arena, expr), extractor->read) >= 0;
}

static bool reads(const TwExpr *expr) {
  return tw_expr_has_op(expr, TW_OPS_MEMORY);
}

/* `select` with `arm` as its argument number `side`. A product of floats stops it, since 0 times an
 * infinity is a NaN. */
static const TwExpr *move_in(const Extractor *extractor, const TwExpr *select, int side,
                             const TwExpr *arm) {
  TwArena *arena = extractor->arena;
  bool is_product = arm->op == TW_OP_MUL && tw_type_is_integer(arm->type);
  int own = is_product && !holds_read(extractor, arm->args.at[0]);
  if ((arm->op == TW_OP_CAST && arm->args.at[0]->type != TW_INDEX) ||
      (is_product && !find_unsafe(extractor->facts, arm->args.at[!own], (TwExprs){0}))) {
    TwExprs args = tw_list_copy(arena, arm->args);
    args.at[own] = move_in(extractor, select, side, args.at[own]);
    return tw_expr_with_args(arena, arm, args);
  }
  const TwExpr *zero = tw_const(arena, arm->type, (TwValue){0});
  return tw_select(arena, select->args.at[0], side == 1 ? arm : zero, side == 1 ? zero : arm);
}

static const TwExpr *sink_select(const TwExpr *expr, void *data) {
  const Extractor *extractor = data;
  const TwExpr *const *args = expr->args.at;
  if (expr->op != TW_OP_SELECT || expr->type == TW_INDEX || !tw_is_about_indices(args[0]))
    return expr;
  for (int side = 1; side <= 2; side++)
    if (args[3 - side]->op == TW_OP_CONST && args[3 - side]->value.i == 0 &&
        holds_read(extractor, args[side]))
      return move_in(extractor, expr, side, args[side]);
  return expr;
}

/* Whether `other`, which stands beside the operand in `parent`, becomes part of it. */
static bool joins(const Extractor *extractor, const TwExpr *parent, const TwExpr *other) {
  if (parent->op == TW_OP_LOAD || tw_op_is(parent->op, TW_OPS_PAIR) ||
      (parent->op == TW_OP_MUL && reads(other)))
    return false;
  for (int i = 0; i < tw_stage_count_axes(extractor->stage); i++) {
    const TwVar *axis = tw_stage_get_axis(extractor->stage, i).var;
    if (tw_expr_uses_var(other, axis) && !tw_expr_uses_var(extractor->read, axis))
      return false;
  }
  return true;
}

static const TwExpr *find_operand(const Extractor *extractor, const TwExpr *expr) {
  if (tw_expr_equal(expr, extractor->read))
    return expr;
  int own = 0;
  while (!holds_read(extractor, expr->args.at[own]))
    own++;
  const TwExpr *inner = find_operand(extractor, expr->args.at[own]);
  bool grows = inner == expr->args.at[own] && expr->type != TW_INDEX && expr->op != TW_OP_LOAD;
  for (int i = 0; grows && i < expr->args.count; i++)
    grows = i == own || joins(extractor, expr, expr->args.at[i]);
  return grows ? expr : inner;
}

/* The widening is left to the reader, as the multiply of an accelerator does it. */
static const TwExpr *strip_casts(const TwExpr *operand) {
  while (operand->op == TW_OP_CAST && operand->args.at[0]->type != TW_INDEX &&
         tw_type_size(operand->type) >= tw_type_size(operand->args.at[0]->type))
    operand = operand->args.at[0];
  return operand;
}

static bool are_alike(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  int64_t difference;
  if (a->type == TW_INDEX && b->type == TW_INDEX && tw_linear_difference(arena, a, b, &difference))
    return difference == 0;
  bool is_same = a->op == b->op && a->args.count == b->args.count &&
                 (a->args.count > 0 || tw_expr_equal(a, b));
  for (int i = 0; is_same && i < a->args.count; i++)
    is_same = are_alike(arena, a->args.at[i], b->args.at[i]);
  return is_same;
}

/* The new stage, as its axes are added. */
typedef struct {
  TwArena *arena;
  TwStage stage;
  TwExprs element; /* at which the term reads it */
} Operand;

/* The value of the operand with `first` for the first of the axes, and 0 for the others. */
static const TwExpr *gather_axes(const Operand *operand, TwAxes axes, const TwExpr *first) {
  const TwExpr *value = operand->stage.value;
  for (int i = axes.count - 1; i >= 0; i--)
    value = tw_expr_replace(operand->arena, value, axes.at[i].var,
                            i == 0 ? first : tw_int(operand->arena, 0));
  return value;
}

static const TwExpr *add_up(TwArena *arena, TwAxes axes) {
  const TwExpr *sum = tw_var(arena, axes.at[0].var);
  for (int i = 1; i < axes.count; i++)
    sum = tw_add(arena, sum, tw_var(arena, axes.at[i].var));
  return sum;
}

/* One axis, which takes the sum of `axes`. */
static void add_axis(Operand *operand, TwFacts *sizes, TwAxes axes) {
  TwArena *arena = operand->arena;
  TwAxis axis = {tw_var_new(arena, axes.at[0].var->name, TW_INDEX), .extent = axes.at[0].extent};
  for (int i = 1; i < axes.count; i++)
    axis.extent = tw_add(arena, axis.extent, tw_offset(arena, axes.at[i].extent, -1));
  if (axes.count > 1)
    axis.extent = tw_simplify(
        sizes, tw_max(arena, tw_linear_normalize(arena, axis.extent), tw_int(arena, 0)));
  operand->stage.value = gather_axes(operand, axes, tw_var(arena, axis.var));
  tw_append(arena, &operand->stage.axes, axis);
  tw_append(arena, &operand->element, add_up(arena, axes));
}

static const TwExpr *collect_terms(const TwExpr *expr, void *arena) {
  return tw_is_index_sum(expr) ? tw_linear_normalize(arena, expr) : expr;
}

/* The axes are in the order of the read's indices. Of several in one, a spatial axis comes last. */
static Operand make_operand(const Extractor *extractor, const TwExpr *value, bool may_merge) {
  TwArena *arena = extractor->arena;
  const TwPlan *plan = extractor->plan;
  g_autoptr(TwFacts) sizes = tw_facts_new(arena, plan->kernel->sizes, plan->kernel->assumptions);
  Operand operand = {arena, .stage = {.value = value, .where = extractor->stage->where}};
  TwExprs indices = extractor->read->args;
  for (int d = 0; d <= indices.count; d++) {
    TwAxes axes = {0};
    for (int i = 0; i < tw_stage_count_axes(extractor->stage); i++) {
      TwAxis axis = tw_stage_get_axis(extractor->stage, i);
      if (tw_expr_uses_var(operand.stage.value, axis.var) &&
          (d == indices.count || tw_expr_uses_var(indices.at[d], axis.var)))
        tw_append(arena, &axes, axis);
    }
    if (may_merge && axes.count > 1 &&
        are_alike(arena, gather_axes(&operand, axes, add_up(arena, axes)), operand.stage.value))
      add_axis(&operand, sizes, axes);
    else
      for (int i = axes.count - 1; i >= 0; i--)
        add_axis(&operand, sizes, (TwAxes){&axes.at[i], .count = 1});
  }
  operand.stage.value = tw_expr_rewrite(
      operand.stage.value, &(TwRewriter){arena, .after_expr = collect_terms, .data = arena});
  return operand;
}

static const TwExpr *swap_operand(const TwExpr *expr, void *data) {
  const TwExprs *pair = data;
  return tw_expr_equal(expr, pair->at[0]) ? pair->at[1] : NULL;
}

TwExtraction tw_extract_operand(const TwPlan *plan, const TwStage *stage, const TwExpr *term,
                                const TwExpr *read, const char *name) {
  TwArena *arena = plan->arena;
  g_autoptr(TwFacts) facts = enter_stage(plan, stage);
  Extractor extractor = {arena, plan, stage, facts, read};
  term = tw_expr_rewrite(term, &(TwRewriter){arena, .after_expr = sink_select, .data = &extractor});
  const TwExpr *value = strip_casts(find_operand(&extractor, term));
  TwExtraction result = {0};
  /* A sum of axes takes values even where one of them is empty. */
  for (int may_merge = 1; may_merge >= 0 && !result.operand; may_merge--) {
    Operand operand = make_operand(&extractor, value, may_merge);
    g_autoptr(TwFacts) own = enter_stage(plan, &operand.stage);
    if (find_unsafe(own, operand.stage.value, (TwExprs){0}))
      continue;
    TwTensor *tensor = tw_new(arena, TwTensor);
    *tensor = (TwTensor){name, TW_TENSOR_SCRATCH, .type = value->type};
    for (int i = 0; i < operand.stage.axes.count; i++)
      tw_append(arena, &tensor->shape, operand.stage.axes.at[i].extent);
    operand.stage.tensor = tensor;
    result.operand = tw_clone(arena, TwStage, &operand.stage);
    TwExprs pair = TW_EXPRS(value, tw_load(arena, tensor, operand.element));
    result.term =
        tw_expr_rewrite(term, &(TwRewriter){arena, .before_expr = swap_operand, .data = &pair});
  }
  /* The term's other reads have lost no test that they need, but for those of inlined stages. */
  TwExprs made = tw_expr_list_loads(arena, stage->value);
  result.unsafe = result.operand ? find_unsafe(facts, result.term, made) : read;
  return result.unsafe ? (TwExtraction){.unsafe = result.unsafe} : result;
}
