/* Outputs that are stored in an input: what is refused, what needs scratch, and what is written. */

#include "core/proof/proof.h"
#include "tests/proof/execute.h"
#include "tests/support/support.h"

#define ROW(value) "kernel k(x: i32[n], d: i32[n]) -> y in x {\n y[i < n] = " value "\n}\n"
#define GRID(value)                                                                                \
  "kernel k(x: i32[n, n], d: i32[n, n], P: size) -> y in x {\n y[i < n, j < n] = " value "\n}\n"

enum { SIDE = 11, POSITION = 3, ALL = SIDE * SIDE };

typedef struct {
  const char *name;
  const char *kernel;
  const char *steps;
  bool has_scratch; /* that no step asked for */
  int stores;       /* to y, at n = SIDE and P = POSITION */
} Accepted;

static const Accepted ACCEPTED[] = {
    {"elementwise", ROW("x[i] + d[i]"), "split y.i 4 -> o t\nvectorize y.t\nparallel y.o", false,
     SIDE},
    {"reads-ahead", ROW("x[min(i + 1, n - 1)]"), "split y.i 4 -> o t", false, SIDE},
    {"reads-behind", ROW("x[max(i - 1, 0)]"), "", true, SIDE},
    {"reads-behind-in-reverse",
     "kernel k(x: i32[n]) -> y in x {\n y[reverse i < n] = x[max(i - 1, 0)]\n}\n", "", false, SIDE},
    {"gather", ROW("x[clamp(i64(d[i]), 0, n - 1)]"), "", true, SIDE},
    {"transpose-keeps-scratch", GRID("x[j, i]"), "tile y.i y.j 4 4 -> io jo ii ji\nparallel y.io",
     true, ALL},
    {"scratch-takes-steps", GRID("x[j, i]"), "split x_old.d1 4 -> o t\nvectorize x_old.t", true,
     ALL},
    {"row-replaces-scratch", GRID("x[i, n - 1 - j]"), "cache_read x at y.i -> row\nparallel y.i",
     false, ALL},
    {"write-cache-replaces-scratch", GRID("x[i, n - 1 - j]"), "cache_write y at y.i -> row", false,
     ALL},
    {"reorder-replaces-scratch", GRID("select(i > 0 and j < n - 1, x[i - 1, j + 1], 0)"),
     "reorder y j i", false, ALL},
    {"padded", ROW("x[i] * 3"),
     "split y.i 4 -> o t tail=pad\ncache_read x at y.o -> a\ncache_write y at y.o -> b", false,
     SIDE},
    {"sum-of-own-element", ROW("sum(k < n, d[k] * x[i])"), "cache_write y at y.i -> total", false,
     SIDE},
    {"product-with-beta", GRID("2 * x[i, j] + sum(k < n, d[i, k] * d[k, j])"),
     "compute_after y y_sum.i\nparallel y_sum.i", false, ALL},
    {"running-sum", ROW("x[i] + select(i > 0, y[i - 1], 0)"), "", false, SIDE},
    {"gauss-seidel",
     GRID("select(0 < i < n - 1 and 0 < j < n - 1, y[i - 1, j] + y[i, j - 1] + x[i + 1, j] + x[i, "
          "j + 1], x[i, j])"),
     "", false, (SIDE - 2) * (SIDE - 2)},
    {"odd-from-even", ROW("select(i % 2 == 1, x[i - 1], x[i])"), "parallel y.i", false, SIDE / 2},
    {"nothing-changes", ROW("x[i]"), "", false, 0},
    {"one-row", GRID("select(i == P, d[0, j], x[i, j])"),
     "split y.i 4 -> io ii\nsplit y.j 4 -> jo ji\nvectorize y.ji\nparallel y.io", false, SIDE},
    {"row-from-another", GRID("select(i != P, x[i, j], x[0, j] + 1)"), "", false, SIDE},
    {"range-of-rows", GRID("select(P <= i < P + 2, d[i - P, j], x[i, j])"),
     "cache_write y at y.i -> row", false, 2 * SIDE},
    {"triangle", GRID("select(j < i, x[j, i], x[i, j])"),
     "split y.j 4 -> jo ji\ncache_write y at y.jo -> part", false, SIDE *(SIDE - 1) / 2},
    {"other-reader-goes-first",
     "kernel k(x: i32[n]) -> y in x, z {\n y[i < n] = x[i] + 1\n z[i < n] = x[n - 1 - i]\n}\n", "",
     false, SIDE},
    {"reader-of-both",
     "kernel k(x: i32[n]) -> y in x, z {\n y[i < n] = x[i] * 3\n z[i < n] = y[i] - x[i]\n}\n", "",
     true, SIDE},
    {"factored-recurrence-beside-scratch",
     "kernel k(x: i32[n]) -> y in x, z {\n y[i < n] = x[n - 1 - i]\n"
     " z[i < n] = select(i > 0, sum(q < 3, z[i - 1]), 1)\n}\n",
     "rfactor z_sum.q -> part\ncache_write y at root -> y_new\nunroll part.q", false, SIDE},
    {"swap",
     "kernel k(x: i32[n], d: i32[n]) -> y in x, z in d {\n y[i < n] = d[i]\n z[i < n] = x[i]\n}\n",
     "", true, SIDE},
};

