/* Whether calls would keep undoing each other's setups. */
#pragma once

#include "core/advice/equipment.h"

/* Counts the other calls that give a state of the call of `stage` other values. One counts for
 * more the more loops it shares with that call, since the two then take turns more often. */
int tw_count_setup_clashes(TwArena *arena, const TwSchedule *schedule, const TwEquipment *equipment,
                           const char *stage);
