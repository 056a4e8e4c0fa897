#include "codegen/emit/fragment.h"

TwFragment tw_c_literal(TwUnit *unit, TwType type, TwValue value) {
  tw_unit_include(unit, tw_c_literal_header(type, value));
  const char *text =
      tw_arena_adopt(unit->arena, tw_c_spell_literal(type, value, TW_LITERAL_OPERAND), g_free);
  return (TwFragment){.text = text,
                      .level = text[0] == '-' || text[0] == '(' ? TW_LEVEL_PREFIX : TW_LEVEL_ATOM,
                      .is_int = type == TW_INDEX || type == TW_I64};
}

static const char *wrap_if(TwUnit *unit, bool is_needed, TwFragment a) {
  return is_needed ? tw_arena_printf(unit->arena, "(%s)", a.text) : a.text;
}

TwFragment tw_c_prefix(TwUnit *unit, const char *symbol, TwFragment a) {
  bool would_decrement = symbol[0] == '-' && a.text[0] == '-';
  a.text = tw_arena_printf(unit->arena, "%s%s", symbol,
                           wrap_if(unit, a.level < TW_LEVEL_PREFIX || would_decrement, a));
  a.level = TW_LEVEL_PREFIX;
  return a;
}

TwFragment tw_c_cast(TwUnit *unit, const char *type, TwFragment a) {
  a.is_int = a.is_unsigned = false;
  return tw_c_prefix(unit, tw_arena_printf(unit->arena, "(%s)", type), a);
}

/* Where C needs no parentheses, but compilers and readers ask for them. */
static bool is_confusing(TwLevel level, TwFragment operand) {
  switch (level) {
  case TW_LEVEL_OR: return operand.level == TW_LEVEL_AND;
  case TW_LEVEL_COMPARISON: return operand.level == level || operand.text[0] == '!';
  case TW_LEVEL_BIT_OR:
  case TW_LEVEL_BIT_XOR:
  case TW_LEVEL_BIT_AND:
  case TW_LEVEL_SHIFT: return operand.level != level && operand.level < TW_LEVEL_PREFIX;
  default: return false;
  }
}

TwFragment tw_c_infix(TwUnit *unit, TwOp op, TwFragment a, TwFragment b) {
  TwCOperator infix = tw_c_operator(op);
  TwLevel level = infix.level;
  g_assert(level < TW_LEVEL_PREFIX);
  bool associates = tw_op_is(op, TW_OPS_LOGIC | TW_OPS_BITWISE);
  const char *left = wrap_if(unit, a.level < level || is_confusing(level, a), a);
  const char *right = wrap_if(
      unit, b.level < level || (b.level == level && !associates) || is_confusing(level, b), b);
  return (TwFragment){tw_arena_printf(unit->arena, "%s %s %s", left, infix.text, right), level,
                      a.is_int && b.is_int, a.is_unsigned || b.is_unsigned};
}

TwFragment tw_c_choice(TwUnit *unit, TwFragment test, TwFragment yes, TwFragment no) {
  const char *text = tw_arena_printf(unit->arena, "%s ? %s : %s",
                                     wrap_if(unit, test.level == TW_LEVEL_CHOICE, test),
                                     wrap_if(unit, yes.level == TW_LEVEL_CHOICE, yes), no.text);
  return (TwFragment){.text = text, .level = TW_LEVEL_CHOICE, .is_int = yes.is_int && no.is_int};
}
