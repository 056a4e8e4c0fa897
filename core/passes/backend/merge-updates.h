/* Unrolling a reduction leaves one store for each term, which hides that they are one sum. */
#pragma once

#include "core/ir/stmt.h"

/* In a block with flat buffers, joins consecutive additions to the same vectors of integers. */
const TwStmt *tw_merge_updates(TwArena *arena, const TwStmt *block);
