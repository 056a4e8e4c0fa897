/* Elements whose index comes from data, such as B[index[k], j], as those of a tensor of its own. */
#pragma once

#include "core/proof/prover.h"

/* For a store's claim: a load of that tensor, or `element` itself if it has no such index. */
const TwExpr *tw_name_gathered(TwProver *prover, const TwExpr *element);
/* For a read of `buffer`: likewise if a store has claimed such an element there, or else NULL. */
const TwExpr *tw_find_gathered(TwProver *prover, const TwProvedBuffer *buffer,
                               const TwExpr *element);
