#include "core/insight/gathers.h"

#include "core/analysis/facts.h"
#include "core/analysis/linear.h"
#include "core/insight/cost.h"
#include "core/ir/walk.h"
#include "core/passes/backend/shuffle.h"
#include "core/passes/pipeline.h"

/* A guard that differs between lanes may have the index of what it guards clamped. */
static bool has_border(const TwExpr *expr, const TwVar *var) {
  if (tw_op_is_comparison(expr->op) && tw_is_about_indices(expr))
    return tw_expr_uses_var(expr, var);
  for (int i = 0; expr->op != TW_OP_LOAD && i < expr->args.count; i++)
    if (has_border(expr->args.at[i], var))
      return true;
  return false;
}

static bool is_plain(TwArena *arena, const TwStoreInsight *store, const TwAccessInsight *access,
                     const TwVar *var) {
  TwExprs indices = tw_store_get_indices(store, access);
  for (int i = 0; i < indices.count; i++) {
    int64_t step = 0;
    if (!tw_linear_isolate(arena, indices.at[i], var, &step, NULL) ||
        ABS(step) > (i == indices.count - 1))
      return false;
  }
  return access->is_write || !has_border(store->stmt->store.value, var);
}

static bool may_be_gathered(TwArena *arena, const TwStoreInsight *store,
                            const TwAccessInsight *access) {
  const TwStmt *loop = tw_store_find_vector_loop(store);
  return loop && !is_plain(arena, store, access, loop->loop.var);
}

bool tw_insight_may_gather(const TwInsight *insight) {
  g_autoptr(TwArena) arena = tw_arena_new();
  for (int i = 0; i < insight->stores.count; i++) {
    const TwStoreInsight *store = &insight->stores.at[i];
    for (int j = 0; !store->call && j < store->accesses.count; j++)
      if (may_be_gathered(arena, store, &store->accesses.at[j]))
        return true;
  }
  return false;
}

/* The number of registers tells the targets of one width apart. */
static const char *name_target(const TwMachine *machine) {
  const char *found = NULL;
  for (const char *const *name = tw_target_names(); *name; name++) {
    TwTarget target = tw_target_find(*name);
    if (target.is_builtin && target.vector_bytes == machine->vector_bytes &&
        (!found || target.registers == machine->vector_registers))
      found = *name;
  }
  return found;
}

TwLoneLanesList tw_find_gathers(TwArena *arena, const TwSchedule *schedule,
                                const TwMachine *machine) {
  TwPassConfig config = TW_PASS_CONFIG_INIT;
  config.target = name_target(machine);
  config.stop_after = "select_instructions";
  g_autoptr(GError) error = NULL; /* which the view of the C shows */
  g_autoptr(TwFunc) func = config.target ? tw_pipeline_lower(schedule, &config, &error) : NULL;
  if (!func)
    return (TwLoneLanesList){0};
  tw_arena_keep(arena, func->arena);
  TwTarget target = tw_target_find(config.target);
  return tw_foresee_lone_lanes(arena, func, &target);
}

void tw_insight_set_gathers(const TwInsight *insight, const TwMachine *machine,
                            TwLoneLanesList gathers) {
  TwArena *arena = insight->arena;
  gathers = tw_list_copy(arena, gathers);
  for (int i = 0; i < gathers.count; i++) {
    TwLoneLanes *copy = &gathers.at[i];
    copy->origin =
        (TwOrigin){.stage = tw_arena_strdup(arena, copy->origin.stage), .role = copy->origin.role};
    copy->tensor = tw_arena_strdup(arena, copy->tensor);
    copy->note = tw_arena_strdup(arena, copy->note);
  }
  g_hash_table_insert(insight->lone_lanes, (void *)name_target(machine),
                      tw_clone(arena, TwLoneLanesList, &gathers));
}

TwLoneLanesList tw_insight_get_gathers(const TwInsight *insight, const TwMachine *machine) {
  const TwLoneLanesList *known = g_hash_table_lookup(insight->lone_lanes, name_target(machine));
  return known ? *known : (TwLoneLanesList){0};
}

const char *tw_explain_gather(TwArena *arena, const TwSchedule *schedule, const TwInsight *insight,
                              const TwMachine *machine, const TwStoreInsight *store,
                              const TwAccessInsight *access) {
  if (!may_be_gathered(arena, store, access))
    return NULL;
  if (!g_hash_table_contains(insight->lone_lanes, name_target(machine))) {
    g_autoptr(TwArena) scratch = tw_arena_new();
    tw_insight_set_gathers(insight, machine, tw_find_gathers(scratch, schedule, machine));
  }
  TwLoneLanesList list = tw_insight_get_gathers(insight, machine);
  TwLoneLanes wanted = {store->stmt->origin, tw_tensor_get_memory(access->buffer)->name,
                        .is_write = access->is_write};
  for (int i = 0; i < list.count; i++)
    if (tw_is_same_access(&list.at[i], &wanted))
      return list.at[i].note;
  return NULL;
}
