/* Which elements an access covers, and whether two can meet, before buffers are flattened. */
#pragma once

#include "core/analysis/facts.h"

/* The first index that the lanes take, and how many they span; 0 unless they are consecutive. */
int tw_index_span(const TwExpr *index, const TwExpr **first);
/* Whether two loads of one tensor are sure to have no element in common. */
bool tw_elements_are_apart(TwFacts *facts, const TwExpr *a, const TwExpr *b);
