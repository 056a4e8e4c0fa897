#include "core/analysis/bends.h"

#include "core/analysis/linear.h"
#include "core/ir/walk.h"

int tw_count_bends(const TwExpr *expr) {
  int count = tw_op_is(expr->op, TW_OPS_EXTREME | TW_OPS_CHOICE | TW_OPS_DIVISION);
  for (int i = 0; i < expr->args.count; i++)
    count += tw_count_bends(expr->args.at[i]);
  return count;
}

/* Any operands of a minimum are an upper bound of it, and the plainest are taken. */
const TwExpr *tw_straighten_bound(TwArena *arena, const TwExpr *bound, bool upper, int most) {
  if (tw_count_bends(bound) <= most)
    return bound;
  TwOp op = upper ? TW_OP_MIN : TW_OP_MAX;
  TwExprs operands = tw_operands(arena, bound, op), kept = {0};
  int total = -1; /* the first operand needs no minimum */
  for (int bends = 0; total + bends < most; bends++)
    for (int i = 0; i < operands.count && total + bends < most; i++) {
      if (tw_count_bends(operands.at[i]) != bends || tw_exprs_find(kept, operands.at[i]) >= 0)
        continue;
      tw_append(arena, &kept, operands.at[i]);
      total += bends + 1;
    }
  return kept.count > 0 ? tw_join_operands(arena, kept, op) : NULL;
}
