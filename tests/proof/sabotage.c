#include "tests/proof/sabotage.h"

#include "core/ir/walk.h"

typedef struct {
  TwArena *arena;
  const TwFunc *func;
  TwSabotage sabotage;
  int skipped; /* ways that are still to be passed over; below 0 once one is taken */
} Saboteur;

static bool is_chosen(Saboteur *saboteur, bool applies) {
  return applies && saboteur->skipped-- == 0;
}

static TwStmt *copy(const Saboteur *saboteur, const TwStmt *stmt) {
  return tw_clone(saboteur->arena, TwStmt, stmt);
}

static bool waits_for_ticket(const TwStmt *stmt) {
  return stmt->kind == TW_STMT_WAIT && stmt->wait.ticket.tickets;
}

static const TwStmt *drop(Saboteur *saboteur, const TwStmt *stmt) {
  bool applies = saboteur->sabotage == TW_DROP_SETUP ? stmt->kind == TW_STMT_SETUP
                 : saboteur->sabotage == TW_DROP_WAIT
                     ? waits_for_ticket(stmt)
                     : stmt->kind == TW_STMT_WAIT && !waits_for_ticket(stmt);
  return is_chosen(saboteur, applies) ? tw_block(saboteur->arena, (TwStmts){0}) : stmt;
}

static const TwStmt *swap(Saboteur *saboteur, const TwStmt *stmt) {
  for (int i = 1; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++) {
    const TwStmt *first = stmt->block.at[i - 1], *second = stmt->block.at[i];
    TwStmtKind moved = saboteur->sabotage == TW_DELAY_WAIT ? TW_STMT_WAIT : TW_STMT_SETUP;
    if (!is_chosen(saboteur, first->kind != second->kind &&
                                 (moved == TW_STMT_WAIT ? first : second)->kind == moved))
      continue;
    TwStmts items = tw_list_copy(saboteur->arena, stmt->block);
    items.at[i - 1] = second;
    items.at[i] = first;
    return tw_block(saboteur->arena, items);
  }
  return stmt;
}

static const TwStmt *shift_slot(Saboteur *saboteur, const TwStmt *stmt) {
  TwArena *arena = saboteur->arena;
  bool stays_inside = saboteur->sabotage == TW_WAIT_FOR_NEXT;
  if (!is_chosen(saboteur,
                 waits_for_ticket(stmt) && (!stays_inside || stmt->wait.ticket.tickets->slots > 1)))
    return stmt;
  TwStmt *wait = copy(saboteur, stmt);
  TwTicket *ticket = &wait->wait.ticket;
  ticket->slot = tw_offset(arena, ticket->slot, 1);
  if (stays_inside)
    ticket->slot = tw_binary(arena, TW_OP_MOD, ticket->slot, tw_int(arena, ticket->tickets->slots));
  return wait;
}

static const TwStmt *take_other_tickets(Saboteur *saboteur, const TwStmt *stmt) {
  TwArena *arena = saboteur->arena;
  if (!waits_for_ticket(stmt))
    return stmt;
  TwStmts waits = tw_stmt_list(arena, saboteur->func->body, TW_STMT_WAIT);
  for (int i = 0; i < waits.count; i++) {
    const TwTickets *others = waits.at[i]->wait.ticket.tickets;
    if (!others || others == stmt->wait.ticket.tickets ||
        !g_str_equal(waits.at[i]->wait.impl->queue->name, stmt->wait.impl->queue->name))
      continue;
    if (!is_chosen(saboteur, true))
      break;
    TwStmt *wait = copy(saboteur, stmt);
    wait->wait.ticket = (TwTicket){
        others, tw_binary(arena, TW_OP_MOD, stmt->wait.ticket.slot, tw_int(arena, others->slots))};
    return wait;
  }
  return stmt;
}

static const TwStmt *drop_tickets(Saboteur *saboteur, const TwStmt *stmt) {
  if (!is_chosen(saboteur, stmt->kind == TW_STMT_CALL && stmt->call.tickets.count > 0))
    return stmt;
  TwStmt *call = copy(saboteur, stmt);
  call->call.tickets.count = 0;
  return call;
}

