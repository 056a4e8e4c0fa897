/* Random kernels under random steps: each accepted schedule must do little needless work, be
 * proved, compile without a warning, and equal the interpreter. The seed alone decides a case, with
 * its target and flags, so
 * `--first SEED --cases 1` replays it. See --help for longer runs. */
#include "core/ir/walk.h"
#include "core/language/step-text.h"
#include "tests/property/random-case.h"
#include "tests/property/work.h"
#include "tests/support/support.h"

enum { BATCH = 15, USUAL_CASES = 180, CASES_PER_TALLY = 500 };

static const char *const PHASES[] = {"parse", "schedule", "work", "prove",
                                     "emit",  "compile",  "run"};

#define STRICT "-std=c11 -Wall -Wextra -Werror"
#define SANITIZED STRICT " -O0 -fsanitize=address,undefined -fno-sanitize-recover=all"
/* With no sanitizer, which would keep the optimizer from doing what it does for users. */
#define OPTIMIZED STRICT " -O2"

/* Each batch of seeds takes the next, in a circle. SIMDe stands in for a missing AVX2. */
static const TwExamination SETTINGS[] = {
    {.target = "native", .flags = SANITIZED},
    {.target = "native", .flags = OPTIMIZED},
    {.target = "generic", .flags = SANITIZED},
    {.target = "native", .flags = SANITIZED},
    {.target = "generic", .flags = OPTIMIZED},
    {.target = "c99", .flags = SANITIZED},
    {.target = "native", .flags = SANITIZED},
    {.target = "neon",
     .flags = OPTIMIZED,
     .compiler = "aarch64-linux-gnu-gcc",
     .runner = "qemu-aarch64"},
    {.target = "avx2", .flags = SANITIZED},
    {.target = "native", .flags = SANITIZED},
    {.target = "c99", .flags = OPTIMIZED},
    {.target = "native", .flags = SANITIZED},
};

static int first_seed = 1, case_count = USUAL_CASES;
static char *last_phase = "run", *compiler, *flags = "", *target, *construct_names = "";
static gboolean wants_all_sizes, skips_proof, skips_shrinking, prints_cases;
static TwConstructs wanted_constructs;

static const GOptionEntry OPTIONS[] = {
    {"first", 0, 0, G_OPTION_ARG_INT, &first_seed, "The seed of the first case", "N"},
    {"cases", 0, 0, G_OPTION_ARG_INT, &case_count, "How many cases to try", "N"},
    {"until", 0, 0, G_OPTION_ARG_STRING, &last_phase, "schedule, work, prove, emit, compile or run",
     "PHASE"},
    {"compiler", 0, 0, G_OPTION_ARG_STRING, &compiler, "In place of each seed's own", "COMMAND"},
    {"cflags", 0, 0, G_OPTION_ARG_STRING, &flags, "After each seed's own", "FLAGS"},
    {"target", 0, 0, G_OPTION_ARG_STRING, &target, "In place of each seed's own", "NAME"},
    {"all-sizes", 0, 0, G_OPTION_ARG_NONE, &wants_all_sizes, "Fail on any lesser proof", NULL},
    {"no-proof", 0, 0, G_OPTION_ARG_NONE, &skips_proof, "Leave out the proof", NULL},
    {"no-shrink", 0, 0, G_OPTION_ARG_NONE, &skips_shrinking, "Show failures as found", NULL},
    {"with", 0, 0, G_OPTION_ARG_STRING, &construct_names,
     "Give every case some of: " TW_CONSTRUCT_NAMES, "A,B"},
    {"print", 0, 0, G_OPTION_ARG_NONE, &prints_cases, "Print every case", NULL},
    G_OPTION_ENTRY_NULL,
};

typedef struct {
  TwArena *arena;
  TwExamination examination; /* of the batch under way */
  GHashTable *kinds;         /* of the faults that have been shown */
  int *accepted;             /* for each kind of step */
  int cases, failures, too_intricate, bounded_stages, proved[TW_PROOF_REFUTED + 1];
  int affine_proved; /* for all sizes */
  TwTraitCounts traits;
  double proof_seconds, slowest_proof;
  guint32 slowest_seed;
} Tally;

