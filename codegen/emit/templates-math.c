/* Math functions on vectors, within 4 ulp whether or not multiplies and adds fuse.
 *
 * exp and tanh write x as n ln 2 + r. Adding 1.5 * 2^23 (or 2^52) rounds to an integer, which is
 * then also in the low bits of the sum. Twice the exponent's bias is added with it, so that those
 * bits are the exponents of two factors of 2^n. ln 2 is in two parts, so that n times the first is
 * exact.
 */
#include "codegen/emit/templates.h"

/* clang-format off */
#define ROUNDER "(0x1.8p$P$f + $J)"
#define REDUCE(log2_e, ln2_high, ln2_low) \
  "  $T rounded = x * @constant(" log2_e ") + @constant" ROUNDER ";\n" \
  "  $T n = rounded - @constant" ROUNDER ";\n" \
  "  $T r = x - n * @constant(" ln2_high ") - n * @constant(" ln2_low ");\n"
#define REDUCE_F32 REDUCE("1.442695f", "0x1.62e4p-1f", "0x1.7f7d1cp-20f")
#define REDUCE_F64 REDUCE("1.4426950408889634", "0x1.62e42feep-1", "0x1.a39ef35793c76p-33")

#define TANH(limit, reduce) \
  "$T @($T a) {\n" \
  "  $T x = 2.0$f * @min(@splat(" limit "), @abs(a));\n" \
  reduce \
  "  $T power = @power_of_two(rounded);\n" \
  "  $T t = power * @expm1_near_zero(r) + (power - 1.0$f);\n" \
  "  return ($T)(($M)(t / (t + 2.0$f)) | (($M)a & INT$B_MIN));\n" \
  "}"

#define EXP2(least, most) \
  "$T @($T x) {\n" \
  "  x = @min(@constant(" most "), @max(@constant(" least "), x));\n" \
  "  $T rounded = x + @constant" ROUNDER ";\n" \
  "  $T r = (x - (rounded - @constant" ROUNDER ")) * @constant(0.6931471805599453$f);\n" \
  "  return @times_power(@expm1_near_zero(r) + 1.0$f, rounded);\n" \
  "}"

/* Half the result is computed, since 2^n itself may overflow where the result does not. */
#define EXPM1(least, most, reduce) \
  "$T @($T a) {\n" \
  "  $T x = @min(@constant(" most "), @max(@constant(" least "), a));\n" \
  reduce \
  "  $T power = @power_of_two(rounded - 1.0$f);\n" \
  "  $T half = power * @expm1_near_zero(r) + (power - 0.5$f);\n" \
  "  return @select(@abs(x) < 0x1p-60$f, x, half + half);\n" \
  "}"

/* x is 2^n (1 + f) with 1 + f within a factor of sqrt(2) of 1, whose logarithm is 2 atanh(s). */
#define LOG(root_of_half, least_normal, series, result) \
  "$T @($T x) {\n" \
  "  $M is_tiny = x < " least_normal ";\n" \
  "  $U word = ($U)@select(is_tiny, x * 0x1p64$f, x);\n" \
  "  $U one = ($U)@splat(1.0$f);\n" \
  "  $U biased = (word - " root_of_half " + one) >> $P;\n" \
  "  $T f = ($T)(word - (biased << $P) + one) - 1.0$f;\n" \
  "  $U unscaled = ($U)@splat(0x1.8p$P$f) + biased - (($U)is_tiny & 64);\n" \
  "  $T n = ($T)unscaled - (0x1.8p$P$f + $I);\n" \
  "  $T s = f / (2.0$f + f);\n" \
  "  $T z = s * s;\n" \
  series \
  "  $T y = " result ";\n" \
  "  y = @select(x < ($E)INFINITY, y, x);\n" \
  "  y = @select(x == 0.0$f, @splat(-INFINITY), y);\n" \
  "  return @select(x < 0.0$f, @splat(NAN), y);\n" \
  "}"
#define LOG_F32(result) \
  LOG("0x3f3504f3u", "0x1p-126f", \
      "  $T p = ((z * (2.0f / 9) + 2.0f / 7) * z + 2.0f / 5) * z + 2.0f / 3;\n", result)
#define LOG_F64(result) \
  LOG("0x3fe6a09e667f3bcdull", "0x1p-1022", \
      "  $T p = (((z * (2.0 / 21) + 2.0 / 19) * z + 2.0 / 17) * z + 2.0 / 15) * z + 2.0 / 13;\n" \
      "  p = ((((p * z + 2.0 / 11) * z + 2.0 / 9) * z + 2.0 / 7) * z + 2.0 / 5) * z + 2.0 / 3;\n", \
      result)
#define NATURAL(ln2_high, ln2_low) "n * " ln2_high " + (f - (s * (f - p * z) - n * " ln2_low "))"
#define BINARY "(f - s * (f - p * z)) * 1.4426950408889634$f + n"

