/* (first + step * lane) % d is (first % d + step % d * lane) % d, whose dividend is small. */
#include "core/passes/backend/remainders.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

enum { LONGEST_PERIOD = 64, LONGEST_EXTENT = 512 }; /* so that the dividend fits 16 bits */

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  const TwFor *loop;
  int64_t extent;
  TwType type; /* as wide as what is stored, so that a mask needs no conversion */
} RemainderNarrower;

static const TwExpr *narrow_constant(const RemainderNarrower *narrower, int64_t value) {
  return tw_const(narrower->arena, narrower->type, (TwValue){.i = value});
}

/* Of `dividend % period`; NULL if it does not fit. */
static const TwExpr *narrow_remainder(const RemainderNarrower *narrower, const TwExpr *dividend,
                                      int64_t period) {
  TwArena *arena = narrower->arena;
  const TwFor *loop = narrower->loop;
  int64_t step = 0;
  if (period > LONGEST_PERIOD || !tw_linear_isolate(arena, dividend, loop->var, &step, NULL))
    return NULL;
  step -= tw_int_floor_div(step, period) * period;
  if (tw_type_size(narrower->type) == 1 && period + step * narrower->extent > UINT8_MAX)
    return NULL;
  const TwExpr *first =
      tw_binary(arena, TW_OP_MOD, tw_expr_replace(arena, dividend, loop->var, loop->begin),
                tw_int(arena, period));
  const TwExpr *lane = tw_sub(arena, tw_var(arena, loop->var), loop->begin);
  const TwExpr *small =
      tw_add(arena, tw_simplify(narrower->facts, first), tw_scale(arena, lane, step));
  return tw_binary(arena, TW_OP_MOD, tw_cast(arena, narrower->type, small),
                   narrow_constant(narrower, period));
}

/* NULL unless the index is a small constant, x % b, x % b / a or x / a % b. */
static const TwExpr *narrow(const RemainderNarrower *narrower, const TwExpr *index) {
  int64_t outer = 0, inner = 1;
  if (tw_expr_is_int(index, &outer))
    return outer >= 0 && outer <= LONGEST_PERIOD ? narrow_constant(narrower, outer) : NULL;
  if (!tw_is_division_by_constant(index, &outer) || outer > LONGEST_PERIOD)
    return NULL;
  const TwExpr *dividend = index->args.at[0], *value = NULL;
  int64_t divisor = outer;
  if (tw_is_quotient(index)) {
    value = narrow(narrower, dividend);
  } else if (tw_is_quotient(dividend) && tw_is_division_by_constant(dividend, &inner) &&
             inner <= LONGEST_PERIOD) {
    value = narrow_remainder(narrower, dividend->args.at[0], inner * outer);
    divisor = inner;
  } else {
    return narrow_remainder(narrower, dividend, outer);
  }
  return value ? tw_binary(narrower->arena, TW_OP_DIV, value, narrow_constant(narrower, divisor))
               : NULL;
}

static const TwExpr *narrow_operands(const TwExpr *expr, void *data) {
  RemainderNarrower narrower = *(const RemainderNarrower *)data;
  if (expr->op == TW_OP_LOAD || expr->type == TW_INDEX)
    return expr;
  if ((expr->op != TW_OP_CAST && !tw_op_is_comparison(expr->op)) ||
      expr->args.at[0]->type != TW_INDEX || !tw_expr_uses_var(expr, narrower.loop->var))
    return NULL;
  TwExprs args = tw_list_copy(narrower.arena, expr->args);
  for (int i = 0; i < args.count; i++) {
    if ((args.at[i] = narrow(&narrower, args.at[i])))
      continue;
    bool can_grow = tw_type_size(narrower.type) == 1;
    narrower.type = TW_U16;
    return can_grow ? narrow_operands(expr, &narrower) : expr;
  }
  return expr->op == TW_OP_CAST ? tw_cast(narrower.arena, expr->type, args.at[0])
                                : tw_expr_with_args(narrower.arena, expr, args);
}

static const TwStmt *narrow_store(const TwStmt *stmt, void *data) {
  RemainderNarrower *narrower = data;
  if (stmt->kind != TW_STMT_STORE)
    return NULL;
  int bytes = tw_type_size(stmt->store.buffer->type);
  narrower->type = bytes == 1 ? TW_U8 : bytes == 2 ? TW_U16 : TW_I32;
  return tw_stmt_rewrite_exprs(
      stmt, &(TwRewriter){narrower->arena, .before_expr = narrow_operands, .data = narrower});
}

const TwStmt *tw_narrow_remainders(TwFacts *facts, const TwFor *loop, int64_t extent,
                                   const TwStmt *body) {
  RemainderNarrower narrower = {facts, tw_facts_get_arena(facts), loop, .extent = extent};
  if (extent > LONGEST_EXTENT)
    return body;
  return tw_stmt_rewrite(body, &(TwRewriter){narrower.arena, narrow_store, .data = &narrower});
}
