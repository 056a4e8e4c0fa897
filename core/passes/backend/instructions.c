/* Besides the dot products, this makes up for what x86 lacks: shifts of bytes, shifts of narrow
 * lanes by different counts, and any narrowing but that which saturates a signed lane. */
#include "core/passes/backend/instructions.h"

#include "core/ir/walk.h"
#include "core/passes/backend/dot-products.h"
#include "core/passes/backend/joined-bytes.h"
#include "core/passes/backend/merge-updates.h"
#include "core/passes/backend/zip.h"

typedef struct {
  TwArena *arena;
  const TwTarget *target;
  TwValueRanges ranges;
} InstructionSelector;

/* Halves the lanes of a signed vector until they are of `type`. */
static const TwExpr *pack(TwArena *arena, const TwExpr *value, TwType type) {
  for (int bytes = tw_type_size(value->type) / 2; bytes >= tw_type_size(type); bytes /= 2)
    value = tw_instruction(arena, "narrow_saturated",
                           bytes == tw_type_size(type) ? type : tw_integer_type(bytes, true),
                           value->lanes, TW_EXPRS(value));
  return value;
}

static const TwExpr *as_signed(TwArena *arena, const TwExpr *value) {
  return tw_cast(arena, tw_integer_type(tw_type_size(value->type), true), value);
}

static const TwExpr *select_cast(InstructionSelector *selector, const TwExpr *expr) {
  TwArena *arena = selector->arena;
  const TwExpr *value = expr->args.at[0];
  int bytes = tw_type_size(expr->type);
  if (value->type == TW_F32 && bytes < 4)
    return pack(arena, tw_cast(arena, TW_I32, value), expr->type);
  if (!tw_is_integer_data(value) || tw_type_size(value->type) <= bytes ||
      tw_type_size(value->type) == 8 || selector->target->architecture == TW_ARCHITECTURE_ARM ||
      tw_target_has(selector->target, TW_WITH(AVX512BW)))
    return NULL;
  TwType type = tw_integer_type(bytes, true);
  if (!tw_value_fits(&selector->ranges, value, type)) {
    if (bytes == 2 && !tw_target_has(selector->target, TW_WITH(AVX2)))
      return NULL;
    type = tw_integer_type(bytes, false);
    if (!tw_value_fits(&selector->ranges, value, type))
      value = tw_with_constant(arena, TW_OP_BIT_AND, value, tw_type_highest(type).i);
  }
  return tw_cast(arena, expr->type, pack(arena, as_signed(arena, value), type));
}

/* Shifts two bytes as one, and clears the bits that crossed over. */
static const TwExpr *shift_bytes_alike(TwArena *arena, const TwExpr *expr) {
  const TwExpr *count = expr->args.at[1]->args.at[0];
  const TwExpr *words = tw_reinterpret(arena, TW_U16, expr->args.at[0]);
  int lanes = expr->lanes;
  const TwExpr *by = NULL;
  const TwExpr *kept = NULL;
  const TwExpr *sign = NULL;
  int64_t known = 0;
  if (tw_expr_is_int(count, &known)) {
    known &= 7;
    by = tw_constant_lanes(arena, TW_U16, known, words->lanes);
    kept =
        tw_constant_lanes(arena, TW_U8, expr->op == TW_OP_SHL ? 255 << known : 255 >> known, lanes);
    sign = tw_constant_lanes(arena, TW_U8, 128 >> known, lanes);
  } else {
    count = tw_cast(arena, TW_U8, count);
    const TwExpr *low =
        tw_binary(arena, TW_OP_BIT_AND, count, tw_const(arena, TW_U8, (TwValue){7}));
    by = tw_broadcast(arena, tw_cast(arena, TW_U16, low), words->lanes);
    kept = tw_broadcast(
        arena, tw_binary(arena, expr->op, tw_const(arena, TW_U8, (TwValue){255}), count), lanes);
    sign = tw_broadcast(
        arena, tw_binary(arena, TW_OP_SHR, tw_const(arena, TW_U8, (TwValue){128}), count), lanes);
  }
  const TwExpr *shifted = tw_reinterpret(arena, TW_U8, tw_binary(arena, expr->op, words, by));
  shifted = tw_binary(arena, TW_OP_BIT_AND, shifted, kept);
  if (expr->op == TW_OP_SHR && tw_type_is_signed(expr->type))
    shifted = tw_binary(arena, TW_OP_SUB, tw_binary(arena, TW_OP_BIT_XOR, shifted, sign), sign);
  return tw_cast(arena, expr->type, shifted);
}

