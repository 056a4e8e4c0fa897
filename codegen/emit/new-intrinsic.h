/* "New intrinsic from this region": a description, and plain C for the user to start from. */
#pragma once

#include "core/advice/advice.h"

bool tw_draft_intrinsic(TwArena *arena, const TwSchedule *schedule, const char *stage,
                        const char *loop, TwNewIntrinsic *draft, GError **error);
