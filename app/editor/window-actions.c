#include "app/editor/window-actions.h"

#include "app/editor/compare/compare-pane.h"
#include "app/editor/files/exporter.h"
#include "app/editor/help/help-window.h"
#include "app/editor/model/settings.h"
#include "app/editor/steps/version-form.h"
#include "app/editor/tune/tune-window.h"
#include "app/editor/widgets/consent.h"
#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/shortcuts.h"
#include "app/editor/widgets/widgets.h"
#include "core/document/files.h"
#include "core/document/versions.h"

typedef struct {
  GtkWidget *window;
  TwModel *model;
  TwJobs *jobs;
  TwDocumentFile *file;
  TwExporter *exporter;
} Parts;

static const char parts_key[] = "tw-parts";

static Parts *parts_of(GtkWidget *window) {
  return g_object_get_data(G_OBJECT(window), parts_key);
}

static void parts_free(void *data) {
  tw_exporter_free(((Parts *)data)->exporter);
  g_free(data);
}

static const TwDocument *document_of(Parts *parts) {
  return tw_model_get_latest(parts->model);
}

static void start_new(Parts *parts) {
  tw_document_file_open(parts->file, NULL);
}

static void open_path(Parts *parts, GVariant *path) {
  tw_document_file_open(parts->file, g_variant_get_bytestring(path));
}

static void export(Parts *parts, GVariant *format) {
  tw_exporter_ask(parts->exporter, g_variant_get_string(format, NULL));
}

/* What is being typed into an entry is not in the document yet, and has an undo of its own. */
static void undo(Parts *parts) {
  GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(parts->window));
  if (GTK_IS_TEXT(focus) && gtk_text_get_text_length(GTK_TEXT(focus)) > 0)
    gtk_widget_activate_action(focus, "text.undo", NULL);
  else
    tw_model_undo(parts->model);
}

static void start_running(GtkWidget *window) {
  tw_jobs_run(parts_of(window)->jobs);
}

static void run(Parts *parts) {
  tw_ask_to_run(parts->model, parts->window, start_running);
}

static void show_tuner(GtkWidget *window) {
  tw_show_tune_window(GTK_WINDOW(window), parts_of(window)->model, parts_of(window)->jobs);
}

static void tune(Parts *parts) {
  tw_ask_to_run(parts->model, parts->window, show_tuner);
}

static void compare(Parts *parts) {
  tw_show_comparison(GTK_WINDOW(parts->window), parts->model, parts->jobs);
}

static void toggle_automatic(Parts *parts, GVariant *unused, GSimpleAction *action) {
  g_autoptr(GVariant) state = g_action_get_state(G_ACTION(action));
  bool is_automatic = !g_variant_get_boolean(state);
  g_simple_action_set_state(action, g_variant_new_boolean(is_automatic));
  tw_settings_set("automatic", is_automatic ? "true" : "false");
  tw_jobs_set_automatic(parts->jobs, is_automatic);
}

static void choose_kernel(Parts *parts, GVariant *name) {
  tw_model_edit(parts->model,
                tw_document_with_kernel(document_of(parts), g_variant_get_string(name, NULL)),
                _("Choose kernel"));
}

static void choose_schedule(Parts *parts, GVariant *name) {
  tw_model_edit(parts->model,
                tw_document_visit_schedule(document_of(parts), g_variant_get_string(name, NULL)),
                _("Choose schedule"));
}

typedef enum { NAME_EMPTY, NAME_COPY, NAME_AGAIN } Naming;

/* A copy, and a schedule that is renamed, keep their targets and condition; a new one the targets.
 */
static const char *complete_name(TwArena *arena, const TwDocument *document, Naming naming,
                                 const char *name) {
  TwHeading heading = tw_heading_read(arena, document->schedule);
  heading.name = name;
  if (naming == NAME_EMPTY)
    heading.condition = NULL;
  return tw_is_name(name) ? tw_heading_format(arena, heading) : name;
}

static void on_schedule_named(GtkWidget *window, const char *name, void *data) {
  Naming naming = GPOINTER_TO_INT(data);
  const TwDocument *document = document_of(parts_of(window));
  g_autoptr(TwArena) arena = tw_arena_new();
  name = complete_name(arena, document, naming, name);
  TwListedSteps steps = naming == NAME_COPY ? tw_document_get_steps(document) : (TwListedSteps){0};
  g_autoptr(GError) error = NULL;
  TwDocument *next = naming == NAME_AGAIN
                         ? tw_document_rename_schedule(document, document->schedule, name, &error)
                         : tw_document_add_schedule(document, name, steps, &error);
  if (next)
    tw_model_edit(parts_of(window)->model, next,
                  naming == NAME_AGAIN ? _("Rename schedule") : _("Add schedule"));
  else
    tw_show_error(window, _("Could not use that name"), error);
}

