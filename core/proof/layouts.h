/* Where buffers lie in the memories that have a capacity. */
#pragma once

#include "core/proof/inquiry.h"

/* They are inside, aligned, and never live at once where they overlap. It sets their `most_bytes`.
 */
void tw_check_layouts(TwInquiry *inquiry);

/* Whether two buffers have bytes in common, at the largest that each can be. Either may be NULL. */
bool tw_lives_may_overlap(const TwProvedLife *a, const TwProvedLife *b);
/* That two accesses, to buffers that may overlap, have a byte in common. */
const TwExpr *tw_instants_overlap(TwArena *arena, const TwInstant *a, const TwInstant *b);
