/* A region of loops as a box of points around one store, in which form it is matched. */
#pragma once

#include "core/analysis/facts.h"

typedef struct {
  const TwVar *var;
  const char *name;     /* as steps name it */
  const TwExpr *extent; /* which no loop of the box changes */
  int64_t bound;        /* the extent of a full tile, or 0 if it has no constant bound */
  bool is_reduction;
} TwBoxLoop;

typedef struct {
  TW_LIST(TwBoxLoop) loops; /* outermost first, without those of extent one */
  const TwStmt *store;      /* with the variables of those at 0 */
  const TwExpr *target;     /* the element that it writes, as a load */
  const TwExpr *value;      /* for an update, what is added to the element */
  bool is_update;
  TwOp reducer;
  TwExprs conditions; /* where these all hold, the loops visit exactly the box */
} TwBox;

/* Reads the nest `loops`. Returns NULL, or why it is no box. */
const char *tw_box_read(TwFacts *facts, const TwStmt *loops, TwBox *box);

/* Whether `expr` changes from point to point. */
bool tw_box_varies(const TwBox *box, const TwExpr *expr);
/* `expr` at the first point. */
const TwExpr *tw_box_start(TwArena *arena, const TwBox *box, const TwExpr *expr);
/* Adds the ranges of the loops to the facts, and returns the depth to drop back to. */
int tw_box_enter(TwFacts *facts, const TwBox *box);

/* Whether it is a quotient or a remainder with no data in it. */
bool tw_is_index_division(const TwExpr *expr);
/* Takes the loops out of each quotient that they do not change: for t < 8, (8 * o + t) / 32 is
 * o / 4, and the remainder is 8 * o + t - 32 * (o / 4). */
const TwExpr *tw_box_settle_divisions(TwFacts *facts, const TwBox *box, const TwExpr *expr);
