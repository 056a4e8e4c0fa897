/* A stride keeps an index monotonic and a row contiguous, so i * W + j is bounded and vectorized as
 * an affine index is. A quotient or a remainder of an axis stays an i64, and is scheduled as data
 * is: a region then holds just the elements that are read (lowering/maps.c). */
#include "core/language/products.h"

#include "core/ir/products.h"
#include "core/ir/walk.h"
#include "core/proof/exact.h"
#include "core/proof/unknowns.h"

static bool is_of_sizes(const TwKernel *kernel, const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (!is_of_sizes(kernel, expr->args.at[i]))
      return false;
  return expr->op != TW_OP_LOAD && (expr->op != TW_OP_VAR || tw_expr_uses_any(expr, kernel->sizes));
}

static bool is_nonlinear(const TwExpr *expr) {
  return tw_exprs_are_nonlinear(TW_EXPRS(expr));
}

static const TwExpr *restate(const TwKernelScope *scope, const TwExpr *expr) {
  if (tw_expr_needs_data(expr))
    return NULL;
  return tw_restate_exactly(scope->checker->arena, scope->kernel, tw_kernel_scope_list_axes(scope),
                            expr, &scope->kernel->products);
}

TwPart tw_restate_extent(const TwKernelScope *scope, TwPart part) {
  const TwExpr *expr = part.expr;
  const TwExpr *index =
      expr && expr->type == TW_I64 && is_of_sizes(scope->kernel, expr) && is_nonlinear(expr)
          ? restate(scope, expr)
          : NULL;
  /* It is as long as a loop can be. */
  return index ? (TwPart){index, true, TW_SIZE_MAGNITUDE} : part;
}

static const TwExpr *restate_part(const TwExpr *expr, void *data) {
  const TwKernelScope *scope = data;
  if ((expr->type != TW_BOOL && expr->type != TW_I64) || !is_nonlinear(expr) ||
      !is_of_sizes(scope->kernel, expr))
    return NULL;
  const TwExpr *exact = restate(scope, expr);
  return exact ? tw_cast(scope->checker->arena, expr->type, exact) : NULL;
}

const TwExpr *tw_restate_sizes(const TwKernelScope *scope, const TwExpr *expr) {
  return tw_expr_rewrite(expr, &(TwRewriter){scope->checker->arena, .before_expr = restate_part,
                                             .data = (void *)scope});
}

/* Whether it adds up indices, and multiplies them only by sizes. */
static bool is_strided(const TwKernel *kernel, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  if (is_of_sizes(kernel, expr) || (expr->op == TW_OP_CAST && args[0]->type == TW_INDEX))
    return !tw_expr_needs_data(expr);
  if (!tw_op_is(expr->op, TW_OPS_ARITHMETIC) || expr->type != TW_I64)
    return false;
  const TwExpr *last = args[expr->args.count - 1];
  return is_strided(kernel, args[0]) && is_strided(kernel, last) &&
         (expr->op != TW_OP_MUL || is_of_sizes(kernel, args[0]) || is_of_sizes(kernel, last));
}

typedef struct {
  const TwExpr *strided, *other; /* the sums of each kind of term, or NULL */
  bool has_product;              /* among the others */
} SplitSum;

static void split_sum(const TwKernelScope *scope, const TwExpr *term, bool adds, SplitSum *sum) {
  TwArena *arena = scope->checker->arena;
  bool is_own = is_strided(scope->kernel, term);
  if (!is_own && (term->op == TW_OP_ADD || term->op == TW_OP_SUB)) {
    split_sum(scope, term->args.at[0], adds, sum);
    split_sum(scope, term->args.at[1], adds == (term->op == TW_OP_ADD), sum);
    return;
  }
  const TwExpr **part = is_own ? &sum->strided : &sum->other;
  *part = *part  ? tw_binary(arena, adds ? TW_OP_ADD : TW_OP_SUB, *part, term)
          : adds ? term
                 : tw_unary(arena, TW_OP_NEG, term);
  sum->has_product |= !is_own && term->op == TW_OP_MUL && tw_op_is_nonlinear(term);
}

/* In row[i] * W + j the product stays an i64. Since the sum is inside the tensor and j is small,
 * adding the two as indices cannot overflow. */
const TwExpr *tw_restate_index(const TwKernelScope *scope, const TwExpr *index) {
  TwArena *arena = scope->checker->arena;
  const TwExpr *integer = index->op == TW_OP_CAST ? index->args.at[0] : NULL;
  SplitSum sum = {0};
  if (integer && integer->type == TW_I64 && is_nonlinear(integer))
    split_sum(scope, integer, true, &sum);
  const TwExpr *exact =
      sum.strided && (!sum.other || sum.has_product) ? restate(scope, sum.strided) : NULL;
  if (!exact || !sum.other)
    return exact ? exact : index;
  return tw_add(arena, tw_cast(arena, TW_INDEX, sum.other), exact);
}

TwPart tw_restate_comparison(const TwKernelScope *scope, TwPart test) {
  const TwExpr *const *sides = test.expr->args.at;
  TwKernel *kernel = scope->kernel;
  if (!tw_op_is_comparison(test.expr->op) || sides[0]->type != TW_I64 || !is_nonlinear(test.expr) ||
      !is_strided(kernel, sides[0]) || !is_strided(kernel, sides[1]))
    return test;
  TwExprs products = kernel->products;
  const TwExpr *exact = restate(scope, test.expr);
  bool is_covered = exact && tw_exprs_equal(products, kernel->products);
  kernel->products = products;
  return is_covered ? (TwPart){exact, .is_affine = true} : test;
}
