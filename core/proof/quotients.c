/* To isl, f / n and f % n are unknowns, so two iterations of a fused loop seem able to write the
 * same tile. But for n > 0, either the quotients of x and y are in the order of x and y, or they
 * are equal and the remainders are as far apart as x and y. That much is affine. */
#include "core/proof/quotients.h"

#include "core/proof/canonical.h"
#include "core/proof/size-products.h"

enum { MOST_RELATED_PAIRS = 12 };

/* The unknowns that divide by sizes, with one for each dividend and divisor. */
static TwExprs list_quotients(const TwAffine *affine) {
  TwExprs quotients = {0};
  for (int i = 0; i < affine->unknowns.count; i++) {
    const TwExpr *unknown = affine->unknowns.at[i];
    if (unknown->type != TW_INDEX || (unknown->op != TW_OP_DIV && unknown->op != TW_OP_MOD) ||
        !tw_is_of_sizes(affine->sizes, unknown->args.at[1]))
      continue;
    const TwExpr *quotient =
        tw_binary(affine->arena, TW_OP_DIV, unknown->args.at[0], unknown->args.at[1]);
    if (tw_exprs_find(quotients, quotient) < 0)
      tw_append(affine->arena, &quotients, quotient);
  }
  return quotients;
}

static const TwExpr *either(TwArena *arena, const TwExpr *a, const TwExpr *b) {
  return tw_binary(arena, TW_OP_OR, a, b);
}

static const TwExpr *state_relation(TwArena *arena, const TwExpr *p, const TwExpr *q) {
  const TwExpr *x = p->args.at[0], *y = q->args.at[0], *n = p->args.at[1];
  const TwExpr *gap =
      tw_sub(arena, tw_binary(arena, TW_OP_MOD, x, n), tw_binary(arena, TW_OP_MOD, y, n));
  const TwExpr *level = tw_and(arena, tw_binary(arena, TW_OP_EQ, p, q),
                               tw_binary(arena, TW_OP_EQ, gap, tw_sub(arena, x, y)));
  const TwExpr *below =
      tw_and(arena, tw_binary(arena, TW_OP_LT, p, q), tw_binary(arena, TW_OP_LT, x, y));
  const TwExpr *above =
      tw_and(arena, tw_binary(arena, TW_OP_GT, p, q), tw_binary(arena, TW_OP_GT, x, y));
  return either(arena, either(arena, tw_binary(arena, TW_OP_LE, n, tw_int(arena, 0)), level),
                either(arena, below, above));
}

TwCaseSet tw_relate_quotients(TwCaseSet cases) {
  TwArena *arena = cases.affine.arena;
  TwExprs quotients = list_quotients(&cases.affine);
  int related = 0;
  for (int i = 0; i < quotients.count; i++)
    for (int j = 0; j < i && related < MOST_RELATED_PAIRS && !tw_cases_are_over(cases); j++)
      if (tw_same_canonical(arena, quotients.at[i]->args.at[1], quotients.at[j]->args.at[1])) {
        cases = tw_cases_narrow(cases, state_relation(arena, quotients.at[i], quotients.at[j]));
        related++;
      }
  return cases;
}
