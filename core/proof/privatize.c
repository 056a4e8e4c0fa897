#include "core/proof/privatize.h"

#include "core/ir/walk.h"
#include "core/proof/canonical.h"

typedef struct {
  TwArena *arena;
  const TwTensor *buffer;
  int dimension;
  const TwExpr *index; /* which every access must have there */
  bool has_failed;
} Privatizing;

static TwExprs move_to_first_slice(Privatizing *privatizing, TwExprs indices) {
  TwArena *arena = privatizing->arena;
  indices = tw_list_copy(arena, indices);
  privatizing->has_failed |=
      !tw_same_canonical(arena, indices.at[privatizing->dimension], privatizing->index);
  indices.at[privatizing->dimension] = tw_int(arena, 0);
  return indices;
}

static const TwExpr *privatize_load(const TwExpr *expr, void *data) {
  Privatizing *privatizing = data;
  return expr->op == TW_OP_LOAD && expr->tensor == privatizing->buffer
             ? tw_load(privatizing->arena, expr->tensor,
                       move_to_first_slice(privatizing, expr->args))
             : expr;
}

static const TwStmt *privatize_store(const TwStmt *stmt, void *data) {
  Privatizing *privatizing = data;
  privatizing->has_failed |= stmt->kind == TW_STMT_CALL;
  if (stmt->kind != TW_STMT_STORE || stmt->store.buffer != privatizing->buffer)
    return stmt;
  return tw_store(privatizing->arena, stmt->origin, stmt->store.buffer,
                  move_to_first_slice(privatizing, stmt->store.indices), stmt->store.value,
                  stmt->store.claim);
}

const TwStmt *tw_privatize_slice(TwArena *arena, const TwStmt *body, const TwTensor *buffer,
                                 int dimension, const TwExpr *index) {
  Privatizing privatizing = {arena, buffer, dimension, index, false};
  body = tw_stmt_rewrite(body, &(TwRewriter){arena, .after_stmt = privatize_store,
                                             .after_expr = privatize_load, .data = &privatizing});
  return privatizing.has_failed ? NULL : body;
}
