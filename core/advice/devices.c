#include "core/advice/devices.h"

#include "core/advice/clearing.h"
#include "core/advice/finishing.h"
#include "core/advice/flows.h"
#include "core/advice/fusing.h"
#include "core/advice/mapping-words.h"
#include "core/advice/mapping.h"
#include "core/advice/preparing.h"
#include "core/advice/residents.h"
#include "core/intrinsics/description.h"
#include "core/ir/attributes.h"
#include "core/schedule/calls.h"

enum { MOST_TILES_TRIED = 3 };

static bool are_neighbours(const TwStageInfo *a, const TwStageInfo *b) {
  return tw_strings_contain(a->reads, b->name) || tw_strings_contain(b->reads, a->name);
}

static TwStrings list_related(TwArena *arena, const TwSchedule *schedule, const char *first) {
  TwStageInfos stages = tw_schedule_get_stages(schedule);
  TwStrings related = {0};
  tw_append(arena, &related, first);
  bool is_copy = tw_schedule_find_stage(schedule, first)->kind != TW_STAGE_COMPUTED;
  for (int i = 0; !is_copy && i < related.count; i++)
    for (int j = 0; j < stages.count; j++)
      if (!tw_stage_info_reduces(&stages.at[j]) &&
          !tw_strings_contain(related, stages.at[j].name) &&
          are_neighbours(&stages.at[j], tw_schedule_find_stage(schedule, related.at[i])))
        tw_append(arena, &related, stages.at[j].name);
  return related;
}

TwStrings tw_list_unrelated(TwArena *arena, const TwSchedule *schedule, const char *first) {
  return first ? tw_list_unfinished(arena, schedule, list_related(arena, schedule, first))
               : (TwStrings){0};
}

static int count_unfinished(const TwProposal *proposal, TwStrings spared) {
  return tw_list_unfinished(proposal->arena, proposal->schedule, spared).count;
}

/* A product whose reader was mapped first can leave its result where that one loads it to. */
static void keep_results(TwProposal *proposal, const TwEquipment *equipment, const char *stage,
                         TwStrings spared) {
  TwArena *arena = proposal->arena;
  TwStageInfos stages = tw_schedule_get_stages(proposal->schedule);
  for (int i = 0; i < stages.count; i++) {
    const char *name = stages.at[i].name;
    if (!tw_stage_info_is_intermediate(&stages.at[i]) || stages.at[i].is_inlined ||
        (!g_str_equal(name, stage) &&
         g_strcmp0(tw_find_product_before(arena, proposal->schedule, name), stage) != 0))
      continue;
    TwRoute memories = tw_list_destinations(arena, proposal->schedule, name);
    TwProposal trial = *proposal;
    if (!tw_keep_result(&trial, equipment, name, memories) ||
        tw_list_destinations(arena, trial.schedule, name).count == memories.count)
      continue;
    tw_finish_stages(&trial, equipment, spared);
    if (count_unfinished(&trial, spared) <= count_unfinished(proposal, spared))
      *proposal = trial;
  }
}

/* Whether `later` takes back all that `step` did to the schedule `start`. */
static bool undoes(const TwStep *later, const TwStep *step, const TwSchedule *start) {
  const char *stage = step->words.at[0].place.stage;
  if (g_strcmp0(later->words.at[0].place.stage, stage) != 0)
    return false;
  if (later->kind->id == TW_STEP_TENSORIZE && step->kind->id == TW_STEP_TENSORIZE)
    return g_str_equal(later->words.at[1].text, TW_NO_INTRINSIC);
  const TwStageInfo *before = stage ? tw_schedule_find_stage(start, stage) : NULL;
  return later->kind->id == TW_STEP_INLINE && step->kind->id == TW_STEP_COMPUTE_AT && before &&
         before->is_inlined;
}

