#include "app/editor/workspace.h"

#include "app/editor/canvas-pane.h"
#include "app/editor/inspectors.h"
#include "app/editor/kernel-pane.h"
#include "app/editor/status-bar.h"
#include "app/editor/steps-pane.h"
#include "app/editor/widgets.h"

struct _TwWorkspace {
  GtkBox parent_instance;
  GtkWidget *kernel;
  GtkWidget *steps;
  GtkWidget *canvas;
  GtkStack *insight_pages;
  GtkPaned *left, *right, *outer, *inner;
};

G_DEFINE_FINAL_TYPE(TwWorkspace, tw_workspace, GTK_TYPE_BOX)

static GtkPaned *paned_new(GtkOrientation orientation, void *start, void *end) {
  return g_object_new(GTK_TYPE_PANED, "orientation", orientation, "start-child", start, "end-child",
                      end, "shrink-start-child", false, "shrink-end-child", false, NULL);
}

static void show_check(GtkWidget *widget, const char *action, GVariant *parameter) {
  gtk_stack_set_visible_child_name(TW_WORKSPACE(widget)->insight_pages, "check");
}

GtkWidget *tw_workspace_new(TwModel *model, TwJobs *jobs) {
  TwWorkspace *self = g_object_new(TW_TYPE_WORKSPACE, "orientation", GTK_ORIENTATION_VERTICAL,
                                   "vexpand", true, NULL);
  self->kernel = tw_kernel_pane_new(model);
  self->steps = tw_steps_pane_new(model);
  self->canvas = tw_canvas_pane_new(model, jobs);
  self->insight_pages = tw_insight_pages_new(model, jobs);

  self->left = paned_new(GTK_ORIENTATION_VERTICAL, self->kernel, self->steps);
  self->right = paned_new(GTK_ORIENTATION_VERTICAL, tw_tabs_new(tw_code_pages_new(model)),
                          tw_tabs_new(self->insight_pages));
  self->inner = paned_new(GTK_ORIENTATION_HORIZONTAL, self->canvas, self->right);
  self->outer = paned_new(GTK_ORIENTATION_HORIZONTAL, self->left, self->inner);
  gtk_widget_add_css_class(GTK_WIDGET(self->left), "view");
  gtk_widget_add_css_class(GTK_WIDGET(self->right), "view");
  gtk_widget_set_size_request(GTK_WIDGET(self->left), 220, -1);
  gtk_widget_set_vexpand(GTK_WIDGET(self->outer), true);
  gtk_paned_set_position(self->outer, 350);
  gtk_paned_set_position(self->inner, 700);
  gtk_paned_set_position(self->left, 250);
  gtk_paned_set_resize_start_child(self->left, false);
  gtk_paned_set_position(self->right, 460);
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->outer));
  gtk_box_append(GTK_BOX(self), tw_status_bar_new(model, jobs));
  return GTK_WIDGET(self);
}

void tw_workspace_focus(TwWorkspace *self, const char *part) {
  if (g_str_equal(part, "entry"))
    tw_steps_pane_start_typing(TW_STEPS_PANE(self->steps));
  else
    gtk_widget_grab_focus(g_str_equal(part, "kernel")  ? self->kernel
                          : g_str_equal(part, "steps") ? self->steps
                                                       : self->canvas);
}

static void tw_workspace_class_init(TwWorkspaceClass *class) {
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "workspace.show-check", NULL,
                                  show_check);
}

static void tw_workspace_init(TwWorkspace *self) {
}
