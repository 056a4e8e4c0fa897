#include "app/cli/memory-view.h"

#include "app/cli/output.h"
#include "canvas/scene/memory-export.h"
#include "codegen/runner/sizes.h"
#include "core/insight/playback-words.h"

typedef struct {
  const TwPlayback *playback;
  double fraction;
  TwCacheUse use;
} MemoryRequest;

static bool find_loop(const TwJob *job, const TwSchedule *schedule, TwPlace *place,
                      GError **error) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  TwStrings names = {0};
  TW_LIST(TwPlace) places = {0};
  for (const TwStageInfo *stage = stages.at; stage < stages.at + stages.count; stage++) {
    for (int i = 0; !stage->is_inlined && i < stage->loops.count; i++) {
      tw_append(job->arena, &places, (TwPlace){stage->name, stage->loops.at[i].name});
      tw_append(job->arena, &names, tw_place_format(job->arena, places.at[places.count - 1]));
    }
  }
  int index = tw_find_name(_("loop"), job->flags.loop, names, error);
  if (index >= 0)
    *place = places.at[index];
  return index >= 0;
}

static bool read_request(const TwJob *job, const TwSchedule *schedule, MemoryRequest *request,
                         GError **error) {
  TwPlace place = {0};
  TwBindings sizes;
  if ((job->flags.loop && !find_loop(job, schedule, &place, error)) ||
      (job->flags.at && !tw_parse_percent(job->flags.at, &request->fraction, error)) ||
      !tw_choose_sizes(job->arena, tw_schedule_get_kernel(schedule), tw_schedule_get_func(schedule),
                       job->sizes, &sizes, error))
    return false;
  TwMachine machine =
      tw_machine_from_host(tw_run_options_get_host(&job->options), job->options.passes.target);
  machine.cores = tw_run_options_get_threads(&job->options);
  request->playback = tw_job_adopt(
      job, tw_playback_new(schedule, sizes, &machine, place.stage, place.loop), tw_playback_unref);
  if (!job->flags.at)
    request->fraction = tw_playback_find_typical(request->playback);
  return tw_simulate_caches(request->playback->insight, &machine, NULL, &request->use);
}

static void write_tensors(TwArena *arena, const TwMoment *moment, GString *text,
                          json_object *items) {
  for (int i = 0; i < moment->tensors.count; i++) {
    const TwTensorMoment *tensor = &moment->tensors.at[i];
    json_object *item = tw_json_append_object(items);
    tw_json_set(item, "name", tw_json_text(tensor->tensor->buffer->name));
    tw_json_set(item, "region", tw_json_text(tw_describe_region(arena, tensor)));
    tw_json_set(item, "role", tw_json_text(tw_describe_role(arena, moment, i)));
    tw_json_set(item, "elements", tw_json_number(tensor->elements));
    tw_json_set(item, "lines", tw_json_number(tensor->lines));
    tw_json_set(item, "computed_again", tw_json_number(tensor->computed_again));
    g_string_append_printf(text, "  %s\n", tw_describe_tensor(arena, moment, i));
  }
}

static void write_shares(const MemoryRequest *request, GString *text, json_object *shares) {
  static const char *const keys[TW_MEMORY_LEVELS] = {"L1", "L2", "L3", "memory"};
  bool reads = request->use.reads > 0;
  g_string_append(text, reads ? _("Reads of the whole run, by a model of the caches:\n")
                              : _("The run reads nothing.\n"));
  for (int level = 0; level < TW_MEMORY_LEVELS; level++) {
    const char *name = tw_label_memory_level(&request->playback->machine, level);
    tw_json_set(shares, keys[level], tw_json_number(request->use.shares[level]));
    if (name && reads)
      g_string_append_printf(text, "  %-7s%6.1f%%\n", name, 100 * request->use.shares[level]);
  }
}

bool tw_write_memory_view(const TwJob *job, GString *text, json_object *root, GError **error) {
  TwArena *arena = job->arena;
  json_object *entries = tw_json_add_array(root, "kernels");
  for (int i = 0; i < job->schedules.count; i++) {
    MemoryRequest request = {0};
    if (!read_request(job, job->schedules.at[i], &request, error))
      return false;
    g_autoptr(TwMoment) moment = tw_moment_new(request.playback, request.fraction);
    const char *kernel = tw_schedule_get_kernel(job->schedules.at[i])->name;
    const char *iteration = tw_describe_iteration(arena, moment);
    g_string_append_printf(text, "%s%s: %s%s%s\n%s\n", i > 0 ? "\n" : "", kernel,
                           tw_describe_played_loop(arena, request.playback), *iteration ? ", " : "",
                           iteration, tw_describe_lines(arena, moment));
    json_object *entry = tw_json_append_object(entries), *shares = json_object_new_object();
    const TwLoopInsight *loop = request.playback->loop;
    TwOrigin origin = loop ? loop->stmt->origin : (TwOrigin){0};
    tw_json_set(entry, "kernel", tw_json_text(kernel));
    tw_json_set(
        entry, "loop",
        tw_json_text(loop ? tw_place_format(arena, (TwPlace){origin.stage, origin.loop}) : NULL));
    tw_json_set(entry, "iteration", tw_json_text(iteration));
    tw_json_set(entry, "line_bytes", json_object_new_int(request.playback->machine.line_bytes));
    tw_json_set(entry, "lines", tw_json_number(moment->lines));
    tw_json_set(entry, "is_exact", json_object_new_boolean(!moment->is_rough));
    write_tensors(arena, moment, text, tw_json_add_array(entry, "tensors"));
    if (!request.playback->uses_device)
      write_shares(&request, text, shares);
    tw_json_set(entry, "shares", shares);
  }
  return true;
}

GBytes *tw_draw_memory_view(const TwJob *job, const TwSchedule *schedule, TwPictureFormat format,
                            GError **error) {
  MemoryRequest request = {0};
  if (format == TW_PICTURE_DOT) {
    tw_fail(error, TW_ERROR_INPUT, NULL,
            _("the view memory is drawn as svg, png or pdf, not dot."));
    return NULL;
  }
  if (!read_request(job, schedule, &request, error))
    return NULL;
  g_autoptr(TwMoment) typical =
      tw_moment_new(request.playback, tw_playback_find_typical(request.playback));
  TwMemoryPage page = {tw_theme_get(job->flags.is_dark), typical, .use = &request.use};
  return tw_memory_render(page, request.fraction,
                          job->flags.frames > 0 ? job->flags.frames : TW_USUAL_FRAMES, format,
                          error);
}
