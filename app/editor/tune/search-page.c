#include "app/editor/tune/search-page.h"

#include "app/editor/tune/search-bar.h"

enum { DEFAULT_SECONDS = 60 };

struct _TwSearchPage {
  TwPane pane;
  GtkLabel *verdict;
  GtkLabel *detail;
  GtkLabel *steps;
  TwSearchBar *bar;
};

TW_DEFINE_PANE(TwSearchPage, tw_search_page)

static void *tune(TwSetup *setup, void *data, const TwTuneRequest *request,
                  GCancellable *cancellable, GError **error) {
  TwTuning *tuning = tw_tune(setup->schedule, &setup->options, request, cancellable, error);
  return tuning ? tw_arena_adopt(setup->arena, tuning, (GDestroyNotify)tw_tuning_free) : NULL;
}

static char *describe_gain(const TwTuning *tuning) {
  if (!*tuning->steps)
    return g_strdup(_("Nothing that was tried is faster."));
  g_autofree char *before = tw_format_seconds(tuning->before.seconds);
  g_autofree char *after = tw_format_seconds(tuning->after.seconds);
  if (tuning->before.samples == 0) /* It was stopped at that time. */
    return g_strdup_printf(_("From more than %s to %s"), before, after);
  return g_strdup_printf(_("%.1f times as fast: from %s to %s"),
                         tuning->before.seconds / tuning->after.seconds, before, after);
}

static void show_tuning(GtkWidget *widget, void *result) {
  TwSearchPage *self = TW_SEARCH_PAGE(widget);
  const TwTuning *tuning = result;
  bool has_steps = tuning && *tuning->steps;
  g_autofree char *verdict = tuning ? describe_gain(tuning) : NULL;
  g_autofree char *detail = tuning ? g_strdup_printf(_("Schedules timed: %d. %s"), tuning->measured,
                                                     has_steps ? tuning->proof : "")
                                   : NULL;
  tw_label_show(self->verdict, verdict);
  tw_label_show(self->detail, detail);
  tw_label_show(self->steps, has_steps ? tuning->steps : NULL);
}

static void start(TwSearchPage *self, TwSearchBar *bar) {
  static const TwSearchKind tuning = {tune, show_tuning};
  tw_search_bar_start(bar, &tuning, tw_setup_new(self->pane.model, NULL), NULL);
}

static void adopt(TwSearchPage *self) {
  tw_model_add_steps(self->pane.model, gtk_label_get_text(self->steps), NULL);
  gtk_window_close(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))));
}

static void attach(TwSearchPage *self) {
  tw_search_bar_set_up(self->bar, self, _("Search"), DEFAULT_SECONDS);
}

static void tw_search_page_class_init(TwSearchPageClass *class) {
  g_type_ensure(tw_search_bar_get_type());
  TW_SET_UP_PANE(class, "search-page.ui", attach, NULL);
  TW_BIND_CHILDREN(class, TwSearchPage, bar, verdict, detail, steps);
  TW_BIND_CALLBACKS(class, start, adopt);
}
