#include "codegen/tuner/results.h"

int tw_compare_results(const TwTiming *first, double first_leftover, const TwTiming *second,
                       double second_leftover) {
  if (first_leftover != second_leftover)
    return first_leftover < second_leftover ? -1 : 1;
  /* On a target with a clock, only a run that was stopped has no ticks. */
  if (first->has_ticks != second->has_ticks)
    return first->has_ticks ? -1 : 1;
  double a = tw_timing_get_cost(first), b = tw_timing_get_cost(second);
  return (a > b) - (a < b);
}

TwStartVerdict tw_judge_start(const TwTiming *start, double start_leftover, double best_leftover) {
  if (start->seconds == 0 && !start->has_ticks)
    return TW_START_UNFINISHED;
  return start_leftover > best_leftover ? TW_START_ON_PROCESSOR : TW_START_COMPARABLE;
}
