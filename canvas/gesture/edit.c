#include "canvas/gesture/edit.h"

#include "core/advice/advice.h"
#include "core/advice/devices.h"
#include "core/advice/moving.h"
#include "core/schedule/device.h"

/* Steps after a changed one are replayed, and skipped if they no longer apply, as in a document. */
static TwSchedule *replay_changes(const TwSchedule *schedule, TwTryout *tryout, GError **error) {
  const TwStepChange *change = tryout->edit.changes.at, *end = change + tryout->edit.changes.count;
  const TwSchedule *base = schedule;
  while (tw_schedule_count_steps(base) >= change->step)
    base = tw_schedule_get_parent(base);
  g_autoptr(TwSchedule) result = tw_schedule_ref(base);
  for (int step = change->step; step <= tw_schedule_count_steps(schedule); step++) {
    bool is_changed = change < end && change->step == step;
    g_autofree char *line = is_changed ? g_strdup((change++)->line)
                                       : tw_step_format(tw_schedule_get_step(schedule, step - 1));
    if (!*line)
      continue;
    TwSchedule *next = tw_schedule_apply_text_advised(result, line, is_changed ? error : NULL);
    if (next) {
      tw_schedule_unref(result);
      result = next;
    } else if (is_changed) {
      return NULL;
    } else if (!tryout->casualty) {
      tryout->casualty = tw_arena_strdup(tryout->arena, line);
    }
  }
  return g_steal_pointer(&result);
}

/* NULL unless the wish is to move one cache or pack, and its own step can say so. */
static TwSchedule *relocate(const TwSchedule *schedule, TwTryout *tryout) {
  const TwWish *wish = tryout->edit.wish;
  const TwStageInfo *copy = wish->step == TW_STEP_COMPUTE_AT && wish->stages.count == 1
                                ? tw_schedule_find_stage(schedule, wish->stages.at[0])
                                : NULL;
  TwRelocation relocation;
  if (!copy || copy->kind == TW_STAGE_COMPUTED ||
      !tw_relocate_copy(tryout->arena, schedule, copy, wish->place, &relocation))
    return NULL;
  tryout->text = tw_steps_format(tryout->arena, TW_STEPS(relocation.step));
  tryout->summary =
      tw_arena_printf(tryout->arena, _("Changes the step that makes %s."), copy->name);
  tryout->edit = (TwEdit){tw_arena_printf(tryout->arena, _("Move %s to %s"), copy->name,
                                          tw_place_format(tryout->arena, wish->place)),
                          .changes = relocation.changes};
  return tw_schedule_ref(relocation.schedule);
}

/* NULL unless the wish is to keep a buffer in another memory, and the `scope=` of its own step is
 * all that has to change. */
static TwSchedule *rescope(const TwSchedule *schedule, TwTryout *tryout) {
  TwArena *arena = tryout->arena;
  const TwWish *wish = tryout->edit.wish;
  const char *memory = tryout->edit.memory;
  const TwStageInfo *stage =
      wish->stages.count == 1 ? tw_schedule_find_stage(schedule, wish->stages.at[0]) : NULL;
  int number = !stage ? 0 : stage->memory_step > 0 ? stage->memory_step : stage->step;
  const TwStep *step = number > 0 ? tw_schedule_get_step(schedule, number - 1) : NULL;
  if (!step || !tw_step_kind_find_option(step->kind, "scope"))
    return NULL;
  bool is_ordinary = g_str_equal(memory, tw_memory_spell(NULL));
  step = tw_step_with_option(arena, step, "scope",
                             is_ordinary && number == stage->step ? NULL : memory);
  TwTryout trial = {arena, .edit = tw_edit_change(arena, (TwEdit){0}, step)};
  g_autoptr(TwSchedule) result = replay_changes(schedule, &trial, NULL);
  if (!result || trial.casualty ||
      tw_schedule_list_touches(arena, result, NULL).count >
          tw_schedule_list_touches(arena, schedule, NULL).count)
    return NULL;
  tryout->text = trial.edit.changes.at[0].line;
  tryout->summary = tw_arena_printf(arena, _("Changes the step that places %s."), stage->name);
  tryout->edit = trial.edit;
  tryout->edit.title = tw_arena_printf(arena, _("Move %s to %s"), stage->name, memory);
  return g_steal_pointer(&result);
}

static bool propose_moves(TwProposal *proposal, const TwEquipment *equipment, TwEdit edit,
                          GError **error) {
  const TwMemory *memory =
      tw_program_find_memory(tw_schedule_get_program(proposal->schedule), edit.memory, NULL);
  for (int i = 0; i < edit.wish->stages.count; i++)
    if (!tw_propose_move(proposal, equipment, edit.wish->stages.at[i], memory, NULL))
      return tw_proposal_fail(proposal, error);
  return true;
}

