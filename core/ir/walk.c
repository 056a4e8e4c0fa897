#include "core/ir/walk.h"

void tw_expr_visit(const TwExpr *expr, const TwVisitor *visitor) {
  if (!expr || (visitor->enter_expr && !visitor->enter_expr(expr, visitor->data)))
    return;
  for (int i = 0; i < expr->args.count; i++)
    tw_expr_visit(expr->args.at[i], visitor);
  if (visitor->leave_expr)
    visitor->leave_expr(expr, visitor->data);
}

static void visit_exprs(TwExprs exprs, const TwVisitor *visitor) {
  for (int i = 0; i < exprs.count; i++)
    tw_expr_visit(exprs.at[i], visitor);
}

static void visit_own_exprs(const TwStmt *stmt, const TwVisitor *visitor) {
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
  case TW_STMT_ALLOC: break;
  case TW_STMT_FOR: visit_exprs(TW_EXPRS(stmt->loop.begin, stmt->loop.end), visitor); break;
  case TW_STMT_IF: tw_expr_visit(stmt->branch.test, visitor); break;
  case TW_STMT_LET: tw_expr_visit(stmt->let.value, visitor); break;
  case TW_STMT_EVAL: tw_expr_visit(stmt->eval, visitor); break;
  case TW_STMT_SETUP: visit_exprs(stmt->setup.arguments, visitor); break;
  case TW_STMT_WAIT: tw_expr_visit(stmt->wait.ticket.slot, visitor); break;
  case TW_STMT_STORE:
  case TW_STMT_PREFETCH:
    visit_exprs(stmt->store.indices, visitor);
    tw_expr_visit(stmt->store.value, visitor);
    break;
  case TW_STMT_CALL:
    tw_expr_visit(stmt->call.when, visitor);
    for (int i = 0; i < stmt->call.tickets.count; i++)
      tw_expr_visit(stmt->call.tickets.at[i].slot, visitor);
    visit_exprs(stmt->call.sizes, visitor);
    visit_exprs(stmt->call.scalars, visitor);
    for (int i = 0; i < stmt->call.operands.count; i++) {
      visit_exprs(stmt->call.operands.at[i].origin, visitor);
      visit_exprs(stmt->call.operands.at[i].steps, visitor);
    }
    break;
  }
}

void tw_stmt_visit(const TwStmt *stmt, const TwVisitor *visitor) {
  if (!stmt || (visitor->enter_stmt && !visitor->enter_stmt(stmt, visitor->data)))
    return;
  if (visitor->enter_expr || visitor->leave_expr)
    visit_own_exprs(stmt, visitor);
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    tw_stmt_visit(stmt->block.at[i], visitor);
  tw_stmt_visit(stmt->body, visitor);
  if (stmt->kind == TW_STMT_IF)
    tw_stmt_visit(stmt->branch.otherwise, visitor);
  if (visitor->leave_stmt)
    visitor->leave_stmt(stmt, visitor->data);
}

TwExprs tw_exprs_rewrite(TwExprs exprs, const TwRewriter *rewriter) {
  TwExprs result = exprs;
  for (int i = 0; i < exprs.count; i++) {
    const TwExpr *rewritten = tw_expr_rewrite(exprs.at[i], rewriter);
    if (rewritten == exprs.at[i])
      continue;
    if (result.at == exprs.at)
      result = tw_list_copy(rewriter->arena, exprs);
    result.at[i] = rewritten;
  }
  return result;
}

const TwExpr *tw_expr_rewrite(const TwExpr *expr, const TwRewriter *rewriter) {
  if (!expr)
    return NULL;
  const TwExpr *replaced =
      rewriter->before_expr ? rewriter->before_expr(expr, rewriter->data) : NULL;
  if (replaced)
    return replaced;
  expr = tw_expr_with_args(rewriter->arena, expr, tw_exprs_rewrite(expr->args, rewriter));
  return rewriter->after_expr ? rewriter->after_expr(expr, rewriter->data) : expr;
}