const TwTemplate tw_vector_math_templates[] = {
    {"power_of_two", TW_FOR_FLOATS,
     "$T @($T rounded) {\n"
     "  return ($T)((($U)rounded - $I) << $P);\n"
     "}", NULL},
    {"constant", TW_FOR_FLOATS | TW_MOVES_BITS | TW_ON_AVX2,
     "$T @($E x) {\n"
     "  $T a = @splat(x);\n"
     "#if !defined(TW_PORTABLE) && defined(__clang__)\n"
     "  __asm__(\"\" : \"+$r\"(a)); /* or clang would broadcast it again in each iteration */\n"
     "#endif\n"
     "  return a;\n"
     "}", NULL},
    {"constant", TW_FOR_FLOATS | TW_MOVES_BITS,
     "$T @($E x) {\n"
     "  return @splat(x);\n"
     "}", NULL},
    {"add_product", TW_FOR_FLOATS | TW_ON_AVX2,
     "$T @($T sum, $T a, $T b) {\n"
     "#if defined(TW_PORTABLE) || defined(__clang__)\n"
     "  sum += a * b;\n"
     "#else\n"
     "  __asm__(\"vfmadd231$S {%2, %1, %0|%0, %1, %2}\" : \"+$r\"(sum) : \"$r\"(a), \"$rm\"(b));\n"
     "#endif\n"
     "  return sum;\n"
     "}", NULL},
    {"times_power", TW_FOR_FLOATS | TW_ON_AVX512,
     "$T @($T a, $T rounded) {\n"
     "  return @scale(a, rounded - @constant" ROUNDER ");\n"
     "}", NULL},
    {"times_power", TW_FOR_FLOATS,
     "$T @($T a, $T rounded) {\n"
     "  /* Two factors reach the subnormal numbers and infinity. */\n"
     "  $U half = ($U)rounded >> 1;\n"
     "  return a * ($T)(half << $P) * ($T)((($U)rounded - half) << $P);\n"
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
     "  x = @min(@constant(89.0f), @max(@constant(-104.0f), x));\n"
     REDUCE_F32
     "  $T p = r * @constant(0.0082903085f) + @constant(0.041897964f);\n"
     "  p = (p * r + @constant(0.16667637f)) * r + @constant(0.4999915f);\n"
     "  p = (p * r + @constant(0.9999997f)) * r + @constant(1.0f);\n"
     "  return @times_power(p, rounded);\n"
     "}", NULL},
    {"exp", TW_FOR_F64,
     "$T @($T x) {\n"
     "  x = @min(@splat(710.0), @max(@splat(-746.0), x));\n"
     REDUCE_F64
     "  return @times_power(@expm1_near_zero(r) + 1.0, rounded);\n"
     "}", NULL},
    {"exp2", TW_FOR_F32, EXP2("-151.0f", "129.0f"), NULL},
    {"exp2", TW_FOR_F64, EXP2("-1076.0", "1025.0"), NULL},
    {"expm1", TW_FOR_F32, EXPM1("-20.0f", "89.0f", REDUCE_F32), NULL},
    {"expm1", TW_FOR_F64, EXPM1("-40.0", "710.0", REDUCE_F64), NULL},
    {"log", TW_FOR_F32, LOG_F32(NATURAL("0x1.62e4p-1f", "0x1.7f7d1cp-20f")), "math.h"},
    {"log", TW_FOR_F64, LOG_F64(NATURAL("0x1.62e42feep-1", "0x1.a39ef35793c76p-33")), "math.h"},
    {"log2", TW_FOR_F32, LOG_F32(BINARY), "math.h"},
    {"log2", TW_FOR_F64, LOG_F64(BINARY), "math.h"},
    /* What the sum loses, times the slope of the logarithm, is added back. */
    {"log1p", TW_FOR_FLOATS,
     "$T @($T x) {\n"
     "  x = @max(@splat(-2.0$f), x); /* so that no product fuses with the sum */\n"
     "  $T u = x + 1.0$f;\n"
     "  $T lost = ($T)(($M)((x - (u - 1.0$f)) / u) & (u > 0.0$f) & (u < ($E)INFINITY));\n"
     "  return @select(u == 1.0$f, x, @log(u) + lost);\n"
     "}", "math.h"},
    /* Minimax fits: of erf(x) / x - 1 below 1, and of log(erfc(x)) from there to 4. */
    {"erf", TW_FOR_F32,
     "$T @($T a) {\n"
     "  $T x = @min(@splat(4.0f), @abs(a));\n"
     "  $T z = x * x;\n"
     "  $T p = ((z * 7.853774e-05f - 0.0008010169f) * z + 0.005188325f) * z - 0.026853811f;\n"
     "  p = ((p * z + 0.112835854f) * z - 0.37612626f) * z + 0.12837917f;\n"
     "  $T t = x - 1.0f;\n"
     "  $T q = ((t * 0.00018557653f - 0.0018261739f) * t + 0.009890908f) * t - 0.0415007f;\n"
     "  q = ((q * t - 0.8431183f) * t - 2.6389668f) * t - 1.8496056f;\n"
     "  $T size = @select(x < 1.0f, p * x + x, 1.0f - @exp(q));\n"
     "  return ($T)(($M)size | (($M)a & INT32_MIN));\n"
     "}", NULL},
    {"tanh", TW_FOR_F32, TANH("10.0f", REDUCE_F32), NULL},
    {"tanh", TW_FOR_F64, TANH("20.0", REDUCE_F64), NULL},
    {0},
};
/* clang-format on */
