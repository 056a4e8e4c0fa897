/* An export goes through up to three questions: whether C that is less than it seems will do, where
 * to write, and whether files may be lost. The document can change while one is open, so each
 * answer leads back to proceed(), which looks at everything again. */
#include "app/editor/files/exporter.h"

#include "app/editor/files/document-file.h"
#include "app/editor/files/targets-form.h"
#include "app/editor/model/setup.h"
#include "app/editor/model/worker.h"
#include "app/editor/widgets/dialogs.h"
#include "app/editor/widgets/widgets.h"
#include "canvas/scene/export.h"
#include "codegen/runner/export.h"
#include "core/base/file.h"
#include "core/document/files.h"
#include "core/document/overwrite.h"
#include "core/document/versions.h"
#include "core/target/target-list.h"

struct TwExporter {
  GtkWidget *window;
  TwModel *model;
  TwJobs *jobs;
  TwCanvasPane *canvas;
  TwWorker *worker;
  char *path;    /* of this export or the last, which is where the next starts */
  char *targets; /* of the last export for several, likewise */

  const char *format; /* interned */
  bool has_path;
  bool is_path_confirmed; /* the chooser has asked about replacing it */
  char *told_faults;
  char *told_losses;
};

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  const char *format;
  const char *path;
  const TwDocument *document; /* with the steps that are on view */
  TwStrings targets;
  TwPicture picture;
  TwStrings written;
  TwStrings links;
} Export;

static bool is_for_several(const char *format) {
  return g_str_equal(format, "several");
}

static bool is_c(const char *format) {
  return g_str_equal(format, "c") || g_str_equal(format, "main") || is_for_several(format);
}

static TwExportRequest make_request(const char *format, const char *path, TwBindings sizes) {
  return (TwExportRequest){path, g_str_equal(format, "main"), .sizes = sizes};
}

static void write_c(Export *job, GError **error) {
  TwSetup *setup = job->setup;
  TwExportRequest request = make_request(job->format, job->path, setup->sizes);
  TwVersions versions = {0};
  if (!tw_document_build_versions(setup->arena, job->document,
                                  tw_document_get_kernel(job->document), NULL, job->targets,
                                  &versions, error))
    return;
  TwExported *exported = tw_export(versions, &setup->options.passes, &request, error);
  if (!exported)
    return;
  tw_arena_adopt(setup->arena, exported, (GDestroyNotify)tw_exported_free);
  job->written = exported->paths;
  job->links = exported->code->links;
}

