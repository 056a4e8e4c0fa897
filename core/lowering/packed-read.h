/* The one read that a pack is laid out for. */
#pragma once

#include "core/lowering/lowering.h"

typedef struct {
  const TwStageNode *reader;
  const TwExpr *load; /* in terms of the reader's roots */
} TwPackedRead;

/* Refuses a pack that serves several. Copies of the pack that are further in do not count: it is
 * laid out for the stage that reads those. */
bool tw_find_packed_read(TwLowering *lowering, const TwStageNode *pack, TwPackedRead *read);
/* For such a copy: the pack by whose layout it finds its elements. Else NULL. */
const TwStageNode *tw_find_outer_layout(const TwStageNode *copy);
/* Whether an index of the load comes from data. */
bool tw_is_gather(const TwExpr *load);
/* Conditions on the reader's roots, under which a gather is known to stay inside its tensors. */
bool tw_guard_gather(TwLowering *lowering, const TwStageNode *pack, TwPackedRead read,
                     TwExprs *conditions);
/* Refuses a gather for which such a condition cannot be stated. */
bool tw_refuse_gather(TwLowering *lowering, const TwStageNode *pack, TwPackedRead read);
