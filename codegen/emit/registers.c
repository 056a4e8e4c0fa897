#include "codegen/emit/registers.h"

#include "core/ir/walk.h"
#include "core/passes/backend/vector-access.h"

typedef struct {
  int lanes; /* 0 until it is used; -1 once it must be memory */
  int parallel_depth;
} BufferUse;

typedef struct {
  GHashTable *open; /* buffer to Use */
  GHashTable *found;
  int parallel_depth;
} RegisterSearch;

/* `offset` is NULL where its address is taken. */
static void note_access(RegisterSearch *search, const TwTensor *buffer, const TwExpr *offset) {
  BufferUse *use = g_hash_table_lookup(search->open, buffer);
  if (!use)
    return;
  int lanes = offset ? offset->lanes : 0;
  if (lanes > 1)
    offset = tw_is_dense(offset) && buffer->type != TW_BOOL ? offset->args.at[0] : NULL;
  int64_t start = 0;
  bool fits = offset && tw_expr_is_int(offset, &start) && start % lanes == 0 &&
              use->parallel_depth == search->parallel_depth;
  use->lanes = fits && (use->lanes == 0 || use->lanes == lanes) ? lanes : -1;
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  RegisterSearch *search = data;
  search->parallel_depth += tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  if (stmt->kind == TW_STMT_ALLOC && stmt->alloc.storage == TW_STORAGE_STACK) {
    BufferUse *use = g_new0(BufferUse, 1);
    use->parallel_depth = search->parallel_depth;
    g_hash_table_insert(search->open, (void *)stmt->alloc.buffer, use);
  }
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH)
    note_access(search, stmt->store.buffer, stmt->store.value ? stmt->store.indices.at[0] : NULL);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    note_access(search, stmt->call.operands.at[i].buffer, NULL);
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  RegisterSearch *search = data;
  search->parallel_depth -= tw_stmt_is_loop(stmt, TW_LOOP_PARALLEL);
  if (stmt->kind != TW_STMT_ALLOC || stmt->alloc.storage != TW_STORAGE_STACK)
    return;
  const BufferUse *use = g_hash_table_lookup(search->open, stmt->alloc.buffer);
  if (use->lanes > 0)
    g_hash_table_insert(search->found, (void *)stmt, GINT_TO_POINTER(use->lanes));
  g_hash_table_remove(search->open, stmt->alloc.buffer);
}

static bool forbid_loads(const TwExpr *expr, void *search) {
  if (expr->op == TW_OP_LOAD && expr->lanes > 1)
    note_access(search, expr->tensor, NULL);
  return true;
}

static bool enter_expr(const TwExpr *expr, void *search) {
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS)
    note_access(search, expr->tensor, expr->op == TW_OP_LOAD ? expr->args.at[0] : NULL);
  /* A vector of indices is taken apart into lanes, and so are the loads inside it. */
  if (expr->type == TW_INDEX && expr->lanes > 1 && expr->op != TW_OP_RAMP)
    tw_expr_visit(expr, &(TwVisitor){.enter_expr = forbid_loads, .data = search});
  return true;
}

GHashTable *tw_find_register_buffers(const TwStmt *stmt) {
  g_autoptr(GHashTable) open = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  RegisterSearch search = {open, g_hash_table_new(NULL, NULL), 0};
  tw_stmt_visit(stmt, &(TwVisitor){enter_stmt, leave_stmt, enter_expr, .data = &search});
  return search.found;
}
