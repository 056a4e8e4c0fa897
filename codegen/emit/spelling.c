#include "codegen/emit/spelling.h"

#include <math.h>

TwCSuffixes tw_c_suffixes(TwType type) {
  switch (type) {
  case TW_F32: return (TwCSuffixes){"f", "ps"};
  case TW_F64: return (TwCSuffixes){"", "pd"};
  case TW_I8: return (TwCSuffixes){"", "sb"};
  case TW_I16: return (TwCSuffixes){"", "sw"};
  case TW_I32: return (TwCSuffixes){"", "sd"};
  case TW_INDEX:
  case TW_I64: return (TwCSuffixes){"", "sq"};
  case TW_BOOL:
  case TW_U8: return (TwCSuffixes){"", "ub"};
  case TW_F16:
  case TW_BF16:
  case TW_U16: return (TwCSuffixes){"", "uw"};
  case TW_U32: return (TwCSuffixes){"u", "ud"};
  case TW_U64: return (TwCSuffixes){"ull", "uq"};
  }
  g_assert_not_reached();
}

static bool has_no_digits(TwType type, TwValue value) {
  return tw_type_is(type, TW_CLASS_FLOAT) && !isfinite(value.f);
}

char *tw_c_spell_literal(TwType type, TwValue value, TwLiteralUse use) {
  int bits = 8 * tw_type_size(type);
  if (tw_type_is_half(type))
    return g_strdup_printf("0x%04x", (unsigned)tw_float_to_bits(type, value.f));
  /* C's own two are floats. */
  if (has_no_digits(type, value))
    return g_strdup_printf(type == TW_F32 ? "%s%.0s%s" : "%s(%s)%s", value.f < 0 ? "-" : "",
                           tw_types[type].c_name, isnan(value.f) ? "NAN" : "INFINITY");
  /* The digits of the lowest value, without their sign, would have a wider type, or none. */
  if (tw_type_is_signed(type) && bits >= (use == TW_LITERAL_OPERAND ? 32 : 64) &&
      value.i == tw_type_lowest(type).i)
    return g_strdup_printf("INT%d_MIN", bits);
  const char *suffix = tw_c_suffixes(type).suffix;
  if (use == TW_LITERAL_ASSIGNED && suffix[0] == 'u')
    suffix = bits == 64 ? "u" : "";
  g_autofree char *digits = tw_value_format(type, value);
  return g_strconcat(digits, suffix, NULL);
}

const char *tw_c_literal_header(TwType type, TwValue value) {
  return has_no_digits(type, value) ? "math.h" : type == TW_BOOL ? "stdbool.h" : NULL;
}

TwCOperator tw_c_operator(TwOp op) {
  const char *same = tw_op_name(op);
  switch (op) {
  case TW_OP_OR: return (TwCOperator){"||", TW_LEVEL_OR};
  case TW_OP_AND: return (TwCOperator){"&&", TW_LEVEL_AND};
  case TW_OP_BIT_OR: return (TwCOperator){same, TW_LEVEL_BIT_OR};
  case TW_OP_BIT_XOR: return (TwCOperator){same, TW_LEVEL_BIT_XOR};
  case TW_OP_BIT_AND: return (TwCOperator){same, TW_LEVEL_BIT_AND};
  case TW_OP_EQ:
  case TW_OP_NE:
  case TW_OP_LT:
  case TW_OP_LE:
  case TW_OP_GT:
  case TW_OP_GE: return (TwCOperator){same, TW_LEVEL_COMPARISON};
  case TW_OP_SHL:
  case TW_OP_SHR: return (TwCOperator){same, TW_LEVEL_SHIFT};
  case TW_OP_ADD:
  case TW_OP_SUB: return (TwCOperator){same, TW_LEVEL_SUM};
  case TW_OP_MUL:
  case TW_OP_DIV:
  case TW_OP_MOD:
  case TW_OP_QUOT:
  case TW_OP_REM: return (TwCOperator){same, TW_LEVEL_PRODUCT};
  case TW_OP_NEG:
  case TW_OP_BIT_NOT: return (TwCOperator){same, TW_LEVEL_PREFIX};
  case TW_OP_NOT: return (TwCOperator){"!", TW_LEVEL_PREFIX};
  case TW_OP_ABS: return (TwCOperator){"fabs", TW_LEVEL_ATOM};
  case TW_OP_ROUND: return (TwCOperator){"nearbyint", TW_LEVEL_ATOM};
  case TW_OP_SQRT:
  case TW_OP_EXP:
  case TW_OP_LOG:
  case TW_OP_SIN:
  case TW_OP_COS:
  case TW_OP_TANH:
  case TW_OP_ERF:
  case TW_OP_POW:
  case TW_OP_EXP2:
  case TW_OP_LOG2:
  case TW_OP_LOG1P:
  case TW_OP_EXPM1:
  case TW_OP_TAN:
  case TW_OP_ASIN:
  case TW_OP_ACOS:
  case TW_OP_ATAN:
  case TW_OP_ATAN2:
  case TW_OP_TRUNC:
  case TW_OP_FLOOR:
  case TW_OP_CEIL: return (TwCOperator){same, TW_LEVEL_ATOM};
  case TW_OP_CONST:
  case TW_OP_VAR:
  case TW_OP_LOAD:
  case TW_OP_CAST:
  case TW_OP_BITCAST:
  case TW_OP_POPCOUNT:
  case TW_OP_SELECT:
  case TW_OP_MIN:
  case TW_OP_MAX:
  case TW_OP_RAMP:
  case TW_OP_BROADCAST:
  case TW_OP_SHUFFLE:
  case TW_OP_CANDIDATE:
  case TW_OP_ARGMAX:
  case TW_OP_ARGMIN:
  case TW_OP_INSTRUCTION:
  case TW_OP_EXTERN:
  case TW_OP_ADDRESS: break; /* scalar.c and vector.c write these in other ways */
  }
  g_assert_not_reached();
}
