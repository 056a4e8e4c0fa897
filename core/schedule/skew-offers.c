/* The factors follow from the distances of the dependences. With
 *
 *   U[t, i] = … U[t - 1, i + 1] …
 *
 * t carries the distance (1, -1), and skewing i by f times t makes that (1, f - 1). Loops can be
 * reordered and tiled once no distance is negative, which takes f = 1. With i outside, t carries
 * nothing once the second is positive, which takes f = 2: that is a wavefront. */
#include "core/schedule/skew-offers.h"

#include "core/analysis/linear.h"
#include "core/base/limits.h"
#include "core/lowering/lower.h"
#include "core/schedule/words.h"

enum { OFFERED_LANES = 8 };

/* A dependence, in the loops of the stage that the step names. */
typedef struct {
  int carrier;
  int count; /* the loops that its two ends share */
  int64_t least[TW_MAX_LOOPS_PER_STAGE];
} Reach;
typedef TW_LIST(Reach) Reaches;

static Reaches list_reaches(TwArena *arena, const TwPlan *plan, const TwPlanStage *stage) {
  TwDependences dependences = tw_lower_dependences(arena, plan);
  Reaches reaches = {0};
  for (const TwDependence *each = dependences.at; each < dependences.at + dependences.count;
       each++) {
    Reach reach = {.carrier = -1};
    for (int i = 0; i < each->loops.count && reach.count < stage->loops.count; i++) {
      TwPlace loop = each->loops.at[i];
      if (tw_plan_find_stage(plan, loop.stage)->recurrence != stage->recurrence ||
          !g_str_equal(loop.loop, stage->loops.at[reach.count].var->name))
        continue;
      reach.carrier = i == each->carrier ? reach.count : reach.carrier;
      reach.least[reach.count++] = each->in_loops.at[i].low;
    }
    if (reach.carrier >= 0)
      tw_append(arena, &reaches, reach);
  }
  return reaches;
}

/* The least factor for which all that `by` carries is at least `wanted` apart in the loop at
 * `level`. It is beyond the limit if there is none. */
static int64_t find_factor(Reaches reaches, int level, int by, int64_t wanted) {
  int64_t factor = 0;
  for (const Reach *each = reaches.at; each < reaches.at + reaches.count; each++)
    if (each->carrier == by && level < each->count)
      factor = MAX(factor, each->least[level] <= -TW_FAR || each->least[by] < 1
                               ? TW_FAR
                               : -tw_int_floor_div(each->least[level] - wanted, each->least[by]));
  return factor;
}

static const char *name_loop(const TwPlanStage *stage, int level) {
  return stage->loops.at[level].var->name;
}

static const TwStep *make_skew(TwArena *arena, const TwPlanStage *stage, int level, int by,
                               int64_t factor, const char *name) {
  return tw_step(arena, TW_STEP_SKEW, tw_loop(stage->name, name_loop(stage, level)),
                 tw_loop(stage->name, name_loop(stage, by)), factor, name);
}

/* Each new loop takes the name of the old one, so that the refused step can follow. */
static void offer_slants(TwArena *arena, const TwPlanStage *stage, Reaches reaches, int first,
                         int last, GError **error) {
  TwSteps steps = {0};
  for (int level = first + 1; level <= last; level++) {
    for (int by = level - 1; by >= first; by--) {
      int64_t factor = find_factor(reaches, level, by, 0);
      if (factor > TW_MAX_SKEW_FACTOR)
        return;
      if (factor > 0)
        tw_append(arena, &steps,
                  make_skew(arena, stage, level, by, factor, name_loop(stage, level)));
      for (Reach *each = reaches.at; each < reaches.at + reaches.count; each++)
        if (level < each->count)
          each->least[level] =
              CLAMP(each->least[level] + factor * each->least[by], -TW_FAR, TW_FAR);
    }
  }
  if (steps.count > 0)
    tw_error_offer(error, _("Skew first"), steps);
}

static bool carries(Reaches reaches, int level) {
  for (int i = 0; i < reaches.count; i++)
    if (reaches.at[i].carrier == level)
      return true;
  return false;
}

/* A front across the two halves of one axis would hold a single iteration. */
static bool span_a_plane(const TwPlanStage *stage, int outer) {
  for (int i = 0; i < stage->spatial_count; i++)
    if (__builtin_popcountll(tw_plan_stage_find_heirs(stage, stage->roots.at[i]) >> outer & 3) == 1)
      return true;
  return false;
}

/* For a step that would mark the loop at `marked`, which is `outer` or the one inside that. */
static void offer_wavefront(TwArena *arena, const TwPlanStage *stage, Reaches reaches, int outer,
                            int marked, TwStepId mark, GError **error) {
  if (!carries(reaches, outer) || !carries(reaches, outer + 1) || !span_a_plane(stage, outer))
    return;
  int64_t factor = MAX(find_factor(reaches, outer + 1, outer, 1), 1);
  if (factor > TW_MAX_SKEW_FACTOR)
    return;
  const char *order[] = {tw_plan_stage_choose_name(arena, stage, "w"), name_loop(stage, outer)};
  TwSteps steps = {0};
  tw_append(arena, &steps, make_skew(arena, stage, outer + 1, outer, factor, order[0]));
  tw_append(arena, &steps,
            tw_step(arena, TW_STEP_REORDER, stage->name, ((TwStrings){.at = order, .count = 2})));
  TwPlace front = tw_loop(stage->name, order[1]);
  if (mark == TW_STEP_VECTORIZE) {
    const char *tiles =
        tw_plan_stage_choose_name(arena, stage, tw_arena_printf(arena, "%so", front.loop));
    tw_append(arena, &steps,
              tw_step(arena, TW_STEP_SPLIT, front, OFFERED_LANES, tiles, front.loop));
  }
  if (marked != outer)
    tw_append(arena, &steps, tw_step(arena, mark, front));
  tw_error_offer(error, _("Run it as a wavefront"), steps);
}

static TwLoopSet find_named_loops(const TwPlanStage *stage, const TwStep *step) {
  TwLoopSet named = 0;
  for (int i = 0; i < step->words.count - step->names.count; i++)
    for (int level = 0; level < stage->loops.count; level++)
      if (tw_place_equal(step->words.at[i].place, tw_loop(stage->name, name_loop(stage, level))))
        named |= (TwLoopSet)1 << level;
  return named;
}

void tw_offer_skews(const TwPlan *plan, const TwStep *step, GError **error) {
  TwStepId id = step->kind->id;
  bool marks = id == TW_STEP_PARALLEL || id == TW_STEP_VECTORIZE;
  /* A loop that is too long for a vector is refused for that, before its order is judged. */
  if (!error || !(marks || id == TW_STEP_REORDER || id == TW_STEP_TILE) ||
      (id != TW_STEP_VECTORIZE && !tw_error_get_detail(*error, TW_DETAIL_CONFLICT)))
    return;
  const char *name = step->words.at[0].place.stage;
  const TwPlanStage *stage = name ? tw_plan_find_stage(plan, name) : NULL;
  TwLoopSet named = stage && stage->recurrence ? find_named_loops(stage, step) : 0;
  if (!named)
    return;
  g_autoptr(TwArena) arena = tw_arena_new();
  Reaches reaches = list_reaches(arena, plan, stage);
  int first = tw_loop_set_outermost(named);
  if (!marks)
    offer_slants(arena, stage, reaches, first, tw_loop_set_innermost(named), error);
  for (int outer = first - 1; marks && outer <= first; outer++)
    offer_wavefront(arena, stage, reaches, outer, first, id, error);
}
