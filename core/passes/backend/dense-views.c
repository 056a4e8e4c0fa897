/* Lanes that are a stride of unknown length apart can only be moved one by one. But the pixels of a
 * crop mostly follow each other, and a `strided` row is often a plain one. With `view A`,
 * A: u8[H, W, 3] and a vector loop along W, the function becomes
 *
 *   if A_stride1 == 3 { the loops, in which each row of A is dense } else { the loops }
 *
 * so the first copy gets the whole vectors and shuffles that a dense array would. */
#include "core/passes/backend/dense-views.h"

#include "core/ir/walk.h"

enum { LONGEST_PIXEL = 16 }; /* elements; lanes that are further apart gain nothing */

typedef struct {
  TwArena *arena;
  TwVars lanes;       /* the vector loops around the statement */
  GHashTable *denser; /* a view, to the one that takes its place */
} DenseSearch;

int64_t tw_find_dense_stride(const TwTensor *view, int dimension) {
  int64_t stride = 1;
  for (int i = dimension + 1; i < view->shape.count; i++) {
    int64_t extent = 0;
    if (!tw_expr_is_int(view->shape.at[i], &extent) || extent > LONGEST_PIXEL / MAX(stride, 1))
      return 0;
    stride *= extent;
  }
  return stride;
}

static void note_access(DenseSearch *search, const TwTensor *view, TwExprs indices) {
  for (int i = 0; i < view->strides.count; i++) {
    if (!tw_expr_uses_any(indices.at[i], search->lanes) || !tw_find_dense_stride(view, i))
      continue;
    TwTensor *dense = g_hash_table_lookup(search->denser, view);
    if (!dense) {
      dense = tw_clone(search->arena, TwTensor, view);
      dense->holds = view;
      g_hash_table_insert(search->denser, (void *)view, dense);
    }
    dense->strides.count = MIN(dense->strides.count, i);
  }
}

static bool enter_stmt(const TwStmt *stmt, void *data) {
  DenseSearch *search = data;
  if (tw_stmt_is_loop(stmt, TW_LOOP_VECTOR))
    tw_append(search->arena, &search->lanes, stmt->loop.var);
  if (stmt->kind == TW_STMT_STORE)
    note_access(search, stmt->store.buffer, stmt->store.indices);
  return true;
}

static void leave_stmt(const TwStmt *stmt, void *data) {
  DenseSearch *search = data;
  search->lanes.count -= tw_stmt_is_loop(stmt, TW_LOOP_VECTOR);
}

static bool enter_expr(const TwExpr *expr, void *search) {
  if (expr->op == TW_OP_LOAD)
    note_access(search, expr->tensor, expr->args);
  return true;
}

static const TwTensor *make_dense(const TwTensor *tensor, void *denser) {
  const TwTensor *dense = g_hash_table_lookup(denser, tensor);
  return dense ? dense : tensor;
}

static bool takes_view(const TwFunc *func) {
  for (int i = 0; i < func->params.count; i++)
    if (func->params.at[i].tensor && func->params.at[i].tensor->strides.count > 0)
      return true;
  return false;
}

const TwFunc *tw_separate_dense_views(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                      GError **error) {
  if (!takes_view(func) || target->vector_bytes == 0)
    return func;
  g_autoptr(GHashTable) denser = g_hash_table_new(NULL, NULL);
  DenseSearch search = {arena, .denser = denser};
  tw_stmt_visit(func->body, &(TwVisitor){enter_stmt, leave_stmt, enter_expr, .data = &search});
  const TwExpr *test = NULL;
  for (int i = 0; i < func->params.count; i++) {
    const TwTensor *view = func->params.at[i].tensor;
    const TwTensor *dense = g_hash_table_lookup(denser, view);
    for (int d = dense ? dense->strides.count : 0; dense && d < view->strides.count; d++)
      test = tw_and(arena, test,
                    tw_binary(arena, TW_OP_EQ, tw_var(arena, view->strides.at[d]),
                              tw_int(arena, tw_find_dense_stride(view, d))));
  }
  if (!test)
    return func;
  const TwStmt *dense = tw_stmt_map_tensors(arena, func->body, make_dense, denser);
  return tw_func_with_body(arena, func, tw_if(arena, (TwOrigin){0}, test, dense, func->body));
}
