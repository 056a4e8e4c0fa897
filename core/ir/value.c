/* Values in memory and as text. */
#include "core/ir/type.h"

#include <math.h>
#include <string.h>

/* C's own conversion would make a signalling NaN quiet. */
static double load_f32(const float *element) {
  uint32_t bits;
  memcpy(&bits, element, sizeof bits);
  return isnan(*element) ? tw_float_from_bits(TW_F32, bits) : *element;
}

static void store_f32(float *element, double value) {
  *element = (float)value;
  if (isnan(value))
    memcpy(element, &(uint32_t){(uint32_t)tw_float_to_bits(TW_F32, value)}, sizeof *element);
}

TwValue tw_value_load(TwType type, const void *data, int64_t index) {
  switch (type) {
  case TW_F16:
  case TW_BF16: return (TwValue){.f = tw_float_from_bits(type, ((const uint16_t *)data)[index])};
  case TW_F32: return (TwValue){.f = load_f32((const float *)data + index)};
  case TW_F64: return (TwValue){.f = ((const double *)data)[index]};
  case TW_BOOL: return (TwValue){.i = ((const uint8_t *)data)[index] != 0};
  case TW_I8: return (TwValue){.i = (int64_t)((const int8_t *)data)[index]};
  case TW_I16: return (TwValue){.i = ((const int16_t *)data)[index]};
  case TW_I32: return (TwValue){.i = ((const int32_t *)data)[index]};
  case TW_U8: return (TwValue){.i = ((const uint8_t *)data)[index]};
  case TW_U16: return (TwValue){.i = ((const uint16_t *)data)[index]};
  case TW_U32: return (TwValue){.i = ((const uint32_t *)data)[index]};
  case TW_I64:
  case TW_U64:
  case TW_INDEX: return (TwValue){.i = ((const int64_t *)data)[index]};
  }
  g_assert_not_reached();
}

void tw_value_store(TwType type, void *data, int64_t index, TwValue value) {
  switch (type) {
  case TW_F16:
  case TW_BF16: ((uint16_t *)data)[index] = (uint16_t)tw_float_to_bits(type, value.f); break;
  case TW_F32: store_f32((float *)data + index, value.f); break;
  case TW_F64: ((double *)data)[index] = value.f; break;
  case TW_BOOL:
  case TW_I8:
  case TW_U8: ((uint8_t *)data)[index] = (uint8_t)value.i; break;
  case TW_I16:
  case TW_U16: ((uint16_t *)data)[index] = (uint16_t)value.i; break;
  case TW_I32:
  case TW_U32: ((uint32_t *)data)[index] = (uint32_t)value.i; break;
  case TW_I64:
  case TW_U64:
  case TW_INDEX: ((int64_t *)data)[index] = value.i; break;
  }
}

static char *format_float(TwType type, double value) {
  if (!isfinite(value))
    return g_strdup(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf");
  /* Whole numbers read better as 100.0 than as 1e+02. */
  int fewest_digits = fabs(value) >= 1 && fabs(value) < 1e9 ? (int)log10(fabs(value)) + 1 : 1;
  char text[G_ASCII_DTOSTR_BUF_SIZE];
  for (int digits = fewest_digits; digits <= 17; digits++) {
    char format[16];
    g_snprintf(format, sizeof format, "%%.%dg", digits);
    g_ascii_formatd(text, sizeof text, format, value);
    double read = g_ascii_strtod(text, NULL);
    /* A C compiler rounds the text to a narrower type at once, so both neighbours must round the
     * same way. */
    if (tw_types[type].format.precision == DBL_MANT_DIG
            ? read == value
            : tw_type_round(type, nextafter(read, INFINITY)) == value &&
                  tw_type_round(type, nextafter(read, -INFINITY)) == value)
      break;
  }
  if (strchr(text, '.'))
    return g_strdup(text);
  size_t mantissa = strcspn(text, "e");
  return g_strdup_printf("%.*s.0%s", (int)mantissa, text, text + mantissa);
}

char *tw_value_format(TwType type, TwValue value) {
  if (tw_type_is_float(type))
    return format_float(type, value.f);
  if (type == TW_BOOL)
    return g_strdup(value.i ? "true" : "false");
  if (type == TW_U64)
    return g_strdup_printf("%" G_GUINT64_FORMAT, (uint64_t)value.i);
  return g_strdup_printf("%" G_GINT64_FORMAT, value.i);
}

static bool parse_float(TwType type, const char *text, TwValue *value) {
  char *end = NULL;
  value->f = tw_float_parse(type, text, &end);
  return end != text && *end == '\0' && (!isinf(value->f) || strstr(text, "inf"));
}

bool tw_value_parse(TwType type, const char *text, TwValue *value) {
  if (type == TW_BOOL) {
    value->i = g_str_equal(text, "true");
    return value->i || g_str_equal(text, "false");
  }
  if (tw_type_is_float(type))
    return parse_float(type, text, value);
  if (type == TW_U64)
    return g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT64, (guint64 *)&value->i, NULL);
  if (type == TW_INDEX)
    return g_ascii_string_to_signed(text, 10, 0, INT64_C(1) << 48, &value->i, NULL);
  return g_ascii_string_to_signed(text, 10, tw_type_lowest(type).i, tw_type_highest(type).i,
                                  &value->i, NULL);
}
