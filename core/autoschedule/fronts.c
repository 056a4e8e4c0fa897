/* Both rules tile the two outermost loops of a recurrence, after the least skew at which that is
 * accepted. For U[t, y, x], which reads rows y - 1 to y + 1 of step t - 1, that is
 *
 *   skew U.y by U.t 1 -> y      tile U.t U.y 8 4 -> to yo ti yi
 *
 * A wavefront skews the tiles once more, so that those of one diagonal need nothing of each other.
 */
#include "core/autoschedule/fronts.h"

#include "core/insight/footprint.h"
#include "core/schedule/carried.h"
#include "core/schedule/splits.h"

#include <math.h>

enum { STEEPEST_SKEW = 4, FEWEST_STEPS = 4, TILES_FOR_A_THREAD = 8, SMALLEST_SIDE = 32 };
enum { LONGEST_DELAY = 4 };

/* The two outermost loops of a recurrence at the root, of which the first carries it. */
typedef struct {
  TwPlace outer, inner;
  const TwLoopInsight *outer_loop, *inner_loop;
  int first; /* the index of the recurrence's first stage */
} LoopPair;

static bool is_skewed(const TwCandidateDraft *draft, int recurrence) {
  TwStages stages = tw_schedule_get_kernel(draft->schedule)->stages;
  for (int i = 0; i < tw_schedule_count_steps(draft->schedule); i++) {
    const TwStep *step = tw_schedule_get_step(draft->schedule, i);
    for (int j = 0; step->kind->id == TW_STEP_SKEW && j < stages.count; j++)
      if (stages.at[j]->recurrence == recurrence &&
          g_str_equal(stages.at[j]->tensor->name, step->words.at[0].place.stage))
        return true;
  }
  return false;
}

/* A recurrence is known by its first stage, which names the loops that it shares. */
static bool find_pair(TwCandidateDraft *draft, int index, LoopPair *pair) {
  TwStages stages = tw_schedule_get_kernel(draft->schedule)->stages;
  const TwStage *stage = stages.at[index];
  if (!stage->recurrence || (index > 0 && stages.at[index - 1]->recurrence == stage->recurrence))
    return false;
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, stage->tensor->name);
  if (info->loops.count < 2 || info->compute_place.loop || info->loops.at[1].is_reduction ||
      info->loops.at[1].mark != TW_LOOP_SERIAL || !tw_draft_covers(draft, info->name) ||
      is_skewed(draft, stage->recurrence))
    return false;
  const TwInsight *insight = tw_draft_survey(draft, NULL);
  const char *outer = info->loops.at[0].name, *inner = info->loops.at[1].name;
  *pair = (LoopPair){tw_loop(info->name, outer), tw_loop(info->name, inner),
                     tw_insight_find_loop(insight, info->name, outer),
                     tw_insight_find_loop(insight, info->name, inner), index};
  return pair->outer_loop && pair->inner_loop && tw_loop_carries(draft->schedule, pair->outer);
}

static TwPlace get_loop(const TwCandidateDraft *draft, const TwStage *stage, int level) {
  const TwStageInfo *info = tw_schedule_find_stage(draft->schedule, stage->tensor->name);
  return level < info->loops.count ? tw_loop(info->name, info->loops.at[level].name) : TW_ROOT;
}

/* Skews the second loop of `stage`, and shares it with `before`. `*delay` grows until that works.
 */
static bool follow(TwCandidateDraft *draft, TwPlace before, const TwStage *stage, int factor,
                   int *delay) {
  TwCandidateDraft earlier = *draft;
  TwPlace loop = get_loop(draft, stage, 1);
  for (int most = *delay + LONGEST_DELAY; loop.loop && *delay <= most; ++*delay) {
    const TwStep *skew =
        tw_step(draft->arena, TW_STEP_SKEW, loop, get_loop(draft, stage, 0), factor, loop.loop);
    if (tw_draft_add(draft,
                     *delay ? tw_step_with_option(draft->arena, skew, "delay", *delay) : skew) &&
        tw_draft_try(draft, TW_STEP_COMPUTE_WITH, before, loop))
      return true;
    tw_draft_rewind(draft, &earlier);
  }
  return false;
}

/* Stages that share only the outer loop come to share the skewed one too. */
static bool skew_members(TwCandidateDraft *draft, const LoopPair *pair, int factor) {
  if (!tw_draft_try(draft, TW_STEP_SKEW, pair->inner, pair->outer, factor, pair->inner.loop))
    return false;
  TwStages stages = tw_schedule_get_kernel(draft->schedule)->stages;
  int delay = 0;
  for (int i = pair->first + 1;
       i < stages.count && stages.at[i]->recurrence == stages.at[i - 1]->recurrence; i++)
    if (stages.at[i]->shared_axes == 1 &&
        !follow(draft, get_loop(draft, stages.at[i - 1], 1), stages.at[i], factor, &delay))
      return false;
  return true;
}

