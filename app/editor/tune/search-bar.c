#include "app/editor/tune/search-bar.h"

#include "app/editor/model/worker.h"
#include "app/editor/widgets/widgets.h"

enum { POLL_MS = 150, MAX_SECONDS = 3600 };

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  const TwSearchKind *kind;
  void *data;
  TwTuneRequest request;
  TwTuneProgress progress;
  void *result;
} RunningSearch;

G_LOCK_DEFINE_STATIC(progress);

struct _TwSearchBar {
  GtkBox parent_instance;
  GtkWidget *owner;
  TwJobs *jobs;
  TwWorker *worker;
  const char *label;
  GtkSpinButton *seconds;
  GtkButton *button;
  GtkProgressBar *bar;
  GtkLabel *status;
  RunningSearch *search; /* the last one */
  guint poll_timer;
};

G_DEFINE_FINAL_TYPE(TwSearchBar, tw_search_bar, GTK_TYPE_BOX)

static void search_unref(void *data) {
  tw_arena_unref(((RunningSearch *)data)->setup->arena);
}

static void note_progress(const TwTuneProgress *now, void *data) {
  G_LOCK(progress);
  ((RunningSearch *)data)->progress = *now;
  G_UNLOCK(progress);
}

static gboolean show_progress(void *data) {
  TwSearchBar *self = data;
  G_LOCK(progress);
  TwTuneProgress now = self->search->progress;
  G_UNLOCK(progress);
  gtk_progress_bar_set_fraction(self->bar, now.fraction);
  g_autofree char *best = tw_format_seconds(now.best_seconds);
  g_autofree char *text = g_strdup_printf(_("Measured: %d. Best so far: %s."), now.measured, best);
  tw_label_show(self->status, now.best_seconds > 0 ? text : _("Preparing…"));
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
  tw_widget_set_class(self->status, "error", false);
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
  set_busy(self, false);
  tw_widget_set_class(self->status, "error", error != NULL);
  tw_label_show(self->status, error ? error->message : NULL);
  search->kind->show(self->owner, search->result);
}

void tw_search_bar_start(TwSearchBar *self, const TwSearchKind *kind, TwSetup *setup, void *data) {
  static const TwJobKind searching = {work, on_done, search_unref};
  kind->show(self->owner, NULL);
  g_clear_pointer(&self->search, search_unref);
  RunningSearch *search = self->search = tw_new(tw_arena_ref(setup->arena), RunningSearch);
  gtk_spin_button_update(self->seconds);
  *search = (RunningSearch){.setup = setup, .kind = kind, .data = data};
  search->request =
      (TwTuneRequest){setup->sizes, gtk_spin_button_get_value(self->seconds), note_progress, search,
                      tw_arena_adopt(setup->arena, g_cancellable_new(), g_object_unref)};
  tw_jobs_cancel(self->jobs);
  tw_worker_start(self->worker, &searching, search);
  set_busy(self, true);
}

static void on_clicked(TwSearchBar *self) {
  if (!tw_worker_is_busy(self->worker)) {
    g_signal_emit_by_name(self, "start");
    return;
  }
  g_cancellable_cancel(self->search->request.stop);
  gtk_widget_set_sensitive(GTK_WIDGET(self->button), false);
}

TwSearchBar *tw_search_bar_new(GtkWidget *owner, TwJobs *jobs, const char *label, int seconds) {
  TwSearchBar *self =
      g_object_new(TW_TYPE_SEARCH_BAR, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 6, NULL);
  self->owner = owner;
  self->jobs = g_object_ref(jobs);
  self->label = label;
  gtk_spin_button_set_value(self->seconds, seconds);
  set_busy(self, false);
  return self;
}

static void tw_search_bar_finalize(GObject *object) {
  TwSearchBar *self = TW_SEARCH_BAR(object);
  g_clear_handle_id(&self->poll_timer, g_source_remove);
  tw_worker_free(self->worker);
  g_clear_pointer(&self->search, search_unref);
  g_object_unref(self->jobs);
  G_OBJECT_CLASS(tw_search_bar_parent_class)->finalize(object);
}

static void tw_search_bar_class_init(TwSearchBarClass *class) {
  G_OBJECT_CLASS(class)->finalize = tw_search_bar_finalize;
  g_signal_new("start", TW_TYPE_SEARCH_BAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
}

static void tw_search_bar_init(TwSearchBar *self) {
  self->worker = tw_worker_new(self);
  self->seconds = GTK_SPIN_BUTTON(gtk_spin_button_new_with_range(1, MAX_SECONDS, 5));
  tw_widget_set_name(self->seconds, _("Seconds to spend"));
  self->bar =
      g_object_new(GTK_TYPE_PROGRESS_BAR, "hexpand", true, "valign", GTK_ALIGN_CENTER, NULL);
  self->button = GTK_BUTTON(gtk_button_new());
  tw_listen(self->button, "clicked", on_clicked, self);
  self->status = GTK_LABEL(tw_paragraph_new(NULL, NULL));
  GtkWidget *row =
      tw_box_new(GTK_ORIENTATION_HORIZONTAL, NULL, gtk_label_new(_("Seconds to spend")),
                 self->seconds, self->bar, self->button, NULL);
  gtk_box_set_spacing(GTK_BOX(row), 12);
  gtk_box_append(GTK_BOX(self), row);
  gtk_box_append(GTK_BOX(self), GTK_WIDGET(self->status));
}
