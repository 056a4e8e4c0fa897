#include "core/analysis/linear.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"
#include "core/passes/backend/scoped.h"

/* ((i0 * n1) + i1) * n2 + i2, with constant extents multiplied out. */
static const TwExpr *scalar_offset(TwArena *arena, const TwTensor *tensor, TwExprs indices) {
  const TwExpr *offset = tw_int(arena, 0);
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *rows = tw_mul(arena, offset, tensor->shape.at[i]);
    offset = tw_linear_normalize(arena, tw_add(arena, rows, indices.at[i]));
  }
  return offset;
}

static const TwExpr *gathered_offset(TwArena *arena, const TwTensor *tensor, TwExprs indices) {
  const TwExpr *offset = indices.at[0];
  for (int i = 1; i < indices.count; i++) {
    const TwExpr *extent = tw_broadcast(arena, tensor->shape.at[i], offset->lanes);
    offset =
        tw_binary(arena, TW_OP_ADD, tw_binary(arena, TW_OP_MUL, offset, extent), indices.at[i]);
  }
  return offset;
}

static const TwExpr *find_offset(TwArena *arena, const TwTensor *tensor, TwExprs indices) {
  if (indices.count == 0 || indices.at[0]->lanes == 1)
    return scalar_offset(arena, tensor, indices);
  TwExprs bases = {0};
  TwExprs strides = {0};
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *index = indices.at[i];
    if (index->op != TW_OP_RAMP && index->op != TW_OP_BROADCAST)
      return gathered_offset(arena, tensor, indices);
    tw_append(arena, &bases, index->args.at[0]);
    tw_append(arena, &strides, index->op == TW_OP_RAMP ? index->args.at[1] : tw_int(arena, 0));
  }
  return tw_ramp(arena, scalar_offset(arena, tensor, bases), scalar_offset(arena, tensor, strides),
                 indices.at[0]->lanes);
}

static const TwExpr *choose_division(TwFacts *facts, const TwExpr *expr) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *const *args = expr->args.at;
  if (!tw_is_about_indices(expr) || !tw_facts_prove_le(facts, tw_int(arena, 1), args[1]) ||
      !tw_facts_prove_le(facts, tw_int(arena, 0), args[0]))
    return expr;
  return tw_binary(arena, expr->op == TW_OP_DIV ? TW_OP_QUOT : TW_OP_REM, args[0], args[1]);
}

static const TwExpr *flatten_expr(const TwExpr *expr, void *data) {
  TwFacts *facts = data;
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs args = tw_list_copy(arena, expr->args);
  for (int i = 0; i < args.count; i++) {
    int depth = tw_facts_depth(facts);
    tw_facts_assume(facts, tw_operand_get_guard(arena, expr, i));
    args.at[i] = flatten_expr(args.at[i], facts);
    tw_facts_drop_to(facts, depth);
  }
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS)
    return tw_expr_with_args(arena, expr, TW_EXPRS(find_offset(arena, expr->tensor, args)));
  expr = tw_expr_with_args(arena, expr, args);
  return expr->op == TW_OP_DIV || expr->op == TW_OP_MOD ? choose_division(facts, expr) : expr;
}

static TwOperand flatten_operand(TwArena *arena, TwOperand operand) {
  TwOperand flat = {.formal = operand.formal, .buffer = operand.buffer};
  int rank = operand.origin.count;
  tw_append(arena, &flat.origin, scalar_offset(arena, operand.buffer, operand.origin));
  for (int i = 0; i < operand.formal->shape.count; i++) {
    TwExprs step = {.at = rank ? operand.steps.at + i * rank : NULL, .count = rank};
    tw_append(arena, &flat.steps, scalar_offset(arena, operand.buffer, step));
  }
  return flat;
}

/* Drops what only the proof and the canvas read, which is in terms of unflattened indices. */
static const TwStmt *strip(TwArena *arena, const TwStmt *stmt) {
  TwStmt *bare = tw_clone(arena, TwStmt, stmt);
  if (stmt->kind == TW_STMT_STORE)
    bare->store.claim = NULL;
  if (stmt->kind == TW_STMT_CALL)
    bare->call.claim = NULL;
  if (stmt->kind == TW_STMT_FOR) {
    bare->loop.tiled_extent = NULL;
    bare->loop.tile = 0;
  }
  return bare;
}

static const TwStmt *flatten_stmt(TwFacts *facts, const TwStmt *stmt, void *data) {
  TwArena *arena = tw_facts_get_arena(facts);
  stmt = tw_rewrite_children(facts, strip(arena, stmt), flatten_stmt, data);
  stmt =
      tw_stmt_rewrite_exprs(stmt, &(TwRewriter){arena, .before_expr = flatten_expr, .data = facts});
  TwStmt *flat = tw_clone(arena, TwStmt, stmt);
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH) {
    const TwExpr *offset = find_offset(arena, stmt->store.buffer, stmt->store.indices);
    flat->store.indices = tw_list_copy(arena, TW_EXPRS(offset));
  } else if (stmt->kind == TW_STMT_CALL) {
    flat->call.operands = tw_list_copy(arena, stmt->call.operands);
    for (int i = 0; i < flat->call.operands.count; i++)
      flat->call.operands.at[i] = flatten_operand(arena, flat->call.operands.at[i]);
  }
  return flat;
}

const TwFunc *tw_flatten_buffers(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                 GError **error) {
  g_autoptr(TwFacts) facts = tw_facts_new_for_func(arena, func);
  return tw_func_with_body(arena, func, flatten_stmt(facts, func->body, NULL));
}
