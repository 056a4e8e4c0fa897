/* What a few steps do, in a few words. */
#pragma once

#include "core/document/document.h"

/* "Vectorize 4 stages". There is a step at least; none need be legal. */
const char *tw_derive_title(TwArena *arena, TwListedSteps steps);
/* Whether a title of the `old` steps is still true of `steps`: they are of the same kinds, and no
 * name or number that the title mentions has gone from its line. */
bool tw_title_holds(const char *title, TwListedSteps old, TwListedSteps steps);
