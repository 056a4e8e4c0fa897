/* Equal operations on equal operands give equal values. So f(c) and f(y) are equal wherever c = y,
 * though isl would see two unrelated unknowns. The first index is rewritten from its leaves up: an
 * operation that is not affine becomes one of the second index, if isl shows that their operands
 * are equal. The two then share their unknowns, and isl compares what is left.
 *
 * Before that, the points are divided by the tests of `select`s on the loops, since the operations
 * of two branches may have different partners. */
#include "core/proof/congruence.h"

#include "core/ir/walk.h"
#include "core/ir/widening.h"
#include "core/proof/canonical.h"
#include "core/proof/unknowns.h"

enum { MOST_DIVISIONS = 256 };

typedef struct {
  TwAffine affine;
  isl_set *where;
  TwExprs partners; /* the operations met so far */
} Congruence;

static bool are_equal(const Congruence *congruence, const TwExpr *a, const TwExpr *b) {
  TwAffine affine = congruence->affine;
  if (a->type != b->type)
    return false;
  if (tw_same_canonical(affine.arena, a, b))
    return true;
  if (tw_type_is_float(a->type))
    return false;
  const TwExpr *differ = tw_binary(affine.arena, TW_OP_NE, a, b);
  return tw_set_is_empty(tw_affine_narrow(&affine, isl_set_copy(congruence->where), differ, true));
}

/* An index with the same remainder by `divisor`: x % n + 1 gives x + 1. Only sums of indices are
 * entered, since they do not wrap. */
static const TwExpr *unwrap(TwArena *arena, const TwExpr *index, const TwExpr *divisor) {
  const TwExpr *core = tw_strip_widening(index);
  const TwExpr *const *args = core->args.at;
  if (core->op == TW_OP_MOD && tw_type_is_wide(core->type) &&
      tw_strip_widening(args[0])->type == TW_INDEX &&
      tw_same_canonical(arena, tw_strip_widening(args[1]), tw_strip_widening(divisor)))
    return unwrap(arena, tw_strip_widening(args[0]), divisor);
  bool is_sum =
      core->op == TW_OP_ADD || core->op == TW_OP_SUB || core->op == TW_OP_NEG ||
      (core->op == TW_OP_MUL && (args[0]->op == TW_OP_CONST || args[1]->op == TW_OP_CONST));
  if (core->type != TW_INDEX || !is_sum)
    return tw_cast(arena, TW_INDEX, core);
  TwExprs terms = tw_list_copy(arena, core->args);
  for (int i = 0; i < terms.count; i++)
    terms.at[i] = unwrap(arena, terms.at[i], divisor);
  return tw_expr_with_args(arena, core, terms);
}

static bool have_equal_remainders(const Congruence *congruence, const TwExpr *a, const TwExpr *b,
                                  const TwExpr *divisor) {
  TwArena *arena = congruence->affine.arena;
  const TwExpr *turn = tw_cast(arena, TW_INDEX, tw_strip_widening(divisor));
  return are_equal(congruence, a, b) || are_equal(congruence, tw_add(arena, a, turn), b) ||
         are_equal(congruence, a, tw_add(arena, b, turn));
}

static bool have_equal_operands(const Congruence *congruence, const TwExpr *a, const TwExpr *b) {
  TwArena *arena = congruence->affine.arena;
  for (int i = a->args.count - 1; i >= 0; i--) {
    const TwExpr *mine = a->args.at[i], *theirs = b->args.at[i];
    if (i == 0 && a->op == TW_OP_MOD && tw_type_is_wide(a->type))
      return have_equal_remainders(congruence, unwrap(arena, mine, a->args.at[1]),
                                   unwrap(arena, theirs, b->args.at[1]), a->args.at[1]);
    if (!are_equal(congruence, mine, theirs))
      return false;
  }
  return true;
}

/* Whether isl may take it for an unknown. */
static bool needs_partner(const TwExpr *expr) {
  if (expr->op == TW_OP_LOAD || expr->args.count == 0)
    return expr->op == TW_OP_LOAD;
  return expr->type != TW_INDEX && expr->type != TW_BOOL ? tw_strip_widening(expr) == expr
                                                         : tw_type_is_float(expr->args.at[0]->type);
}

