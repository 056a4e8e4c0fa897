/* What the proof reports. */
#include "core/ir/walk.h"
#include "core/proof/proof.h"
#include "tests/proof/mutate.h"
#include "tests/support/support.h"

#define DOUBLE "kernel double(A: f32[n]) -> B {\n B[i < n] = A[i] * 2\n}\n"
#define TOTAL "kernel total(A: i32[n]) -> S {\n S[] = sum(k < n, A[k])\n}\n"
#define CHAIN                                                                                      \
  "kernel chain(A: f32[n, m]) -> Q {\n sample n = 6, m = 9\n"                                      \
  " P[i < n, j < m] = A[i, j] * 2\n Q[i < n, j < m] = P[i, j] + 3\n}\n"
#define CUBE "kernel cube(A: f32[n, m, p]) -> B {\n B[i < n, j < m - 2, l < p] = A[i, j, l]\n}\n"

static TwProof *prove(const char *text) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  return tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, NULL, NULL);
}

static void assert_refuted(const char *text, TwMutation mutation, int index, const char *summary) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(text);
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwFunc *mutant = tw_mutate(arena, tw_schedule_get_nest(schedule), mutation, index);
  g_autoptr(TwProof) proof = tw_prove(mutant, (TwBindings){0}, NULL, NULL);
  g_assert_cmpstr(proof->summary, ==, summary);
  g_assert_cmpint(proof->outcome, ==, TW_PROOF_REFUTED);
}

static void test_smallest_counterexamples(void) {
  const char *split = DOUBLE "schedule double {\n split B.i 4 -> io ii\n}";
  assert_refuted(split, TW_DROP_GUARD, 0,
                 "The write to B is out of bounds. Sizes: n = 1. Iteration: B.io = 0, B.ii = 1. "
                 "Element: B[1].");
  assert_refuted(split, TW_MOVE_BOUND, 5,
                 "An element of B is never written. Sizes: n = 1. Element: B[0].");
  assert_refuted(TOTAL, TW_MAKE_PARALLEL, 0,
                 "Two iterations of S.k write the same element of S. Sizes: n = 2. "
                 "Iteration: S.k = 0. Element: S[].");
  assert_refuted(TOTAL, TW_MOVE_BOUND, 2,
                 "The reduction of S leaves out a term. Sizes: n = 1. Element: S[].");
  assert_refuted(TOTAL, TW_SWAP_STATEMENTS, 0,
                 "The reduction of S is initialised after it has begun. Sizes: n = 1. "
                 "Element: S[].");
  assert_refuted(TOTAL, TW_DROP_STATEMENT, 3,
                 "The reduction of S takes a term twice. Sizes: n = 1. Iteration: S.k = 0. "
                 "Element: S[].");
  assert_refuted(CHAIN, TW_SWAP_STATEMENTS, 0,
                 "The read of P finds no earlier write of its element. Sizes: n = 1, m = 1. "
                 "Iteration: Q.i = 0, Q.j = 0. Element: P[0, 0].");
}

static void test_loops_that_are_not_affine(void) {
  static const char *const STEPS[] = {
      "fuse B.i B.j -> f\n parallel B.f",
      "fuse B.i B.j -> f\n fuse B.f B.l -> g",
      "fuse B.j B.l -> f\n fuse B.i B.f -> g\n split B.g 8 -> o v\n vectorize B.v",
      "fuse B.i B.j -> f\n split B.f 8 -> o v\n split B.o 3 -> a b\n reorder B l v",
      "fuse B.i B.j -> f\n split B.f parts=4 -> o v\n parallel B.o",
      "tile B.i B.j 4 8 -> a b c d\n fuse B.a B.b -> f\n parallel B.f",
      "fuse B.j B.l -> f\n split B.f 4 -> o v tail=shift\n vectorize B.v",
      "split B.i parts=1000 -> o v",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(STEPS); i++) {
    g_autofree char *text = g_strdup_printf(CUBE "schedule cube {\n %s\n}", STEPS[i]);
    g_autoptr(TwProof) proof = prove(text);
    g_test_message("%s", STEPS[i]);
    g_assert_cmpstr(proof->summary, ==, "Proved for all sizes.");
  }
}

