/* Inits, margins, borders and reloads as calls, and the constants at which an intrinsic fits. */
#include "core/advice/flows.h"
#include "core/device/touches.h"
#include "core/intrinsics/select.h"
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/proof.h"
#include "core/schedule/device.h"
#include "tests/intrinsics/helpers.h"

static char *read_unit(const char *kernel) {
  g_autofree char *path = tw_test_path("tests/intrinsics/unit.tw");
  g_autofree char *unit = NULL;
  g_assert_true(g_file_get_contents(path, &unit, NULL, NULL));
  return g_strconcat(kernel, "\n", unit, NULL);
}

/* Each is proved. Running one takes a compiler, so only some are run unless the test is slow. */
static void test_mappings(void) {
  g_autofree char *path = tw_test_path("tests/intrinsics/mappings.tw");
  g_autoptr(GError) error = NULL;
  g_autoptr(TwProgram) program = tw_program_load(path, &error);
  g_assert_no_error(error);
  for (int i = 0; i < program->scripts.count; i++) {
    const TwScript *script = program->scripts.at[i];
    g_test_message("%s as %s", script->kernel->name, script->name);
    g_autoptr(TwSchedule) schedule =
        tw_test_apply_lines(program, script->kernel, script->steps, &error);
    g_assert_no_error(error);
    tw_schedule_check_touches(schedule, NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpint(tw_schedule_get_nest(schedule)->notes.count, ==, 0);
    if (g_test_slow() || g_str_equal(script->name, "reloaded") ||
        (g_str_equal(script->name, "padded") && g_str_equal(script->kernel->name, "window")))
      assert_right(schedule, "generic");
    else
      assert_proved(schedule);
  }
}

typedef struct {
  const char *name;
  const char *text;
  const char *steps;
  const char
      *shown; /* parts of the nest and its notes, one a line; `!` before one that is absent */
  const char *words; /* of the refusal, if `shown` is NULL */
} Case;

#define PRODUCT                                                                                    \
  "kernel f(A: i32[M, K], B: i32[K, N]) -> C { C[i < M, j < N] = sum(k < K, A[i, k] * B[k, j]) "   \
  "}\n"
#define UNIT(prelude, init)                                                                        \
  "intrinsic unit(a: i32[n, k], b: i32[k, m]) -> c {\n assume n <= 4, m <= 4, k <= 4\n"            \
  " c[i < n, j < m] = sum(r < k, a[i, r] * b[r, j])\n impl generic {\n prelude \"\"\"" prelude     \
  "\"\"\"\n init \"\"\"" init "\"\"\"\n update \"\"\"for (int e = 0; e < n * m * k; e++) "         \
  "c[e / k / m * c_stride0 + e / k % m] += (uint32_t)a[e / k / m * a_stride0 + e % k] * "          \
  "b[e % k * b_stride0 + e / k % m];\"\"\"\n }\n}\n"
#define CLEAR "for (int e = 0; e < n * m; e++) c[e / m * c_stride0 + e % m] = 0;"
#define TILES "tile C.i C.j 4 4 -> io jo ii ji\nsplit C.k 4 -> ko ki\n"
#define CALLED(order) TILES "reorder C " order " ii ji ki\ntensorize C.ii with unit\n"
#define FRAME(value) "kernel f(X: i32[H, W], e: i32) -> P { P[y < H + 2, x < W + 2] = " value " }\n"
#define INSIDE "X[y - 1, x - 1]"
#define FRAMED FRAME("select(1 <= y <= H and 1 <= x <= W, " INSIDE ", 0)")
#define LOADED "fill P with splat\ntile P.y P.x 4 4 -> yo xo yi xi\ntensorize P.yi with move"
#define NO_SELECT "call splat(\ncall move(\n!select\n! when "

static const Case cases[] = {
    {"init/outermost", PRODUCT UNIT("", CLEAR), CALLED("ko io jo"),
     "call unit.init(n=min(4, M - 4 * io), m=min(4, N - 4 * jo), c=&C[4 * io, 4 * jo])\n!= 0",
     NULL},
    {"init/between", PRODUCT UNIT("", CLEAR), CALLED("jo ko io") "parallel C.jo", ".init(\n!= 0",
     NULL},
    {"init/cache", PRODUCT UNIT("", CLEAR), CALLED("io ko jo") "cache_write C at C.jo -> L",
     "if ko == 0\nc=&L[0, 0])\n!] = 0", NULL},
    {"init/names-input", PRODUCT UNIT("", "(void)a_stride0; " CLEAR), CALLED("io jo ko"),
     "!.init(\n] = 0", NULL},
    {"init/macro-names-size",
     PRODUCT UNIT("#define DEPTH k\n#define USE (void)DEPTH", "USE; " CLEAR), CALLED("io jo ko"),
     "!.init(\n] = 0", NULL},
    {"init/other-macro", PRODUCT UNIT("#define DEPTH k", CLEAR), CALLED("io jo ko"), ".init(",
     NULL},
    {"init/names-input-on-device", PRODUCT UNIT("", "(void)k; " CLEAR),
     CALLED("io jo ko") "cache_write C at C.jo -> L scope=sums", "names k", NULL},
    {"init/identity", "kernel f(A: i32[M, K]) -> C { C[i < M] = reduce_max(k < K, A[i, k]) }",
     "reorder C k i\nfill C with splat", "v=-2147483648", NULL},
    {"init/other-identity", "kernel f(A: i32[M, K]) -> C { C[i < M] = reduce_max(k < K, A[i, k]) }",
     "fill C with wipe_row", .words = "wipe_row -2147483648 0"},
    {"border/plain", FRAMED, LOADED, NO_SELECT, NULL},
    {"border/swapped",
     FRAME("select(y < 1 or not (y - 1 < H) or x == 0 or x == W + 1, e, " INSIDE ")"), LOADED,
     NO_SELECT "\nv=e", NULL},
    {"border/nested", FRAME("select(min(x, y) >= 1, select(y > H or x > W, 7, " INSIDE "), -1)"),
     LOADED, NO_SELECT "\nv=7\nv=-1", NULL},
    {"border/triangle", FRAME("select(1 <= x <= y and y <= H and x <= W, " INSIDE ", 0)"),
     "fill P with splat", "call splat(\n!select", NULL},
    {"border/comb", FRAME("select(x % 2 == 1 and 1 <= y <= H and x <= W, " INSIDE ", 0)"),
     "fill P with wipe_row", "call wipe_row(\n!select", NULL},
    {"border/data-inside",
     FRAME("select(1 <= y <= H and 1 <= x <= W, select(" INSIDE " > 0, 1, 2), 0)"),
     "fill P with splat", "call splat(\nselect(X[", NULL},
    {"border/whole-tiles",
     "kernel f(X: i32[6, 6]) -> P { P[y < 8, x < 8] = select(1 <= y <= 6 and 1 <= x <= 6, " INSIDE
     ", 0) }",
     "fill P with wipe_tile\ntile P.y P.x 4 4 -> yo xo yi xi\ntensorize P.yi with move",
     "call wipe_tile(\n!select\n! when ", NULL},
    {"border/other-value", FRAME("select(1 <= y <= H and 1 <= x <= W, " INSIDE ", 1)"),
     "fill P with wipe_row", .words = "wipe_row 1 0"},
    {"border/recurrence",
     "kernel f(X: i32[N]) -> S { S[i < N] = select(i >= 1, S[i - 1] + X[i], 0) }",
     "fill S with splat", .words = "S recurrence"},
    {"steps/taken-back", FRAMED, "fill P with splat\nfill P with none", "select\n!call", NULL},
    {"steps/idle", PRODUCT, "cache_read A at C.i -> R\nfill R with splat", "no margin\n!call",
     NULL},
    {"steps/no-fill", FRAMED, "fill P with move", .words = "move no fill"},
    {"steps/no-copy", PRODUCT, "cache_write C at C.k -> L\nreload L with splat",
     .words = "splat no copy"},
    {"steps/no-write-cache", PRODUCT, "reload C with move", .words = "write cache C"},
};

static void assert_shown(const TwSchedule *schedule, const char *shown) {
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  g_autofree char *code = tw_func_to_text(nest);
  g_autofree char *notes = tw_join_names(nest->notes, G_MAXINT);
  g_autofree char *text = g_strconcat(code, notes, NULL);
  g_auto(GStrv) parts = g_strsplit(shown, "\n", -1);
  for (char **part = parts; *part; part++)
    if (**part != '!')
      assert_contains(text, *part);
    else if (strstr(text, *part + 1))
      g_error("'%s' is in:\n%s", *part + 1, text);
}

static void test_case(gconstpointer data) {
  const Case *test = data;
  g_autofree char *text = read_unit(test->text);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = try_schedule_with(text, test->steps, &error);
  if (!test->shown) {
    tw_test_assert_error(error, 0, test->words);
    return;
  }
  g_assert_no_error(error);
  assert_shown(schedule, test->shown);
  bool is_run = g_test_slow() || g_str_equal(test->name, "init/macro-names-size");
  if (is_run && !tw_func_uses_device(tw_schedule_get_nest(schedule)))
    assert_right(schedule, "generic");
  else
    assert_proved(schedule);
}

typedef enum { DROP, SHORTEN, MISPLACE, CHANGE_VALUE, FAULT_COUNT } Fault;

typedef struct {
  TwArena *arena;
  Fault fault;
  int skipped; /* chores that are still to be left alone */
} Breaker;

/* NULL if it cannot have that fault. */
static const TwStmt *add_fault(TwArena *arena, const TwStmt *stmt, Fault fault) {
  if (fault == DROP)
    return tw_block(arena, (TwStmts){0});
  if (stmt->kind != TW_STMT_CALL)
    return NULL;
  TwCall call = stmt->call;
  call.operands = tw_list_copy(arena, call.operands);
  TwExprs *list = fault == SHORTEN    ? &call.sizes
                  : fault == MISPLACE ? &call.operands.at[call.operands.count - 1].origin
                                      : &call.scalars;
  if (list->count == 0)
    return NULL;
  *list = tw_list_copy(arena, *list);
  const TwExpr **last = &list->at[list->count - 1];
  *last = tw_binary(arena, TW_OP_SUB, *last, tw_const(arena, (*last)->type, (TwValue){.i = 1}));
  return tw_call(arena, stmt->origin, call, stmt->body);
}

static const TwStmt *break_chore(const TwStmt *stmt, void *data) {
  Breaker *breaker = data;
  if (stmt->kind != TW_STMT_CALL && stmt->kind != TW_STMT_STORE)
    return NULL;
  const TwStmt *broken =
      tw_role_is_own(stmt->origin.role) ? NULL : add_fault(breaker->arena, stmt, breaker->fault);
  return broken && breaker->skipped-- == 0 ? broken : stmt;
}

/* Only A is 0 past the end of k, so its margin alone makes the padded terms 0. */
#define DEEP                                                                                       \
  "kernel f(A: i32[4, K], s: i32[4]) -> C { C[i < 4, j < 4] = sum(k < K, A[i, k] * s[j]) }\n"
#define PADDED_DEPTH                                                                               \
  "split C.k 4 -> ko ki tail=pad\nreorder C ko i j ki\ncache_read A at C.ko -> R\n"

/* In these, every element that a chore writes matters. */
static const struct {
  const char *text;
  const char *steps;
  int mutants;
} BREAKABLE[] = {
    {FRAMED, LOADED, 16},
    {DEEP,
     PADDED_DEPTH "fill R with splat\ncache_write C at C.ko -> L\nfill L with splat\n"
                  "reload L with move",
     11},
    {DEEP,
     PADDED_DEPTH "cache_read A at C.ko -> S scope=near\nsplit S.d1 4 -> o t tail=pad\n"
                  "reorder S o d0 t\ntensorize S.d0 with move_tile",
     2},
};

static void test_mutants(void) {
  for (size_t i = 0; i < G_N_ELEMENTS(BREAKABLE); i++) {
    g_autofree char *text = read_unit(BREAKABLE[i].text);
    g_autoptr(TwSchedule) schedule = schedule_with(text, BREAKABLE[i].steps);
    assert_proved(schedule);
    const TwFunc *nest = tw_schedule_get_nest(schedule);
    g_autoptr(TwArena) arena = tw_arena_new();
    int refuted = 0;
    for (Fault fault = 0; fault < FAULT_COUNT; fault++) {
      for (int number = 0;; number++) {
        Breaker breaker = {arena, fault, number};
        const TwStmt *body =
            tw_stmt_rewrite(nest->body, &(TwRewriter){arena, break_chore, .data = &breaker});
        if (breaker.skipped >= 0)
          break;
        g_autoptr(TwProof) proof =
            tw_prove(tw_func_with_body(arena, nest, body), (TwBindings){0}, NULL, NULL);
        g_assert_cmpint(proof->outcome, ==, TW_PROOF_REFUTED);
        refuted++;
      }
    }
    g_assert_cmpint(refuted, ==, BREAKABLE[i].mutants);
  }
}

static void test_target_without_init(void) {
  g_autoptr(TwSchedule) schedule = schedule_with(
      "kernel f(A: f32[M, K]) -> C { C[i < M] = sum(k < K, A[i, k]) }\n"
      "intrinsic total(a: f32[n]) -> c {\n c[] = sum(k < n, a[k])\n"
      " impl generic { update \"\"\"for (int k = 0; k < n; k++) *c += a[k];\"\"\" }\n"
      " impl board {\n init \"\"\"*c = 0;\"\"\"\n update \"\"\"add(c, a, n);\"\"\"\n }\n}\n",
      "split C.k 4 -> ko ki\ntensorize C.ki with total");
  g_autoptr(TwArena) arena = tw_arena_new();
  static const char *TARGETS[] = {"board", "generic"};
  for (int i = 0; i < 2; i++) {
    const TwFunc *func = tw_select_intrinsics(arena, tw_schedule_get_func(schedule),
                                              (TwStrings){.at = &TARGETS[i], .count = 1});
    g_assert_cmpint(tw_stmt_list(arena, func->body, TW_STMT_STORE).count, ==, i);
    g_assert_cmpint(tw_stmt_list(arena, func->body, TW_STMT_CALL).count, ==, 2 - i);
    g_assert_cmpint(func->notes.count, ==, 0);
  }
}

typedef struct {
  const char *name;
  const char *value; /* of the kernel */
  const char *scalars;
  const char *description;
  const char *shown; /* NULL if it does not fit */
} Setting;

#define ROUNDED "(s[i] + (1 << (shift - 1))) >> shift"

static const Setting settings[] = {
    {"folded", "(S[i] + 128) >> 8", "shift: i32", ROUNDED, "shift=8"},
    {"folded-otherwise", "(S[i] + 64) >> 8", "shift: i32", ROUNDED, NULL},
    {"power", "S[i] * 32", "shift: u8", "s[i] * (1 << i32(shift))", "shift=u8(5)"},
    {"neutral", "S[i]", "scale: i32, bias: i32, low: i32", "max(s[i] * scale + bias, low)",
     "scale=1, bias=0, low=-2147483648"},
    {"neutral-twice", "S[i] + 3", "z: i32", "s[i] * z + z", NULL},
    {"too-narrow", "max(S[i], 300)", "low: i8", "max(s[i], i32(low))", NULL},
    {"flag-on", "max(S[i], 5)", "on: bool, low: i32", "select(on, max(s[i], low), s[i])",
     "on=true, low=5"},
    {"flag-off", "S[i]", "on: i32, low: i32", "select(on != 0, max(s[i], low) + 1, s[i])", "on=0"},
    {"subtracted", "S[i] - 5", "z: i32", "s[i] + z", "z=-5"},
    {"clamp-turned", "max(min(S[i], 127), 0)", "low: i32", "clamp(s[i], low, 127)", "low=0"},
    {"clamp-twice", "max(clamp(S[i], -128, 127), 0)", "low: i32", "clamp(s[i], low, 127)", "low=0"},
    {"clamp-crossed", "max(min(S[i], 127), 200)", "low: i32", "clamp(s[i], low, 127)", NULL},
    {"float", "f32(S[i])", "scale: f32", "f32(s[i]) * scale", "scale=1.0"},
    {"float-copy", "bitcast(f32, S[i])", "scale: f32", "bitcast(f32, s[i]) * scale", NULL},
    {"float-summand", "bitcast(f32, S[i]) + 1.5", "scale: f32, bias: f32",
     "bitcast(f32, s[i]) * scale + bias", "scale=1.0, bias=1.5"},
    {"float-factor", "bitcast(f32, S[i]) * 2", "scale: f32, bias: f32",
     "bitcast(f32, s[i]) * scale + bias", "scale=2.0, bias=-0.0"},
    {"float-bits", "bitcast(i32, bitcast(f32, S[i])) + 1", "scale: f32",
     "bitcast(i32, bitcast(f32, s[i]) * scale) + 1", NULL},
};

static void test_setting(gconstpointer data) {
  const Setting *test = data;
  g_autofree char *text = g_strdup_printf("kernel f(S: i32[N]) -> Y { Y[i < N] = %s }\n"
                                          "intrinsic op(s: i32[n], %s) -> d { d[i < n] = %s }\n",
                                          test->value, test->scalars, test->description);
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = try_schedule_with(text, "tensorize Y.i with op", &error);
  if (!test->shown) {
    tw_test_assert_error(error, 0, "op fit");
    return;
  }
  g_assert_no_error(error);
  assert_shown(schedule, test->shown);
  assert_proved(schedule);
}

static void test_guesses_meet_assumptions(void) {
  static const char *const CASES[][2] = {
      {"shift >= 1", "on=0, shift=1, gain=0.0"},
      {"shift > 100, 0 < gain < 1", "shift=101, gain=0.5"},
      {"shift < -3, gain > f32(shift) + 9", "shift=-4"},
      {"on < 0", "on=-1, shift=0"},
      {"on > 0", NULL},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
    g_autofree char *text =
        g_strdup_printf("kernel f(S: i32[N]) -> Y { Y[i < N] = S[i] }\n"
                        "intrinsic op(s: i32[n], on: i32, shift: i32, gain: f32) -> d {\n"
                        "  assume %s\n"
                        "  d[i < n] = select(on > 0, i32(f32(s[i] >> shift) * gain), s[i])\n}\n",
                        CASES[i][0]);
    g_autoptr(GError) error = NULL;
    g_autoptr(TwSchedule) schedule = try_schedule_with(text, "tensorize Y.i with op", &error);
    if (!CASES[i][1]) {
      tw_test_assert_error(error, 0, "it assumes");
      continue;
    }
    g_assert_no_error(error);
    assert_shown(schedule, CASES[i][1]);
    assert_proved(schedule);
  }
}

static void test_chosen_scalars_are_not_solved(void) {
  const char *text = "kernel f(S: i32[N], g: i32) -> Y { Y[i < N] = S[i] * 2 }\n"
                     "intrinsic op(s: i32[n], scale: i32, bias: i32) -> d {\n"
                     "  d[i < n] = s[i] * scale + bias\n}\n"
                     "intrinsic either(s: i32[n], on: bool, low: i32) -> d {\n"
                     "  d[i < n] = select(on, max(s[i], low), s[i] * 2)\n}\n";
  g_autoptr(GError) error = NULL;
  g_assert_null(try_schedule_with(text, "tensorize Y.i with op bias=g", &error));
  tw_test_assert_error(error, 0, "op fit");
  g_autoptr(TwSchedule) idle = try_schedule_with(text, "tensorize Y.i with either low=g", NULL);
  assert_shown(idle, "on=false, low=g");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/chores/mappings", test_mappings);
  g_test_add_func("/chores/target-without-init", test_target_without_init);
  g_test_add_func("/chores/mutants", test_mutants);
  ADD_CASES("/chores/", cases, test_case);
  g_test_add_func("/settings/assumed", test_guesses_meet_assumptions);
  g_test_add_func("/settings/chosen", test_chosen_scalars_are_not_solved);
  ADD_CASES("/settings/", settings, test_setting);
  return g_test_run();
}
