/* The low bits of a sum, a product or a bitwise operation depend only on the low bits of its
 * operands, so those can be computed in any lanes as wide as their use. Any other operation can be
 * computed in a type that holds its operands and its result. With lanes of two bytes,
 *
 *   u8((3 * i32(a) + i32(b)) >> 2)   becomes   u8((3 * u16(a) + u16(b)) >> 2)
 *
 * since the sum is at most 1020. Nothing is made narrower than the lanes that were asked for, as it
 * would then only have to be converted more often. */
#include "core/passes/backend/narrowing.h"

#include "core/passes/backend/idioms.h"

typedef struct {
  TwValueRanges *ranges;
  TwArena *arena;
  int lane_bytes;
} Narrower;

static const TwExpr *narrow(const Narrower *narrower, const TwExpr *expr);
static const TwExpr *convert(const Narrower *narrower, const TwExpr *expr, TwType type);

/* The indices of an access are taken lane by lane, so only the data in them counts. */
static int find_widest(const TwExpr *expr, bool is_address) {
  if (expr->lanes == 1)
    return 1;
  is_address = is_address && (expr->type == TW_INDEX || expr->type == TW_BOOL);
  int widest = is_address ? 1 : tw_type_size(expr->type);
  if (expr->op == TW_OP_CAST &&
      (tw_type_is_half(expr->type) || tw_type_is_half(expr->args.at[0]->type)))
    widest = MAX(widest, tw_type_size(TW_F32)); /* through which a half float is converted */
  for (int i = 0; i < expr->args.count; i++) {
    int bytes = find_widest(expr->args.at[i], is_address || expr->op == TW_OP_LOAD);
    widest = MAX(widest, bytes);
  }
  return widest;
}

int tw_find_widest_lane(const TwExpr *expr) {
  return find_widest(expr, false);
}

static const TwExpr *narrow_operands(const Narrower *narrower, const TwExpr *expr) {
  if (expr->op == TW_OP_LOAD)
    return expr;
  TwExprs args = tw_list_copy(narrower->arena, expr->args);
  for (int i = 0; i < args.count; i++)
    args.at[i] = narrow(narrower, args.at[i]);
  return tw_expr_with_args(narrower->arena, expr, args);
}

static const TwExpr *compute_in(const Narrower *narrower, const TwExpr *expr, TwType type) {
  TwArena *arena = narrower->arena;
  const TwExpr *const *args = expr->args.at;
  if (expr->op == TW_OP_SELECT)
    return tw_select(arena, narrow(narrower, args[0]), convert(narrower, args[1], type),
                     convert(narrower, args[2], type));
  const TwExpr *a = convert(narrower, args[0], type);
  if (expr->args.count == 1)
    return tw_unary(arena, expr->op, a);
  const TwExpr *b = convert(narrower, args[1], type);
  int most = tw_types[expr->type].bits - 1;
  TwValueRange count = tw_value_range(narrower->ranges, args[1]);
  if (tw_op_is(expr->op, TW_OPS_SHIFT) && (count.low < 0 || count.high > most))
    b = tw_binary(arena, TW_OP_BIT_AND, b, tw_constant_lanes(arena, type, most, b->lanes));
  return tw_binary(arena, expr->op, a, b);
}

/* Whether the operation can be done in lanes of `bytes`, and as fast. x86 neither multiplies bytes,
 * nor shifts narrow lanes by different counts. */
static bool find_narrower_type(const Narrower *narrower, const TwExpr *expr, int bytes,
                               TwType *type) {
  TwValueRanges *ranges = narrower->ranges;
  TwOp op = expr->op;
  const TwExpr *first = expr->args.at[0];
  const TwExpr *last = expr->args.at[expr->args.count - 1];
  TwValueRange count = tw_value_range(ranges, last);
  int shift = 0;
  if (tw_op_is(op, TW_OPS_SHIFT) &&
      (count.low < 0 || count.high >= 8 * bytes || (last->op != TW_OP_BROADCAST && bytes < 4)))
    return false;
  if (op == TW_OP_POPCOUNT && count.low < 0) /* it would lose copies of the sign */
    return false;
  if (bytes == 1 && (op == TW_OP_MUL ||
                     (tw_op_is(op, TW_OPS_DIVISION) && !tw_is_right_shift(ranges, expr, &shift))))
    return false;
  if (tw_op_is(op, TW_OPS_ARITHMETIC | TW_OPS_BITWISE | TW_OPS_CHOICE) || op == TW_OP_SHL) {
    *type = tw_integer_type(bytes, tw_value_range(ranges, expr).low < 0);
    return true;
  }
  return tw_find_holding_type(ranges, TW_EXPRS(expr, first, last), bytes, type);
}

