/* The one query about order: which instances of two sets use the same element, with the first not
 * after the second? */
#pragma once

#include "core/lowering/dependence.h"
#include "core/lowering/instances.h"

/* At least one of the two sets writes. */
typedef struct {
  TwInstances first;
  TwInstances second;
  const TwSite *within; /* both are in one iteration of this, and of all around it */
  /* The read is of what the write computes, and not of what that replaces. Then a write does not
   * count if a shifted tail has only repeated it after the read. */
  bool is_flow;
} TwOrderQuestion;

/* These may count pairs that do not exist, if an index is not affine, and never miss one. */

/* The pairs of a write, which is first, and a read that are carried inside `visit`. */
TwDependences tw_find_flows(TwLowering *lowering, const TwOrderQuestion *question,
                            const TwSite *visit);
/* The innermost site that has each pair in one iteration, or NULL if there are no pairs. */
const TwSite *tw_find_meeting_place(TwLowering *lowering, const TwOrderQuestion *question);
/* Lets the two elements differ along `dimension`, and widens `reach` to hold the second's index
 * there less the first's. */
void tw_widen_reach(TwLowering *lowering, const TwOrderQuestion *question, int dimension,
                    TwDistance *reach);
/* The smallest pair of a read and a write, or NULL. */
const TwConflict *tw_find_conflict(TwLowering *lowering, const TwOrderQuestion *question);
