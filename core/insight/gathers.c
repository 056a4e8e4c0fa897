#include "core/insight/gathers.h"

#include "core/analysis/facts.h"
#include "core/analysis/linear.h"
#include "core/insight/cost.h"
#include "core/ir/walk.h"
#include "core/passes/backend/lone-lanes.h"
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

/* Which accesses go lane by lane depends on nothing of a target but the width of its vectors. */
static const char *name_target(int vector_bytes) {
  for (const char *const *name = tw_target_names(); *name; name++) {
    TwTarget target = tw_target_find(*name);
    if (target.is_builtin && target.vector_bytes == vector_bytes)
      return *name;
  }
  return NULL;
}

static TwLoneLanesList find_lone_lanes(const TwSchedule *schedule, const TwInsight *insight,
                                       int vector_bytes) {
  void *key = GINT_TO_POINTER(vector_bytes);
  TwLoneLanesList *known = g_hash_table_lookup(insight->lone_lanes, key);
  if (known)
    return *known;
  known = tw_new(insight->arena, TwLoneLanesList);
  g_hash_table_insert(insight->lone_lanes, key, known);
  TwPassConfig config = TW_PASS_CONFIG_INIT;
  config.target = name_target(vector_bytes);
  config.stop_after = "shuffle";
  g_autoptr(GError) error = NULL; /* which the view of the C shows */
  g_autoptr(TwFunc) func = tw_pipeline_lower(schedule, &config, &error);
  if (func) {
    tw_arena_keep(insight->arena, func->arena);
    *known = tw_list_lone_lanes(insight->arena, func->body);
  }
  return *known;
}

const char *tw_explain_gather(TwArena *arena, const TwSchedule *schedule, const TwInsight *insight,
                              const TwMachine *machine, const TwStoreInsight *store,
                              const TwAccessInsight *access) {
  const TwStmt *loop = tw_store_find_vector_loop(store);
  if (!loop || is_plain(arena, store, access, loop->loop.var))
    return NULL;
  TwLoneLanesList list = find_lone_lanes(schedule, insight, machine->vector_bytes);
  TwLoneLanes wanted = {store->stmt->origin, access->buffer->name, .is_write = access->is_write};
  for (int i = 0; i < list.count; i++)
    if (tw_is_same_access(&list.at[i], &wanted))
      return list.at[i].note;
  return NULL;
}
