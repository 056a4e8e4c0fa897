#include "core/advice/mapping.h"

#include "core/advice/clearing.h"
#include "core/advice/covering.h"

#include "core/advice/fusing.h"
#include "core/advice/residents.h"
#include "core/advice/supplies.h"
#include "core/analysis/linear.h"
#include "core/ir/walk.h"

enum { LONGEST_CALL = 1024, SHRINKING = 4 };

/* Whether a loop is the outer half of a split, whose iterations are far apart. */
static bool skips(TwArena *arena, const TwClaim *claim, const TwVar *var) {
  TwExprs coordinates = claim->element;
  for (int i = 0; i < claim->point.count; i++)
    tw_append(arena, &coordinates, claim->point.at[i]);
  for (int i = 0; i < coordinates.count; i++) {
    int64_t step;
    const TwExpr *rest;
    if (tw_linear_isolate(arena, coordinates.at[i], var, &step, &rest) && ABS(step) > 1)
      return true;
  }
  return false;
}

static int count_skipping(TwArena *arena, const TwTile *tile) {
  const TwStageLoops *site = tile->site;
  const TwClaim *claim = site->path.at[site->path.count - 1]->store.claim;
  int count = 0;
  for (int i = 0; i < site->loops.count; i++)
    count += tw_loop_set_has(tile->loops, i) && skips(arena, claim, site->loops.at[i]->loop.var);
  return count;
}

/* All operands are copied anyway, so a full tile counts for more than one that needs no pack. */
static double rate_tile(const TwTile *tile) {
  int packs = 0;
  for (int i = 0; i < tile->match.flaws.count; i++)
    packs += tile->match.flaws.at[i].difference == TW_DIFFERENCE_STRIDE;
  return tile->points * (1 + tile->is_in_region) / (1 + packs);
}

static int compare_tiles(const void *first, const void *second, void *arena) {
  const TwTile *a = first;
  const TwTile *b = second;
  int skipping = count_skipping(arena, a) - count_skipping(arena, b);
  /* An axis that skips counts for nothing. */
  int lead = a->axes - b->axes - skipping;
  if (lead != 0 || skipping != 0)
    return lead != 0 ? -lead : skipping;
  return (rate_tile(b) > rate_tile(a)) - (rate_tile(b) < rate_tile(a));
}

TwTiles tw_rank_tiles(TwArena *arena, const TwSchedule *schedule, TwPlace loop,
                      const TwRegion *region) {
  TwStageLoops *site = tw_new(arena, TwStageLoops);
  if (!tw_stage_loops_find(arena, schedule, loop.stage, loop.loop, site))
    return (TwTiles){0};
  TwTiles tiles = tw_list_tiles(site, region, true);
  g_qsort_with_data(tiles.at, tiles.count, sizeof *tiles.at, compare_tiles, arena);
  while (tiles.count > 0 && tiles.at[tiles.count - 1].axes == 0)
    tiles.count--;
  return tiles;
}

static bool map_blocks(TwProposal *proposal, const TwEquipment *equipment, TwCallPlan plan,
                       const TwBlocking *blocking, bool fuses) {
  const TwMemory *memory = tw_intrinsic_get_output(plan.region->intrinsic)->memory;
  TwStrings loops = {0};
  for (int i = 0; i < blocking->axes.count; i++)
    tw_append(proposal->arena, &loops, blocking->axes.at[i].loop);
  tw_clear_loops(proposal, plan.stage, loops);
  fuses &= memory && g_strcmp0(equipment->pinned, plan.stage) != 0;
  TwRoute destinations = tw_list_destinations(proposal->arena, proposal->schedule, plan.stage);
  const char *epilogue = NULL;
  bool follows = false;
  /* An epilogue that became a call first has asked for its operand in that memory. */
  if (fuses && destinations.count > 0 && destinations.at[0] == memory)
    tw_settle_stage(proposal, plan.stage, memory, NULL);
  else if (fuses)
    tw_fuse_epilogue(proposal, equipment, blocking, memory, &epilogue, &follows);
  plan.follower = follows ? epilogue : NULL;
  if (!tw_propose_blocks(proposal, equipment, blocking, memory, &plan.loops) ||
      !tw_supply_operands(proposal, equipment, &plan) ||
      (!plan.only && !tw_proposal_tensorize(proposal, plan.stage, plan.loops.call, plan.region)))
    return false;
  /* In a memory that the processor may touch, nothing else would make a call of it. */
  if (epilogue && !memory->is_device)
    tw_cover_stage(proposal, equipment, epilogue, false);
  return true;
}

static bool map_largest(TwProposal *proposal, const TwEquipment *equipment, TwCallPlan plan,
                        const TwTile *tile, bool fuses) {
  /* The sizes leave room for the operands, but not for what else the memories hold. */
  for (int64_t most = LONGEST_CALL; most > 1; most /= SHRINKING) {
    TwBlocking blocking =
        tw_plan_blocks(proposal->arena, equipment, plan.region->intrinsic, tile, most);
    TwProposal trial = *proposal;
    if (map_blocks(&trial, equipment, plan, &blocking, fuses)) {
      *proposal = trial;
      return true;
    }
    int64_t longest = 0;
    for (int i = 0; i < blocking.axes.count; i++)
      longest = MAX(longest, blocking.axes.at[i].grain > 1 ? 0 : blocking.axes.at[i].length);
    most = MIN(most, longest);
  }
  return false;
}

bool tw_map_tile(TwProposal *proposal, const TwEquipment *equipment, const TwRegion *region,
                 const TwTile *tile, bool fuses) {
  return map_largest(proposal, equipment, (TwCallPlan){tile->site->stage->name, .region = region},
                     tile, fuses);
}

bool tw_map_operand(TwProposal *proposal, const TwEquipment *equipment, const TwRegion *region,
                    const TwTile *tile, const TwTensor *tensor) {
  const TwStageInfo *stage = tile->site->stage;
  return map_largest(proposal, equipment, (TwCallPlan){stage->name, region, .only = tensor}, tile,
                     tensor == stage->tensor);
}
