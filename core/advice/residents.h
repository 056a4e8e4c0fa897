/* Intermediates that are computed straight into the memory where they are read. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"

/* Puts the buffer of a stage in `memory`, at `place` or with NULL where it fits and nothing is
 * computed twice. Caches of it in that memory go. A call that wrote it becomes loops again, and so
 * does one that cannot read it there. Leaves the proposal alone if it fails. */
bool tw_settle_stage(TwProposal *proposal, const char *stage, const TwMemory *memory,
                     const TwPlace *place);

/* The same for a result that a call brings out of a device, if another call can write it to
 * `memory` instead. */
bool tw_keep_result(TwProposal *proposal, const TwEquipment *equipment, const char *stage,
                    const TwMemory *memory);
/* The memory into which the sole reader of a stage loads it, or NULL. */
const TwMemory *tw_find_destination(TwArena *arena, const TwSchedule *schedule, const char *stage);
