/* The bounds of a kernel's reads where sizes are multiplied or divided. */
#pragma once

#include "core/proof/data-bounds.h"

/* Whether the read is shown to stay inside. If so, adds to `*products`, in `arena`, those that must
 * not overflow for that. False at once if nothing about the read is a product or a quotient. */
bool tw_read_follows_from_products(TwArena *arena, const TwKernel *kernel, TwDoubtfulRead read,
                                   TwExprs *products);
/* Likewise, but only if the kernel's own products are enough. */
bool tw_read_follows_from_own_products(const TwKernel *kernel, TwDoubtfulRead read);
