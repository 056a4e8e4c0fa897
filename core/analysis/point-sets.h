/* Sets of points, for many questions about the same few conditions, which are put to isl only once.
 * A set is known by its number. The facts must be left alone until the sets are freed.
 *
 * A question is first put over the rationals, which is many times quicker and mostly settles it.
 * Unless it `looks_hard`, that is all. */
#pragma once

#include "core/analysis/search.h"

typedef struct TwPointSets TwPointSets;

/* How many convex pieces all intersections together may try, before nothing is known of their
 * results. Few will do where an open question costs only memory or empty iterations. */
typedef enum { TW_FEW_PIECES = 1000, TW_MANY_PIECES = 2000 } TwPieceBudget;

/* Set number i is where the facts and condition i hold. The conditions are about indices. */
TwPointSets *tw_point_sets_new(TwFacts *facts, TwExprs conditions, TwPieceBudget budget);
void tw_point_sets_free(TwPointSets *sets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TwPointSets, tw_point_sets_free)

/* These give the number of a new set. The last is the part in which a - b is at most `most`. */
int tw_point_sets_intersect(TwPointSets *sets, int a, int b);
int tw_point_sets_unite(TwPointSets *sets, int a, int b);
int tw_point_sets_limit(TwPointSets *sets, int set, const TwVar *a, const TwVar *b, int most);

/* False means only that it was not shown. */
bool tw_point_sets_is_empty(TwPointSets *sets, int set, bool looks_hard);
/* A bound that a - b never exceeds in the set: -G_MAXINT32 if that is empty, and G_MAXINT32 if none
 * is found. */
int tw_point_sets_find_most(TwPointSets *sets, int set, const TwVar *a, const TwVar *b,
                            bool looks_hard);
/* As tw_facts_find_point. The point does not bind `helpers`. */
TwSearchOutcome tw_point_sets_pick(TwPointSets *sets, int set, TwVars helpers, TwBindings *point);
