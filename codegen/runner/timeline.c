/* A traced run reads the clock around each event, which gives the processor's lane. The end of a
 * queue's call cannot be seen, so a second run, which waits after each, gives its length. A queue
 * works on one call at a time, so each starts when it was issued and the one before it has ended:
 *
 *   issued at 0, 1 and 30, each 8 long:   0..8   8..16   30..38
 *
 * An engine that overlaps its calls is faster than that, so each is cut short where a wait has
 * shown it to be finished. */
#include "codegen/runner/timeline.h"

#include "codegen/runner/sizes.h"

typedef struct {
  TwDeviceTimeline *timeline;
  TwArena *arena; /* gone once it is made */
  TwEventSites sites;
  int *totals;       /* for each site */
  int *queues;       /* for each site: the lane of its queue, or the processor's */
  GArray *records;   /* of the first run */
  GArray *unhurried; /* of the second, or NULL if there is no queue */
} Recorder;

#define FOR_RECORDS(record, array)                                                                 \
  for (const TwTraceRecord *record = (const TwTraceRecord *)(array)->data;                         \
       (record) < (const TwTraceRecord *)(array)->data + (array)->len; (record)++)

static GArray *trace(Recorder *recorder, const TwFunc *func, bool waits_at_once,
                     const TwRunOptions *options, GCancellable *cancellable, GError **error) {
  func = tw_make_traced(recorder->arena, func, waits_at_once, &recorder->sites);
  int count = recorder->sites.count;
  if (count == 0)
    tw_fail(error, TW_ERROR_INPUT, NULL,
            _("a timeline shows the calls of intrinsics, and this schedule has none for the target "
              "%s. Tensorize some loops first."),
            tw_run_options_get_target(options).name);
  if (count > TW_MAX_TRACE_SITES)
    tw_fail(error, TW_ERROR_LIMIT, NULL,
            _("a timeline has at most %d different calls, setups and waits."), TW_MAX_TRACE_SITES);
  if (count == 0 || count > TW_MAX_TRACE_SITES)
    return NULL;
  g_autoptr(TwBench) bench =
      tw_bench_new_for_func(func, options, recorder->timeline->sizes, cancellable, error);
  GArray *records = bench ? tw_bench_sample(bench, TW_COMMAND_TRACE, 0, error) : NULL;
  if (!records)
    return NULL;
  tw_arena_adopt(recorder->arena, records, (GDestroyNotify)g_array_unref);
  FOR_RECORDS(record, records) {
    if (record->site < TW_NO_SITE || record->site >= count || record->begin < 0 ||
        record->length < 0) {
      tw_fail(error, TW_ERROR_RUN, NULL,
              _("The target's clock ran backwards. It must return a count that only rises."));
      return NULL;
    }
  }
  return records;
}

static int find_lane(TwDeviceTimeline *timeline, const char *queue) {
  for (int i = 1; queue && i < timeline->lanes.count; i++)
    if (g_str_equal(timeline->lanes.at[i].name, queue))
      return i;
  if (!queue)
    return TW_PROCESSOR_LANE;
  tw_append(timeline->arena, &timeline->lanes, (TwTimelineLane){.name = queue});
  return timeline->lanes.count - 1;
}

static int find_total(TwDeviceTimeline *timeline, const TwEventSite *site, int queue) {
  int lane = site->kind == TW_EVENT_WAIT ? TW_PROCESSOR_LANE : queue;
  for (int i = 0; i < timeline->totals.count; i++) {
    const TwTimelineTotal *total = &timeline->totals.at[i];
    if (total->kind == site->kind && total->lane == lane && g_str_equal(total->name, site->name))
      return i;
  }
  const char *label = site->kind == TW_EVENT_CALL
                          ? site->name
                          : tw_arena_printf(timeline->arena,
                                            site->kind == TW_EVENT_INIT    ? _("%s (init)")
                                            : site->kind == TW_EVENT_SETUP ? _("setup %s")
                                                                           : _("wait for %s"),
                                            site->name);
  tw_append(timeline->arena, &timeline->totals,
            (TwTimelineTotal){site->kind, site->name, label, lane, .reduces = site->reduces});
  return timeline->totals.count - 1;
}

