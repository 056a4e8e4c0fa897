/* The measured limits of a host, and which of them binds a schedule. */
#pragma once

#include "codegen/runner/options.h"
#include "core/insight/arithmetic.h"
#include "core/insight/caches.h"
#include "core/schedule/schedule.h"

/* With the vectors of the target, and for one thread unless it says otherwise. */
typedef struct {
  double gflops; /* f32 multiplies and adds */
  /* Gigabytes read in a second from L1, L2, L3, then memory. */
  double bandwidth[TW_MEMORY_LEVELS];
  double arithmetic[TW_ARITHMETIC_UNITS]; /* gigabytes of vector lanes in a second */
  double memory_for_all_cores;            /* its bandwidth when they all read */
} TwRoofline;

/* Takes about a second. */
bool tw_measure_roofline(const TwRunOptions *options, GCancellable *cancellable,
                         TwRoofline *roofline, GError **error);

/* What one call of a schedule asks of a machine. */
typedef struct {
  TwArithmetic arithmetic; /* the kernel's: what a schedule computes again is no use of a core */
  TwCacheUse caches;
  int cores; /* that it runs on */
} TwLoad;

/* Takes up to about 100 ms, so call it from a worker. It runs nothing, and is false only if it is
 * cancelled. A size that `sizes` lacks takes its sample. */
bool tw_estimate_load(const TwSchedule *schedule, const TwRunOptions *options, TwBindings sizes,
                      GCancellable *cancellable, TwLoad *load);

/* In GB/s, of a level of memory for that many cores. */
double tw_roofline_get_bandwidth(const TwRoofline *roofline, int level, int cores);

enum { TW_LIMIT_ARITHMETIC = -1 };

/* The least time that the load would take if this were its only limit. `level` is a level of memory
 * from 0, or TW_LIMIT_ARITHMETIC. */
double tw_roofline_get_seconds(const TwRoofline *roofline, const TwLoad *load, int level);

typedef struct {
  int level;    /* as above */
  double share; /* of that limit, above 0 and at most 1 */
  int cores;
} TwNearestLimit;

/* The limit that a call of `seconds` comes nearest. It takes no time. False if there is nothing
 * true to say: the kernel does no work, or the time beats what its arithmetic was thought to need.
 */
bool tw_find_limit(const TwRoofline *roofline, const TwLoad *load, double seconds,
                   TwNearestLimit *limit);
/* "limited by arithmetic", "limited by reads from L2", or "far from any limit" */
char *tw_limit_describe(const TwNearestLimit *limit);
/* "46% of what this core can do", "71% of what L2 can deliver" */
char *tw_limit_describe_share(const TwNearestLimit *limit);
