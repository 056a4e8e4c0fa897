/* A sum of vectors of integers as a list of products, from which dot-products.c takes groups. */
#pragma once

#include "core/passes/backend/value-ranges.h"
#include "core/target/target.h"

typedef struct {
  const TwExpr *value;
  const TwExpr *factors[2]; /* the second is the same in all lanes, if either is */
  bool is_product;          /* or else the second factor is 1 */
  bool is_negative;
  int64_t place; /* of its load, from that of the first term */
} TwAddend;
typedef TW_LIST(TwAddend) TwAddends;

typedef struct {
  TwValueRanges *ranges;
  TwArena *arena;
  const TwTarget *target;
  TwType type;
  int lanes;
  bool may_move; /* terms to other lanes */
  TwAddends addends;
  const TwExpr *total; /* of those taken, and of those that no rule can take; NULL for none */
} TwDotSum;

typedef struct {
  TwAddend *at;
  int count;
} TwAddendGroup;

enum { TW_WHOLE_TERM = 2 }; /* in place of the side of a factor */

void tw_dot_add(TwDotSum *sum, const TwExpr *value, bool is_negative);
/* Takes a sum apart. Terms too wide for any rule go straight into the total. */
void tw_dot_collect(TwDotSum *sum, const TwExpr *expr, bool is_negative);
/* Brings neighbours in memory together, if all the terms read one row. */
void tw_dot_sort(TwDotSum *sum);
/* The sign goes into a constant second factor. NULL if there is none for it. */
const TwExpr *tw_dot_get_factor(const TwDotSum *sum, const TwAddend *addend, int side);
/* One side of each term as `type`, interleaved; NULL unless all fit, and that takes no shuffle. */
const TwExpr *tw_dot_join(const TwDotSum *sum, TwAddendGroup group, int side, TwType type);
/* The same in `bytes`, of either sign. */
const TwExpr *tw_dot_join_in(const TwDotSum *sum, TwAddendGroup group, int side, int bytes);
/* One side of two terms, interleaved while it is as narrow as it can be, and then as `type`. */
const TwExpr *tw_dot_pair(const TwDotSum *sum, TwAddendGroup pair, int side, TwType type);