static void ask_for_name(Parts *parts, Naming naming, const char *heading) {
  const TwDocument *document = document_of(parts);
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *own = tw_heading_read(arena, document->schedule).name, *name = own;
  for (int number = 2; naming != NAME_AGAIN; number++) {
    name = tw_arena_printf(arena, "%s%d", naming == NAME_COPY ? own : "schedule", number);
    if (!tw_document_find_schedule(document, document->kernel,
                                   complete_name(arena, document, naming, name)))
      break;
  }
  TwQuestion question = {
      .heading = heading,
      .editable = name,
      .choices = {{"name", naming == NAME_AGAIN ? _("_Rename") : _("_Add"),
                   ADW_RESPONSE_SUGGESTED}},
  };
  tw_ask(parts->window, question, on_schedule_named, GINT_TO_POINTER(naming), NULL);
}

static void new_schedule(Parts *parts) {
  ask_for_name(parts, NAME_EMPTY, _("Name of the new schedule"));
}

static void duplicate_schedule(Parts *parts) {
  ask_for_name(parts, NAME_COPY, _("Name of the copy"));
}

static void rename_schedule(Parts *parts) {
  ask_for_name(parts, NAME_AGAIN, _("New name of the schedule"));
}

static void new_version(Parts *parts) {
  tw_ask_for_version(parts->window, parts->model, true);
}

static void edit_version(Parts *parts) {
  tw_ask_for_version(parts->window, parts->model, false);
}

static void delete_schedule(Parts *parts) {
  const TwDocument *document = document_of(parts);
  tw_model_edit(parts->model, tw_document_remove_schedule(document, document->schedule),
                _("Delete schedule"));
}

static void copy_steps(Parts *parts) {
  const TwDocument *document = document_of(parts);
  TwNamedSchedule schedule = {.kernel = document->kernel,
                              .name = document->schedule,
                              .steps = tw_document_get_steps(document)};
  g_autofree char *text = tw_named_schedule_format(&schedule);
  g_autofree char *valid = g_utf8_make_valid(text, -1);
  gdk_clipboard_set_text(gtk_widget_get_clipboard(parts->window), valid);
  tw_model_tell(parts->model, _("Copied the steps as a schedule block"));
}

typedef enum {
  ALWAYS,
  WITH_DOCUMENT,
  WITH_KERNEL,
  WITH_SCHEDULE,
  WITH_UNDO,
  WITH_REDO
} Precondition;

typedef enum { TO_PARTS, TO_WINDOW, TO_MODEL, TO_JOBS, TO_FILE } Receiver;

