/* Reads nodes through the installed header. */
#include "app/library/handles.h"
#include "core/ir/equal.h"
#include "core/ir/print.h"

/* One field is set. */
typedef struct {
  const TwExpr *expr;
  const TwStmt *stmt;
  const TwTensor *tensor;
  const TwVar *var;
} Node;

static Node open_node(const TwNode *node) {
  return (Node){tw_node_unwrap(node, TW_NODE_EXPR), tw_node_unwrap(node, TW_NODE_STMT),
                tw_node_unwrap(node, TW_NODE_TENSOR), tw_node_unwrap(node, TW_NODE_VAR)};
}

const char *tw_node_get_kind(const TwNode *node) {
  Node is = open_node(node);
  if (is.expr)
    return tw_op_name(is.expr->op);
  if (is.stmt)
    return tw_stmt_kind_name(is.stmt->kind);
  return is.tensor ? "tensor" : is.var ? "var" : NULL;
}

bool tw_node_is(const TwNode *node, const char *kind) {
  return node && g_str_equal(tw_node_get_kind(node), kind);
}

static const TwTensor *find_tensor(Node is) {
  if (is.expr && (is.expr->op == TW_OP_LOAD || is.expr->op == TW_OP_ADDRESS))
    return is.expr->tensor;
  if (is.stmt && (is.stmt->kind == TW_STMT_STORE || is.stmt->kind == TW_STMT_PREFETCH))
    return is.stmt->store.buffer;
  return is.stmt && is.stmt->kind == TW_STMT_ALLOC ? is.stmt->alloc.buffer : is.tensor;
}

const TwNode *tw_node_get_tensor(const TwNode *node) {
  return tw_node_wrap(find_tensor(open_node(node)), TW_NODE_TENSOR);
}

const TwNode *tw_node_get_stride(const TwNode *tensor, int dimension) {
  const TwTensor *view = open_node(tensor).tensor;
  return view && dimension >= 0 && dimension < view->strides.count
             ? tw_node_wrap(view->strides.at[dimension], TW_NODE_VAR)
             : NULL;
}

const char *tw_node_get_name(const TwNode *node) {
  Node is = open_node(node);
  const TwTensor *tensor = find_tensor(is);
  if (tensor || is.var)
    return tensor ? tensor->name : is.var->name;
  if (is.expr)
    return is.expr->op == TW_OP_EXTERN || is.expr->op == TW_OP_INSTRUCTION ? is.expr->callee : NULL;
  switch (is.stmt ? is.stmt->kind : TW_STMT_BLOCK) {
  case TW_STMT_FOR: return is.stmt->loop.var->name;
  case TW_STMT_LET: return is.stmt->let.var->name;
  case TW_STMT_CALL: return is.stmt->call.intrinsic->description->name;
  case TW_STMT_SETUP: return is.stmt->setup.text->state;
  case TW_STMT_WAIT: return is.stmt->wait.impl->queue->name;
  default: return NULL;
  }
}

static const TwExpr *find_value(Node is) {
  return is.stmt && is.stmt->kind == TW_STMT_STORE ? is.stmt->store.value : is.expr;
}

const char *tw_node_get_type(const TwNode *node) {
  Node is = open_node(node);
  const TwExpr *value = find_value(is);
  if (!value && !is.var && !is.tensor)
    return NULL;
  TwType type = value ? value->type : is.var ? is.var->type : is.tensor->type;
  return type == TW_INDEX ? "index" : tw_type_name(type);
}

int tw_node_get_lanes(const TwNode *node) {
  Node is = open_node(node);
  const TwExpr *value = find_value(is);
  return value ? value->lanes : is.var ? is.var->lanes : 1;
}

const char *tw_node_get_stage(const TwNode *node) {
  const TwStmt *stmt = open_node(node).stmt;
  return stmt ? stmt->origin.stage : NULL;
}

static const TwNode *pick_expr(TwExprs exprs, int index) {
  return index < exprs.count ? tw_node_from_expr(exprs.at[index]) : NULL;
}

static const TwNode *get_child_of_stmt(const TwStmt *stmt, int index) {
  enum { MOST_FIXED = 4 };
  const TwNode *fixed[MOST_FIXED] = {NULL};
  const TwNode *body = tw_node_from_stmt(stmt->body);
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    return index < stmt->block.count ? tw_node_from_stmt(stmt->block.at[index]) : NULL;
  case TW_STMT_STORE:
  case TW_STMT_PREFETCH:
    return index == stmt->store.indices.count ? tw_node_from_expr(stmt->store.value)
                                              : pick_expr(stmt->store.indices, index);
  case TW_STMT_SETUP: return pick_expr(stmt->setup.arguments, index);
  case TW_STMT_WAIT: fixed[0] = tw_node_from_expr(stmt->wait.ticket.slot); break;
  case TW_STMT_FOR:
    fixed[0] = tw_node_wrap(stmt->loop.var, TW_NODE_VAR);
    fixed[1] = tw_node_from_expr(stmt->loop.begin);
    fixed[2] = tw_node_from_expr(stmt->loop.end);
    fixed[3] = body;
    break;
  case TW_STMT_IF:
    fixed[0] = tw_node_from_expr(stmt->branch.test);
    fixed[1] = body;
    fixed[2] = tw_node_wrap(stmt->branch.otherwise, TW_NODE_STMT);
    break;
  case TW_STMT_LET:
    fixed[0] = tw_node_wrap(stmt->let.var, TW_NODE_VAR);
    fixed[1] = tw_node_from_expr(stmt->let.value);
    fixed[2] = body;
    break;
  case TW_STMT_ALLOC: fixed[0] = body; break;
  case TW_STMT_CALL: fixed[0] = stmt->body ? body : NULL; break;
  case TW_STMT_EVAL: fixed[0] = tw_node_from_expr(stmt->eval); break;
  }
  return index < MOST_FIXED ? fixed[index] : NULL;
}

const TwNode *tw_node_get_child(const TwNode *node, int index) {
  Node is = open_node(node);
  if (index < 0 || is.var || !node)
    return NULL;
  return is.stmt ? get_child_of_stmt(is.stmt, index)
                 : pick_expr(is.expr ? is.expr->args : is.tensor->shape, index);
}

int tw_node_count_children(const TwNode *node) {
  int count = 0;
  while (tw_node_get_child(node, count))
    count++;
  return count;
}

bool tw_node_get_int(const TwNode *node, int64_t *value) {
  const TwExpr *expr = open_node(node).expr;
  return expr && tw_expr_is_int(expr, value);
}

bool tw_node_get_float(const TwNode *node, double *value) {
  const TwExpr *expr = open_node(node).expr;
  if (!expr || expr->op != TW_OP_CONST || !tw_type_is_float(expr->type))
    return false;
  if (value)
    *value = expr->value.f;
  return true;
}

char *tw_node_to_text(const TwNode *node) {
  Node is = open_node(node);
  if (is.stmt)
    return g_strchomp(tw_stmt_to_text(is.stmt));
  return is.expr ? tw_expr_to_text(is.expr) : g_strdup(tw_node_get_name(node));
}

bool tw_node_equal(const TwNode *a, const TwNode *b) {
  Node x = open_node(a);
  Node y = open_node(b);
  if (x.stmt && y.stmt)
    return tw_stmt_equal(x.stmt, y.stmt);
  return x.expr && y.expr ? tw_expr_equal(x.expr, y.expr) : a == b;
}
