/* The checks can follow a pipeline as it is. But its loop must then be affine, and the restating of
 * fused loops and of bounds from data would have to know it. So where a nest has exactly the form
 * on the left, that on the right is proved instead:
 *
 *   alloc R[d, …]
 *   for a <= l < min(b, a + d - 1): FILL(l)            BETWEEN
 *   BETWEEN                                            for a <= l < b:
 *   for a <= l < b:                                      alloc R[d, …]
 *     if l + d - 1 < b: FILL(l + d - 1)                  FILL(l)
 *     USE(l)                                             USE(l)
 *
 * Both run each FILL and each USE once, in their own orders, and FILL(l) before USE(l). They differ
 * in that FILL(l) overtakes BETWEEN and the d - 1 uses before USE(l). That changes nothing if
 *
 * - all accesses to R in FILL(l) and USE(l) have the first index l % d, and BETWEEN has none; and
 * - of all other tensors, FILL shares with those two only such as nothing there writes.
 *
 * An input that an output is stored in is read no later on the left, which is safe, but the output
 * would be written earlier, so FILL may not write one. */
#include "core/proof/pipelines.h"

#include "core/ir/calls.h"
#include "core/ir/equal.h"
#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  TwTensors touched;
  TwTensors written;
} TensorUsage;

static bool note_stmt(const TwStmt *stmt, void *data) {
  TensorUsage *usage = data;
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH)
    tw_tensors_add(usage->arena, &usage->touched, stmt->store.buffer);
  for (int i = 0; stmt->kind == TW_STMT_CALL && i < stmt->call.operands.count; i++)
    tw_tensors_add(usage->arena, &usage->touched, stmt->call.operands.at[i].buffer);
  if (stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_CALL)
    tw_tensors_add(usage->arena, &usage->written,
                   stmt->kind == TW_STMT_STORE ? stmt->store.buffer
                                               : tw_call_get_output(&stmt->call)->buffer);
  return true;
}

static bool note_expr(const TwExpr *expr, void *data) {
  TensorUsage *usage = data;
  if (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS)
    tw_tensors_add(usage->arena, &usage->touched, expr->tensor);
  return true;
}

static TensorUsage find_usage(TwArena *arena, const TwStmt *stmt) {
  TensorUsage usage = {.arena = arena};
  tw_stmt_visit(stmt, &(TwVisitor){note_stmt, .enter_expr = note_expr, .data = &usage});
  return usage;
}

static bool may_overtake(TwArena *arena, const TwStmt *fill, const TwStmt *other,
                         TwTensors exempt) {
  TensorUsage first = find_usage(arena, fill), second = find_usage(arena, other);
  for (int i = 0; i < first.touched.count; i++) {
    const TwTensor *tensor = first.touched.at[i];
    bool is_filled = tw_tensors_contain(first.written, tensor);
    if (!tw_tensors_contain(exempt, tensor) &&
        ((is_filled && tensor->home) ||
         tw_tensors_contain(is_filled ? second.touched : second.written, tensor)))
      return false;
  }
  return true;
}

typedef struct {
  TwArena *arena;
  TwTensors buffers;
  const TwExpr *slot;
  bool has_failed;
} Slots;

static TwExprs take_first_slot(Slots *slots, TwExprs indices) {
  slots->has_failed |= !tw_expr_equal(indices.at[0], slots->slot);
  indices = tw_list_copy(slots->arena, indices);
  indices.at[0] = tw_int(slots->arena, 0);
  return indices;
}

static const TwExpr *move_load(const TwExpr *expr, void *data) {
  Slots *slots = data;
  return (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS) &&
                 tw_tensors_contain(slots->buffers, expr->tensor)
             ? tw_expr_with_args(slots->arena, expr, take_first_slot(slots, expr->args))
             : expr;
}

static void move_operand(Slots *slots, TwOperand *view) {
  for (int i = 0; i < view->steps.count; i += view->origin.count)
    slots->has_failed |= !tw_expr_equals_int(view->steps.at[i], 0);
  slots->has_failed |= (view->carries & 3) != 0; /* it could run on into the next slot */
  view->origin = take_first_slot(slots, view->origin);
}

static const TwStmt *move_access(const TwStmt *stmt, void *data) {
  Slots *slots = data;
  TwStmt *moved = tw_clone(slots->arena, TwStmt, stmt);
  if ((stmt->kind == TW_STMT_STORE || stmt->kind == TW_STMT_PREFETCH) &&
      tw_tensors_contain(slots->buffers, stmt->store.buffer))
    moved->store.indices = take_first_slot(slots, stmt->store.indices);
  if (stmt->kind != TW_STMT_CALL)
    return moved;
  moved->call.operands = tw_list_copy(slots->arena, stmt->call.operands);
  for (int i = 0; i < stmt->call.operands.count; i++)
    if (tw_tensors_contain(slots->buffers, stmt->call.operands.at[i].buffer))
      move_operand(slots, &moved->call.operands.at[i]);
  return moved;
}

