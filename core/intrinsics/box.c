#include "core/intrinsics/box.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

bool tw_box_varies(const TwBox *box, const TwExpr *expr) {
  for (int i = 0; i < box->loops.count; i++)
    if (tw_expr_uses_var(expr, box->loops.at[i].var))
      return true;
  return false;
}

const TwExpr *tw_box_start(TwArena *arena, const TwBox *box, const TwExpr *expr) {
  for (int i = 0; i < box->loops.count; i++)
    expr = tw_expr_replace(arena, expr, box->loops.at[i].var, tw_int(arena, 0));
  return expr;
}

int tw_box_enter(TwFacts *facts, const TwBox *box) {
  int depth = tw_facts_depth(facts);
  for (int i = 0; i < box->loops.count; i++)
    if (!tw_facts_knows_var(facts, box->loops.at[i].var))
      tw_facts_enter_loop(facts, box->loops.at[i].var, tw_int(tw_facts_get_arena(facts), 0),
                          box->loops.at[i].extent);
  return depth;
}

bool tw_is_index_division(const TwExpr *expr) {
  return tw_op_is(expr->op, TW_OPS_DIVISION) && tw_is_about_indices(expr);
}

/* A divisor that is no constant is out of isl's reach, but a tile that starts at a multiple of its
 * length stays inside one row if the row is a multiple too. */
static bool keeps_quotient(TwFacts *facts, const TwExpr *x, const TwExpr *start,
                           const TwExpr *divisor) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *zero = tw_int(arena, 0), *travel = tw_sub(arena, x, start);
  if (tw_expr_is_int(divisor, NULL))
    return tw_facts_prove(facts, tw_binary(arena, TW_OP_EQ, tw_binary(arena, TW_OP_DIV, x, divisor),
                                           tw_binary(arena, TW_OP_DIV, start, divisor)));
  TwLinear first = tw_linear_from_expr(arena, start);
  int64_t length = ABS(first.constant);
  for (int i = 0; i < first.terms.count; i++)
    length = tw_int_gcd(length, first.terms.at[i].factor);
  travel = tw_linear_normalize(arena, travel);
  return length > 1 &&
         tw_facts_prove_le(facts, tw_binary(arena, TW_OP_MOD, divisor, tw_int(arena, length)),
                           zero) &&
         tw_facts_prove_le(facts, zero, travel) &&
         tw_facts_prove_le(facts, travel, tw_int(arena, length - 1));
}

typedef struct {
  TwFacts *facts;
  const TwBox *box;
} Settling;

static const TwExpr *settle_division(const TwExpr *expr, void *data) {
  const Settling *settling = data;
  TwFacts *facts = settling->facts;
  TwArena *arena = tw_facts_get_arena(facts);
  if (!tw_is_index_division(expr) || !tw_box_varies(settling->box, expr))
    return expr;
  const TwExpr *x = expr->args.at[0], *divisor = expr->args.at[1];
  const TwExpr *start = tw_box_start(arena, settling->box, x);
  int depth = tw_box_enter(facts, settling->box);
  bool is_steady = keeps_quotient(facts, x, start, divisor);
  tw_facts_drop_to(facts, depth);
  if (!is_steady)
    return expr;
  const TwExpr *first =
      tw_simplify(facts, tw_expr_with_args(arena, expr, TW_EXPRS(start, divisor)));
  return tw_is_quotient(expr)
             ? first
             : tw_linear_normalize(arena, tw_add(arena, first, tw_sub(arena, x, start)));
}

const TwExpr *tw_box_settle_divisions(TwFacts *facts, const TwBox *box, const TwExpr *expr) {
  if (!tw_expr_has_op(expr, TW_OPS_DIVISION))
    return expr;
  return tw_expr_rewrite(expr,
                         &(TwRewriter){tw_facts_get_arena(facts), .after_expr = settle_division,
                                       .data = &(Settling){facts, box}});
}

/* A test that is not linear, as fused tiles have, holds everywhere if it holds for a bound. */
static const TwExpr *test_at_bound(TwFacts *facts, const TwBox *box, const TwExpr *test) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwLinear slack;
  if (!tw_is_about_indices(test) || !tw_linear_slack(arena, test, &slack))
    return NULL;
  const TwExpr *least = tw_linear_to_expr(arena, slack);
  int depth = tw_box_enter(facts, box);
  for (int i = 0; least && i < box->loops.count; i++) {
    TwInterval range = tw_interval_below(arena, box->loops.at[i].extent);
    least = tw_bound_over(facts, least, box->loops.at[i].var, range, false);
  }
  tw_facts_drop_to(facts, depth);
  return least ? tw_linear_to_condition(arena, tw_linear_from_expr(arena, least)) : NULL;
}

