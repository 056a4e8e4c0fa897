/* The parts of finding the regions of a recurrence, for closure.c, which has the overview. */
#pragma once

#include "core/lowering/lowering.h"

/* The range of one axis, or of those of several members that share its loops. */
typedef struct {
  const TwExpr *extent;
  TwInterval needed; /* by readers outside the recurrence; NULL ends if there are none */
  TwInterval now;    /* NULL ends until something reads it */
  int moves[2];      /* of its low and its high end */
} TwMemberRange;
typedef TW_LIST(TwMemberRange *) TwMemberRanges;

/* A load by one member of another. Its expressions are of the reader's roots. */
typedef struct {
  int reader, source; /* positions in the recurrence */
  TwExprs indices;
  const TwExpr *guards; /* or NULL */
} TwMemberLoad;

typedef struct {
  TwLowering *lowering;
  TwStageNodes members;
  TwMemberRanges *ranges; /* for each member */
  TW_LIST(TwMemberLoad) loads;
  bool is_copied; /* a cache inside it copies a member, and takes no heed of the guards of loads */
} TwClosure;

/* member-loads.c: one whose ranges are not yet set. */
TwClosure tw_start_closure(TwLowering *lowering, TwStageNodes members);
/* The range so far of any root of a member. */
TwInterval tw_get_member_range(const TwClosure *closure, int member, int root);
/* Makes the facts those of a point in the reader's box at which it makes the load. */
void tw_enter_member_load(const TwClosure *closure, TwMemberLoad load);
/* cones.c: narrows the closed boxes, if a cone around what is needed holds all that it reads. */
void tw_cut_cones(const TwClosure *closure, TwMemberRegion *regions);
