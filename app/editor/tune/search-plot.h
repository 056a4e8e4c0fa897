/* Draws a search as it goes: a dot for each schedule that it has timed, and a line for the best so
 * far. The search's own time runs across, and the time of a call up a logarithmic scale. */
#pragma once

#include "canvas/scene/text.h"
#include "codegen/tuner/tuner.h"

/* The first of `trials` is the user's schedule. `seconds` is how long the search is to take, or 0
 * once it has ended. */
void tw_draw_search(cairo_t *cr, TwTypesetter *typesetter, const TwTheme *theme, TwSize size,
                    TwTuneTrials trials, double seconds);
