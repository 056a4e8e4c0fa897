/* Private to the matcher: what match-value.c asks of indices, which match by their values. */
#pragma once

#include "core/intrinsics/search.h"

/* Compares two sums of indices however they are spelled, and solves for one scalar or size. */
bool tw_search_match_sums(TwSearch *search, TwMatch *match, const TwExpr *pattern,
                          const TwExpr *actual);
/* For integers and conditions that are spelled with other operations. */
bool tw_search_means_same(TwSearch *search, const TwMatch *match, const TwExpr *pattern,
                          const TwExpr *actual);
/* The indices of the load `pattern`, in the region's variables. Their parts that no view solves,
 * such as a gather, are taken to be those of `actual`, in order; the caller must pair them as
 * values. */
TwExprs tw_search_translate_indices(TwSearch *search, const TwMatch *match, const TwExpr *pattern,
                                    const TwExpr *actual, TwExprs *pattern_parts,
                                    TwExprs *actual_parts);
