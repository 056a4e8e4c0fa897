#include "app/editor/bars/status-bar.h"

#include "app/editor/model/figures.h"
#include "app/editor/model/setup.h"
#include "core/schedule/device.h"
#include "core/schedule/proving.h"

struct _TwStatusBar {
  TwPane pane;
  GtkWidget *extent_badge;
  GtkWidget *proof_badge;
  GtkLabel *proof_text;
  GtkWidget *proof_popover;
  GtkWidget *check_badge;
  GtkLabel *speed;
  GtkLabel *activity;
  bool has_failed;
  char *touch; /* why the schedule cannot run on its device yet, or NULL */
};

TW_DEFINE_PANE(TwStatusBar, tw_status_bar)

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
      tw_prove_on_target(job->setup->schedule, tw_run_options_get_target(&job->setup->options).name,
                         job->setup->sizes, cancellable, error);
  if (job->proof)
    tw_arena_adopt(job->setup->arena, job->proof, (GDestroyNotify)tw_proof_free);
}

static void on_proved(void *owner, void *data, const GError *error) {
  TwStatusBar *self = owner;
  const TwProof *proof = ((Proving *)data)->proof;
  const char *summary = proof ? proof->summary : error->message;
  gtk_label_set_text(self->proof_text, summary);
  const TwSchedule *schedule = tw_model_get_schedule(self->pane.model);
  bool has_condition = schedule && tw_schedule_get_kernel(schedule)->condition;
  if (proof && proof->outcome == TW_PROOF_ALL_SIZES)
    set_badge(self->proof_badge,
              has_condition ? _("Proved under its condition") : _("Proved for all sizes"), "good",
              NULL);
  else if (proof && proof->outcome == TW_PROOF_REFUTED)
    set_badge(self->proof_badge, _("Counterexample found"), "bad", summary);
  else if (proof && proof->sizes.count > 0)
    set_badge(self->proof_badge, _("Proved at some sizes"), "partial", summary);
  else
    set_badge(self->proof_badge, _("Not proved"), "partial", summary);
}

static void start_proving(TwStatusBar *self) {
  static const TwJobKind proving = {prove, on_proved, tw_job_unref, .gives_way = true};
  bool has_schedule = tw_model_get_schedule(self->pane.model) != NULL;
  gtk_widget_set_visible(self->proof_badge, has_schedule);
  tw_worker_cancel(self->pane.worker);
  if (!has_schedule)
    return;
  set_badge(self->proof_badge, _("Proving…"), NULL, NULL);
  gtk_label_set_text(self->proof_text, _("Proving…"));
  tw_worker_start(self->pane.worker, &proving, tw_job_new(Proving, self->pane.model, NULL));
}

static void show_verdict(TwStatusBar *self) {
  const TwCheck *check = tw_jobs_get_check(self->pane.jobs);
  const GError *error = tw_jobs_get_error(self->pane.jobs);
  GtkWidget *badge = self->check_badge;
  gtk_widget_set_visible(badge, tw_model_get_schedule(self->pane.model) != NULL);
  if (self->touch)
    set_badge(badge, _("Touches device memory"), "bad", self->touch);
  else if (check && !check->passed)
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
    set_badge(badge, tw_jobs_get_activity(self->pane.jobs) ? _("Checking…") : _("Not run yet"),
              NULL, NULL);

  bool has_failed = !self->touch && (error || (check && !check->passed));
  if (has_failed && !self->has_failed)
    gtk_widget_activate_action(GTK_WIDGET(self), "workspace.show-check", NULL);
  self->has_failed = has_failed;
}

static void look_for_touches(TwStatusBar *self) {
  TwModel *model = self->pane.model;
  const TwSchedule *schedule = tw_model_get_schedule(model);
  TwTarget target = tw_host_find_target(tw_model_get_host(model), tw_model_get_target(model));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwDeviceTouches touches =
      schedule ? tw_schedule_list_touches(arena, schedule, &target) : (TwDeviceTouches){0};
  g_free(self->touch);
  self->touch = touches.count > 0 ? g_strdup(touches.at[0].message) : NULL;
  show_verdict(self);
}

