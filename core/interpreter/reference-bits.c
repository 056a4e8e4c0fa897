/* A bitcast is monotone between the landmarks of a float format: its zeros, its infinities and the
 * ends of its two runs of NaNs. So the image of a range lies between those of its ends and of the
 * landmarks inside it. The f32 range [-1, 2] holds -0 and 0, and so reaches from the bits 0 to
 * 0xbf800000, those of -1. */
#include "core/interpreter/reference-bits.h"

#include "core/interpreter/reference-float.h"

#include <math.h>

enum { LANDMARK_COUNT = 8 };

static TwValue bitcast(TwType from, TwType to, TwValue value) {
  return tw_value_convert(TW_OP_BITCAST, from, to, value);
}

static bool is_at_most(TwType type, TwValue a, TwValue b) {
  return tw_op_apply(TW_OP_LE, type, a, b).i;
}

static void include(TwType type, TwReference *range, TwValue value) {
  if (tw_type_is_float(type)) {
    TwReference exact = tw_reference_exact(type, value);
    tw_float_range_unite(range, &exact);
    return;
  }
  range->low = tw_op_apply(TW_OP_MIN, type, range->low, value);
  range->high = tw_op_apply(TW_OP_MAX, type, range->high, value);
}

static TwValue get_landmark(TwType type, int number) {
  uint64_t sign = tw_float_to_bits(type, -0.0), infinity = tw_float_to_bits(type, INFINITY);
  const uint64_t sizes[LANDMARK_COUNT / 2] = {0, infinity, infinity + 1, sign - 1};
  return (TwValue){.f = tw_float_from_bits(type, sizes[number / 2] | (number % 2 ? sign : 0))};
}

/* In a range of floats, -0 lies below 0. */
static bool holds_float(const TwReference *range, double number) {
  double low = range->low.f, high = range->high.f;
  if (isnan(number))
    return range->may_be_nan;
  return (low < number || (low == number && (signbit(low) || !signbit(number)))) &&
         (number < high || (number == high && (signbit(number) || !signbit(high))));
}

static void include_floats(TwType from, TwType to, TwReference a, TwReference *result) {
  tw_float_range_round(from, &a);
  if (!tw_float_range_is_empty(&a)) {
    include(to, result, bitcast(from, to, a.low));
    include(to, result, bitcast(from, to, a.high));
  }
  for (int i = 0; i < LANDMARK_COUNT; i++)
    if (holds_float(&a, get_landmark(from, i).f))
      include(to, result, bitcast(from, to, get_landmark(from, i)));
}

static void include_integers(TwType from, TwType to, TwReference a, TwReference *result) {
  include(to, result, bitcast(from, to, a.low));
  include(to, result, bitcast(from, to, a.high));
  for (int i = 0; i < LANDMARK_COUNT; i++) {
    TwValue bits = bitcast(to, from, get_landmark(to, i));
    if (is_at_most(from, a.low, bits) && is_at_most(from, bits, a.high))
      include(to, result, get_landmark(to, i));
  }
}

void tw_bits_range_bitcast(TwType from, TwType to, TwReference *a) {
  TwReference result = tw_reference_exact(to, bitcast(from, to, a->value));
  if (tw_type_is_float(from)) {
    if (!a->has_own_bits)
      include_floats(from, to, *a, &result);
  } else if (tw_reference_is_exact(a)) {
    result.has_own_bits = true;
  } else {
    include_integers(from, to, *a, &result);
  }
  *a = result;
}

/* All numbers of a range share the bits above the highest in which its ends differ. */
static uint64_t find_unsure_bits(const TwReference *a) {
  uint64_t differing = (uint64_t)a->low.i ^ (uint64_t)a->high.i;
  return differing ? UINT64_MAX >> __builtin_clzll(differing) : 0;
}

static bool apply_bitwise(TwOp op, TwType type, const TwReference *a, const TwReference *b,
                          TwReference *result) {
  uint64_t unsure = 0, x = find_unsure_bits(a), y = find_unsure_bits(b);
  for (int corner = 0; corner < 4; corner++) {
    TwValue first = {.i = (int64_t)((uint64_t)a->low.i ^ (corner & 1 ? x : 0))};
    TwValue second = {.i = (int64_t)((uint64_t)b->low.i ^ (corner & 2 ? y : 0))};
    unsure |= (uint64_t)tw_op_apply(op, type, first, second).i ^ (uint64_t)result->value.i;
  }
  result->low.i = (int64_t)((uint64_t)result->value.i & ~unsure);
  result->high.i = (int64_t)((uint64_t)result->value.i | unsure);
  return !tw_type_is_signed(type) || (int64_t)unsure >= 0;
}

/* It rises as long as the bits that it drops, and the one that becomes the sign, stay the same. */
static bool shift_left(TwType type, const TwReference *a, const TwReference *count,
                       TwReference *result) {
  int bits = tw_types[type].bits, kept = bits - (int)(count->low.i & (bits - 1));
  result->low = tw_op_apply(TW_OP_SHL, type, a->low, count->low);
  result->high = tw_op_apply(TW_OP_SHL, type, a->high, count->low);
  return tw_reference_is_exact(count) && !(find_unsure_bits(a) >> (kept - 1));
}

bool tw_bits_range_apply(TwOp op, TwType type, const TwReference *a, const TwReference *b,
                         TwReference *result) {
  if (op == TW_OP_SHL)
    return shift_left(type, a, b, result);
  if (op != TW_OP_POPCOUNT)
    return tw_op_is(op, TW_OPS_BITWISE) && apply_bitwise(op, type, a, b, result);
  uint64_t unsure = find_unsure_bits(a);
  TwValue fewest = {.i = (int64_t)((uint64_t)a->low.i & ~unsure)};
  TwValue most = {.i = (int64_t)((uint64_t)a->low.i | unsure)};
  result->low = tw_op_apply(op, type, fewest, fewest);
  result->high = tw_op_apply(op, type, most, most);
  return true;
}
