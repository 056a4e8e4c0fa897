/* rfactor restates a reduction as two stages. The splits of its reduction axes become part of the
 * definition of the first, whose axes are the loops that they left. */
#include "core/analysis/simplify.h"
#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/lowering/axes.h"
#include "core/schedule/effects.h"
#include "core/schedule/sharers.h"

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  const TwPlanStage *stage;
  const TwAxisTree *tree;
  TwVars loops; /* the stage's reduction loops */
} Reduction;

static TwAxis make_axis(const Reduction *reduction, const TwVar *loop) {
  TwArena *arena = reduction->arena;
  const TwExpr *extent =
      tw_axis_part_get_extent(arena, tw_axis_tree_find(reduction->tree, loop), reduction->loops);
  return (TwAxis){loop,
                  .extent = tw_simplify(reduction->facts, tw_max(arena, extent, tw_int(arena, 0)))};
}

/* Keeps the conditions that the extents of the axes do not already ensure. */
static void add_conditions(const Reduction *reduction, TwStage *partial, TwExprs conditions) {
  TwArena *arena = reduction->arena;
  TwAxes lists[] = {partial->axes, partial->reduction_axes};
  for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
    for (int j = 0; j < lists[i].count; j++)
      tw_facts_enter_loop(reduction->facts, lists[i].at[j].var, tw_int(arena, 0),
                          lists[i].at[j].extent);
  for (int i = 0; i < conditions.count; i++) {
    if (tw_facts_prove(reduction->facts, conditions.at[i]))
      continue;
    tw_append(arena, &partial->conditions, conditions.at[i]);
    tw_facts_assume(reduction->facts, conditions.at[i]);
  }
}

static TwFactoring factor(const Reduction *reduction, const TwVar *factored, const char *name) {
  TwArena *arena = reduction->arena;
  const TwPlanStage *stage = reduction->stage;
  const TwStage *whole = stage->definition;
  TwFactoring factoring = {.whole = whole};
  TwVars axes = {0};
  for (int i = 0; i < whole->reduction_axes.count; i++) {
    tw_append(arena, &axes, whole->reduction_axes.at[i].var);
    tw_append(arena, &factoring.point,
              tw_axis_tree_find(reduction->tree, stage->roots.at[stage->spatial_count + i])->value);
  }
  TwAxis kept = make_axis(reduction, factored);
  TwTensor *tensor = tw_new(arena, TwTensor);
  *tensor = (TwTensor){name, TW_TENSOR_SCRATCH, whole->tensor->type,
                       .shape = tw_list_copy(arena, whole->tensor->shape)};
  tw_append(arena, &tensor->shape, kept.extent);
  TwStage *partial = tw_new(arena, TwStage);
  *partial = (TwStage){tensor, tw_list_copy(arena, whole->axes), .reducer = whole->reducer,
                       tw_expr_substitute(arena, whole->value, axes, factoring.point),
                       .where = whole->where};
  partial->data_ends = tw_data_ends_substitute(arena, whole->data_ends, axes, factoring.point);
  tw_append(arena, &partial->axes, kept);
  for (int i = 0; i < reduction->loops.count; i++)
    if (reduction->loops.at[i] != factored)
      tw_append(arena, &partial->reduction_axes, make_axis(reduction, reduction->loops.at[i]));
  TwExprs conditions = tw_axis_tree_list_conditions(reduction->tree);
  for (int i = 0; i < whole->conditions.count; i++)
    tw_append(arena, &conditions,
              tw_expr_substitute(arena, whole->conditions.at[i], axes, factoring.point));
  add_conditions(reduction, partial, conditions);
  /* A point that is left out must still give the identity, which takes a reduction. */
  if ((partial->conditions.count > 0 || stage->scattered_count > 0) &&
      partial->reduction_axes.count == 0)
    tw_append(arena, &partial->reduction_axes,
              (TwAxis){tw_var_new(arena, tw_plan_stage_choose_name(arena, stage, "once"), TW_INDEX),
                       .extent = tw_int(arena, 1)});

  TwPlanStage unsplit = tw_plan_stage_from_definition(
      arena, &(TwStage){whole->tensor, .axes = whole->axes}, stage->step);
  kept.var =
      tw_var_new(arena, tw_plan_stage_choose_name(arena, &unsplit, factored->name), TW_INDEX);
  TwExprs element = {0};
  for (int i = 0; i <= whole->axes.count; i++)
    tw_append(arena, &element,
              tw_var(arena, (i < whole->axes.count ? whole->axes.at[i] : kept).var));
  TwStage *merge = tw_new(arena, TwStage);
  *merge = (TwStage){whole->tensor, whole->axes, .reducer = whole->reducer,
                     tw_load(arena, tensor, element), .where = whole->where};
  tw_append(arena, &merge->reduction_axes, kept);
  partial->recurrence = merge->recurrence = whole->recurrence;
  factoring.partial = partial;
  factoring.merge = merge;
  return factoring;
}

