#include "core/intrinsics/box.h"

#include "core/analysis/linear.h"
#include "core/intrinsics/description.h"
#include "core/ir/walk.h"

bool tw_box_varies(const TwBox *box, const TwExpr *expr) {
  for (int i = 0; i < box->loops.count; i++)
    if (tw_expr_uses_var(expr, box->loops.at[i].var))
      return true;
  return false;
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

static const char *add_guard(TwArena *arena, TwBox *box, const TwExpr *guard) {
  TwExprs tests = tw_operands(arena, guard, TW_OP_AND);
  for (int i = 0; i < tests.count; i++) {
    const TwExpr *test = test_at_worst_corner(arena, box, tests.at[i]);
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
  if (!tw_expr_equals_int(loop->begin, 0))
    return tw_arena_printf(arena, _("%s starts at %s, because earlier values are reused"), name,
                           tw_spell(arena, loop->begin));

  const TwExpr *extent = NULL;
  const TwExpr *guard = NULL;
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
  return guard ? add_guard(arena, box, guard) : NULL;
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
      problem = add_guard(tw_facts_get_arena(facts), box, stmt->branch.test);
    if (problem)
      return problem;
  }
  box->store = stmt;
  drop_unit_loops(facts, box);
  box->value = box->store->store.value;
  box->is_update = stmt->origin.role == TW_ROLE_UPDATE;
  if (box->is_update) {
    box->reducer = box->value->op;
    box->value = box->value->args.at[1];
  }
  return NULL;
}
