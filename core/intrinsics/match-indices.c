/* Compares the indices and the integers of the description with those of the region. */
#include "core/intrinsics/match-indices.h"

#include "core/intrinsics/divisions.h"
#include "core/ir/walk.h"
#include "core/ir/widening.h"

/* Leaves alone what has a size or a scalar that is still to be found. */
static const TwExpr *translate_settled(TwSearch *search, const TwMatch *match, const TwExpr *expr) {
  expr = tw_search_translate(search, match, expr);
  return tw_search_is_closed(search, expr)
             ? tw_box_settle_divisions(search->facts, &search->box, expr)
             : expr;
}

static TwLinear read_linear(TwSearch *search, const TwExpr *expr) {
  TwArena *arena = search->arena;
  expr = tw_strip_widening(expr);
  int64_t value;
  if (expr->type == TW_INDEX)
    return tw_expand_divisions(search->facts, &search->box, expr);
  if (tw_expr_is_int(expr, &value) && value > INT32_MIN && value < INT32_MAX)
    return (TwLinear){.constant = value};
  if (expr->op == TW_OP_ADD || expr->op == TW_OP_SUB)
    return tw_linear_add(arena, read_linear(search, expr->args.at[0]),
                         read_linear(search, expr->args.at[1]), expr->op == TW_OP_ADD ? 1 : -1);
  TwLinear atom = {0};
  tw_append(arena, &atom.terms, (TwTerm){expr, 1});
  return atom;
}

bool tw_search_match_sums(TwSearch *search, TwMatch *match, const TwExpr *pattern,
                          const TwExpr *actual) {
  TwArena *arena = search->arena;
  if (!tw_type_is_wide(pattern->type) || !tw_type_is_wide(actual->type) ||
      tw_expr_has_op(pattern, TW_OPS_MEMORY))
    return false;
  pattern = translate_settled(search, match, pattern);
  TwLinear gap =
      tw_linear_add(arena, read_linear(search, actual), read_linear(search, pattern), -1);
  if (gap.terms.count == 0)
    return gap.constant == 0;
  TwTerm unknown = {0};
  TwLinear rest = {.constant = gap.constant};
  for (int i = 0; i < gap.terms.count; i++) {
    TwTerm term = gap.terms.at[i];
    bool is_closed = tw_search_is_closed(search, term.atom);
    if (is_closed && term.atom->type == TW_INDEX && !tw_box_varies(&search->box, term.atom) &&
        !tw_expr_has_op(term.atom, TW_OPS_MEMORY))
      tw_append(arena, &rest.terms, term);
    else if (!is_closed && !unknown.atom && term.atom->op == TW_OP_VAR && ABS(term.factor) == 1)
      unknown = term;
    else
      return false;
  }
  if (unknown.atom)
    tw_search_bind(
        search, match, unknown.atom->var,
        tw_linear_to_expr(arena, tw_linear_add(arena, (TwLinear){0}, rest, -unknown.factor)));
  return unknown.atom != NULL;
}

bool tw_search_means_same(TwSearch *search, const TwMatch *match, const TwExpr *pattern,
                          const TwExpr *actual) {
  if (tw_type_is_float(actual->type) || tw_expr_has_op(pattern, TW_OPS_MEMORY) ||
      tw_expr_has_op(actual, TW_OPS_MEMORY))
    return false;
  pattern = tw_search_translate(search, match, pattern);
  return tw_search_is_closed(search, pattern) &&
         tw_are_equal_in_box(search->facts, &search->box, pattern, actual);
}

/* Bits, for the atoms that list_opaque_atoms takes besides the others. */
enum { WITH_DIVISIONS = 1, WITH_STEADY = 2, ALL_ATOMS = WITH_DIVISIONS | WITH_STEADY };

/* Whether the loops reach it through sums and divisions alone, which the views solve. */
static bool is_plain_division(TwSearch *search, const TwExpr *atom) {
  if (!tw_is_index_division(atom) || !tw_search_is_closed(search, atom))
    return false;
  TwLinear dividend = tw_linear_from_expr(search->arena, atom->args.at[0]);
  for (int i = 0; i < dividend.terms.count; i++) {
    const TwExpr *part = dividend.terms.at[i].atom;
    if (part->op != TW_OP_VAR && tw_box_varies(&search->box, part) &&
        !is_plain_division(search, part))
      return false;
  }
  return true;
}

static TwExprs list_opaque_atoms(TwSearch *search, const TwMatch *match, TwExprs indices,
                                 int taken) {
  TwExprs atoms = {0};
  for (int d = 0; d < indices.count; d++) {
    TwLinear linear = tw_linear_from_expr(search->arena, indices.at[d]);
    for (int i = 0; i < linear.terms.count; i++) {
      const TwExpr *atom = linear.terms.at[i].atom;
      if (atom->op != TW_OP_VAR && (taken & WITH_STEADY || tw_box_varies(&search->box, atom)) &&
          (taken & WITH_DIVISIONS ||
           !is_plain_division(search, tw_search_translate(search, match, atom))))
        tw_append(search->arena, &atoms, atom);
    }
  }
  return atoms;
}

typedef struct {
  TwExprs from;
  TwExprs to;
} OperandSwap;

static const TwExpr *swap_atom(const TwExpr *expr, void *data) {
  const OperandSwap *swap = data;
  int index = tw_exprs_find(swap->from, expr);
  return index < 0 ? NULL : swap->to.at[index];
}

TwExprs tw_search_translate_indices(TwSearch *search, const TwMatch *match, const TwExpr *pattern,
                                    const TwExpr *actual, TwExprs *pattern_parts,
                                    TwExprs *actual_parts) {
  OperandSwap swap = {0};
  for (int taken = 0; taken <= ALL_ATOMS; taken++) {
    swap.from = list_opaque_atoms(search, match, pattern->args, taken | WITH_STEADY);
    swap.to = list_opaque_atoms(search, match, actual->args, taken);
    if (swap.to.count == swap.from.count)
      break;
    swap.from.count = 0;
  }
  *pattern_parts = swap.from;
  *actual_parts = swap.to;
  TwRewriter rewriter = {search->arena, .before_expr = swap_atom, .data = &swap};
  TwExprs indices = tw_list_copy(search->arena, pattern->args);
  for (int d = 0; d < indices.count; d++)
    indices.at[d] = translate_settled(search, match, tw_expr_rewrite(indices.at[d], &rewriter));
  return indices;
}
