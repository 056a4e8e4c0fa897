#pragma once

#include "core/ir/expr.h"

/* What `read=` calls a load in the value of a store of the nest; 0 if it is the only read of its
 * tensor there. Reads that already have a copy count too. */
int tw_number_read(TwArena *arena, const TwExpr *value, const TwExpr *load);
