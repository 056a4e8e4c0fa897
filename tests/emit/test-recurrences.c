/* The loops that the passes make of recurrences. Each case is read on its own, and the values of
 * all are checked together, as the outputs of one kernel. */
#include "core/ir/walk.h"
#include "core/passes/backend/vector-access.h"
#include "core/passes/pipeline.h"
#include "tests/emit/support.h"

typedef struct {
  const char *name;
  const char *stages; /* `@` stands for the name, which is the output's */
  const char *steps;
  int lanes;  /* of a loop that computes from its recurrence, with no test and no shuffle */
  int reread; /* the loads of the recurrence's memory that are left in that loop */
} Case;

#define VECTORS "split @_u.x 8 -> xo xi\nvectorize @_u.xi"
#define STRIPS "split @.x 16 -> xo xi\nreorder @ xo y xi\nvectorize @.xi"
#define LAST_STEP "\n@[x < W] = @_u[H, x]"

static const Case cases[] = {
    {"running", "@[x < W] = V[x] + select(x > 0, 3 * @[x - 1], 0)", "", 1, 0},
    {"backwards", "@[reverse x < W] = select(x == W - 1, 1, max(V[x], @[x + 1]))", "", 1, 0},
    {"unrolled", "@[x < W] = V[x] + select(x > 0, 3 * @[x - 1], 0)",
     "split @.x 2 -> xo xi\nunroll @.xi", 1, 1},
    {"second", "@[x < W] = V[x] + select(x > 1, @[x - 1] - @[x - 2], 0)", "", 1, 1},
    {"ring", "@_u[y < H + 1] = select(y < 2, 1, @_u[y - 1] + 3 * @_u[y - 2])\n@[] = @_u[H]", "", 1,
     1},
    {"pair",
     "@_u[x < W] = V[x] + select(x > 0, @[x - 1] - @_u[x - 1], 0)\n"
     "@[x < W] = @_u[x] * select(x > 0, @[x - 1], 1)",
     "", 1, 0},
    {"columns", "@[y < H, x < W] = A[y, x] + select(y > 0, 3 * @[y - 1, x], 0)", STRIPS, 8, 0},
    {"turned", "@[reverse y < H, reverse x < W] = A[y, x] + select(y < H - 1, 3 * @[y + 1, x], 0)",
     STRIPS, 8, 0},
    {"diagonal", "@[y < H, x < W] = A[y, x] + select(y > 0 and x > 0, @[y - 1, x - 1], 0)",
     "split @.x 8 -> xo xi\nvectorize @.xi", 8, 1},
    {"steps",
     "@_u[t < H + 1, x < W] = select(t == 0, V[x], select(x == 0 or x == W - 1, @_u[t - 1, x], "
     "@_u[t - 1, x - 1] - @_u[t - 1, x + 1]))" LAST_STEP,
     VECTORS, 8, 2},
    {"clamped",
     "@_u[t < H + 1, x < W] = select(t == 0, V[x], @_u[t - 1, max(x - 1, 0)] - "
     "@_u[t - 1, min(x + 1, W - 1)])" LAST_STEP,
     VECTORS, 8, 2},
    {"slanted", "@[y < H, x < W] = A[y, x] + select(y > 0 and x < W - 1, @[y - 1, x + 1], 0)",
     "skew @.x by @.y 1 -> w\ntile @.y @.w 4 64 -> yo wo yi wi\nsplit @.wi 8 -> xo xi\n"
     "vectorize @.xi\ncache_read A at @.wo -> @_r",
     8, 1},
};

static char *write_kernel(const Case *first, size_t count) {
  g_autoptr(GString) names = g_string_new(NULL);
  g_autoptr(GString) stages = g_string_new(NULL);
  g_autoptr(GString) steps = g_string_new(NULL);
  for (const Case *each = first; each < first + count; each++) {
    g_string_append_printf(names, "%s%s", each == first ? "" : ", ", each->name);
    g_string_append_printf(stages, "%s\n", each->stages);
    g_string_append_printf(steps, "%s\n", each->steps);
    g_string_replace(stages, "@", each->name, 0);
    g_string_replace(steps, "@", each->name, 0);
  }
  return g_strdup_printf("kernel k(A: i32[H, W], V: i32[W]) -> %s {\nsample H = 5, W = 43\n%s}\n"
                         "schedule k {\n%s}\n",
                         names->str, stages->str, steps->str);
}

typedef struct {
  const TwKernel *kernel;
  bool is_clean;
  int lanes;
  int carried;
  int reread;
} LoopSurvey;

static bool survey_stmt(const TwStmt *stmt, void *data) {
  LoopSurvey *survey = data;
  survey->is_clean &= tw_stmt_is_straight(stmt);
  if (stmt->kind == TW_STMT_STORE)
    survey->lanes = MAX(survey->lanes, stmt->store.value->lanes);
  return true;
}

static bool survey_expr(const TwExpr *expr, void *data) {
  LoopSurvey *survey = data;
  survey->is_clean &= expr->op != TW_OP_SELECT && expr->op != TW_OP_SHUFFLE;
  if (expr->op == TW_OP_LOAD) {
    const TwStage *stage = tw_kernel_find_stage(survey->kernel, tw_tensor_held(expr->tensor));
    survey->reread += stage && stage->recurrence;
    survey->carried += strstr(expr->tensor->name, "_carry") != NULL;
  }
  return true;
}

static void test_loop(const void *data) {
  const Case *test = data;
  g_autofree char *text = write_kernel(test, 1);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwFunc) func = tw_pipeline_lower(
      schedule, &(TwPassConfig){.opt_level = 2, .target = "avx2", .stop_after = "shuffle"}, &error);
  tw_test_assert_no_error(error);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwStmts loops = tw_stmt_list(arena, func->body, TW_STMT_FOR);
  int fewest = G_MAXINT;
  for (int i = 0; i < loops.count; i++) {
    LoopSurvey survey = {func->kernel, .is_clean = true};
    tw_stmt_visit(loops.at[i]->body,
                  &(TwVisitor){survey_stmt, .enter_expr = survey_expr, .data = &survey});
    if (survey.is_clean && survey.lanes == test->lanes && survey.carried + survey.reread > 0 &&
        g_str_equal(loops.at[i]->origin.stage, func->kernel->stages.at[0]->tensor->name))
      fewest = MIN(fewest, survey.reread);
  }
  g_assert_cmpint(fewest, ==, test->reread);
}

static void test_values(void) {
  g_autofree char *text = write_kernel(cases, G_N_ELEMENTS(cases));
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  TwRunOptions options = tw_strict_options("gcc", "avx2");
  tw_assert_check_passes(schedule, &options, &(TwCheckRequest){.effort = 1});
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *path = g_strconcat("/emit/recurrences/", cases[i].name, NULL);
    g_test_add_data_func(path, &cases[i], test_loop);
  }
  g_test_add_func("/emit/recurrences/values", test_values);
  return g_test_run();
}
