/* Random schedules, against running their loops. `-m slow` tries many more. */
#include "core/autoschedule/hints.h"
#include "core/insight/caches.h"
#include "core/insight/cost.h"
#include "core/insight/trouble.h"
#include "core/ir/print.h"
#include "core/passes/pipeline.h"
#include "tests/ir/random-rows.h"
#include "tests/property/random-kernel.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

#include <math.h>

static const TwMachine machine = {{1 << 10, 8 << 10, 64 << 10}, 64, 32, 16, 4};

static TwSchedule *make_schedule(guint32 seed) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(seed);
  TwDraft draft = tw_random_kernel(arena, random, "k");
  g_autofree char *text = tw_draft_to_text(&draft);
  TwSchedule *schedule = tw_test_schedule(text);
  for (int i = 0; i < 12; i++) {
    const char *line = tw_random_step(arena, random, schedule);
    TwSchedule *next = line ? tw_schedule_apply(schedule, line, NULL, NULL) : NULL;
    if (next) {
      tw_schedule_unref(schedule);
      schedule = next;
    }
  }
  return schedule;
}

/* Runs the loops, counting each store and checking its indices against their ranges. */
static void execute(const TwInsight *insight, const TwStmt *stmt, TwBindings values, double *runs) {
  g_autoptr(TwArena) arena = tw_arena_new();
  int64_t value = 0, end = 0;
  if (!stmt)
    return;
  if (stmt->kind == TW_STMT_BLOCK) {
    for (int i = 0; i < stmt->block.count; i++)
      execute(insight, stmt->block.at[i], values, runs);
  } else if (stmt->kind == TW_STMT_FOR) {
    g_assert_true(tw_expr_evaluate(stmt->loop.begin, values, &value));
    g_assert_true(tw_expr_evaluate(stmt->loop.end, values, &end));
    tw_append(arena, &values, (TwBinding){stmt->loop.var, 0});
    for (; value < end; value++) {
      values.at[values.count - 1].value = value;
      execute(insight, stmt->body, values, runs);
    }
  } else if (stmt->kind == TW_STMT_IF) {
    g_assert_true(tw_expr_evaluate(stmt->branch.test, values, &value));
    execute(insight, value ? stmt->body : stmt->branch.otherwise, values, runs);
  } else if (stmt->kind == TW_STMT_STORE) {
    const TwStoreInsight *store = tw_insight_get_store(insight, stmt);
    runs[store - insight->stores.at]++;
    for (int i = 0; i < stmt->store.indices.count; i++) {
      TwRange range =
          tw_position_sweep(insight->start, store->scope, stmt->store.indices.at[i], NULL);
      g_assert_true(tw_expr_evaluate(stmt->store.indices.at[i], values, &value));
      if (value < range.low || value > range.high)
        g_error("index %d of %s is %" G_GINT64_FORMAT ", outside its range, in\n%s", i,
                tw_stmt_heading(stmt), value, tw_func_to_text(insight->nest));
    }
  } else {
    execute(insight, stmt->body, values, runs);
  }
}

static void assert_hints_apply(const TwSchedule *schedule) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwHints hints = tw_find_hints(arena, schedule, (TwBindings){0}, &machine, NULL, NULL);
  for (int i = 0; i < hints.count; i++) {
    g_autoptr(TwSchedule) better = tw_schedule_apply_text(schedule, hints.at[i].steps, NULL);
    g_assert_nonnull(better);
  }
}

