/* The rule that lets loads run beside the work on earlier ones. */
#pragma once

#include "core/autoschedule/draft.h"

/* Pipelines each loop that has a queue's calls and a cache that calls fill. The loop may first be
 * fused with those around it, so that the pipeline drains less often. */
void tw_draft_pipeline(TwCandidateDraft *draft);

bool tw_choice_is_depth(const char *name);
/* Wishes for the same, with fewer calls unfinished at a time. */
TwChoices tw_choices_without_pipelines(TwArena *arena, TwChoices choices);
