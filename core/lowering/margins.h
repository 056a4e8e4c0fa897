/* When the margins of a buffer need no fill of their own. Both need the buffers of all nodes. */
#pragma once

#include "core/lowering/lowering.h"

/* False if what is read there goes only into the padding of spatial loops, which nothing uses. */
bool tw_margins_matter(const TwLowering *lowering, const TwStageNode *node);
/* Whether it is a padded copy whose tiles bring zeros from its source into all of its margins. The
 * facts are those at its place. */
bool tw_copies_its_margins(TwLowering *lowering, const TwStageNode *node);
