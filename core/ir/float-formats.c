/* Any float format, worked in doubles. Its numbers are whole multiples of a unit that doubles with
 * each binade, and their bits count those units: in f16, 1.5 is 1536 units of 2^-10, and 14 binades
 * of 1024 units lie between the subnormal numbers and it, so its bits are 14 * 1024 + 1536. */
#include "core/ir/type.h"

#include <fenv.h>
#include <math.h>

typedef union {
  double number;
  uint64_t bits;
} DoubleBits;

static int count_fraction_bits(TwType type) {
  return tw_types[type].format.precision - 1;
}

static uint64_t get_sign_bit(TwType type) {
  return UINT64_C(1) << (tw_types[type].bits - 1);
}

static uint64_t get_infinity_bits(TwType type) {
  return get_sign_bit(type) - (UINT64_C(1) << count_fraction_bits(type));
}

static uint64_t get_quiet_bit(TwType type) {
  return UINT64_C(1) << (count_fraction_bits(type) - 1);
}

/* The bits of a number that is not negative, rounded to nearest even. */
static uint64_t count_units(TwType type, double size) {
  const TwFloatFormat *format = &tw_types[type].format;
  if (size >= 2 * format->greatest)
    return get_infinity_bits(type);
  int exponent = ilogb(fmax(size, format->least_normal));
  uint64_t binades = exponent - (format->min_exponent - 1);
  uint64_t bits = (binades << count_fraction_bits(type)) +
                  (uint64_t)nearbyint(ldexp(size, count_fraction_bits(type) - exponent));
  return MIN(bits, get_infinity_bits(type));
}

uint64_t tw_float_to_bits(TwType type, double value) {
  uint64_t own = (DoubleBits){.number = value}.bits;
  if (type == TW_F64)
    return own;
  uint64_t sign = own & get_sign_bit(TW_F64) ? get_sign_bit(type) : 0;
  if (!isnan(value))
    return sign | count_units(type, fabs(value));
  uint64_t payload = (own & (2 * get_quiet_bit(TW_F64) - 1)) >>
                     (count_fraction_bits(TW_F64) - count_fraction_bits(type));
  return sign | get_infinity_bits(type) | (payload ? payload : get_quiet_bit(type));
}

double tw_float_from_bits(TwType type, uint64_t bits) {
  if (type == TW_F64)
    return (DoubleBits){.bits = bits}.number;
  int fraction = count_fraction_bits(type);
  uint64_t size = bits & (get_sign_bit(type) - 1);
  DoubleBits result;
  if (size >= get_infinity_bits(type)) {
    result.bits = get_infinity_bits(TW_F64) | size << (count_fraction_bits(TW_F64) - fraction);
  } else {
    uint64_t binades = MAX(size >> fraction, 1) - 1;
    result.number =
        ldexp((double)(size - (binades << fraction)) * tw_types[type].format.least, (int)binades);
  }
  result.bits &= get_sign_bit(TW_F64) - 1;
  result.bits |= bits & get_sign_bit(type) ? get_sign_bit(TW_F64) : 0;
  return result.number;
}

double tw_half_round(TwType type, double value) {
  g_assert(tw_type_is_half(type));
  return tw_float_from_bits(type, tw_float_to_bits(type, value) |
                                      (isnan(value) ? get_quiet_bit(type) : 0));
}

double tw_float_step(TwType type, double value, double goal) {
  if (isnan(value) || isnan(goal) || value == goal)
    return nextafter(value, goal);
  if (value == 0)
    return copysign(tw_types[type].format.least, goal);
  uint64_t bits = tw_float_to_bits(type, value);
  return tw_float_from_bits(type, (goal > value) == (value > 0) ? bits + 1 : bits - 1);
}

/* Of the two doubles around the text, the odd one is no tie of a narrower type, and lies on the
 * same side of each tie as the text does. */
double tw_float_parse(TwType type, const char *text, char **end) {
  if (type == TW_F64)
    return g_ascii_strtod(text, end);
  int mode = fegetround();
  fesetround(FE_DOWNWARD);
  DoubleBits below = {.number = g_ascii_strtod(text, end)};
  fesetround(FE_UPWARD);
  DoubleBits above = {.number = g_ascii_strtod(text, end)};
  fesetround(mode);
  return tw_type_round(type, below.bits & 1 ? below.number : above.number);
}
