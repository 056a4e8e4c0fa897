/* The stores of a node, and the small nests that serve them. */
#pragma once

#include "core/lowering/lowering.h"

TwOrigin tw_stage_node_get_origin(const TwStageNode *node);
/* These build under the current facts. The node's own store has its loads turned to buffers. */
const TwStmt *tw_lower_store(TwLowering *lowering, const TwStageNode *node);
/* Likewise `value`, of its roots, which loads from no region that has parts. */
const TwExpr *tw_lower_value(TwLowering *lowering, const TwStageNode *node, const TwExpr *value);
/* Sets to the identity what a reduction updates from `level` inwards, where `given` hold. */
const TwStmt *tw_lower_init(TwLowering *lowering, const TwStageNode *node, int level,
                            TwExprs given);
/* Brings a partial result back into the buffer of a write-back. */
const TwStmt *tw_lower_reload(TwLowering *lowering, const TwStageNode *write_back);
const TwStmt *tw_lower_margins(TwLowering *lowering, const TwStageNode *node);
/* Loops over its roots that store 0 in all that is read of its buffer, margins and elements alike.
 */
const TwStmt *tw_lower_slots(TwLowering *lowering, const TwStageNode *node);
