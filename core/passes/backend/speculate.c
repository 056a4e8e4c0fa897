/* An index that can be bounded over the loop gives a condition, which holds away from the borders
 * and there often decides the select too. Any other is clamped. A vector may hang over the end of
 * its row into the next, so only those at the two ends of the tensor fail their condition. */
#include "core/passes/backend/speculate.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/blends.h"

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
  return tw_bound_over_loops(speculation->facts, index, speculation->loops, upper);
}

static void require_le(Speculation *speculation, const TwExpr *a, const TwExpr *b) {
  TwArena *arena = speculation->arena;
  const TwExpr *test =
      tw_linear_to_condition(arena, tw_linear_from_expr(arena, tw_sub(arena, b, a)));
  speculation->condition = tw_require(arena, speculation->condition, test);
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

/* The dimension, after the first, whose index may leave it for the rows beside it; or -1. Beside
 * the rows of a view there are gaps. */
static int find_overhang(const Speculation *speculation, const TwExpr *load) {
  const TwVar *lane = speculation->loops.at[0]->loop.var;
  for (int i = 0; load->tensor->strides.count == 0 && i < load->args.count; i++) {
    if (!bound(speculation, load->args.at[i], false) || !bound(speculation, load->args.at[i], true))
      break;
    if (tw_expr_uses_var(load->args.at[i], lane))
      return i > 0 ? i : -1;
  }
  return -1;
}

/* Requires that the rows before and after the load's own cover what it takes outside that. */
static void secure_overhang(Speculation *speculation, const TwExpr *load, int dimension) {
  TwArena *arena = speculation->arena;
  const TwExpr *const *shape = load->tensor->shape.at;
  const TwExpr *zero = tw_int(arena, 0);
  for (int upper = 0; upper < 2; upper++) {
    const TwExpr *room = zero;
    for (int i = 0; i <= dimension; i++) {
      const TwExpr *index = load->args.at[i];
      const TwExpr *last = tw_offset(arena, shape[i], -1);
      const TwExpr *extreme = bound(speculation, index, upper);
      const TwExpr *margin = upper ? tw_sub(arena, last, extreme) : extreme;
      /* Under a test that fails, a row may be outside, and must not fail the condition. */
      room = tw_add(arena, tw_mul(arena, room, shape[i]),
                    i < dimension ? tw_max(arena, margin, zero) : margin);
      if (i == dimension &&
          !tw_facts_prove_le(speculation->facts, upper ? index : zero, upper ? last : index))
        require_le(speculation, zero, room);
    }
  }
}

static const TwExpr *secure_load(Speculation *speculation, const TwExpr *load) {
  int overhang = find_overhang(speculation, load);
  TwExprs indices = tw_list_copy(speculation->arena, load->args);
  for (int i = 0; i < indices.count; i++)
    if (i != overhang)
      indices.at[i] = secure_index(speculation, indices.at[i], load->tensor->shape.at[i]);
  load = tw_expr_with_args(speculation->arena, load, indices);
  if (overhang >= 0 && speculation->clamps)
    secure_overhang(speculation, load, overhang);
  return load;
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
  }
  expr = tw_expr_with_args(arena, expr, args);
  return is_speculative && expr->op == TW_OP_LOAD ? secure_load(speculation, expr) : expr;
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

static const TwStmt *secure_loop(TwFacts *facts, const TwStmt *loop, const TwExpr **condition) {
  Speculation speculation = {.facts = facts, .arena = tw_facts_get_arena(facts)};
  secure_stmt(facts, loop, &speculation);
  /* Where no whole vector is ever inside, clamping still gives vector code. */
  bool is_hopeless = tw_exprs_find(tw_operands(speculation.arena, speculation.condition, TW_OP_AND),
                                   tw_bool(speculation.arena, false)) >= 0;
  *condition = is_hopeless ? NULL : tw_simplify_bounds(facts, speculation.condition);
  if (*condition && tw_expr_equals_int(*condition, 0))
    return loop;
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, *condition);
  if (*condition)
    loop = tw_simplify_children(facts, loop);
  /* This comes last, because the simplifier trusts the guards and would remove the clamps. */
  speculation.clamps = true;
  speculation.condition = NULL;
  loop = secure_stmt(facts, loop, &speculation);
  *condition =
      tw_and(speculation.arena, *condition, tw_simplify_bounds(facts, speculation.condition));
  tw_facts_drop_to(facts, depth);
  return loop;
}

const TwStmt *tw_make_loads_safe(TwFacts *facts, const TwStmt *loop, const TwExpr **condition) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *in_one_period = NULL;
  loop = tw_keep_to_one_period(facts, loop, &in_one_period);
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, in_one_period);
  loop = secure_loop(facts, tw_blend_loads(facts, loop), condition);
  tw_facts_drop_to(facts, depth);
  *condition = tw_and(arena, in_one_period, *condition);
  if (!*condition)
    return loop;
  if (tw_exprs_find(tw_operands(arena, *condition, TW_OP_AND), tw_bool(arena, false)) >= 0)
    *condition = tw_bool(arena, false);
  if (tw_expr_equals_int(*condition, 1))
    *condition = NULL;
  return loop;
}
