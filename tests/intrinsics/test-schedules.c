/* Random schedules in which a region gets a new intrinsic, and single accesses get calls, before
 * more random steps. Each must be proved, and equal the interpreter. `-m slow` runs many more. */
#include "codegen/emit/new-intrinsic.h"
#include "tests/intrinsics/helpers.h"
#include "tests/property/dice.h"
#include "tests/property/examine.h"
#include "tests/property/random-kernel.h"
#include "tests/property/random-steps.h"

enum { BATCH = 25, TRIES = 12, LATER_STEPS = 3 };

typedef struct {
  TwArena *arena;
  GRand *random;
  TwDraft draft;
  TwSchedule *schedule;
} Case;

static void reload(Case *test) {
  g_autofree char *text = tw_draft_to_text(&test->draft);
  g_clear_pointer(&test->schedule, tw_schedule_unref);
  test->schedule = tw_test_schedule(text);
}

static void try_step(Case *test, const char *line) {
  TwSchedule *next = line ? tw_schedule_apply(test->schedule, line, NULL, NULL) : NULL;
  if (!next)
    return;
  tw_schedule_unref(test->schedule);
  test->schedule = next;
  tw_append(test->arena, &test->draft.steps, line);
}

static const TwStageInfo *choose_stage(Case *test) {
  TwStageInfos stages = tw_schedule_get_stages(test->schedule);
  return &stages.at[tw_roll(test->random, stages.count)];
}

/* The cases of a batch are compiled together, so their intrinsics take the kernel's name. */
static const char *make_unique(Case *test, const char *text, const char *name) {
  GString *unique = g_string_new(text);
  g_string_replace(unique, name, tw_arena_printf(test->arena, "%s_op", test->draft.name), 0);
  return tw_arena_adopt(test->arena, g_string_free(unique, FALSE), g_free);
}

static bool tensorize(Case *test) {
  for (int i = 0; i < TRIES; i++) {
    const TwStageInfo *stage = choose_stage(test);
    if (stage->is_inlined || stage->loops.count == 0)
      continue;
    const char *loop = stage->loops.at[tw_roll(test->random, stage->loops.count)].name;
    g_autoptr(GError) error = NULL;
    TwNewIntrinsic made;
    if (!tw_draft_intrinsic(test->arena, test->schedule, stage->name, loop, &made, &error)) {
      g_test_message("%s: %s", test->draft.name, error->message);
      continue;
    }
    test->draft.prelude = make_unique(test, made.source, made.name);
    tw_append(test->arena, &test->draft.steps, make_unique(test, made.step, made.name));
    return true;
  }
  return false;
}

static void replace_accesses(Case *test) {
  const TwStageInfo *stage = choose_stage(test);
  const char *name = tw_arena_strdup(test->arena, stage->name);
  test->draft.prelude = tw_arena_printf(
      test->arena,
      "%s\nintrinsic bus(p: %s[]) -> v {\n v[] = p[]\n"
      " impl generic { body \"\"\"v_base[v_offset] = p_base[p_offset];\"\"\" }\n}\n",
      test->draft.prelude ? test->draft.prelude : "", tw_type_name(stage->tensor->type));
  reload(test);
  try_step(test, tw_arena_printf(test->arena, "replace_load %s with bus", name));
  try_step(test, tw_arena_printf(test->arena, "replace_store %s with bus", name));
}

static TwSubject make_subject(TwArena *arena, guint32 seed, int *tensorized) {
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  Case test = {arena, random, tw_random_kernel(arena, random, tw_arena_printf(arena, "k%u", seed)),
               NULL};
  reload(&test);
  for (int i = tw_roll(random, 2 * TRIES); i > 0; i--)
    try_step(&test, tw_random_step(arena, random, test.schedule));
  *tensorized += tensorize(&test);
  if (tw_chance(random, 30))
    replace_accesses(&test);
  tw_schedule_unref(test.schedule);
  return (TwSubject){test.draft, seed, .random_steps = LATER_STEPS};
}

static void test_schedules(void) {
  TwExamination examination = {
      TW_PHASE_RUN, .flags = "-std=c11 -O0 -Wall -Wextra -Werror -fsanitize=address,undefined "
                             "-fno-sanitize-recover=all"};
  int count = g_test_slow() ? 20 * BATCH : BATCH;
  int tensorized = 0;
  for (int first = 0; first < count; first += BATCH) {
    g_autoptr(TwArena) arena = tw_arena_new();
    TwSubject *subjects = tw_new_array(arena, TwSubject, BATCH);
    for (int i = 0; i < BATCH; i++)
      subjects[i] = make_subject(arena, first + i, &tensorized);
    tw_examine(subjects, BATCH, &examination);
    for (int i = 0; i < BATCH; i++) {
      if (!*subjects[i].finding.fault)
        continue;
      g_autofree char *text = tw_draft_to_text(&subjects[i].draft);
      g_test_message("Fault: %s\n%s\nAll steps:\n%s", subjects[i].finding.fault, text,
                     subjects[i].finding.steps);
      g_test_fail();
    }
  }
  g_test_message("%d of %d schedules were tensorized", tensorized, count);
  g_assert_cmpint(tensorized, >, count * 3 / 4);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_setenv("OMP_WAIT_POLICY", "passive", TRUE);
  g_test_add_func("/schedules", test_schedules);
  return g_test_run();
}
