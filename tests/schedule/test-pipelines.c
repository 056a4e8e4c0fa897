/* The `pipeline` step: what it makes of a loop, what it refuses, and what the proof sees of it. */
#include "core/ir/print.h"
#include "core/ir/verify.h"
#include "core/ir/walk.h"
#include "core/proof/attempt.h"
#include "core/schedule/unpipelined.h"
#include "tests/proof/execute.h"
#include "tests/support/support.h"

#define PRODUCT                                                                                    \
  "kernel k(A: i32[M, K], B: i32[K, N]) -> C {\n"                                                  \
  " C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n}\n"
#define TILES "tile C.i C.j 4 4 -> io jo ii ji\nsplit C.k 2 -> ko ki\nreorder C io jo ko ii ji ki\n"
#define CACHES TILES "cache_read A at C.ko -> As\npack B at C.ko -> Bs\n"
#define ROW "kernel k(x: i32[n]) -> y {\n y[i < n] = 3 * x[i]\n}\n"
#define BLUR "kernel k(x: i32[n + 2, m]) -> y {\n y[i < n, j < m] = x[i, j] + x[i + 2, j]\n}\n"
#define CHAIN                                                                                      \
  "kernel k(x: i32[n + 2, m]) -> y {\n t[i < n + 2, j < m] = 2 * x[i, j]\n"                        \
  " y[i < n, j < m] = t[i, j] + t[i + 2, j]\n}\n"
#define LAG(lag)                                                                                   \
  "kernel k(x: i32[n, m]) -> s {\n"                                                                \
  " s[t < n, j < m] = x[t, j] + select(t >= " #lag ", s[t - " #lag ", j], 0)\n}\n"
#define BORDER                                                                                     \
  "kernel k(x: i32[n]) -> y {\n p[i < n + 2] = select(1 <= i <= n, x[i - 1], 0)\n"                 \
  " y[i < n] = p[i] + p[i + 2]\n}\n"
#define SRAM(items) "memory sram {\n" items "\n}\n"

typedef struct {
  const char *name;
  const char *kernel;
  const char *steps;
  const char *parts; /* of the nest, with `|` between; one that starts with `!` must be absent */
} Accepted;

