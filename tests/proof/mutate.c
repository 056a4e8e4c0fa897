#include "tests/proof/mutate.h"

#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwMutation mutation;
  int countdown;
  const TwTensor *old_buffer, *new_buffer;
  int dimension;
  int64_t old_constant;
} Mutator;

const char *tw_mutation_name(TwMutation mutation) {
  static const char *const NAMES[] = {
      "drop a guard",        "move a bound",   "shrink a buffer", "misplace an init",
      "share scratch",       "narrow scratch", "make parallel",   "swap statements",
      "drop or repeat",      "shift a loop",   "change an index", "change a constant",
      "change an operation", "reverse a loop", "swap loops",      "shrink a fold"};
  G_STATIC_ASSERT(G_N_ELEMENTS(NAMES) == TW_MUTATION_COUNT);
  return NAMES[mutation];
}

/* Counts one way to apply the mutation, and tells whether it is the one wanted. */
static bool strikes(Mutator *mutator, TwMutation mutation) {
  return mutator->mutation == mutation && mutator->countdown-- == 0;
}

static TwExprs shift_index(Mutator *mutator, TwExprs indices) {
  for (int i = 0; i < 2 * indices.count; i++) {
    if (strikes(mutator, TW_CHANGE_INDEX)) {
      indices = tw_list_copy(mutator->arena, indices);
      indices.at[i / 2] = tw_offset(mutator->arena, indices.at[i / 2], i % 2 ? 1 : -1);
    }
  }
  return indices;
}

static const TwExpr *mutate_expr(const TwExpr *expr, void *data) {
  Mutator *mutator = data;
  const TwExpr *const *args = expr->args.at;
  bool is_extreme = expr->op == TW_OP_MIN || expr->op == TW_OP_MAX;
  for (int i = 0; i < 2; i++)
    if (((is_extreme && expr->type == TW_INDEX) || expr->op == TW_OP_AND) &&
        strikes(mutator, TW_DROP_GUARD))
      return args[i];
  if (expr->op == TW_OP_LOAD)
    return tw_expr_with_args(mutator->arena, expr, shift_index(mutator, expr->args));
  if (expr->op == TW_OP_CANDIDATE)
    return tw_expr_with_args(mutator->arena, expr,
                             TW_EXPRS(args[0], shift_index(mutator, TW_EXPRS(args[1])).at[0]));
  if (tw_op_is(expr->op, TW_OPS_PAIR) && strikes(mutator, TW_CHANGE_OPERATION))
    return tw_binary(mutator->arena, expr->op == TW_OP_ARGMAX ? TW_OP_ARGMIN : TW_OP_ARGMAX,
                     args[0], args[1]);
  bool is_arithmetic = is_extreme || expr->op == TW_OP_DIV ||
                       (tw_op_is(expr->op, TW_OPS_ARITHMETIC) && expr->args.count == 2);
  if (is_arithmetic && expr->type != TW_INDEX && strikes(mutator, TW_CHANGE_OPERATION))
    return tw_binary(mutator->arena, expr->op == TW_OP_ADD ? TW_OP_SUB : TW_OP_ADD, args[0],
                     args[1]);
  return expr;
}

static const TwExpr *move_load(const TwExpr *expr, void *data) {
  const Mutator *mutator = data;
  return expr->op == TW_OP_LOAD && expr->tensor == mutator->old_buffer
             ? tw_load(mutator->arena, mutator->new_buffer, expr->args)
             : expr;
}

static const TwStmt *move_access(const TwStmt *stmt, void *data) {
  const Mutator *mutator = data;
  TwStmt *copy = tw_clone(mutator->arena, TwStmt, stmt);
  if (stmt->kind == TW_STMT_STORE && stmt->store.buffer == mutator->old_buffer)
    copy->store.buffer = mutator->new_buffer;
  if (stmt->kind == TW_STMT_CALL)
    copy->call.operands = tw_list_copy(mutator->arena, stmt->call.operands);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    if (stmt->call.operands.at[i].buffer == mutator->old_buffer)
      copy->call.operands.at[i].buffer = mutator->new_buffer;
  return copy;
}

/* The index `x % n` of a dimension of n becomes `x % (n - 1)`. */
static TwExprs fold_tighter(const Mutator *mutator, TwExprs indices) {
  const TwExpr *index = indices.at[mutator->dimension];
  const TwExpr *fold = mutator->old_buffer->shape.at[mutator->dimension];
  if (!tw_op_is(index->op, TW_OPS_DIVISION) || !tw_expr_equal(index->args.at[1], fold))
    return indices;
  indices = tw_list_copy(mutator->arena, indices);
  indices.at[mutator->dimension] =
      tw_binary(mutator->arena, index->op, index->args.at[0], tw_offset(mutator->arena, fold, -1));
  return indices;
}

