/* The dataflow graph with the loop nest under it, as one scene. */
#pragma once

#include "canvas/scene/layout.h"

/* The scene is `width` wide, margins included, unless what it shows needs more. */
TwScene *tw_layout_sheet(const TwLayout *layout, double width);
