/* Times a schedule over the values of one or two of its factors. */
#pragma once

#include "codegen/tuner/tuner.h"

/* A count in a step, such as the factor of a split or the distance of a prefetch. */
typedef struct {
  int step;          /* from 0, as for tw_schedule_get_step */
  int slot;          /* which of the step's numbers, from 0 */
  const char *label; /* "C.j", the loop that it splits */
  int value;         /* as it is now */
  TwInts values;     /* to try, ascending; the caller may replace them */
} TwFactor;
typedef TW_LIST(TwFactor) TwFactors;

TwFactors tw_list_factors(TwArena *arena, const TwSchedule *schedule, TwBindings sizes);
/* `step` with another value in `slot`: what adopting a point puts in its place. */
const TwStep *tw_step_with_factor(TwArena *arena, const TwStep *step, int slot, int value);

typedef struct {
  int values[2];       /* of each factor */
  TwTiming timing;     /* if there is no `refusal` */
  const char *refusal; /* why the schedule is illegal or did not run there, or NULL */
} TwSweepPoint;

typedef struct {
  TwArena *arena;
  TW_LIST(TwSweepPoint) points; /* row-major: the last factor varies fastest */
  int best;                     /* the fastest point that is proved and checked, or -1 */
  const TwSchedule *schedule;   /* at that point, or NULL */
} TwSweep;

/* `factors` has one or two. Of `request`, `seconds` is shared among the points, which all run. */
TwSweep *tw_sweep(const TwSchedule *schedule, TwFactors factors, const TwRunOptions *options,
                  const TwTuneRequest *request, GCancellable *cancellable, GError **error);
void tw_sweep_free(TwSweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwSweep, tw_sweep_free)
