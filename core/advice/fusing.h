/* Lets the stages that follow a product read its sums in the memory where they are made. */
#pragma once

#include "core/advice/blocking.h"

/* Finds the longest run of pointwise stages after the blocking's stage that one intrinsic computes
 * from `memory`, and inlines it into its last, the `epilogue`. That is cut into blocks, and the
 * stage is computed there, in `memory`. If the user has cut the stage itself, the epilogue instead
 * `follows` it, and still needs its compute_after. Leaves the proposal alone if there is no such
 * run. */
bool tw_fuse_epilogue(TwProposal *proposal, const TwEquipment *equipment,
                      const TwBlocking *blocking, const TwMemory *memory, const char **epilogue,
                      bool *follows);
/* The same for a product that is a call already, whose sums now reach `epilogue` through write
 * caches. Those go, and the epilogue is left as loops. It may leave steps if it fails. */
bool tw_fuse_mapped(TwProposal *proposal, const char *product, const char *epilogue);
/* The reduction of which a pointwise stage is the epilogue, or NULL. */
const char *tw_find_product_before(TwArena *arena, const TwSchedule *schedule, const char *stage);
