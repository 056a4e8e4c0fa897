#include "core/schedule/schedule.h"

#include "core/base/limits.h"
#include "core/device/layout.h"
#include "core/lowering/in-place.h"
#include "core/lowering/lower.h"
#include "core/lowering/naming.h"
#include "core/lowering/neighbourhood.h"
#include "core/lowering/pairs.h"
#include "core/schedule/apply.h"
#include "core/schedule/old-copies.h"
#include "core/schedule/outline.h"
#include "core/schedule/room-offers.h"
#include "core/schedule/skew-offers.h"
#include "core/schedule/words.h"

/* What the steps have said. It lives in the arena of its plan, which keeps the earlier ones. */
typedef struct History History;
struct History {
  const History *earlier;
  const TwProgram *program;
  const TwStep *step; /* the last, or NULL */
  const TwPlan *plan;
};

/* A step is judged by lowering only the stages near it. All that takes time in the size of the
 * kernel is worked out when it is first asked for, under the lock, and is not handed on to later
 * schedules: nests are far larger than plans. */
struct TwSchedule {
  TwArena *arena;
  const History *history;
  GMutex lock;
  TwSchedule *parent;
  const TwFunc *nest;
  const TwFunc *func;
  TwStageInfos stages;
  const TwStep **steps;
  const TwDependences *dependences;
};

TwSchedule *tw_schedule_ref(const TwSchedule *schedule) {
  tw_arena_ref(schedule->arena);
  return (TwSchedule *)schedule;
}

void tw_schedule_unref(TwSchedule *schedule) {
  tw_arena_unref(schedule->arena);
}

static void clear(void *data) {
  TwSchedule *schedule = data;
  g_clear_pointer(&schedule->parent, tw_schedule_unref);
  g_mutex_clear(&schedule->lock);
}

static TwSchedule *wrap(const History *history) {
  TwArena *arena = tw_arena_new();
  tw_arena_keep(arena, history->plan->arena);
  TwSchedule *schedule = tw_arena_adopt(arena, tw_new(arena, TwSchedule), clear);
  *schedule = (TwSchedule){arena, .history = history};
  g_mutex_init(&schedule->lock);
  return schedule;
}

static bool lower(TwSchedule *schedule, GError **error) {
  const TwPlan *plan = schedule->history->plan;
  schedule->nest = tw_lower(schedule->arena, plan, error);
  const TwFunc *func = schedule->nest
                           ? tw_replace_accesses(tw_separate_pairs(schedule->arena, schedule->nest),
                                                 plan->replacements, error)
                           : NULL;
  if (func && plan->replacements.count > 0) /* their calls may demand more alignment */
    func = tw_lay_out_memories(schedule->arena, func, error);
  schedule->func = func ? tw_merge_homes(func) : NULL;
  return func != NULL;
}

static TwSchedule *judge(const History *history, GError **error) {
  g_autoptr(TwSchedule) schedule = wrap(history);
  g_autoptr(TwArena) scratch = tw_arena_new();
  const TwPlan *part = tw_plan_narrow(scratch, history->plan);
  bool is_whole = part == history->plan;
  /* A refusal is worded from the whole plan, so that it never depends on what was left out. */
  bool is_legal = (!is_whole && tw_lower(scratch, part, NULL)) ||
                  ((is_whole || error) && lower(schedule, error));
  return is_legal ? g_steal_pointer(&schedule) : NULL;
}

TwSchedule *tw_schedule_new(const TwProgram *program, const TwKernel *kernel, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  tw_arena_keep(arena, program->arena);
  History *history = tw_new(arena, History);
  TwPlan *plan = tw_plan_new(arena, kernel);
  tw_plan_add_old_copies(plan);
  *history = (History){.program = program, .plan = plan};
  TwSchedule *schedule = judge(history, error);
  tw_error_locate(error, &kernel->where);
  return schedule;
}

static const TwLocation *copy_location(TwArena *arena, const TwLocation *where) {
  TwLocation *copy = where ? tw_clone(arena, TwLocation, where) : NULL;
  if (copy && copy->file)
    copy->file = tw_arena_strdup(arena, copy->file);
  if (copy && copy->line_text)
    copy->line_text = tw_arena_strdup(arena, copy->line_text);
  return copy;
}

/* `step` lives in `arena`, which the new plan takes. Its refusal has fixes that are not yet tried.
 */