static const TwExpr *refold_load(const TwExpr *expr, void *data) {
  const Mutator *mutator = data;
  return expr->op == TW_OP_LOAD && expr->tensor == mutator->old_buffer
             ? tw_expr_with_args(mutator->arena, expr, fold_tighter(mutator, expr->args))
             : expr;
}

static const TwStmt *refold_store(const TwStmt *stmt, void *data) {
  const Mutator *mutator = data;
  if (stmt->kind != TW_STMT_STORE || stmt->store.buffer != mutator->old_buffer)
    return stmt;
  TwExprs indices = fold_tighter(mutator, stmt->store.indices);
  return indices.at == stmt->store.indices.at
             ? stmt
             : tw_store(mutator->arena, stmt->origin, stmt->store.buffer, indices,
                        stmt->store.value, stmt->store.claim);
}

static const TwStmt *mutate_folds(Mutator *mutator, const TwStmt *stmt) {
  mutator->old_buffer = stmt->alloc.buffer;
  for (int i = 0; mutator->mutation == TW_SHRINK_FOLD && i < stmt->alloc.buffer->shape.count; i++) {
    mutator->dimension = i;
    const TwStmt *tighter =
        tw_stmt_rewrite(stmt, &(TwRewriter){mutator->arena, .after_stmt = refold_store,
                                            .after_expr = refold_load, .data = mutator});
    if (tighter != stmt && strikes(mutator, TW_SHRINK_FOLD))
      return tighter;
  }
  return stmt;
}

static const TwStmt *mutate_alloc(Mutator *mutator, const TwStmt *stmt) {
  TwArena *arena = mutator->arena;
  const TwTensor *buffer = stmt->alloc.buffer;
  for (int i = 0; i < buffer->shape.count; i++) {
    if (!strikes(mutator, TW_SHRINK_BUFFER))
      continue;
    TwTensor *smaller = tw_clone(arena, TwTensor, buffer);
    smaller->shape = tw_list_copy(arena, buffer->shape);
    smaller->shape.at[i] =
        tw_max(arena, tw_offset(arena, buffer->shape.at[i], -1), tw_int(arena, 0));
    mutator->old_buffer = buffer;
    mutator->new_buffer = smaller;
    TwRewriter mover = {arena, .after_stmt = move_access, .after_expr = move_load, .data = mutator};
    return tw_alloc(arena, stmt->origin, smaller, tw_stmt_rewrite(stmt->body, &mover));
  }
  if (stmt->body->kind == TW_STMT_FOR && strikes(mutator, TW_NARROW_SCRATCH))
    return tw_stmt_with_body(arena, stmt->body, tw_stmt_with_body(arena, stmt, stmt->body->body));
  return stmt;
}

static const TwStmt *drop_alloc(const TwStmt *stmt, void *buffer) {
  return stmt->kind == TW_STMT_ALLOC && stmt->alloc.buffer == buffer ? stmt->body : stmt;
}

static const TwStmt *mutate_loop(Mutator *mutator, const TwStmt *stmt) {
  TwArena *arena = mutator->arena;
  TwFor loop = stmt->loop;
  const TwStmt *body = stmt->body;
  for (int amount = -1; amount <= 1; amount += 2) {
    if (strikes(mutator, TW_MOVE_BOUND))
      loop.begin = tw_offset(arena, loop.begin, amount);
    if (strikes(mutator, TW_MOVE_BOUND))
      loop.end = tw_offset(arena, loop.end, amount);
    if (strikes(mutator, TW_SHIFT_LOOP))
      body =
          tw_stmt_replace(arena, body, loop.var, tw_offset(arena, tw_var(arena, loop.var), amount));
  }
  if (loop.mark == TW_LOOP_SERIAL && strikes(mutator, TW_REVERSE_LOOP)) {
    const TwExpr *sum = tw_offset(arena, tw_add(arena, loop.begin, loop.end), -1);
    body = tw_stmt_replace(arena, body, loop.var, tw_sub(arena, sum, tw_var(arena, loop.var)));
  }
  if (body->kind == TW_STMT_FOR &&
      !tw_exprs_use_var(TW_EXPRS(body->loop.begin, body->loop.end), loop.var) &&
      strikes(mutator, TW_SWAP_LOOPS))
    return tw_stmt_with_body(arena, body, tw_stmt_with_body(arena, stmt, body->body));
  if (loop.mark == TW_LOOP_SERIAL && strikes(mutator, TW_MAKE_PARALLEL))
    loop.mark = TW_LOOP_PARALLEL;
  TwStmts allocs = tw_stmt_list(arena, body, TW_STMT_ALLOC);
  for (int i = 0; i < allocs.count; i++) {
    if (!strikes(mutator, TW_SHARE_SCRATCH))
      continue;
    TwRewriter dropper = {arena, .after_stmt = drop_alloc,
                          .data = (void *)allocs.at[i]->alloc.buffer};
    body = tw_for(arena, stmt->origin, loop, tw_stmt_rewrite(body, &dropper));
    return tw_stmt_with_body(arena, allocs.at[i], body);
  }
  return tw_for(arena, stmt->origin, loop, body);
}

