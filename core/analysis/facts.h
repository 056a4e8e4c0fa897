/* What is known about the indices at one point of a function, and what follows from it.
 * Answers are safe: "false" means only that it was not shown. One thread uses a TwFacts. */
#pragma once

#include "core/ir/stmt.h"

typedef struct TwFacts TwFacts;

/* Knows that each of `sizes` is 0 or more, and `assumptions`. Builds expressions in `arena`. */
TwFacts *tw_facts_new(TwArena *arena, TwVars sizes, TwExprs assumptions);
TwFacts *tw_facts_new_for_func(TwArena *arena, const TwFunc *func);
void tw_facts_free(TwFacts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwFacts, tw_facts_free)

TwArena *tw_facts_get_arena(const TwFacts *facts);

/* Facts form a stack: note its depth, add some, and drop back. */
int tw_facts_depth(const TwFacts *facts);
void tw_facts_drop_to(TwFacts *facts, int depth);
/* What a condition says about anything but indices is ignored. */
void tw_facts_assume(TwFacts *facts, const TwExpr *condition);
void tw_facts_enter_loop(TwFacts *facts, const TwVar *var, const TwExpr *begin, const TwExpr *end);
/* Adds what holds in the `body` of a FOR, IF or LET; other statements add nothing. */
void tw_facts_enter(TwFacts *facts, const TwStmt *stmt);

bool tw_facts_prove(TwFacts *facts, const TwExpr *condition);
bool tw_facts_prove_le(TwFacts *facts, const TwExpr *a, const TwExpr *b);
/* A constant that an index never exceeds; the tightest that can be found. */
bool tw_facts_upper_bound(TwFacts *facts, const TwExpr *expr, int64_t *bound);

/* Whether it is a size, or the variable of a loop or let that has been entered. */
bool tw_facts_knows_var(const TwFacts *facts, const TwVar *var);
/* Whether an index or a condition is made of scalar indices alone, with no data in it. */
bool tw_is_about_indices(const TwExpr *expr);