static void test_indices_from_data(void) {
  static const char *const VALUES[] = {
      "T[clamp(i64(J[i]) + i64(J[n - 1 - i]), 0, n - 1)]",
      "T[clamp(i64(J[clamp(i64(J[i]), 0, n - 1)]), 0, n - 1)]",
      "select(0 <= i64(J[i]) < n, T[J[i]], 0)",
      "select(i32(i) > 2, T[i - 3], f32(J[i]))",
      "T[(i * i + i64(J[i])) % n]",
  };
  static const char *const STEPS[] = {"inline T\n inline J",
                                      "compute_at T B.o\n cache_read J at B.o -> Jc"};
  for (size_t i = 0; i < 2 * G_N_ELEMENTS(VALUES); i++) {
    g_autofree char *text = g_strdup_printf(
        "kernel k(A: f32[n], I: i32[n]) -> B {\n T[i < n] = A[i] * 2\n J[i < n] = I[i] + 1\n"
        " B[i < n] = %s\n}\nschedule k {\n split B.i 4 -> o v\n %s\n}",
        VALUES[i / 2], STEPS[i % 2]);
    g_autoptr(TwProof) proof = prove(text);
    g_test_message("%s", VALUES[i / 2]);
    g_assert_cmpstr(proof->summary, ==, "Proved for all sizes.");
  }
}

/* Inside B.i, the loop of Q has one iteration, so two loads of I are one element. */
static void test_one_element_in_two_spellings(void) {
  static const char *const VALUES[] = {
      "P[j + i64(I[i] % 3), i]",
      "P[j + i64(I[i] % 2) * i64(I[i] % 3), i]",
      "P[j + i64(I[min(i64(I[i]), n - 1)] % 3), i]",
      "P[j + clamp(i64(F[i]), 0, 2), i]",
      "select(I[i] < 3, P[j + i64(I[i]), i], 0)",
  };
  for (size_t i = 0; i < G_N_ELEMENTS(VALUES); i++) {
    g_autofree char *text = g_strdup_printf(
        "kernel k(A: f32[12, n], I: u8[n], F: f32[n]) -> B {\n P[j < 12, i < n] = A[j, i] + 1\n"
        " Q[j < 10, i < n] = %s\n B[j < 8, i < n] = Q[j + i64(I[i] %% 3), i]\n}\n"
        "schedule k {\n compute_at Q B.i\n}",
        VALUES[i]);
    g_autoptr(TwProof) proof = prove(text);
    g_test_message("%s", VALUES[i]);
    g_assert_cmpstr(proof->summary, ==, "Proved for all sizes.");
  }
}

static void test_empty_reduction_through_a_cache(void) {
  g_autoptr(TwProof) proof =
      prove("kernel k(A: f32[0, 2]) -> S {\n S[i < 2] = sum(k < 0, r < 3, A[k, i])\n}\n"
            "schedule k {\n cache_write S at S.r -> W\n}");
  g_assert_cmpstr(proof->summary, ==, "Proved for all sizes.");
}

typedef struct {
  TwArena *arena;
  int64_t last;
} Cap;

static const TwStmt *cap_update_address(const TwStmt *stmt, void *data) {
  const Cap *cap = data;
  if (stmt->kind != TW_STMT_STORE || stmt->origin.role != TW_ROLE_UPDATE)
    return stmt;
  TwStmt *copy = tw_clone(cap->arena, TwStmt, stmt);
  copy->store.indices = tw_list_copy(cap->arena, stmt->store.indices);
  copy->store.indices.at[0] =
      tw_binary(cap->arena, TW_OP_MIN, stmt->store.indices.at[0], tw_int(cap->arena, cap->last));
  return copy;
}

