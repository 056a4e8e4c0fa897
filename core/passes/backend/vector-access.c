#include "core/passes/backend/vector-access.h"

#include "core/analysis/linear.h"

bool tw_is_dense(const TwExpr *offsets) {
  return offsets->op == TW_OP_RAMP && tw_expr_equals_int(offsets->args.at[1], 1);
}

TwExprs tw_dense_offsets(TwArena *arena, const TwExpr *base, int64_t distance, int lanes) {
  const TwExpr *first = tw_linear_normalize(arena, tw_offset(arena, base, distance));
  return tw_list_copy(arena, TW_EXPRS(tw_ramp(arena, first, tw_int(arena, 1), lanes)));
}

const TwExpr *tw_strip_displacement(TwArena *arena, const TwExpr *ramp, int64_t *displacement) {
  TwLinear first = tw_linear_from_expr(arena, ramp->args.at[0]);
  *displacement = first.constant;
  first.constant = 0;
  return tw_ramp(arena, tw_linear_to_expr(arena, first), ramp->args.at[1], ramp->lanes);
}

int tw_fit_lanes(int64_t count, int most) {
  int lanes = 1;
  while (2 * lanes <= MIN(count, most))
    lanes *= 2;
  return lanes;
}

bool tw_stmt_is_straight(const TwStmt *stmt) {
  if (stmt->kind == TW_STMT_LET)
    return stmt->let.var->lanes > 1;
  return stmt->kind == TW_STMT_BLOCK || stmt->kind == TW_STMT_ALLOC ||
         stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH;
}
