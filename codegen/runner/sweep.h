/* The data of many calls at one set of sizes, which together try the values that break code. */
#pragma once

#include "codegen/runner/data.h"

typedef TW_LIST(TwData) TwValueSweep;

/* A call costs about this much of the interpreter's work, apart from its judging. */
enum { TW_WORK_PER_CALL = 2500 };

/* The kinds take turns, so a caller that stops early has had some of each. `literals` are more
 * numbers to try, with their neighbours. */
TwValueSweep tw_list_sweep(TwArena *arena, const TwKernel *kernel, TwLiterals literals,
                           uint64_t seed);
