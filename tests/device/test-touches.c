/* What the processor touches of device memory, and who refuses that. */
#include "codegen/runner/generate.h"
#include "core/advice/advice.h"
#include "core/device/guards.h"
#include "core/ir/walk.h"
#include "core/schedule/device.h"
#include "tests/device/hardware.h"

#define UNIT "memory unit { device }\n"
#define CHAIN(assumption)                                                                          \
  "kernel f(X: f32[N]) -> Y {\n" assumption "\n T[i < N] = X[i]\n Y[i < N] = T[i]\n}\n" UNIT
#define COPY(name, extent)                                                                         \
  "intrinsic " name "(s: f32[" extent "]) -> d {\n d[i < " extent "] = s[i]\n"                     \
  " impl generic { body \"\"\"for (int i = 0; i < " extent "; i++) d[i] = s[i];\"\"\" }\n}\n"
#define ON_UNIT "split Y.i 4 -> io ii\ncompute_at T Y.io scope=unit\n"
#define COPIES ON_UNIT "tensorize T.i with copy\ntensorize Y.ii with copy\n"

typedef struct {
  const char *name;
  const char *text; /* NULL for the product on the array */
  const char *steps;
  const char *target;
  const char *touches; /* "stage buffer" of each */
  TwTouchCause cause;  /* of the first */
  const char *words;
} Case;

static const Case cases[] = {
    {"none", NULL, MAPPED, "array", .touches = ""},
    {"on-any-target", NULL, MAPPED, NULL, .touches = ""},
    {"loops", NULL, CACHES LOADS "tensorize C.ii with multiply", "array", "Ca Ca", TW_CAUSE_LOOPS,
     "loops Ca accumulator tensorize"},
    {"clears", NULL, CACHES LOADS "tensorize Ca.i with store", "array", "C Ca, C Ca, C As, C Bs",
     TW_CAUSE_LOOPS, "clears `init`"},
    {"other-target", NULL, MAPPED, "avx2", "C Ca, As As, Bs Bs, C Ca, C As, C Bs, Ca Ca",
     TW_CAUSE_NO_IMPL, "multiply avx2 array"},
    {"built-in", CHAIN("") COPY("copy", "n"),
     ON_UNIT "tensorize T.i with copy\ntensorize Y.ii with copy_f32", "generic", "Y T",
     TW_CAUSE_BUILTIN, "copy_f32 T unit"},
    {"prefetch", CHAIN("") COPY("copy", "n"),
     "compute_at T root scope=unit\nsplit Y.i 4 -> io ii\ntensorize T.i with copy\n"
     "tensorize Y.ii with copy\nprefetch T at Y.io",
     "generic", "Y T", TW_CAUSE_PREFETCH, "prefetches T"},
    {"short-tile", CHAIN("") COPY("copy", "4"), COPIES, "generic", "T T, Y T", TW_CAUSE_SHORT_TILE,
     "copy only tail=pad"},
    {"full-tiles", CHAIN("assume N % 4 == 0") COPY("copy", "4"), COPIES, "generic", .touches = ""},
    {"fixed-size", CHAIN("") COPY("copy", "4"), COPIES "pass specialize N=8", "generic",
     .touches = ""},
    {"scalar",
     "kernel f(X: f32[N], G: f32[1]) -> Y { Y[i < N] = X[i] * G[0] }\n" UNIT COPY(
         "copy", "n") "intrinsic gain(s: f32[n], g: f32) -> d {\n d[i < n] = s[i] * g\n}\n",
     "cache_read G at root -> Gs scope=unit\ntensorize Gs.d0 with copy\ntensorize Y.i with gain",
     "generic", "Y Gs", TW_CAUSE_VALUE, "scalar Gs scope=global"},
    {"replaced",
     CHAIN("") "intrinsic bus(p: f32[]) -> v {\n v[] = p[]\n"
               " impl generic { body \"\"\"*v = *p;\"\"\" }\n}\n",
     ON_UNIT "replace_load T with bus\nreplace_store T with bus", "generic", .touches = ""},
};

static TwCode *generate(const TwSchedule *schedule, const char *target, int level, GError **error) {
  TwPassConfig config = {level, .target = target};
  return tw_generate(schedule, &config, "k.h", error);
}

