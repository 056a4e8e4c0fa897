#include "codegen/tuner/contenders.h"

#include "core/autoschedule/offload.h"
#include "core/autoschedule/rules.h"
#include "core/autoschedule/units.h"
#include "core/insight/cost.h"

enum { MOST_TRIED_STEPS = 1500, MOST_TRIED_ON_DEVICE = 150 };

TwBreeder tw_breeder_start(const TwRace *race, const TwSchedule *schedule) {
  TwArena *arena = race->arena;
  const TwRunOptions *options = &race->options;
  GDestroyNotify unref = (GDestroyNotify)g_hash_table_unref;
  TwBreeder breeder = {
      arena,
      {arena, race->request.sizes,
       tw_machine_from_host(tw_run_options_get_host(options), options->passes.target),
       tw_arena_adopt(arena, tw_tried_steps_new(), unref), .schedule = schedule,
       .target = tw_run_options_get_target(options).name},
      tw_new(arena, TwContender),
      .known = tw_arena_adopt(arena, g_hash_table_new(g_str_hash, g_str_equal), unref)};
  breeder.blank.machine.cores = tw_run_options_get_threads(options);
  *breeder.start = (TwContender){.entrant = {schedule, .steps = ""}, .steps = ""};
  return breeder;
}

static void rate(TwContender *contender, TwCandidateDraft *draft) {
  contender->uses_device = tw_draft_uses_device(draft);
  contender->held_bytes = tw_draft_count_held_bytes(draft);
  double estimate =
      contender->uses_device
          ? tw_draft_estimate_calls(draft)
          : tw_insight_estimate_cost(tw_draft_survey(draft, NULL), &draft->machine).cycles;
  contender->estimate = MAX(estimate, 1);
}

void tw_breeder_rate_start(TwBreeder *breeder, bool is_clock_still) {
  breeder->blank.is_clock_still = is_clock_still;
  TwCandidateDraft draft = breeder->blank;
  breeder->start->entrant.leftover = tw_draft_count_leftover(&draft);
  rate(breeder->start, &draft);
}

static void keep_choices(TwArena *arena, TwContender *contender, TwChoices choices, int on_device) {
  contender->device_choices = on_device;
  for (int i = 0; i < choices.count; i++)
    tw_append(arena, &contender->choices,
              (TwChoice){tw_arena_strdup(arena, choices.at[i].name), choices.at[i].value,
                         tw_list_copy(arena, choices.at[i].options)});
}

TwContender *tw_breeder_build(TwBreeder *breeder, TwChoices wishes) {
  TwArena *arena = breeder->arena;
  TwCandidateDraft draft = breeder->blank;
  /* A mapping is one entry, which keeps the schedules of all its steps. */
  if (g_hash_table_size(draft.tried) >
      (tw_draft_has_unit(&draft) ? MOST_TRIED_ON_DEVICE : MOST_TRIED_STEPS))
    g_hash_table_remove_all(draft.tried);
  g_autoptr(TwArena) scratch = tw_arena_new();
  draft.arena = scratch;
  draft.wishes = wishes;
  tw_draft_use_device(&draft);
  if (draft.gaps && !breeder->gaps)
    breeder->gaps = tw_arena_strdup(arena, draft.gaps);
  int device_choices = draft.choices.count;
  /* Before the processor's own packs, which take nothing from the device. */
  double leftover = tw_draft_count_leftover(&draft);
  tw_draft_complete(&draft);
  if (draft.steps.count == 0 && breeder->start->choices.count == 0)
    keep_choices(arena, breeder->start, draft.choices, device_choices);
  const char *steps = tw_arena_printf(scratch, "%s\n", tw_steps_format(scratch, draft.steps));
  if (draft.steps.count == 0 || g_hash_table_contains(breeder->known, steps) ||
      tw_draft_list_touching(&draft).count > 0)
    return NULL;

  TwContender *contender = tw_new(arena, TwContender);
  *contender = (TwContender){.entrant.leftover = leftover, .steps = tw_arena_strdup(arena, steps)};
  rate(contender, &draft);
  keep_choices(arena, contender, draft.choices, device_choices);
  g_hash_table_add(breeder->known, (char *)contender->steps);
  return contender;
}

TwContender *tw_breeder_build_modest(TwBreeder *breeder) {
  TwCandidateDraft draft = breeder->blank;
  tw_draft_wish_single_tiles(&draft);
  return tw_breeder_build(breeder, draft.wishes);
}
