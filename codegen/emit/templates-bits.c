/* The helpers that work on the bits of a value. half-casts.h says how they convert half floats.
 *
 * Each rounds to nearest even by adding just under half of what it drops, and the lowest bit that
 * it keeps. A carry into the exponent is right too, up to infinity. None computes with a subnormal
 * f32, so they are exact even where the processor flushes those to zero. */
#include "codegen/emit/templates.h"

/* clang-format off */
#define IF_LITTLE_ENDIAN \
  "#if defined(__GNUC__) && defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__\n"
/* Sets the lowest bit that stays if any below it was set, and clears those. */
#define GATHER(bits, low) "((" bits " | ((" bits " & " low ") + " low ")) & ~" low ")"
/* An f64 keeps 13 bits: two more than f16 has, and few enough that f32 holds them wherever a bf16
 * is not 0. An integer that needs its top quarter loses its bottom one. */
#define F64_EXCESS "0xffffffffffull"
#define IS_LARGE "(((a >> 3 * $B / 4) + 1) >> 1 != 0)"

const TwTemplate tw_scalar_bits_templates[] = {
    {"bitcast", TW_FOR_ALL | TW_MOVES_BITS,
     "$T @($F a) {\n"
     "  union { $F from; $T to; } x = {a};\n"
     "  return x.to;\n"
     "}", NULL},
    {"convert", TW_FOR_F32,
     "$T @($F a) {\n"
     "  uint32_t size = a & 0x7fffu, bias = size < 0x7c00 ? 112 : 224;\n"
     "  union { uint32_t bits; float number; } x = {(size << 13) + (bias << 23)};\n"
     "  if (size < 0x400)\n"
     "    x.number = (float)(int)size * 0x1p-24f;\n"
     "  x.bits |= (uint32_t)(a & 0x8000u) << 16;\n"
     "  return x.number;\n"
     "}", NULL},
    {"convert", TW_FOR_HALVES | TW_MOVES_BITS,
     "$T @($F a) {\n"
     "  union { float number; uint32_t bits; } x = {a};\n"
     "  uint32_t size = x.bits & 0x7fffffff, sign = x.bits >> 16 & 0x8000, dropped = 13;\n"
     "  if (size >= 0x47800000)\n"
     "    return ($T)(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));\n"
     "  if (size < 0x38800000) {\n"
     "    dropped = size < 0x33000000 ? 25 : 126 - (size >> 23);\n"
     "    size = (size & 0x7fffff) | 0x800000;\n"
     "  } else {\n"
     "    size -= 0x38000000;\n"
     "  }\n"
     "  size += ((uint32_t)1 << (dropped - 1)) - 1 + (size >> dropped & 1);\n"
     "  return ($T)(sign | size >> dropped);\n"
     "}", NULL},
    {"round_to_bf16", TW_FOR_SIGNED,
     "$T @($T a) {\n"
     "  $U bits = ($U)a, is_nan = (bits & 0x7fffffff) > 0x7f800000;\n"
     "  return ($T)(is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16;\n"
     "}", NULL},
    {"round_to_odd", TW_FOR_F64 | TW_MOVES_BITS,
     "$T @($T a) {\n"
     "  union { $T number; $U bits; } x = {a};\n"
     "  x.bits = " GATHER("x.bits", F64_EXCESS) ";\n"
     "  return x.number;\n"
     "}", NULL},
    {"round_to_odd", TW_FOR_INTEGERS,
     "$T @($T a) {\n"
     "  $U low = " IS_LARGE " ? UINT$B_MAX >> 3 * $B / 4 : 0;\n"
     "  return ($T)" GATHER("($U)a", "low") ";\n"
     "}", NULL},
    /* Compilers know this form, and use the processor's instruction if it has one. */
    {"popcount", TW_FOR_INTEGERS,
     "$T @($T a) {\n"
     "  uint64_t x = ($U)a;\n"
     "  x -= x >> 1 & 0x5555555555555555u;\n"
     "  x = (x & 0x3333333333333333u) + (x >> 2 & 0x3333333333333333u);\n"
     "  return ($T)(((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);\n"
     "}", NULL},
    {"join_bytes", TW_FOR_INTEGERS,
     "$T @(const void *bytes) {\n"
     "  $U r = 0;\n"
     IF_LITTLE_ENDIAN
     "  __builtin_memcpy(&r, bytes, sizeof r);\n"
     "#else\n"
     "  for (int i = $B / 8 - 1; i >= 0; i--)\n"
     "    r = ($U)(r << 8 | ((const unsigned char *)bytes)[i]);\n"
     "#endif\n"
     "  return ($T)r;\n"
     "}", NULL},
    {0},
};

