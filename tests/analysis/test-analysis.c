/* Holds the simplifier, the facts and the bounds to plain evaluation, on random indices inside
 * for o < (n + 3) / 4 { for i < min(4, n - 4 * o) { … } } */
#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"

enum { CASES = 1500, LARGEST_SIZE = 13 };
enum { N, M, OUTER, INNER, VAR_COUNT };

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  GRand *random;
  const TwVar *vars[VAR_COUNT];
  const TwExpr *ends[VAR_COUNT];
  TW_LIST(TwBindings) points;
} Fixture;

static void add_points(Fixture *fixture, TwBindings point) {
  int64_t end = point.count == N ? LARGEST_SIZE + 1 : 4;
  if (point.count == VAR_COUNT) {
    tw_append(fixture->arena, &fixture->points, point);
    return;
  }
  if (fixture->ends[point.count])
    g_assert_true(tw_expr_evaluate(fixture->ends[point.count], point, &end));
  for (int64_t value = 0; value < end; value++) {
    TwBindings longer = point;
    tw_append(fixture->arena, &longer, (TwBinding){fixture->vars[point.count], value});
    add_points(fixture, longer);
  }
}

static void set_up(Fixture *fixture, const void *data) {
  static const char *const names[] = {"n", "m", "o", "i"};
  TwArena *arena = fixture->arena = tw_arena_new();
  fixture->random = g_rand_new_with_seed(1);
  for (int i = 0; i < VAR_COUNT; i++)
    fixture->vars[i] = tw_var_new(arena, names[i], TW_INDEX);
  const TwExpr *n = tw_var(arena, fixture->vars[N]);
  const TwExpr *start = tw_scale(arena, tw_var(arena, fixture->vars[OUTER]), 4);
  fixture->ends[OUTER] = tw_ceil_div(arena, n, 4);
  fixture->ends[INNER] = tw_min(arena, tw_int(arena, 4), tw_sub(arena, n, start));
  fixture->facts = tw_facts_new(arena, (TwVars){.at = fixture->vars, .count = 2}, (TwExprs){0});
  for (int i = OUTER; i < VAR_COUNT; i++)
    tw_facts_enter_loop(fixture->facts, fixture->vars[i], tw_int(arena, 0), fixture->ends[i]);
  add_points(fixture, (TwBindings){0});
}

static void tear_down(Fixture *fixture, const void *data) {
  tw_facts_free(fixture->facts);
  g_rand_free(fixture->random);
  tw_arena_unref(fixture->arena);
}

static int draw(Fixture *fixture, int begin, int end) {
  return g_rand_int_range(fixture->random, begin, end);
}

static const TwExpr *draw_index(Fixture *fixture, int depth);

static const TwExpr *draw_condition(Fixture *fixture, int depth) {
  if (depth > 0 && draw(fixture, 0, 4) == 0) {
    TwOp op = draw(fixture, 0, 2) ? TW_OP_AND : TW_OP_OR;
    const TwExpr *first = draw_condition(fixture, depth - 1);
    return tw_binary(fixture->arena, op, first, draw_condition(fixture, depth - 1));
  }
  static const TwOp comparisons[] = {TW_OP_EQ, TW_OP_NE, TW_OP_LT, TW_OP_LE, TW_OP_GT, TW_OP_GE};
  TwOp op = comparisons[draw(fixture, 0, G_N_ELEMENTS(comparisons))];
  const TwExpr *first = draw_index(fixture, depth);
  return tw_binary(fixture->arena, op, first, draw_index(fixture, depth / 2));
}

