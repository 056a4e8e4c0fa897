#include "core/advice/stand-ins.h"

#include "core/advice/placing.h"
#include "core/lowering/dependence.h"

enum { MOST_PLACES_TRIED = 6, MOST_STEPS_BLAMED = 12, MOST_STEPS_REPLAYED = 80 };
enum { LONGEST_DELAY = 8 };

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule;
  const TwStep *step;
  GError **error;
} RefusedStep;

static bool offer(const RefusedStep *refused, const char *label, const TwStep *step) {
  g_autoptr(TwSchedule) next = tw_schedule_apply_step(refused->schedule, step, NULL);
  if (next)
    tw_error_offer(refused->error, label, TW_STEPS(step));
  return next;
}

/* The step with a guarded tail; NULL if it has that already, or has no tail. */
static const TwStep *guard_tail(TwArena *arena, const TwStep *step) {
  const TwWord *tail = tw_step_find_option(step, "tail");
  return tail && tail->parameter->kind == TW_WORD_CHOICE && tail->number > TW_TAIL_GUARD
             ? tw_step_with_option(arena, step, "tail", TW_TAIL_GUARD)
             : NULL;
}

/* The word that says where the step puts something, if that is a loop which exists. */
static const TwWord *find_destination(const RefusedStep *refused) {
  const TwWords words = refused->step->words;
  bool has_one =
      words.count > 1 && words.at[0].parameter->kind != TW_WORD_LOOP &&
      (words.at[1].parameter->kind == TW_WORD_PLACE || words.at[1].parameter->kind == TW_WORD_LOOP);
  return has_one && tw_place_find_level(refused->schedule, words.at[1].place) >= 0 ? &words.at[1]
                                                                                   : NULL;
}

/* The root is no advice for a stage that is there already. */
static void offer_outer_place(const RefusedStep *refused, const TwWord *word) {
  TwStepId id = refused->step->kind->id;
  bool may_be_root =
      word->parameter->kind == TW_WORD_PLACE && id != TW_STEP_COMPUTE_AT && id != TW_STEP_STORE_AT;
  TwPlace place = word->place;
  for (int i = 0; i < MOST_PLACES_TRIED && place.loop; i++) {
    const TwStageInfo *owner = tw_schedule_find_stage(refused->schedule, place.stage);
    int level = tw_place_find_level(refused->schedule, place);
    place =
        level > 0 ? tw_loop(owner->name, owner->loops.at[level - 1].name) : owner->compute_place;
    if ((place.loop || may_be_root) &&
        offer(refused,
              tw_arena_printf(refused->arena, _("Do it further out, at %s"),
                              tw_place_format(refused->arena, place)),
              tw_step_with(refused->arena, refused->step, word, place)))
      return;
  }
}

/* Computes `producer` in the outermost loop of `reader`. */
static void offer_nesting(const RefusedStep *refused, const char *producer, const char *reader) {
  const TwStageInfo *info = reader ? tw_schedule_find_stage(refused->schedule, reader) : NULL;
  if (producer && info && info->loops.count > 0)
    offer(refused, tw_arena_printf(refused->arena, _("Compute %s inside %s"), producer, reader),
          tw_step(refused->arena, TW_STEP_COMPUTE_AT, producer,
                  tw_loop(reader, info->loops.at[0].name)));
}

/* Two stages of a recurrence can share a loop along which the later reads ahead in the earlier, if
 * it runs far enough behind. The new loops take the names of the old, so that the step can follow.
 */
static void offer_delay(const RefusedStep *refused, TwPlace ahead, TwPlace behind) {
  TwArena *arena = refused->arena;
  TwPlace by[] = {ahead, behind};
  for (size_t i = 0; i < G_N_ELEMENTS(by); i++)
    by[i].loop = tw_schedule_find_stage(refused->schedule, by[i].stage)->loops.at[0].name;
  for (int delay = 1; delay <= LONGEST_DELAY; delay++) {
    TwSteps steps =
        TW_STEPS(tw_step(arena, TW_STEP_SKEW, ahead, by[0], 1, ahead.loop),
                 tw_step(arena, TW_STEP_SKEW, behind, by[1], 1, behind.loop, delay), refused->step);
    TwProposal trial = {arena, .schedule = refused->schedule};
    if (!tw_proposal_try_step(&trial, steps.at[0]) || !tw_proposal_try_step(&trial, steps.at[1]))
      return;
    if (tw_proposal_try_step(&trial, refused->step)) {
      tw_error_offer(refused->error, tw_arena_printf(arena, _("Let %s run behind"), behind.stage),
                     steps);
      return;
    }
  }
}