static const TwStmt *hoist_setup(Saboteur *saboteur, const TwStmt *stmt) {
  TwArena *arena = saboteur->arena;
  if (stmt->kind != TW_STMT_FOR || stmt->body->kind != TW_STMT_BLOCK)
    return stmt;
  TwStmts items = tw_list_copy(arena, stmt->body->block);
  for (int i = 0; i < items.count; i++) {
    if (!is_chosen(saboteur, items.at[i]->kind == TW_STMT_SETUP))
      continue;
    const TwStmt *setup = tw_stmt_replace(arena, items.at[i], stmt->loop.var, stmt->loop.begin);
    items.at[i] = NULL;
    return tw_sequence(arena, setup, tw_stmt_with_body(arena, stmt, tw_block(arena, items)));
  }
  return stmt;
}

static const TwStmt *alter_setup(Saboteur *saboteur, const TwStmt *stmt) {
  TwArena *arena = saboteur->arena;
  for (int i = 0; stmt->kind == TW_STMT_SETUP && i < stmt->setup.arguments.count; i++) {
    const TwExpr *argument = stmt->setup.arguments.at[i];
    if (!is_chosen(saboteur, argument->op != TW_OP_ADDRESS))
      continue;
    TwStmt *setup = copy(saboteur, stmt);
    setup->setup.arguments = tw_list_copy(arena, stmt->setup.arguments);
    setup->setup.arguments.at[i] = tw_binary(
        arena, TW_OP_ADD, argument, tw_cast_folded(arena, argument->type, tw_int(arena, 1)));
    return setup;
  }
  return stmt;
}

typedef struct {
  TwArena *arena;
  const TwTensor *buffer;
} Loss;

/* The last copy becomes the first. */
static TwExprs fold_copies(const Loss *loss, TwExprs indices) {
  TwArena *arena = loss->arena;
  indices = tw_list_copy(arena, indices);
  indices.at[0] =
      tw_binary(arena, TW_OP_MOD, indices.at[0], tw_int(arena, loss->buffer->depth - 1));
  return indices;
}

static const TwExpr *fold_load(const TwExpr *expr, void *data) {
  const Loss *loss = data;
  return (expr->op == TW_OP_LOAD || expr->op == TW_OP_ADDRESS) && expr->tensor == loss->buffer
             ? tw_expr_with_args(loss->arena, expr, fold_copies(loss, expr->args))
             : expr;
}

static const TwStmt *fold_operands(const TwStmt *stmt, void *data) {
  const Loss *loss = data;
  TwStmt *folded = tw_clone(loss->arena, TwStmt, stmt);
  if (stmt->kind == TW_STMT_STORE && stmt->store.buffer == loss->buffer)
    folded->store.indices = fold_copies(loss, stmt->store.indices);
  if (stmt->kind != TW_STMT_CALL)
    return folded;
  folded->call.operands = tw_list_copy(loss->arena, stmt->call.operands);
  for (int i = 0; i < stmt->call.operands.count; i++)
    if (stmt->call.operands.at[i].buffer == loss->buffer)
      folded->call.operands.at[i].origin = fold_copies(loss, stmt->call.operands.at[i].origin);
  return folded;
}

static const TwStmt *lose_buffer(Saboteur *saboteur, const TwStmt *stmt) {
  if (!is_chosen(saboteur, stmt->kind == TW_STMT_ALLOC && stmt->alloc.buffer->depth > 1))
    return stmt;
  return tw_stmt_rewrite(stmt, &(TwRewriter){saboteur->arena, .after_stmt = fold_operands,
                                             .after_expr = fold_load,
                                             .data = &(Loss){saboteur->arena, stmt->alloc.buffer}});
}

static const TwStmt *move_to(const Saboteur *saboteur, const TwStmt *alloc, int64_t offset) {
  TwStmt *moved = copy(saboteur, alloc);
  moved->alloc.offset = offset;
  return moved;
}

