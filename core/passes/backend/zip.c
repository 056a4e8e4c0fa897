/* Two expressions of one shape are interleaved by interleaving their leaves, so that
 * `A[2 * i] & 15` and `A[2 * i + 1] & 15` give `A[i] & 15` with twice the lanes. */
#include "core/passes/backend/zip.h"

#include "core/analysis/linear.h"
#include "core/passes/backend/vector-access.h"

const TwExpr *tw_reinterpret(TwArena *arena, TwType type, const TwExpr *vector) {
  if (tw_type_size(type) == tw_type_size(vector->type))
    return tw_cast(arena, type, vector);
  int lanes = vector->lanes * tw_type_size(vector->type) / tw_type_size(type);
  return tw_instruction(arena, "reinterpret", type, lanes, TW_EXPRS(vector));
}

bool tw_loads_are_dense(const TwExpr *expr) {
  for (int i = 0; expr->lanes > 1 && i < expr->args.count; i++) {
    const TwExpr *arg = expr->args.at[i];
    bool is_dense = expr->op != TW_OP_LOAD     ? tw_loads_are_dense(arg)
                    : i < expr->args.count - 1 ? arg->op == TW_OP_BROADCAST
                                               : tw_is_dense(arg);
    if (!is_dense)
      return false;
  }
  return true;
}

static const TwExpr *join_ramps(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  int64_t gap = 0;
  if (a->type != TW_INDEX || !tw_linear_difference(arena, b->args.at[0], a->args.at[0], &gap) ||
      gap <= 0 || gap > G_MAXINT || !tw_expr_equals_int(a->args.at[1], 2 * gap) ||
      !tw_expr_equals_int(b->args.at[1], 2 * gap))
    return NULL;
  return tw_ramp(arena, a->args.at[0], tw_int(arena, gap), 2 * a->lanes);
}

/* NULL unless the two differ only in where their loads start. */
static const TwExpr *join(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  if (!a || !b || a->op != b->op || a->type != b->type || a->args.count != b->args.count)
    return NULL;
  if (a->op == TW_OP_BROADCAST)
    return tw_expr_equal(a, b) ? tw_broadcast(arena, a->args.at[0], 2 * a->lanes) : NULL;
  if (a->op == TW_OP_RAMP)
    return join_ramps(arena, a, b);
  bool is_alike = a->op == TW_OP_LOAD          ? a->tensor == b->tensor
                  : a->op == TW_OP_INSTRUCTION ? g_str_equal(a->callee, b->callee)
                                               : !tw_op_is(a->op, TW_OPS_OPAQUE | TW_OPS_LEAF);
  TwExprs args = {0};
  for (int i = 0; is_alike && i < a->args.count; i++) {
    bool is_by_lane = a->args.at[i]->lanes == a->lanes && b->args.at[i]->lanes == a->lanes;
    tw_append(arena, &args, is_by_lane ? join(arena, a->args.at[i], b->args.at[i]) : NULL);
    is_alike = args.at[i] != NULL;
  }
  if (!is_alike)
    return NULL;
  return a->op == TW_OP_INSTRUCTION ? tw_instruction(arena, a->callee, a->type, 2 * a->lanes, args)
                                    : tw_expr_with_args(arena, a, args);
}

/* Those at `first`, `first + step` and so on. */
static const TwExpr *join_all(TwArena *arena, TwExprs vectors, int first, int step) {
  if (step == vectors.count)
    return vectors.at[first];
  const TwExpr *evens = join_all(arena, vectors, first, 2 * step);
  return evens ? join(arena, evens, join_all(arena, vectors, first + step, 2 * step)) : NULL;
}

/* The scalars as one short vector, which is a single load if they are neighbours in memory. */
static const TwExpr *gather_scalars(TwArena *arena, TwExprs scalars) {
  const TwExpr *first = scalars.at[0];
  bool is_row = first->op == TW_OP_LOAD && first->args.count == 1;
  for (int i = 1; is_row && i < scalars.count; i++) {
    const TwExpr *next = scalars.at[i];
    int64_t gap = 0;
    is_row = next->op == TW_OP_LOAD && next->tensor == first->tensor &&
             tw_linear_difference(arena, next->args.at[0], first->args.at[0], &gap) && gap == i;
  }
  if (!is_row || first->tensor->data)
    return tw_instruction(arena, "lanes", first->type, scalars.count, scalars);
  return tw_load(arena, first->tensor,
                 TW_EXPRS(tw_ramp(arena, first->args.at[0], tw_int(arena, 1), scalars.count)));
}

const TwExpr *tw_zip_freely(TwArena *arena, TwExprs vectors) {
  const TwExpr *joined = join_all(arena, vectors, 0, 1);
  if (joined)
    return tw_loads_are_dense(joined) ? joined : NULL;
  TwExprs scalars = {0};
  for (int i = 0; i < vectors.count; i++) {
    if (vectors.at[i]->op != TW_OP_BROADCAST)
      return NULL;
    tw_append(arena, &scalars, vectors.at[i]->args.at[0]);
  }
  return tw_instruction(arena, "repeat", vectors.at[0]->type, vectors.count * vectors.at[0]->lanes,
                        TW_EXPRS(gather_scalars(arena, scalars)));
}

/* For A[i] and A[i + 1], as in a filter. Each vector has all that its half of the result needs, so
 * no lane has to cross between halves of 16 bytes, which x86 cannot do in one shuffle. */
static const TwExpr *zip_overlapping(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  enum { HALF_BYTES = 16 };
  int64_t gap = 0;
  if (a->op != TW_OP_LOAD || b->op != TW_OP_LOAD || a->tensor != b->tensor || a->args.count != 1 ||
      a->lanes * tw_type_size(a->type) != HALF_BYTES || !tw_loads_are_dense(a) ||
      !tw_loads_are_dense(b) ||
      !tw_linear_difference(arena, b->args.at[0]->args.at[0], a->args.at[0]->args.at[0], &gap) ||
      gap < 1 || gap > a->lanes / 2)
    return NULL;
  int picks[2 * HALF_BYTES];
  for (int i = 0; i < 2 * a->lanes; i++)
    picks[i] = i;
  const TwExpr *both = tw_shuffle(arena, TW_EXPRS(a, b), picks, 2 * a->lanes);
  for (int i = 0; i < 2 * a->lanes; i++)
    picks[i] = i / 2 + i % 2 * (int)gap + (i < a->lanes ? 0 : a->lanes - (int)gap);
  return tw_shuffle(arena, TW_EXPRS(both), picks, 2 * a->lanes);
}

const TwExpr *tw_zip(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  const TwExpr *cheap = tw_zip_freely(arena, TW_EXPRS(a, b));
  cheap = cheap ? cheap : zip_overlapping(arena, a, b);
  if (cheap)
    return cheap;
  /* What both do last is done once, on the longer vector. */
  if (a->op == b->op && tw_op_is(a->op, TW_OPS_ARITHMETIC | TW_OPS_BITWISE) && a->args.count == 2) {
    const TwExpr *right = join(arena, a->args.at[1], b->args.at[1]);
    if (right)
      return tw_binary(arena, a->op, tw_zip(arena, a->args.at[0], b->args.at[0]), right);
  }
  return tw_instruction(arena, "interleave", a->type, 2 * a->lanes, TW_EXPRS(a, b));
}
