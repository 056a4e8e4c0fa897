#include "core/intrinsics/spacing.h"

#include "core/analysis/witness.h"
#include "core/ir/walk.h"

bool tw_pair_fits_copy(const TwBox *box, const TwAccessPair *pair) {
  for (int d = 0; d < pair->indices.count; d++)
    if (pair->indices.at[d]->args.count > 0)
      return false;
  for (int i = 0; i < box->loops.count; i++)
    if (tw_expr_uses_var(pair->actual, box->loops.at[i].var) !=
        tw_exprs_use_var(pair->indices, box->loops.at[i].var))
      return false;
  return true;
}

/* Three elements that a loop takes one after the other. */
typedef struct {
  const TwExpr *accesses[3];
  const TwExpr *gaps[2];
  const TwExpr *is_uneven;
} Triple;

static Triple take_three(TwArena *arena, const TwBoxLoop *loop, const TwExpr *access) {
  const TwExpr *var = tw_var(arena, loop->var), *offsets[3];
  TwExprs shape = access->tensor->shape;
  Triple triple = {.is_uneven = tw_binary(arena, TW_OP_LT, tw_offset(arena, var, 2), loop->extent)};
  for (int i = 0; i < 3; i++) {
    triple.accesses[i] = tw_expr_replace(arena, access, loop->var, tw_offset(arena, var, i));
    offsets[i] = tw_int(arena, 0);
    for (int d = 0; d < shape.count; d++) {
      const TwExpr *index = triple.accesses[i]->args.at[d];
      offsets[i] = tw_add(arena, tw_mul(arena, offsets[i], shape.at[d]), index);
      triple.is_uneven = tw_and_all(
          arena, TW_EXPRS(triple.is_uneven, tw_binary(arena, TW_OP_LE, tw_int(arena, 0), index),
                          tw_binary(arena, TW_OP_LT, index, shape.at[d])));
    }
  }
  for (int i = 0; i < 2; i++)
    triple.gaps[i] = tw_sub(arena, offsets[i + 1], offsets[i]);
  triple.is_uneven =
      tw_and(arena, triple.is_uneven, tw_binary(arena, TW_OP_NE, triple.gaps[0], triple.gaps[1]));
  return triple;
}

static long long evaluate(const TwExpr *expr, TwBindings point) {
  int64_t value = 0;
  tw_expr_evaluate(expr, point, &value);
  return value;
}

static const char *spell_at(TwArena *arena, TwExprs indices, TwBindings point) {
  const char *text = "";
  for (int d = 0; d < indices.count; d++)
    text = tw_arena_printf(arena, "%s%s%lld", text, d ? ", " : "", evaluate(indices.at[d], point));
  return text;
}

static const char *describe(TwArena *arena, const TwBoxLoop *loop, Triple triple,
                            TwBindings point) {
  const TwTensor *tensor = triple.accesses[0]->tensor;
  return tw_arena_printf(
      arena,
      _("%s is not evenly spaced along %s: where its shape is [%s], the loop goes from [%s] to "
        "[%s] to [%s], in steps of %lld and %lld elements"),
      tensor->name, loop->name, spell_at(arena, tensor->shape, point),
      spell_at(arena, triple.accesses[0]->args, point),
      spell_at(arena, triple.accesses[1]->args, point),
      spell_at(arena, triple.accesses[2]->args, point), evaluate(triple.gaps[0], point),
      evaluate(triple.gaps[1], point));
}

const char *tw_show_uneven_spacing(TwFacts *facts, const TwBox *box, const TwExpr *access) {
  TwArena *arena = tw_facts_get_arena(facts);
  int depth = tw_box_enter(facts, box);
  const char *text = NULL;
  for (int i = 0; !text && i < box->loops.count; i++) {
    const TwBoxLoop *loop = &box->loops.at[i];
    Triple triple = take_three(arena, loop, access);
    TwBindings point;
    if (tw_expr_uses_var(access, loop->var) &&
        tw_facts_find_witness(
            facts, tw_and(arena, triple.is_uneven, tw_and_all(arena, box->conditions)), &point))
      text = describe(arena, loop, triple, point);
  }
  tw_facts_drop_to(facts, depth);
  return text;
}
