#include "app/editor/tune/tune-window.h"

#include "app/editor/tune/search-page.h"
#include "app/editor/tune/sweep-page.h"
#include "app/editor/widgets/dialogs.h"

void tw_show_tune_window(GtkWindow *parent, TwModel *model, TwJobs *jobs) {
  g_type_ensure(tw_search_page_get_type());
  g_type_ensure(tw_sweep_page_get_type());
  g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource(TW_RESOURCE("tune-window.ui"));
  GObject *content = gtk_builder_get_object(builder, "content");
  tw_attach_panes(content, model, jobs);
  tw_show_dialog(parent, _("Tune"), 880, 560, content);
}
