/* Integers that are put together from consecutive bytes in memory, the lowest first, as in
 * `u16(A[i]) | u16(A[i + 1]) << 8`. One load reads them. */
#pragma once

#include "core/ir/expr.h"

typedef struct {
  const TwExpr *first; /* the load of the lowest byte */
  TwType type;         /* of the bytes together, which the expression then casts to its own */
} TwJoinedBytes;

/* On flat buffers. Of a vector, the bytes of each lane must follow those of the lane before. */
bool tw_find_joined_bytes(TwArena *arena, const TwExpr *expr, TwJoinedBytes *joined);
/* Such a vector as one load, or NULL for any other. The emitter does this for scalars. */
const TwExpr *tw_load_joined_bytes(TwArena *arena, const TwExpr *vector);
