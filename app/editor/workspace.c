#include "app/editor/workspace.h"

#include "app/editor/bars/status-bar.h"
#include "app/editor/canvas/canvas-pane.h"
#include "app/editor/code/code-pane.h"
#include "app/editor/code/passes-pane.h"
#include "app/editor/code/tree-pane.h"
#include "app/editor/insight/check-pane.h"
#include "app/editor/insight/data-pane.h"
#include "app/editor/insight/hints-pane.h"
#include "app/editor/insight/memory-view.h"
#include "app/editor/insight/roofline-pane.h"
#include "app/editor/kernel/kernel-pane.h"
#include "app/editor/steps/steps-pane.h"

struct _TwWorkspace {
  TwPane pane;
  GtkWidget *kernel;
  GtkWidget *steps;
  GtkWidget *canvas;
  GtkStack *code_pages;
  GtkStack *insight_pages;
};

TW_DEFINE_PANE(TwWorkspace, tw_workspace)

static void show_check(GtkWidget *widget, const char *action, GVariant *parameter) {
  gtk_stack_set_visible_child_name(TW_WORKSPACE(widget)->insight_pages, "check");
}

void tw_workspace_focus(TwWorkspace *self, const char *part) {
  if (g_str_equal(part, "entry"))
    tw_steps_pane_start_typing(TW_STEPS_PANE(self->steps));
  else
    gtk_widget_grab_focus(g_str_equal(part, "kernel")  ? self->kernel
                          : g_str_equal(part, "steps") ? self->steps
                                                       : self->canvas);
}

static void attach(TwWorkspace *self) {
  gtk_stack_set_visible_child_name(self->code_pages, "c");
}

static void tw_workspace_class_init(TwWorkspaceClass *class) {
  g_type_ensure(tw_kernel_pane_get_type());
  g_type_ensure(tw_steps_pane_get_type());
  g_type_ensure(tw_canvas_pane_get_type());
  g_type_ensure(tw_code_pane_get_type());
  g_type_ensure(tw_tree_pane_get_type());
  g_type_ensure(tw_passes_pane_get_type());
  g_type_ensure(tw_memory_view_get_type());
  g_type_ensure(tw_check_pane_get_type());
  g_type_ensure(tw_roofline_pane_get_type());
  g_type_ensure(tw_hints_pane_get_type());
  g_type_ensure(tw_data_pane_get_type());
  g_type_ensure(tw_status_bar_get_type());
  TW_SET_UP_PANE(class, "workspace.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwWorkspace, kernel, steps, canvas, code_pages, insight_pages);
  gtk_widget_class_install_action(GTK_WIDGET_CLASS(class), "workspace.show-check", NULL,
                                  show_check);
}
