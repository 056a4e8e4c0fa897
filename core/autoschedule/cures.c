#include "core/autoschedule/cures.h"

static const double NOTABLE_RECOMPUTATION = 1.5;

enum { MOST_PLACES = 5, MOST_CURED_STAGES = 10, STRIP_ROWS = 64 };

typedef TW_LIST(TwPlace) OuterPlaces;

/* The root, then the outermost few loops of other stages around the stage's statement. */
static OuterPlaces list_places(TwArena *arena, const TwInsight *insight, const char *stage,
                               bool has_own_loops) {
  const TwStoreInsight *store = NULL;
  for (int i = 0; i < insight->stores.count; i++)
    if (g_strcmp0(insight->stores.at[i].stmt->origin.stage, stage) == 0)
      store = &insight->stores.at[i];
  OuterPlaces places = {0};
  tw_append(arena, &places, TW_ROOT);
  for (int i = 0; store && i < store->loops.count && places.count <= MOST_PLACES; i++) {
    TwOrigin origin = store->loops.at[i]->origin;
    if (origin.loop && (has_own_loops || !g_str_equal(origin.stage, stage)))
      tw_append(arena, &places, tw_loop(origin.stage, origin.loop));
  }
  return places;
}

/* No window slides along a parallel loop, but one does along a strip of it. */
static void keep_in_strips(const TwAdviser *adviser, TwCandidateDraft draft, const char *stage,
                           TwHintAttempt *best) {
  TwPlace place = tw_schedule_find_stage(draft.schedule, stage)->compute_place;
  const TwLoopInsight *loop =
      tw_insight_find_loop(tw_draft_survey(&draft, NULL), place.stage, place.loop);
  if (!loop || loop->stmt->loop.mark != TW_LOOP_PARALLEL)
    return;
  int rows = (int)MIN(loop->trips / draft.machine.cores, STRIP_ROWS);
  TwHalves halves =
      tw_draft_split(&draft, place.stage, place.loop, rows, TW_TAIL_GUARD, place.loop, "oi");
  if (halves.outer &&
      tw_draft_try(&draft, TW_STEP_STORE_AT, stage, tw_loop(place.stage, halves.outer)))
    tw_adviser_consider(adviser, draft, best);
}

static void cure_stage(const TwAdviser *adviser, const char *stage, TwHintAttempt *best) {
  TwCandidateDraft before = best->draft;
  OuterPlaces places = list_places(before.arena, tw_draft_survey(&before, NULL), stage, false);
  bool was_inlined = tw_schedule_find_stage(before.schedule, stage)->is_inlined;
  for (int i = places.count - 2; i >= 0; i--) {
    TwCandidateDraft draft = before;
    if (tw_draft_try(&draft, TW_STEP_STORE_AT, stage, places.at[i]))
      tw_adviser_consider(adviser, draft, best);
  }
  keep_in_strips(adviser, before, stage, best);
  for (int i = MAX(places.count - 2, 0); i >= 0; i--) {
    TwCandidateDraft draft = before;
    if (!tw_draft_follow_recipe(&draft, TW_STEP_COMPUTE_AT, stage, places.at[i]))
      continue;
    /* It has new loops, which must not be slower than its reader's. */
    if (was_inlined)
      tw_draft_follow_recipe(&draft, TW_STEP_VECTORIZE, stage, TW_ROOT);
    tw_adviser_consider(adviser, draft, best);
  }
}

/* Readers go first, since what they compute again, their producers must too. */
TwHintAttempt tw_cure_recomputation(const TwAdviser *adviser) {
  TwHintAttempt best = {.draft = adviser->start};
  bool is_troubled = false;
  for (int i = 0; i < adviser->troubles.count; i++)
    is_troubled |= adviser->troubles.at[i].kind == TW_TROUBLE_RECOMPUTED;
  TwStageInfos stages = tw_schedule_get_stages(adviser->start.schedule);
  for (int i = stages.count - 1, tries = 0; is_troubled && i >= 0 && tries < MOST_CURED_STAGES;
       i--) {
    const char *name = stages.at[i].name;
    const TwStageInsight *stage = tw_insight_find_stage(tw_draft_survey(&best.draft, NULL), name);
    if (!stage || stage->recomputation < NOTABLE_RECOMPUTATION)
      continue;
    int steps = best.draft.steps.count;
    cure_stage(adviser, name, &best);
    tries++;
    if (best.draft.steps.count > steps)
      tw_append(best.draft.arena, &best.stages, name);
  }
  return best;
}

TwHintAttempt tw_cure_gather(const TwAdviser *adviser, const TwTrouble *trouble) {
  TwArena *arena = adviser->start.arena;
  const TwStageInfo *stage = tw_schedule_find_stage(adviser->start.schedule, trouble->stage);
  TwHintAttempt best = {.draft = adviser->start};
  tw_append(arena, &best.stages, trouble->stage);
  for (int sunk = stage->loops.count - 2; sunk >= 0; sunk--) {
    TwStrings order = {0};
    for (int i = sunk + 1; i < stage->loops.count; i++)
      tw_append(arena, &order, stage->loops.at[i].name);
    tw_append(arena, &order, stage->loops.at[sunk].name);
    TwCandidateDraft draft = adviser->start;
    tw_draft_reorder(&draft, stage->name, order);
    tw_adviser_consider(adviser, draft, &best);
  }
  const char *name = trouble->access->buffer->name;
  const char *copy = tw_schedule_name_stage(arena, adviser->start.schedule, name, "_pack");
  OuterPlaces places = list_places(arena, adviser->insight, stage->name, true);
  for (int i = 0; !trouble->access->is_write && i < places.count; i++) {
    TwCandidateDraft draft = adviser->start;
    tw_draft_try(&draft, TW_STEP_PACK, name, places.at[i], copy);
    tw_adviser_consider(adviser, draft, &best);
  }
  return best;
}

void tw_undo_copies(TwCandidateDraft *draft, const char *stage) {
  const TwSchedule *schedule = draft->schedule;
  TwStrings reads = tw_schedule_find_stage(schedule, stage)->reads;
  for (int i = 0; i < reads.count; i++) {
    const TwStageInfo *source = tw_schedule_find_stage(schedule, reads.at[i]);
    if (source && source->source && !source->is_inlined)
      tw_draft_try(draft, TW_STEP_INLINE, source->name);
  }
}
