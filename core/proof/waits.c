/* Calls in a queue finish in order, and the numbers in tickets only rise. So a call has finished
 * after a wait for all, and after a wait for a slot that it or a later call has written. For each
 * call and later access that conflict, the cases with such a wait between them are taken away, and
 * none may be left. In
 *
 *   for k < n:  { load As[(k + 1) % 2] -> t[(k + 1) % 2];  wait t[k % 2];  read As[k % 2] }
 *
 * the load of iteration j conflicts with the read of iteration k if j < k and k - j is odd. The
 * wait of iteration k is between them, and reads the slot that this load wrote, which leaves no
 * case.
 *
 * Any wait that runs will do, so the order in which they are tried decides only the cost. */
#include "core/proof/waits.h"

#include "core/proof/layouts.h"

static bool is_in_queue(const TwProvedEvent *event, const TwQueue *queue) {
  const TwQueue *own = tw_event_get_queue(event);
  return own && g_str_equal(own->name, queue->name);
}

static TwProvedEvents select_queue(TwArena *arena, TwProvedEvents events, const TwQueue *queue) {
  TwProvedEvents selected = {0};
  for (int i = 0; i < events.count; i++)
    if (is_in_queue(events.at[i], queue))
      tw_append(arena, &selected, events.at[i]);
  return selected;
}

/* That the call writes the slot that the wait reads; NULL if it writes none of those tickets. */
static const TwExpr *state_same_slot(TwArena *arena, const TwInstant *call, const TwInstant *wait) {
  TwTicket awaited = wait->event->tickets.at[0];
  const TwExpr *any = NULL;
  for (int i = 0; i < call->event->tickets.count; i++) {
    TwTicket ticket = call->event->tickets.at[i];
    if (ticket.tickets != awaited.tickets)
      continue;
    const TwExpr *same = tw_binary(arena, TW_OP_EQ, tw_instant_get(arena, call, ticket.slot),
                                   tw_instant_get(arena, wait, awaited.slot));
    any = any ? tw_binary(arena, TW_OP_OR, any, same) : same;
  }
  return any;
}

static TwCaseSet remove_awaited(TwCaseSet open, const TwInstant *call, const TwInstant *wait) {
  if (wait->event->tickets.count == 0)
    return tw_cases_remove(open, tw_cases_add(open, wait));
  const TwExpr *same = state_same_slot(open.affine.arena, call, wait);
  return same ? tw_cases_remove(open, tw_cases_narrow(tw_cases_add(open, wait), same)) : open;
}

static TwCaseSet remove_overtaken(TwCaseSet open, TwProvedEvents calls, const TwInstant *call,
                                  const TwInstant *wait) {
  TwArena *arena = open.affine.arena;
  if (wait->event->tickets.count == 0)
    return open;
  TwInstants later = tw_list_between(arena, calls, call, wait);
  for (int i = 0; i < later.count && !tw_cases_are_over(open); i++) {
    const TwExpr *same = state_same_slot(arena, &later.at[i], wait);
    if (!same)
      continue;
    TwCaseSet waited = tw_cases_add(open, wait);
    if (tw_cases_are_over(waited))
      return tw_cases_remove(open, waited);
    open = tw_cases_remove(open, tw_cases_narrow(tw_cases_add(waited, &later.at[i]), same));
  }
  return open;
}

/* The cases in which the call may still be at work at the instant `last`. */
static TwCaseSet find_unfinished(const TwInquiry *inquiry, TwCaseSet open, const TwInstant *call,
                                 const TwInstant *last) {
  if (tw_cases_are_over(open))
    return open;
  TwArena *arena = open.affine.arena;
  const TwQueue *queue = tw_event_get_queue(call->event);
  TwProvedEvents calls = select_queue(arena, inquiry->log.calls, queue);
  TwInstants waits =
      tw_list_between(arena, select_queue(arena, inquiry->log.waits, queue), call, last);
  for (int i = 0; i < waits.count && !tw_cases_are_over(open); i++)
    open = remove_awaited(open, call, &waits.at[i]);
  for (int i = 0; i < waits.count && !tw_cases_are_over(open); i++)
    open = remove_overtaken(open, calls, call, &waits.at[i]);
  return open;
}

/* How many of the loops around a call have iterations that each wait for it before they end. Mostly
 * that is all but a few, and it spares a check of each later access for each of them. */
