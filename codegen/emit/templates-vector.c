/* C has no operator for some x86 instructions, gcc and clang name their builtins differently, and
 * <immintrin.h> takes longer to compile than most kernels. So those are written as assembly. */
#include "codegen/emit/templates.h"

/* clang-format off */
#define EACH_LANE(result) \
  "  for (int i = 0; i < $N; i++)\n" \
  "    a[i] = " result ";\n"
#define UNARY(body) "$T @($T a) {\n" body "  return a;\n}"
#define BINARY(body) "$T @($T a, $T b) {\n" body "  return a;\n}"
/* The operands are in both orders, since -masm=intel reverses them. */
#define X86(instruction, att, intel, inputs, result) \
  "#ifdef TW_PORTABLE\n" \
  EACH_LANE(result) \
  "#else\n" \
  "  __asm__(\"" instruction " {" att "|" intel "}\" : \"=$r\"(a) : " inputs ");\n" \
  "#endif\n"
#define X86_UNARY(instruction, result) \
  UNARY(X86(instruction, "%1, %0", "%0, %1", "\"$r\"(a)", result))
#define X86_ROUND(instruction, mode, result) \
  UNARY(X86(instruction, "$$" mode ", %1, %0", "%0, %1, " mode, "\"$r\"(a)", result))
#define X86_BINARY(instruction, result) \
  BINARY(X86(instruction, "%2, %1, %0", "%0, %1, %2", "\"$r\"(a), \"$r\"(b)", result))

#define EXTREME(name, order) \
  {name, TW_FOR_FLOATS | TW_ON_AVX2, \
   X86_BINARY("v" name "$S", "a[i] " order " b[i] ? a[i] : b[i]"), NULL}, \
  {name, TW_FOR_INTEGERS, \
   "$T @($T a, $T b) {\n" \
   "  return b ^ ((a ^ b) & ($T)(a " order " b));\n" \
   "}", NULL}, \
  {name, TW_FOR_ALL, \
   "$T @($T a, $T b) {\n" \
   "  return @select(a " order " b, a, b);\n" \
   "}", NULL}

#define ROUNDING(name, function, mode) \
  {name, TW_FOR_FLOATS | TW_ON_AVX512, \
   X86_ROUND("vrndscale$S", mode, function "$f(a[i])"), "math.h"}, \
  {name, TW_FOR_FLOATS | TW_ON_AVX2, \
   X86_ROUND("vround$S", mode, function "$f(a[i])"), "math.h"}, \
  {name, TW_FOR_FLOATS, UNARY(EACH_LANE(function "$f(a[i])")), "math.h"}

#define FROM_LIBRARY(name) {name, TW_FOR_FLOATS, UNARY(EACH_LANE(name "$f(a[i])")), "math.h"}
#define F64_FROM_LIBRARY(name) {name, TW_FOR_F64, UNARY(EACH_LANE(name "(a[i])")), "math.h"}

const TwTemplate tw_vector_templates[] = {
    {"splat", TW_FOR_ALL | TW_MOVES_BITS,
     "$T @($E x) {\n"
     "  return ($T){$X};\n"
     "}", NULL},
    {"hold", TW_FOR_ALL | TW_MOVES_BITS | TW_ON_AVX2,
     "$T @($T a) {\n"
     "#if !defined(TW_PORTABLE) && !defined(__clang__)\n"
     "  __asm__(\"\" : \"+v\"(a)); /* or gcc would load it again for each use */\n"
     "#endif\n"
     "  return a;\n"
     "}", NULL},
    {"select", TW_FOR_ALL | TW_MOVES_BITS,
     "$T @($M test, $T yes, $T no) {\n"
     "  return ($T)((test & ($M)yes) | (~test & ($M)no));\n"
     "}", NULL},
    EXTREME("min", "<"),
    EXTREME("max", ">"),
    {"abs", TW_FOR_FLOATS | TW_MOVES_BITS,
     "$T @($T a) {\n"
     "  return ($T)(($M)a & INT$B_MAX);\n"
     "}", NULL},
    {"abs", TW_FOR_SIGNED,
     "$T @($T a) {\n"
     "  $U sign = ($U)(a < 0);\n"
     "  return ($T)((($U)a ^ sign) - sign);\n"
     "}", NULL},
    {"div", TW_FOR_INTEGERS, BINARY(EACH_LANE("@.div(a[i], b[i])")), NULL},
    {"mod", TW_FOR_INTEGERS, BINARY(EACH_LANE("@.mod(a[i], b[i])")), NULL},
    {"div_positive", TW_FOR_SIGNED,
     "$T @($T a, $E b) {\n"
     "  $U sign = ($U)(a < 0);\n"
     "  return ($T)((($U)a ^ sign) / ($U)@splat(b) ^ sign);\n"
     "}", NULL},
    {"mod_positive", TW_FOR_SIGNED,
     "$T @($T a, $E b) {\n"
     "  return ($T)(($U)a - ($U)@div_positive(a, b) * ($U)@splat(b));\n"
     "}", NULL},
    {"saturate", TW_FOR_INTEGERS,
     "$T @($F x) {\n"
     "  $F inside = @<max(($F)(($G)x & (x < $H)), @<splat($L));\n"
     "  $W high = __builtin_convertvector(x >= $H, $W) & $h;\n"
     "  return __builtin_convertvector(__builtin_convertvector(inside, $W) | high, $T);\n"
     "}", NULL},
    {"sqrt", TW_FOR_FLOATS | TW_ON_AVX2, X86_UNARY("vsqrt$S", "sqrt$f(a[i])"), "math.h"},
    ROUNDING("round", "nearbyint", "8"),
    ROUNDING("floor", "floor", "9"),
    ROUNDING("ceil", "ceil", "10"),
    ROUNDING("trunc", "trunc", "11"),
    {"scale", TW_FOR_FLOATS | TW_ON_AVX512,
     X86_BINARY("vscalef$S", "isnan(b[i]) ? b[i] : ldexp$f(a[i], (int)b[i])"), "math.h"},
    FROM_LIBRARY("sqrt"),
    FROM_LIBRARY("sin"),
    FROM_LIBRARY("cos"),
    F64_FROM_LIBRARY("erf"),
    F64_FROM_LIBRARY("tan"),
    F64_FROM_LIBRARY("asin"),
    F64_FROM_LIBRARY("acos"),
    F64_FROM_LIBRARY("atan"),
    {"atan2", TW_FOR_F64, BINARY(EACH_LANE("atan2(a[i], b[i])")), "math.h"},
    {"pow", TW_FOR_FLOATS, BINARY(EACH_LANE("pow$f(a[i], b[i])")), "math.h"},
    {0},
};
/* clang-format on */
