/* The second proof. Each mutant is also replayed: a counterexample must be real, and a mutant that
 * is proved must be harmless. `-m slow` takes every mutant, and random mappings. */
#include "core/device/synchronize.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/device.h"
#include "core/schedule/proving.h"
#include "tests/proof/replay.h"
#include "tests/proof/sabotage.h"
#include "tests/property/random-hardware.h"
#include "tests/property/random-mapping.h"
#include "tests/support/support.h"

enum { QUICK_MUTANTS = 2 }; /* of each kind, for each schedule */
enum { RANDOM_MAPPINGS = 30 };

static struct { int mutants, refuted; } counts[TW_SABOTAGE_COUNT];

static TwProgram *load(const char *file) {
  g_autofree char *path = tw_test_path(file);
  g_autoptr(GError) error = NULL;
  TwProgram *program = tw_program_load(path, &error);
  tw_test_assert_no_error(error);
  return program;
}

static TwSchedule *apply(const TwProgram *program, const TwScript *script) {
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = tw_test_apply_lines(program, script->kernel, script->steps, &error);
  tw_test_assert_no_error(error);
  return schedule;
}

static const TwFunc *synchronize_for(TwArena *arena, const TwSchedule *schedule, const char *name) {
  g_autoptr(GError) error = NULL;
  TwTarget target = tw_target_find(name);
  const TwFunc *func = tw_synchronize(arena, tw_schedule_get_func(schedule), &target, &error);
  tw_test_assert_no_error(error);
  return func;
}

static const TwFunc *synchronize(TwArena *arena, const TwSchedule *schedule) {
  return synchronize_for(arena, schedule, "unit");
}

static const char *replay_at_many_sizes(TwArena *arena, const TwFunc *func) {
  static const int64_t SIZES[][3] = {{0, 0, 0}, {1, 1, 1},  {4, 0, 5},
                                     {8, 4, 3}, {4, 20, 4}, {21, 2, 7}};
  TwBindings sizes = tw_list_copy(arena, func->kernel->samples);
  const char *fault = NULL;
  for (size_t i = 0; !fault && i < G_N_ELEMENTS(SIZES); i++) {
    for (int s = 0; s < sizes.count; s++)
      sizes.at[s].value = SIZES[i][s % 3];
    fault = tw_sizes_meet_assumptions(func, sizes) ? tw_test_replay(func, sizes) : NULL;
  }
  return fault;
}

static void complain(const TwFunc *mutant, TwSabotage sabotage, const char *what, const char *why) {
  g_autofree char *text = tw_func_to_text(mutant);
  g_test_message("%s: %s: %s\n%s", tw_sabotage_name(sabotage), what, why, text);
  g_test_fail();
}

/* `attempt` was for all sizes. */
static void judge(TwArena *arena, const TwFunc *mutant, TwSabotage sabotage, TwAttempt attempt) {
  counts[sabotage].mutants++;
  counts[sabotage].refuted += attempt.outcome == TW_ATTEMPT_REFUTED;
  const char *fault =
      attempt.outcome == TW_ATTEMPT_PROVED ? replay_at_many_sizes(arena, mutant) : NULL;
  if (fault)
    complain(mutant, sabotage, "proved, yet it has", fault);
  if (attempt.outcome == TW_ATTEMPT_REFUTED &&
      !tw_test_replay(mutant, attempt.counterexample.sizes))
    complain(mutant, sabotage, "harmless, yet refuted", attempt.counterexample.fault);
}

/* Where an index is not affine, the mutant must at least be decided at the samples. */
static void decide(TwArena *arena, const TwFunc *mutant, TwSabotage sabotage) {
  TwBindings samples = mutant->kernel->samples;
  TwAttempt attempt = tw_attempt_device_proof(arena, mutant, (TwBindings){0}, NULL);
  judge(arena, mutant, sabotage, attempt);
  if (attempt.outcome == TW_ATTEMPT_UNDECIDED)
    g_assert_cmpint(tw_attempt_device_proof(arena, mutant, samples, NULL).outcome, ==,
                    tw_test_replay(mutant, samples) ? TW_ATTEMPT_REFUTED : TW_ATTEMPT_PROVED);
}

static void report_counts(void) {
  for (TwSabotage sabotage = 0; sabotage < TW_SABOTAGE_COUNT; sabotage++) {
    g_test_message("%-20s %4d mutants, %4d refuted", tw_sabotage_name(sabotage),
                   counts[sabotage].mutants, counts[sabotage].refuted);
    if (counts[sabotage].refuted == 0)
      g_test_fail();
  }
}

