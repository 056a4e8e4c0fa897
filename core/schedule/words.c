#include "core/schedule/words.h"

#include "core/base/limits.h"
#include "core/language/lexer.h"
#include "core/lowering/naming.h"

static TwStrings list_stages(const TwPlan *plan) {
  TwStrings names = {0};
  for (int i = 0; i < plan->stages.count; i++)
    tw_append(plan->arena, &names, plan->stages.at[i]->name);
  return names;
}

TwPlanStage *tw_word_find_stage(TwPlan *plan, const TwWord *word, GError **error) {
  const char *name = word->place.stage;
  const TwPlanStage *stage = tw_plan_find_stage(plan, name);
  if (stage)
    return tw_plan_edit(plan, stage);
  g_autofree char *hint = tw_suggest_names(name, list_stages(plan));
  if (tw_kernel_find_given(plan->kernel, name))
    tw_fail(
        error, TW_ERROR_REFUSED, &word->where,
        _("%s is given, not computed, so it has no loops; cache_read and pack make a stage that "
          "copies it"),
        name);
  else
    tw_fail(error, TW_ERROR_REFUSED, &word->where, _("there is no stage %s.%s"), name, hint);
  return NULL;
}

const TwTensor *tw_word_find_tensor(const TwPlan *plan, const TwWord *word, GError **error) {
  const TwPlanStage *stage = tw_plan_find_stage(plan, word->text);
  const TwTensor *tensor = stage ? stage->tensor : tw_kernel_find_given(plan->kernel, word->text);
  if (tensor)
    return tensor;
  TwStrings names = list_stages(plan);
  const TwKernel *kernel = plan->kernel;
  for (int i = 0; i < kernel->constants.count; i++)
    tw_append(plan->arena, &names, kernel->constants.at[i]->name);
  for (int i = 0; i < kernel->inputs.count; i++)
    if (kernel->inputs.at[i].tensor)
      tw_append(plan->arena, &names, kernel->inputs.at[i].tensor->name);
  g_autofree char *hint = tw_suggest_names(word->text, names);
  tw_fail(error, TW_ERROR_REFUSED, &word->where, _("there is no tensor %s.%s"), word->text, hint);
  return NULL;
}

TwStrings tw_plan_stage_list_loops(TwArena *arena, const TwPlanStage *stage) {
  TwStrings names = {0};
  for (int i = 0; i < tw_plan_stage_count_loops(stage); i++)
    tw_append(arena, &names, stage->loops.at[i].var->name);
  return names;
}

static bool refuse_unknown_loop(const TwPlan *plan, const TwPlanStage *stage, const char *name,
                                const TwWord *word, GError **error) {
  g_autofree char *loops =
      tw_join_names(tw_plan_stage_list_loops(plan->arena, stage), TW_MAX_LOOPS_PER_STAGE);
  if (stage->loops.count == 0)
    return tw_fail(error, TW_ERROR_REFUSED, &word->where, _("%s has no loops"), stage->name);
  for (int i = tw_plan_stage_count_loops(stage); i < stage->loops.count; i++)
    if (g_str_equal(stage->loops.at[i].var->name, name))
      return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                     _("%s.%s is scattered, so it is no loop. The loops of %s are now: %s"),
                     stage->name, name, stage->name, loops);
  for (int i = stage->relations.count - 1; i >= 0; i--) {
    const TwRelation *relation = &stage->relations.at[i];
    if (relation->kind == TW_RELATION_SKEW && g_str_equal(relation->whole->name, name))
      return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                     _("step %d skewed %s.%s into %s. The loops of %s are now: %s"), relation->step,
                     stage->name, name, relation->inner->name, stage->name, loops);
    if (relation->kind != TW_RELATION_FUSE && g_str_equal(relation->whole->name, name))
      return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                     _("step %d split %s.%s into %s and %s. The loops of %s are now: %s"),
                     relation->step, stage->name, name, relation->outer->name,
                     relation->inner->name, stage->name, loops);
    if (relation->kind == TW_RELATION_FUSE &&
        (g_str_equal(relation->outer->name, name) || g_str_equal(relation->inner->name, name)))
      return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                     _("step %d fused %s.%s into %s. The loops of %s are now: %s"), relation->step,
                     stage->name, name, relation->whole->name, stage->name, loops);
  }
  /* A reduction inside a larger expression is a stage of its own, named after this one. */
  g_autofree char *prefix = g_strconcat(stage->name, "_", NULL);
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *other = plan->stages.at[i];
    for (int j = 0; g_str_has_prefix(other->name, prefix) && j < other->loops.count; j++)
      if (g_str_equal(other->loops.at[j].var->name, name))
        return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                       _("%s has no loop %s, but %s does. The loops of %s are: %s"), stage->name,
                       name, other->name, stage->name, loops);
  }
  return tw_fail(error, TW_ERROR_REFUSED, &word->where, _("%s has no loop %s. Its loops are: %s"),
                 stage->name, name, loops);
}

