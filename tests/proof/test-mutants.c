/* Breaks nests in many ways, runs each mutant to see whether its meaning has changed, and demands
 * that the proof passes none of those. `-m thorough` takes every mutant, and random schedules. */
#include "core/ir/print.h"
#include "core/proof/attempt.h"
#include "tests/proof/execute.h"
#include "tests/proof/mutate.h"
#include "tests/property/dice.h"
#include "tests/property/random-kernel.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

enum { RANDOM_SCHEDULES = 100 };

static struct { int mutants, wrong, refuted, harmless_refuted; } counts[TW_MUTATION_COUNT];

static const char *execute_at_many_sizes(TwArena *arena, const TwFunc *func) {
  static const int64_t SIZES[][3] = {{0, 0, 0}, {1, 1, 1}, {3, 2, 0},  {5, 3, 2},
                                     {4, 8, 4}, {7, 9, 5}, {13, 6, 11}};
  TwBindings sizes = tw_list_copy(arena, func->kernel->samples);
  const char *fault = NULL;
  for (size_t i = 0; !fault && i < (sizes.count ? G_N_ELEMENTS(SIZES) : 1); i++) {
    for (int s = 0; s < sizes.count; s++)
      sizes.at[s].value = SIZES[i][s % 3];
    if (tw_sizes_meet_assumptions(func, sizes))
      fault = tw_test_execute(func, sizes);
  }
  return fault;
}

static void judge(TwArena *arena, const TwFunc *mutant, TwMutation mutation) {
  g_autoptr(TwProof) proof = tw_prove(mutant, (TwBindings){0}, NULL, NULL);
  bool is_refuted = proof->outcome == TW_PROOF_REFUTED;
  const char *fault = is_refuted ? tw_test_execute(mutant, proof->counterexample.sizes) : NULL;
  fault = fault ? fault : execute_at_many_sizes(arena, mutant);
  const char *missed = proof->outcome == TW_PROOF_ALL_SIZES ? fault : NULL;
  for (int i = 0; !missed && i < proof->sizes.count; i++)
    missed = tw_test_execute(mutant, proof->sizes.at[i]);
  if (missed) {
    g_autofree char *text = tw_func_to_text(mutant);
    g_test_message("%s gives %s, and yet: %s\n%s", tw_mutation_name(mutation), missed,
                   proof->summary, text);
    g_test_fail();
  }
  counts[mutation].mutants++;
  counts[mutation].wrong += fault != NULL;
  counts[mutation].refuted += fault && is_refuted;
  counts[mutation].harmless_refuted += !fault && is_refuted;
}

static void mutate_by(const TwFunc *func, TwMutation mutation, int first, int step) {
  for (int index = first;; index += step) {
    g_autoptr(TwArena) arena = tw_arena_new();
    const TwFunc *mutant = tw_mutate(arena, func, mutation, index);
    if (!mutant)
      return;
    judge(arena, mutant, mutation);
  }
}

/* Takes one in `stride` of the mutants of each kind, starting with one of the first. */
static void mutate_nest(const TwFunc *func, int stride, GRand *random) {
  for (TwMutation mutation = 0; mutation < TW_MUTATION_COUNT; mutation++) {
    bool is_rare = mutation == TW_SHRINK_BUFFER || mutation == TW_MISPLACE_INIT ||
                   mutation == TW_SHARE_SCRATCH || mutation == TW_NARROW_SCRATCH;
    int step = is_rare ? 1 : stride;
    mutate_by(func, mutation, tw_roll(random, step), step);
  }
}

/* Takes every mutant that changes the order of a nest. Each that is wrong must be refuted. */
static void break_order(const TwFunc *func, int stride, GRand *random) {
  static const TwMutation MUTATIONS[] = {TW_REVERSE_LOOP, TW_SWAP_LOOPS, TW_SWAP_STATEMENTS,
                                         TW_SHRINK_FOLD, TW_MAKE_PARALLEL};
  int broken = 0;
  for (size_t i = 0; i < G_N_ELEMENTS(MUTATIONS); i++) {
    TwMutation mutation = MUTATIONS[i];
    int wrong = counts[mutation].wrong, refuted = counts[mutation].refuted;
    mutate_by(func, mutation, 0, 1);
    g_assert_cmpint(counts[mutation].refuted - refuted, ==, counts[mutation].wrong - wrong);
    broken += counts[mutation].wrong - wrong;
  }
  g_assert_cmpint(broken, >, 0);
  if (stride == 1)
    mutate_nest(func, stride, random);
}

