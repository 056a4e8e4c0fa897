#include "tests/property/random-terms.h"

#include "tests/property/random-formats.h"
#include "tests/property/random-reads.h"

static const char FUNCTIONS[] = "fn pad(ok, v) = select(ok, v, 0)\n"
                                "fn leaky(x) = select(x > 2, x, twice(x))\n"
                                "fn twice(x) = x + x\n"
                                "fn mix(x, y) = max(x, y) * 3 - min(x, y)\n"
                                "fn window(x) = sum(k < 3, select(k == 1, x, 1))\n"
                                "fn flat(i, j, width) = i * width + j\n";

void tw_random_terms_declare(Maker *maker) {
  if (maker->constructs & (TW_WITH_FUNCTIONS | TW_WITH_RESHAPES))
    maker->draft.prelude = FUNCTIONS;
  tw_append(maker->arena, &maker->draft.params, "alpha: i32");
  tw_append(maker->arena, &maker->draft.lines, "const taps: i32[3] = [1, 2, 3]");
}

static const char *decorate(Maker *maker, const char *term, TwType type) {
  static const char *const FLOATS[] = {"sqrt(abs(%s))", "exp(-abs(%s))",    "tanh(%s)",
                                       "floor(%s)",     "(%s / 4)",         "max(%s, 0)",
                                       "(-%s)",         "round(%s / 3)",    "ceil(%s / 3)",
                                       "sin(%s)",       "log(abs(%s) + 1)", "pow(%s, 2)"};
  static const char *const INTEGERS[] = {"(%s / 3)", "(%s %% 5)", "(%s >> 1)", "(%s << 3)",
                                         "(~%s)",    "abs(%s)",   "(%s & 12)", "clamp(%s, 1, 9)",
                                         "(%s | 5)", "(%s ^ 6)",  "(%s / 8)",  "(%s %% 4)"};
  static const char *const PARTIAL_OPERATORS[] = {"/", "%", "<<", ">>"};
  const char *name = tw_type_name(type);
  switch (ROLL(24)) {
  case 0: return TEXT("(%s * 3)", term);
  case 1: return TEXT("(%s * %s(alpha))", term, name);
  case 2: return TEXT("min(%s, %s)", term, tw_random_any_read(maker, type));
  case 3: return TEXT("select(%s > 1, %s, 2)", tw_random_any_read(maker, type), term);
  case 4:
    if (maker->axes.count == 0)
      return term;
    return TEXT("(%s + %s(%s))", term, name, TW_PICK_FROM(maker->random, maker->axes).name);
  case 5: return maker->window ? TEXT("(%s * %s(taps[%s]))", term, name, maker->window) : term;
  case 6: {
    const char *op = tw_type_is_float(type) ? "*" : TW_PICK(maker->random, PARTIAL_OPERATORS);
    return TEXT("(%s %s %s)", term, op, tw_random_any_read(maker, type));
  }
  case 10: {
    const char *other = tw_random_any_read(maker, type);
    return TEXT(CHANCE(50) ? "select(%s < 3 and not (%s == 2), %s, 1)"
                           : "select(%s >= 2 or %s != 1, 3, %s)",
                other, term, term);
  }
  case 7:
  case 8:
  case 9:
    return TEXT(tw_type_is_float(type) ? TW_PICK(maker->random, FLOATS)
                                       : TW_PICK(maker->random, INTEGERS),
                term);
  case 11:
  case 12:
  case 13: return tw_random_format_term(maker, term, type);
  default: return term;
  }
}

/* Fills in `form`, in which a and b are the operands, T is their type and W a wider one, L and H
 * are the ends of T, N is its bits, and S is a count below that. */
static const char *fill_form(Maker *maker, const char *form, const char *a, const char *b,
                             TwType type, TwType wide) {
  const char *text = "";
  int bits = tw_types[type].bits, count = 1 + ROLL(bits - 1);
  for (const char *at = form; *at; at++) {
    const char *part = TEXT("%c", *at);
    switch (*at == '$' ? *++at : 0) {
    case 'a': part = a; break;
    case 'b': part = b; break;
    case 'T': part = tw_type_name(type); break;
    case 'W': part = tw_type_name(wide); break;
    case 'L': part = TEXT("%" G_GINT64_FORMAT, tw_type_lowest(type).i); break;
    case 'H': part = TEXT("%" G_GINT64_FORMAT, tw_type_highest(type).i); break;
    case 'N': part = TEXT("%d", bits); break;
    case 'S': part = TEXT("%d", count); break;
    }
    text = TEXT("%s%s", text, part);
  }
  return text;
}

