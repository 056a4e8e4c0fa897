/* x86 multiplies neighbouring lanes and adds them, so two products become one instruction once
 * their factors are interleaved:
 *
 *   i32(a) * i32(x) + i32(b) * i32(y)   is   dot_pairs(interleave(a, b), interleave(x, y))
 *
 * NEON adds each product to a wider accumulator, and can add neighbours to one too. Sums wrap, so
 * their terms may be taken in any order. */
#include "core/passes/backend/dot-products.h"

#include "core/passes/backend/addends.h"
#include "core/passes/backend/narrowing.h"
#include "core/passes/backend/zip.h"

static const TwExpr *dot_pairs(const TwDotSum *sum, const TwExpr *a, const TwExpr *b) {
  return tw_instruction(sum->arena, "dot_pairs", tw_integer_type(2 * tw_type_size(a->type), true),
                        a->lanes / 2, TW_EXPRS(a, b));
}

/* A shuffle on each side would cost more than it saves, and so would any in a plain sum. */
static bool is_worth_pairing(const TwDotSum *sum, TwAddendGroup pair, int bytes) {
  if (tw_dot_join_in(sum, pair, 0, bytes))
    return true;
  return pair.at[0].is_product && pair.at[1].is_product && tw_dot_join_in(sum, pair, 1, bytes);
}

/* Whether the sum of each run of `length` products fits i16. */
static bool fit_16_bits(const TwDotSum *sum, TwAddendGroup group, int length) {
  TwValueRange run = {0, 0};
  for (int i = 0; i < group.count; i++) {
    const TwExpr *second = tw_dot_get_factor(sum, &group.at[i], 1);
    if (!second)
      return false;
    TwValueRange product = tw_value_range_multiply(
        tw_value_range(sum->ranges, group.at[i].factors[0]), tw_value_range(sum->ranges, second));
    run = i % length ? tw_value_range_add(run, product) : product;
    if (!tw_value_range_fits(run, TW_I16))
      return false;
  }
  return true;
}

/* Each rule adds a group of terms to the total, or returns false. */

/* The instruction for bytes saturates, so it is exact only if no two neighbours can reach that. */
static bool dot_two_bytes(TwDotSum *sum, TwAddendGroup pair) {
  if (!fit_16_bits(sum, pair, 2) || !is_worth_pairing(sum, pair, 1))
    return false;
  for (int side = 0; side < 2; side++) {
    const TwExpr *a = tw_dot_pair(sum, pair, side, TW_U8);
    const TwExpr *b = a ? tw_dot_pair(sum, pair, !side, TW_I8) : NULL;
    if (b) {
      tw_dot_add(sum, dot_pairs(sum, a, b), false);
      return true;
    }
  }
  return false;
}

static bool dot_four_bytes(TwDotSum *sum, TwAddendGroup four) {
  for (int side = 0; side < 2 && fit_16_bits(sum, four, 2); side++) {
    const TwExpr *a = tw_dot_join(sum, four, side, TW_U8);
    const TwExpr *b = a ? tw_dot_join(sum, four, !side, TW_I8) : NULL;
    if (b) {
      const TwExpr *ones = tw_constant_lanes(sum->arena, TW_I16, 1, 2 * sum->lanes);
      tw_dot_add(sum, dot_pairs(sum, dot_pairs(sum, a, b), ones), false);
      return true;
    }
  }
  return false;
}

/* Every second byte, as 16 bits. */
static const TwExpr *take_bytes(TwArena *arena, const TwExpr *bytes, bool is_high) {
  TwType type = tw_integer_type(2, tw_type_is_signed(bytes->type));
  const TwExpr *words = tw_reinterpret(arena, type, bytes);
  const TwExpr *eight = tw_constant_lanes(arena, type, 8, words->lanes);
  if (!is_high && type == TW_U16)
    words =
        tw_binary(arena, TW_OP_BIT_AND, words, tw_constant_lanes(arena, type, 255, words->lanes));
  else
    words = tw_binary(arena, TW_OP_SHR, is_high ? words : tw_binary(arena, TW_OP_SHL, words, eight),
                      eight);
  return tw_cast(arena, TW_I16, words);
}

