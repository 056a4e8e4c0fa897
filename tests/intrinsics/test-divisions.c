/* Indices with `/` and `%`: packed operands, and axes that are fused. */
#include "tests/intrinsics/helpers.h"
#include "tests/property/listed.h"

#define POINTWISE(H, W)                                                                            \
  "X: f32[B, " H ", " W ", C], K: f32[C, F]",                                                      \
      "Out[b < B, y < " H ", x < " W ", f < F] = sum(c < C, X[b, y, x, c] * K[c, f])"
#define CONVOLUTION(W, C)                                                                          \
  "X: f32[H + 2, " W " + 2, " C "], K: f32[3, 3, " C ", F]",                                       \
      "Out[y < H, x < " W ", f < F] = sum(r < 3, s < 3, c < " C                                    \
      ", X[y + r, x + s, c] * K[r, s, c, f])"
#define INTERLEAVED                                                                                \
  "A: u8[4 * Q], B: i8[Q, N, 4]",                                                                  \
      "Out[j < N] = sum(k < 4 * Q, i32(A[k]) * i32(B[k / 4, j, k % 4]))",                          \
      "split Out.j 4 -> jo ji\nsplit Out.k 8 -> ko ki\nreorder Out jo ko ji ki\n"                  \
      "tensorize Out.ji with op"
#define SCALED "Q: i8[K], S: f32[(K + 7) / 8]", "Out[] = sum(k < K, S[k / 8] * f32(Q[k]))"
#define TILE "tile Out.p Out.f 2 4 -> po fo pi fi\n"
#define CALL "tensorize Out.pi with op"
#define ROWS_OF_WINDOWS "fuse Out.y Out.x -> p\n" TILE "reorder Out r s pi fi c\n"
#define ANY_TILE                                                                                   \
  "intrinsic op(a: f32[m, d], b: f32[d, n]) -> c {\n strided a\n"                                  \
  " c[i < m, j < n] = sum(k < d, a[i, k] * b[k, j])\n}\n"
/* Its C walks the rows by their strides, as a loop of the description would not. */
#define FULL_TILE                                                                                  \
  "intrinsic full(a: f32[2, d], b: f32[d, 4]) -> c {\n"                                            \
  " c[i < 2, j < 4] = sum(k < d, a[i, k] * b[k, j])\n impl generic { update \"\"\""                \
  "for (int64_t t = 0; t < 8 * d; t++) c[t / 4 % 2 * c_stride0 + t % 4] += "                       \
  "a[t / 4 % 2 * a_stride0 + t / 8] * b[t / 8 * b_stride0 + t % 4];\"\"\" }\n}\n"

static void test_matches(void) {
  static const TwListedCase CASES[] = {
      {"Q: u8[4 * n], X: i8[8 * n]",
       "Out[] = sum(k < 8 * n, i32((Q[k / 2] >> u8(4 * (k % 2))) & 15) * i32(X[k]))",
       "split Out.k 8 -> ko ki\ntensorize Out.ki with op",
       "intrinsic op(q: u8[4], x: i8[8]) -> o {\n"
       " o[] = sum(k < 8, i32(x[k]) * i32(15 & (q[k >> 1] >> u8((k & 1) * 4))))\n}\n"},
      {INTERLEAVED, "intrinsic op(a: u8[8], b: i8[2, 4, 4]) -> c {\n"
                    " c[j < 4] = sum(k < 8, i32(a[k]) * i32(b[k / 4, j, k - 4 * (k / 4)]))\n}\n"},
      {INTERLEAVED, "intrinsic op(a: u8[8], b: i8[2, 16]) -> c {\n"
                    " c[j < 4] = sum(k < 8, i32(a[k]) * i32(b[k / 4, 4 * j + k % 4]))\n}\n"},
      {SCALED, "split Out.k 4 -> ko ki\ntensorize Out.ki with op",
       "intrinsic op(q: i8[n], s: f32) -> c { c[] = sum(k < n, s * f32(q[k])) }\n"},
      {SCALED, "split Out.k 16 -> ko ki\ntensorize Out.ki with op",
       "intrinsic op(q: i8[n], s: f32[(n + 7) / 8]) -> c {\n"
       " c[] = sum(k < n, s[k / 8] * f32(q[k]))\n}\n"},
      {"A: f32[n + 3]", "Out[i < 2 * n] = A[(i + 6) / 2]",
       "split Out.i 8 -> io ii tail=shift\ntensorize Out.ii with op",
       "intrinsic op(a: f32[4]) -> c { c[i < 8] = a[i / 2] }\n"},
      {POINTWISE("3", "5"),
       "fuse Out.y Out.x -> q\nfuse Out.b Out.q -> p\n" TILE "tensorize Out.pi with full",
       FULL_TILE},
      {POINTWISE("3", "5"),
       "fuse Out.y Out.x -> p\n" TILE
       "cache_write Out at Out.fo -> L\ncache_read X at Out.po -> R\n" CALL,
       ANY_TILE},
      {CONVOLUTION("W", "C"),
       "fuse Out.s Out.c -> q\ntile Out.x Out.f 2 4 -> po fo pi fi\nreorder Out r pi fi q\n" CALL,
       ANY_TILE},
      {POINTWISE("H", "W"), "fuse Out.b Out.y -> q\nfuse Out.q Out.x -> p\n" TILE CALL, ANY_TILE},
      {CONVOLUTION("6", "2"), ROWS_OF_WINDOWS CALL, ANY_TILE},
  };
  tw_assert_listed_cases(CASES, G_N_ELEMENTS(CASES), true);
}

