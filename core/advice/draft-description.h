/* The description of a new intrinsic. */
#pragma once

#include "core/intrinsics/box.h"

/* An intrinsic without impls or demands, which computes what the box does. */
TwIntrinsic *tw_draft_description(TwArena *arena, const TwBox *box, const char *name);
