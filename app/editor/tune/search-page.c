#include "app/editor/tune/search-page.h"

#include "app/editor/tune/search-bar.h"
#include "app/editor/widgets/widgets.h"

enum { DEFAULT_SECONDS = 60 };

struct _TwSearchPage {
  GtkBox parent_instance;
  TwModel *model;
  GtkLabel *verdict;
  GtkLabel *detail;
  GtkLabel *steps;
  GtkWidget *adopt_button;
};

G_DEFINE_FINAL_TYPE(TwSearchPage, tw_search_page, GTK_TYPE_BOX)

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
  gtk_widget_set_visible(self->adopt_button, has_steps);
}

static void start(TwSearchPage *self, TwSearchBar *bar) {
  static const TwSearchKind tuning = {tune, show_tuning};
  tw_search_bar_start(bar, &tuning, tw_setup_new(self->model, NULL), NULL);
}

static void adopt(TwSearchPage *self) {
  tw_model_add_steps(self->model, gtk_label_get_text(self->steps), NULL);
  gtk_window_close(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))));
}

GtkWidget *tw_search_page_new(TwModel *model, TwJobs *jobs) {
  TwSearchPage *self =
      g_object_new(TW_TYPE_SEARCH_PAGE, "orientation", GTK_ORIENTATION_VERTICAL, NULL);
  self->model = g_object_ref(model);
  TwSearchBar *bar = tw_search_bar_new(GTK_WIDGET(self), jobs, _("Search"), DEFAULT_SECONDS);
  tw_listen(bar, "start", start, self);
  GtkBox *box = GTK_BOX(self);
  gtk_box_append(box, tw_paragraph_new(_("Keeps your steps, and looks for more that make the "
                                         "kernel faster at the chosen sizes. The winner is proved "
                                         "and checked. Stopping keeps the best so far."),
                                       "dim-label"));
  gtk_box_append(box, GTK_WIDGET(bar));
  gtk_box_append(box, GTK_WIDGET(self->verdict));
  gtk_box_append(box, GTK_WIDGET(self->detail));
  gtk_box_append(box, tw_scroller_new(GTK_WIDGET(self->steps)));
  gtk_box_append(box, self->adopt_button);
  show_tuning(GTK_WIDGET(self), NULL);
  return GTK_WIDGET(self);
}

static void tw_search_page_finalize(GObject *object) {
  g_object_unref(TW_SEARCH_PAGE(object)->model);
  G_OBJECT_CLASS(tw_search_page_parent_class)->finalize(object);
}

static void tw_search_page_class_init(TwSearchPageClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_search_page_finalize;
}

static void tw_search_page_init(TwSearchPage *self) {
  gtk_widget_add_css_class(GTK_WIDGET(self), "dialog-body");
  self->verdict = GTK_LABEL(tw_paragraph_new(NULL, "title-4"));
  self->detail = GTK_LABEL(tw_paragraph_new(NULL, "dim-label"));
  self->steps = GTK_LABEL(tw_paragraph_new(NULL, "code"));
  g_object_set(self->steps, "selectable", true, "yalign", 0.0, NULL);
  self->adopt_button =
      g_object_new(GTK_TYPE_BUTTON, "label", _("Add These Steps"), "halign", GTK_ALIGN_END, NULL);
  gtk_widget_add_css_class(self->adopt_button, "suggested-action");
  tw_listen(self->adopt_button, "clicked", adopt, self);
}
