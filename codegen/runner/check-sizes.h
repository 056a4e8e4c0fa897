/* The sizes at which a whole kernel meets special values, and long loops. */
#pragma once

#include "codegen/runner/sizes.h"

/* A few that are small enough for many calls. Their lengths are odd, for whole tiles and tails. */
TwSizeSets tw_list_sweep_sizes(TwArena *arena, const TwFunc *func);
/* Each size in turn beyond 4096 and 65536, where the scheduled loops would not run for long. */
TwSizeSets tw_list_long_sizes(TwArena *arena, const TwFunc *func, double effort);
/* For a function that uses a device: sizes at which every tile there is whole, once and several
 * times over, and at which a buffer that grows with bounded sizes is as large as it gets. */
void tw_add_filling_sizes(TwArena *arena, TwSizeSets *sets, const TwFunc *func);
/* About how many stores the scheduled loops make, with all that they recompute. Starting a parallel
 * loop counts as many. */
double tw_func_count_stores(const TwFunc *func, TwBindings sizes);
