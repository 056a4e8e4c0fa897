/* The nests that serve a stage, as calls where it has an intrinsic for them, and else as loops.
 * Each function builds under the current facts, and returns NULL only for a refusal. */
#pragma once

#include "core/lowering/lowering.h"

/* `loops` are those of tw_lower_init, at `level`. */
const TwStmt *tw_finish_init(TwLowering *lowering, const TwStageNode *node, int level,
                             const TwStmt *loops);
/* Puts the zeros of its buffer's margins before or after `writes`, which give it its elements. */
const TwStmt *tw_add_margins(TwLowering *lowering, const TwStageNode *node, const TwStmt *writes);
/* Brings a partial result back into the buffer of a write-back, with its margins. */
const TwStmt *tw_restore_cache(TwLowering *lowering, const TwStageNode *write_back);
/* Replaces the loops at a tensorized site, and `init` unless that is NULL. */
const TwStmt *tw_lower_call(TwLowering *lowering, const TwSite *site, const TwStmt *init,
                            const TwStmt *loops);
/* Tells the user of each `fill` and `reload` that has no call in the finished nest. */
void tw_note_idle_chores(TwLowering *lowering, const TwStmt *nest);