static void sort_sites(Recorder *recorder) {
  TwDeviceTimeline *timeline = recorder->timeline;
  TwEventSites sites = recorder->sites;
  recorder->totals = tw_new_array(recorder->arena, int, sites.count);
  recorder->queues = tw_new_array(recorder->arena, int, sites.count);
  tw_append(timeline->arena, &timeline->lanes, (TwTimelineLane){.name = _("processor")});
  static const TwEventKind order[] = {TW_EVENT_CALL, TW_EVENT_INIT, TW_EVENT_SETUP, TW_EVENT_WAIT};
  for (size_t k = 0; k < G_N_ELEMENTS(order); k++)
    for (int i = 0; i < sites.count; i++)
      if (sites.at[i].kind == order[k]) {
        recorder->queues[i] = find_lane(timeline, sites.at[i].queue);
        recorder->totals[i] = find_total(timeline, &sites.at[i], recorder->queues[i]);
      }
}

static bool is_event(const TwTraceRecord *record) {
  return record->count == 0;
}

static bool is_wait(const Recorder *recorder, const TwTraceRecord *record) {
  return recorder->sites.at[record->site].kind == TW_EVENT_WAIT;
}

static void add_event(const Recorder *recorder, int64_t site, int lane, int64_t begin,
                      int64_t length) {
  TwDeviceTimeline *timeline = recorder->timeline;
  if (length > 0)
    tw_append(timeline->arena, &timeline->events,
              (TwTimelineEvent){recorder->totals[site], lane, recorder->sites.at[site].stage, begin,
                                length});
}

static void add_share(TwDeviceTimeline *timeline, const char *stage, int64_t length) {
  TwShares *shares = &timeline->shares;
  int i = 0;
  while (i < shares->count && g_strcmp0(shares->at[i].stage, stage) != 0)
    i++;
  if (i == shares->count)
    tw_append(timeline->arena, shares, (TwShare){.stage = stage});
  TwShare grown = {stage, shares->at[i].share + tw_timeline_get_share(timeline, length)};
  for (; i > 0 && shares->at[i - 1].share < grown.share; i--)
    shares->at[i] = shares->at[i - 1];
  shares->at[i] = grown;
}

static void add_processor(const Recorder *recorder) {
  TwDeviceTimeline *timeline = recorder->timeline;
  int64_t unkept = 0;
  FOR_RECORDS(record, recorder->records) {
    if (record->site == TW_NO_SITE)
      timeline->length = record->length;
  }
  FOR_RECORDS(record, recorder->records) {
    if (record->site == TW_NO_SITE)
      continue;
    unkept += is_event(record) ? -1 : record->count;
    if (is_event(record)) {
      add_event(recorder, record->site, TW_PROCESSOR_LANE, record->begin, record->length);
      timeline->kept_length = record->begin + record->length;
      continue;
    }
    TwTimelineTotal *total = &timeline->totals.at[recorder->totals[record->site]];
    TwTimelineLane *queue = &timeline->lanes.at[recorder->queues[record->site]];
    add_share(timeline, recorder->sites.at[record->site].stage, record->length);
    total->count += record->count;
    total->length += total->lane == TW_PROCESSOR_LANE ? record->length : 0;
    if (is_wait(recorder, record)) {
      queue->stalls += record->length;
      queue->waits += record->count;
    } else {
      timeline->lanes.at[TW_PROCESSOR_LANE].busy += record->length;
    }
  }
  if (unkept == 0)
    timeline->kept_length = timeline->length;
}

typedef struct {
  const TwTraceRecord *issue;
  int64_t length; /* in the second run */
  int64_t deadline;
} QueuedCall;
typedef TW_LIST(QueuedCall) QueuedCalls;

static bool is_event_of(const Recorder *recorder, const TwTraceRecord *record, int lane) {
  return is_event(record) && recorder->queues[record->site] == lane;
}

/* The second run tells of no waits, so it keeps at least as many calls as the first. */
static QueuedCalls list_calls(const Recorder *recorder, int lane) {
  QueuedCalls calls = {0};
  int finished = 0, measured = 0;
  FOR_RECORDS(record, recorder->records) {
    if (!is_event_of(recorder, record, lane))
      continue;
    if (!is_wait(recorder, record))
      tw_append(recorder->arena, &calls,
                (QueuedCall){record, .deadline = recorder->timeline->length});
    for (; finished < MIN(record->finished, calls.count); finished++)
      calls.at[finished].deadline = record->begin + record->length;
  }
  FOR_RECORDS(record, recorder->unhurried) {
    if (is_event_of(recorder, record, lane) && measured < calls.count)
      calls.at[measured++].length = record->length;
  }
  return calls;
}

