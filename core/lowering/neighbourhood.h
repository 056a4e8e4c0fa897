/* The stages that must be lowered again to judge a step. */
#pragma once

#include "core/lowering/plan.h"

/* A plan of just those stages, which is legal exactly if `plan` is, given that the one it was
 * copied from was legal. It is `plan` itself if no stage can be left out. */
const TwPlan *tw_plan_narrow(TwArena *arena, const TwPlan *plan);
