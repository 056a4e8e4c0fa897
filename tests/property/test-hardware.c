/* Random kernels, mapped at random on random accelerators: each must be proved with its waits and
 * setups, and equal the interpreter on a hostile simulator. The seed alone decides a case, so
 * `--first SEED --cases 1` replays it. */
#include "core/device/synchronize.h"
#include "tests/property/examine.h"
#include "tests/property/hardware-traits.h"
#include "tests/property/random-hardware.h"
#include "tests/property/random-mapping.h"
#include "tests/support/support.h"

enum { BATCH = 20, USUAL_CASES = 13, LONG_RUN = 100, DEAF_SEED = 4 };

#define STRICT "-std=c11 -Wall -Wextra -Werror"
/* Batches of seeds take turns. */
static const char *const FLAGS[] = {
    STRICT " -O0 -fsanitize=address,undefined -fno-sanitize-recover=all", STRICT " -O1"};

static int first_seed = 1, case_count = USUAL_CASES;
static gboolean wants_all_sizes, skips_proof, skips_run, prints_cases;

static const GOptionEntry OPTIONS[] = {
    {"first", 0, 0, G_OPTION_ARG_INT, &first_seed, "The seed of the first case", "N"},
    {"cases", 0, 0, G_OPTION_ARG_INT, &case_count, "How many cases to try", "N"},
    {"all-sizes", 0, 0, G_OPTION_ARG_NONE, &wants_all_sizes, "Fail on any lesser proof", NULL},
    {"no-proof", 0, 0, G_OPTION_ARG_NONE, &skips_proof, "Leave out the proof", NULL},
    {"no-run", 0, 0, G_OPTION_ARG_NONE, &skips_run, "Stop once the C is written", NULL},
    {"print", 0, 0, G_OPTION_ARG_NONE, &prints_cases, "Print every case", NULL},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
  int cases, failures, proved[TW_PROOF_REFUTED + 1], traits[TW_HARDWARE_TRAIT_COUNT];
  double proof_seconds, slowest_proof;
  guint32 slowest_seed;
} HardwareTally;

static TwSubject draw_case(TwArena *arena, HardwareTally *tally, guint32 seed) {
  g_autofree char *folder = tw_test_path("tests/property");
  if (prints_cases)
    g_test_message("Drawing seed %u", seed);
  TwMapping mapping = tw_random_mapping(arena, seed, folder);
  TwTarget target = tw_target_find(TW_SIMULATED_TARGET);
  const TwFunc *func = tw_synchronize(arena, tw_schedule_get_func(mapping.schedule), &target, NULL);
  TwHardwareTraits traits = func ? tw_find_hardware_traits(func) : (TwHardwareTraits){0};
  for (TwHardwareTrait trait = 0; trait < TW_HARDWARE_TRAIT_COUNT; trait++)
    tally->traits[trait] += traits.has[trait];
  return (TwSubject){mapping.draft, .seed = seed};
}

static void record(HardwareTally *tally, const TwSubject *subject) {
  const TwFinding *finding = &subject->finding;
  const char *fault = *finding->fault ? finding->fault : NULL;
  tally->cases++;
  tally->failures += fault != NULL;
  tally->proved[finding->outcome] += finding->has_proof;
  tally->proof_seconds += finding->proof_seconds;
  if (finding->proof_seconds > tally->slowest_proof) {
    tally->slowest_proof = finding->proof_seconds;
    tally->slowest_seed = subject->seed;
  }
  g_autofree char *text = tw_draft_to_text(&subject->draft);
  if (fault || prints_cases)
    g_test_message("Seed %u: %s\n%s", subject->seed, fault ? fault : "passed", text);
  if (fault)
    g_test_fail();
}

