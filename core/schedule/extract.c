/* extract restates a reduction so that it reads one operand from a new stage (extract-term.c). The
 * reduction keeps its loops, and the new stage is scheduled like any of the kernel's. */
#include "core/interpreter/array.h"
#include "core/intrinsics/description.h"
#include "core/ir/domain.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/lowering/sites.h"
#include "core/schedule/effects.h"
#include "core/schedule/extract-term.h"

static bool check_stage(const TwPlan *plan, const TwPlanStage *stage, const TwWord *word,
                        GError **error) {
  if (stage->roots.count == stage->spatial_count)
    return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                   _("extract needs a reduction, and %s is none"), stage->name);
  if (stage->recurrence || stage->definition->data_ends.count > 0)
    return tw_fail(error, TW_ERROR_REFUSED, &word->where,
                   _("%s is part of a recurrence or has a bound that comes from data, so write "
                     "its operand as a stage in the kernel"),
                   stage->name);
  bool is_restated = stage->scattered_count > 0;
  for (int i = 0; i < plan->factorings.count; i++)
    is_restated |= plan->factorings.at[i].partial->tensor == stage->tensor ||
                   plan->factorings.at[i].merge->tensor == stage->tensor;
  return !is_restated ||
         tw_fail(error, TW_ERROR_REFUSED, &word->where,
                 _("rfactor or scatter has restated %s; extract must come before that step"),
                 stage->name);
}

static const TwExpr *choose_read(TwArena *arena, const TwStep *step, TwExprs reads,
                                 GError **error) {
  const TwWord *words = step->words.at, *option = tw_step_find_option(step, "read");
  int64_t number = 1;
  if (option && !tw_word_read_count(option, &number, error))
    return NULL;
  if (number <= reads.count && (option || reads.count == 1))
    return reads.at[number - 1];
  if (reads.count == 0)
    tw_fail(error, TW_ERROR_REFUSED, &words[0].where, _("the term of %s does not read %s"),
            words[1].text, words[0].text);
  else
    tw_fail(error, TW_ERROR_REFUSED, NULL, _("read= must choose a read of %s in %s, from 1 to %d"),
            words[0].text, words[1].text, reads.count);
  const TwStep *plain =
      tw_step(arena, TW_STEP_EXTRACT, words[0].text, words[1].text, step->names.at[0].text);
  for (int i = 0; i < MIN(reads.count, 4); i++) {
    g_autofree char *text = tw_expr_to_text(reads.at[i]);
    tw_error_offer(error, tw_arena_printf(arena, _("Extract %s"), text),
                   TW_STEPS(tw_step_with_option(arena, plain, "read", i + 1)));
  }
  return NULL;
}

static bool check_extraction(TwExtraction extraction, const char *stage, GError **error) {
  if (extraction.unsafe) {
    g_autofree char *text = tw_expr_to_text(extraction.unsafe);
    return tw_fail(error, TW_ERROR_REFUSED, NULL,
                   _("%s may be out of bounds apart from the rest of the term of %s. Put any test "
                     "that guards it around that read alone, as in select(TEST, %s, 0), and take "
                     "no index from data"),
                   text, stage, text);
  }
  TwAxes axes = extraction.operand->axes;
  for (int i = 0; i < axes.count; i++)
    if (tw_extent_is_endless(axes.at[i].extent))
      return tw_fail(error, TW_ERROR_REFUSED, NULL,
                     _("nothing limits the axis %s, so there is no room for that operand of %s"),
                     axes.at[i].var->name, stage);
  return axes.count <= TW_MAX_RANK ||
         tw_fail(error, TW_ERROR_LIMIT, NULL,
                 _("that operand of %s would have more than the limit of %d dimensions"), stage,
                 TW_MAX_RANK);
}

/* The bounds of the axes are taken as a select around the term, if the operand can have all of it.
 * Then `*stage` becomes the box without them. */
static TwExtraction extract(const TwPlan *plan, const TwStage **stage, const TwExpr *term,
                            const TwExpr *read, const char *name) {
  TwStage exposed = **stage;
  exposed.value = term;
  const TwStage *box = tw_stage_to_box(plan->arena, &exposed);
  bool may_drop_bounds = exposed.conditions.count > 0 && exposed.reducer == TW_OP_ADD;
  for (int i = 0; i < tw_stage_count_axes(box); i++) {
    const TwVar *axis = tw_stage_get_axis(box, i).var;
    may_drop_bounds &= tw_expr_uses_var(read, axis) || !tw_exprs_use_var(exposed.conditions, axis);
  }
  if (may_drop_bounds) {
    TwExtraction whole = tw_extract_operand(plan, box, box->value, read, name);
    if (whole.term && whole.term->op != TW_OP_SELECT) {
      *stage = box;
      return whole;
    }
  }
  return tw_extract_operand(plan, *stage, term, read, name);
}

bool tw_apply_extract(TwPlan *plan, const TwStep *step, GError **error) {
  TwArena *arena = plan->arena;
  const TwTensor *tensor = tw_word_find_tensor(plan, &step->words.at[0], error);
  const TwPlanStage *found = tensor ? tw_word_find_stage(plan, &step->words.at[1], error) : NULL;
  if (!found || !check_stage(plan, found, &step->words.at[1], error) ||
      !tw_word_check_new_stage(plan, &step->names.at[0], error))
    return false;
  TwPlanStage stage = *found;
  const TwExpr *term = tw_expose_reads(plan, stage.definition, tensor);
  const TwExpr *read =
      choose_read(arena, step, tw_list_different_loads(arena, term, tensor), error);
  if (!read)
    return false;
  const TwStage *points = stage.definition;
  TwExtraction extraction = extract(plan, &points, term, read, step->names.at[0].text);
  if (!check_extraction(extraction, stage.name, error))
    return false;
  TwStage *restated = tw_clone(arena, TwStage, points);
  restated->value = extraction.term;
  tw_append(arena, &plan->restatements,
            (TwRestatement){stage.definition, restated, extraction.operand});
  stage.definition = restated;
  tw_plan_put(plan, stage.index, stage);
  tw_plan_put(plan, plan->stages.count,
              tw_plan_stage_from_definition(arena, extraction.operand, step->number));
  return true;
}
