/* An index and an i64 are one type to the user, so a cast between them changes no value. */
#pragma once

#include "core/ir/expr.h"

bool tw_type_is_wide(TwType type);
/* Without such casts around it. */
const TwExpr *tw_strip_widening(const TwExpr *expr);