/* The first plain words of its error, which leaves out names and numbers. */
static char *classify(const TwFinding *finding) {
  GString *kind = g_string_new(PHASES[finding->phase]);
  const char *error = strstr(finding->fault, "error: ");
  g_auto(GStrv) words = g_strsplit_set(error ? error : finding->fault, " \n", -1);
  for (int i = 0, taken = 0; words[i] && taken < 6 && !g_str_has_prefix(words[i], "Sizes"); i++) {
    if (g_regex_match_simple("^[A-Za-z][a-z]{2,}[.,:]?$", words[i], 0, 0)) {
      g_string_append_printf(kind, " %s", words[i]);
      taken++;
    }
  }
  return g_string_free(kind, FALSE);
}

typedef struct {
  TwSubject subject;
  TwExamination examination;
  const char *kind;
} Failure;

static bool still_fails(const TwDraft *draft, void *data) {
  Failure *failure = data;
  TwSubject subject = {*draft, .seed = failure->subject.seed};
  tw_examine(&subject, 1, &failure->examination);
  g_autofree char *kind = classify(&subject.finding);
  if (!*subject.finding.fault || !g_str_equal(kind, failure->kind))
    return false;
  failure->subject.finding = subject.finding;
  return true;
}

static void print_subject(const TwSubject *subject, const TwExamination *examination) {
  g_autofree char *text = tw_draft_to_text(&subject->draft);
  g_test_message("Seed %u, for %s with %s, %s: %s\n%s", subject->seed, examination->target,
                 examination->flags, PHASES[subject->finding.phase],
                 *subject->finding.fault ? subject->finding.fault : "passed", text);
}

static void report_failure(Tally *tally, const TwSubject *subject) {
  char *kind = classify(&subject->finding);
  g_test_fail();
  tally->failures++;
  if (!g_hash_table_add(tally->kinds, kind)) {
    g_test_message("Seed %u: %s", subject->seed, kind);
    return;
  }
  Failure failure = {*subject, tally->examination, kind};
  failure.examination.last_phase = subject->finding.phase;
  failure.examination.skips_proof = subject->finding.phase != TW_PHASE_PROVE;
  if (!skips_shrinking)
    failure.subject.draft = tw_draft_shrink(tally->arena, subject->draft, still_fails, &failure);
  print_subject(&failure.subject, &failure.examination);
}

static void record_steps(Tally *tally, TwSubject *subject) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_auto(GStrv) lines = g_strsplit(subject->finding.steps, "\n", -1);
  subject->draft.steps = (TwStrings){0};
  for (int i = 0; lines[i] && *lines[i]; i++) {
    tw_append(tally->arena, &subject->draft.steps, tw_arena_strdup(tally->arena, lines[i]));
    const TwStep *step = tw_step_parse(arena, lines[i], NULL, NULL);
    if (step)
      tally->accepted[step->kind->id]++;
  }
}

static void record(Tally *tally, TwSubject *subject) {
  const TwFinding *finding = &subject->finding;
  record_steps(tally, subject);
  tally->cases++;
  tally->too_intricate += finding->is_too_intricate;
  tally->bounded_stages += finding->bounded_stages;
  if (finding->has_proof)
    tally->proved[finding->outcome]++;
  tw_count_traits(&tally->traits, finding->traits);
  tally->affine_proved += finding->traits.has[TW_TRAIT_AFFINE] && finding->has_proof &&
                          finding->outcome == TW_PROOF_ALL_SIZES;
  tally->proof_seconds += finding->proof_seconds;
  if (finding->proof_seconds > tally->slowest_proof) {
    tally->slowest_proof = finding->proof_seconds;
    tally->slowest_seed = subject->seed;
  }
  if (*finding->fault)
    report_failure(tally, subject);
  else if (prints_cases)
    print_subject(subject, &tally->examination);
}

static void examine_batch(Tally *tally, int first, int count) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwSubject *subjects = tw_new_array(arena, TwSubject, count);
  for (int i = 0; i < count; i++)
    subjects[i] = tw_random_case(arena, first + i, wanted_constructs);
  tw_examine(subjects, count, &tally->examination);
  for (int i = 0; i < count; i++)
    record(tally, &subjects[i]);
}

static double get_affine_share(const Tally *tally) {
  return (double)tally->affine_proved /
         MAX(tally->traits.both[TW_TRAIT_AFFINE][TW_TRAIT_AFFINE], 1);
}

