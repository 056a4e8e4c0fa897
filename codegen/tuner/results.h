/* How the results of a search compare. A leftover is the work that a schedule leaves to the
 * processor on a target with a device. A simulator's ticks omit it, so it counts before them. */
#pragma once

#include "codegen/runner/bench.h"

/* Negative if the first is better. */
int tw_compare_results(const TwTiming *first, double first_leftover, const TwTiming *second,
                       double second_leftover);

typedef enum {
  TW_START_COMPARABLE,
  TW_START_ON_PROCESSOR, /* it left work there that the best gives to the device */
  TW_START_UNFINISHED,   /* it touched the device, and so has no time */
} TwStartVerdict;

/* Of the user's schedule. */
TwStartVerdict tw_judge_start(const TwTiming *start, double start_leftover, double best_leftover);