static bool dot_four_bytes_as_words(TwDotSum *sum, TwAddendGroup four) {
  /* Where any lane will do, it is cheaper to widen each half as it is loaded. */
  const TwExpr *a = sum->may_move ? NULL : tw_dot_join_in(sum, four, 0, 1);
  const TwExpr *b = a ? tw_dot_join_in(sum, four, 1, 1) : NULL;
  for (int is_high = 0; b && is_high < 2; is_high++)
    tw_dot_add(
        sum, dot_pairs(sum, take_bytes(sum->arena, a, is_high), take_bytes(sum->arena, b, is_high)),
        false);
  return b != NULL;
}

static bool dot_two_words(TwDotSum *sum, TwAddendGroup pair) {
  const TwExpr *a = is_worth_pairing(sum, pair, 2) ? tw_dot_pair(sum, pair, 0, TW_I16) : NULL;
  const TwExpr *b = a ? tw_dot_pair(sum, pair, 1, TW_I16) : NULL;
  if (b)
    tw_dot_add(sum, dot_pairs(sum, a, b), false);
  return b != NULL;
}

static bool is_power_of_two(const TwDotSum *sum, const TwExpr *expr) {
  int64_t value = 0;
  return tw_value_is_known(sum->ranges, expr, &value) && value > 0 && (value & (value - 1)) == 0;
}

/* A lane of 32 bits is a pair too, and its high half adds nothing if it is 0 in either factor. */
static bool dot_one_word(TwDotSum *sum, TwAddendGroup one) {
  TwArena *arena = sum->arena;
  const TwExpr *const *factors = one.at->factors;
  if (is_power_of_two(sum, factors[1]) || !tw_value_fits(sum->ranges, factors[0], TW_I16) ||
      !tw_value_fits(sum->ranges, factors[1], TW_I16))
    return false;
  const TwExpr *a = tw_cast(arena, TW_I32, factors[0]);
  const TwExpr *b = tw_cast(arena, TW_I32, factors[1]);
  if (tw_value_range(sum->ranges, a).low < 0 && tw_value_range(sum->ranges, b).low < 0) {
    if (factors[1]->op != TW_OP_BROADCAST && tw_target_has(sum->target, TW_WITH(AVX2)))
      return false;
    b = tw_binary(arena, TW_OP_BIT_AND, b, tw_constant_lanes(arena, TW_I32, 0xffff, sum->lanes));
  }
  tw_dot_add(sum,
             dot_pairs(sum, tw_reinterpret(arena, TW_I16, a), tw_reinterpret(arena, TW_I16, b)),
             one.at->is_negative);
  return true;
}

static bool multiply_low_halves(TwDotSum *sum, TwAddendGroup one) {
  const TwExpr *const *factors = one.at->factors;
  TwType half;
  if (is_power_of_two(sum, factors[1]) ||
      !tw_find_holding_type(sum->ranges, TW_EXPRS(factors[0], factors[1]), 4, &half))
    return false;
  TwType type = tw_integer_type(8, tw_type_is_signed(half));
  TwExprs args =
      TW_EXPRS(tw_cast(sum->arena, type, factors[0]), tw_cast(sum->arena, type, factors[1]));
  tw_dot_add(sum, tw_instruction(sum->arena, "multiply_low_halves", type, sum->lanes, args),
             one.at->is_negative);
  return true;
}

/* The instruction adds eight bytes, into one of the lanes that they span. */
static bool sum_distances(TwDotSum *sum, TwAddendGroup group) {
  TwArena *arena = sum->arena;
  const TwExpr *bytes =
      sum->may_move || group.count == 8 ? tw_dot_join(sum, group, TW_WHOLE_TERM, TW_U8) : NULL;
  if (!bytes || bytes->lanes < 16)
    return false;
  TwExprs args = TW_EXPRS(bytes, tw_constant_lanes(arena, TW_U8, 0, bytes->lanes));
  if (tw_is_instruction(bytes, "distance") && bytes->args.at[0]->type == TW_U8)
    args = bytes->args;
  const TwExpr *sums = tw_instruction(arena, "sum_distances", TW_U64, bytes->lanes / 8, args);
  tw_dot_add(sum, tw_reinterpret(arena, sum->type, sums), false);
  return true;
}