static const Accepted ACCEPTED[] = {
    {"two-by-default", PRODUCT, CACHES "pipeline C.ko",
     "alloc As: i32[2, 4, 2]|alloc Bs: i32[2, |prologue for ko < min((K + 1) / 2, 1)|"
     "As[(ko + 1) % 2, d0, d1] =|+= As[ko % 2, ii, ki]"},
    {"before-its-caches", PRODUCT, TILES "pipeline C.ko depth=3\ncache_read A at C.ko -> As",
     "alloc As: i32[3, 4, 2]|!nothing to fill"},
    {"nothing-placed", PRODUCT, TILES "pipeline C.ko",
     "pipelined for ko|nothing to fill|!prologue"},
    {"replaced", PRODUCT, CACHES "pipeline C.ko depth=4\npipeline C.ko depth=3",
     "As: i32[3, 4, 2]"},
    {"undone", PRODUCT, CACHES "pipeline C.ko\npipeline C.ko depth=1", "As: i32[4, 2]|!pipelined"},
    {"split-later", PRODUCT, CACHES "pipeline C.ko\nsplit C.ko 3 -> a b", "pipelined for b"},
    {"fused-later", BLUR,
     "split y.i 6 -> a b\nsplit y.b 2 -> b c\ncache_read x at y.b -> r\npipeline y.b\n"
     "fuse y.a y.b -> f",
     "pipelined for f|prologue for f"},
    {"nested", PRODUCT,
     TILES "cache_read B at C.jo -> Bo\ncache_read B at C.ko -> Bi\npipeline C.jo\npipeline C.ko",
     "Bi[(ko + 1) % 2, d0, d1] = Bo[jo % 2, "},
    {"cache-of-a-cache", ROW,
     "split y.i 4 -> o t\ncache_read x at y.o -> a\ncache_read a at y.o -> b\npipeline y.o",
     "b[(o + 1) % 2, d0] = a[(o + 1) % 2, d0]"},
    {"shorter-than-its-depth", ROW,
     "split y.i 8 -> a b\nsplit y.b 4 -> b c\ncache_read x at y.b -> r\npipeline y.b depth=5",
     "alloc r: i32[5, 4]"},
    {"starts-anywhere", BLUR,
     "skew y.j by y.i 1 -> w\nreorder y w i\ncache_read x at y.i -> r\npipeline y.i depth=3",
     "prologue for max("},
    {"shifted", ROW, "split y.i 4 -> o t tail=shift\ncache_read x at y.o -> r\npipeline y.o",
     "r[o % 2"},
    {"peeled", ROW, "split y.i 4 -> o t tail=peel\ncache_read x at y.o -> r\npipeline y.o",
     "r[o % 2"},
    {"padded", ROW,
     "split y.i 4 -> o t tail=pad\ncache_read x at y.o -> r\ncache_write y at y.o -> w\n"
     "pipeline y.o",
     "alloc r: i32[2, 4]|alloc w: i32[4]|for t < 4"},
    {"unrolled", ROW,
     "split y.i 4 -> o t\ncache_read x at y.t -> r\nunroll y.t\npipeline y.t depth=3",
     "prologue unrolled for t"},
    {"in-a-parallel-loop", PRODUCT, CACHES "pipeline C.ko\nparallel C.io", "prologue"},
    {"source-further-out", CHAIN, "cache_read t at y.i -> r\npipeline y.i",
     "alloc r: i32[2, 3, m]"},
    {"source-in-the-loop", CHAIN, "compute_at t y.i\ncache_read t at y.i -> r\npipeline y.i",
     "alloc t: i32[3, m]|alloc r: i32[2, 3, m]"},
    {"sliding-source", CHAIN,
     "compute_at t y.i\nstore_at t root\ncache_read t at y.i -> r\npipeline y.i",
     "alloc t: i32[4, m]|alloc r: i32[2, 3, m]"},
    {"other-stages-keep-their-time", CHAIN,
     "compute_at t y.i\ncache_read x at y.i -> r\npipeline y.i",
     "alloc t: i32[3, m]|= 2 * r[i % 2, "},
    {"window-with-room", BLUR, "cache_read x at y.i -> r\nstore_at r root\npipeline y.i",
     "alloc r: i32[4, m]"},
    {"window-grows", BLUR, "cache_read x at y.i -> r\nstore_at r root\npipeline y.i depth=3",
     "alloc r: i32[8, m]"},
    {"nothing-to-reuse", ROW,
     "split y.i 4 -> o t\ncache_read x at y.o -> r\nstore_at r root\npipeline y.o",
     "alloc r: i32[2, 4]|!alloc r: i32[4]"},
    {"sum-as-source",
     "kernel k(x: i32[n, m]) -> y {\n s[i < n] = sum(j < m, x[i, j])\n y[i < n] = 2 * s[i]\n}\n",
     "split y.i 2 -> o t\ncompute_at s y.o\ncache_read s at y.o -> r\npipeline y.o",
     "alloc r: i32[2, 2]"},
    {"argmax-as-source",
     "kernel k(x: i32[n, m]) -> y {\n s[i < n] = argmax(j < m, x[i, j])\n y[i < n] = 2 * s[i]\n}\n",
     "compute_at s y.i\ncache_read s at y.i -> r\npipeline y.i", "alloc r: i64[2, 1]"},
    {"in-place", "kernel k(x: i32[n]) -> y in x {\n y[i < n] = x[i] + x[min(i + 1, n - 1)]\n}\n",
     "split y.i 4 -> o t\ncache_read x at y.o -> r\npipeline y.o depth=3", "alloc r: i32[3, 5]"},
    {"input-of-a-recurrence", LAG(1), "cache_read x at s.t -> r\npipeline s.t", "r[t % 2, 0, j]"},
    {"gather",
     "kernel k(x: i32[m + 1, m], at: u8[n]) -> y {\n"
     " y[i < n, j < m] = x[min(i64(at[i]), m), j]\n}\n",
     "cache_read x at y.i -> r\npipeline y.i", "at[i + 1]"},
    {"bounds-from-data",
     "kernel k(x: i32[m], end: u8[n]) -> y {\n"
     " y[i < n] = sum(j < min(i64(end[i]), m), x[j])\n}\n",
     "split y.j 2 -> o t\ncache_read x at y.o -> r\npipeline y.o", "r[(o + 1) % 2"},
    {"each-copy-is-aligned", SRAM("align 32") BLUR,
     "split y.j 2 -> o t\ncache_read x at y.o -> r scope=sram\npipeline y.o",
     "alloc r: i32[2, 4, 2]"},
    {"border-in-a-memory", SRAM("capacity 64") BORDER,
     "split y.i 4 -> o t\ncompute_at p y.o scope=sram\npipeline y.o", "alloc p: i32[2, 6]"},
    {"border-elsewhere", BORDER, "split y.i 4 -> o t\ncompute_at p y.o\npipeline y.o",
     "alloc p: i32[6]|nothing to fill"},
    {"copy-from-two-steps-back", LAG(2), "cache_read s at s.t -> r\npipeline s.t",
     "= s[t + 1 + d0 - 2, d1]"},
    {"call", "kernel k(x: f32[n]) -> y {\n y[i < n] = 3 * x[i]\n}\n",
     "split y.i 4 -> o t\ncache_read x at y.o -> r\npipeline y.o\ntensorize r.d0 with copy_f32",
     "&r[(o + 1) % 2, 0]"},
};

