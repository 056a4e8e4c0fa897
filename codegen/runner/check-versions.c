#include "codegen/runner/check-versions.h"

#include "core/language/conditions.h"

/* Returns false if the version has no part in the request. */
static bool fit_request(TwArena *arena, const TwKernel *kernel, TwCheckRequest *request) {
  TwBindings sizes = tw_kernel_complete_sizes(arena, tw_kernel_get_whole(kernel), request->sizes);
  if (tw_kernel_condition_holds(kernel, sizes)) {
    request->sizes = sizes;
    return true;
  }
  request->sizes = (TwBindings){0};
  request->inputs = NULL;
  return !request->only_sizes;
}

TwCheckParts tw_list_check_parts(TwArena *arena, TwVersions versions, const TwRunOptions *options,
                                 const TwCheckRequest *request) {
  bool runs_each = tw_run_options_get_venue(options) != TW_RAN_BY_RUNNER ||
                   tw_versions_list_targets(arena, versions).count == 1;
  TwCheckParts parts = {0};
  for (int i = 0; runs_each && i < versions.count; i++) {
    TwCheckPart part = {&versions.at[i], *options, *request};
    if (options->passes.target)
      part.options.passes.target = versions.at[i].target;
    if (versions.count == 1 || fit_request(arena, versions.at[i].func->kernel, &part.request))
      tw_append(arena, &parts, part);
  }
  if (versions.count == 1)
    return parts;
  TwCheckPart whole = {NULL, *options, *request};
  if (fit_request(arena, versions.at[versions.count - 1].func->kernel, &whole.request) ||
      parts.count == 0)
    tw_append(arena, &parts, whole);
  return parts;
}

TwCheck *tw_check_part(TwVersions versions, const TwCheckPart *part, GCancellable *cancellable,
                       GError **error) {
  const TwVersion *version = part->version;
  TwCheck *check =
      version ? tw_check_func(version->func, version->schedule, &part->options, &part->request,
                              cancellable, error)
              : tw_check_choice(versions, &part->options, &part->request, cancellable, error);
  if (check && versions.count > 1)
    check->summary = tw_arena_printf(check->arena, "%s: %s",
                                     version ? tw_version_describe(check->arena, version)
                                             : _("all versions together"),
                                     check->summary);
  return check;
}
