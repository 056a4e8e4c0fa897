/* The rows of the list of steps, and their times. */
#pragma once

#include "app/editor/model/jobs.h"

/* The listed steps that a row stands for. */
typedef struct {
  enum {
    TW_SPAN_START, /* none: the unscheduled kernel */
    TW_SPAN_STEP,  /* one on its own */
    TW_SPAN_ENTRY,
    TW_SPAN_LINE, /* one of the entry above */
  } kind;
  int first;
  int count;
  bool is_hidden; /* in a closed entry */
} TwStepSpan;

typedef struct {
  TwStepSpan span;
  TwDuration time;  /* after its steps; not known if none of them applies */
  bool cannot_run;  /* yet, since the processor touches device memory */
  bool is_partial;  /* the ticks leave out what the processor does, so they compare with nothing */
  bool is_at_least; /* it was too slow to time, and takes longer than that */
  bool is_busy;
  double length;    /* of its bar, up to 1. Equal gains take equal lengths off it */
  double gain;      /* over the time before its steps, or 0 */
  bool is_doubtful; /* one of the two times was disturbed */
} TwTimelineRow;
typedef TW_LIST(TwTimelineRow) TwTimeline;

/* The model must have a document. */
TwTimeline tw_make_timeline(TwArena *arena, TwModel *model, TwJobs *jobs);
