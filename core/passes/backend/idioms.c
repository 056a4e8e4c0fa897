/* A rule looks through the casts that change no value, and asks only what range each operand has.
 * So `u8(min(u16(a) + u16(b), 255))` and `u8(clamp(i64(b) + i64(a), 0, 255))` are both a sum that
 * cannot wrap, of two values that fit u8, held to the range of u8. */
#include "core/passes/backend/idioms.h"

typedef struct {
  TwValueRanges *ranges;
  TwArena *arena;
  int used_bytes;
  int lane_bytes;
} IdiomSearch;

static const TwType NARROW_TYPES[] = {TW_U8, TW_I8, TW_U16, TW_I16, TW_U32, TW_I32};

static const TwExpr *peel(const IdiomSearch *search, const TwExpr *expr) {
  return tw_peel_casts(search->ranges, expr);
}

static bool has_value(const IdiomSearch *search, const TwExpr *expr, int64_t wanted) {
  int64_t value = 0;
  return tw_value_is_known(search->ranges, expr, &value) && value == wanted;
}

static bool are_same(const IdiomSearch *search, const TwExpr *a, const TwExpr *b) {
  int64_t value = 0;
  return tw_value_is_known(search->ranges, a, &value)
             ? has_value(search, b, value)
             : tw_expr_equal(peel(search, a), peel(search, b));
}

static bool applies(const IdiomSearch *search, const TwExpr *expr, TwOp op, const TwExpr *a,
                    const TwExpr *b) {
  expr = peel(search, expr);
  if (expr->op != op)
    return false;
  const TwExpr *const *args = expr->args.at;
  return (are_same(search, args[0], a) && are_same(search, args[1], b)) ||
         (tw_op_is(op, TW_OPS_COMMUTE) && are_same(search, args[1], a) &&
          are_same(search, args[0], b));
}

/* Whether it fits, and need not be packed for the purpose from the width of its neighbours. */
static bool is_handy(const IdiomSearch *search, const TwExpr *expr, TwType type) {
  const TwExpr *inner = peel(search, expr);
  int bytes = MIN(search->lane_bytes, tw_type_size(inner->type));
  return tw_value_fits(search->ranges, expr, type) &&
         (inner->op == TW_OP_BROADCAST || bytes <= tw_type_size(type));
}

static bool find_handy_type(const IdiomSearch *search, const TwExpr *a, const TwExpr *b,
                            TwType *type) {
  for (size_t i = 0; i < G_N_ELEMENTS(NARROW_TYPES); i++) {
    *type = NARROW_TYPES[i];
    if (is_handy(search, a, *type) && is_handy(search, b, *type))
      return true;
  }
  return false;
}

static const TwExpr *combine(const IdiomSearch *search, const char *name, TwType type,
                             const TwExpr *a, const TwExpr *b) {
  TwArena *arena = search->arena;
  TwType result = g_str_equal(name, "distance") ? tw_integer_type(tw_type_size(type), false) : type;
  return tw_instruction(arena, name, result, a->lanes,
                        TW_EXPRS(tw_cast(arena, type, a), tw_cast(arena, type, b)));
}

/* (terms + bias) >> count, where nothing wraps. */
typedef struct {
  const TwExpr *terms[2];
  int term_count;
  int64_t bias;
  int count;
} ShiftedSum;

static bool add_terms(const IdiomSearch *search, const TwExpr *expr, ShiftedSum *sum) {
  int64_t value = 0;
  expr = peel(search, expr);
  if (tw_value_is_known(search->ranges, expr, &value))
    return !__builtin_add_overflow(sum->bias, value, &sum->bias);
  if (expr->op == TW_OP_ADD && tw_never_wraps(search->ranges, expr))
    return add_terms(search, expr->args.at[0], sum) && add_terms(search, expr->args.at[1], sum);
  if (sum->term_count == 2)
    return false;
  sum->terms[sum->term_count++] = expr;
  return true;
}

static bool view_as_shifted_sum(const IdiomSearch *search, const TwExpr *expr, ShiftedSum *sum) {
  *sum = (ShiftedSum){0};
  return tw_is_right_shift(search->ranges, expr, &sum->count) && sum->count > 0 &&
         sum->count < 63 && add_terms(search, expr->args.at[0], sum);
}

