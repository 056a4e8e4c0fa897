/* Counts, strides, ranges and footprints, against known values and against running the loops. */
#include "core/insight/footprint.h"
#include "core/ir/walk.h"
#include "core/passes/pipeline.h"
#include "tests/support/support.h"

static const char matmul[] = "kernel k(A: f32[M, K], B: f32[K, N]) -> C {\n"
                             "  sample M = 20, N = 39, K = 11\n"
                             "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n"
                             "}\n";
static const char blur[] = "kernel k(A: f32[H + 2, W]) -> B {\n"
                           "  sample H = 30, W = 21\n"
                           "  T[y < H + 2, x < W] = A[y, x] * 2\n"
                           "  B[y < H, x < W] = T[y, x] + T[y + 1, x] + T[y + 2, x]\n"
                           "}\n";
static const char tiled[] = "tile C.i C.j 6 16 -> io jo ii ji\n"
                            "reorder C jo io k ii ji\n"
                            "pack B at C.jo -> Bp\n"
                            "cache_write C at C.io -> Cw\n";

static TwInsight *study(const char *kernel, const char *steps) {
  g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", kernel, steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  return tw_insight_new(tw_schedule_get_nest(schedule), (TwBindings){0});
}

static const TwStoreInsight *find_update(const TwInsight *insight) {
  const TwStoreInsight *store = insight->stores.at;
  while (store->stmt->origin.role != TW_ROLE_UPDATE)
    store++;
  return store;
}

static void test_trips(void) {
  g_autoptr(TwInsight) insight = study(matmul, tiled);
  const TwLoopInsight *inner = tw_insight_find_loop(insight, "C", "ji");
  g_assert_cmpint(inner->trips, ==, 16);
  g_assert_cmpint(inner->last_trips, ==, 7);
  g_assert_cmpfloat(inner->iterations, ==, 20 * 39 * 11);
  g_assert_cmpfloat(tw_insight_find_loop(insight, "C", "io")->iterations, ==, 4 * 3);
  g_assert_cmpfloat(insight->operations, ==, 2 * 20 * 39 * 11);
  g_assert_cmpfloat(insight->compulsory_bytes, ==, 4 * (20 * 11 + 11 * 39 + 20 * 39));
  const TwTensor *cache = find_update(insight)->stmt->store.buffer;
  g_assert_cmpint(tw_insight_get_buffer(insight, cache)->bytes, ==, 6 * 16 * 4);
}

static void test_large_sizes_are_exact(void) {
  g_autoptr(TwInsight) small = study(matmul, "split C.i 100 -> a b\nsplit C.b 6 -> c d\n"
                                             "split C.k 7 -> ko ki\nreorder C ko a c j ki d");
  g_autoptr(TwArena) arena = tw_arena_new();
  TwBindings sizes = tw_list_copy(arena, small->sizes);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value = 100003;
  g_autoptr(TwInsight) large = tw_insight_new(small->nest, sizes);
  g_assert_cmpfloat(find_update(large)->runs, ==, 100003.0 * 100003 * 100003);
  for (int i = 0; i < sizes.count; i++)
    sizes.at[i].value = 0;
  g_autoptr(TwInsight) empty = tw_insight_new(small->nest, sizes);
  g_assert_cmpfloat(empty->operations, ==, 0);
  g_assert_cmpfloat(tw_insight_measure(arena, empty, NULL, empty->start).bytes, ==, 0);
}

/* A loop that only short tiles reach is not measured at a full one. */
static void test_trips_under_a_test(void) {
  g_autofree char *text = g_strconcat(
      matmul, "schedule k {\nsplit C.j 16 -> jo ji\nreorder C k ji\nvectorize C.ji\n}", NULL);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwFunc) func =
      tw_pipeline_lower(schedule, &(TwPassConfig){1, .stop_after = "separate_tiles"}, NULL);
  g_autoptr(TwInsight) insight = tw_insight_new(func, (TwBindings){0});
  g_assert_cmpint(insight->loops.at[insight->loops.count - 1].trips, ==, 7);
}

static void test_strides(void) {
  g_autoptr(TwInsight) plain = study(matmul, "");
  const TwAccessInsight *accesses = find_update(plain)->accesses.at;
  g_assert_cmpint(accesses[0].stride, ==, 0);
  g_assert_cmpint(accesses[1].stride, ==, 1);
  g_assert_cmpint(accesses[2].stride, ==, 39);

  g_autoptr(TwInsight) odd = study("kernel k(A: f32[n], T: f32[256], I: u8[n]) -> B {\n"
                                   " B[i < n] = A[max(i - 1, 0)] + A[n - 1 - i] + T[I[i]]\n}\n",
                                   "");
  accesses = odd->stores.at[0].accesses.at;
  g_assert_cmpint(accesses[0].stride, ==, 1);
  g_assert_cmpint(accesses[1].stride, ==, -1);
  g_assert_false(accesses[2].is_irregular);
  g_assert_true(accesses[3].is_irregular);
}

static void assert_recomputation(const char *steps, double expected) {
  g_autoptr(TwInsight) insight = study(blur, steps);
  g_assert_cmpfloat_with_epsilon(tw_insight_find_stage(insight, "T")->recomputation, expected,
                                 1e-9);
  g_assert_cmpfloat(tw_insight_find_stage(insight, "B")->recomputation, ==, 1);
}

