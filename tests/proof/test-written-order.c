/* The check of a recurrence's order reasons about all sizes, and the interpreter tests each read
 * that it makes. They must agree on random recurrences with a loop turned round or shared anew. */
#include "codegen/runner/compare.h"
#include "core/proof/recurrences.h"
#include "tests/property/dice.h"
#include "tests/property/random-kernel.h"
#include "tests/support/support.h"

enum { SEEDS = 40, SLOW_SEEDS = 1000 };

static bool may_share_one_more(const TwStage *above, const TwStage *stage) {
  int level = stage->shared_axes;
  return above->recurrence == stage->recurrence &&
         level < MIN(above->axes.count, stage->axes.count) &&
         above->axes.at[level].is_reversed == stage->axes.at[level].is_reversed;
}

/* Picks only among the changes that this kernel has room for. */
static TwKernel disturb(TwArena *arena, GRand *random, TwKernel kernel) {
  int rank = 3;
  bool may_share = false;
  for (int i = 0; i < kernel.stages.count; i++) {
    const TwStage *stage = kernel.stages.at[i];
    if (!stage->recurrence)
      continue;
    rank = CLAMP(stage->axes.count, 1, rank);
    may_share |= i > 0 && may_share_one_more(kernel.stages.at[i - 1], stage);
  }
  int level = tw_roll(random, rank);
  bool shares = may_share && tw_chance(random, 30);
  kernel.stages = tw_list_copy(arena, kernel.stages);
  for (int i = 0; i < kernel.stages.count; i++) {
    TwStage *stage = tw_clone(arena, TwStage, kernel.stages.at[i]);
    stage->axes = tw_list_copy(arena, stage->axes);
    if (stage->recurrence && shares && i > 0)
      stage->shared_axes += may_share_one_more(kernel.stages.at[i - 1], stage);
    else if (!shares && level < stage->axes.count)
      stage->axes.at[level].is_reversed = !stage->axes.at[level].is_reversed;
    kernel.stages.at[i] = stage;
  }
  return kernel;
}

static bool reads_too_early(const TwKernel *kernel) {
  g_autoptr(TwTrial) trial =
      tw_trial_new(kernel, &(TwTrialRequest){.sizes = kernel->samples}, &TW_RUN_OPTIONS_INIT, NULL);
  g_autoptr(TwInterpreter) interpreter = tw_trial_new_interpreter(trial, NULL, NULL);
  for (int i = 0; i < kernel->stages.count; i++) {
    if (!kernel->stages.at[i]->recurrence)
      continue;
    g_autoptr(GError) error = NULL;
    g_autoptr(TwArray) values =
        tw_interpreter_compute(interpreter, kernel->stages.at[i]->tensor, &error);
    if (!values) {
      tw_test_assert_error(error, 0, "before computed");
      return true;
    }
  }
  return false;
}

static void test_agreement(void) {
  int accepted = 0, refused = 0, confirmed = 0;
  for (int seed = 0; seed < (g_test_slow() ? SLOW_SEEDS : SEEDS); seed++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    TwDraft draft = tw_random_kernel_with(arena, random, "random", TW_WITH_RECURRENCES);
    g_autofree char *text = tw_draft_to_text(&draft);
    g_autoptr(TwProgram) program = tw_test_parse(text);
    TwKernel kernel = disturb(arena, random, *program->kernels.at[0]);
    bool is_accepted = tw_kernel_check_order(&kernel, NULL), is_wrong = reads_too_early(&kernel);
    if (is_accepted && is_wrong)
      g_test_fail_printf("Seed %d reads the future, and was accepted:\n%s", seed, text);
    accepted += is_accepted;
    refused += !is_accepted;
    confirmed += !is_accepted && is_wrong;
  }
  g_test_message("Accepted: %d. Refused: %d, of which the samples confirm %d.", accepted, refused,
                 confirmed);
  g_assert_cmpint(MIN(accepted, refused), >=, SEEDS / 5);
  /* The others need other sizes or data. */
  g_assert_cmpint(10 * confirmed, >=, 8 * refused);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/written-order/agreement", test_agreement);
  return g_test_run();
}
