/* Every count errs low, so that no schedule can beat it: a repeated subexpression counts once, and
 * only for the axes that it uses; an add is fused with a multiply where it can be; and integers are
 * as narrow as the values that they were widened from. */
#include "core/insight/arithmetic.h"

#include "core/analysis/bins.h"
#include "core/analysis/counts.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

/* In the polynomial of exp, or of a function like it. */
enum { POLYNOMIAL_MULTIPLIES = 10 };

typedef struct {
  TwArena *arena;
  const TwStage *stage;
  TwExprs needed; /* of its elements */
  double points;
  TwBindings sizes;
  GHashTable *counted;
  TwArithmetic sum;
} Tally;

/* Over the axes that `expr` uses, or over all if it is NULL. */
static double count_points(const Tally *tally, const TwExpr *expr) {
  TwAxes axes = {0};
  TwExprs conditions = tally->needed;
  for (int i = 0; expr && i < tw_stage_count_axes(tally->stage); i++)
    if (tw_expr_uses_var(expr, tw_stage_get_axis(tally->stage, i).var))
      tw_append(tally->arena, &axes, tw_stage_get_axis(tally->stage, i));
  for (int i = 0; i < tally->stage->conditions.count; i++)
    tw_append(tally->arena, &conditions, tally->stage->conditions.at[i]);
  return expr ? MIN(tw_count_points(axes, conditions, tally->sizes), tally->points) : tally->points;
}

static int find_lane_bytes(const TwExpr *expr) {
  if (tw_type_is_float(expr->type) || expr->op == TW_OP_LOAD)
    return tw_type_size(expr->type);
  int bytes = 1;
  for (int i = 0; i < expr->args.count; i++) {
    int operand = find_lane_bytes(expr->args.at[i]);
    bytes = MAX(bytes, operand);
  }
  return MIN(bytes, tw_type_size(expr->type));
}

static void add_operation(Tally *tally, TwOp op, const TwExpr *a, const TwExpr *b, double points) {
  if ((op == TW_OP_ADD || op == TW_OP_SUB) && (a->op == TW_OP_MUL || b->op == TW_OP_MUL))
    return;
  double *sums = tally->sum.bytes;
  int first = find_lane_bytes(a), second = find_lane_bytes(b), lane = MAX(first, second);
  bool has_constant = b->op == TW_OP_CONST || (op == TW_OP_MUL && a->op == TW_OP_CONST);
  bool is_division = tw_op_is(op, TW_OPS_DIVISION);
  if (op == TW_OP_SQRT || (is_division && !has_constant)) {
    sums[TW_UNIT_DIVIDE] += points * lane;
  } else if (!tw_type_is_float(a->type)) {
    sums[TW_UNIT_INTEGER] += points * lane;
    /* No instruction multiplies bytes exactly. */
    sums[TW_UNIT_INTEGER_MULTIPLY] += op == TW_OP_MUL && !has_constant ? points * MAX(lane, 2) : 0;
  } else {
    bool is_polynomial = tw_op_is(op, TW_OPS_APPROXIMATE);
    double bytes = points * lane * (is_polynomial ? POLYNOMIAL_MULTIPLIES : 1);
    sums[TW_UNIT_FLOAT] += bytes;
    sums[TW_UNIT_MULTIPLY] += op == TW_OP_MUL || is_division || is_polynomial ? bytes : 0;
    sums[TW_UNIT_ADD] += op == TW_OP_ADD || op == TW_OP_SUB ? bytes : 0;
  }
}

static bool count_expr(const TwExpr *expr, void *data) {
  Tally *tally = data;
  if (expr->op == TW_OP_LOAD || expr->args.count == 0 ||
      !g_hash_table_add(tally->counted, (void *)expr))
    return false;
  const TwExpr *a = expr->args.at[0], *b = expr->args.at[expr->args.count - 1];
  if (!tw_op_is(expr->op, TW_OPS_CONVERSION) && a->type != TW_INDEX && a->type != TW_BOOL)
    add_operation(tally, expr->op, a, b, count_points(tally, expr));
  return true;
}

TwArithmetic tw_kernel_count_arithmetic(const TwKernel *kernel, TwBindings sizes) {
  g_autoptr(GHashTable) counted = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  g_autoptr(TwArena) arena = tw_arena_new();
  Tally tally = {arena, .sizes = sizes, .counted = counted};
  const TwExprs *needed = tw_kernel_list_needed(arena, kernel);
  for (int i = 0; i < kernel->stages.count; i++) {
    const TwStage *stage = tally.stage = kernel->stages.at[i];
    tally.needed = needed[i];
    tally.points =
        tw_stage_count_points(stage, needed[i], sizes) / tw_stage_count_bins(stage, sizes);
    tw_expr_visit(stage->value, &(TwVisitor){.enter_expr = count_expr, .data = &tally});
    if (stage->reduction_axes.count > 0)
      add_operation(&tally, stage->reducer, stage->value, stage->value, count_points(&tally, NULL));
  }
  return tally.sum;
}
