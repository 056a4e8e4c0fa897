/* What may be typed next in a step, by its row in the table of steps. */
#pragma once

#include "core/schedule/schedule.h"

typedef struct {
  const TwStepKind *kind; /* once its name has been typed */
  int start;              /* the byte at which the last word begins */
  TwStrings words;        /* that could take its place */
} TwCompletion;

/* `typed` is the line up to the cursor. */
TwCompletion tw_complete_step(TwArena *arena, const TwSchedule *schedule, const char *typed);
