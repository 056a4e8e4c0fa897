/* A test of integers holds if select(test, 0, -1) is a safe index into one element, which the
 * bounds check of kernels can decide. Floats are compared by their ranges. */
#include "core/proof/known-data.h"

#include "core/ir/assumed.h"
#include "core/ir/walk.h"
#include "core/proof/canonical.h"
#include "core/proof/data-bounds.h"

typedef struct {
  TwArena *arena;
  const TwKernel *kernel;
  TwDataBounds *bounds;
  bool may_be_padding;
  GHashTable *elements; /* from the condition's loads to what stands for them */
} DataQuery;

static const TwExpr *load_any_element(const TwExpr *load, void *data) {
  DataQuery *query = data;
  if (load->op != TW_OP_LOAD)
    return NULL;
  const TwExpr *element = g_hash_table_lookup(query->elements, load);
  if (element)
    return element;
  const TwTensor *tensor = tw_tensor_held(load->tensor);
  TwExprs indices = {0};
  for (int i = 0; i < tensor->shape.count; i++)
    tw_append(query->arena, &indices,
              tw_var(query->arena, tw_var_new(query->arena, "index", TW_INDEX)));
  element = query->may_be_padding && !tw_tensor_is_given(load->tensor)
                ? tw_var(query->arena, tw_var_new(query->arena, "padding", load->type))
                : tw_load(query->arena, tensor, indices);
  g_hash_table_insert(query->elements, (void *)load, (void *)element);
  return element;
}

static bool is_assumed(const DataQuery *query, const TwExpr *test, const TwExpr *part) {
  const TwExpr *assumed = tw_find_assumed(query->arena, query->kernel->data_assumptions, part);
  if (assumed &&
      tw_exprs_find(tw_chain_operands(query->arena, (TwExprs){0}, assumed, TW_OP_AND), test) >= 0)
    return true;
  for (int i = 0; i < part->args.count; i++)
    if (is_assumed(query, test, part->args.at[i]))
      return true;
  return false;
}

static bool floats_compare(const DataQuery *query, const TwExpr *test) {
  TwFloatSpan a = tw_measure_float(query->bounds, test->args.at[0]);
  TwFloatSpan b = tw_measure_float(query->bounds, test->args.at[1]);
  if (test->op == TW_OP_NE)
    return a.high < b.low || b.high < a.low;
  if (a.maybe_nan || b.maybe_nan)
    return false;
  switch (test->op) {
  case TW_OP_LT: return a.high < b.low;
  case TW_OP_LE: return a.high <= b.low;
  case TW_OP_GT: return a.low > b.high;
  case TW_OP_GE: return a.low >= b.high;
  default:
    return tw_expr_equal(test->args.at[0], test->args.at[1]) ||
           (a.high <= b.low && a.low >= b.high);
  }
}

static bool holds(const DataQuery *query, const TwExpr *test) {
  TwArena *arena = query->arena;
  const TwExpr *const *args = test->args.at;
  if (test->op == TW_OP_AND)
    return holds(query, args[0]) && holds(query, args[1]);
  if (is_assumed(query, test, test) ||
      (test->op == TW_OP_OR && (holds(query, args[0]) || holds(query, args[1]))))
    return true;
  if (tw_op_is_comparison(test->op) && tw_type_is_float(args[0]->type))
    return floats_compare(query, test);
  const TwExpr *index = tw_select(arena, test, tw_int(arena, 0), tw_int(arena, -1));
  return tw_read_stays_inside(
      query->bounds,
      (TwDoubtfulRead){&(TwStage){0}, .indices = TW_EXPRS(index), TW_EXPRS(tw_int(arena, 1))});
}

bool tw_data_is_known(const TwKernel *kernel, const TwExpr *condition, bool may_be_padding) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_autoptr(TwDataBounds) bounds = tw_data_bounds_new(kernel, TW_FLOATS_AS_THEY_ARE);
  g_autoptr(GHashTable) elements = g_hash_table_new(tw_expr_hash, tw_expr_equal);
  DataQuery query = {arena, kernel, bounds, may_be_padding, elements};
  TwRewriter rewriter = {arena, .before_expr = load_any_element, .data = &query};
  return holds(&query, tw_expr_rewrite(condition, &rewriter));
}
