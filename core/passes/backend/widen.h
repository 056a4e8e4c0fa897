/* A store for several consecutive iterations of a loop at once. */
#pragma once

#include "core/ir/stmt.h"

typedef struct {
  TwArena *arena;
  const TwVar *var;
  const TwExpr *first; /* the value of `var` in lane 0 */
  int lanes;           /* with 1, the result is a scalar store */
  int lane_bytes;      /* the width in which to compare indices, and to compute integers */
} TwWidening;

/* Each puts in the integers that are read at constant places of `tables`, so that their size shows.
 */
const TwExpr *tw_fold_tables(TwArena *arena, TwTensors tables, const TwExpr *expr);
const TwStmt *tw_fold_tables_in(TwArena *arena, TwTensors tables, const TwStmt *stmt);

/* For two lanes or more. */
const TwExpr *tw_widen_value(const TwWidening *widening, const TwExpr *value);
const TwStmt *tw_widen_store(const TwWidening *widening, const TwStmt *store);
/* The bytes of the widest lane that the store needs when it is widened over `var`. */
int tw_find_lane_bytes(TwArena *arena, const TwStmt *store, const TwVar *var);
