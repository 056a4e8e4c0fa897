/* The rule that lets loads run beside the work on earlier ones. */
#pragma once

#include "core/autoschedule/draft.h"

/* Pipelines each loop that has a queue's calls and a cache that calls fill. The loop may first be
 * fused with those around it, so that the pipeline drains less often. */
void tw_draft_pipeline(TwCandidateDraft *draft);
