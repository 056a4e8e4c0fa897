/* The card beside the pointer during a drag. */
#pragma once

#include "canvas/gesture/drag.h"

/* Says what a drop would now do, or why it cannot. It is empty if there is nothing to say; else its
 * first item has all of the text for its accessible name and description. */
TwScene *tw_layout_callout(TwTypesetter *typesetter, const TwTheme *theme, const TwDrag *drag,
                           double width);
