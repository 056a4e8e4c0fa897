#include "app/editor/code/ir-tree.h"

enum { MOST_OPEN_ROWS = 1000 };

struct _TwIrTree {
  TwPane pane;
  GtkWidget *view;
  GtkSingleSelection *rows;
  GtkTreeListModel *tree; /* the model of `rows` */
  bool is_syncing;
};

TW_DEFINE_PANE(TwIrTree, tw_ir_tree)

/* The tree's models keep both a row and its node. */
static TwTreeNode *get_node(GtkTreeListRow *row) {
  g_autoptr(TwTreeNode) node = row ? gtk_tree_list_row_get_item(row) : NULL;
  return node;
}

TwTreeNode *tw_ir_tree_get_chosen(TwIrTree *self) {
  return get_node(gtk_single_selection_get_selected_item(self->rows));
}

static bool is_selected(TwIrTree *self, const TwTreeNode *node) {
  TwSelection selection = tw_model_get_selection(self->pane.model);
  return node && selection.stage && g_strcmp0(node->stmt->origin.stage, selection.stage) == 0 &&
         g_strcmp0(node->stmt->origin.loop, selection.loop) == 0;
}

/* The statement or loop that does the stage's work, and not one that only prepares for it. */
static guint find_selected(TwIrTree *self) {
  guint found = GTK_INVALID_LIST_POSITION;
  for (guint i = 0; i < g_list_model_get_n_items(G_LIST_MODEL(self->rows)); i++) {
    g_autoptr(GtkTreeListRow) row = g_list_model_get_item(G_LIST_MODEL(self->rows), i);
    const TwTreeNode *node = get_node(row);
    if (!is_selected(self, node))
      continue;
    if (node->stmt->kind != TW_STMT_ALLOC && node->stmt->origin.role != TW_ROLE_INIT)
      return i;
    found = MIN(found, i);
  }
  return found;
}

static void follow_selection(TwIrTree *self) {
  if (self->is_syncing || is_selected(self, tw_ir_tree_get_chosen(self)))
    return;
  guint position = find_selected(self);
  self->is_syncing = true;
  gtk_single_selection_set_selected(self->rows, position);
  self->is_syncing = false;
  if (position != GTK_INVALID_LIST_POSITION)
    gtk_widget_activate_action(self->view, "list.scroll-to-item", "u", position);
}

static void on_chosen(TwIrTree *self) {
  const TwTreeNode *node = tw_ir_tree_get_chosen(self);
  if (node && !self->is_syncing) {
    self->is_syncing = true;
    tw_model_select(self->pane.model, node->stmt->origin.stage, node->stmt->origin.loop);
    self->is_syncing = false;
  }
  g_signal_emit_by_name(self, "chosen");
}

static GListModel *list_children(void *node, void *data) {
  return tw_tree_node_list_children(node);
}

/* The first position from `start` on whose node is like `wanted`, or the length of the list. */
static guint find_like(GListModel *list, guint start, TwTreeNode *wanted) {
  for (;; start++) {
    g_autoptr(TwTreeNode) node = g_list_model_get_item(list, start);
    if (!node || tw_tree_node_is_like(node, wanted))
      return start;
  }
}

/* A list view makes widgets for 200 rows, and makes them again for new items, which takes many
 * frames. So the children of `parent`, or the roots, become `next` by reusing the like ones. */
static void merge(TwIrTree *self, GtkTreeListRow *parent, GListModel *next) {
  GListModel *list =
      parent ? gtk_tree_list_row_get_children(parent) : gtk_tree_list_model_get_model(self->tree);
  guint count = next ? g_list_model_get_n_items(next) : 0;
  for (guint i = 0; i < count; i++) {
    g_autoptr(TwTreeNode) node = g_list_model_get_item(next, i);
    guint like = find_like(list, i, node);
    if (like == g_list_model_get_n_items(list)) {
      g_list_store_insert(G_LIST_STORE(list), i, node);
      continue;
    }
    if (like > i)
      g_list_store_splice(G_LIST_STORE(list), i, like - i, NULL, 0);
    g_autoptr(GtkTreeListRow) row = parent ? gtk_tree_list_row_get_child_row(parent, i)
                                           : gtk_tree_list_model_get_child_row(self->tree, i);
    tw_tree_node_assign(get_node(row), node);
    if (gtk_tree_list_row_get_expanded(row)) {
      g_autoptr(GListModel) children = tw_tree_node_list_children(node);
      merge(self, row, children);
    }
  }
  if (g_list_model_get_n_items(list) > count)
    g_list_store_splice(G_LIST_STORE(list), count, g_list_model_get_n_items(list) - count, NULL, 0);
}