/* What a processor may have one instruction for, and near misses that it must not be used for. */
static const char *make_narrow_form(Maker *maker, const char *term, TwType type) {
  static const char *const FORMS[] = {
      "($a >> $S)",
      "($a << $S)",
      "(($a >> $S) & 15)",
      "$T(min($W($a) + $W($b), $H))",
      "$T(max($W($a) - $W($b), $L))",
      "$T(clamp($W($a) + $W($b), $L, $H))",
      "$T(clamp($W($a) - $W($b), $L, $H))",
      "$T(clamp($W($a) + $W($b), $L, $H - 1))",
      "$T(clamp($W($a) * 3 - $W($b), $L, $H))",
      "select($a > $b, $a - $b, 0)",
      "select($a + $b < $a, $H, $a + $b)",
      "(max($a, $b) - $b)",
      "($a + min($b, $H - $a))",
      "$T(($W($a) + $W($b) + 1) >> 1)",
      "$T(($W($a) + 1 + $W($b)) / 2)",
      "$T(($W($a) + $W($b)) >> 1)",
      "$T(($W($a) + $W($b) + 2) >> 1)",
      "(($a + $b + 1) >> 1)",
      "(($a | $b) - (($a ^ $b) >> 1))",
      "$T(($W($a) * $W($b)) >> $N)",
      "$T(($W($a) * $W($b) + 64) >> $S)",
      "$T(abs($W($a) - $W($b)))",
      "(max($a, $b) - min($a, $b))",
  };
  TwType wide = tw_types[type].bits == 8 && CHANCE(60) ? TW_I16 : TW_I32;
  if (!tw_type_is_signed(type) && CHANCE(30))
    wide = wide == TW_I16 ? TW_U16 : TW_U32;
  const char *other = tw_random_any_read(maker, type);
  return fill_form(maker, TW_PICK(maker->random, FORMS), term, other, type, wide);
}

static const char *read_narrow_input(Maker *maker, TwType type) {
  static const TwType NARROW[] = {TW_U8, TW_U8, TW_I8, TW_I8, TW_I16, TW_I16, TW_U16};
  return tw_random_read(maker, tw_maker_add_fitting_input(maker, TW_PICK(maker->random, NARROW)),
                        type);
}

/* The terms of dot products and of sums of differences. */
static const char *make_widening_form(Maker *maker, const char *term, TwType type) {
  const char *a = CHANCE(50) ? term : read_narrow_input(maker, type);
  const char *b = read_narrow_input(maker, type);
  const char *widened = TEXT(CHANCE(75) ? "%s * %s" : "abs(%s - %s)", a, b);
  return a == term ? widened : TEXT("%s + %s", widened, term);
}

const char *tw_random_call(Maker *maker, const char *term, TwType type) {
  static const char *const FORMS[] = {"leaky(%s)", "twice(%s)", "window(%s)", "leaky(leaky(%s))"};
  return CHANCE(25) ? TEXT("mix(%s, %s)", term, tw_random_any_read(maker, type))
                    : TEXT(TW_PICK(maker->random, FORMS), term);
}

const char *tw_random_term(Maker *maker, const Tensor *tensor, TwType type) {
  const char *read =
      tensor ? tw_random_read(maker, *tensor, type) : tw_random_any_read(maker, type);
  if (CHANCE_WITH(TW_WITH_FUNCTIONS, 45))
    return tw_random_call(maker, read, type);
  int bits = tw_type_is_integer(type) ? tw_types[type].bits : 0;
  if (bits > 0 && bits <= 16 && CHANCE(40))
    return make_narrow_form(maker, read, type);
  if (bits >= 16 && maker->input_count < MAX_INPUTS && CHANCE(25))
    return make_widening_form(maker, read, type);
  return decorate(maker, read, type);
}
