/* Where waits stand, and that kernels with them are right on an engine that punishes a late one. */
#include "codegen/runner/check.h"
#include "core/device/synchronize.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/passes/pipeline.h"
#include "tests/intrinsics/helpers.h"

#define PRODUCT_WITH(line)                                                                         \
  "kernel k(A: i32[M, K], B: i32[K, N]) -> C {\n  sample M = 21, K = 43, N = 19\n" line            \
  "  C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n}\n"
#define PRODUCT PRODUCT_WITH("")
#define SHORT_PRODUCT PRODUCT_WITH("  assume K <= 64\n")
#define TILES "tile C.i C.j 8 8 -> io jo ii ji\nsplit C.k 8 -> ko ki\nreorder C io jo ko ii ji ki\n"
#define GET(tensor, loop, scope)                                                                   \
  "cache_read " tensor " at " loop " -> " tensor "s scope=" scope "\n"                             \
  "tensorize " tensor "s.d0 with get\n"
#define LOADS(scope) GET("A", "C.ko", scope) GET("B", "C.ko", scope)
#define STORE(scope) "cache_write C at C.jo -> Ca scope=" scope "\ntensorize Ca.i with put\n"
#define PANEL(scope, width)                                                                        \
  "cache_read A at C.io -> As scope=" scope "\nsplit As.d1 " width " -> t c\n"                     \
  "reorder As t d0 c\ntensorize As.d0 with get\n"
#define PIECES(intrinsic)                                                                          \
  "cache_read A at root -> As scope=near\nsplit As.d0 8 -> t c\ntensorize As.c with " intrinsic "\n"
#define MULTIPLY "tensorize C.ii with multiply\n"

typedef struct {
  const char *name;
  const char *kernel;
  const char *steps;
  const char *outline; /* of the calls and waits, with the loops around them; NULL for any */
  bool is_for_passes;  /* it runs at every level */
} WaitCase;

