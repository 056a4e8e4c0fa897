#include "app/editor/inspectors.h"

#include "app/editor/code/code-pane.h"
#include "app/editor/code/passes-pane.h"
#include "app/editor/code/tree-pane.h"
#include "app/editor/insight/check-pane.h"
#include "app/editor/insight/data-pane.h"
#include "app/editor/insight/footprint-view.h"
#include "app/editor/insight/hints-pane.h"
#include "app/editor/insight/roofline-pane.h"
#include "app/editor/widgets/widgets.h"

static GtkStack *pages_new(void) {
  return g_object_new(GTK_TYPE_STACK, "vexpand", true, "hhomogeneous", false, "vhomogeneous", false,
                      NULL);
}

GtkStack *tw_code_pages_new(TwModel *model) {
  GtkStack *pages = pages_new();
  gtk_stack_add_titled(pages, tw_code_pane_new(model, TW_CODE_LOOPS), "loops", _("Loop IR"));
  gtk_stack_add_titled(pages, tw_code_pane_new(model, TW_CODE_EXPLICIT), "explicit", _("Explicit"));
  gtk_stack_add_titled(pages, tw_tree_pane_new(model), "tree", _("Tree"));
  gtk_stack_add_titled(pages, tw_passes_pane_new(model), "passes", _("Passes"));
  gtk_stack_add_titled(pages, tw_code_pane_new(model, TW_CODE_C), "c", "C");
  gtk_stack_add_titled(pages, tw_code_pane_new(model, TW_CODE_ASSEMBLY), "assembly", _("Assembly"));
  gtk_stack_set_visible_child_name(pages, "c");
  return pages;
}

GtkStack *tw_insight_pages_new(TwModel *model, TwJobs *jobs) {
  GtkStack *pages = pages_new();
  gtk_stack_add_titled(pages, tw_footprint_view_new(model), "footprint", _("Footprint"));
  gtk_stack_add_titled(pages, tw_check_pane_new(model, jobs), "check", _("Check"));
  gtk_stack_add_titled(pages, tw_roofline_pane_new(model, jobs), "roofline", _("Roofline"));
  gtk_stack_add_titled(pages, tw_hints_pane_new(model), "hints", _("Hints"));
  gtk_stack_add_titled(pages, tw_data_pane_new(model), "data", _("Data"));
  return pages;
}

GtkWidget *tw_tabs_new(GtkStack *pages) {
  GtkWidget *tabs =
      g_object_new(GTK_TYPE_STACK_SWITCHER, "stack", pages, "halign", GTK_ALIGN_START, NULL);
  gtk_widget_remove_css_class(tabs, "linked");
  gtk_widget_add_css_class(tabs, "tabs");
  return tw_box_new(GTK_ORIENTATION_VERTICAL, NULL, tabs, pages, NULL);
}