static bool rounds(const ShiftedSum *sum) {
  return sum->bias == INT64_C(1) << (sum->count - 1);
}

/* The two factors of the only term as values of `type`, one of them times 2 to the `scale`. */
static bool find_factors(const IdiomSearch *search, const ShiftedSum *sum, TwType type, int scale,
                         const TwExpr *factors[2]) {
  const TwExpr *product = sum->terms[0];
  if (sum->term_count != 1 || product->op != TW_OP_MUL)
    return false;
  /* No range reaches the top of u64, but neither does a product of two unsigned factors. */
  if (!(product->type == TW_U64 && type == TW_U32) && !tw_never_wraps(search->ranges, product))
    return false;
  int64_t times = INT64_C(1) << scale;
  for (int i = 0; i < 2; i++) {
    const TwExpr *scaled = product->args.at[!i];
    TwValueRange range = tw_value_range_multiply(tw_value_range(search->ranges, scaled),
                                                 (TwValueRange){times, times});
    if (!tw_value_fits(search->ranges, product->args.at[i], type) ||
        !tw_value_range_fits(range, type))
      continue;
    scaled = tw_cast(search->arena, type, scaled);
    factors[0] = product->args.at[i];
    factors[1] = range.low == range.high
                     ? tw_constant_lanes(search->arena, type, range.low, scaled->lanes)
                 : scale ? tw_with_constant(search->arena, TW_OP_SHL, scaled, scale)
                         : scaled;
    return true;
  }
  return false;
}

/* The product of two fractions in fixed point. Only the square of -1 does not fit, and `overflow`
 * names the instruction to use if that can occur. */
static const TwExpr *find_rounded_product(const IdiomSearch *search, const ShiftedSum *sum,
                                          TwType type, const char *overflow) {
  int scale = tw_types[type].bits - 1 - sum->count;
  const TwExpr *factors[2];
  if (!tw_type_is_signed(type) || tw_type_size(type) == 1 || !rounds(sum) || scale < 0 ||
      !find_factors(search, sum, type, scale, factors))
    return NULL;
  int64_t lowest = tw_type_lowest(type).i;
  bool can_overflow = tw_value_range(search->ranges, factors[0]).low == lowest &&
                      tw_value_range(search->ranges, factors[1]).low == lowest;
  if (can_overflow && !overflow)
    return NULL;
  return combine(search, can_overflow ? overflow : "multiply_rounded", type, factors[0],
                 factors[1]);
}

static const TwExpr *find_high_product(const IdiomSearch *search, const ShiftedSum *sum,
                                       TwType type, TwType wide) {
  int bits = tw_types[type].bits;
  int64_t unit = INT64_C(1) << bits;
  int scale = MAX(bits - sum->count, 0);
  const TwExpr *factors[2];
  if (bits == 8 || (scale ? sum->bias : sum->bias % unit) != 0 ||
      !find_factors(search, sum, type, scale, factors))
    return NULL;
  const TwExpr *high =
      tw_cast(search->arena, wide, combine(search, "multiply_high", type, factors[0], factors[1]));
  high = sum->bias ? tw_with_constant(search->arena, TW_OP_ADD, high, sum->bias / unit) : high;
  return sum->count > bits ? tw_with_constant(search->arena, TW_OP_SHR, high, sum->count - bits)
                           : high;
}

