/* Which reads have a write of their element, at their address, before them. */
#pragma once

#include "core/proof/tuples.h"

/* Whether the statement of `write` stores the kind of value that `read` wants. */
bool tw_write_suits(const TwAccess *write, const TwAccess *read);
/* Whether it also can be the first to store an element, which an update never is. */
bool tw_write_supplies(const TwAccess *write, const TwAccess *read);

/* The access as seen from its outer `depth` loops, which is all that matters to a statement that
 * shares no more of them. Its site is a copy. */
TwAccess *tw_access_coarsen(TwArena *arena, TwAccess *access, int depth);

/* The points of `read` that have no such write. The others have one in the same iteration of the
 * outer `*depth` loops. */
isl_set *tw_find_unwritten(TwArena *arena, const TwAccess *read, int *depth);

/* Drops tuples in which `update`, if it comes before `read`, is followed by a write of the element
 * at the read's address that also does. That is how a write cache is emptied. */
isl_set *tw_drop_written_back(TwArena *arena, isl_set *tuples, TwMember read, TwMember update);