static void mutate(const TwFunc *func, TwSabotage sabotage) {
  for (int index = 0; g_test_slow() || index < QUICK_MUTANTS; index++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    const TwFunc *mutant = tw_sabotage(arena, func, sabotage, index);
    if (!mutant)
      return;
    decide(arena, mutant, sabotage);
  }
}

static bool is_quick(const char *schedule, TwSabotage sabotage) {
  return !(g_str_equal(schedule, "panels") || g_str_equal(schedule, "fused")) ||
         sabotage == TW_LOSE_BUFFER || sabotage == TW_WAIT_FOR_OTHERS;
}

static void test_mutants(void) {
  g_autoptr(TwProgram) program = load("tests/proof/devices.tw");
  for (int i = 0; i < program->scripts.count; i++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(TwSchedule) schedule = apply(program, program->scripts.at[i]);
    const TwFunc *func = synchronize(arena, schedule);
    TwAttempt attempt = tw_attempt_device_proof(arena, func, (TwBindings){0}, NULL);
    g_test_message("%s as %s", func->name, program->scripts.at[i]->name);
    g_assert_cmpstr(replay_at_many_sizes(arena, func), ==, NULL);
    g_assert_cmpstr(attempt.reason ? attempt.reason : attempt.counterexample.fault, ==, NULL);
    g_assert_cmpint(attempt.outcome, ==, TW_ATTEMPT_PROVED);
    for (TwSabotage sabotage = 0; sabotage < TW_SABOTAGE_COUNT; sabotage++)
      if (g_test_slow() || is_quick(program->scripts.at[i]->name, sabotage))
        mutate(func, sabotage);
  }
  report_counts();
}

/* One mutant of each kind. */
static void test_random_mutants(void) {
  g_autofree char *folder = tw_test_path("tests/property");
  for (guint32 seed = 1; seed <= RANDOM_MAPPINGS; seed++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    TwMapping mapping = tw_random_mapping(arena, seed, folder);
    const TwFunc *func = synchronize_for(arena, mapping.schedule, TW_SIMULATED_TARGET);
    g_test_message("Seed %u", seed);
    g_assert_cmpstr(replay_at_many_sizes(arena, func), ==, NULL);
    for (TwSabotage sabotage = 0; sabotage < TW_SABOTAGE_COUNT; sabotage++) {
      const TwFunc *mutant = NULL;
      for (int index = (int)(seed + sabotage) % 4; !mutant && index >= 0; index--)
        mutant = tw_sabotage(arena, func, sabotage, index);
      if (mutant)
        judge(arena, mutant, sabotage,
              tw_attempt_device_proof(arena, mutant, (TwBindings){0}, NULL));
    }
  }
  report_counts();
}

static TwSchedule *find_schedule(const TwProgram *program, const char *kernel) {
  const TwScript *const *script = program->scripts.at;
  while (!g_str_equal((*script)->kernel->name, kernel))
    script++;
  return apply(program, *script);
}

static TwProof *prove_both(const TwSchedule *schedule, const TwFunc *func) {
  g_assert_nonnull(func);
  TwDeviceFunc device = {"unit", .func = func};
  return tw_prove_with_devices(tw_schedule_get_nest(schedule),
                               (TwDeviceFuncs){.at = &device, .count = 1}, (TwBindings){0}, NULL,
                               NULL);
}

/* Of the first such mutant that is refuted. */
static void assert_summary(const TwProgram *program, const char *kernel, TwSabotage sabotage,
                           const char *summary) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = find_schedule(program, kernel);
  const TwFunc *func = synchronize(arena, schedule);
  for (int index = 0;; index++) {
    g_autoptr(TwProof) proof = prove_both(schedule, tw_sabotage(arena, func, sabotage, index));
    if (proof->outcome == TW_PROOF_REFUTED) {
      g_assert_cmpstr(proof->summary, ==, summary);
      return;
    }
  }
}

static void test_words(void) {
  g_autoptr(TwProgram) program = load("tests/proof/devices.tw");
  assert_summary(program, "squares", TW_DROP_WAIT,
                 "The stage Y reads Xs before a call of move that writes it has been waited for. "
                 "Sizes: n = 4. Iteration: Y.io = 0, Y.ii = 0. Element: Xs[0, 0]. Target: unit.");
  assert_summary(
      program, "squares", TW_LOSE_BUFFER,
      "The stage Xs writes Xs before a call of move that also writes it has been waited for. "
      "Sizes: n = 9. Iteration: Y.io = 0, Xs.d0 = 0. Element: Xs[0, 0]. Target: unit.");
  assert_summary(program, "gains", TW_DROP_LAST_WAIT,
                 "The function returns before a call of scale has been waited for. Sizes: m = 1, n "
                 "= 1. Iteration: Y.io = 0, Y.ii = 0, Y.jo = 0. Target: unit.");
  assert_summary(program, "gains", TW_DROP_SETUP,
                 "The call of scale comes before any setup of the state gain. Sizes: m = 1, n = 0. "
                 "Iteration: Y.io = 0. Target: unit.");
  assert_summary(program, "gains", TW_ALTER_SETUP,
                 "The call of scale finds other values than its own in the state gain. Sizes: m = "
                 "1, n = 0. Iteration: Y.io = 0. Target: unit.");
  assert_summary(
      program, "product", TW_OVERLAP_BUFFERS,
      "Bs is written over As in pad while that is still needed. Sizes: M = 1, K = 1, N = 1. "
      "Iteration: C.io = 0, C.jo = 0, C.ko = 0. Element: As[0, 0, 0]. Target: unit.");
}

