#include "core/advice/moving.h"

#include "core/advice/covering.h"
#include "core/advice/devices.h"
#include "core/advice/finishing.h"
#include "core/advice/flows.h"
#include "core/advice/mapping.h"
#include "core/advice/residents.h"
#include "core/lowering/naming.h"

typedef struct {
  const TwEquipment *equipment;
  const char *name;
  const TwStageInfo *stage; /* NULL for an input */
  const TwTensor *tensor;
  const TwMemory *memory;
} BufferMove;

static bool refuse(TwProposal *proposal, const char *message) {
  GError *error = NULL;
  tw_fail(&error, TW_ERROR_REFUSED, NULL, "%s", message);
  proposal->refusal = tw_arena_adopt(proposal->arena, error, (GDestroyNotify)g_error_free);
  return false;
}

/* The stage that computes from the buffer, past any copies; NULL if there is none. */
static const TwStageInfo *find_user(TwArena *arena, const TwSchedule *schedule, const char *name) {
  TwStrings readers = tw_list_readers(arena, schedule, name);
  const TwStageInfo *reader =
      readers.count > 0 ? tw_schedule_find_stage(schedule, readers.at[0]) : NULL;
  return reader && (reader->kind != TW_STAGE_COMPUTED || reader->is_inlined)
             ? find_user(arena, schedule, reader->name)
             : reader;
}

/* Whether an operand that must be in `wanted` ends in the move's memory, or passes through it. */
static bool is_on_the_way(TwArena *arena, const BufferMove *move, const TwMemory *wanted,
                          bool is_output) {
  TwRoutes routes = tw_list_routes(arena, move->equipment, move->tensor->type,
                                   is_output ? wanted : NULL, is_output ? NULL : wanted);
  for (int i = 0; wanted && routes.count > 0 && i < routes.at[0].count; i++)
    if (routes.at[0].at[i] == move->memory)
      return true;
  return wanted == move->memory;
}

/* If an intrinsic would compute `worker` with the tensor in that memory, its tiles say where. */
static bool move_for_intrinsic(TwProposal *proposal, const BufferMove *move,
                               const TwStageInfo *worker) {
  TwArena *arena = proposal->arena;
  const TwSchedule *schedule = proposal->schedule;
  TwFittings fittings =
      worker ? tw_list_fittings(arena, schedule, move->equipment, worker->name) : (TwFittings){0};
  for (int i = 0; move->memory && i < fittings.count; i++) {
    TwRegion region = {fittings.at[i].intrinsic, .kernel = tw_schedule_get_kernel(schedule)};
    TwTiles tiles = tw_rank_tiles(arena, schedule, tw_loop(worker->name, NULL), &region);
    const TwTile *tile = tiles.count > 0 ? tiles.at : NULL;
    for (int j = 0; tile && j < tile->match.views.count; j++)
      if (tw_tensor_held(tile->match.views.at[j].buffer) == move->tensor &&
          is_on_the_way(arena, move, region.intrinsic->demands.at[j].memory,
                        j == tile->match.views.count - 1) &&
          tile->match.views.at[j].buffer->memory != region.intrinsic->demands.at[j].memory &&
          tile->match.views.at[j].buffer->memory != move->memory &&
          tw_map_operand(proposal, move->equipment, &region, tile, move->tensor))
        return true;
  }
  return false;
}

/* The calls that read the tensor or write it become loops, if the cache is refused otherwise. */
static bool add_cache(TwProposal *proposal, const BufferMove *move, TwPlace place) {
  TwArena *arena = proposal->arena;
  const char *scope = move->memory->name;
  const char *name = tw_schedule_name_stage(arena, proposal->schedule, move->name,
                                            tw_arena_printf(arena, "_%s", scope));
  const TwStep *step = tw_step(arena, move->stage ? TW_STEP_CACHE_WRITE : TW_STEP_CACHE_READ,
                               move->name, place, name, scope);
  TwProposal trial = *proposal;
  if (!tw_proposal_try_step(&trial, step) &&
      (!tw_proposal_release_buffer(&trial, move->name, move->memory) ||
       !tw_proposal_add(&trial, step))) {
    proposal->refusal = trial.refusal;
    return false;
  }
  *proposal = trial;
  return true;
}

