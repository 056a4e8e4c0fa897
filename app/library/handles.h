/* What the opaque types of the installed header are. */
#pragma once

#include "app/library/include/tilewright.h"
#include "core/passes/pass.h"

struct TwPassContext {
  TwContext *inner;
  TwArena *arena;
  void *data;
  GError *error; /* the first failure */
};

/* A node is a pointer to one of these, with the tag in its low bits. */
typedef enum { TW_NODE_EXPR, TW_NODE_STMT, TW_NODE_TENSOR, TW_NODE_VAR } TwNodeTag;
enum { TW_NODE_TAG_MASK = 3 };

static inline const TwNode *tw_node_wrap(const void *pointer, TwNodeTag tag) {
  return pointer ? (const TwNode *)((const char *)pointer + tag) : NULL;
}

/* NULL if the node is of another sort. */
static inline const void *tw_node_unwrap(const TwNode *node, TwNodeTag tag) {
  return node && ((uintptr_t)node & TW_NODE_TAG_MASK) == tag ? (const char *)node - tag : NULL;
}

/* A variable has one handle, whether it is met where it is bound or where it is used. */
static inline const TwNode *tw_node_from_expr(const TwExpr *expr) {
  return expr && expr->op == TW_OP_VAR ? tw_node_wrap(expr->var, TW_NODE_VAR)
                                       : tw_node_wrap(expr, TW_NODE_EXPR);
}

static inline const TwNode *tw_node_from_stmt(const TwStmt *stmt) {
  static const TwStmt nothing = {.kind = TW_STMT_BLOCK};
  return tw_node_wrap(stmt ? stmt : &nothing, TW_NODE_STMT);
}

static inline const TwFunc *tw_function_unwrap(const TwFunction *function) {
  return (const TwFunc *)function;
}

static inline const TwFunction *tw_function_wrap(const TwFunc *func) {
  return (const TwFunction *)func;
}

/* Each fails the pass and returns NULL for a node of another sort. */
const TwExpr *tw_node_expect_expr(TwPassContext *context, const TwNode *node);
const TwStmt *tw_node_expect_stmt(TwPassContext *context, const TwNode *node);
const TwVar *tw_node_expect_var(TwPassContext *context, const TwNode *node);
