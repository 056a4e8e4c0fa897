#include "tests/property/random-formats.h"

#include "tests/property/random-reads.h"

TwType tw_random_half(Maker *maker) {
  return CHANCE(50) ? TW_F16 : TW_BF16;
}

/* Of a new input whose last dimension holds the bytes, and sometimes one more. */
static const char *join_bytes(Maker *maker, int count, TwType type) {
  Tensor input = {.type = CHANCE(75) ? TW_U8 : TW_I8};
  const char *row = "", *text = "", *joint = CHANCE(50) ? " | " : " + ";
  for (int i = MAX(maker->axes.count - 2, 0); i < maker->axes.count; i++) {
    tw_append(maker->arena, &input.shape, maker->axes.at[i].extent);
    row = TEXT("%s%s, ", row, maker->axes.at[i].name);
  }
  int spare = CHANCE(25), first = spare * ROLL(2);
  Base *bytes = tw_clone(maker->arena, Base, (&(Base){.text = TEXT("%d", count + spare)}));
  tw_append(maker->arena, &input.shape, (Extent){bytes, 0});
  const char *name = tw_maker_add_input(maker, input).name;
  for (int i = 0; i < count; i++) {
    bool is_signed = CHANCE(i == count - 1 ? 40 : 5);
    text = tw_maker_join(maker, text, joint,
                         TEXT("(%s(%s(%s[%s%d])) << %d)", tw_type_name(type),
                              is_signed ? "i8" : "u8", name, row, first + i, 8 * i));
  }
  return text;
}

static const char *read_new_input(Maker *maker, TwType type) {
  const char *name = tw_type_name(type);
  if (CHANCE(60))
    return tw_random_read(maker, tw_maker_add_fitting_input(maker, tw_random_half(maker)), type);
  if (CHANCE(30))
    return TEXT("%s(bitcast(f16, %s))", name, join_bytes(maker, 2, TW_U16));
  int count = 2 << ROLL(3), room = count << ROLL(2);
  return TEXT("%s(%s)", name, join_bytes(maker, count, tw_integer_type(MIN(room, 8), CHANCE(50))));
}

/* Each is kept where it is gentle, so that the range of the result stays narrow. */
static const char *apply_function(Maker *maker, const char *term, TwType type) {
  static const char *const FUNCTIONS[] = {"exp2(-abs(%s))",
                                          "log2(abs(%s) + 1)",
                                          "log1p(abs(%s))",
                                          "expm1(-abs(%s))",
                                          "tan(clamp(%s, -1, 1))",
                                          "asin(clamp(%s / 8, -1, 1))",
                                          "acos(clamp(%s / 8, -1, 1))",
                                          "atan(%s)",
                                          "trunc(%s / 3)"};
  if (!tw_type_is_float(type))
    return TEXT(CHANCE(70) ? "popcount(%s)" : "popcount(~%s)", term);
  return CHANCE(15) ? TEXT("atan2(%s, %s)", term, tw_random_any_read(maker, type))
                    : TEXT(TW_PICK(maker->random, FUNCTIONS), term);
}

static const char *change_bits(Maker *maker, const char *term, TwType type) {
  static const char *const CHANGES[] = {"& ~255", "| 1", "+ 4096", "<< 1 >> 1"};
  const char *name = tw_type_name(type);
  if (!tw_type_is_float(type))
    return TEXT("%s(bitcast(u16, %s(%s)))", name, tw_type_name(tw_random_half(maker)), term);
  TwType bits = tw_integer_type(tw_type_size(type), CHANCE(50));
  return TEXT("bitcast(%s, bitcast(%s, %s) %s)", name, tw_type_name(bits), term,
              TW_PICK(maker->random, CHANGES));
}

const char *tw_random_format_term(Maker *maker, const char *term, TwType type) {
  int kind = ROLL(10);
  if (kind < 3 && maker->input_count < MAX_INPUTS)
    return TEXT("(%s + %s)", term, read_new_input(maker, type));
  if (kind < 5)
    return TEXT("%s(%s(%s))", tw_type_name(type), tw_type_name(tw_random_half(maker)), term);
  return (kind < 7 ? change_bits : apply_function)(maker, term, type);
}
