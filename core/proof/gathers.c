/* Which element B[index[k], j] is cannot be said in a set. But it is a function of k and j, so it
 * is the element [k, j] of a tensor that is defined by the pattern B[index[_], _]. The holes of a
 * pattern are its longest indices that have no data in them. Two elements with one pattern and
 * equal holes are the same, whatever the data, and that is all that reads.c needs to know. */
#include "core/proof/gathers.h"

#include "core/ir/walk.h"
#include "core/proof/unknowns.h"

typedef struct {
  TwArena *arena;
  TwExprs holes;
} HoleCutter;

static const TwExpr *cut_hole(const TwExpr *expr, void *data) {
  HoleCutter *cutter = data;
  if (expr->type != TW_INDEX || tw_expr_needs_data(expr))
    return NULL;
  tw_append(cutter->arena, &cutter->holes, expr);
  return tw_int(cutter->arena, 0);
}

const TwExpr *tw_name_gathered(TwProver *prover, const TwExpr *element) {
  TwArena *arena = prover->arena;
  if (!tw_exprs_need_data(element->args))
    return element;
  HoleCutter cutter = {.arena = arena};
  TwRewriter rewriter = {arena, .before_expr = cut_hole, .data = &cutter};
  const TwExpr *pattern =
      tw_expr_with_args(arena, element, tw_exprs_rewrite(element->args, &rewriter));
  int index = tw_exprs_find(prover->patterns, pattern);
  if (index < 0) {
    TwTensor tensor = {element->tensor->name, TW_TENSOR_SCRATCH, element->type,
                       .shape = cutter.holes}; /* only its rank is used */
    index = prover->patterns.count;
    tw_append(arena, &prover->patterns, pattern);
    tw_append(arena, &prover->gathered, tw_clone(arena, TwTensor, &tensor));
  }
  return tw_load(arena, prover->gathered.at[index], cutter.holes);
}

const TwExpr *tw_find_gathered(TwProver *prover, const TwProvedBuffer *buffer,
                               const TwExpr *element) {
  if (prover->patterns.count == 0)
    return NULL;
  const TwExpr *named = tw_name_gathered(prover, element);
  for (int i = 0; named != element && i < buffer->writes.count; i++)
    if (buffer->writes.at[i]->tensor == named->tensor)
      return named;
  return NULL;
}
