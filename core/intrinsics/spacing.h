/* Accesses that no view can stand for, since their elements are not evenly spaced in memory. */
#pragma once

#include "core/intrinsics/view.h"

/* Whether a copy, laid out by the loops, would give the pair a view. */
bool tw_pair_fits_copy(const TwBox *box, const TwAccessPair *pair);
/* Says that `access` is unevenly spaced, with an example; NULL if there is no example. */
const char *tw_show_uneven_spacing(TwFacts *facts, const TwBox *box, const TwExpr *access);