static void add_queue(const Recorder *recorder, int lane) {
  TwDeviceTimeline *timeline = recorder->timeline;
  QueuedCalls calls = list_calls(recorder, lane);
  int64_t *whole = tw_new_array(recorder->arena, int64_t, recorder->sites.count);
  int64_t *cut = tw_new_array(recorder->arena, int64_t, recorder->sites.count);
  int64_t end = 0;
  for (const QueuedCall *call = calls.at; call < calls.at + calls.count; call++) {
    int64_t begin = MAX(end, call->issue->begin), site = call->issue->site;
    end = MAX(begin, MIN(begin + call->length, call->deadline));
    add_event(recorder, site, lane, begin, end - begin);
    whole[site] += call->length;
    cut[site] += end - begin;
  }
  /* The calls that were not kept are taken to overlap as those that were. */
  FOR_RECORDS(sum, recorder->unhurried) {
    if (is_event(sum) || sum->site == TW_NO_SITE || recorder->queues[sum->site] != lane)
      continue;
    int64_t site = sum->site, rest = sum->length - whole[site];
    double part = whole[site] ? (double)cut[site] / (double)whole[site] : 1;
    int64_t length = MIN(cut[site] + (int64_t)(part * (double)rest),
                         timeline->length - timeline->lanes.at[lane].busy);
    timeline->totals.at[recorder->totals[site]].length += length;
    timeline->lanes.at[lane].busy += length;
  }
}

static bool has_queue(TwEventSites sites) {
  for (int i = 0; i < sites.count; i++)
    if (sites.at[i].queue)
      return true;
  return false;
}

TwDeviceTimeline *tw_record_timeline(const TwSchedule *schedule, const TwRunOptions *options,
                                     TwBindings sizes, GCancellable *cancellable, GError **error) {
  TwRunOptions alone = *options;
  alone.threads = 1;
  g_autoptr(TwFunc) func = tw_can_be_timed(options, error)
                               ? tw_lower_for_run(schedule, &alone, cancellable, error)
                               : NULL;
  if (!func)
    return NULL;
  TwArena *arena = tw_arena_new();
  g_autoptr(TwDeviceTimeline) timeline = tw_new(arena, TwDeviceTimeline);
  timeline->arena = arena;
  timeline->is_in_ticks = tw_find_clock(func->kernel, options) != NULL;
  tw_arena_keep(arena, func->arena); /* for the names */
  g_autoptr(TwArena) scratch = tw_arena_new();
  Recorder recorder = {timeline, .arena = scratch};
  if (!tw_choose_sizes(arena, func->kernel, func, sizes, &timeline->sizes, error))
    return NULL;
  recorder.records = trace(&recorder, func, false, &alone, cancellable, error);
  if (!recorder.records)
    return NULL;
  if (has_queue(recorder.sites)) {
    recorder.unhurried = trace(&recorder, func, true, &alone, cancellable, error);
    if (!recorder.unhurried)
      return NULL;
  }
  sort_sites(&recorder);
  add_processor(&recorder);
  for (int lane = 1; recorder.unhurried && lane < timeline->lanes.count; lane++)
    add_queue(&recorder, lane);
  return g_steal_pointer(&timeline);
}

void tw_timeline_free(TwDeviceTimeline *timeline) {
  tw_arena_unref(timeline->arena);
}

const TwTimelineTotal *tw_timeline_find_main(const TwDeviceTimeline *timeline) {
  const TwTimelineTotal *best = NULL;
  for (int i = 0; i < timeline->totals.count; i++) {
    const TwTimelineTotal *total = &timeline->totals.at[i];
    if (total->kind == TW_EVENT_CALL && total->length > 0 &&
        (!best ||
         (total->reduces == best->reduces ? total->length > best->length : total->reduces)))
      best = total;
  }
  return best;
}

double tw_timeline_get_share(const TwDeviceTimeline *timeline, int64_t length) {
  return timeline->length > 0 ? (double)length / (double)timeline->length : 0;
}

const char *tw_timeline_format(TwArena *arena, const TwDeviceTimeline *timeline, double length) {
  TwDuration duration = {timeline->is_in_ticks ? length : length * 1e-9, timeline->is_in_ticks};
  return tw_arena_adopt(arena, tw_format_duration(duration), g_free);
}
