/* Steps that are being tried on a schedule. A value, whose schedules live as long as its arena. */
#pragma once

#include "core/intrinsics/tensorize.h"
#include "core/schedule/schedule.h"

typedef struct {
  TwArena *arena;
  const TwSchedule *schedule; /* after `steps` */
  TwSteps steps;
  const GError *refusal; /* of the last step that was refused */
} TwProposal;

/* Adds a step that lives in the arena, unless it is refused. */
bool tw_proposal_add(TwProposal *proposal, const TwStep *step);
/* With the intrinsic and the choices of `region`. */
bool tw_proposal_tensorize(TwProposal *proposal, const char *stage, const char *loop,
                           const TwRegion *region);
