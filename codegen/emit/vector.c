#include "codegen/emit/vector.h"

#include "codegen/emit/half-casts.h"
#include "codegen/emit/helpers.h"
#include "codegen/emit/nesting.h"
#include "codegen/emit/scalar.h"
#include "codegen/emit/shuffle.h"
#include "codegen/emit/stack.h"
#include "codegen/emit/tables.h"
#include "core/analysis/linear.h"

static TwFragment vector(TwUnit *unit, const TwExpr *expr);
static TwFragment mask(TwUnit *unit, const TwExpr *expr, int bytes);

const TwExpr *tw_take_lane(TwUnit *unit, const TwExpr *expr, int lane) {
  TwArena *arena = unit->arena;
  if (expr->op == TW_OP_BROADCAST)
    return expr->args.at[0];
  if (expr->op == TW_OP_SHUFFLE) {
    int length = expr->args.at[0]->lanes, pick = expr->picks[lane];
    return tw_take_lane(unit, expr->args.at[pick / length], pick % length);
  }
  if (expr->op == TW_OP_VAR) {
    const TwVar *alias = tw_var_new(arena, expr->var->name, expr->type);
    const char *name = tw_names_read(unit->names, expr->var);
    tw_names_add_alias(
        unit->names, alias,
        tw_arena_printf(arena, expr->type == TW_BOOL ? "(%s[%d] != 0)" : "%s[%d]", name, lane));
    return tw_var(arena, alias);
  }
  const TwExpr *result;
  if (expr->op == TW_OP_RAMP) {
    TwValue count = tw_value_cast(TW_INDEX, expr->type, (TwValue){.i = lane});
    result = tw_add(arena, expr->args.at[0],
                    tw_mul(arena, tw_const(arena, expr->type, count), expr->args.at[1]));
  } else {
    TwExprs args = tw_list_copy(arena, expr->args);
    for (int i = 0; i < args.count; i++)
      args.at[i] = tw_take_lane(unit, args.at[i], lane);
    result = tw_expr_with_args(arena, expr, args);
  }
  return result->type == TW_INDEX ? tw_linear_normalize(arena, result) : result;
}

static TwType lane_type(TwType type) {
  return type == TW_BOOL ? TW_I8 : type == TW_INDEX ? TW_I64 : type;
}

TwFragment tw_c_vector_at(TwUnit *unit, const TwTensor *tensor, const TwExpr *offset,
                          bool is_read) {
  if (tw_name_tensor(unit, tensor)->lanes)
    return tw_c_element(unit, tensor, offset->args.at[0], is_read);
  bool is_constant = tw_tensor_is_given(tensor);
  const char *pointer = tw_arena_printf(unit->arena, "%s%s *", is_constant ? "const " : "",
                                        tw_unit_type(unit, lane_type(tensor->type), offset->lanes));
  return tw_c_prefix(unit, "*",
                     tw_c_cast(unit, pointer, tw_c_address(unit, tensor, offset->args.at[0])));
}

/* A lane that a select discards may read scratch that was never written. That is a byte, but need
 * not be a valid bool. */
static TwFragment spell_lane(TwUnit *unit, const TwExpr *expr, int number) {
  const TwExpr *lane = tw_take_lane(unit, expr, number);
  if (expr->op != TW_OP_LOAD || expr->type != TW_BOOL)
    return tw_c_scalar(unit, lane);
  TwFragment address = tw_c_address(unit, lane->tensor, lane->args.at[0]);
  return tw_c_prefix(unit, "*", tw_c_cast(unit, "const int8_t *", address));
}

static TwFragment list_lanes(TwUnit *unit, const TwExpr *expr) {
  TwStrings lanes = {0};
  for (int i = 0; i < expr->lanes; i++)
    tw_append(unit->arena, &lanes, spell_lane(unit, expr, i).text);
  return tw_c_atom(unit, "(%s){%s}", tw_unit_type(unit, lane_type(expr->type), expr->lanes),
                   tw_join(unit->arena, lanes, ", "));
}