static const TwExpr *draw_index(Fixture *fixture, int depth) {
  static const TwOp ops[] = {TW_OP_ADD, TW_OP_ADD, TW_OP_SUB, TW_OP_MIN,
                             TW_OP_MAX, TW_OP_MUL, TW_OP_DIV, TW_OP_MOD};
  TwArena *arena = fixture->arena;
  if (depth == 0 || draw(fixture, 0, 6) == 0)
    return draw(fixture, 0, 4) ? tw_var(arena, fixture->vars[draw(fixture, 0, VAR_COUNT)])
                               : tw_int(arena, draw(fixture, -2, 5));
  const TwExpr *first = draw_index(fixture, depth - 1);
  if (draw(fixture, 0, 8) == 0) {
    const TwExpr *test = draw_condition(fixture, 0);
    return tw_select(arena, test, first, draw_index(fixture, depth - 1));
  }
  TwOp op = ops[draw(fixture, 0, G_N_ELEMENTS(ops))];
  bool by_constant = (op == TW_OP_MUL || tw_op_is(op, TW_OPS_DIVISION)) && draw(fixture, 0, 5);
  return tw_binary(arena, op, first,
                   by_constant ? tw_int(arena, draw(fixture, -1, 9))
                               : draw_index(fixture, depth - 1));
}

static int64_t evaluate(const TwExpr *expr, TwBindings point) {
  int64_t value = 0;
  g_assert_true(tw_expr_evaluate(expr, point, &value));
  return value;
}

/* `given` may be NULL. */
static void assert_holds(Fixture *fixture, const TwExpr *given, const TwExpr *claim) {
  for (int i = 0; i < fixture->points.count; i++) {
    TwBindings point = fixture->points.at[i];
    if ((given && !evaluate(given, point)) || evaluate(claim, point))
      continue;
    g_autofree char *text = tw_expr_to_text(claim);
    g_autofree char *premise = given ? tw_expr_to_text(given) : g_strdup("true");
    g_test_fail_printf("given %s, at point %d it is false that %s", premise, i, text);
    return;
  }
}

static void test_simplify_keeps_values(Fixture *fixture, const void *data) {
  int changed = 0;
  for (int i = 0; i < CASES; i++) {
    const TwExpr *expr = i % 3 ? draw_index(fixture, 3) : draw_condition(fixture, 2);
    const TwExpr *simpler = tw_simplify(fixture->facts, expr);
    changed += simpler != expr;
    assert_holds(fixture, NULL, tw_binary(fixture->arena, TW_OP_EQ, expr, simpler));
  }
  g_assert_cmpint(changed, >, CASES / 2);
}

static void test_proved_is_true(Fixture *fixture, const void *data) {
  int proved = 0;
  int depth = tw_facts_depth(fixture->facts);
  for (int i = 0; i < CASES; i++) {
    const TwExpr *given = draw_condition(fixture, 1);
    given = tw_and(fixture->arena, given, draw_condition(fixture, 0));
    const TwExpr *claim = draw_condition(fixture, 2);
    tw_facts_assume(fixture->facts, given);
    if (tw_facts_prove(fixture->facts, claim)) {
      proved++;
      assert_holds(fixture, given, claim);
    }
    tw_facts_drop_to(fixture->facts, depth);
  }
  g_assert_cmpint(proved, >, CASES / 10);
}

static void test_bounds_hold(Fixture *fixture, const void *data) {
  TwArena *arena = fixture->arena;
  TwInterval range = {tw_int(arena, 0), tw_offset(arena, fixture->ends[INNER], -1)};
  int found = 0;
  for (int i = 0; i < CASES; i++) {
    const TwExpr *expr = draw_index(fixture, 3);
    const TwExpr *bound = tw_bound_over(fixture->facts, expr, fixture->vars[INNER], range, i % 2);
    int64_t most = 0;
    if (bound) {
      found += bound != expr;
      g_assert_false(tw_expr_uses_var(bound, fixture->vars[INNER]));
      assert_holds(fixture, NULL, tw_binary(arena, i % 2 ? TW_OP_LE : TW_OP_GE, expr, bound));
    }
    if (tw_facts_upper_bound(fixture->facts, expr, &most))
      assert_holds(fixture, NULL, tw_binary(arena, TW_OP_LE, expr, tw_int(arena, most)));
  }
  g_assert_cmpint(found, >, CASES / 4);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add("/analysis/simplify-keeps-values", Fixture, NULL, set_up, test_simplify_keeps_values,
             tear_down);
  g_test_add("/analysis/proved-is-true", Fixture, NULL, set_up, test_proved_is_true, tear_down);
  g_test_add("/analysis/bounds-hold", Fixture, NULL, set_up, test_bounds_hold, tear_down);
  return g_test_run();
}