bool tw_word_find_own_loop(TwPlan *plan, const TwPlanStage *own, const TwWord *word,
                           TwNamedLoop *loop, GError **error) {
  if (!word->place.stage)
    return tw_fail(error, TW_ERROR_INPUT, &word->where,
                   _("write a loop with its stage, as Stage.loop, not just %s"), word->text);
  TwPlanStage *stage = tw_word_find_stage(plan, word, error);
  if (!stage)
    return false;
  if (own && stage != own)
    return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                   _("this step works on the loops of one stage, and %s is not a loop of %s"),
                   word->text, own->name);
  if (stage->is_inlined) {
    tw_fail(error, TW_ERROR_REFUSED, &word->where, _("%s is inlined, so it has no loops"),
            stage->name);
    tw_error_offer(error, _("Give it loops again"),
                   TW_STEPS(tw_step(plan->arena, TW_STEP_COMPUTE_AT, stage->name, TW_ROOT)));
    return false;
  }
  const char *name = word->place.loop;
  for (int i = 0; i < tw_plan_stage_count_loops(stage); i++) {
    *loop = (TwNamedLoop){stage, i, stage->loops.at[i].var};
    if (g_str_equal(loop->var->name, name))
      return true;
  }
  return refuse_unknown_loop(plan, stage, name, word, error);
}

bool tw_word_find_loop(TwPlan *plan, const TwWord *word, TwNamedLoop *loop, GError **error) {
  return tw_word_find_own_loop(plan, NULL, word, loop, error);
}

bool tw_word_find_place(TwPlan *plan, const TwWord *word, const TwVar **place, GError **error) {
  TwNamedLoop loop = {0};
  bool found = !word->place.loop || tw_word_find_loop(plan, word, &loop, error);
  *place = loop.var;
  return found;
}

bool tw_word_read_count(const TwWord *word, int64_t *count, GError **error) {
  *count = word->number;
  return *count > 0 || tw_fail(error, TW_ERROR_INPUT, &word->where,
                               _("write a whole number from 1 to the limit of %d here, not %s"),
                               TW_MAX_SPLIT_FACTOR, word->text);
}

bool tw_word_check_name(const TwWord *word, GError **error) {
  return tw_is_name(word->text) ||
         tw_fail(error, TW_ERROR_INPUT, &word->where,
                 _("%s cannot be a name: use letters, digits and _, and no reserved word"),
                 word->text);
}

bool tw_refuse_unstored(const TwPlan *plan, const TwPlanStage *stage, GError **error) {
  tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s is inlined, so it is not stored"), stage->name);
  tw_error_offer(error, _("Store it again"),
                 TW_STEPS(tw_step(plan->arena, TW_STEP_COMPUTE_AT, stage->name, TW_ROOT)));
  return false;
}

bool tw_word_check_new_stage(const TwPlan *plan, const TwWord *word, GError **error) {
  if (plan->stages.count >= plan->kernel->stages.count + TW_MAX_ADDED_STAGES)
    return tw_fail(error, TW_ERROR_LIMIT, &word->where,
                   _("the steps would add more than the limit of %d stages"), TW_MAX_ADDED_STAGES);
  if (tw_plan_has_name(plan, word->text))
    return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                   _("the name %s is taken in this kernel; choose another"), word->text);
  return tw_word_check_name(word, error);
}

const char *tw_plan_stage_choose_name(TwArena *arena, const TwPlanStage *stage,
                                      const char *wanted) {
  const char *name = wanted;
  for (int i = 0, number = 2; i < stage->loops.count; i++) {
    if (g_str_equal(stage->loops.at[i].var->name, name)) {
      name = tw_arena_printf(arena, "%s%d", wanted, number++);
      i = -1;
    }
  }
  return name;
}
