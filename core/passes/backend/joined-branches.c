/* borders.c copies each stage by itself, and the members of a recurrence share their loops:
 *
 *   for x:                                          for x:
 *     if x < 1: P[x] = …  else: P[x] = …              if x < 1:  P[x] = …;  Q[x] = …
 *     if x < 1: Q[x] = …  else: Q[x] = …              else:      P[x] = …;  Q[x] = …
 *
 * Only branches are decided. Simplifying more could remove the clamps that speculate.c has added.
 */
#include "core/passes/backend/joined-branches.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/walk.h"

enum { MOST_VERSIONS = 6, MOST_STORES = 128 };

static bool is_on_indices(TwFacts *facts, const TwStmt *stmt) {
  return stmt->kind == TW_STMT_IF && tw_is_about_indices(stmt->branch.test) &&
         tw_is_in_scope(facts, stmt->branch.test);
}

static const TwStmt *decide_branch(const TwStmt *stmt, void *facts) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (!is_on_indices(facts, stmt))
    return stmt;
  if (tw_facts_prove(facts, stmt->branch.test))
    return stmt->body;
  if (tw_facts_prove(facts, tw_negate(arena, stmt->branch.test)))
    return stmt->branch.otherwise ? stmt->branch.otherwise : tw_block(arena, (TwStmts){0});
  return stmt;
}

static const TwStmt *write_versions(TwFacts *facts, const TwStmt *body, int *spare) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwStmts branches = tw_stmt_list(arena, body, TW_STMT_IF);
  const TwStmt *first = branches.count > 0 ? branches.at[0] : NULL;
  if (!first || *spare == 0 || !is_on_indices(facts, first))
    return body;
  --*spare;
  const TwStmt *sides[2];
  for (int i = 0; i < 2; i++) {
    int depth = tw_facts_depth(facts);
    tw_facts_assume(facts, i ? tw_negate(arena, first->branch.test) : first->branch.test);
    sides[i] = write_versions(
        facts,
        tw_stmt_rewrite(body, &(TwRewriter){arena, .after_stmt = decide_branch, .data = facts}),
        spare);
    tw_facts_drop_to(facts, depth);
  }
  return tw_if(arena, first->origin, first->branch.test, sides[0],
               tw_stmt_is_empty(sides[1]) ? NULL : sides[1]);
}

static const TwStmt *join_in_body(TwFacts *facts, const TwStmt *body, void *data) {
  return write_versions(facts, body, &(int){MOST_VERSIONS - 1});
}

static const TwStmt *join(TwFacts *facts, const TwStmt *stmt, void *data) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (stmt->kind == TW_STMT_CALL)
    return stmt;
  bool is_shared = tw_stmt_is_loop(stmt, TW_LOOP_SERIAL) && stmt->body->kind != TW_STMT_IF &&
                   tw_stmt_list(arena, stmt->body, TW_STMT_FOR).count == 0 &&
                   tw_stmt_list(arena, stmt->body, TW_STMT_STORE).count <= MOST_STORES;
  return tw_rewrite_children(facts, stmt, is_shared ? join_in_body : join, data);
}

const TwStmt *tw_join_branches(TwFacts *facts, const TwKernel *kernel, const TwStmt *body) {
  return kernel && tw_kernel_has_recurrence(kernel) ? join(facts, body, NULL) : body;
}
