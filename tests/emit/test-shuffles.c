/* Strided, repeated and transposed accesses: that they move whole vectors, and the right ones. Each
 * tensor ends at the last element that is read, so the guard pages catch a load that is too wide.
 */
#include "core/ir/walk.h"
#include "core/passes/backend/vector-access.h"
#include "core/passes/pipeline.h"
#include "tests/emit/support.h"

#include <string.h>

/* In these, `$` is the stage, and its loop x is split into xo and xi. */
#define ALONG "vectorize $.xi"
#define BESIDE "reorder $ xo c xi\nvectorize $.xi"
#define UNROLLED BESIDE "\nunroll $.c"

typedef struct {
  const char *definition;
  const char *steps;
} Access;

static const Access accesses[] = {
    {"[x < n] = S2[2 * x]", ALONG},
    {"[x < n] = S3[3 * x]", ALONG},
    {"[x < n] = S4[4 * (n - 1 - x)]", ALONG},
    {"[x < n - 1] = select(S2[2 * x] > S2[2 * x + 1], S2[2 * x + 2], P4[x, 1])", ALONG},
    {"[x < 2 * n - 1] = select(x % 2 == 0, V[(x + 1) / 2], V[x / 2])", ALONG},
    {"[x < n] = V[(x + 2 * n) / 3]", ALONG},
    {"[x < n] = select(x / 2 % 3 == 1, V[x / 4], T[x % 2])", ALONG},
    {"[x < n] = V[n - 1 - x]", ALONG},
    {"[x < n] = i16(P4[x, 0]) - i16(P4[x, 3])", ALONG},
    {"[x < n] = f32(P4[x, 1]) - f32(P4[x, 3])", ALONG},
    {"[x < n / 2] = select(P3[2 * x, 0] > P3[2 * x, 1], P3[2 * x, 2], P3[2 * x + 1, 0])", ALONG},
    {"[x < n / 2] = i16(P3[2 * x, 0]) * i16(P3[2 * x, 1]) - i16(P3[2 * x + 1, 1]) * i16(P3[2 * x + "
     "1, 2])",
     ALONG},
    {"[x < n, c < 4] = select(c < 3, P3[x, c], V[x])", "fuse $.xi $.c -> f\nvectorize $.f"},
    {"[x < n, c < 2] = Q[c, x]", UNROLLED},
    {"[x < n, c < 3] = P3[x, 2 - c]", UNROLLED},
    {"[x < n, c < 4] = Q[c, x]", BESIDE},
    {"[x < n, c < 6] = Q[c, x]", UNROLLED},
    {"[x < n, c < 4] = Q[c, x]", "fuse $.xi $.c -> f\nvectorize $.f"},
    {"[c < 7, x < n] = P7[x, c]", UNROLLED},
    {"[c < m, x < n] = R[x, c]", BESIDE},
    {"[x < n, c < m] = U[c, x]", BESIDE},
};

static char *write_kernel(const char *type, int lanes) {
  GString *text = g_string_new("kernel k(V: @[n], S2: @[2 * n - 1], S3: @[3 * n - 2], "
                               "S4: @[4 * n - 3], T: @[2], P3: @[n, 3], P4: @[n, 4], P7: @[n, 7], "
                               "Q: @[6, n], R: @[n, m], U: @[m, n]) -> O0");
  g_string_replace(text, "@", type, 0);
  for (size_t i = 1; i < G_N_ELEMENTS(accesses); i++)
    g_string_append_printf(text, ", O%zu", i);
  g_string_append_printf(text, " {\nsample n = %d, m = 19\n", 2 * lanes);
  for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++)
    g_string_append_printf(text, "O%zu%s\n", i, accesses[i].definition);
  g_string_append(text, "}\nschedule k {\n");
  for (size_t i = 0; i < G_N_ELEMENTS(accesses); i++) {
    g_autofree char *stage = g_strdup_printf("O%zu", i);
    g_string_append_printf(text, "split $.x %d -> xo xi\n%s\n", lanes, accesses[i].steps);
    g_string_replace(text, "$", stage, 0);
  }
  return g_string_free(g_string_append(text, "}\n"), FALSE);
}

static TwFunc *lower(const TwSchedule *schedule, const char *target) {
  TwPassConfig config = TW_PASS_CONFIG_INIT;
  config.target = target;
  TwFunc *func = tw_pipeline_lower(schedule, &config, NULL);
  g_assert_nonnull(func);
  return func;
}