/* `name` takes the total as its last operand, and `alone` is the same without one. */
static void accumulate(TwDotSum *sum, const char *name, const char *alone, TwExprs args) {
  TwArena *arena = sum->arena;
  TwType type = tw_integer_type(tw_type_size(sum->type), tw_type_is_signed(args.at[0]->type));
  args = tw_list_copy(arena, args);
  if (sum->total)
    tw_append(arena, &args, tw_cast(arena, type, sum->total));
  sum->total = tw_cast(arena, sum->type,
                       tw_instruction(arena, sum->total ? name : alone, type, sum->lanes, args));
}

static bool add_neighbours(TwDotSum *sum, TwAddendGroup group) {
  int bytes = tw_type_size(sum->type);
  const TwExpr *terms = tw_dot_join_in(sum, group, TW_WHOLE_TERM, bytes / group.count);
  if (!terms)
    return false;
  while (terms->lanes > 2 * sum->lanes) {
    TwType wider = tw_integer_type(2 * tw_type_size(terms->type), tw_type_is_signed(terms->type));
    terms = tw_instruction(sum->arena, "sum_pairs", wider, terms->lanes / 2, TW_EXPRS(terms));
  }
  accumulate(sum, "add_pairs", "sum_pairs", TW_EXPRS(terms));
  return true;
}

static void add_products_in_pairs(TwDotSum *sum, const TwExpr *a, const TwExpr *b) {
  accumulate(sum, "add_pairs", "sum_pairs", TW_EXPRS(tw_binary(sum->arena, TW_OP_MUL, a, b)));
}

static bool add_four_products(TwDotSum *sum, TwAddendGroup four) {
  bool suits = !sum->may_move && fit_16_bits(sum, four, 1);
  const TwExpr *a = suits ? tw_dot_join_in(sum, four, 0, 1) : NULL;
  const TwExpr *b = a ? tw_dot_join_in(sum, four, 1, 1) : NULL;
  for (int is_high = 0; b && is_high < 2; is_high++)
    add_products_in_pairs(sum, take_bytes(sum->arena, a, is_high),
                          take_bytes(sum->arena, b, is_high));
  return b != NULL;
}

/* A shuffle pays only where the loads are not whole vectors otherwise, as for the halves of bytes.
 */
static bool add_two_products(TwDotSum *sum, TwAddendGroup pair) {
  bool suits =
      fit_16_bits(sum, pair, 1) &&
      (sum->may_move || (tw_dot_join_in(sum, pair, 0, 2) && tw_dot_join_in(sum, pair, 1, 2)));
  const TwExpr *a = suits ? tw_dot_pair(sum, pair, 0, TW_I16) : NULL;
  const TwExpr *b = a ? tw_dot_pair(sum, pair, 1, TW_I16) : NULL;
  if (b)
    add_products_in_pairs(sum, a, b);
  return b != NULL;
}

static bool accumulate_widened(TwDotSum *sum, TwAddendGroup one) {
  const TwAddend *addend = one.at;
  TwType half;
  if (!tw_find_holding_type(sum->ranges, TW_EXPRS(addend->factors[0], addend->factors[1]),
                            tw_type_size(sum->type) / 2, &half) ||
      (!sum->total && addend->is_negative))
    return false;
  if (!sum->total && !addend->is_product) {
    sum->total = tw_cast(sum->arena, sum->type, addend->value);
    return true;
  }
  const TwExpr *a = tw_narrow_to(sum->ranges, addend->factors[0], half);
  const TwExpr *b = a ? tw_narrow_to(sum->ranges, addend->factors[1], half) : NULL;
  if (b && addend->is_product)
    accumulate(sum, addend->is_negative ? "subtract_product" : "add_product", "multiply_wide",
               TW_EXPRS(a, b));
  else if (b)
    accumulate(sum, addend->is_negative ? "subtract_wide" : "add_wide", NULL, TW_EXPRS(a));
  return b != NULL;
}

/* A target of no architecture is served as the x86 baseline is. */
typedef enum { ON_BASELINE = 1, ON_AVX2 = 2, ON_X86 = 3, ON_NEON = 4 } DotMachines;

