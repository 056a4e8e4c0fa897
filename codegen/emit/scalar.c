#include "codegen/emit/scalar.h"

#include "codegen/emit/half-casts.h"
#include "codegen/emit/helpers.h"
#include "codegen/emit/nesting.h"
#include "codegen/emit/tables.h"
#include "core/passes/backend/joined-bytes.h"

#include <inttypes.h>

int tw_power_of_two(int64_t value) {
  return value > 0 && (value & (value - 1)) == 0 ? __builtin_ctzll(value) : -1;
}

TwFragment tw_c_element(TwUnit *unit, const TwTensor *tensor, const TwExpr *offset, bool is_read) {
  TwName *name = tw_name_tensor(unit, tensor);
  name->is_read |= is_read;
  g_assert(!name->lanes || offset->op == TW_OP_CONST); /* see registers.h */
  if (name->is_variable)
    return tw_c_atom(unit, "%s", name->name);
  if (name->lanes)
    return tw_c_atom(unit, "%s[%" PRId64 "]", name->name, offset->value.i / name->lanes);
  return tw_c_atom(unit, "%s[%s]", name->name, tw_c_scalar(unit, offset).text);
}

TwFragment tw_c_address(TwUnit *unit, const TwTensor *tensor, const TwExpr *offset) {
  if (!tw_expr_equals_int(offset, 0))
    return tw_c_prefix(unit, "&", tw_c_element(unit, tensor, offset, true));
  TwName *name = tw_name_tensor(unit, tensor);
  name->is_read = true;
  return tw_c_atom(unit, "%s", name->name);
}

static TwFragment cast_to(TwUnit *unit, TwType type, TwFragment a) {
  return tw_c_cast(unit, tw_unit_type(unit, type, 1), a);
}

static TwFragment call(TwUnit *unit, const char *function, TwExprs args) {
  TwStrings texts = {0};
  for (int i = 0; i < args.count; i++)
    tw_append(unit->arena, &texts, tw_c_scalar(unit, args.at[i]).text);
  return tw_c_atom(unit, "%s(%s)", function, tw_join(unit->arena, texts, ", "));
}

static TwFragment call_helper(TwUnit *unit, const char *name, const TwExpr *expr) {
  return call(unit, tw_helper(unit, name, expr->type, 1), expr->args);
}

static TwFragment plain_operator(TwUnit *unit, TwOp op, TwExprs args) {
  g_assert(tw_c_operator(op).level != TW_LEVEL_ATOM);
  TwFragment a = tw_c_scalar(unit, args.at[0]);
  if (args.count == 1)
    return tw_c_prefix(unit, tw_c_operator(op).text, a);
  TwFragment b = tw_c_scalar(unit, args.at[1]);
  if (a.is_int && b.is_int && tw_op_is(op, TW_OPS_ARITHMETIC))
    a = cast_to(unit, TW_I64, a);
  return tw_c_infix(unit, op, a, b);
}

/* The narrowest that C does not promote to int. */
static TwType unsigned_word(TwType type) {
  return tw_integer_type(MAX(tw_type_size(type), 4), false);
}

static TwFragment make_unsigned(TwUnit *unit, TwType type, TwFragment a) {
  if (!a.is_unsigned)
    a = cast_to(unit, unsigned_word(type), a);
  a.is_unsigned = true;
  return a;
}

/* Bytes that are kept in variables have no address. */
static bool is_one_load(TwUnit *unit, const TwExpr *expr, TwJoinedBytes *joined) {
  return tw_find_joined_bytes(unit->arena, expr, joined) &&
         !tw_name_tensor(unit, joined->first->tensor)->lanes &&
         !tw_name_tensor(unit, joined->first->tensor)->is_variable;
}

static TwFragment load_joined(TwUnit *unit, TwType type, TwJoinedBytes joined) {
  TwFragment address = tw_c_address(unit, joined.first->tensor, joined.first->args.at[0]);
  TwFragment value =
      tw_c_atom(unit, "%s(%s)", tw_helper(unit, "join_bytes", joined.type, 1), address.text);
  return type == joined.type ? value : cast_to(unit, type, value);
}

/* C whose low bits are the value. Sums of narrow integers cannot overflow an int; all else is
 * done in an unsigned type. */
