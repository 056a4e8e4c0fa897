#include "app/editor/steps/headline.h"

#include "app/editor/model/figures.h"
#include "app/editor/model/outcome.h"
#include "app/editor/model/runs.h"

typedef struct {
  TwSetup *setup;
  TwLoad load;
} LoadEstimate;

struct _TwHeadline {
  TwPane pane;
  GtkLabel *title;
  GtkWidget *detail_line;
  GtkLabel *detail;
  GtkLabel *limit;
  GtkProgressBar *bar;
  GtkLabel *share;

  LoadEstimate *estimate; /* of the schedule on view, or NULL */
  bool has_result;        /* the title is a measured one, of this kernel */
  char *kernel;
};

TW_DEFINE_PANE(TwHeadline, tw_headline)

static void update(TwHeadline *self);

static void estimate_load(void *data, GCancellable *cancellable, GError **error) {
  LoadEstimate *job = data;
  tw_estimate_load(job->setup->schedule, &job->setup->options, job->setup->sizes, cancellable,
                   &job->load);
}

static void on_estimated(void *owner, void *job, const GError *error) {
  TW_HEADLINE(owner)->estimate = tw_job_ref(job);
  update(owner);
}

static void start_estimating(TwHeadline *self) {
  static const TwJobKind estimating = {estimate_load, on_estimated, tw_job_unref,
                                       .gives_way = true};
  if (!self->estimate && !tw_worker_is_busy(self->pane.worker))
    tw_worker_start(self->pane.worker, &estimating,
                    tw_job_new(LoadEstimate, self->pane.model, NULL));
}

static void show_limit(TwHeadline *self, const TwNearestLimit *limit, const char *caveat) {
  g_autofree char *name = limit ? tw_limit_describe(limit) : NULL;
  g_autofree char *suffix = limit ? g_strconcat(" · ", name, NULL) : g_strdup("");
  g_autofree char *share = limit ? tw_limit_describe_share(limit) : g_strdup("");
  gtk_label_set_text(self->limit, suffix);
  gtk_label_set_text(self->share, caveat ? caveat : share);
  gtk_progress_bar_set_fraction(self->bar, limit ? limit->share : 0);
  tw_widget_set_tooltip(self->bar, name);
  tw_widget_set_class(self->bar, "stale", caveat != NULL);
  tw_widget_set_class(self->share, "stale", false);
}

/* Until the new share is known the last one stays, dimmed. */
static void dim_limit(TwHeadline *self) {
  gtk_label_set_text(self->limit, "");
  tw_widget_set_class(self->bar, "stale", true);
  tw_widget_set_class(self->share, "stale", true);
}

static void show_main_intrinsic(TwHeadline *self, const TwDeviceTimeline *timeline,
                                const char *caveat) {
  const TwTimelineTotal *total = tw_timeline_find_main(timeline);
  show_limit(self, NULL, caveat);
  if (!total)
    return;
  double share = tw_timeline_get_share(timeline, total->length);
  g_autofree char *text =
      g_strdup_printf(_("%s is busy %.0f%% of the time"), total->name, 100 * share);
  gtk_label_set_text(self->share, caveat ? caveat : text);
  gtk_progress_bar_set_fraction(self->bar, share);
  tw_widget_set_tooltip(self->bar, text);
}

static void follow_time(TwHeadline *self, TwOutcome outcome) {
  const TwRoofline *roofline = tw_jobs_get_roofline(self->pane.jobs);
  TwNearestLimit limit;
  if (roofline)
    start_estimating(self);
  const TwDeviceTimeline *timeline = tw_jobs_get_timeline(self->pane.jobs, NULL);
  if (timeline && tw_model_is_on_device(self->pane.model))
    show_main_intrinsic(self, timeline, outcome.caveat);
  else if (roofline && !self->estimate)
    dim_limit(self);
  else if (roofline && tw_find_limit(roofline, &self->estimate->load, outcome.time.amount, &limit))
    show_limit(self, &limit, outcome.caveat);
  else
    show_limit(self, NULL, outcome.caveat);
}

static void update(TwHeadline *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwOutcome outcome = tw_describe_outcome(arena, self->pane.model, self->pane.jobs);
  bool is_stale = outcome.kind == TW_OUTCOME_UNKNOWN && self->has_result;
  self->has_result = is_stale || outcome.time.amount > 0;
  if (!is_stale)
    tw_label_show(self->title, outcome.title);
  tw_label_show(self->detail, outcome.detail);
  tw_widget_set_class(self->title, "stale",
                      !(outcome.time.amount > 0 || outcome.kind == TW_OUTCOME_FAILED));
  tw_widget_set_class(self->title, "doubtful", outcome.caveat != NULL);
  tw_widget_set_class(self->title, "error", outcome.kind == TW_OUTCOME_FAILED);
  tw_widget_set_class(self->title, "warning", outcome.kind == TW_OUTCOME_SLOWER);
  if (outcome.time.amount > 0)
    follow_time(self, outcome);
  else if (is_stale && tw_jobs_is_working(self->pane.jobs))
    dim_limit(self);
  else
    show_limit(self, NULL, is_stale ? _("That result is from before this change") : NULL);
}

static void on_loaded(TwHeadline *self) {
  self->has_result = false;
  update(self);
}

static void on_document_changed(TwHeadline *self) {
  const char *kernel = tw_model_get_document(self->pane.model)->kernel;
  g_autofree char *old = self->kernel;
  self->kernel = g_strdup(kernel);
  self->has_result &= g_strcmp0(old, kernel) == 0;
  update(self);
}

static void clear_estimate(TwHeadline *self) {
  tw_worker_cancel(self->pane.worker);
  g_clear_pointer(&self->estimate, tw_job_unref);
}

static void on_schedule_changed(TwHeadline *self) {
  clear_estimate(self);
  update(self);
}

static void measure_detail(GtkWidget *line, GtkOrientation orientation, int for_size, int *least,
                           int *natural, int *least_baseline, int *baseline) {
  gtk_widget_measure(gtk_widget_get_first_child(line), orientation, -1, least, natural, NULL, NULL);
}

/* The limit is named beside the times where there is room. The words under the bar name it too. */
static void allocate_detail(GtkWidget *line, int width, int height, int baseline) {
  GtkWidget *detail = gtk_widget_get_first_child(line), *limit = gtk_widget_get_last_child(line);
  GtkRequisition first, second;
  gtk_widget_get_preferred_size(detail, NULL, &first);
  gtk_widget_get_preferred_size(limit, NULL, &second);
  gtk_widget_set_child_visible(limit, first.width + second.width <= width);
  gtk_widget_size_allocate(detail, &(GtkAllocation){0, 0, MIN(first.width, width), height}, -1);
  gtk_widget_size_allocate(limit, &(GtkAllocation){first.width, 0, second.width, second.height},
                           -1);
}

static void attach(TwHeadline *self) {
  gtk_widget_set_layout_manager(self->detail_line,
                                gtk_custom_layout_new(NULL, measure_detail, allocate_detail));
  tw_listen(self->pane.model, "loaded", on_loaded, self);
  tw_listen(self->pane.model, "document-changed", on_document_changed, self);
  tw_listen(self->pane.model, "schedule-changed", on_schedule_changed, self);
  tw_listen(self->pane.model, "measurements-changed", update, self);
  tw_listen(self->pane.jobs, "changed", update, self);
}

static void clear(TwHeadline *self) {
  clear_estimate(self);
  g_free(self->kernel);
}

static void tw_headline_class_init(TwHeadlineClass *class) {
  TW_SET_UP_PANE(class, "headline.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwHeadline, title, detail_line, detail, limit, bar, share);
}
