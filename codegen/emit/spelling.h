/* How C spells each type, value and operation. One that is missing here fails to compile. */
#pragma once

#include "core/ir/expr.h"

/* How tightly C binds an operator, from the loosest. */
typedef enum {
  TW_LEVEL_CHOICE,
  TW_LEVEL_OR,
  TW_LEVEL_AND,
  TW_LEVEL_BIT_OR,
  TW_LEVEL_BIT_XOR,
  TW_LEVEL_BIT_AND,
  TW_LEVEL_COMPARISON,
  TW_LEVEL_SHIFT,
  TW_LEVEL_SUM,
  TW_LEVEL_PRODUCT,
  TW_LEVEL_PREFIX,
  TW_LEVEL_ATOM,
} TwLevel;

typedef struct {
  const char *suffix; /* of a literal; of a float, also that of the functions of <math.h> */
  const char *x86;    /* of a vector instruction: "ps", "uw" */
} TwCSuffixes;

TwCSuffixes tw_c_suffixes(TwType type);

typedef enum {
  TW_LITERAL_OPERAND,  /* arithmetic on it must be in its own type */
  TW_LITERAL_ASSIGNED, /* an argument or an initializer, which C converts */
} TwLiteralUse;

char *tw_c_spell_literal(TwType type, TwValue value, TwLiteralUse use);
/* What it needs beyond <stdint.h>, or NULL. */
const char *tw_c_literal_header(TwType type, TwValue value);

/* An operator, or at TW_LEVEL_ATOM the function of <math.h> for doubles. */
typedef struct {
  const char *text;
  TwLevel level;
} TwCOperator;

TwCOperator tw_c_operator(TwOp op);
