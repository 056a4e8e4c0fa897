/* A test on data can leave a whole buffer unread, as select(mask[y], P[y, x], 0) does a row of P.
 */
#pragma once

#include "core/analysis/facts.h"

/* Puts each test on data that is around all loads of a buffer, and that is fixed and safe to
 * evaluate where the buffer is allocated, also around the statements that fill it. */
const TwStmt *tw_skip_unread_producers(TwFacts *facts, const TwStmt *body);