/* Leaves out the pairs of steps that undo each other, if the rest do without them. */
static void drop_detours(TwProposal *proposal, const TwProposal *start) {
  TwSteps steps = tw_list_copy(proposal->arena, proposal->steps);
  bool has_detour = false;
  for (int i = start->steps.count; i < steps.count; i++)
    for (int j = i - 1; steps.at[i] && j >= start->steps.count; j--)
      if (steps.at[j] && undoes(steps.at[i], steps.at[j], start->schedule)) {
        steps.at[i] = steps.at[j] = NULL;
        has_detour = true;
      }
  TwProposal direct = *start;
  for (int i = start->steps.count; has_detour && i < steps.count; i++)
    has_detour = !steps.at[i] || tw_proposal_try_step(&direct, steps.at[i]);
  if (has_detour)
    *proposal = direct;
}

static void conclude(TwProposal *proposal, const TwProposal *start, const TwEquipment *equipment,
                     TwStrings spared) {
  drop_detours(proposal, start);
  TwSteps added = {proposal->steps.at + start->steps.count,
                   .count = proposal->steps.count - start->steps.count};
  proposal->summary = tw_describe_mapping(proposal->arena, proposal->schedule, added);
  proposal->gaps =
      tw_describe_gaps(proposal->arena, proposal->schedule, equipment,
                       tw_list_unfinished(proposal->arena, proposal->schedule, spared));
}

void tw_complete_proposal(TwProposal *proposal, const TwProposal *start,
                          const TwEquipment *equipment, TwStrings spared) {
  tw_finish_stages(proposal, equipment, spared);
  conclude(proposal, start, equipment, spared);
}

static bool reads_result(const TwSchedule *schedule, const TwStageInfo *stage) {
  for (int i = 0; i < stage->reads.count; i++) {
    const TwStageInfo *source = tw_schedule_find_stage(schedule, stage->reads.at[i]);
    if (source && tw_stage_info_is_intermediate(source))
      return true;
  }
  return false;
}

/* Each attempt is more modest than the one before. The first that leaves nothing is taken, or else
 * the one that leaves least. Returns how many stages that leaves, or G_MAXINT if all fail. */
static int map_best(TwProposal *proposal, const TwEquipment *equipment, TwTiles tiles,
                    const TwRegion *region, TwStrings spared) {
  if (tiles.count == 0)
    return G_MAXINT;
  const TwStageInfo *stage = tiles.at[0].site->stage;
  const struct {
    bool differs, keeps, fuses;
  } attempts[] = {{true, true, true},
                  {reads_result(proposal->schedule, stage), false, true},
                  {tw_stage_info_is_intermediate(stage), false, false}};
  const TwProposal start = *proposal;
  int least = G_MAXINT;
  for (int t = 0; least == G_MAXINT && t < tiles.count; t++)
    for (size_t i = 0; least > 0 && i < G_N_ELEMENTS(attempts); i++) {
      TwEquipment modest = *equipment;
      modest.keeps_results &= attempts[i].keeps;
      TwProposal trial = start;
      if (!attempts[i].differs ||
          !tw_map_tile(&trial, &modest, region, &tiles.at[t], attempts[i].fuses))
        continue;
      tw_finish_stages(&trial, &modest, spared);
      int unfinished = count_unfinished(&trial, spared);
      if (unfinished < least) {
        least = unfinished;
        *proposal = trial;
      }
    }
  return least;
}

/* Those with as many axes as the best, if that is enough. The chooser may put another first. */
static TwTiles list_tiles(const TwProposal *proposal, const TwEquipment *equipment, TwPlace loop,
                          const TwRegion *region, int least_axes) {
  TwTiles tiles = tw_rank_tiles(proposal->arena, proposal->schedule, loop, region);
  TwInts options = {0};
  while (options.count < MIN(tiles.count, MOST_TILES_TRIED) &&
         tiles.at[options.count].axes >= MAX(least_axes, tiles.at[0].axes))
    tw_append(proposal->arena, &options, options.count);
  tiles.count = options.count;
  if (options.count > 1) {
    int chosen = tw_equipment_choose(equipment, loop.stage, "tile", options);
    TwTile first = tiles.at[0];
    tiles.at[0] = tiles.at[chosen];
    tiles.at[chosen] = first;
  }
  return tiles;
}

static bool reduces(const TwIntrinsic *intrinsic) {
  return tw_intrinsic_get_stage(intrinsic)->reduction_axes.count > 0;
}

