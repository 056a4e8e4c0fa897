/* What a schedule must do without on a target whose calls have queues or setups. */
#pragma once

#include "core/schedule/schedule.h"
#include "core/target/target.h"

/* Refuses what tw_synchronize would, at the step since which that has been so. */
bool tw_schedule_check_queues(const TwSchedule *schedule, const TwTarget *target, GError **error);
