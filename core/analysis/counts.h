/* How many points the stages of a kernel take at given sizes. Bounds that come from data count as
 * they typically are: see TwVar. */
#pragma once

#include "core/ir/kernel.h"

/* The points of `axes` that meet those of `conditions` which use no other axis, and no data. */
double tw_count_points(TwAxes axes, TwExprs conditions, TwBindings sizes);
/* The elements of a kernel's stage at which `needed` hold, or the terms of their reductions. */
double tw_stage_count_points(const TwStage *stage, TwExprs needed, TwBindings sizes);
/* The mean number of terms of one of its elements. */
double tw_stage_count_terms(const TwStage *stage, TwBindings sizes);
/* For each stage, conditions on its axes without which no output depends on an element. */
const TwExprs *tw_kernel_list_needed(TwArena *arena, const TwKernel *kernel);
