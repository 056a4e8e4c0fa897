/* A call must have some setup of its state before it. And wherever an earlier setup has values that
 * may differ from the call's, another must lie between them. In
 *
 *   for i:  { setup scale(S[i]);  for j: call(…, S[i]) }
 *
 * a setup in the same iteration of i has the same text. One in an earlier iteration may differ, and
 * the setup of this iteration lies between.
 *
 * A value that is loaded also differs if its element is written in between. */
#include "core/proof/setups.h"

#include "core/ir/calls.h"
#include "core/ir/walk.h"
#include "core/proof/calls.h"
#include "core/proof/differences.h"

/* One state at one call. */
typedef struct {
  TwInquiry *inquiry;
  TwArena *arena;
  const TwStateSetup *wanted;
  TwInstant call;
  TwProvedEvents setups; /* of the state */
} StateNeed;

static const TwExpr *get_stride(TwArena *arena, const TwTensor *buffer, int dimension) {
  if (dimension < buffer->strides.count)
    return tw_var(arena, buffer->strides.at[dimension]);
  const TwExpr *stride = tw_int(arena, 1);
  for (int i = dimension + 1; i < buffer->shape.count; i++)
    stride = tw_mul(arena, stride, buffer->shape.at[i]);
  return stride;
}

/* In elements. `indices` are from position `first` on, one for each dimension. */
static const TwExpr *measure(TwArena *arena, const TwTensor *buffer, TwExprs indices, int first) {
  const TwExpr *sum = tw_int(arena, 0);
  for (int i = 0; i < buffer->shape.count; i++)
    sum = tw_add(arena, sum, tw_mul(arena, indices.at[first + i], get_stride(arena, buffer, i)));
  return sum;
}

static const TwExpr *get_argument(TwArena *arena, const TwCall *call, TwFormalArgument formal) {
  if (formal.kind == TW_ARGUMENT_VALUE)
    return tw_call_translate(arena, call, tw_var(arena, formal.var));
  const TwOperand *view = tw_call_find_operand(call, formal.operand);
  if (formal.kind == TW_ARGUMENT_STRIDE)
    return measure(arena, view->buffer, view->steps, formal.dimension * view->origin.count);
  if (formal.kind == TW_ARGUMENT_OFFSET)
    return measure(arena, view->buffer, view->origin, 0);
  TwExprs indices = tw_list_copy(arena, view->origin);
  for (int i = 0; formal.kind == TW_ARGUMENT_BASE && i < indices.count; i++)
    indices.at[i] = tw_int(arena, 0);
  return tw_address(arena, view->buffer, indices);
}

/* Of a setup, or of the call that needs `text`. */
static TwExprs list_values(TwArena *arena, const TwStateSetup *text, const TwInstant *instant) {
  const TwStmt *stmt = instant->event->stmt;
  TwVars vars = {0};
  TwExprs arguments = {0}, values = {0};
  for (int i = 0; i < text->arguments.count; i++) {
    tw_append(arena, &vars, text->arguments.at[i].var);
    tw_append(arena, &arguments,
              stmt->kind == TW_STMT_SETUP
                  ? stmt->setup.arguments.at[i]
                  : get_argument(arena, &stmt->call, text->arguments.at[i]));
  }
  for (int i = 0; i < text->values.count; i++)
    tw_append(arena, &values, tw_expr_substitute(arena, text->values.at[i], vars, arguments));
  return tw_instant_get_all(arena, instant, values);
}

/* Rejects the cases with `fault`, which may be NULL for all, in which no setup lies between `stale`
 * and the call. Mostly one does, which spares the many pieces of an inequality. */
static void require_renewal(const StateNeed *need, TwCaseSet open, const TwInstant *stale,
                            const TwExpr *fault) {
  if (tw_cases_are_over(open))
    return;
  TwInstants between = tw_list_between(need->arena, need->setups, stale, &need->call);
  for (int i = 0; i < between.count && !tw_cases_are_over(open); i++)
    open = tw_cases_remove(open, tw_cases_add(open, &between.at[i]));
  tw_inquiry_reject(need->inquiry, tw_cases_narrow(open, fault), &need->call,
                    stale->event->stmt
                        ? _("The call of %s finds other values than its own in the state %s.")
                        : _("The call of %s comes before any setup of the state %s."),
                    tw_event_get_name(need->call.event), need->wanted->state);
}

