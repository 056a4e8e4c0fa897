#include "app/editor/steps/next-hint.h"

#include "app/editor/model/figures.h"
#include "app/editor/model/setup.h"
#include "app/editor/model/timeline.h"

/* A pointer that only passes over the button previews nothing. */
enum { REST_MS = 350 };
/* In a window lower than this, a list of more rows than these needs the room of the reason. */
enum { SHORT_WINDOW = 800, FEW_ROWS = 4 };

struct _TwNextHint {
  TwPane pane;
  GtkLabel *title;
  GtkLabel *reason;
  GtkButton *take_button;
  GtkLabel *gain;
  GtkButton *more_button;
  GtkWidget *tune_button;

  guint rest_timer;
  bool is_previewing;
  bool had_focus; /* the button, which loses it while there is no hint to take */
};

TW_DEFINE_PANE(TwNextHint, tw_next_hint)

/* A card that is out of view starts no search. */
static const TwHints *get_hints(TwNextHint *self) {
  return gtk_widget_get_mapped(GTK_WIDGET(self)) ? tw_model_get_hints(self->pane.model) : NULL;
}

static const TwHint *get_hint(TwNextHint *self) {
  const TwHints *hints = get_hints(self);
  return hints && hints->count > 0 ? &hints->at[0] : NULL;
}

static char *describe_gain(TwNextHint *self, const TwHint *hint) {
  TwCandidateTimes times = tw_jobs_get_candidate_times(self->pane.jobs);
  /* Work that moves to a simulator adds ticks, which is no loss. */
  if (hint->kind == TW_HINT_OFF_DEVICE || !self->is_previewing ||
      times.state != TW_CANDIDATE_MEASURED || times.is_busy || times.before == 0 ||
      times.after == 0)
    return tw_describe_expected_gain(hint);
  double gain = times.before / times.after;
  g_autofree char *words = tw_judge_gain(gain) ? tw_describe_gain(gain) : g_strdup(_("no faster"));
  return g_strdup_printf(_("measured: %s"), words);
}

static GdkSurface *get_surface(TwNextHint *self) {
  return gtk_native_get_surface(gtk_widget_get_native(GTK_WIDGET(self)));
}

static bool is_cramped(TwNextHint *self) {
  if (gdk_surface_get_height(get_surface(self)) >= SHORT_WINDOW)
    return false;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwTimeline rows = tw_make_timeline(arena, self->pane.model, self->pane.jobs);
  int count = 0;
  for (int i = 0; i < rows.count; i++)
    count += rows.at[i].span.kind != TW_SPAN_LINE;
  return count > FEW_ROWS;
}

static char *describe_more(int others, bool has_reason) {
  if (others == 0)
    return g_strdup(has_reason ? _("Its steps") : _("Why?"));
  return g_strdup_printf(has_reason ? g_dngettext(GETTEXT_PACKAGE, "Its steps, and %d more hint",
                                                  "Its steps, and %d more hints", others)
                                    : g_dngettext(GETTEXT_PACKAGE, "Why, and %d more hint",
                                                  "Why, and %d more hints", others),
                         others);
}

static void show_details(TwNextHint *self) {
  const TwHint *hint = get_hint(self);
  if (!hint)
    return;
  bool has_reason = !is_cramped(self);
  g_autofree char *reason = tw_explain_hint(hint, self->pane.jobs);
  g_autofree char *gain = describe_gain(self, hint);
  g_autofree char *more = describe_more(get_hints(self)->count - 1, has_reason);
  tw_label_show(self->reason, has_reason ? reason : NULL);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->title), has_reason ? NULL : reason);
  tw_label_show(self->gain, gain);
  tw_label_show(GTK_LABEL(gtk_button_get_child(self->more_button)), more);
  tw_widget_set_name(self->more_button, more);
}

static void show_hint(TwNextHint *self, const TwHint *hint) {
  g_autofree char *name = g_strdup_printf(_("Next hint: %s"), hint->action);
  tw_label_show(self->title, hint->title);
  tw_label_show(GTK_LABEL(gtk_button_get_child(self->take_button)), hint->action);
  tw_widget_set_name(self->take_button, name);
  show_details(self);
  if (self->had_focus && !gtk_root_get_focus(gtk_widget_get_root(GTK_WIDGET(self))))
    gtk_widget_grab_focus(GTK_WIDGET(self->take_button));
  self->had_focus = false;
}

static void show_no_hint(TwNextHint *self, const char *title, const char *reason,
                         bool offers_tuner) {
  tw_label_show(self->title, title);
  tw_label_show(self->reason, reason);
  gtk_widget_set_tooltip_text(GTK_WIDGET(self->title), NULL);
  tw_label_show(self->gain, NULL);
  gtk_widget_set_visible(self->tune_button, offers_tuner);
}

