#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"
#include "core/passes/backend/backend.h"

/* The first iteration in which the test fails, if it then fails in all the later ones; or NULL. */
static const TwExpr *find_cut(TwFacts *facts, const TwFor *loop, const TwExpr *test) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwExprs conditions = tw_operands(arena, test, TW_OP_AND);
  const TwExpr *cut = loop->end;
  const TwExpr *steady = NULL;
  for (int i = 0; i < conditions.count; i++) {
    const TwExpr *failure = tw_find_first_failure(arena, conditions.at[i], loop->var);
    if (!tw_expr_uses_var(conditions.at[i], loop->var))
      steady = tw_and(arena, steady, conditions.at[i]);
    else if (failure)
      cut = tw_min(arena, failure, cut);
    else
      return NULL;
  }
  if (cut == loop->end)
    return NULL;
  cut = tw_max(arena, cut, loop->begin);
  return tw_simplify(facts, steady ? tw_select(arena, steady, cut, loop->begin) : cut);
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
  return body->kind == TW_STMT_IF && body->branch.otherwise ? body : NULL;
}

static const TwStmt *partition(TwFacts *facts, const TwStmt *stmt, void *data) {
  TwArena *arena = tw_facts_get_arena(facts);
  stmt = tw_rewrite_children(facts, stmt, partition, data);
  const TwStmt *prefetches = NULL;
  const TwStmt *branch =
      tw_stmt_is_loop(stmt, TW_LOOP_SERIAL) ? find_branch(arena, stmt->body, &prefetches) : NULL;
  if (!branch || !tw_is_about_indices(branch->branch.test))
    return stmt;
  TwFor full = stmt->loop;
  TwFor rest = stmt->loop;
  full.end = rest.begin = find_cut(facts, &stmt->loop, branch->branch.test);
  if (!full.end)
    return stmt;
  return tw_sequence(
      arena, tw_for(arena, stmt->origin, full, tw_sequence(arena, prefetches, branch->body)),
      tw_for(arena, stmt->origin, rest, tw_sequence(arena, prefetches, branch->branch.otherwise)));
}

const TwStmt *tw_partition_loops(TwFacts *facts, const TwStmt *body) {
  return partition(facts, body, NULL);
}
