#include "app/editor/code/tree-pane.h"

#include "app/editor/code/expression-graph.h"
#include "app/editor/code/ir-tree.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/scene/paint.h"

enum { MARGIN = 12, GRAPH_HEIGHT = 130 };
/* The graph shrinks this far to fit, and then scrolls. */
static const double SMALLEST_SCALE = 0.75;

G_DECLARE_FINAL_TYPE(TwTreePane, tw_tree_pane, TW, TREE_PANE, AdwBin)

struct _TwTreePane {
  AdwBin parent_instance;
  TwModel *model;
  TwIrTree *tree;
  GtkWidget *graph;
  TwTypesetter *typesetter;
  TwScene *scene; /* of the graph, or NULL */
  bool is_stale;
};

G_DEFINE_FINAL_TYPE(TwTreePane, tw_tree_pane, ADW_TYPE_BIN)

static void draw_graph(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data) {
  TwTreePane *self = data;
  if (!self->scene) {
    TwText hint = {_("Choose a statement or an expression to see it as a graph."), TW_FONT_TEXT,
                   MAX(width - 2 * MARGIN, 1), true};
    tw_text_draw(self->typesetter, cr, hint,
                 (width - tw_text_measure(self->typesetter, hint).width) / 2, height / 2.0,
                 tw_theme_get(tw_style_is_dark())->muted);
    return;
  }
  TwSize size = self->scene->size;
  double scale = MIN((width - 2 * MARGIN) / size.width, (height - 2 * MARGIN) / size.height);
  scale = CLAMP(scale, SMALLEST_SCALE, 1);
  cairo_translate(cr, (int)((width - scale * size.width) / 2),
                  (int)((height - scale * size.height) / 2));
  cairo_scale(cr, scale, scale);
  tw_paint_scene(cr, self->typesetter, self->scene);
}

static void describe_graph(TwTreePane *self) {
  g_autoptr(GString) nodes = g_string_new(NULL);
  for (int i = 0; self->scene && i < self->scene->items.count; i++)
    if (self->scene->items.at[i]->text.text)
      g_string_append_printf(nodes, "%s%s", nodes->len ? "; " : "",
                             self->scene->items.at[i]->text.text);
  gtk_accessible_update_property(GTK_ACCESSIBLE(self->graph), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                 nodes->str, -1);
}

static void make_graph(TwTreePane *self) {
  const TwTreeNode *node = tw_ir_tree_get_chosen(self->tree);
  const TwSchedule *schedule = tw_model_get_schedule(self->model);
  g_clear_pointer(&self->scene, tw_scene_unref);
  if (node && schedule)
    self->scene = tw_expression_graph_new(self->typesetter, tw_theme_get(tw_style_is_dark()),
                                          tw_schedule_get_kernel(schedule), node->stmt, node->expr);
  TwSize size = self->scene ? self->scene->size : (TwSize){0, 0};
  g_object_set(self->graph, "content-width", (int)(size.width * SMALLEST_SCALE) + 2 * MARGIN,
               "content-height", (int)(size.height * SMALLEST_SCALE) + 2 * MARGIN, NULL);
  describe_graph(self);
  gtk_widget_queue_draw(self->graph);
}

static void update(TwTreePane *self) {
  const TwSchedule *schedule = tw_model_get_schedule(self->model);
  if (!self->is_stale)
    return;
  self->is_stale = !gtk_widget_get_mapped(GTK_WIDGET(self));
  tw_ir_tree_set_func(self->tree,
                      schedule && !self->is_stale ? tw_schedule_get_func(schedule) : NULL);
}

static void on_schedule_changed(TwTreePane *self) {
  self->is_stale = true;
  update(self);
}

GtkWidget *tw_tree_pane_new(TwModel *model) {
  TwTreePane *self = g_object_new(tw_tree_pane_get_type(), NULL);
  self->model = g_object_ref(model);
  self->tree = TW_IR_TREE(tw_ir_tree_new(model, _("IR tree")));
  self->graph =
      g_object_new(GTK_TYPE_DRAWING_AREA, "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
  tw_widget_set_name(self->graph, _("Expression graph"));
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self->graph), draw_graph, self, NULL);
  GtkWidget *below = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->graph,
                                  "min-content-height", GRAPH_HEIGHT, NULL);
  adw_bin_set_child(ADW_BIN(self),
                    g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL,
                                 "start-child", self->tree, "end-child", below, "resize-end-child",
                                 false, "shrink-start-child", false, NULL));
  tw_listen(self->tree, "chosen", make_graph, self);
  tw_listen(adw_style_manager_get_default(), "notify::dark", make_graph, self);
  tw_listen(model, "schedule-changed", on_schedule_changed, self);
  g_signal_connect_after(self, "map", G_CALLBACK(update), NULL);
  return GTK_WIDGET(self);
}

static void tw_tree_pane_finalize(GObject *object) {
  TwTreePane *self = TW_TREE_PANE(object);
  g_clear_pointer(&self->scene, tw_scene_unref);
  tw_typesetter_free(self->typesetter);
  g_object_unref(self->model);
  G_OBJECT_CLASS(tw_tree_pane_parent_class)->finalize(object);
}

static void tw_tree_pane_class_init(TwTreePaneClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_tree_pane_finalize;
}

static void tw_tree_pane_init(TwTreePane *self) {
  self->typesetter = tw_typesetter_new();
  self->is_stale = true;
}