static const WaitCase cases[] = {
    {"one-wait-for-two-loads", PRODUCT, TILES LOADS("near") MULTIPLY,
     .outline = "io{ jo{ init ko{ get get wait:inward multiply } } }"},
    {"loads-stay-ahead", PRODUCT, TILES LOADS("near") MULTIPLY "pipeline C.ko depth=3",
     .outline = "io{ jo{ ko{ get[ko] get[ko] } init ko{ get[(ko + 2) % 3] get[(ko + 2) % 3] "
                "wait:inward[ko % 3] multiply } } }"},
    {"store-runs-on", PRODUCT, TILES LOADS("near") STORE("near") MULTIPLY "pipeline C.ko",
     .outline = "io{ jo{ ko{ get[ko] get[ko] } wait:outward init ko{ get[(ko + 1) % 2] get[(ko + "
                "1) % 2] wait:inward[ko % 2] multiply } put } } wait:outward"},
    {"store-from-the-stack", PRODUCT, TILES STORE("global") MULTIPLY,
     .outline = "io{ jo{ init ko{ multiply } put wait:outward } }"},
    {"stores-of-fused-tiles", PRODUCT,
     TILES "fuse C.io C.jo -> t\ncache_write C at C.t -> Ca scope=near\n"
           "tensorize Ca.i with put",
     .outline = "t{ wait:outward put } wait:outward"},
    {"panel-by-tiles", SHORT_PRODUCT, TILES PANEL("near", "8") MULTIPLY,
     .outline =
         "io{ t{ wait:inward[t] get[t] } jo{ init ko{ wait:inward[ko] multiply } } } wait:inward"},
    {"panel-of-any-length", PRODUCT, TILES PANEL("global", "4") MULTIPLY,
     .outline =
         "io{ t{ get[t / 2 % 32] } jo{ init ko{ wait:inward[ko % 32] multiply } } wait:inward }"},
    {"panel-implied", SHORT_PRODUCT, TILES PANEL("global", "8") GET("B", "C.ko", "near") MULTIPLY,
     .outline = "io{ t{ get } jo{ init ko{ get wait:inward multiply } } wait:inward }"},
    {"ring-of-rows", PRODUCT,
     TILES "cache_read A at C.ko -> As\ntensorize As.d1 with get_row\npipeline C.ko\n" MULTIPLY,
     .outline = "io{ jo{ ko{ d0{ get_row[ko] } } init ko{ d0{ get_row[(ko + 1) % 2] } "
                "wait:inward[ko % 2] multiply } } }"},
    {"updates-wait-for-each-other", PRODUCT,
     TILES STORE("near") "tensorize C.ii with multiply_later",
     .outline = "io{ jo{ wait:outward init ko{ wait:outward multiply_later } wait:outward put } } "
                "wait:outward"},
    {"serial-updates-do-not", PRODUCT,
     TILES LOADS("near") STORE("near") "tensorize C.ii with multiply_in_order\npipeline C.ko",
     .outline = "io{ jo{ ko{ get[ko] get[ko] } wait:outward init ko{ wait:ordered[(ko + 1) % 2] "
                "get[(ko + 1) % 2] get[(ko + 1) % 2] wait:inward[ko % 2] multiply_in_order[ko % 2] "
                "} wait:ordered put } } wait:outward"},
    {"reload-of-a-stored-tile", PRODUCT,
     TILES "reorder C ko io jo\n" STORE("near") "reload Ca with get\n" MULTIPLY,
     .outline = "ko{ io{ jo{ wait:outward init wait:outward get wait:inward multiply put } } } "
                "wait:outward"},
    {"shared-addresses",
     "kernel k(A: i32[M, N], D: i32[M, N], E: i32[M, N]) -> B, C {\n  sample M = 20, N = 30\n"
     "  B[i < M, j < N] = A[i, j] * 2\n  C[i < M, j < N] = D[i, j] * E[i, j]\n}\n",
     "tile B.i B.j 8 8 -> io jo ii ji\ncache_write B at B.jo -> Bw scope=tight\n"
     "tensorize Bw.i with put\ntile C.i C.j 8 8 -> io jo ii ji\n" GET("D", "C.jo", "tight")
         GET("E", "C.jo", "tight"),
     .outline = "io{ jo{ wait:outward put } } io{ jo{ get wait:outward get wait:inward } }"},
    {"single-elements", "kernel k(A: i32[N]) -> B {\n  B[i < N] = A[i] * 3\n}\n",
     "replace_load A with get_one\nreplace_store B with put_one",
     .outline = "i{ get_one wait:inward put_one wait:outward }"},
    {"in-place", "kernel k(x: i32[N]) -> y in x {\n  sample N = 70\n  y[i < N] = x[i] * 3\n}\n",
     "split y.i 8 -> io ii\ncache_read x at y.io -> xs scope=near\ntensorize xs.d0 with get_row\n"
     "cache_write y at y.io -> ys scope=near\ntensorize ys.i with put_row\npipeline y.io",
     .outline = "io{ get_row[io] } io{ get_row[(io + 1) % 2] wait:inward[io % 2] wait:outward "
                "put_row } wait:outward"},
    {"scalar-that-loads",
     "kernel k(A: i32[M]) -> B {\n  sample M = 20\n  assume M <= 64\n  B[i < M, j < 9] = A[i]\n}\n",
     PIECES("get_row_in_order") "tensorize B.j with spread",
     .outline = "t{ get_row_in_order[t] } i{ wait:ordered[i / 8] spread } wait:ordered"},
    {"index-that-loads",
     "kernel k(A: i32[M], T: i32[5, 9]) -> B {\n  sample M = 20\n  assume M <= 64\n"
     "  B[i < M, j < 9] = T[clamp(A[i], 0, 4), j]\n}\n",
     PIECES("get_row") "tensorize B.j with put_row",
     .outline = "t{ get_row[t] } i{ wait:inward[i / 8] put_row } wait:outward"},
    {"full-queue", "kernel k(A: i32[M, N]) -> B {\n  B[i < M, j < N] = A[i, j]\n}\n",
     "tensorize B.j with put_row_narrowly", .outline = "i{ put_row_narrowly } wait:narrow"},
    {"short-tiles-as-loops", "kernel k(A: i32[N]) -> B {\n  B[i < N] = A[i] * 3\n}\n",
     "split B.i 8 -> io ii\ncache_read A at B.io -> As\ntensorize As.d0 with get_eight\n"
     "pipeline B.io",
     .outline = "io{ get_eight[io] } io{ get_eight[(io + 1) % 2] wait:inward[io % 2] }"},
    {"before-threads", PRODUCT,
     TILES "cache_read B at root -> Bs\ntensorize Bs.d1 with get_row\nparallel C.io",
     .outline = "d0{ get_row } wait:inward"},
    {"vectors-across-tiles",
     "kernel k(A: i32[N + 2]) -> B {\n  sample N = 70\n  assume N <= 200\n"
     "  B[i < N] = A[i] + A[i + 1] * A[i + 2]\n}\n",
     "split B.i 8 -> io ii\nvectorize B.ii\n" PIECES("get_row"),
     .outline =
         "t{ get_row[t] } io{ back{ wait:inward[min(8 * io + 9, N + 1) / 8 - back] } } wait:inward",
     true},
    {"register-tile", PRODUCT,
     TILES LOADS("global") STORE("near") "reorder C ki ii ji\nunroll C.ii\nvectorize C.ji\n"
                                         "pipeline C.ko",
     .outline = "io{ jo{ ko{ get[ko] get[ko] } wait:outward ko{ get[(ko + 1) % 2] get[(ko + 1) % "
                "2] wait:inward[ko % 2] } put } } wait:outward",
     true},
    {"accumulators-around-a-wait", PRODUCT,
     "tile C.i C.j 2 8 -> io jo ii ji\nreorder C jo io k ii ji\nunroll C.ii\nvectorize C.ji\n"
     "cache_read B at C.jo -> Bs\ntensorize Bs.d1 with get_row\nfill C with spread",
     .outline = "jo{ d0{ get_row[d0 % 32] } io{ ii{ spread[32 * (io % 32) + jo % 32] } "
                "wait:ordered[32 * (io % 32) + jo % 32] k{ wait:inward[k % 32] } } wait:inward }",
     true},
    {"strided-vectors",
     "kernel k(A: i32[2 * N]) -> B {\n  sample N = 70\n  assume N <= 200\n"
     "  B[i < N, c < 2] = A[2 * i + 1 - c]\n}\n",
     "split B.i 8 -> io ii\nreorder B io c ii\nunroll B.c\nvectorize B.ii\n" PIECES("get_row"),
     .is_for_passes = true},
    {"unchanged-elements",
     "kernel k(A: i32[N], count: u8, x: i32[N]) -> y in x {\n  sample N = 300\n  assume N <= 512\n"
     "  y[i < N] = select(i < i64(count), A[i], x[i])\n}\n",
     PIECES("get_row"), .outline = "t{ get_row[t] } i{ wait:inward[i / 8] }", true},
    {"unread-producer",
     "kernel k(A: i32[16 * N], F: i32[N]) -> B {\n  sample N = 30\n  assume N <= 32\n"
     "  T[i < N] = sum(j < 16, A[16 * i + j])\n  B[i < N] = select(F[i] > 0, T[i], 0)\n}\n",
     "compute_at T B.i\n" PIECES("get_row"), .is_for_passes = true},
};

