/* Where setups are placed, and how often they run. The calls of this unit go by its registers, so a
 * setup that is missing gives a wrong result, and its clock counts the setups. */
#include "codegen/runner/bench.h"
#include "codegen/runner/check.h"
#include "core/device/synchronize.h"
#include "core/ir/walk.h"
#include "core/schedule/proving.h"
#include "core/schedule/queues.h"
#include "tests/support/support.h"

#define C(text) "\"\"\"" text "\"\"\"\n"
#define FETCH(name, value)                                                                         \
  "intrinsic " name "(s: i32[n, m]) -> d {\n assume n <= 4, m <= 4\n d[i < n, j < m] = s[i, j]\n"  \
  " impl unit {\n setup pitch(" value                                                              \
  ") " C("pitch = s_stride0; setups++;") " body " C("for (int i = 0; i < n * m; i++) d[i / m * "   \
                                                    "d_stride0 + i % m] = s[i / m * pitch + i % "  \
                                                    "m];") " }\n}\n"

/* clang-format off */
static const char UNIT[] =
  "target unit {\n prelude "
  C("static int64_t setups, pitch, width; static float gain; static const float *row;")
  " clock " C("return (uint64_t)setups;") "}\n"
  FETCH("fetch", "4 * s_stride0")
  FETCH("fetch_too", "s_stride0 + s_stride0 * 3")
  "intrinsic triple(a: i32[n]) -> b {\n assume n <= 4\n b[i < n] = 3 * a[i]\n"
  " impl unit {\n setup width(n) " C("width = n; setups++; if (n < 1 || n > 4) __builtin_trap();")
  " body " C("for (int i = 0; i < width; i++) b[i] = (int32_t)(3u * (uint32_t)a[i]);") " }\n}\n"
  "intrinsic scale(a: f32[n], g: f32) -> b {\n b[i < n] = g * a[i]\n"
  " impl unit {\n setup gain(g) " C("gain = g; setups++;")
  " body " C("for (int i = 0; i < n; i++) b[i] = gain * a[i];") " }\n}\n"
  "intrinsic add(a: f32[n], c: f32[n]) -> b {\n b[i < n] = a[i] + c[i]\n"
  " impl unit {\n setup row(c) " C("row = c; setups++;")
  " body " C("for (int i = 0; i < n; i++) b[i] = a[i] + row[i];") " }\n}\n";
/* clang-format on */

#define PRODUCT(samples)                                                                           \
  "kernel k(A: i32[M, K], B: i32[K, N]) -> C {\n sample " samples "\n"                             \
  " C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j])\n}\n"
#define TILES "tile C.i C.j 4 4 -> io jo ii ji\nsplit C.k 4 -> ko ki\nreorder C io jo ko ii ji ki\n"
#define CACHES                                                                                     \
  TILES "cache_read A at C.ko -> As\ncache_read B at C.ko -> Bs\ntensorize As.d0 with fetch\n"
#define BOTH CACHES "tensorize Bs.d0 with fetch_too\n"
/* Copies with the strides K, and then K and N in each iteration of a loop. */
#define TURNS(rest)                                                                                \
  "kernel k(A: i32[4, K], B: i32[4, N], M: size) -> Z {\n sample M = 3, K = 3, N = 2\n"            \
  " assume 1 <= K, K <= 4, 1 <= N, N <= 4\n F[i < 4, j < K] = A[i, j]\n"                           \
  " P[i < 4, j < K] = A[i, j]\n Q[i < 4, j < N] = B[i, j]\n" rest "\n}\n"
#define TURN_STEPS                                                                                 \
  "compute_at P C.t\ncompute_at Q C.t\ntensorize F.i with fetch\ntensorize P.i with fetch\n"       \
  "tensorize Q.i with fetch\n"
#define GRID(parameters, lines)                                                                    \
  "kernel k(x: f32[n, m], " parameters ") -> y {\n sample n = 3, m = 8\n" lines "\n}\n"
#define ROWS "split y.j 4 -> jo ji\n"

typedef struct {
  const char *name;
  const char *kernel;
  const char *steps;
  const char *places; /* of the setups: the innermost loop around each */
  int runs;           /* at the samples, or -1 if data decides */
} Case;

