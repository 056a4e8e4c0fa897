#include "core/passes/backend/lane-buffers.h"

#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  const TwExpr *lane;
  const TwExpr *lane_count;
  TwStmts *allocations;
  const TwTensor *narrow;
  const TwTensor *wide;
} Widening;

static TwExprs add_lane(const Widening *widening, TwExprs indices) {
  tw_append(widening->arena, &indices, widening->lane);
  return indices;
}

static const TwExpr *redirect_load(const TwExpr *expr, void *data) {
  const Widening *widening = data;
  if (expr->op != TW_OP_LOAD || expr->tensor != widening->narrow)
    return expr;
  return tw_load(widening->arena, widening->wide, add_lane(widening, expr->args));
}

static const TwStmt *redirect_store(const TwStmt *stmt, void *data) {
  const Widening *widening = data;
  if ((stmt->kind != TW_STMT_STORE && stmt->kind != TW_STMT_PREFETCH) ||
      stmt->store.buffer != widening->narrow)
    return stmt;
  TwStmt *copy = tw_clone(widening->arena, TwStmt, stmt);
  copy->store.buffer = widening->wide;
  copy->store.indices = add_lane(widening, stmt->store.indices);
  return copy;
}

static const TwStmt *lift_allocation(const TwStmt *stmt, void *data) {
  Widening *widening = data;
  TwArena *arena = widening->arena;
  if (stmt->kind != TW_STMT_ALLOC || stmt->alloc.buffer->memory)
    return stmt;
  TwTensor *wide = tw_clone(arena, TwTensor, stmt->alloc.buffer);
  tw_append(arena, &wide->shape, widening->lane_count);
  widening->narrow = stmt->alloc.buffer;
  widening->wide = wide;
  tw_append(arena, widening->allocations, tw_alloc(arena, stmt->origin, wide, NULL));
  return tw_stmt_rewrite(stmt->body, &(TwRewriter){arena, .after_stmt = redirect_store,
                                                   .after_expr = redirect_load, .data = widening});
}

const TwStmt *tw_give_lanes_buffers(TwArena *arena, const TwFor *loop, int64_t lanes,
                                    const TwStmt *body, TwStmts *allocations) {
  Widening widening = {arena, tw_sub(arena, tw_var(arena, loop->var), loop->begin),
                       tw_int(arena, lanes), .allocations = allocations};
  return tw_stmt_rewrite(body,
                         &(TwRewriter){arena, .after_stmt = lift_allocation, .data = &widening});
}
