/* What matches, and which difference is blamed for what does not. */
#include "tests/intrinsics/helpers.h"

#define ADD "kernel add(x: f32[N], y: f32[N]) -> z { z[i < N] = x[i] + y[i] }\n"
#define ADD_2D                                                                                     \
  "kernel add(x: f32[16, 24], y: f32[16, 24]) -> z { z[i < 16, j < 24] = x[i, j] + y[i, j] }\n"
#define MATVEC                                                                                     \
  "kernel mv(A: i32[4, 12], x: i32[12]) -> z { z[i < 4] = sum(k < 12, A[i, k] * x[k]) }\n"
#define OP16(value) "intrinsic op(a: f32[16], b: f32[16]) -> c { c[i < 16] = " value " }\n"
#define MV4(impl)                                                                                  \
  "intrinsic op(a: i32[4, 4], v: i32[4]) -> c {\n c[i < 4] = sum(k < 4, a[i, k] * v[k])\n"         \
  " impl generic {\n" impl "\n }\n}\n"
#define MV4_LOOPS                                                                                  \
  "for (int i = 0; i < 16; i++) c[i / 4] = (int32_t)((uint32_t)c[i / 4] + (uint32_t)a[i / 4 * "    \
  "a_stride0 + i % 4] * (uint32_t)v[i % 4]);"
#define BY_16 "split z.i 16 -> io ii\ntensorize z.ii with op"
#define WHOLE "tensorize z.i with op"
#define BY_K "split z.k 4 -> ko ki\nreorder z ko i ki\ntensorize z.i with op"

typedef struct {
  const char *name;
  const char *text;
  const char *steps;
  TwFit fit;
} Fitting;

static const Fitting fittings[] = {
    {"commuted", ADD OP16("b[i] + a[i]"), BY_16, TW_FIT_FULL_TILES},
    {"index-spelling", ADD OP16("a[(i + 1) * 2 - i - 2] + b[i]"), BY_16, TW_FIT_FULL_TILES},
    {"chosen-operands", ADD OP16("a[i] + b[i]"), BY_16 " a=y", TW_FIT_FULL_TILES},
    {"true-length", ADD, "split z.i 16 -> io ii\ntensorize z.ii with add_f32", TW_FIT_TRUE_LENGTH},
    {"any-length", ADD, "tensorize z.i with add_f32", TW_FIT_EXACT},
    {"shifted-tail", ADD OP16("a[i] + b[i]"),
     "split z.i 16 -> io ii tail=shift\ntensorize z.ii with op", TW_FIT_FULL_TILES},
    {"multiples-only",
     ADD "intrinsic op(a: f32[n], b: f32[n]) -> c {\n assume n % 4 == 0\n c[i < n] = a[i] + b[i] }",
     BY_16, TW_FIT_FULL_TILES},
    {"two-loops-over-one-axis",
     ADD "intrinsic op(a: f32[2, 8], b: f32[2, 8]) -> c { c[r < 2, i < 8] = a[r, i] + b[r, i] }",
     "split z.i 16 -> io ii\nsplit z.ii 8 -> a b\ntensorize z.a with op", TW_FIT_FULL_TILES},
    {"strided",
     ADD_2D "intrinsic op(a: f32[16], b: f32[16]) -> c {\n strided a\n strided b\n strided c\n"
            " c[i < 16] = a[i] + b[i] }",
     "reorder z j i\n" WHOLE, TW_FIT_EXACT},
    {"one-tensor-twice", "kernel f(x: f32[N]) -> z { z[i < N] = x[i] * x[i] }",
     "tensorize z.i with mul_f32", TW_FIT_EXACT},
    {"stencil",
     "kernel f(x: i16[N + 2]) -> z { z[i < N] = x[i] + x[i + 1] + x[i + 2] }\n"
     "intrinsic op(a: i16[n + 2]) -> c { c[i < n] = a[i + 2] + (a[i] + a[1 + i]) }",
     BY_16, TW_FIT_TRUE_LENGTH},
    {"gather",
     "kernel f(t: f32[256], x: u8[N]) -> z { z[i < N] = t[x[i]] }\n"
     "intrinsic op(table: f32[256], a: u8[n]) -> c { c[i < n] = table[a[i]] }",
     WHOLE, TW_FIT_EXACT},
    {"position",
     "kernel f(N: size) -> z { z[i < N] = f32(i) }\n"
     "intrinsic op(first: i64) -> c { c[i < 16] = f32(i + first) }",
     BY_16, TW_FIT_FULL_TILES},
    {"constant-as-scalar", "kernel f(N: size) -> z { z[i < N] = 2.5 }",
     "tensorize z.i with fill_f32", TW_FIT_EXACT},
    {"loop-order", MATVEC MV4("update \"\"\"" MV4_LOOPS "\"\"\""),
     "split z.k 4 -> ko ki\nreorder z ko ki i\ntensorize z.ki with op", TW_FIT_EXACT},
};

static void test_fitting(gconstpointer data) {
  const Fitting *fitting = data;
  g_autoptr(TwSchedule) schedule = schedule_with(fitting->text, fitting->steps);
  TwStmts calls = list_calls(schedule);
  g_assert_cmpint(calls.count, ==, 1);
  g_assert_cmpint(tw_call_get_fit(calls.at[0]), ==, fitting->fit);
  assert_right(schedule, "generic");
}

typedef struct {
  const char *name;
  const char *text;
  const char *steps;
  TwDifference difference;
  const char *words;
  const char *marked; /* is in the region's side of the marked row */
} Misfit;