typedef struct {
  const char *name;
  const char *kernel;
  const char *steps;
  const char *words;
  const char *fix; /* the last step of the first that is offered, or NULL */
} Refused;

static const Refused REFUSED[] = {
    {"no-depth", PRODUCT, CACHES "pipeline C.ko depth=0", "from 1 64", NULL},
    {"too-deep", PRODUCT, CACHES "pipeline C.ko depth=65", "limit 64", NULL},
    {"parallel", ROW, "parallel y.i\npipeline y.i", "y.i both parallel pipeline",
     "pipeline y.ii depth=2"},
    {"parallel-later", ROW, "pipeline y.i\nparallel y.i", "y.i both parallel pipeline",
     "parallel y.io"},
    {"vectorized-later", ROW, "split y.i 4 -> o t\npipeline y.t\nvectorize y.t",
     "y.t both vectorize pipeline", "vectorize y.t"},
    {"capacity", SRAM("capacity 40") ROW,
     "split y.i 4 -> o t\ncache_read x at y.o -> r scope=sram\npipeline y.o depth=3",
     "capacity 40 48", NULL},
    {"overtakes-a-write", LAG(1), "cache_read s at s.t -> r\npipeline s.t",
     "s.t fills r ahead before written", NULL},
    {"overtakes-a-later-write", LAG(2), "cache_read s at s.t -> r\npipeline s.t depth=3",
     "s.t fills r ahead before written", NULL},
    {"source-is-kept-for-others",
     "kernel k(x: i32[n + 2]) -> y {\n t[i < n + 2] = 2 * x[i]\n u[i < n] = t[i] + t[i + 2]\n"
     " y[i < n] = u[i] + t[i + 1]\n}\n",
     "compute_at u y.i\ncompute_at t y.i\nstore_at t root\npack t at y.i -> r reader=y\n"
     "pipeline y.i depth=4",
     "y.i fills r ahead t computed", "pipeline y.i depth=4"},
};

static TwSchedule *try_steps(const char *kernel, const char *steps, GError **error) {
  g_autofree char *text = g_strdup_printf("%sschedule k {\n%s\n}\n", kernel, steps);
  return tw_test_try_schedule(text, error);
}

static TwSchedule *make(const char *kernel, const char *steps) {
  g_autoptr(GError) error = NULL;
  TwSchedule *schedule = try_steps(kernel, steps, &error);
  tw_test_assert_no_error(error);
  return schedule;
}

static void test_accepted(const void *data) {
  static const int64_t SIZES[][3] = {{0, 2, 1}, {3, 0, 2}, {1, 1, 1}, {4, 2, 4}, {13, 9, 6}};
  const Accepted *row = data;
  g_autoptr(TwSchedule) schedule = make(row->kernel, row->steps);
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  g_assert_true(tw_func_verify(tw_schedule_get_func(schedule), TW_FORM_NEST, NULL));
  g_autofree char *text = tw_func_to_text(nest);
  g_auto(GStrv) parts = g_strsplit(row->parts, "|", -1);
  for (char **part = parts; *part; part++)
    if (**part == '!' ? strstr(text, *part + 1) != NULL : !strstr(text, *part))
      g_test_fail_printf("wanted %s in\n%s", *part, text);
  g_autoptr(TwProof) proof = tw_prove(nest, (TwBindings){0}, NULL, NULL);
  if (proof->outcome != TW_PROOF_ALL_SIZES)
    g_test_fail_printf("%s\n%s", proof->summary, text);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwBindings sizes = tw_list_copy(arena, nest->kernel->samples);
  for (size_t i = 0; i < G_N_ELEMENTS(SIZES); i++) {
    for (int j = 0; j < sizes.count; j++)
      sizes.at[j].value = SIZES[i][j];
    g_assert_cmpstr(tw_test_execute(nest, sizes), ==, NULL);
  }
}

static void test_refused(const void *data) {
  const Refused *row = data;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = try_steps(row->kernel, row->steps, &error);
  tw_test_assert_error(error, 0, row->words);
  if (!row->fix)
    return;
  g_assert_cmpint(tw_error_count_fixes(error), >, 0);
  GStrv steps = tw_error_get_fix(error, 0)->steps;
  g_assert_cmpstr(steps[g_strv_length(steps) - 1], ==, row->fix);
}

