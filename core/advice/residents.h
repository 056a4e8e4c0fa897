/* Intermediates that are computed straight into the memory where they are read. */
#pragma once

#include "core/advice/equipment.h"
#include "core/advice/proposal.h"

/* Puts the buffer of a stage in `memory`, at `place` or with NULL where it fits and nothing is
 * computed twice. Caches of it in that memory go. A call that wrote it becomes loops again, and so
 * does one that cannot read it there. Leaves the proposal alone if it fails. */
bool tw_settle_stage(TwProposal *proposal, const char *name, const TwMemory *memory,
                     const TwPlace *place);

/* The same for a result that is made on a device and brought out of it. It goes to the last of
 * `memories` in which it fits, and to which an intrinsic can write it. If that one needs other
 * operands loaded, the stage is left as loops. */
bool tw_keep_result(TwProposal *proposal, const TwEquipment *equipment, const char *name,
                    TwRoute memories);
/* The memories through which a stage is copied to its sole reader. */
TwRoute tw_list_destinations(TwArena *arena, const TwSchedule *schedule, const char *stage);