static const Misfit misfits[] = {
    {"operator", ADD OP16("a[i] - b[i]"), BY_16, TW_DIFFERENCE_OPERATOR, "+ -", "+"},
    {"type", ADD "intrinsic op(a: f64[16], b: f64[16]) -> c { c[i < 16] = a[i] + b[i] }", BY_16,
     TW_DIFFERENCE_TYPE, "f32 f64", "f32"},
    {"extent", ADD OP16("a[i] + b[i]"), "split z.i 8 -> io ii\ntensorize z.ii with op",
     TW_DIFFERENCE_EXTENT, "ii 8 16", "ii <"},
    {"stride", ADD_2D OP16("a[i] + b[i]"), "reorder z j i\n" WHOLE, TW_DIFFERENCE_STRIDE,
     "stride 24", "24"},
    {"loop-order", ADD_2D OP16("a[i] + b[i]"), WHOLE, TW_DIFFERENCE_LOOP_ORDER, "j outside i",
     "j <"},
    {"loops", ADD_2D, "tensorize z.i with add_f32", TW_DIFFERENCE_LOOPS, "no axis", "i <"},
    {"update", MATVEC MV4("body \"\"\";\"\"\""), BY_K, TW_DIFFERENCE_UPDATE, "update", "partial"},
    {"reducer", "kernel f(x: f32[N]) -> z { z[] = reduce_max(i < N, x[i]) }",
     "tensorize z.i with sum_f32", TW_DIFFERENCE_OPERATOR, "reduce_max sum", "reduce_max"},
    {"varying-scalar", ADD "intrinsic op(a: f32[n], s: f32) -> c { c[i < n] = a[i] + s }", WHOLE,
     TW_DIFFERENCE_OPERAND, "changes scalar", "["},
    {"two-tensors-as-one", ADD "intrinsic op(a: f32[n]) -> c { c[i < n] = a[i] + a[i] }", WHOLE,
     TW_DIFFERENCE_OPERAND, "another tensor", "["},
    {"float-brackets",
     "kernel f(x: f32[N + 2]) -> z { z[i < N] = x[i] + x[i + 1] + x[i + 2] }\n"
     "intrinsic op(a: f32[n + 2]) -> c { c[i < n] = (a[i] + a[i + 2]) + a[i + 1] }",
     WHOLE, TW_DIFFERENCE_INDEX, "move", "x["},
    {"guarded-scalar",
     "kernel f(x: f32[N], y: f32[M]) -> z { z[i < N] = select(M > 0, y[0], x[i]) }\n"
     "intrinsic op(a: f32[n], p: bool, s: f32) -> c { c[i < n] = select(p, s, a[i]) }",
     WHOLE, TW_DIFFERENCE_OPERAND, "condition", "y[0]"},
    {"negative-zero",
     "kernel f(x: f32[N]) -> z { z[i < N] = x[i] * 0.0 }\n"
     "intrinsic op(a: f32[n]) -> c { c[i < n] = a[i] * -0.0 }",
     WHOLE, TW_DIFFERENCE_OPERATOR, "-0", "0"},
};

static void test_misfit(gconstpointer data) {
  const Misfit *misfit = data;
  g_autoptr(GError) error = NULL;
  g_assert_null(try_schedule_with(misfit->text, misfit->steps, &error));
  tw_test_assert_error(error, 0, misfit->words);
  const TwMismatch *mismatch = tw_error_get_mismatch(error);
  g_assert_nonnull(mismatch);
  g_assert_cmpstr(tw_difference_name(mismatch->difference), ==,
                  tw_difference_name(misfit->difference));
  assert_contains(mismatch->rows.at[mismatch->marked].region, misfit->marked);
}

static void test_unknown_operand(void) {
  g_autoptr(GError) error = NULL;
  g_assert_null(try_schedule_with(ADD OP16("a[i] + b[i]"), BY_16 " aa=x", &error));
  tw_test_assert_error(error, 0, "operand aa");
}

static void test_chosen_operand_is_passed(void) {
  g_autoptr(TwSchedule) schedule = schedule_with(ADD OP16("a[i] + b[i]"), BY_16 " a=y");
  g_assert_cmpstr(list_calls(schedule).at[0]->call.operands.at[0].buffer->name, ==, "y");
}

/* A reduction that is whole in the region is cleared by `init`, by loops, or not at all. */
static void test_reduction_texts(void) {
  static const char *const texts[] = {
      MATVEC MV4("update \"\"\"" MV4_LOOPS "\"\"\""),
      MATVEC MV4("init \"\"\"c[0] = c[1] = c[2] = c[3] = 0;\"\"\"\nupdate \"\"\"" MV4_LOOPS
                 "\"\"\""),
      MATVEC MV4("body \"\"\"c[0] = c[1] = c[2] = c[3] = 0; " MV4_LOOPS "\"\"\""),
  };
  for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
    g_autoptr(GString) text = g_string_new(texts[i]);
    g_string_replace(text, "12", "4", 0);
    g_autoptr(TwSchedule) schedule = schedule_with(text->str, WHOLE);
    assert_right(schedule, "generic");
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/fits/", fittings, test_fitting);
  ADD_CASES("/differs/", misfits, test_misfit);
  g_test_add_func("/operands/unknown", test_unknown_operand);
  g_test_add_func("/operands/chosen", test_chosen_operand_is_passed);
  g_test_add_func("/reduction-texts", test_reduction_texts);
  return g_test_run();
}
