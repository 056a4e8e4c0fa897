/* Brings the operands of a call into the memories and the layouts that it needs. */
#pragma once

#include "core/advice/blocking.h"

typedef struct {
  const char *stage;
  const TwRegion *region;
  TwBlockLoops loops;
  const char *follower; /* NULL, or the epilogue that should take the output from its memory */
  const TwTensor *only; /* NULL, or the one tensor to supply */
} TwCallPlan;

/* Afterwards the intrinsic fits. Copies that no intrinsic can make are left as loops. */
bool tw_supply_operands(TwProposal *proposal, const TwEquipment *equipment, const TwCallPlan *plan);
