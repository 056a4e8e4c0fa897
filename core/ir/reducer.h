/* The table of reductions. A stage names its row by the operation that combines two terms.
 *
 * The terms of argmax and argmin are pairs, `candidate(value, position)`, and so is their
 * accumulator. A pair has the type of its position, i64, which is all that other operations see. It
 * keeps its value through a `select`, a store and a load, and the constant 0 is the pair that every
 * other beats. core/lowering/pairs.c gives the values buffers of their own, before the passes. */
#pragma once

#include "core/ir/expr.h"

typedef struct {
  const char *name; /* as the language spells it */
  TwOp op;
  TwOp on_values; /* for pairs, the extreme whose value they keep; otherwise `op` */
} TwReducer;
typedef TW_LIST(const TwReducer) TwReducers;

extern const TwReducers tw_reducers;

/* NULL if there is none. */
const TwReducer *tw_reducer_find(const char *name);
const TwReducer *tw_reducer_get(TwOp op);
#define tw_reducer_takes_pairs(op) tw_op_is(op, TW_OPS_PAIR)
/* The comparison by which the value of one pair beats that of another. */
TwOp tw_reducer_get_order(TwOp op);

const TwExpr *tw_candidate(TwArena *arena, const TwExpr *value, const TwExpr *position);
/* For floats, the value with which a candidate is as good as absent. Integers have none, and get 0.
 */
TwValue tw_candidate_get_idle_value(TwType type);