static TwFragment load(TwUnit *unit, const TwExpr *expr) {
  const TwExpr *offset = expr->args.at[0];
  return tw_is_dense(offset) ? tw_c_vector_at(unit, expr->tensor, offset, true)
                             : list_lanes(unit, expr);
}

static TwFragment shuffle(TwUnit *unit, const TwExpr *expr);

/* Bools are bytes, of which any but 0 is true. */
static TwFragment spell_lanes(TwUnit *unit, const TwExpr *expr) {
  if (expr->type != TW_BOOL)
    return vector(unit, expr);
  if (expr->op == TW_OP_SHUFFLE)
    return shuffle(unit, expr);
  return expr->op == TW_OP_LOAD ? load(unit, expr) : mask(unit, expr, 1);
}

static TwFragment shuffle(TwUnit *unit, const TwExpr *expr) {
  TwStrings texts = {0};
  for (int i = 0; i < expr->args.count; i++)
    tw_append(unit->arena, &texts, spell_lanes(unit, expr->args.at[i]).text);
  return tw_c_atom(unit, "%s(%s)", tw_shuffle_helper(unit, expr, lane_type(expr->type)),
                   tw_join(unit->arena, texts, ", "));
}

static TwFragment reinterpret(TwUnit *unit, TwType type, int lanes, TwFragment a) {
  return tw_c_cast(unit, tw_unit_type(unit, type, lanes), a);
}

static TwFragment splat(TwUnit *unit, TwType type, int lanes, TwFragment a) {
  return tw_c_atom(unit, "%s(%s)", tw_helper(unit, "splat", type, lanes), a.text);
}

static TwFragment call_helper(TwUnit *unit, const char *name, const TwExpr *expr) {
  TwStrings texts = {0};
  for (int i = 0; i < expr->args.count; i++)
    tw_append(unit->arena, &texts, vector(unit, expr->args.at[i]).text);
  return tw_c_atom(unit, "%s(%s)", tw_helper(unit, name, expr->type, expr->lanes),
                   tw_join(unit->arena, texts, ", "));
}

static TwFragment instruction(TwUnit *unit, const TwExpr *expr) {
  if (g_str_equal(expr->callee, "reinterpret"))
    return reinterpret(unit, expr->type, expr->lanes, vector(unit, expr->args.at[0]));
  TwStrings texts = {0};
  for (int i = 0; i < expr->args.count; i++)
    tw_append(unit->arena, &texts, tw_c_value(unit, expr->args.at[i]).text);
  const char *list = tw_join(unit->arena, texts, ", ");
  if (g_str_equal(expr->callee, "lanes"))
    return tw_c_atom(unit, "(%s){%s}", tw_unit_type(unit, expr->type, expr->lanes), list);
  return tw_c_atom(unit, "%s(%s)", tw_instruction_helper(unit, expr), list);
}

static bool is_constant(const TwExpr *expr, int64_t *value) {
  return expr->op == TW_OP_BROADCAST && tw_expr_is_int(expr->args.at[0], value);
}

/* C spreads a float over the lanes, and an integer if it is a literal. */
static bool can_stay_scalar(const TwExpr *expr) {
  return is_constant(expr, NULL) || (expr->op == TW_OP_BROADCAST && tw_type_is_float(expr->type));
}

TwFragment tw_c_operand(TwUnit *unit, const TwExpr *expr) {
  return can_stay_scalar(expr) ? tw_c_scalar(unit, expr->args.at[0]) : tw_c_value(unit, expr);
}

static TwFragment plain_operator(TwUnit *unit, TwOp op, TwExprs args) {
  if (args.count == 1)
    return tw_c_prefix(unit, tw_c_operator(op).text, vector(unit, args.at[0]));
  TwFragment a = (can_stay_scalar(args.at[1]) ? vector : tw_c_operand)(unit, args.at[0]);
  return tw_c_infix(unit, op, a, tw_c_operand(unit, args.at[1]));
}