/* In lanes twice as wide: all at once if they fit a register, or else the even and the odd apart.
 * Each is moved to the high half, where it has its own sign and nothing above it. */
static const TwExpr *shift_each_lane(const InstructionSelector *selector, const TwExpr *expr) {
  TwArena *arena = selector->arena;
  int bits = tw_types[expr->type].bits;
  TwType wide = tw_integer_type(bits / 4, tw_type_is_signed(expr->type));
  const TwExpr *counts = tw_with_constant(arena, TW_OP_BIT_AND, expr->args.at[1], bits - 1);
  if (tw_type_size(wide) * expr->lanes <= selector->target->vector_bytes)
    return tw_cast(arena, expr->type,
                   tw_binary(arena, expr->op, tw_cast(arena, wide, expr->args.at[0]),
                             tw_cast(arena, wide, counts)));
  int64_t low_half = (INT64_C(1) << bits) - 1;
  const TwExpr *pairs = tw_reinterpret(arena, wide, expr->args.at[0]);
  counts = tw_reinterpret(arena, wide, counts);
  const TwExpr *even = tw_binary(arena, expr->op, tw_with_constant(arena, TW_OP_SHL, pairs, bits),
                                 tw_with_constant(arena, TW_OP_BIT_AND, counts, low_half));
  even = tw_with_constant(arena, TW_OP_SHR, tw_cast(arena, tw_integer_type(bits / 4, false), even),
                          bits);
  const TwExpr *odd =
      tw_binary(arena, expr->op, tw_with_constant(arena, TW_OP_BIT_AND, pairs, ~low_half),
                tw_with_constant(arena, TW_OP_SHR, counts, bits));
  odd = tw_with_constant(arena, TW_OP_BIT_AND, odd, ~low_half);
  return tw_reinterpret(arena, expr->type,
                        tw_binary(arena, TW_OP_BIT_OR, tw_cast(arena, wide, even), odd));
}

static bool shifts_by_lane(const TwExpr *expr) {
  for (int i = 0; expr->lanes > 1 && i < expr->args.count; i++)
    if (shifts_by_lane(expr->args.at[i]))
      return true;
  return tw_op_is(expr->op, TW_OPS_SHIFT) && expr->lanes > 1 &&
         expr->args.at[1]->op != TW_OP_BROADCAST;
}

static const TwExpr *select_shift(InstructionSelector *selector, const TwExpr *expr) {
  const TwTarget *target = selector->target;
  int bytes = tw_type_size(expr->type);
  int count = 0;
  if (bytes == 1 && expr->op == TW_OP_DIV && tw_is_right_shift(&selector->ranges, expr, &count))
    return tw_with_constant(selector->arena, TW_OP_SHR, expr->args.at[0], count);
  if (!tw_op_is(expr->op, TW_OPS_SHIFT) || target->architecture == TW_ARCHITECTURE_ARM)
    return NULL;
  if (expr->args.at[1]->op == TW_OP_BROADCAST)
    return bytes == 1 ? shift_bytes_alike(selector->arena, expr) : NULL;
  int narrowest = tw_target_has(target, TW_WITH(AVX512BW)) ? 2 : 4;
  /* The operands are written twice, which must not compound. */
  if (!tw_target_has(target, TW_WITH(AVX2)) || bytes >= narrowest ||
      shifts_by_lane(expr->args.at[0]) || shifts_by_lane(expr->args.at[1]))
    return NULL;
  return shift_each_lane(selector, expr);
}