/* At the outermost place around the stage where it fits. */
static bool add_outermost_cache(TwProposal *proposal, const BufferMove *move,
                                const TwStageInfo *stage) {
  TwStmts loops = stage
                      ? tw_list_loops_around(proposal->arena, proposal->schedule, stage->name, NULL)
                      : (TwStmts){0};
  if (add_cache(proposal, move, TW_ROOT))
    return true;
  for (int i = 0; i < loops.count; i++)
    if (add_cache(proposal, move, tw_loop(loops.at[i]->origin.stage, loops.at[i]->origin.loop)))
      return true;
  return false;
}

static bool move_buffer(TwProposal *proposal, const BufferMove *move, const TwPlace *place) {
  TwArena *arena = proposal->arena;
  const TwStageInfo *stage = move->stage;
  const TwStageInfo *user = find_user(arena, proposal->schedule, move->name);
  bool is_own = stage && (stage->kind != TW_STAGE_COMPUTED || tw_stage_info_is_intermediate(stage));
  if (is_own ? stage->memory == move->memory && !stage->is_inlined && !place : !move->memory)
    return refuse(proposal, tw_arena_printf(arena, _("%s is in %s memory already"), move->name,
                                            tw_memory_spell(move->memory)));
  bool is_computed = stage && stage->kind == TW_STAGE_COMPUTED;
  if (!place && is_computed && tw_stage_info_reduces(stage) &&
      move_for_intrinsic(proposal, move, stage))
    return true;
  if (!place && (!stage || is_computed) &&
      move_for_intrinsic(proposal, move, is_own || !stage ? user : stage))
    return true;
  if (is_own)
    return tw_settle_stage(proposal, move->name, move->memory, place);
  return place ? add_cache(proposal, move, *place)
               : add_outermost_cache(proposal, move, stage ? stage : user);
}

/* What touched a device before is left alone, and so are the loops of the stages that compute,
 * unless they were calls or can be such as they stand. */
static TwStrings list_spared(const TwProposal *start, const TwProposal *moved,
                             const BufferMove *move) {
  TwArena *arena = start->arena;
  TwStrings spared = tw_list_unfinished(arena, start->schedule,
                                        (TwStrings){(const char *[]){move->name}, .count = 1});
  TwStageInfos stages = tw_schedule_get_stages(start->schedule);
  for (int i = 0; i < stages.count; i++) {
    const char *name = stages.at[i].name;
    TwProposal trial = *moved;
    if (stages.at[i].kind == TW_STAGE_COMPUTED && !tw_find_call(arena, start->schedule, name) &&
        (tw_stage_info_reduces(&stages.at[i]) ||
         !tw_cover_stage(&trial, move->equipment, name, false)))
      tw_append(arena, &spared, name);
  }
  return spared;
}

bool tw_propose_move(TwProposal *proposal, const TwEquipment *equipment, const char *name,
                     const TwMemory *memory, const TwPlace *place) {
  const TwSchedule *schedule = proposal->schedule;
  BufferMove move = {equipment, name, tw_schedule_find_stage(schedule, name), .memory = memory};
  move.tensor = move.stage ? move.stage->tensor
                           : tw_kernel_find_given(tw_schedule_get_kernel(schedule), name);
  if (!move.tensor)
    return refuse(proposal, tw_arena_printf(proposal->arena, _("there is no tensor %s"), name));
  TwProposal moved = *proposal;
  if (!move_buffer(&moved, &move, place)) {
    proposal->refusal = moved.refusal;
    return moved.refusal ? false
                         : refuse(proposal, tw_arena_printf(proposal->arena,
                                                            _("no place was found for %s in %s"),
                                                            name, tw_memory_spell(memory)));
  }
  TwEquipment pinned = *equipment;
  pinned.pinned = name;
  tw_complete_proposal(&moved, proposal, &pinned, list_spared(proposal, &moved, &move));
  *proposal = moved;
  return true;
}
