/* The pairs of argmax and argmin (core/ir/reducer.h), as the passes get them. */
#pragma once

#include "core/ir/stmt.h"

/* The nest with plain buffers and operations for its pairs; itself if it has none. */
const TwFunc *tw_separate_pairs(TwArena *arena, const TwFunc *nest);