/* A test that depends on the box's loops holds everywhere if it holds at the worst corner. */
static const TwExpr *test_at_worst_corner(TwArena *arena, const TwBox *box, const TwExpr *test) {
  if (!tw_box_varies(box, test))
    return test;
  if (!tw_op_is(test->op, TW_OPS_ORDER) || test->args.at[0]->type != TW_INDEX)
    return NULL;
  bool is_less = test->op == TW_OP_LT || test->op == TW_OP_LE;
  const TwExpr *excess = tw_sub(arena, test->args.at[!is_less], test->args.at[is_less]);
  for (int i = 0; i < box->loops.count; i++) {
    const TwBoxLoop *loop = &box->loops.at[i];
    int64_t factor;
    const TwExpr *rest;
    if (!tw_linear_isolate(arena, excess, loop->var, &factor, &rest))
      return NULL;
    const TwExpr *corner = factor > 0 ? tw_offset(arena, loop->extent, -1) : tw_int(arena, 0);
    test = tw_expr_replace(arena, test, loop->var, corner);
  }
  return test;
}

static const char *add_guard(TwFacts *facts, TwBox *box, const TwExpr *guard) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs tests = tw_operands(arena, guard, TW_OP_AND);
  for (int i = 0; i < tests.count; i++) {
    const TwExpr *test = test_at_worst_corner(arena, box, tests.at[i]);
    test = test ? test : test_at_bound(facts, box, tests.at[i]);
    if (!test)
      return tw_arena_printf(arena, _("the guard %s does not leave a rectangular tile"),
                             tw_spell(arena, tests.at[i]));
    tw_append(arena, &box->conditions, test);
  }
  return NULL;
}

static int64_t find_bound(TwFacts *facts, const TwExpr *extent) {
  int64_t bound;
  return tw_facts_upper_bound(facts, extent, &bound) ? MAX(bound, 1) : 0;
}

/* The limits of a loop that depend on other loops of the box become guards. */
static const char *add_loop(TwFacts *facts, TwBox *box, const TwStmt *stmt) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwFor *loop = &stmt->loop;
  const char *name = stmt->origin.loop ? stmt->origin.loop : loop->var->name;
  if (loop->mark == TW_LOOP_PARALLEL)
    return tw_arena_printf(arena, _("%s is parallel, and a call runs on one thread"), name);
  if (loop->begin->op == TW_OP_SELECT)
    return tw_arena_printf(arena, _("%s starts at %s, because earlier values are reused"), name,
                           tw_spell(arena, loop->begin));

  const TwExpr *extent = NULL;
  const TwExpr *guard = NULL;
  TwExprs begins = tw_operands(arena, loop->begin, TW_OP_MAX);
  for (int i = 0; i < begins.count; i++)
    if (!tw_expr_equals_int(begins.at[i], 0))
      guard =
          tw_and(arena, guard, tw_binary(arena, TW_OP_LE, begins.at[i], tw_var(arena, loop->var)));
  TwExprs limits = tw_operands(arena, loop->end, TW_OP_MIN);
  for (int i = 0; i < limits.count; i++) {
    const TwExpr *limit = limits.at[i];
    if (tw_box_varies(box, limit))
      guard = tw_and(arena, guard, tw_binary(arena, TW_OP_LT, tw_var(arena, loop->var), limit));
    else
      extent = extent ? tw_min(arena, extent, limit) : limit;
  }
  if (!extent && loop->bound == 0)
    return tw_arena_printf(arena, _("the extent of %s changes inside the region"), name);
  extent = extent ? extent : tw_int(arena, loop->bound);
  int64_t bound = loop->bound > 0 && !guard ? loop->bound : find_bound(facts, extent);
  tw_append(arena, &box->loops, (TwBoxLoop){loop->var, name, extent, bound, loop->is_reduction});
  return guard ? add_guard(facts, box, guard) : NULL;
}

static void drop_unit_loops(TwFacts *facts, TwBox *box) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwBox all = *box;
  box->loops = (__typeof__(box->loops)){0};
  for (int i = 0; i < all.loops.count; i++) {
    const TwBoxLoop *loop = &all.loops.at[i];
    if (loop->bound != 1) {
      tw_append(arena, &box->loops, *loop);
      continue;
    }
    box->store = tw_stmt_replace(arena, box->store, loop->var, tw_int(arena, 0));
    tw_append(arena, &box->conditions, tw_binary(arena, TW_OP_LT, tw_int(arena, 0), loop->extent));
  }
}

const char *tw_box_read(TwFacts *facts, const TwStmt *loops, TwBox *box) {
  *box = (TwBox){0};
  const TwStmt *stmt = loops;
  for (; stmt->kind != TW_STMT_STORE; stmt = stmt->body) {
    const char *problem = _("the region holds more than the loops of one statement");
    if (stmt->kind == TW_STMT_FOR)
      problem = add_loop(facts, box, stmt);
    else if (stmt->kind == TW_STMT_IF && !stmt->branch.otherwise)
      problem = add_guard(facts, box, stmt->branch.test);
    if (problem)
      return problem;
  }
  if (tw_expr_has_op(stmt->store.value, TW_OPS_PAIR))
    return _("an intrinsic cannot keep both a value and its position, as argmax and argmin do");
  box->store = stmt;
  drop_unit_loops(facts, box);
  box->target = tw_box_settle_divisions(facts, box,
                                        tw_store_get_target(tw_facts_get_arena(facts), box->store));
  box->value = box->store->store.value;
  box->is_update = stmt->origin.role == TW_ROLE_UPDATE;
  if (box->is_update) {
    box->reducer = box->value->op;
    box->value = box->value->args.at[1];
  }
  box->value = tw_box_settle_divisions(facts, box, box->value);
  return NULL;
}
