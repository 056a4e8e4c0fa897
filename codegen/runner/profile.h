/* Where a kernel's time goes, by sampling the running C. */
#pragma once

#include "codegen/runner/bench.h"

typedef struct {
  const char *stage; /* as steps name it; NULL for what no stage does or calls */
  double share;      /* from 0 to 1 */
} TwShare;
typedef TW_LIST(TwShare) TwShares;

/* The largest share first, in `arena`. It runs the program of tw_bench, which the cache then has,
 * for 0.15 s unless `request` says otherwise. Needs addr2line, of binutils. */
bool tw_profile(TwArena *arena, const TwSchedule *schedule, const TwRunOptions *options,
                const TwBenchRequest *request, GCancellable *cancellable, TwShares *shares,
                GError **error);
