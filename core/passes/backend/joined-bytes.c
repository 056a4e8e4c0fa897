/* Each byte of a value is traced to where it comes from: a load, the sign of a load, or nowhere, if
 * it is zero. Casts, masks and shifts move these sources, and `|`, `^` and `+` merge two values
 * that have no byte in common. So `i32(i8(A[1])) * 256 + i32(A[0])` is A[0], A[1] and twice the
 * sign of A[1], which makes it a load of an i16. */
#include "core/passes/backend/joined-bytes.h"

#include "core/analysis/linear.h"
#include "core/passes/backend/value-ranges.h"

enum { MOST_BYTES = 8 };

typedef struct {
  const TwExpr *load; /* NULL for zero */
  bool is_sign;
} ByteSource;

/* From the lowest byte. Those beyond the value's type mean nothing. */
typedef struct {
  ByteSource at[MOST_BYTES];
} ByteSources;

static bool trace(const TwExpr *expr, ByteSources *bytes);

static bool get_constant(const TwExpr *expr, int64_t *value) {
  return tw_expr_is_int(expr->op == TW_OP_BROADCAST ? expr->args.at[0] : expr, value);
}

static bool trace_cast(const TwExpr *value, ByteSources *bytes) {
  if (!trace(value, bytes))
    return false;
  int size = tw_type_size(value->type);
  const TwExpr *sign = tw_type_is_signed(value->type) ? bytes->at[size - 1].load : NULL;
  for (int i = size; i < MOST_BYTES; i++)
    bytes->at[i] = (ByteSource){sign, sign != NULL};
  return true;
}

static bool trace_shift(const TwExpr *value, int64_t bits, ByteSources *bytes) {
  if (bits % 8 != 0 || !trace(value, bytes))
    return false;
  for (int i = MOST_BYTES - 1; i >= 0; i--)
    bytes->at[i] = i >= bits / 8 ? bytes->at[i - bits / 8] : (ByteSource){0};
  return true;
}

static bool trace_mask(const TwExpr *value, uint64_t mask, ByteSources *bytes) {
  bool is_traced = trace(value, bytes);
  for (int i = 0; is_traced && i < tw_type_size(value->type); i++) {
    uint8_t kept = (uint8_t)(mask >> 8 * i);
    is_traced = kept == 0 || kept == UINT8_MAX;
    bytes->at[i] = kept ? bytes->at[i] : (ByteSource){0};
  }
  return is_traced;
}

static bool is_merge(const TwExpr *expr) {
  return expr->op == TW_OP_ADD || expr->op == TW_OP_BIT_OR || expr->op == TW_OP_BIT_XOR;
}

/* The second operand is the short one of a long sum, so it is tried first. */
static bool trace_merge(const TwExpr *expr, ByteSources *bytes) {
  ByteSources other;
  if (!trace(expr->args.at[1], &other) || !trace(expr->args.at[0], bytes))
    return false;
  for (int i = 0; i < tw_type_size(expr->type); i++) {
    if (bytes->at[i].load && other.at[i].load)
      return false;
    bytes->at[i] = other.at[i].load ? other.at[i] : bytes->at[i];
  }
  return true;
}

static bool trace(const TwExpr *expr, ByteSources *bytes) {
  const TwExpr *const *args = expr->args.at;
  *bytes = (ByteSources){{{expr, false}}};
  if (!tw_is_integer_data(expr))
    return false;
  if (expr->op == TW_OP_LOAD)
    return tw_type_size(expr->type) == 1;
  if (expr->op == TW_OP_CAST)
    return trace_cast(args[0], bytes);
  if (is_merge(expr))
    return trace_merge(expr, bytes);
  int64_t constant = 0;
  if (expr->op == TW_OP_SHL)
    return get_constant(args[1], &constant) &&
           trace_shift(args[0], constant & (tw_types[expr->type].bits - 1), bytes);
  if ((expr->op != TW_OP_MUL && expr->op != TW_OP_BIT_AND) ||
      (!get_constant(args[1], &constant) && !get_constant(args[0], &constant)))
    return false;
  const TwExpr *value = get_constant(args[1], NULL) ? args[0] : args[1];
  if (expr->op == TW_OP_BIT_AND)
    return trace_mask(value, constant, bytes);
  return __builtin_popcountll(constant) == 1 &&
         trace_shift(value, __builtin_ctzll(constant), bytes);
}

/* Whether `load` is byte `number` of the groups of `size` that start at `first`. */
static bool is_in_place(TwArena *arena, const TwExpr *first, const TwExpr *load, int number,
                        int size) {
  const TwExpr *start = first->args.at[0], *offset = load->args.at[0];
  if (load->lanes > 1) {
    if (offset->op != TW_OP_RAMP || !tw_expr_equals_int(offset->args.at[1], size))
      return false;
    start = start->args.at[0];
    offset = offset->args.at[0];
  }
  int64_t distance = 0;
  return load->tensor == first->tensor && tw_linear_difference(arena, offset, start, &distance) &&
         distance == number;
}

bool tw_find_joined_bytes(TwArena *arena, const TwExpr *expr, TwJoinedBytes *joined) {
  ByteSources bytes;
  if (!is_merge(expr) || !trace(expr, &bytes))
    return false;
  int size = 0, room = tw_type_size(expr->type);
  while (size < room && bytes.at[size].load && !bytes.at[size].is_sign)
    size++;
  if (size < 2 || (size & (size - 1)))
    return false;
  for (int i = 0; i < size; i++)
    if (!is_in_place(arena, bytes.at[0].load, bytes.at[i].load, i, size))
      return false;
  bool is_signed = size < room ? bytes.at[size].is_sign : tw_type_is_signed(expr->type);
  for (int i = size; i < room; i++)
    if (bytes.at[i].is_sign != is_signed ||
        !tw_expr_equal(bytes.at[i].load, is_signed ? bytes.at[size - 1].load : NULL))
      return false;
  *joined = (TwJoinedBytes){bytes.at[0].load, tw_integer_type(size, is_signed)};
  return true;
}

const TwExpr *tw_load_joined_bytes(TwArena *arena, const TwExpr *vector) {
  TwJoinedBytes joined;
  if (!tw_find_joined_bytes(arena, vector, &joined))
    return NULL;
  const TwExpr *offsets = tw_ramp(arena, joined.first->args.at[0]->args.at[0], tw_int(arena, 1),
                                  vector->lanes * tw_type_size(joined.type));
  const TwExpr *bytes = tw_load(arena, joined.first->tensor, TW_EXPRS(offsets));
  return tw_cast(arena, vector->type,
                 tw_instruction(arena, "join_bytes", joined.type, vector->lanes, TW_EXPRS(bytes)));
}
