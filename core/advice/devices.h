/* Maps a stage onto an accelerator, so that nothing is left for the processor to touch there. All
 * follows from the descriptions of the intrinsics; docs/architecture.md has the method. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"

/* Adds the tiles, the caches, the tensorize of `region`'s intrinsic, and the calls that load, fill
 * and store; or leaves the proposal alone. It prefers `loop`, which may have no `loop`, and those
 * inside it, and gives at least `least_axes` of the intrinsic's axes a loop. If intrinsics are
 * missing, it adds what it can and says which in `gaps`. The equipment's chooser may vary it. */
bool tw_propose_mapping(TwProposal *proposal, const TwEquipment *equipment, TwPlace loop,
                        const TwRegion *region, int least_axes);

/* Takes from the processor what it still touches in `stage` and in the copies and pointwise stages
 * around it, or with NULL in all stages. Returns whether it added steps. */
bool tw_propose_finish(TwProposal *proposal, const TwEquipment *equipment, const char *stage);

/* The stages that touch a device, and have nothing to do with `first`. A copy stands alone, and any
 * other stage goes with all that lies between it and the next reductions. */
TwStrings tw_list_unrelated(TwArena *arena, const TwSchedule *schedule, const char *first);
/* Ends a proposal that began as `start`: finishes all stages but the `spared`, leaves out needless
 * steps, and sets its `summary` and `gaps`. */
void tw_complete_proposal(TwProposal *proposal, const TwProposal *start,
                          const TwEquipment *equipment, TwStrings spared);