/* Rewrites the fields of a draft, and notes whether any changed. */
typedef struct {
  const TwRewriter *rewriter;
  bool changed;
} Edit;

static void edit_expr(Edit *edit, const TwExpr **expr) {
  const TwExpr *rewritten = tw_expr_rewrite(*expr, edit->rewriter);
  edit->changed |= rewritten != *expr;
  *expr = rewritten;
}

static void edit_exprs(Edit *edit, TwExprs *exprs) {
  TwExprs rewritten = tw_exprs_rewrite(*exprs, edit->rewriter);
  edit->changed |= rewritten.at != exprs->at;
  *exprs = rewritten;
}

static void edit_claim(Edit *edit, const TwClaim **claim) {
  if (!*claim)
    return;
  Edit inner = {edit->rewriter, false};
  TwClaim draft = **claim;
  edit_exprs(&inner, &draft.element);
  edit_exprs(&inner, &draft.point);
  edit_expr(&inner, &draft.live);
  edit_expr(&inner, &draft.live_point);
  if (inner.changed)
    *claim = tw_clone(edit->rewriter->arena, TwClaim, &draft);
  edit->changed |= inner.changed;
}

static void edit_call(Edit *edit, TwCall *call) {
  edit_expr(edit, &call->when);
  if (call->tickets.count > 0)
    call->tickets = tw_list_copy(edit->rewriter->arena, call->tickets);
  for (int i = 0; i < call->tickets.count; i++)
    edit_expr(edit, &call->tickets.at[i].slot);
  edit_exprs(edit, &call->sizes);
  edit_exprs(edit, &call->scalars);
  call->operands = tw_list_copy(edit->rewriter->arena, call->operands);
  for (int i = 0; i < call->operands.count; i++) {
    edit_exprs(edit, &call->operands.at[i].origin);
    edit_exprs(edit, &call->operands.at[i].steps);
  }
  edit_claim(edit, &call->claim);
}

const TwStmt *tw_stmt_rewrite_exprs(const TwStmt *stmt, const TwRewriter *rewriter) {
  Edit edit = {rewriter, false};
  TwStmt draft = *stmt;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
  case TW_STMT_ALLOC: break;
  case TW_STMT_FOR:
    edit_expr(&edit, &draft.loop.begin);
    edit_expr(&edit, &draft.loop.end);
    edit_exprs(&edit, &draft.loop.peels);
    edit_expr(&edit, &draft.loop.tiled_extent);
    break;
  case TW_STMT_IF: edit_expr(&edit, &draft.branch.test); break;
  case TW_STMT_LET: edit_expr(&edit, &draft.let.value); break;
  case TW_STMT_EVAL: edit_expr(&edit, &draft.eval); break;
  case TW_STMT_SETUP: edit_exprs(&edit, &draft.setup.arguments); break;
  case TW_STMT_WAIT: edit_expr(&edit, &draft.wait.ticket.slot); break;
  case TW_STMT_CALL: edit_call(&edit, &draft.call); break;
  case TW_STMT_STORE:
  case TW_STMT_PREFETCH:
    edit_exprs(&edit, &draft.store.indices);
    edit_expr(&edit, &draft.store.value);
    edit_claim(&edit, &draft.store.claim);
    break;
  }
  return edit.changed ? tw_clone(rewriter->arena, TwStmt, &draft) : stmt;
}

static const TwStmt *rewrite_block(const TwStmt *block, const TwRewriter *rewriter) {
  TwStmts items = tw_list_copy(rewriter->arena, block->block);
  bool changed = false;
  for (int i = 0; i < items.count; i++) {
    items.at[i] = tw_stmt_rewrite(items.at[i], rewriter);
    changed |= items.at[i] != block->block.at[i];
  }
  return changed ? tw_block(rewriter->arena, items) : block;
}