static const TwExpr *find_in_shift(const IdiomSearch *search, const TwExpr *expr) {
  ShiftedSum sum;
  TwType type;
  if (!view_as_shifted_sum(search, expr, &sum) || sum.term_count == 0)
    return NULL;
  if (sum.term_count == 2) {
    bool is_average = sum.count == 1 && (sum.bias == 0 || sum.bias == 1) &&
                      find_handy_type(search, sum.terms[0], sum.terms[1], &type) &&
                      !tw_value_fits(search->ranges, expr->args.at[0], type);
    return is_average ? combine(search, sum.bias ? "average_up" : "average", type, sum.terms[0],
                                sum.terms[1])
                      : NULL;
  }
  /* The other forms serve only to keep the lanes narrow. */
  int bytes = search->lane_bytes;
  if (tw_type_size(expr->type) <= bytes ||
      tw_find_holding_type(search->ranges, TW_EXPRS(expr->args.at[0]), bytes, &type))
    return NULL;
  const TwExpr *found =
      find_rounded_product(search, &sum, tw_integer_type(bytes, true),
                           search->used_bytes <= bytes ? "multiply_rounded_wrapped" : NULL);
  for (int is_signed = 0; !found && is_signed < 2; is_signed++)
    found = find_high_product(search, &sum, tw_integer_type(bytes, is_signed), expr->type);
  if (found || !rounds(&sum) || sum.count > 8 * bytes ||
      !tw_find_holding_type(search->ranges, TW_EXPRS(sum.terms[0]), bytes, &type))
    return found;
  const TwExpr *doubled = tw_with_constant(
      search->arena, TW_OP_SHR, tw_cast(search->arena, type, sum.terms[0]), sum.count - 1);
  return combine(search, "average_up", type, doubled,
                 tw_constant_lanes(search->arena, type, 0, expr->lanes));
}

/* select(less < more, yes, no), where either branch may be taken if the two are equal. */
typedef struct {
  const TwExpr *less, *more, *yes, *no;
} OrderedChoice;

static bool view_as_choice(const TwExpr *expr, OrderedChoice *choice) {
  const TwExpr *test = expr->op == TW_OP_SELECT ? expr->args.at[0] : NULL;
  if (!test || !tw_op_is(test->op, TW_OPS_ORDER) || !tw_is_integer_data(test->args.at[0]))
    return false;
  bool is_reversed = test->op == TW_OP_GT || test->op == TW_OP_GE;
  *choice = (OrderedChoice){test->args.at[is_reversed], test->args.at[!is_reversed],
                            expr->args.at[1], expr->args.at[2]};
  return true;
}

typedef struct {
  const TwExpr *value;
  TwValueRange limits;
} Clamped;

static bool tighten(Clamped *clamped, int64_t limit, bool is_upper) {
  if (limit < clamped->limits.low || limit > clamped->limits.high)
    return is_upper == (limit > clamped->limits.high);
  *(is_upper ? &clamped->limits.high : &clamped->limits.low) = limit;
  return true;
}

/* Any expression is at least itself, held to its own range. */
static Clamped view_as_clamped(const IdiomSearch *search, const TwExpr *expr) {
  expr = peel(search, expr);
  OrderedChoice choice;
  int64_t limit = 0;
  for (int i = 0; i < 2 && tw_op_is(expr->op, TW_OPS_EXTREME); i++) {
    if (!tw_value_is_known(search->ranges, expr->args.at[!i], &limit))
      continue;
    Clamped inner = view_as_clamped(search, expr->args.at[i]);
    if (inner.limits.low != INT64_MIN && tighten(&inner, limit, expr->op == TW_OP_MIN))
      return inner;
    break;
  }
  for (int i = 0; i < 4 && view_as_choice(expr, &choice); i++) {
    bool is_less = i & 1;
    bool is_yes = i & 2;
    if (!tw_value_is_known(search->ranges, is_less ? choice.less : choice.more, &limit) ||
        !has_value(search, is_yes ? choice.yes : choice.no, limit))
      continue;
    Clamped inner = view_as_clamped(search, is_yes ? choice.no : choice.yes);
    if (inner.limits.low != INT64_MIN && inner.limits.low <= limit && limit <= inner.limits.high &&
        are_same(search, inner.value, is_less ? choice.more : choice.less) &&
        tighten(&inner, limit, is_less == is_yes))
      return inner;
    break;
  }
  return (Clamped){expr, tw_value_range(search->ranges, expr)};
}

