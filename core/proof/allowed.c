/* A test may be any condition, so its values are found by trying. The candidates are the numbers in
 * it, their neighbours and simple combinations, and the ends of the type. Where of two adjacent
 * candidates just one passes, bisection finds the edge between them. So 0 <= 3 * x < 1000 gives 0
 * and 333. Each value that is found passes, but a test may have others that are missed. */
#include "core/proof/allowed.h"

#include "core/ir/walk.h"

#include <math.h>

enum { MOST_LANDMARKS = 6, SMALL = 8, MOST_TRIED_SCALARS = 300 };

typedef TW_LIST(double) Landmarks;
typedef TW_LIST(int64_t) Ranks;

static TwValue evaluate(const TwExpr *expr, TwValue element) {
  const TwExpr *const *args = expr->args.at;
  if (expr->args.count == 0)
    return expr->op == TW_OP_CONST ? expr->value : element;
  TwValue a = evaluate(args[0], element);
  if (expr->op == TW_OP_SELECT)
    return evaluate(args[a.i ? 1 : 2], element);
  if (tw_op_is(expr->op, TW_OPS_LAZY))
    return a.i == (expr->op == TW_OP_AND) ? evaluate(args[1], element) : a;
  if (tw_op_is(expr->op, TW_OPS_CONVERSION))
    return tw_value_convert(expr->op, args[0]->type, expr->type, a);
  return tw_op_apply(expr->op, args[0]->type, a,
                     expr->args.count > 1 ? evaluate(args[1], element) : a);
}

bool tw_settled_test_holds(const TwExpr *test, TwValue element) {
  return !test || evaluate(test, element).i;
}

typedef struct {
  TwArena *arena;
  TwCallSetting setting;
  const TwVar *element;
} Allowance;

static const TwExpr *settle(const TwExpr *expr, void *data) {
  const Allowance *settling = data;
  TwCallSetting setting = settling->setting;
  if (expr->op != TW_OP_VAR) {
    for (int i = 0; i < expr->args.count; i++)
      if (expr->args.at[i]->op != TW_OP_CONST)
        return expr;
    return tw_const(settling->arena, expr->type, evaluate(expr, (TwValue){0}));
  }
  if (expr->var == settling->element)
    return expr;
  for (int i = 0; i < setting.kernel->inputs.count; i++)
    if (setting.kernel->inputs.at[i].var == expr->var)
      return tw_const(settling->arena, expr->type, setting.scalars[i]);
  return tw_int(settling->arena, tw_bindings_find(setting.sizes, expr->var)->value);
}

const TwExpr *tw_settle_test(TwArena *arena, TwCallSetting setting,
                             const TwDataAssumption *assumption) {
  Allowance settling = {arena, setting, assumption->element};
  return tw_expr_rewrite(assumption->test,
                         &(TwRewriter){arena, .after_expr = settle, .data = &settling});
}

/* An integer that is ordered like the value. The same function leads back. */
static int64_t swap_rank(TwType type, int64_t bits) {
  if (tw_type_is_float(type))
    return bits < 0 ? bits ^ INT64_MAX : bits;
  return type == TW_U64 ? bits ^ INT64_MIN : bits;
}

static TwValue get_ranked(TwType type, int64_t rank) {
  TwValue value = {.i = swap_rank(type, rank)};
  return tw_type_is_float(type) ? tw_value_cast(TW_F64, type, value) : value;
}

static void list_landmarks(TwArena *arena, const TwExpr *expr, Landmarks *landmarks) {
  for (int i = 0; i < expr->args.count; i++)
    list_landmarks(arena, expr->args.at[i], landmarks);
  double value = expr->op == TW_OP_CONST ? tw_value_cast(expr->type, TW_F64, expr->value).f : 0;
  if (value != 0 && isfinite(value) && landmarks->count < MOST_LANDMARKS)
    tw_append(arena, landmarks, value);
}

static void add_candidate(TwArena *arena, Ranks *ranks, TwType type, double number) {
  tw_append(arena, ranks, swap_rank(type, tw_value_cast(TW_F64, type, (TwValue){.f = number}).i));
}

