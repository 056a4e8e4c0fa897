#include "core/ir/type.h"

#include <math.h>
#include <string.h>

const TwTypeInfo tw_types[] = {TW_TYPES(TW_ROW_INFO)};

const char *tw_type_name(TwType type) {
  return tw_types[type].name;
}

bool tw_type_from_name(const char *name, TwType *type) {
  for (int candidate = 0; candidate < TW_TYPE_COUNT; candidate++) {
    if (candidate != TW_INDEX && strcmp(name, tw_types[candidate].name) == 0) {
      *type = candidate;
      return true;
    }
  }
  return false;
}

TwType tw_integer_type(int bytes, bool is_signed) {
  switch (bytes) {
  case 1: return is_signed ? TW_I8 : TW_U8;
  case 2: return is_signed ? TW_I16 : TW_U16;
  case 4: return is_signed ? TW_I32 : TW_U32;
  case 8: return is_signed ? TW_I64 : TW_U64;
  default: g_assert_not_reached();
  }
}

TwValue tw_type_lowest(TwType type) {
  if (tw_type_is_float(type))
    return (TwValue){.f = -INFINITY};
  return (TwValue){.i = tw_type_is_signed(type) ? -tw_type_highest(type).i - 1 : 0};
}

TwValue tw_type_highest(TwType type) {
  if (tw_type_is_float(type))
    return (TwValue){.f = INFINITY};
  int unused_bits = 64 - tw_types[type].bits + tw_type_is_signed(type);
  return (TwValue){.i = (int64_t)(UINT64_MAX >> unused_bits)};
}