static const Case CASES[] = {
    {"leaves-all-loops", PRODUCT("M = 8, K = 9, N = 8"), CACHES, "root", 1},
    {"prologue-shares-it", PRODUCT("M = 8, K = 9, N = 8"), CACHES "pipeline C.ko depth=3", "root",
     1},
    {"equal-by-value",
     "kernel k(A: i32[M, K], B: i32[K, K]) -> C {\n sample M = 8, K = 9\n"
     " C[i < M, j < K] = sum(k < K, A[i, k] * B[k, j])\n}\n",
     BOTH, "root", 1},
    {"take-turns", PRODUCT("M = 4, K = 8, N = 5"), BOTH, "ko ko", 8},
    {"equal-by-chance", PRODUCT("M = 4, K = 8, N = 8"), BOTH, "ko ko", 1},
    {"each-before-its-own-loop", PRODUCT("M = 8, K = 8, N = 5"),
     TILES "cache_read A at C.io -> As\nsplit As.d1 4 -> a b\nreorder As a d0 b\n"
           "tensorize As.d0 with fetch\ncache_read B at C.ko -> Bs\ntensorize Bs.d0 with fetch",
     "io io", 4},
    {"known-at-the-head",
     TURNS(" R[i < 4, j < K] = A[i, j]\n C[t < M] = sum(j < K, k < N, F[1, j] + P[1, j] + Q[1, k] "
           "+ R[1, j])\n Z[t < M] = C[t]"),
     TURN_STEPS "compute_at R C.t\ntensorize R.i with fetch", "root t t", 7},
    {"loop-may-be-empty",
     TURNS(" C[t < M] = sum(j < K, k < N, F[1, j] + P[1, j] + Q[1, k])\n R[i < 4, j < N] = B[i, "
           "j]\n Z[i < 4, j < N] = R[i, j] + sum(t < M, C[t])"),
     TURN_STEPS "tensorize R.i with fetch", "root t t root", 6},
    {"short-last-tile", "kernel k(x: i32[n]) -> y {\n sample n = 18\n y[i < n] = 3 * x[i]\n}\n",
     "split y.i 4 -> o t\ntensorize y.t with triple", "o", 2},
    {"stays-where-its-size-is-allowed",
     "kernel k(x: i32[n, m]) -> y {\n sample n = 5, m = 6\n y[i < n, j < m] = 3 * x[i, j]\n}\n",
     "split y.j 4 -> jo ji\nreorder y jo i ji\ntensorize y.ji with triple", "jo", 2},
    {"scalar", GRID("g: f32", " y[i < n, j < m] = g * x[i, j]"), ROWS "tensorize y.ji with scale",
     "root", 1},
    {"load-stays-in-a-loop-that-may-be-empty",
     GRID("g: f32[n]", " y[i < n, j < m] = g[i] * x[i, j]"), ROWS "tensorize y.ji with scale", "jo",
     -1},
    {"load-leaves-a-loop-that-runs",
     GRID("g: f32[n]", " assume m > 0\n y[i < n, j < m] = g[i] * x[i, j]"),
     ROWS "tensorize y.ji with scale", "i", -1},
    {"load-follows-its-write",
     GRID("g: f32[n]",
          " assume n > 0, m > 0\n h[i < n] = 2 * g[i]\n y[i < n, j < m] = h[i] * x[i, j]"),
     ROWS "compute_at h y.i\nstore_at h root\ntensorize y.ji with scale", "i", -1},
    {"address", GRID("c: f32[m]", " y[i < n, j < m] = x[i, j] + c[j]"),
     ROWS "reorder y jo i ji\ntensorize y.ji with add c=c", "i", 2},
    {"in-a-vector-loop", GRID("g: f32[n]", " y[i < n, j < m] = g[i] * x[i, j]"),
     "split y.i 4 -> io ii\nvectorize y.ii\ntensorize y.j with scale", "ii", -1},
};

static TwSchedule *make(const char *kernel, const char *steps) {
  g_autofree char *text = g_strdup_printf("%s%sschedule k {\n%s\n}\n", UNIT, kernel, steps);
  return tw_test_schedule(text);
}

static const TwFunc *synchronize(TwArena *arena, const TwSchedule *schedule, GError **error) {
  TwTarget target = tw_target_find("unit");
  return tw_synchronize(arena, tw_schedule_get_func(schedule), &target, error);
}

static void list_places(const TwStmt *stmt, const char *loop, GString *places) {
  if (!stmt)
    return;
  if (stmt->kind == TW_STMT_SETUP)
    g_string_append_printf(places, "%s%s", places->len ? " " : "", loop);
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    list_places(stmt->block.at[i], loop, places);
  list_places(stmt->body, stmt->kind == TW_STMT_FOR ? stmt->origin.loop : loop, places);
  if (stmt->kind == TW_STMT_IF)
    list_places(stmt->branch.otherwise, loop, places);
}

static void test_case(const void *data) {
  const Case *row = data;
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = make(row->kernel, row->steps);
  const TwFunc *func = synchronize(arena, schedule, &error);
  tw_test_assert_no_error(error);
  g_autoptr(GString) places = g_string_new(NULL);
  list_places(func->body, "root", places);
  g_assert_cmpstr(places->str, ==, row->places);
  TwStrings targets = {.at = (const char *[]){"unit"}, .count = 1};
  g_autoptr(TwProof) proof = tw_prove_schedule(schedule, targets, (TwBindings){0}, NULL, NULL);
  if (proof->outcome != TW_PROOF_ALL_SIZES)
    g_test_fail_printf("%s", proof->summary);

  TwRunOptions options = TW_RUN_OPTIONS_INIT;
  options.passes.target = "unit";
  options.flags = "-O0 -Wall -Wextra -Werror";
  TwCheckRequest request = {.skip_intrinsics = true, .effort = 0.1};
  g_autoptr(TwCheck) check = tw_check(schedule, &options, &request, NULL, &error);
  tw_test_assert_no_error(error);
  if (!check->passed)
    g_test_fail_printf("%s", check->summary);
  if (row->runs < 0)
    return;
  TwTiming timing;
  tw_bench(schedule, &options, &(TwBenchRequest){0}, NULL, &timing, &error);
  tw_test_assert_no_error(error);
  g_assert_cmpint(timing.ticks, ==, row->runs);
}

static void test_threads(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = make(PRODUCT("M = 4, K = 4, N = 4"), CACHES "parallel C.io");
  g_assert_null(synchronize(arena, schedule, &error));
  tw_test_assert_error(error, 0, "fetch pitch parallel C.io serial");
  g_clear_error(&error);
  TwTarget target = tw_target_find("unit");
  g_assert_false(tw_schedule_check_queues(schedule, &target, &error));
  tw_test_assert_error(error, 0, "fetch pitch parallel C.io serial");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autofree char *path = g_strdup_printf("/setups/%s", CASES[i].name);
    g_test_add_data_func(path, &CASES[i], test_case);
  }
  g_test_add_func("/setups/threads", test_threads);
  return g_test_run();
}
