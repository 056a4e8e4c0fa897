/* Each case bounds the work of one stage, and demands right values and a proof for all sizes.
 * `-m thorough` also adds random steps to each. */
#include "core/base/limits.h"
#include "core/ir/print.h"
#include "core/proof/attempt.h"
#include "tests/proof/execute.h"
#include "tests/property/random-steps.h"
#include "tests/support/support.h"

enum { SIZE = 48, RANDOM_ROUNDS = 12, RANDOM_STEPS = 8 };

typedef struct {
  const char *name; /* KERNEL/SCHEDULE */
  const char *steps;
  const char *stage;
  double most_runs; /* of its stores, with each size at SIZE */
  const char *has;  /* in the nest */
} RegionCase;

#define ROWS(count) ((count)*SIZE * SIZE)
#define PIXELS "fuse S.y S.x -> p\nsplit S.p 6 -> po pi"
#define STRIPS "split Out.y 8 -> yo yi\ncompute_at G Out.yo\n"

/* clang-format off */
static const RegionCase CASES[] = {
  {"wrap/rows", "compute_at G Out.y", "G", ROWS(3), "alloc G: f32[3, W]"},
  {"wrap/strips", STRIPS, "G", ROWS(1.25), "alloc G: f32[10, W]"},
  {"wrap/stored", "compute_at G Out.y\nstore_at G root", "G", ROWS(1), "alloc G: f32[H, W]"},
  {"torus/tiles", "tile Out.y Out.x 8 8 -> yo xo yi xi\ncompute_at G Out.xo\ncompute_at F Out.xo",
   "F", ROWS(2), "alloc F: f32[12, 10]"},
  {"mirror/strips", STRIPS, "G", ROWS(1.25), "alloc G: f32[10, W]"},
  {"mirror/slides", "compute_at G Out.y\nstore_at G root", "G", ROWS(1.1), "alloc G: f32[4, W]"},
  {"flip/chain", "compute_at G Out.y\ncompute_at F Out.y", "F", ROWS(3), "alloc F: f32[3, 1, W]"},
  {"flip/write-cache", STRIPS "compute_at F G.y\ncache_write G at G.y -> sums", "F", ROWS(2.2),
   "alloc G: f32[3, 8, 5]"},
  {"symmetric/row-and-column", "compute_at G Out.i", "G", ROWS(2), "alloc G: i32[2, 1, n]"},
  {"gram/tiles", "tile Out.i Out.j 2 4 -> io jo ii ji\ncache_read A at Out.jo -> R", "R",
   ROWS(6.0 * SIZE / 8), "alloc R: f32[2, 4, K]"},
  {"gram/overlap", "cache_read A at Out.i -> R", "R", ROWS(SIZE), "All of A is copied to R again"},
  {"gram/pack-after-a-reorder", "pack A at Out.j -> R read=1\nreorder Out k j", "R", ROWS(SIZE),
   "alloc R: f32[1]"},
  {"gram/packs-that-change-order",
   "pack A at Out.j -> R read=1\npack R at Out.k -> Q\nreorder Out k j", "R", ROWS(SIZE),
   "alloc R: f32[1]"},
  {"gram/pack-after-a-tile", "pack A at Out.i -> R read=2\ntile Out.i Out.j 2 4 -> io jo ii ji", "R",
   ROWS(SIZE), "alloc R: f32[4, K]"},
  {"trailing/asks-to-pad", "split Out.j 4 -> o t tail=pad\ncompute_at G Out.i", "G", 3 * SIZE,
   "alloc G: f32[1, 3]"},
  {"folded/fused-point", "fuse G.i G.j -> f\ncompute_at G Out.k", "G", ROWS(32), "alloc G: u8[1, 1]"},
  {"crossing/pack-of-a-cache",
   "split Out.i 4 -> io ii\nsplit Out.k 2 -> ko ki\nreorder Out ko io ki ii\nsplit Out.ko 16 -> kb ko\n"
   "cache_read A at root -> R\npack A at Out.ii -> P read=1", "R", ROWS(1), "alloc R: u8[n, m]"},
  {"resize/taps", "compute_at G Out.y", "G", ROWS(4), "alloc G: f32[4, W]"},
  {"resize/strips", STRIPS, "G", ROWS(4), "alloc G: f32[32, W]"},
  {"zoom/chain", "compute_at G Out.y\ncompute_at F Out.y", "F", ROWS(3), "alloc F: f32[3, W]"},
  {"lookup/reduction", "split Out.i 4 -> o t\ncompute_at G Out.o\ncache_read E at Out.o -> R", "R",
   ROWS(1), "alloc G: f32[4, 6]"},
  {"lookup/rfactor", "split G.d 4 -> o t\nrfactor G.t -> F\ncompute_at G Out.i\ncompute_at F Out.i", "F",
   6 * SIZE * SIZE, "alloc F: f32[1, 6, 4]"},
  {"lookup/write-cache", "compute_at G Out.i\nsplit G.c 4 -> o t tail=pad\ncache_write G at G.o -> R",
   "G", 6 * SIZE * SIZE, "alloc G: f32[1, 6]"},
  {"lookup/packed-weights", "split Out.i 4 -> o t\ncompute_at G Out.o\npack B at root -> P", "G",
   6 * SIZE * SIZE, "alloc G: f32[4, 6]"},
  {"flip/packed-weights", STRIPS "pack B at root -> P", "G", ROWS(5 * 2.2), "alloc G: f32[3, 8, 5]"},
  {"staged/index-beside", "split Out.y 8 -> yo yi\ncompute_at Row Out.yo\ncompute_at G Out.yo", "G",
   ROWS(1), "alloc G: f32[8, W]"},
  {"offsets/slides", "compute_at G Out.y\nstore_at G root", "G", ROWS(1.2), "alloc G: i32[8, W]"},
  {"flow/rows", "compute_at G Out.y", "G", ROWS(5), "alloc G: f32[5, W]"},
  {"relayed/rows", "compute_at G Out.y", "G", ROWS(5), "alloc G: f32[5, W]"},
  {"toned/rows", "compute_at G Out.y", "G", ROWS(1), "alloc G: u8[1, W]"},
  {"toned/half-of-a-table", "cache_read curve at root -> R", "R", 128, "alloc R: f32[128]"},
  {"reach/rows", "compute_at G Out.y", "G", ROWS(SIZE + 1), "alloc G: f32[R + 1, W]"},
  {"circular/taps", "compute_at G Out.y", "G", ROWS(1), "alloc G: f32[K]"},
  {"dilated/taps", "compute_at G Out.y", "G", ROWS(3), "alloc G: f32[3, W]"},
  {"stuffed/odd-rows", "compute_at G Out.y", "G", ROWS(1), "if y % 2 == 0"},
  {"band/row", "compute_at S Out.i", "S", 5 * SIZE, "alloc S: f32[1, 5]"},
  {"band/root", "", "S", 6 * SIZE, "for j < min(n, i + 3)"},
  {"blocks/root", "", "S", 7 * SIZE, "if i / 4 == j / 4 or j < 2"},
  {"causal/chain", "", "S", ROWS(4 * SIZE * 0.52), "for j < i + 1"},
  {"causal/vectors", "split S.j 8 -> jo ji\nreorder S d ji\nvectorize S.ji", "S",
   ROWS(4 * SIZE * 0.6), "vectorized for ji < min(8, n - 8 * jo)"},
  {"causal/vectors-in-a-row", "compute_at T Out.i\nsplit T.j 8 -> jo ji\nvectorize T.ji", "T",
   ROWS(SIZE * 0.6), "vectorized for ji < min(8, n - 8 * jo)"},
  {"causal/tiles", "tile S.i S.j 4 8 -> io jo ii ji\ncache_write S at S.jo -> sums\n"
   "fuse S.b S.io -> f\nparallel S.f", "S", ROWS(4 * SIZE * 0.62), "for ji < min(8, n - 8 * jo)"},
  {"pointwise/fused-cache", PIXELS "\ncache_write S at S.po -> T\ncompute_after Out S.po", "Out",
   ROWS(4), "alloc T: f32[1, 6, 4]"},
  {"pointwise/fused-and-shifted", PIXELS " tail=shift\ncache_write S at S.po -> T", "T", ROWS(4),
   "alloc T: f32[1, 6, 4]"},
  {"pointwise/fused-in-a-reduction", PIXELS "\nreorder S c po pi o\ncache_write S at S.po -> T", "T",
   ROWS(2 * 4 * SIZE), "alloc T: f32[1, 6, 4]"},
  {"pointwise/fused-chain", "fuse Out.y Out.x -> p\nsplit Out.p 6 -> po pi\ncompute_at S Out.po\n"
   "cache_read A at Out.po -> R", "R", ROWS(SIZE), "alloc R: f32[1, 6, C]"},
  {"window/fused-taps", "fuse Out.y Out.x -> p\nsplit Out.p 6 -> po pi\ncompute_at G Out.po", "G",
   ROWS(3 * 4), "alloc G: f32[4, 6]"},
  {"sampled/points", "split Out.i 16 -> o t\ncompute_at G Out.o", "G", 2 * 3 * SIZE, "alloc G: f32[2, 1, 16]"},
  {"reshaped/tiles", "split Out.i 16 -> o t\ncompute_at G Out.o", "G", SIZE, "alloc G: f32[1, 16]"},
  {"turned/strips", STRIPS, "G", ROWS(1.25), "alloc G: f32[10, W]"},
  {"rolling/rows", "compute_at G Out.y", "G", ROWS(5), "alloc G: f32[5, W]"},
  {"alternating/strips", STRIPS, "G", ROWS(1), "alloc G: f32[8, W]"},
  {"dead/branch", "compute_at G Out.j", "G", SIZE, "alloc G: f32[1, 1]"},
  {"anywhere/noted", "compute_at G Out.y", "G", ROWS(1), "All of G is computed again"},
};
/* clang-format on */

