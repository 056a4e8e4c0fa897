/* The rules for a device: which stages it takes, and how. The repair makes the steps. */
#pragma once

#include "core/autoschedule/draft.h"

/* Maps each stage that a unit can compute with nothing left to touch. Returns those stages. */
TwStrings tw_draft_offload(TwCandidateDraft *draft);
/* Takes from the processor what it still touches, as far as the intrinsics allow. */
void tw_draft_finish_device(TwCandidateDraft *draft);
/* Those two and the pipelines. The other rules then spare the device's stages. */
void tw_draft_use_device(TwCandidateDraft *draft);
/* Wishes for blocks of one tile, which ask least of the memories and the queues. */
void tw_draft_wish_single_tiles(TwCandidateDraft *draft);
