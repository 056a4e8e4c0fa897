/* A turn is where a minimum, maximum or comparison of indices changes sides as a
 * loop goes on. In all of these, `loops` are the loops around `stmt`, outermost first, and the
 * facts are those at `stmt`. The last of `loops` is the loop in question. */
#pragma once

#include "core/analysis/facts.h"

/* Turns that lie close together, such as those of a stencil's taps at one edge. */
typedef struct {
  const TwExpr *before; /* where it holds, all of `stmt` is before all of them */
  const TwExpr *after;
  TwExprs names; /* one for each turn */
} TwBorder;

/* Whether it chooses between indices, or compares them. */
bool tw_is_index_choice(const TwExpr *expr);

/* Finds a border among the turns that `passed` does not name. */
bool tw_find_border(TwFacts *facts, TwStmts loops, const TwStmt *stmt, TwExprs passed,
                    TwBorder *border);

/* A condition under which the selects that pad other dimensions all read their tensors; or NULL. */
const TwExpr *tw_find_unpadded(TwFacts *facts, const TwStmt *stmt);
