/* The verifier, and structural equality. */
#include "core/ir/equal.h"
#include "core/ir/verify.h"
#include "tests/support/support.h"

static const char copy[] = "kernel k(A: f32[n, 4]) -> B {\n B[i < n] = A[i, 0] + 1\n}\n";

static void assert_broken(const TwFunc *func, const TwStmt *body, TwForm form, const char *words) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(GError) error = NULL;
  g_assert_false(tw_func_verify(tw_func_with_body(arena, func, body), form, &error));
  tw_test_assert_error(error, 0, words);
}

static void test_faults(void) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwSchedule) schedule = tw_test_schedule(copy);
  const TwFunc *func = tw_schedule_get_nest(schedule);
  g_assert_true(tw_func_verify(func, TW_FORM_NEST, NULL));
  const TwStmt *loop = func->body;
  const TwStmt *store = loop->body;
  const TwTensor *input = func->params.at[1].tensor;
  const TwTensor *output = store->store.buffer;
  const TwExpr *zero = tw_int(arena, 0);
  const TwExpr *one = tw_const(arena, TW_F32, (TwValue){.f = 1});
  const TwOrigin nowhere = {0};
#define STORE(tensor, value, ...)                                                                  \
  tw_store(arena, nowhere, tensor, TW_EXPRS(__VA_ARGS__), value, NULL)

  assert_broken(func, store, TW_FORM_NEST, "i defined B");
  assert_broken(func, tw_sequence(arena, loop, store), TW_FORM_NEST, "i defined");
  assert_broken(func, tw_stmt_with_body(arena, loop, loop), TW_FORM_NEST, "i inside");
  assert_broken(func, STORE(input, one, zero, zero), TW_FORM_NEST, "A read-only");
  assert_broken(func, STORE(output, one, zero, zero), TW_FORM_NEST, "B 2 indices");
  assert_broken(func, STORE(output, zero, zero), TW_FORM_NEST, "index f32");
  assert_broken(func, STORE(output, one, one), TW_FORM_NEST, "f32 index");
  assert_broken(func, STORE(output, tw_broadcast(arena, one, 8), zero), TW_FORM_NEST, "lanes 8");
  assert_broken(func, STORE(output, tw_binary(arena, TW_OP_MOD, one, one), zero), TW_FORM_NEST,
                "% f32");
  assert_broken(func, STORE(output, tw_address(arena, output, TW_EXPRS(zero)), zero), TW_FORM_NEST,
                "address");
  assert_broken(func, tw_if(arena, nowhere, zero, loop, NULL), TW_FORM_NEST, "bool");
  assert_broken(func,
                tw_eval(arena, nowhere,
                        tw_extern(arena, TW_F32, "put", TW_EXPRS(tw_broadcast(arena, one, 8)))),
                TW_FORM_NEST, "put vector");
  assert_broken(func, loop, TW_FORM_FLAT, "A 2 indices");

  const TwTensor scratch = {"T", TW_TENSOR_SCRATCH, TW_F32, .shape = TW_EXPRS(tw_int(arena, 2))};
  const TwStmt *fill = STORE(&scratch, one, zero);
  assert_broken(func, fill, TW_FORM_NEST, "T defined");
  assert_broken(func, tw_alloc(arena, nowhere, &scratch, fill), TW_FORM_PLANNED, "T storage");

  const TwTensor ragged = {"R", TW_TENSOR_SCRATCH, TW_F32,
                           .shape = TW_EXPRS(tw_var(arena, loop->loop.var))};
  assert_broken(func, tw_stmt_with_body(arena, loop, tw_alloc(arena, nowhere, &ragged, store)),
                TW_FORM_NEST, "R sizes");
}

static bool equals_copy(const char *text) {
  g_autoptr(TwSchedule) a = tw_test_schedule(copy);
  g_autoptr(TwSchedule) b = tw_test_schedule(text);
  return tw_func_equal(tw_schedule_get_nest(a), tw_schedule_get_nest(b));
}

static void test_equality(void) {
  g_assert_true(equals_copy("kernel other(X: f32[m, 4]) -> Y {\n Y[j < m] = X[j, 0] + 1\n}"));
  g_assert_false(equals_copy("kernel k(A: f32[n, 4]) -> B {\n B[i < n] = A[i, 0] + 2\n}"));
  g_assert_false(equals_copy("kernel k(A: f32[n, 4]) -> B {\n B[i < n] = A[i, 1] + 1\n}"));
  g_assert_false(equals_copy("kernel k(A: f32[n, 5]) -> B {\n B[i < n] = A[i, 0] + 1\n}"));
  g_assert_false(
      equals_copy("kernel k(A: f32[n, 4]) -> B {\n attr a = 1\n B[i < n] = A[i, 0] + 1\n}"));
  g_assert_false(equals_copy("kernel k(A: f32[n, 4]) -> B {\n B[i < n] = A[i, 0] + 1\n}\n"
                             "schedule k {\n parallel B.i\n}"));
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/verify/faults", test_faults);
  g_test_add_func("/verify/equality", test_equality);
  return g_test_run();
}
