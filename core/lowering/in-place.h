/* Outputs that are stored in an input. The nest keeps the two apart by name, as the kernel does: a
 * load of the input stands for an old value, and one of the output for a new one. */
#pragma once

#include "core/lowering/lowering.h"

/* Whether it loads `input` from the caller's memory, and not from a copy. */
bool tw_stage_node_reads_directly(const TwStageNode *node, const TwTensor *input);

/* Refuses the plan if an element of an input may be read after it has been overwritten, with a
 * TW_DETAIL_CONFLICT. It needs the loops of all nodes. */
bool tw_check_overwrites(TwLowering *lowering);
/* For the copy of an input that no step has asked for: why it is there. NULL for any other node. */
const char *tw_explain_old_copy(TwArena *arena, const TwStageNode *node);

/* The function in which each such pair is one tensor, as it is one memory. That is an output, with
 * the name and the place among the parameters of the input, which is its `home`. */
const TwFunc *tw_merge_homes(const TwFunc *nest);