/* A vector of signed integers as an unsigned one, on which arithmetic wraps. */
static TwFragment as_unsigned(TwUnit *unit, const TwExpr *expr, bool may_be_scalar) {
  TwType type = tw_integer_type(tw_type_size(expr->type), false);
  const TwExpr *const *args = expr->args.at;
  if (may_be_scalar && is_constant(expr, NULL))
    return tw_c_literal(unit, type, tw_value_cast(expr->type, type, args[0]->value));
  if (!tw_op_is(expr->op, TW_OPS_ARITHMETIC))
    return reinterpret(unit, type, expr->lanes, vector(unit, expr));
  bool is_unary = expr->op == TW_OP_NEG;
  TwFragment a = as_unsigned(unit, args[0], !is_unary && !is_constant(args[1], NULL));
  a = is_unary ? tw_c_prefix(unit, "-", a)
               : tw_c_infix(unit, expr->op, a, as_unsigned(unit, args[1], true));
  return tw_c_result(unit, a, type, expr->lanes);
}

static TwFragment ramp(TwUnit *unit, const TwExpr *expr) {
  TwArena *arena = unit->arena;
  const TwExpr *const *args = expr->args.at;
  if (args[0]->op == TW_OP_CONST || args[1]->op != TW_OP_CONST)
    return list_lanes(unit, expr);
  const TwExpr *steps =
      tw_ramp(arena, tw_const(arena, expr->type, (TwValue){0}), args[1], expr->lanes);
  return vector(unit,
                tw_binary(arena, TW_OP_ADD, tw_broadcast(arena, args[0], expr->lanes), steps));
}

static TwFragment shift(TwUnit *unit, TwOp op, const TwExpr *value, const TwExpr *count) {
  int bits = 8 * tw_type_size(value->type);
  bool changes_sign = op == TW_OP_SHL && tw_type_is_signed(value->type);
  TwFragment a = changes_sign ? as_unsigned(unit, value, false) : vector(unit, value);
  TwFragment b;
  int64_t constant = 0;
  if (is_constant(count, &constant))
    b = tw_c_atom(unit, "%d", (int)(constant & (bits - 1)));
  else if (count->op == TW_OP_BROADCAST)
    b = tw_c_cast(
        unit, tw_unit_type(unit, changes_sign ? tw_integer_type(bits / 8, false) : value->type, 1),
        tw_c_infix(unit, TW_OP_BIT_AND, tw_c_scalar(unit, count->args.at[0]),
                   tw_c_atom(unit, "%d", bits - 1)));
  else
    b = tw_c_infix(unit, TW_OP_BIT_AND,
                   changes_sign ? as_unsigned(unit, count, false) : vector(unit, count),
                   tw_c_atom(unit, "%d", bits - 1));
  TwFragment shifted = tw_c_infix(unit, op, a, b);
  return changes_sign ? reinterpret(unit, value->type, value->lanes, shifted) : shifted;
}

static TwFragment divide(TwUnit *unit, const TwExpr *expr) {
  TwArena *arena = unit->arena;
  const TwExpr *const *args = expr->args.at;
  bool is_quotient = tw_is_quotient(expr);
  int64_t divisor = 0;
  is_constant(args[1], &divisor);
  if (divisor != 0 && !tw_type_is_signed(expr->type))
    return plain_operator(unit, expr->op, expr->args);
  if (divisor <= 0)
    return call_helper(unit, is_quotient ? "div" : "mod", expr);
  int exponent = tw_power_of_two(divisor);
  if (exponent >= 0 && is_quotient)
    return shift(unit, TW_OP_SHR, args[0],
                 tw_broadcast(arena, tw_int(arena, exponent), expr->lanes));
  TwFragment a = vector(unit, args[0]);
  if (exponent >= 0)
    return tw_c_infix(unit, TW_OP_BIT_AND, a,
                      tw_c_literal(unit, expr->type, (TwValue){.i = divisor - 1}));
  const char *helper =
      tw_helper(unit, is_quotient ? "div_positive" : "mod_positive", expr->type, expr->lanes);
  return tw_c_atom(unit, "%s(%s, %s)", helper, a.text, tw_c_operand(unit, args[1]).text);
}

