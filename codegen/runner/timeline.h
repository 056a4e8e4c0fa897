/* When each call, setup and wait of one run took place, on the processor and in each queue. */
#pragma once

#include "codegen/runner/profile.h"
#include "codegen/runner/traced-func.h"

enum { TW_PROCESSOR_LANE };

/* Times are in ticks, or in nanoseconds if the target has no clock. */
typedef struct {
  const char *name;
  int64_t busy;   /* the processor's waits are not among it */
  int64_t stalls; /* a queue: how long the processor waited for it */
  int64_t waits;
} TwTimelineLane;

/* The events of one kind and name, in all stages. */
typedef struct {
  TwEventKind kind;
  const char *name;
  const char *label; /* "multiply", "multiply (init)", "setup scale" or "wait for loads" */
  int lane;          /* where its time is spent */
  int64_t count;
  int64_t length;
  bool reduces;
} TwTimelineTotal;

/* A call of a queue has two: its start, on the processor, and its work. */
typedef struct {
  int total;
  int lane;
  const char *stage; /* or NULL */
  int64_t begin;
  int64_t length;
} TwTimelineEvent;

typedef struct {
  TwArena *arena;
  TwBindings sizes;
  bool is_in_ticks;
  int64_t length;                  /* of the run */
  TW_LIST(TwTimelineLane) lanes;   /* the processor's first */
  TW_LIST(TwTimelineTotal) totals; /* of the whole run: calls, then setups, then waits */
  TW_LIST(TwTimelineEvent) events; /* in order within each lane; none is empty */
  int64_t kept_length;             /* a long run has events only up to here */
  TwShares
      shares; /* of the processor's lane, by the stage that calls or waits; the largest first */
} TwDeviceTimeline;

/* Runs the schedule on one thread. Refuses one that has no calls. */
TwDeviceTimeline *tw_record_timeline(const TwSchedule *schedule, const TwRunOptions *options,
                                     TwBindings sizes, GCancellable *cancellable, GError **error);
void tw_timeline_free(TwDeviceTimeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwDeviceTimeline, tw_timeline_free)

/* The intrinsic that the device is there for: the busiest, of the reductions if there are any. NULL
 * if none took any time. */
const TwTimelineTotal *tw_timeline_find_main(const TwDeviceTimeline *timeline);
/* Of the run, from 0 to 1. */
double tw_timeline_get_share(const TwDeviceTimeline *timeline, int64_t length);
/* "512 ticks" or "1.2 µs" */
const char *tw_timeline_format(TwArena *arena, const TwDeviceTimeline *timeline, double length);
