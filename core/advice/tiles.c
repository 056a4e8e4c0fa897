#include "core/advice/tiles.h"

#include "core/intrinsics/description.h"

enum { MOST_SETS = 400, USUAL_EXTENT = 64 };

typedef struct {
  TwTiles tiles;
  const TwStageLoops *site;
  const TwRegion *region;
  bool may_pad;
  int sets_left;
} TileListing;

bool tw_flaw_needs_cache(const TwFlaw *flaw) {
  return flaw->difference == TW_DIFFERENCE_STRIDE || flaw->difference == TW_DIFFERENCE_MEMORY ||
         flaw->difference == TW_DIFFERENCE_ALIGNMENT;
}

static bool is_too_long(const TwMatch *match, const TwBoxLoop *loop) {
  for (int i = 0; i < match->flaws.count; i++)
    if (match->flaws.at[i].loop == loop)
      return true;
  return false;
}

static int64_t estimate_extent(const TwStageLoops *site, const TwBoxLoop *loop) {
  int64_t extent;
  if (tw_expr_evaluate(loop->extent, tw_schedule_get_kernel(site->schedule)->samples, &extent))
    return extent;
  return loop->bound ? loop->bound : USUAL_EXTENT;
}

static bool choose_factors(TwArena *arena, const TileListing *listing, TwTile *tile) {
  const TwIntrinsic *intrinsic = listing->region->intrinsic;
  for (int axis = 0; axis < tw_stage_count_axes(tw_intrinsic_get_stage(intrinsic)); axis++) {
    const TwBoxLoop *loop = tile->match.loops[axis];
    if (!loop)
      continue;
    int64_t length = estimate_extent(tile->site, loop);
    if (is_too_long(&tile->match, loop)) {
      int64_t factor = tw_axis_find_length(arena, intrinsic, axis, loop->bound);
      if (factor == 0 && listing->may_pad)
        factor = tw_axis_find_length(arena, intrinsic, axis, 0);
      if (factor == 0 || factor == loop->bound)
        return false;
      tile->factors[tw_stage_loops_find_loop(tile->site, loop->var)] = factor;
      length = MIN(length, factor);
    }
    tile->axes++;
    tile->points *= (double)length;
  }
  return true;
}

static void add_tile(TileListing *listing, TwLoopSet set) {
  const TwStageLoops *site = listing->site;
  TwArena *arena = tw_facts_get_arena(site->facts);
  TwTile tile = {site, set, .factors = tw_new_array(arena, int64_t, site->loops.count),
                 .is_in_region = (set & ~site->region) == 0, .points = 1};
  TwBox box;
  if (!tw_stage_loops_match(site, set, listing->region, &box, &tile.match))
    return;
  for (int i = 0; i < tile.match.flaws.count; i++) {
    const TwFlaw *flaw = &tile.match.flaws.at[i];
    if (tw_flaw_needs_cache(flaw))
      tile.caches++;
    else if (flaw->difference != TW_DIFFERENCE_EXTENT || !flaw->loop)
      return;
  }
  if (choose_factors(arena, listing, &tile))
    tw_append(arena, &listing->tiles, tile);
}

/* Inner loops first. `room` is for spatial loops, then for reduction loops. */
static void add_sets(TileListing *listing, TwLoopSet set, int next, int room[2]) {
  if (listing->sets_left == 0)
    return;
  if (next < 0) {
    listing->sets_left--;
    if (set)
      add_tile(listing, set);
    return;
  }
  const TwFor *loop = &listing->site->loops.at[next]->loop;
  if (room[loop->is_reduction] > 0 && loop->bound != 1 && loop->mark != TW_LOOP_PARALLEL) {
    room[loop->is_reduction]--;
    add_sets(listing, set | (TwLoopSet)1 << next, next - 1, room);
    room[loop->is_reduction]++;
  }
  add_sets(listing, set, next - 1, room);
}

static int compare_tiles(const void *first, const void *second, void *data) {
  const TwTile *a = first;
  const TwTile *b = second;
  if (a->axes != b->axes)
    return b->axes - a->axes;
  if (a->caches != b->caches)
    return a->caches - b->caches;
  if (a->is_in_region != b->is_in_region)
    return b->is_in_region - a->is_in_region;
  return (b->points > a->points) - (b->points < a->points);
}

TwTiles tw_list_tiles(const TwStageLoops *site, const TwRegion *region, bool may_pad) {
  const TwStage *stage = tw_intrinsic_get_stage(region->intrinsic);
  TileListing listing = {
      .site = site, .region = region, .may_pad = may_pad, .sets_left = MOST_SETS};
  add_sets(&listing, 0, site->loops.count - 1,
           (int[]){stage->axes.count, stage->reduction_axes.count});
  /* Loops that all run once still have a call of one element. */
  if (listing.sets_left == MOST_SETS - 1 && site->loops.count > 0 &&
      site->loops.at[site->loops.count - 1]->loop.bound == 1)
    add_tile(&listing, (TwLoopSet)1 << (site->loops.count - 1));
  TwTiles tiles = listing.tiles;
  g_qsort_with_data(tiles.at, tiles.count, sizeof *tiles.at, compare_tiles, NULL);
  return tiles;
}
