#include "app/editor/exporter.h"

#include "app/editor/dialogs.h"
#include "app/editor/document-file.h"
#include "app/editor/setup.h"
#include "app/editor/widgets.h"
#include "app/editor/worker.h"
#include "canvas/export.h"
#include "codegen/runner/export.h"
#include "core/base/file.h"
#include "core/document/files.h"

struct TwExporter {
  GtkWidget *window;
  TwModel *model;
  TwWorker *worker;
  const char *format; /* interned */
  char *path;         /* of the last export, which is where the next starts */
};

typedef struct {
  TwSetup *setup; /* its arena holds the rest */
  const char *format;
  const char *path;
  const TwFunc *override;
  bool is_dark;
  TwStrings written;
  TwStrings links;
} Export;

static bool is_c(const char *format) {
  return g_str_equal(format, "c") || g_str_equal(format, "main");
}

static void write_c(Export *job, GError **error) {
  TwSetup *setup = job->setup;
  TwExportRequest request = {job->path, g_str_equal(job->format, "main"), setup->sizes};
  TwExported *exported = tw_export((TwSchedules){.at = &setup->schedule, .count = 1},
                                   &setup->options.passes, &request, error);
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
    TwPicture picture = {setup->schedule, job->override, setup->sizes, .is_dark = job->is_dark};
    g_autoptr(GBytes) bytes = tw_picture_render(&picture, format, error);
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

static void export_free(void *data) {
  tw_setup_free(((Export *)data)->setup);
}

static void start(GtkWidget *window, const char *answer, void *data) {
  static const TwJobKind exporting = {write_export, on_written, export_free};
  TwExporter *self = data;
  TwSetup *setup = tw_setup_new(self->model, NULL);
  Export *job = tw_new(setup->arena, Export);
  *job = (Export){setup, self->format, tw_arena_strdup(setup->arena, self->path),
                  tw_model_get_override(self->model), .is_dark = tw_style_is_dark()};
  if (job->override)
    tw_arena_keep(setup->arena, job->override->arena);
  tw_worker_start(self->worker, &exporting, job);
}

static void add_if_present(GString *names, const char *stem, const char *ending) {
  g_autofree char *path = g_strconcat(stem, ending, NULL);
  g_autofree char *name = g_filename_display_basename(path);
  if (g_file_test(path, G_FILE_TEST_EXISTS))
    g_string_append_printf(names, "%s%s", names->len > 0 ? "\n" : "", name);
}

/* The chooser has asked about the file that was named, but not about those that go with it. */
static void on_chosen(GtkWidget *window, const char *path, void *data) {
  TwExporter *self = data;
  g_autofree char *ending = g_strconcat(".", is_c(self->format) ? "c" : self->format, NULL);
  bool has_ending = g_str_has_suffix(path, ending);
  g_autofree char *stem = g_strndup(path, strlen(path) - (has_ending ? strlen(ending) : 0));
  g_autofree char *last = self->path;
  self->path = g_strconcat(stem, ending, NULL);

  g_autoptr(GString) others = g_string_new(NULL);
  if (!has_ending)
    add_if_present(others, stem, ending);
  if (is_c(self->format) && !g_file_test(self->path, G_FILE_TEST_EXISTS))
    add_if_present(others, stem, ".h");
  if (g_str_equal(self->format, "main") && g_strcmp0(last, self->path) != 0)
    add_if_present(others, stem, "_main.c");
  TwQuestion question = {.heading = _("Replace these files?"),
                         .detail = others->str,
                         .choices = {{"replace", _("_Replace"), ADW_RESPONSE_DESTRUCTIVE}}};
  if (others->len > 0)
    tw_ask(window, question, start, self, NULL);
  else
    start(window, NULL, self);
}

void tw_exporter_ask(TwExporter *self, const char *format) {
  tw_model_flush_source(self->model);
  if (tw_model_get_problem(self->model))
    return;
  const TwDocument *document = tw_model_get_document(self->model);
  self->format = g_intern_string(format);
  const char *suffix = is_c(format) ? "c" : format;
  g_autofree char *name = g_strconcat(document->kernel, ".", suffix, NULL);
  g_autofree char *kind = g_strconcat("*.", suffix, NULL);
  const char *beside = self->path ? self->path : tw_document_get_own_path(document);
  tw_choose_file(self->window, (TwFileQuestion){_("Export"), name, beside, kind, {suffix}},
                 on_chosen, self);
}

TwExporter *tw_exporter_new(GtkWindow *window, TwModel *model) {
  TwExporter *self = g_new0(TwExporter, 1);
  self->window = GTK_WIDGET(window);
  self->model = model;
  self->worker = tw_worker_new(self);
  return self;
}

void tw_exporter_free(TwExporter *self) {
  tw_worker_free(self->worker);
  g_free(self->path);
  g_free(self);
}
