/* Scalar types and their values. */
#pragma once

#include "core/base/arena.h"

#include <float.h>

/* Bits, so that a set of classes says what an operation takes. A type that is only stored gets a
 * class of its own, which no set but the last then holds. */
typedef enum {
  TW_CLASS_BOOL = 1 << 0,
  TW_CLASS_SIGNED = 1 << 1,
  TW_CLASS_UNSIGNED = 1 << 2,
  TW_CLASS_FLOAT = 1 << 3,
  TW_CLASS_HALF = 1 << 4, /* floats that have no arithmetic; C sees their bits */
  TW_CLASSES_INTEGER = TW_CLASS_SIGNED | TW_CLASS_UNSIGNED,
  TW_CLASSES_WHOLE = TW_CLASSES_INTEGER | TW_CLASS_BOOL,
  TW_CLASSES_NATIVE = TW_CLASSES_WHOLE | TW_CLASS_FLOAT,
  TW_CLASSES_ANY = 0xff,
} TwTypeClass;

/* A binary floating-point format, in the terms of <float.h>. All zero for other types. */
typedef struct {
  int precision;                  /* bits of the significand, the hidden one included */
  int min_exponent, max_exponent; /* normal numbers lie in [2^(min - 1), 2^max) */
  double epsilon, least, least_normal, greatest;
} TwFloatFormat;
#define TW_FORMAT_OF(C)                                                                            \
  { C##_MANT_DIG, C##_MIN_EXP, C##_MAX_EXP, C##_EPSILON, C##_TRUE_MIN, C##_MIN, C##_MAX }
#define TW_FORMAT_F16                                                                              \
  { 11, -13, 16, 0x1p-10, 0x1p-24, 0x1p-14, 0x1.ffcp15 }
#define TW_FORMAT_BF16                                                                             \
  { 8, -125, 128, 0x1p-7, 0x1p-133, 0x1p-126, 0x1.fep127 }

typedef struct {
  const char *name;
  TwTypeClass class;
  int bits; /* of a value; in memory it takes whole bytes */
  const char *c_name;
  const char *npy_code;
  TwFloatFormat format;
} TwTypeInfo;

/* Each type with its TwTypeInfo. The order means nothing.
 *
 * TW_INDEX is an i64 that is known not to overflow, so that it obeys the laws of the integers:
 * sizes, axes, loop variables and every index. Users see it as i64. No tensor holds it. */
/* clang-format off */
#define TW_TYPES(ROW) \
  ROW(TW_BOOL,  "bool", TW_CLASS_BOOL,     1,  "bool",     "b1", {0}) \
  ROW(TW_F32,   "f32",  TW_CLASS_FLOAT,    32, "float",    "f4", TW_FORMAT_OF(FLT)) \
  ROW(TW_F64,   "f64",  TW_CLASS_FLOAT,    64, "double",   "f8", TW_FORMAT_OF(DBL)) \
  ROW(TW_I8,    "i8",   TW_CLASS_SIGNED,   8,  "int8_t",   "i1", {0}) \
  ROW(TW_I16,   "i16",  TW_CLASS_SIGNED,   16, "int16_t",  "i2", {0}) \
  ROW(TW_I32,   "i32",  TW_CLASS_SIGNED,   32, "int32_t",  "i4", {0}) \
  ROW(TW_I64,   "i64",  TW_CLASS_SIGNED,   64, "int64_t",  "i8", {0}) \
  ROW(TW_U8,    "u8",   TW_CLASS_UNSIGNED, 8,  "uint8_t",  "u1", {0}) \
  ROW(TW_U16,   "u16",  TW_CLASS_UNSIGNED, 16, "uint16_t", "u2", {0}) \
  ROW(TW_U32,   "u32",  TW_CLASS_UNSIGNED, 32, "uint32_t", "u4", {0}) \
  ROW(TW_U64,   "u64",  TW_CLASS_UNSIGNED, 64, "uint64_t", "u8", {0}) \
  ROW(TW_F16,   "f16",  TW_CLASS_HALF,     16, "uint16_t", "f2", TW_FORMAT_F16) \
  ROW(TW_BF16,  "bf16", TW_CLASS_HALF,     16, "uint16_t", "V2", TW_FORMAT_BF16) \
  ROW(TW_INDEX, "i64",  TW_CLASS_SIGNED,   64, "int64_t",  "i8", {0})
/* clang-format on */

/* For lists such as TW_TYPES, from which both an enum and its table are made. */
#define TW_ROW_ENUMERATOR(enumerator, ...) enumerator,
#define TW_ROW_INFO(enumerator, ...) {__VA_ARGS__},
#define TW_ROW_COUNT(...) +1

typedef enum { TW_TYPES(TW_ROW_ENUMERATOR) } TwType;
enum { TW_TYPE_COUNT = TW_TYPES(TW_ROW_COUNT) };
extern const TwTypeInfo tw_types[TW_TYPE_COUNT];

/* Floats are in `f`, already rounded to their type; a NaN has its payload in the top bits. All else
 * is in `i`, extended from its width. */
typedef union {
  int64_t i;
  double f;
} TwValue;

/* Macros, since the interpreter asks at every operation. */
#define tw_type_is(type, classes) ((tw_types[type].class & (classes)) != 0)
#define tw_type_is_float(type) (tw_types[type].format.precision > 0)
#define tw_type_is_half(type) tw_type_is(type, TW_CLASS_HALF)         /* also a float */
#define tw_type_is_integer(type) tw_type_is(type, TW_CLASSES_INTEGER) /* not bool */
#define tw_type_is_signed(type) tw_type_is(type, TW_CLASS_SIGNED)     /* of integers */

/* In bytes. */
static inline int tw_type_size(TwType type) {
  return (tw_types[type].bits + 7) / 8;
}

TwType tw_integer_type(int bytes, bool is_signed);
const char *tw_type_name(TwType type);
bool tw_type_from_name(const char *name, TwType *type); /* never TW_INDEX */
TwValue tw_type_lowest(TwType type);                    /* -inf for floats */
TwValue tw_type_highest(TwType type);

double tw_half_round(TwType type, double value);

/* The nearest value of a float type, with ties to even. */
static inline double tw_type_round(TwType type, double value) {
  switch (type) {
  case TW_F32: return (float)value;
  case TW_F64: return value;
  default: return tw_half_round(type, value);
  }
}

/* As nextafter, in a float type that holds `value`. */
double tw_float_step(TwType type, double value, double goal);
/* As g_ascii_strtod, but rounded once to a float type. */
double tw_float_parse(TwType type, const char *text, char **end);
/* A float as it lies in memory. A NaN keeps its sign and its payload both ways. */
uint64_t tw_float_to_bits(TwType type, double value);
double tw_float_from_bits(TwType type, uint64_t bits);

/* Element `index` of a dense array of `type`. */
TwValue tw_value_load(TwType type, const void *data, int64_t index);
void tw_value_store(TwType type, void *data, int64_t index, TwValue value);
/* The shortest text that reads back as the same value, in any locale. Floats have a point. */
char *tw_value_format(TwType type, TwValue value);
/* Reads a value that fits the type, in any locale. A TW_INDEX is a size, from 0 to 2^48. */
bool tw_value_parse(TwType type, const char *text, TwValue *value);