static void test_case(gconstpointer data) {
  const Case *test = data;
  g_autofree char *text =
      test->text ? g_strdup(test->text) : join_hardware(PRODUCT, "array", NULL, NULL);
  g_autoptr(TwSchedule) schedule = schedule_with(text, test->steps);
  g_autoptr(TwArena) arena = tw_arena_new();
  TwTarget target = tw_target_find(test->target ? test->target : "array");
  TwDeviceTouches touches =
      tw_schedule_list_touches(arena, schedule, test->target ? &target : NULL);
  TwStrings found = {0};
  for (int i = 0; i < touches.count; i++)
    tw_append(arena, &found,
              tw_arena_printf(arena, "%s %s", touches.at[i].stmt->origin.stage,
                              touches.at[i].buffer->name));
  g_assert_cmpstr(tw_join_all(arena, found), ==, test->touches);
  g_assert_cmpint(touches.count ? touches.at[0].cause : 0, ==, test->cause);
  for (int level = 0; level <= TW_MAX_OPT_LEVEL; level++) {
    g_autoptr(GError) error = NULL;
    g_autoptr(TwCode) code = generate(schedule, target.name, level, &error);
    if (test->words)
      tw_test_assert_error(error, 0, test->words);
    else
      tw_test_assert_no_error(error);
  }
}

static void test_shown_after_passes(void) {
  g_autofree char *text = join_hardware(PRODUCT, "array", NULL, NULL);
  g_autoptr(TwSchedule) schedule = schedule_with(text, CACHES LOADS);
  TwPassConfig config = {TW_DEFAULT_OPT_LEVEL, .target = "array", .is_only_shown = true};
  g_autoptr(GError) error = NULL;
  g_autoptr(TwFunc) func = tw_pipeline_lower(schedule, &config, &error);
  tw_test_assert_no_error(error);
  g_assert_false(tw_check_hands_off(func, NULL, NULL));
}

static void test_missing_init(void) {
  g_autofree char *text = join_hardware(PRODUCT, "array", "init \"\"\"for", "prelude \"\"\"// for");
  g_autoptr(TwSchedule) schedule = schedule_with(text, MAPPED);
  g_autoptr(GError) error = NULL;
  g_assert_false(tw_schedule_check_touches(schedule, NULL, &error));
  tw_test_assert_error(error, 0, "clears Ca `init`");
}

static void test_place_and_fix(void) {
  g_autofree char *text = join_hardware(
      PRODUCT "schedule product {\n" CACHES "compute_at As C.ko\n}\n", "array", NULL, NULL);
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(GError) error = NULL;
  g_assert_null(generate(schedule, "array", TW_DEFAULT_OPT_LEVEL, &error));
  tw_test_assert_error(error, 9, "Ca accumulator also As Bs");
  tw_offer_finish(&error);
  g_autofree char *steps = g_strjoinv("\n", tw_error_get_fix(error, 0)->steps);
  g_autoptr(TwSchedule) fixed = tw_schedule_apply_text(schedule, steps, NULL);
  g_assert_true(tw_schedule_check_touches(fixed, NULL, NULL));
}

static const TwStmt *clear_first(const TwStmt *stmt, void *arena) {
  if (stmt->kind != TW_STMT_ALLOC)
    return stmt;
  const TwStmt *store =
      tw_store(arena, stmt->origin, stmt->alloc.buffer, TW_EXPRS(tw_int(arena, 0)),
               tw_const(arena, TW_F32, (TwValue){.f = 0}), NULL);
  return tw_stmt_with_body(arena, stmt, tw_sequence(arena, store, stmt->body));
}

static const TwTensor *lengthen(const TwTensor *tensor, void *longer) {
  return tensor->memory ? longer : tensor;
}

static void test_passes_are_guarded(void) {
  g_autoptr(TwSchedule) schedule = schedule_with(CHAIN("") COPY("copy", "n"), COPIES);
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwFunc *func = tw_schedule_get_func(schedule);
  TwRewriter rewriter = {arena, .after_stmt = clear_first, .data = arena};
  const TwFunc *cleared = tw_func_with_body(arena, func, tw_stmt_rewrite(func->body, &rewriter));
  g_autoptr(GError) error = NULL;
  g_assert_false(tw_check_device_kept(func, cleared, NULL, &error));
  tw_test_assert_error(error, 0, "T unit");
  g_clear_error(&error);
  TwTarget target = tw_target_find("generic");
  g_assert_null(tw_emit_c(&cleared, 1, &target, NULL, &error));
  tw_test_assert_error(error, 0, "T unit");
  g_clear_error(&error);

  TwTensor longer = *tw_stmt_list(arena, func->body, TW_STMT_ALLOC).at[0]->alloc.buffer;
  longer.shape = tw_list_copy(arena, TW_EXPRS(tw_int(arena, 8)));
  const TwFunc *reshaped =
      tw_func_with_body(arena, func, tw_stmt_map_tensors(arena, func->body, lengthen, &longer));
  g_assert_false(tw_check_device_kept(func, reshaped, NULL, &error));
  tw_test_assert_error(error, 0, "T shape unit");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/", cases, test_case);
  g_test_add_func("/missing-init", test_missing_init);
  g_test_add_func("/shown", test_shown_after_passes);
  g_test_add_func("/place-and-fix", test_place_and_fix);
  g_test_add_func("/guards", test_passes_are_guarded);
  return g_test_run();
}
