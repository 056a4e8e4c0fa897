#include "app/editor/model/timeline.h"

#include "app/editor/model/figures.h"

#include <math.h>

/* A bar of no length stands for a time this many times less than the best. So times that differ
 * only by noise get bars that look alike. */
static const double room_below_best = 3;

static TwTimeline list_rows(TwArena *arena, TwModel *model) {
  TwTimeline rows = {0};
  tw_append(arena, &rows, (TwTimelineRow){.span.kind = TW_SPAN_START});
  int count = tw_document_get_steps(tw_model_get_document(model)).count;
  for (int index = 0; index < count;) {
    TwEntry entry = tw_model_get_entry(model, index);
    TwStepSpan span = {entry.title ? TW_SPAN_ENTRY : TW_SPAN_STEP, index, .count = entry.count};
    tw_append(arena, &rows, (TwTimelineRow){.span = span});
    for (int i = 0; entry.title && i < entry.count; i++)
      tw_append(arena, &rows,
                (TwTimelineRow){.span = {TW_SPAN_LINE, index + i, 1, !entry.is_open}});
    index += entry.count;
  }
  return rows;
}

static void find_time(TwTimelineRow *row, TwModel *model, TwJobs *jobs) {
  int end = row->span.first + row->span.count;
  const TwMeasurement *time = tw_model_find_measurement(model, end);
  row->time = time ? tw_measurement_get_duration(time)
                   : (TwDuration){.amount = tw_jobs_get_least_seconds(jobs, end)};
  row->is_at_least = !time && row->time.amount > 0;
  row->cannot_run = tw_jobs_found_touches(jobs, end);
  row->is_partial = tw_leaves_work_uncounted(model, time);
  row->is_busy = time && time->is_busy;
}

static void compare(TwTimelineRow *row, const TwTimelineRow *before) {
  if (before && !row->is_at_least && !before->is_at_least && !row->is_partial &&
      !before->is_partial) {
    row->gain = tw_duration_find_gain(before->time, row->time);
    row->is_doubtful = row->is_busy || before->is_busy;
  }
}

static void scale_bars(TwTimeline rows) {
  double best = INFINITY, worst = 0;
  bool has_ticks = false;
  for (int i = 0; i < rows.count; i++)
    has_ticks |= rows.at[i].time.is_in_ticks;
  for (int i = 0; i < rows.count; i++) {
    TwTimelineRow *row = &rows.at[i];
    row->length = row->time.is_in_ticks == has_ticks && !row->is_partial ? row->time.amount : 0;
    best = row->length > 0 ? fmin(best, row->length) : best;
    worst = fmax(worst, row->length);
  }
  double zero = best / room_below_best;
  for (int i = 0; i < rows.count; i++)
    if (rows.at[i].length > 0)
      rows.at[i].length = log(rows.at[i].length / zero) / log(worst / zero);
}

TwTimeline tw_make_timeline(TwArena *arena, TwModel *model, TwJobs *jobs) {
  TwTimeline rows = list_rows(arena, model);
  const TwReplay *replay = tw_model_get_replay(model);
  const TwTimelineRow *last_entry = NULL, *last_line = NULL;
  for (int i = 0; replay && i < rows.count; i++) {
    TwTimelineRow *row = &rows.at[i];
    TwStepSpan span = row->span;
    if (span.is_hidden || (i > 0 && tw_replay_count_applied(replay, span.first, span.count) == 0))
      continue;
    find_time(row, model, jobs);
    if (row->cannot_run)
      continue;
    compare(row, span.kind == TW_SPAN_LINE ? last_line : last_entry);
    last_line = span.kind == TW_SPAN_LINE ? row : last_entry;
    last_entry = span.kind == TW_SPAN_LINE ? last_entry : row;
  }
  scale_bars(rows);
  return rows;
}
