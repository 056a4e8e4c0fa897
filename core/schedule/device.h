/* A schedule's buffers in the memories that the user declared. */
#pragma once

#include "core/device/touches.h"
#include "core/schedule/schedule.h"

/* Those of tw_schedule_get_func, so a replaced access is none. `target` may be NULL, for those that
 * there are on every target. */
TwDeviceTouches tw_schedule_list_touches(TwArena *arena, const TwSchedule *schedule,
                                         const TwTarget *target);

/* The detail of the refusal below, from which tw_offer_finish finds its fix. */
#define TW_DETAIL_UNFINISHED "unfinished"
typedef struct {
  const TwSchedule *schedule;
  const char *target; /* or NULL */
} TwUnfinished;

/* Refuses a schedule that has any, at the step that put the buffer on the device. */
bool tw_schedule_check_touches(const TwSchedule *schedule, const TwTarget *target, GError **error);