static const TwStmt *rewrite_children(const TwStmt *stmt, const TwRewriter *rewriter) {
  if (stmt->kind == TW_STMT_BLOCK)
    return rewrite_block(stmt, rewriter);
  if (rewriter->before_expr || rewriter->after_expr)
    stmt = tw_stmt_rewrite_exprs(stmt, rewriter);
  stmt = tw_stmt_with_body(rewriter->arena, stmt, tw_stmt_rewrite(stmt->body, rewriter));
  if (stmt->kind != TW_STMT_IF)
    return stmt;
  const TwStmt *otherwise = tw_stmt_rewrite(stmt->branch.otherwise, rewriter);
  if (otherwise == stmt->branch.otherwise)
    return stmt;
  return tw_if(rewriter->arena, stmt->origin, stmt->branch.test, stmt->body, otherwise);
}

const TwStmt *tw_stmt_rewrite(const TwStmt *stmt, const TwRewriter *rewriter) {
  if (!stmt)
    return NULL;
  const TwStmt *replaced =
      rewriter->before_stmt ? rewriter->before_stmt(stmt, rewriter->data) : NULL;
  if (replaced)
    return replaced;
  stmt = rewrite_children(stmt, rewriter);
  return rewriter->after_stmt ? rewriter->after_stmt(stmt, rewriter->data) : stmt;
}

typedef struct {
  TwArena *arena;
  TwTensorMap map;
  void *data;
} TensorMapping;

static const TwExpr *map_in_expr(const TwExpr *expr, void *data) {
  const TensorMapping *mapping = data;
  if (expr->op != TW_OP_LOAD && expr->op != TW_OP_ADDRESS)
    return expr;
  const TwTensor *tensor = mapping->map(expr->tensor, mapping->data);
  return (expr->op == TW_OP_LOAD ? tw_load : tw_address)(mapping->arena, tensor, expr->args);
}

static const TwStmt *map_in_stmt(const TwStmt *stmt, void *data) {
  const TensorMapping *mapping = data;
  TwStmt *copy = tw_clone(mapping->arena, TwStmt, stmt);
  if (stmt->kind == TW_STMT_ALLOC) {
    copy->alloc.buffer = mapping->map(stmt->alloc.buffer, mapping->data);
  } else if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH) {
    copy->store.buffer = mapping->map(stmt->store.buffer, mapping->data);
  } else if (stmt->kind == TW_STMT_CALL) {
    copy->call.operands = tw_list_copy(mapping->arena, stmt->call.operands);
    for (int i = 0; i < copy->call.operands.count; i++)
      copy->call.operands.at[i].buffer =
          mapping->map(stmt->call.operands.at[i].buffer, mapping->data);
  }
  return copy;
}

const TwStmt *tw_stmt_map_tensors(TwArena *arena, const TwStmt *stmt, TwTensorMap map, void *data) {
  TensorMapping mapping = {arena, map, data};
  return tw_stmt_rewrite(stmt, &(TwRewriter){arena, .after_stmt = map_in_stmt,
                                             .after_expr = map_in_expr, .data = &mapping});
}

typedef struct {
  TwVars vars;
  TwExprs values;
} Substitution;

static const TwExpr *substitute_var(const TwExpr *expr, void *data) {
  const Substitution *substitution = data;
  for (int i = 0; expr->op == TW_OP_VAR && i < substitution->vars.count; i++)
    if (substitution->vars.at[i] == expr->var)
      return substitution->values.at[i];
  return NULL;
}

const TwExpr *tw_expr_substitute(TwArena *arena, const TwExpr *expr, TwVars vars, TwExprs values) {
  Substitution substitution = {vars, values};
  return tw_expr_rewrite(
      expr, &(TwRewriter){arena, .before_expr = substitute_var, .data = &substitution});
}

