#include "codegen/runner/edges.h"

#include "codegen/runner/thresholds.h"

#include <float.h>
#include <math.h>

enum { MOST_CORNERS = 23, MOST_EDGES = 1000 };

typedef struct {
  TwArena *arena;
  TwType type;
  TwValues *values;
  int most;
} EdgeCollector;

static void add(const EdgeCollector *to, TwValue value) {
  value = tw_value_cast(tw_type_is_float(to->type) ? TW_F64 : TW_I64, to->type, value);
  for (int i = 0; i < to->values->count; i++)
    if (to->values->at[i].i == value.i)
      return;
  if (to->values->count < to->most)
    tw_append(to->arena, to->values, value);
}

static void add_float(const EdgeCollector *to, double number) {
  add(to, (TwValue){.f = number});
}

static void add_integer(const EdgeCollector *to, uint64_t bits) {
  add(to, (TwValue){.i = (int64_t)bits});
}

static void add_with_neighbours(const EdgeCollector *to, TwValue value) {
  add(to, value);
  for (int side = -1; side <= 1; side += 2) {
    if (tw_type_is_float(to->type))
      add_float(to,
                tw_float_step(to->type, tw_type_round(to->type, value.f), side * (double)INFINITY));
    else
      add_integer(to, (uint64_t)value.i + side);
  }
}

static void add_both_signs(const EdgeCollector *to, double number) {
  add_float(to, number);
  add_float(to, -number);
}

static void add_around_both_signs(const EdgeCollector *to, double number) {
  add_with_neighbours(to, (TwValue){.f = number});
  add_with_neighbours(to, (TwValue){.f = -number});
}

static void add_float_corners(const EdgeCollector *to) {
  TwFloatFormat format = tw_types[to->type].format;
  const double both[] = {0, 1, 0.5, INFINITY, NAN, format.greatest, format.least};
  for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
    add_both_signs(to, both[i]);
  add_float(to, 2);
  add_float(to, -3);
  add_float(to, 2.5);
}

static void add_float_edges(const EdgeCollector *to) {
  /* The ends of the integer types, and where floats run out of fraction bits. */
  static const int powers[] = {7, 8, 15, 16, 22, 23, 24, 31, 32, 51, 52, 53, 63, 64};
  /* Ties; the smallest normal numbers; and the numbers whose squares overflow or vanish. */
  static const double marks[] = {0.5, 1, 1.5, 2.5, FLT_MIN, FLT_MAX, 0x1p-64, 0x1p-75, 0x1p127};
  static const double wide_marks[] = {DBL_MIN,  DBL_MAX,        0x1p512,     0x1p-538,
                                      0x1p-150, 0x1.ffffffp127, 1 + 0x1p-24, 1 + 0x3p-24};
  /* Around these, exp overflows or vanishes, tanh and erf reach 1, and sin and cos reach 0. */
  static const double arguments[] = {3.5,   4,     6,     9.1,    10,       19.1, 45,
                                     87.3,  87.4,  88.5,  88.72,  88.73,    100,  103.9,
                                     104,   355.5, 708.5, 709.78, 709.79,   745,  746,
                                     1e-10, 1e-4,  1e5,   G_PI_2, 2 * G_PI, G_PI, 1e30};
  for (size_t i = 0; i < G_N_ELEMENTS(powers); i++) {
    double power = ldexp(1, powers[i]);
    add_around_both_signs(to, power);
    for (int halves = -2; halves <= 2; halves++)
      add_both_signs(to, power + 0.5 * halves);
  }
  for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
    add_around_both_signs(to, marks[i]);
  add_around_both_signs(to, tw_types[to->type].format.least_normal);
  bool is_wide = tw_types[to->type].format.precision > FLT_MANT_DIG;
  for (size_t i = 0; is_wide && i < G_N_ELEMENTS(wide_marks); i++)
    add_around_both_signs(to, wide_marks[i]);
  for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
    add_both_signs(to, arguments[i]);
}

