/* Which ticket a call leaves, and which a wait reads. A buffer is cut into cells of about one call
 * each. A call leaves its number at the cell in which its operand starts, and a later use waits for
 * the cells in which a call that meets it may have started. */
#pragma once

#include "core/analysis/facts.h"
#include "core/device/spots.h"

/* Along one dimension, the cells from `first` to `last`, which is often the same expression. Cell c
 * has the slot c % slots. */
typedef struct {
  int64_t slots;
  const TwExpr *first;
  const TwExpr *last;
} TwCellRange;
typedef TW_LIST(TwCellRange) TwCellRanges;

/* A call's operand, and the cell in which it starts. */
typedef struct {
  const TwUse *use;
  TwExprs cell;
} TwDeposit;
typedef TW_LIST(TwDeposit) TwDeposits;

/* A wait for the last call that made one of `deposits` in any of the cells. With no dimensions,
 * there is just one cell. */
typedef struct {
  const TwSpot *spot; /* its own, just before that of a statement */
  TwOrigin origin;
  TwCellRanges cells;
  TwDeposits deposits; /* of one queue */
  bool is_for_all;     /* it may as well wait for every call of the queue, and so needs no ticket */
} TwPlannedWait;
typedef TW_LIST(TwPlannedWait *) TwPlannedWaits;

/* A wait after which `use` meets none of `calls` unfinished. They are uses of the same buffer at
 * the same addresses. The facts are those of `func`, and are left as they were. */
TwPlannedWait tw_wait_for_elements(TwFacts *facts, const TwFunc *func, const TwUse *use,
                                   TwUses calls);
/* A wait after which all of `calls` that have started are finished at `spot`. */
TwPlannedWait tw_wait_for_calls(TwArena *arena, const TwSpot *spot, TwUses calls);

/* Adds what holds at `spot`. */
void tw_facts_enter_spot(TwFacts *facts, const TwSpot *spot);
