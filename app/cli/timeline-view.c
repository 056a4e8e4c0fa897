#include "app/cli/timeline-view.h"

#include "app/cli/output.h"
#include "canvas/scene/timeline.h"
#include "core/proof/proof.h"

static const char *const kinds[] = {[TW_EVENT_CALL] = "call",
                                    [TW_EVENT_INIT] = "init",
                                    [TW_EVENT_SETUP] = "setup",
                                    [TW_EVENT_WAIT] = "wait"};

static const TwDeviceTimeline *record(const TwJob *job, const TwSchedule *schedule,
                                      GError **error) {
  return tw_job_adopt(job, tw_record_timeline(schedule, &job->options, job->sizes, NULL, error),
                      tw_timeline_free);
}

static void set_integer(json_object *object, const char *key, int64_t value) {
  tw_json_set(object, key, json_object_new_int64(value));
}

static void write_totals(TwArena *arena, const TwDeviceTimeline *timeline, GString *text,
                         json_object *items) {
  int width = 0;
  for (int i = 0; i < timeline->totals.count; i++)
    width = MAX(width, (int)strlen(timeline->totals.at[i].label));
  for (int i = 0; i < timeline->totals.count; i++) {
    const TwTimelineTotal *total = &timeline->totals.at[i];
    double share = tw_timeline_get_share(timeline, total->length);
    if (total->count == 0)
      continue;
    json_object *item = tw_json_append_object(items);
    tw_json_set(item, "kind", tw_json_text(kinds[total->kind]));
    tw_json_set(item, "name", tw_json_text(total->name));
    set_integer(item, "lane", total->lane);
    set_integer(item, "count", total->count);
    set_integer(item, "length", total->length);
    tw_json_set(item, "share", tw_json_number(share));
    g_string_append_printf(text, "  %-*s %8" G_GINT64_FORMAT " × %16s %6.1f%%  %s\n", width,
                           total->label, total->count,
                           tw_timeline_format(arena, timeline, (double)total->length), 100 * share,
                           timeline->lanes.at[total->lane].name);
  }
}

static void write_lanes(TwArena *arena, const TwDeviceTimeline *timeline, GString *text,
                        json_object *items) {
  for (int i = 0; i < timeline->lanes.count; i++) {
    const TwTimelineLane *lane = &timeline->lanes.at[i];
    json_object *item = tw_json_append_object(items);
    tw_json_set(item, "queue", tw_json_text(i == TW_PROCESSOR_LANE ? NULL : lane->name));
    set_integer(item, "busy", lane->busy);
    set_integer(item, "stalls", lane->stalls);
    set_integer(item, "waits", lane->waits);
    if (i != TW_PROCESSOR_LANE)
      g_string_append_printf(
          text, _("The queue %s is busy %.1f%% of the time, and stalls the processor for %s.\n"),
          lane->name, 100 * tw_timeline_get_share(timeline, lane->busy),
          tw_timeline_format(arena, timeline, (double)lane->stalls));
  }
}

static void write_events(const TwDeviceTimeline *timeline, json_object *items) {
  for (int i = 0; i < timeline->events.count; i++) {
    const TwTimelineEvent *event = &timeline->events.at[i];
    json_object *item = tw_json_append_object(items);
    tw_json_set(item, "kind", tw_json_text(kinds[timeline->totals.at[event->total].kind]));
    tw_json_set(item, "name", tw_json_text(timeline->totals.at[event->total].name));
    tw_json_set(item, "stage", tw_json_text(event->stage));
    set_integer(item, "lane", event->lane);
    set_integer(item, "begin", event->begin);
    set_integer(item, "length", event->length);
  }
}

bool tw_write_timeline_view(const TwJob *job, GString *text, json_object *root, GError **error) {
  json_object *entries = tw_json_add_array(root, "kernels");
  for (int i = 0; i < job->schedules.count; i++) {
    const TwDeviceTimeline *timeline = record(job, job->schedules.at[i], error);
    if (!timeline)
      return false;
    const char *kernel = tw_schedule_get_kernel(job->schedules.at[i])->name;
    g_autofree char *sizes = tw_proof_format_sizes(timeline->sizes);
    g_string_append_printf(text, "%s%s(%s): %s\n", i > 0 ? "\n" : "", kernel, sizes,
                           tw_timeline_format(job->arena, timeline, (double)timeline->length));
    json_object *entry = tw_json_append_object(entries);
    tw_json_set(entry, "kernel", tw_json_text(kernel));
    tw_json_set(entry, "sizes", tw_json_sizes(timeline->sizes));
    tw_json_set(entry, "unit", tw_json_text(timeline->is_in_ticks ? "ticks" : "nanoseconds"));
    set_integer(entry, "length", timeline->length);
    set_integer(entry, "kept_length", timeline->kept_length);
    write_totals(job->arena, timeline, text, tw_json_add_array(entry, "totals"));
    write_lanes(job->arena, timeline, text, tw_json_add_array(entry, "lanes"));
    write_events(timeline, tw_json_add_array(entry, "events"));
  }
  return true;
}

GBytes *tw_draw_timeline_view(const TwJob *job, const TwSchedule *schedule, TwPictureFormat format,
                              GError **error) {
  double fraction = 0;
  if (format == TW_PICTURE_DOT) {
    tw_fail(error, TW_ERROR_INPUT, NULL,
            _("the view timeline is drawn as svg, png or pdf, not dot."));
    return NULL;
  }
  const TwDeviceTimeline *timeline =
      !job->flags.at || tw_parse_percent(job->flags.at, &fraction, error)
          ? record(job, schedule, error)
          : NULL;
  return timeline ? tw_timeline_render(timeline, tw_theme_get(job->flags.is_dark),
                                       tw_choose_close_up(timeline, fraction), format, error)
                  : NULL;
}
