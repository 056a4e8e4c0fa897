#include "codegen/runner/export.h"
#include "app/cli/commands.h"
#include "app/cli/destinations.h"
#include "app/cli/output.h"
#include "core/document/overwrite.h"

#include <stdio.h>

static void print_json(const TwExported *exported) {
  const TwCode *code = exported->code;
  json_object *root = json_object_new_object();
  tw_json_set(root, "files", tw_json_strings(exported->paths));
  tw_json_set(root, "links", tw_json_strings(code->links));
  tw_json_set(root, "cflags", tw_json_strings(code->cflags));
  tw_json_set(root, "flags", tw_json_strings(code->flags));
  json_object *kernels = tw_json_add_array(root, "kernels");
  for (int i = 0; i < code->exports.count; i++) {
    const TwExport *export = &code->exports.at[i];
    json_object *entry = tw_json_append_object(kernels);
    tw_json_set(entry, "kernel", tw_json_text(export->func->name));
    tw_json_set(entry, "symbol", tw_json_text(export->symbol));
    tw_json_set(entry, "has_workspace", json_object_new_boolean(export->has_workspace));
    tw_json_set(entry, "is_parallel", json_object_new_boolean(export->is_parallel));
    tw_json_set(entry, "notes", tw_json_strings(tw_list_notes(exported->arena, export)));
    json_object *versions = tw_json_add_array(entry, "versions");
    for (int j = 0; j < export->versions.count; j++)
      tw_json_set_version(tw_json_append_object(versions), &export->versions.at[j]);
  }
  tw_json_print(root);
}

static void print_text(const TwExported *exported) {
  g_autofree char *paths = tw_join_names(exported->paths, G_MAXINT);
  g_autofree char *links = tw_join_names(exported->code->links, G_MAXINT);
  printf(_("Wrote %s.\n"), paths);
  if (exported->code->links.count > 0)
    printf(_("Build it together with %s.\n"), links);
}

static TwStrings list_sources(const TwJob *job) {
  TwStrings sources = {0};
  tw_append(job->arena, &sources, job->document->path);
  for (int i = 0; i < job->document->dependencies.files.count; i++)
    if (job->document->dependencies.files.at[i].kind == TW_DEPENDENCY_READ)
      tw_append(job->arena, &sources, job->document->dependencies.files.at[i].path);
  for (GStrv plugin = job->flags.plugins; *plugin; plugin++)
    tw_append(job->arena, &sources, *plugin);
  return sources;
}

static bool may_export(const TwJob *job, const TwExportRequest *request, GError **error) {
  TwStrings paths = {0};
  GError *loss = NULL;
  tw_check_bytes_exported(job->document, &loss);
  return tw_job_allows_loss(job, loss, error) &&
         tw_export_list_paths(job->arena, request, &paths, error) &&
         tw_job_may_write(job, paths, error);
}

bool tw_command_export(const TwJob *job, GError **error) {
  if (!job->flags.output)
    return tw_fail(
        error, TW_ERROR_INPUT, NULL,
        _("name the C file, as in `-o kernel.c`. `show --view c` prints the C instead."));
  if (!tw_job_has_kernels(job, error))
    return false;
  TwExportRequest request = {job->flags.output, job->flags.with_main, job->sizes,
                             job->flags.depfile, list_sources(job)};
  if (!may_export(job, &request, error))
    return false;
  g_autoptr(TwExported) exported = tw_export(job->versions, &job->options.passes, &request, error);
  if (!exported)
    return false;
  for (int i = 0; i < exported->code->exports.count; i++)
    tw_print_notes(tw_list_notes(job->arena, &exported->code->exports.at[i]));
  (job->flags.json ? print_json : print_text)(exported);
  return true;
}
