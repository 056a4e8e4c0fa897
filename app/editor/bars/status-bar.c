#include "app/editor/bars/status-bar.h"

#include "app/editor/model/figures.h"
#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/widgets.h"
#include "core/proof/proof.h"

struct _TwStatusBar {
  GtkBox parent_instance;
  TwModel *model;
  TwJobs *jobs;
  TwWorker *prover;
  GtkWidget *extent_badge;
  GtkWidget *proof_badge;
  GtkLabel *proof_text;
  GtkWidget *proof_popover;
  GtkWidget *check_badge;
  GtkLabel *time, *speed, *peak;
  GtkLabel *activity;
  GtkWidget *stop_button;
  bool has_failed;
};

G_DEFINE_FINAL_TYPE(TwStatusBar, tw_status_bar, GTK_TYPE_BOX)

/* `tone` is "good", "partial", "bad" or NULL. The words say as much as the colour. */
static void set_badge(GtkWidget *badge, const char *text, const char *tone, const char *detail) {
  gtk_button_set_label(GTK_BUTTON(badge), text);
  gtk_widget_set_css_classes(badge, (const char *[]){"badge", tone, NULL});
  tw_widget_set_tooltip(badge, detail);
}

typedef struct {
  TwSetup *setup;
  TwProof *proof;
} Proving;

static void prove(void *data, GCancellable *cancellable, GError **error) {
  Proving *job = data;
  job->proof =
      tw_prove(tw_schedule_get_nest(job->setup->schedule), job->setup->sizes, cancellable, error);
}

static void proving_free(void *data) {
  Proving *job = data;
  g_clear_pointer(&job->proof, tw_proof_free);
  tw_setup_free(job->setup);
  g_free(job);
}

static void on_proved(void *owner, void *data, const GError *error) {
  TwStatusBar *self = owner;
  const TwProof *proof = ((Proving *)data)->proof;
  const char *summary = proof ? proof->summary : error->message;
  gtk_label_set_text(self->proof_text, summary);
  if (proof && proof->outcome == TW_PROOF_ALL_SIZES)
    set_badge(self->proof_badge, _("Proved for all sizes"), "good", NULL);
  else if (proof && proof->outcome == TW_PROOF_REFUTED)
    set_badge(self->proof_badge, _("Counterexample found"), "bad", summary);
  else if (proof && proof->sizes.count > 0)
    set_badge(self->proof_badge, _("Proved at some sizes"), "partial", summary);
  else
    set_badge(self->proof_badge, _("Not proved"), "partial", summary);
}

static void start_proving(TwStatusBar *self) {
  static const TwJobKind proving = {prove, on_proved, proving_free};
  bool has_schedule = tw_model_get_schedule(self->model) != NULL;
  gtk_widget_set_visible(self->proof_badge, has_schedule);
  tw_worker_cancel(self->prover);
  if (!has_schedule)
    return;
  set_badge(self->proof_badge, _("Proving…"), NULL, NULL);
  gtk_label_set_text(self->proof_text, _("Proving…"));
  Proving *job = g_new0(Proving, 1);
  job->setup = tw_setup_new(self->model, NULL);
  tw_worker_start(self->prover, &proving, job);
}

static void show_verdict(TwStatusBar *self) {
  const TwCheck *check = tw_jobs_get_check(self->jobs);
  const GError *error = tw_jobs_get_error(self->jobs);
  GtkWidget *badge = self->check_badge;
  gtk_widget_set_visible(badge, tw_model_get_schedule(self->model) != NULL);
  if (check && !check->passed)
    set_badge(badge, check->failure.tensor ? _("Wrong result") : _("The check failed"), "bad",
              NULL);
  else if (g_error_matches(error, TW_ERROR, TW_ERROR_COMPILER))
    set_badge(badge, _("Could not compile"), "bad", NULL);
  else if (error)
    set_badge(badge, check ? _("Could not time") : _("Could not run"), "bad", NULL);
  else if (check && check->venue == TW_RAN_BY_SIMDE)
    set_badge(badge, _("Matches, emulated"), "partial", check->summary);
  else if (check)
    set_badge(badge, _("Matches the reference"), "good", check->summary);
  else
    set_badge(badge, tw_jobs_get_activity(self->jobs) ? _("Checking…") : _("Not run yet"), NULL,
              NULL);

  bool has_failed = error || (check && !check->passed);
  if (has_failed && !self->has_failed)
    gtk_widget_activate_action(GTK_WIDGET(self), "workspace.show-check", NULL);
  self->has_failed = has_failed;
}

/* The other badges speak of the steps that are applied, which may not be all that are listed. */
static void show_extent(TwStatusBar *self) {
  const TwReplay *replay = tw_model_get_replay(self->model);
  int viewed = tw_model_count_viewed(self->model), refused = 0;
  for (int i = 0; i < viewed; i++)
    refused += replay->steps.at[i].error != NULL;
  g_autoptr(GError) unlisted = NULL;
  g_autofree char *text = NULL;
  if (replay && viewed < replay->steps.count) {
    text = g_strdup_printf(_("Step %d of %d"), viewed, replay->steps.count);
    set_badge(self->extent_badge, text, "partial", _("Show the whole schedule"));
  } else if (refused > 0) {
    text = g_strdup_printf(
        g_dngettext(GETTEXT_PACKAGE, "%d step refused", "%d steps refused", refused), refused);
    set_badge(self->extent_badge, text, "bad",
              _("The proof, the check and the C leave out the steps that are refused."));
  } else if (replay && !tw_document_check_listed(tw_model_get_document(self->model), &unlisted)) {
    set_badge(self->extent_badge, _("Schedule missing"), "bad", unlisted->message);
  }
  gtk_widget_set_visible(self->extent_badge, text || unlisted);
  tw_widget_set_class(self, "incomplete", text || unlisted);
}

