/* What each TW_OP_INSTRUCTION means, in C that any processor runs. machine-code.c has those that a
 * processor does itself. */
#include "codegen/emit/templates.h"

/* clang-format off */
#define BINARY(body) "$T @($T a, $T b) {\n" body "}"
#define BY_LANE(parameters, lane) \
  "$T @(" parameters ") {\n" \
  "  $T r = {0};\n" \
  "  for (int i = 0; i < $N; i++)\n" \
  "    r[i] = ($E)(" lane ");\n" \
  "  return r;\n" \
  "}"
#define WIDE(x) "($U)__builtin_convertvector(" x ", $T)"
/* The sum has overflowed where `signs` is negative, and then towards the sign of `a`. */
#define SIGNED_SATURATION(operator, signs) BINARY( \
  "  $T r = ($T)(($U)a " operator " ($U)b);\n" \
  "  $T over = ($T)((" signs ") < 0);\n" \
  "  return (r & ~over) | (over & (($T)(a < 0) ^ $h));\n")
/* The products of the even lanes and of the odd, each in the place of two. */
#define PRODUCTS \
  "  $Q even = ($Q)@>multiply_low_halves(($D)a, ($D)b);\n" \
  "  $Q odd = ($Q)@>multiply_low_halves(($D)(($Q)a >> $B), ($D)(($Q)b >> $B));\n"
#define ROUND_PRODUCT \
  PRODUCTS \
  "  even = (even + (1 << ($B - 2))) << 1;\n" \
  "  odd = (odd + (1 << ($B - 2))) << 1;\n" \
  "  a = ($T)(even >> $B | odd >> $B << $B);\n"
/* Of the rounded products, only that which has wrapped is the lowest value. */
#define UNWRAP "  return a ^ ($T)(a == $l);\n"
#define ACROSS_LANES(name, use, step) {name, use, "$E @($T a) {\n  a = " step ";\n  return $y;\n}", NULL}

