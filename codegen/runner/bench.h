/* Times a kernel on random data, with warm caches and its workspace allocated beforehand.
 * The measurements of one process take turns, so that they do not disturb each other. */
#pragma once

#include "codegen/runner/options.h"
#include "core/schedule/schedule.h"

/* NULL or zero asks for the usual measurement. */
typedef struct {
  TwBindings sizes; /* in place of the kernel's samples, for the sizes that it names */
  double seconds;   /* to spend on calls; 0 is 0.25. There is one call at least */
} TwBenchRequest;

typedef struct {
  double seconds; /* of one call, at best */
  double median_seconds;
  double spread;     /* the interquartile range, relative to the median */
  double operations; /* the arithmetic of the unscheduled kernel */
  double gflops;     /* at the best time */
  int samples;
} TwTiming;

/* Refuses a target that would run through SIMDe, whose time means nothing. */
bool tw_bench(const TwSchedule *schedule, const TwRunOptions *options,
              const TwBenchRequest *request, GCancellable *cancellable, TwTiming *timing,
              GError **error);

/* "1.23 ms" */
char *tw_format_seconds(double seconds);