static TwFragment low_bits(TwUnit *unit, const TwExpr *expr) {
  TwType type = expr->type;
  if (!tw_op_is(expr->op, TW_OPS_ARITHMETIC) || is_one_load(unit, expr, &(TwJoinedBytes){0})) {
    TwFragment whole = tw_c_scalar(unit, expr);
    whole.is_unsigned = type == unsigned_word(type);
    return whole;
  }
  bool may_overflow = tw_type_size(type) >= 4 || expr->op == TW_OP_MUL;
  TwFragment a = low_bits(unit, expr->args.at[0]);
  TwFragment b = expr->op == TW_OP_NEG ? a : low_bits(unit, expr->args.at[1]);
  if (may_overflow && !b.is_unsigned)
    a = make_unsigned(unit, type, a);
  a = expr->op == TW_OP_NEG ? tw_c_prefix(unit, "-", a) : tw_c_infix(unit, expr->op, a, b);
  return tw_c_result(unit, a, a.is_unsigned ? unsigned_word(type) : TW_I32, 1);
}

/* Brings a result that C computed in a wider or an unsigned type back to its own. */
static TwFragment narrow(TwUnit *unit, TwType type, TwFragment a) {
  return type == unsigned_word(type) ? a : cast_to(unit, type, a);
}

static TwFragment shift(TwUnit *unit, TwOp op, const TwExpr *value, const TwExpr *count) {
  TwType type = value->type;
  int64_t mask = 8 * tw_type_size(type) - 1;
  TwFragment a = tw_c_scalar(unit, value);
  TwFragment b = count->op == TW_OP_CONST
                     ? tw_c_atom(unit, "%" PRId64, count->value.i & mask)
                     : tw_c_infix(unit, TW_OP_BIT_AND, tw_c_scalar(unit, count),
                                  tw_c_atom(unit, "%" PRId64, mask));
  if (op == TW_OP_SHR)
    return tw_c_infix(unit, op, a.is_int ? cast_to(unit, type, a) : a, b);
  a.is_unsigned = type == unsigned_word(type);
  return narrow(unit, type, tw_c_infix(unit, op, make_unsigned(unit, type, a), b));
}

static TwFragment divide(TwUnit *unit, const TwExpr *expr) {
  TwType type = expr->type;
  bool is_quotient = expr->op == TW_OP_DIV;
  int64_t divisor = 0;
  tw_expr_is_int(expr->args.at[1], &divisor);
  if (divisor != 0 && !tw_type_is_signed(type))
    return plain_operator(unit, expr->op, expr->args);
  int exponent = tw_power_of_two(divisor);
  if (exponent < 0)
    return call_helper(unit, is_quotient ? "div" : "mod", expr);
  if (is_quotient)
    return shift(unit, TW_OP_SHR, expr->args.at[0], tw_int(unit->arena, exponent));
  return tw_c_infix(unit, TW_OP_BIT_AND, tw_c_scalar(unit, expr->args.at[0]),
                    tw_c_literal(unit, type, (TwValue){.i = divisor - 1}));
}

static TwFragment convert(TwUnit *unit, TwType type, const TwExpr *value) {
  TwType from = value->type;
  if (type == TW_BOOL)
    return tw_c_scalar(
        unit, tw_binary(unit->arena, TW_OP_NE, value, tw_const(unit->arena, from, (TwValue){0})));
  if (tw_type_is_float(from) && !tw_type_is_float(type))
    return call(unit,
                tw_conversion_helper(unit, "saturate", from, type == TW_INDEX ? TW_I64 : type, 1),
                TW_EXPRS(value));
  unit->rounds_to_f32 |= tw_type_is_float(from) && tw_type_size(type) < tw_type_size(from);
  TwFragment a = tw_c_scalar(unit, value);
  bool is_same = (from == TW_INDEX && type == TW_I64) || (from == TW_I64 && type == TW_INDEX);
  return is_same ? a : cast_to(unit, type, a);
}

/* A half float is its bits already. */
static TwFragment bitcast(TwUnit *unit, TwType type, const TwExpr *value) {
  if (!tw_type_is_half(type) && !tw_type_is_half(value->type))
    return call(unit, tw_conversion_helper(unit, "bitcast", value->type, type, 1), TW_EXPRS(value));
  TwFragment a = tw_c_scalar(unit, value);
  return tw_type_is_signed(type) || tw_type_is_signed(value->type) ? cast_to(unit, type, a) : a;
}

static TwFragment call_math(TwUnit *unit, const TwExpr *expr) {
  tw_unit_include(unit, "math.h");
  return call(unit,
              tw_arena_printf(unit->arena, "%s%s", tw_c_operator(expr->op).text,
                              tw_c_suffixes(expr->type).suffix),
              expr->args);
}

static TwFragment compare(TwUnit *unit, const TwExpr *expr) {
  const TwExpr *const *args = expr->args.at;
  if ((args[0]->type != TW_INDEX && !tw_type_is_float(args[0]->type)) ||
      tw_expr_equal(args[0], args[1]))
    unit->quiet |= TW_QUIET_COMPARISON;
  return plain_operator(unit, expr->op, expr->args);
}

