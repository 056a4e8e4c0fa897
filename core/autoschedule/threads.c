#include "core/autoschedule/threads.h"

#include "core/autoschedule/fronts.h"
#include "core/insight/cost.h"
#include "core/schedule/carried.h"

#include <math.h>

enum { MOST_OPTIONS = 3 };
/* Of a nest that is worth waking threads for, and of one that may be. */
static const double AMPLE_CYCLES = 30000, LEAST_CYCLES = 5000;
static const double GOOD_BALANCE = 0.85;

static double estimate_nest(const TwCandidateDraft *draft, const TwInsight *insight,
                            const TwLoopInsight *loop) {
  double cycles = 0;
  for (int i = loop->first_store; i < loop->end_store; i++)
    cycles += tw_store_estimate_cycles(insight, &insight->stores.at[i], &draft->machine);
  return cycles;
}

/* What slides along a loop needs the trip before, so each thread gets a strip and its own window.
 */
static void share_in_strips(TwCandidateDraft *draft, TwPlace loop, int64_t trips) {
  TwCandidateDraft earlier = *draft;
  int rows = (int)((trips + draft->machine.cores - 1) / draft->machine.cores);
  TwHalves halves =
      tw_draft_split(draft, loop.stage, loop.loop, rows, TW_TAIL_GUARD, loop.loop, "oi");
  TwPlace strip = {loop.stage, halves.outer};
  TwStageInfos stages = tw_schedule_get_stages(draft->schedule);
  for (int i = 0; strip.loop && i < stages.count; i++)
    if (!stages.at[i].store_place.loop &&
        g_strcmp0(stages.at[i].compute_place.stage, loop.stage) == 0)
      tw_draft_try(draft, TW_STEP_STORE_AT, stages.at[i].name, strip);
  if (!strip.loop || !tw_draft_try(draft, TW_STEP_PARALLEL, strip))
    tw_draft_rewind(draft, &earlier);
}

/* The favourite is the outermost loop whose trips the threads share about equally. */
static void share_nest(TwCandidateDraft *draft, const TwInsight *insight,
                       const TwStageInfo *stage) {
  TwInts options = {0};
  tw_append(draft->arena, &options, -1);
  double best = 1.0 / draft->machine.cores;
  for (int i = 0; i < stage->loops.count && options.count <= MOST_OPTIONS; i++) {
    const TwLoopInfo *info = &stage->loops.at[i];
    const TwLoopInsight *loop = tw_insight_find_loop(insight, stage->name, info->name);
    if (!loop || info->is_reduction || loop->trips < 2 ||
        tw_loop_carries(draft->schedule, tw_loop(stage->name, info->name)))
      continue;
    double cycles = estimate_nest(draft, insight, loop) / fmax(loop->starts, 1);
    double share = (double)loop->trips / draft->machine.cores, balance = share / ceil(share);
    if (info->mark == TW_LOOP_PARALLEL && best < GOOD_BALANCE)
      options.at[0] = -1;
    if (info->mark != TW_LOOP_SERIAL || cycles < LEAST_CYCLES)
      break;
    tw_append(draft->arena, &options, i);
    if (cycles >= AMPLE_CYCLES && best < GOOD_BALANCE && balance > best) {
      best = balance;
      options.at[0] = i;
    }
  }
  tw_append(draft->arena, &options, -1);
  int chosen = tw_draft_choose(draft, stage->name, "parallel", options);
  if (chosen < 0)
    return;
  TwPlace loop = {stage->name, stage->loops.at[chosen].name};
  if (!tw_draft_try(draft, TW_STEP_PARALLEL, loop))
    share_in_strips(draft, loop, tw_insight_find_loop(insight, loop.stage, loop.loop)->trips);
}

void tw_draft_share_among_threads(TwCandidateDraft *draft) {
  if (draft->machine.cores < 2)
    return;
  const TwInsight *insight = tw_draft_survey(draft, NULL);
  TwStageInfos stages = tw_schedule_get_stages(draft->schedule);
  for (const TwStageInfo *stage = stages.at; stage < stages.at + stages.count; stage++)
    if (!stage->compute_place.loop && tw_draft_covers(draft, stage->name))
      share_nest(draft, insight, stage);
  tw_draft_run_wavefronts(draft);
}
