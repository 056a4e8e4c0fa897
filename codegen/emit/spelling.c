#include "codegen/emit/spelling.h"

#include <math.h>

const char *tw_c_type_name(TwType type) {
  static const char *const names[] = {
      [TW_BOOL] = "bool",    [TW_F32] = "float",    [TW_F64] = "double",   [TW_I8] = "int8_t",
      [TW_I16] = "int16_t",  [TW_I32] = "int32_t",  [TW_I64] = "int64_t",  [TW_U8] = "uint8_t",
      [TW_U16] = "uint16_t", [TW_U32] = "uint32_t", [TW_U64] = "uint64_t", [TW_INDEX] = "int64_t",
  };
  return names[type];
}

TwType tw_integer_type(int bytes, bool is_signed) {
  return (TwType)((is_signed ? TW_I8 : TW_U8) + g_bit_nth_lsf(bytes, -1));
}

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
  case TW_U16: return (TwCSuffixes){"", "uw"};
  case TW_U32: return (TwCSuffixes){"u", "ud"};
  case TW_U64: return (TwCSuffixes){"ull", "uq"};
  }
  g_assert_not_reached();
}

static bool has_no_digits(TwType type, TwValue value) {
  return tw_type_is_float(type) && !isfinite(value.f);
}

char *tw_c_spell_literal(TwType type, TwValue value, TwLiteralUse use) {
  int bits = 8 * tw_type_size(type);
  if (has_no_digits(type, value))
    return g_strconcat(value.f < 0 ? "-" : "", bits > 32 ? "(double)" : "",
                       isnan(value.f) ? "NAN" : "INFINITY", NULL);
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
