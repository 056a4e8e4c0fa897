/* The part of a reduction's bounds that comes from data. These return NULL for a refusal. */
#pragma once

#include "core/lowering/lowering.h"

/* Makes `nest`, the loop or the store of `site`, skip the terms that data leaves out. The facts
 * must be those just before the site's loop. */
const TwStmt *tw_follow_data(TwLowering *lowering, const TwSite *site, const TwStmt *nest);
/* Loads, before `nest`, the ends that are first known at `site`. */
const TwStmt *tw_load_data_ends(TwLowering *lowering, const TwSite *site, const TwStmt *nest);
