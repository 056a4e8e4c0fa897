#include "core/analysis/offsets.h"

#include "core/analysis/linear.h"

static const TwExpr *find_scalar_offset(TwArena *arena, TwVars strides, TwExprs extents,
                                        TwExprs indices) {
  const TwExpr *offset = tw_int(arena, 0);
  for (int i = strides.count; i < indices.count; i++) {
    const TwExpr *rows = tw_mul(arena, offset, extents.at[i]);
    offset = tw_linear_normalize(arena, tw_add(arena, rows, indices.at[i]));
  }
  for (int i = strides.count - 1; i >= 0; i--) {
    const TwExpr *rows = tw_mul(arena, indices.at[i], tw_var(arena, strides.at[i]));
    offset = tw_linear_normalize(arena, tw_add(arena, rows, offset));
  }
  return offset;
}

static const TwExpr *scale_lanes(TwArena *arena, const TwExpr *lanes, const TwExpr *factor) {
  return tw_binary(arena, TW_OP_MUL, lanes, tw_broadcast(arena, factor, lanes->lanes));
}

static const TwExpr *add_lanes(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  return a && b ? tw_binary(arena, TW_OP_ADD, a, b) : a ? a : b;
}

static const TwExpr *find_gathered_offset(TwArena *arena, TwVars strides, TwExprs extents,
                                          TwExprs indices) {
  const TwExpr *offset = NULL;
  for (int i = strides.count; i < indices.count; i++)
    offset =
        add_lanes(arena, offset ? scale_lanes(arena, offset, extents.at[i]) : NULL, indices.at[i]);
  for (int i = strides.count - 1; i >= 0; i--)
    offset =
        add_lanes(arena, scale_lanes(arena, indices.at[i], tw_var(arena, strides.at[i])), offset);
  return offset;
}

const TwExpr *tw_find_offset(TwArena *arena, TwVars strides, TwExprs extents, TwExprs indices) {
  if (indices.count == 0 || indices.at[0]->lanes == 1)
    return find_scalar_offset(arena, strides, extents, indices);
  TwExprs bases = {0};
  TwExprs steps = {0};
  for (int i = 0; i < indices.count; i++) {
    const TwExpr *index = indices.at[i];
    if (index->op != TW_OP_RAMP && index->op != TW_OP_BROADCAST)
      return find_gathered_offset(arena, strides, extents, indices);
    tw_append(arena, &bases, index->args.at[0]);
    tw_append(arena, &steps, index->op == TW_OP_RAMP ? index->args.at[1] : tw_int(arena, 0));
  }
  return tw_ramp(arena, find_scalar_offset(arena, strides, extents, bases),
                 find_scalar_offset(arena, strides, extents, steps), indices.at[0]->lanes);
}
