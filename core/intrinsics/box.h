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
  const TwExpr *value;      /* for an update, what is added to the element */
  bool is_update;
  TwOp reducer;
  TwExprs conditions; /* where these all hold, the loops visit exactly the box */
} TwBox;

/* Reads the nest `loops`. Returns NULL, or why it is no box. */
const char *tw_box_read(TwFacts *facts, const TwStmt *loops, TwBox *box);

/* Whether `expr` changes from point to point. */
bool tw_box_varies(const TwBox *box, const TwExpr *expr);