static TwFragment convert_lanes(TwUnit *unit, TwType type, int lanes, TwFragment a) {
  tw_stack_count_value(unit, type, lanes);
  tw_stack_count_lanes(unit, lanes);
  return tw_c_atom(unit, "__builtin_convertvector(%s, %s)", a.text,
                   tw_unit_type(unit, type, lanes));
}

/* gcc changes the width of integers lane by lane unless it is by a factor of two. */
static TwFragment resize(TwUnit *unit, TwType from, TwType type, int lanes, TwFragment a) {
  int old_bytes = tw_type_size(from);
  int bytes = tw_type_size(type);
  if (old_bytes == bytes)
    return from == type ? a : reinterpret(unit, type, lanes, a);
  const char *helper = tw_resize_helper(unit, from, type, lanes);
  if (helper)
    return tw_c_atom(unit, "%s(%s)", helper, a.text);
  int next_bytes = bytes > old_bytes ? 2 * old_bytes : old_bytes / 2;
  TwType next = next_bytes == bytes ? type : tw_integer_type(next_bytes, tw_type_is_signed(from));
  return next == type ? convert_lanes(unit, type, lanes, a)
                      : resize(unit, next, type, lanes, resize(unit, from, next, lanes, a));
}

static TwFragment convert(TwUnit *unit, const TwExpr *expr) {
  const TwExpr *restated = tw_restate_half_cast(unit->arena, expr);
  if (restated)
    return vector(unit, restated);
  const TwExpr *value = expr->args.at[0];
  TwType type = lane_type(expr->type);
  TwType from = lane_type(value->type);
  int lanes = expr->lanes;
  TwFragment a;
  if (value->type == TW_BOOL) {
    from = tw_integer_type(tw_type_size(type), true);
    a = tw_c_infix(unit, TW_OP_BIT_AND, mask(unit, value, tw_type_size(type)),
                   tw_c_atom(unit, "1"));
  } else {
    a = vector(unit, value);
  }
  if (!tw_type_is_float(type) && !tw_type_is_float(from))
    return resize(unit, from, type, lanes, a);
  if (!tw_type_is_float(type))
    return tw_c_atom(unit, "%s(%s)", tw_conversion_helper(unit, "saturate", from, type, lanes),
                     a.text);
  if (tw_type_size(from) < 4)
    a = resize(unit, from, TW_I32, lanes, a);
  return convert_lanes(unit, type, lanes, a);
}

static bool ends_in_arithmetic(TwFragment a) {
  return a.level < TW_LEVEL_PREFIX || a.text[0] == '-' || a.text[0] == '~';
}

/* A select, whose result is a mask of `bytes` if it is of bools. */
static TwFragment choose(TwUnit *unit, const TwExpr *expr, int bytes) {
  const TwExpr *const *args = expr->args.at;
  bool is_mask = expr->type == TW_BOOL;
  bool is_lazy = args[0]->op == TW_OP_BROADCAST;
  TwFragment test = is_lazy ? tw_c_scalar(unit, args[0]->args.at[0]) : mask(unit, args[0], bytes);
  TwType type = is_mask ? tw_integer_type(bytes, true) : expr->type;
  TwFragment choices[2];
  for (int i = 0; i < 2; i++) {
    choices[i] = is_mask ? mask(unit, args[i + 1], bytes) : vector(unit, args[i + 1]);
    /* `?:` needs two types that are the same. A comparison has one of the compiler's own, and gcc
     * drops the attributes of a typedef in arithmetic. */
    if (is_lazy && (is_mask || ends_in_arithmetic(choices[i])))
      choices[i] = reinterpret(unit, type, expr->lanes, choices[i]);
  }
  if (is_lazy)
    return tw_c_choice(unit, test, choices[0], choices[1]);
  return tw_c_atom(unit, "%s(%s, %s, %s)", tw_helper(unit, "select", type, expr->lanes), test.text,
                   choices[0].text, choices[1].text);
}

