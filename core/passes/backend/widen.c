#include "core/passes/backend/widen.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/passes/backend/narrowing.h"

/* Beyond this step between lanes, a comparison of indices would not fit 16 bits. */
enum { LARGEST_NARROW_STEP = 256 };

static const TwExpr *widen(const TwWidening *widening, const TwExpr *expr);

static const TwExpr *spread(const TwWidening *widening, const TwExpr *expr) {
  g_assert(expr->lanes == 1 || expr->lanes == widening->lanes);
  return expr->lanes == widening->lanes ? expr
                                        : tw_broadcast(widening->arena, expr, widening->lanes);
}

static const TwExpr *in_first_lane(const TwWidening *widening, const TwExpr *index) {
  return tw_linear_normalize(
      widening->arena, tw_expr_replace(widening->arena, index, widening->var, widening->first));
}

/* Compares the steps between the lanes with a scalar, so that no vector of 64 bits is needed. */
static const TwExpr *compare_indices(const TwWidening *widening, const TwExpr *expr) {
  TwArena *arena = widening->arena;
  const TwExpr *gap = tw_sub(arena, expr->args.at[1], expr->args.at[0]);
  int64_t step = 0;
  if (!tw_linear_isolate(arena, gap, widening->var, &step, NULL) || step == 0 ||
      ABS(step) > LARGEST_NARROW_STEP)
    return NULL;
  TwType type = tw_integer_type(MAX(widening->lane_bytes, ABS(step) == 1 ? 1 : 2), true);
  int64_t reach = ABS(step) * widening->lanes;
  const TwExpr *limit =
      tw_max(arena, tw_min(arena, in_first_lane(widening, gap), tw_int(arena, reach)),
             tw_int(arena, -reach));
  const TwExpr *steps = tw_ramp(arena, tw_const(arena, type, (TwValue){0}),
                                tw_const(arena, type, (TwValue){.i = -step}), widening->lanes);
  return tw_binary(arena, expr->op, steps, spread(widening, tw_cast(arena, type, limit)));
}

/* `a and b` and `a or b`, where `a` is the same in all lanes and still guards `b`. */
static const TwExpr *keep_lazy(const TwWidening *widening, TwOp op, TwExprs args) {
  const TwExpr *decided = spread(widening, tw_bool(widening->arena, op == TW_OP_OR));
  return tw_select(widening->arena, spread(widening, args.at[0]),
                   op == TW_OP_OR ? decided : args.at[1], op == TW_OP_OR ? args.at[1] : decided);
}

/* A scalar if it does not use the variable. */
static const TwExpr *widen(const TwWidening *widening, const TwExpr *expr) {
  TwArena *arena = widening->arena;
  int64_t step = 0;
  if (expr->type == TW_INDEX && tw_linear_isolate(arena, expr, widening->var, &step, NULL)) {
    if (!tw_expr_uses_var(expr, widening->var))
      return expr;
    return tw_ramp(arena, in_first_lane(widening, expr), tw_int(arena, step), widening->lanes);
  }
  if (tw_op_is_comparison(expr->op) && expr->args.at[0]->type == TW_INDEX) {
    const TwExpr *narrow = compare_indices(widening, expr);
    if (narrow)
      return narrow;
  }
  TwExprs args = tw_list_copy(arena, expr->args);
  bool varies = false;
  for (int i = 0; i < args.count; i++) {
    args.at[i] = widen(widening, args.at[i]);
    varies |= args.at[i]->lanes > 1;
  }
  if (!varies)
    return expr;
  const TwExpr *first = args.at[0];
  if (expr->op == TW_OP_CAST && first->op == TW_OP_RAMP && first->type == TW_INDEX &&
      tw_type_is_integer(expr->type))
    return tw_ramp(arena, tw_cast_folded(arena, expr->type, first->args.at[0]),
                   tw_cast_folded(arena, expr->type, first->args.at[1]), widening->lanes);
  if ((expr->op == TW_OP_AND || expr->op == TW_OP_OR) && first->lanes == 1)
    return keep_lazy(widening, expr->op, args);
  for (int i = 0; i < args.count; i++)
    args.at[i] = spread(widening, args.at[i]);
  return tw_expr_with_args(arena, expr, args);
}

