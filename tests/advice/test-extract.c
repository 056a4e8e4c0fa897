/* The step `extract`, by which a repair gives an intrinsic a plain operand. */
#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/proof.h"
#include "tests/intrinsics/helpers.h"

#define TAPS(type, term)                                                                           \
  "kernel taps(X: " type "[W], K: " type "[3], I: i32[3], z: " type ") -> S {\n"                   \
  "  sample W = 11\n  S[x < W] = " term "\n}\n"
#define INSIDE "1 <= x + s and x + s <= W"
#define GUARDED TAPS("i8", "sum(s < 3, select(" INSIDE ", i32(X[x + s - 1]) * i32(K[s]), 0))")
#define EXTRACT "extract X from S -> P"

typedef struct {
  const char *name, *kernel, *steps;
  const char *text; /* of the operand's value, or of the refusal */
  int rank;
} Case;

static const Case accepted[] = {
    {"product", GUARDED, EXTRACT, "select(1 <= x and x <= W, X[x - 1], ", 1},
    {"placed", GUARDED, "split S.x 4 -> xo xi\n" EXTRACT "\ncompute_at P S.xo\nrfactor S.s -> F",
     "X[x - 1]", 1},
    {"inlined", GUARDED, EXTRACT "\ninline P\nextract K from S -> Q\ninline Q", "X[x - 1]", 1},
    {"float", TAPS("f32", "sum(s < 3, 2 * select(" INSIDE ", X[x + s - 1], z) * K[s])"), EXTRACT,
     "X[x - 1], z)", 1},
    {"test-of-one-axis", TAPS("i32", "reduce_max(s < 3, select(s <= x, X[x - s], 7) * K[s])"),
     EXTRACT, "X[x - s]", 2},
    {"bounds", TAPS("i32", "sum(s < min(3, W - x), X[x + s] * K[s])"), EXTRACT, "select(", 2},
    {"second", TAPS("i32", "sum(s < W, X[x] * X[s])"), EXTRACT " read=2", "X[s]", 1},
};

static void test_accepted(gconstpointer data) {
  const Case *wanted = data;
  g_autoptr(TwSchedule) schedule = schedule_with(wanted->kernel, wanted->steps);
  const TwStage *operand = tw_schedule_get_nest(schedule)->restatements.at[0].operand;
  g_autofree char *value = tw_expr_to_text(operand->value);
  assert_contains(value, wanted->text);
  g_assert_cmpint(operand->axes.count, ==, wanted->rank);
  assert_right(schedule, "generic");
}

static const Case refused[] = {
    {"float-product", TAPS("f32", "sum(s < 3, select(" INSIDE ", X[x + s - 1] * K[s], 0))"),
     EXTRACT, .text = "around that read alone"},
    {"gather", TAPS("i32", "sum(s < 3, X[clamp(i64(I[s]), 0, W - 1)] * K[s])"), EXTRACT,
     .text = "no index from data"},
    {"two-reads", TAPS("i32", "sum(s < W, X[x] * X[s])"), EXTRACT, .text = "from 1 to 2"},
    {"unread", GUARDED, "extract I from S -> P", .text = "does not read I"},
    {"pointwise", TAPS("i32", "X[x] + 1"), EXTRACT, .text = "needs a reduction"},
    {"factored", GUARDED, "rfactor S.s -> F\nextract F from S -> P", .text = "must come before"},
};

static void test_refused(gconstpointer data) {
  const Case *wanted = data;
  g_autoptr(GError) error = NULL;
  g_assert_null(try_schedule_with(wanted->kernel, wanted->steps, &error));
  assert_contains(error->message, wanted->text);
}

/* The proof must fault the restatement itself: a wrong border, test or index, or no guard. */
static void test_false_extraction(void) {
  g_autoptr(TwSchedule) schedule = schedule_with(GUARDED, EXTRACT);
  g_autoptr(TwArena) arena = tw_arena_new();
  const TwFunc *nest = tw_schedule_get_nest(schedule);
  const TwStage *right = nest->restatements.at[0].operand;
  const TwExpr *const *args = right->value->args.at;
  const TwExpr *x = tw_var(arena, right->axes.at[0].var);
  const TwExpr *const wrong[] = {
      tw_select(arena, args[0], args[1], tw_const(arena, TW_I8, (TwValue){.i = 1})),
      tw_select(arena, tw_and(arena, args[0], tw_binary(arena, TW_OP_NE, x, tw_int(arena, 5))),
                args[1], args[2]),
      tw_expr_replace(arena, right->value, x->var, tw_offset(arena, x, 1)), args[1]};
  for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
    TwFunc *func = tw_func_copy(arena, nest);
    TwStage *operand = tw_clone(arena, TwStage, right);
    operand->value = wrong[i];
    func->restatements = tw_list_copy(arena, func->restatements);
    func->restatements.at[0].operand = operand;
    g_autoptr(TwProof) proof = tw_prove(func, (TwBindings){0}, NULL, NULL);
    assert_contains(proof->summary, "Not proved. An extract from S may change its terms.");
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  ADD_CASES("/accepted/", accepted, test_accepted);
  ADD_CASES("/refused/", refused, test_refused);
  g_test_add_func("/proof/false-extraction", test_false_extraction);
  return g_test_run();
}
