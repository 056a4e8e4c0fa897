/* From the bounds of a reduction axis, as they are written, to the axis and its conditions. */
#pragma once

#include "core/language/indices.h"
#include "core/language/scope.h"

/* Adds a reduction axis to `stage`, with the conditions that bound it, and returns its symbol.
 * `low.expr` is NULL for an axis that has no low bound. Both are integers of any type. */
TwSymbol tw_add_range(const TwKernelScope *scope, const TwAxisSyntax *syntax, const char *name,
                      TwPart low, TwPart high, TwStage *stage);
/* Makes a lifted stage take `idle` as its value, and load no bound, where `guard` is false. */
void tw_stage_guard(TwArena *arena, TwStage *stage, const TwExpr *guard, const TwExpr *idle);
