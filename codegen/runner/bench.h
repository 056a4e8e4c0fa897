/* Times a kernel on random data, with warm caches and its workspace allocated beforehand.
 * The measurements of one process take turns, so that they do not disturb each other. */
#pragma once

#include "codegen/runner/trial.h"
#include "core/base/duration.h"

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
  double gflops;     /* at the best time; 0 if there are ticks */
  int samples;
  bool is_busy; /* other work disturbed it, so the kernel may be faster than this */
  /* If the target has a clock, the seconds may be only a simulator's, and these count instead. The
   * spread is then theirs. */
  bool has_ticks;
  int64_t ticks;  /* of one call, at best */
  bool is_exact;  /* they repeat, so measuring again would tell nothing new */
  bool has_loops; /* the processor computes too, which a simulator's ticks leave out */
} TwTiming;

/* The figure that counts. */
static inline TwDuration tw_timing_get_duration(const TwTiming *timing) {
  return (TwDuration){timing->has_ticks ? (double)timing->ticks : timing->seconds,
                      timing->has_ticks};
}
static inline double tw_timing_get_cost(const TwTiming *timing) {
  return tw_duration_get_cost(tw_timing_get_duration(timing));
}
/* The text of the `clock` that the kernel's file gives the target, or NULL. */
const char *tw_find_clock(const TwKernel *kernel, const TwRunOptions *options);

/* Refuses a target that would run through SIMDe, whose time means nothing. */
bool tw_bench(const TwSchedule *schedule, const TwRunOptions *options,
              const TwBenchRequest *request, GCancellable *cancellable, TwTiming *timing,
              GError **error);

/* For whatever else measures time. */
bool tw_can_be_timed(const TwRunOptions *options, GError **error);
/* The turn lasts until the result is freed. NULL if it is cancelled. */
GMutexLocker *tw_wait_for_turn(GCancellable *cancellable, GError **error);

/* A compiled kernel with its data, to time more than once. `options` and `cancellable` must
 * outlive it. */
typedef struct {
  TwFunc *func;
  TwTrial *trial;
  TwChild *child;
  GArray *samples; /* seconds */
  GArray *ticks;   /* as doubles too */
  bool is_exact;
  double least_waiting; /* of the measurements so far */
} TwBench;

TwBench *tw_bench_new(const TwSchedule *schedule, const TwRunOptions *options, TwBindings sizes,
                      GCancellable *cancellable, GError **error);
/* The same for a function that is ready for the emitter. */
TwBench *tw_bench_new_for_func(const TwFunc *func, const TwRunOptions *options, TwBindings sizes,
                               GCancellable *cancellable, GError **error);
/* As tw_child_sample, in a turn of its own. */
GArray *tw_bench_sample(TwBench *bench, int command, double seconds, GError **error);
/* `timing` covers this measurement and the earlier ones. */
bool tw_bench_measure(TwBench *bench, double seconds, TwTiming *timing, GError **error);
void tw_bench_free(TwBench *bench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwBench, tw_bench_free)
