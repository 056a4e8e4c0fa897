/* Long chains of stages, as nested sliding windows and inlined: their code and their work must grow
 * with the length and no faster. */
#include "codegen/runner/generate.h"
#include "core/ir/walk.h"
#include "core/proof/proof.h"
#include "tests/property/listed.h"
#include "tests/support/support.h"

#define TEXT(...) tw_arena_printf(arena, __VA_ARGS__)

typedef struct {
  const char *name;
  const char *axes;                /* of stage k, in which $ stands for how many follow it */
  const char *value;               /* of P, the stage before */
  const char *first_steps, *steps; /* the latter for each stage S, whose reader is R */
  int ring;                        /* of a cascade: the most rows that a stage may keep */
} Chain;

/* clang-format off */
static const Chain CASCADES[] = {
    {"rows", "y < H + 2 * $, x < W", "P[y + 2, x] - P[y, x]", "", "compute_at S R.y\nstore_at S root", 4},
    {"boxes", "y < H + 2 * $, x < W + 2 * $", "sum(r < 3, s < 3, P[y + r, x + s])", "",
     "compute_at S R.y\nstore_at S root", 4},
    {"vectors", "y < H + 2 * $, x < W", "P[y + 2, x] - P[y, x]", "",
     "compute_at S R.y\nstore_at S root\nsplit S.x 8 -> xo xi\nvectorize S.xi", 4},
    {"strips", "y < H + 2 * $, x < W", "P[y + 2, x] - P[y, x]", "split Out.y 8 -> yo y",
     "compute_at S R.y\nstore_at S root", 4},
    {"columns", "y < H + $, x < W", "P[y + 1, x] - P[y, x]",
     "split Out.x 4 -> xo x\nreorder Out xo y x\nparallel Out.xo",
     "compute_at S R.y\nstore_at S Out.xo", 4},
    {"tiles", "y < H + 2 * $, x < W", "P[y + 2, x] - P[y, x]", "split Out.y 8 -> s y",
     "split R.y 4 -> yo yi\ncompute_at S R.yo\nstore_at S root", 8},
    {"rows-of-tiles", "y < H + 2 * $, x < W", "P[y + 2, x] - P[y, x]", "",
     "split R.y 4 -> yo yi\ncompute_at S R.yi\nstore_at S root", 8},
};

static const Chain INLINED[] = {
    {"newton", "y < H, x < W", "P[y, x] * (3 - A[y, x] * P[y, x] * P[y, x])", "", "inline S", 0},
    {"vectors", "y < H, x < W", "select(P[y, x] > 2, P[y, x] / 3, P[y, x] * P[y, x] + 1)",
     "split Out.x 8 -> xo xi\nvectorize Out.xi", "inline S", 0},
    {"stencil", "y < H, x < W + $", "P[y, x] * 3 - P[y, x + 1]", "", "inline S", 0},
    {"padded", "y < H, x < W", "select(x > 0, P[y, x - 1], 0) - P[y, x] * 3",
     "split Out.x 4 -> xo xi\nvectorize Out.xi", "inline S", 0},
};
/* clang-format on */

static const char *replace(TwArena *arena, const char *text, const char *pattern,
                           const char *with) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
  return tw_arena_adopt(arena, g_regex_replace_literal(regex, text, -1, 0, with, 0, NULL), g_free);
}

/* Stage k is counted from the output. */
static const char *name_stage(TwArena *arena, int k, int depth) {
  return k == 0 ? "Out" : k == depth ? "A" : TEXT("S%d", k);
}

static TwListedCase make_case(TwArena *arena, const Chain *chain, int depth) {
  const char *shape =
      replace(arena, replace(arena, chain->axes, "\\$", TEXT("%d", depth)), "[xy] < ", "");
  TwListedCase listed = {TEXT("A: i32[%s]", shape), "", .steps = chain->first_steps};
  for (int k = 0; k < depth; k++) {
    const char *name = name_stage(arena, k, depth);
    listed.lines = TEXT("%s[%s] = %s\n%s", name, replace(arena, chain->axes, "\\$", TEXT("%d", k)),
                        replace(arena, chain->value, "\\bP\\b", name_stage(arena, k + 1, depth)),
                        listed.lines);
    if (k > 0)
      listed.steps = TEXT("%s\n%s", listed.steps,
                          replace(arena, replace(arena, chain->steps, "\\bS\\b", name), "\\bR\\b",
                                  name_stage(arena, k - 1, depth)));
  }
  return listed;
}

