/* A pack has a loop for each loop inside its place that moves its read, so its place decides its
 * loops. With jo, k and ji around B[k, 16 * jo + ji], it has [k, ji] at jo, and gains jo when
 * compute_at takes it to the root. */
#include "core/base/limits.h"
#include "core/lowering/lower.h"
#include "core/schedule/effects.h"

/* Leaves the pack with no loops. */
static bool find_layout(TwPlan *plan, TwPlanStage *cache, TwVars *layout, GError **error) {
  cache->kind = TW_STAGE_PACK;
  cache->roots = cache->layout = (TwVars){0};
  cache->loops = (TwPlanLoops){0};
  cache->relations = (TwRelations){0};
  cache->storage_order = (TwInts){0};
  cache->tensorization = (TwTensorization){0};
  cache->spatial_count = cache->layout_step = 0;
  cache->copied_pack = NULL;
  tw_plan_find_guests(plan);
  if (!tw_lower_layout(plan, cache, layout, error))
    return false;
  return layout->count <= TW_MAX_LOOPS_PER_STAGE ||
         tw_fail(error, TW_ERROR_LIMIT, NULL, _("%s would have more than the limit of %d loops"),
                 cache->name, TW_MAX_LOOPS_PER_STAGE);
}

static int find_var(TwVars vars, const TwVar *var) {
  for (int i = 0; i < vars.count; i++)
    if (vars.at[i] == var)
      return i;
  return -1;
}

static void start_afresh(TwArena *arena, TwPlanStage *pack, TwVars layout, int step) {
  pack->layout = layout;
  pack->layout_step = step;
  for (int i = 0; i < layout.count; i++)
    tw_plan_add_root(arena, pack, tw_plan_stage_choose_name(arena, pack, layout.at[i]->name),
                     false);
}

static bool choose_read(TwPlan *plan, const TwStep *step, TwPlanStage *pack, GError **error) {
  const TwWord *reader = tw_step_find_option(step, "reader");
  const TwWord *read = tw_step_find_option(step, "read");
  const TwPlanStage *stage = reader ? tw_word_find_stage(plan, reader, error) : NULL;
  if (stage)
    pack->chosen_reader = stage->name;
  return (!reader || stage) && (!read || tw_word_read_count(read, &pack->chosen_read, error));
}

bool tw_apply_pack(TwPlan *plan, const TwStep *step, GError **error) {
  if (!tw_apply_cache_read(plan, step, error))
    return false;
  TwPlanStage *pack = tw_plan_edit(plan, plan->stages.at[plan->stages.count - 1]);
  TwVars layout;
  if (!choose_read(plan, step, pack, error) || !find_layout(plan, pack, &layout, error))
    return false;
  start_afresh(plan->arena, pack, layout, step->number);
  return true;
}

/* Whether anything but its own marks and splits depends on its loops. */
static bool has_guests(const TwPlan *plan, const TwPlanStage *pack) {
  bool found = pack->shared_loop || pack->copied_pack;
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *other = plan->stages.at[i];
    found |= g_strcmp0(other->copied_pack, pack->name) == 0 ||
             tw_plan_stage_find_level(pack, other->place) >= 0 ||
             tw_plan_stage_find_level(pack, other->store_place) >= 0 ||
             tw_plan_stage_find_level(pack, other->partner_loop) >= 0;
  }
  for (int i = 0; i < plan->prefetches.count; i++)
    found |= tw_plan_stage_find_level(pack, plan->prefetches.at[i].place) >= 0;
  return found;
}

/* A skew by the loop needs it too. */
static bool can_go(const TwPlanStage *pack, const TwVar *root) {
  for (int i = 0; i < pack->relations.count; i++)
    if (pack->relations.at[i].outer == root)
      return false;
  return tw_plan_stage_find_level(pack, root) >= 0;
}

/* Whether each of its roots stays in the layout, or is still a loop that can simply go. */
static bool can_keep_loops(const TwPlanStage *old, TwVars layout) {
  for (int i = 0; i < old->roots.count; i++)
    if (find_var(layout, old->layout.at[i]) < 0 && !can_go(old, old->roots.at[i]))
      return false;
  return true;
}

/* A new loop goes outside all that run over later dimensions. */
static void insert_loop(TwArena *arena, TwPlanStage *pack, TwPlanLoop loop, int dimension) {
  tw_append(arena, &pack->loops, loop);
  TwLoopSet later = 0;
  for (int i = dimension + 1; i < pack->roots.count; i++)
    later |= tw_plan_stage_find_heirs(pack, pack->roots.at[i]);
  for (int i = pack->loops.count - 1; later && i > tw_loop_set_outermost(later); i--) {
    pack->loops.at[i] = pack->loops.at[i - 1];
    pack->loops.at[i - 1] = loop;
  }
}

static void keep_loops(TwArena *arena, TwPlanStage *pack, const TwPlanStage *old) {
  pack->loops = (TwPlanLoops){0};
  pack->relations = old->relations;
  for (int i = 0; i < old->loops.count; i++) {
    int root = find_var(old->roots, old->loops.at[i].var);
    if (root < 0 || find_var(pack->layout, old->layout.at[root]) >= 0)
      tw_append(arena, &pack->loops, old->loops.at[i]);
  }
  for (int i = pack->layout.count - 1; i >= 0; i--) {
    int root = find_var(old->layout, pack->layout.at[i]);
    const char *name = tw_plan_stage_choose_name(arena, pack, pack->layout.at[i]->name);
    pack->roots.at[i] = root >= 0 ? old->roots.at[root] : tw_var_new(arena, name, TW_INDEX);
    if (root < 0)
      insert_loop(arena, pack, (TwPlanLoop){pack->roots.at[i], .step = pack->step}, i);
  }
  for (int i = 0; old->storage_order.count > 0 && i < pack->layout.count; i++)
    if (find_var(old->layout, pack->layout.at[i]) < 0)
      tw_append(arena, &pack->storage_order, i);
  for (int i = 0; i < old->storage_order.count; i++) {
    int dimension = find_var(pack->layout, old->layout.at[old->storage_order.at[i]]);
    if (dimension >= 0)
      tw_append(arena, &pack->storage_order, dimension);
  }
  if (tw_plan_stage_find_level(pack, old->tensorization.loop) >= 0)
    pack->tensorization = old->tensorization;
}

bool tw_lay_out_again(TwPlan *plan, TwPlanStage *pack, const TwStep *step, GError **error) {
  if (has_guests(plan, pack))
    return true; /* lowering judges whether the layout that it has will do */
  TwPlanStage old = *pack;
  TwVars layout;
  if (!find_layout(plan, pack, &layout, error))
    return false;
  start_afresh(plan->arena, pack, layout, step->number);
  if (can_keep_loops(&old, layout) && old.loops.count + layout.count <= TW_MAX_LOOPS_PER_STAGE)
    keep_loops(plan->arena, pack, &old);
  return true;
}