/* The first that applies takes its terms. */
static const struct {
  DotMachines machines;
  int bytes; /* of a lane of the sum */
  int terms;
  bool (*apply)(TwDotSum *sum, TwAddendGroup group);
} RULES[] = {
    {ON_X86, 2, 2, sum_distances},
    {ON_AVX2, 2, 2, dot_two_bytes},
    {ON_X86, 4, 4, sum_distances},
    {ON_AVX2, 4, 4, dot_four_bytes},
    {ON_X86, 4, 4, dot_four_bytes_as_words},
    {ON_X86, 4, 2, dot_two_words},
    {ON_X86, 4, 1, dot_one_word},
    {ON_X86, 8, 8, sum_distances},
    {ON_AVX2, 8, 1, multiply_low_halves},
    {ON_NEON, 2, 2, add_neighbours},
    {ON_NEON, 2, 1, accumulate_widened},
    {ON_NEON, 4, 4, add_neighbours},
    {ON_NEON, 4, 4, add_four_products},
    {ON_NEON, 4, 2, add_neighbours},
    {ON_NEON, 4, 2, add_two_products},
    {ON_NEON, 4, 1, accumulate_widened},
    {ON_NEON, 8, 8, add_neighbours},
    {ON_NEON, 8, 4, add_neighbours},
    {ON_NEON, 8, 2, add_neighbours},
    {ON_NEON, 8, 1, accumulate_widened},
};

/* Removes from the addends those that it takes, and returns whether there were any. */
static bool apply_rules(TwDotSum *sum, int fewest_terms) {
  DotMachines machine = sum->target->architecture == TW_ARCHITECTURE_ARM ? ON_NEON
                        : tw_target_has(sum->target, TW_WITH(AVX2))      ? ON_AVX2
                                                                         : ON_BASELINE;
  int before = sum->addends.count;
  for (size_t row = 0; row < G_N_ELEMENTS(RULES); row++) {
    int terms = RULES[row].terms;
    if (!(RULES[row].machines & machine) || RULES[row].bytes != tw_type_size(sum->type) ||
        terms < fewest_terms)
      continue;
    TwAddends left = {0};
    for (int i = 0; i < sum->addends.count;) {
      TwAddendGroup group = {&sum->addends.at[i], terms};
      bool is_taken = i + terms <= sum->addends.count && RULES[row].apply(sum, group);
      if (!is_taken)
        tw_append(sum->arena, &left, *group.at);
      i += is_taken ? terms : 1;
    }
    sum->addends = left;
  }
  return sum->addends.count < before;
}

const TwExpr *tw_select_dot_products(TwValueRanges *ranges, const TwTarget *target,
                                     const TwExpr *expr) {
  int bytes = tw_type_size(expr->type);
  if (bytes == 1 || bytes * expr->lanes < 16)
    return NULL;
  TwDotSum sum = {ranges, ranges->arena, target, expr->type, .lanes = expr->lanes};
  tw_dot_collect(&sum, expr, false);
  tw_dot_sort(&sum);
  if (!apply_rules(&sum, 1))
    return NULL;
  for (int i = 0; i < sum.addends.count; i++)
    tw_dot_add(&sum, sum.addends.at[i].value, sum.addends.at[i].is_negative);
  return sum.total;
}

const TwExpr *tw_add_to_any_lanes(TwValueRanges *ranges, const TwTarget *target,
                                  const TwExpr *start, TwExprs terms) {
  TwDotSum sum = {ranges, ranges->arena, target, start->type, start->lanes, true, .total = start};
  for (int i = 0; i < terms.count; i++)
    tw_dot_collect(&sum, terms.at[i], false);
  /* The parts of one term lie apart, but belong with the same parts of the others. */
  int parts = sum.addends.count / terms.count;
  if (parts == 0 || parts * terms.count != sum.addends.count)
    return NULL;
  TwAddends by_part = {0};
  for (int i = 0; i < sum.addends.count; i++)
    tw_append(sum.arena, &by_part, sum.addends.at[i % terms.count * parts + i / terms.count]);
  sum.addends = by_part;
  apply_rules(&sum, terms.count);
  return sum.addends.count == 0 && tw_loads_are_dense(sum.total) ? sum.total : NULL;
}
