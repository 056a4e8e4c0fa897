#include "app/cli/commands.h"
#include "app/cli/destinations.h"
#include "app/cli/memory-view.h"
#include "app/cli/output.h"
#include "app/cli/timeline-view.h"
#include "app/cli/views.h"
#include "canvas/scene/export.h"
#include "codegen/runner/sizes.h"
#include "core/base/file.h"
#include "core/base/seal.h"
#include "core/document/overwrite.h"

#include <stdio.h>
#include <unistd.h>

/* Without --format, the name of the output decides. */
static const char *choose_format(const TwJob *job, GError **error) {
  const char *names[] = {"text", "json", "svg", "png", "pdf", "dot"};
  TwStrings known = {.at = names, .count = G_N_ELEMENTS(names)};
  if (job->flags.format)
    return tw_find_name(_("format"), job->flags.format, known, error) < 0 ? NULL
                                                                          : job->flags.format;
  const char *dot = job->flags.output ? strrchr(job->flags.output, '.') : NULL;
  if (job->flags.json)
    return "json";
  return dot && tw_strings_contain(known, dot + 1) ? dot + 1 : "text";
}

static bool is_file(const char *path) {
  return path && !g_str_equal(path, "-");
}

static bool deliver(const TwJob *job, const char *path, const void *bytes, size_t length,
                    GError **error) {
  if (is_file(path))
    return tw_job_may_write_one(job, path, error) && tw_file_replace(path, bytes, length, error);
  fwrite(bytes, 1, length, stdout);
  return true;
}

/* Under the name of a source file, only a seal lets the next run replace it. */
static bool deliver_text(const TwJob *job, const TwView *view, const char *text, GError **error) {
  const char *path = job->flags.output;
  bool is_c = g_str_equal(view->name, "c") || g_str_equal(view->name, "assembly");
  g_autofree char *sealed = is_file(path) && tw_is_source_name(path)
                                ? tw_seal_append(text, is_c ? TW_COMMENT_C : TW_COMMENT_HASH)
                                : NULL;
  text = sealed ? sealed : text;
  return deliver(job, path, text, strlen(text), error);
}

/* With several kernels, each picture has a file of its own: nest.svg becomes nest-KERNEL.svg. */
static const char *name_picture(const TwJob *job, const char *kernel) {
  const char *path = job->flags.output;
  if (!path || job->schedules.count == 1)
    return path;
  const char *dot = strrchr(path, '.');
  int stem = dot && !strchr(dot, '/') ? (int)(dot - path) : (int)strlen(path);
  return tw_arena_printf(job->arena, "%.*s-%s%s", stem, path, kernel, path + stem);
}

static bool can_deliver_pictures(const TwJob *job, TwPictureFormat format, GError **error) {
  if (job->flags.output || format == TW_PICTURE_DOT)
    return true;
  if (format != TW_PICTURE_SVG && isatty(STDOUT_FILENO))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("a terminal cannot show this format. Name a file with -o."));
  return tw_job_get_only_schedule(job, error) != NULL;
}

static bool is_memory(const TwView *view) {
  return g_str_equal(view->name, "memory");
}

static bool is_timeline(const TwView *view) {
  return g_str_equal(view->name, "timeline");
}

static bool draw(const TwJob *job, const TwView *view, TwPictureFormat format, GError **error) {
  bool is_graph = !view->shows_ir || (format == TW_PICTURE_DOT && !job->flags.view);
  bool is_lowered = job->flags.after || g_str_equal(view->name, "lowered");
  TwFuncs funcs;
  if (!can_deliver_pictures(job, format, error) || !tw_view_list_funcs(job, &funcs, error))
    return false;
  for (int i = 0; i < funcs.count; i++) {
    const TwKernel *kernel = funcs.at[i]->kernel;
    TwPicture picture = {.schedule = tw_job_find_schedule(job, kernel),
                         .func = is_lowered ? funcs.at[i] : NULL,
                         .target = job->options.passes.target,
                         .hide_graph = job->flags.view && !is_graph,
                         .hide_nest = is_graph,
                         .is_explicit = g_str_equal(view->name, "explicit"),
                         .is_dark = job->flags.is_dark};
    if (!tw_choose_sizes(job->arena, kernel, funcs.at[i], job->sizes, &picture.sizes, error))
      return false;
    g_autoptr(GBytes) bytes =
        is_memory(view)     ? tw_draw_memory_view(job, picture.schedule, format, error)
        : is_timeline(view) ? tw_draw_timeline_view(job, picture.schedule, format, error)
                            : tw_picture_render(&picture, format, error);
    const char *path = name_picture(job, kernel->name);
    if (!bytes ||
        !deliver(job, path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error))
      return false;
    if (path != job->flags.output)
      printf(_("Wrote %s.\n"), path);
  }
  return true;
}

bool tw_command_show(const TwJob *job, GError **error) {
  const TwView *view = tw_find_view(job, error);
  const char *format = view ? choose_format(job, error) : NULL;
  if (!format || !tw_job_has_kernels(job, error))
    return false;
  if (job->flags.after && !view->shows_ir)
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("--after goes with the views loops, explicit and lowered, not with %s."),
                   view->name);
  if ((job->flags.loop || (job->flags.at && !is_timeline(view)) || job->flags.frames) &&
      !is_memory(view))
    return tw_fail(error, TW_ERROR_INPUT, NULL,
                   _("--loop, --at and --frames go with the view memory, not with %s."),
                   view->name);
  TwPictureFormat picture_format;
  if (tw_picture_format_from_name(format, &picture_format))
    return view->has_picture ? draw(job, view, picture_format, error)
                             : tw_fail(error, TW_ERROR_INPUT, NULL,
                                       _("the view %s is text or json, and cannot be drawn as %s."),
                                       view->name, format);

  g_autoptr(GString) text = g_string_new(NULL);
  json_object *root = tw_json_new(job->arena);
  tw_json_set(root, "view", tw_json_text(view->name));
  if (!view->write(job, text, root, error))
    return false;
  if (!g_str_equal(format, "json"))
    return deliver_text(job, view, text->str, error);
  g_autofree char *json = tw_json_format(json_object_get(root));
  return deliver(job, job->flags.output, json, strlen(json), error);
}
