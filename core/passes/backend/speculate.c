/* An index that can be bounded over the loop gives a condition, which holds away from the borders
 * and there often decides the select too. Any other is clamped. */
#include "core/passes/backend/speculate.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  TwStmts loops; /* the vector loop, then those inside it around the statement */
  bool clamps;
  const TwExpr *condition;
} Speculation;

/* Over all the iterations; NULL if there is no such bound. */
static const TwExpr *bound(const Speculation *speculation, const TwExpr *index, bool upper) {
  if (!tw_is_about_indices(index))
    return NULL;
  for (int i = speculation->loops.count - 1; i >= 0; i--) {
    const TwFor *loop = &speculation->loops.at[i]->loop;
    TwInterval range = {loop->begin, tw_offset(speculation->arena, loop->end, -1)};
    index = tw_bound_over(speculation->facts, index, loop->var, range, upper);
  }
  return index;
}

static void require_le(Speculation *speculation, const TwExpr *a, const TwExpr *b) {
  TwArena *arena = speculation->arena;
  const TwExpr *test =
      tw_linear_to_condition(arena, tw_linear_from_expr(arena, tw_sub(arena, b, a)));
  speculation->condition = tw_and(arena, speculation->condition, test);
}

static const TwExpr *secure_index(Speculation *speculation, const TwExpr *index,
                                  const TwExpr *extent) {
  TwArena *arena = speculation->arena;
  const TwExpr *zero = tw_int(arena, 0);
  const TwExpr *last = tw_offset(arena, extent, -1);
  bool may_be_low = !tw_facts_prove_le(speculation->facts, zero, index);
  bool may_be_high = !tw_facts_prove_le(speculation->facts, index, last);
  if (!may_be_low && !may_be_high)
    return index;
  if (speculation->clamps) {
    require_le(speculation, zero, last);
    return tw_max(arena, tw_min(arena, index, last), zero);
  }
  const TwExpr *low = may_be_low ? bound(speculation, index, false) : NULL;
  const TwExpr *high = may_be_high ? bound(speculation, index, true) : NULL;
  if (low)
    require_le(speculation, zero, low);
  if (high)
    require_le(speculation, high, last);
  return index;
}

static const TwExpr *secure(Speculation *speculation, const TwExpr *expr, bool is_speculative) {
  TwArena *arena = speculation->arena;
  TwExprs args = tw_list_copy(arena, expr->args);
  for (int i = 0; i < args.count; i++) {
    const TwExpr *guard = tw_operand_get_guard(arena, expr, i);
    bool varies = tw_expr_uses_var(guard, speculation->loops.at[0]->loop.var);
    int depth = tw_facts_depth(speculation->facts);
    tw_facts_assume(speculation->facts, varies ? NULL : guard);
    args.at[i] = secure(speculation, args.at[i], is_speculative || varies);
    tw_facts_drop_to(speculation->facts, depth);
    if (is_speculative && expr->op == TW_OP_LOAD)
      args.at[i] = secure_index(speculation, args.at[i], expr->tensor->shape.at[i]);
  }
  return tw_expr_with_args(arena, expr, args);
}

static const TwExpr *secure_whole(const TwExpr *expr, void *speculation) {
  return secure(speculation, expr, false);
}

static const TwStmt *secure_stmt(TwFacts *facts, const TwStmt *stmt, void *data) {
  Speculation *speculation = data;
  if (stmt->kind == TW_STMT_STORE)
    return tw_stmt_rewrite_exprs(
        stmt, &(TwRewriter){speculation->arena, .before_expr = secure_whole, .data = speculation});
  TwStmts outer = speculation->loops;
  if (stmt->kind == TW_STMT_FOR)
    tw_append(speculation->arena, &speculation->loops, stmt);
  stmt = tw_rewrite_children(facts, stmt, secure_stmt, speculation);
  speculation->loops = outer;
  return stmt;
}

const TwStmt *tw_make_loads_safe(TwFacts *facts, const TwStmt *loop, const TwExpr **condition) {
  Speculation speculation = {.facts = facts, .arena = tw_facts_get_arena(facts)};
  secure_stmt(facts, loop, &speculation);
  *condition = tw_simplify(facts, speculation.condition);
  /* Where no whole vector is inside, clamping still gives vector code. */
  if (*condition && (*condition)->op == TW_OP_CONST)
    *condition = NULL;
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, *condition);
  if (*condition)
    loop = tw_simplify_children(facts, loop);
  /* This comes last, because the simplifier trusts the guards and would remove the clamps. */
  speculation.clamps = true;
  speculation.condition = NULL;
  loop = secure_stmt(facts, loop, &speculation);
  *condition = tw_and(speculation.arena, *condition, tw_simplify(facts, speculation.condition));
  tw_facts_drop_to(facts, depth);
  if (*condition && tw_expr_equals_int(*condition, 1))
    *condition = NULL;
  return loop;
}
