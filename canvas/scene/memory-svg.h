/* Drawings of the memory view as one SVG, which a browser plays without a script. */
#pragma once

#include "canvas/scene/memory-grid.h"

/* They are of one size, and there is at least one. A viewer that does not animate shows the first.
 */
char *tw_write_memory_svg(const TwMemoryDrawing *frames, int count, double margin);
