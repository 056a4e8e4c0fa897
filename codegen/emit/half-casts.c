#include "codegen/emit/half-casts.h"

enum { BF16_SHIFT = 16 }; /* a bf16 is the top half of an f32 */

static const TwExpr *call(TwArena *arena, const char *helper, TwType type, const TwExpr *a) {
  return tw_instruction(arena, helper, type, a->lanes, TW_EXPRS(a));
}

static const TwExpr *widen_to_f32(TwArena *arena, const TwExpr *half) {
  if (half->type == TW_F16)
    return call(arena, "convert", TW_F32, half);
  const TwExpr *bits = tw_cast(arena, TW_U32, tw_bitcast(arena, TW_U16, half));
  const TwExpr *count = tw_const(arena, TW_U32, (TwValue){.i = BF16_SHIFT});
  count = half->lanes > 1 ? tw_broadcast(arena, count, half->lanes) : count;
  return tw_bitcast(arena, TW_F32, tw_binary(arena, TW_OP_SHL, bits, count));
}

/* An f32 that rounds to the same `half` as the value does. */
static const TwExpr *approach_in_f32(TwArena *arena, TwType half, const TwExpr *value) {
  if (value->type == TW_INDEX)
    value = tw_cast(arena, TW_I64, value);
  /* An integer that f32 does not hold is infinite in f16 either way. */
  if (half == TW_BF16 && tw_type_is_integer(value->type) &&
      tw_types[value->type].bits > tw_types[TW_F32].format.precision) {
    value = call(arena, "round_to_odd", value->type, value);
    if (tw_type_size(value->type) == tw_type_size(TW_F64))
      value = tw_cast(arena, TW_F64, value);
  }
  if (value->type == TW_F64)
    value = call(arena, "round_to_odd", TW_F64, value);
  return tw_cast(arena, TW_F32, value);
}

static const TwExpr *round_f32(TwArena *arena, TwType half, const TwExpr *value) {
  if (half == TW_F16)
    return call(arena, "convert", TW_F16, value);
  const TwExpr *bits = call(arena, "round_to_bf16", TW_I32, tw_bitcast(arena, TW_I32, value));
  /* It fits, and processors narrow most cheaply by saturating. */
  return tw_bitcast(arena, TW_BF16,
                    bits->lanes > 1 ? call(arena, "narrow_saturated", TW_I16, bits)
                                    : tw_cast(arena, TW_I16, bits));
}

const TwExpr *tw_restate_half_cast(TwArena *arena, const TwExpr *cast) {
  if (cast->op != TW_OP_CAST)
    return NULL;
  const TwExpr *value = cast->args.at[0];
  if (tw_type_is_half(value->type))
    return tw_cast(arena, cast->type, widen_to_f32(arena, value));
  return tw_type_is_half(cast->type)
             ? round_f32(arena, cast->type, approach_in_f32(arena, cast->type, value))
             : NULL;
}
