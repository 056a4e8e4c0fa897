#include "core/advice/finishing.h"

#include "core/advice/covering.h"
#include "core/advice/flows.h"
#include "core/advice/mapping.h"
#include "core/advice/placing.h"
#include "core/advice/relays.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

enum { MOST_ROUNDS = 64 };

TwStrings tw_list_unfinished(TwArena *arena, const TwSchedule *schedule, TwStrings spared) {
  TwStmts stmts = tw_list_touching(arena, schedule, NULL);
  TwStrings stages = {0};
  for (int i = 0; i < stmts.count; i++) {
    const char *stage = stmts.at[i]->origin.stage;
    if (stage && !tw_strings_contain(spared, stage) && !tw_strings_contain(stages, stage))
      tw_append(arena, &stages, stage);
  }
  return stages;
}

static int count_working(const TwProposal *proposal) {
  TwStmts stmts = tw_list_touching(proposal->arena, proposal->schedule, NULL);
  int count = 0;
  for (int i = 0; i < stmts.count; i++)
    count += tw_role_is_own(stmts.at[i]->origin.role);
  return count;
}

static bool has_margin(const TwProposal *proposal, const char *stage) {
  TwStmts stmts = tw_list_touching(proposal->arena, proposal->schedule, stage);
  for (int i = 0; i < stmts.count; i++)
    if (stmts.at[i]->origin.role == TW_ROLE_FILL)
      return true;
  return false;
}

/* The ways for a stage's own loops. Each may leave steps in the proposal when it fails. */

static bool cover(TwProposal *proposal, const TwEquipment *equipment, const TwStageLoops *site) {
  const TwStageInfo *stage = site->stage;
  bool is_copy = stage->kind != TW_STAGE_COMPUTED && tw_is_device(stage->memory);
  /* Where nothing can fill a margin, the copy must bring it. */
  bool lacks_fill = is_copy && has_margin(proposal, stage->name) &&
                    !tw_equipment_fills(equipment, stage->tensor->type, stage->memory);
  return (lacks_fill && tw_cover_padded(proposal, equipment, stage->name)) ||
         tw_cover_stage(proposal, equipment, stage->name, false) ||
         (is_copy && !lacks_fill && tw_cover_padded(proposal, equipment, stage->name));
}

static bool cover_thinly(TwProposal *proposal, const TwEquipment *equipment,
                         const TwStageLoops *site) {
  return tw_cover_stage(proposal, equipment, site->stage->name, true);
}

static bool map(TwProposal *proposal, const TwEquipment *equipment, const TwStageLoops *site) {
  TwArena *arena = proposal->arena;
  const TwStageInfo *stage = site->stage;
  if (stage->kind != TW_STAGE_COMPUTED)
    return false;
  TwFittings fittings = tw_list_fittings(arena, proposal->schedule, equipment, stage->name);
  for (int i = 0; i < fittings.count; i++) {
    TwRegion region = {fittings.at[i].intrinsic, .kernel = tw_schedule_get_kernel(site->schedule)};
    TwTiles tiles = tw_rank_tiles(arena, proposal->schedule, tw_loop(stage->name, NULL), &region);
    TwProposal trial = *proposal;
    if (tiles.count > 0 && tw_equipment_serves(equipment, region.intrinsic) &&
        tw_map_tile(&trial, equipment, &region, tiles.at, true) &&
        (tw_stage_info_reduces(stage) || count_working(&trial) < count_working(proposal))) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}

/* A copy that takes several hops becomes the first of them, and new caches inside it the others. */
static bool take_route(TwProposal *proposal, const TwEquipment *equipment, const TwStageInfo *copy,
                       TwRoute route) {
  TwArena *arena = proposal->arena;
  bool is_output = copy->kind == TW_STAGE_WRITE_BACK;
  TwStrings chain = {0};
  tw_append(arena, &chain, copy->name);
  for (int i = 2; i < route.count; i++) {
    const char *scope = tw_memory_spell(route.at[is_output ? route.count - 1 - i : i]);
    const char *name = tw_schedule_name_stage(arena, proposal->schedule, copy->source,
                                              tw_arena_printf(arena, "_%s", scope));
    if (!tw_proposal_try(proposal, is_output ? TW_STEP_CACHE_WRITE : TW_STEP_CACHE_READ,
                         is_output ? copy->source : chain.at[i - 2], copy->compute_place, name,
                         scope))
      return false;
    tw_append(arena, &chain, name);
  }
  if (!tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, copy->name, copy->compute_place,
                       tw_memory_spell(route.at[is_output ? route.count - 2 : 1])))
    return false;
  for (int i = 0; i < chain.count; i++)
    if (!tw_cover_stage(proposal, equipment, chain.at[i], false) &&
        tw_list_touching(arena, proposal->schedule, chain.at[i]).count > 0)
      return false;
  return true;
}