static void show_row(GtkTreeExpander *expander) {
  TwTreeNode *node = get_node(gtk_tree_expander_get_list_row(expander));
  g_autofree char *text = tw_tree_node_get_text(node);
  g_autofree char *detail = tw_tree_node_get_detail(node);
  GtkWidget *box = gtk_tree_expander_get_child(expander);
  GtkWidget *role = gtk_widget_get_first_child(box);
  tw_label_show(GTK_LABEL(role), node->role);
  tw_label_show(GTK_LABEL(gtk_widget_get_next_sibling(role)), text);
  tw_label_show(GTK_LABEL(gtk_widget_get_last_child(box)), detail);
}

void tw_ir_tree_set_func(TwIrTree *self, const TwFunc *func) {
  g_autoptr(GListModel) roots =
      func ? tw_tree_node_list_roots(func, tw_model_get_sizes(self->pane.model)) : NULL;
  merge(self, NULL, roots);
  for (guint i = 0; i < MIN(g_list_model_get_n_items(G_LIST_MODEL(self->tree)), MOST_OPEN_ROWS);
       i++) {
    g_autoptr(GtkTreeListRow) row = gtk_tree_list_model_get_row(self->tree, i);
    const TwTreeNode *node = get_node(row);
    TwStmtKind kind = node->stmt->kind;
    if (!node->expr && (kind == TW_STMT_FOR || kind == TW_STMT_IF))
      gtk_tree_list_row_set_expanded(row, true);
  }
  for (GtkWidget *item = gtk_widget_get_first_child(self->view); item;
       item = gtk_widget_get_next_sibling(item))
    if (GTK_IS_TREE_EXPANDER(gtk_widget_get_first_child(item)))
      show_row(GTK_TREE_EXPANDER(gtk_widget_get_first_child(item)));
  follow_selection(self);
  g_signal_emit_by_name(self, "chosen");
}

/* Setting a tooltip's text would cost a question to the X server for each row. */
static gboolean on_tooltip(GtkLabel *label, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip) {
  gtk_tooltip_set_text(tooltip, gtk_label_get_text(label));
  return true;
}

static GtkWidget *add_label(GtkWidget *box, const char *css_class) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, NULL);
  gtk_widget_add_css_class(label, css_class);
  gtk_box_append(GTK_BOX(box), label);
  return label;
}

static void set_up_row(TwIrTree *self, GtkListItem *item) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
  gtk_widget_add_css_class(add_label(box, "dim-label"), "caption");
  GtkWidget *text = add_label(box, "code");
  g_object_set(text, "hexpand", true, "ellipsize", PANGO_ELLIPSIZE_END, "has-tooltip", true, NULL);
  g_signal_connect(text, "query-tooltip", G_CALLBACK(on_tooltip), NULL);
  GtkWidget *detail = add_label(box, "dim-label");
  gtk_widget_add_css_class(detail, "caption");
  gtk_widget_add_css_class(detail, "numeric");
  gtk_list_item_set_child(item, g_object_new(GTK_TYPE_TREE_EXPANDER, "child", box, NULL));
}

static void bind_row(TwIrTree *self, GtkListItem *item) {
  GtkTreeExpander *expander = GTK_TREE_EXPANDER(gtk_list_item_get_child(item));
  gtk_tree_expander_set_list_row(expander, gtk_list_item_get_item(item));
  show_row(expander);
}

static void on_activate(TwIrTree *self, guint position) {
  g_autoptr(GtkTreeListRow) row = g_list_model_get_item(G_LIST_MODEL(self->rows), position);
  gtk_tree_list_row_set_expanded(row, !gtk_tree_list_row_get_expanded(row));
}

void tw_ir_tree_set_name(TwIrTree *self, const char *accessible_name) {
  tw_widget_set_name(self->view, accessible_name);
}

static void attach(TwIrTree *self) {
  g_autoptr(GtkTreeListModel) tree = gtk_tree_list_model_new(
      G_LIST_MODEL(g_list_store_new(TW_TYPE_TREE_NODE)), false, false, list_children, NULL, NULL);
  self->tree = tree;
  gtk_single_selection_set_model(self->rows, G_LIST_MODEL(tree));
  tw_listen(self->pane.model, "selection-changed", follow_selection, self);
}

static void tw_ir_tree_class_init(TwIrTreeClass *class) {
  TW_SET_UP_PANE(class, "ir-tree.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwIrTree, view, rows);
  TW_BIND_CALLBACKS(class, on_activate, on_chosen, set_up_row, bind_row);
  g_signal_new("chosen", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
}
