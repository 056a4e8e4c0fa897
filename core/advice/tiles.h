/* Which of a stage's loops could become an intrinsic's axes, after splits, a reorder and caches. */
#pragma once

#include "core/advice/stage-loops.h"

typedef struct {
  const TwStageLoops *site;
  TwLoopSet loops;
  TwMatch match;    /* whose flaws can all be repaired */
  int64_t *factors; /* for each loop of the site: what to split it by, or 0 */
  int axes;         /* that have a loop */
  int caches;       /* operands that must be copied */
  bool is_in_region;
  double points; /* in one call, at the sample sizes */
} TwTile;
typedef TW_LIST(TwTile) TwTiles;

/* The best first. It prefers the loops of the site's region, at which the user pointed. With
 * `may_pad`, a loop may be shorter than an axis of fixed extent. */
TwTiles tw_list_tiles(const TwStageLoops *site, const TwRegion *region, bool may_pad);

/* Whether copying the operand to a buffer of its own can mend it. */
bool tw_flaw_needs_cache(const TwFlaw *flaw);
