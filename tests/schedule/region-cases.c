#include "tests/schedule/region-cases.h"

#include "core/base/limits.h"
#include "core/ir/domain.h"
#include "core/ir/print.h"
#include "core/proof/attempt.h"
#include "tests/proof/execute.h"
#include "tests/property/random-steps.h"

enum { RANDOM_ROUNDS = 12, RANDOM_STEPS = 8 };

static TwProgram *program;

TwSchedule *tw_try_region_steps(const char *name, const char *steps, GError **error) {
  g_autofree char *kernel = g_strndup(name, strcspn(name, "/"));
  g_autoptr(TwSchedule) bare =
      tw_schedule_new(program, tw_program_find_kernel(program, kernel, NULL), error);
  return bare ? tw_schedule_apply_text(bare, steps, error) : NULL;
}

static TwSchedule *start_schedule(const TwRegionCase *test) {
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = tw_try_region_steps(test->name, test->steps, &error);
  tw_test_assert_no_error(error);
  return schedule;
}

/* Returns how far it is proved. */
static TwProofOutcome check_nest(const TwFunc *nest) {
  static const int64_t SIZES[][3] = {{0, 2, 1}, {3, 0, 0}, {1, 1, 2}, {2, 3, 9}, {11, 9, 3}};
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autofree char *text = tw_func_to_text(nest);
  TwBindings sizes = tw_list_copy(arena, nest->kernel->samples);
  for (size_t i = 0; i < G_N_ELEMENTS(SIZES); i++) {
    for (int j = 0; j < sizes.count; j++)
      sizes.at[j].value = SIZES[i][j % 3];
    const char *fault =
        tw_sizes_meet_assumptions(nest, sizes) ? tw_test_execute(nest, sizes) : NULL;
    if (fault)
      g_test_fail_printf("%s\n%s", fault, text);
  }
  g_autoptr(TwProof) proof = tw_prove(nest, (TwBindings){0}, NULL, NULL);
  if (proof->outcome != TW_PROOF_ALL_SIZES)
    g_test_message("%s\n%s", proof->summary, text);
  return proof->outcome;
}

static int64_t evaluate(const TwExpr *expr, TwBindings point) {
  int64_t value = 0;
  g_assert_true(tw_expr_evaluate(expr, point, &value));
  return value;
}

/* How often the stage's own store runs. `point` has room for the loops inside `stmt`. */
static double count_runs(const TwStmt *stmt, const char *stage, TwBindings point) {
  double runs = 0;
  switch (stmt ? stmt->kind : TW_STMT_EVAL) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      runs += count_runs(stmt->block.at[i], stage, point);
    return runs;
  case TW_STMT_IF:
    return count_runs(evaluate(stmt->branch.test, point) ? stmt->body : stmt->branch.otherwise,
                      stage, point);
  case TW_STMT_FOR: {
    int64_t begin = evaluate(stmt->loop.begin, point);
    int64_t end = evaluate(stmt->loop.end, point);
    point.count++;
    for (int64_t i = begin; i < end; i++) {
      point.at[point.count - 1] = (TwBinding){stmt->loop.var, i};
      runs += count_runs(stmt->body, stage, point);
    }
    return runs;
  }
  case TW_STMT_LET: {
    g_autoptr(TwArena) arena = tw_arena_new();
    int64_t value = evaluate(tw_let_guess_value(arena, stmt), point);
    point.at[point.count++] = (TwBinding){stmt->let.var, value};
    return count_runs(stmt->body, stage, point);
  }
  case TW_STMT_CALL:
  case TW_STMT_ALLOC: return count_runs(stmt->body, stage, point);
  case TW_STMT_STORE:
    return g_str_equal(stmt->origin.stage, stage) && stmt->origin.role != TW_ROLE_INIT;
  default: return 0;
  }
}

static double count_work(const TwFunc *nest, const char *stage) {
  TwBinding values[2 * TW_MAX_LOOP_DEPTH];
  TwVars sizes = nest->kernel->sizes;
  for (int i = 0; i < sizes.count; i++)
    values[i] = (TwBinding){sizes.at[i], SIZE};
  return count_runs(nest->body, stage, (TwBindings){.at = values, .count = sizes.count});
}

static void add_random_steps(const TwRegionCase *test) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(g_test_rand_int());
  g_autoptr(TwSchedule) schedule = start_schedule(test);
  const char *lines = test->steps;
  for (int i = 0; i < RANDOM_STEPS; i++) {
    const char *line = tw_random_step(arena, random, schedule);
    if (!line || g_str_has_prefix(line, "replace_"))
      continue;
    g_test_message("trying %s", line);
    TwSchedule *next = tw_schedule_apply_text(schedule, line, NULL);
    if (!next)
      continue;
    lines = tw_arena_printf(arena, "%s\n%s", lines, line);
    tw_schedule_unref(schedule);
    schedule = next;
  }
  g_test_message("%s:\n%s", test->name, lines);
  g_assert_cmpint(check_nest(tw_schedule_get_nest(schedule)), !=, TW_PROOF_REFUTED);
}

static void run_case(const void *data) {
  const TwRegionCase *test = data;
  g_autoptr(TwSchedule) schedule = start_schedule(test);
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  g_autofree char *text = tw_func_to_text(nest);
  if (!strstr(text, test->has) || (nest->notes.count > 0 && !strstr(nest->notes.at[0], test->has)))
    g_test_fail_printf("expected `%s`, and no other note, of\n%s", test->has, text);
  double runs = count_work(nest, test->stage);
  g_assert_cmpfloat(runs, >, 0);
  g_assert_cmpfloat(runs, <=, test->most_runs);
  g_assert_cmpint(check_nest(nest), ==, TW_PROOF_ALL_SIZES);
  for (int i = 0; g_test_thorough() && i < RANDOM_ROUNDS; i++)
    add_random_steps(test);
}

TwProgram *tw_add_region_cases(const char *prefix, const char *file, const TwRegionCase *cases,
                               int count) {
  g_autofree char *path = tw_test_path(file);
  g_autoptr(GError) error = NULL;
  program = tw_program_load(path, &error);
  tw_test_assert_no_error(error);
  for (int i = 0; program && i < count; i++) {
    g_autofree char *name = g_strconcat(prefix, cases[i].name, NULL);
    g_test_add_data_func(name, &cases[i], run_case);
  }
  return program;
}
