#include "app/editor/insight/roofline-pane.h"

#include "app/editor/insight/roofline-plot.h"
#include "app/editor/model/figures.h"
#include "app/editor/model/runs.h"
#include "app/editor/widgets/consent.h"

/* The speeds are measured, and the traffic is that of the model of the caches. */
typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  const TwReplay *replay;
  TwRooflinePoints points;
} StepPoints;

struct _TwRooflinePane {
  TwPane pane;
  StepPoints *history;
  TwTypesetter *typesetter;
  GtkLabel *summary;
  GtkWidget *measure_button;
  GtkWidget *area;
};

TW_DEFINE_PANE(TwRooflinePane, tw_roofline_pane)

static const TwSchedule *get_schedule(const StepPoints *history, const TwRooflinePoint *point) {
  return point->steps == 0 ? history->replay->start
                           : history->replay->steps.at[point->steps - 1].schedule;
}

/* A load with no cores is one that is still to be found. */
static void find_loads(void *data, GCancellable *cancellable, GError **error) {
  StepPoints *history = data;
  for (int i = 0; i < history->points.count && !g_cancellable_is_cancelled(cancellable); i++) {
    TwRooflinePoint *point = &history->points.at[i];
    if (point->load.cores == 0)
      tw_estimate_load(get_schedule(history, point), &history->setup->options,
                       history->setup->sizes, cancellable, &point->load);
  }
}

static bool make_plot(TwRooflinePane *self, TwRooflinePlot *plot) {
  const TwRoofline *limits = tw_jobs_get_roofline(self->pane.jobs);
  if (!limits || !self->history || self->history->points.count == 0)
    return false;
  *plot = tw_roofline_plot_make(
      limits, self->history->points, tw_model_count_viewed(self->pane.model),
      (TwSize){gtk_widget_get_width(self->area), gtk_widget_get_height(self->area)});
  return true;
}

static char *summarize(TwRooflinePane *self, const TwRooflinePoint *point) {
  g_autofree char *speed = tw_describe_speed(point->gflops);
  TwNearestLimit limit;
  if (!tw_find_limit(tw_jobs_get_roofline(self->pane.jobs), &point->load, point->seconds, &limit))
    return g_steal_pointer(&speed);
  g_autofree char *name = tw_limit_describe(&limit);
  g_autofree char *share = tw_limit_describe_share(&limit);
  return g_strdup_printf(_("%s, %s: %s"), speed, name, share);
}

static const char *explain_absence(TwRooflinePane *self) {
  if (tw_model_is_on_device(self->pane.model))
    return _(
        "The roofline is that of the processor, and says nothing of a device. See the timeline.");
  if (tw_jobs_get_activity(self->pane.jobs) || tw_worker_is_busy(self->pane.worker))
    return _("Measuring…");
  const TwMeasurement *time =
      tw_model_find_measurement(self->pane.model, tw_model_count_viewed(self->pane.model));
  if (time && time->gflops <= 0)
    return _("This kernel does no arithmetic, so it has no place on a roofline.");
  return _("Measure to see each step against this machine's peak and bandwidth.");
}

static void show(TwRooflinePane *self) {
  TwRooflinePlot plot;
  bool has_plot = make_plot(self, &plot);
  g_autofree char *summary = NULL;
  for (int i = 0; has_plot && i < plot.points.count; i++)
    if (plot.points.at[i].steps == plot.viewed)
      summary = summarize(self, &plot.points.at[i]);
  tw_label_show(self->summary, summary ? summary : explain_absence(self));
  tw_widget_set_class(self->summary, "dim-label", !summary);
  gtk_widget_set_visible(self->measure_button, !has_plot &&
                                                   !tw_jobs_get_activity(self->pane.jobs) &&
                                                   !tw_model_is_on_device(self->pane.model));
  gtk_widget_set_visible(self->area, has_plot);
  gtk_widget_queue_draw(self->area);
}

static void on_history_made(void *owner, void *data, const GError *error) {
  TwRooflinePane *self = owner;
  g_clear_pointer(&self->history, tw_job_unref);
  self->history = tw_job_ref(data);
  show(self);
}

static TwLoad recall_load(const StepPoints *earlier, const char *key) {
  for (int i = 0; earlier && i < earlier->points.count; i++)
    if (g_str_equal(earlier->points.at[i].key, key))
      return earlier->points.at[i].load;
  return (TwLoad){0};
}

