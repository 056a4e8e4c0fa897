/* Completes a schedule by general rules, each of which offers a few choices. */
#pragma once

#include "core/autoschedule/draft.h"

/* Adds the steps of `draft->idea`. A stage that the user has inlined or placed stays there. */
void tw_draft_complete(TwCandidateDraft *draft);