static void test_recomputation(void) {
  assert_recomputation("", 1);
  assert_recomputation("compute_at T B.y", 90.0 / 32);
  assert_recomputation("inline T", 90.0 / 32);
  assert_recomputation("compute_at T B.y\nstore_at T root", 1);
}

static char *describe_regions(TwRegions regions) {
  GString *text = g_string_new(NULL);
  for (const char *name = "ABC"; *name; name++) {
    for (int i = 0; i < regions.count; i++) {
      const TwRange *box = regions.at[i].box.at;
      if (regions.at[i].tensor->name[0] == *name)
        g_string_append_printf(text, "%c%s %d-%d %d-%d;", *name,
                               regions.at[i].is_written ? "!" : "", (int)box[0].low,
                               (int)box[0].high, (int)box[1].low, (int)box[1].high);
    }
  }
  return g_string_free(text, FALSE);
}

static void test_regions_see_through_caches(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwInsight) insight = study(matmul, tiled);
  const TwLoopInsight *loop = tw_insight_find_loop(insight, "C", "io");
  TwIteration first = tw_insight_seek(arena, insight, loop, 0);
  g_autofree char *full =
      describe_regions(tw_insight_list_regions(arena, insight, loop, first.position));
  g_assert_cmpstr(full, ==, "A 0-5 0-10;B 0-10 0-15;C! 0-5 0-15;");
  g_assert_cmpfloat_with_epsilon(first.to, 1.0 / 12, 1e-12);
  TwFootprint footprint = tw_insight_measure(arena, insight, loop, first.position);
  g_assert_cmpfloat(footprint.bytes, ==, 4 * (6 * 11 + 11 * 16 + 2 * 6 * 16));
  g_assert_cmpfloat(footprint.operations, ==, 2 * 6 * 16 * 11);

  TwIteration last = tw_insight_seek(arena, insight, loop, 1);
  g_autofree char *tail =
      describe_regions(tw_insight_list_regions(arena, insight, loop, last.position));
  g_assert_cmpstr(tail, ==, "A 18-19 0-10;B 0-10 32-38;C! 18-19 32-38;");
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
      g_assert_true(range.low <= value && value <= range.high);
    }
  } else {
    execute(insight, stmt->body, values, runs);
  }
}

static void assert_matches_a_run(const char *kernel, const char *steps) {
  g_autoptr(TwInsight) insight = study(kernel, steps);
  g_autofree double *runs = g_new0(double, insight->stores.count);
  execute(insight, insight->nest->body, insight->sizes, runs);
  for (int i = 0; i < insight->stores.count; i++)
    g_assert_cmpfloat(insight->stores.at[i].runs, ==, runs[i]);
}

static void test_against_a_run(void) {
  assert_matches_a_run(matmul, tiled);
  assert_matches_a_run(matmul, "split C.j 8 -> jo ji\nreorder C ji i jo");
  assert_matches_a_run(matmul, "split C.j 8 -> jo ji tail=shift\nsplit C.i parts=3 -> io ii");
  assert_matches_a_run(matmul, "fuse C.i C.j -> f\nsplit C.f 50 -> fo fi");
  assert_matches_a_run(matmul, "split C.k 4 -> ko ki\nrfactor C.ki -> P");
  assert_matches_a_run(blur, "split B.y 8 -> yo yi\ncompute_at T B.yi\nstore_at T B.yo");
  assert_matches_a_run(blur, "tile B.y B.x 7 4 -> yo xo yi xi\ncompute_at T B.xo");
}

/* Every operation on small ranges, against every pair of values in them. */
static void test_ranges_hold_every_value(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  for (int round = 0; round < 3000; round++) {
    TwType type = (TwType[]){TW_INDEX, TW_I8, TW_U8}[round % 3];
    TwOp op = (TwOp)g_test_rand_int_range(TW_OP_ADD, TW_OP_MAX + 1);
    if (op == TW_OP_QUOT || op == TW_OP_REM || (op >= TW_OP_AND && op <= TW_OP_SELECT))
      continue;
    TwVarRange vars[2];
    for (int i = 0; i < 2; i++) {
      int low = g_test_rand_int_range(type == TW_U8 ? 0 : -12, g_test_rand_bit() ? 12 : 118);
      vars[i] =
          (TwVarRange){tw_var_new(arena, "x", type), {low, low + g_test_rand_int_range(0, 9)}};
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

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/insight/trips", test_trips);
  g_test_add_func("/insight/large-sizes-are-exact", test_large_sizes_are_exact);
  g_test_add_func("/insight/trips-under-a-test", test_trips_under_a_test);
  g_test_add_func("/insight/strides", test_strides);
  g_test_add_func("/insight/recomputation", test_recomputation);
  g_test_add_func("/insight/regions-see-through-caches", test_regions_see_through_caches);
  g_test_add_func("/insight/against-a-run", test_against_a_run);
  g_test_add_func("/insight/ranges-hold-every-value", test_ranges_hold_every_value);
  return g_test_run();
}