/* Each call doubles the element that its factor came from. */
static const TwStmt *rewrite_factor(const TwStmt *stmt, void *arena) {
  if (stmt->kind != TW_STMT_CALL || stmt->call.scalars.at[0]->op != TW_OP_LOAD)
    return stmt;
  const TwExpr *factor = stmt->call.scalars.at[0];
  const TwExpr *doubled = tw_binary(arena, TW_OP_ADD, factor, factor);
  return tw_sequence(arena, stmt, tw_store_to(arena, stmt->origin, factor, doubled));
}

static const TwStmt *hoist_loading_setup(const TwStmt *stmt, void *arena) {
  TwStmts setups = tw_stmt_list(arena, stmt, TW_STMT_SETUP);
  if (stmt->kind != TW_STMT_FOR || !g_str_equal(stmt->loop.var->name, "jo") || setups.count != 1)
    return stmt;
  TwStmts calls = tw_stmt_list(arena, stmt, TW_STMT_CALL);
  return tw_sequence(arena, setups.at[0], tw_stmt_with_body(arena, stmt, calls.at[0]));
}

static void test_rewritten_value(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwProgram) program = load("tests/proof/devices.tw");
  g_autoptr(TwSchedule) schedule = find_schedule(program, "gains");
  const TwFunc *func = synchronize(arena, schedule);
  const TwStmt *body = tw_stmt_rewrite(
      func->body, &(TwRewriter){arena, .after_stmt = hoist_loading_setup, .data = arena});
  g_autoptr(TwProof) hoisted = prove_both(schedule, tw_func_with_body(arena, func, body));
  g_assert_cmpint(hoisted->outcome, ==, TW_PROOF_ALL_SIZES);
  body = tw_stmt_rewrite(body, &(TwRewriter){arena, .after_stmt = rewrite_factor, .data = arena});
  func = tw_func_with_body(arena, func, body);
  g_autoptr(TwProof) proof = prove_both(schedule, func);
  g_assert_cmpint(proof->outcome, ==, TW_PROOF_REFUTED);
  g_assert_cmpstr(tw_test_replay(func, proof->counterexample.sizes), ==, "a wrong state");
}

/* Data may never take the branch, so there is no counterexample, but no proof either. */
static void test_wait_under_data(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("intrinsic peek(s: i32[]) -> d {\n"
                       "  d[] = s[]\n"
                       "  impl unit {\n"
                       "    body \"\"\"start_peek(s, d);\"\"\"\n"
                       "    wait loads \"\"\"wait_loads(pending);\"\"\"\n"
                       "  }\n"
                       "}\n"
                       "kernel chosen(X: i32[n]) -> Y {\n"
                       "  sample n = 5\n"
                       "  P[i < n] = X[i] + 1\n"
                       "  Y[i < n] = select(P[i] > 2, P[i] * 3, 0)\n"
                       "}\n"
                       "schedule chosen {\n"
                       "  compute_at P Y.i\n"
                       "  replace_load P with peek\n"
                       "}\n");
  const TwFunc *func = synchronize(arena, schedule);
  g_autoptr(TwProof) proof = prove_both(schedule, func);
  g_assert_cmpint(proof->outcome, ==, TW_PROOF_ALL_SIZES);
  g_autoptr(TwProof) broken = prove_both(schedule, tw_sabotage(arena, func, TW_DROP_LAST_WAIT, 1));
  g_assert_cmpint(broken->outcome, ==, TW_PROOF_UNDECIDED);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/proof/devices/mutants", test_mutants);
  g_test_add_func("/proof/devices/words", test_words);
  g_test_add_func("/proof/devices/rewritten-value", test_rewritten_value);
  g_test_add_func("/proof/devices/wait-under-data", test_wait_under_data);
  if (g_test_slow())
    g_test_add_func("/proof/devices/random-mutants", test_random_mutants);
  return g_test_run();
}