/* The setup has made `read`. */
static void check_rewrites(const StateNeed *need, TwCaseSet cases, const TwInstant *setup,
                           const TwProvedEvent *read) {
  TwArena *arena = need->arena;
  TwProvedEvents writes = {0}, all = need->inquiry->log.accesses;
  for (int i = 0; i < all.count; i++)
    if (all.at[i]->writes && all.at[i]->tensor == read->tensor)
      tw_append(arena, &writes, all.at[i]);
  TwInstant source = tw_instant_beside(arena, read, setup, read->depth);
  TwInstants between = tw_list_between(arena, writes, setup, &need->call);
  for (int i = 0; i < between.count; i++) {
    TwCaseSet written = tw_cases_add(tw_cases_add(cases, &source), &between.at[i]);
    require_renewal(need, written, setup, tw_instants_meet(arena, &source, &between.at[i]));
  }
}

/* Ordinary scratch may be elsewhere in each of its lives. */
static bool points_into_past_life(const StateNeed *need, const TwInstant *setup, TwExprs values) {
  for (int i = 0; i < values.count; i++) {
    if (values.at[i]->op != TW_OP_ADDRESS)
      continue;
    const TwProvedLife *now = tw_event_find_life(need->call.event, values.at[i]->tensor);
    const TwProvedLife *then = tw_event_find_life(setup->event, values.at[i]->tensor);
    if (!now)
      continue;
    if (tw_life_keeps_address(now) ? !then || then->offset != now->offset
                                   : then != now || setup->shared_loops < now->start->depth)
      return true;
  }
  return false;
}

/* Whether the text alone shows that another setup lies between. */
static bool is_superseded(const StateNeed *need, const TwInstant *setup) {
  TwInstants between = tw_list_between(need->arena, need->setups, setup, &need->call);
  for (int i = 0; i < between.count; i++)
    if (between.at[i].shared_frames == between.at[i].event->frames.count)
      return true;
  return false;
}

static void check_setup(const StateNeed *need, TwCaseSet cases, const TwInstant *setup) {
  TwArena *arena = need->arena;
  TwExprs given = list_values(arena, setup->event->stmt->setup.text, setup);
  TwDisagreement difference = {.condition = tw_bool(arena, true)};
  if (!points_into_past_life(need, setup, given))
    difference = tw_find_difference(arena, given, list_values(arena, need->wanted, &need->call));
  if (difference.condition) {
    TwCaseSet open = tw_cases_add(cases, setup);
    if (difference.is_loose)
      open.doubt =
          tw_arena_printf(arena, _("Two values of the state %s may differ."), need->wanted->state);
    require_renewal(need, open, setup, difference.condition);
  }
  TwProvedEvents accesses = need->inquiry->log.accesses;
  for (int i = 0; i < accesses.count; i++)
    if (accesses.at[i]->order == setup->event->order)
      check_rewrites(need, tw_cases_add(cases, setup), setup, accesses.at[i]);
}

static void check_need(TwInquiry *inquiry, const TwProvedEvent *call, const TwStateSetup *wanted) {
  g_autoptr(TwArena) arena = tw_arena_new();
  StateNeed need = {inquiry, arena, wanted, .call = tw_instant_new(arena, call)};
  TwProvedEvents all = inquiry->log.setups;
  for (int i = 0; i < all.count; i++)
    if (g_str_equal(all.at[i]->stmt->setup.text->state, wanted->state))
      tw_append(arena, &need.setups, all.at[i]);
  TwCaseSet cases = tw_inquiry_begin(inquiry, arena, &need.call);
  TwInstant entry = tw_instant_new(arena, inquiry->log.entry);
  require_renewal(&need, cases, &entry, NULL);
  TwInstants earlier = tw_list_between(arena, need.setups, &entry, &need.call);
  for (int i = 0; i < earlier.count && tw_inquiry_goes_on(inquiry); i++)
    if (!is_superseded(&need, &earlier.at[i]))
      check_setup(&need, cases, &earlier.at[i]);
}

void tw_check_setups(TwInquiry *inquiry) {
  for (int i = 0; i < inquiry->log.calls.count; i++) {
    const TwProvedEvent *event = inquiry->log.calls.at[i];
    const TwCall *call = &event->stmt->call;
    for (int j = 0; j < call->impl->setups.count; j++)
      if (tw_call_needs_setup(call, &call->impl->setups.at[j]))
        check_need(inquiry, event, &call->impl->setups.at[j]);
  }
}
