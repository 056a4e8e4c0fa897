/* Views and outputs in place, for a kernel that has been drawn. */
#pragma once

#include "tests/property/draft.h"

/* Leaves the draft alone if it is beyond a limit of the language. */
void tw_draw_signature(TwArena *arena, GRand *random, TwDraft *draft);