static const TwStmt *move_buffer(Saboteur *saboteur, const TwStmt *stmt) {
  const TwMemory *memory = stmt->kind == TW_STMT_ALLOC ? stmt->alloc.buffer->memory : NULL;
  if (!memory || memory->capacity == 0 || !memory->alloc)
    return stmt;
  if (is_chosen(saboteur, saboteur->sabotage == TW_EVICT_BUFFER))
    return move_to(saboteur, stmt, memory->capacity);
  if (is_chosen(saboteur, saboteur->sabotage == TW_MISALIGN_BUFFER))
    return move_to(saboteur, stmt, stmt->alloc.offset + 1);
  TwStmts allocs = tw_stmt_list(saboteur->arena, saboteur->func->body, TW_STMT_ALLOC);
  for (int i = 0; saboteur->sabotage == TW_OVERLAP_BUFFERS && i < allocs.count; i++)
    if (is_chosen(saboteur, allocs.at[i]->alloc.buffer->memory == memory &&
                                allocs.at[i]->alloc.offset < stmt->alloc.offset))
      return move_to(saboteur, stmt, allocs.at[i]->alloc.offset);
  return stmt;
}

static const TwStmt *make_parallel(Saboteur *saboteur, const TwStmt *stmt) {
  if (!is_chosen(saboteur, stmt->kind == TW_STMT_FOR &&
                               (tw_stmt_list(saboteur->arena, stmt, TW_STMT_WAIT).count > 0 ||
                                tw_stmt_list(saboteur->arena, stmt, TW_STMT_SETUP).count > 0)))
    return stmt;
  TwStmt *loop = copy(saboteur, stmt);
  loop->loop.mark = TW_LOOP_PARALLEL;
  return loop;
}

static const struct {
  const char *name;
  const TwStmt *(*apply)(Saboteur *saboteur, const TwStmt *stmt);
} SABOTAGES[TW_SABOTAGE_COUNT] = {
    [TW_DROP_WAIT] = {"drop a wait", drop},
    [TW_DROP_LAST_WAIT] = {"drop a last wait", drop},
    [TW_DELAY_WAIT] = {"delay a wait", swap},
    [TW_WAIT_FOR_NEXT] = {"take the next slot", shift_slot},
    [TW_WAIT_PAST_SLOTS] = {"overrun the slots", shift_slot},
    [TW_WAIT_FOR_OTHERS] = {"take other tickets", take_other_tickets},
    [TW_DROP_TICKETS] = {"leave no ticket", drop_tickets},
    [TW_DROP_SETUP] = {"drop a setup", drop},
    [TW_HOIST_SETUP] = {"hoist a setup", hoist_setup},
    [TW_ADVANCE_SETUP] = {"advance a setup", swap},
    [TW_ALTER_SETUP] = {"alter a setup", alter_setup},
    [TW_LOSE_BUFFER] = {"lose a buffer", lose_buffer},
    [TW_OVERLAP_BUFFERS] = {"overlap buffers", move_buffer},
    [TW_EVICT_BUFFER] = {"evict a buffer", move_buffer},
    [TW_MISALIGN_BUFFER] = {"misalign a buffer", move_buffer},
    [TW_RUN_IN_PARALLEL] = {"run in parallel", make_parallel},
};

const char *tw_sabotage_name(TwSabotage sabotage) {
  return SABOTAGES[sabotage].name;
}

static const TwStmt *apply(const TwStmt *stmt, void *data) {
  Saboteur *saboteur = data;
  return SABOTAGES[saboteur->sabotage].apply(saboteur, stmt);
}

const TwFunc *tw_sabotage(TwArena *arena, const TwFunc *func, TwSabotage sabotage, int index) {
  Saboteur saboteur = {arena, func, sabotage, index};
  const TwStmt *body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, .after_stmt = apply, .data = &saboteur});
  return saboteur.skipped < 0 ? tw_func_with_body(arena, func, body) : NULL;
}
