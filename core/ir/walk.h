/* The one visitor and the one rewriter. */
#pragma once

#include "core/ir/stmt.h"

/* Any callback may be NULL. An `enter` that returns false skips the node's children and `leave`.
 * Only what runs is visited: claims, peels and display extents are not. */
typedef struct {
  bool (*enter_stmt)(const TwStmt *stmt, void *data);
  void (*leave_stmt)(const TwStmt *stmt, void *data);
  bool (*enter_expr)(const TwExpr *expr, void *data);
  void (*leave_expr)(const TwExpr *expr, void *data);
  void *data;
} TwVisitor;

void tw_stmt_visit(const TwStmt *stmt, const TwVisitor *visitor);
void tw_expr_visit(const TwExpr *expr, const TwVisitor *visitor);

/* A `before` that returns a node replaces the whole subtree with it; NULL goes on to the children.
 * An `after` sees the node with its children rewritten, and returns it or another. Unchanged
 * subtrees are shared. Claims, peels and display extents are rewritten too. */
typedef struct {
  TwArena *arena;
  const TwStmt *(*before_stmt)(const TwStmt *stmt, void *data);
  const TwStmt *(*after_stmt)(const TwStmt *stmt, void *data);
  const TwExpr *(*before_expr)(const TwExpr *expr, void *data);
  const TwExpr *(*after_expr)(const TwExpr *expr, void *data);
  void *data;
} TwRewriter;

const TwStmt *tw_stmt_rewrite(const TwStmt *stmt, const TwRewriter *rewriter);
const TwExpr *tw_expr_rewrite(const TwExpr *expr, const TwRewriter *rewriter);
TwExprs tw_exprs_rewrite(TwExprs exprs, const TwRewriter *rewriter);
/* Rewrites the statement's own expressions, and leaves the statements inside it. */
const TwStmt *tw_stmt_rewrite_exprs(const TwStmt *stmt, const TwRewriter *rewriter);

/* Puts what `map` returns in the place of each tensor that is allocated or accessed. */
typedef const TwTensor *(*TwTensorMap)(const TwTensor *tensor, void *data);
const TwStmt *tw_stmt_map_tensors(TwArena *arena, const TwStmt *stmt, TwTensorMap map, void *data);

/* Replaces each of `vars` with the matching one of `values`, all at once. */
const TwExpr *tw_expr_substitute(TwArena *arena, const TwExpr *expr, TwVars vars, TwExprs values);
const TwExpr *tw_expr_replace(TwArena *arena, const TwExpr *expr, const TwVar *var,
                              const TwExpr *value);
const TwStmt *tw_stmt_substitute(TwArena *arena, const TwStmt *stmt, TwVars vars, TwExprs values);
const TwStmt *tw_stmt_replace(TwArena *arena, const TwStmt *stmt, const TwVar *var,
                              const TwExpr *value);

bool tw_expr_uses_var(const TwExpr *expr, const TwVar *var);
bool tw_exprs_use_var(TwExprs exprs, const TwVar *var);
/* Whether any of its operations is in any of the groups. */
bool tw_expr_has_op(const TwExpr *expr, TwOpGroup groups);
bool tw_expr_uses_any(const TwExpr *expr, TwVars vars);
bool tw_expr_loads_from(const TwExpr *expr, const TwTensor *tensor);
/* For an index: whether a constant in it is further from 0 than `limit`. */
bool tw_expr_has_constant_beyond(const TwExpr *expr, int64_t limit);
/* Counts the nodes of its tree, and stops soon after `most`. */
int tw_expr_count_nodes(const TwExpr *expr, int most);
/* Every load, in order, with those inside indices first. */
TwExprs tw_expr_list_loads(TwArena *arena, const TwExpr *expr);
/* The statements of a kind, outermost first. */
TwStmts tw_stmt_list(TwArena *arena, const TwStmt *stmt, TwStmtKind kind);