/* `value` held to the range of `type`, by the instruction that computes it. */
static const TwExpr *saturate_operation(const IdiomSearch *search, const TwExpr *value,
                                        TwType type) {
  ShiftedSum sum;
  if (view_as_shifted_sum(search, value, &sum))
    return find_rounded_product(search, &sum, type, "multiply_rounded_saturated");
  if ((value->op != TW_OP_ADD && value->op != TW_OP_SUB) || !tw_never_wraps(search->ranges, value))
    return NULL;
  const TwExpr *a = value->args.at[0];
  const TwExpr *b = value->args.at[1];
  bool adds = value->op == TW_OP_ADD;
  int64_t constant = 0;
  if (!tw_type_is_signed(type) && tw_value_is_known(search->ranges, b, &constant) && constant < 0) {
    b = tw_constant_lanes(search->arena, TW_I64, -constant, b->lanes);
    adds = !adds;
  }
  if (!is_handy(search, a, type) || !is_handy(search, b, type))
    return NULL;
  return combine(search, adds ? "add_saturated" : "subtract_saturated", type, a, b);
}

/* The same for any value of up to 32 bits, by halving its width. */
static const TwExpr *saturate_by_halves(const IdiomSearch *search, const TwExpr *value,
                                        TwType type) {
  size_t row = 0;
  while (row < G_N_ELEMENTS(NARROW_TYPES) &&
         !tw_value_fits(search->ranges, value, NARROW_TYPES[row]))
    row++;
  int bytes = row < G_N_ELEMENTS(NARROW_TYPES) ? tw_type_size(NARROW_TYPES[row]) : 0;
  if (bytes <= tw_type_size(type))
    return NULL;
  bool is_signed = tw_value_fits(search->ranges, value, tw_integer_type(bytes, true));
  if (!is_signed && tw_type_is_signed(type))
    return NULL;
  value = tw_cast(search->arena, tw_integer_type(bytes, is_signed), value);
  for (bytes /= 2; bytes >= tw_type_size(type); bytes /= 2)
    value = tw_instruction(search->arena, "narrow_saturated",
                           bytes == tw_type_size(type) ? type : tw_integer_type(bytes, is_signed),
                           value->lanes, TW_EXPRS(value));
  return value;
}

static const TwExpr *find_saturation(const IdiomSearch *search, const TwExpr *expr) {
  Clamped clamped = view_as_clamped(search, expr);
  TwValueRange limits = clamped.limits;
  TwValueRange range = tw_value_range(search->ranges, clamped.value);
  if (clamped.value == expr)
    return NULL;
  if (limits.low == range.low && limits.high == range.high)
    return clamped.value;
  for (int is_packed = 0; is_packed < 2; is_packed++) {
    for (size_t i = 0; i < G_N_ELEMENTS(NARROW_TYPES); i++) {
      TwType type = NARROW_TYPES[i];
      if (!tw_value_range_fits(limits, type) || tw_value_range_fits(range, type) ||
          (is_packed && tw_type_size(type) != search->used_bytes))
        continue;
      const TwExpr *found =
          (is_packed ? saturate_by_halves : saturate_operation)(search, clamped.value, type);
      if (found && limits.low > MAX(range.low, tw_type_lowest(type).i))
        found = tw_with_constant(search->arena, TW_OP_MAX, found, limits.low);
      if (found && limits.high < MIN(range.high, tw_type_highest(type).i))
        found = tw_with_constant(search->arena, TW_OP_MIN, found, limits.high);
      if (found)
        return found;
    }
  }
  return NULL;
}

static const TwExpr *measure_distance(const IdiomSearch *search, const TwExpr *a, const TwExpr *b) {
  TwType type;
  return find_handy_type(search, a, b, &type) ? combine(search, "distance", type, a, b) : NULL;
}

/* max(a - b, 0) */
static const TwExpr *measure_excess(const IdiomSearch *search, const TwExpr *a, const TwExpr *b) {
  TwType type;
  return find_handy_type(search, a, b, &type) && !tw_type_is_signed(type)
             ? combine(search, "subtract_saturated", type, a, b)
             : NULL;
}

