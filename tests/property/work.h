/* Bounds the work of a schedule, by running its loops. */
#pragma once

#include "core/schedule/schedule.h"

typedef struct {
  int judged;        /* the stages and copies whose work was bounded */
  const char *waste; /* NULL, or which of them does too much */
} TwWorkVerdict;

/* Judges each stage or copy that the schedule places in a loop, in `nest`. */
TwWorkVerdict tw_judge_work(TwArena *arena, const TwSchedule *schedule, const TwFunc *nest);
