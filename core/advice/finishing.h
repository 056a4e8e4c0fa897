/* Takes from the processor whatever it still does in the memory of a device. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"

/* Each stage that touches a device becomes calls, or else works on copies in ordinary memory. Those
 * in `spared` are left as they are, and so is any for which the intrinsics offer no way. */
void tw_finish_stages(TwProposal *proposal, const TwEquipment *equipment, TwStrings spared);
/* The stages that touch a device, but for those in `spared`. */
TwStrings tw_list_unfinished(TwArena *arena, const TwSchedule *schedule, TwStrings spared);
