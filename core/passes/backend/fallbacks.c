#include "core/passes/backend/fallbacks.h"

#include "core/analysis/interval.h"
#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

enum { MOST_TAPS = 16 };

typedef struct {
  TwFacts *facts;
  TwArena *arena;
  GHashTable *fallbacks;
  TwStmts loops; /* within the run */
  const TwExpr *condition;
  TwStmts merged;
  bool leaves_loop;
  bool takes_vectors;
} Merger;

static bool has_fallback(const Merger *merger, const TwStmt *stmt) {
  return stmt->kind == TW_STMT_IF &&
         g_hash_table_contains(merger->fallbacks, stmt->branch.otherwise);
}

/* Whether it computes one tile, with no loops but those of reductions. */
static bool is_one_tile(const Merger *merger, const TwStmt *stmt) {
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    if (!is_one_tile(merger, stmt->block.at[i]))
      return false;
  switch (stmt->kind) {
  case TW_STMT_FOR: return stmt->loop.is_reduction && is_one_tile(merger, stmt->body);
  case TW_STMT_ALLOC:
    return tw_fits_registers(stmt->alloc.buffer) && is_one_tile(merger, stmt->body);
  case TW_STMT_LET: return is_one_tile(merger, stmt->body);
  case TW_STMT_IF: return has_fallback(merger, stmt);
  case TW_STMT_WAIT: return false; /* no test may move before it */
  default: return true;
  }
}

static bool jumps_with(const TwExpr *expr, const TwVar *var) {
  if (tw_op_is(expr->op, TW_OPS_CHOICE) || expr->op == TW_OP_MOD)
    return tw_expr_uses_var(expr, var);
  for (int i = 0; i < expr->args.count; i++)
    if (jumps_with(expr->args.at[i], var))
      return true;
  return false;
}

/* The condition for all iterations at once; NULL if that could fail far more often than it does. */
static const TwExpr *cover_loops(const Merger *merger, const TwExpr *condition) {
  TwArena *arena = merger->arena;
  TwLinear slack;
  if (!tw_linear_slack(arena, condition, &slack))
    return NULL;
  for (int i = merger->loops.count - 1; i >= 0; i--) {
    const TwFor *loop = &merger->loops.at[i]->loop;
    const TwExpr *least = tw_linear_to_expr(arena, slack);
    bool slides_far = (loop->bound == 0 || loop->bound > MOST_TAPS) &&
                      tw_linear_factor_of(slack, tw_var(arena, loop->var)) != 0;
    if (slides_far || jumps_with(least, loop->var))
      return NULL;
    TwInterval range = {loop->begin, tw_offset(arena, loop->end, -1)};
    if (!(least = tw_bound_over(merger->facts, least, loop->var, range, false)))
      return NULL;
    slack = tw_linear_from_expr(arena, least);
  }
  condition = tw_linear_to_condition(arena, slack);
  if (!tw_is_in_scope(merger->facts, condition))
    return NULL;
  condition = tw_simplify_bounds(merger->facts, condition);
  return tw_expr_equals_int(condition, 0) ? NULL : condition;
}

static void take_test(Merger *merger, const TwStmt *branch) {
  TwExprs parts = tw_operands(merger->arena, branch->branch.test, TW_OP_AND);
  for (int i = 0; i < parts.count; i++)
    if (!(parts.at[i] = cover_loops(merger, parts.at[i])))
      return;
  for (int i = 0; i < parts.count; i++)
    merger->condition = tw_require(merger->arena, merger->condition, parts.at[i]);
  tw_append(merger->arena, &merger->merged, branch);
  merger->leaves_loop |= merger->loops.count > 0;
}

static void take_tests(Merger *merger, const TwStmt *stmt) {
  TwStmts outer = merger->loops;
  if (stmt->kind == TW_STMT_FOR)
    tw_append(merger->arena, &merger->loops, stmt);
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    take_tests(merger, stmt->block.at[i]);
  if (stmt->kind == TW_STMT_IF)
    take_test(merger, stmt);
  else if (stmt->body && stmt->kind != TW_STMT_CALL)
    take_tests(merger, stmt->body);
  merger->loops = outer;
}

static const TwStmt *take_side(const TwStmt *stmt, void *data) {
  const Merger *merger = data;
  for (int i = 0; stmt->kind == TW_STMT_IF && i < merger->merged.count; i++)
    if (merger->merged.at[i] == stmt)
      return merger->takes_vectors ? stmt->body : stmt->branch.otherwise;
  return NULL;
}

static const TwStmt *merge_run(Merger merger, const TwStmt *run) {
  take_tests(&merger, run);
  if (merger.merged.count < 2 && !merger.leaves_loop)
    return run;
  TwRewriter rewriter = {merger.arena, take_side, .data = &merger};
  const TwStmt *scalars = tw_stmt_rewrite(run, &rewriter);
  merger.takes_vectors = true;
  const TwStmt *vectors = tw_stmt_rewrite(run, &rewriter);
  const TwExpr *test = merger.condition;
  if (test->op == TW_OP_CONST)
    return test->value.i ? vectors : run;
  return tw_if(merger.arena, merger.merged.at[0]->origin, test, vectors, scalars);
}

static const TwStmt *merge(TwFacts *facts, const TwStmt *stmt, void *data) {
  const Merger *merger = data;
  if (is_one_tile(merger, stmt))
    return merge_run(*merger, stmt);
  if (stmt->kind != TW_STMT_BLOCK)
    return tw_rewrite_children(facts, stmt, merge, data);
  TwStmts result = {0};
  for (int first = 0, end = 0; first < stmt->block.count; first = end) {
    while (end < stmt->block.count && is_one_tile(merger, stmt->block.at[end]))
      end++;
    end = MAX(end, first + 1);
    TwStmts run = {.at = stmt->block.at + first, .count = end - first};
    tw_append(merger->arena, &result, merge(facts, tw_block(merger->arena, run), data));
  }
  return tw_block(merger->arena, result);
}

const TwStmt *tw_merge_fallbacks(TwFacts *facts, const TwStmt *stmt, TwStmts fallbacks) {
  if (fallbacks.count == 0)
    return stmt;
  g_autoptr(GHashTable) set = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < fallbacks.count; i++)
    g_hash_table_add(set, (void *)fallbacks.at[i]);
  return merge(facts, stmt,
               &(Merger){.facts = facts, .arena = tw_facts_get_arena(facts), .fallbacks = set});
}
