#include "core/schedule/room-offers.h"

#include "core/device/layout.h"
#include "core/language/step-text.h"
#include "core/lowering/lower.h"
#include "core/schedule/apply.h"

enum { MOST_BUFFERS_MOVED = 3 };

static bool is_accepted(const TwPlan *before, TwSteps steps, const TwStep *refused) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwPlan *plan = tw_plan_copy(arena, before);
  for (int i = 0; i < steps.count; i++) {
    TwStep *step = tw_step_copy(arena, steps.at[i]);
    step->program = refused->program;
    step->number = refused->number + i;
    if (!tw_plan_apply(plan, step, NULL))
      return false;
  }
  g_autoptr(TwArena) scratch = tw_arena_new();
  return tw_lower(scratch, plan, NULL) != NULL;
}

/* The stage in whose loops it could go further in. */
static const TwPlanStage *find_host(const TwPlan *plan, const TwPlanStage *stage) {
  if (stage->kind == TW_STAGE_WRITE_BACK)
    return tw_plan_find_producer(plan, stage->tensor);
  if (stage->place)
    return tw_plan_find_owner(plan, stage->place);
  for (int i = 0; i < plan->stages.count; i++) {
    const TwPlanStage *reader = plan->stages.at[i];
    for (int j = 0; j < reader->reads.count; j++)
      if (reader != stage && reader->definition && reader->reads.at[j] == stage->tensor)
        return reader;
  }
  return NULL;
}

static void offer_place(const TwPlan *before, const TwPlan *after, const TwPlanStage *stage,
                        const TwStep *step, GError **error) {
  TwArena *arena = after->arena;
  const TwPlanStage *host = find_host(after, stage);
  if (!host)
    return;
  const TwWord *word = tw_step_get(step, TW_WORD_PLACE, 0);
  const TwWord *subject = step->names.count ? step->names.at : step->words.at;
  bool places_it = word && g_str_equal(subject->text, stage->name);
  for (int i = tw_plan_stage_find_level(host, stage->place) + 1;
       i < tw_plan_stage_count_loops(host); i++) {
    TwPlace place = {host->name, host->loops.at[i].var->name};
    const TwStep *move = places_it ? tw_step_with(arena, step, word, place)
                                   : tw_step(arena, TW_STEP_COMPUTE_AT, stage->name, place);
    if (!is_accepted(before, places_it ? TW_STEPS(move) : TW_STEPS(move, step), step))
      continue;
    tw_error_offer(
        error,
        tw_arena_printf(arena, _("Place %s at %s"), stage->name, tw_place_format(arena, place)),
        TW_STEPS(move));
    return;
  }
}

/* The greatest depth at which the pipeline that holds the stage would fit. */
static bool offer_depth(const TwPlan *before, const TwPlan *after, const TwPlanStage *stage,
                        const TwStep *step, GError **error) {
  TwArena *arena = after->arena;
  const TwPlanStage *host = stage->place ? tw_plan_find_owner(after, stage->place) : NULL;
  if (!host)
    return false;
  TwPlanLoop loop = host->loops.at[tw_plan_stage_find_level(host, stage->place)];
  bool deepens = loop.depth_step == step->number;
  const TwStep *best = NULL;
  /* To undo the refused step itself is no way forward. */
  for (int low = deepens ? 2 : 1, high = loop.depth - 1; low <= high;) {
    int depth = (low + high) / 2;
    const TwStep *shallower =
        tw_step(arena, TW_STEP_PIPELINE, tw_loop(host->name, loop.var->name), depth);
    if (is_accepted(before, deepens ? TW_STEPS(shallower) : TW_STEPS(shallower, step), step)) {
      best = shallower;
      low = depth + 1;
    } else {
      high = depth - 1;
    }
  }
  if (best)
    tw_error_offer(error, _("Keep fewer buffers"), TW_STEPS(best));
  return best != NULL;
}

void tw_offer_room(const TwPlan *before, const TwPlan *after, const TwStep *step, GError **error) {
  const TwStrings *crowd = error ? tw_error_get_detail(*error, TW_CROWDED_BUFFERS) : NULL;
  int count = crowd ? MIN(crowd->count, MOST_BUFFERS_MOVED) : 0;
  for (int i = 0; i < count; i++)
    if (offer_depth(before, after, tw_plan_find_stage(after, crowd->at[i]), step, error))
      break;
  for (int i = 0; i < count; i++)
    offer_place(before, after, tw_plan_find_stage(after, crowd->at[i]), step, error);
}