static TwFragment spell_vector(TwUnit *unit, const TwExpr *expr) {
  TwOp op = expr->op;
  const TwExpr *const *args = expr->args.at;
  bool is_float = tw_type_is_float(expr->type);
  unit->has_float_math |=
      is_float && (op == TW_OP_MUL || (tw_op_is(op, TW_OPS_APPROXIMATE) && op != TW_OP_POW));
  if (tw_op_is(op, TW_OPS_ARITHMETIC) && tw_type_is_signed(expr->type))
    return reinterpret(unit, expr->type, expr->lanes, as_unsigned(unit, expr, false));
  if (tw_op_is(op, TW_OPS_DIVISION) && !is_float)
    return divide(unit, expr);
  if (tw_op_is(op, TW_OPS_SHIFT))
    return shift(unit, op, args[0], args[1]);
  switch (op) {
  case TW_OP_VAR: return tw_c_atom(unit, "%s", tw_names_read(unit->names, expr->var));
  case TW_OP_LOAD: return load(unit, expr);
  case TW_OP_SHUFFLE: return shuffle(unit, expr);
  case TW_OP_INSTRUCTION: return instruction(unit, expr);
  case TW_OP_CAST: return convert(unit, expr);
  case TW_OP_BITCAST: return reinterpret(unit, expr->type, expr->lanes, vector(unit, args[0]));
  case TW_OP_RAMP: return ramp(unit, expr);
  case TW_OP_BROADCAST: return splat(unit, expr->type, expr->lanes, tw_c_scalar(unit, args[0]));
  case TW_OP_SELECT: return choose(unit, expr, tw_type_size(expr->type));
  case TW_OP_EXTERN: return list_lanes(unit, expr);
  case TW_OP_ABS:
    return is_float || tw_type_is_signed(expr->type) ? call_helper(unit, "abs", expr)
                                                     : vector(unit, args[0]);
  default:
    return tw_op_is(op, TW_OPS_FUNCTION) ? call_helper(unit, tw_op_name(op), expr)
                                         : plain_operator(unit, op, expr->args);
  }
}

static TwFragment vector(TwUnit *unit, const TwExpr *expr) {
  TwOp op = expr->op;
  g_assert(expr->lanes > 1);
  bool may_lack =
      op == TW_OP_MUL ||
      (tw_op_is(op, TW_OPS_DIVISION | TW_OPS_BITWISE | TW_OPS_SHIFT) && expr->args.count == 2);
  if (!tw_type_is_float(expr->type) && may_lack)
    tw_stack_count_lanes(unit, expr->lanes);
  return tw_c_result(unit, spell_vector(unit, expr), lane_type(expr->type), expr->lanes);
}

/* The width that a mask has with no conversion; 0 if any will do. */
static int natural_bytes(TwUnit *unit, const TwExpr *expr) {
  if (expr->op == TW_OP_BROADCAST)
    return 0;
  if (expr->op == TW_OP_VAR)
    return tw_names_find(unit->names, expr->var)->mask_bytes;
  if (tw_op_is(expr->op, TW_OPS_MEMORY | TW_OPS_SHUFFLE | TW_OPS_FOREIGN))
    return 1;
  if (expr->args.at[0]->type != TW_BOOL)
    return tw_type_size(tw_type_is_half(expr->args.at[0]->type) ? TW_F32 : expr->args.at[0]->type);
  int bytes = 0;
  for (int i = 0; i < expr->args.count && !bytes; i++)
    bytes = natural_bytes(unit, expr->args.at[i]);
  return bytes;
}

int tw_mask_bytes(TwUnit *unit, const TwExpr *expr) {
  int bytes = natural_bytes(unit, expr);
  return bytes ? bytes : 1;
}

