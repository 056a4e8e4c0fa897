/* Judging a step by the stages near it must give what lowering the whole plan gives. */
#include "core/lowering/lower.h"
#include "core/lowering/neighbourhood.h"
#include "core/schedule/apply.h"
#include "tests/property/dice.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

enum { RANDOM_KERNELS = 60, RANDOM_STAGES = 8, RANDOM_STEPS = 30 };

typedef struct {
  TwArena *arena;
  const TwProgram *program;
  const TwPlan *plan;
  int steps;
  const char *lowered; /* for the last step: the stages, or "all" */
  const char *refusal; /* of the last step, or NULL */
} Judge;

static const char *find_refusal(TwArena *arena, const TwPlan *plan) {
  g_autoptr(TwArena) scratch = tw_arena_new();
  g_autoptr(GError) error = NULL;
  return tw_lower(scratch, plan, &error) ? NULL
                                         : tw_arena_adopt(arena, tw_error_format(error), g_free);
}

/* Goes on from the step if it is legal. */
static void judge_both_ways(Judge *judge, const char *line) {
  TwArena *arena = judge->arena;
  TwStep *step = tw_step_parse(arena, line, NULL, NULL);
  g_assert_nonnull(step);
  step->program = judge->program;
  step->number = judge->steps + 1;
  TwPlan *plan = tw_plan_copy(arena, judge->plan);
  judge->lowered = judge->refusal = "by its effect";
  if (!tw_plan_apply(plan, step, NULL))
    return;
  const TwPlan *part = tw_plan_narrow(arena, plan);
  TwStrings names = {0};
  for (int i = 0; i < part->stages.count; i++)
    tw_append(arena, &names, part->stages.at[i]->name);
  judge->lowered =
      part == plan ? "all" : tw_arena_adopt(arena, tw_join_names(names, G_MAXINT), g_free);
  judge->refusal = find_refusal(arena, plan);
  const char *part_refusal = find_refusal(arena, part);
  if (!part_refusal != !judge->refusal)
    g_error("%s: only one judgement refuses: %s", line,
            part_refusal ? part_refusal : judge->refusal);
  if (!judge->refusal) {
    judge->plan = plan;
    judge->steps++;
  }
}

static Judge start(TwArena *arena, const TwProgram *program) {
  return (Judge){arena, program, .plan = tw_plan_new(arena, program->kernels.at[0])};
}

static const char *const KERNEL = "memory tiny { capacity 4096 }\n"
                                  "kernel k(X: f32[64, 64]) -> E, F, Z {\n"
                                  "  A[y < 64, x < 64] = X[y, x] + 1\n"
                                  "  B[y < 64, x < 64] = A[y, x] * 2\n"
                                  "  C[y < 64, x < 64] = B[y, x] * 3\n"
                                  "  D[y < 64, x < 64] = C[y, x] * 4\n"
                                  "  E[y < 64, x < 64] = D[y, x] + A[y, x]\n"
                                  "  F[y < 64, x < 64] = B[y, x] - 1\n"
                                  "  Z[y < 64, x < 64] = X[y, x] - 1\n"
                                  "}\n";

static const struct {
  const char *name;
  const char *steps;
  const char *lowered;
  const char *refusal; /* words of it */
} CASES[] = {
    {"alone", "split C.x 8 -> o t", "C", NULL},
    {"placed", "compute_at C D.y;split D.x 8 -> o t", "C, D", NULL},
    {"moved-out", "compute_at C D.y;compute_at C root", "C, D", NULL},
    {"other-reader", "compute_at B C.y", "B, C, F", "F reads it from outside"},
    {"inlined", "inline B", "B, C, F", NULL},
    {"padded", "split C.x 7 -> o t tail=pad", "B, C", NULL},
    {"padded-through-inlined", "inline C;split D.x 7 -> o t tail=pad", "B, C, D", NULL},
    {"tensorized", "tensorize C.x with add_f32", "B, C", "add_f32"},
    {"cache-at-root", "cache_read X at root -> L", "A, Z, L", NULL},
    {"cache-in-loop", "cache_read X at A.y -> L", "A, L", NULL},
    {"write-cache", "cache_write B at B.y -> L", "B, L", NULL},
    {"epilogue", "compute_after C B.y", "B, C", NULL},
    {"write-cache-and-epilogue", "compute_after C B.y;cache_write B at B.y -> L", "B, C, F, L",
     NULL},
    {"shared", "compute_with F.y Z.y", "F, Z", NULL},
    {"circle-by-epilogue", "compute_after E A.y", "all", "each need a result of the other"},
    {"circle-by-sharing", "compute_with D.y B.y", "all", "each need a result of the other"},
    {"capacity", "cache_read X at A.y -> L scope=tiny;split C.x 8 -> o t", "all", NULL},
};

