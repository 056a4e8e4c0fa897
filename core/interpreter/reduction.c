#include "core/interpreter/reduction.h"

#include "core/interpreter/reference-float.h"
#include "core/ir/kernel.h"

#include <float.h>
#include <math.h>

enum { NO_BIT = 2000 };

static bool depends_on_order(const TwReduction *reduction) {
  return tw_type_is_float(reduction->type) &&
         (reduction->reducer == TW_OP_ADD || reduction->reducer == TW_OP_MUL);
}

TwReduction tw_reduction_start(TwOp reducer, TwType type) {
  long double one = reducer == TW_OP_MUL;
  TwReference identity = tw_reference_exact(type, tw_reducer_identity(reducer, type));
  return (TwReduction){reducer,      type,         identity,
                       identity,     .low = one,   .high = one,
                       .above = one, .below = one, .lowest_bit = NO_BIT};
}

static int find_lowest_bit(TwValue number) {
  int exponent = (int)(number.i >> 52 & 0x7FF);
  return exponent - 1075 + __builtin_ctzll(number.i | INT64_C(1) << 52);
}

static void add_term(TwReduction *sum, const TwReference *term) {
  double low = term->low.f, high = term->high.f;
  if (low == 0 && high == 0)
    return;
  sum->terms++;
  sum->low += low;
  sum->high += high;
  sum->above += MAX(high, 0);
  sum->below += MIN(low, 0);
  int bit = low == high ? find_lowest_bit(term->low) : -NO_BIT;
  sum->lowest_bit = MIN(sum->lowest_bit, bit);
}

static void add_factor(TwReduction *product, const TwReference *factor) {
  double low = factor->low.f, high = factor->high.f;
  long double corners[] = {product->low * low, product->low * high, product->high * low,
                           product->high * high};
  product->low = fminl(fminl(corners[0], corners[1]), fminl(corners[2], corners[3]));
  product->high = fmaxl(fmaxl(corners[0], corners[1]), fmaxl(corners[2], corners[3]));
  product->terms += low != high || (fabs(low) != 1 && low != 0);
  product->above *= fmax(fmax(fabs(low), fabs(high)), 1);
  product->below *= low <= 0 && high >= 0 ? 0 : fmin(fmin(fabs(low), fabs(high)), 1);
}

void tw_reduction_add(TwReduction *reduction, const TwReference *term) {
  TwReference *in_order = &reduction->in_order;
  if (!depends_on_order(reduction)) {
    tw_reference_apply(reduction->reducer, reduction->type, in_order, term);
    /* A NaN may displace the best so far and then give way, so any term may be the result. */
    reduction->may_be_nan |= term->may_be_nan;
    if (tw_type_is_float(reduction->type))
      tw_float_range_unite(&reduction->any_term, term);
    return;
  }
  in_order->value = tw_op_apply(reduction->reducer, reduction->type, in_order->value, term->value);
  reduction->may_be_nan |= term->may_be_nan;
  if (term->low.f > term->high.f)
    reduction->must_be_nan = true;
  else if (reduction->reducer == TW_OP_ADD)
    add_term(reduction, term);
  else
    add_factor(reduction, term);
}

/* The relative error that the roundings can build up, ours in long double included. */
static long double bound_growth(const TwReduction *reduction) {
  long double each = tw_float_ulp(reduction->type, 1) / 2 + LDBL_EPSILON;
  long double first_order = each * (long double)reduction->terms;
  return first_order < 0.5 ? first_order / (1 - first_order) : expm1l(first_order);
}

/* Each addition is off by at most half an ulp of the largest partial sum. */
static void bound_sum(const TwReduction *sum, TwReference *result) {
  TwType type = sum->type;
  long double largest = fmaxl(sum->above, -sum->below), growth = bound_growth(sum), room = 0;
  long double grain = ldexpl(1, sum->lowest_bit);
  if (sum->terms > 1 && tw_float_ulp(type, largest) > grain) {
    long double each = tw_float_ulp(type, largest * (1 + growth)) / 2 + largest * LDBL_EPSILON;
    room = each * (long double)sum->terms;
  }
  bool may_rise = sum->above > 0 && sum->above * (1 + growth) > tw_types[type].format.greatest;
  bool may_sink = sum->below < 0 && -sum->below * (1 + growth) > tw_types[type].format.greatest;
  if (isinf(largest) || isnan(room))
    room = INFINITY;
  result->low.f = may_sink ? -INFINITY : tw_float_round(type, sum->low - room);
  result->high.f = may_rise ? INFINITY : tw_float_round(type, sum->high + room);
  if (sum->below == 0)
    result->low.f = fmax(result->low.f, 0);
  if (sum->above == 0)
    result->high.f = fmin(result->high.f, 0);
  /* A term that is surely infinite decides the sum. */
  if (sum->low == INFINITY || (isnan(sum->low) && may_rise))
    result->low.f = INFINITY;
  if (sum->high == -INFINITY || (isnan(sum->high) && may_sink))
    result->high.f = -INFINITY;
  result->may_be_nan |= may_rise && may_sink;
}

static void bound_product(const TwReduction *product, TwReference *result) {
  TwType type = product->type;
  long double growth = product->terms > 1 ? bound_growth(product) : 0;
  long double room = fmaxl(fabsl(product->low), fabsl(product->high)) * growth;
  bool may_vanish = product->below * (1 - growth) < tw_types[type].format.least_normal;
  if (may_vanish && (product->low != 0 || product->high != 0 || product->above > 1))
    room += tw_float_ulp(type, 0) * (long double)product->terms * product->above * (1 + growth);
  result->low.f = tw_float_round(type, product->low - room);
  result->high.f = tw_float_round(type, product->high + room);
  if (may_vanish && room == 0) {
    result->low.f = -0.0;
    result->high.f = 0.0;
  }
  if (product->above * (1 + growth) > tw_types[type].format.greatest) {
    result->low.f = product->low > 0 && !may_vanish ? 0 : -INFINITY;
    result->high.f = INFINITY;
    result->may_be_nan |= may_vanish;
  }
}

TwReference tw_reduction_finish(const TwReduction *reduction) {
  if (tw_op_is(reduction->reducer, TW_OPS_PAIR))
    return tw_ranking_finish(&reduction->ranking);
  if (!depends_on_order(reduction)) {
    TwReference result = reduction->in_order;
    if (reduction->may_be_nan)
      tw_float_range_unite(&result, &reduction->any_term);
    return result;
  }
  TwReference result = tw_reference_exact(reduction->type, (TwValue){.f = NAN});
  result.value = reduction->in_order.value;
  if (reduction->must_be_nan)
    return result;
  result.may_be_nan = reduction->may_be_nan;
  if (reduction->reducer == TW_OP_ADD)
    bound_sum(reduction, &result);
  else
    bound_product(reduction, &result);
  /* The sign of a zero depends on the grouping, and on whether the identity is a term. */
  if (result.low.f == 0)
    result.low.f = -0.0;
  if (result.high.f == 0)
    result.high.f = 0.0;
  return result;
}
