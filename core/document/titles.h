/* What a few steps do, in a few words. */
#pragma once

#include "core/document/document.h"

/* "Vectorize 4 stages". There is a step at least; none need be legal. */
const char *tw_derive_title(TwArena *arena, TwListedSteps listed);
/* Whether a title of the `old` steps is still good for `steps`. It is not if an edit has taken away
 * a word that it mentions, or may have changed what it counts; nor if it was itself derived. */
bool tw_title_holds(const char *title, TwListedSteps old, TwListedSteps steps);
