/* The layout of a pack whose reader is skewed. */
#pragma once

#include "core/lowering/lowering.h"

/* `loops` are those inside a pack's place that move `load`, as the reader's steps know them. After
 * `skew C.j by C.i 1 -> w`, both w and i move B[j], and a pack laid out by them would hold B once
 * for each i. This puts j back in their stead. A read that also moves with i alone keeps both. */
TwVars tw_straighten_layout(TwLowering *lowering, const TwStageNode *reader, const TwExpr *load,
                            TwVars loops);
