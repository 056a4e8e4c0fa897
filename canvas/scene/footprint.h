/* The tensors that one iteration of a loop touches, each with the part that it touches. */
#pragma once

#include "canvas/scene/layout.h"
#include "core/insight/footprint.h"

/* Fills `size`. Each part is an item named "region A", with its ranges as the tip. What the loop
 * touches in all its iterations shows paler, and a short tile has a border. `loop` is one of the
 * layout's insight, or NULL for the whole run. */
TwScene *tw_layout_footprint(const TwLayout *layout, const TwLoopInsight *loop, double fraction,
                             TwSize size);

/* "jo = 3, io = 12" */
char *tw_describe_position(TwPosition position);
