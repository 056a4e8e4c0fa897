/* Questions about the order of events, as sets. An instant is one execution of an event, with
 * variables of its own for the loops that it shares with no other. A case gives values to the sizes
 * and to the variables of some instants. All that these functions make lives in the cases' arena.
 */
#pragma once

#include "core/proof/affine.h"
#include "core/proof/events.h"

typedef struct {
  const TwProvedEvent *event;
  TwVars vars;         /* of the event's frames, */
  TwExprs values;      /* and what stands for them */
  int shared_frames;   /* those that an earlier instant has brought */
  int shared_loops;    /* the loops among them */
  const TwExpr *order; /* what puts it in its place among the others; or NULL */
} TwInstant;
typedef TW_LIST(TwInstant) TwInstants;

typedef struct {
  TwAffine affine;
  isl_set *points;
  TwVars vars;       /* of the instants */
  const char *doubt; /* NULL, or why some of the cases may not occur: a sentence */
} TwCaseSet;

/* Any execution of the event. */
TwInstant tw_instant_new(TwArena *arena, const TwProvedEvent *event);
/* The one in the same iteration of the outer `loops` loops as `anchor`, which they have in common.
 */
TwInstant tw_instant_beside(TwArena *arena, const TwProvedEvent *event, const TwInstant *anchor,
                            int loops);
/* Instants that together are all the executions of `events` after `first` and before `last`. The
 * first in the list have the fewest loops of their own, and are the nearest to `last`. */
TwInstants tw_list_between(TwArena *arena, TwProvedEvents events, const TwInstant *first,
                           const TwInstant *last);
/* An expression of the event, at the instant. */
const TwExpr *tw_instant_get(TwArena *arena, const TwInstant *instant, const TwExpr *expr);
TwExprs tw_instant_get_all(TwArena *arena, const TwInstant *instant, TwExprs exprs);
/* That two accesses have the same indices. */
const TwExpr *tw_instants_meet(TwArena *arena, const TwInstant *a, const TwInstant *b);

/* Each case with each time at which the instant occurs. Its anchor must have been added. */
TwCaseSet tw_cases_add(TwCaseSet cases, const TwInstant *instant);
TwCaseSet tw_cases_narrow(TwCaseSet cases, const TwExpr *condition);
/* `open` without those that have an extension in `witnessed`, which was made from it. */
TwCaseSet tw_cases_remove(TwCaseSet open, TwCaseSet witnessed);
/* Whether there is nothing to go on with: they are none, or the budget is spent. */
bool tw_cases_are_over(TwCaseSet cases);