typedef struct {
  const char *type;
  int lanes;
  const char *target;
  const char *compiler;
} Setting;

/* One for each kind of network. AVX-512 runs where the processor has it, or through SIMDe. */
static const Setting settings[] = {
    {"u8", 32, "avx2", "gcc"},    {"f32", 8, "avx2", "clang"},    {"bool", 8, "avx2", "gcc"},
    {"u8", 16, "generic", "gcc"}, {"f64", 2, "generic", "clang"}, {"i16", 32, "avx512", "clang"},
};

static void test_values(const void *data) {
  const Setting *setting = data;
  g_autofree char *text = write_kernel(setting->type, setting->lanes);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwFunc) func = lower(schedule, setting->target);
  bool lacks_shuffles = g_str_equal(setting->target, "generic") && g_str_equal(setting->type, "u8");
  g_assert_cmpint(func->notes.count > 0, ==, lacks_shuffles);
  for (int i = 0; i < func->notes.count; i++)
    g_assert_nonnull(strstr(func->notes.at[i], "has no shuffle"));
  TwRunOptions options = tw_strict_options(setting->compiler, setting->target);
  tw_assert_check_passes(schedule, &options, &(TwCheckRequest){.only_sizes = true, .effort = 0.05});
}

typedef struct {
  const char *name;
  const char *kernel; /* from its parameters on; it reads A and writes B, in one tile */
  const char *steps;
  int loads; /* of whole vectors, on neon */
  int stores;
} Count;

static const Count counts[] = {
    {"channels-share-loads", "(A: u8[16, 4]) -> B {\nB[x < 16] = A[x, 0] + A[x, 1] * A[x, 2]",
     "vectorize B.x", 4, 1},
    {"two-pixels-share-loads", "(A: u8[16, 6]) -> B {\nB[x < 16] = A[x, 0] + A[x, 3] * A[x, 5]",
     "vectorize B.x", 6, 1},
    {"channels-in-the-order-of-a-table", "(A: u8[16, 4]) -> B {\nB[x < 16, c < 4] = A[x, order[c]]",
     "reorder B c x\nunroll B.c\nvectorize B.x", 4, 4},
    {"flat-siblings-share-loads", "(A: f32[9]) -> B {\nB[x < 4] = A[2 * x + 1] - A[2 * x + 2]",
     "vectorize B.x", 2, 1},
    {"phases-are-summed-in-registers",
     "(A: f32[8]) -> B {\nB[x < 8] = sum(r < 3, A[x / 2 + r] * f32(x % 2 + r))",
     "split B.x 2 -> pair phase\nreorder B phase r pair\nunroll B.phase\nunroll B.r\n"
     "vectorize B.pair",
     3, 2},
    {"channels-are-summed-across-a-loop",
     "(A: f32[n, 3, 4]) -> B {\nB[x < 4, c < 3] = sum(r < n, A[r, c, x])",
     "reorder B r c x\nunroll B.c\nvectorize B.x", 3, 3},
    {"rows-are-transposed", "(A: f32[4, 100]) -> B {\nB[k < 8, i < 4] = A[i, k]", "vectorize B.i",
     8, 8},
    {"fused-rows-are-interleaved", "(A: i16[2, 8]) -> B {\nB[x < 8, r < 2] = A[r, x]",
     "fuse B.x B.r -> f\nvectorize B.f", 2, 2},
    {"reversed", "(A: i16[8]) -> B {\nB[x < 8] = A[7 - x]", "vectorize B.x", 1, 1},
};

typedef struct {
  int loads;
  int stores;
} Tally;

static bool count_load(const TwExpr *expr, void *data) {
  if (expr->op == TW_OP_LOAD && expr->tensor->kind != TW_TENSOR_SCRATCH) {
    g_assert_true(tw_is_dense(expr->args.at[0]));
    ((Tally *)data)->loads++;
  }
  return true;
}

static bool count_store(const TwStmt *stmt, void *data) {
  if (stmt->kind == TW_STMT_STORE && stmt->store.buffer->kind == TW_TENSOR_OUTPUT) {
    g_assert_true(tw_is_dense(stmt->store.indices.at[0]));
    ((Tally *)data)->stores++;
  }
  return true;
}

static void test_note_ignores_borders(void) {
  g_autoptr(TwCode) code = tw_code_from_text(
      "kernel k(A: f32[n]) -> B {\n"
      "B[x < n + 1, c < 2] = sum(r < 2, select(r <= x < n + r, A[x - r], 0) * f32(c))\n}\n"
      "schedule k {\nsplit B.x 8 -> xo xi\nreorder B xo c r xi\nunroll B.c\nunroll B.r\n"
      "vectorize B.xi\n}",
      "avx2");
  g_assert_cmpint(code->exports.at[0].func->notes.count, ==, 0);
}