static void on_extent_clicked(TwStatusBar *self) {
  tw_model_view_all(self->model);
  gtk_widget_activate_action(GTK_WIDGET(self), "win.focus", "s", "steps");
}

static void show_time(TwStatusBar *self) {
  const TwSchedule *schedule = tw_model_get_schedule(self->model);
  const TwMeasurement *time =
      schedule ? tw_model_find_measurement(self->model, tw_model_count_viewed(self->model)) : NULL;
  const TwRoofline *roofline = tw_jobs_get_roofline(self->jobs);
  g_autofree char *seconds =
      time ? tw_describe_time(time->seconds, time->spread, time->is_busy) : NULL;
  g_autofree char *speed = NULL;
  g_autofree char *peak = NULL;
  if (time && time->gflops > 0) {
    speed = tw_describe_speed(time->gflops);
    if (roofline)
      peak = tw_describe_share_of_peak(schedule, tw_model_get_document(self->model)->threads,
                                       time->gflops, roofline);
  }
  tw_label_show(self->time, seconds);
  tw_widget_set_tooltip(
      self->time,
      time && time->is_busy
          ? _("The machine was busy, so the kernel may be faster than this. The time is not saved, "
              "and is taken again.")
          : _("The best time of one call, and the interquartile range of all"));
  tw_label_show(self->speed, speed);
  tw_label_show(self->peak, peak);
}

static void on_jobs_changed(TwStatusBar *self) {
  const char *activity = tw_jobs_get_activity(self->jobs);
  tw_label_show(self->activity, activity);
  gtk_widget_set_visible(self->stop_button, activity != NULL);
  show_verdict(self);
  show_time(self);
}

static void on_verdict_clicked(TwStatusBar *self) {
  bool is_known = tw_jobs_get_check(self->jobs) || tw_jobs_get_error(self->jobs);
  gtk_widget_activate_action(GTK_WIDGET(self), "workspace.show-check", NULL);
  if (!is_known && !tw_jobs_get_activity(self->jobs))
    gtk_widget_activate_action(GTK_WIDGET(self), "win.run", NULL);
}

GtkWidget *tw_status_bar_new(TwModel *model, TwJobs *jobs) {
  TwStatusBar *self = g_object_new(TW_TYPE_STATUS_BAR, NULL);
  self->model = g_object_ref(model);
  self->jobs = g_object_ref(jobs);
  tw_listen(model, "schedule-changed", start_proving, self);
  tw_listen(model, "document-changed", show_time, self);
  tw_listen(model, "document-changed", show_extent, self);
  tw_listen(model, "measurements-changed", show_time, self);
  tw_listen(jobs, "changed", on_jobs_changed, self);
  return GTK_WIDGET(self);
}

static void tw_status_bar_finalize(GObject *object) {
  TwStatusBar *self = TW_STATUS_BAR(object);
  tw_worker_free(self->prover);
  g_object_unref(self->jobs);
  g_object_unref(self->model);
  G_OBJECT_CLASS(tw_status_bar_parent_class)->finalize(object);
}

static void tw_status_bar_class_init(TwStatusBarClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_status_bar_finalize;
}

static void *add(TwStatusBar *self, void *child, const char *css_class) {
  gtk_widget_add_css_class(child, css_class);
  gtk_widget_set_valign(child, GTK_ALIGN_CENTER);
  gtk_box_append(GTK_BOX(self), child);
  return child;
}

static void tw_status_bar_init(TwStatusBar *self) {
  self->prover = tw_worker_new(self);
  gtk_widget_add_css_class(GTK_WIDGET(self), "status-bar");
  self->extent_badge = add(self, g_object_new(GTK_TYPE_BUTTON, "visible", false, NULL), "badge");
  tw_listen(self->extent_badge, "clicked", on_extent_clicked, self);
  self->proof_text = GTK_LABEL(tw_paragraph_new(NULL, NULL));
  g_object_set(self->proof_text, "max-width-chars", 50, "margin-start", 6, "margin-end", 6, NULL);
  self->proof_popover =
      g_object_new(GTK_TYPE_POPOVER, "child", self->proof_text, "position", GTK_POS_TOP, NULL);
  /* Both are wide enough for their usual words, so that the bar does not jump at each edit. */
  self->proof_badge = g_object_new(GTK_TYPE_BUTTON, "width-request", 160, NULL);
  add(self,
      tw_box_new(GTK_ORIENTATION_HORIZONTAL, NULL, self->proof_badge, self->proof_popover, NULL),
      "proof");
  tw_listen(self->proof_badge, "clicked", gtk_popover_popup, self->proof_popover);
  self->check_badge = add(self, g_object_new(GTK_TYPE_BUTTON, "width-request", 180, NULL), "badge");
  tw_listen(self->check_badge, "clicked", on_verdict_clicked, self);

  self->time = add(self, gtk_label_new(NULL), "figure");
  self->speed = add(self, gtk_label_new(NULL), "figure");
  self->peak = add(self, gtk_label_new(NULL), "figure");
  gtk_box_append(GTK_BOX(self), g_object_new(GTK_TYPE_BOX, "hexpand", true, NULL));
  self->activity =
      add(self, g_object_new(GTK_TYPE_LABEL, "ellipsize", PANGO_ELLIPSIZE_END, NULL), "dim-label");
  self->stop_button = add(self, gtk_button_new_with_label(_("Stop")), "flat");
  g_object_set(self->stop_button, "action-name", "win.stop", "visible", false, NULL);
}
