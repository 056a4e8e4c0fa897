/* The sizes at which a kernel is run. Each result binds all of the kernel's sizes, in order. */
#pragma once

#include "core/schedule/schedule.h"

typedef TW_LIST(TwBindings) TwSizeSets;

/* For each size: what a pass of `func` fixed it at, else its value in `chosen`, else its sample.
 * `func` may be NULL. Refuses sizes that break an assumption. */
bool tw_choose_sizes(TwArena *arena, const TwKernel *kernel, const TwFunc *func, TwBindings chosen,
                     TwBindings *sizes, GError **error);

/* The sizes that hurt: 0, 1, primes, and those around each tile of `schedule`, smallest first, all
 * within the assumptions. `func` and `schedule` may be NULL. `effort` 1 gives the usual number. */
TwSizeSets tw_list_awkward_sizes(TwArena *arena, const TwKernel *kernel, const TwFunc *func,
                                 const TwSchedule *schedule, double effort, guint32 seed);

/* Changes `sizes` until they meet the assumptions and a run is quick, and tells whether it could.
 * To get below `most_points` it halves all but size number `kept`. `func` may be NULL. */
bool tw_fit_sizes(const TwKernel *kernel, const TwFunc *func, TwBindings sizes, int kept,
                  double most_points);
/* Appends them unless they are there. */
void tw_size_sets_add(TwArena *arena, TwSizeSets *sets, TwBindings sizes);
/* The assumptions, taken apart at each `and`. */
TwExprs tw_kernel_list_conditions(TwArena *arena, const TwKernel *kernel);

/* The points of all stages, reduction axes included. */
double tw_kernel_count_points(const TwKernel *kernel, TwBindings sizes);
/* The interpreter's work for all of them. */
double tw_kernel_count_work(const TwKernel *kernel, TwBindings sizes);
/* About its work for one element of each output, with all that those are computed from. */
double tw_kernel_count_element_work(const TwKernel *kernel, TwBindings sizes);
/* Arithmetic on data, in the unscheduled kernel. */
double tw_kernel_count_operations(const TwKernel *kernel, TwBindings sizes);
