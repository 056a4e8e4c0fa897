/* Pieces of C expressions, which know when they need parentheses. */
#pragma once

#include "codegen/emit/unit.h"

typedef struct {
  const char *text;
  TwLevel level;    /* of its outermost operator */
  bool is_int;      /* made of literals, so its C type may be narrower than its own */
  bool is_unsigned; /* its C type is, and arithmetic on it wraps */
} TwFragment;

#define tw_c_atom(unit, ...)                                                                       \
  ((TwFragment){.text = tw_arena_printf((unit)->arena, __VA_ARGS__), .level = TW_LEVEL_ATOM})
TwFragment tw_c_literal(TwUnit *unit, TwType type, TwValue value);
TwFragment tw_c_prefix(TwUnit *unit, const char *symbol, TwFragment a);
TwFragment tw_c_cast(TwUnit *unit, const char *type, TwFragment a);
/* C's own operator for `op`, whatever that means in C. */
TwFragment tw_c_infix(TwUnit *unit, TwOp op, TwFragment a, TwFragment b);
TwFragment tw_c_choice(TwUnit *unit, TwFragment test, TwFragment yes, TwFragment no);
