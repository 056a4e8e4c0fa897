/* Offers, repairs and new intrinsics. */
#include "codegen/emit/new-intrinsic.h"
#include "tests/intrinsics/helpers.h"

#define MATMUL_OF(b, read)                                                                         \
  "kernel mm(A: f32[M, K], B: f32[" b "]) -> C {\n sample M = 20, N = 40, K = 24\n"                \
  " C[i < M, j < N] = sum(k < K, A[i, k] * B[" read "])\n}\n"
#define MATMUL MATMUL_OF("K, N", "k, j")
#define ADD "kernel add(x: f32[N], y: f32[N]) -> C { C[i < N] = x[i] + y[i] }\n"
#define ADD16(demands)                                                                             \
  "intrinsic op(a: f32[16], b: f32[16]) -> c {\n" demands "\n c[i < 16] = a[i] + b[i]\n}\n"
#define MATMUL_TILES "split C.i 6 -> io ii\nsplit C.j 16 -> jo ji\n"

typedef struct {
  const char *name;
  const char *text;
  const char *before;
  const char *loop;
  const char *intrinsic;
  const char *steps; /* NULL if there is no repair */
} Repair;

static const Repair repairs[] = {
    {"matmul", MATMUL, "", "i", "gemm_6x16",
     MATMUL_TILES "reorder C jo ii ji k\ntensorize C.ii with gemm_6x16"},
    {"matmul-dropped-innermost", MATMUL, "", "k", "gemm_6x16",
     MATMUL_TILES "reorder C jo ii ji k\ntensorize C.ii with gemm_6x16"},
    {"reorder-only", MATMUL, MATMUL_TILES, "ii", "gemm_6x16",
     "reorder C jo ii ji k\ntensorize C.ii with gemm_6x16"},
    {"transposed-operand", MATMUL_OF("N, K", "j, k"), "", NULL, "gemm_6x16",
     MATMUL_TILES
     "reorder C jo io ii k ji\npack B at C.jo -> B_packed\ntensorize C.ii with gemm_6x16"},
    {"convolution",
     "kernel conv(I: f32[H + 2, W + 2, CI], F: f32[3, 3, CI, CO]) -> C {\n"
     " sample H = 7, W = 7, CI = 8, CO = 20\n"
     " C[y < H, x < W, o < CO] = sum(r < 3, s < 3, c < CI, I[y + r, x + s, c] * F[r, s, c, o])\n}",
     "", NULL, "gemm_6x16",
     "split C.x 6 -> xo xi\nsplit C.o 16 -> oo oi\nreorder C oo r s xi oi c\n"
     "tensorize C.xi with gemm_6x16"},
    {"convolution-channels-first",
     "kernel conv(I: f32[CI, H + 2, W + 2], F: f32[CO, CI, 3, 3]) -> C {\n"
     " sample H = 7, W = 20, CI = 8, CO = 7\n"
     " C[o < CO, y < H, x < W] = sum(c < CI, r < 3, s < 3, I[c, y + r, x + s] * F[o, c, r, s])\n}",
     "", NULL, "gemm_6x16",
     "split C.o 6 -> oo oi\nsplit C.x 16 -> xo xi\nreorder C y xo r s oi xi c\n"
     "tensorize C.oi with gemm_6x16"},
    {"split-too-short", ADD ADD16(""), "split C.i 8 -> io ii", "ii", "op", NULL},
    {"memory-and-alignment", ADD "memory sram { capacity 64 }\n" ADD16("scope a sram\n align c 64"),
     "", "i", "op",
     "split C.i 16 -> io ii\ncache_read x at C.io -> x_tile scope=sram\n"
     "cache_write C at C.io -> C_tile\ntensorize C.ii with op"},
    {"strided-output",
     "kernel f(x: f32[N, 16], y: f32[N, 16]) -> C {\n assume N < 9\n C[j < 16, i < N] = x[i, j] + "
     "y[i, j] }\n" ADD16(""),
     "", "j", "op", "reorder C i j\ncache_write C at C.i -> C_tile\ntensorize C.j with op"},
    {"capacity",
     ADD "memory sram { capacity 600 }\n"
         "intrinsic op(a: f32[n], b: f32[n]) -> c {\n scope a sram\n c[i < n] = a[i] + b[i]\n}\n",
     "", "i", "op",
     "split C.i 128 -> io ii\ncache_read x at C.io -> x_tile scope=sram\ntensorize C.ii with op"},
    {"other-operator", ADD, "", "i", "mul_f32", NULL},
};

static void test_repair(gconstpointer data) {
  const Repair *repair = data;
  g_autoptr(TwSchedule) schedule = schedule_with(repair->text, repair->before);
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwIntrinsic *intrinsic =
      tw_program_find_intrinsic(tw_schedule_get_program(schedule), repair->intrinsic, NULL);
  TwOffer offer = tw_make_offer(arena, schedule, "C", repair->loop, intrinsic);
  g_assert_nonnull(offer.mismatch);
  g_assert_cmpstr(offer.steps, ==, repair->steps);
  if (offer.steps) {
    g_autoptr(TwSchedule) repaired = tw_schedule_apply_text(schedule, offer.steps, NULL);
    assert_proved(repaired);
    if (g_test_slow())
      assert_right(repaired, "generic");
  }
}