/* The other badges speak of the steps that are applied, which may not be all that are listed. */
static void show_extent(TwStatusBar *self) {
  const TwReplay *replay = tw_model_get_replay(self->pane.model);
  int viewed = tw_model_count_viewed(self->pane.model), refused = 0;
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
  } else if (replay &&
             !tw_document_check_listed(tw_model_get_document(self->pane.model), &unlisted)) {
    set_badge(self->extent_badge, _("Schedule missing"), "bad", unlisted->message);
  }
  gtk_widget_set_visible(self->extent_badge, text || unlisted);
  tw_widget_set_class(self, "incomplete", text || unlisted);
}

static void on_extent_clicked(TwStatusBar *self) {
  tw_model_view_all(self->pane.model);
  gtk_widget_activate_action(GTK_WIDGET(self), "win.focus", "s", "steps");
}

/* The headline has the time. This adds the rate of arithmetic, and how steady the calls were. */
static void show_speed(TwStatusBar *self) {
  const TwCheck *check = tw_jobs_get_check(self->pane.jobs);
  bool counts = tw_model_get_schedule(self->pane.model) && (!check || check->passed) &&
                !tw_jobs_get_error(self->pane.jobs);
  const TwMeasurement *time =
      counts ? tw_model_find_measurement(self->pane.model, tw_model_count_viewed(self->pane.model))
             : NULL;
  g_autofree char *speed = time && time->gflops > 0 ? tw_describe_speed(time->gflops) : NULL;
  g_autofree char *text = speed ? tw_qualify_figure(speed, time->spread, time->is_busy) : NULL;
  tw_label_show(self->speed, text);
  tw_widget_set_tooltip(
      self->speed,
      time && time->is_busy
          ? _("The machine was busy, so the kernel may be faster than this. The time is not saved, "
              "and is taken again.")
          : _("The speed of the best call, and the interquartile range of all"));
}

static void on_jobs_changed(TwStatusBar *self) {
  tw_label_show(self->activity, tw_jobs_get_activity(self->pane.jobs));
  show_verdict(self);
  show_speed(self);
}

static void on_proof_clicked(TwStatusBar *self) {
  gtk_popover_popup(GTK_POPOVER(self->proof_popover));
}

static void on_verdict_clicked(TwStatusBar *self) {
  bool is_known = tw_jobs_get_check(self->pane.jobs) || tw_jobs_get_error(self->pane.jobs);
  gtk_widget_activate_action(GTK_WIDGET(self), "workspace.show-check", NULL);
  if (!is_known && !tw_jobs_get_activity(self->pane.jobs))
    gtk_widget_activate_action(GTK_WIDGET(self), "win.run", NULL);
}

static void attach(TwStatusBar *self) {
  tw_listen(self->pane.model, "schedule-changed", start_proving, self);
  tw_listen(self->pane.model, "schedule-changed", look_for_touches, self);
  tw_listen(self->pane.model, "document-changed", show_speed, self);
  tw_listen(self->pane.model, "document-changed", show_extent, self);
  tw_listen(self->pane.model, "measurements-changed", show_speed, self);
  tw_listen(self->pane.jobs, "changed", on_jobs_changed, self);
}

static void clear(TwStatusBar *self) {
  g_clear_pointer(&self->touch, g_free);
}

static void tw_status_bar_class_init(TwStatusBarClass *class) {
  TW_SET_UP_PANE(class, "status-bar.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwStatusBar, extent_badge, proof_badge, proof_popover, proof_text,
                   check_badge);
  TW_BIND_CHILDREN(class, TwStatusBar, speed, activity);
  TW_BIND_CALLBACKS(class, on_extent_clicked, on_proof_clicked, on_verdict_clicked);
}
