/* exp and tanh on vectors, within 4 ulp whether or not multiplies and adds fuse.
 *
 * Both write x as n ln 2 + r. Adding 1.5 * 2^23 (or 2^52) rounds to an integer, which is then also
 * in the low bits of the sum. ln 2 is in two parts, so that n times the first is exact. */
#include "codegen/emit/templates.h"

/* clang-format off */
#define REDUCE_F32 \
  "  $T n = (x * 1.442695f + 0x1.8p23f) - 0x1.8p23f;\n" \
  "  $T r = x - n * 0x1.62e4p-1f - n * 0x1.7f7d1cp-20f;\n"
#define REDUCE_F64 \
  "  $T n = (x * 1.4426950408889634 + 0x1.8p52) - 0x1.8p52;\n" \
  "  $T r = x - n * 0x1.62e42feep-1 - n * 0x1.a39ef35793c76p-33;\n"

#define TANH(limit, reduce) \
  "$T @($T a) {\n" \
  "  $T x = 2.0$f * @min(@splat(" limit "), @abs(a));\n" \
  reduce \
  "  $T power = @power_of_two(n);\n" \
  "  $T t = power * @expm1_near_zero(r) + (power - 1.0$f);\n" \
  "  return ($T)(($M)(t / (t + 2.0$f)) | (($M)a & INT$B_MIN));\n" \
  "}"

const TwTemplate tw_vector_math_templates[] = {
    {"power_of_two", TW_FOR_F32,
     "$T @($T n) {\n"
     "  return ($T)(($U)(n + (0x1.8p23f + 127)) << 23);\n"
     "}", NULL},
    {"power_of_two", TW_FOR_F64,
     "$T @($T n) {\n"
     "  return ($T)(($U)(n + (0x1.8p52 + 1023)) << 52);\n"
     "}", NULL},
    {"scale", TW_FOR_F32,
     "$T @($T a, $T n) {\n"
     "  /* Two factors reach the subnormal numbers and infinity. */\n"
     "  $U biased = ($U)(n + (0x1.8p23f + 254));\n"
     "  $U half = biased >> 1;\n"
     "  return a * ($T)(half << 23) * ($T)((biased - half) << 23);\n"
     "}", NULL},
    {"scale", TW_FOR_F64,
     "$T @($T a, $T n) {\n"
     "  /* Two factors reach the subnormal numbers and infinity. */\n"
     "  $U biased = ($U)(n + (0x1.8p52 + 2046));\n"
     "  $U half = biased >> 1;\n"
     "  return a * ($T)(half << 52) * ($T)((biased - half) << 52);\n"
     "}", NULL},
    {"expm1_near_zero", TW_FOR_F32,
     "$T @($T r) {\n"
     "  $T p = ((r * (1.0f / 5040) + 1.0f / 720) * r + 1.0f / 120) * r + 1.0f / 24;\n"
     "  return ((p * r + 1.0f / 6) * r + 0.5f) * (r * r) + r;\n"
     "}", NULL},
    {"expm1_near_zero", TW_FOR_F64,
     "$T @($T r) {\n"
     "  $T p = (r * (1.0 / 6227020800) + 1.0 / 479001600) * r + 1.0 / 39916800;\n"
     "  p = ((p * r + 1.0 / 3628800) * r + 1.0 / 362880) * r + 1.0 / 40320;\n"
     "  p = (((p * r + 1.0 / 5040) * r + 1.0 / 720) * r + 1.0 / 120) * r + 1.0 / 24;\n"
     "  return ((p * r + 1.0 / 6) * r + 0.5) * (r * r) + r;\n"
     "}", NULL},
    {"exp", TW_FOR_F32,
     "$T @($T x) {\n"
     "  x = @min(@splat(89.0f), @max(@splat(-104.0f), x));\n"
     REDUCE_F32
     "  $T p = (r * 0.0082903085f + 0.041897964f) * r + 0.16667637f;\n"
     "  return @scale(((p * r + 0.4999915f) * r + 0.9999997f) * r + 1.0f, n);\n"
     "}", NULL},
    {"exp", TW_FOR_F64,
     "$T @($T x) {\n"
     "  x = @min(@splat(710.0), @max(@splat(-746.0), x));\n"
     REDUCE_F64
     "  return @scale(@expm1_near_zero(r) + 1.0, n);\n"
     "}", NULL},
    {"tanh", TW_FOR_F32, TANH("10.0f", REDUCE_F32), NULL},
    {"tanh", TW_FOR_F64, TANH("20.0", REDUCE_F64), NULL},
    {0},
};
/* clang-format on */
