/* What a kernel assumes of its data. */
#pragma once

#include "core/ir/kernel.h"

/* An assumption that names no tensor is about the last scalar that it names. */
bool tw_assumption_is_about(const TwDataAssumption *assumption, TwParam input);
/* The condition that `datum` meets if it is a load of an input, or a scalar; else NULL. */
const TwExpr *tw_find_assumed(TwArena *arena, TwDataAssumptions assumptions, const TwExpr *datum);
TwDataAssumptions tw_list_scalar_assumptions(TwArena *arena, TwDataAssumptions assumptions);
