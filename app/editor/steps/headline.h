/* The result: the speed-up over no schedule, and the share of the limit that binds. */
#pragma once

#include "app/editor/widgets/pane.h"

G_DECLARE_FINAL_TYPE(TwHeadline, tw_headline, TW, HEADLINE, TwPane)