/* Returns how many stages it leaves unfinished, or G_MAXINT if it fails. */
static int map_as_it_reads(TwProposal *proposal, const TwEquipment *equipment, TwPlace loop,
                           const TwRegion *region, int least_axes, TwStrings spared) {
  if (tw_schedule_find_stage(proposal->schedule, loop.stage)->kind != TW_STAGE_COMPUTED)
    tw_prepare_copy(proposal, loop.stage, region);
  TwTiles tiles = list_tiles(proposal, equipment, loop, region, least_axes);
  int wanted = tw_stage_count_axes(tw_intrinsic_get_stage(region->intrinsic));
  if ((tiles.count == 0 || tiles.at[0].axes < wanted) && reduces(region->intrinsic) &&
      tw_prepare_stage(proposal, loop.stage, region))
    tiles = list_tiles(proposal, equipment, loop, region, least_axes);
  return map_best(proposal, equipment, tiles, region, spared);
}

static bool has_unfinished_copy(const TwProposal *proposal, const TwTensor *tensor,
                                TwStrings spared) {
  TwStrings names = tw_list_unfinished(proposal->arena, proposal->schedule, spared);
  for (int i = 0; i < names.count; i++) {
    const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, names.at[i]);
    if (tw_stage_info_is_read_copy(stage) && stage->tensor == tw_tensor_held(tensor))
      return true;
  }
  return false;
}

/* The same. A read that nothing can load may do better as a stage, which is a plain box: a pack,
 * for one, cannot be copied with its margin. */
static int map_stage(TwProposal *proposal, const TwEquipment *equipment, TwPlace loop,
                     const TwRegion *region, int least_axes, TwStrings spared) {
  TwProposal extracted = *proposal;
  int least = map_as_it_reads(proposal, equipment, loop, region, least_axes, spared);
  TwExprs reads =
      least > 0 && least < G_MAXINT ? tw_list_term_reads(&extracted, loop.stage) : (TwExprs){0};
  for (int i = reads.count - 1; least > 0 && i >= 0; i--) {
    if (!has_unfinished_copy(proposal, reads.at[i]->tensor, spared) ||
        !tw_extract_read(&extracted, loop.stage, i))
      continue;
    TwProposal trial = extracted;
    int left = map_as_it_reads(&trial, equipment, loop, region, least_axes, spared);
    if (left < least) {
      least = left;
      *proposal = trial;
    }
  }
  return least;
}

bool tw_propose_mapping(TwProposal *proposal, const TwEquipment *equipment, TwPlace loop,
                        const TwRegion *region, int least_axes) {
  TwArena *arena = proposal->arena;
  const TwStageInfo *stage = tw_schedule_find_stage(proposal->schedule, loop.stage);
  if (!stage)
    return false;
  if (reduces(region->intrinsic) && !tw_stage_info_reduces(stage)) {
    const char *product = tw_find_product_before(arena, proposal->schedule, stage->name);
    return product &&
           tw_propose_mapping(proposal, equipment, tw_loop(product, NULL), region, least_axes);
  }
  TwStrings spared = tw_list_unrelated(arena, proposal->schedule, stage->name);
  TwProposal trial = *proposal;
  int left = map_stage(&trial, equipment, loop, region, least_axes, spared);
  /* The caches and places of earlier steps are given up only if that gets further. */
  TwProposal cleared = *proposal;
  if (left > 0 && reduces(region->intrinsic))
    tw_clear_stages(&cleared, list_related(arena, proposal->schedule, stage->name));
  if (cleared.steps.count > proposal->steps.count &&
      map_stage(&cleared, equipment, loop, region, least_axes, spared) < left)
    trial = cleared;
  else if (left == G_MAXINT)
    return false;
  keep_results(&trial, equipment, stage->name, spared);
  conclude(&trial, proposal, equipment, spared);
  *proposal = trial;
  return true;
}

bool tw_propose_finish(TwProposal *proposal, const TwEquipment *equipment, const char *stage) {
  const TwProposal start = *proposal;
  TwStrings spared = tw_list_unrelated(proposal->arena, proposal->schedule, stage);
  tw_complete_proposal(proposal, &start, equipment, spared);
  return proposal->steps.count > start.steps.count;
}
