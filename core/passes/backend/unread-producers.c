/* Each buffer is taken from the inside out, so that a stage which only a skipped one reads finds
 * its loads under the new test, and is skipped too. */
#include "core/passes/backend/unread-producers.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  const TwTensor *buffer;
  bool is_read;
  TwExprs common; /* the tests on data that hold at every load so far */
} Readers;

static void note_read(Readers *readers, TwExprs tests) {
  TwExprs common = {0};
  for (int i = 0; i < tests.count; i++)
    if (!readers->is_read || tw_exprs_find(readers->common, tests.at[i]) >= 0)
      tw_append(readers->arena, &common, tests.at[i]);
  readers->common = common;
  readers->is_read = true;
}

static TwExprs add_tests(TwArena *arena, TwExprs tests, const TwExpr *condition) {
  TwExprs parts = tw_operands(arena, condition, TW_OP_AND);
  for (int i = 0; i < parts.count; i++)
    if (!tw_is_about_indices(parts.at[i]))
      tw_append(arena, &tests, parts.at[i]);
  return tests;
}

static void search_expr(Readers *readers, const TwExpr *expr, TwExprs tests) {
  TwArena *arena = readers->arena;
  if (expr->op == TW_OP_LOAD && expr->tensor == readers->buffer)
    note_read(readers, tests);
  for (int i = 0; i < expr->args.count && (!readers->is_read || readers->common.count > 0); i++)
    search_expr(readers, expr->args.at[i],
                add_tests(arena, tests, tw_operand_get_guard(arena, expr, i)));
}

static void search_stmt(Readers *readers, const TwStmt *stmt, TwExprs tests) {
  if (!stmt || (readers->is_read && readers->common.count == 0))
    return;
  switch (stmt->kind) {
  case TW_STMT_BLOCK:
    for (int i = 0; i < stmt->block.count; i++)
      search_stmt(readers, stmt->block.at[i], tests);
    return;
  case TW_STMT_IF:
    search_expr(readers, stmt->branch.test, tests);
    search_stmt(readers, stmt->body, add_tests(readers->arena, tests, stmt->branch.test));
    search_stmt(readers, stmt->branch.otherwise, tests);
    return;
  case TW_STMT_FOR:
    search_expr(readers, stmt->loop.begin, tests);
    search_expr(readers, stmt->loop.end, tests);
    search_stmt(readers, stmt->body, tests);
    return;
  case TW_STMT_ALLOC: search_stmt(readers, stmt->body, tests); return;
  case TW_STMT_STORE:
    for (int i = 0; i < stmt->store.indices.count; i++)
      search_expr(readers, stmt->store.indices.at[i], tests);
    search_expr(readers, stmt->store.value, tests);
    return;
  default: note_read(readers, tests); /* it may */
  }
}

typedef struct {
  TwArena *arena;
  TwTensors allocated;
  TwTensors written; /* of the others */
  bool has_other_effects;
  bool drives_device;
} Effects;

static bool note_effect(const TwStmt *stmt, void *data) {
  Effects *effects = data;
  const TwTensor *target = stmt->kind == TW_STMT_STORE ? stmt->store.buffer : NULL;
  if (stmt->kind == TW_STMT_CALL)
    target = stmt->call.operands.at[stmt->call.operands.count - 1].buffer;
  if (stmt->kind == TW_STMT_ALLOC)
    tw_tensors_add(effects->arena, &effects->allocated, stmt->alloc.buffer);
  if (target && !tw_tensors_contain(effects->allocated, target))
    tw_tensors_add(effects->arena, &effects->written, target);
  effects->has_other_effects |= stmt->kind == TW_STMT_EVAL;
  effects->drives_device |= tw_stmt_drives_device(stmt);
  return true;
}

static Effects find_effects(TwArena *arena, const TwStmt *stmt) {
  Effects effects = {.arena = arena};
  tw_stmt_visit(stmt, &(TwVisitor){note_effect, .data = &effects});
  return effects;
}

