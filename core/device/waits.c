#include "core/device/waits.h"

#include "core/ir/walk.h"

static const TwStmt *wait_at_once(const TwStmt *stmt, void *arena) {
  if (stmt->kind != TW_STMT_CALL || !stmt->call.impl || !stmt->call.impl->queue)
    return stmt;
  TwStmt wait = {TW_STMT_WAIT, stmt->origin, .wait.impl = stmt->call.impl};
  return tw_sequence(arena, stmt, tw_clone(arena, TwStmt, &wait));
}

const TwFunc *tw_place_waits(TwArena *arena, const TwFunc *func, GError **error) {
  TwRewriter rewriter = {arena, .after_stmt = wait_at_once, .data = arena};
  return tw_func_with_body(arena, func, tw_stmt_rewrite(func->body, &rewriter));
}
