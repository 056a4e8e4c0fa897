#include "codegen/runner/data.h"

#include <math.h>

typedef struct {
  const TwData *data;
  int input;
  TwType type;
  bool is_float;
  int width;     /* in bits */
  uint64_t seed; /* of this input alone */
  const TwArray *array;
} Source;

static uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9;
  return x ^ (x >> 32);
}

uint64_t tw_draw_bits(uint64_t seed, int64_t index) {
  return mix(mix(seed + 1) + index);
}

static double to_unit(uint64_t bits) {
  return (double)(bits >> 11) * 0x1p-53;
}

static TwValue from_integer(const Source *source, int64_t number) {
  return source->is_float ? (TwValue){.f = (double)number} : (TwValue){.i = number};
}

static TwValue draw_whole(const Source *source, int64_t index) {
  int64_t hash = (int64_t)TW_WHOLE_HASH((uint64_t)index, source->seed);
  if (source->is_float || tw_type_is_signed(source->type))
    return from_integer(source, hash < 4 ? hash - 4 : hash - 3);
  return (TwValue){.i = source->type == TW_BOOL ? hash & 1 : hash + 1};
}

static TwValue draw_rich(const Source *source, uint64_t bits) {
  if (source->is_float)
    return (TwValue){.f = 4 * to_unit(bits) - 2};
  switch (bits % 8) {
  case 0: return tw_type_lowest(source->type);
  case 1: return tw_type_highest(source->type);
  case 2: return (TwValue){.i = (int64_t)(bits >> 62) - 1};
  default: return (TwValue){.i = (int64_t)mix(bits)};
  }
}

static TwValue draw_positive(const Source *source, uint64_t bits, int sign) {
  if (source->is_float)
    return (TwValue){.f = sign * (0.25 + 1.5 * to_unit(bits))};
  return (TwValue){.i = sign > 0 ? (int64_t)(bits >> 57) : ~(int64_t)(bits >> 57)};
}

/* Odd turns go to the ends of a float's range; even ones stay where functions still bend. */
static TwValue draw_wide(const Source *source, uint64_t bits) {
  uint64_t more = mix(bits);
  if (!source->is_float)
    return (TwValue){.i = (int64_t)bits >> (64 - source->width + more % source->width)};
  int reach = source->data->turn % 2 == 0 ? 12 : tw_types[source->type].format.max_exponent - 1;
  return (TwValue){.f = ldexp(4 * to_unit(bits) - 2, (int)(more % (2 * reach + 1)) - reach)};
}

static TwValue draw_tie(const Source *source, uint64_t bits) {
  uint64_t more = mix(bits);
  int64_t digits = (int64_t)bits >> (52 + more % 10);
  if (source->is_float)
    return (TwValue){.f = ldexp((double)digits, -(int)((more >> 8) % (more >> 63 ? 3 : 10)))};
  return (TwValue){.i = (int64_t)((uint64_t)digits << (more >> 8) % source->width * (more >> 63))};
}

/* Even turns are wholly equal, for reductions of differences. */
static TwValue draw_equal(const Source *source, int64_t index, uint64_t own_bits) {
  TwValue value = draw_rich(source, tw_draw_bits(source->data->seed, index));
  int64_t steps = source->data->turn % 2 ? (int64_t)(own_bits % 3) - 1 : 0;
  int unused_bits = source->is_float ? DBL_MANT_DIG - tw_types[source->type].format.precision : 0;
  value.i = (int64_t)((uint64_t)value.i + ((uint64_t)steps << unused_bits));
  return value;
}

static TwValue draw_factor(const Source *source, uint64_t bits) {
  if (!source->is_float)
    return (TwValue){.i = (int64_t)(bits | 1)};
  /* Only powers of two can be multiplied without rounding, and the rounding would hide a factor. */
  return (TwValue){.f = (bits & 1 ? -1 : 1) *
                        (source->data->turn % 2 ? 1 : 0.9 + to_unit(bits) / 5)};
}

static TwValue draw_scaled(const Source *source, int64_t index) {
  /* For a range up to that of a C float, and for a wider one. */
  static const int exponents[][2] = {
      {-149, -1074}, {100, 900}, {-100, -900}, {24, 130}, {-24, -150}};
  int64_t turn = source->data->turn, scales = G_N_ELEMENTS(exponents);
  TwValue value = draw_whole(source, index);
  if (source->input % 2 != turn / scales % 2)
    return value;
  TwFloatFormat format = tw_types[source->type].format;
  int exponent = exponents[turn % scales][format.max_exponent > FLT_MAX_EXP];
  if (source->is_float)
    return (TwValue){.f = ldexp(value.f, CLAMP(exponent, format.min_exponent - format.precision,
                                               format.max_exponent - 4))};
  return (TwValue){.i = value.i *
                        (INT64_C(1) << (turn % scales + 1) * (source->width - 4) / scales)};
}

/* Write `turn + element` in base `period`, without carries, and take the digits as a polynomial:
 * input j gets the edge numbered by its value at j. Two points fix a line, so with a period of 3
 * the nine lines x + y j give inputs 0 and 1 the edges 00 11 22, 01 12 20, 02 10 21: every pair
 * once, and equal ones first. The same holds for any two inputs, and for three with three digits.
 * The element's last digit is added to the others, so that a short array has unequal pairs too.
 * Each round of `period` turns takes wider steps along an array, so that neighbours meet in pairs.
 */
