#include "app/editor/tune/search-bar.h"

enum { POLL_MS = 150 };

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  const TwSearchKind *kind;
  void *data;
  TwTuneRequest request;
  TwTuneProgress progress;
  TwArena *trial_arena; /* these three are under the lock */
  TwTuneTrials trials;
  void *result;
} RunningSearch;

G_LOCK_DEFINE_STATIC(progress);

struct _TwSearchBar {
  TwPane pane;
  GtkWidget *owner;
  const char *label;
  GtkSpinButton *seconds;
  GtkButton *button;
  GtkProgressBar *bar;
  GtkLabel *count;
  GtkLabel *status;
  RunningSearch *search; /* the last one */
  int shown_trials;
  guint poll_timer;
};

TW_DEFINE_PANE(TwSearchBar, tw_search_bar)

static void note_progress(const TwTuneProgress *now, void *data) {
  RunningSearch *search = data;
  G_LOCK(progress);
  search->progress = *now;
  if (now->trial) {
    TwTuneTrial trial = *now->trial;
    trial.steps = trial.steps ? tw_arena_strdup(search->trial_arena, trial.steps) : NULL;
    trial.refusal = trial.refusal ? tw_arena_strdup(search->trial_arena, trial.refusal) : NULL;
    tw_append(search->trial_arena, &search->trials, trial);
  }
  G_UNLOCK(progress);
}

static gboolean show_progress(void *data) {
  TwSearchBar *self = data;
  G_LOCK(progress);
  TwTuneProgress now = self->search->progress;
  TwTuneTrials trials = self->search->trials; /* A list that grows leaves its old items in place. */
  G_UNLOCK(progress);
  if (trials.count > self->shown_trials)
    self->search->kind->follow(self->owner, trials);
  self->shown_trials = trials.count;
  gtk_progress_bar_set_fraction(self->bar, now.fraction);
  g_autofree char *text = g_strdup_printf(_("Schedules timed: %d."), now.measured);
  tw_label_show(self->count, now.measured > 0 ? text : _("Preparing…"));
  return G_SOURCE_CONTINUE;
}

static void set_busy(TwSearchBar *self, bool is_busy) {
  g_clear_handle_id(&self->poll_timer, g_source_remove);
  if (is_busy)
    self->poll_timer = g_timeout_add(POLL_MS, show_progress, self);
  gtk_button_set_label(self->button, is_busy ? _("Stop Searching") : self->label);
  gtk_widget_set_sensitive(GTK_WIDGET(self->button), true);
  tw_widget_set_class(self->button, "suggested-action", !is_busy && !self->search);
  gtk_widget_set_opacity(GTK_WIDGET(self->bar), is_busy);
  gtk_progress_bar_set_fraction(self->bar, 0);
  tw_label_show(self->count, NULL);
  tw_label_show(self->status, NULL);
}

static void work(void *data, GCancellable *cancellable, GError **error) {
  RunningSearch *search = data;
  search->result =
      search->kind->search(search->setup, search->data, &search->request, cancellable, error);
}

static void on_done(void *owner, void *data, const GError *error) {
  TwSearchBar *self = owner;
  RunningSearch *search = data;
  show_progress(self);
  set_busy(self, false);
  tw_label_show(self->status, error ? error->message : NULL);
  search->kind->show(self->owner, search->result);
}

void tw_search_bar_start(TwSearchBar *self, const TwSearchKind *kind, TwSetup *setup, void *data) {
  static const TwJobKind searching = {work, on_done, .free = tw_job_unref};
  kind->follow(self->owner, (TwTuneTrials){0});
  self->shown_trials = 0;
  g_clear_pointer(&self->search, tw_job_unref);
  RunningSearch *search = self->search = tw_new(tw_arena_ref(setup->arena), RunningSearch);
  gtk_spin_button_update(self->seconds);
  *search = (RunningSearch){.setup = setup, .kind = kind, .data = data};
  search->trial_arena =
      tw_arena_adopt(setup->arena, tw_arena_new(), (GDestroyNotify)tw_arena_unref);
  search->request =
      (TwTuneRequest){setup->sizes, gtk_spin_button_get_value(self->seconds), note_progress, search,
                      tw_arena_adopt(setup->arena, g_cancellable_new(), g_object_unref)};
  tw_jobs_cancel(self->pane.jobs);
  tw_worker_start(self->pane.worker, &searching, search);
  set_busy(self, true);
}

double tw_search_bar_get_seconds(TwSearchBar *self) {
  return self->poll_timer ? self->search->request.seconds : 0;
}

static void on_clicked(TwSearchBar *self) {
  if (!tw_worker_is_busy(self->pane.worker)) {
    g_signal_emit_by_name(self, "start");
    return;
  }
  g_cancellable_cancel(self->search->request.stop);
  gtk_widget_set_sensitive(GTK_WIDGET(self->button), false);
}

void tw_search_bar_set_up(TwSearchBar *self, void *owner, const char *label, int seconds) {
  self->owner = owner;
  self->label = label;
  gtk_spin_button_set_value(self->seconds, seconds);
  set_busy(self, false);
}

static void clear(TwSearchBar *self) {
  g_clear_handle_id(&self->poll_timer, g_source_remove);
  g_clear_pointer(&self->search, tw_job_unref);
}

static void tw_search_bar_class_init(TwSearchBarClass *class) {
  TW_SET_UP_PANE(class, "search-bar.ui", NULL, clear);
  TW_BIND_CHILDREN(class, TwSearchBar, seconds, bar, button, count, status);
  TW_BIND_CALLBACKS(class, on_clicked);
  g_signal_new("start", G_TYPE_FROM_CLASS(class), G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
}
