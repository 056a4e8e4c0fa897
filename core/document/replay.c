#include "core/document/replay.h"

#include "core/advice/advice.h"
#include "core/document/draft.h"
#include "core/language/parse.h"

static const TwSchedule *adopt(TwArena *arena, TwSchedule *schedule) {
  return tw_arena_adopt(arena, schedule, (GDestroyNotify)tw_schedule_unref);
}

static TwSchedule *apply_step(const TwSchedule *schedule, const char *text, const TwLocation *where,
                              GError **error) {
  return tw_schedule_apply_advised(schedule, text, where->line_text ? where : NULL, error);
}

/* `known` is what the step gave before, after the same schedule; or NULL. */
static void add_step(TwReplay *replay, const TwListedStep *step, const TwReplayedStep *known) {
  TwArena *arena = replay->arena;
  GError *error = known && known->error ? g_error_copy(known->error) : NULL;
  TwSchedule *next = known ? tw_schedule_ref(known->schedule) : NULL;
  if (!known && !step->is_off)
    next = apply_step(replay->schedule, step->text, &step->where, &error);
  if (error)
    tw_arena_adopt(arena, error, (GDestroyNotify)g_error_free);
  if (next)
    replay->schedule = adopt(arena, next);
  tw_append(
      arena, &replay->steps,
      (TwReplayedStep){tw_arena_strdup(arena, step->text), step->is_off, error, replay->schedule});
}

/* How many of the chosen steps start `previous` too; -1 if it is not of the same kernel. */
static int count_shared(const TwDocument *document, const TwReplay *previous) {
  if (!previous || tw_schedule_get_kernel(previous->start) != tw_document_get_kernel(document))
    return -1;
  TwListedSteps steps = tw_document_get_steps(document);
  int count = 0;
  while (count < MIN(steps.count, previous->steps.count) &&
         previous->steps.at[count].is_off == steps.at[count].is_off &&
         g_str_equal(previous->steps.at[count].text, steps.at[count].text))
    count++;
  return count;
}

bool tw_replay_covers(const TwReplay *replay, const TwDocument *document) {
  return count_shared(document, replay) == tw_document_get_steps(document).count;
}

static TwSchedule *start_schedule(const TwDocument *document, GError **error) {
  const TwKernel *kernel = tw_document_get_kernel(document);
  if (kernel)
    return tw_schedule_new(document->program, kernel, error);
  if (document->source_error)
    g_propagate_error(error, g_error_copy(document->source_error));
  else
    tw_fail(error, TW_ERROR_INPUT, NULL, _("there is no kernel to schedule."));
  return NULL;
}

TwReplay *tw_document_replay_part(const TwDocument *document, int count, const TwReplay *previous,
                                  GCancellable *cancellable, GError **error) {
  int shared = count_shared(document, previous);
  TwSchedule *start =
      shared >= 0 ? tw_schedule_ref(previous->start) : start_schedule(document, error);
  if (!start)
    return NULL;
  TwArena *arena = tw_arena_new();
  g_autoptr(TwReplay) replay = tw_new(arena, TwReplay);
  *replay = (TwReplay){arena, adopt(arena, start), .schedule = start};
  TwListedSteps steps = tw_document_get_steps(document);
  for (int i = 0; i < MIN(count, steps.count); i++) {
    if (g_cancellable_set_error_if_cancelled(cancellable, error))
      return NULL;
    add_step(replay, &steps.at[i], i < shared ? &previous->steps.at[i] : NULL);
  }
  return g_steal_pointer(&replay);
}

TwReplay *tw_document_replay(const TwDocument *document, const TwReplay *previous, GError **error) {
  return tw_document_replay_part(document, G_MAXINT, previous, NULL, error);
}

TwReplay *tw_replay_ref(const TwReplay *replay) {
  tw_arena_ref(replay->arena);
  return (TwReplay *)replay;
}

void tw_replay_unref(TwReplay *replay) {
  tw_arena_unref(replay->arena);
}

int tw_replay_count_applied(const TwReplay *replay, int index, int count) {
  int applied = 0;
  for (int i = index; i < index + count; i++)
    applied += !replay->steps.at[i].is_off && !replay->steps.at[i].error;
  return applied;
}

int tw_replay_find_step(const TwReplay *replay, int number) {
  for (int i = 0; i < replay->steps.count; i++)
    if (!replay->steps.at[i].is_off && !replay->steps.at[i].error && --number == 0)
      return i;
  return -1;
}

/* Blocks in an imported file, or still in the source, are not listed: they are a `script`. */
static bool find_steps(const TwDocument *document, const TwKernel *kernel, const char *name,
                       const TwNamedSchedule **listed, const TwScript **script, GError **error) {
  const char *missing_kernel = tw_as_draft(document)->missing_kernel;
  if (!name && missing_kernel)
    return tw_fail(error, TW_ERROR_INPUT, &(TwLocation){.file = document->path},
                   _("the project chooses the kernel %s, which its source does not have."),
                   missing_kernel);
  /* Until a kernel has a listed schedule, the default one stands for no choice. */
  if (!name && g_strcmp0(document->kernel, kernel->name) == 0 &&
      (tw_document_find_schedule(document, kernel->name, NULL) ||
       !g_str_equal(document->schedule, TW_DEFAULT_SCHEDULE)))
    name = document->schedule;
  *listed = tw_document_find_schedule(document, kernel->name, name);
  *script = *listed ? NULL : tw_program_find_script(document->program, kernel, name);
  if (!name || *listed || *script || g_str_equal(name, "none"))
    return true;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStrings known = tw_document_list_schedules(arena, document, kernel->name);
  tw_append(arena, &known, "none");
  g_autofree char *nearest = tw_suggest_names(name, known);
  return tw_fail(error, TW_ERROR_INPUT, &(TwLocation){.file = document->path},
                 _("%s has no schedule named %s.%s"), kernel->name, name, nearest);
}

bool tw_document_check_listed(const TwDocument *document, GError **error) {
  const TwKernel *kernel = tw_document_get_kernel(document);
  const TwNamedSchedule *listed = NULL;
  const TwScript *script = NULL;
  if (kernel && !find_steps(document, kernel, NULL, &listed, &script, error))
    return false;
  return !script || script->steps.count == 0 ||
         tw_fail(error, TW_ERROR_INPUT, &script->where,
                 _("the schedule %s is in an imported file or still in the text, and its steps are "
                   "not in the list."),
                 script->name);
}

TwSchedule *tw_document_build_schedule(const TwDocument *document, const TwKernel *kernel,
                                       const char *name, GError **error) {
  const TwNamedSchedule *listed = NULL;
  const TwScript *script = NULL;
  if (!find_steps(document, kernel, name, &listed, &script, error))
    return NULL;
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStepLines lines = script ? script->steps : (TwStepLines){0};
  for (int i = 0; listed && i < listed->steps.count; i++)
    if (!listed->steps.at[i].is_off)
      tw_append(arena, &lines, (TwStepLine){listed->steps.at[i].text, listed->steps.at[i].where});
  TwSchedule *schedule = tw_schedule_new(document->program, kernel, error);
  for (int i = 0; schedule && i < lines.count; i++) {
    g_autoptr(TwSchedule) before = schedule;
    schedule = apply_step(before, lines.at[i].text, &lines.at[i].where, error);
  }
  return schedule;
}
