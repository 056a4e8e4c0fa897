/* The values that the language allows for an expression. */
#pragma once

#include "core/ir/expr.h"

/* Some of the integers of a range, by how far each is above its low end. */
typedef struct {
  const int64_t *offsets; /* rising */
  int count;
} TwSomeValues;

/* An element's value, and every other that the language allows for it: a multiply and an add may
 * fuse, reductions may be reordered, math functions are within 4 ulp, and min and max of a NaN give
 * either operand. Integers have low == high unless they come from such floats.
 *
 * The room of a float sum grows with the square of its length, but is nil when every order of
 * adding is exact. So small whole numbers as inputs expose a dropped term in a sum of any length up
 * to millions. */
typedef struct {
  TwValue value; /* computed in the order of the text, each operation rounded */
  TwValue low;
  TwValue high; /* floats: low > high if only NaN is allowed */
  bool may_be_nan;
  bool has_own_bits; /* it has only been read, chosen or bitcast, so even a NaN is `value` itself */
  /* NULL, or the only values of the range that are allowed, as for the position of an argmax. It
   * lives as long as the interpreter. */
  const TwSomeValues *only;
} TwReference;

/* Whether a right kernel may give `actual`. */
bool tw_reference_allows(const TwReference *reference, TwType type, TwValue actual);

static inline TwReference tw_reference_exact(TwType type, TwValue value) {
  if (tw_type_is_float(type) && __builtin_isnan(value.f))
    return (TwReference){
        value, {.f = __builtin_inf()}, {.f = -__builtin_inf()}, .may_be_nan = true};
  return (TwReference){value, value, .high = value};
}

/* An i64 that may be any of `values`, which rise, and which it takes over. */
TwReference tw_reference_among(TwArena *arena, TwValue value, int64_t *values, int count);

/* Whether it allows one number only. -0 and 0 are two. */
static inline bool tw_reference_is_exact(const TwReference *reference) {
  return reference->low.i == reference->high.i && !reference->may_be_nan;
}

/* These leave their result in `a`. */
void tw_reference_allow_all(TwType type, TwReference *a);
void tw_reference_unite(TwType type, TwReference *a, const TwReference *b);
/* As tw_op_apply and tw_value_convert. For a unary operation, `b` is a copy of `a`. */
void tw_reference_apply(TwOp op, TwType type, TwReference *a, const TwReference *b);
void tw_reference_convert(TwOp op, TwType from, TwType to, TwReference *a);
