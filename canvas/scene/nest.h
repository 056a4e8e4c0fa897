/* The loop nest, as boxes inside boxes. */
#pragma once

#include "canvas/scene/layout.h"

/* The scene is `width` wide, or wider if its loops are too deep for that. Its first item is the
 * heading `title`, which stands for the root. */
TwScene *tw_layout_nest(const TwLayout *layout, const char *title, double width);
