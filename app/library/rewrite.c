/* The visitor and the rewriter, through the installed header. */
#include "app/library/handles.h"
#include "core/ir/walk.h"

typedef struct {
  void (*visit)(const TwNode *node, void *data);
  void *data;
} Visit;

static void visit_stmt(const TwStmt *stmt, void *data) {
  const Visit *visit = data;
  visit->visit(tw_node_from_stmt(stmt), visit->data);
}

static void visit_expr(const TwExpr *expr, void *data) {
  const Visit *visit = data;
  visit->visit(tw_node_from_expr(expr), visit->data);
}

void tw_node_visit(const TwNode *node, void (*visit)(const TwNode *node, void *data), void *data) {
  TwVisitor visitor = {
      .leave_stmt = visit_stmt, .leave_expr = visit_expr, .data = &(Visit){visit, data}};
  tw_stmt_visit(tw_node_unwrap(node, TW_NODE_STMT), &visitor);
  tw_expr_visit(tw_node_unwrap(node, TW_NODE_EXPR), &visitor);
  if (tw_node_unwrap(node, TW_NODE_VAR))
    visit(node, data);
}

typedef struct {
  TwPassContext *context;
  TwRewriteCallback before;
  TwRewriteCallback after;
  void *data;
} Rewrite;

static const TwNode *ask(const Rewrite *rewrite, TwRewriteCallback callback, const TwNode *node) {
  return callback && !rewrite->context->error ? callback(node, rewrite->context, rewrite->data)
                                              : NULL;
}

typedef struct {
  TwArena *arena;
  TwOrigin origin;
} Heritage;

static const TwStmt *skip_if_placed(const TwStmt *stmt, void *data) {
  return stmt->origin.stage ? stmt : NULL;
}

static const TwStmt *inherit(const TwStmt *stmt, void *data) {
  const Heritage *heritage = data;
  TwStmt *copy = tw_clone(heritage->arena, TwStmt, stmt);
  copy->origin = heritage->origin;
  return copy;
}

/* New statements take the origin of the one that they replace, which keeps the views linked. */
static const TwStmt *replace_stmt(const Rewrite *rewrite, TwRewriteCallback callback,
                                  const TwStmt *stmt) {
  const TwNode *node = ask(rewrite, callback, tw_node_from_stmt(stmt));
  const TwStmt *result = node ? tw_node_expect_stmt(rewrite->context, node) : NULL;
  if (!result || result == stmt || !stmt->origin.stage)
    return result;
  Heritage heritage = {rewrite->context->arena, stmt->origin};
  return tw_stmt_rewrite(result,
                         &(TwRewriter){heritage.arena, skip_if_placed, inherit, .data = &heritage});
}

static const TwExpr *replace_expr(const Rewrite *rewrite, TwRewriteCallback callback,
                                  const TwExpr *expr) {
  const TwNode *node = ask(rewrite, callback, tw_node_from_expr(expr));
  return node ? tw_node_expect_expr(rewrite->context, node) : NULL;
}

static const TwStmt *before_stmt(const TwStmt *stmt, void *data) {
  return replace_stmt(data, ((const Rewrite *)data)->before, stmt);
}

static const TwStmt *after_stmt(const TwStmt *stmt, void *data) {
  const TwStmt *result = replace_stmt(data, ((const Rewrite *)data)->after, stmt);
  return result ? result : stmt;
}

static const TwExpr *before_expr(const TwExpr *expr, void *data) {
  return replace_expr(data, ((const Rewrite *)data)->before, expr);
}

static const TwExpr *after_expr(const TwExpr *expr, void *data) {
  const TwExpr *result = replace_expr(data, ((const Rewrite *)data)->after, expr);
  return result ? result : expr;
}

const TwNode *tw_node_rewrite(TwPassContext *context, const TwNode *node, TwRewriteCallback before,
                              TwRewriteCallback after, void *data) {
  Rewrite rewrite = {context, before, after, data};
  TwRewriter rewriter = {context->arena, before_stmt, after_stmt,
                         before_expr,    after_expr,  &rewrite};
  const TwStmt *stmt = tw_node_unwrap(node, TW_NODE_STMT);
  if (stmt)
    return tw_node_from_stmt(tw_stmt_rewrite(stmt, &rewriter));
  return tw_node_from_expr(tw_expr_rewrite(tw_node_expect_expr(context, node), &rewriter));
}

const TwNode *tw_node_substitute(TwPassContext *context, const TwNode *node, const TwNode *var,
                                 const TwNode *value) {
  const TwVar *from = tw_node_expect_var(context, var);
  const TwExpr *to = tw_node_expect_expr(context, value);
  const TwStmt *stmt = tw_node_unwrap(node, TW_NODE_STMT);
  const TwExpr *expr = stmt ? NULL : tw_node_expect_expr(context, node);
  if (context->error)
    return NULL;
  return stmt ? tw_node_from_stmt(tw_stmt_replace(context->arena, stmt, from, to))
              : tw_node_from_expr(tw_expr_replace(context->arena, expr, from, to));
}