/* A new time for a point that is on show need not wait for the loads of others. */
static void refresh_times(StepPoints *shown, TwRooflinePoints fresh) {
  for (int i = 0; shown && i < shown->points.count; i++) {
    TwRooflinePoint *point = &shown->points.at[i];
    for (int j = 0; j < fresh.count; j++) {
      if (g_str_equal(fresh.at[j].key, point->key)) {
        point->seconds = fresh.at[j].seconds;
        point->gflops = fresh.at[j].gflops;
      }
    }
  }
}

static void update(TwRooflinePane *self) {
  static const TwJobKind kind = {find_loads, on_history_made, tw_job_unref, .gives_way = true};
  if (!gtk_widget_get_mapped(GTK_WIDGET(self)) || !tw_model_get_schedule(self->pane.model)) {
    tw_worker_cancel(self->pane.worker);
    g_clear_pointer(&self->history, tw_job_unref);
    return;
  }
  StepPoints *history = tw_job_new(StepPoints, self->pane.model, NULL);
  TwSetup *setup = history->setup;
  history->replay =
      tw_arena_adopt(setup->arena, tw_replay_ref(tw_model_get_replay(self->pane.model)),
                     (GDestroyNotify)tw_replay_unref);
  for (int steps = 0; steps <= history->replay->steps.count; steps++) {
    const TwMeasurement *time = tw_model_find_measurement(self->pane.model, steps);
    if (time && time->gflops > 0 && time->seconds > 0)
      tw_append(setup->arena, &history->points,
                (TwRooflinePoint){steps, steps ? history->replay->steps.at[steps - 1].text : NULL,
                                  tw_arena_strdup(setup->arena, time->key), time->seconds,
                                  time->gflops, recall_load(self->history, time->key)});
  }
  refresh_times(self->history, history->points);
  tw_worker_start(self->pane.worker, &kind, history);
  show(self);
}

static void draw(GtkDrawingArea *area, cairo_t *cr, int width, int height, void *data) {
  TwRooflinePane *self = data;
  TwRooflinePlot plot;
  if (make_plot(self, &plot))
    tw_roofline_plot_draw(&plot, cr, self->typesetter, tw_theme_get(tw_style_is_dark()));
}

static gboolean on_tooltip(TwRooflinePane *self, int x, int y, gboolean by_keyboard,
                           GtkTooltip *tooltip) {
  TwRooflinePlot plot;
  const TwRooflinePoint *point =
      make_plot(self, &plot) ? tw_roofline_plot_hit(&plot, (TwPoint){x, y}) : NULL;
  if (!point)
    return false;
  g_autofree char *summary = summarize(self, point);
  g_autofree char *text = g_strjoin("\n", point->step ? point->step : _("no steps"), summary, NULL);
  gtk_tooltip_set_text(tooltip, text);
  return true;
}

static void on_click(TwRooflinePane *self, int presses, double x, double y) {
  TwRooflinePlot plot;
  const TwRooflinePoint *point =
      make_plot(self, &plot) ? tw_roofline_plot_hit(&plot, (TwPoint){x, y}) : NULL;
  if (point && !tw_worker_is_busy(self->pane.worker))
    tw_model_view_listed(self->pane.model, point->steps);
}

static void run(GtkWidget *widget) {
  tw_jobs_run(TW_PANE(widget)->jobs);
}

static void on_measure(TwRooflinePane *self) {
  tw_ask_to_run(self->pane.model, GTK_WIDGET(self), run);
}

static void attach(TwRooflinePane *self) {
  self->typesetter = tw_typesetter_new();
  gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(self->area), draw, self, NULL);
  tw_listen(self->pane.model, "schedule-changed", update, self);
  tw_listen(self->pane.model, "measurements-changed", update, self);
  tw_listen(self->pane.jobs, "changed", show, self);
  tw_listen(adw_style_manager_get_default(), "notify::dark", show, self);
}

static void clear(TwRooflinePane *self) {
  g_clear_pointer(&self->history, tw_job_unref);
  g_clear_pointer(&self->typesetter, tw_typesetter_free);
}

static void tw_roofline_pane_class_init(TwRooflinePaneClass *class) {
  TW_SET_UP_PANE(class, "roofline-pane.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwRooflinePane, summary, measure_button, area);
  TW_BIND_CALLBACKS(class, update, on_measure, on_tooltip, on_click);
}
