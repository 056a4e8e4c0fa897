#include "app/editor/code/tree-node.h"

#include "core/ir/print.h"

G_DEFINE_FINAL_TYPE(TwTreeNode, tw_tree_node, G_TYPE_OBJECT)

void tw_tree_node_assign(TwTreeNode *self, const TwTreeNode *other) {
  g_autoptr(TwArena) old = self->arena;
  self->arena = tw_arena_ref(other->arena);
  self->start = other->start;
  self->scope = other->scope;
  self->stmt = other->stmt;
  self->expr = other->expr;
  self->role = other->role;
  self->is_else = other->is_else;
}

static void add_node(GListStore *list, const TwTreeNode *draft) {
  g_autoptr(TwTreeNode) node = g_object_new(TW_TYPE_TREE_NODE, NULL);
  tw_tree_node_assign(node, draft);
  g_list_store_append(list, node);
}

/* Like a let, a buffer lasts to the end of its block, so what follows it is not indented. */
static void add_stmts(GListStore *list, const TwTreeNode *parent, const TwScope *scope,
                      const TwStmt *stmt) {
  for (int i = 0; stmt && stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    add_stmts(list, parent, scope, stmt->block.at[i]);
  if (!stmt || stmt->kind == TW_STMT_BLOCK)
    return;
  TwTreeNode draft = {.arena = parent->arena, .start = parent->start, .scope = scope, .stmt = stmt};
  add_node(list, &draft);
  draft.is_else = stmt->kind == TW_STMT_IF && !tw_stmt_is_empty(stmt->branch.otherwise);
  if (draft.is_else)
    add_node(list, &draft);
  if (stmt->kind == TW_STMT_LET || stmt->kind == TW_STMT_ALLOC)
    add_stmts(list, parent, tw_scope_enter(parent->arena, scope, stmt, false), stmt->body);
}

static void add_exprs(GListStore *list, const TwTreeNode *parent, const char *role, TwExprs exprs) {
  for (int i = 0; i < exprs.count; i++)
    if (exprs.at[i])
      add_node(list, &(TwTreeNode){.arena = parent->arena,
                                   .start = parent->start,
                                   .scope = parent->scope,
                                   .stmt = parent->stmt,
                                   .expr = exprs.at[i],
                                   .role = role});
}

/* A bound that has one value is plain from its loop's own range. */
static void add_bound(GListStore *list, const TwTreeNode *loop, const char *role,
                      const TwExpr *bound) {
  if (tw_range_count(tw_position_sweep(loop->start, loop->scope, bound, NULL)) > 1)
    add_exprs(list, loop, role, TW_EXPRS(bound));
}

static void add_parts(GListStore *list, const TwTreeNode *self) {
  const TwStmt *stmt = self->stmt;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
  case TW_STMT_ALLOC: return;
  case TW_STMT_LET: add_exprs(list, self, _("value"), TW_EXPRS(stmt->let.value)); return;
  case TW_STMT_EVAL: add_exprs(list, self, NULL, stmt->eval->args); return;
  case TW_STMT_SETUP: add_exprs(list, self, _("value"), stmt->setup.arguments); return;
  case TW_STMT_WAIT: add_exprs(list, self, _("slot"), TW_EXPRS(stmt->wait.ticket.slot)); return;
  case TW_STMT_STORE:
  case TW_STMT_PREFETCH:
    add_exprs(list, self, _("index"), stmt->store.indices);
    add_exprs(list, self, _("value"), TW_EXPRS(stmt->store.value));
    return;
  case TW_STMT_FOR:
    add_bound(list, self, _("begin"), stmt->loop.begin);
    add_bound(list, self, _("end"), stmt->loop.end);
    break;
  case TW_STMT_IF:
    add_exprs(list, self, _("test"), TW_EXPRS(self->is_else ? NULL : stmt->branch.test));
    break;
  case TW_STMT_CALL:
    add_exprs(list, self, _("size"), stmt->call.sizes);
    add_exprs(list, self, _("scalar"), stmt->call.scalars);
    for (int i = 0; !stmt->body && i < stmt->call.operands.count; i++)
      add_exprs(list, self, stmt->call.operands.at[i].formal->name,
                stmt->call.operands.at[i].origin);
    break;
  }
  add_stmts(list, self, tw_scope_enter(self->arena, self->scope, stmt, self->is_else),
            self->is_else ? stmt->branch.otherwise : stmt->body);
}

