#include "app/editor/tune/search-page.h"

#include "app/editor/tune/search-bar.h"
#include "app/editor/tune/search-plot.h"

enum { DEFAULT_SECONDS = 60 };

struct _TwSearchPage {
  TwPane pane;
  GtkLabel *verdict;
  GtkLabel *detail;
  GtkLabel *steps;
  TwSearchBar *bar;
  GtkDrawingArea *plot;
  GtkWidget *adopt_button;
  TwTypesetter *typesetter;
  TwTuneTrials trials;
};

TW_DEFINE_PANE(TwSearchPage, tw_search_page)

static void *tune(TwSetup *setup, void *data, const TwTuneRequest *request,
                  GCancellable *cancellable, GError **error) {
  TwTuning *tuning = tw_tune(setup->schedule, &setup->options, request, cancellable, error);
  return tuning ? tw_arena_adopt(setup->arena, tuning, (GDestroyNotify)tw_tuning_free) : NULL;
}

static char *describe_gain(TwTiming from, TwTiming to, TwStartVerdict start) {
  g_autofree char *before = tw_format_duration(tw_timing_get_duration(&from));
  g_autofree char *after = tw_format_duration(tw_timing_get_duration(&to));
  double gain = tw_duration_find_gain(tw_timing_get_duration(&from), tw_timing_get_duration(&to));
  if (start != TW_START_COMPARABLE || (gain == 0 && from.samples > 0))
    return g_strdup_printf(_("On the device, in %s"), after);
  if (from.samples == 0) /* It was stopped at that time. */
    return g_strdup_printf(_("From more than %s to %s"), before, after);
  return g_strdup_printf(_("%.1f times as fast: from %s to %s"), gain, before, after);
}

static void draw_plot(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data) {
  TwSearchPage *self = data;
  tw_draw_search(cr, self->typesetter, tw_theme_get(tw_style_is_dark()), (TwSize){width, height},
                 self->trials, tw_search_bar_get_seconds(self->bar));
}

static void show_trials(GtkWidget *widget, TwTuneTrials trials) {
  TwSearchPage *self = TW_SEARCH_PAGE(widget);
  self->trials = trials;
  int best = 0, timed = 0;
  for (int i = 0; i < trials.count; i++) {
    timed += !trials.at[i].refusal;
    const TwTuneTrial *trial = &trials.at[i], *leader = &trials.at[best];
    if (!trial->refusal &&
        (leader->refusal || tw_compare_results(&trial->timing, trial->leftover, &leader->timing,
                                               leader->leftover) < 0))
      best = i;
  }
  g_autofree char *gain =
      best > 0 ? describe_gain(trials.at[0].timing, trials.at[best].timing,
                               tw_judge_start(&trials.at[0].timing, trials.at[0].leftover,
                                              trials.at[best].leftover))
               : NULL;
  tw_label_show(self->verdict, gain);
  tw_label_show(self->detail,
                gain ? _("The best steps so far. They are checked when the search ends.") : NULL);
  tw_label_show(self->steps, gain ? trials.at[best].steps : NULL);
  gtk_widget_set_visible(self->adopt_button, false);
  g_autofree char *name = g_strdup_printf(_("Times of %d schedules"), timed);
  tw_widget_set_name(self->plot, name);
  gtk_widget_queue_draw(GTK_WIDGET(self->plot));
}

static void show_tuning(GtkWidget *widget, void *result) {
  TwSearchPage *self = TW_SEARCH_PAGE(widget);
  const TwTuning *tuning = result;
  bool has_steps = tuning && *tuning->steps;
  g_autofree char *gain =
      has_steps ? describe_gain(tuning->before, tuning->after, tuning->start) : NULL;
  g_autofree char *detail = tuning ? g_strdup_printf(_("Schedules timed: %d. %s"), tuning->measured,
                                                     has_steps ? tuning->proof : "")
                                   : NULL;
  tw_label_show(self->verdict, tuning && !gain ? _("Nothing that was tried is faster.") : gain);
  tw_label_show(self->detail, detail);
  tw_label_show(self->steps, has_steps ? tuning->steps : NULL);
  gtk_widget_set_visible(self->adopt_button, has_steps);
  gtk_widget_queue_draw(GTK_WIDGET(self->plot));
}

static void start(TwSearchPage *self, TwSearchBar *bar) {
  static const TwSearchKind tuning = {tune, show_trials, show_tuning};
  tw_search_bar_start(bar, &tuning, tw_setup_new(self->pane.model, NULL), NULL);
}

static void adopt(TwSearchPage *self) {
  tw_model_add_entry(self->pane.model, _("Found by the tuner"), gtk_label_get_text(self->steps),
                     NULL);
  gtk_window_close(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))));
}

static void attach(TwSearchPage *self) {
  self->typesetter = tw_typesetter_new();
  gtk_drawing_area_set_draw_func(self->plot, draw_plot, self, NULL);
  tw_search_bar_set_up(self->bar, self, _("Search"), DEFAULT_SECONDS);
}

static void clear(TwSearchPage *self) {
  g_clear_pointer(&self->typesetter, tw_typesetter_free);
}

static void tw_search_page_class_init(TwSearchPageClass *class) {
  g_type_ensure(tw_search_bar_get_type());
  TW_SET_UP_PANE(class, "search-page.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwSearchPage, bar, verdict, detail, steps, plot, adopt_button);
  TW_BIND_CALLBACKS(class, start, adopt);
}
