/* The loops, tests and lets around a statement: how often it runs, and how far its indices range.
 */
#pragma once

#include "core/insight/range.h"
#include "core/ir/stmt.h"

/* The inside of a FOR, an IF or a LET. NULL is the inside of the function. */
typedef struct TwScope TwScope;
struct TwScope {
  const TwScope *outer;
  const TwStmt *stmt;
  const TwVar *var; /* NULL for an IF */
  bool is_else;
  int depth;    /* 1 for the outermost */
  TwInts needs; /* the depths of the scopes whose variables its bounds, test or value use */
};

/* The scope of the body of `stmt`, or of its `else`; `outer` itself if `stmt` opens none. */
const TwScope *tw_scope_enter(TwArena *arena, const TwScope *outer, const TwStmt *stmt,
                              bool is_else);

/* The values of its variable, where those outside it have `vars`. */
TwRange tw_scope_get_values(const TwScope *scope, TwVarRanges vars);

/* One moment of a run: values for the sizes, and for the variables of `scope` and those outside. */
typedef struct {
  const TwScope *scope;
  TwVarRanges vars;
  bool is_skipped; /* no run gets here: a test on the way fails, or a loop is empty */
} TwPosition;

TwPosition tw_position_start(TwArena *arena, TwBindings sizes);
TwPosition tw_position_enter(TwArena *arena, TwPosition position, const TwScope *scope,
                             int64_t value);
/* Goes on into `scope`, at `fraction` of each loop on the way: 0 is its first trip, 1 its last. */
TwPosition tw_position_go_to(TwArena *arena, TwPosition position, const TwScope *scope,
                             double fraction);

/* In these, `scope` is the position's or one inside it, and the loops between them run. */

/* How often the inside of `scope` runs. Exact where tiles differ only at the ends of a loop. */
double tw_position_count_runs(TwPosition position, const TwScope *scope);
/* The values of `expr` there. `distinct`, unless NULL, gets a bound on how many there are. */
TwRange tw_position_sweep(TwPosition position, const TwScope *scope, const TwExpr *expr,
                          double *distinct);
