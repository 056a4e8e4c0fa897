/* Advice that follows from the refused step alone, whatever the cause. All of it has been tried. */
#pragma once

#include "core/schedule/schedule.h"

/* Adds as fixes the steps like `step` that are accepted. */
void tw_offer_stand_ins(const TwSchedule *schedule, const TwStep *step, GError **error);
/* Adds a sentence to the message, if a change to one earlier step would let `step` through. */
void tw_blame_earlier_step(const TwSchedule *schedule, const TwStep *step, GError **error);