static void print_tally(const Tally *tally) {
  int kind_count;
  const TwStepKind *kinds = tw_step_kinds(&kind_count);
  g_autoptr(GString) steps = g_string_new("Accepted steps:");
  for (int k = 0; k < kind_count; k++)
    g_string_append_printf(steps, " %s %d", kinds[k].name, tally->accepted[k]);
  g_autofree char *traits = tw_format_trait_counts(&tally->traits);
  g_test_message("%d cases, %d failed, %d beyond a limit of the language. Stages whose work was "
                 "bounded: %d. Proved for all sizes: "
                 "%d, with %d of the affine cases (%.1f%%); at some: %d; not proved: %d; "
                 "refuted: %d. A proof took %.0f ms on average, and %.0f ms for seed %u.\nCases "
                 "with each: %s.\n%s",
                 tally->cases, tally->failures, tally->too_intricate, tally->bounded_stages,
                 tally->proved[TW_PROOF_ALL_SIZES], tally->affine_proved,
                 100 * get_affine_share(tally), tally->proved[TW_PROOF_SOME_SIZES],
                 tally->proved[TW_PROOF_UNDECIDED], tally->proved[TW_PROOF_REFUTED],
                 1000 * tally->proof_seconds / tally->cases, 1000 * tally->slowest_proof,
                 tally->slowest_seed, traits, steps->str);
}

static TwPhase find_phase(const char *name) {
  for (TwPhase phase = TW_PHASE_SCHEDULE; phase <= TW_PHASE_RUN; phase++)
    if (g_str_equal(PHASES[phase], name))
      return phase;
  g_error("There is no phase %s.", name);
}

static TwExamination choose_examination(TwArena *arena, guint32 seed) {
  TwExamination chosen = SETTINGS[(seed - 1) / BATCH % G_N_ELEMENTS(SETTINGS)];
  chosen.last_phase = find_phase(last_phase);
  chosen.skips_proof = skips_proof;
  chosen.wants_all_sizes = wants_all_sizes;
  chosen.flags = tw_arena_printf(arena, "%s %s", chosen.flags, flags);
  if (target || compiler) {
    chosen.target = target ? target : chosen.target;
    chosen.compiler = compiler;
    chosen.runner = NULL;
  }
  return chosen;
}

static void assert_every_kind_accepted(const Tally *tally) {
  int kind_count;
  const TwStepKind *kinds = tw_step_kinds(&kind_count);
  TwStrings missing = {0};
  for (int k = 0; k < kind_count; k++)
    if (tally->accepted[k] == 0)
      tw_append(tally->arena, &missing, kinds[k].name);
  g_autofree char *names = tw_join_names(missing, G_MAXINT);
  if (missing.count > 0)
    g_test_fail_printf("Never drawn and accepted: %s. Add a draw to random-steps.c.", names);
}

static void assert_enough_proved(const Tally *tally) {
  if (!(wanted_constructs & TW_WITH_RESHAPES) &&
      tally->proved[TW_PROOF_ALL_SIZES] < 0.9 * tally->cases)
    g_test_fail_printf("Too few schedules were proved for all sizes.");
  if (tally->cases >= USUAL_CASES && !wanted_constructs && get_affine_share(tally) < 0.95)
    g_test_fail_printf("Too few schedules of affine kernels were proved for all sizes.");
}

static void test_random_schedules(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GHashTable) kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  int kind_count;
  tw_step_kinds(&kind_count);
  Tally tally = {arena, .kinds = kinds, .accepted = tw_new_array(arena, int, kind_count)};
  for (int done = 0, count; done < case_count; done += count) {
    guint32 seed = first_seed + done;
    count = MIN(BATCH - (int)((seed - 1) % BATCH), case_count - done);
    tally.examination = choose_examination(arena, seed);
    examine_batch(&tally, first_seed + done, count);
    if (done / CASES_PER_TALLY < tally.cases / CASES_PER_TALLY || tally.cases == case_count)
      print_tally(&tally);
  }
  g_autofree char *pairs = tw_format_trait_pairs(&tally.traits);
  if (case_count >= USUAL_CASES)
    g_test_message("Cases with each pair, whose columns are in the order of the rows:%s", pairs);
  if (case_count >= USUAL_CASES && tw_find_missing_trait(&tally.traits))
    g_test_fail_printf("No case had this: %s.", tw_find_missing_trait(&tally.traits));
  if (case_count >= USUAL_CASES)
    assert_every_kind_accepted(&tally);
  if (case_count >= USUAL_CASES && tally.too_intricate > case_count / 100)
    g_test_fail_printf("Too many kernels were beyond a limit of the language.");
  if (case_count >= USUAL_CASES && find_phase(last_phase) >= TW_PHASE_WORK &&
      tally.bounded_stages < case_count)
    g_test_fail_printf("The work of too few stages was bounded.");
  if (!skips_proof && find_phase(last_phase) >= TW_PHASE_PROVE && case_count >= 100)
    assert_enough_proved(&tally);
}

