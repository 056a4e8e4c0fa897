/* What a mapping onto a device does, and which intrinsics it lacks. All is translated. */
#pragma once

#include "core/advice/equipment.h"

/* The buffers that the steps put in each memory, and the intrinsics that they call. `schedule` is
 * after them. NULL if they do neither. */
const char *tw_describe_mapping(TwArena *arena, const TwSchedule *schedule, TwSteps steps);
/* A sentence for each thing that the processor still does on a device in those stages; NULL if
 * there is none. */
const char *tw_describe_gaps(TwArena *arena, const TwSchedule *schedule,
                             const TwEquipment *equipment, TwStrings stages);