const TwTemplate tw_vector_bits_templates[] = {
    {"convert", TW_FOR_F32,
     "$T @($F a) {\n"
     "  $U bits = __builtin_convertvector(a, $U);\n"
     "  $M size = ($M)bits & 0x7fff, is_tiny = size < 0x400;\n"
     "  $M plain = (size << 13) + 0x38000000 + ((size >= 0x7c00) & 0x38000000);\n"
     "  $M tiny = ($M)(__builtin_convertvector(size, $T) * 0x1p-24f);\n"
     "  return ($T)(($U)((is_tiny & tiny) | (~is_tiny & plain)) | (bits & 0x8000) << 16);\n"
     "}", NULL},
    /* The ulp of 0.5 is the least f16, so adding it rounds to a subnormal one. */
    {"convert", TW_FOR_HALVES,
     "$T @($F a) {\n"
     "  $G size = ($G)a & INT32_MAX, is_tiny = size < 0x38800000, is_huge = size >= 0x47800000;\n"
     "  $G tiny = ($G)(($F)(size & is_tiny) + 0.5f) - 0x3f000000;\n"
     "  $G plain = (size - 0x37fff001 + (size >> 13 & 1)) >> 13;\n"
     "  $G huge = is_huge & (0x7c00 | ((size > 0x7f800000) & 0x200));\n"
     "  $G sign = ($G)a >> 16 & 0x8000;\n"
     "  return __builtin_convertvector(sign | tiny | huge | (plain & ~(is_tiny | is_huge)), $T);\n"
     "}", NULL},
    {"round_to_bf16", TW_FOR_SIGNED,
     "$T @($T a) {\n"
     "  $U is_nan = ($U)((a & INT32_MAX) > 0x7f800000), bits = ($U)a | (is_nan & 0x400000);\n"
     "  return ($T)(bits + ((0x7fff + (bits >> 16 & 1)) & ~is_nan)) >> 16;\n"
     "}", NULL},
    {"round_to_odd", TW_FOR_F64 | TW_MOVES_BITS,
     "$T @($T a) {\n"
     "  return ($T)" GATHER("($U)a", F64_EXCESS) ";\n"
     "}", NULL},
    {"round_to_odd", TW_FOR_INTEGERS,
     "$T @($T a) {\n"
     "  $U low = ($U)" IS_LARGE " >> 3 * $B / 4;\n"
     "  return ($T)" GATHER("($U)a", "low") ";\n"
     "}", NULL},
    /* The counts of pairs of bits, of nibbles and of bytes, which a product then adds up. */
    {"popcount", TW_FOR_INTEGERS,
     "$T @($T a) {\n"
     "  $U x = ($U)a - (($U)a >> 1 & UINT$B_MAX / 3);\n"
     "  x = (x & UINT$B_MAX / 5) + (x >> 2 & UINT$B_MAX / 5);\n"
     "  x = (x + (x >> 4)) & UINT$B_MAX / 17;\n"
     "  return ($T)(x * (UINT$B_MAX / 255) >> ($B - 8));\n"
     "}", NULL},
    {"join_bytes", TW_FOR_INTEGERS,
     "$T @($F a) {\n"
     IF_LITTLE_ENDIAN
     "  return ($T)a;\n"
     "#else\n"
     "  $U r = {0};\n"
     "  for (int i = (int)sizeof a - 1; i >= 0; i--)\n"
     "    r[i * 8 / $B] = (uint$B_t)(r[i * 8 / $B] << 8 | (uint8_t)a[i]);\n"
     "  return ($T)r;\n"
     "#endif\n"
     "}", NULL},
    {0},
};
/* clang-format on */