static TwValue pick_edge(const Source *source, int64_t element) {
  const TwEdgeSet *edges = source->data->edges;
  TwValues values = edges->of_type[source->type];
  if (values.count == 0) /* the earlier output of a `body`, which nothing reads */
    return draw_whole(source, element);
  int64_t period = edges->period, turn = source->data->turn, skew = element % period;
  int64_t number = turn + element * (1 + turn / period), power = 1;
  for (int digit = 1; digit < 3; digit++) {
    turn /= period;
    element /= period;
    power *= source->input;
    number += (turn + element + skew) % period * power;
  }
  return values.at[number % period % values.count];
}

/* A square matrix is then positive definite, needs no pivoting, and shrinks what it multiplies. */
static TwValue draw_damped(const Source *source, int64_t index, uint64_t bits) {
  const TwArray *array = source->array;
  if (!source->is_float)
    return draw_whole(source, index);
  double small = 0.125 + 0.375 * to_unit(bits);
  int64_t side = array->rank > 0 ? array->shape[array->rank - 1] : 0;
  if (array->rank < 2 || array->shape[array->rank - 2] != side)
    return (TwValue){.f = array->rank == 0 ? small / 2 : small};
  bool is_on_diagonal = index % side == index / side % side;
  return (TwValue){.f = is_on_diagonal ? 0.5 + small / 2 : small / (double)(2 * side)};
}

static TwValue draw(const Source *source, int64_t index) {
  const TwData *data = source->data;
  uint64_t bits = tw_draw_bits(source->seed, index);
  bool is_bool = source->type == TW_BOOL;
  TwValue coin = {.i = (int64_t)(bits >> 63)};
  switch (data->kind) {
  case TW_DATA_RICH: return is_bool ? coin : draw_rich(source, bits);
  case TW_DATA_POSITIVE: return is_bool ? coin : draw_positive(source, bits, 1);
  case TW_DATA_NEGATIVE: return is_bool ? coin : draw_positive(source, bits, -1);
  case TW_DATA_WIDE: return is_bool ? coin : draw_wide(source, bits);
  case TW_DATA_TIES: return is_bool ? coin : draw_tie(source, bits);
  case TW_DATA_EQUAL: return is_bool ? coin : draw_equal(source, index, bits);
  case TW_DATA_SPARSE:
    return tw_draw_bits(~source->seed, index >> data->turn % 6) % 3 ? (TwValue){0}
                                                                    : draw_whole(source, index);
  case TW_DATA_FACTORS: return draw_factor(source, bits);
  case TW_DATA_DAMPED: return draw_damped(source, index, bits);
  case TW_DATA_SCALED: return draw_scaled(source, index);
  case TW_DATA_EXTREMES:
    if (source->is_float)
      return draw_whole(source, index);
    return (data->turn >> source->input % 2 & 1 ? tw_type_lowest : tw_type_highest)(source->type);
  case TW_DATA_MIXED: return pick_edge(source, index);
  case TW_DATA_UNIFORM: return pick_edge(source, 0);
  case TW_DATA_WHOLE:
  case TW_DATA_PEAK:
  case TW_DATA_LONE: break;
  }
  return draw_whole(source, index);
}

/* As far from the end in each dimension, so that those of a[i, k] and b[k, j] meet. */
static int64_t place_lone_element(const TwArray *array, int64_t turn) {
  int64_t offset = 0;
  for (int i = 0; i < array->rank; i++)
    offset = offset * array->shape[i] + array->shape[i] - 1 - turn % array->shape[i];
  return offset;
}

/* Inputs differ in it, or it would cancel in their difference. */
static TwValue get_peak(const Source *source) {
  bool is_low = source->data->turn % 2;
  if (is_low && !source->is_float && !tw_type_is_signed(source->type))
    return (TwValue){0};
  return from_integer(source, (is_low ? -1 : 1) * (100 - 30 * (source->input % 3)));
}

static void store(TwArray *array, int64_t index, TwValue value) {
  if (array->type == TW_BOOL)
    value.i = value.i != 0;
  tw_value_store(array->type, array->data, index, value);
}

void tw_array_fill(TwArray *array, const TwData *data, int input) {
  TwType type = array->type;
  Source source = {
      data, input, type, tw_type_is_float(type), 8 * tw_type_size(type), data->seed + input + 1,
      array};
  int64_t drawn = data->kind == TW_DATA_DAMPED ? array->count : MIN(array->count, TW_DATA_PERIOD);
  for (int64_t i = 0; i < drawn; i++)
    store(array, i, draw(&source, i));
  for (int64_t i = drawn; i < array->count; i += drawn)
    memcpy((char *)array->data + i * tw_type_size(type), array->data,
           (size_t)(MIN(drawn, array->count - i) * tw_type_size(type)));
  if (array->count > 0 && data->kind == TW_DATA_LONE)
    store(array, place_lone_element(array, data->turn), pick_edge(&source, 0));
  if (array->count > 1 && data->kind == TW_DATA_PEAK)
    store(array, array->count - 1 - data->turn / 2 % array->count, get_peak(&source));
}
