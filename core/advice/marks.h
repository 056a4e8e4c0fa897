/* The recipes that give a stage vectors, unrolled loops or threads. `loop` is the position of the
 * loop that was asked for, whose plain step was refused; with -1 the recipe chooses. A recipe that
 * fails may leave some of its steps in the proposal. */
#pragma once

#include "core/advice/profile.h"
#include "core/advice/proposal.h"

/* vectors.c */
bool tw_propose_vectors(TwProposal *proposal, const TwStageProfile *profile, int loop,
                        GError **error);

/* register-tile.c. For a long reduction with vectors along the spatial loop `across`. */
bool tw_propose_register_tile(TwProposal *proposal, const TwStageProfile *profile, int across);
/* If the read is reused: at `place` if that is legal, or else as far out as it can go. */
void tw_propose_pack(TwProposal *proposal, const TwStageProfile *profile,
                     const TwAccessInsight *read, TwPlace place);

/* unrolling.c */
bool tw_propose_unrolling(TwProposal *proposal, const TwStageProfile *profile, int loop,
                          GError **error);
/* Those of the loops that have more than one trip and no mark. */
bool tw_propose_unrolled_window(TwProposal *proposal, TwLoopProfiles window);

/* threads.c */
bool tw_propose_threads(TwProposal *proposal, const TwStageProfile *profile, int loop,
                        GError **error);
