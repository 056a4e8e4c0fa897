/* Of two caches in one place the later is the inner, so a chain is added from the tensor towards
 * the stage, for reads and writes alike. If the stage needs another layout, some hop must change
 * it, and all copies from there inwards have the new one. Each hop is tried as that one:
 *
 *   cache_read B at C.ko -> B_l2 scope=l2
 *   cache_read B at C.ko -> B_tile scope=scratchpad
 *   reorder_storage B_tile d1 d0
 */
#include "core/advice/relays.h"

#include "core/advice/covering.h"
#include "core/advice/flows.h"
#include "core/advice/stage-loops.h"
#include "core/ir/walk.h"

/* The stage's access of the buffer `name`, or NULL. */
static const TwExpr *find_access(TwArena *arena, const TwStmt *store, const char *name) {
  TwExprs accesses = tw_expr_list_loads(arena, store->store.value);
  tw_append(arena, &accesses, tw_store_get_target(arena, store));
  for (int i = 0; i < accesses.count; i++)
    if (g_str_equal(accesses.at[i]->tensor->name, name))
      return accesses.at[i];
  return NULL;
}

bool tw_turn_cache(TwProposal *proposal, const TwCargo *cargo, const char *name) {
  TwArena *arena = proposal->arena;
  TwStageLoops site;
  if (!cargo->along)
    return true;
  if (!tw_stage_loops_find(arena, proposal->schedule, cargo->stage, cargo->along, &site))
    return false;
  const TwVar *var = site.loops.at[tw_loop_set_outermost(site.region)]->loop.var;
  const TwExpr *access = find_access(arena, site.path.at[site.path.count - 1], name);
  int along = access ? access->args.count - 1 : -1;
  while (along >= 0 && !tw_expr_uses_var(access->args.at[along], var))
    along--;
  bool is_last = true;
  for (int d = along + 1; along >= 0 && d < access->args.count; d++)
    is_last &= tw_expr_equals_int(access->tensor->shape.at[d], 1);
  if (is_last)
    return along >= 0;
  const TwStageInfo *cache = tw_schedule_find_stage(proposal->schedule, name);
  if (cache->loops.count != access->args.count)
    return false;
  TwStrings order = {0};
  for (int d = 1; d <= cache->loops.count - along; d++)
    tw_append(arena, &order, cache->loops.at[along + d % (cache->loops.count - along)].name);
  return tw_proposal_try(proposal, TW_STEP_REORDER_STORAGE, name, order);
}

typedef struct {
  const TwMemory *memory;
  TwPlace place;
} Stop;
typedef TW_LIST(Stop) Stops;

/* `source` is the copy before it, or NULL. Returns its name, or NULL. */
static const char *add_copy(TwProposal *proposal, const TwCargo *cargo, Stop stop,
                            const char *source, bool is_last) {
  TwArena *arena = proposal->arena;
  const char *scope = stop.memory ? stop.memory->name : NULL;
  const char *suffix = is_last ? "_tile" : scope ? tw_arena_printf(arena, "_%s", scope) : "_packed";
  const char *name = tw_schedule_name_stage(arena, proposal->schedule,
                                            tw_tensor_held(cargo->access->tensor)->name, suffix);
  bool is_added =
      cargo->is_output
          ? tw_proposal_try(proposal, TW_STEP_CACHE_WRITE, cargo->stage, stop.place, name, scope)
      : cargo->packs && !source
          ? tw_proposal_pack(proposal, cargo->store, cargo->access, stop.place, name, scope)
          : tw_proposal_try(proposal, TW_STEP_CACHE_READ,
                            source ? source : cargo->access->tensor->name, stop.place, name, scope);
  return is_added ? name : NULL;
}

static bool add_chain(TwProposal *proposal, const TwEquipment *equipment, const TwCargo *cargo,
                      Stops stops, int first_turned) {
  TwProposal trial = *proposal;
  const char *name = NULL;
  const TwMemory *before = cargo->access->tensor->memory;
  for (int i = 0; i < stops.count; i++) {
    const TwMemory *memory = stops.at[i].memory;
    name = add_copy(&trial, cargo, stops.at[i], name, i == stops.count - 1);
    if (!name || (i >= first_turned && !tw_turn_cache(&trial, cargo, name)))
      return false;
    if ((before || memory) && !tw_cover_stage(&trial, equipment, name, false) &&
        (tw_is_device(before) || tw_is_device(memory)))
      return false;
    before = memory;
  }
  *proposal = trial;
  return true;
}

static bool try_routes(TwProposal *proposal, const TwEquipment *equipment, const TwCargo *cargo,
                       const TwPlace *staging) {
  TwArena *arena = proposal->arena;
  const TwTensor *buffer = cargo->access->tensor;
  const TwMemory *far = staging ? NULL : buffer->memory;
  TwRoutes routes =
      tw_list_routes(arena, equipment, buffer->type, cargo->is_output ? cargo->memory : far,
                     cargo->is_output ? far : cargo->memory);
  for (int i = 0; i < routes.count; i++) {
    TwRoute route = routes.at[i];
    Stops stops = {0};
    if (staging)
      tw_append(arena, &stops, (Stop){NULL, *staging});
    for (int j = 1; j < route.count; j++)
      tw_append(arena, &stops,
                (Stop){route.at[cargo->is_output ? route.count - 1 - j : j], cargo->place});
    for (int turned = staging || !cargo->along ? 0 : stops.count - 1; turned >= 0; turned--)
      if (add_chain(proposal, equipment, cargo, stops, turned))
        return true;
  }
  return false;
}

bool tw_relay(TwProposal *proposal, const TwEquipment *equipment, const TwCargo *cargo) {
  return try_routes(proposal, equipment, cargo, NULL);
}

bool tw_relay_staged(TwProposal *proposal, const TwEquipment *equipment, const TwCargo *cargo,
                     TwPlace place) {
  return try_routes(proposal, equipment, cargo, &place);
}

bool tw_relay_padded(TwProposal *proposal, const TwEquipment *equipment, const TwCargo *cargo) {
  const TwTensor *buffer = cargo->access->tensor;
  TwRoutes routes = tw_list_routes(proposal->arena, equipment, buffer->type,
                                   cargo->is_output ? cargo->memory : NULL,
                                   cargo->is_output ? NULL : cargo->memory);
  if (routes.count == 0 || tw_is_device(buffer->memory))
    return false;
  TwRoute route = routes.at[0];
  TwProposal trial = *proposal;
  const char *name = NULL;
  for (int i = 0; i < route.count; i++) {
    Stop stop = {route.at[cargo->is_output ? route.count - 1 - i : i], cargo->place};
    name = add_copy(&trial, cargo, stop, name, i == route.count - 1);
    if (!name || !tw_turn_cache(&trial, cargo, name))
      return false;
  }
  *proposal = trial;
  return true;
}

bool tw_relay_by_loops(TwProposal *proposal, const TwCargo *cargo) {
  TwProposal trial = *proposal;
  const char *name = add_copy(&trial, cargo, (Stop){cargo->memory, cargo->place}, NULL, true);
  if (!name || !tw_turn_cache(&trial, cargo, name))
    return false;
  *proposal = trial;
  return true;
}