/* During a search the last words stay, dimmed, so that the column does not jump. */
static void update(TwNextHint *self) {
  const TwHints *hints = get_hints(self);
  bool has_hint = hints && hints->count > 0;
  bool is_searching = !hints && tw_model_get_schedule(self->pane.model);
  self->had_focus |= gtk_widget_is_focus(GTK_WIDGET(self->take_button));
  tw_widget_set_class(self, "stale", is_searching);
  gtk_widget_set_sensitive(GTK_WIDGET(self->take_button), has_hint);
  if (is_searching) {
    tw_widget_set_name(self->take_button, _("Looking for a hint…"));
    return;
  }
  gtk_widget_set_visible(GTK_WIDGET(self->take_button), has_hint);
  gtk_widget_set_visible(GTK_WIDGET(self->more_button), has_hint);
  gtk_widget_set_visible(self->tune_button, false);
  if (has_hint)
    show_hint(self, &hints->at[0]);
  else if (hints)
    show_no_hint(self, _("No hint is left"),
                 _("The tuner times many schedules, and may still find a faster one."), true);
  else
    show_no_hint(self, _("Write a kernel"), _("Hints appear once the text has no error."), false);
}

static void on_loaded(TwNextHint *self) {
  show_no_hint(self, _("Looking for a hint…"), NULL, false);
  gtk_widget_set_visible(GTK_WIDGET(self->take_button), false);
  gtk_widget_set_visible(GTK_WIDGET(self->more_button), false);
  update(self);
}

typedef struct {
  TwSetup *setup;
  const char *lines;
  const TwSchedule *schedule; /* after them */
} HintPreview;

static void make_preview(void *data, GCancellable *cancellable, GError **error) {
  HintPreview *job = data;
  TwSchedule *schedule = tw_schedule_apply_text(job->setup->schedule, job->lines, NULL);
  if (!schedule)
    return;
  job->schedule = tw_arena_adopt(job->setup->arena, schedule, (GDestroyNotify)tw_schedule_unref);
  tw_schedule_get_nest(schedule); /* or the window would make it, during a frame */
  tw_schedule_get_dependences(schedule);
}

static void show_preview(void *owner, void *data, const GError *error) {
  TwNextHint *self = owner;
  HintPreview *job = data;
  self->is_previewing = true;
  tw_model_set_preview(self->pane.model, job->schedule, job->lines);
  tw_jobs_measure_candidate(self->pane.jobs, job->schedule);
}

static void on_rest(void *data) {
  static const TwJobKind previewing = {make_preview, show_preview, .free = tw_job_unref};
  TwNextHint *self = data;
  const TwHint *hint = get_hint(self);
  self->rest_timer = 0;
  if (!hint)
    return;
  HintPreview *job = tw_job_new(HintPreview, self->pane.model, NULL);
  job->lines = tw_arena_strdup(job->setup->arena, hint->steps);
  tw_worker_start(self->pane.worker, &previewing, job);
}

static void stop_waiting(TwNextHint *self) {
  g_clear_handle_id(&self->rest_timer, g_source_remove);
  tw_worker_cancel(self->pane.worker);
}

static void end_preview(TwNextHint *self) {
  stop_waiting(self);
  if (!self->is_previewing)
    return;
  self->is_previewing = false;
  tw_model_set_preview(self->pane.model, NULL, NULL);
  tw_jobs_measure_candidate(self->pane.jobs, NULL);
}

static void on_hover(TwNextHint *self, GParamSpec *property, GtkEventControllerMotion *motion) {
  end_preview(self);
  if (gtk_event_controller_motion_contains_pointer(motion) && get_hint(self))
    self->rest_timer = g_timeout_add_once(REST_MS, on_rest, self);
}

/* The model and the jobs have dropped the preview by themselves. */
static void on_schedule_changed(TwNextHint *self) {
  stop_waiting(self);
  self->is_previewing = false;
  update(self);
}

static void take(TwNextHint *self) {
  const TwHint *hint = get_hint(self);
  if (hint)
    tw_model_take_hint(self->pane.model, hint);
}

static void on_realized(TwNextHint *self) {
  tw_listen(get_surface(self), "notify::height", show_details, self);
}

static void attach(TwNextHint *self) {
  tw_listen(self->pane.model, "loaded", on_loaded, self);
  tw_listen(self->pane.model, "schedule-changed", on_schedule_changed, self);
  tw_listen(self->pane.model, "hints-found", update, self);
  tw_listen(self->pane.jobs, "changed", show_details, self);
}

static void tw_next_hint_class_init(TwNextHintClass *class) {
  TW_SET_UP_PANE(class, "next-hint.ui", attach, stop_waiting);
  TW_BIND_CHILDREN(class, TwNextHint, title, reason, take_button, gain, more_button, tune_button);
  TW_BIND_CALLBACKS(class, update, end_preview, on_hover, take, on_realized);
}