static void offer_other_sharing(const RefusedStep *refused) {
  TwPlace a = refused->step->words.at[0].place, b = refused->step->words.at[1].place;
  if (tw_error_get_detail(*refused->error, TW_DETAIL_CONFLICT)) {
    offer_delay(refused, a, b);
    offer_delay(refused, b, a);
  }
  if (tw_error_count_fixes(*refused->error) > 0)
    return;
  offer_nesting(refused, a.stage, b.stage);
  offer_nesting(refused, b.stage, a.stage);
}

static void offer_other_copy(const RefusedStep *refused) {
  const TwStep *step = refused->step;
  const TwWord *words = step->words.at;
  bool is_pack = step->kind->id == TW_STEP_PACK;
  if (!words[1].place.loop || find_destination(refused))
    offer(refused,
          is_pack ? _("Copy the region that is read") : _("Copy it in the order of reading"),
          tw_step(refused->arena, is_pack ? TW_STEP_CACHE_READ : TW_STEP_PACK, words[0].text,
                  words[1].place, words[2].text, tw_step_get_option(step, "scope")));
}

void tw_offer_stand_ins(const TwSchedule *schedule, const TwStep *step, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  RefusedStep refused = {arena, schedule, step, error};
  const TwWord *words = step->words.at;
  const TwWord *destination = find_destination(&refused);
  const TwStep *guarded = guard_tail(arena, step);
  if (guarded)
    offer(&refused, _("Guard the last tile"), guarded);
  if (destination && tw_error_count_fixes(*error) == 0)
    offer_outer_place(&refused, destination);
  switch (step->kind->id) {
  case TW_STEP_PACK:
  case TW_STEP_CACHE_READ: offer_other_copy(&refused); break;
  case TW_STEP_COMPUTE_AT:
    if (destination)
      offer(&refused, _("Run it on each finished part"),
            tw_step(arena, TW_STEP_COMPUTE_AFTER, words[0].text, destination->place));
    break;
  case TW_STEP_COMPUTE_WITH: offer_other_sharing(&refused); break;
  case TW_STEP_COMPUTE_AFTER: offer_nesting(&refused, words[1].place.stage, words[0].text); break;
  default: break;
  }
}

/* Whether all steps apply when those of `instead` take the place of the one at `index`. */
static bool replays(const TwSchedule *schedule, int index, TwSteps instead, const TwStep *last,
                    int *budget) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwProposal trial = {arena, .schedule = schedule};
  while (tw_schedule_count_steps(trial.schedule) > index)
    trial.schedule = tw_schedule_get_parent(trial.schedule);
  TwSteps steps = tw_list_copy(arena, instead);
  for (int i = index + 1; i < tw_schedule_count_steps(schedule); i++)
    tw_append(arena, &steps, tw_schedule_get_step(schedule, i));
  if (last)
    tw_append(arena, &steps, last);
  for (int i = 0; i < steps.count; i++)
    if (--*budget < 0 || !tw_proposal_try_step(&trial, steps.at[i]))
      return false;
  return true;
}

/* The gentlest change is sought first: another tail, then another order, then one step less. */
static char *find_way_out(const TwSchedule *schedule, const TwStep *step) {
  g_autoptr(TwArena) arena = tw_arena_new();
  int count = tw_schedule_count_steps(schedule);
  for (int way = 0; way < 3; way++) {
    int budget = MOST_STEPS_REPLAYED / 3;
    for (int i = count - 1; i >= MAX(count - MOST_STEPS_BLAMED, 0); i--) {
      const TwStep *earlier = tw_schedule_get_step(schedule, i);
      const TwStep *guarded = guard_tail(arena, earlier);
      const char *text = tw_steps_format(arena, TW_STEPS(earlier));
      if (way == 0 && guarded && replays(schedule, i, TW_STEPS(guarded), step, &budget))
        return g_strdup_printf(_("It is accepted with tail=guard in step %d, “%s”"), i + 1, text);
      /* Of two steps about one thing, the later may only undo the earlier. */
      if (way == 1 && !g_str_equal(earlier->words.at[0].text, step->words.at[0].text) &&
          replays(schedule, i, TW_STEPS(step, earlier), NULL, &budget))
        return g_strdup_printf(_("It is accepted before step %d, “%s”"), i + 1, text);
      if (way == 2 && replays(schedule, i, (TwSteps){0}, step, &budget))
        return g_strdup_printf(_("It is accepted without step %d, “%s”"), i + 1, text);
    }
  }
  return NULL;
}

void tw_blame_earlier_step(const TwSchedule *schedule, const TwStep *step, GError **error) {
  g_autofree char *way_out = find_way_out(schedule, step);
  if (!way_out)
    return;
  g_autofree char *cause = (*error)->message;
  (*error)->message = g_strdup_printf("%s. %s", cause, way_out);
}
