#include "app/editor/window.h"

#include "app/editor/bars/choice-buttons.h"
#include "app/editor/welcome/welcome.h"
#include "app/editor/widgets/find-bar.h"
#include "app/editor/window-actions.h"
#include "app/editor/workspace.h"

struct _TwWindow {
  AdwApplicationWindow parent_instance;
  GtkWidget *undo_button;
  GtkWidget *redo_button;
  AdwToastOverlay *toasts;
  GtkBox *pages;

  TwModel *model;
  TwJobs *jobs;
  TwDocumentFile *file;
  GtkWidget *workspace;
  GtkWidget *welcome; /* NULL unless it is on view */
  AdwToast *toast;
};

G_DEFINE_FINAL_TYPE(TwWindow, tw_window, ADW_TYPE_APPLICATION_WINDOW)

static void show_title(TwWindow *self) {
  const TwHistory *history = tw_model_get_history(self->model);
  g_autofree char *title = g_strdup("Tilewright");
  if (history) {
    g_autofree char *name = tw_document_get_title(tw_history_get(history));
    bool is_modified = tw_history_is_modified(history);
    g_free(title);
    title = g_strconcat(is_modified ? "• " : "", name, NULL);
  }
  gtk_window_set_title(GTK_WINDOW(self), title);
}

static void show_history(TwWindow *self) {
  const TwHistory *history = tw_model_get_history(self->model);
  const char *undone = tw_history_get_undo_label(history);
  const char *redone = tw_history_get_redo_label(history);
  g_autofree char *undo = undone ? g_strdup_printf(_("Undo: %s"), undone) : NULL;
  g_autofree char *redo = redone ? g_strdup_printf(_("Redo: %s"), redone) : NULL;
  tw_widget_set_tooltip(self->undo_button, undo);
  tw_widget_set_tooltip(self->redo_button, redo);
  show_title(self);
}

static void set_welcome(TwWindow *self, bool is_shown) {
  if (self->welcome)
    gtk_box_remove(self->pages, g_steal_pointer(&self->welcome));
  if (is_shown) {
    self->welcome = g_object_new(tw_welcome_get_type(), NULL);
    tw_attach_panes(self->welcome, self->model, self->jobs);
    gtk_box_append(self->pages, self->welcome);
  }
  gtk_widget_set_visible(self->workspace, !is_shown);
}

static void on_loaded(TwWindow *self) {
  set_welcome(self, false);
  tw_workspace_focus(TW_WORKSPACE(self->workspace),
                     tw_model_get_problem(self->model) ? "kernel" : "canvas");
}

static void toggle_welcome(GSimpleAction *action, GVariant *parameter, void *data) {
  TwWindow *self = data;
  set_welcome(self, !self->welcome || !tw_model_get_document(self->model));
}

/* It takes a window of its own rather than the place of a document. */
static void start_guide(GSimpleAction *action, GVariant *parameter, void *data) {
  TwWindow *self = data;
  if (tw_model_get_document(self->model)) {
    set_welcome(self, false);
    self = tw_window_new(gtk_window_get_application(GTK_WINDOW(self)));
  }
  tw_document_file_open(self->file, NULL);
  tw_workspace_start_guide(TW_WORKSPACE(self->workspace));
  gtk_window_present(GTK_WINDOW(self));
  gtk_widget_activate_action(GTK_WIDGET(self), "win.run", NULL);
}

static void move_focus(GSimpleAction *action, GVariant *part, void *data) {
  tw_workspace_focus(TW_WORKSPACE(TW_WINDOW(data)->workspace), g_variant_get_string(part, NULL));
}

static void find(GSimpleAction *action, GVariant *parameter, void *data) {
  TwWindow *self = data;
  if (self->welcome || tw_start_finding(self->workspace))
    return;
  tw_workspace_focus(TW_WORKSPACE(self->workspace), "kernel");
  tw_start_finding(self->workspace);
}

static void show_message(TwWindow *self, const char *text) {
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  g_autofree char *markup = g_markup_escape_text(valid, -1);
  /* One toast serves for all: libadwaita 1.2 crashes if one is dismissed while it slides in. */
  if (!self->toast)
    self->toast = adw_toast_new("");
  adw_toast_set_title(self->toast, markup);
  adw_toast_overlay_add_toast(self->toasts, g_object_ref(self->toast));
}

