/* Iterations that each keep to their own slice of a buffer may as well each have a buffer. */
#pragma once

#include "core/ir/stmt.h"

/* `body` with 0 in the place of `index` along that dimension of `buffer`. NULL unless every access
 * has that index there. */
const TwStmt *tw_privatize_slice(TwArena *arena, const TwStmt *body, const TwTensor *buffer,
                                 int dimension, const TwExpr *index);
