#include "core/schedule/sharers.h"

static bool is_among(TwEditedStages stages, const TwPlanStage *stage) {
  for (int i = 0; i < stages.count; i++)
    if (stages.at[i] == stage)
      return true;
  return false;
}

TwEditedStages tw_list_members(TwPlan *plan, TwPlanStage *stage) {
  TwInts indices = tw_plan_get_members(plan, stage);
  TwEditedStages members = {0};
  for (int i = 0; i < indices.count; i++)
    tw_append(plan->arena, &members, tw_plan_edit(plan, plan->stages.at[indices.at[i]]));
  if (members.count == 0)
    tw_append(plan->arena, &members, stage);
  return members;
}

static void add_sharers(TwPlan *plan, const TwPlanStage *sharer, int level,
                        TwEditedStages *stages) {
  TwPlanStage *stage = tw_plan_edit(plan, sharer);
  if (is_among(*stages, stage))
    return;
  tw_append(plan->arena, stages, stage);
  if (tw_plan_stage_find_level(stage, stage->shared_loop) >= level)
    add_sharers(plan, tw_plan_find_owner(plan, stage->partner_loop), level, stages);
  for (int i = 0; i < plan->guests.count; i++) {
    const TwPlanStage *guest = plan->stages.at[plan->guests.at[i]];
    if (tw_plan_stage_find_level(stage, guest->partner_loop) >= level)
      add_sharers(plan, guest, level, stages);
  }
  TwEditedStages members = tw_list_members(plan, stage);
  for (int i = 1; i < members.count; i++)
    if (members.at[i]->shared_depth > level &&
        (members.at[i] == stage || members.at[i - 1] == stage))
      add_sharers(plan, members.at[members.at[i] == stage ? i - 1 : i], level, stages);
}

TwEditedStages tw_list_sharers(TwPlan *plan, TwPlanStage *stage, int level) {
  TwEditedStages stages = {0};
  add_sharers(plan, stage, level, &stages);
  return stages;
}

void tw_keep_sharing(TwPlan *plan, TwEditedStages sharers, int level, int growth) {
  for (int i = 0; i < sharers.count; i++) {
    TwEditedStages members = tw_list_members(plan, sharers.at[i]);
    for (int j = 1; j < members.count; j++) {
      TwPlanStage *before = members.at[j - 1], *after = members.at[j];
      if (after->shared_depth <= level || (before != sharers.at[i] && after != sharers.at[i]))
        continue;
      if (!is_among(sharers, before) || !is_among(sharers, after))
        after->shared_depth = level;
      else if (after == sharers.at[i])
        after->shared_depth += growth;
    }
  }
}

bool tw_share_member_loops(TwPlan *plan, TwPlanStage *a, TwPlanStage *b, int depth,
                           GError **error) {
  TwEditedStages members = tw_list_members(plan, a);
  bool is_between = false;
  for (int i = 0; i < members.count; i++) {
    TwPlanStage *member = members.at[i];
    bool is_named = member == a || member == b;
    if ((is_between || is_named) && tw_plan_stage_find_reduction(member) < depth)
      return tw_fail(error, TW_ERROR_REFUSED, NULL,
                     _("%s and %s would share %d loops, but %s has only %d outside any reduction"),
                     a->name, b->name, depth, member->name, tw_plan_stage_find_reduction(member));
    if (is_between)
      member->shared_depth =
          member == a || members.at[i - 1] == a ? depth : MAX(member->shared_depth, depth);
    is_between ^= is_named;
  }
  return true;
}

/* No two stages may have one variable, since a place is known by that. */
static const TwVar *rename_var(TwArena *arena, GHashTable *renamed, const TwVar *var) {
  if (!g_hash_table_contains(renamed, var))
    g_hash_table_insert(renamed, (void *)var, (void *)tw_var_new(arena, var->name, TW_INDEX));
  return g_hash_table_lookup(renamed, var);
}

static void copy_spatial_loops(TwArena *arena, const TwPlanStage *whole, TwPlanStage *merge) {
  g_autoptr(GHashTable) renamed = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < whole->spatial_count; i++)
    g_hash_table_insert(renamed, (void *)whole->roots.at[i], (void *)merge->roots.at[i]);
  TwPlanLoops plain = merge->loops;
  merge->loops = (TwPlanLoops){0};
  for (int i = 0; i < whole->loops.count; i++) {
    TwPlanLoop loop = whole->loops.at[i];
    loop.var = rename_var(arena, renamed, loop.var);
    if (!loop.is_reduction)
      tw_append(arena, &merge->loops, loop);
  }
  for (int i = whole->spatial_count; i < plain.count; i++)
    tw_append(arena, &merge->loops, plain.at[i]);
  for (int i = 0; i < whole->relations.count; i++) {
    TwRelation relation = whole->relations.at[i];
    relation.whole = rename_var(arena, renamed, relation.whole);
    relation.outer = rename_var(arena, renamed, relation.outer);
    relation.inner = rename_var(arena, renamed, relation.inner);
    if (!relation.is_reduction)
      tw_append(arena, &merge->relations, relation);
  }
}

void tw_join_factoring(TwPlan *plan, const TwPlanStage *whole, TwPlanStage *partial,
                       TwPlanStage *merge) {
  if (!whole->recurrence)
    return;
  TwArena *arena = plan->arena;
  copy_spatial_loops(arena, whole, merge);
  partial->recurrence = merge->recurrence = whole->recurrence;
  partial->shared_depth = whole->shared_depth;
  merge->shared_depth = tw_plan_stage_find_reduction(whole);
  partial->has_store_place = whole->has_store_place;
  partial->store_place = whole->store_place;
  TwInts old = tw_plan_get_members(plan, whole);
  TwInts members = {0};
  for (int i = 0; i < old.count; i++) {
    if (old.at[i] == whole->index)
      tw_append(arena, &members, plan->stages.count);
    tw_append(arena, &members, old.at[i]);
  }
  plan->recurrences = tw_list_copy(arena, plan->recurrences);
  plan->recurrences.at[whole->recurrence - 1] = members;
}