static TwSchedule *schedule_listed(const TwListedCase *listed) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwDraft draft = tw_listed_case_to_draft(arena, listed, "k");
  g_autofree char *text = tw_draft_to_text(&draft);
  return tw_test_schedule(text);
}

/* Returns the offsets of the three elements in the refusal's example, and their two steps. */
static void read_example(const char *message, int offsets[3], int steps[2]) {
  g_autoptr(GRegex) numbers = g_regex_new("\\d+", 0, 0, NULL);
  g_autoptr(GMatchInfo) found = NULL;
  int values[14];
  g_regex_match(numbers, strstr(message, "its shape"), 0, &found);
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++, g_match_info_next(found, NULL)) {
    g_autofree char *number = g_match_info_fetch(found, 0);
    values[i] = (int)g_ascii_strtoll(number, NULL, 10);
  }
  for (int i = 0; i < 3; i++) {
    const int *element = &values[3 + 3 * i];
    offsets[i] = (element[0] * values[1] + element[1]) * values[2] + element[2];
  }
  memcpy(steps, &values[12], 2 * sizeof *steps);
}

static void test_uneven_rows_are_packed(void) {
  static const TwListedCase WINDOWS = {
      CONVOLUTION("5", "2"),
      "fuse Out.y Out.x -> p\ntile Out.p Out.f 6 16 -> po fo pi fi\nreorder Out r s pi fi c", NULL};
  g_autoptr(TwSchedule) schedule = schedule_listed(&WINDOWS);
  g_autoptr(GError) refusal = NULL;
  g_assert_null(
      tw_schedule_apply_advised(schedule, "tensorize Out.pi with gemm_6x16", NULL, &refusal));
  assert_contains(refusal->message, "X is not evenly spaced along pi: where its shape is [");
  int offsets[3], steps[2];
  read_example(refusal->message, offsets, steps);
  g_assert_cmpint(steps[0], ==, offsets[1] - offsets[0]);
  g_assert_cmpint(steps[1], ==, offsets[2] - offsets[1]);
  g_assert_cmpint(steps[0], !=, steps[1]);

  g_autofree char *fix = g_strjoinv("\n", tw_error_get_fix(refusal, 0)->steps);
  assert_contains(fix, "pack X");
  g_autoptr(TwSchedule) packed = tw_schedule_apply_text(schedule, fix, NULL);
  g_assert_cmpint(list_calls(packed).count, ==, 1);
  assert_proved(packed);
}

static void test_rows_that_may_be_empty(void) {
  g_autoptr(TwSchedule) schedule =
      schedule_with("kernel f(A: f32[H, W - 2]) -> B { B[y < H, x < W - 2] = A[y, x] }",
                    "fuse B.y B.x -> p\ntensorize B.p with copy_f32");
  g_assert_cmpint(list_calls(schedule).at[0]->call.operands.at[0].carries, ==, 1 << 1);
}

/* Kernels on the left, descriptions on the right. */
static void test_spellings_of_a_shift(void) {
  static const char *const SPELLINGS[][2] = {
      {"u8(4 * (k % 2))", "u8(k % 2) * 4"},
      {"(u8(k) & 1) << 2", "(u8(k) & 1) << 2"},
      {"u8(i32(k) % 2 * 4)", "4 * (1 & u8(k))"},
      {"select(k % 2 == 1, u8(4), 0)", "select(k % 2 != 0, u8(4), 0)"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(SPELLINGS); i++) {
    g_autofree char *text =
        g_strdup_printf("kernel f(Q: u8[n]) -> B { B[k < 2 * n] = Q[k / 2] >> (%s) }\n"
                        "intrinsic op(q: u8[3]) -> b { b[k < 6] = q[k / 2] >> (%s) }",
                        SPELLINGS[i][0], SPELLINGS[i][1]);
    g_autoptr(TwSchedule) schedule =
        schedule_with(text, "split B.k 6 -> ko ki\ntensorize B.ki with op");
    assert_proved(schedule);
  }
}

/* Just the tiles that start at a multiple of the divisor fit. */
static void test_offsets_and_tiles(void) {
  for (int i = 0; i < 18; i++) {
    int divisor = 2 + i % 3, tile = i / 3 % 2 ? 6 : 8, offset = i / 6 * 2;
    g_autofree char *text =
        g_strdup_printf("kernel f(A: f32[n + 16]) -> B { B[i < n] = A[(i + %d) / %d] }\n"
                        "intrinsic op(a: f32[4]) -> c { c[i < %d] = a[i / %d] }",
                        offset, divisor, tile, divisor);
    g_autofree char *steps = g_strdup_printf("split B.i %d -> io ii\ntensorize B.ii with op", tile);
    g_autoptr(TwSchedule) schedule = try_schedule_with(text, steps, NULL);
    g_assert_cmpint(schedule != NULL, ==, tile % divisor == 0 && offset % divisor == 0);
    if (schedule)
      assert_proved(schedule);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/matches", test_matches);
  g_test_add_func("/uneven-rows-are-packed", test_uneven_rows_are_packed);
  g_test_add_func("/rows-that-may-be-empty", test_rows_that_may_be_empty);
  g_test_add_func("/spellings-of-a-shift", test_spellings_of_a_shift);
  g_test_add_func("/offsets-and-tiles", test_offsets_and_tiles);
  return g_test_run();
}
