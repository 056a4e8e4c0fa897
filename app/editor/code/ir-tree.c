#include "app/editor/code/ir-tree.h"

#include "app/editor/widgets/widgets.h"

enum { MOST_OPEN_ROWS = 1000 };

struct _TwIrTree {
  AdwBin parent_instance;
  TwModel *model;
  GtkWidget *view;
  GtkSingleSelection *rows; /* the view owns it */
  bool is_syncing;
};

G_DEFINE_FINAL_TYPE(TwIrTree, tw_ir_tree, ADW_TYPE_BIN)

/* The tree's models keep both a row and its node. */
static TwTreeNode *get_node(GtkTreeListRow *row) {
  g_autoptr(TwTreeNode) node = row ? gtk_tree_list_row_get_item(row) : NULL;
  return node;
}

TwTreeNode *tw_ir_tree_get_chosen(TwIrTree *self) {
  return get_node(gtk_single_selection_get_selected_item(self->rows));
}

static bool is_selected(TwIrTree *self, const TwTreeNode *node) {
  TwSelection selection = tw_model_get_selection(self->model);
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
    tw_model_select(self->model, node->stmt->origin.stage, node->stmt->origin.loop);
    self->is_syncing = false;
  }
  g_signal_emit_by_name(self, "chosen");
}

static GListModel *list_children(void *node, void *data) {
  return tw_tree_node_list_children(node);
}

void tw_ir_tree_set_func(TwIrTree *self, const TwFunc *func) {
  g_autoptr(GtkTreeListModel) tree =
      func ? gtk_tree_list_model_new(tw_tree_node_list_roots(func, tw_model_get_sizes(self->model)),
                                     false, false, list_children, NULL, NULL)
           : NULL;
  for (guint i = 0; tree && i < MIN(g_list_model_get_n_items(G_LIST_MODEL(tree)), MOST_OPEN_ROWS);
       i++) {
    g_autoptr(GtkTreeListRow) row = gtk_tree_list_model_get_row(tree, i);
    const TwTreeNode *node = get_node(row);
    TwStmtKind kind = node->stmt->kind;
    if (!node->expr && (kind == TW_STMT_FOR || kind == TW_STMT_IF))
      gtk_tree_list_row_set_expanded(row, true);
  }
  gtk_single_selection_set_model(self->rows, G_LIST_MODEL(tree));
  follow_selection(self);
}

static GtkWidget *add_label(GtkWidget *box, const char *css_class) {
  GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, NULL);
  gtk_widget_add_css_class(label, css_class);
  gtk_box_append(GTK_BOX(box), label);
  return label;
}

static void set_up_row(GtkListItemFactory *factory, GtkListItem *item) {
  GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8);
  gtk_widget_add_css_class(add_label(box, "dim-label"), "caption");
  g_object_set(add_label(box, "code"), "hexpand", true, "ellipsize", PANGO_ELLIPSIZE_END, NULL);
  GtkWidget *detail = add_label(box, "dim-label");
  gtk_widget_add_css_class(detail, "caption");
  gtk_widget_add_css_class(detail, "numeric");
  gtk_list_item_set_child(item, g_object_new(GTK_TYPE_TREE_EXPANDER, "child", box, NULL));
}

static void bind_row(GtkListItemFactory *factory, GtkListItem *item) {
  GtkTreeExpander *expander = GTK_TREE_EXPANDER(gtk_list_item_get_child(item));
  GtkTreeListRow *row = gtk_list_item_get_item(item);
  gtk_tree_expander_set_list_row(expander, row);
  TwTreeNode *node = get_node(row);
  g_autofree char *text = tw_tree_node_get_text(node);
  g_autofree char *detail = tw_tree_node_get_detail(node);
  GtkWidget *box = gtk_tree_expander_get_child(expander);
  GtkWidget *role = gtk_widget_get_first_child(box);
  tw_label_show(GTK_LABEL(role), node->role);
  g_object_set(gtk_widget_get_next_sibling(role), "label", text, "tooltip-text", text, NULL);
  tw_label_show(GTK_LABEL(gtk_widget_get_last_child(box)), detail);
}

static void on_activate(TwIrTree *self, guint position) {
  g_autoptr(GtkTreeListRow) row = g_list_model_get_item(G_LIST_MODEL(self->rows), position);
  gtk_tree_list_row_set_expanded(row, !gtk_tree_list_row_get_expanded(row));
}

GtkWidget *tw_ir_tree_new(TwModel *model, const char *accessible_name) {
  TwIrTree *self = g_object_new(TW_TYPE_IR_TREE, NULL);
  self->model = g_object_ref(model);
  tw_widget_set_name(self->view, accessible_name);
  tw_listen(model, "selection-changed", follow_selection, self);
  return GTK_WIDGET(self);
}

static void tw_ir_tree_finalize(GObject *object) {
  g_object_unref(TW_IR_TREE(object)->model);
  G_OBJECT_CLASS(tw_ir_tree_parent_class)->finalize(object);
}

static void tw_ir_tree_class_init(TwIrTreeClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_ir_tree_finalize;
  g_signal_new("chosen", TW_TYPE_IR_TREE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void tw_ir_tree_init(TwIrTree *self) {
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
  g_signal_connect(factory, "setup", G_CALLBACK(set_up_row), NULL);
  g_signal_connect(factory, "bind", G_CALLBACK(bind_row), NULL);
  self->rows =
      g_object_new(GTK_TYPE_SINGLE_SELECTION, "autoselect", false, "can-unselect", true, NULL);
  self->view = gtk_list_view_new(GTK_SELECTION_MODEL(self->rows), factory);
  gtk_widget_add_css_class(self->view, "ir-tree");
  tw_listen(self->rows, "notify::selected-item", on_chosen, self);
  tw_listen(self->view, "activate", on_activate, self);
  adw_bin_set_child(ADW_BIN(self), g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->view,
                                                "vexpand", true, NULL));
}