/* Narrows it to the lanes of the loop, or further if only that fits them. Vectors of less than 8
 * bytes are slow, and those of two lanes fit a register as they are. */
static const TwExpr *fit_lanes(const TwWidening *widening, const TwExpr *value) {
  TwValueRanges ranges = {.arena = widening->arena};
  int most = MAX(widening->lane_bytes, 8 / widening->lanes);
  for (int bytes = most; bytes >= 1 && widening->lanes > 2; bytes /= 2) {
    const TwExpr *narrow = tw_narrow_lanes(&ranges, value, bytes);
    if (tw_find_widest_lane(narrow) <= most)
      return narrow;
  }
  return value;
}

const TwExpr *tw_widen_value(const TwWidening *widening, const TwExpr *value) {
  return fit_lanes(widening, spread(widening, widen(widening, value)));
}

const TwStmt *tw_widen_store(const TwWidening *widening, const TwStmt *store) {
  TwArena *arena = widening->arena;
  TwExprs indices = tw_list_copy(arena, store->store.indices);
  if (widening->lanes == 1)
    return tw_stmt_replace(arena, store, widening->var, widening->first);
  for (int i = 0; i < indices.count; i++)
    indices.at[i] = spread(widening, widen(widening, indices.at[i]));
  return tw_store(arena, store->origin, store->store.buffer, indices,
                  tw_widen_value(widening, store->store.value), NULL);
}

int tw_find_lane_bytes(TwArena *arena, const TwStmt *store, const TwVar *var) {
  const TwStmt *trial = tw_widen_store(&(TwWidening){arena, var, tw_int(arena, 0), 2, 1}, store);
  TwValueRanges ranges = {.arena = arena};
  int bytes = tw_find_widest_lane(tw_load(arena, trial->store.buffer, trial->store.indices));
  int written = tw_find_widest_lane(trial->store.value);
  while (bytes < written &&
         tw_find_widest_lane(tw_narrow_lanes(&ranges, trial->store.value, bytes)) > bytes)
    bytes *= 2;
  return bytes;
}

typedef struct {
  TwArena *arena;
  TwTensors tables;
} TableFolder;

static const TwExpr *fold_load(const TwExpr *expr, void *data) {
  const TableFolder *folder = data;
  if (expr->op == TW_OP_CAST && expr->lanes == 1 && expr->args.at[0]->op == TW_OP_CONST &&
      tw_type_is_integer(expr->args.at[0]->type) && tw_type_is_integer(expr->type))
    return tw_cast_folded(folder->arena, expr->type, expr->args.at[0]);
  bool is_known = false;
  for (int i = 0; expr->op == TW_OP_LOAD && i < folder->tables.count; i++)
    is_known |= folder->tables.at[i] == expr->tensor && tw_type_is_integer(expr->type);
  int64_t offset = 0;
  for (int i = 0; is_known && i < expr->args.count; i++) {
    int64_t index = 0;
    int64_t extent = 0;
    is_known = tw_expr_evaluate(expr->args.at[i], (TwBindings){0}, &index) &&
               tw_expr_is_int(expr->tensor->shape.at[i], &extent) && index >= 0 && index < extent;
    offset = is_known ? offset * extent + index : 0;
  }
  return is_known ? tw_const(folder->arena, expr->type,
                             tw_value_load(expr->type, expr->tensor->data, offset))
                  : expr;
}

const TwExpr *tw_fold_tables(TwArena *arena, TwTensors tables, const TwExpr *expr) {
  TwRewriter rewriter = {arena, .after_expr = fold_load, .data = &(TableFolder){arena, tables}};
  return tw_expr_rewrite(expr, &rewriter);
}

const TwStmt *tw_fold_tables_in(TwArena *arena, TwTensors tables, const TwStmt *stmt) {
  TwRewriter rewriter = {arena, .after_expr = fold_load, .data = &(TableFolder){arena, tables}};
  return tables.count ? tw_stmt_rewrite(stmt, &rewriter) : stmt;
}
