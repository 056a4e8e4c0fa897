/* A plan as the views see it. */
#pragma once

#include "core/lowering/lower.h"
#include "core/schedule/schedule.h"

TwStageInfos tw_outline_stages(TwArena *arena, const TwPlan *plan, const TwLowered *lowered);
