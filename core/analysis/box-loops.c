#include "core/analysis/box-loops.h"

#include "core/ir/walk.h"

/* No step can name such a loop, so its origin has none. */
const TwStmt *tw_expand_box_loop(TwArena *arena, const TwStmt *stmt) {
  int64_t count = 0;
  if (!tw_stmt_is_loop(stmt, TW_LOOP_UNROLLED) || stmt->origin.loop ||
      !tw_expr_equals_int(stmt->loop.begin, 0) || !tw_expr_is_int(stmt->loop.end, &count) ||
      !stmt->origin.stage)
    return stmt;
  TwStmts copies = {0};
  for (int64_t i = 0; i < count; i++)
    tw_append(arena, &copies, tw_stmt_replace(arena, stmt->body, stmt->loop.var, tw_int(arena, i)));
  return tw_block(arena, copies);
}
