/* A new intrinsic that does what a region of a schedule does. */
#pragma once

#include "core/advice/advice.h"

/* Appends the text of an impl that does what the description says. */
typedef void (*TwImplWriter)(GString *source, const TwIntrinsic *intrinsic);

/* For `stage`.`loop` and all inside it. The draft has been tried on the schedule. */
bool tw_draft_from_region(TwArena *arena, const TwSchedule *schedule, const char *stage,
                          const char *loop, TwImplWriter append_impl, TwNewIntrinsic *draft,
                          GError **error);
