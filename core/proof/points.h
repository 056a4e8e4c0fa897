/* Small values of variables at which some conditions hold. */
#pragma once

#include "core/ir/expr.h"

typedef TW_LIST(TwBindings) TwTrialPoints;

/* The conditions are of indices alone. The points are the same each time, and there may be none. */
TwTrialPoints tw_draw_points(TwArena *arena, TwVars vars, TwExprs conditions);