typedef struct {
  const char *name;
  const char *definition; /* of B */
  const char *steps;      /* after which its loop x is split and vectorized */
  const char *target;
  const char *cause; /* in its only note, or NULL */
} Noted;

static const Noted noted_cases[] = {
    {"half-is-transposed", "[y < n, x < n] = select(x <= y, A[y, x], A[x, y])", "", "avx2",
     "different rows"},
    {"half-is-looked-up", "[x < 2 * n] = select(x < n, A[0, x], T[i32(A[1, x - n])])", "", "avx2",
     "from data"},
    {"both-halves-of-one-table", "[x < 256] = select(x < 128, T[x], T[i32(T[x])])", "", "avx2",
     "from data"},
    {"clamp-beside-a-plain-load", "[x < n] = A[0, x] + A[0, clamp(i64(i32(x) - 1), 0, n - 1)]", "",
     "avx2", "equal steps"},
    {"bytes-in-threes", "[x < n] = A[0, x / 3]", "", "generic", "no shuffle"},
    {"bytes-in-threes-with-lookups", "[x < n] = A[0, x / 3]", "", "neon", NULL},
    {"four-bytes", "[x < n / 3] = f32(A[0, 3 * x])", "", "generic", "no shuffle"},
    {"all-axes-fused", "[y < n, z < n, c < 3] = A[y, z]", "fuse B.y B.z -> f\nfuse B.f B.c -> x",
     "avx2", NULL},
};

static void test_note(const void *data) {
  const Noted *noted = data;
  g_autofree char *text =
      g_strdup_printf("kernel k(A: u8[n, n], T: u8[256]) -> B {\nassume n >= 2\nB%s\n}\n"
                      "schedule k {\n%s\nsplit B.x 32 -> xo xi\nvectorize B.xi\n}\n",
                      noted->definition, noted->steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwFunc) func = lower(schedule, noted->target);
  g_assert_cmpint(func->notes.count, ==, noted->cause != NULL);
  if (noted->cause)
    g_assert_nonnull(strstr(func->notes.at[0], noted->cause));
}

static void test_count(const void *data) {
  const Count *count = data;
  g_autofree char *text =
      g_strdup_printf("const order: i32[4] = [2, 1, 0, 3]\nkernel k%s\n}\nschedule k {\n%s\n}\n",
                      count->kernel, count->steps);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwFunc) func = lower(schedule, "neon");
  Tally tally = {0};
  tw_stmt_visit(func->body, &(TwVisitor){count_store, .enter_expr = count_load, .data = &tally});
  g_assert_cmpint(tally.loads, ==, count->loads);
  g_assert_cmpint(tally.stores, ==, count->stores);
}

/* Another thread may own the elements between the lanes. */
static void test_lone_store_is_not_widened(void) {
  g_autoptr(TwCode) code =
      tw_code_from_text("kernel k(A: f32[2, 8]) -> B {\nB[x < 8, c < 2] = A[c, x]\n}\n"
                        "schedule k {\nreorder B c x\nparallel B.c\nvectorize B.x\n}",
                        "avx2");
  tw_assert_matches(code->source, "B\\[.*\\] = lanes\\[", 8);
  TwStrings notes = code->exports.at[0].func->notes;
  g_assert_cmpint(notes.count, ==, 1);
  g_assert_nonnull(strstr(notes.at[0], "B lane by lane, because the lanes are 2 elements apart"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
    g_autofree char *path =
        g_strdup_printf("/emit/shuffles/%s-on-%s", settings[i].type, settings[i].target);
    g_test_add_data_func(path, &settings[i], test_values);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
    g_autofree char *path = g_strconcat("/emit/shuffles/", counts[i].name, NULL);
    g_test_add_data_func(path, &counts[i], test_count);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(noted_cases); i++) {
    g_autofree char *path = g_strconcat("/emit/shuffles/notes/", noted_cases[i].name, NULL);
    g_test_add_data_func(path, &noted_cases[i], test_note);
  }
  g_test_add_func("/emit/shuffles/lone-store-is-not-widened", test_lone_store_is_not_widened);
  g_test_add_func("/emit/shuffles/note-ignores-borders", test_note_ignores_borders);
  return g_test_run();
}
