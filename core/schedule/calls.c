/* The steps that bring in intrinsics and passes. */
#include "core/schedule/calls.h"

#include "core/analysis/linear.h"
#include "core/intrinsics/description.h"
#include "core/schedule/effects.h"

static const TwIntrinsic *find_intrinsic(const TwStep *step, GError **error) {
  const TwWord *name = &step->words.at[1];
  const TwIntrinsic *intrinsic = tw_program_find_intrinsic(step->program, name->text, error);
  tw_error_locate(error, &name->where);
  return intrinsic;
}

static TwOperandChoices list_choices(TwArena *arena, const TwStep *step) {
  TwOperandChoices choices = {0};
  for (int i = 0; i < step->options.count; i++)
    tw_append(arena, &choices,
              (TwOperandChoice){step->options.at[i].key.text, step->options.at[i].value.text});
  return choices;
}

static bool names_no_intrinsic(const TwStep *step) {
  return g_str_equal(step->words.at[1].text, TW_NO_INTRINSIC) &&
         !tw_program_find_intrinsic(step->program, TW_NO_INTRINSIC, NULL);
}

static bool undo_tensorize(TwNamedLoop loop, GError **error) {
  if (!loop.stage->tensorization.loop)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s runs as loops already"), loop.stage->name);
  loop.stage->tensorization = (TwTensorization){0};
  return true;
}

bool tw_apply_tensorize(TwPlan *plan, const TwStep *step, GError **error) {
  TwNamedLoop loop;
  TwTensorization wanted = {.step = step->number};
  if (!tw_word_find_loop(plan, &step->words.at[0], &loop, error))
    return false;
  if (names_no_intrinsic(step))
    return undo_tensorize(loop, error);
  if (!(wanted.intrinsic = find_intrinsic(step, error)))
    return false;
  wanted.loop = loop.var;
  wanted.choices = list_choices(plan->arena, step);
  loop.stage->tensorization = wanted;
  loop.stage->is_scheduled = true;
  return true;
}

/* Lowering may find no use for the intrinsic yet, so its kind is judged here. */
static bool choose_chore_call(TwPlan *plan, const TwStep *step, int inputs, TwChoreCall *chosen,
                              GError **error) {
  if (names_no_intrinsic(step)) {
    bool had_one = chosen->intrinsic != NULL;
    *chosen = (TwChoreCall){0};
    return had_one || tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s has no %s to take back"),
                              step->words.at[0].text, step->kind->name);
  }
  const TwIntrinsic *intrinsic = find_intrinsic(step, error);
  if (!intrinsic)
    return false;
  *chosen = (TwChoreCall){intrinsic, list_choices(plan->arena, step), step->number};
  return tw_intrinsic_count_read_tensors(intrinsic) == inputs ||
         tw_fail(error, TW_ERROR_REFUSED, &step->words.at[1].where,
                 inputs == 0
                     ? _("%s is no fill, which reads no tensor and has no reduction, as in "
                         "d[i < n, j < m] = 0")
                     : _("%s is no copy, which reads one tensor and has no reduction, as in "
                         "d[i < n, j < m] = s[i, j]"),
                 intrinsic->description->name);
}

bool tw_apply_fill(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage *stage = tw_word_find_stage(plan, &step->words.at[0], error);
  if (stage && stage->is_inlined)
    return tw_refuse_unstored(plan, stage, error);
  return stage && choose_chore_call(plan, step, 0, &stage->fill, error);
}

bool tw_apply_reload(TwPlan *plan, const TwStep *step, GError **error) {
  TwPlanStage *stage = tw_word_find_stage(plan, &step->words.at[0], error);
  if (stage && stage->kind != TW_STAGE_WRITE_BACK)
    return tw_fail(error, TW_ERROR_REFUSED, &step->words.at[0].where,
                   _("only a write cache reloads a partial result, and %s is none; name the stage "
                     "that cache_write made"),
                   stage->name);
  return stage && choose_chore_call(plan, step, 1, &stage->reload, error);
}

bool tw_apply_replacement(TwPlan *plan, const TwStep *step, GError **error) {
  TwReplacement replacement = {.is_store = step->kind->id == TW_STEP_REPLACE_STORE,
                               .step = step->number};
  if (!tw_word_find_tensor(plan, &step->words.at[0], error) ||
      !(replacement.intrinsic = find_intrinsic(step, error)))
    return false;
  replacement.tensor = step->words.at[0].text;
  tw_append(plan->arena, &plan->replacements, replacement);
  return true;
}

/* Later steps may rely on a fixed size, to vectorize a whole axis for one. */
static bool fix_size(TwPlan *plan, const TwVar *size, const TwWord *value, GError **error) {
  TwArena *arena = plan->arena;
  TwValue fixed;
  if (!tw_value_parse(TW_I64, value->text, &fixed) || fixed.i < 0)
    return tw_fail(error, TW_ERROR_INPUT, &value->where,
                   _("the size %s must be a whole number, 0 or more, not %s"), size->name,
                   value->text);
  const TwExpr *is_fixed = tw_binary(arena, TW_OP_EQ, tw_var(arena, size), tw_int(arena, fixed.i));
  for (int i = plan->kernel->assumptions.count; i < plan->assumptions.count; i++)
    if (tw_expr_equal(plan->assumptions.at[i], is_fixed))
      return tw_fail(error, TW_ERROR_REFUSED, &value->where, _("%s is already fixed at %s"),
                     size->name, value->text);
  g_autoptr(TwFacts) facts = tw_facts_new(arena, plan->kernel->sizes, plan->assumptions);
  if (tw_facts_prove(facts, tw_negate(arena, is_fixed)))
    return tw_fail(error, TW_ERROR_REFUSED, &value->where,
                   _("%s = %s breaks an assumption of the kernel, or an earlier specialize"),
                   size->name, value->text);
  tw_append(arena, &plan->assumptions, is_fixed);
  return true;
}

/* The pass manager judges the name and the options, since a plugin may bring the pass. */
bool tw_apply_pass(TwPlan *plan, const TwStep *step, GError **error) {

  if (!g_str_equal(step->words.at[0].text, "specialize") ||
      g_strcmp0(tw_step_get_option(step, "enabled"), "false") == 0)
    return true;
  for (int i = 0; i < plan->kernel->sizes.count; i++) {
    const TwVar *size = plan->kernel->sizes.at[i];
    const TwWord *value = tw_step_find_option(step, size->name);
    if (value && !fix_size(plan, size, value, error))
      return false;
  }
  return true;
}
