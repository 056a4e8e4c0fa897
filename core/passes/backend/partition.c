#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

enum { LONGEST_UNNAMED_CUT = 20 }; /* nodes */

/* The iteration at which the test stops holding for good, or with `starts` the one from which it
 * holds for good; NULL if there is none. */
static const TwExpr *find_cut(TwFacts *facts, const TwFor *loop, const TwExpr *test, bool starts) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs conditions = tw_operands(arena, test, TW_OP_AND);
  const TwExpr *cut = NULL;
  const TwExpr *steady = NULL;
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *condition = conditions.at[i];
    const TwExpr *turn =
        tw_find_first_failure(arena, starts ? tw_negate(arena, condition) : condition, loop->var);
    if (!tw_expr_uses_var(condition, loop->var))
      steady = tw_and(arena, steady, condition);
    else if (turn)
      cut = cut ? (starts ? tw_max : tw_min)(arena, turn, cut) : turn;
    else
      return NULL;
  }
  if (!cut)
    return NULL;
  cut = tw_max(arena, tw_min(arena, cut, loop->end), loop->begin);
  const TwExpr *never = starts ? loop->end : loop->begin;
  return tw_simplify(facts, steady ? tw_select(arena, steady, cut, never) : cut);
}

/* The branch that a body ends in, if only prefetches come before it. */
static const TwStmt *find_branch(TwArena *arena, const TwStmt *body, const TwStmt **prefetches) {
  if (body->kind == TW_STMT_BLOCK && body->block.count > 0) {
    TwStmts before = {.at = body->block.at, .count = body->block.count - 1};
    for (int i = 0; i < before.count; i++)
      if (before.at[i]->origin.role != TW_ROLE_PREFETCH)
        return NULL;
    *prefetches = tw_block(arena, before);
    body = body->block.at[before.count];
  }
  return body->kind == TW_STMT_IF ? body : NULL;
}

static const TwStmt *cut_loop(TwFacts *facts, const TwStmt *stmt);

static const TwStmt *write_part(TwFacts *facts, const TwStmt *stmt, const TwExpr *begin,
                                const TwExpr *end, const TwStmt *body) {
  if (tw_stmt_is_empty(body))
    return NULL;
  TwFor part = stmt->loop;
  part.begin = begin;
  part.end = end;
  return cut_loop(facts, tw_for(tw_facts_get_arena(facts), stmt->origin, part, body));
}

static const TwStmt *write_parts(TwFacts *facts, const TwStmt *stmt, const TwExpr *cut,
                                 const TwStmt *first, const TwStmt *second) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (tw_expr_count_nodes(cut, LONGEST_UNNAMED_CUT) <= LONGEST_UNNAMED_CUT ||
      tw_stmt_is_empty(first) || tw_stmt_is_empty(second)) {
    const TwStmt *before = write_part(facts, stmt, stmt->loop.begin, cut, first);
    return tw_sequence(arena, before, write_part(facts, stmt, cut, stmt->loop.end, second));
  }
  const TwVar *var =
      tw_var_new(arena, tw_arena_printf(arena, "%s_cut", stmt->loop.var->name), TW_INDEX);
  TwOrigin origin = stmt->origin;
  origin.loop = NULL;
  const TwStmt *let = tw_let(arena, origin, var, cut, NULL);
  int depth = tw_facts_depth(facts);
  tw_facts_enter(facts, let);
  const TwStmt *parts = write_parts(facts, stmt, tw_var(arena, var), first, second);
  tw_facts_drop_to(facts, depth);
  return tw_stmt_with_body(arena, let, parts);
}

static bool has_product(const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (has_product(expr->args.at[i]))
      return true;
  return expr->op == TW_OP_MUL && expr->args.at[0]->op != TW_OP_CONST &&
         expr->args.at[1]->op != TW_OP_CONST;
}

static const TwStmt *cut_loop(TwFacts *facts, const TwStmt *stmt) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwStmt *prefetches = NULL;
  const TwStmt *branch =
      tw_stmt_is_loop(stmt, TW_LOOP_SERIAL) ? find_branch(arena, stmt->body, &prefetches) : NULL;
  if (!branch || !tw_is_about_indices(branch->branch.test))
    return stmt;
  const TwStmt *yes = tw_sequence(arena, prefetches, branch->body);
  const TwStmt *no = tw_sequence(arena, prefetches, branch->branch.otherwise);
  const TwExpr *cut = find_cut(facts, &stmt->loop, branch->branch.test, false);
  if (cut)
    return write_parts(facts, stmt, cut, yes, no);
  /* A border tile tests its distance from the start of the tensor, in a loop of a trip or two. */
  if (!has_product(branch->branch.test))
    cut = find_cut(facts, &stmt->loop, branch->branch.test, true);
  return cut ? write_parts(facts, stmt, cut, no, yes) : stmt;
}

static const TwStmt *partition(TwFacts *facts, const TwStmt *stmt, void *data) {
  return cut_loop(facts, tw_rewrite_children(facts, stmt, partition, data));
}

const TwStmt *tw_partition_loops(TwFacts *facts, const TwStmt *body) {
  return partition(facts, body, NULL);
}