/* Of four sums, min(i, 3) is the address that each update reads, and min(i, 2) is not. */
static void test_update_address_in_other_words(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule("kernel rows(A: i32[4, n]) -> S {\n S[i < 4] = sum(k < n, A[i, k])\n}\n");
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  g_autoptr(TwArena) arena = tw_arena_new();
  for (int last = 2; last <= 3; last++) {
    TwRewriter rewriter = {arena, .after_stmt = cap_update_address, .data = &(Cap){arena, last}};
    const TwFunc *capped = tw_func_with_body(arena, nest, tw_stmt_rewrite(nest->body, &rewriter));
    g_autoptr(TwProof) proof = tw_prove(capped, (TwBindings){0}, NULL, NULL);
    g_assert_cmpint(proof->outcome, ==, last == 3 ? TW_PROOF_ALL_SIZES : TW_PROOF_REFUTED);
  }
}

static void test_only_the_sizes_named(void) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(
      CHAIN "schedule chain {\n fuse Q.i Q.j -> f\n split Q.f 10 -> o v\n reorder Q v o\n}");
  TwBinding given = {tw_schedule_get_kernel(schedule)->sizes.at[0], 100};
  g_autoptr(TwProof) proof =
      tw_prove(tw_schedule_get_nest(schedule), (TwBindings){.at = &given, 1}, NULL, NULL);
  g_assert_cmpint(proof->outcome, ==, TW_PROOF_SOME_SIZES);
  g_assert_true(g_str_has_prefix(proof->summary, "Proved only at n = 5, m = 7; n = 100, m = 9. "));
  g_assert_true(g_str_has_suffix(proof->reason, "is not affine."));
}

static void test_false_factoring(void) {
  g_autoptr(TwSchedule) schedule =
      tw_test_schedule(TOTAL "schedule total {\n split S.k 4 -> o v\n rfactor S.v -> P\n}");
  g_autoptr(TwArena) arena = tw_arena_new();
  TwFunc *func = tw_func_copy(arena, tw_schedule_get_nest(schedule));
  func->factorings = tw_list_copy(arena, func->factorings);
  TwExprs *point = &func->factorings.at[0].point;
  *point = tw_list_copy(arena, TW_EXPRS(tw_offset(arena, point->at[0], 1)));
  g_autoptr(TwProof) proof = tw_prove(func, (TwBindings){0}, NULL, NULL);
  g_assert_cmpint(proof->outcome, ==, TW_PROOF_REFUTED);
  g_assert_cmpstr(proof->counterexample.fault, ==,
                  "The reduction of S takes a term that it does not have.");
}

static void test_cancel(void) {
  g_autoptr(TwSchedule) schedule = tw_test_schedule(CHAIN);
  g_autoptr(GCancellable) cancellable = g_cancellable_new();
  g_autoptr(GError) error = NULL;
  g_cancellable_cancel(cancellable);
  g_assert_null(tw_prove(tw_schedule_get_nest(schedule), (TwBindings){0}, cancellable, &error));
  g_assert_error(error, G_IO_ERROR, G_IO_ERROR_CANCELLED);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/proof/smallest-counterexamples", test_smallest_counterexamples);
  g_test_add_func("/proof/loops-that-are-not-affine", test_loops_that_are_not_affine);
  g_test_add_func("/proof/indices-from-data", test_indices_from_data);
  g_test_add_func("/proof/one-element-in-two-spellings", test_one_element_in_two_spellings);
  g_test_add_func("/proof/empty-reduction-through-a-cache", test_empty_reduction_through_a_cache);
  g_test_add_func("/proof/update-address-in-other-words", test_update_address_in_other_words);
  g_test_add_func("/proof/only-the-sizes-named", test_only_the_sizes_named);
  g_test_add_func("/proof/false-factoring", test_false_factoring);
  g_test_add_func("/proof/cancel", test_cancel);
  return g_test_run();
}