GListModel *tw_tree_node_list_children(TwTreeNode *self) {
  g_autoptr(GListStore) list = g_list_store_new(TW_TYPE_TREE_NODE);
  if (self->expr)
    add_exprs(list, self, NULL, self->expr->args);
  else
    add_parts(list, self);
  return g_list_model_get_n_items(G_LIST_MODEL(list)) ? G_LIST_MODEL(g_steal_pointer(&list)) : NULL;
}

GListModel *tw_tree_node_list_roots(const TwFunc *func, TwBindings sizes) {
  g_autoptr(TwArena) arena = tw_arena_new();
  tw_arena_keep(arena, func->arena);
  GListStore *list = g_list_store_new(TW_TYPE_TREE_NODE);
  add_stmts(list, &(TwTreeNode){.arena = arena, .start = tw_position_start(arena, sizes)}, NULL,
            func->body);
  return G_LIST_MODEL(list);
}

bool tw_tree_node_is_like(TwTreeNode *self, TwTreeNode *other) {
  const TwStmt *a = self->stmt, *b = other->stmt;
  if (a->kind != b->kind || self->is_else != other->is_else || !self->expr != !other->expr ||
      g_strcmp0(a->origin.stage, b->origin.stage) != 0 ||
      g_strcmp0(a->origin.loop, b->origin.loop) != 0)
    return false;
  /* A row remembers whether it can be opened. */
  g_autoptr(GListModel) mine = tw_tree_node_list_children(self);
  g_autoptr(GListModel) theirs = tw_tree_node_list_children(other);
  return !mine == !theirs;
}

char *tw_tree_node_get_text(TwTreeNode *self) {
  if (self->expr)
    return tw_expr_to_text(self->expr);
  return self->is_else ? g_strdup("else") : tw_stmt_heading(self->stmt);
}

static char *describe_value(TwTreeNode *self, const TwScope *scope, const TwExpr *expr) {
  GString *text = g_string_new(tw_type_name(expr->type));
  if (expr->lanes > 1)
    g_string_append_printf(text, "×%d", expr->lanes);
  TwRange range = tw_position_sweep(self->start, scope, expr, NULL);
  if (range.low > range.high)
    g_string_append_printf(text, "  %s", _("never runs"));
  else if (expr->type == TW_BOOL && range.low == range.high)
    g_string_append_printf(text, "  %s", range.low ? "true" : "false");
  else if (range.low == range.high)
    g_string_append_printf(text, "  %lld", (long long)range.low);
  else if (expr->type != TW_BOOL && range.low > INT64_MIN && range.high < INT64_MAX)
    g_string_append_printf(text, "  %lld…%lld", (long long)range.low, (long long)range.high);
  return g_string_free(text, FALSE);
}

static char *describe_buffer(TwTreeNode *self, const TwTensor *buffer) {
  double bytes = tw_type_size(buffer->type);
  for (int i = 0; i < buffer->shape.count; i++)
    bytes *= (double)tw_expr_get_range(buffer->shape.at[i], self->start.vars).high;
  return g_format_size_full((guint64)CLAMP(bytes, 0, 1e19), G_FORMAT_SIZE_IEC_UNITS);
}

char *tw_tree_node_get_detail(TwTreeNode *self) {
  const TwStmt *stmt = self->stmt;
  if (self->expr)
    return describe_value(self, self->scope, self->expr);
  g_autoptr(TwArena) arena = tw_arena_new();
  switch (stmt->kind) {
  case TW_STMT_FOR:
    return describe_value(self, tw_scope_enter(arena, self->scope, stmt, false),
                          tw_var(arena, stmt->loop.var));
  case TW_STMT_LET: return describe_value(self, self->scope, stmt->let.value);
  case TW_STMT_STORE: return describe_value(self, self->scope, stmt->store.value);
  case TW_STMT_ALLOC: return describe_buffer(self, stmt->alloc.buffer);
  default: return g_strdup("");
  }
}

static void tw_tree_node_finalize(GObject *object) {
  tw_arena_unref(TW_TREE_NODE(object)->arena);
  G_OBJECT_CLASS(tw_tree_node_parent_class)->finalize(object);
}

static void tw_tree_node_class_init(TwTreeNodeClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_tree_node_finalize;
}

static void tw_tree_node_init(TwTreeNode *self) {
}