/* Takes every mutant that can change which terms a reduction takes. */
static void break_bounds(const TwFunc *func, int stride, GRand *random) {
  static const TwMutation MUTATIONS[] = {TW_MOVE_BOUND, TW_DROP_GUARD, TW_CHANGE_INDEX};
  for (size_t i = 0; i < G_N_ELEMENTS(MUTATIONS); i++) {
    int wrong = counts[MUTATIONS[i]].wrong;
    mutate_by(func, MUTATIONS[i], 0, 1);
    g_assert_true(counts[MUTATIONS[i]].wrong > wrong || MUTATIONS[i] == TW_DROP_GUARD);
  }
  if (stride == 1)
    mutate_nest(func, stride, random);
}

static void mutate_known_schedules(const char *file, void (*mutate)(const TwFunc *, int, GRand *)) {
  g_autofree char *path = tw_test_path(file);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_load(path, &error);
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  g_assert_no_error(error);
  for (int i = 0; i < program->scripts.count; i++) {
    const TwScript *script = program->scripts.at[i];
    g_autoptr(TwSchedule) schedule =
        tw_test_apply_lines(program, script->kernel, script->steps, &error);
    g_assert_no_error(error);
    const TwFunc *nest = tw_schedule_get_nest(schedule);
    g_autoptr(TwProof) proof = tw_prove(nest, (TwBindings){0}, NULL, NULL);
    g_autoptr(TwArena) arena = tw_arena_new();
    g_test_message("%s as %s: %s", script->kernel->name, script->name, proof->summary);
    g_assert_cmpint(proof->outcome, ==, TW_PROOF_ALL_SIZES);
    g_assert_cmpstr(execute_at_many_sizes(arena, nest), ==, NULL);
    mutate(nest, g_test_thorough() ? 1 : 4, random);
  }
}

static TwSchedule *make_random_schedule(GRand *random, bool recurs) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwDraft draft = tw_random_kernel_with(arena, random, "random", recurs ? TW_WITH_RECURRENCES : 0);
  g_autofree char *text = tw_draft_to_text(&draft);
  TwSchedule *schedule = tw_test_schedule(text);
  for (int tries = 0; tries < 20; tries++) {
    const char *line = tw_random_step(arena, random, schedule);
    TwSchedule *next = line ? tw_schedule_apply_text(schedule, line, NULL) : NULL;
    if (next) {
      tw_schedule_unref(schedule);
      schedule = next;
    }
  }
  return schedule;
}

static void mutate_random_schedules(void) {
  for (int seed = 0; seed < RANDOM_SCHEDULES; seed++) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(TwSchedule) schedule = make_random_schedule(random, seed % 4 == 3);
    mutate_nest(tw_schedule_get_nest(schedule), 16, random);
  }
}

static void check_every_mutation_bites(void) {
  g_test_message("%-20s %8s %8s %8s %18s", "", "mutants", "wrong", "refuted", "harmless, refuted");
  for (TwMutation mutation = 0; mutation < TW_MUTATION_COUNT; mutation++) {
    g_test_message("%-20s %8d %8d %8d %18d", tw_mutation_name(mutation), counts[mutation].mutants,
                   counts[mutation].wrong, counts[mutation].refuted,
                   counts[mutation].harmless_refuted);
    g_assert_cmpint(counts[mutation].refuted, >, 0);
  }
}

static void test_mutants(void) {
  mutate_known_schedules("tests/proof/schedules.tw", mutate_nest);
  if (g_test_thorough())
    mutate_random_schedules();
  check_every_mutation_bites();
}

static void test_order(void) {
  mutate_known_schedules("tests/proof/recurrences.tw", break_order);
}

static void test_choices(void) {
  mutate_known_schedules("tests/proof/choices.tw", mutate_nest);
}

static void test_bounds(void) {
  mutate_known_schedules("tests/proof/bounds.tw", break_bounds);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/proof/order", test_order);
  g_test_add_func("/proof/bounds", test_bounds);
  g_test_add_func("/proof/mutants", test_mutants);
  g_test_add_func("/proof/choices", test_choices);
  return g_test_run();
}
