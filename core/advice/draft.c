#include "core/advice/draft.h"

#include "core/advice/stage-loops.h"
#include "core/language/parse.h"

static const char *pick_name(TwArena *arena, const TwProgram *program, const char *stage) {
  g_autofree char *base = g_ascii_strdown(stage, -1);
  for (int number = 1;; number++) {
    const char *name = number == 1 ? tw_arena_printf(arena, "%s_tile", base)
                                   : tw_arena_printf(arena, "%s_tile%d", base, number);
    if (!tw_program_find_intrinsic(program, name, NULL) &&
        !tw_program_find_kernel(program, name, NULL))
      return name;
  }
}

static void allow_strides(const TwStageLoops *site, TwIntrinsic *intrinsic) {
  TwBox box;
  TwMatch match;
  if (!tw_stage_loops_match(site, site->region, &(TwRegion){.intrinsic = intrinsic}, &box, &match))
    return;
  for (int f = 0; f < match.flaws.count; f++)
    for (int i = 0; i < intrinsic->demands.count; i++)
      if (match.flaws.at[f].difference == TW_DIFFERENCE_STRIDE &&
          match.flaws.at[f].formal == intrinsic->demands.at[i].tensor)
        intrinsic->demands.at[i].strided = true;
}

/* Replays the schedule in a program that has the draft too, and then the draft's step. */
static bool try_draft(const TwSchedule *schedule, const char *source, const TwStep *step,
                      GError **error) {
  g_autoptr(TwProgram) drafted = tw_program_parse(source, NULL, NULL);
  if (!drafted)
    return tw_fail(error, TW_ERROR_REFUSED, NULL, "%s",
                   _("it reads with indices that cannot be bounded, as those of a fused loop"));
  g_autoptr(TwArena) arena = tw_arena_new();
  TwProgram *program = tw_clone(arena, TwProgram, tw_schedule_get_program(schedule));
  tw_arena_keep(arena, program->arena);
  tw_arena_keep(arena, drafted->arena);
  program->arena = arena;
  program->intrinsics = tw_list_copy(arena, program->intrinsics);
  tw_append(arena, &program->intrinsics, drafted->intrinsics.at[0]);

  TwSteps steps = {0};
  for (int i = 0; i < tw_schedule_count_steps(schedule); i++)
    tw_append(arena, &steps, tw_schedule_get_step(schedule, i));
  tw_append(arena, &steps, step);
  g_autoptr(TwSchedule) bare = tw_schedule_new(program, tw_schedule_get_kernel(schedule), error);
  g_autoptr(TwSchedule) result = bare ? tw_schedule_apply_steps(bare, steps, error) : NULL;
  return result != NULL;
}

static bool refuse(GError **error, const char *stage, const char *loop, const char *reason) {
  return tw_fail(error, TW_ERROR_REFUSED, NULL, _("no intrinsic can be made from %s.%s: %.*s"),
                 stage, loop, (int)strcspn(reason, "\n"), reason);
}

bool tw_draft_from_region(TwArena *arena, const TwSchedule *schedule, const char *stage,
                          const char *loop, TwImplWriter write_impl, TwNewIntrinsic *draft,
                          GError **error) {
  TwStageLoops site;
  if (!tw_stage_loops_find(arena, schedule, stage, loop, &site) || !site.region)
    return refuse(error, stage, loop, _("the loop is gone, or its stage is already tensorized"));
  TwBox box;
  const char *problem = tw_stage_loops_read_box(&site, site.region, &box);
  if (problem)
    return refuse(error, stage, loop, problem);

  draft->name = pick_name(arena, tw_schedule_get_program(schedule), stage);
  TwIntrinsic *intrinsic = tw_draft_description(arena, &box, draft->name);
  allow_strides(&site, intrinsic);
  g_autoptr(GString) text = g_string_new(NULL);
  tw_intrinsic_append_description(text, intrinsic);
  draft->source = tw_arena_printf(arena, "%s%s}\n", text->str, write_impl(arena, intrinsic));
  const TwStep *step = tw_step(arena, TW_STEP_TENSORIZE, tw_loop(stage, loop), draft->name);
  draft->step = tw_steps_format(arena, TW_STEPS(step));
  g_autoptr(GError) cause = NULL;
  return try_draft(schedule, draft->source, step, &cause) ||
         refuse(error, stage, loop, cause->message);
}
