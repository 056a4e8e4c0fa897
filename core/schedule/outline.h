/* A plan as the views see it. */
#pragma once

#include "core/lowering/plan.h"
#include "core/schedule/schedule.h"

/* The plan is legal. */
TwStageInfos tw_outline_stages(TwArena *arena, const TwPlan *plan);
