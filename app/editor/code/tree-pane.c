#include "app/editor/code/tree-pane.h"

#include "app/editor/code/expression-graph.h"
#include "app/editor/code/ir-tree.h"
#include "app/editor/code/view-note.h"
#include "canvas/scene/paint.h"

enum { MARGIN = 12 };
/* The graph shrinks this far to fit, and then scrolls. */
static const double SMALLEST_SCALE = 0.75;

struct _TwTreePane {
  TwPane pane;
  TwIrTree *tree;
  GtkWidget *graph;
  TwTypesetter *typesetter;
  TwScene *scene; /* of the graph, or NULL */
  bool is_stale;
};

TW_DEFINE_PANE(TwTreePane, tw_tree_pane)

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
  const TwSchedule *schedule = tw_model_get_schedule(self->pane.model);
  g_clear_pointer(&self->scene, tw_scene_unref);
  if (node && schedule && !self->is_stale)
    self->scene = tw_expression_graph_new(self->typesetter, tw_theme_get(tw_style_is_dark()),
                                          schedule, node->stmt, node->expr);
  TwSize size = self->scene ? self->scene->size : (TwSize){0, 0};
  g_object_set(self->graph, "content-width", (int)(size.width * SMALLEST_SCALE) + 2 * MARGIN,
               "content-height", (int)(size.height * SMALLEST_SCALE) + 2 * MARGIN, NULL);
  describe_graph(self);
  gtk_widget_queue_draw(self->graph);
}

static void update(TwTreePane *self) {
  const TwSchedule *schedule = tw_model_get_schedule(self->pane.model);
  if (!self->is_stale || !gtk_widget_get_mapped(GTK_WIDGET(self)))
    return;
  self->is_stale = false;
  tw_ir_tree_set_func(self->tree, schedule ? tw_schedule_get_func(schedule) : NULL);
}

static void on_schedule_changed(TwTreePane *self) {
  self->is_stale = true;
  if (gtk_widget_get_mapped(GTK_WIDGET(self)))
    tw_pane_defer(self, (TwPaneFunc)update);
}

static void attach(TwTreePane *self) {
  self->typesetter = tw_typesetter_new();
  self->is_stale = true;
  tw_ir_tree_set_name(self->tree, _("IR tree"));
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self->graph), draw_graph, self, NULL);
  tw_listen(adw_style_manager_get_default(), "notify::dark", make_graph, self);
  tw_listen(self->pane.model, "schedule-changed", on_schedule_changed, self);
}

static void clear(TwTreePane *self) {
  g_clear_pointer(&self->scene, tw_scene_unref);
  g_clear_pointer(&self->typesetter, tw_typesetter_free);
}

static void tw_tree_pane_class_init(TwTreePaneClass *class) {
  g_type_ensure(tw_ir_tree_get_type());
  g_type_ensure(tw_view_note_get_type());
  TW_SET_UP_PANE(class, "tree-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwTreePane, tree, graph);
  TW_BIND_CALLBACKS(class, update, make_graph);
}
