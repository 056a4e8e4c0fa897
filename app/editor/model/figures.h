/* Measurements in words, so that every view gives the same figure. */
#pragma once

#include "app/editor/model/jobs.h"

/* "1.23 ms ±2%"; the time alone if there was only one call, and so no spread; or "1.23 ms (busy)".
 */
char *tw_describe_time(TwDuration duration, double spread, bool is_busy);
/* The same for any figure that follows from a time. */
char *tw_qualify_figure(const char *figure, double spread, bool is_busy);
/* "45.6 GFLOP/s" */
char *tw_describe_speed(double gflops);

/* Whether the processor works in loops, on a target whose clock then stands still. `time` may be
 * NULL. */
bool tw_leaves_work_uncounted(TwModel *model, const TwMeasurement *time);

/* A gain is the time before over the time after. This is 1 if it is one, -1 if it is a loss, and 0
 * if it may be noise. */
int tw_judge_gain(double gain);
/* "2.4×" or "14×" */
char *tw_describe_factor(double factor);
/* "2.4× faster" or "1.3× slower" */
char *tw_describe_gain(double gain);
/* "about 1.5× faster" */
char *tw_describe_expected_gain(const TwHint *hint);
/* Its reason, after its stage's share of the time if that has been measured. */
char *tw_explain_hint(const TwHint *hint, TwJobs *jobs);
