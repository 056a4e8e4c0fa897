/* A statement or an expression, as an item of a list model. */
#pragma once

#include "core/insight/scope.h"

#include <gio/gio.h>

#define TW_TYPE_TREE_NODE tw_tree_node_get_type()
G_DECLARE_FINAL_TYPE(TwTreeNode, tw_tree_node, TW, TREE_NODE, GObject)

struct _TwTreeNode {
  GObject parent_instance;
  TwArena *arena;       /* keeps the function; the nodes of a tree share it */
  TwPosition start;     /* the sizes */
  const TwScope *scope; /* around the statement */
  const TwStmt *stmt;   /* itself, or the one that has the expression */
  const TwExpr *expr;   /* NULL for a statement */
  const char *role;     /* of an expression in its statement, such as "end"; or NULL */
  bool is_else;         /* it stands for the other branch of `stmt` */
};

/* The statements at the top of `func`. Ranges are taken at `sizes`. */
GListModel *tw_tree_node_list_roots(const TwFunc *func, TwBindings sizes);
/* NULL if it has none. */
GListModel *tw_tree_node_list_children(TwTreeNode *self);

/* Whether the two stand for the same place in two versions of a function. */
bool tw_tree_node_is_like(TwTreeNode *self, TwTreeNode *other);
/* Makes it stand for what `other` does. */
void tw_tree_node_assign(TwTreeNode *self, const TwTreeNode *other);

char *tw_tree_node_get_text(TwTreeNode *self);
/* Its type and its range: "i64  0 … 511". */
char *tw_tree_node_get_detail(TwTreeNode *self);
