/* Marks the buffers and variables that an output, a call or a test needs, and sweeps the rest. */
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

typedef struct {
  TwArena *arena;
  GHashTable *makers; /* a scratch buffer or a variable, to the TwStmts that give it its value */
  GHashTable *needed;
  GPtrArray *pending; /* needed, but their makers have not been read yet */
  bool lost_test;     /* a loop or a branch went, so what it tested may now be dead */
} DeadCodeSweep;

static void need(DeadCodeSweep *sweep, const void *thing) {
  if (g_hash_table_add(sweep->needed, (void *)thing))
    g_ptr_array_add(sweep->pending, (void *)thing);
}

static const TwExpr *need_in_expr(const TwExpr *expr, void *sweep) {
  if (expr->op == TW_OP_VAR)
    need(sweep, expr->var);
  else if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS)
    need(sweep, expr->tensor);
  return expr;
}

static void need_in_stmt(DeadCodeSweep *sweep, const TwStmt *stmt) {
  tw_stmt_rewrite_exprs(stmt,
                        &(TwRewriter){sweep->arena, .after_expr = need_in_expr, .data = sweep});
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    need(sweep, stmt->call.operands.at[i].buffer);
}

/* What the statement exists for, or NULL if it has an effect of its own. */
static const void *find_purpose(const TwStmt *stmt) {
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH)
    return stmt->store.buffer->kind == TW_TENSOR_SCRATCH ? stmt->store.buffer : NULL;
  return stmt->kind == TW_STMT_FOR ? NULL : tw_stmt_get_declared(stmt);
}

static bool file_stmt(const TwStmt *stmt, void *data) {
  DeadCodeSweep *sweep = data;
  const void *purpose = find_purpose(stmt);
  if (!purpose) {
    need_in_stmt(sweep, stmt);
    return true;
  }
  TwStmts *makers = g_hash_table_lookup(sweep->makers, purpose);
  if (!makers) {
    makers = tw_new(sweep->arena, TwStmts);
    g_hash_table_insert(sweep->makers, (void *)purpose, makers);
  }
  tw_append(sweep->arena, makers, stmt);
  return true;
}

static const TwStmt *remove_stmt(const TwStmt *stmt, void *data) {
  DeadCodeSweep *sweep = data;
  const void *purpose = find_purpose(stmt);
  bool is_test = stmt->kind == TW_STMT_FOR || (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise);
  bool is_idle = is_test && tw_stmt_is_empty(stmt->body);
  sweep->lost_test |= is_idle;
  if (!is_idle && (!purpose || g_hash_table_contains(sweep->needed, purpose)))
    return stmt;
  return stmt->body ? stmt->body : tw_block(sweep->arena, (TwStmts){0});
}

const TwFunc *tw_remove_dead_code(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                  GError **error) {
  const TwStmt *body = func->body;
  for (bool may_have_more = true; may_have_more;) {
    g_autoptr(GHashTable) makers = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    DeadCodeSweep sweep = {arena, makers, needed, pending, false};
    tw_stmt_visit(body, &(TwVisitor){.enter_stmt = file_stmt, .data = &sweep});
    for (guint i = 0; i < pending->len; i++) {
      const TwStmts *stmts = g_hash_table_lookup(makers, pending->pdata[i]);
      for (int j = 0; stmts && j < stmts->count; j++)
        need_in_stmt(&sweep, stmts->at[j]);
    }
    body = tw_stmt_rewrite(body, &(TwRewriter){arena, .after_stmt = remove_stmt, .data = &sweep});
    may_have_more = sweep.lost_test;
  }
  return body == func->body ? func : tw_func_with_body(arena, func, body);
}