static TwSchedule *schedule_on_engine(const char *kernel, const char *steps) {
  g_autofree char *path = tw_test_path("tests/queues/engine.tw");
  g_autofree char *text =
      g_strdup_printf("import \"%s\"\n%sschedule k {\n%s\n}\n", path, kernel, steps);
  return tw_test_schedule(text);
}

static bool has_event(const TwStmt *stmt) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return tw_stmt_list(arena, stmt, TW_STMT_CALL).count +
             tw_stmt_list(arena, stmt, TW_STMT_WAIT).count >
         0;
}

static void append_ticket(GString *out, TwTicket ticket) {
  g_autofree char *slot = ticket.tickets ? tw_expr_to_text(ticket.slot) : NULL;
  if (slot)
    g_string_append_printf(out, "[%s]", slot);
}

static bool enter_outline(const TwStmt *stmt, void *out) {
  if (stmt->kind == TW_STMT_FOR && has_event(stmt))
    g_string_append_printf(out, " %s{", stmt->loop.var->name);
  if (stmt->kind == TW_STMT_WAIT) {
    g_string_append_printf(out, " wait:%s", stmt->wait.impl->queue->name);
    append_ticket(out, stmt->wait.ticket);
  }
  if (stmt->kind != TW_STMT_CALL)
    return has_event(stmt);
  g_string_append_printf(out, " %s",
                         stmt->call.mode == TW_CALL_INIT ? "init"
                                                         : stmt->call.intrinsic->description->name);
  for (int i = 0; i < stmt->call.tickets.count; i++)
    append_ticket(out, stmt->call.tickets.at[i]);
  return false;
}