/* Each stage gets its own loop over the piece again, which then needs no test in each trip. */
static void part_members(TwCandidateDraft *draft, const LoopPair *pair) {
  enum { STEPS_IN_TILE = 2 };
  TwStages stages = tw_schedule_get_kernel(draft->schedule)->stages;
  for (int i = pair->first + 1;
       i < stages.count && stages.at[i]->recurrence == stages.at[i - 1]->recurrence; i++)
    if (stages.at[i]->shared_axes == 1)
      tw_draft_try(draft, TW_STEP_COMPUTE_WITH, get_loop(draft, stages.at[i - 1], STEPS_IN_TILE),
                   get_loop(draft, stages.at[i], STEPS_IN_TILE));
}

/* Returns the `tile` step, or NULL if no skew allows it. */
static const TwStep *tile_pair(TwCandidateDraft *draft, const LoopPair *pair, int rows,
                               int columns) {
  TwCandidateDraft earlier = *draft;
  for (int factor = 0; factor <= STEEPEST_SKEW; factor++) {
    if (factor > 0 && !skew_members(draft, pair, factor)) {
      tw_draft_rewind(draft, &earlier);
      return NULL;
    }
    const TwStep *tile = tw_schedule_make_tile(draft->arena, draft->schedule, pair->outer,
                                               pair->inner, rows, columns);
    if (tw_draft_add(draft, tile)) {
      if (factor > 0)
        part_members(draft, pair);
      return tile;
    }
    tw_draft_rewind(draft, &earlier);
  }
  return NULL;
}

static int round_to_power(double count) {
  return 1 << (int)CLAMP(log2(fmax(count, 1)), 0, 20);
}

static double measure_iteration(TwCandidateDraft *draft, const TwLoopInsight *loop) {
  const TwInsight *insight = tw_draft_survey(draft, NULL);
  TwPosition middle = tw_position_go_to(draft->arena, insight->start, loop->scope, 0.5);
  return tw_insight_measure(draft->arena, insight, loop, middle).bytes;
}

void tw_draft_tile_in_time(TwCandidateDraft *draft) {
  for (int i = 0; i < tw_schedule_get_kernel(draft->schedule)->stages.count; i++) {
    LoopPair pair;
    if (!find_pair(draft, i, &pair) || pair.outer_loop->trips < FEWEST_STEPS)
      continue;
    double step = measure_iteration(draft, pair.outer_loop);
    double room = (double)draft->machine.cache_bytes[1];
    if (step <= room)
      continue;
    int steps = tw_draft_choose(draft, pair.outer.stage, "steps", TW_INTS(16, 8, 32, 0));
    int piece = round_to_power(room / 4 / step * (double)pair.inner_loop->trips);
    if (steps > 0)
      tile_pair(draft, &pair, steps,
                tw_draft_choose(draft, pair.outer.stage, "piece",
                                TW_INTS(piece, MAX(piece / 4, 1), 4 * piece)));
  }
}

static int choose_side(const TwCandidateDraft *draft, const TwLoopInsight *loop) {
  return round_to_power((double)loop->trips / (TILES_FOR_A_THREAD * draft->machine.cores));
}

static bool run_wavefront(TwCandidateDraft *draft, const LoopPair *pair) {
  int rows = choose_side(draft, pair->outer_loop), columns = choose_side(draft, pair->inner_loop);
  if (MIN(rows, columns) < SMALLEST_SIDE ||
      !tw_draft_decide(draft, pair->outer.stage, "wavefront", true))
    return false;
  const TwStep *tile = tile_pair(draft, pair, rows, columns);
  if (!tile)
    return false;
  TwPlace down = tw_loop(pair->outer.stage, tile->names.at[0].text);
  TwPlace across = tw_loop(pair->outer.stage, tile->names.at[1].text);
  const char *order[] = {
      tw_schedule_name_loop(draft->arena, draft->schedule, tw_loop(down.stage, "w"), ""),
      down.loop};
  return tw_draft_try(draft, TW_STEP_SKEW, across, down, 1, order[0]) &&
         tw_draft_reorder(draft, down.stage, (TwStrings){.at = order, .count = 2}) &&
         tw_draft_try(draft, TW_STEP_PARALLEL, down);
}

void tw_draft_run_wavefronts(TwCandidateDraft *draft) {
  for (int i = 0; i < tw_schedule_get_kernel(draft->schedule)->stages.count; i++) {
    LoopPair pair;
    if (!find_pair(draft, i, &pair) || !tw_loop_carries(draft->schedule, pair.inner))
      continue;
    TwCandidateDraft earlier = *draft;
    if (!run_wavefront(draft, &pair))
      tw_draft_rewind(draft, &earlier);
  }
}
