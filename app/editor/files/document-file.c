#include "app/editor/files/document-file.h"

#include "app/editor/model/data-files.h"
#include "app/editor/model/settings.h"
#include "app/editor/widgets/dialogs.h"
#include "core/document/consent.h"
#include "core/document/files.h"
#include "core/document/overwrite.h"

enum { BACKUP_DELAY_MS = 400, DISK_PERIOD_MS = 400 };

static const char new_kernel[] = "kernel matmul(A: f32[M, K], B: f32[K, N]) -> C {\n"
                                 "  sample M = 256, N = 256, K = 256\n"
                                 "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                                 "}\n";

typedef void (*Sequel)(TwDocumentFile *self);

typedef struct {
  char *path;
  TwDocument *document;
  TwReplay *replay; /* or NULL */
} Arrival;

struct _TwDocumentFile {
  TwPane pane;
  GtkLabel *notice;
  GtkWidget *reload_button;

  TwDocument *saved; /* what the file held when it was last read or written, or NULL */
  TwFileStamp stamp; /* of that file, at the last look */
  guint disk_timer;
  TwRecovery *recovery;
  guint backup_timer;
  bool has_backup_failed;

  Sequel sequel;    /* what to do once the unsaved changes are dealt with, or NULL */
  Arrival *arrival; /* what is to replace this document */
};

TW_DEFINE_PANE(TwDocumentFile, tw_document_file)

const char *tw_document_get_own_path(const TwDocument *document) {
  return document && document->path && !tw_is_example(document->path) ? document->path : NULL;
}

char *tw_document_get_title(const TwDocument *document) {
  return document->path ? g_filename_display_basename(document->path) : g_strdup(_("Untitled"));
}

static void show_notice(TwDocumentFile *self, const char *text, bool can_reload) {
  tw_label_show(self->notice, text);
  gtk_widget_set_visible(self->reload_button, can_reload);
  gtk_widget_set_visible(GTK_WIDGET(self), text != NULL);
}

static void hide_notice(TwDocumentFile *self) {
  show_notice(self, NULL, false);
}

static void back_up(void *data) {
  TwDocumentFile *self = data;
  self->backup_timer = 0;
  g_autoptr(TwDocument) work = tw_model_copy_unsaved_work(self->pane.model);
  if (!work) {
    tw_recovery_clear(self->recovery);
    return;
  }
  g_autoptr(GError) error = NULL;
  bool is_stored = tw_recovery_store(self->recovery, work, self->saved, &error);
  if (!is_stored && !self->has_backup_failed) {
    g_autofree char *text =
        g_strdup_printf(_("Unsaved work would not outlive a crash: %s"), error->message);
    show_notice(self, text, false);
  }
  self->has_backup_failed = !is_stored;
}

static void on_edited(TwDocumentFile *self) {
  if (!self->backup_timer)
    self->backup_timer = g_timeout_add_once(BACKUP_DELAY_MS, back_up, self);
}

static void look_at_own_file(TwDocumentFile *self) {
  TwFileStamp before = self->stamp;
  self->stamp = tw_file_stamp(self->saved->path);
  if (tw_file_stamp_equal(before, self->stamp) || !tw_document_changed_on_disk(self->saved))
    return;
  bool exists = g_file_test(self->saved->path, G_FILE_TEST_EXISTS);
  show_notice(self,
              exists ? _("The file has changed on disk.")
                     : _("The file has been moved or deleted. Save to keep this document."),
              exists);
}

/* Unlike a GFileMonitor, this sees through symbolic links, replaced folders and network mounts. */
static gboolean look_at_disk(void *data) {
  TwDocumentFile *self = data;
  if (self->saved)
    look_at_own_file(self);
  tw_model_notice_files(self->pane.model);
  return G_SOURCE_CONTINUE;
}

static void follow_file(TwDocumentFile *self, const TwDocument *saved) {
  g_clear_pointer(&self->saved, tw_document_unref);
  hide_notice(self);
  if (!tw_document_get_own_path(saved))
    return;
  self->saved = tw_document_ref(saved);
  self->stamp = tw_file_stamp(saved->path);
  tw_settings_add_recent_file(saved->path);
}

static void go_on(TwDocumentFile *self) {
  Sequel sequel = self->sequel;
  self->sequel = NULL;
  if (sequel)
    sequel(self);
}

static bool needs_project(const TwDocument *document) {
  return document->target || document->compiler || document->threads > 0 ||
         document->sizes.count > 0 || document->inputs.count > 0;
}

static void write_file(GtkWidget *widget, const char *answer, void *path) {
  TwDocumentFile *self = TW_DOCUMENT_FILE(widget);
  const TwDocument *document = tw_model_get_latest(self->pane.model);
  g_auto(GStrv) pending = tw_consent_list_pending(document, tw_model_get_origin(self->pane.model));
  g_autoptr(GError) error = NULL;
  g_autoptr(TwDocument) saved = tw_document_save(document, path, &error);
  if (!saved) {
    tw_show_error(widget, _("Could not save"), error);
    return;
  }
  /* C text that the user typed is not asked about when they open it again. */
  if (!pending[0] && !saved->source_error)
    tw_consent_keep_typing(saved);
  tw_model_mark_saved(self->pane.model, saved);
  tw_recovery_clear(self->recovery);
  follow_file(self, saved);
  if (g_str_has_suffix(saved->path, ".tw") && needs_project(saved))
    tw_model_tell(self->pane.model,
                  _("Saved. To keep the sizes, target and inputs, save as .twproj."));
  go_on(self);
}

