#include "core/device/tickets.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/attributes.h"

typedef struct {
  TwArena *arena;
  TwFacts *facts;
  TwPlannedWaits waits;
  const TwTickets **tickets; /* for each wait, or NULL; several may have the same */
  TwStrings names;
} Ticketing;

static bool has_deposit(const TwPlannedWait *wait, const TwDeposit *deposit) {
  for (int i = 0; i < wait->deposits.count; i++)
    if (wait->deposits.at[i].use->spot == deposit->use->spot &&
        tw_exprs_equal(wait->deposits.at[i].cell, deposit->cell))
      return true;
  return false;
}

static bool has_deposits_of(const TwPlannedWait *wait, const TwPlannedWait *other) {
  for (int i = 0; i < other->deposits.count; i++)
    if (!has_deposit(wait, &other->deposits.at[i]))
      return false;
  return true;
}

static bool can_share(const TwPlannedWait *a, const TwPlannedWait *b) {
  if (!has_deposits_of(a, b) || !has_deposits_of(b, a))
    return false;
  for (int d = 0; d < a->cells.count; d++)
    if (a->cells.at[d].slots != b->cells.at[d].slots)
      return false;
  return true;
}

/* "As_written", or "dma_tickets" for those of several buffers. */
static const char *name_tickets(Ticketing *ticketing, const TwPlannedWait *wait) {
  TwArena *arena = ticketing->arena;
  const TwUse *first = wait->deposits.at[0].use;
  const char *stem =
      tw_arena_printf(arena, "%s_%s", first->buffer->name, first->is_write ? "written" : "read");
  for (int i = 1; i < wait->deposits.count; i++)
    if (wait->deposits.at[i].use->buffer != first->buffer ||
        wait->deposits.at[i].use->is_write != first->is_write)
      stem = tw_arena_printf(arena, "%s_tickets", first->queue->name);
  const char *name = stem;
  for (int number = 2; tw_strings_contain(ticketing->names, name); number++)
    name = tw_arena_printf(arena, "%s_%d", stem, number);
  tw_append(arena, &ticketing->names, name);
  return name;
}

static const TwTickets *find_tickets(Ticketing *ticketing, int index) {
  const TwPlannedWait *wait = ticketing->waits.at[index];
  if (wait->is_for_all)
    return NULL;
  for (int i = 0; i < index; i++)
    if (ticketing->tickets[i] && can_share(ticketing->waits.at[i], wait))
      return ticketing->tickets[i];
  TwTickets tickets = {name_tickets(ticketing, wait), 1};
  for (int d = 0; d < wait->cells.count; d++)
    tickets.slots *= wait->cells.at[d].slots;
  return tw_clone(ticketing->arena, TwTickets, &tickets);
}

/* A use that is empty, or that a hoisted wait comes too early for, may have a cell beyond the
 * buffer. Its slot must be in range all the same. */
static const TwExpr *find_slot(TwFacts *facts, TwCellRanges ranges, TwExprs cell) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwExpr *slot = tw_int(arena, 0);
  for (int d = 0; d < ranges.count; d++) {
    const TwExpr *slots = tw_int(arena, ranges.at[d].slots), *digit = cell.at[d];
    if (!tw_facts_prove_le(facts, tw_int(arena, 0), digit) ||
        !tw_facts_prove(facts, tw_binary(arena, TW_OP_LT, digit, slots)))
      digit = tw_binary(arena, TW_OP_MOD, digit, slots);
    slot = tw_add(arena, tw_scale(arena, slot, ranges.at[d].slots), digit);
  }
  return tw_simplify(facts, slot);
}

/* Several cells are taken from the last down: it was mostly started last, and the others then cost
 * only a test. */
