/* Random kernels and schedules, with every buffer that will go there in one memory that is only
 * just large enough. They are proved and run, and refused by name if that memory is a device's. */
#include "core/device/layout.h"
#include "core/schedule/device.h"
#include "tests/property/random-case.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

enum { ROOMY = 1 << 20, BATCH = 10, PLACEMENTS = 8 };

static TwDraft declare_bank(TwArena *arena, TwDraft draft, guint32 seed, int64_t capacity,
                            const char *more) {
  draft.prelude = tw_arena_printf(arena,
                                  "%smemory bank%u {\n capacity %d\n %s\n"
                                  " alloc \"\"\"return malloc(bytes);\"\"\"\n"
                                  " free \"\"\"free(pointer);\"\"\"\n}\n",
                                  draft.prelude, seed, (int)capacity, more);
  return draft;
}

static void try_lines(TwArena *arena, TwSchedule **schedule, const char *lines, TwDraft *draft) {
  TwSchedule *next = lines ? tw_schedule_apply_text(*schedule, lines, NULL) : NULL;
  if (!next)
    return;
  tw_schedule_unref(*schedule);
  *schedule = next;
  g_auto(GStrv) each = g_strsplit(lines, "\n", -1);
  for (GStrv line = each; draft && *line; line++)
    tw_append(arena, &draft->steps, tw_arena_strdup(arena, *line));
}

/* With those of the draft's steps that are accepted; NULL if its kernel is beyond a limit. */
static TwSchedule *apply_draft(TwArena *arena, TwDraft draft) {
  g_autofree char *text = tw_draft_to_text(&draft);
  g_autoptr(TwProgram) program = tw_program_parse(text, "random.tw", NULL);
  if (!program)
    return NULL;
  TwSchedule *schedule =
      tw_schedule_new(program, program->scripts.at[program->scripts.count - 1]->kernel, NULL);
  for (int i = 0; schedule && i < draft.steps.count; i++)
    try_lines(arena, &schedule, draft.steps.at[i], NULL);
  return schedule;
}

static void assert_refused_by_name(TwArena *arena, TwDraft draft, guint32 seed) {
  g_autoptr(TwSchedule) schedule =
      apply_draft(arena, declare_bank(arena, draft, seed, ROOMY, "device"));
  TwDeviceTouches touches = tw_schedule_list_touches(arena, schedule, NULL);
  g_autoptr(GError) error = NULL;
  g_assert_cmpint(tw_schedule_check_touches(schedule, NULL, &error), ==, touches.count == 0);
  if (error)
    tw_test_assert_error(error, 0, "device bank");
}

/* False if nothing of the case is in the memory. */
static bool draw_case(TwArena *arena, guint32 seed, TwSubject *subject, int *sharing) {
  *subject = tw_random_case(arena, seed, 0);
  TwDraft *draft = &subject->draft;
  g_autoptr(TwSchedule) schedule = apply_draft(arena, declare_bank(arena, *draft, seed, ROOMY, ""));
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  if (!schedule)
    return false;
  for (int i = 0; i < subject->random_steps + PLACEMENTS; i++)
    try_lines(arena, &schedule,
              (i % 3 ? tw_random_placement : tw_random_step)(arena, random, schedule), draft);
  g_autoptr(TwSchedule) placed = tw_schedule_ref(schedule);
  TwStageInfos stages = tw_schedule_get_stages(placed);
  const TwMemory *bank = tw_schedule_get_program(placed)->memories.at[0];
  for (int i = 0; i < stages.count; i++)
    if (!stages.at[i].is_inlined)
      try_lines(arena, &schedule,
                tw_steps_format(arena, TW_STEPS(tw_step_to_memory(arena, &stages.at[i], bank))),
                draft);
  TwOccupancies used = tw_list_occupancies(arena, tw_schedule_get_nest(schedule));
  if (used.count == 0)
    return false;
  assert_refused_by_name(arena, *draft, seed);
  *sharing += used.at->peak < used.at->end;
  *draft = declare_bank(arena, *draft, seed, used.at->peak + 8, "");
  subject->random_steps = 0;
  subject->may_refuse_steps = true;
  return true;
}

static void test_random(void) {
  TwExamination examination = {TW_PHASE_RUN, .target = "native",
                               .flags = "-O1 -Wall -Wextra -Werror -fsanitize=address,undefined"};
  int sharing = 0;
  guint32 seed = 1;
  for (int batch = 0; batch < (g_test_slow() ? 12 : 1); batch++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    TwSubject subjects[BATCH];
    for (int count = 0; count < BATCH;)
      count += draw_case(arena, seed++, &subjects[count], &sharing);
    tw_examine(subjects, BATCH, &examination);
    for (const TwSubject *subject = subjects; subject < subjects + BATCH; subject++) {
      if (!*subject->finding.fault)
        continue;
      g_autofree char *text = tw_draft_to_text(&subject->draft);
      g_test_message("Seed %u: %s\n%s", subject->seed, subject->finding.fault, text);
      g_test_fail();
    }
  }
  g_test_message("Cases whose buffers must share bytes: %d", sharing);
  g_assert_cmpint(sharing, >, 0);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/random", test_random);
  return g_test_run();
}