static bool propose_finish(TwProposal *proposal, const TwEquipment *equipment, TwStrings stages,
                           GError **error) {
  for (int i = 0; i < MAX(stages.count, 1); i++)
    tw_propose_finish(proposal, equipment, stages.count > 0 ? stages.at[i] : NULL);
  if (proposal->steps.count > 0)
    return true;
  TwDeviceTouches touches = tw_schedule_list_touches(proposal->arena, proposal->schedule, NULL);
  const char *why = proposal->gaps      ? proposal->gaps
                    : touches.count > 0 ? touches.at[0].message
                                        : _("the intrinsics have no C for the chosen target");
  return tw_fail(error, TW_ERROR_REFUSED, NULL, _("no step hands this to the device: %s"), why);
}

static bool find_device_recipe(TwArena *arena, const TwSchedule *schedule, TwEdit edit,
                               TwRecipe *recipe, GError **error) {
  /* The recipe's words point into the schedule. */
  tw_arena_adopt(arena, tw_schedule_ref(schedule), (GDestroyNotify)tw_schedule_unref);
  TwProposal proposal = {arena, .schedule = schedule};
  TwEquipment equipment = tw_survey_equipment(arena, schedule, NULL, NULL);
  TwStrings stages = edit.wish->stages;
  if (!(edit.memory ? propose_moves(&proposal, &equipment, edit, error)
                    : propose_finish(&proposal, &equipment, stages, error)))
    return false;
  const char *what = stages.count > 0 ? tw_name_stages(arena, stages) : NULL;
  const char *title = edit.memory ? tw_arena_printf(arena, _("Move %s to %s"), what, edit.memory)
                      : what      ? tw_arena_printf(arena, _("Hand %s to the device"), what)
                                  : _("Hand the rest to the device");
  if (proposal.gaps)
    tw_proposal_say(&proposal, "%s", proposal.gaps);
  *recipe = (TwRecipe){proposal.steps, proposal.schedule, title, proposal.summary};
  return true;
}

static TwSchedule *grant(const TwSchedule *schedule, TwTryout *tryout, GError **error) {
  TwSchedule *relocated =
      tryout->edit.memory ? rescope(schedule, tryout) : relocate(schedule, tryout);
  if (relocated)
    return relocated;
  TwRecipe recipe;
  bool is_for_device = tryout->edit.memory || tryout->edit.wish->step == TW_STEP_TENSORIZE;
  if (!(is_for_device ? find_device_recipe(tryout->arena, schedule, tryout->edit, &recipe, error)
                      : tw_find_recipe(tryout->arena, schedule, tryout->edit.wish, &recipe, error)))
    return NULL;
  tryout->text = tw_steps_format(tryout->arena, recipe.steps);
  tryout->summary = recipe.summary;
  tryout->edit = (TwEdit){recipe.title, .lines = tryout->text};
  return tw_schedule_ref(recipe.schedule);
}

static TwSchedule *apply(const TwSchedule *schedule, TwTryout *tryout, GError **error) {
  TwEdit *edit = &tryout->edit;
  if (edit->wish)
    return grant(schedule, tryout, error);
  if (edit->changes.count > 0) {
    tryout->text = edit->changes.at[0].line;
    return replay_changes(schedule, tryout, error);
  }
  if (edit->intrinsic) {
    TwOffer offer =
        tw_make_offer(tryout->arena, schedule, edit->stage, edit->loop, edit->intrinsic);
    tryout->text = edit->intrinsic->description->name;
    if (!offer.steps) {
      tw_fail_mismatch(error, offer.mismatch, tryout->arena);
      return NULL;
    }
    tryout->summary = offer.summary;
    *edit = (TwEdit){
        tw_arena_printf(tryout->arena, _("Tensorize %s with %s"), edit->stage, tryout->text),
        .lines = offer.steps};
  }
  tryout->text = tw_arena_strdup(tryout->arena, edit->lines);
  return tw_schedule_apply_text_advised(schedule, edit->lines, error);
}

TwTryout *tw_edit_try(const TwSchedule *schedule, TwEdit edit, bool explain) {
  TwTryout *tryout = g_new(TwTryout, 1);
  *tryout = (TwTryout){.arena = tw_arena_new(), .edit = edit};
  tryout->schedule = apply(schedule, tryout, explain ? &tryout->refusal : NULL);
  tryout->title = tryout->edit.title;
  return tryout;
}

void tw_tryout_free(TwTryout *tryout) {
  g_clear_pointer(&tryout->schedule, tw_schedule_unref);
  g_clear_error(&tryout->refusal);
  tw_arena_unref(tryout->arena);
  g_free(tryout);
}

TwEdit tw_edit_change(TwArena *arena, TwEdit edit, const TwStep *step) {
  tw_append(arena, &edit.changes,
            (TwStepChange){step->number, tw_steps_format(arena, TW_STEPS(step))});
  return edit;
}

TwEdit tw_edit_delete(TwArena *arena, int step) {
  TwEdit edit = {0};
  tw_append(arena, &edit.changes, (TwStepChange){step, ""});
  return edit;
}
