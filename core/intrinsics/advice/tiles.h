/* Which of a stage's loops could become an intrinsic's axes, after splits, a reorder and caches. */
#pragma once

#include "core/intrinsics/advice/site.h"

typedef struct {
  TwSite site;
  TwLoopSet loops;
  TwMatch match;    /* whose flaws can all be repaired */
  int64_t *factors; /* for each loop of the site: what to split it by, or 0 */
  int axes;         /* that have a loop */
  int caches;       /* operands that must be copied */
  bool is_in_region;
  double points; /* in one call, at the sample sizes */
} TwTile;
typedef TW_LIST(TwTile) TwTiles;

/* Adds the tiles of a site. `preferred` is the loops that the user pointed at. */
void tw_tiles_add(TwTiles *tiles, const TwSite *site, TwLoopSet preferred, const TwRegion *region);
/* Below 0 if `a` is the better. */
int tw_tile_compare(const TwTile *a, const TwTile *b);

/* Whether copying the operand to a buffer of its own can mend it. */
bool tw_flaw_needs_cache(const TwFlaw *flaw);