static bool only_fills(TwArena *arena, const TwStmt *stmt, const TwTensor *buffer) {
  Effects effects = find_effects(arena, stmt);
  return !effects.has_other_effects && effects.written.count == 1 &&
         effects.written.at[0] == buffer;
}

/* Whether it can be evaluated here, and keeps its value through what has these effects. */
static bool is_settled(TwFacts *facts, const TwExpr *expr, const Effects *effects) {
  TwArena *arena = tw_facts_get_arena(facts);
  bool is_load = expr->op == TW_OP_LOAD;
  if (expr->op == TW_OP_EXTERN || expr->lanes > 1 ||
      (is_load && expr->args.count != expr->tensor->shape.count) ||
      (expr->op == TW_OP_VAR && expr->type == TW_INDEX && !tw_facts_knows_var(facts, expr->var)) ||
      (is_load && (tw_tensors_contain(effects->written, expr->tensor) ||
                   tw_tensors_contain(effects->allocated, expr->tensor))))
    return false;
  for (int i = 0; i < expr->args.count; i++) {
    const TwExpr *operand = expr->args.at[i];
    if (!is_settled(facts, operand, effects) ||
        (is_load &&
         !(tw_facts_prove_le(facts, tw_int(arena, 0), operand) &&
           tw_facts_prove_le(facts, tw_offset(arena, operand, 1), expr->tensor->shape.at[i]))))
      return false;
  }
  return true;
}

/* A test that rounds could come out otherwise here than in the reader, whose sum may be fused. */
static bool rounds(const TwExpr *expr) {
  for (int i = 0; i < expr->args.count; i++)
    if (rounds(expr->args.at[i]))
      return true;
  return tw_type_is_float(expr->type) && expr->args.count > 0 && expr->op != TW_OP_LOAD &&
         expr->op != TW_OP_CAST && expr->op != TW_OP_ABS && expr->op != TW_OP_NEG;
}

static const TwStmt *skip_in(TwFacts *facts, const TwStmt *stmt, void *data) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (tw_stmt_is_loop(stmt, TW_LOOP_VECTOR) || stmt->kind == TW_STMT_CALL)
    return stmt;
  stmt = tw_rewrite_children(facts, stmt, skip_in, NULL);
  if (stmt->kind != TW_STMT_ALLOC || stmt->body->kind != TW_STMT_BLOCK)
    return stmt;
  TwStmts items = stmt->body->block;
  int count = 0;
  while (count < items.count && only_fills(arena, items.at[count], stmt->alloc.buffer))
    count++;
  const TwStmt *rest =
      tw_block(arena, (TwStmts){.at = items.at + count, .count = items.count - count});
  Readers readers = {arena, stmt->alloc.buffer, .is_read = false};
  search_stmt(&readers, count > 0 ? rest : NULL, (TwExprs){0});
  if (readers.common.count == 0)
    return stmt;
  Effects effects = find_effects(arena, stmt);
  /* Later code may rely on a wait or a setup in the producer, and the test on one after it. */
  if (effects.drives_device)
    return stmt;
  const TwExpr *gate = NULL;
  for (int i = 0; i < readers.common.count; i++)
    if (!rounds(readers.common.at[i]) && is_settled(facts, readers.common.at[i], &effects))
      gate = tw_and(arena, gate, readers.common.at[i]);
  if (!gate)
    return stmt;
  const TwStmt *producer = tw_block(arena, (TwStmts){.at = items.at, .count = count});
  return tw_stmt_with_body(
      arena, stmt, tw_sequence(arena, tw_if(arena, stmt->origin, gate, producer, NULL), rest));
}

static const TwExpr *find_test_on_data(const TwExpr *expr, void *found) {
  *(bool *)found |= tw_op_is(expr->op, TW_OPS_LAZY) && !tw_is_about_indices(expr->args.at[0]);
  return expr;
}

const TwStmt *tw_skip_unread_producers(TwFacts *facts, const TwStmt *body) {
  bool has_test = false;
  tw_stmt_rewrite(body, &(TwRewriter){tw_facts_get_arena(facts), .after_expr = find_test_on_data,
                                      .data = &has_test});
  return has_test ? skip_in(facts, body, NULL) : body;
}
