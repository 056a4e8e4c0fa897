/* Steps that are being tried on a schedule. A value, whose schedules live as long as its arena. */
#pragma once

#include "core/intrinsics/tensorize.h"
#include "core/schedule/schedule.h"

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule; /* after `steps` */
  const char *steps;          /* one a line; NULL before the first */
  const GError *refusal;      /* of the last step that was refused */
} TwTryout;

/* Adds the step, unless it is refused. */
bool tw_tryout_apply(TwTryout *tryout, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* With the intrinsic and the choices of `region`. */
bool tw_tryout_tensorize(TwTryout *tryout, const char *stage, const char *loop,
                         const TwRegion *region);

const char *tw_tryout_name_loop(const TwTryout *tryout, const char *stage, const char *base,
                                const char *suffix);
const char *tw_tryout_name_stage(const TwTryout *tryout, const char *base, const char *suffix);
