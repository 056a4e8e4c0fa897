/* Pipelines: copies that are filled some iterations before they are used. */
#pragma once

#include "core/lowering/lowering.h"

/* How many iterations ahead of its readers the node is filled, for its own sake; mostly 0. */
int tw_stage_node_get_lead(const TwStageNode *node);

/* Makes a pipeline of each loop of the finished nest that has a depth; NULL for a refusal. */
const TwStmt *tw_lower_pipelines(TwLowering *lowering, const TwStmt *nest);
