#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

static const TwExpr *drop_floor(TwFacts *facts, const TwExpr *begin, const TwExpr *end) {
  const TwExpr *const *args = end->args.at;
  if (end->op == TW_OP_MIN)
    return tw_expr_with_args(
        tw_facts_get_arena(facts), end,
        TW_EXPRS(drop_floor(facts, begin, args[0]), drop_floor(facts, begin, args[1])));
  for (int i = 0; end->op == TW_OP_MAX && i < 2; i++)
    if (tw_facts_prove_le(facts, args[i], begin))
      return drop_floor(facts, begin, args[!i]);
  return end;
}

const TwExpr *tw_simplify_end(TwFacts *facts, const TwExpr *begin, const TwExpr *end) {
  return drop_floor(facts, begin, tw_simplify(facts, end));
}

static const TwStmt *nothing(TwFacts *facts) {
  return tw_block(tw_facts_get_arena(facts), (TwStmts){0});
}

static const TwStmt *simplify_child(TwFacts *facts, const TwStmt *stmt, void *data) {
  return tw_simplify_stmt(facts, stmt);
}

const TwStmt *tw_simplify_children(TwFacts *facts, const TwStmt *stmt) {
  return tw_rewrite_children(facts, stmt, simplify_child, NULL);
}

static const TwStmt *simplify_loop(TwFacts *facts, const TwStmt *stmt) {
  TwArena *arena = tw_facts_get_arena(facts);
  TwFor loop = stmt->loop;
  loop.begin = tw_simplify(facts, loop.begin);
  loop.end = tw_simplify_end(facts, loop.begin, loop.end);
  if (tw_facts_prove_le(facts, loop.end, loop.begin))
    return nothing(facts);
  const TwExpr *second = tw_offset(arena, loop.begin, 1);
  if (tw_facts_prove_le(facts, loop.end, second) && tw_facts_prove_le(facts, second, loop.end))
    return tw_simplify_stmt(facts, tw_stmt_replace(arena, stmt->body, loop.var, loop.begin));
  tw_linear_difference(arena, loop.end, loop.begin, &loop.bound);
  stmt = tw_simplify_children(facts, tw_for(arena, stmt->origin, loop, stmt->body));
  return tw_stmt_is_empty(stmt->body) ? nothing(facts) : stmt;
}

static const TwStmt *simplify_assuming(TwFacts *facts, const TwStmt *stmt, const TwExpr *given) {
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, given);
  stmt = tw_simplify_stmt(facts, stmt);
  tw_facts_drop_to(facts, depth);
  return stmt;
}

static const TwStmt *simplify_branch(TwFacts *facts, const TwStmt *stmt) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *test = tw_simplify(facts, stmt->branch.test);
  if (test->op == TW_OP_CONST)
    return tw_simplify_stmt(facts, test->value.i ? stmt->body : stmt->branch.otherwise);
  const TwExpr *opposite = tw_negate(arena, test);
  const TwStmt *yes = simplify_assuming(facts, stmt->body, test);
  const TwStmt *no = simplify_assuming(facts, stmt->branch.otherwise, opposite);
  if (!tw_stmt_is_empty(yes))
    return tw_if(arena, stmt->origin, test, yes, no);
  return tw_stmt_is_empty(no) ? no : tw_if(arena, stmt->origin, opposite, no, NULL);
}

static const TwExpr *simplify_whole(const TwExpr *expr, void *facts) {
  return tw_simplify(facts, expr);
}

static const TwStmt *simplify_exprs(TwFacts *facts, const TwStmt *stmt) {
  TwRewriter rewriter = {tw_facts_get_arena(facts), .before_expr = simplify_whole, .data = facts};
  if (stmt->kind == TW_STMT_STORE && stmt->store.claim)
    stmt = tw_store(rewriter.arena, stmt->origin, stmt->store.buffer, stmt->store.indices,
                    stmt->store.value, NULL);
  return tw_stmt_rewrite_exprs(stmt, &rewriter);
}

static const TwStmt *simplify_call(TwFacts *facts, const TwStmt *stmt) {
  TwCall call = simplify_exprs(facts, stmt)->call;
  const TwStmt *loops = stmt->body ? tw_simplify_stmt(facts, stmt->body) : NULL;
  if (call.when && tw_expr_equals_int(call.when, 0))
    return loops ? loops : nothing(facts);
  if (call.when && tw_expr_equals_int(call.when, 1))
    call.when = NULL;
  return tw_call(tw_facts_get_arena(facts), stmt->origin, call, loops);
}

const TwStmt *tw_simplify_stmt(TwFacts *facts, const TwStmt *stmt) {
  if (!stmt)
    return nothing(facts);
  switch (stmt->kind) {
  case TW_STMT_BLOCK: return tw_simplify_children(facts, stmt);
  case TW_STMT_FOR: return simplify_loop(facts, stmt);
  case TW_STMT_IF: return simplify_branch(facts, stmt);
  case TW_STMT_CALL: return simplify_call(facts, stmt);
  case TW_STMT_LET:
  case TW_STMT_ALLOC:
    stmt = tw_simplify_children(facts, simplify_exprs(facts, stmt));
    return tw_stmt_is_empty(stmt->body) && stmt->kind == TW_STMT_ALLOC ? nothing(facts) : stmt;
  default: return simplify_exprs(facts, stmt);
  }
}
