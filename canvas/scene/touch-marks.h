/* The red marks on what the processor touches in a device's memory. */
#pragma once

#include "canvas/scene/overview.h"

/* Those of the statement, and of all inside it. */
TwDeviceTouches tw_touches_inside(TwArena *arena, TwDeviceTouches touches, const TwStmt *stmt);
TwDeviceTouches tw_touches_of_stage(TwArena *arena, TwDeviceTouches touches, const char *stage);
bool tw_touches_have_buffer(TwDeviceTouches touches, const TwTensor *buffer);
/* A sentence for each, or NULL if there are none. */
const char *tw_explain_touches(TwArena *arena, TwDeviceTouches touches);

/* A TW_ITEM_TOUCH at the origin, for at least one touch. It stands for the stage of the first. */
TwItem tw_layout_touch(const TwLayout *layout, TwArena *arena, TwDeviceTouches touches,
                       double limit);
/* What is left for the processor in a nest that uses a device, at the origin. */
TwItem tw_layout_device_state(const TwLayout *layout, const TwOverview *overview, TwArena *arena,
                              double limit);