static void test_case(const void *index) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwProgram) program = tw_test_parse(KERNEL);
  Judge judge = start(arena, program);
  g_auto(GStrv) lines = g_strsplit(CASES[GPOINTER_TO_INT(index)].steps, ";", -1);
  for (char **line = lines; *line; line++) {
    g_assert_null(judge.refusal);
    judge_both_ways(&judge, *line);
  }
  const char *refusal = CASES[GPOINTER_TO_INT(index)].refusal;
  g_assert_cmpstr(judge.lowered, ==, CASES[GPOINTER_TO_INT(index)].lowered);
  g_assert_true(refusal ? judge.refusal && strstr(judge.refusal, refusal) : !judge.refusal);
}

/* More stages than the property test's kernels have, so that most are far from a step. */
static char *write_random_kernel(TwArena *arena, GRand *random) {
  static const char *const forms[] = {"%s[y, x] + %s[y, x]", "%s[y, x] * %s[min(y + 1, n - 1), x]",
                                      "sum(r < n, %s[y, r] * %s[r, x])", "%s[y, x] - %s[x, y]"};
  GString *text = g_string_new(tw_random_step_intrinsics(arena, TW_F32));
  g_string_append_printf(text, "kernel k(S0: f32[n, n]) -> S%d, S%d {\n", RANDOM_STAGES - 1,
                         RANDOM_STAGES);
  for (int i = 1; i <= RANDOM_STAGES; i++) {
    const char *near = tw_arena_printf(arena, "S%d", i - 1 - tw_roll(random, MIN(i, 2)));
    const char *far = tw_arena_printf(arena, "S%d", tw_chance(random, 50) ? 0 : tw_roll(random, i));
    g_string_append_printf(text, "S%d[y < n, x < n] = ", i);
    g_string_append_printf(text, TW_PICK(random, forms), near, far);
    g_string_append_c(text, '\n');
  }
  return g_string_free(g_string_append(text, "}\n"), FALSE);
}

static void test_random(void) {
  int narrowed[2] = {0}; /* accepted, and refused */
  for (int seed = 0; seed < RANDOM_KERNELS * (g_test_slow() ? 100 : 1); seed++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *text = write_random_kernel(arena, random);
    g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
    Judge judge = start(arena, tw_schedule_get_program(schedule));
    for (int i = 0; i < RANDOM_STEPS; i++) {
      const char *drawn = tw_random_step(arena, random, schedule);
      g_auto(GStrv) lines = g_strsplit(drawn ? drawn : "", "\n", -1);
      for (char **line = lines; *line; line++) {
        /* After one of these, every step lowers the whole plan. */
        TwStepId id = tw_step_parse(arena, *line, NULL, NULL)->kind->id;
        if (id == TW_STEP_REPLACE_LOAD || id == TW_STEP_REPLACE_STORE)
          continue;
        judge_both_ways(&judge, *line);
        narrowed[!!judge.refusal] +=
            judge.lowered != judge.refusal && !g_str_equal(judge.lowered, "all");
        if (judge.refusal)
          continue;
        g_autoptr(TwSchedule) before = schedule;
        schedule = tw_schedule_apply(before, *line, NULL, NULL);
      }
    }
  }
  g_test_message("Judged by a part of the plan: %d accepted, %d refused", narrowed[0], narrowed[1]);
  g_assert_cmpint(MIN(narrowed[0], narrowed[1]), >, RANDOM_KERNELS);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (int i = 0; i < (int)G_N_ELEMENTS(CASES); i++) {
    g_autofree char *name = g_strconcat("/neighbourhood/", CASES[i].name, NULL);
    g_test_add_data_func(name, GINT_TO_POINTER(i), test_case);
  }
  g_test_add_func("/neighbourhood/random", test_random);
  return g_test_run();
}
