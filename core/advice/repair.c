#include "core/advice/repair.h"

#include "core/advice/caches.h"
#include "core/advice/cutting.h"
#include "core/advice/devices.h"
#include "core/advice/hindrances.h"

enum { MOST_TILES_TRIED = 4, LONGEST_CACHED = 1024 };

/* Leaves the proposal alone if it fails. */
static bool try_tile(TwProposal *proposal, const TwTile *tile, const TwRegion *region) {
  const char *stage = tile->site->stage->name;
  TwProposal tiled = *proposal;
  const char *first = tw_proposal_cut_tile(&tiled, tile);
  if (!first)
    return false;
  /* A hoisted cache is filled less often, but may not fit its memory. */
  for (int hoists = 1; hoists >= 0; hoists--) {
    TwProposal cached = tiled;
    if (tw_proposal_add_caches(&cached, stage, first, region, hoists) &&
        tw_proposal_tensorize(&cached, stage, first, region)) {
      *proposal = cached;
      return true;
    }
  }
  return false;
}

static bool needs_limited_memory(const TwIntrinsic *intrinsic) {
  for (int i = 0; i < intrinsic->demands.count; i++)
    if (intrinsic->demands.at[i].memory && intrinsic->demands.at[i].memory->capacity > 0)
      return true;
  return false;
}

/* Where the intrinsic sets no limit on a loop, the capacity of a memory may. */
static bool try_shorter_tiles(TwProposal *proposal, const TwTile *tile, const TwRegion *region) {
  TwTile shorter = *tile;
  int count = tile->site->loops.count;
  shorter.factors = tw_new_array(proposal->arena, int64_t, count);
  for (int64_t most = LONGEST_CACHED; most > 1; most /= 2) {
    for (int i = 0; i < count; i++) {
      int64_t length = tile->factors[i] ? tile->factors[i] : tile->site->loops.at[i]->loop.bound;
      bool is_long = tw_loop_set_has(tile->loops, i) && (length == 0 || length > most);
      shorter.factors[i] = is_long ? most : tile->factors[i];
    }
    if (try_tile(proposal, &shorter, region))
      return true;
  }
  return false;
}

bool tw_proposal_repair(TwProposal *proposal, const char *stage, const char *loop,
                        const TwRegion *region, int least_axes) {
  TwEquipment equipment =
      tw_survey_equipment(proposal->arena, proposal->schedule, region->intrinsic, NULL);
  if (tw_equipment_serves(&equipment, region->intrinsic)) {
    const TwProposal start = *proposal;
    TwPlace place = tw_loop(stage, loop);
    bool is_mapped = tw_propose_mapping(proposal, &equipment, place, region, least_axes);
    proposal->hindrance = tw_find_hindrance(&start, is_mapped ? proposal : NULL, place, region);
    return is_mapped;
  }
  TwStageLoops site;
  if (!tw_stage_loops_find(proposal->arena, proposal->schedule, stage, loop, &site))
    return false;
  TwTiles tiles = tw_list_tiles(&site, region, false);
  for (int i = 0; i < MIN(tiles.count, MOST_TILES_TRIED) && tiles.at[i].axes >= least_axes; i++)
    if (try_tile(proposal, &tiles.at[i], region) ||
        (needs_limited_memory(region->intrinsic) &&
         try_shorter_tiles(proposal, &tiles.at[i], region)))
      return true;
  return false;
}