static bool is_plain_loop(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_FOR && !tw_loop_marks[stmt->loop.mark].is_concurrent &&
         !tw_expr_has_op(stmt->loop.begin, TW_OPS_MEMORY) &&
         !tw_expr_has_op(stmt->loop.end, TW_OPS_MEMORY);
}

/* Whether the prologue and the first statement of the loop fill each iteration, `lead` ahead. */
static bool fill_ahead(TwArena *arena, const TwStmt *prologue, const TwStmt *loop, int64_t lead) {
  if (!is_plain_loop(prologue) || !is_plain_loop(loop) || loop->body->kind != TW_STMT_BLOCK ||
      loop->body->block.count == 0)
    return false;
  const TwExpr *begin = loop->loop.begin, *end = loop->loop.end;
  const TwExpr *later = tw_offset(arena, tw_var(arena, loop->loop.var), lead);
  const TwStmt *wanted =
      tw_if(arena, loop->origin, tw_binary(arena, TW_OP_LT, later, end),
            tw_stmt_replace(arena, prologue->body, prologue->loop.var, later), NULL);
  return tw_expr_equal(prologue->loop.begin, begin) &&
         tw_expr_equal(prologue->loop.end, tw_min(arena, end, tw_offset(arena, begin, lead))) &&
         tw_stmt_equal(loop->body->block.at[0], wanted);
}

static const TwStmt *take_items(TwArena *arena, TwStmts items, int first, int end) {
  return tw_block(arena, (TwStmts){.at = items.at + first, .count = end - first});
}

/* NULL unless `stmt` has the form of a pipeline. */
static const TwStmt *undo_pipeline(TwArena *arena, const TwStmt *stmt) {
  int depth = stmt->alloc.buffer->depth;
  TwStmts allocs = {0};
  Slots slots = {.arena = arena};
  for (; stmt->kind == TW_STMT_ALLOC; stmt = stmt->body) {
    const TwTensor *buffer = stmt->alloc.buffer;
    if (buffer->shape.count == 0 || !tw_expr_equals_int(buffer->shape.at[0], depth))
      return NULL;
    tw_append(arena, &allocs, stmt);
    tw_append(arena, &slots.buffers, buffer);
  }
  TwStmts items = stmt->kind == TW_STMT_BLOCK ? stmt->block : (TwStmts){0};
  if (items.count < 2 || !fill_ahead(arena, items.at[0], items.at[items.count - 1], depth - 1))
    return NULL;
  const TwStmt *loop = items.at[items.count - 1];
  const TwExpr *now = tw_var(arena, loop->loop.var);
  const TwStmt *fill = tw_stmt_replace(arena, items.at[0]->body, items.at[0]->loop.var, now);
  const TwStmt *between = take_items(arena, items, 1, items.count - 1);
  const TwStmt *use = take_items(arena, loop->body->block, 1, loop->body->block.count);
  TwTensors touched_between = find_usage(arena, between).touched;
  for (int i = 0; i < allocs.count; i++)
    slots.has_failed |= tw_tensors_contain(touched_between, slots.buffers.at[i]);
  slots.slot = tw_binary(arena, TW_OP_MOD, now, tw_int(arena, depth));
  const TwStmt *body = tw_stmt_rewrite(
      tw_sequence(arena, fill, use),
      &(TwRewriter){arena, .after_stmt = move_access, .after_expr = move_load, .data = &slots});
  if (slots.has_failed ||
      !may_overtake(arena, fill, tw_sequence(arena, between, use), slots.buffers))
    return NULL;
  for (int i = allocs.count - 1; i >= 0; i--)
    body = tw_stmt_with_body(arena, allocs.at[i], body);
  return tw_sequence(arena, between, tw_stmt_with_body(arena, loop, body));
}

static const TwStmt *restate(const TwStmt *stmt, void *arena) {
  const TwStmt *plain = stmt->kind == TW_STMT_ALLOC && stmt->alloc.buffer->depth > 1
                            ? undo_pipeline(arena, stmt)
                            : NULL;
  return plain ? tw_stmt_rewrite(plain, &(TwRewriter){arena, restate, .data = arena}) : NULL;
}

const TwFunc *tw_restate_pipelines(TwArena *arena, const TwFunc *func) {
  const TwStmt *body = tw_stmt_rewrite(func->body, &(TwRewriter){arena, restate, .data = arena});
  return body == func->body ? func : tw_func_with_body(arena, func, body);
}