static void write_export(void *data, GCancellable *cancellable, GError **error) {
  Export *job = data;
  TwSetup *setup = job->setup;
  TwPictureFormat format;
  tw_append(setup->arena, &job->written, job->path);
  if (is_c(job->format)) {
    write_c(job, error);
  } else if (tw_picture_format_from_name(job->format, &format)) {
    g_autoptr(GBytes) bytes = tw_picture_render(&job->picture, format, error);
    if (bytes)
      tw_file_replace(job->path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
  } else {
    g_autoptr(TwDocument) copy = tw_document_save(setup->document, job->path, error);
  }
}

static char *join_base_names(TwStrings paths) {
  g_autoptr(GString) text = g_string_new(NULL);
  for (int i = 0; i < paths.count; i++) {
    g_autofree char *name = g_filename_display_basename(paths.at[i]);
    g_string_append_printf(text, "%s%s", i > 0 ? ", " : "", name);
  }
  return g_strdup(text->str);
}

static void on_written(void *owner, void *data, const GError *error) {
  TwExporter *self = owner;
  Export *job = data;
  if (error) {
    tw_show_error(self->window, _("Could not export"), error);
    return;
  }
  g_autofree char *written = join_base_names(job->written);
  g_autofree char *links = join_base_names(job->links);
  g_autofree char *text = *links ? g_strdup_printf(_("Exported %s. Link with %s."), written, links)
                                 : g_strdup_printf(_("Exported %s"), written);
  tw_model_tell(self->model, text);
}

static TwStrings list_targets(TwArena *arena, TwExporter *self) {
  return tw_list_targets(arena, tw_model_get_host(self->model),
                         is_for_several(self->format) ? self->targets
                                                      : tw_model_get_target(self->model));
}

/* The chosen schedule is exported as it is shown: up to the step on view, without refused ones. */
static const TwDocument *cut_to_view(TwArena *arena, TwModel *model) {
  const TwDocument *document = tw_model_get_document(model);
  TwListedSteps all = tw_document_get_steps(document), steps = {0};
  for (int i = 0; i < tw_model_count_viewed(model); i++)
    if (!tw_model_get_replay(model)->steps.at[i].error)
      tw_append(arena, &steps, (TwListedStep){.text = all.at[i].text, .is_off = all.at[i].is_off});
  return tw_arena_adopt(arena, tw_document_with_steps(document, steps),
                        (GDestroyNotify)tw_document_unref);
}

static void start(TwExporter *self) {
  static const TwJobKind exporting = {write_export, on_written, .free = tw_job_unref};
  Export *job = tw_job_new(Export, self->model, NULL);
  TwSetup *setup = job->setup;
  *job = (Export){setup,
                  self->format,
                  tw_arena_strdup(setup->arena, self->path),
                  cut_to_view(setup->arena, self->model),
                  list_targets(setup->arena, self),
                  .picture = {setup->schedule, tw_model_get_override(self->model), setup->sizes,
                              .is_dark = tw_style_is_dark()}};
  tw_canvas_view_dress_picture(tw_canvas_pane_get_view(self->canvas), setup->arena, &job->picture);
  job->picture.target = tw_arena_strdup(setup->arena, tw_model_get_target(self->model));
  if (job->picture.func)
    tw_arena_keep(setup->arena, job->picture.func->arena);
  tw_worker_start(self->worker, &exporting, job);
}

static void add_line(GString *lines, const char *line) {
  g_string_append_printf(lines, "%s%s", lines->len > 0 ? "\n" : "", line);
}

/* Frees the error, and returns NULL. */
static GError *add_message(GString *lines, GError *error) {
  if (error)
    add_line(lines, error->message);
  g_clear_error(&error);
  return NULL;
}

static bool is_rewound(TwExporter *self) {
  return tw_model_count_viewed(self->model) < tw_model_get_replay(self->model)->steps.count;
}

static bool exports_chosen(TwArena *arena, TwExporter *self) {
  const TwDocument *document = cut_to_view(arena, self->model);
  TwStrings targets = list_targets(arena, self), names;
  for (int i = 0; i < targets.count; i++)
    if (!tw_document_list_versions(arena, document, document->kernel, NULL, targets.at[i], &names,
                                   NULL) ||
        tw_strings_contain(names, document->schedule))
      return true;
  return false;
}

/* The ways in which the C would not be that of the whole, right schedule. */
static char *list_faults(TwExporter *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  GString *lines = g_string_new(NULL);
  const TwDocument *document = tw_model_get_document(self->model);
  const TwReplay *replay = tw_model_get_replay(self->model);
  int viewed = tw_model_count_viewed(self->model);
  if (is_rewound(self))
    add_line(lines, tw_arena_printf(arena, _("The view stops after step %d of %d."), viewed,
                                    replay->steps.count));
  for (int i = 0; i < viewed; i++)
    if (replay->steps.at[i].error)
      add_line(lines, tw_arena_printf(arena, _("Step %d is refused, and is left out: %s"), i + 1,
                                      replay->steps.at[i].text));
  const TwCheck *check = tw_jobs_get_check(self->jobs);
  if (check && !check->passed)
    add_line(lines, _("This C has failed its check."));
  if (!is_for_several(self->format) && !exports_chosen(arena, self))
    add_line(lines, tw_arena_printf(arena, _("The schedule on view is left out: %s has another."),
                                    tw_document_get_target(document)));
  GError *error = NULL;
  tw_document_check_listed(document, &error);
  error = add_message(lines, error);
  tw_check_bytes_exported(document, &error);
  add_message(lines, error);
  return g_string_free(lines, false);
}

static char *list_losses(TwExporter *self) {
  g_autoptr(TwArena) arena = tw_arena_new();
  GString *lines = g_string_new(NULL);
  const TwDocument *document = tw_model_get_document(self->model);
  TwExportRequest request = make_request(self->format, self->path, (TwBindings){0});
  TwStrings paths = {0};
  GError *error = NULL;
  if (is_c(self->format))
    tw_export_list_paths(arena, &request, &paths, NULL);
  else
    tw_append(arena, &paths, self->path);
  for (int i = 0; i < paths.count; i++) {
    if (i > 0 || !self->is_path_confirmed)
      tw_check_overwrite(document, (TwStrings){0}, paths.at[i], &error);
    else
      tw_check_not_input(document, (TwStrings){0}, paths.at[i], &error);
    error = add_message(lines, error);
  }
  if (g_str_equal(self->format, "tw"))
    tw_check_bytes_saved(document, self->path, &error);
  add_message(lines, error);
  return g_string_free(lines, false);
}

static void proceed(TwExporter *self);

static void on_answered(GtkWidget *window, const char *answer, void *data) {
  TwExporter *self = data;
  if (g_str_equal(answer, "whole"))
    tw_model_view_all(self->model);
  proceed(self);
}

/* False if there is nothing in `lines` that the user has not accepted. Takes over `lines`. */
static bool ask_about(TwExporter *self, char *lines, char **told, TwQuestion question) {
  g_autofree char *before = *told;
  *told = lines;
  if (!*lines || g_strcmp0(lines, before) == 0)
    return false;
  question.detail = lines;
  tw_ask(self->window, question, on_answered, self, NULL);
  return true;
}

static bool ask_about_faults(TwExporter *self) {
  TwQuestion question = {.heading = _("Export this C?"),
                         .choices = {{"anyway", _("Export _Anyway"), ADW_RESPONSE_DESTRUCTIVE}}};
  if (is_rewound(self)) {
    question.heading = _("Export only part of the schedule?");
    question.choices[0] = (TwDialogChoice){"part", _("Export the _Part"), ADW_RESPONSE_DEFAULT};
    question.choices[1] = (TwDialogChoice){"whole", _("Export _All Steps"), ADW_RESPONSE_SUGGESTED};
  }
  return ask_about(self, list_faults(self), &self->told_faults, question);
}

static bool ask_about_losses(TwExporter *self) {
  TwQuestion question = {.heading = _("Replace these files?"),
                         .choices = {{"replace", _("_Replace"), ADW_RESPONSE_DESTRUCTIVE}}};
  return ask_about(self, list_losses(self), &self->told_losses, question);
}

static const char *get_suffix(TwExporter *self) {
  return is_c(self->format) ? "c" : self->format;
}

static void on_chosen(GtkWidget *window, const char *path, void *data) {
  TwExporter *self = data;
  g_autofree char *ending = g_strconcat(".", get_suffix(self), NULL);
  self->has_path = true;
  self->is_path_confirmed = g_str_has_suffix(path, ending);
  g_free(self->path);
  self->path = g_strconcat(path, self->is_path_confirmed ? "" : ending, NULL);
  proceed(self);
}

static void ask_for_path(TwExporter *self) {
  const TwDocument *document = tw_model_get_document(self->model);
  const char *suffix = get_suffix(self);
  g_autofree char *name = g_strconcat(document->kernel, ".", suffix, NULL);
  g_autofree char *kind = g_strconcat("*.", suffix, NULL);
  const char *beside = self->path ? self->path : tw_document_get_own_path(document);
  tw_choose_file(self->window,
                 (TwFileQuestion){_("Export"), name, beside, kind, .suffixes = {suffix}}, on_chosen,
                 self);
}

static void proceed(TwExporter *self) {
  tw_model_catch_up(self->model);
  const GError *problem = tw_model_get_problem(self->model);
  if (problem) {
    tw_show_error(self->window, _("Could not export"), problem);
    return;
  }
  if (is_c(self->format) && ask_about_faults(self))
    return;
  if (!self->has_path)
    ask_for_path(self);
  else if (!ask_about_losses(self))
    start(self);
}

static void on_targets_chosen(GtkWidget *window, const char *targets, void *data) {
  TwExporter *self = data;
  g_free(self->targets);
  self->targets = g_strdup(targets);
  proceed(self);
}

void tw_exporter_ask(TwExporter *self, const char *format) {
  self->format = g_intern_string(format);
  self->has_path = false;
  g_clear_pointer(&self->told_faults, g_free);
  g_clear_pointer(&self->told_losses, g_free);
  if (is_for_several(format))
    tw_ask_for_targets(self->window, self->model, self->targets, on_targets_chosen, self);
  else
    proceed(self);
}

TwExporter *tw_exporter_new(GtkWindow *window, TwModel *model, TwJobs *jobs, TwCanvasPane *canvas) {
  TwExporter *self = g_new0(TwExporter, 1);
  self->window = GTK_WIDGET(window);
  self->model = model;
  self->jobs = jobs;
  self->canvas = canvas;
  self->worker = tw_worker_new(self);
  return self;
}

void tw_exporter_free(TwExporter *self) {
  tw_worker_free(self->worker);
  g_free(self->path);
  g_free(self->targets);
  g_free(self->told_faults);
  g_free(self->told_losses);
  g_free(self);
}
