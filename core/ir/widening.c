#include "core/ir/widening.h"

bool tw_type_is_wide(TwType type) {
  return type == TW_INDEX || type == TW_I64;
}

const TwExpr *tw_strip_widening(const TwExpr *expr) {
  while (expr->op == TW_OP_CAST && tw_type_is_wide(expr->type) &&
         tw_type_is_wide(expr->args.at[0]->type))
    expr = expr->args.at[0];
  return expr;
}