static void test_schedules(void) {
  int stores = 0;
  int exact = 0;
  for (guint32 seed = 0; seed < (g_test_slow() ? 600 : 30); seed++) {
    g_autoptr(TwSchedule) schedule = make_schedule(seed);
    g_autoptr(TwInsight) insight = tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
    g_autofree double *runs = g_new0(double, insight->stores.count);
    execute(insight, insight->nest->body, insight->sizes, runs);
    for (int i = 0; i < insight->stores.count; i++, stores++) {
      exact += insight->stores.at[i].runs == runs[i];
      if (insight->stores.at[i].runs != runs[i])
        g_test_message("seed %u: %.0f runs were counted as %.1f", seed, runs[i],
                       insight->stores.at[i].runs);
    }
    TwCost cost = tw_insight_estimate_cost(insight, &machine);
    g_assert_true(isfinite(cost.cycles) && cost.cycles >= 0 && isfinite(cost.traffic[1]));
    TwCacheUse use;
    g_assert_true(tw_simulate_caches(insight, &machine, NULL, &use));
    double whole = use.shares[0] + use.shares[1] + use.shares[2] + use.shares[3];
    g_assert_cmpfloat_with_epsilon(whole, use.reads > 0, 1e-9);
    /* The canvas also counts the IR after the passes. */
    g_autoptr(TwFunc) lowered = tw_pipeline_lower(schedule, NULL, NULL);
    g_autoptr(TwInsight) after = lowered ? tw_insight_new(lowered, insight->sizes) : NULL;
    for (int i = 0; after && i < after->stores.count; i++)
      g_assert_true(isfinite(after->stores.at[i].runs));
    TwTroubles troubles =
        tw_list_troubles(insight->arena, schedule, after ? after : insight, &machine);
    for (int i = 0; i < troubles.count; i++)
      g_assert_true(troubles.at[i].store && troubles.at[i].share <= 1 + 1e-9);
    if (seed % 4 == 0)
      assert_hints_apply(schedule);
  }
  g_test_message("%d of %d counts are exact", exact, stores);
  /* A long loop whose tiles vary in the middle is interpolated. */
  g_assert_cmpfloat(exact, >=, 0.998 * stores);
}

/* Every operation on small ranges, against every pair of values in them. */
static void test_ranges_hold_every_value(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  for (int round = 0; round < 3000; round++) {
    TwType type = (TwType[]){TW_INDEX, TW_I8, TW_U8}[round % 3];
    TwOp op = tw_draw_op(random, TW_OPS_ON_NUMBERS | TW_OPS_COMPARISON, type);
    if (tw_ops[op].arity != 2)
      continue;
    TwVarRange vars[2];
    for (int i = 0; i < 2; i++) {
      int low =
          g_rand_int_range(random, type == TW_U8 ? 0 : -12, g_rand_boolean(random) ? 12 : 118);
      vars[i] =
          (TwVarRange){tw_var_new(arena, "x", type), {low, low + g_rand_int_range(random, 0, 9)}};
    }
    const TwExpr *expr =
        tw_binary(arena, op, tw_var(arena, vars[0].var), tw_var(arena, vars[1].var));
    TwRange range = tw_expr_get_range(expr, (TwVarRanges){.at = vars, .count = 2});
    for (int64_t a = vars[0].range.low; a <= vars[0].range.high; a++) {
      for (int64_t b = vars[1].range.low; b <= vars[1].range.high; b++) {
        int64_t value = tw_op_apply(op, type, (TwValue){a}, (TwValue){b}).i;
        g_assert_true(range.low <= value && value <= range.high);
      }
    }
  }
}

static void test_range_of_a_shuffle(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwExpr *low = tw_broadcast(arena, tw_int(arena, 3), 2);
  const TwExpr *high = tw_broadcast(arena, tw_int(arena, 7), 2);
  const TwExpr *mixed = tw_shuffle(arena, TW_EXPRS(low, high), (int[]){0, 2}, 2);
  TwRange range = tw_expr_get_range(mixed, (TwVarRanges){0});
  g_assert_cmpint(range.low, ==, 3);
  g_assert_cmpint(range.high, ==, 7);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/random/schedules", test_schedules);
  g_test_add_func("/random/ranges-hold-every-value", test_ranges_hold_every_value);
  g_test_add_func("/random/range-of-a-shuffle", test_range_of_a_shuffle);
  return g_test_run();
}