static gboolean on_dropped(TwWindow *self, const GValue *value) {
  const char *path = g_file_peek_path(g_value_get_object(value));
  if (path)
    tw_document_file_open(self->file, path);
  return path != NULL;
}

TwWindow *tw_window_new(GtkApplication *application) {
  return g_object_new(TW_TYPE_WINDOW, "application", application, NULL);
}

TwDocumentFile *tw_window_get_file(TwWindow *self) {
  return self->file;
}

static void tw_window_map(GtkWidget *widget) {
  TwWindow *self = TW_WINDOW(widget);
  if (!tw_model_get_document(self->model))
    set_welcome(self, true);
  GTK_WIDGET_CLASS(tw_window_parent_class)->map(widget);
}

static void tw_window_unmap(GtkWidget *widget) {
  TwArrangement arrangement =
      tw_workspace_get_arrangement(TW_WORKSPACE(TW_WINDOW(widget)->workspace));
  gtk_window_get_default_size(GTK_WINDOW(widget), &arrangement.width, &arrangement.height);
  arrangement.is_maximized = gtk_window_is_maximized(GTK_WINDOW(widget));
  tw_arrangement_store(&arrangement);
  GTK_WIDGET_CLASS(tw_window_parent_class)->unmap(widget);
}

static void restore_arrangement(TwWindow *self) {
  TwArrangement arrangement = tw_arrangement_load();
  gtk_window_set_default_size(GTK_WINDOW(self), arrangement.width, arrangement.height);
  if (arrangement.is_maximized)
    gtk_window_maximize(GTK_WINDOW(self));
  tw_workspace_set_arrangement(TW_WORKSPACE(self->workspace), arrangement);
}

static gboolean tw_window_close_request(GtkWindow *window) {
  tw_document_file_close(TW_WINDOW(window)->file);
  return true;
}

static void tw_window_dispose(GObject *object) {
  TwWindow *self = TW_WINDOW(object);
  if (self->model) {
    g_signal_handlers_disconnect_by_data(self->model, self);
    tw_model_get_latest(self->model);
    tw_jobs_cancel(self->jobs);
  }
  g_clear_object(&self->toast);
  g_clear_object(&self->jobs);
  g_clear_object(&self->model);
  G_OBJECT_CLASS(tw_window_parent_class)->dispose(object);
}

static void tw_window_class_init(TwWindowClass *class) {
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
  G_OBJECT_CLASS(class)->dispose = tw_window_dispose;
  widget_class->map = tw_window_map;
  widget_class->unmap = tw_window_unmap;
  GTK_WINDOW_CLASS(class)->close_request = tw_window_close_request;
  g_type_ensure(tw_choice_buttons_get_type());
  g_type_ensure(tw_document_file_get_type());
  g_type_ensure(tw_workspace_get_type());
  gtk_widget_class_set_template_from_resource(widget_class, TW_RESOURCE("window.ui"));
  TW_BIND_CHILDREN(class, TwWindow, undo_button, redo_button, toasts, pages, file, workspace);
}

static void tw_window_init(TwWindow *self) {
  tw_widget_init_template(self);
  self->model = tw_model_new();
  self->jobs = tw_jobs_new(self->model);
  tw_attach_panes(self, self->model, self->jobs);
  tw_workspace_add_actions(TW_WORKSPACE(self->workspace), GTK_WIDGET(self));
  restore_arrangement(self);

  GtkDropTarget *files = gtk_drop_target_new(G_TYPE_FILE, GDK_ACTION_COPY);
  tw_listen(files, "drop", on_dropped, self);
  gtk_widget_add_controller(GTK_WIDGET(self), GTK_EVENT_CONTROLLER(files));

  static const GActionEntry actions[] = {
      {.name = "welcome", .activate = toggle_welcome},
      {.name = "guide", .activate = start_guide},
      {.name = "find", .activate = find},
      {.name = "focus", .activate = move_focus, .parameter_type = "s"},
  };
  g_action_map_add_action_entries(G_ACTION_MAP(self), actions, G_N_ELEMENTS(actions), self);
  tw_add_window_actions(GTK_WINDOW(self), self->model, self->jobs, self->file,
                        tw_workspace_get_canvas(TW_WORKSPACE(self->workspace)));
  tw_listen(self->model, "edited", show_history, self);
  tw_listen(self->model, "loaded", on_loaded, self);
  tw_listen(self->model, "message", show_message, self);
  show_title(self);
}
