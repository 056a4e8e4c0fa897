/* What the runs say of the schedule on view, in the words of the headline. */
#pragma once

#include "app/editor/model/jobs.h"

typedef enum {
  TW_OUTCOME_UNKNOWN, /* the title may give way to an earlier one, shown as that */
  TW_OUTCOME_UNTIMED, /* and it will stay so */
  TW_OUTCOME_FAILED,
  TW_OUTCOME_TIMED,
  TW_OUTCOME_SLOWER,
} TwOutcomeKind;

typedef struct {
  TwOutcomeKind kind;
  const char *title;  /* "14× faster" */
  const char *detail; /* "2.9 ms, from 41 ms" */
  const char *caveat; /* why the figures may not hold, or NULL */
  TwDuration time;    /* if it is timed */
} TwOutcome;

TwOutcome tw_describe_outcome(TwArena *arena, TwModel *model, TwJobs *jobs);