static const TwExpr *find_in_choice(const IdiomSearch *search, const TwExpr *expr) {
  OrderedChoice is;
  if (!view_as_choice(expr, &is))
    return NULL;
  if (are_same(search, is.yes, is.less) && are_same(search, is.no, is.more))
    return tw_binary(search->arena, TW_OP_MIN, is.yes, is.no);
  if (are_same(search, is.yes, is.more) && are_same(search, is.no, is.less))
    return tw_binary(search->arena, TW_OP_MAX, is.yes, is.no);
  /* A difference in a narrower type than the choice might have wrapped in that. */
  bool rises = peel(search, is.yes)->type == expr->type &&
               applies(search, is.yes, TW_OP_SUB, is.more, is.less);
  bool falls = peel(search, is.no)->type == expr->type &&
               applies(search, is.no, TW_OP_SUB, is.less, is.more);
  if (rises && falls)
    return measure_distance(search, is.less, is.more);
  if (rises && has_value(search, is.no, 0))
    return measure_excess(search, is.more, is.less);
  return falls && has_value(search, is.yes, 0) ? measure_excess(search, is.less, is.more) : NULL;
}

/* max(a, b) - min(a, b), max(a, b) - b and a - min(a, b) */
static const TwExpr *find_in_difference(const IdiomSearch *search, const TwExpr *expr) {
  const TwExpr *left = peel(search, expr->args.at[0]);
  const TwExpr *right = peel(search, expr->args.at[1]);
  if (left->op == TW_OP_MAX &&
      applies(search, right, TW_OP_MIN, left->args.at[0], left->args.at[1]))
    return measure_distance(search, left->args.at[0], left->args.at[1]);
  for (int i = 0; i < 2; i++) {
    if (left->op == TW_OP_MAX && are_same(search, left->args.at[i], right))
      return measure_excess(search, left->args.at[!i], right);
    if (right->op == TW_OP_MIN && are_same(search, right->args.at[i], left))
      return measure_excess(search, left, right->args.at[!i]);
  }
  return NULL;
}

/* a + min(b, 255 - a), with no wider type */
static const TwExpr *find_in_sum(const IdiomSearch *search, const TwExpr *expr) {
  TwType type = expr->type;
  for (int i = 0; i < 4 && !tw_type_is_signed(type); i++) {
    const TwExpr *a = expr->args.at[i / 2];
    const TwExpr *step = expr->args.at[!(i / 2)];
    const TwExpr *room = step->op == TW_OP_MIN ? step->args.at[i % 2] : NULL;
    if (!room || room->args.count == 0 || !tw_expr_equal(room->args.at[room->args.count - 1], a))
      continue;
    if (room->op == TW_OP_BIT_NOT ||
        (room->op == TW_OP_SUB && has_value(search, room->args.at[0], tw_type_highest(type).i)))
      return combine(search, "add_saturated", type, a, step->args.at[!(i % 2)]);
  }
  return NULL;
}

static const TwExpr *find_in_size(const IdiomSearch *search, const TwExpr *expr) {
  const TwExpr *inner = peel(search, expr->args.at[0]);
  return inner->op == TW_OP_SUB && tw_never_wraps(search->ranges, inner)
             ? measure_distance(search, inner->args.at[0], inner->args.at[1])
             : NULL;
}

static const struct {
  TwOp op;
  const TwExpr *(*find)(const IdiomSearch *search, const TwExpr *expr);
} RULES[] = {
    {TW_OP_MIN, find_saturation},    {TW_OP_MAX, find_saturation}, {TW_OP_SELECT, find_saturation},
    {TW_OP_SELECT, find_in_choice},  {TW_OP_SHR, find_in_shift},   {TW_OP_DIV, find_in_shift},
    {TW_OP_SUB, find_in_difference}, {TW_OP_ADD, find_in_sum},     {TW_OP_ABS, find_in_size},
};

const TwExpr *tw_find_idiom(TwValueRanges *ranges, const TwExpr *expr, int used_bytes,
                            int lane_bytes) {
  IdiomSearch search = {ranges, ranges->arena, used_bytes, lane_bytes};
  for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++) {
    const TwExpr *found = RULES[i].op == expr->op ? RULES[i].find(&search, expr) : NULL;
    if (found)
      return tw_cast(search.arena, expr->type, found);
  }
  return NULL;
}
