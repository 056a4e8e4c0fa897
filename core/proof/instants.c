/* Two executions are ordered by the first loop in which their iterations differ, or by the text if
 * there is none. So each way to be ordered is a number of shared loops and at most one inequality.
 * In
 *
 *   for i:  { for j: A;  B }
 *
 * the executions of A before B(i) are A(i, j'), which shares one loop, and A(i', j') with i' < i.
 * An instant between two others either shares more loops with one of them than they do with each
 * other, or just as many with both, so the ways grow with the depth and not with its square.
 *
 * Shared loops have the same variables. What is not affine is an unknown that is named by its text
 * (affine.h), so two instants agree on f / n just if they share the loop f. */
#include "core/proof/instants.h"

#include "core/ir/print.h"
#include "core/ir/walk.h"

#include <stdlib.h>

TwInstant tw_instant_beside(TwArena *arena, const TwProvedEvent *event, const TwInstant *anchor,
                            int loops) {
  TwInstant instant = {.event = event};
  bool is_shared = anchor != NULL;
  for (int i = 0; i < event->frames.count; i++) {
    const TwEventFrame *frame = event->frames.at[i];
    is_shared = is_shared && i < anchor->event->frames.count &&
                frame == anchor->event->frames.at[i] &&
                (!frame->end || (frame->loop && instant.shared_loops < loops));
    instant.shared_frames += is_shared;
    instant.shared_loops += is_shared && frame->loop;
    if (!frame->var)
      continue;
    tw_append(arena, &instant.values,
              is_shared ? anchor->values.at[instant.vars.count]
                        : tw_var(arena, tw_var_new(arena, frame->var->name, frame->var->type)));
    tw_append(arena, &instant.vars, frame->var);
  }
  g_assert(instant.shared_loops == loops);
  return instant;
}

TwInstant tw_instant_new(TwArena *arena, const TwProvedEvent *event) {
  return tw_instant_beside(arena, event, NULL, 0);
}

const TwExpr *tw_instant_get(TwArena *arena, const TwInstant *instant, const TwExpr *expr) {
  return tw_expr_substitute(arena, expr, instant->vars, instant->values);
}

TwExprs tw_instant_get_all(TwArena *arena, const TwInstant *instant, TwExprs exprs) {
  exprs = tw_list_copy(arena, exprs);
  for (int i = 0; i < exprs.count; i++)
    exprs.at[i] = tw_instant_get(arena, instant, exprs.at[i]);
  return exprs;
}

const TwExpr *tw_instants_meet(TwArena *arena, const TwInstant *a, const TwInstant *b) {
  const TwExpr *all = NULL;
  for (int i = 0; i < a->event->indices.count; i++)
    all = tw_and(arena, all,
                 tw_binary(arena, TW_OP_EQ, tw_instant_get(arena, a, a->event->indices.at[i]),
                           tw_instant_get(arena, b, b->event->indices.at[i])));
  return all;
}

static const TwExpr *get_iteration(TwArena *arena, const TwInstant *instant, int level) {
  return tw_instant_get(arena, instant,
                        tw_var(arena, tw_event_get_loop(instant->event, level)->var));
}

static int count_shared_loops(TwArena *arena, const TwInstant *a, const TwInstant *b) {
  int common = tw_events_count_common_loops(a->event, b->event), count = 0;
  while (count < common && get_iteration(arena, a, count) == get_iteration(arena, b, count))
    count++;
  return count;
}

/* Adds to `order` that `a` is before `b`. False if the text rules that out. */
static bool put_before(TwArena *arena, const TwInstant *a, const TwInstant *b,
                       const TwExpr **order) {
  int level = count_shared_loops(arena, a, b);
  if (level == tw_events_count_common_loops(a->event, b->event))
    return a->event->order < b->event->order;
  *order = tw_and(
      arena, *order,
      tw_binary(arena, TW_OP_LT, get_iteration(arena, a, level), get_iteration(arena, b, level)));
  return true;
}

static int compare_instants(const void *first, const void *second) {
  const TwInstant *a = first, *b = second;
  int more_loops = (a->event->depth - a->shared_loops) - (b->event->depth - b->shared_loops);
  if (more_loops != 0)
    return more_loops;
  return a->shared_loops != b->shared_loops ? b->shared_loops - a->shared_loops
                                            : b->event->order - a->event->order;
}