const TwExpr *tw_expr_replace(TwArena *arena, const TwExpr *expr, const TwVar *var,
                              const TwExpr *value) {
  return tw_expr_substitute(arena, expr, (TwVars){.at = &var, .count = 1}, TW_EXPRS(value));
}

const TwStmt *tw_stmt_substitute(TwArena *arena, const TwStmt *stmt, TwVars vars, TwExprs values) {
  Substitution substitution = {vars, values};
  return tw_stmt_rewrite(
      stmt, &(TwRewriter){arena, .before_expr = substitute_var, .data = &substitution});
}

const TwStmt *tw_stmt_replace(TwArena *arena, const TwStmt *stmt, const TwVar *var,
                              const TwExpr *value) {
  return tw_stmt_substitute(arena, stmt, (TwVars){.at = &var, .count = 1}, TW_EXPRS(value));
}

bool tw_expr_uses_var(const TwExpr *expr, const TwVar *var) {
  return expr && (expr->op == TW_OP_VAR ? expr->var == var : tw_exprs_use_var(expr->args, var));
}

bool tw_exprs_use_var(TwExprs exprs, const TwVar *var) {
  for (int i = 0; i < exprs.count; i++)
    if (tw_expr_uses_var(exprs.at[i], var))
      return true;
  return false;
}

bool tw_expr_loads_from(const TwExpr *expr, const TwTensor *tensor) {
  for (int i = 0; i < expr->args.count; i++)
    if (tw_expr_loads_from(expr->args.at[i], tensor))
      return true;
  return expr->op == TW_OP_LOAD && expr->tensor == tensor;
}

bool tw_expr_has_constant_beyond(const TwExpr *expr, int64_t limit) {
  for (int i = 0; i < expr->args.count; i++)
    if (tw_expr_has_constant_beyond(expr->args.at[i], limit))
      return true;
  return expr->op == TW_OP_CONST && (expr->value.i > limit || expr->value.i < -limit);
}

bool tw_expr_has_op(const TwExpr *expr, TwOpGroup groups) {
  for (int i = 0; i < expr->args.count; i++)
    if (tw_expr_has_op(expr->args.at[i], groups))
      return true;
  return tw_op_is(expr->op, groups);
}

typedef struct {
  TwArena *arena;
  TwStmtKind kind;
  TwExprs loads;
  TwStmts stmts;
} Listing;

static void list_load(const TwExpr *expr, void *data) {
  Listing *listing = data;
  if (expr->op == TW_OP_LOAD)
    tw_append(listing->arena, &listing->loads, expr);
}

TwExprs tw_expr_list_loads(TwArena *arena, const TwExpr *expr) {
  Listing listing = {.arena = arena};
  tw_expr_visit(expr, &(TwVisitor){.leave_expr = list_load, .data = &listing});
  return listing.loads;
}

static bool list_stmt(const TwStmt *stmt, void *data) {
  Listing *listing = data;
  if (stmt->kind == listing->kind)
    tw_append(listing->arena, &listing->stmts, stmt);
  return true;
}

TwStmts tw_stmt_list(TwArena *arena, const TwStmt *stmt, TwStmtKind kind) {
  Listing listing = {.arena = arena, .kind = kind};
  tw_stmt_visit(stmt, &(TwVisitor){.enter_stmt = list_stmt, .data = &listing});
  return listing.stmts;
}

bool tw_expr_uses_any(const TwExpr *expr, TwVars vars) {
  for (int i = 0; expr->op == TW_OP_VAR && i < vars.count; i++)
    if (expr->var == vars.at[i])
      return true;
  for (int i = 0; i < expr->args.count; i++)
    if (tw_expr_uses_any(expr->args.at[i], vars))
      return true;
  return false;
}

int tw_expr_count_nodes(const TwExpr *expr, int most) {
  int count = 1;
  for (int i = 0; i < expr->args.count && count <= most; i++)
    count += tw_expr_count_nodes(expr->args.at[i], most - count);
  return count;
}
