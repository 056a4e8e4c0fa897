#include "core/ir/stmt.h"

const TwLoopMarkInfo tw_loop_marks[] = {TW_LOOP_MARKS(TW_ROW_INFO)};

TwFunc *tw_func_ref(const TwFunc *func) {
  tw_arena_ref(func->arena);
  return (TwFunc *)func;
}

void tw_func_unref(TwFunc *func) {
  tw_arena_unref(func->arena);
}

TwFunc *tw_func_copy(TwArena *arena, const TwFunc *func) {
  TwFunc *copy = tw_clone(arena, TwFunc, func);
  tw_arena_keep(arena, func->arena);
  copy->arena = arena;
  return copy;
}

const TwFunc *tw_func_with_body(TwArena *arena, const TwFunc *func, const TwStmt *body) {
  TwFunc *copy = tw_func_copy(arena, func);
  copy->body = body;
  return copy;
}

static const TwStmt *finish(TwArena *arena, TwStmt draft) {
  return tw_clone(arena, TwStmt, &draft);
}

const TwStmt *tw_block(TwArena *arena, TwStmts items) {
  TwStmts flat = {0};
  for (int i = 0; i < items.count; i++) {
    const TwStmt *item = items.at[i];
    if (item && item->kind != TW_STMT_BLOCK)
      tw_append(arena, &flat, item);
    for (int j = 0; item && item->kind == TW_STMT_BLOCK && j < item->block.count; j++)
      tw_append(arena, &flat, item->block.at[j]);
  }
  return flat.count == 1 ? flat.at[0]
                         : finish(arena, (TwStmt){.kind = TW_STMT_BLOCK, .block = flat});
}

const TwStmt *tw_sequence(TwArena *arena, const TwStmt *first, const TwStmt *second) {
  return tw_block(arena, (TwStmts){.at = (const TwStmt *[]){first, second}, .count = 2});
}

bool tw_stmt_is_empty(const TwStmt *stmt) {
  return !stmt || (stmt->kind == TW_STMT_BLOCK && stmt->block.count == 0);
}

bool tw_stmt_is_loop(const TwStmt *stmt, TwLoopMark mark) {
  return stmt->kind == TW_STMT_FOR && stmt->loop.mark == mark;
}

const void *tw_stmt_get_declared(const TwStmt *stmt) {
  switch (stmt->kind) {
  case TW_STMT_FOR: return stmt->loop.var;
  case TW_STMT_LET: return stmt->let.var;
  case TW_STMT_ALLOC: return stmt->alloc.buffer;
  default: return NULL;
  }
}

const TwStmt *tw_for(TwArena *arena, TwOrigin origin, TwFor loop, const TwStmt *body) {
  return finish(arena, (TwStmt){.kind = TW_STMT_FOR, .origin = origin, .body = body, .loop = loop});
}

const TwStmt *tw_if(TwArena *arena, TwOrigin origin, const TwExpr *test, const TwStmt *body,
                    const TwStmt *otherwise) {
  if (!test)
    return body;
  TwStmt draft = {.kind = TW_STMT_IF, .origin = origin, .body = body};
  draft.branch.test = test;
  draft.branch.otherwise = tw_stmt_is_empty(otherwise) ? NULL : otherwise;
  return finish(arena, draft);
}

const TwStmt *tw_let(TwArena *arena, TwOrigin origin, const TwVar *var, const TwExpr *value,
                     const TwStmt *body) {
  TwStmt draft = {.kind = TW_STMT_LET, .origin = origin, .body = body, .let = {var, value}};
  return finish(arena, draft);
}

const TwStmt *tw_alloc(TwArena *arena, TwOrigin origin, const TwTensor *buffer,
                       const TwStmt *body) {
  TwStmt draft = {.kind = TW_STMT_ALLOC, .origin = origin, .body = body, .alloc.buffer = buffer};
  return finish(arena, draft);
}

const TwStmt *tw_store(TwArena *arena, TwOrigin origin, const TwTensor *buffer, TwExprs indices,
                       const TwExpr *value, const TwClaim *claim) {
  return finish(arena, (TwStmt){.kind = TW_STMT_STORE,
                                .origin = origin,
                                .store = {buffer, tw_list_copy(arena, indices), value, claim}});
}

const TwStmt *tw_store_to(TwArena *arena, TwOrigin origin, const TwExpr *place,
                          const TwExpr *value) {
  return tw_store(arena, origin, place->tensor, place->args, value, NULL);
}

const TwExpr *tw_store_get_target(TwArena *arena, const TwStmt *store) {
  return tw_load(arena, store->store.buffer, store->store.indices);
}

const TwStmt *tw_prefetch(TwArena *arena, TwOrigin origin, const TwTensor *buffer,
                          TwExprs indices) {
  return finish(arena, (TwStmt){.kind = TW_STMT_PREFETCH,
                                .origin = origin,
                                .store = {buffer, tw_list_copy(arena, indices), NULL, NULL}});
}

const TwStmt *tw_call(TwArena *arena, TwOrigin origin, TwCall call, const TwStmt *loops) {
  TwStmt draft = {.kind = TW_STMT_CALL, .origin = origin, .body = loops, .call = call};
  return finish(arena, draft);
}

const TwStmt *tw_eval(TwArena *arena, TwOrigin origin, const TwExpr *call) {
  return finish(arena, (TwStmt){.kind = TW_STMT_EVAL, .origin = origin, .eval = call});
}

const TwStmt *tw_stmt_with_body(TwArena *arena, const TwStmt *stmt, const TwStmt *body) {
  if (body == stmt->body)
    return stmt;
  TwStmt *copy = tw_clone(arena, TwStmt, stmt);
  copy->body = body;
  return copy;
}

const TwTensor *tw_factorings_find_whole(TwFactorings factorings, const TwTensor *tensor) {
  for (int i = factorings.count - 1; i >= 0; i--)
    if (factorings.at[i].partial->tensor == tensor)
      tensor = factorings.at[i].whole->tensor;
  return tensor;
}
