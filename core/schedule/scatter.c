/* scatter restates the term of a reduction (scatter-term.c), and moves the loop inside all others.
 * It stays in the plan there, so that regions, caches and the initialisation see all the elements
 * that it stands for, but no step can name it. Lowering writes it as one iteration. */
#include "core/ir/print.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"
#include "core/schedule/effects.h"
#include "core/schedule/scatter-term.h"
#include "core/schedule/sharers.h"

/* The dimension that the loop at `level` runs over, one element after the other; or -1. */
static int find_dimension(const TwPlanStage *stage, int level) {
  const TwVar *var = stage->loops.at[level].var;
  for (int i = stage->relations.count - 1; i >= 0; i--)
    if (stage->relations.at[i].kind != TW_RELATION_FUSE && stage->relations.at[i].inner == var)
      var = stage->relations.at[i].whole;
  for (int i = 0; i < stage->spatial_count; i++)
    if (stage->roots.at[i] == var)
      return i;
  return -1;
}

/* The name of what has bounds that depend on `axis`, or NULL. The axes that rfactor makes have no
 * bounds, only conditions. Lowering tests those before it evaluates the index, but it could test
 * data only afterwards, when the index may have read where the kernel does not. */
static const char *find_bounded_by(const TwStage *definition, const TwVar *axis) {
  TwAxes axes = definition->reduction_axes;
  for (int i = 0; i < axes.count; i++)
    if (tw_exprs_use_var(TW_EXPRS(axes.at[i].low, axes.at[i].high), axis))
      return axes.at[i].var->name;
  for (int i = 0; i < definition->data_ends.count; i++) {
    TwDataEnd end = definition->data_ends.at[i];
    bool depends = tw_expr_uses_var(end.value, axis);
    for (int j = 0; j < definition->conditions.count; j++)
      depends |= tw_expr_uses_var(definition->conditions.at[j], end.var) &&
                 tw_expr_uses_var(definition->conditions.at[j], axis);
    if (depends)
      return definition->tensor->name;
  }
  return NULL;
}

static bool check_loop(const TwNamedLoop *loop, const TwWord *word, GError **error) {
  const TwPlanStage *stage = loop->stage;
  if (stage->roots.count == stage->spatial_count)
    return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                   _("scatter needs a reduction, and %s is none"), stage->name);
  if (stage->loops.at[loop->level].is_reduction)
    return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                   _("scatter needs a loop over the elements of %s, and %s is a reduction loop"),
                   stage->name, word->text);
  if (tw_plan_stage_is_slanted(stage, loop->var))
    return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                   _("%s is part of a skew, so it does not run over one axis as scatter needs"),
                   word->text);
  int dimension = find_dimension(stage, loop->level);
  if (dimension < 0)
    return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                   _("scatter needs an axis or the innermost part of a split one, and %s is "
                     "neither"),
                   word->text);
  const char *bounded =
      find_bounded_by(stage->definition, stage->definition->axes.at[dimension].var);
  return !bounded ||
         tw_fail(error, TW_ERROR_REFUSED, &word->where,
                 _("the bounds of %s depend on %s, so each element of %s has terms of its own"),
                 bounded, stage->roots.at[dimension]->name, stage->name);
}

static bool check_nothing_placed(const TwPlan *plan, const TwNamedLoop *loop, const TwWord *word,
                                 GError **error) {
  const TwPlanStage *stage = loop->stage;
  for (int i = 0; i < plan->prefetches.count; i++)
    if (plan->prefetches.at[i].place == loop->var)
      return tw_fail(error, TW_ERROR_REFUSED, NULL,
                     _("%s is placed at %s, a loop that scatter would remove"),
                     plan->prefetches.at[i].buffer, word->text);
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *other = plan->stages.at[i];
    const TwVar *shared = other == stage ? other->shared_loop : other->partner_loop;
    if (tw_plan_stage_find_level(stage, shared) >= loop->level)
      return tw_fail(error, TW_ERROR_REFUSED, NULL,
                     _("%s is shared with another stage, which still needs that loop"), word->text);
    if (other->place != loop->var && other->store_place != loop->var)
      continue;
    tw_fail(error, TW_ERROR_REFUSED, NULL,
            _("%s is placed at %s, a loop that scatter would remove"), other->name, word->text);
    const TwVar *outside = loop->level > 0 ? stage->loops.at[loop->level - 1].var : stage->place;
    TwStepId move = other->place == loop->var ? TW_STEP_COMPUTE_AT : TW_STEP_STORE_AT;
    tw_error_offer(
        error, _("Move it outside that loop"),
        TW_STEPS(tw_step(plan->arena, move, other->name, tw_plan_name_place(plan, outside))));
    return false;
  }
  return true;
}

