#include "core/schedule/schedule.h"

#include "core/base/limits.h"
#include "core/schedule/apply.h"
#include "core/schedule/outline.h"
#include "core/schedule/words.h"

/* What the steps have said. It lives in the arena of its plan, which keeps the earlier ones. */
typedef struct History History;
struct History {
  const History *earlier;
  const TwProgram *program;
  TwSteps steps;
  const TwPlan *plan;
};

/* Nests are far larger than plans, so a schedule keeps no earlier nest until it is asked for one.
 */
struct TwSchedule {
  TwArena *arena;
  const History *history;
  TwSchedule *parent;
  const TwFunc *nest;
  const TwFunc *func;
  TwStageInfos stages;
};

TwSchedule *tw_schedule_ref(const TwSchedule *schedule) {
  tw_arena_ref(schedule->arena);
  return (TwSchedule *)schedule;
}

void tw_schedule_unref(TwSchedule *schedule) {
  tw_arena_unref(schedule->arena);
}

static void release_parent(void *schedule) {
  g_clear_pointer(&((TwSchedule *)schedule)->parent, tw_schedule_unref);
}

static TwSchedule *judge(const History *history, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwPlan *plan = history->plan;
  TwLowered lowered;
  if (!tw_lower(arena, plan, &lowered, error))
    return NULL;
  const TwFunc *func = lowered.nest;
  if (plan->replacements.count > 0 &&
      !(func = tw_replace_accesses(func, plan->replacements, error)))
    return NULL;
  TwSchedule *schedule = tw_arena_adopt(arena, tw_new(arena, TwSchedule), release_parent);
  *schedule = (TwSchedule){arena,        history, NULL,
                           lowered.nest, func,    tw_outline_stages(arena, plan, &lowered)};
  return tw_schedule_ref(schedule);
}

TwSchedule *tw_schedule_new(const TwProgram *program, const TwKernel *kernel, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  tw_arena_keep(arena, program->arena);
  History *history = tw_new(arena, History);
  *history = (History){.program = program, .plan = tw_plan_new(arena, kernel)};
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
  step->number = schedule->history->steps.count + 1;
  if (step->number > TW_MAX_STEPS) {
    tw_fail(error, TW_ERROR_LIMIT, &step->where, _("a schedule has a limit of %d steps"),
            TW_MAX_STEPS);
    return NULL;
  }
  TwPlan *plan = tw_plan_copy(arena, schedule->history->plan);
  History *history = tw_new(arena, History);
  *history = (History){schedule->history, step->program, schedule->history->steps, plan};
  tw_append(arena, &history->steps, step);
  TwSchedule *result = tw_plan_apply(plan, step, error) ? judge(history, error) : NULL;
  tw_error_locate(error, &step->where);
  return result;
}

static TwSchedule *add_line(const TwSchedule *schedule, const char *line, const TwLocation *where,
                            GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStep *step = tw_step_parse(arena, line, copy_location(arena, where), error);
  return step ? add_step(schedule, arena, step, error) : NULL;
}

typedef TwSchedule *(*Apply)(const TwSchedule *, const char *, const TwLocation *, GError **);

static TwSchedule *add_lines(const TwSchedule *schedule, const char *text, Apply apply,
                             GError **error) {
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

/* Keeps the fixes that apply. Where one makes way for the refused step, that step follows it. */
static void try_fixes(const TwSchedule *schedule, const char *line, GError **error) {
  for (int count = tw_error_count_fixes(*error); count > 0; count--) {
    const TwFix *fix = tw_error_get_fix(*error, 0);
    g_autofree char *label = g_strdup(fix->label);
    g_autofree char *steps = g_strjoinv("\n", fix->steps);
    tw_error_remove_fix(error, 0);
    g_autoptr(TwSchedule) fixed = add_lines(schedule, steps, add_line, NULL);
    g_autoptr(TwSchedule) followed = fixed ? add_line(fixed, line, NULL, NULL) : NULL;
    g_autofree char *all = followed ? g_strjoin("\n", steps, line, NULL) : NULL;
    if (fixed)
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
  return add_lines(schedule, lines, tw_schedule_apply, error);
}

TwSchedule *tw_schedule_new_from_steps(const TwProgram *program, const TwKernel *kernel,
                                       TwStepLines steps, GError **error) {
  TwSchedule *result = tw_schedule_new(program, kernel, error);
  for (int i = 0; result && i < steps.count; i++) {
    g_autoptr(TwSchedule) before = result;
    const TwLocation *where = &steps.at[i].where;
    result = tw_schedule_apply(before, steps.at[i].text, where->line ? where : NULL, error);
  }
  return result;
}

const TwProgram *tw_schedule_get_program(const TwSchedule *schedule) {
  return schedule->history->program;
}

const TwKernel *tw_schedule_get_kernel(const TwSchedule *schedule) {
  return schedule->history->plan->kernel;
}

const TwSchedule *tw_schedule_get_parent(const TwSchedule *schedule) {
  TwSchedule **parent = (TwSchedule **)&schedule->parent;
  if (schedule->history->earlier && g_once_init_enter(parent))
    g_once_init_leave(parent, judge(schedule->history->earlier, NULL));
  return *parent;
}

int tw_schedule_count_steps(const TwSchedule *schedule) {
  return schedule->history->steps.count;
}

const TwStep *tw_schedule_get_step(const TwSchedule *schedule, int index) {
  return schedule->history->steps.at[index];
}

const TwFunc *tw_schedule_get_nest(const TwSchedule *schedule) {
  return schedule->nest;
}

const TwFunc *tw_schedule_get_func(const TwSchedule *schedule) {
  return schedule->func;
}

TwStageInfos tw_schedule_get_stages(const TwSchedule *schedule) {
  return schedule->stages;
}

const TwStageInfo *tw_schedule_find_stage(const TwSchedule *schedule, const char *name) {
  const TwPlanStage *stage = tw_plan_find_stage(schedule->history->plan, name);
  return stage ? &schedule->stages.at[stage - schedule->history->plan->stages.at] : NULL;
}

const char *tw_schedule_name_stage(TwArena *arena, const TwSchedule *schedule, const char *base,
                                   const char *suffix) {
  const char *name = tw_arena_printf(arena, "%s%s", base, suffix);
  for (int number = 2; tw_plan_has_name(schedule->history->plan, name); number++)
    name = tw_arena_printf(arena, "%s%s%d", base, suffix, number);
  return name;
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
