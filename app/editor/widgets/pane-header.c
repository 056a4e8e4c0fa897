#include "app/editor/widgets/pane-header.h"

struct _TwPaneHeader {
  TwPane pane;
  GtkActionable *collapse_button;
  GtkImage *arrow;
  GtkLabel *title;
  GtkActionable *maximize_button;
  GtkWidget *body;
};

TW_DEFINE_PANE(TwPaneHeader, tw_pane_header)

void tw_pane_header_set_open(TwPaneHeader *self, bool is_open) {
  if (gtk_widget_get_visible(self->body) == is_open)
    return;
  gtk_widget_set_visible(self->body, is_open);
  gtk_image_set_from_icon_name(self->arrow, is_open ? "pan-down-symbolic" : "pan-end-symbolic");
  gtk_accessible_update_state(GTK_ACCESSIBLE(self->collapse_button), GTK_ACCESSIBLE_STATE_EXPANDED,
                              is_open, -1);
}

/* The pane shows and hides its own parts, so they are hidden together in a box around them. */
static void gather_body(TwPaneHeader *self) {
  GtkBox *pane = GTK_BOX(gtk_widget_get_parent(GTK_WIDGET(self)));
  self->body = g_object_new(GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "vexpand", true,
                            "visible", false, NULL);
  for (GtkWidget *next; (next = gtk_widget_get_next_sibling(GTK_WIDGET(self)));) {
    g_autoptr(GtkWidget) part = g_object_ref(next);
    gtk_box_remove(pane, part);
    gtk_box_append(GTK_BOX(self->body), part);
  }
  gtk_box_append(pane, self->body);
}

static void set_action(GtkActionable *button, const char *action, const char *target,
                       const char *tooltip) {
  gtk_actionable_set_action_target(button, "s", target);
  gtk_actionable_set_action_name(button, action);
  tw_widget_set_tooltip(button, tooltip);
  tw_widget_set_name(button, tooltip);
}

static void attach(TwPaneHeader *self) {
  GtkWidget *widget = GTK_WIDGET(self), *last = GTK_WIDGET(self->maximize_button);
  const char *name = gtk_widget_get_name(widget);
  bool is_kernel = g_str_equal(name, "kernel");
  gtk_label_set_text(self->title, is_kernel ? _("Kernel") : _("Steps"));
  set_action(self->collapse_button, "panes.collapse", name,
             is_kernel ? _("Collapse or open the kernel") : _("Collapse or open the steps"));
  set_action(self->maximize_button, "panes.maximize", name,
             is_kernel ? _("Maximize the kernel") : _("Maximize the steps"));
  gtk_widget_insert_before(last, widget, NULL);
  gtk_widget_set_hexpand(last, !gtk_widget_compute_expand(widget, GTK_ORIENTATION_HORIZONTAL));
  gather_body(self);
  tw_pane_header_set_open(self, true);
}

static void tw_pane_header_class_init(TwPaneHeaderClass *class) {
  TW_SET_UP_PANE(class, "pane-header.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwPaneHeader, collapse_button, arrow, title, maximize_button);
}