static void save_at(GtkWidget *widget, const char *path, void *unused) {
  g_autofree char *copy = g_strdup(path);
  g_autoptr(GError) loss = NULL;
  if (tw_check_bytes_saved(tw_model_get_latest(TW_PANE(widget)->model), path, &loss)) {
    write_file(widget, NULL, copy);
    return;
  }
  TwQuestion question = {
      .heading = _("Replace the text that is not UTF-8?"),
      .body = loss->message,
      .choices = {{"replace", _("_Replace"), ADW_RESPONSE_DESTRUCTIVE}},
  };
  tw_ask(widget, question, write_file, g_steal_pointer(&copy), g_free);
}

static void choose_place(TwDocumentFile *self) {
  const TwDocument *document = tw_model_get_latest(self->pane.model);
  const char *path = tw_document_get_own_path(document);
  g_autofree char *stem = path ? tw_document_get_title(document)
                               : g_strdup(document->kernel ? document->kernel : "kernel");
  char *dot = strrchr(stem, '.');
  if (dot)
    *dot = 0;
  g_autofree char *name = g_strconcat(stem, ".twproj", NULL);
  TwFileQuestion question = {_("Save As"), name, path, _("Projects and kernels"),
                             .suffixes = {"twproj", "tw"}};
  tw_choose_file(GTK_WIDGET(self), question, save_at, NULL);
}

static void on_conflict_answered(GtkWidget *widget, const char *answer, void *unused) {
  TwDocumentFile *self = TW_DOCUMENT_FILE(widget);
  if (g_str_equal(answer, "elsewhere"))
    choose_place(self);
  else
    save_at(widget, tw_model_get_latest(self->pane.model)->path, NULL);
}

static void save(TwDocumentFile *self) {
  const char *path = tw_document_get_own_path(tw_model_get_latest(self->pane.model));
  if (!path) {
    choose_place(self);
  } else if (g_file_test(path, G_FILE_TEST_EXISTS) &&
             (!self->saved || tw_document_changed_on_disk(self->saved))) {
    TwQuestion question = {
        .heading = _("Replace the file on disk?"),
        .body = _("Another program has changed it. Saving here discards those changes."),
        .choices = {{"replace", _("_Replace"), ADW_RESPONSE_DESTRUCTIVE},
                    {"elsewhere", _("Save _As…"), ADW_RESPONSE_SUGGESTED}},
    };
    tw_ask(GTK_WIDGET(self), question, on_conflict_answered, NULL, NULL);
  } else {
    save_at(GTK_WIDGET(self), path, NULL);
  }
}

void tw_document_file_save(TwDocumentFile *self) {
  self->sequel = NULL;
  save(self);
}

void tw_document_file_save_as(TwDocumentFile *self) {
  self->sequel = NULL;
  choose_place(self);
}

static void on_leaving_answered(GtkWidget *widget, const char *answer, void *unused) {
  if (g_str_equal(answer, "save"))
    save(TW_DOCUMENT_FILE(widget));
  else
    go_on(TW_DOCUMENT_FILE(widget));
}

static void leave(TwDocumentFile *self, Sequel sequel) {
  self->sequel = sequel;
  if (!tw_model_get_latest(self->pane.model) ||
      !tw_history_is_modified(tw_model_get_history(self->pane.model))) {
    go_on(self);
    return;
  }
  g_autofree char *title = tw_document_get_title(tw_model_get_latest(self->pane.model));
  g_autofree char *body = g_strdup_printf(_("“%s” has changes that are not saved."), title);
  TwQuestion question = {
      .heading = _("Save the changes?"),
      .body = body,
      .choices = {{"discard", _("_Discard"), ADW_RESPONSE_DESTRUCTIVE},
                  {"save", _("_Save"), ADW_RESPONSE_SUGGESTED}},
  };
  tw_ask(GTK_WIDGET(self), question, on_leaving_answered, NULL, NULL);
}

static void arrival_clear(void *data) {
  Arrival *arrival = data;
  g_free(arrival->path);
  g_clear_pointer(&arrival->document, tw_document_unref);
  g_clear_pointer(&arrival->replay, tw_replay_unref);
}

static void arrival_unref(void *arrival) {
  g_rc_box_release_full(arrival, arrival_clear);
}

