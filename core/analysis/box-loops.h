/* The loops that lowering puts around a stage whose region has several boxes. */
#pragma once

#include "core/ir/stmt.h"

bool tw_is_box_loop(const TwStmt *stmt);
/* For an unrolled loop over boxes, a copy of its body for each; any other statement as it is. Each
 * box has tiles of its own, so this comes before full tiles are separated. */
const TwStmt *tw_expand_box_loop(TwArena *arena, const TwStmt *stmt);