static void test_prologue_precedes_clearing(void) {
  g_autoptr(TwSchedule) schedule =
      make(PRODUCT, CACHES "cache_write C at C.jo -> Ca\npipeline C.ko");
  g_autofree char *text = tw_func_to_text(tw_schedule_get_nest(schedule));
  g_assert_nonnull(strstr(strstr(text, "prologue"), "Ca[ii, ji] = 0"));
}

static void test_unpipelined(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) plain = make(PRODUCT, CACHES);
  g_autoptr(TwSchedule) piped = make(PRODUCT, CACHES "pipeline C.ko\npipeline C.io");
  g_autofree char *wanted = tw_func_to_text(tw_schedule_get_nest(plain));
  g_autofree char *found = tw_func_to_text(tw_schedule_get_unpipelined_nest(arena, piped));
  g_assert_cmpstr(found, ==, wanted);
}

static const TwExpr *lose_a_buffer(const TwExpr *expr, void *arena) {
  return expr->op == TW_OP_MOD
             ? tw_binary(arena, TW_OP_MOD, expr->args.at[0], tw_offset(arena, expr->args.at[1], -1))
             : expr;
}

static const TwExpr *fill_the_slot_in_use(const TwExpr *expr, void *arena) {
  return expr->op == TW_OP_MOD && expr->args.at[0]->op == TW_OP_ADD
             ? tw_binary(arena, TW_OP_MOD, expr->args.at[0]->args.at[0], expr->args.at[1])
             : expr;
}

static bool is_ahead(const TwStmt *stmt, TwStmtKind kind) {
  return stmt->kind == kind && stmt->origin.role == TW_ROLE_AHEAD;
}

static const TwStmt *drop_prologue(const TwStmt *stmt, void *arena) {
  return is_ahead(stmt, TW_STMT_FOR) ? tw_block(arena, (TwStmts){0}) : stmt;
}

static const TwStmt *shorten_prologue(const TwStmt *stmt, void *arena) {
  if (!is_ahead(stmt, TW_STMT_FOR))
    return stmt;
  TwFor loop = stmt->loop;
  loop.end = tw_min(arena, loop.end, tw_int(arena, 1));
  return tw_for(arena, stmt->origin, loop, stmt->body);
}

static const TwStmt *stop_filling_early(const TwStmt *stmt, void *arena) {
  if (!is_ahead(stmt, TW_STMT_IF))
    return stmt;
  const TwExpr *const *sides = stmt->branch.test->args.at;
  return tw_if(arena, stmt->origin,
               tw_binary(arena, TW_OP_LT, tw_offset(arena, sides[0], 1), sides[1]), stmt->body,
               NULL);
}

/* Each mutant is refuted, at sizes at which it does go wrong. */
static void test_mutants(void) {
  static const TwRewriter MUTATIONS[] = {
      {.after_expr = lose_a_buffer},      {.after_expr = fill_the_slot_in_use},
      {.after_stmt = drop_prologue},      {.after_stmt = shorten_prologue},
      {.after_stmt = stop_filling_early},
  };
  g_autoptr(TwSchedule) schedule = make(PRODUCT, CACHES "pipeline C.ko depth=3");
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  for (size_t i = 0; i < G_N_ELEMENTS(MUTATIONS); i++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    TwRewriter mutation = MUTATIONS[i];
    mutation.data = mutation.arena = arena;
    const TwFunc *mutant = tw_func_with_body(arena, nest, tw_stmt_rewrite(nest->body, &mutation));
    g_autoptr(TwProof) proof = tw_prove(mutant, (TwBindings){0}, NULL, NULL);
    g_assert_cmpint(proof->outcome, ==, TW_PROOF_REFUTED);
    g_assert_nonnull(tw_test_execute(mutant, proof->counterexample.sizes));
  }
}

static void add_test(const char *group, const char *name, const void *row, GTestDataFunc run) {
  g_autofree char *path = g_strdup_printf("/pipelines/%s/%s", group, name);
  g_test_add_data_func(path, row, run);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(ACCEPTED); i++)
    add_test("accepted", ACCEPTED[i].name, &ACCEPTED[i], test_accepted);
  for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++)
    add_test("refused", REFUSED[i].name, &REFUSED[i], test_refused);
  g_test_add_func("/pipelines/prologue-precedes-clearing", test_prologue_precedes_clearing);
  g_test_add_func("/pipelines/unpipelined", test_unpipelined);
  g_test_add_func("/pipelines/mutants", test_mutants);
  return g_test_run();
}