static int compare_ranks(const void *a, const void *b) {
  int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

static Ranks list_candidates(TwArena *arena, const TwAllowed *allowed) {
  TwType type = allowed->type;
  Landmarks landmarks = {0};
  Ranks ranks = {0};
  if (allowed->test)
    list_landmarks(arena, allowed->test, &landmarks);
  add_candidate(arena, &ranks, type, -INFINITY);
  add_candidate(arena, &ranks, type, INFINITY);
  for (int number = -SMALL; number <= SMALL; number++)
    add_candidate(arena, &ranks, type, number);
  /* Zero is no landmark, but it may be the other end of an open range, as in 0 < x < 1. */
  for (int i = 0; tw_type_is_float(type) && i < landmarks.count; i++)
    add_candidate(arena, &ranks, type, landmarks.at[i] / 2);
  for (int i = 0; i < landmarks.count; i++)
    for (int j = 0; j < landmarks.count; j++) {
      double a = landmarks.at[i], b = landmarks.at[j];
      const double numbers[] = {
          -a, a - 1, a + 1, a - b, a + b, a * b, a / b, (a + b) / 2, floor((a - 1) / b) * b};
      for (size_t n = 0; n < G_N_ELEMENTS(numbers); n++)
        add_candidate(arena, &ranks, type, numbers[n]);
    }
  qsort(ranks.at, ranks.count, sizeof *ranks.at, compare_ranks);
  return ranks;
}

static bool passes(const TwAllowed *allowed, int64_t rank) {
  return tw_settled_test_holds(allowed->test, get_ranked(allowed->type, rank));
}

static void add_edge(TwArena *arena, TwAllowed *allowed, int64_t rank) {
  TwValue value = get_ranked(allowed->type, rank);
  if (allowed->edges.count == 0 || allowed->edges.at[allowed->edges.count - 1].i != value.i)
    tw_append(arena, &allowed->edges, value);
}

/* Just one of `low` and `high` passes. Returns the passing side of a step between them. */
static int64_t bisect(const TwAllowed *allowed, int64_t low, int64_t high) {
  bool low_passes = passes(allowed, low);
  for (uint64_t half; (half = ((uint64_t)high - (uint64_t)low) / 2) > 0;) {
    int64_t middle = low + (int64_t)half;
    *(passes(allowed, middle) == low_passes ? &low : &high) = middle;
  }
  return low_passes ? low : high;
}

TwAllowed tw_find_allowed(TwArena *arena, TwCallSetting setting, int input) {
  TwParam param = setting.kernel->inputs.at[input];
  TwAllowed allowed = {.type = param.var ? param.var->type : param.tensor->type};
  TwDataAssumptions assumptions = setting.kernel->data_assumptions;
  for (int i = 0; i < assumptions.count; i++)
    if (tw_assumption_is_about(&assumptions.at[i], param))
      allowed.test =
          tw_and(arena, allowed.test, tw_settle_test(arena, setting, &assumptions.at[i]));
  Ranks ranks = list_candidates(arena, &allowed);
  bool last_passed = false;
  for (int i = 0; i < ranks.count; i++) {
    if (i > 0 && ranks.at[i] == ranks.at[i - 1])
      continue;
    bool is_allowed = passes(&allowed, ranks.at[i]);
    if (i > 0 && is_allowed != last_passed)
      add_edge(arena, &allowed, bisect(&allowed, ranks.at[i - 1], ranks.at[i]));
    if (is_allowed)
      add_edge(arena, &allowed, ranks.at[i]);
    last_passed = is_allowed;
  }
  return allowed;
}

typedef struct {
  TwArena *arena;
  TwCallSetting setting;
  const bool *is_given;
  int tries_left;
} ScalarSearch;

static bool is_empty(const TwTensor *tensor, TwBindings sizes) {
  int64_t extent = 0;
  for (int i = 0; i < tensor->shape.count; i++)
    if (tw_expr_evaluate(tensor->shape.at[i], sizes, &extent) && extent == 0)
      return true;
  return false;
}

static bool is_named(const TwKernel *kernel, TwParam input) {
  for (int i = 0; i < kernel->data_assumptions.count; i++) {
    const TwDataAssumption *one = &kernel->data_assumptions.at[i];
    if (input.var ? tw_expr_uses_var(one->test, input.var) : one->tensor == input.tensor)
      return true;
  }
  return false;
}

static bool can_fill_tensors(const ScalarSearch *search) {
  const TwKernel *kernel = search->setting.kernel;
  for (int i = 0; i < kernel->inputs.count; i++) {
    TwParam input = kernel->inputs.at[i];
    if (input.tensor && is_named(kernel, input) && !(search->is_given && search->is_given[i]) &&
        !is_empty(input.tensor, search->setting.sizes) &&
        tw_find_allowed(search->arena, search->setting, i).edges.count == 0)
      return false;
  }
  return true;
}

static bool settle_from(ScalarSearch *search, int input) {
  const TwKernel *kernel = search->setting.kernel;
  while (input < kernel->inputs.count &&
         (kernel->inputs.at[input].tensor || !is_named(kernel, kernel->inputs.at[input])))
    input++;
  if (input == kernel->inputs.count)
    return can_fill_tensors(search);
  TwAllowed allowed = tw_find_allowed(search->arena, search->setting, input);
  TwValue *value = &search->setting.scalars[input], wished = *value;
  if (tw_settled_test_holds(allowed.test, wished) && settle_from(search, input + 1))
    return true;
  int count = search->is_given && search->is_given[input] ? 0 : allowed.edges.count;
  /* From the middle on, since the ends of a type are the least likely to suit the others. */
  for (int i = 0; i < count && search->tries_left-- > 0; i++) {
    *value = allowed.edges.at[(i + count / 2) % count];
    if (settle_from(search, input + 1))
      return true;
  }
  *value = wished;
  return false;
}

bool tw_settle_scalars(TwCallSetting setting, const bool *is_given) {
  g_autoptr(TwArena) arena = tw_arena_new();
  return settle_from(&(ScalarSearch){arena, setting, is_given, MOST_TRIED_SCALARS}, 0);
}

bool tw_kernel_has_data(const TwKernel *kernel, TwBindings sizes) {
  if (kernel->data_assumptions.count == 0)
    return true;
  g_autofree TwValue *scalars = g_new0(TwValue, kernel->inputs.count);
  return tw_settle_scalars((TwCallSetting){kernel, sizes, scalars}, NULL);
}
