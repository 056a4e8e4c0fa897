/* Measurements in words, so that every view gives the same figure. */
#pragma once

#include "app/editor/model/model.h"
#include "codegen/runner/roofline.h"
#include "core/schedule/schedule.h"

/* "1.23 ms ±2%"; the time alone if there was only one call, and so no spread; or "1.23 ms (busy)".
 */
char *tw_describe_time(double seconds, double spread, bool is_busy);
/* "45.6 GFLOP/s" */
char *tw_describe_speed(double gflops);

/* The cores on which the schedule runs, given `threads` as a document has them. */
int tw_count_cores_used(const TwSchedule *schedule, const TwHost *host, int threads);
/* "87% of one core’s peak". NULL if the kernel is not all f32, which is what the peak is for. */
char *tw_describe_share_of_peak(const TwSchedule *schedule, TwModel *model, double gflops,
                                const TwRoofline *roofline);
