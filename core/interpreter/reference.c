#include "core/interpreter/reference.h"

#include "core/interpreter/reference-bits.h"
#include "core/interpreter/reference-float.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_TRIED = 16 }; /* values of an uncertain integer */

static bool is_below(TwType type, TwValue a, TwValue b) {
  return tw_op_apply(TW_OP_LT, type, a, b).i;
}

TwReference tw_reference_among(TwArena *arena, TwValue value, int64_t *values, int count) {
  TwReference result = {value, {.i = values[0]}, .high = {.i = values[count - 1]}};
  for (int i = 0; i < count; i++)
    values[i] -= result.low.i;
  if (values[count - 1] >= count)
    result.only = tw_clone(arena, TwSomeValues, (&(TwSomeValues){values, count}));
  return result;
}

static int compare_offsets(const void *a, const void *b) {
  int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
  return (first > second) - (first < second);
}

/* Of an integer inside the range. */
static bool is_in_gap(const TwReference *reference, TwValue value) {
  const TwSomeValues *only = reference->only;
  int64_t offset = (int64_t)((uint64_t)value.i - (uint64_t)reference->low.i);
  return only && !bsearch(&offset, only->offsets, only->count, sizeof offset, compare_offsets);
}

bool tw_reference_allows(const TwReference *reference, TwType type, TwValue actual) {
  if (!tw_type_is_float(type))
    return !is_below(type, actual, reference->low) && !is_below(type, reference->high, actual) &&
           !is_in_gap(reference, actual);
  return isnan(actual.f) ? reference->may_be_nan
                         : actual.f >= reference->low.f && actual.f <= reference->high.f;
}

void tw_reference_allow_all(TwType type, TwReference *a) {
  a->low = tw_type_lowest(type);
  a->high = tw_type_highest(type);
  a->may_be_nan = tw_type_is_float(type);
  a->has_own_bits = false;
  a->only = NULL;
}

void tw_reference_unite(TwType type, TwReference *a, const TwReference *b) {
  if (tw_type_is_float(type)) {
    tw_float_range_unite(a, b);
    return;
  }
  a->only = NULL;
  a->low = tw_op_apply(TW_OP_MIN, type, a->low, b->low);
  a->high = tw_op_apply(TW_OP_MAX, type, a->high, b->high);
}

static void include(TwType type, TwReference *a, TwValue value) {
  TwReference exact = tw_reference_exact(type, value);
  tw_reference_unite(type, a, &exact);
}

static uint64_t measure_width(const TwReference *a) {
  return (uint64_t)a->high.i - (uint64_t)a->low.i;
}

/* Tries the ends against each other, and a value that both ranges hold. */
static void compare(TwOp op, TwType type, TwReference a, TwReference b, TwReference *result) {
  if (a.may_be_nan || b.may_be_nan)
    include(TW_BOOL, result, (TwValue){.i = op == TW_OP_NE});
  if (tw_type_is_float(type)) {
    tw_float_range_round(type, &a);
    tw_float_range_round(type, &b);
    if (tw_float_range_is_empty(&a) || tw_float_range_is_empty(&b))
      return;
  }
  if (tw_op_is(op, TW_OPS_EQUALITY) &&
      ((a.only && tw_reference_is_exact(&b) && !tw_reference_allows(&a, type, b.low)) ||
       (b.only && tw_reference_is_exact(&a) && !tw_reference_allows(&b, type, a.low))))
    return;
  include(TW_BOOL, result, tw_op_apply(op, type, a.low, b.high));
  include(TW_BOOL, result, tw_op_apply(op, type, a.high, b.low));
  if (!is_below(type, a.high, b.low) && !is_below(type, b.high, a.low))
    include(TW_BOOL, result, tw_op_apply(op, type, a.low, a.low));
}

static double to_double(TwType type, TwValue value) {
  return tw_value_cast(type, TW_F64, value).f;
}

