/* The rule that makes a loop of each nest parallel. */
#pragma once

#include "core/autoschedule/draft.h"

void tw_draft_share_among_threads(TwCandidateDraft *draft);