/* gcc would spend several shifts and sums on what is one cheap instruction. */
static const TwExpr *select_product(InstructionSelector *selector, const TwExpr *expr) {
  for (int i = 0; i < 2 && tw_type_size(expr->type) == 2; i++) {
    int64_t factor = 0;
    if (tw_value_is_known(&selector->ranges, expr->args.at[i], &factor) &&
        __builtin_popcountll(ABS(factor)) > 1 && tw_target_has(selector->target, TW_WITH(AVX2)))
      return tw_instruction(selector->arena, "multiply", expr->type, expr->lanes, expr->args);
  }
  return NULL;
}

/* Another spelling of its outermost operation, or NULL. */
static const TwExpr *restate(InstructionSelector *selector, const TwExpr *expr) {
  TwArena *arena = selector->arena;
  if (expr->lanes < 4)
    return NULL;
  if (expr->op == TW_OP_CAST)
    return select_cast(selector, expr);
  if (tw_is_instruction(expr, "narrow_saturated") && !tw_type_is_signed(expr->args.at[0]->type) &&
      selector->target->architecture != TW_ARCHITECTURE_ARM) {
    const TwExpr *held =
        tw_with_constant(arena, TW_OP_MIN, expr->args.at[0], tw_type_highest(expr->type).i);
    return pack(arena, as_signed(arena, held), expr->type);
  }
  return (expr->op == TW_OP_MUL ? select_product : select_shift)(selector, expr);
}

/* `is_in_sum` if the sum that it is a part of has been tried. */
static const TwExpr *select_in(InstructionSelector *selector, const TwExpr *expr, bool is_in_sum) {
  if (expr->lanes == 1 || expr->op == TW_OP_LOAD || expr->type == TW_INDEX)
    return expr;
  bool is_sum = expr->op == TW_OP_ADD || expr->op == TW_OP_SUB;
  if (tw_is_integer_data(expr)) {
    const TwExpr *other = tw_load_joined_bytes(selector->arena, expr);
    if (!other && (is_sum || expr->op == TW_OP_MUL) && !is_in_sum)
      other = tw_select_dot_products(&selector->ranges, selector->target, expr);
    other = other ? other : restate(selector, expr);
    if (other)
      return select_in(selector, other, is_sum || expr->op == TW_OP_MUL);
  }
  TwExprs args = tw_list_copy(selector->arena, expr->args);
  for (int i = 0; i < args.count; i++)
    args.at[i] = select_in(selector, args.at[i], is_sum);
  return tw_expr_with_args(selector->arena, expr, args);
}

static const TwStmt *merge_in_block(const TwStmt *stmt, void *arena) {
  return stmt->kind == TW_STMT_BLOCK ? tw_merge_updates(arena, stmt) : stmt;
}

static const TwExpr *leave_expr(const TwExpr *expr, void *data) {
  return expr;
}

static const TwStmt *select_in_store(const TwStmt *stmt, void *data) {
  InstructionSelector *selector = data;
  if (stmt->kind != TW_STMT_STORE)
    return NULL;
  const TwExpr *value = select_in(selector, stmt->store.value, false);
  return value == stmt->store.value ? stmt
                                    : tw_store(selector->arena, stmt->origin, stmt->store.buffer,
                                               stmt->store.indices, value, NULL);
}

static bool find_integers(const TwExpr *expr, void *data) {
  bool *is_found = data;
  *is_found |= expr->lanes > 1 && tw_is_integer_data(expr);
  return !*is_found && expr->lanes > 1 && expr->op != TW_OP_LOAD;
}

const TwFunc *tw_select_instructions(TwArena *arena, const TwFunc *func, const TwTarget *target,
                                     GError **error) {
  bool has_integers = false;
  tw_stmt_visit(func->body, &(TwVisitor){.enter_expr = find_integers, .data = &has_integers});
  if (!has_integers)
    return func;
  const TwStmt *body =
      tw_stmt_rewrite(func->body, &(TwRewriter){arena, .after_stmt = merge_in_block,
                                                .before_expr = leave_expr, .data = arena});
  InstructionSelector selector = {arena, target, {.arena = arena}};
  body = tw_stmt_rewrite(
      body, &(TwRewriter){arena, select_in_store, .before_expr = leave_expr, .data = &selector});
  return tw_func_with_body(arena, func, body);
}
