/* The chips that are dragged onto the nest: the file's own intrinsics, steps, then the library's.
 */
#pragma once

#include "canvas/scene/layout.h"

/* Unless it `is_open`, it has only the common steps and the document's own intrinsics. */
TwScene *tw_layout_palette(const TwLayout *layout, double width, bool is_open);