static int count_draining_loops(TwInquiry *inquiry, const TwProvedEvent *event) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwInstant call = tw_instant_new(arena, event);
  TwCaseSet cases = tw_inquiry_begin(inquiry, arena, &call);
  int count = event->depth;
  for (; count > 0 && tw_inquiry_goes_on(inquiry); count--) {
    TwInstant finish =
        tw_instant_beside(arena, tw_event_get_loop(event, count - 1)->finish, &call, count);
    TwCaseSet open = find_unfinished(inquiry, cases, &call, &finish);
    if (tw_set_is_plainly_empty(open.points))
      return count;
  }
  return 0;
}

/* `draining` has that count for each statement, by its order. */
static bool is_drained(GHashTable *draining, const TwInstant *work) {
  return work->shared_loops <
         GPOINTER_TO_INT(g_hash_table_lookup(draining, GINT_TO_POINTER(work->event->order)));
}

static bool have_same_places(const TwProvedEvent *a, const TwProvedEvent *b) {
  return a->tensor == b->tensor &&
         (a->life == b->life || (a->life && b->life && tw_life_keeps_address(a->life) &&
                                 a->life->offset == b->life->offset));
}

static bool may_conflict(const TwProvedEvent *work, const TwProvedEvent *access) {
  const TwQueue *queue = tw_event_get_queue(work);
  if (!queue || !(work->writes || access->writes) ||
      (queue->is_serial && is_in_queue(access, queue)))
    return false;
  return have_same_places(work, access) ||
         (tw_lives_may_overlap(work->life, access->life) && tw_life_keeps_address(work->life));
}

/* As the subject of a sentence. */
static const char *name_user(TwArena *arena, const TwProvedEvent *access) {
  return tw_arena_printf(arena,
                         access->stmt->kind == TW_STMT_CALL    ? _("The call of %s")
                         : access->stmt->kind == TW_STMT_SETUP ? _("A setup for %s")
                                                               : _("The stage %s"),
                         tw_event_get_name(access));
}

static void check_conflict(TwInquiry *inquiry, TwCaseSet cases, const TwInstant *work,
                           const TwInstant *access) {
  TwArena *arena = cases.affine.arena;
  const char *worker = tw_event_get_name(work->event), *user = name_user(arena, access->event);
  const char *buffer = access->event->tensor->name;
  cases = tw_cases_add(cases, work);
  if (have_same_places(work->event, access->event)) {
    cases = tw_cases_narrow(cases, tw_instants_meet(arena, work, access));
    tw_inquiry_reject(
        inquiry, find_unfinished(inquiry, cases, work, access), access,
        !access->event->writes
            ? _("%s reads %s before a call of %s that writes it has been waited for.")
        : work->event->writes
            ? _("%s writes %s before a call of %s that also writes it has been waited for.")
            : _("%s writes %s before a call of %s that reads it has been waited for."),
        user, buffer, worker);
    return;
  }
  /* Addresses in bytes make hard sets, and mostly the whole of the other buffer is waited for. */
  cases = find_unfinished(inquiry, cases, work, access);
  if (!tw_cases_are_over(cases))
    tw_inquiry_reject(
        inquiry, tw_cases_narrow(cases, tw_instants_overlap(arena, work, access)), access,
        _("%s uses %s before a call of %s that uses the same bytes as %s has been waited for."),
        user, buffer, worker, work->event->tensor->name);
}

static void check_access(TwInquiry *inquiry, GHashTable *draining, const TwProvedEvent *event) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwProvedEvents rivals = {0}, all = inquiry->log.accesses;
  for (int i = 0; i < all.count; i++)
    if (may_conflict(all.at[i], event))
      tw_append(arena, &rivals, all.at[i]);
  if (rivals.count == 0)
    return;
  TwInstant access = tw_instant_new(arena, event);
  TwCaseSet cases = tw_inquiry_begin(inquiry, arena, &access);
  /* What used an earlier life of ordinary scratch has finished with that. */
  const TwProvedLife *life =
      event->life && !tw_life_keeps_address(event->life) ? event->life : NULL;
  TwInstants earlier = tw_inquiry_list_earlier(inquiry, arena, rivals, &access, life);
  for (int i = 0; i < earlier.count && tw_inquiry_goes_on(inquiry); i++)
    if (!is_drained(draining, &earlier.at[i]))
      check_conflict(inquiry, cases, &earlier.at[i], &access);
}

