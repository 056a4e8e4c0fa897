/* Relations between accesses, as flat sets. A tuple is one point of each access, side by side: a
 * read and a write give (iteration, address, element, iteration, address, element). A check
 * starts from all tuples, and narrows them to those that show a fault. Sets are consumed. */
#pragma once

#include "core/proof/prover.h"

/* An access in a tuple, and where each part of its point begins. */
typedef struct {
  const TwAccess *access;
  int loops, address, element, end;
} TwMember;

TwMember tw_member(const TwAccess *access, int start);
/* Each tuple with each point of `access`. */
isl_set *tw_tuples_extend(isl_set *tuples, const TwAccess *access);

/* Those whose `count` coordinates from `a` and from `b` are all equal, or not. */
isl_set *tw_tuples_equal(isl_set *tuples, int a, int b, int count);
isl_set *tw_tuples_differ(isl_set *tuples, int a, int b, int count);
/* Those in which the coordinate `a` is below `b`. */
isl_set *tw_tuples_less(isl_set *tuples, int a, int b);
/* Those whose `count` coordinates from `a` are lexicographically below those from `b`. */
isl_set *tw_tuples_ascend(isl_set *tuples, int a, int b, int count, bool or_equal);
/* Those with one address and one iteration of the outer `depth` loops. */
isl_set *tw_tuples_same_address(isl_set *tuples, TwMember a, TwMember b, int depth);
isl_set *tw_tuples_same_element(isl_set *tuples, TwMember a, TwMember b, int depth);
/* Those in which the statement of `a` runs before that of `b`, given `depth` equal loops. */
isl_set *tw_tuples_in_order(isl_set *tuples, TwMember a, TwMember b, int depth);
