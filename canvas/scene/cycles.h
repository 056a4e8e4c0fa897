/* The links that close the cycles of a diagram. */
#pragma once

#include "canvas/scene/placement.h"

/* Marks links as returning until the others make no cycle that passes through one of the boxes in
 * `ends`. Each of those comes last in its cycle. */
void tw_diagram_break_cycles(TwDiagram *diagram, TwInts ends);
