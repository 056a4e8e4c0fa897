/* The two halves of a new intrinsic: its description, and C that does the same. */
#pragma once

#include "core/intrinsics/box.h"

/* An intrinsic without impls or demands, which computes what the box does. */
TwIntrinsic *tw_draft_description(TwArena *arena, const TwBox *box, const char *name);
/* Appends the text of an `impl generic`, in plain loops. */
void tw_draft_append_impl(GString *out, const TwIntrinsic *intrinsic);
