/* The second proof. Each mutant is also replayed: a counterexample must be real, and a mutant that
 * is proved must be harmless. `-m slow` takes every mutant. */
#include "core/device/synchronize.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/device.h"
#include "core/schedule/proving.h"
#include "tests/proof/replay.h"
#include "tests/proof/sabotage.h"
#include "tests/support/support.h"

enum { QUICK_MUTANTS = 2 }; /* of each kind, for each schedule */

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

static const TwFunc *synchronize(TwArena *arena, const TwSchedule *schedule) {
  g_autoptr(GError) error = NULL;
  TwTarget target = tw_target_find("unit");
  const TwFunc *func = tw_synchronize(arena, tw_schedule_get_func(schedule), &target, &error);
  tw_test_assert_no_error(error);
  return func;
}

static const char *replay_at_many_sizes(TwArena *arena, const TwFunc *func) {
  static const int64_t SIZES[][3] = {{0, 0, 0}, {1, 1, 1},  {4, 0, 5},
                                     {8, 4, 3}, {4, 20, 4}, {21, 2, 7}};
  TwBindings sizes = tw_list_copy(arena, func->kernel->samples);
  const char *fault = NULL;
  for (size_t i = 0; !fault && i < G_N_ELEMENTS(SIZES); i++) {
    for (int s = 0; s < sizes.count; s++)
      sizes.at[s].value = SIZES[i][s];
    fault = tw_test_replay(func, sizes);
  }
  return fault;
}

static void complain(const TwFunc *mutant, TwSabotage sabotage, const char *what, const char *why) {
  g_autofree char *text = tw_func_to_text(mutant);
  g_test_message("%s: %s: %s\n%s", tw_sabotage_name(sabotage), what, why, text);
  g_test_fail();
}

/* Where an index is not affine, the counterexample is looked for at the samples. */
static void judge(TwArena *arena, const TwFunc *mutant, TwSabotage sabotage) {
  TwAttempt attempt = tw_attempt_device_proof(arena, mutant, (TwBindings){0}, NULL);
  bool is_general = attempt.outcome != TW_ATTEMPT_UNDECIDED;
  if (!is_general)
    attempt = tw_attempt_device_proof(arena, mutant, mutant->kernel->samples, NULL);
  counts[sabotage].mutants++;
  counts[sabotage].refuted += attempt.outcome == TW_ATTEMPT_REFUTED;
  const char *fault = NULL;
  if (attempt.outcome == TW_ATTEMPT_UNDECIDED)
    complain(mutant, sabotage, "undecided", attempt.reason);
  else if (attempt.outcome == TW_ATTEMPT_PROVED)
    fault = is_general ? replay_at_many_sizes(arena, mutant)
                       : tw_test_replay(mutant, mutant->kernel->samples);
  else if (!tw_test_replay(mutant, attempt.counterexample.sizes))
    complain(mutant, sabotage, "harmless, yet refuted", attempt.counterexample.fault);
  if (fault)
    complain(mutant, sabotage, "proved, yet it has", fault);
}

static void mutate(const TwFunc *func, TwSabotage sabotage) {
  for (int index = 0; g_test_slow() || index < QUICK_MUTANTS; index++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    const TwFunc *mutant = tw_sabotage(arena, func, sabotage, index);
    if (!mutant)
      return;
    judge(arena, mutant, sabotage);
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
  for (TwSabotage sabotage = 0; sabotage < TW_SABOTAGE_COUNT; sabotage++) {
    g_test_message("%-20s %4d mutants, %4d refuted", tw_sabotage_name(sabotage),
                   counts[sabotage].mutants, counts[sabotage].refuted);
    if (counts[sabotage].refuted == 0)
      g_test_fail();
  }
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
  return g_test_run();
}
