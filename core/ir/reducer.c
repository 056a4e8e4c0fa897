#include "core/ir/reducer.h"

#include <math.h>

static const TwReducer ROWS[] = {
    {"sum", TW_OP_ADD, TW_OP_ADD},        {"prod", TW_OP_MUL, TW_OP_MUL},
    {"reduce_max", TW_OP_MAX, TW_OP_MAX}, {"reduce_min", TW_OP_MIN, TW_OP_MIN},
    {"argmax", TW_OP_ARGMAX, TW_OP_MAX},  {"argmin", TW_OP_ARGMIN, TW_OP_MIN},
};
const TwReducers tw_reducers = {.at = ROWS, .count = G_N_ELEMENTS(ROWS)};

const TwReducer *tw_reducer_find(const char *name) {
  for (int i = 0; i < tw_reducers.count; i++)
    if (g_str_equal(ROWS[i].name, name))
      return &ROWS[i];
  return NULL;
}

const TwReducer *tw_reducer_get(TwOp op) {
  for (int i = 0; i < tw_reducers.count; i++)
    if (ROWS[i].op == op)
      return &ROWS[i];
  return NULL;
}

TwOp tw_reducer_get_order(TwOp op) {
  g_assert(tw_reducer_takes_pairs(op));
  return tw_reducer_get(op)->on_values == TW_OP_MAX ? TW_OP_GT : TW_OP_LT;
}

const TwExpr *tw_candidate(TwArena *arena, const TwExpr *value, const TwExpr *position) {
  return tw_expr_with_args(arena, &(TwExpr){.op = TW_OP_CANDIDATE, .type = TW_I64},
                           TW_EXPRS(value, position));
}

TwValue tw_candidate_get_idle_value(TwType type) {
  return tw_type_is_float(type) ? (TwValue){.f = NAN} : (TwValue){0};
}
