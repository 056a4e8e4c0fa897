/* What a call needs of a state, and how far from the call that can be provided. */
#pragma once

#include "core/analysis/facts.h"

typedef struct {
  const TwStmt *setup; /* which provides it */
  TwExprs values;
  TwExprs conditions; /* on its sizes, which hold at the call, and on which the text may rely */
  bool is_fragile;    /* its arguments may be evaluated only where a call is sure to follow */
} TwStateNeed;

/* That of a statement at which the facts hold; NULL unless it is a call that needs the state. */
const TwStateNeed *tw_find_need(TwFacts *facts, const TwStmt *stmt, const char *state);
/* Whether the two have equal values wherever the facts hold. Either may be NULL. */
bool tw_needs_agree(TwFacts *facts, const TwStateNeed *a, const TwStateNeed *b);

/* Whether it names what the statement binds. */
bool tw_need_is_local(const TwStateNeed *need, const TwStmt *stmt);
/* Whether its values load from something that the statement writes. */
bool tw_need_is_overwritten(const TwStateNeed *need, const TwStmt *stmt);
/* Whether a setup directly inside `stmt` can run before it, where the facts hold. */
bool tw_need_can_leave(TwFacts *facts, const TwStateNeed *need, const TwStmt *stmt);

/* Whether the body of the statement is run whenever the facts hold. */
bool tw_surely_runs(TwFacts *facts, const TwStmt *stmt);
/* Those that a TW_STMT_SETUP gives its state. */
TwExprs tw_setup_list_values(TwArena *arena, const TwStmt *setup);