static void note_partner(const TwExpr *expr, void *data) {
  Congruence *congruence = data;
  if (needs_partner(expr) && tw_exprs_find(congruence->partners, expr) < 0)
    tw_append(congruence->affine.arena, &congruence->partners, expr);
}

static const TwExpr *take_partner(const TwExpr *expr, void *data) {
  const Congruence *congruence = data;
  if (!needs_partner(expr) || tw_exprs_find(congruence->partners, expr) >= 0)
    return expr;
  for (int i = 0; i < congruence->partners.count; i++) {
    const TwExpr *other = congruence->partners.at[i];
    if (other->op == expr->op && other->type == expr->type &&
        other->args.count == expr->args.count &&
        (expr->op != TW_OP_LOAD || other->tensor == expr->tensor) &&
        have_equal_operands(congruence, expr, other))
      return other;
  }
  return expr;
}

static const TwExpr *take_or_become_partner(const TwExpr *expr, void *data) {
  const TwExpr *partner = take_partner(expr, data);
  note_partner(partner, data);
  return partner;
}

TwExprs tw_unify_unknowns(TwAffine affine, isl_set *where, TwExprs exprs) {
  Congruence congruence = {affine, where, {0}};
  TwRewriter rewriter = {affine.arena, .after_expr = take_or_become_partner, .data = &congruence};
  TwExprs unified = {0};
  for (int i = 0; i < exprs.count; i++)
    tw_append(affine.arena, &unified, tw_expr_rewrite(exprs.at[i], &rewriter));
  return unified;
}

/* The second index may itself spell one operation in two ways, so both are rewritten. */
static bool are_equal_as_partners(TwAffine affine, isl_set *where, const TwExpr *a,
                                  const TwExpr *b) {
  TwExprs unified = tw_unify_unknowns(affine, where, TW_EXPRS(b, a));
  return are_equal(&(Congruence){affine, where, {0}}, unified.at[1], unified.at[0]);
}

/* The test of the first `select` that is on indices alone and has more than indices in it. */
static const TwExpr *find_test(const TwExpr *expr) {
  if (expr->op == TW_OP_SELECT && !tw_expr_needs_data(expr->args.at[0]) &&
      tw_expr_has_op(expr, TW_OPS_CONVERSION))
    return expr->args.at[0];
  const TwExpr *test = NULL;
  for (int i = 0; !test && i < expr->args.count; i++)
    test = find_test(expr->args.at[i]);
  return test;
}

typedef struct {
  const TwExpr *test;
  bool truth;
} Decision;

static const TwExpr *take_branch(const TwExpr *expr, void *data) {
  const Decision *decision = data;
  if (expr->op != TW_OP_SELECT || !tw_expr_equal(expr->args.at[0], decision->test))
    return expr;
  return expr->args.at[decision->truth ? 1 : 2];
}

static bool compare(TwAffine affine, isl_set *where, const TwExpr *a, const TwExpr *b,
                    int *divisions) {
  TwArena *arena = affine.arena;
  if (tw_same_canonical(arena, a, b) || isl_set_is_empty(where) == isl_bool_true)
    return true;
  const TwExpr *test = find_test(a);
  test = test ? test : find_test(b);
  if (!test || ++*divisions > MOST_DIVISIONS)
    return are_equal_as_partners(affine, where, a, b);
  for (int truth = 0; truth < 2; truth++) {
    TwAffine inner = affine;
    g_autoptr(isl_set) part = tw_affine_narrow(&inner, isl_set_copy(where), test, truth);
    TwRewriter rewriter = {arena, .after_expr = take_branch, .data = &(Decision){test, truth}};
    if (!compare(inner, part, tw_expr_rewrite(a, &rewriter), tw_expr_rewrite(b, &rewriter),
                 divisions))
      return false;
  }
  return true;
}

bool tw_are_congruent(TwAffine affine, isl_set *where, const TwExpr *a, const TwExpr *b) {
  int divisions = 0;
  return compare(affine, where, a, b, &divisions);
}
