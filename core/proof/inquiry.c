/* A set of faulty cases is a counterexample only if nothing in it was approximated. The checks then
 * go on among the sizes with a smaller sum, so the one that is reported is the least of all. */
#include "core/proof/inquiry.h"

#include "core/ir/print.h"
#include "core/ir/walk.h"
#include "core/proof/quotients.h"
#include "core/proof/size-products.h"
#include "core/proof/strides.h"

static void give_up(TwInquiry *inquiry, const char *reason) {
  if (inquiry->verdict.outcome == TW_ATTEMPT_PROVED)
    inquiry->verdict =
        (TwAttempt){TW_ATTEMPT_UNDECIDED, .reason = tw_arena_strdup(inquiry->arena, reason)};
}

bool tw_inquiry_goes_on(TwInquiry *inquiry) {
  isl_ctx *ctx = inquiry->sizes.affine.ctx;
  if (isl_ctx_last_error(ctx) != isl_error_none) {
    give_up(inquiry, _("The nest is too intricate for the budget of the proof."));
    return false;
  }
  isl_ctx_reset_operations(ctx);
  return inquiry->verdict.outcome != TW_ATTEMPT_UNDECIDED && !tw_cases_are_over(inquiry->sizes);
}

TwCaseSet tw_inquiry_begin(TwInquiry *inquiry, TwArena *arena, const TwInstant *instant) {
  TwCaseSet cases = inquiry->sizes;
  cases.affine.arena = arena;
  if (!tw_inquiry_goes_on(inquiry))
    cases.points = NULL;
  return tw_cases_add(cases, instant);
}

TwInstants tw_inquiry_list_earlier(const TwInquiry *inquiry, TwArena *arena, TwProvedEvents events,
                                   const TwInstant *instant, const TwProvedLife *life) {
  const TwProvedEvent *start = life ? life->start : inquiry->log.entry;
  TwInstant first = tw_instant_beside(arena, start, instant, start->depth);
  return tw_list_between(arena, events, &first, instant);
}

/* NULL if no counterexample is known yet. */
static const TwExpr *state_smaller(const TwInquiry *inquiry, TwArena *arena) {
  if (inquiry->verdict.outcome != TW_ATTEMPT_REFUTED)
    return NULL;
  TwBindings sizes = inquiry->verdict.counterexample.sizes;
  const TwExpr *excess = tw_int(arena, 0);
  for (int i = 0; i < sizes.count; i++)
    excess =
        tw_add(arena, excess, tw_offset(arena, tw_var(arena, sizes.at[i].var), -sizes.at[i].value));
  return tw_binary(arena, TW_OP_LT, excess, tw_int(arena, 0));
}

/* A scalar may have any value, but two loads with different texts need not be independent. */
static const char *find_doubt(TwCaseSet cases) {
  const TwAffine *affine = &cases.affine;
  g_autofree char *culprit = g_strdup(tw_set_find_product(cases.points));
  for (int i = 0; !culprit && i < affine->unknowns.count; i++)
    if (affine->is_inexact || tw_expr_uses_any(affine->unknowns.at[i], cases.vars))
      culprit = tw_expr_to_text(affine->not_affine ? affine->not_affine : affine->unknowns.at[i]);
  return culprit ? tw_arena_printf(affine->arena, _("%s is not affine."), culprit) : cases.doubt;
}

static const char *format_iteration(TwArena *arena, const TwProvedEvent *event,
                                    TwBindings iteration) {
  const char *text = "";
  for (int i = 0; i < iteration.count; i++) {
    const TwStmt *loop = tw_event_get_loop(event, i)->loop;
    text = tw_append_iteration(arena, text, loop->origin, iteration.at[i]);
  }
  return text;
}

static bool find_counterexample(TwArena *arena, TwCaseSet cases, const TwInstant *instant,
                                TwCounterexample *example) {
  const TwProvedEvent *event = instant->event;
  TwArena *scratch = cases.affine.arena;
  TwVars loops = {0};
  TwExprs shown = {0};
  for (int i = 0; i < event->depth; i++) {
    tw_append(scratch, &loops, tw_event_get_loop(event, i)->var);
    tw_append(scratch, &shown, tw_var(scratch, loops.at[i]));
  }
  for (int i = 0; i < event->indices.count; i++)
    tw_append(scratch, &shown, event->indices.at[i]);
  isl_map *pairs = isl_map_from_range(isl_map_range(tw_affine_map(
      &cases.affine, isl_set_copy(cases.points), tw_instant_get_all(scratch, instant, shown))));
  pairs = isl_map_move_dims(pairs, isl_dim_in, 0, isl_dim_out, 0, loops.count);
  TwWitness witness;
  if (!tw_find_witness(arena, pairs, cases.affine.sizes, loops, &witness))
    return false;
  example->origin = event->stmt ? event->stmt->origin : (TwOrigin){0};
  example->sizes = cases.affine.fixed.count ? cases.affine.fixed : witness.sizes;
  example->iteration = format_iteration(arena, event, witness.iteration);
  example->element =
      event->tensor ? tw_arena_printf(arena, "%s[%s]", event->tensor->name, witness.element) : "";
  return true;
}

void tw_inquiry_reject(TwInquiry *inquiry, TwCaseSet faulty, const TwInstant *instant,
                       const char *format, ...) {
  if (!tw_cases_are_over(faulty))
    faulty =
        tw_relate_quotients(tw_cases_narrow(faulty, state_smaller(inquiry, faulty.affine.arena)));
  if (tw_cases_are_over(faulty) || tw_contradicts_products(faulty.affine, faulty.points) ||
      !tw_inquiry_goes_on(inquiry))
    return;
  const char *doubt = find_doubt(faulty);
  TwCounterexample example;
  if (!doubt && !find_counterexample(inquiry->arena, faulty, instant, &example))
    doubt = _("The nest is too intricate for the budget of the proof.");
  if (!doubt && !tw_sizes_meet_assumptions(inquiry->func, example.sizes))
    doubt = _("An assumption is not affine, or has too many cases.");
  if (doubt) {
    give_up(inquiry, doubt);
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  example.fault = tw_arena_adopt(inquiry->arena, g_strdup_vprintf(format, arguments), g_free);
  va_end(arguments);
  inquiry->verdict = (TwAttempt){TW_ATTEMPT_REFUTED, .counterexample = example};
  inquiry->sizes =
      tw_cases_narrow(inquiry->sizes, state_smaller(inquiry, inquiry->sizes.affine.arena));
}

void tw_inquiry_reject_event(TwInquiry *inquiry, const TwProvedEvent *event, const char *fault) {
  g_autoptr(TwArena) arena = tw_arena_new();
  TwInstant instant = tw_instant_new(arena, event);
  TwCaseSet cases = tw_inquiry_begin(inquiry, arena, &instant);
  tw_inquiry_reject(inquiry, cases, &instant, "%s", fault);
}