static const TwStmt *mutate_block(Mutator *mutator, const TwStmt *stmt) {
  TwArena *arena = mutator->arena;
  TwStmts items = tw_list_copy(arena, stmt->block);
  for (int i = 0; i < items.count; i++) {
    const TwStmt *item = stmt->block.at[i];
    const TwStmt *next = i + 1 < items.count ? stmt->block.at[i + 1] : NULL;
    if (strikes(mutator, TW_DROP_STATEMENT))
      items.at[i] = NULL;
    if (strikes(mutator, TW_DROP_STATEMENT))
      items.at[i] = tw_sequence(arena, item, item);
    if (next && strikes(mutator, TW_SWAP_STATEMENTS)) {
      items.at[i] = next;
      items.at[i + 1] = item;
    }
    if (next && next->kind == TW_STMT_FOR && item->origin.role == TW_ROLE_INIT &&
        tw_stmt_replace(arena, item, next->loop.var, tw_int(arena, 0)) == item &&
        strikes(mutator, TW_MISPLACE_INIT)) {
      items.at[i] = NULL;
      items.at[i + 1] = tw_stmt_with_body(arena, next, tw_sequence(arena, item, next->body));
    }
  }
  return tw_block(arena, items);
}

static const TwExpr *raise_constant(const TwExpr *expr, void *data) {
  const Mutator *mutator = data;
  return expr->type == TW_INDEX && tw_expr_equals_int(expr, mutator->old_constant)
             ? tw_int(mutator->arena, mutator->old_constant + 1)
             : expr;
}

static const TwStmt *mutate_constants(Mutator *mutator, const TwStmt *stmt) {
  static const int CONSTANTS[] = {0, 1, 2, 3, 4, 8};
  for (size_t i = 0; mutator->mutation == TW_CHANGE_CONSTANT && i < G_N_ELEMENTS(CONSTANTS); i++) {
    mutator->old_constant = CONSTANTS[i];
    const TwStmt *changed = tw_stmt_rewrite_exprs(
        stmt, &(TwRewriter){mutator->arena, .after_expr = raise_constant, .data = mutator});
    if (changed != stmt && strikes(mutator, TW_CHANGE_CONSTANT))
      return changed;
  }
  return stmt;
}

static const TwStmt *mutate_stmt(const TwStmt *stmt, void *data) {
  Mutator *mutator = data;
  stmt = mutate_constants(mutator, stmt);
  switch (stmt->kind) {
  case TW_STMT_BLOCK: return mutate_block(mutator, stmt);
  case TW_STMT_FOR: return mutate_loop(mutator, stmt);
  case TW_STMT_ALLOC: return mutate_alloc(mutator, mutate_folds(mutator, stmt));
  case TW_STMT_IF:
    return strikes(mutator,
                   stmt->body->origin.role == TW_ROLE_INIT ? TW_MISPLACE_INIT : TW_DROP_GUARD)
               ? stmt->body
               : stmt;
  case TW_STMT_LET:
    return tw_let(mutator->arena, stmt->origin, stmt->let.var,
                  shift_index(mutator, TW_EXPRS(stmt->let.value)).at[0], stmt->body);
  case TW_STMT_STORE:
    return tw_store(mutator->arena, stmt->origin, stmt->store.buffer,
                    shift_index(mutator, stmt->store.indices), stmt->store.value,
                    stmt->store.claim);
  default: return stmt;
  }
}

const TwFunc *tw_mutate(TwArena *arena, const TwFunc *func, TwMutation mutation, int index) {
  Mutator mutator = {arena, mutation, .countdown = index};
  TwRewriter rewriter = {arena, .after_stmt = mutate_stmt, .after_expr = mutate_expr,
                         .data = &mutator};
  const TwStmt *body = tw_stmt_rewrite(func->body, &rewriter);
  return mutator.countdown < 0 ? tw_func_with_body(arena, func, body) : NULL;
}
