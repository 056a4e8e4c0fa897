/* An intrinsic's `init`, used apart from its updates, where only the output is known. */
#pragma once

#include "core/ir/stmt.h"

/* The first name in the impl's `init`, or in a macro that it uses, which is not known there: an
 * input, or a size that the output lacks. NULL if there is none. */
const char *tw_init_find_unknown(TwArena *arena, const TwIntrinsic *intrinsic, const TwImpl *impl);
/* Whether the impl has an `init` that needs only the output. */
bool tw_init_stands_alone(const TwIntrinsic *intrinsic, const TwImpl *impl);

/* An intrinsic with no inputs and no impls that sets the same output to the identity, for matching;
 * NULL unless some `init` stands alone. */
const TwIntrinsic *tw_describe_init(TwArena *arena, const TwIntrinsic *intrinsic);
/* Turns the calls of that in `stmt` into calls of the `init` of `intrinsic`. */
const TwStmt *tw_restate_as_init(TwArena *arena, const TwStmt *stmt, const TwIntrinsic *intrinsic);
