/* A new intrinsic that does what a region of a schedule does. */
#pragma once

#include "core/advice/advice.h"
#include "core/intrinsics/box.h"

/* An intrinsic without impls or demands, which computes what the box does. */
TwIntrinsic *tw_draft_description(TwArena *arena, const TwBox *box, const char *name);

/* The text of an impl that does what the description says. */
typedef const char *(*TwImplWriter)(TwArena *arena, const TwIntrinsic *intrinsic);

/* For `stage`.`loop` and all inside it. The draft has been tried on the schedule. */
bool tw_draft_from_region(TwArena *arena, const TwSchedule *schedule, const char *stage,
                          const char *loop, TwImplWriter write_impl, TwNewIntrinsic *draft,
                          GError **error);