/* For the same reasons, these are better done after they are widened than before. */
static bool gains_by_widening(const Narrower *narrower, const TwExpr *expr) {
  TwOp op = expr->op;
  int bytes = tw_type_size(expr->type);
  bool is_awkward = bytes == 1 || (bytes == 2 && tw_op_is(op, TW_OPS_SHIFT) &&
                                   expr->args.at[1]->op != TW_OP_BROADCAST);
  if (op == TW_OP_SHL || op == TW_OP_MUL)
    return is_awkward && tw_never_wraps(narrower->ranges, expr);
  return is_awkward &&
         (op == TW_OP_SHR || (expr->args.count == 2 && expr->args.at[1]->op == TW_OP_BROADCAST &&
                              (op == TW_OP_BIT_AND || tw_op_is(op, TW_OPS_DIVISION)) &&
                              tw_value_range(narrower->ranges, expr->args.at[1]).low > 0));
}

static const TwExpr *convert_cast(const Narrower *narrower, const TwExpr *expr, TwType type) {
  TwArena *arena = narrower->arena;
  const TwExpr *value = expr->args.at[0];
  if (value->type == TW_BOOL)
    return tw_cast(arena, type, narrow(narrower, value));
  if (!tw_is_integer_data(value))
    return tw_cast(arena, type, narrow_operands(narrower, expr));
  if (tw_type_size(type) <= tw_type_size(expr->type) || tw_never_wraps(narrower->ranges, expr))
    return convert(narrower, value, type);
  return tw_cast(arena, type, convert(narrower, value, expr->type));
}

/* A vector of integers, wrapped to `type`. */
static const TwExpr *convert(const Narrower *narrower, const TwExpr *expr, TwType type) {
  TwArena *arena = narrower->arena;
  const TwExpr *const *args = expr->args.at;
  int own_bytes = tw_type_size(expr->type);
  int used_bytes = tw_type_size(type);
  if (expr->op == TW_OP_BROADCAST) {
    const TwExpr *lane = tw_peel_casts(narrower->ranges, args[0]);
    return type == expr->type ? expr
                              : tw_broadcast(arena, tw_cast_folded(arena, type, lane), expr->lanes);
  }
  if (expr->op == TW_OP_RAMP && used_bytes < own_bytes)
    return tw_ramp(arena, tw_cast_folded(arena, type, args[0]),
                   tw_cast_folded(arena, type, args[1]), expr->lanes);
  if (expr->op == TW_OP_CAST)
    return convert_cast(narrower, expr, type);
  if (tw_op_is(expr->op, TW_OPS_OPAQUE | TW_OPS_LEAF))
    return tw_cast(arena, type, narrow_operands(narrower, expr));
  int bytes = MAX(narrower->lane_bytes, used_bytes);
  const TwExpr *idiom = tw_find_idiom(narrower->ranges, expr, MIN(used_bytes, own_bytes), bytes);
  if (idiom)
    return convert(narrower, idiom, type);
  TwType working = expr->type;
  if (used_bytes > own_bytes && gains_by_widening(narrower, expr))
    working = tw_integer_type(used_bytes, tw_type_is_signed(type) || tw_type_is_signed(expr->type));
  else if (bytes >= own_bytes || !find_narrower_type(narrower, expr, bytes, &working))
    return tw_cast(arena, type, narrow_operands(narrower, expr));
  return tw_cast(arena, type, compute_in(narrower, expr, working));
}

static const TwExpr *narrow(const Narrower *narrower, const TwExpr *expr) {
  if (expr->lanes == 1 || expr->type == TW_INDEX || expr->args.count == 0)
    return expr;
  if (tw_is_integer_data(expr))
    return convert(narrower, expr, expr->type);
  const TwExpr *first = expr->args.at[0];
  if (first->lanes == 1 || !tw_is_integer_data(first))
    return narrow_operands(narrower, expr);
  TwType type;
  if (tw_op_is_comparison(expr->op) && tw_type_size(first->type) > narrower->lane_bytes &&
      tw_find_holding_type(narrower->ranges, expr->args, narrower->lane_bytes, &type))
    return compute_in(narrower, expr, type);
  /* Every processor makes floats of this type. */
  if (expr->op == TW_OP_CAST && tw_type_is_float(expr->type) &&
      tw_value_fits(narrower->ranges, first, TW_I32))
    return tw_cast(narrower->arena, expr->type, convert(narrower, first, TW_I32));
  return narrow_operands(narrower, expr);
}

static bool has_integers(const TwExpr *expr) {
  if (expr->lanes == 1 || expr->op == TW_OP_LOAD)
    return expr->lanes > 1 && tw_is_integer_data(expr);
  for (int i = 0; !tw_is_integer_data(expr) && i < expr->args.count; i++)
    if (has_integers(expr->args.at[i]))
      return true;
  return tw_is_integer_data(expr);
}

const TwExpr *tw_narrow_lanes(TwValueRanges *ranges, const TwExpr *expr, int lane_bytes) {
  return has_integers(expr) ? narrow(&(Narrower){ranges, ranges->arena, lane_bytes}, expr) : expr;
}

const TwExpr *tw_narrow_to(TwValueRanges *ranges, const TwExpr *expr, TwType type) {
  if (!tw_value_fits(ranges, expr, type))
    return NULL;
  expr = convert(&(Narrower){ranges, ranges->arena, tw_type_size(type)}, expr, type);
  return tw_find_widest_lane(expr) <= tw_type_size(type) ? expr : NULL;
}
