#include "tests/property/traits.h"

#include "core/ir/domain.h"
#include "core/ir/walk.h"
#include "core/proof/loads.h"

static const char *const NAMES[TW_TRAIT_COUNT] = {
    [TW_TRAIT_RECURRENCE] = "recurrence",
    [TW_TRAIT_SKEW] = "skew",
    [TW_TRAIT_DEPENDENT_BOUND] = "dependent bound",
    [TW_TRAIT_DATA_BOUND] = "data bound",
    [TW_TRAIT_SCATTER] = "scatter",
    [TW_TRAIT_ARGMAX] = "argmax",
    [TW_TRAIT_VIEW] = "view",
    [TW_TRAIT_IN_PLACE] = "in place",
    [TW_TRAIT_HALF] = "half",
    [TW_TRAIT_PRODUCT] = "product of sizes",
    [TW_TRAIT_FUNCTION] = "fn",
    [TW_TRAIT_ASSUMED_DATA] = "assumed data",
    [TW_TRAIT_AFFINE] = "affine",
};

static void note_tensor(TwTraits *traits, const TwTensor *tensor) {
  traits->has[TW_TRAIT_VIEW] |= tensor->strides.count > 0;
  traits->has[TW_TRAIT_IN_PLACE] |= tensor->home != NULL;
  traits->has[TW_TRAIT_HALF] |= tw_type_is_half(tensor->type);
}

static void note_stage(TwTraits *traits, const TwStage *stage) {
  g_autoptr(TwArena) arena = tw_arena_new();
  note_tensor(traits, stage->tensor);
  traits->has[TW_TRAIT_RECURRENCE] |= stage->recurrence > 0;
  traits->has[TW_TRAIT_ARGMAX] |= stage->reducer == TW_OP_ARGMAX || stage->reducer == TW_OP_ARGMIN;
  traits->has[TW_TRAIT_AFFINE] &= stage->data_ends.count == 0;
  for (int i = 0; i < stage->conditions.count; i++) {
    const TwExpr *condition = stage->conditions.at[i];
    traits->has[TW_TRAIT_DATA_BOUND] |= tw_uses_data_end(condition);
    for (int j = 0; j < stage->axes.count; j++)
      traits->has[TW_TRAIT_DEPENDENT_BOUND] |= tw_expr_uses_var(condition, stage->axes.at[j].var);
  }
  TwExprs loads = tw_stage_list_loads(arena, stage);
  for (int i = 0; i < loads.count; i++) {
    note_tensor(traits, loads.at[i]->tensor);
    traits->has[TW_TRAIT_AFFINE] &= !tw_load_is_indirect((TwGuardedLoad){.load = loads.at[i]});
  }
}

TwTraits tw_find_traits(const TwSchedule *schedule, const char *text) {
  const TwKernel *kernel = tw_schedule_get_kernel(schedule);
  TwTraits traits = {0};
  traits.has[TW_TRAIT_PRODUCT] = kernel->products.count > 0;
  traits.has[TW_TRAIT_AFFINE] = kernel->products.count == 0;
  traits.has[TW_TRAIT_ASSUMED_DATA] = kernel->data_assumptions.count > 0;
  traits.has[TW_TRAIT_FUNCTION] =
      g_regex_match_simple("^fn (\\w+)\\(.*^kernel .*\\b\\1\\(", text,
                           G_REGEX_MULTILINE | G_REGEX_DOTALL, G_REGEX_MATCH_DEFAULT);
  for (int i = 0; i < kernel->stages.count; i++)
    note_stage(&traits, kernel->stages.at[i]);
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++) {
    TwStepId id = tw_schedule_get_step(schedule, i)->kind->id;
    traits.has[TW_TRAIT_SKEW] |= id == TW_STEP_SKEW;
    traits.has[TW_TRAIT_SCATTER] |= id == TW_STEP_SCATTER;
  }
  return traits;
}

void tw_count_traits(TwTraitCounts *counts, TwTraits traits) {
  for (int a = 0; a < TW_TRAIT_COUNT; a++)
    for (int b = 0; b < TW_TRAIT_COUNT; b++)
      counts->both[a][b] += traits.has[a] && traits.has[b];
}

char *tw_format_trait_counts(const TwTraitCounts *counts) {
  GString *text = g_string_new(NULL);
  for (int a = 0; a < TW_TRAIT_COUNT; a++)
    g_string_append_printf(text, "%s%s %d", a ? ", " : "", NAMES[a], counts->both[a][a]);
  return g_string_free(text, FALSE);
}

char *tw_format_trait_pairs(const TwTraitCounts *counts) {
  GString *text = g_string_new(NULL);
  for (int a = 0; a < TW_TRAIT_COUNT; a++) {
    g_string_append_printf(text, "\n%-16s", NAMES[a]);
    for (int b = 0; b <= a; b++)
      g_string_append_printf(text, " %5d", counts->both[a][b]);
  }
  return g_string_free(text, FALSE);
}

const char *tw_find_missing_trait(const TwTraitCounts *counts) {
  for (int a = 0; a < TW_TRAIT_COUNT; a++)
    if (counts->both[a][a] == 0)
      return NAMES[a];
  return NULL;
}
