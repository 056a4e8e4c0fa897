/* Draws rows of the tables of types and operations by their properties. */
#pragma once

#include "core/ir/op.h"

/* Never TW_INDEX. */
static inline TwType tw_draw_type(GRand *random, TwTypeClass classes) {
  for (;;) {
    TwType type = g_rand_int_range(random, 0, TW_TYPE_COUNT);
    if (type != TW_INDEX && tw_type_is(type, classes))
      return type;
  }
}

/* One of the groups that users can write for that type. */
static inline TwOp tw_draw_op(GRand *random, TwOpGroup groups, TwType type) {
  for (;;) {
    TwOp op = g_rand_int_range(random, 0, TW_OP_COUNT);
    if (tw_op_is(op, groups) && !tw_op_is(op, TW_OPS_DERIVED) && tw_op_takes(op, type))
      return op;
  }
}

enum {
  TW_OPS_ON_NUMBERS =
      TW_OPS_ARITHMETIC | TW_OPS_DIVISION | TW_OPS_BITWISE | TW_OPS_SHIFT | TW_OPS_FUNCTION
};