/* A handler gets its receiver, the parameter and the action. */
static const struct {
  const char *name;
  GCallback handler;
  Receiver receiver;
  Precondition need;
  const char *parameter_type;
  const char *state;
} actions[] = {
    {"new", G_CALLBACK(start_new), TO_PARTS, ALWAYS, NULL, NULL},
    {"open", G_CALLBACK(tw_document_file_choose), TO_FILE, ALWAYS, NULL, NULL},
    {"open-path", G_CALLBACK(open_path), TO_PARTS, ALWAYS, "ay", NULL},
    {"save", G_CALLBACK(tw_document_file_save), TO_FILE, WITH_DOCUMENT, NULL, NULL},
    {"save-as", G_CALLBACK(tw_document_file_save_as), TO_FILE, WITH_DOCUMENT, NULL, NULL},
    {"export", G_CALLBACK(export), TO_PARTS, WITH_SCHEDULE, "s", NULL},
    {"undo", G_CALLBACK(undo), TO_PARTS, WITH_UNDO, NULL, NULL},
    {"redo", G_CALLBACK(tw_model_redo), TO_MODEL, WITH_REDO, NULL, NULL},
    {"run", G_CALLBACK(run), TO_PARTS, WITH_SCHEDULE, NULL, NULL},
    {"stop", G_CALLBACK(tw_jobs_cancel), TO_JOBS, ALWAYS, NULL, NULL},
    {"tune", G_CALLBACK(tune), TO_PARTS, WITH_SCHEDULE, NULL, NULL},
    {"compare", G_CALLBACK(compare), TO_PARTS, WITH_SCHEDULE, NULL, NULL},
    {"automatic", G_CALLBACK(toggle_automatic), TO_PARTS, ALWAYS, NULL, "true"},
    {"kernel", G_CALLBACK(choose_kernel), TO_PARTS, WITH_KERNEL, "s", "''"},
    {"schedule", G_CALLBACK(choose_schedule), TO_PARTS, WITH_KERNEL, "s", "''"},
    {"new-schedule", G_CALLBACK(new_schedule), TO_PARTS, WITH_KERNEL, NULL, NULL},
    {"duplicate-schedule", G_CALLBACK(duplicate_schedule), TO_PARTS, WITH_KERNEL, NULL, NULL},
    {"rename-schedule", G_CALLBACK(rename_schedule), TO_PARTS, WITH_KERNEL, NULL, NULL},
    {"new-version", G_CALLBACK(new_version), TO_PARTS, WITH_KERNEL, NULL, NULL},
    {"edit-version", G_CALLBACK(edit_version), TO_PARTS, WITH_KERNEL, NULL, NULL},
    {"delete-schedule", G_CALLBACK(delete_schedule), TO_PARTS, WITH_KERNEL, NULL, NULL},
    {"copy-steps", G_CALLBACK(copy_steps), TO_PARTS, WITH_KERNEL, NULL, NULL},
    {"shortcuts", G_CALLBACK(tw_show_shortcuts), TO_WINDOW, ALWAYS, NULL, NULL},
    {"help", G_CALLBACK(tw_show_help), TO_WINDOW, ALWAYS, NULL, NULL},
    {"about", G_CALLBACK(tw_show_about), TO_WINDOW, ALWAYS, NULL, NULL},
};

static GSimpleAction *find_action(GtkWidget *window, const char *name) {
  return G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(window), name));
}

static void update_actions(GtkWidget *window) {
  TwModel *model = parts_of(window)->model;
  const TwHistory *history = tw_model_get_history(model);
  const TwDocument *document = history ? tw_history_get(history) : NULL;
  bool is_met[] = {
      [ALWAYS] = true,
      [WITH_DOCUMENT] = document,
      [WITH_KERNEL] = document && document->kernel,
      /* Text that parses is given the benefit of the doubt until it has been replayed. */
      [WITH_SCHEDULE] = document && tw_document_get_kernel(document) && !document->source_error &&
                        (tw_model_is_pending(model) || tw_model_get_schedule(model)),
      [WITH_UNDO] = tw_model_can_undo(model),
      [WITH_REDO] = history && tw_history_get_redo_label(history),
  };
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++)
    g_simple_action_set_enabled(find_action(window, actions[i].name), is_met[actions[i].need]);
  if (!is_met[WITH_KERNEL])
    return;
  g_simple_action_set_state(find_action(window, "kernel"), g_variant_new_string(document->kernel));
  g_simple_action_set_state(find_action(window, "schedule"),
                            g_variant_new_string(document->schedule));
}

void tw_add_window_actions(GtkWindow *window, TwModel *model, TwJobs *jobs, TwDocumentFile *file,
                           TwCanvasPane *canvas) {
  Parts *parts = g_new(Parts, 1);
  *parts =
      (Parts){GTK_WIDGET(window), model, jobs, file, tw_exporter_new(window, model, jobs, canvas)};
  g_object_set_data_full(G_OBJECT(window), parts_key, parts, parts_free);
  void *receivers[] = {[TO_PARTS] = parts,
                       [TO_WINDOW] = window,
                       [TO_MODEL] = model,
                       [TO_JOBS] = jobs,
                       [TO_FILE] = file};
  for (size_t i = 0; i < G_N_ELEMENTS(actions); i++) {
    GActionEntry entry = {.name = actions[i].name,
                          .parameter_type = actions[i].parameter_type,
                          .state = actions[i].state};
    g_action_map_add_action_entries(G_ACTION_MAP(window), &entry, 1, NULL);
    g_signal_connect_swapped(find_action(parts->window, entry.name), "activate", actions[i].handler,
                             receivers[actions[i].receiver]);
  }

  g_autofree char *automatic = tw_settings_get("automatic", "true");
  bool is_automatic = g_str_equal(automatic, "true");
  g_simple_action_set_state(find_action(parts->window, "automatic"),
                            g_variant_new_boolean(is_automatic));
  tw_jobs_set_automatic(jobs, is_automatic);
  tw_listen(model, "edited", update_actions, window);
  tw_listen(model, "document-changed", update_actions, window);
  update_actions(parts->window);
}
