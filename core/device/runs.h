/* The runs of spots as isl sets and maps. A run is the values of the loops around a spot. A result
 * that is NULL has spent its budget. */
#pragma once

#include "core/analysis/point-maps.h"
#include "core/device/spots.h"

#include <isl/set.h>

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  TwFacts *facts;    /* of no assumptions, so that all maps have the same */
  isl_set *allowed;  /* the sizes */
  GHashTable *twins; /* a variable, to that which stands for it in the earlier run */
  TwExprs products;  /* and other values of the parameters that are not affine */
  TwVars constants;  /* which stand for them */
} TwRuns;

TwRuns *tw_runs_new(TwArena *arena, const TwFunc *func);
/* After all its sets and maps. */
void tw_runs_free(TwRuns *runs);

/* The tests and bounds under which `spot` runs; NULL for always. */
const TwExpr *tw_runs_state_reach(const TwRuns *runs, const TwSpot *spot, bool only_affine);
/* The same expression in the earlier run of a pair. */
const TwExpr *tw_runs_as_earlier(TwRuns *runs, const TwExpr *expr);
/* The pairs of an earlier run of `from` and a later one of `to` for which `condition` may hold.
 * With `must_be_exact`, there are none if it is not affine. */
isl_map *tw_runs_relate(TwRuns *runs, const TwSpot *from, const TwSpot *to, const TwExpr *condition,
                        bool must_be_exact);
/* Those that the affine tests and bounds allow. */
isl_set *tw_runs_list(TwRuns *runs, const TwSpot *spot);

/* The pairs in which the run of `from` is the earlier, and the first `shared_loops` are at the same
 * iterations. */
isl_map *tw_runs_order(const TwRuns *runs, const TwSpot *from, const TwSpot *to, int shared_loops);
/* Those of them in which just `level` of the loops around both are. */
isl_map *tw_runs_order_at(const TwRuns *runs, const TwSpot *from, const TwSpot *to, int level);
/* Given a run of `call`, the affine tests around `spot` decide whether it runs, but only in the
 * same iteration of this many loops. G_MAXINT if they never do. */
int tw_runs_count_loops_to_share(const TwRuns *runs, const TwSpot *call, const TwSpot *spot);
