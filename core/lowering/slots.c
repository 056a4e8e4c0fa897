#include "core/lowering/slots.h"

#include "core/analysis/linear.h"
#include "core/ir/calls.h"
#include "core/ir/walk.h"

static int find_alignment(TwArena *arena, const TwTensor *buffer, const TwStmt *uses) {
  int align = MAX(buffer->memory ? buffer->memory->align : 0, 1);
  TwStmts calls = tw_stmt_list(arena, uses, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++) {
    const TwCall *call = &calls.at[i]->call;
    for (int j = 0; j < call->operands.count; j++)
      if (call->operands.at[j].buffer == buffer)
        align = MAX(align, tw_call_get_demand(call, j)->align);
  }
  return align;
}

/* A copy is padded with whole rows, since calls have been matched with the strides that it has. */
const TwTensor *tw_slots_new(TwArena *arena, const TwTensor *buffer, int depth,
                             const TwStmt *uses) {
  int64_t rows = find_alignment(arena, buffer, uses);
  rows /= tw_int_gcd(rows, tw_type_size(buffer->type));
  for (int i = 1; i < buffer->shape.count; i++) {
    int64_t extent = 0;
    if (tw_expr_is_int(buffer->shape.at[i], &extent))
      rows /= tw_int_gcd(rows, extent);
  }
  TwTensor *slots = tw_clone(arena, TwTensor, buffer);
  slots->depth = depth;
  slots->shape = (TwExprs){0};
  tw_append(arena, &slots->shape, tw_int(arena, depth));
  for (int i = 0; i < buffer->shape.count; i++) {
    const TwExpr *extent = buffer->shape.at[i];
    if (i == 0 && rows > 1)
      extent = tw_scale(arena, tw_ceil_div(arena, extent, rows), rows);
    tw_append(arena, &slots->shape, extent);
  }
  if (buffer->shape.count == 0 && rows > 1)
    tw_append(arena, &slots->shape, tw_int(arena, rows));
  return slots;
}

typedef struct {
  TwArena *arena;
  const TwTensor *buffer;
  const TwTensor *slots;
  const TwExpr *slot;
} Slotting;

static void append_indices(const Slotting *slotting, TwExprs *list, const TwExpr *first,
                           TwExprs others) {
  TwArena *arena = slotting->arena;
  tw_append(arena, list, first);
  for (int i = 0; i < slotting->slots->shape.count - 1; i++)
    tw_append(arena, list, i < others.count ? others.at[i] : tw_int(arena, 0));
}

static TwExprs locate(const Slotting *slotting, TwExprs indices) {
  TwExprs located = {0};
  append_indices(slotting, &located, slotting->slot, indices);
  return located;
}

static const TwExpr *move_load(const TwExpr *expr, void *data) {
  const Slotting *slotting = data;
  return expr->op == TW_OP_LOAD && expr->tensor == slotting->buffer
             ? tw_load(slotting->arena, slotting->slots, locate(slotting, expr->args))
             : expr;
}

static TwOperand move_operand(const Slotting *slotting, TwOperand view) {
  TwOperand moved = {view.formal, slotting->slots, locate(slotting, view.origin),
                     .carries = view.carries << 1};
  int rank = view.origin.count;
  for (int i = 0; i < view.formal->shape.count; i++)
    append_indices(slotting, &moved.steps, tw_int(slotting->arena, 0),
                   (TwExprs){.at = rank ? view.steps.at + i * rank : NULL, .count = rank});
  return moved;
}

static const TwStmt *move_access(const TwStmt *stmt, void *data) {
  const Slotting *slotting = data;
  TwArena *arena = slotting->arena;
  if (stmt->kind == TW_STMT_CALL) {
    TwCall call = stmt->call;
    call.operands = tw_list_copy(arena, call.operands);
    for (int i = 0; i < call.operands.count; i++)
      if (call.operands.at[i].buffer == slotting->buffer)
        call.operands.at[i] = move_operand(slotting, call.operands.at[i]);
    return tw_call(arena, stmt->origin, call, stmt->body);
  }
  if ((stmt->kind != TW_STMT_STORE && stmt->kind != TW_STMT_PREFETCH) ||
      stmt->store.buffer != slotting->buffer)
    return stmt;
  TwStmt *moved = tw_clone(arena, TwStmt, stmt);
  moved->store.buffer = slotting->slots;
  moved->store.indices = locate(slotting, stmt->store.indices);
  return moved;
}

const TwStmt *tw_use_slot(TwArena *arena, const TwStmt *stmt, const TwTensor *buffer,
                          const TwTensor *slots, const TwExpr *slot) {
  Slotting slotting = {arena, buffer, slots, slot};
  return tw_stmt_rewrite(stmt, &(TwRewriter){arena, .after_stmt = move_access,
                                             .after_expr = move_load, .data = &slotting});
}
