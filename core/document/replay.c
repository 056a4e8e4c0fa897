#include "core/document/replay.h"

#include "core/advice/advice.h"
#include "core/document/draft.h"
#include "core/document/versions.h"
#include "core/language/conditions.h"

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

static bool is_chosen_kernel(const TwDocument *document, const TwKernel *kernel) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *condition = tw_heading_read(arena, document->schedule).condition;
  return tw_kernel_get_whole(kernel) == tw_document_get_kernel(document) &&
         g_strcmp0(kernel->condition_text, condition) == 0;
}

/* How many of the chosen steps start `previous` too; -1 if it is not of the same kernel. */
static int count_shared(const TwDocument *document, const TwReplay *previous) {
  if (!previous || !is_chosen_kernel(document, tw_schedule_get_kernel(previous->start)))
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

/* The schedule of no steps, under the condition in the full name. */
static TwSchedule *start_version(const TwDocument *document, const TwKernel *kernel,
                                 const char *name, GError **error) {
  if (!strchr(name, ' '))
    return tw_schedule_new(document->program, kernel, error);
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) cause = NULL;
  g_autoptr(TwProgram) program =
      tw_program_restrict(document->program, tw_heading_read(arena, name), &kernel, &cause);
  /* The place of the cause is in the name, and not in the source. */
  if (!program)
    tw_fail(error, cause->code, &(TwLocation){.file = document->path},
            _("in the schedule `%s`: %s"), name, cause->message);
  return program ? tw_schedule_new(program, kernel, error) : NULL;
}

static TwSchedule *start_schedule(const TwDocument *document, GError **error) {
  const TwKernel *kernel = tw_document_get_kernel(document);
  if (kernel)
    return start_version(document, kernel, document->schedule, error);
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

/* Blocks in an imported file, or still in the source, are not listed. */
static const TwScript *find_unlisted(const TwDocument *document, const TwKernel *kernel,
                                     const char *name) {
  if (tw_document_find_schedule(document, kernel->name, name))
    return NULL;
  for (int i = document->program->scripts.count - 1; i >= 0; i--) {
    const TwScript *script = document->program->scripts.at[i];
    if (tw_kernel_get_whole(script->kernel) == kernel && g_str_equal(script->name, name))
      return script;
  }
  return NULL;
}

static const char *name_default(TwArena *arena, const TwDocument *document, const TwKernel *kernel,
                                const char *name, GError **error) {
  TwStrings names;
  return tw_document_list_versions(arena, document, kernel->name, name,
                                   tw_document_get_target(document), &names, error)
             ? names.at[names.count - 1]
             : NULL;
}

bool tw_document_check_listed(const TwDocument *document, GError **error) {
  const TwKernel *kernel = tw_document_get_kernel(document);
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *name = kernel ? name_default(arena, document, kernel, NULL, error) : NULL;
  if (!name)
    return !kernel;
  const TwScript *script = find_unlisted(document, kernel, name);
  return !script || script->steps.count == 0 ||
         tw_fail(error, TW_ERROR_INPUT, &script->where,
                 _("the schedule %s is in an imported file or still in the text, and its steps are "
                   "not in the list."),
                 script->name);
}

static TwSchedule *build(const TwDocument *document, const TwKernel *kernel, const char *name,
                         bool is_one_of_several, GError **error) {
  const TwNamedSchedule *listed = tw_document_find_schedule(document, kernel->name, name);
  const TwScript *script = find_unlisted(document, kernel, name);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStepLines lines = script ? script->steps : (TwStepLines){0};
  for (int i = 0; listed && i < listed->steps.count; i++)
    if (!listed->steps.at[i].is_off)
      tw_append(arena, &lines, (TwStepLine){listed->steps.at[i].text, listed->steps.at[i].where});
  TwSchedule *schedule = start_version(document, kernel, name, error);
  for (int i = 0; schedule && i < lines.count; i++) {
    g_autoptr(TwSchedule) before = schedule;
    schedule = apply_step(before, lines.at[i].text, &lines.at[i].where, error);
    if (!schedule && is_one_of_several)
      g_prefix_error(error, _("in the schedule `%s`: "), name);
  }
  return schedule;
}

/* One block may serve several targets. */
static const TwSchedule *find_built(TwVersions versions, const TwKernel *kernel, const char *name) {
  for (int i = 0; i < versions.count; i++)
    if (tw_version_get_kernel(&versions.at[i]) == kernel && g_str_equal(versions.at[i].name, name))
      return versions.at[i].schedule;
  return NULL;
}

bool tw_document_build_versions(TwArena *arena, const TwDocument *document, const TwKernel *kernel,
                                const char *name, TwStrings targets, TwVersions *versions,
                                GError **error) {
  for (int i = 0; i < targets.count; i++) {
    TwStrings names;
    if (!tw_document_list_versions(arena, document, kernel->name, name, targets.at[i], &names,
                                   error))
      return false;
    for (int j = 0; j < names.count; j++) {
      const TwSchedule *known = find_built(*versions, kernel, names.at[j]);
      TwSchedule *schedule =
          known ? tw_schedule_ref(known)
                : build(document, kernel, names.at[j], targets.count > 1 || names.count > 1, error);
      if (!schedule)
        return false;
      tw_append(arena, versions,
                (TwVersion){tw_arena_strdup(arena, names.at[j]), targets.at[i],
                            .schedule = adopt(arena, schedule)});
    }
  }
  return true;
}

TwSchedule *tw_document_build_schedule(const TwDocument *document, const TwKernel *kernel,
                                       const char *name, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  name = name_default(arena, document, kernel, name, error);
  return name ? build(document, kernel, name, false, error) : NULL;
}
