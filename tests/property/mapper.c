#include "tests/property/mapper.h"

#include "core/device/synchronize.h"
#include "core/ir/walk.h"
#include "core/schedule/device.h"
#include "tests/support/support.h"

static TwSchedule *keep(TwArena *arena, TwSchedule *schedule) {
  return schedule ? tw_arena_adopt(arena, schedule, (GDestroyNotify)tw_schedule_unref) : NULL;
}

bool tw_mapper_try(Mapper *mapper, const char *lines) {
  TwSchedule *next = keep(mapper->arena, tw_schedule_apply_text(mapper->schedule, lines, NULL));
  if (!next)
    return false;
  mapper->schedule = next;
  g_auto(GStrv) steps = g_strsplit(lines, "\n", -1);
  for (int i = 0; steps[i] && *steps[i]; i++)
    tw_append(mapper->arena, &mapper->draft.steps, tw_arena_strdup(mapper->arena, steps[i]));
  return true;
}

TwSchedule *tw_mapper_build(TwArena *arena, const TwDraft *draft, GError **error) {
  g_autofree char *text = tw_draft_to_text(draft);
  return keep(arena, tw_test_try_schedule(text, error));
}

static bool has_concurrent_loop(TwArena *arena, const TwFunc *func) {
  TwStmts loops = tw_stmt_list(arena, func->body, TW_STMT_FOR);
  for (int i = 0; i < loops.count; i++)
    if (tw_loop_marks[loops.at[i]->loop.mark].is_concurrent)
      return true;
  return false;
}

/* Waits take long to place, and only such a loop is a reason to refuse them. */
bool tw_mapper_runs(const Mapper *mapper) {
  TwTarget target = tw_target_find(TW_SIMULATED_TARGET);
  const TwFunc *func = tw_schedule_get_func(mapper->schedule);
  return tw_schedule_check_touches(mapper->schedule, &target, NULL) &&
         (!has_concurrent_loop(mapper->arena, func) ||
          tw_synchronize(mapper->arena, func, &target, NULL));
}

bool tw_mapper_try_safely(Mapper *mapper, const char *lines) {
  Mapper before = *mapper;
  if (lines && tw_mapper_try(mapper, lines) && tw_mapper_runs(mapper))
    return true;
  *mapper = before;
  return false;
}
