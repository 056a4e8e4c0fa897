#include "canvas/gesture/edit.h"

#include "core/advice/advice.h"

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

static TwSchedule *grant(const TwSchedule *schedule, TwTryout *tryout, GError **error) {
  TwSchedule *relocated = relocate(schedule, tryout);
  if (relocated)
    return relocated;
  TwRecipe recipe;
  if (!tw_find_recipe(tryout->arena, schedule, tryout->edit.wish, &recipe, error))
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
