/* A recurrence in the memory view, so near that a cell is one element: arrows lead to one that is
 * being computed from those that it needs, and a dashed line runs along the front of a skew. */
#pragma once

#include "canvas/scene/memory-grid.h"
#include "core/insight/playback-focus.h"

/* The height that it would like. */
double tw_close_up_measure(const TwFocus *typical);
/* The axes are those of `typical`, so that they hold still in playing. */
void tw_close_up_draw(TwMemoryDrawing *drawing, const TwMoment *moment, const TwFocus *focus,
                      const TwFocus *typical, TwRect room, TwColor color);
/* "t ↓ i →" */
const char *tw_close_up_name_axes(TwArena *arena, const TwKernel *kernel, const TwFocus *typical);