static TwFragment bitwise(TwUnit *unit, const TwExpr *expr) {
  if (expr->type == TW_BOOL) {
    TwOp logic = expr->op == TW_OP_BIT_AND   ? TW_OP_AND
                 : expr->op == TW_OP_BIT_OR  ? TW_OP_OR
                 : expr->op == TW_OP_BIT_XOR ? TW_OP_NE
                                             : TW_OP_NOT;
    return plain_operator(unit, logic, expr->args);
  }
  const TwExpr *operand = expr->args.at[0];
  while (operand->op == TW_OP_CAST && operand->type != TW_BOOL)
    operand = operand->args.at[0];
  /* gcc warns of `~` on a truth value, even through a cast. */
  if (expr->op == TW_OP_BIT_NOT && operand->type == TW_BOOL) {
    TwValue ones = tw_value_cast(TW_I64, expr->type, (TwValue){.i = -1});
    return tw_c_scalar(unit, tw_binary(unit->arena, TW_OP_BIT_XOR, expr->args.at[0],
                                       tw_const(unit->arena, expr->type, ones)));
  }
  TwFragment result = plain_operator(unit, expr->op, expr->args);
  bool is_promoted = expr->op == TW_OP_BIT_NOT && tw_type_size(expr->type) < 4;
  return is_promoted ? cast_to(unit, expr->type, result) : result;
}

static TwFragment operation(TwUnit *unit, const TwExpr *expr) {
  TwOp op = expr->op;
  const TwExpr *const *args = expr->args.at;
  bool is_float = tw_type_is_float(expr->type);
  unit->has_float_math |= is_float && op == TW_OP_MUL;
  if (tw_op_is_comparison(op))
    return compare(unit, expr);
  TwJoinedBytes joined;
  if (is_one_load(unit, expr, &joined))
    return load_joined(unit, expr->type, joined);
  if (tw_op_is(op, TW_OPS_EXTREME) || op == TW_OP_POPCOUNT)
    return call_helper(unit, tw_op_name(op), expr);
  if (is_float)
    return tw_op_is(op, TW_OPS_FUNCTION) ? call_math(unit, expr)
                                         : plain_operator(unit, op, expr->args);
  if (tw_op_is(op, TW_OPS_ARITHMETIC) && expr->type != TW_INDEX)
    return narrow(unit, expr->type, low_bits(unit, expr));
  if (tw_op_is(op, TW_OPS_SHIFT))
    return shift(unit, op, args[0], args[1]);
  if (tw_op_is(op, TW_OPS_BITWISE))
    return bitwise(unit, expr);
  switch (op) {
  case TW_OP_DIV:
  case TW_OP_MOD: return divide(unit, expr);
  case TW_OP_ABS:
    return tw_type_is_signed(expr->type) ? call_helper(unit, "abs", expr)
                                         : tw_c_scalar(unit, args[0]);
  default: return plain_operator(unit, op, expr->args);
  }
}

static TwFragment spell(TwUnit *unit, const TwExpr *expr) {
  const TwExpr *restated = tw_restate_half_cast(unit->arena, expr);
  if (restated)
    return spell(unit, restated);
  const TwExpr *const *args = expr->args.at;
  switch (expr->op) {
  case TW_OP_CONST: return tw_c_literal(unit, expr->type, expr->value);
  case TW_OP_VAR:
    return (TwFragment){.text = tw_names_read(unit->names, expr->var), .level = TW_LEVEL_ATOM};
  case TW_OP_LOAD: return tw_c_element(unit, expr->tensor, args[0], true);
  case TW_OP_ADDRESS: return tw_c_address(unit, expr->tensor, args[0]);
  case TW_OP_CAST: return convert(unit, expr->type, args[0]);
  case TW_OP_BITCAST: return bitcast(unit, expr->type, args[0]);
  case TW_OP_INSTRUCTION: return call(unit, tw_instruction_helper(unit, expr), expr->args);
  case TW_OP_EXTERN: return call(unit, expr->callee, expr->args);
  case TW_OP_SELECT: {
    TwFragment test = tw_c_scalar(unit, args[0]);
    TwFragment yes = tw_c_scalar(unit, args[1]);
    return tw_c_choice(unit, test, yes, tw_c_scalar(unit, args[2]));
  }
  default: return operation(unit, expr);
  }
}

TwFragment tw_c_scalar(TwUnit *unit, const TwExpr *expr) {
  /* An address is no value of its type, and is only ever the argument of a call. */
  if (expr->op == TW_OP_ADDRESS)
    return spell(unit, expr);
  return tw_c_result(unit, spell(unit, expr), expr->type, 1);
}
