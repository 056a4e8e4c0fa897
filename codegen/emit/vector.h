/* Vector expressions as C, in the vector extensions of gcc and clang.
 *
 * A vector of bools is a mask: signed lanes of all ones or all zeros, as wide as its use needs. */
#pragma once

#include "codegen/emit/fragment.h"
#include "core/passes/backend/vector-access.h"

/* Any expression; a scalar too. A mask has lanes of tw_mask_bytes. */
TwFragment tw_c_value(TwUnit *unit, const TwExpr *expr);
/* As the right operand of an operator whose left one is a vector, where it may be a scalar. */
TwFragment tw_c_operand(TwUnit *unit, const TwExpr *expr);
/* The C type of tw_c_value. */
const char *tw_c_value_type(TwUnit *unit, const TwExpr *expr);
int tw_mask_bytes(TwUnit *unit, const TwExpr *expr);

/* The vector in memory at dense offsets. Bools are bytes there. */
TwFragment tw_c_vector_at(TwUnit *unit, const TwTensor *tensor, const TwExpr *offset, bool is_read);
/* One lane of a vector, as a scalar expression. */
const TwExpr *tw_take_lane(TwUnit *unit, const TwExpr *expr, int lane);