static TwBindings make_sizes(TwArena *arena, const TwKernel *kernel, int side) {
  TwBindings sizes = tw_list_copy(arena, kernel->samples);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value = g_str_equal(sizes.at[i].var->name, "P") ? POSITION : side;
  return sizes;
}

static void assert_right(const TwSchedule *schedule) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  g_autoptr(TwProof) proof = tw_prove(nest, (TwBindings){0}, NULL, NULL);
  g_assert_cmpstr(proof->summary, ==, "Proved for all sizes.");
  for (int side = 0; side <= SIDE; side++)
    g_assert_cmpstr(tw_test_execute(nest, make_sizes(arena, nest->kernel, side)), ==, NULL);
}

static int count_stores(const TwStmt *stmt, TwArena *arena, TwBindings values) {
  int64_t first = 0, end = 0;
  int count = 0;
  for (int i = 0; stmt && stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    count += count_stores(stmt->block.at[i], arena, values);
  if (!stmt || stmt->kind == TW_STMT_BLOCK)
    return count;
  if (stmt->kind == TW_STMT_STORE)
    return g_str_equal(stmt->store.buffer->name, "y");
  if (stmt->kind == TW_STMT_IF) {
    g_assert_true(tw_expr_evaluate(stmt->branch.test, values, &first));
    return count_stores(first ? stmt->body : stmt->branch.otherwise, arena, values);
  }
  if (stmt->kind != TW_STMT_FOR)
    return count_stores(stmt->body, arena, values);
  g_assert_true(tw_expr_evaluate(stmt->loop.begin, values, &first));
  g_assert_true(tw_expr_evaluate(stmt->loop.end, values, &end));
  for (int64_t i = first; i < end; i++) {
    TwBindings inner = tw_list_copy(arena, values);
    tw_append(arena, &inner, (TwBinding){stmt->loop.var, i});
    count += count_stores(stmt->body, arena, inner);
  }
  return count;
}

static void test_accepted(gconstpointer data) {
  const Accepted *test = data;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", test->kernel, test->steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  bool has_scratch =
      tw_schedule_find_stage(schedule, "x_old") || tw_schedule_find_stage(schedule, "d_old");
  g_assert_cmpint(has_scratch, ==, test->has_scratch);
  g_assert_cmpint(nest->notes.count, ==, test->has_scratch);
  g_assert_cmpint(count_stores(nest->body, arena, make_sizes(arena, nest->kernel, SIDE)), ==,
                  test->stores);
  assert_right(schedule);
}

/* Each names both iterations, and each way forward that it offers is right. */
static void test_refused_steps(void) {
  static const char *const CASES[][4] = {
      {ROW("x[i] + d[i]"), "", "split y.i 4 -> o t tail=shift", "stored x[1] o t n = 5"},
      {ROW("x[min(i + 1, n - 1)]"), "", "parallel y.i", "stored x[1] y.i once"},
      {"kernel k(x: i32[n], x_old: i32[n], y_new: i32[n]) -> y in x {\n"
       " y[i < n] = x[min(i + 1, n - 1)] + x_old[i] + y_new[i]\n}\n",
       "", "parallel y.i", "stored x[1] y.i once"},
      {ROW("x[min(i + 1, n - 1)]"), "split y.i 4 -> o t", "vectorize y.t", "stored x[1] y.t once"},
      {GRID("select(j > 0 and i < n - 1, x[i + 1, j - 1], 0)"), "", "reorder y j i",
       "stored x[1, 0]"},
      {GRID("x[i, j] - reduce_max(k < n, x[k, j])"), "", "compute_at y_reduce_max y.i",
       "stored y_reduce_max overwrite"},
      {ROW("1 + sum(k < 2, x[max(i - k, 0)])"), "", "compute_at y_sum y.i", "y.i = 1, y_sum.i = 0"},
      {GRID("x[i, n - 1 - j]"), "cache_read x at y.i -> row", "compute_at row y.j",
       "stored row overwrite"},
      {"kernel k(x: i32[4, n]) -> y in x, z {\n"
       " y[t < 4, i < n] = x[t, i] + select(t > 0, y[t - 1, max(i - 1, 0)], 0)\n"
       " z[i < n] = y[3, i]\n}\n",
       "", "compute_at y z.i", "stored x"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", CASES[i][0], CASES[i][1]);
    g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_schedule_apply(schedule, CASES[i][2], NULL, &error));
    tw_test_assert_error(error, 0, CASES[i][3]);
    g_assert_cmpint(tw_error_count_fixes(error), >, 0);
    for (int j = 0; j < tw_error_count_fixes(error); j++) {
      g_autofree char *steps = g_strjoinv("\n", tw_error_get_fix(error, j)->steps);
      g_autoptr(TwSchedule) fixed = tw_schedule_apply_text(schedule, steps, NULL);
      assert_right(fixed);
    }
  }
}

/* The nest of a kernel whose output has memory of its own, with that output then moved. */
static void test_proof_finds_overwrites(void) {
  static const char *const CASES[][3] = {
      {"x[max(i - 1, 0)]", "", "has overwritten. Sizes: n = 2"},
      {"x[i] + 1", "split y.i 4 -> o t tail=shift", "has overwritten. Sizes: n = 5"},
      {"x[min(i + 1, n - 1)]", "parallel y.i", "that another reads"},
      {"sum(k < clamp(i64(x[max(i - 1, 0)]), 0, 3), 1)", "", "has overwritten"},
      {"sum(k < 2, x[i])", "", "has overwritten. Sizes: n = 1"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autofree char *text =
        g_strdup_printf("kernel k(x: i32[n]) -> y {\n y[i < n] = %s\n}\nschedule k {\n%s\n}\n",
                        CASES[i][0], CASES[i][1]);
    g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
    const TwFunc *nest = tw_schedule_get_nest(schedule);
    ((TwTensor *)nest->kernel->outputs.at[0])->home = nest->kernel->inputs.at[0].tensor;
    g_autoptr(TwProof) proof = tw_prove(nest, (TwBindings){0}, NULL, NULL);
    g_assert_cmpint(proof->outcome, ==, TW_PROOF_REFUTED);
    if (!strstr(proof->summary, CASES[i][2]))
      g_test_fail_printf("%s: %s", CASES[i][0], proof->summary);
  }
}

static void test_bad_signatures(void) {
  static const char *const CASES[][3] = {
      {"y in z", "", "no input z"},
      {"y in a", "", "only input tensor scalar"},
      {"y in n", "", "only input tensor size"},
      {"y in t", "", "only input tensor intermediate"},
      {"y in w, w", "", "only input tensor output"},
      {"y in I", "", "f32[n] i32[n] Convert"},
      {"y in B", "", "f32[n] f32[n, 2] select"},
      {"y in x, w in x", "", "y w both x"},
      {"y in", "", "input in which"},
      {"y", "view t", "t intermediate"},
      {"y", "strided x, a", "a scalar"},
      {"y", "view n", "n size"},
      {"y", "view c", "c constant"},
      {"y", "view xx", "no input or output xx x"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autofree char *text = g_strdup_printf(
        "kernel k(x: f32[n], I: i32[n], B: f32[n, 2], a: f32) -> %s {\n %s\n"
        " const c: f32[2] = [1, 2]\n t[i < n] = x[i]\n y[i < n] = t[i]\n w[i < n] = a\n}\n",
        CASES[i][0], CASES[i][1]);
    g_autoptr(GError) error = NULL;
    g_assert_null(tw_test_try_schedule(text, &error));
    tw_test_assert_error(error, *CASES[i][1] ? 2 : 1, CASES[i][2]);
  }
}

static void test_words_are_not_reserved(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("kernel k(view: i32[n, 2]) -> in in view, strided {\n view view\n"
                       " in[i < n, j < 2] = view[i, j] + 1\n strided[i < n] = in[i, 0]\n}\n");
  const TwKernel *kernel = tw_schedule_get_kernel(schedule);
  g_assert_true(kernel->outputs.at[0]->home == kernel->inputs.at[0].tensor);
  g_assert_cmpint(kernel->outputs.at[0]->strides.count, ==, 1);
  assert_right(schedule);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(ACCEPTED); i++) {
    g_autofree char *path = g_strconcat("/in-place/accepted/", ACCEPTED[i].name, NULL);
    g_test_add_data_func(path, &ACCEPTED[i], test_accepted);
  }
  g_test_add_func("/in-place/refused-steps", test_refused_steps);
  g_test_add_func("/in-place/proof-finds-overwrites", test_proof_finds_overwrites);
  g_test_add_func("/in-place/bad-signatures", test_bad_signatures);
  g_test_add_func("/in-place/words-are-not-reserved", test_words_are_not_reserved);
  return g_test_run();
}
