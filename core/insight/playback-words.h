/* A moment of a playback in words. The strings live in `arena`. */
#pragma once

#include "core/insight/playback-moment.h"

/* "One iteration of C.io" */
const char *tw_describe_played_loop(TwArena *arena, const TwPlayback *playback);
/* "jo = 3, io = 12 · thread 1 of 4" */
const char *tw_describe_iteration(TwArena *arena, const TwMoment *moment);
/* "Touches 273 cache lines: 17.1 KiB, fits L1" */
const char *tw_describe_lines(TwArena *arena, const TwMoment *moment);

/* "read once", "a ring of 8 rows", "3 rows, 2 of them again" */
const char *tw_describe_role(TwArena *arena, const TwMoment *moment, int tensor);
/* "A[0:6, 0:500]", in the kernel's order of indices, with what copies reach; NULL if untouched. */
const char *tw_describe_region(TwArena *arena, const TwTensorMoment *moment);
/* "B[0:256, 7:8] · a column, 6% of each line · 256 lines, 16.0 KiB" */
const char *tw_describe_tensor(TwArena *arena, const TwMoment *moment, int tensor);
