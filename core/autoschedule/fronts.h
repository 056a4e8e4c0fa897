/* The rules that skew a recurrence. */
#pragma once

#include "core/autoschedule/draft.h"

/* Runs several time steps on each piece of a grid while that is in the cache. */
void tw_draft_tile_in_time(TwCandidateDraft *draft);
/* Gives threads the tiles along a diagonal, where every loop carries something. */
void tw_draft_run_wavefronts(TwCandidateDraft *draft);
