/* One stage's loops in a schedule's nest, of which any few can be matched as a region. */
#pragma once

#include "core/intrinsics/match.h"
#include "core/schedule/schedule.h"

/* Bit i stands for loop i of a site. */
typedef uint64_t TwLoopSet;

typedef struct {
  TwFacts *facts; /* they live as long as the arena, in which they build */
  int depth;      /* of the facts at the root */
  const TwSchedule *schedule;
  const TwStageInfo *stage;
  TwStmts path;  /* from the root to the stage's store, which is last */
  TwStmts loops; /* the stage's own FORs among those */
} TwSite;

/* False if the stage has no store of its own, as when it is inlined or already tensorized. */
bool tw_site_find(TwArena *arena, const TwSchedule *schedule, const char *stage, TwSite *site);

/* The loop of that name and all inside it; none if there is no such loop. */
TwLoopSet tw_site_get_region(const TwSite *site, const char *loop);
bool tw_loop_set_has(TwLoopSet set, int index);
/* The index of the loop with that variable, or -1. */
int tw_site_find_loop(const TwSite *site, const TwVar *var);

/* Reads the loops as if they were the innermost. Returns NULL, or why they are no box. */
const char *tw_site_read_box(const TwSite *site, TwLoopSet set, TwBox *box);
/* False if they are no box. Whether the intrinsic can accumulate is not judged. */
bool tw_site_match(const TwSite *site, TwLoopSet set, const TwRegion *region, TwBox *box,
                   TwMatch *match);