/* A copy of four elements, by an intrinsic with the given C text. */
static TwSubject make_copy(TwArena *arena, const char *name, const char *body) {
  TwDraft draft = {.name = name};
  draft.prelude = tw_arena_printf(arena,
                                  "intrinsic copy_%s(a: i32[4]) -> b {\n b[i < 4] = a[i]\n"
                                  " impl generic {\n body \"\"\"%s\"\"\"\n }\n}\n",
                                  name, body);
  TwDraftStage stage = {"S", "S[i < 4] = ", .joint = "", .tail = ""};
  tw_append(arena, &stage.terms, "A[i]");
  tw_append(arena, &draft.stages, stage);
  tw_append(arena, &draft.params, "A: i32[4]");
  tw_append(arena, &draft.steps, tw_arena_printf(arena, "tensorize S.i with copy_%s", name));
  return (TwSubject){.draft = draft};
}

static void test_faults_are_found(void) {
  static const char *const CASES[][3] = {
      {"right", "for (int i = 0; i < 4; i++) b[i] = a[i];", NULL},
      {"wrong", "for (int i = 0; i < 4; i++) b[i] = a[3 - i];", "The result is wrong"},
      {"overflows",
       "for (int i = 0; i < 4; i++) { volatile int big = 2147483647 - i; big += 2; b[i] = a[i]; }",
       "overflow"},
      {"warns", "int n = 4; for (unsigned i = 0; i < n; i++) b[i] = a[i];", "sign-compare"},
  };
  g_autoptr(TwArena) arena = tw_arena_new();
  TwSubject subjects[G_N_ELEMENTS(CASES)];
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
    subjects[i] = make_copy(arena, CASES[i][0], CASES[i][1]);
  tw_examine(subjects, G_N_ELEMENTS(CASES), &(TwExamination){TW_PHASE_RUN, .flags = SANITIZED});
  g_assert_cmpstr(subjects[0].finding.fault, ==, "");
  for (size_t i = 1; i < G_N_ELEMENTS(CASES); i++)
    if (!strstr(subjects[i].finding.fault, CASES[i][2]))
      g_test_fail_printf("%s: %s", CASES[i][0], subjects[i].finding.fault);
}

static void test_waste_is_found(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("kernel k(A: f32[n, m]) -> Q {\n"
                       "  P[i < n, j < m] = 2 * A[i, j]\n"
                       "  Q[i < n, j < m] = P[i, j] + P[(i + 1) % n, j]\n"
                       "}\n"
                       "schedule k {\n  compute_at P Q.i\n}\n");
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  TwWorkVerdict verdict = tw_judge_work(arena, schedule, nest);
  g_assert_cmpint(verdict.judged, ==, 1);
  g_assert_null(verdict.waste);

  /* All of P in each iteration of Q.i: the same values, for quadratic work. */
  g_autoptr(TwSchedule) plain = tw_schedule_apply_text(schedule, "compute_at P root", NULL);
  TwStmts loops = tw_stmt_list(arena, tw_schedule_get_nest(plain)->body, TW_STMT_FOR);
  const TwStmt *fallback =
      tw_stmt_with_body(arena, loops.at[2], tw_sequence(arena, loops.at[0], loops.at[3]));
  verdict = tw_judge_work(arena, schedule, tw_func_with_body(arena, nest, fallback));
  g_assert_nonnull(verdict.waste);
  g_assert_nonnull(strstr(verdict.waste, "P stores 14400 elements in an iteration of Q.i"));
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
  if (!tw_parse_constructs(construct_names, &wanted_constructs)) {
    g_printerr("--with takes some of: %s.\n", TW_CONSTRUCT_NAMES);
    return 2;
  }
  /* Keeps the compiled files out of the user's cache. */
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  /* Idle threads would otherwise spin, which is slow where there are fewer processors. */
  g_setenv("OMP_WAIT_POLICY", "passive", TRUE);
  g_test_add_func("/property/faults-are-found", test_faults_are_found);
  g_test_add_func("/property/waste-is-found", test_waste_is_found);
  g_test_add_func("/property/random-schedules", test_random_schedules);
  return g_test_run();
}
