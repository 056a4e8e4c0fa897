/* What belongs to the device of a draft's target, and what a schedule asks of it. */
#pragma once

#include "core/autoschedule/draft.h"

/* The C that the intrinsic has for the target, or NULL. */
const TwImpl *tw_draft_find_impl(const TwCandidateDraft *draft, const TwIntrinsic *intrinsic);
/* Whether the device runs it, and not the processor. */
bool tw_draft_is_on_device(const TwCandidateDraft *draft, const TwIntrinsic *intrinsic);
/* Whether it is also more than a copy or a fill. */
bool tw_draft_is_unit(const TwCandidateDraft *draft, const TwIntrinsic *intrinsic);
bool tw_draft_has_unit(const TwCandidateDraft *draft);
bool tw_draft_uses_device(const TwCandidateDraft *draft);
/* The stages in which the processor touches a device, so that the schedule cannot run. */
TwStrings tw_draft_list_touching(const TwCandidateDraft *draft);
/* Those that call the device or have a buffer on it, and those in whose loops they are. */
TwStrings tw_draft_list_device_stages(const TwCandidateDraft *draft);

/* The points of the stages and copies that the processor computes, each counted once however its
 * loops are arranged. It is 0 if the target has no unit. */
double tw_draft_count_leftover(const TwCandidateDraft *draft);
/* What the device's calls take, in a unit that is good only for comparing mappings of one kernel.
 */
double tw_draft_estimate_calls(TwCandidateDraft *draft);
/* What is alive at once in the declared memories, which also limits the unfinished calls. */
int64_t tw_draft_count_held_bytes(const TwCandidateDraft *draft);