static TwSchedule *add_step(const TwSchedule *schedule, TwArena *arena, TwStep *step,
                            GError **error) {
  step->program = schedule->history->program;
  step->number = tw_schedule_count_steps(schedule) + 1;
  if (step->number > TW_MAX_STEPS) {
    tw_fail(error, TW_ERROR_LIMIT, &step->where, _("a schedule has a limit of %d steps"),
            TW_MAX_STEPS);
    return NULL;
  }
  TwPlan *plan = tw_plan_copy(arena, schedule->history->plan);
  History *history = tw_new(arena, History);
  *history = (History){schedule->history, step->program, step, plan};
  TwSchedule *result = NULL;
  if (tw_plan_apply(plan, step, error)) {
    history->plan = tw_plan_drop_old_copies(plan);
    result = judge(history, error);
  }
  if (!result) {
    tw_offer_skews(schedule->history->plan, step, error);
    tw_offer_room(schedule->history->plan, history->plan, step, error);
  }
  tw_error_locate(error, &step->where);
  return result;
}

static TwSchedule *add_line(const TwSchedule *schedule, const char *line, const TwLocation *where,
                            GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStep *step = tw_step_parse(arena, line, copy_location(arena, where), error);
  return step ? add_step(schedule, arena, step, error) : NULL;
}

TwSchedule *tw_schedule_apply_lines(const TwSchedule *schedule, const char *text,
                                    TwLineApplier apply, GError **error) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
  TwSchedule *result = tw_schedule_ref(schedule);
  for (int i = 0; result && lines[i]; i++) {
    if (!*g_strstrip(lines[i]) || *lines[i] == '#')
      continue;
    g_autoptr(TwSchedule) before = result;
    result = apply(before, lines[i], NULL, error);
  }
  return result;
}

static bool places_stage(TwStepId id) {
  return id == TW_STEP_COMPUTE_AT || id == TW_STEP_COMPUTE_AFTER || id == TW_STEP_INLINE;
}

/* Whether `step` does what `refused` was for, in another way or in another place. */
static bool stands_in(const TwStep *step, const TwStep *refused) {
  TwStepId id = step->kind->id;
  if (places_stage(id) || id == TW_STEP_STORE_AT)
    return (id == refused->kind->id || (places_stage(id) && places_stage(refused->kind->id))) &&
           g_str_equal(step->words.at[0].text, refused->words.at[0].text);
  return id == refused->kind->id ||
         (id == TW_STEP_CACHE_WRITE && tw_step_find_option(refused, "scope"));
}

/* Keeps the fixes that apply and get somewhere: either the refused step can follow, and then does,
 * or the last of their steps stands in for it. */
static void try_fixes(const TwSchedule *schedule, const char *line, GError **error) {
  for (int count = tw_error_count_fixes(*error); count > 0; count--) {
    const TwFix *fix = tw_error_get_fix(*error, 0);
    g_autofree char *label = g_strdup(fix->label);
    g_autofree char *steps = g_strjoinv("\n", fix->steps);
    tw_error_remove_fix(error, 0);
    g_autoptr(TwSchedule) fixed = tw_schedule_apply_lines(schedule, steps, add_line, NULL);
    g_autoptr(TwSchedule) followed = fixed ? add_line(fixed, line, NULL, NULL) : NULL;
    g_autofree char *all = followed ? g_strjoin("\n", steps, line, NULL) : NULL;
    g_autoptr(TwArena) arena = tw_arena_new();
    if (followed ||
        (fixed && stands_in(fixed->history->step, tw_step_parse(arena, line, NULL, NULL))))
      tw_error_add_fix(error, label, all ? all : steps);
  }
}

TwSchedule *tw_schedule_apply(const TwSchedule *schedule, const char *line, const TwLocation *where,
                              GError **error) {
  TwSchedule *result = add_line(schedule, line, where, error);
  if (!result && error)
    try_fixes(schedule, line, error);
  return result;
}

TwSchedule *tw_schedule_apply_step(const TwSchedule *schedule, const TwStep *step, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwSchedule *result = add_step(schedule, arena, tw_step_copy(arena, step), error);
  if (!result && error)
    try_fixes(schedule, tw_steps_format(arena, TW_STEPS(step)), error);
  return result;
}