static TwPlanStage take_over_loops(TwArena *arena, const TwPlanStage *stage, const TwStage *partial,
                                   const TwNamedLoop *factored, int step) {
  TwPlanStage heir = {partial->tensor->name,
                      TW_STAGE_COMPUTED,
                      partial->tensor,
                      partial,
                      step,
                      .spatial_count = stage->spatial_count + 1,
                      .loops = tw_list_copy(arena, stage->loops),
                      .scattered_count = stage->scattered_count,
                      .is_scheduled = true,
                      .place = stage->place,
                      .shared_loop = stage->shared_loop,
                      .partner_loop = stage->partner_loop,
                      .tensorization = stage->tensorization,
                      .fill = stage->fill};
  heir.loops.at[factored->level].is_reduction = false;
  heir.loops.count -= stage->scattered_count;
  for (int i = 0; i < stage->spatial_count; i++)
    tw_append(arena, &heir.roots, stage->roots.at[i]);
  tw_append(arena, &heir.roots, factored->var);
  for (int i = 0; i < partial->reduction_axes.count; i++) {
    const TwVar *var = partial->reduction_axes.at[i].var;
    tw_append(arena, &heir.roots, var);
    if (tw_plan_stage_find_level(&heir, var) < 0)
      tw_append(arena, &heir.loops, (TwPlanLoop){var, true, .step = step});
  }
  for (int i = tw_plan_stage_count_loops(stage); i < stage->loops.count; i++)
    tw_append(arena, &heir.loops, stage->loops.at[i]);
  for (int i = 0; i < stage->relations.count; i++)
    if (!stage->relations.at[i].is_reduction)
      tw_append(arena, &heir.relations, stage->relations.at[i]);
  return heir;
}

/* Its write caches go with the loops. An epilogue would see partial results. */
static bool move_followers(TwPlan *plan, const TwNamedLoop *factored, const TwTensor *partial,
                           GError **error) {
  const TwPlanStage *stage = factored->stage;
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *other = plan->stages.at[i];
    if (other->is_epilogue && tw_plan_stage_find_level(stage, other->place) >= 0) {
      tw_fail(error, TW_ERROR_REFUSED, NULL,
              _("%s runs inside the loops of %s, which would then hold only partial results"),
              other->name, stage->name);
      tw_error_offer(error, _("Move it to the root"),
                     TW_STEPS(tw_step(plan->arena, TW_STEP_COMPUTE_AT, other->name, TW_ROOT)));
      return false;
    }
    if (other->kind == TW_STAGE_WRITE_BACK && other->tensor == stage->tensor) {
      TwPlanStage moved = *other;
      moved.tensor = partial;
      TwPlanStage *cache = tw_plan_put(plan, i, moved);
      if (cache->storage_order.count > 0)
        tw_append(plan->arena, &cache->storage_order, cache->spatial_count);
      tw_plan_add_root(plan->arena, cache,
                       tw_plan_stage_choose_name(plan->arena, cache, factored->var->name), false);
    }
  }
  return true;
}

bool tw_apply_rfactor(TwPlan *plan, const TwStep *step, GError **error) {
  TwArena *arena = plan->arena;
  TwNamedLoop loop;
  if (!tw_word_find_loop(plan, &step->words.at[0], &loop, error) ||
      !tw_word_check_new_stage(plan, &step->names.at[0], error))
    return false;
  TwPlanStage *stage = loop.stage;
  if (!stage->loops.at[loop.level].is_reduction)
    return tw_fail(error, TW_ERROR_REFUSED, &step->words.at[0].where,
                   _("rfactor needs a reduction loop, and %s is spatial"), step->words.at[0].text);
  g_autoptr(TwFacts) facts = tw_facts_new(arena, plan->kernel->sizes, plan->kernel->assumptions);
  const TwExpr **extents = tw_new_array(arena, const TwExpr *, stage->roots.count);
  for (int i = 0; i < stage->definition->reduction_axes.count; i++)
    extents[stage->spatial_count + i] = stage->definition->reduction_axes.at[i].extent;
  Reduction reduction = {
      arena, facts, stage,
      .tree =
          tw_axis_tree_new(facts, &(TwAxisRequest){stage, extents, .last_step = G_MAXINT}, error)};
  if (!reduction.tree)
    return false;
  for (int i = 0; i < stage->loops.count; i++)
    if (stage->loops.at[i].is_reduction)
      tw_append(arena, &reduction.loops, stage->loops.at[i].var);
  TwFactoring factoring = factor(&reduction, loop.var, step->names.at[0].text);
  TwAxes axes = factoring.partial->axes;
  if (factoring.partial->data_ends.count > 0 &&
      tw_extent_is_endless(axes.at[axes.count - 1].extent))
    return tw_fail(error, TW_ERROR_REFUSED, &step->words.at[0].where,
                   _("nothing limits the data that bounds %s, so there is no room for a partial "
                     "result for each iteration; split it and factor the inner loop, or limit the "
                     "data with min() or `assume`"),
                   step->words.at[0].text);
  if (!move_followers(plan, &loop, factoring.partial->tensor, error))
    return false;
  TwPlanStage heir = take_over_loops(arena, stage, factoring.partial, &loop, step->number);
  TwPlanStage merge = tw_plan_stage_from_definition(arena, factoring.merge, stage->step);
  merge.place = stage->place;
  merge.is_epilogue = heir.is_epilogue = stage->is_epilogue;
  merge.has_store_place = stage->has_store_place;
  merge.store_place = stage->store_place;
  merge.storage_order = stage->storage_order;
  merge.memory = stage->memory;
  merge.memory_step = stage->memory_step;
  tw_join_factoring(plan, stage, &heir, &merge);
  tw_plan_put(plan, stage->index, merge);
  tw_append(arena, &plan->factorings, factoring);
  tw_keep_copies_apart(plan, tw_plan_put(plan, plan->stages.count, heir));
  return true;
}