static void add_integer_corners(const EdgeCollector *to) {
  int width = 8 * tw_type_size(to->type);
  uint64_t top = UINT64_C(1) << (width - 1), half = UINT64_C(1) << (width / 2);
  const uint64_t corners[] = {0,         1,         -1,   2,       -2,      3,
                              -7,        7,         top,  top - 1, top + 1, width,
                              width - 1, width + 1, half, -half,   top / 2};
  for (size_t i = 0; i < G_N_ELEMENTS(corners); i++)
    add_integer(to, corners[i]);
}

static void add_integer_edges(const EdgeCollector *to) {
  int width = 8 * tw_type_size(to->type);
  for (int small = 0; small < (width == 8 ? 256 : width + 3); small++)
    add_integer(to, small);
  for (int bit = 1; bit < width; bit++) {
    uint64_t power = UINT64_C(1) << bit;
    add_with_neighbours(to, (TwValue){.i = (int64_t)power});
    if (bit % 8 == 0 || bit % 8 == 7)
      add_with_neighbours(to, (TwValue){.i = (int64_t)-power});
  }
  /* Ties of the conversion to floats, and their neighbours, which go wrong if rounded twice. */
  static const int ties[][2] = {{24, 0}, {30, 6}, {31, 7}, {53, 0}, {62, 38}, {63, 39}, {63, 10}};
  for (size_t i = 0; i < G_N_ELEMENTS(ties) && ties[i][0] < width; i++) {
    uint64_t tie = (UINT64_C(1) << ties[i][0]) + (UINT64_C(1) << ties[i][1]);
    add_with_neighbours(to, (TwValue){.i = (int64_t)tie});
    add_with_neighbours(to, (TwValue){.i = (int64_t)-tie});
  }
}

static TwValue convert(TwType type, long double number) {
  if (tw_type_is_float(type))
    return (TwValue){.f = (double)number};
  return (TwValue){.i = number >= 0x1p64L  ? -1
                        : number > 0       ? (int64_t)(uint64_t)number
                        : number > -0x1p63 ? (int64_t)number
                                           : INT64_MIN};
}

static void collect(TwArena *arena, TwEdges *edges, TwType type, TwThresholds thresholds,
                    TwLiterals literals) {
  EdgeCollector corners = {arena, type, &edges->corners.of_type[type], MOST_CORNERS};
  EdgeCollector all = {arena, type, &edges->all.of_type[type], MOST_EDGES};
  bool is_float = tw_type_is_float(type);
  (is_float ? add_float_corners : add_integer_corners)(&corners);
  *all.values = tw_list_copy(arena, *corners.values);
  (is_float ? add_float_edges : add_integer_edges)(&all);
  for (int i = 0; i < thresholds.count; i++) {
    if (thresholds.at[i].type != type)
      continue;
    TwValue value = convert(type, thresholds.at[i].value);
    add_with_neighbours(&all, value);
    if (thresholds.at[i].is_written)
      add(&corners, value);
  }
  for (int i = 0; i < literals.count; i++)
    for (int sign = -1; sign <= 1; sign += 2)
      add_with_neighbours(&all, convert(type, sign * literals.at[i]));
}

static bool is_prime(int number) {
  for (int factor = 2; factor * factor <= number; factor++)
    if (number % factor == 0)
      return false;
  return true;
}

static void choose_period(TwEdgeSet *set) {
  set->period = 2;
  for (int type = 0; type < TW_TYPE_COUNT; type++)
    set->period = MAX(set->period, set->of_type[type].count);
  while (!is_prime(set->period))
    set->period++;
}

const TwEdges *tw_edges_new(TwArena *arena, const TwKernel *kernel, TwLiterals literals) {
  TwEdges *edges = tw_new(arena, TwEdges);
  TwThresholds thresholds = tw_find_thresholds(arena, kernel);
  for (int i = 0; i < kernel->inputs.count; i++) {
    TwParam input = kernel->inputs.at[i];
    TwType type = input.var ? input.var->type : input.tensor->type;
    if (edges->all.of_type[type].count == 0)
      collect(arena, edges, type, thresholds, literals);
  }
  choose_period(&edges->corners);
  choose_period(&edges->all);
  return edges;
}
