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
    TwSchedule *next = tw_schedule_apply(result, line, NULL, is_changed ? error : NULL);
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

static TwSchedule *apply(const TwSchedule *schedule, TwTryout *tryout, GError **error) {
  TwEdit *edit = &tryout->edit;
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
    *edit = (TwEdit){.lines = offer.steps};
  }
  tryout->text = g_strchomp((char *)tw_arena_strdup(tryout->arena, edit->lines));
  return tw_schedule_apply_text(schedule, edit->lines, error);
}

TwTryout *tw_edit_try(const TwSchedule *schedule, TwEdit edit, bool explain) {
  TwTryout *tryout = g_new(TwTryout, 1);
  *tryout = (TwTryout){.arena = tw_arena_new(), .edit = edit};
  tryout->schedule = apply(schedule, tryout, explain ? &tryout->refusal : NULL);
  return tryout;
}

void tw_tryout_free(TwTryout *tryout) {
  g_clear_pointer(&tryout->schedule, tw_schedule_unref);
  g_clear_error(&tryout->refusal);
  tw_arena_unref(tryout->arena);
  g_free(tryout);
}

TwEdit tw_edit_add(TwArena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *lines = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  return (TwEdit){.lines = tw_arena_adopt(arena, lines, g_free)};
}

TwEdit tw_edit_delete(TwArena *arena, int step) {
  TwEdit edit = {0};
  tw_append(arena, &edit.changes, (TwStepChange){step, ""});
  return edit;
}

TwStep *tw_edit_copy_step(TwArena *arena, const TwStep *step) {
  return tw_step_copy(arena, step);
}

void tw_edit_set_option(TwArena *arena, TwStep *copy, const char *key, const char *value) {
  TwOptions options = {0};
  for (int i = 0; i < copy->options.count; i++)
    if (!g_str_equal(copy->options.at[i].key.text, key))
      tw_append(arena, &options, copy->options.at[i]);
  if (value)
    tw_append(
        arena, &options,
        (TwOption){{.text = key}, {value, .parameter = tw_step_kind_find_option(copy->kind, key)}});
  copy->options = options;
}

void tw_edit_put_step(TwArena *arena, TwEdit *edit, const TwStep *copy) {
  const char *line = tw_arena_adopt(arena, tw_step_format(copy), g_free);
  tw_append(arena, &edit->changes, (TwStepChange){copy->number, line});
}
