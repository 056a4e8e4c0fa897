#include "app/editor/tune/tune-window.h"

#include "app/editor/tune/search-page.h"
#include "app/editor/tune/sweep-page.h"
#include "app/editor/widgets/dialogs.h"

void tw_show_tune_window(GtkWindow *parent, TwModel *model, TwJobs *jobs) {
  AdwWindow *window = g_object_new(ADW_TYPE_WINDOW, "title", _("Tune"), "default-width", 680,
                                   "default-height", 560, NULL);
  GtkStack *pages = g_object_new(GTK_TYPE_STACK, "vexpand", true, NULL);
  gtk_stack_add_titled(pages, tw_search_page_new(model, jobs), NULL, _("Complete"));
  gtk_stack_add_titled(pages, tw_sweep_page_new(model, jobs), NULL, _("Sweep"));
  tw_set_up_dialog(window, parent, pages, GTK_WIDGET(pages));
  gtk_window_present(GTK_WINDOW(window));
}
