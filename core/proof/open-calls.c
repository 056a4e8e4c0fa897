#include "core/proof/open-calls.h"

#include "core/ir/walk.h"
#include "core/proof/affine.h"
#include "core/proof/calls.h"

enum { OPERATIONS_PER_CALL = 100000 };

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  TwStmts loops; /* around the statement */
} Opener;

static bool divides_by_size(TwExprs exprs) {
  for (int i = 0; i < exprs.count; i++) {
    const TwExpr *expr = exprs.at[i];
    if ((expr->type == TW_INDEX && tw_op_is(expr->op, TW_OPS_DIVISION) &&
         expr->args.at[1]->op != TW_OP_CONST) ||
        divides_by_size(expr->args))
      return true;
  }
  return false;
}

/* A product of sizes is an unknown here, which is enough for the length of a tile. */
static bool meets_assumptions(const Opener *opener, const TwCall *call) {
  g_autoptr(isl_ctx) ctx = tw_isl_ctx_new(OPERATIONS_PER_CALL);
  TwAffine affine = {.ctx = ctx, opener->arena, opener->func->kernel->sizes};
  isl_set *where = tw_affine_start(&affine, opener->func->assumptions);
  for (int i = 0; i < opener->loops.count; i++) {
    const TwFor *loop = &opener->loops.at[i]->loop;
    where = tw_affine_enter_loop(&affine, where, loop->var, loop->begin, loop->end);
  }
  return tw_set_is_empty(
      tw_affine_narrow(&affine, where, tw_call_get_precondition(opener->arena, call), false));
}

static bool can_open(const Opener *opener, const TwCall *call) {
  if (call->when || !call->claim ||
      !(divides_by_size(call->claim->element) || divides_by_size(call->claim->point)))
    return false;
  TwExprs arguments = tw_call_list_arguments(opener->arena, call);
  for (int i = 0; i < arguments.count; i++)
    if (tw_expr_has_op(arguments.at[i], TW_OPS_MEMORY))
      return false;
  return meets_assumptions(opener, call) &&
         tw_call_has_assumed_data(opener->arena, opener->func->kernel, call);
}

static const TwStmt *open_stmt(const TwStmt *stmt, void *data) {
  Opener inner = *(const Opener *)data;
  if (stmt->kind == TW_STMT_FOR) {
    tw_append(inner.arena, &inner.loops, stmt);
    const TwStmt *body =
        tw_stmt_rewrite(stmt->body, &(TwRewriter){inner.arena, open_stmt, .data = &inner});
    return body == stmt->body ? stmt : tw_stmt_with_body(inner.arena, stmt, body);
  }
  if (stmt->kind != TW_STMT_CALL || !can_open(&inner, &stmt->call))
    return stmt->kind == TW_STMT_CALL || stmt->kind == TW_STMT_STORE ? stmt : NULL;
  TwStmt marked = *stmt;
  marked.origin.step = TW_STEP_OF_OPENED_CALL;
  return tw_call_describe(inner.arena, &marked);
}

const TwStmt *tw_open_calls(TwArena *arena, const TwFunc *func) {
  Opener opener = {arena, func, {0}};
  return tw_stmt_rewrite(func->body, &(TwRewriter){arena, open_stmt, .data = &opener});
}