static void add_if_between(TwArena *arena, TwInstants *instants, TwInstant instant,
                           const TwInstant *first, const TwInstant *last) {
  if (put_before(arena, first, &instant, &instant.order) &&
      put_before(arena, &instant, last, &instant.order))
    tw_append(arena, instants, instant);
}

TwInstants tw_list_between(TwArena *arena, TwProvedEvents events, const TwInstant *first,
                           const TwInstant *last) {
  TwInstants instants = {0};
  int least = count_shared_loops(arena, first, last);
  for (int i = 0; i < events.count; i++) {
    const TwProvedEvent *event = events.at[i];
    int common = tw_events_count_common_loops(event, last->event);
    for (int loops = common; loops > least; loops--)
      add_if_between(arena, &instants, tw_instant_beside(arena, event, last, loops), first, last);
    for (int loops = tw_events_count_common_loops(event, first->event); loops > least; loops--)
      add_if_between(arena, &instants, tw_instant_beside(arena, event, first, loops), first, last);
    if (common < least)
      continue;
    /* It may be under a test of data with either, and only then is it known to run. */
    TwInstant early = tw_instant_beside(arena, event, first, least);
    TwInstant late = tw_instant_beside(arena, event, last, least);
    add_if_between(arena, &instants, early.shared_frames > late.shared_frames ? early : late, first,
                   last);
  }
  if (instants.count > 1)
    qsort(instants.at, instants.count, sizeof *instants.at, compare_instants);
  return instants;
}

static TwCaseSet with_points(TwCaseSet cases, isl_set *points) {
  cases.points = tw_set_keep(cases.affine.arena, tw_set_prune(points));
  return cases;
}

TwCaseSet tw_cases_add(TwCaseSet cases, const TwInstant *instant) {
  TwAffine *affine = &cases.affine;
  TwArena *arena = affine->arena;
  isl_set *points = isl_set_copy(cases.points);
  for (int i = instant->shared_frames; i < instant->event->frames.count; i++) {
    const TwEventFrame *frame = instant->event->frames.at[i];
    if (frame->test) {
      points = tw_affine_narrow(affine, points, tw_instant_get(arena, instant, frame->test), true);
      continue;
    }
    const TwVar *var = tw_instant_get(arena, instant, tw_var(arena, frame->var))->var;
    tw_append(arena, &cases.vars, var);
    if (frame->end)
      points =
          tw_affine_enter_loop(affine, points, var, tw_instant_get(arena, instant, frame->begin),
                               tw_instant_get(arena, instant, frame->end));
  }
  if (instant->order)
    points = tw_affine_narrow(affine, points, instant->order, true);
  if (instant->event->is_approximate)
    cases.doubt = tw_arena_printf(arena, _("Data decides which elements of %s are read."),
                                  instant->event->tensor->name);
  return with_points(cases, points);
}

TwCaseSet tw_cases_narrow(TwCaseSet cases, const TwExpr *condition) {
  if (!condition || tw_cases_are_over(cases))
    return cases;
  isl_set *points = tw_affine_narrow(&cases.affine, isl_set_copy(cases.points), condition, true);
  return with_points(cases, points);
}

bool tw_cases_are_over(TwCaseSet cases) {
  return !cases.points || tw_set_is_plainly_empty(cases.points);
}

/* An unknown that only the witness has may not take the value that would let it occur. */
TwCaseSet tw_cases_remove(TwCaseSet open, TwCaseSet witnessed) {
  if (tw_cases_are_over(witnessed))
    return witnessed.points ? open : with_points(open, NULL);
  int known = open.affine.unknowns.count, kept = open.affine.loops.count;
  if (witnessed.affine.unknowns.count > known) {
    g_autofree char *text = tw_expr_to_text(witnessed.affine.unknowns.at[known]);
    open.doubt = tw_arena_printf(open.affine.arena, _("%s is not affine."), text);
    return open;
  }
  open.affine.products = witnessed.affine.products;
  isl_set *covered = isl_set_project_out(isl_set_copy(witnessed.points), isl_dim_set, kept,
                                         witnessed.affine.loops.count - kept);
  return with_points(open, isl_set_subtract(isl_set_copy(open.points), covered));
}
