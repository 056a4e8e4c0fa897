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
  bool is_measured;
  bool has_free_dimension; /* along which the two elements may differ */
  int free_dimension;
} TwOrderQuestion;

/* The pairs of one use that one loop carries. */
typedef struct {
  const TwElementUse *use; /* the read, if there is one */
  TwLoopNames loops;       /* around both, inside `within` */
  int carrier;             /* the first of them whose iterations differ, or -1 */
  const TwSite *inside;    /* the innermost site that has each pair in one iteration */
  /* The second less the first. */
  TwDistances in_loops, in_elements; /* if it `is_measured` */
  TwDistance in_free_dimension;
} TwMeeting;
typedef TW_LIST(TwMeeting) TwMeetings;

/* These may find pairs that do not exist, if an index is not affine, and never miss one. */
TwMeetings tw_find_meetings(TwLowering *lowering, const TwOrderQuestion *question);
/* The smallest pair of a read and a write, or NULL. */
const TwConflict *tw_find_conflict(TwLowering *lowering, const TwOrderQuestion *question);
