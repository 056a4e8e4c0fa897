/* Products of sizes. A kernel's `products` bound all that it multiplies without wrapping. */
#pragma once

#include "core/ir/kernel.h"

enum { TW_PRODUCT_BITS = 56 };

/* Whether it multiplies or divides integers by more than a constant. */
bool tw_op_is_nonlinear(const TwExpr *expr);
/* Whether any part of any of them does. */
bool tw_exprs_are_nonlinear(TwExprs exprs);

/* Of sums and products of sizes and constants. A size that is 0, or not in `sizes`, counts as 1. */
double tw_product_evaluate(const TwExpr *product, TwBindings sizes);
/* The first of the kernel's products that is above 2^TW_PRODUCT_BITS, or NULL. */
const TwExpr *tw_kernel_find_overflow(const TwKernel *kernel, TwBindings sizes);
