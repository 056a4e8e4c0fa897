/* Cures for the faults of schedules made by hand, which the rules would not have made. */
#pragma once

#include "core/autoschedule/adviser.h"

/* For all the stages that are computed or copied several times. */
TwHintAttempt tw_cure_recomputation(const TwAdviser *adviser);
TwHintAttempt tw_cure_gather(const TwAdviser *adviser, const TwTrouble *trouble);

/* Inlines the packs and caches that the stage reads, as far as that is legal. */
void tw_undo_copies(TwCandidateDraft *draft, const char *stage);