static TwSchedule *schedule_case(TwArena *arena, TwListedCase listed) {
  TwDraft draft = tw_listed_case_to_draft(arena, &listed, "chain");
  g_autofree char *text = tw_draft_to_text(&draft);
  return tw_test_schedule(text);
}

static size_t measure_c(const TwSchedule *schedule) {
  g_autoptr(GError) error = NULL;
  g_autoptr(TwCode) code = tw_generate(schedule, NULL, NULL, &error);
  tw_test_assert_no_error(error);
  return strlen(code->source);
}

static void assert_proved(const TwSchedule *schedule) {
  g_autoptr(TwProof) proof = tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, NULL, NULL);
  g_assert_cmpstr(proof->summary, ==, "Proved for all sizes.");
}

/* Adds each element that a store computes to `elements`, which must not have it yet. */
static void run_claims(TwArena *arena, const TwStmt *stmt, TwBindings bindings,
                       GHashTable *elements) {
  int64_t value = 0, end = 0;
  if (stmt->kind == TW_STMT_FOR) {
    g_assert_true(tw_expr_evaluate(stmt->loop.begin, bindings, &value));
    g_assert_true(tw_expr_evaluate(stmt->loop.end, bindings, &end));
    tw_append(arena, &bindings, (TwBinding){stmt->loop.var, value});
    for (int64_t *at = &bindings.at[bindings.count - 1].value; *at < end; ++*at)
      run_claims(arena, stmt->body, bindings, elements);
  } else if (stmt->kind == TW_STMT_STORE && stmt->origin.role != TW_ROLE_UPDATE) {
    const char *element = stmt->origin.stage;
    for (int i = 0; i < stmt->store.claim->element.count; i++) {
      g_assert_true(tw_expr_evaluate(stmt->store.claim->element.at[i], bindings, &value));
      element = TEXT("%s %d", element, (int)value);
    }
    g_assert_true(g_hash_table_add(elements, (void *)element));
  } else if (stmt->body && (stmt->kind != TW_STMT_IF ||
                            (tw_expr_evaluate(stmt->branch.test, bindings, &value) && value))) {
    run_claims(arena, stmt->body, bindings, elements);
  }
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    run_claims(arena, stmt->block.at[i], bindings, elements);
}

static void assert_computed_once(TwArena *arena, const TwFunc *nest) {
  g_autoptr(GHashTable) elements = g_hash_table_new(g_str_hash, g_str_equal);
  TwBindings sizes = {0};
  for (int i = 0; i < nest->kernel->sizes.count; i++)
    tw_append(arena, &sizes, (TwBinding){nest->kernel->sizes.at[i], 11});
  run_claims(arena, nest->body, sizes, elements);
  g_assert_cmpuint(g_hash_table_size(elements), >=, 11 * 11 * nest->kernel->stages.count);
}

static void test_cascade(gconstpointer data) {
  const Chain *chain = data;
  int depth = chain == CASCADES ? 20 : chain->ring > 4 ? 6 : 8;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) half = schedule_case(arena, make_case(arena, chain, depth / 2));
  g_autoptr(TwSchedule) whole = schedule_case(arena, make_case(arena, chain, depth));
  const TwFunc *nest = tw_schedule_get_nest(whole);
  TwStmts rings = tw_stmt_list(arena, nest->body, TW_STMT_ALLOC);
  g_assert_cmpint(rings.count, ==, depth - 1);
  for (int i = 0; i < rings.count; i++) {
    int64_t rows = 0;
    g_assert_true(tw_expr_is_int(rings.at[i]->alloc.buffer->shape.at[0], &rows));
    g_assert_cmpint(rows, <=, chain->ring);
  }
  g_assert_cmpuint(measure_c(whole), <, 2 * measure_c(half));
  assert_computed_once(arena, nest);
  assert_proved(whole);
}