static const TwStmt *write_wait(const Ticketing *ticketing, int index, TwExprs cell) {
  TwArena *arena = ticketing->arena;
  const TwPlannedWait *wait = ticketing->waits.at[index];
  if (wait->is_for_all || cell.count == wait->cells.count) {
    TwStmt stmt = {TW_STMT_WAIT, wait->origin,
                   .wait.impl = wait->deposits.at[0].use->spot->stmt->call.impl};
    if (!wait->is_for_all)
      stmt.wait.ticket =
          (TwTicket){ticketing->tickets[index], find_slot(ticketing->facts, wait->cells, cell)};
    return tw_clone(arena, TwStmt, &stmt);
  }
  TwCellRange range = wait->cells.at[cell.count];
  if (range.first == range.last) {
    tw_append(arena, &cell, range.first);
    return write_wait(ticketing, index, cell);
  }
  const TwExpr *count = tw_offset(arena, tw_sub(arena, range.last, range.first), 1);
  TwFor loop = {tw_var_new(arena, "back", TW_INDEX), tw_int(arena, 0),
                .end = tw_simplify(ticketing->facts, count)};
  tw_facts_enter_loop(ticketing->facts, loop.var, loop.begin, loop.end);
  tw_append(arena, &cell, tw_sub(arena, range.last, tw_var(arena, loop.var)));
  return tw_for(arena, wait->origin, loop, write_wait(ticketing, index, cell));
}

static bool has_ticket(const TwCall *call, TwTicket ticket) {
  for (int i = 0; i < call->tickets.count; i++)
    if (call->tickets.at[i].tickets == ticket.tickets &&
        tw_expr_equal(call->tickets.at[i].slot, ticket.slot))
      return true;
  return false;
}

static const TwStmt *write_tickets(const Ticketing *ticketing, const TwSpot *spot) {
  TwCall call = spot->stmt->call;
  int depth = tw_facts_depth(ticketing->facts);
  tw_facts_enter_spot(ticketing->facts, spot);
  for (int i = 0; i < ticketing->waits.count; i++) {
    const TwPlannedWait *wait = ticketing->waits.at[i];
    for (int j = 0; ticketing->tickets[i] && j < wait->deposits.count; j++) {
      if (wait->deposits.at[j].use->spot != spot)
        continue;
      TwTicket ticket = {ticketing->tickets[i],
                         find_slot(ticketing->facts, wait->cells, wait->deposits.at[j].cell)};
      if (!has_ticket(&call, ticket))
        tw_append(ticketing->arena, &call.tickets, ticket);
    }
  }
  tw_facts_drop_to(ticketing->facts, depth);
  return tw_call(ticketing->arena, spot->stmt->origin, call, NULL);
}

static const TwStmt *write_spot(const Ticketing *ticketing, const TwSpot *spot);

static const TwStmt *write_children(const Ticketing *ticketing, const TwSpot *parent,
                                    bool is_else) {
  TwStmts items = {0};
  int depth = tw_facts_depth(ticketing->facts);
  for (int i = 0; i < parent->children.count; i++) {
    const TwSpot *spot = parent->children.at[i];
    if (spot->is_else != is_else)
      continue;
    for (int j = 0; j < ticketing->waits.count; j++) {
      if (ticketing->waits.at[j]->spot->order != spot->order - 1)
        continue;
      tw_facts_enter_spot(ticketing->facts, spot);
      tw_append(ticketing->arena, &items, write_wait(ticketing, j, (TwExprs){0}));
      tw_facts_drop_to(ticketing->facts, depth);
    }
    tw_append(ticketing->arena, &items, write_spot(ticketing, spot));
  }
  return tw_block(ticketing->arena, items);
}

static const TwStmt *write_spot(const Ticketing *ticketing, const TwSpot *spot) {
  const TwStmt *stmt = spot->stmt;
  if (tw_spot_get_queue(spot))
    return write_tickets(ticketing, spot);
  if (spot->children.count == 0)
    return stmt;
  const TwStmt *body = write_children(ticketing, spot, false);
  if (stmt->kind != TW_STMT_IF)
    return tw_stmt_with_body(ticketing->arena, stmt, body);
  return tw_if(ticketing->arena, stmt->origin, stmt->branch.test, body,
               write_children(ticketing, spot, true));
}

const TwStmt *tw_write_waits(TwFacts *facts, const TwSpotTree *tree, TwPlannedWaits waits) {
  TwArena *arena = tw_facts_get_arena(facts);
  Ticketing ticketing = {arena, facts, waits,
                         .tickets = tw_new_array(arena, const TwTickets *, waits.count)};
  for (int i = 0; i < waits.count; i++)
    ticketing.tickets[i] = find_tickets(&ticketing, i);
  return write_children(&ticketing, tree->root, false);
}
