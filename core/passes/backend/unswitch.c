/* borders.c cuts the innermost loop that a test uses, and leaves what outer loops decide:
 *
 *   for i:                                         if t == 0:  for i: U[0, i] = A[i]
 *     U[t, i] = select(t == 0, A[i], U[…])         else:       for i: U[t, i] = U[…]
 *
 * By now the short tiles and the borders have loops of their own, so only the interior is copied.
 */
#include "core/passes/backend/unswitch.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/walk.h"
#include "core/passes/backend/vector-access.h"

enum { MOST_VERSIONS = 6, MOST_COPIED_NODES = 20000, LONGEST_TILE = 64 };

typedef struct {
  TwFacts *facts; /* those outside the loop */
  bool is_plain;
  int nodes;
  const TwExpr *test; /* the first that is the same in all iterations */
  bool holds;
} Unswitcher;

static const TwExpr *get_test(const TwExpr *expr) {
  if (expr->op != TW_OP_SELECT || expr->type == TW_INDEX)
    return NULL;
  const TwExpr *test = expr->args.at[0];
  return test->op == TW_OP_BROADCAST ? test->args.at[0] : test;
}

static bool survey_stmt(const TwStmt *stmt, void *data) {
  Unswitcher *unswitcher = data;
  unswitcher->is_plain &= tw_stmt_is_straight(stmt);
  return unswitcher->is_plain;
}

static bool survey_expr(const TwExpr *expr, void *data) {
  Unswitcher *unswitcher = data;
  const TwExpr *test = get_test(expr);
  unswitcher->nodes++;
  if (test && !unswitcher->test && tw_is_about_indices(test) &&
      tw_is_in_scope(unswitcher->facts, test))
    unswitcher->test = test;
  return true;
}

static const TwExpr *take_branch(const TwExpr *expr, void *data) {
  const Unswitcher *unswitcher = data;
  const TwExpr *test = get_test(expr);
  return test && tw_expr_equal(test, unswitcher->test) ? expr->args.at[unswitcher->holds ? 1 : 2]
                                                       : expr;
}

static const TwStmt *write_versions(TwFacts *facts, const TwStmt *loop, int *spare) {
  TwArena *arena = tw_facts_get_arena(facts);
  Unswitcher unswitcher = {facts, .is_plain = true};
  tw_stmt_visit(loop->body,
                &(TwVisitor){survey_stmt, .enter_expr = survey_expr, .data = &unswitcher});
  if (!unswitcher.is_plain || !unswitcher.test || *spare == 0 ||
      unswitcher.nodes * MOST_VERSIONS > MOST_COPIED_NODES)
    return loop;
  --*spare;
  const TwStmt *sides[2];
  for (int holds = 0; holds < 2; holds++) {
    unswitcher.holds = holds;
    sides[holds] = write_versions(
        facts,
        tw_stmt_rewrite(loop, &(TwRewriter){arena, .after_expr = take_branch, .data = &unswitcher}),
        spare);
  }
  TwOrigin origin = loop->origin;
  origin.loop = NULL;
  return tw_if(arena, origin, unswitcher.test, sides[true], sides[false]);
}

/* Such as the scalars that stand in for a vector at a border. */
static bool is_one_tile(TwArena *arena, const TwFor *loop) {
  int64_t extent = 0;
  return loop->is_short_vector ||
         (tw_linear_difference(arena, loop->end, loop->begin, &extent) && extent <= LONGEST_TILE);
}

static const TwStmt *unswitch(TwFacts *facts, const TwStmt *stmt, void *data) {
  if (stmt->kind == TW_STMT_CALL)
    return stmt;
  stmt = tw_rewrite_children(facts, stmt, unswitch, data);
  return stmt->kind == TW_STMT_FOR && !is_one_tile(tw_facts_get_arena(facts), &stmt->loop)
             ? write_versions(facts, stmt, &(int){MOST_VERSIONS - 1})
             : stmt;
}

const TwStmt *tw_unswitch_loops(TwFacts *facts, const TwKernel *kernel, const TwStmt *body) {
  return kernel && tw_kernel_has_recurrence(kernel) ? unswitch(facts, body, NULL) : body;
}