static void test_refusal_carries_repair(void) {
  g_autoptr(TwSchedule) schedule = schedule_with(ADD ADD16(""), "");
  g_autoptr(GError) error = NULL;
  g_assert_null(tw_schedule_apply_advised(schedule, "tensorize C.i with op a=y", NULL, &error));
  g_assert_cmpint(tw_error_count_fixes(error), ==, 1);
  const char *steps[] = {"split C.i 16 -> io ii", "tensorize C.ii with op a=y", NULL};
  g_assert_cmpstrv(tw_error_get_fix(error, 0)->steps, steps);
}

static void test_order_of_offers(void) {
  g_autoptr(TwSchedule) schedule = schedule_with(
      ADD ADD16("") "intrinsic wide(a: f64[n], b: f64[n]) -> c { c[i < n] = a[i] + b[i] }", "");
  g_autoptr(TwArena) arena = tw_arena_new();
  TwOffers offers = tw_list_offers(arena, schedule, "C", "i");
  g_assert_cmpint(offers.count, ==, 3);
  g_assert_cmpstr(offers.at[0].steps, ==, "tensorize C.i with add_f32");
  g_assert_null(offers.at[0].mismatch);
  g_assert_cmpint(offers.at[1].mismatch->difference, ==, TW_DIFFERENCE_EXTENT);
  g_assert_cmpint(offers.at[1].fit, ==, TW_FIT_FULL_TILES);
  g_assert_cmpint(offers.at[2].mismatch->difference, ==, TW_DIFFERENCE_TYPE);
  g_assert_null(offers.at[2].steps);
}

typedef struct {
  const char *name;
  const char *text;
  const char *before;
  const char *loop;
  const char *part; /* of the new intrinsic */
} Creation;

#define BY_8 "split C.i 8 -> io ii"

static const Creation creations[] = {
    {"matmul", MATMUL, MATMUL_TILES "reorder C jo ii", "ii",
     "c[i < ni, j < nj] = sum(k < nk, a[i, k] * b[k, j])"},
    {"stencil", "kernel f(x: u16[N + 2]) -> C { C[i < N] = (x[i] + x[i + 1] + x[i + 2]) / 3 }",
     BY_8, "ii", "(a: u16[ni + 2])"},
    {"column", "kernel f(x: f64[M, N], s: f64) -> C { C[i < M, j < N] = exp(x[i, j] * (s + 1)) }",
     "reorder C j i", "i", "strided c"},
    {"reversed", "kernel f(x: f32[N]) -> C { C[i < N] = x[N - 1 - i] }", BY_8, "ii",
     "a[ni - 1 - i]"},
    {"border", "kernel f(x: f32[N]) -> C { C[i < N + 2] = select(1 <= i <= N, x[i - 1], -inf) }",
     BY_8, "ii", "select("},
    {"clamped",
     "kernel f(x: f32[N]) -> C {\n assume N > 0\n C[i < N] = x[clamp(i - 1, 0, N - 1)] }", BY_8,
     "ii", "a: f32[n]"},
    {"upsampled", "kernel f(x: f32[N]) -> C { C[i < 2 * N] = x[i / 2] }", BY_8, "ii",
     "a[(m + i) / 2]"},
    {"looked-up",
     "kernel f(t: f32[M], x: i32[N]) -> C {\n assume M > 0\n C[i < N] = t[clamp(i64(x[i]), 0, M - "
     "1)] }",
     BY_8, "ii", "n - 1"},
    {"integers",
     "kernel f(x: i8[N], y: i8[N], z: f32[N]) -> C {\n"
     " C[i < N] = (x[i] / y[i] ^ x[i] % y[i]) + (abs(x[i]) << y[i]) - (-x[i] >> y[i]) * ~i8(z[i] * "
     "999) }",
     "", "i", "prelude"},
    {"outer-reduction", "kernel f(x: i32[M, N]) -> C { C[j < N] = reduce_max(k < M, x[k, j]) }",
     "reorder C k j", "j", "reduce_max(k < 1"},
};

static void test_creation(gconstpointer data) {
  const Creation *creation = data;
  g_autoptr(TwSchedule) schedule = schedule_with(creation->text, creation->before);
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  TwNewIntrinsic draft;
  tw_draft_intrinsic(arena, schedule, "C", creation->loop, &draft, &error);
  g_assert_no_error(error);
  g_test_message("%s", draft.source);
  assert_contains(draft.source, creation->part);
  g_autoptr(TwSchedule) tensorized =
      schedule_with(tw_arena_printf(arena, "%s\n%s", creation->text, draft.source),
                    tw_arena_printf(arena, "%s\n%s", creation->before, draft.step));
  assert_right(tensorized, "c99");
}

static void test_creation_refused(void) {
  g_autoptr(TwSchedule) schedule = schedule_with(ADD, "parallel C.i");
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  g_assert_false(tw_draft_intrinsic(arena, schedule, "C", "i", &(TwNewIntrinsic){0}, &error));
  tw_test_assert_error(error, 0, "C.i parallel");
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/repair/", repairs, test_repair);
  g_test_add_func("/repair/in-refusal", test_refusal_carries_repair);
  g_test_add_func("/offers", test_order_of_offers);
  ADD_CASES("/create/", creations, test_creation);
  g_test_add_func("/create/refused", test_creation_refused);
  return g_test_run();
}
