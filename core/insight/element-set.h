/* Sets of a tensor's elements, which stay small however large the tensor is. */
#pragma once

#include "core/insight/range.h"

/* Every combination of its indices. Each dimension has ranges in rising order, with gaps between
 * them, and at least one. */
typedef TW_LIST(TwRanges) TwPatch;
/* The patches may overlap. */
typedef TW_LIST(TwPatch) TwElementSet;

/* Sorts `ranges` in place and joins those that touch. `shared`, unless NULL, gains the values that
 * were in more than one. */
void tw_ranges_tidy(TwArena *arena, TwRanges *ranges, TwRanges *shared);

/* Changes the set's own items, so first copy one that is shared. */
void tw_elements_add(TwArena *arena, TwElementSet *set, TwPatch patch);
TwElementSet tw_elements_unite(TwArena *arena, TwElementSet a, TwElementSet b);
TwElementSet tw_elements_intersect(TwArena *arena, TwElementSet a, TwElementSet b);

/* `box` has a range for each dimension. */
bool tw_elements_meets(TwElementSet set, const TwRange *box);
/* The smallest box around it; no ranges if it is empty. */
TwRanges tw_elements_get_box(TwArena *arena, TwElementSet set);
double tw_elements_count(TwElementSet set);
/* The cache lines that hold it, in a dense array that starts at a line. */
double tw_elements_count_lines(TwElementSet set, const int64_t *extents, int element_bytes,
                               int line_bytes);