TwSchedule *tw_schedule_apply_steps(const TwSchedule *schedule, TwSteps steps, GError **error) {
  TwSchedule *result = tw_schedule_ref(schedule);
  for (int i = 0; result && i < steps.count; i++) {
    g_autoptr(TwSchedule) before = result;
    result = tw_schedule_apply_step(before, steps.at[i], error);
  }
  return result;
}

TwSchedule *tw_schedule_apply_text(const TwSchedule *schedule, const char *lines, GError **error) {
  return tw_schedule_apply_lines(schedule, lines, tw_schedule_apply, error);
}

const TwProgram *tw_schedule_get_program(const TwSchedule *schedule) {
  return schedule->history->program;
}

const TwKernel *tw_schedule_get_kernel(const TwSchedule *schedule) {
  return schedule->history->plan->kernel;
}

/* Locks the schedule to the end of the block, and declares it writable as `self`. */
#define LOCK(self, schedule)                                                                       \
  TwSchedule *self = (TwSchedule *)(schedule);                                                     \
  g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock)

const TwSchedule *tw_schedule_get_parent(const TwSchedule *schedule) {
  LOCK(self, schedule);
  if (!self->parent && self->history->earlier)
    self->parent = wrap(self->history->earlier);
  return self->parent;
}

int tw_schedule_count_steps(const TwSchedule *schedule) {
  return schedule->history->step ? schedule->history->step->number : 0;
}

const TwStep *tw_schedule_get_step(const TwSchedule *schedule, int index) {
  LOCK(self, schedule);
  if (!self->steps) {
    self->steps = tw_new_array(self->arena, const TwStep *, tw_schedule_count_steps(self));
    for (const History *history = self->history; history->step; history = history->earlier)
      self->steps[history->step->number - 1] = history->step;
  }
  return self->steps[index];
}

const TwFunc *tw_schedule_get_nest(const TwSchedule *schedule) {
  LOCK(self, schedule);
  g_autoptr(GError) error = NULL;
  if (!self->nest)
    lower(self, &error);
  g_assert_no_error(error); /* each step has been judged */
  return self->nest;
}

const TwFunc *tw_schedule_get_func(const TwSchedule *schedule) {
  tw_schedule_get_nest(schedule);
  return schedule->func;
}

TwDependences tw_schedule_get_dependences(const TwSchedule *schedule) {
  if (!tw_kernel_has_recurrence(tw_schedule_get_kernel(schedule)))
    return (TwDependences){0};
  LOCK(self, schedule);
  if (!self->dependences) {
    TwDependences found = tw_lower_dependences(self->arena, self->history->plan);
    self->dependences = tw_clone(self->arena, TwDependences, &found);
  }
  return *self->dependences;
}

char *tw_schedule_describe_phases(const TwSchedule *schedule) {
  return tw_lower_to_text(schedule->history->plan);
}

TwStageInfos tw_schedule_get_stages(const TwSchedule *schedule) {
  LOCK(self, schedule);
  if (!self->stages.at)
    self->stages = tw_outline_stages(self->arena, self->history->plan);
  return self->stages;
}

const TwStageInfo *tw_schedule_find_stage(const TwSchedule *schedule, const char *name) {
  const TwPlanStage *stage = tw_plan_find_stage(schedule->history->plan, name);
  return stage ? &tw_schedule_get_stages(schedule).at[stage->index] : NULL;
}

const char *tw_schedule_name_stage(TwArena *arena, const TwSchedule *schedule, const char *base,
                                   const char *suffix) {
  return tw_plan_name_stage(arena, schedule->history->plan, base, suffix);
}

const char *tw_schedule_name_loop(TwArena *arena, const TwSchedule *schedule, TwPlace base,
                                  const char *suffix) {
  const char *wanted = tw_arena_printf(arena, "%s%s", base.loop, suffix);
  const TwPlanStage *found = tw_plan_find_stage(schedule->history->plan, base.stage);
  if (!found)
    return wanted;
  TwPlanStage all = {.loops = tw_list_copy(arena, found->loops)};
  for (int i = 0; i < found->relations.count; i++) {
    const TwRelation *relation = &found->relations.at[i];
    tw_append(arena, &all.loops, (TwPlanLoop){.var = relation->whole});
    tw_append(arena, &all.loops, (TwPlanLoop){.var = relation->outer});
    tw_append(arena, &all.loops, (TwPlanLoop){.var = relation->inner});
  }
  return tw_plan_stage_choose_name(arena, &all, wanted);
}
