/* The instances of a node's statement, one for each iteration of the loops around it: where they
 * run, and which elements they read or write. meetings.c compares two such sets. */
#pragma once

#include "core/lowering/lowering.h"

/* An element that each instance reads or writes, in terms of the node's roots. */
typedef struct {
  const TwExpr *load; /* NULL for a write */
  TwExprs element;
  const TwExpr *guard; /* or NULL: it does so only where this holds */
} TwElementUse;
typedef TW_LIST(TwElementUse) TwElementUses;

typedef struct {
  const TwStageNode *node;
  bool is_write;
  const TwSite *initialized; /* or NULL: the instances give a reduction its identity, before this */
  TwElementUses uses;
} TwInstances;
typedef TW_LIST(TwInstances) TwInstanceSets;

/* The node's loads of `tensor`, which may be none. */
TwInstances tw_list_reading_instances(TwLowering *lowering, const TwStageNode *node,
                                      const TwTensor *tensor);
/* All that writes to the node's own buffer. `guard`, of its spatial roots, may be NULL. */
TwInstanceSets tw_list_writing_instances(TwLowering *lowering, const TwStageNode *node,
                                         const TwExpr *guard);

/* The innermost site that they are all in. */
const TwSite *tw_instances_get_site(const TwInstances *instances);
/* That an instance runs, in terms of `loops`, which are all those around it, outermost first. */
const TwExpr *tw_instances_state_domain(TwLowering *lowering, const TwInstances *instances,
                                        TwVars *loops);
/* Whether, in one iteration of all the loops around both, `a` runs before `b`. */
bool tw_instances_come_first(TwArena *arena, const TwInstances *a, const TwInstances *b);
/* That the element `written` comes before `reading` in the order in which the kernel is written, if
 * the two nodes are of one recurrence; else NULL. */
const TwExpr *tw_state_written_order(const TwLowering *lowering, const TwStageNode *writer,
                                     TwExprs written, const TwStageNode *reader, TwExprs reading);
