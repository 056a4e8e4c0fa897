/* Indices whose lanes all take one step, but for a minimum or a maximum around them. */
#pragma once

#include "core/ir/stmt.h"

/* Restates min(i + a, i + b) as i + min(a, b), for the variable i of a vector loop, so that its
 * lanes are seen to be neighbours. A buffer whose origin is cut off at the tensor's edge has such
 * indices.
 */
const TwStmt *tw_factor_common_steps(TwArena *arena, const TwVar *var, const TwStmt *body);