static bool reroute(TwProposal *proposal, const TwEquipment *equipment, const TwStageLoops *site) {
  const TwStmt *store = site->path.at[site->path.count - 1];
  const TwExpr *value = store->store.value;
  if (site->stage->kind == TW_STAGE_COMPUTED)
    return false;
  const TwMemory *from = value->op == TW_OP_LOAD ? value->tensor->memory : NULL;
  TwRoutes routes =
      tw_list_routes(proposal->arena, equipment, value->type, from, store->store.buffer->memory);
  for (int i = 0; i < routes.count; i++) {
    /* What is no plain copy, the processor first makes in ordinary memory. */
    TwRoute route = {0};
    if (routes.at[i].count == 2 && !from && site->stage->kind != TW_STAGE_WRITE_BACK)
      tw_append(proposal->arena, &route, NULL);
    for (int j = 0; j < routes.at[i].count; j++)
      tw_append(proposal->arena, &route, routes.at[i].at[j]);
    TwProposal trial = *proposal;
    if (route.count > 2 && take_route(&trial, equipment, site->stage, route)) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}

/* The processor goes on computing the stage, from and into copies in ordinary memory. */
static bool evacuate(TwProposal *proposal, const TwEquipment *equipment, const TwStageLoops *site) {
  TwArena *arena = proposal->arena;
  const TwStageInfo *stage = site->stage;
  const TwStmt *store = site->path.at[site->path.count - 1];
  if (stage->kind != TW_STAGE_COMPUTED)
    return false;
  /* An epilogue reads the write cache itself, so it must first leave that loop. */
  if (stage->is_epilogue)
    return tw_proposal_try(proposal, TW_STEP_COMPUTE_AT, stage->name, stage->store_place);
  TwExprs accesses = tw_expr_list_loads(arena, store->store.value);
  tw_append(arena, &accesses, tw_store_get_target(arena, store));
  TwTensors done = {0};
  for (int i = 0; i < accesses.count; i++) {
    const TwTensor *buffer = accesses.at[i]->tensor;
    if (!tw_is_device(buffer->memory) || tw_tensors_contain(done, buffer))
      continue;
    tw_append(arena, &done, buffer);
    TwPlace place = tw_schedule_find_stage(site->schedule, buffer->name)->compute_place;
    bool is_inside = tw_place_is_within(site->schedule, place, stage->compute_place);
    TwCargo cargo = {stage->name, store, accesses.at[i], buffer == store->store.buffer,
                     .place = is_inside ? place : stage->compute_place};
    if (!tw_relay(proposal, equipment, &cargo))
      return false;
  }
  return done.count > 0;
}

static bool finish_loops(TwProposal *proposal, const TwEquipment *equipment, const char *stage) {
  static bool (*const WAYS[])(TwProposal *, const TwEquipment *,
                              const TwStageLoops *) = {cover, map, reroute, evacuate, cover_thinly};
  TwProposal released = *proposal;
  TwStageLoops site;
  if (!tw_proposal_release(&released, stage) ||
      !tw_stage_loops_find(proposal->arena, released.schedule, stage, NULL, &site))
    return false;
  /* A call whose short tiles run as loops may give way to other calls, but not to the processor. */
  bool was_call = released.schedule != proposal->schedule;
  for (size_t i = 0; i < G_N_ELEMENTS(WAYS); i++) {
    TwProposal trial = released;
    if (!(was_call && WAYS[i] == evacuate) && WAYS[i](&trial, equipment, &site) &&
        (!was_call || count_working(&trial) < count_working(proposal))) {
      *proposal = trial;
      return true;
    }
  }
  return false;
}

/* A stage's own work comes before its chores, some of which its call may take over. */
static const TwStmt *find_next(const TwProposal *proposal, TwStrings spared, GHashTable *tried) {
  TwStmts stmts = tw_list_touching(proposal->arena, proposal->schedule, NULL);
  for (int is_own = 1; is_own >= 0; is_own--)
    for (int i = 0; i < stmts.count; i++) {
      TwOrigin origin = stmts.at[i]->origin;
      if (!origin.stage || tw_strings_contain(spared, origin.stage) ||
          tw_role_is_own(origin.role) != is_own)
        continue;
      const char *key = tw_arena_printf(proposal->arena, "%s %d", origin.stage, origin.role);
      if (g_hash_table_add(tried, (void *)key))
        return stmts.at[i];
    }
  return NULL;
}

void tw_finish_stages(TwProposal *proposal, const TwEquipment *equipment, TwStrings spared) {
  g_autoptr(GHashTable) tried = g_hash_table_new(g_str_hash, g_str_equal);
  const TwStmt *stmt;
  for (int round = 0; round < MOST_ROUNDS && (stmt = find_next(proposal, spared, tried)); round++) {
    if (tw_role_is_own(stmt->origin.role))
      finish_loops(proposal, equipment, stmt->origin.stage);
    else
      tw_cover_chore(proposal, equipment, tw_stmt_list(proposal->arena, stmt, TW_STMT_STORE).at[0]);
  }
}