static void leave_outline(const TwStmt *stmt, void *out) {
  if (stmt->kind == TW_STMT_FOR)
    g_string_append(out, " }");
}

static void assert_outline(const TwSchedule *schedule, const char *expected) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwTarget target = tw_target_find("generic");
  const TwFunc *func = tw_synchronize(arena, tw_schedule_get_func(schedule), &target, NULL);
  g_autoptr(GString) outline = g_string_new(NULL);
  tw_stmt_visit(func->body, &(TwVisitor){enter_outline, leave_outline, .data = outline});
  g_assert_cmpstr(outline->str + 1, ==, expected);
}

static void assert_runs_right(const TwSchedule *schedule, const char *target, int level,
                              const char *flags) {
  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = target;
  options.passes.opt_level = level;
  options.flags = flags;
  g_autoptr(GError) error = NULL;
  g_autoptr(TwCheck) check = tw_check(
      schedule, &options, &(TwCheckRequest){.skip_intrinsics = true, .effort = 0.1}, NULL, &error);
  tw_test_assert_no_error(error);
  if (!check->passed)
    g_error("%s", check->summary);
}

#define STRICT "-Wall -Wextra -Werror"

static void test_case(const void *data) {
  const WaitCase *each = data;
  g_autoptr(TwSchedule) schedule = schedule_on_engine(each->kernel, each->steps);
  if (each->outline)
    assert_outline(schedule, each->outline);
  /* The C compiler takes most of the time, and matters most where the processor computes. */
  assert_runs_right(schedule, NULL, 2, each->is_for_passes ? STRICT : STRICT " -O0");
  for (int level = 0; level < 2 && (each->is_for_passes || g_test_slow()); level++)
    assert_runs_right(schedule, NULL, level, STRICT " -O0");
  if (g_test_slow())
    assert_runs_right(schedule, "c99", 2, STRICT " -pedantic");
}

static void assert_refused(const char *steps, int line, const char *words) {
  g_autoptr(TwSchedule) schedule = schedule_on_engine(PRODUCT, steps);
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_pipeline_lower(schedule, NULL, &error));
  tw_test_assert_error(error, line, words);
}

static void test_concurrent_loops(void) {
  assert_refused(TILES LOADS("global") "parallel C.io\nunroll C.ki", 14,
                 "get inward parallel C.io");
  assert_refused(TILES "parallel C.io\n" LOADS("global"), 12, "get inward parallel C.io");
  assert_refused(TILES "reorder C ki ji\nvectorize C.ji\nreplace_load B with get_one", 12,
                 "get_one inward vectorized C.ji");
}

static void test_selection_needs_waits(void) {
  g_autoptr(TwSchedule) schedule = schedule_on_engine(PRODUCT, TILES LOADS("global"));
  TwPassConfig config = {.added = {.at = (const char *[]){"select_intrinsics"}, .count = 1},
                         .only_added = true};
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_pipeline_lower(schedule, &config, &error));
  tw_test_assert_error(error, 0, "synchronize first");
}

/* With K = 0 the calls are gone, and a wait is left with no call of its queue. */
static void test_specialized(void) {
  g_autoptr(TwSchedule) schedule =
      schedule_on_engine(PRODUCT, TILES PANEL("global", "8") MULTIPLY "pass specialize K=0");
  assert_runs_right(schedule, "c99", 2, STRICT " -pedantic");
}

static void test_other_kernels(void) {
  g_autoptr(TwSchedule) schedule = schedule_on_engine(PRODUCT, TILES MULTIPLY);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwTarget target = tw_target_find("generic");
  const TwFunc *func = tw_schedule_get_func(schedule);
  g_assert_true(tw_synchronize(arena, func, &target, NULL) == func);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  ADD_CASES("/waits/", cases, test_case);
  g_test_add_func("/waits/concurrent-loops", test_concurrent_loops);
  g_test_add_func("/waits/selection-needs-waits", test_selection_needs_waits);
  g_test_add_func("/waits/specialized", test_specialized);
  g_test_add_func("/waits/other-kernels", test_other_kernels);
  return g_test_run();
}
