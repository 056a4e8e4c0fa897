/* The tangent and the inverse trigonometric functions of f32 vectors, within 4 ulp whether or not
 * multiplies and adds fuse. Each folds its argument into a short range, where the function is
 * x + x^3 p(x^2) for a polynomial p that is a minimax fit of the relative error. */
#include "codegen/emit/templates.h"

/* clang-format off */
const TwTemplate tw_vector_angle_templates[] = {
    {"flip_sign", TW_FOR_F32 | TW_MOVES_BITS,
     "$T @($T a, $T sign) {\n"
     "  return ($T)(($M)a ^ (($M)sign & INT32_MIN));\n"
     "}", NULL},
    /* x is n pi / 2 + r. With n below 2^12, the products with the first three parts of pi / 2 are
     * exact, and r is rounded once. Beyond that, the C library reduces the argument. */
    {"tan", TW_FOR_F32,
     "$T @($T a) {\n"
     "  $T size = @abs(a), x = @min(@splat(4096.0f), size);\n"
     "  $T rounded = x * 0.63661975f + 0x1.8p23f, n = rounded - 0x1.8p23f;\n"
     "  $T exact = x - n * 0x1.922p0f + n * 0x1.28p-18f, high = exact + n * 0x1.778p-25f;\n"
     "  $T r = high + (exact - high + n * 0x1.778p-25f - n * 2.563344e-12f), z = r * r;\n"
     "  $T p = ((z * 0.009411384f + 0.0030767373f) * z + 0.024456592f) * z + 0.053404003f;\n"
     "  $T t = ((p * z + 0.13338886f) * z + 0.33333153f) * (z * r) + r;\n"
     "  t = @flip_sign(@select((($M)rounded & 1) != 0, -1.0f / t, t), a);\n"
     "  if (@max_lanes(@select(size > 4096.0f, size, @splat(0.0f))) > 0.0f)\n"
     "    for (int i = 0; i < $N; i++)\n"
     "      t[i] = size[i] > 4096.0f ? tanf(a[i]) : t[i];\n"
     "  return t;\n"
     "}", "math.h"},
    /* Of x in [0, 1]: asin(x) up to 0.5, and half of acos(x) from there. */
    {"asin_folded", TW_FOR_F32,
     "$T @($T x) {\n"
     "  $T z = @select(x > 0.5f, (1.0f - x) * 0.5f, x * x), s = @select(x > 0.5f, @sqrt(z), x);\n"
     "  $T p = ((z * 0.042166386f + 0.024179474f) * z + 0.045470383f) * z + 0.074952975f;\n"
     "  return (p * z + 0.16666752f) * (z * s) + s;\n"
     "}", NULL},
    {"asin", TW_FOR_F32,
     "$T @($T a) {\n"
     "  $T x = @abs(a), t = @asin_folded(x);\n"
     "  return @flip_sign(@select(x > 0.5f, 1.5707964f - (t + t) - 4.371139e-8f, t), a);\n"
     "}", NULL},
    {"acos", TW_FOR_F32,
     "$T @($T a) {\n"
     "  $T x = @abs(a), t = @asin_folded(x);\n"
     "  $T steep = @select(a < 0.0f, 3.1415927f - (t + t), t + t);\n"
     "  return @select(x > 0.5f, steep, 1.5707964f - @flip_sign(t, a));\n"
     "}", NULL},
    /* Of x in [0, 1]. */
    {"atan_of_slope", TW_FOR_F32,
     "$T @($T x) {\n"
     "  $T z = x * x;\n"
     "  $T p = ((z * 0.0029206732f - 0.016367856f) * z + 0.04321175f) * z - 0.07552205f;\n"
     "  p = (((p * z + 0.10666001f) * z - 0.14211054f) * z + 0.19993773f) * z - 0.33333153f;\n"
     "  return p * (z * x) + x;\n"
     "}", NULL},
    {"atan", TW_FOR_F32,
     "$T @($T a) {\n"
     "  $T x = @abs(a), t = @atan_of_slope(@select(x > 1.0f, 1.0f / x, x));\n"
     "  return @flip_sign(@select(x > 1.0f, 1.5707964f - t, t), a);\n"
     "}", NULL},
    /* Two zeros have the slope 0, and two infinities the slope 1. */
    {"atan2", TW_FOR_F32,
     "$T @($T a, $T b) {\n"
     "  $T y = @abs(a), x = @abs(b);\n"
     "  $T slope = @select(y > x, x, y) / @select(y > x, y, x);\n"
     "  $T t = @atan_of_slope(@select(y == x, @select(y == 0.0f, y, @splat(1.0f)), slope));\n"
     "  t = @select(y > x, 1.5707964f - t, t);\n"
     "  return @flip_sign(@select(($M)b < 0, 3.1415927f - t, t), a);\n"
     "}", NULL},
    {0},
};
/* clang-format on */
