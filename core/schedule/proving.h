/* Both proofs of a schedule: of its values, and of its waits, setups and memories. */
#pragma once

#include "core/proof/proof.h"
#include "core/schedule/schedule.h"

/* As tw_prove, for each of `targets`, none of which is "native". The values are the same on all. */
TwProof *tw_prove_schedule(const TwSchedule *schedule, TwStrings targets, TwBindings sizes,
                           GCancellable *cancellable, GError **error);
/* Likewise for one target. */
TwProof *tw_prove_on_target(const TwSchedule *schedule, const char *target, TwBindings sizes,
                            GCancellable *cancellable, GError **error);

/* Adds to `targets` those for which the intrinsic has a setup or a queue. */
void tw_add_device_targets(TwArena *arena, const TwIntrinsic *intrinsic, TwStrings *targets);
/* The same, of all the intrinsics that the schedule calls. */
TwStrings tw_list_device_targets(TwArena *arena, const TwSchedule *schedule);
