/* Completes a schedule by search: builds candidates by general rules, ranks them by a
 * model, and measures the best. It blocks, as the runner does. */
#pragma once

#include "codegen/tuner/results.h"

/* A schedule that has been timed for the first time, or could not be. It is not yet checked. */
typedef struct {
  int point;           /* in a sweep */
  const char *steps;   /* in a search: what it adds to the user's, a step on each line */
  double elapsed;      /* seconds since the start */
  TwTiming timing;     /* if there is no `refusal` */
  const char *refusal; /* or NULL */
  double leftover;     /* as in results.h */
} TwTuneTrial;
typedef TW_LIST(TwTuneTrial) TwTuneTrials;

typedef struct {
  double fraction;          /* of the search that is done */
  int measured;             /* schedules so far */
  double best_seconds;      /* 0 until one is measured */
  TwDuration best;          /* the least cost, which is in ticks if the target has a clock */
  const TwTuneTrial *trial; /* what is new, or NULL. It and its texts last only for the call */
} TwTuneProgress;

typedef struct {
  TwBindings sizes; /* in place of the kernel's samples, for the sizes that it names */
  double seconds;   /* for the whole search; 0 is 60 */
  /* May be NULL. Called on the thread that searches. */
  void (*progress)(const TwTuneProgress *progress, void *data);
  void *progress_data;
  /* May be NULL. Once this is cancelled, the search ends early, with the best so far. */
  GCancellable *stop;
} TwTuneRequest;

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule; /* the winner, proved and checked: the user's steps, then `steps` */
  const char *steps;          /* a step on each line; "" if nothing was faster */
  TwTiming before;            /* with no samples, it was stopped after `seconds` and takes longer */
  TwTiming after;
  TwStartVerdict start; /* whether those two compare */
  int candidates;       /* that were built and ranked */
  int measured;
  const char *proof; /* the summary of the winner's */
} TwTuning;

TwTuning *tw_tune(const TwSchedule *schedule, const TwRunOptions *options,
                  const TwTuneRequest *request, GCancellable *cancellable, GError **error);
void tw_tuning_free(TwTuning *tuning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwTuning, tw_tuning_free)