static void examine_batch(HardwareTally *tally, guint32 first, int count) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwSubject *subjects = tw_new_array(arena, TwSubject, count);
  for (int i = 0; i < count; i++)
    subjects[i] = draw_case(arena, tally, first + i);
  tw_examine(subjects, count,
             &(TwExamination){skips_run ? TW_PHASE_EMIT : TW_PHASE_RUN, skips_proof,
                              wants_all_sizes,
                              .flags = FLAGS[(first - 1) / BATCH % G_N_ELEMENTS(FLAGS)],
                              .target = TW_SIMULATED_TARGET});
  for (int i = 0; i < count; i++)
    record(tally, &subjects[i]);
}

static void test_random_hardware(void) {
  HardwareTally tally = {0};
  for (int done = 0, count; done < case_count; done += count) {
    count = MIN(BATCH - (first_seed + done - 1) % BATCH, case_count - done);
    examine_batch(&tally, first_seed + done, count);
  }
  g_test_message("%d cases, %d failed. Proved for all sizes: %d; at some: %d. A proof took %.0f ms "
                 "on average, and %.0f ms for seed %u.",
                 tally.cases, tally.failures, tally.proved[TW_PROOF_ALL_SIZES],
                 tally.proved[TW_PROOF_SOME_SIZES], 1000 * tally.proof_seconds / tally.cases,
                 1000 * tally.slowest_proof, tally.slowest_seed);
  bool is_enough = case_count >= (first_seed == 1 ? USUAL_CASES : LONG_RUN);
  for (TwHardwareTrait trait = 0; trait < TW_HARDWARE_TRAIT_COUNT; trait++) {
    g_test_message("%4d with %s", tally.traits[trait], tw_hardware_trait_name(trait));
    if (is_enough && tally.traits[trait] == 0)
      g_test_fail_printf("No case had %s.", tw_hardware_trait_name(trait));
  }
  if (is_enough && !skips_proof && tally.proved[TW_PROOF_ALL_SIZES] < 0.8 * tally.cases)
    g_test_fail_printf("Too few schedules were proved for all sizes.");
}

/* Case `seed`, on a simulator that ignores the calls of one function. */
static TwSubject make_deaf(TwArena *arena, guint32 seed, const char *function) {
  TwSubject subject = draw_case(arena, &(HardwareTally){0}, seed);
  g_autoptr(GString) text = g_string_new(subject.draft.prelude);
  g_string_replace(text, function, tw_arena_printf(arena, "if (0) %s", function), 0);
  subject.draft.prelude = tw_arena_strdup(arena, text->str);
  subject.draft.name = tw_arena_printf(arena, "without_%s", function);
  return subject;
}

static void test_simulator_is_hostile(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwSubject subjects[] = {make_deaf(arena, DEAF_SEED, "sim_set"),
                          make_deaf(arena, DEAF_SEED, "sim_wait")};
  tw_examine(subjects, G_N_ELEMENTS(subjects),
             &(TwExamination){TW_PHASE_RUN, .skips_proof = true, .flags = "-O0",
                              .target = TW_SIMULATED_TARGET});
  g_test_message("%s\n%s", subjects[0].finding.fault, subjects[1].finding.fault);
  g_assert_nonnull(strstr(subjects[0].finding.fault, "a state was never set"));
  g_assert_nonnull(strstr(subjects[1].finding.fault, "simulator: "));
}

int main(int argc, char **argv) {
  g_autoptr(GOptionContext) context = g_option_context_new(NULL);
  g_autoptr(GError) error = NULL;
  g_option_context_add_main_entries(context, OPTIONS, NULL);
  g_option_context_set_ignore_unknown_options(context, TRUE);
  if (!g_option_context_parse(context, &argc, &argv, &error)) {
    g_printerr("%s\n", error->message);
    return 2;
  }
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_setenv("OMP_WAIT_POLICY", "passive", TRUE);
  g_test_add_func("/property/random-hardware", test_random_hardware);
  g_test_add_func("/property/simulator-is-hostile", test_simulator_is_hostile);
  return g_test_run();
}
