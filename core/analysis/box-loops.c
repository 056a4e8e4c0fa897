#include "core/analysis/box-loops.h"

#include "core/ir/walk.h"

/* No step can name such a loop, so its origin has none. */
bool tw_is_box_loop(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_FOR && stmt->origin.stage && !stmt->origin.loop &&
         stmt->origin.role != TW_ROLE_PREFETCH && tw_expr_equals_int(stmt->loop.begin, 0) &&
         tw_expr_is_int(stmt->loop.end, NULL);
}

const TwStmt *tw_expand_box_loop(TwArena *arena, const TwStmt *stmt) {
  if (!tw_is_box_loop(stmt) || stmt->loop.mark != TW_LOOP_UNROLLED)
    return stmt;
  TwStmts copies = {0};
  for (int64_t i = 0; i < stmt->loop.end->value.i; i++)
    tw_append(arena, &copies, tw_stmt_replace(arena, stmt->body, stmt->loop.var, tw_int(arena, i)));
  return tw_block(arena, copies);
}
