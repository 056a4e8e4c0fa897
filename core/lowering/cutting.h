/* Cuts a nest whose iterations may run in any order into tiles, each of which is one call. */
#pragma once

#include "core/intrinsics/tensorize.h"
#include "core/lowering/flat-nest.h"

/* Of `region`, `loops` and `init` are not read. Refuses as tw_tensorize_region does. */
const TwStmt *tw_cut_into_calls(TwFacts *facts, TwFlatNest nest, TwRegion region, GError **error);
/* Whether the intrinsic takes short tiles of every shape, at every address. */
bool tw_intrinsic_takes_any_tile(TwArena *arena, const TwIntrinsic *intrinsic);
/* Whether some call in `stmt` leaves tiles to its loops. */
bool tw_leaves_loops(TwArena *arena, const TwStmt *stmt);