/* Whether the extremes of the result are among those of the operands' ends. */
static bool is_decided_by_ends(TwOp op, TwType type, TwReference a, TwReference b) {
  if (tw_op_is(op, TW_OPS_EXTREME))
    return true;
  if (op == TW_OP_SHR)
    return measure_width(&b) == 0;
  if (op == TW_OP_DIV)
    return b.low.i > 0 && b.high.i > 0;
  if (!tw_op_is(op, TW_OPS_ARITHMETIC))
    return false;
  for (int i = 0; i < 4; i++) {
    TwValue x = {.f = to_double(type, i & 1 ? a.high : a.low)};
    TwValue y = {.f = to_double(type, i & 2 ? b.high : b.low)};
    double unwrapped = tw_op_apply(op, TW_F64, x, y).f;
    if (fmax(fabs(x.f), fabs(y.f)) > 0x1p52 || fabs(unwrapped) > 0x1p52 ||
        unwrapped < to_double(type, tw_type_lowest(type)) ||
        unwrapped > to_double(type, tw_type_highest(type)))
      return false;
  }
  return true;
}

static void apply_to_integers(TwOp op, TwType type, TwReference a, TwReference b,
                              TwReference *result) {
  if (measure_width(&a) < MOST_TRIED && measure_width(&b) < MOST_TRIED) {
    for (uint64_t i = 0; i <= measure_width(&a); i++)
      for (uint64_t j = 0; j <= measure_width(&b); j++)
        include(type, result,
                tw_op_apply(op, type, (TwValue){.i = a.low.i + i}, (TwValue){.i = b.low.i + j}));
  } else if (is_decided_by_ends(op, type, a, b)) {
    for (int i = 0; i < 4; i++)
      include(type, result, tw_op_apply(op, type, i & 1 ? a.high : a.low, i & 2 ? b.high : b.low));
  } else if (!tw_bits_range_apply(op, type, &a, &b, result)) {
    tw_reference_allow_all(type, result);
  }
}

/* A range that is only moved keeps its gaps. */
static void keep_gaps(const TwReference *moved, TwReference *result) {
  if (measure_width(result) == measure_width(moved))
    result->only = moved->only;
}

void tw_reference_apply(TwOp op, TwType type, TwReference *a, const TwReference *b) {
  TwValue value = tw_op_apply(op, type, a->value, b->value);
  bool compares = tw_op_is_comparison(op);
  if (tw_type_is_float(type) && !compares) {
    tw_float_range_apply(op, type, a, b);
    a->value = value;
    return;
  }
  TwReference result = {value, value, .high = value};
  if (!tw_reference_is_exact(a) || !tw_reference_is_exact(b)) {
    if (compares)
      compare(op, type, *a, *b, &result);
    else
      apply_to_integers(op, type, *a, *b, &result);
    if (op == TW_OP_ADD || (op == TW_OP_SUB && tw_reference_is_exact(b)))
      keep_gaps(tw_reference_is_exact(a) ? b : a, &result);
  }
  *a = result;
}

static bool survives_cast(TwType from, TwType to, const TwReference *a) {
  TwReference cast = {.low = tw_value_cast(from, to, a->low),
                      .high = tw_value_cast(from, to, a->high)};
  return !is_below(to, cast.high, cast.low) && measure_width(&cast) == measure_width(a);
}

void tw_reference_convert(TwOp op, TwType from, TwType to, TwReference *a) {
  if (op == TW_OP_BITCAST) {
    tw_bits_range_bitcast(from, to, a);
    return;
  }
  TwReference result = tw_reference_exact(to, tw_value_cast(from, to, a->value));
  bool from_float = tw_type_is_float(from);
  if (tw_reference_is_exact(a)) {
    *a = result;
    return;
  }
  if (to == TW_BOOL) {
    compare(TW_OP_NE, from, *a, (TwReference){0}, &result);
  } else if (!from_float && !tw_type_is_float(to) && !survives_cast(from, to, a)) {
    tw_reference_allow_all(to, &result);
  } else {
    if (from_float)
      tw_float_range_round(from, a);
    if (a->may_be_nan)
      include(to, &result, tw_value_cast(from, to, (TwValue){.f = NAN}));
    if (!from_float || !tw_float_range_is_empty(a)) {
      include(to, &result, tw_value_cast(from, to, a->low));
      include(to, &result, tw_value_cast(from, to, a->high));
    }
    if (tw_type_is_integer(from) && tw_type_is_integer(to))
      keep_gaps(a, &result);
  }
  *a = result;
}