static TwProgram *program;

static TwSchedule *start_schedule(const RegionCase *test) {
  g_autofree char *kernel = g_strndup(test->name, strcspn(test->name, "/"));
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) bare =
      tw_schedule_new(program, tw_program_find_kernel(program, kernel, NULL), &error);
  TwSchedule *schedule =
      *test->steps ? tw_schedule_apply_text(bare, test->steps, &error) : g_steal_pointer(&bare);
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

static void add_random_steps(const RegionCase *test) {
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
  const RegionCase *test = data;
  g_autoptr(TwSchedule) schedule = start_schedule(test);
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  g_autofree char *text = tw_func_to_text(nest);
  if (!strstr(text, test->has) || (nest->notes.count > 0) != g_str_has_prefix(test->has, "All of"))
    g_test_fail_printf("expected `%s`, and no other note, of\n%s", test->has, text);
  double runs = count_work(nest, test->stage);
  g_assert_cmpfloat(runs, >, 0);
  g_assert_cmpfloat(runs, <=, test->most_runs);
  g_assert_cmpint(check_nest(nest), ==, TW_PROOF_ALL_SIZES);
  for (int i = 0; g_test_thorough() && i < RANDOM_ROUNDS; i++)
    add_random_steps(test);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_set_nonfatal_assertions();
  g_autofree char *path = tw_test_path("tests/schedule/regions.tw");
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) kernels = program = tw_program_load(path, &error);
  tw_test_assert_no_error(error);
  for (size_t i = 0; kernels && i < G_N_ELEMENTS(CASES); i++) {
    g_autofree char *name = g_strconcat("/regions/", CASES[i].name, NULL);
    g_test_add_data_func(name, &CASES[i], run_case);
  }
  return g_test_run();
}
