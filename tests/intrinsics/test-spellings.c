/* An intrinsic made from a random region matches it however it is respelled, and does not once its
 * meaning is altered. `-m slow` runs many more. */
#include "codegen/emit/new-intrinsic.h"
#include "core/analysis/facts.h"
#include "core/ir/walk.h"
#include "tests/intrinsics/helpers.h"

typedef struct {
  TwArena *arena;
  GRand *random;
  const char *type;
  bool reduces;
  const char *kernel;
  const char *steps; /* ending in the tensorize */
  int countdown;     /* candidates to pass over before one is altered */
  const TwExpr *other_load;
} Trial;

#define TEXT(...) tw_arena_printf(trial->arena, __VA_ARGS__)
#define PICK(...)                                                                                  \
  ((const char *[]){__VA_ARGS__})[roll(trial, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]

static int roll(Trial *trial, int sides) {
  return g_rand_int_range(trial->random, 0, sides);
}

static const char *make_read(Trial *trial) {
  if (trial->reduces && roll(trial, 2))
    return PICK("u[i, k]", "x[k, j]", "x[i + k, j]", "y[j + k, 1]");
  return PICK("x[i, j]", "x[i + 1, j]", "x[i, j + 2]", "y[j, i]", "y[2 * j, 0]", "x[M - 1 - i, j]",
              "table[code[j]]");
}

static const char *make_value(Trial *trial, int depth) {
  if (depth == 0)
    return make_read(trial);
  const char *a = make_value(trial, depth - 1);
  const char *b = roll(trial, 3) ? make_value(trial, roll(trial, depth))
                                 : PICK("3", "s", "(s * s)", TEXT("%s(i + j)", trial->type));
  switch (roll(trial, 7)) {
  case 0: return TEXT("%s(%s, %s)", PICK("min", "max"), a, b);
  case 1:
    return TEXT("select(%s %s %s, %s, %s)", make_read(trial), PICK("<", ">="), make_read(trial), a,
                b);
  case 2: return TEXT("abs(%s)", a);
  default:
    return TEXT("(%s %s %s)", a,
                PICK("+", "*", "-", trial->type[0] == 'f' ? "+" : PICK("&", "^", "/")), b);
  }
}

static void make_kernel(Trial *trial) {
  const char *type = trial->type = PICK("f32", "f64", "i32", "u8", "i16", "i64");
  trial->reduces = roll(trial, 2);
  const char *value = make_value(trial, 1 + roll(trial, 3));
  /* A guarded gather that no loop of the region moves is refused, since a call needs its address.
   */
  while (strstr(value, "select") && strstr(value, "table"))
    value = make_value(trial, 1 + roll(trial, 3));
  if (trial->reduces)
    value = TEXT("%s(k < 3, %s)", PICK("sum", "sum", "reduce_max"), value);
  trial->kernel =
      TEXT("kernel f(M: size, N: size, x: %s[M + 3, N + 2], y: %s[2 * N + 3, M + 2], u: %s[M, 3],\n"
           "         table: %s[256], code: u8[N], s: %s) -> C {\n"
           "  sample M = 9, N = 11\n  C[i < M, j < N] = %s\n}\n",
           type, type, type, type, type, value);
}

/* Splits and shuffles the loops, and returns one of them. */
static const char *make_steps(Trial *trial) {
  const char *loops[5];
  int count = 0;
  trial->steps = "";
  for (const char *axis = "ij"; *axis; axis++) {
    loops[count++] = TEXT("%c", *axis);
    if (roll(trial, 3) == 0)
      continue;
    loops[count - 1] = TEXT("%co", *axis);
    loops[count++] = TEXT("%ci", *axis);
    trial->steps =
        TEXT("%ssplit C.%c %d -> %co %ci\n", trial->steps, *axis, 1 + roll(trial, 5), *axis, *axis);
  }
  if (trial->reduces)
    loops[count++] = "k";
  /* The region takes no outer half, and the order within it and outside it is random. */
  const char *order[2] = {"", ""};
  const char *first = NULL;
  while (count > 0) {
    int index = roll(trial, count);
    const char *loop = loops[index];
    loops[index] = loops[--count];
    bool is_inside = loop[1] != 'o' && (!first || roll(trial, 4));
    order[is_inside] = TEXT("%s %s", order[is_inside], loop);
    first = is_inside && !first ? loop : first;
  }
  trial->steps = TEXT("%sreorder C%s%s\n", trial->steps, order[0], order[1]);
  return first;
}

static const TwExpr *respell_node(const TwExpr *expr, void *data) {
  Trial *trial = data;
  TwArena *arena = trial->arena;
  if (roll(trial, 2))
    return expr;
  if (expr->op == TW_OP_LOAD) {
    TwExprs indices = tw_list_copy(arena, expr->args);
    for (int d = 0; d < indices.count; d++)
      if (tw_is_about_indices(indices.at[d]))
        indices.at[d] =
            tw_binary(arena, TW_OP_SUB, tw_scale(arena, tw_offset(arena, indices.at[d], 1), 2),
                      tw_offset(arena, indices.at[d], 2));
    return tw_expr_with_args(arena, expr, indices);
  }
  TwOp op = expr->op == TW_OP_LT ? TW_OP_GT : expr->op == TW_OP_GE ? TW_OP_LE : expr->op;
  return op != expr->op || tw_op_is(op, TW_OPS_COMMUTE)
             ? tw_binary(arena, op, expr->args.at[1], expr->args.at[0])
             : expr;
}

/* A copy whose stage and lists may be changed. */
static TwIntrinsic *copy_intrinsic(TwArena *arena, const TwIntrinsic *intrinsic, TwStage **stage) {
  TwIntrinsic *copy = tw_clone(arena, TwIntrinsic, intrinsic);
  TwKernel *description = tw_clone(arena, TwKernel, intrinsic->description);
  *stage = tw_clone(arena, TwStage, description->stages.at[0]);
  (*stage)->axes = tw_list_copy(arena, (*stage)->axes);
  description->stages = (TwStages){0};
  tw_append(arena, &description->stages, *stage);
  description->inputs = (TwParams){0};
  for (int i = intrinsic->description->inputs.count - 1; i >= 0; i--)
    tw_append(arena, &description->inputs, intrinsic->description->inputs.at[i]);
  copy->description = description;
  copy->demands = tw_list_copy(arena, copy->demands);
  return copy;
}

/* Also gives every operand and axis another name. */
static TwSchedule *try_intrinsic(Trial *trial, const TwIntrinsic *intrinsic, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  tw_intrinsic_append_description(text, intrinsic);
  g_autoptr(GRegex) name = g_regex_new("\\b[a-z]\\b", 0, 0, NULL);
  g_autofree char *renamed = g_regex_replace(name, text->str, -1, 0, "my_\\0", 0, NULL);
  g_test_message("%s", renamed);
  return try_schedule_with(TEXT("%s%s}\n", trial->kernel, renamed), trial->steps, error);
}

static void check_respelled(Trial *trial, const TwIntrinsic *drafted) {
  TwStage *stage;
  TwIntrinsic *intrinsic = copy_intrinsic(trial->arena, drafted, &stage);
  stage->value = tw_expr_rewrite(
      stage->value, &(TwRewriter){trial->arena, .after_expr = respell_node, .data = trial});
  if (stage->axes.count == 2 && roll(trial, 2)) {
    TwAxis first = stage->axes.at[0];
    stage->axes.at[0] = stage->axes.at[1];
    stage->axes.at[1] = first;
    intrinsic->demands.at[intrinsic->demands.count - 1].strided = true;
  }
  g_autoptr(GError) error = NULL;
  g_autoptr(TwSchedule) schedule = try_intrinsic(trial, intrinsic, &error);
  g_assert_no_error(error);
  assert_proved(schedule);
}

static TwOp get_other_op(TwOp op) {
  switch (op) {
  case TW_OP_ADD: return TW_OP_SUB;
  case TW_OP_MIN: return TW_OP_MAX;
  case TW_OP_MAX: return TW_OP_MIN;
  case TW_OP_LT: return TW_OP_LE;
  case TW_OP_GE: return TW_OP_GT;
  default: return TW_OP_ADD;
  }
}

static const TwExpr *alter_node(const TwExpr *expr, void *data) {
  Trial *trial = data;
  if (expr->op == TW_OP_LOAD || expr->type == TW_INDEX || expr->op == TW_OP_CAST ||
      expr->op == TW_OP_VAR)
    return expr;
  /* i - s is no other meaning than i + s: the scalar is then given the other sign. */
  if (expr->op == TW_OP_ADD && expr->type == TW_I64 &&
      tw_expr_list_loads(trial->arena, expr).count == 0)
    return expr;
  if (trial->countdown-- != 0)
    return NULL;
  if (expr->op == TW_OP_CONST)
    return tw_const(trial->arena, expr->type,
                    tw_op_apply(TW_OP_ADD, expr->type, expr->value, expr->value));
  if (expr->args.count == 2)
    return tw_binary(trial->arena, get_other_op(expr->op), expr->args.at[0], expr->args.at[1]);
  return tw_unary(trial->arena, TW_OP_NEG, expr);
}

/* Two reads of one operand become the same. */
static const TwExpr *merge_reads(const TwExpr *expr, void *data) {
  const Trial *trial = data;
  return expr->op == TW_OP_LOAD && expr->tensor == trial->other_load->tensor ? trial->other_load
                                                                             : NULL;
}

static void assert_refused(Trial *trial, const TwIntrinsic *intrinsic, int *count) {
  g_autoptr(GError) error = NULL;
  g_assert_null(try_intrinsic(trial, intrinsic, &error));
  g_assert_nonnull(tw_error_get_mismatch(error));
  ++*count;
}

static int check_altered(Trial *trial, const TwIntrinsic *drafted) {
  TwStage *stage;
  TwIntrinsic *intrinsic = copy_intrinsic(trial->arena, drafted, &stage);
  const TwExpr *value = stage->value;
  int count = 0;
  for (int node = 0; node == 0 || trial->countdown < 0; node += 1 + roll(trial, 3)) {
    trial->countdown = node;
    stage->value = tw_expr_rewrite(
        value, &(TwRewriter){trial->arena, .before_expr = alter_node, .data = trial});
    if (trial->countdown < 0)
      assert_refused(trial, intrinsic, &count);
  }
  TwExprs loads = tw_expr_list_loads(trial->arena, value);
  if (loads.count > 0) {
    trial->other_load = loads.at[roll(trial, loads.count)];
    stage->value = tw_expr_rewrite(
        value, &(TwRewriter){trial->arena, .before_expr = merge_reads, .data = trial});
    if (!tw_expr_equal(stage->value, value))
      assert_refused(trial, intrinsic, &count);
  }
  stage->value = value;
  stage->reducer = TW_OP_MIN;
  if (trial->reduces)
    assert_refused(trial, intrinsic, &count);
  return count;
}

static int run_trial(Trial *trial, bool compiles) {
  make_kernel(trial);
  const char *loop = make_steps(trial);
  g_test_message("%s%sat %s", trial->kernel, trial->steps, loop);
  g_autoptr(TwSchedule) schedule = schedule_with(trial->kernel, trial->steps);
  g_autoptr(GError) error = NULL;
  TwNewIntrinsic draft;
  tw_draft_intrinsic(trial->arena, schedule, "C", loop, &draft, &error);
  g_assert_no_error(error);
  trial->steps = TEXT("%s%s", trial->steps, draft.step);
  g_autoptr(TwSchedule) tensorized =
      schedule_with(TEXT("%s%s", trial->kernel, draft.source), trial->steps);
  if (compiles)
    assert_right(tensorized, "generic");
  const TwIntrinsic *drafted = list_calls(tensorized).at[0]->call.intrinsic;
  check_respelled(trial, drafted);
  return check_altered(trial, drafted);
}

static void test_regions(void) {
  int regions = g_test_slow() ? 1000 : 60;
  int alterations = 0;
  for (int seed = 0; seed < regions; seed++) {
    g_autoptr(TwArena) arena = tw_arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_test_message("seed %d", seed);
    alterations += run_trial(&(Trial){.arena = arena, .random = random}, seed % 10 == 0);
  }
  g_test_message("%d regions matched, and %d alterations were refused", regions, alterations);
  g_assert_cmpint(alterations, >, regions);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func("/regions", test_regions);
  return g_test_run();
}
