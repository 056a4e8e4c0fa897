#include "core/autoschedule/adviser.h"

#include "core/insight/cost.h"

#include <math.h>

static const double CLEAR_GAIN = 1.03;

TwAdviser tw_adviser_start(TwArena *arena, const TwSchedule *schedule, TwBindings sizes,
                           const TwMachine *machine, GCancellable *cancellable) {
  GHashTable *tried =
      tw_arena_adopt(arena, tw_tried_steps_new(), (GDestroyNotify)g_hash_table_unref);
  TwAdviser adviser = {
      .start = {arena, sizes, *machine, tried, .cancellable = cancellable, .schedule = schedule}};
  adviser.insight = tw_draft_survey(&adviser.start, NULL);
  adviser.troubles = tw_list_troubles(arena, schedule, adviser.insight, machine);
  adviser.cycles = tw_insight_estimate_cost(adviser.insight, machine).cycles;
  return adviser;
}

void tw_adviser_spare(TwAdviser *adviser, TwStrings stages) {
  adviser->start.spared = stages;
  for (int i = 0; i < stages.count; i++)
    adviser->spared_cycles += tw_adviser_count_cycles(adviser, adviser->insight, stages.at[i]);
}

TwHintAttempt tw_adviser_weigh(const TwAdviser *adviser, TwCandidateDraft draft) {
  TwHintAttempt attempt = {.draft = draft};
  if (draft.steps.count == 0 || g_cancellable_is_cancelled(draft.cancellable))
    return attempt;
  TwCost cost = tw_insight_estimate_cost(tw_draft_survey(&attempt.draft, NULL), &draft.machine);
  attempt.gain = fmax(adviser->cycles - adviser->spared_cycles, 1) /
                 fmax(cost.cycles - adviser->spared_cycles, 1);
  g_debug("hints: %.3g cycles, a gain of %.3g:\n%s", cost.cycles, attempt.gain,
          tw_steps_format(draft.arena, draft.steps));
  return attempt;
}

void tw_adviser_consider(const TwAdviser *adviser, TwCandidateDraft draft, TwHintAttempt *best) {
  TwHintAttempt attempt = tw_adviser_weigh(adviser, draft);
  attempt.stages = best->stages;
  if (attempt.gain > fmax(best->gain, 1) * CLEAR_GAIN)
    *best = attempt;
}

double tw_adviser_count_cycles(const TwAdviser *adviser, const TwInsight *insight,
                               const char *stage) {
  double cycles = 0;
  for (int i = 0; i < insight->stores.count; i++)
    if (g_strcmp0(insight->stores.at[i].stmt->origin.stage, stage) == 0)
      cycles += tw_store_estimate_cycles(insight, &insight->stores.at[i], &adviser->start.machine);
  return cycles;
}

const TwTrouble *tw_adviser_find_trouble(const TwAdviser *adviser, const char *stage,
                                         TwTroubleKind kind) {
  for (int i = 0; i < adviser->troubles.count; i++)
    if (adviser->troubles.at[i].kind == kind && g_str_equal(adviser->troubles.at[i].stage, stage))
      return &adviser->troubles.at[i];
  return NULL;
}
