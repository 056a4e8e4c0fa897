/* Indices do not overflow, and the passes rely on it. Data of 64 bits that has become an index may
 * break that where a producer evaluates it without its reader's test. */
#pragma once

#include "core/analysis/facts.h"

/* Limits such data wherever it is added to or multiplied. The limit is beyond all sizes, so
 * min(max(v + 1, 1), n) keeps its value, and so does any index that is inside a tensor. */
const TwStmt *tw_limit_wide_indices(TwFacts *facts, const TwStmt *body);
