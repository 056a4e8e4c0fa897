/* One stage's loops in a schedule's nest, of which any few can be matched as a region. */
#pragma once

#include "core/intrinsics/match.h"
#include "core/lowering/plan.h"
#include "core/schedule/schedule.h"

typedef struct {
  TwFacts *facts; /* they live as long as the arena, in which they build */
  int depth;      /* of the facts at the root */
  const TwSchedule *schedule;
  const TwStageInfo *stage;
  TwStmts path;     /* from the root to the stage's store, which is last */
  TwStmts loops;    /* the stage's own FORs among those, which a TwLoopSet counts */
  TwLoopSet region; /* the loop that was asked for and all inside it; none if it is not there */
} TwStageLoops;

/* False if the stage has no store of its own, as when it is inlined or already tensorized. With a
 * NULL `loop`, the region is all of its loops. */
bool tw_stage_loops_find(TwArena *arena, const TwSchedule *schedule, const char *stage,
                         const char *loop, TwStageLoops *site);

bool tw_loop_set_has(TwLoopSet set, int index);
/* The index of the loop with that variable, or -1. */
int tw_stage_loops_find_loop(const TwStageLoops *site, const TwVar *var);

/* Makes the facts those just outside one of its loops. */
void tw_stage_loops_approach(const TwStageLoops *site, int index);
/* A constant that the loop's extent never exceeds, also by the kernel's assumptions; or 0. */
int64_t tw_stage_loops_find_bound(const TwStageLoops *site, int index);

/* Reads the loops as if they were the innermost. Returns NULL, or why they are no box. */
const char *tw_stage_loops_read_box(const TwStageLoops *site, TwLoopSet set, TwBox *box);
/* False if they are no box. Whether the intrinsic can accumulate is not judged. */
bool tw_stage_loops_match(const TwStageLoops *site, TwLoopSet set, const TwRegion *region,
                          TwBox *box, TwMatch *match);