static TwFragment combine_masks(TwUnit *unit, const TwExpr *expr, int bytes) {
  static const TwOp on_masks[TW_OP_COUNT] = {
      [TW_OP_AND] = TW_OP_BIT_AND,     [TW_OP_BIT_AND] = TW_OP_BIT_AND, [TW_OP_MIN] = TW_OP_BIT_AND,
      [TW_OP_OR] = TW_OP_BIT_OR,       [TW_OP_BIT_OR] = TW_OP_BIT_OR,   [TW_OP_MAX] = TW_OP_BIT_OR,
      [TW_OP_BIT_XOR] = TW_OP_BIT_XOR, [TW_OP_EQ] = TW_OP_EQ,           [TW_OP_NE] = TW_OP_NE,
      [TW_OP_LT] = TW_OP_GT, /* true is -1 */
      [TW_OP_LE] = TW_OP_GE,           [TW_OP_GT] = TW_OP_LT,           [TW_OP_GE] = TW_OP_LE,
  };
  TwFragment a = mask(unit, expr->args.at[0], bytes);
  if (expr->args.count == 1)
    return tw_c_prefix(unit, "~", reinterpret(unit, tw_integer_type(bytes, true), expr->lanes, a));
  g_assert(tw_op_is(on_masks[expr->op], TW_OPS_BITWISE | TW_OPS_COMPARISON));
  unit->quiet |= tw_op_is_comparison(expr->op) ? TW_QUIET_COMPARISON : 0;
  return tw_c_infix(unit, on_masks[expr->op], a, mask(unit, expr->args.at[1], bytes));
}

static TwFragment natural_mask(TwUnit *unit, const TwExpr *expr) {
  if (expr->op == TW_OP_VAR)
    return tw_c_scalar(unit, expr);
  if (tw_op_is_comparison(expr->op)) {
    if (tw_expr_equal(expr->args.at[0], expr->args.at[1]))
      unit->quiet |= TW_QUIET_COMPARISON;
    return plain_operator(unit, expr->op, expr->args);
  }
  const TwExpr *restated = tw_restate_half_cast(unit->arena, expr);
  expr = restated ? restated : expr;
  TwFragment a = expr->op == TW_OP_CAST     ? vector(unit, expr->args.at[0])
                 : expr->op == TW_OP_EXTERN ? list_lanes(unit, expr)
                                            : spell_lanes(unit, expr);
  return tw_c_infix(unit, TW_OP_NE, a, tw_c_atom(unit, "0"));
}

static TwFragment spell_mask(TwUnit *unit, const TwExpr *expr, int bytes) {
  TwType type = tw_integer_type(bytes, true);
  if (expr->op == TW_OP_BROADCAST) {
    int64_t known = 0;
    TwFragment lane = tw_expr_is_int(expr->args.at[0], &known)
                          ? tw_c_atom(unit, known ? "-1" : "0")
                          : tw_c_choice(unit, tw_c_scalar(unit, expr->args.at[0]),
                                        tw_c_atom(unit, "-1"), tw_c_atom(unit, "0"));
    return splat(unit, type, expr->lanes, lane);
  }
  if (expr->op == TW_OP_SELECT)
    return choose(unit, expr, bytes);
  if (!tw_op_is(expr->op, TW_OPS_OPAQUE) && expr->args.count > 0 &&
      expr->args.at[0]->type == TW_BOOL)
    return combine_masks(unit, expr, bytes);
  TwType natural = tw_integer_type(natural_bytes(unit, expr), true);
  return resize(unit, natural, type, expr->lanes, natural_mask(unit, expr));
}

static TwFragment mask(TwUnit *unit, const TwExpr *expr, int bytes) {
  g_assert(expr->type == TW_BOOL && expr->lanes > 1);
  TwType type = tw_integer_type(bytes, true);
  if (tw_op_is_comparison(expr->op))
    tw_stack_count_lanes(unit, expr->lanes);
  return tw_c_result(unit, spell_mask(unit, expr, bytes), type, expr->lanes);
}

TwFragment tw_c_value(TwUnit *unit, const TwExpr *expr) {
  if (expr->lanes == 1)
    return tw_c_scalar(unit, expr);
  unit->has_target_code = true;
  return expr->type == TW_BOOL ? mask(unit, expr, tw_mask_bytes(unit, expr)) : vector(unit, expr);
}

const char *tw_c_value_type(TwUnit *unit, const TwExpr *expr) {
  bool is_mask = expr->type == TW_BOOL && expr->lanes > 1;
  return tw_unit_type(unit, is_mask ? tw_integer_type(tw_mask_bytes(unit, expr), true) : expr->type,
                      expr->lanes);
}
