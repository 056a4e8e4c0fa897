#include "codegen/emit/queues.h"

#include "codegen/emit/foreign.h"
#include "codegen/emit/helpers.h"
#include "codegen/emit/scalar.h"
#include "codegen/emit/stack.h"
#include "core/ir/walk.h"

#include <inttypes.h>

static const TwQueueCounter *find_counter(TwQueueCounters queues, const TwQueue *queue) {
  for (int i = 0; queue && i < queues.count; i++)
    if (g_str_equal(queues.at[i].queue->name, queue->name))
      return &queues.at[i];
  return NULL;
}

static const char *name_counter(TwUnit *unit, const TwQueue *queue, const char *suffix) {
  tw_stack_count_value(unit, TW_INDEX, 1);
  const char *wanted = tw_arena_printf(unit->arena, "%s_%s", queue->name, suffix);
  return tw_unit_name_local(unit, NULL, wanted, NULL, NULL)->name;
}

static void declare_tickets(TwUnit *unit, TwWriter *out, const TwTickets *tickets) {
  const char *name = tw_unit_name_local(unit, tickets, tickets->name, NULL, NULL)->name;
  tw_stack_count_array(unit, tickets->slots * (int)sizeof(int64_t), sizeof(int64_t));
  if (tickets->slots == 1) {
    tw_write(out, "int64_t %s = 0;", name);
    return;
  }
  unit->quiet |= TW_QUIET_FLOW;
  tw_write(out, "int64_t %s[%" PRId64 "] = {0};", name, tickets->slots);
}

TwQueueCounters tw_declare_queues(TwUnit *unit, TwWriter *out, const TwStmt *body) {
  TwQueueCounters queues = {0};
  TwStmts waits = tw_stmt_list(unit->arena, body, TW_STMT_WAIT);
  for (int i = 0; i < waits.count; i++) {
    const TwQueue *queue = waits.at[i]->wait.impl->queue;
    const TwTickets *tickets = waits.at[i]->wait.ticket.tickets;
    if (!find_counter(queues, queue)) {
      TwQueueCounter counter = {queue, .started = name_counter(unit, queue, "started")};
      counter.finished = name_counter(unit, queue, "finished");
      tw_write(out, "int64_t %s = 0, %s = 0;", counter.started, counter.finished);
      tw_append(unit->arena, &queues, counter);
    }
    if (tickets && !tw_names_find(unit->names, tickets))
      declare_tickets(unit, out, tickets);
  }
  return queues;
}

static const char *spell_ticket(TwUnit *unit, TwTicket ticket) {
  const char *name = tw_names_read(unit->names, ticket.tickets);
  return ticket.tickets->slots == 1
             ? name
             : tw_arena_printf(unit->arena, "%s[%s]", name, tw_c_scalar(unit, ticket.slot).text);
}

/* Ends the test that has found a wait to be needed. */
static void write_wait_call(TwUnit *unit, TwWriter *out, const TwQueueCounter *counter,
                            const char *pending) {
  tw_write(out, "%s(%s);", tw_c_wait_function(unit, counter->queue), pending);
  tw_write(out, "%s();", tw_plain_helper(unit, "fence"));
  if (unit->is_traced)
    tw_write(out, "tw_trace_stall(%s);", counter->finished);
  tw_write_close(out);
}

void tw_write_wait(TwUnit *unit, TwWriter *out, TwQueueCounters queues, const TwStmt *wait) {
  const TwQueueCounter *counter = find_counter(queues, wait->wait.impl->queue);
  TwTicket ticket = wait->wait.ticket;
  const char *number = ticket.tickets ? spell_ticket(unit, ticket) : counter->started;
  tw_write_open(out, "if (%s < %s) {", counter->finished, number);
  tw_write(out, "%s = %s;", counter->finished, number);
  write_wait_call(unit, out, counter,
                  ticket.tickets
                      ? tw_arena_printf(unit->arena, "%s - %s", counter->started, counter->finished)
                      : "0");
}

static void wait_for_room(TwUnit *unit, TwWriter *out, const TwQueueCounter *counter,
                          int64_t capacity) {
  tw_write_open(out, "if (%s - %s == %" PRId64 ") {", counter->started, counter->finished,
                capacity);
  tw_write(out, "%s++;", counter->finished);
  write_wait_call(unit, out, counter, tw_arena_printf(unit->arena, "%" PRId64, capacity - 1));
}

void tw_write_call(TwUnit *unit, TwWriter *out, TwQueueCounters queues, const TwCall *call) {
  const TwQueue *queue = call->impl->queue;
  const TwQueueCounter *counter = find_counter(queues, queue);
  if (counter && queue->capacity > 0)
    wait_for_room(unit, out, counter, queue->capacity);
  tw_write(out, "%s;", tw_c_intrinsic_call(unit, call));
  if (!counter)
    return;
  /* A pass may have removed all the waits that read a ticket. */
  TwStrings parts = {0};
  for (int i = 0; i < call->tickets.count; i++)
    if (tw_names_find(unit->names, call->tickets.at[i].tickets))
      tw_append(unit->arena, &parts, spell_ticket(unit, call->tickets.at[i]));
  tw_append(unit->arena, &parts, tw_arena_printf(unit->arena, "++%s", counter->started));
  tw_write(out, "%s;", tw_join(unit->arena, parts, " = "));
}