static void load_arrival(TwDocumentFile *self) {
  g_autoptr(TwDocument) document = tw_document_ref(self->arrival->document);
  /* The answer to the question may have been to save over that very file. */
  if (document->path && tw_document_changed_on_disk(document) && self->saved &&
      g_str_equal(self->saved->path, document->path)) {
    tw_document_unref(document);
    document = tw_document_ref(self->saved);
  }
  tw_recovery_clear(self->recovery);
  tw_model_load(self->pane.model, document, self->arrival->replay, true);
  g_clear_pointer(&self->arrival, arrival_unref);
  follow_file(self, document);
}

static void read_arrival(void *data, GCancellable *cancellable, GError **error) {
  Arrival *job = data;
  job->document =
      job->path ? tw_document_open(job->path, error) : tw_document_new(new_kernel, NULL);
  if (job->document)
    job->replay = tw_document_replay_part(job->document, G_MAXINT, NULL, cancellable, NULL);
}

static void on_arrived(void *owner, void *data, const GError *error) {
  TwDocumentFile *self = owner;
  if (!error) {
    g_clear_pointer(&self->arrival, arrival_unref);
    self->arrival = g_rc_box_acquire(data);
    leave(self, load_arrival);
    return;
  }
  g_autofree char *name = g_filename_display_basename(((Arrival *)data)->path);
  g_autofree char *heading = g_strdup_printf(_("Could not open “%s”"), name);
  gtk_window_present(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))));
  tw_show_error(GTK_WIDGET(self), heading, error);
}

void tw_document_file_open(TwDocumentFile *self, const char *path) {
  static const TwJobKind opening = {read_arrival, on_arrived, .free = arrival_unref};
  Arrival *job = g_rc_box_new0(Arrival);
  job->path = g_strdup(path);
  tw_worker_start(self->pane.worker, &opening, job);
  /* A window that is not on view yet would first show the welcome page. */
  if (!path || !gtk_widget_get_mapped(GTK_WIDGET(gtk_widget_get_root(GTK_WIDGET(self)))))
    tw_worker_finish(self->pane.worker);
}

static void on_file_chosen(GtkWidget *widget, const char *path, void *unused) {
  tw_document_file_open(TW_DOCUMENT_FILE(widget), path);
}

void tw_document_file_choose(TwDocumentFile *self) {
  const char *beside = tw_document_get_own_path(tw_model_get_latest(self->pane.model));
  g_autofree char *examples = tw_find_examples_folder();
  TwFileQuestion question = {_("Open"),        NULL,    beside, _("Projects and kernels"),
                             {"twproj", "tw"}, examples};
  tw_choose_file(GTK_WIDGET(self), question, on_file_chosen, NULL);
}

static void reload(TwDocumentFile *self) {
  g_autofree char *path = g_strdup(tw_model_get_latest(self->pane.model)->path);
  tw_document_file_open(self, path);
}

static void close_window(TwDocumentFile *self) {
  tw_recovery_clear(self->recovery);
  g_clear_pointer(&self->recovery, tw_recovery_free);
  gtk_window_destroy(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))));
}

void tw_document_file_close(TwDocumentFile *self) {
  leave(self, close_window);
}

void tw_document_file_recover(TwDocumentFile *self, TwRecovery *slot, const TwDocument *document) {
  tw_recovery_free(self->recovery);
  self->recovery = slot;
  tw_model_load(self->pane.model, document, NULL, false);
  follow_file(self, document);
  bool exists = self->saved && g_file_test(document->path, G_FILE_TEST_EXISTS);
  show_notice(self,
              exists && tw_document_changed_on_disk(document)
                  ? _("This work was recovered after a crash. The file has changed on disk since.")
                  : _("This work was recovered after a crash. It is not saved yet."),
              exists);
}

/* A window that goes without having asked leaves its work to be recovered. */
static void tw_document_file_unroot(GtkWidget *widget) {
  TwDocumentFile *self = TW_DOCUMENT_FILE(widget);
  g_signal_handlers_disconnect_by_data(self->pane.model, self);
  g_clear_handle_id(&self->backup_timer, g_source_remove);
  g_clear_handle_id(&self->disk_timer, g_source_remove);
  tw_worker_cancel(self->pane.worker);
  if (self->recovery)
    back_up(self);
  GTK_WIDGET_CLASS(tw_document_file_parent_class)->unroot(widget);
}

static void attach(TwDocumentFile *self) {
  self->recovery = tw_recovery_new();
  self->disk_timer = g_timeout_add(DISK_PERIOD_MS, look_at_disk, self);
  tw_listen(self->pane.model, "edited", on_edited, self);
}

static void clear(TwDocumentFile *self) {
  g_clear_pointer(&self->recovery, tw_recovery_free);
  g_clear_pointer(&self->saved, tw_document_unref);
  g_clear_pointer(&self->arrival, arrival_unref);
}

static void tw_document_file_class_init(TwDocumentFileClass *class) {
  TW_SET_UP_PANE(class, "document-file.ui", attach, clear);
  TW_BIND_CHILDREN(class, TwDocumentFile, notice, reload_button);
  TW_BIND_CALLBACKS(class, reload, hide_notice);
  GTK_WIDGET_CLASS(class)->unroot = tw_document_file_unroot;
}
