#include "core/ir/products.h"

#include <math.h>

bool tw_op_is_nonlinear(const TwExpr *expr) {
  bool divides = tw_op_is(expr->op, TW_OPS_DIVISION);
  return (divides || expr->op == TW_OP_MUL) && tw_type_is_integer(expr->type) &&
         expr->args.at[1]->op != TW_OP_CONST && (divides || expr->args.at[0]->op != TW_OP_CONST);
}

bool tw_exprs_are_nonlinear(TwExprs exprs) {
  for (int i = 0; i < exprs.count; i++)
    if (tw_op_is_nonlinear(exprs.at[i]) || tw_exprs_are_nonlinear(exprs.at[i]->args))
      return true;
  return false;
}

double tw_product_evaluate(const TwExpr *product, TwBindings sizes) {
  int64_t value = 1;
  if (product->args.count == 0)
    return tw_expr_evaluate(product, sizes, &value) ? (double)MAX(value, 1) : 1;
  double a = tw_product_evaluate(product->args.at[0], sizes);
  double b = tw_product_evaluate(product->args.at[1], sizes);
  return product->op == TW_OP_MUL ? a * b : a + b;
}

const TwExpr *tw_kernel_find_overflow(const TwKernel *kernel, TwBindings sizes) {
  for (int i = 0; i < kernel->products.count; i++)
    if (tw_product_evaluate(kernel->products.at[i], sizes) > ldexp(1, TW_PRODUCT_BITS))
      return kernel->products.at[i];
  return NULL;
}
