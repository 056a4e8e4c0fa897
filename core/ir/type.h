/* Scalar types and their values. */
#pragma once

#include "core/base/arena.h"

typedef enum {
  TW_BOOL,
  TW_F32,
  TW_F64,
  TW_I8,
  TW_I16,
  TW_I32,
  TW_I64,
  TW_U8,
  TW_U16,
  TW_U32,
  TW_U64,
  /* An i64 that is known not to overflow, so that it obeys the laws of the integers: sizes, axes,
   * loop variables and every index. Users see it as i64. No tensor holds it. */
  TW_INDEX,
} TwType;

/* Floats are in `f`, an f32 already rounded. All else is in `i`, extended from its own width. */
typedef union {
  int64_t i;
  double f;
} TwValue;

const char *tw_type_name(TwType type);
bool tw_type_from_name(const char *name, TwType *type);
int tw_type_size(TwType type); /* bytes */
bool tw_type_is_float(TwType type);
bool tw_type_is_integer(TwType type); /* not bool */
bool tw_type_is_signed(TwType type);  /* of integers */
TwValue tw_type_lowest(TwType type);  /* -inf for floats */
TwValue tw_type_highest(TwType type);

/* Element `index` of a dense array of `type`. */
TwValue tw_value_load(TwType type, const void *data, int64_t index);
void tw_value_store(TwType type, void *data, int64_t index, TwValue value);
/* The shortest text that reads back as the same value, in any locale. Floats have a point. */
char *tw_value_format(TwType type, TwValue value);
/* Reads a value that fits the type, in any locale. A TW_INDEX is a size, from 0 to 2^48. */
bool tw_value_parse(TwType type, const char *text, TwValue *value);
