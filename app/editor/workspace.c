#include "app/editor/workspace.h"

#include "app/editor/bars/status-bar.h"
#include "app/editor/canvas/canvas-pane.h"
#include "app/editor/inspectors.h"
#include "app/editor/kernel/kernel-pane.h"
#include "app/editor/steps/steps-pane.h"
#include "app/editor/widgets/widgets.h"

struct _TwWorkspace {
  GtkBox parent_instance;
  GtkWidget *kernel;
  GtkWidget *steps;
  GtkWidget *canvas;
  GtkStack *insight_pages;
};

G_DEFINE_FINAL_TYPE(TwWorkspace, tw_workspace, GTK_TYPE_BOX)

/* Until the user drags the divider, the parts share the room in the ratio of their least sizes. */
static GtkWidget *divide(GtkOrientation orientation, GtkWidget *start, int start_size,
                         GtkWidget *end, int end_size) {
  const char *least = orientation == GTK_ORIENTATION_VERTICAL ? "height-request" : "width-request";
  g_object_set(start, least, start_size, NULL);
  g_object_set(end, least, end_size, NULL);
  /* A narrow handle also takes the presses near it, where a band around the loops begins. */
  return g_object_new(GTK_TYPE_PANED, "orientation", orientation, "start-child", start, "end-child",
                      end, "shrink-start-child", false, "shrink-end-child", false, "wide-handle",
                      true, NULL);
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

  GtkWidget *left = divide(GTK_ORIENTATION_VERTICAL, self->kernel, 150, self->steps, 270);
  GtkWidget *right = divide(GTK_ORIENTATION_VERTICAL, tw_tabs_new(tw_code_pages_new(model)), 300,
                            tw_tabs_new(self->insight_pages), 230);
  gtk_widget_add_css_class(left, "view");
  gtk_widget_add_css_class(right, "view");
  GtkWidget *rest = divide(GTK_ORIENTATION_HORIZONTAL, self->canvas, 510, right, 330);
  GtkWidget *all = divide(GTK_ORIENTATION_HORIZONTAL, left, 265, rest, 840);
  gtk_widget_set_vexpand(all, true);
  gtk_box_append(GTK_BOX(self), all);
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