static void test_inlined(gconstpointer data) {
  const Chain *chain = data;
  bool is_pointwise = !strstr(chain->value, "x + 1") && !strstr(chain->value, "x - 1");
  int depth = is_pointwise ? 30 : 12;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = schedule_case(arena, make_case(arena, chain, depth));
  TwStmts stores = tw_stmt_list(arena, tw_schedule_get_nest(schedule)->body, TW_STMT_STORE);
  int elements = is_pointwise ? depth : depth * (depth + 1) / 2, nodes = 0;
  for (int i = 0; i < stores.count; i++)
    nodes += tw_expr_count_nodes(stores.at[i]->store.value, G_MAXINT);
  g_assert_cmpint(stores.count, <=, elements);
  g_assert_cmpint(nodes, <=, 100 * elements);
  g_assert_cmpuint(measure_c(schedule), <, 1500 * elements);
  assert_proved(schedule);
}

/* A stage that is stored further out than its reader must not count on what that one has dropped.
 */
static const TwListedCase MIXED_PLACES = {
    "A: i32[n + 8]",
    "P[i < n + 6] = A[i + 2] - A[i]\nQ[i < n + 4] = P[i + 2] * 3 - P[i]\n"
    "R[i < n + 2] = Q[i + 2] * 5 - Q[i]\nOut[i < n] = R[i + 2] * 7 - R[i]",
    .steps = "split Out.i 4 -> o t\ncompute_at R Out.t\nstore_at R root\ncompute_at Q R.i\n"
             "store_at Q Out.o\ncompute_at P Q.i\nstore_at P root"};

/* Each ends in `value`, of a chain G over A. */
static TwListedCase make_reader(TwArena *arena, const char *value, const char *steps) {
  TwListedCase listed = {"A: i32[n], I: i32[n]", "G0[i < n] = A[i] + 1\n", .steps = steps};
  for (int k = 0; k < 9; k++) {
    listed.lines =
        TEXT("%sG%d[i < n] = G%d[i] * (3 - G%d[i] * G%d[i])\n", listed.lines, k + 1, k, k, k);
    listed.steps = TEXT("inline G%d\n%s", k + 1, listed.steps);
  }
  listed.lines = TEXT("%s%s", listed.lines, value);
  return listed;
}

static void test_values(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const char *vectors = "split Out.i 8 -> o v\nvectorize Out.v";
  TwListedCase cases[] = {
      make_case(arena, &CASCADES[1], 4),
      make_case(arena, &CASCADES[3], 4),
      make_case(arena, &CASCADES[5], 4),
      make_case(arena, &INLINED[3], 9),
      MIXED_PLACES,
      {"A: i32[8 * n + 7]",
       "P[i < 4 * n + 3] = A[2 * i + 2] - A[2 * i]\nQ[i < 2 * n + 1] = P[2 * i + 2] * 3 - P[2 * "
       "i]\n"
       "Out[i < n] = Q[2 * i + 2] * 5 - Q[2 * i]",
       .steps = "compute_at Q Out.i\nstore_at Q root\ncompute_at P Q.i\nstore_at P root"},
      make_reader(arena, "Out[i < n + 2] = select(1 <= i <= n, G9[i - 1], 7)", vectors),
      make_reader(arena, "Out[i < n] = G9[clamp(i64(I[i]), 0, n - 1)]", "inline G0"),
      make_reader(arena, "Out[i < n] = sum(k < n, select(k < i and I[k] > 0, G9[k + 1], 0))",
                  "compute_at G0 Out.i"),
  };
  tw_assert_listed_cases(cases, G_N_ELEMENTS(cases), true);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_autoptr(TwArena) arena = tw_arena_new();
  for (size_t i = 0; i < G_N_ELEMENTS(CASCADES); i++)
    g_test_add_data_func(TEXT("/chains/cascade/%s", CASCADES[i].name), &CASCADES[i], test_cascade);
  for (size_t i = 0; i < G_N_ELEMENTS(INLINED); i++)
    g_test_add_data_func(TEXT("/chains/inlined/%s", INLINED[i].name), &INLINED[i], test_inlined);
  g_test_add_func("/chains/values", test_values);
  return g_test_run();
}