/* With no `life`, the end is the return. */
static void check_end(TwInquiry *inquiry, GHashTable *draining, const TwProvedLife *life) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwProvedEvents users = {0}, all = life ? inquiry->log.accesses : inquiry->log.calls;
  for (int i = 0; i < all.count; i++)
    if (all.at[i]->life == life && tw_event_get_queue(all.at[i]))
      tw_append(arena, &users, all.at[i]);
  if (users.count == 0)
    return;
  TwInstant end = tw_instant_new(arena, life ? life->end : inquiry->log.exit);
  TwCaseSet cases = tw_inquiry_begin(inquiry, arena, &end);
  TwInstants earlier = tw_inquiry_list_earlier(inquiry, arena, users, &end, life);
  for (int i = 0; i < earlier.count && tw_inquiry_goes_on(inquiry); i++) {
    const TwInstant *work = &earlier.at[i];
    if (is_drained(draining, work))
      continue;
    TwCaseSet open = find_unfinished(inquiry, tw_cases_add(cases, work), work, &end);
    if (life)
      tw_inquiry_reject(inquiry, open, work,
                        _("The life of %s ends before a call of %s has been waited for."),
                        life->buffer->name, tw_event_get_name(work->event));
    else
      tw_inquiry_reject(inquiry, open, work,
                        _("The function returns before a call of %s has been waited for."),
                        tw_event_get_name(work->event));
  }
}

static void check_slot(TwInquiry *inquiry, const TwProvedEvent *event, TwTicket ticket) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwInstant instant = tw_instant_new(arena, event);
  TwCaseSet cases = tw_inquiry_begin(inquiry, arena, &instant);
  const TwExpr *slot = tw_instant_get(arena, &instant, ticket.slot);
  const TwExpr *outside =
      tw_binary(arena, TW_OP_OR, tw_binary(arena, TW_OP_LT, slot, tw_int(arena, 0)),
                tw_binary(arena, TW_OP_GE, slot, tw_int(arena, ticket.tickets->slots)));
  tw_inquiry_reject(inquiry, tw_cases_narrow(cases, outside), &instant,
                    _("A slot of the tickets %s is out of bounds."), ticket.tickets->name);
}

/* `owners` has the queue of each TwTickets so far. */
static void check_tickets(TwInquiry *inquiry, TwProvedEvents events, GHashTable *owners) {
  for (int i = 0; i < events.count; i++) {
    const TwProvedEvent *event = events.at[i];
    for (int j = 0; j < event->tickets.count; j++) {
      const TwTickets *tickets = event->tickets.at[j].tickets;
      const TwQueue *owner = g_hash_table_lookup(owners, tickets);
      owner = owner ? owner : tw_event_get_queue(event);
      g_hash_table_insert(owners, (void *)tickets, (void *)owner);
      if (!owner || !is_in_queue(event, owner))
        tw_inquiry_reject_event(inquiry, event,
                                tw_arena_printf(inquiry->arena,
                                                _("The tickets %s do not belong to one queue."),
                                                tickets->name));
      check_slot(inquiry, event, event->tickets.at[j]);
    }
  }
}

void tw_check_waits(TwInquiry *inquiry) {
  const TwEventLog *log = &inquiry->log;
  g_autoptr(GHashTable) owners = g_hash_table_new(NULL, NULL);
  check_tickets(inquiry, log->calls, owners);
  check_tickets(inquiry, log->waits, owners);
  g_autoptr(GHashTable) draining = g_hash_table_new(NULL, NULL);
  for (int i = 0; i < log->calls.count; i++)
    if (tw_event_get_queue(log->calls.at[i]))
      g_hash_table_insert(draining, GINT_TO_POINTER(log->calls.at[i]->order),
                          GINT_TO_POINTER(count_draining_loops(inquiry, log->calls.at[i])));
  for (int i = 0; i < log->accesses.count; i++)
    check_access(inquiry, draining, log->accesses.at[i]);
  for (int i = 0; i < log->lives.count; i++)
    if (!tw_life_keeps_address(log->lives.at[i]))
      check_end(inquiry, draining, log->lives.at[i]);
  check_end(inquiry, draining, NULL);
}