const TwTemplate tw_integer_templates[] = {
    {"widen", TW_FOR_INTEGERS, "$T @($F a) {\n  return __builtin_convertvector(a, $T);\n}", NULL},
    {"truncate", TW_FOR_INTEGERS, "$T @($F a) {\n  return __builtin_convertvector(a, $T);\n}", NULL},
    {"narrow_saturated", TW_FOR_INTEGERS,
     "$T @($F a) {\n"
     "  $F low = ($F)(($F){0} + $L > a), high = ($F)(a > $H);\n"
     "  return __builtin_convertvector((a & ~(low | high)) | (low & $L) | (high & $H), $T);\n"
     "}", NULL},

    {"add_saturated", TW_FOR_UNSIGNED, BINARY("  return (a + b) | ($T)(a + b < a);\n"), NULL},
    {"add_saturated", TW_FOR_SIGNED, SIGNED_SATURATION("+", "(a ^ r) & (b ^ r)"), NULL},
    {"subtract_saturated", TW_FOR_UNSIGNED, BINARY("  return (a - b) & ($T)(a > b);\n"), NULL},
    {"subtract_saturated", TW_FOR_SIGNED, SIGNED_SATURATION("-", "(a ^ r) & (a ^ b)"), NULL},
    {"average", TW_FOR_INTEGERS, BINARY("  return (a & b) + ((a ^ b) >> 1);\n"), NULL},
    {"average_up", TW_FOR_INTEGERS, BINARY("  return (a | b) - ((a ^ b) >> 1);\n"), NULL},
    {"distance", TW_FOR_UNSIGNED,
     "$T @($F a, $F b) {\n"
     "  return ($T)@<max(a, b) - ($T)@<min(a, b);\n"
     "}", NULL},

    {"multiply", TW_FOR_INTEGERS, BINARY("  return ($T)(($U)a * ($U)b);\n"), NULL},
    {"multiply_low_halves", TW_FOR_INTEGERS, BINARY(
     "  a = ($T)(($U)a << $B / 2) >> $B / 2;\n"
     "  b = ($T)(($U)b << $B / 2) >> $B / 2;\n"
     "  return a * b;\n"), NULL},
    {"multiply_high", TW_FOR_INTEGERS,
     BINARY(PRODUCTS "  return ($T)(even >> $B | odd >> $B << $B);\n"), NULL},
    {"multiply_rounded", TW_FOR_SIGNED, BINARY(ROUND_PRODUCT "  return a;\n"), NULL},
    {"multiply_rounded_wrapped", TW_FOR_SIGNED | TW_ON_NEON, BINARY(
     "  return @multiply_rounded_saturated(a, b) ^ ($T)(@max(a, b) == $l);\n"), NULL},
    {"multiply_rounded_wrapped", TW_FOR_SIGNED, BINARY(ROUND_PRODUCT "  return a;\n"), NULL},
    {"multiply_rounded_saturated", TW_FOR_SIGNED | TW_ON_NEON, BINARY(ROUND_PRODUCT UNWRAP), NULL},
    {"multiply_rounded_saturated", TW_FOR_SIGNED, BINARY(
     "  a = @multiply_rounded_wrapped(a, b);\n" UNWRAP), NULL},

    {"dot_pairs", TW_FOR_SIGNED,
     BY_LANE("$F a, $K b", "(int64_t)a[2 * i] * b[2 * i] + a[2 * i + 1] * b[2 * i + 1]"), NULL},
    {"sum_distances", TW_FOR_UNSIGNED,
     "$T @($F a, $F b) {\n"
     "  $T r = {0};\n"
     "  for (int i = 0; i < 8 * $N; i++)\n"
     "    r[i / 8] += ($E)(a[i] < b[i] ? b[i] - a[i] : a[i] - b[i]);\n"
     "  return r;\n"
     "}", NULL},
    {"multiply_wide", TW_FOR_INTEGERS,
     "$T @($F a, $F b) {\n  return ($T)(" WIDE("a") " * " WIDE("b") ");\n}", NULL},
    {"add_product", TW_FOR_INTEGERS,
     "$T @($F a, $F b, $T c) {\n  return ($T)(($U)c + " WIDE("a") " * " WIDE("b") ");\n}", NULL},
    {"subtract_product", TW_FOR_INTEGERS,
     "$T @($F a, $F b, $T c) {\n  return ($T)(($U)c - " WIDE("a") " * " WIDE("b") ");\n}", NULL},
    {"add_wide", TW_FOR_INTEGERS,
     "$T @($F a, $T b) {\n  return ($T)(($U)b + " WIDE("a") ");\n}", NULL},
    {"subtract_wide", TW_FOR_INTEGERS,
     "$T @($F a, $T b) {\n  return ($T)(($U)b - " WIDE("a") ");\n}", NULL},
    {"sum_pairs", TW_FOR_INTEGERS, BY_LANE("$F a", "($E)a[2 * i] + a[2 * i + 1]"), NULL},
    {"add_pairs", TW_FOR_INTEGERS,
     BY_LANE("$F a, $T b", "(uint64_t)b[i] + (uint64_t)a[2 * i] + (uint64_t)a[2 * i + 1]"), NULL},

    {"interleave", TW_FOR_INTEGERS, BY_LANE("$F a, $F b", "i % 2 ? b[i / 2] : a[i / 2]"), NULL},
    {"repeat", TW_FOR_INTEGERS, "$T @($F a) {\n  return ($T)(($v){0} + ($w)a);\n}", NULL},

    ACROSS_LANES("sum_lanes", TW_FOR_FLOATS, "a + $Y"),
    ACROSS_LANES("sum_lanes", TW_FOR_INTEGERS, "($T)(($U)a + ($U)$Y)"),
    ACROSS_LANES("multiply_lanes", TW_FOR_FLOATS, "a * $Y"),
    ACROSS_LANES("multiply_lanes", TW_FOR_INTEGERS, "($T)(($U)a * ($U)$Y)"),
    ACROSS_LANES("min_lanes", TW_FOR_ALL, "@min(a, $Y)"),
    ACROSS_LANES("max_lanes", TW_FOR_ALL, "@max(a, $Y)"),
    {0},
};
/* clang-format on */
