/* A card with the best hint for the schedule on view. A pointer that rests on its button previews
 * the hint, and has it timed. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwNextHint, tw_next_hint, TW, NEXT_HINT, TwPane)