static bool refuse_term(const TwPlan *plan, const TwStage *definition, const char *axis,
                        TwScatterTerm term, GError **error) {
  const char *name = definition->tensor->name;
  bool is_pair = definition->value->op == TW_OP_CANDIDATE;
  const TwExpr *shown = is_pair ? definition->value->args.at[0] : definition->value;
  g_autofree char *culprit = tw_expr_to_text(term.culprit ? term.culprit : shown);
  if (term.fit == TW_SCATTER_NARROW_CAST)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s can wrap, so one term may count for several elements of %s. Compare in "
                     "i64, as in i64(INDEX) == %s, or assume an extent that fits %s"),
                   culprit, name, axis, tw_type_name(term.culprit->type));
  if (term.fit == TW_SCATTER_GUARDED_READ)
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s reads %s only after a test of an axis that would be scattered, and it may "
                     "be out of bounds without that test. Put INDEX == %s before the test"),
                   name, culprit, axis);
  TwType type = shown->type;
  if (is_pair && !tw_type_is_float(type))
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("every integer can win an argmax or an argmin, so select cannot leave a term "
                     "of %s out. Compare "
                     "floats, as in select(INDEX == %s, f64(VALUE), nan)"),
                   name, axis);
  g_autofree char *identity =
      tw_value_format(type, is_pair ? tw_candidate_get_idle_value(type)
                                    : tw_reducer_identity(definition->reducer, type));
  tw_fail(error, TW_ERROR_REFUSED, NULL,
          _("scatter needs a term of the form select(INDEX == %s, VALUE, %s), where INDEX is an "
            "integer that is free of %s and the test may have further 'and' parts, but the term "
            "of %s is %s"),
          axis, identity, axis, name, culprit);
  for (int i = 0; i < term.stored.count; i++)
    tw_error_offer(error, tw_arena_printf(plan->arena, _("Inline %s"), term.stored.at[i]->name),
                   TW_STEPS(tw_step(plan->arena, TW_STEP_INLINE, term.stored.at[i]->name)));
  return false;
}

/* The loops at `levels` go inside the others, in the order of their dimensions in `order`. */
static void move_loops(TwArena *arena, TwPlanStage *stage, TwLoopSet levels, TwInts order) {
  TwPlanLoops loops = {0};
  for (int i = 0; i < stage->loops.count; i++)
    if (!(levels >> i & 1))
      tw_append(arena, &loops, stage->loops.at[i]);
  for (int i = 0; i < order.count; i++)
    for (int j = 0; j < stage->loops.count; j++)
      if (levels >> j & 1 && find_dimension(stage, j) == order.at[i])
        tw_append(arena, &loops,
                  (TwPlanLoop){stage->loops.at[j].var, .step = stage->loops.at[j].step});
  stage->loops = loops;
  stage->scattered_count = order.count;
  stage->is_scheduled = true;
}

void tw_keep_copies_apart(const TwPlan *plan, TwPlanStage *stage) {
  const TwTensor *whole = tw_factorings_find_whole(plan->factorings, stage->tensor);
  if (stage->scattered_count == 0 || stage->storage_order.count > 0 || whole == stage->tensor)
    return;
  for (int i = 0; i < stage->spatial_count; i++)
    tw_append(plan->arena, &stage->storage_order, (whole->shape.count + i) % stage->spatial_count);
}

bool tw_apply_scatter(TwPlan *plan, const TwStep *step, GError **error) {
  TwArena *arena = plan->arena;
  const TwWord *word = &step->words.at[0];
  TwNamedLoop loop;
  if (!tw_word_find_loop(plan, word, &loop, error) || !check_loop(&loop, word, error) ||
      !check_nothing_placed(plan, &loop, word, error))
    return false;
  tw_keep_sharing(plan, (TwEditedStages){.at = &loop.stage, 1}, loop.level, 0);
  TwPlanStage stage = *loop.stage;
  TwLoopSet levels = tw_loops_inside(tw_plan_stage_count_loops(&stage) - 1);
  levels |= (TwLoopSet)1 << loop.level;
  TwInts dimensions = {0};
  for (int i = 0; i < stage.loops.count; i++)
    if (levels >> i & 1)
      tw_append(arena, &dimensions, find_dimension(&stage, i));
  TwScatterTerm term = tw_restate_for_scatter(plan, stage.definition, dimensions);
  if (term.fit != TW_SCATTER_FITS)
    return refuse_term(plan, stage.definition, stage.roots.at[dimensions.at[0]]->name, term, error);
  TwStage *restated = tw_clone(arena, TwStage, stage.definition);
  restated->value = term.value;
  tw_append(arena, &plan->restatements, (TwRestatement){stage.definition, .restated = restated});
  stage.definition = restated;
  move_loops(arena, &stage, levels, term.order);
  tw_keep_copies_apart(plan, &stage);
  tw_plan_put(plan, stage.index, stage);
  return true;
}
