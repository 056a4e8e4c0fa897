/* Pairs the operations of the description with those of the region. */
#include "core/intrinsics/search.h"

#include "core/analysis/simplify.h"
#include "core/intrinsics/match-indices.h"
#include "core/intrinsics/settings.h"
#include "core/intrinsics/spacing.h"
#include "core/ir/equal.h"
#include "core/ir/walk.h"
#include "core/ir/widening.h"

/* A stack of what is still to pair. Branches of the search share its tail. */
typedef struct Goal {
  const TwExpr *pattern;
  const TwExpr *actual;
  bool is_lazy; /* the region evaluates it only under a condition */
  const struct Goal *next;
} Goal;

static void solve(TwSearch *search, TwMatch match, const Goal *top);

static const Goal *push(TwSearch *search, const TwExpr *pattern, const TwExpr *actual, bool is_lazy,
                        const Goal *next) {
  Goal goal = {pattern, actual, is_lazy, next};
  return tw_clone(search->arena, Goal, &goal);
}

static bool has_loads(const TwExpr *expr) {
  return tw_expr_has_op(expr, TW_OPS_MEMORY);
}

/* `format` takes the region's side, then the intrinsic's. */
static bool differ(TwSearch *search, TwMatch *match, const Goal *goal, TwDifference difference,
                   const char *format) {
  if (!tw_search_tolerates(search, match, difference))
    return false;
  TwFlaw flaw = {difference, .region = tw_spell(search->arena, goal->actual),
                 .intrinsic = tw_spell(search->arena, goal->pattern)};
  tw_search_add_flaw(search, match, flaw, format, flaw.region, flaw.intrinsic);
  return true;
}

static void skip(TwSearch *search, TwMatch match, const Goal *goal, TwDifference difference,
                 const char *format) {
  if (differ(search, &match, goal, difference, format))
    solve(search, match, goal->next);
}

static void skip_operator(TwSearch *search, TwMatch match, const Goal *goal) {
  skip(search, match, goal, TW_DIFFERENCE_OPERATOR,
       _("the region has %s where the intrinsic has %s"));
}

static bool check_type(TwSearch *search, TwMatch *match, const Goal *goal) {
  TwType wanted = goal->pattern->type;
  TwType found = goal->actual->type;
  if (wanted == found || (tw_type_is_wide(wanted) && tw_type_is_wide(found)))
    return true;
  if (!tw_search_tolerates(search, match, TW_DIFFERENCE_TYPE))
    return false;
  TwFlaw flaw = {TW_DIFFERENCE_TYPE, .region = tw_type_name(found),
                 .intrinsic = tw_type_name(wanted)};
  tw_search_add_flaw(search, match, flaw, _("%s is %s, but %s is %s"),
                     tw_spell(search->arena, goal->actual), flaw.region,
                     tw_spell(search->arena, goal->pattern), flaw.intrinsic);
  return true;
}

static bool is_named(const TwExpr *actual, const char *name) {
  if (actual->op == TW_OP_VAR)
    return strcmp(actual->var->name, name) == 0;
  const TwTensor *tensor = actual->op == TW_OP_LOAD ? actual->tensor : NULL;
  return tensor && (strcmp(tensor->name, name) == 0 ||
                    (tensor->holds && strcmp(tensor->holds->name, name) == 0));
}

static bool check_choice(TwSearch *search, TwMatch *match, const Goal *goal, const char *formal) {
  const char *choice = tw_search_find_choice(search, formal);
  return !choice || is_named(goal->actual, choice) ||
         differ(search, match, goal, TW_DIFFERENCE_OPERAND,
                _("%s stands where %s does, but the step chooses another operand"));
}

static void solve_scalar(TwSearch *search, TwMatch match, const Goal *goal) {
  const TwVar *var = goal->pattern->var;
  if (tw_box_varies(&search->box, goal->actual)) {
    skip(search, match, goal,
         goal->actual->op == TW_OP_LOAD ? TW_DIFFERENCE_OPERAND : TW_DIFFERENCE_OPERATOR,
         _("%s changes inside the region, but %s is one scalar"));
  } else if (goal->is_lazy && has_loads(goal->actual)) {
    skip(search, match, goal, TW_DIFFERENCE_OPERAND,
         _("%s is read only under a condition, so it cannot be passed as %s"));
  } else if (check_choice(search, &match, goal, var->name)) {
    tw_search_bind(search, &match, var, goal->actual);
    solve(search, match, goal->next);
  }
}

static bool is_viewable(TwSearch *search, const TwMatch *match, const TwTensor *formal,
                        bool *has_loaded_origin) {
  TwOperand view;
  if (!tw_view_solve(search->facts, &search->box, match->pairs, formal, &view))
    return false;
  for (int d = 0; d < view.origin.count; d++) {
    if (!tw_search_is_closed(search, view.origin.at[d]))
      return false;
    *has_loaded_origin |= has_loads(view.origin.at[d]);
  }
  return true;
}

/* Whether the last pair, which has no view, is the only one of its tensor and a copy would fit. */
static bool is_only_uneven(TwSearch *search, const TwMatch *match) {
  const TwAccessPair *pair = &match->pairs.at[match->pairs.count - 1];
  for (int i = 0; i < match->pairs.count - 1; i++)
    if (match->pairs.at[i].formal == pair->formal)
      return false;
  return tw_pair_fits_copy(&search->box, pair);
}

static void skip_uneven(TwSearch *search, TwMatch match, const Goal *next) {
  if (!tw_search_tolerates(search, &match, TW_DIFFERENCE_STRIDE))
    return;
  match.pairs = tw_list_copy(search->arena, match.pairs);
  TwAccessPair *pair = &match.pairs.at[match.pairs.count - 1];
  pair->is_uneven = true;
  tw_search_add_flaw(search, &match, (TwFlaw){TW_DIFFERENCE_STRIDE, .formal = pair->formal},
                     _("%s must have fixed strides, and none were found for %s"),
                     pair->formal->name, tw_spell(search->arena, pair->actual));
  solve(search, match, next);
}

static void solve_access(TwSearch *search, TwMatch match, const Goal *goal) {
  const TwTensor *formal = goal->pattern->tensor;
  for (int i = 0; i < match.pairs.count; i++) {
    if (match.pairs.at[i].formal == formal &&
        match.pairs.at[i].actual->tensor != goal->actual->tensor) {
      skip(search, match, goal, TW_DIFFERENCE_OPERAND,
           _("%s is of another tensor than the one that %s already stands for"));
      return;
    }
  }
  if (!check_choice(search, &match, goal, formal->name))
    return;
  const Goal *next = goal->next;
  TwExprs patterns, actuals;
  TwExprs indices =
      tw_search_translate_indices(search, &match, goal->pattern, goal->actual, &patterns, &actuals);
  for (int i = 0; i < patterns.count; i++)
    next = push(search, patterns.at[i], actuals.at[i], goal->is_lazy, next);
  TwAccessPair pair = {formal, indices, goal->actual, .is_lazy = goal->is_lazy};
  tw_append(search->arena, &match.pairs, pair);
  bool has_loaded_origin = false;
  bool has_view = is_viewable(search, &match, formal, &has_loaded_origin);
  if (has_view && has_loaded_origin && goal->is_lazy)
    skip(search, match, goal, TW_DIFFERENCE_OPERAND,
         _("the index of %s is read only under a condition, so no address can be passed for %s"));
  else if (has_view)
    solve(search, match, next);
  else if (is_only_uneven(search, &match))
    skip_uneven(search, match, next);
  else
    skip(search, match, goal, TW_DIFFERENCE_INDEX,
         _("%s does not move with the loops as %s does with the axes"));
}

static void solve_arguments(TwSearch *search, TwMatch match, const Goal *goal, bool is_swapped) {
  const Goal *next = goal->next;
  for (int i = goal->pattern->args.count - 1; i >= 0; i--)
    next = push(search, goal->pattern->args.at[i], goal->actual->args.at[is_swapped ? 1 - i : i],
                goal->is_lazy || (i > 0 && tw_op_is(goal->actual->op, TW_OPS_LAZY)), next);
  solve(search, match, next);
}

static void solve_load(TwSearch *search, TwMatch match, const Goal *goal) {
  if (goal->pattern->tensor->kind != TW_TENSOR_CONSTANT)
    solve_access(search, match, goal);
  else if (tw_tables_equal(goal->pattern->tensor, goal->actual->tensor))
    solve_arguments(search, match, goal, false);
  else
    skip(search, match, goal, TW_DIFFERENCE_OPERAND, _("%s does not read the same table as %s"));
}

/* Leaves out item `skipped`. */
static const TwExpr *join_others(TwArena *arena, TwOp op, TwExprs items, int skipped) {
  items = tw_list_copy(arena, items);
  items.at[skipped] = NULL;
  return tw_join_operands(arena, items, op);
}

/* So that one scalar can stand for all the terms that do not vary. */
static TwExprs gather_invariants(TwSearch *search, TwOp op, TwExprs items) {
  TwExprs varying = {0};
  TwExprs invariant = {0};
  for (int i = 0; i < items.count; i++)
    tw_append(search->arena, tw_box_varies(&search->box, items.at[i]) ? &varying : &invariant,
              items.at[i]);
  if (invariant.count > 0)
    tw_append(search->arena, &varying, tw_join_operands(search->arena, invariant, op));
  return varying;
}

/* Where brackets do not change the result, any term may pair with any. Not so for float sums. */
static bool solve_chains(TwSearch *search, TwMatch match, const Goal *goal) {
  TwArena *arena = search->arena;
  TwOp op = goal->pattern->op;
  bool is_exact = !tw_type_is_float(goal->actual->type) || op == TW_OP_MIN || op == TW_OP_MAX;
  if (!is_exact || !tw_op_is(op, TW_OPS_COMMUTE) || tw_op_is_comparison(op))
    return false;
  TwExprs patterns = tw_operands(arena, goal->pattern, op);
  TwExprs actuals = tw_operands(arena, goal->actual, op);
  if (actuals.count != patterns.count)
    actuals = gather_invariants(search, op, actuals);
  if (actuals.count != patterns.count)
    return false;
  for (int i = 0; i < actuals.count; i++) {
    const Goal *rest = push(search, join_others(arena, op, patterns, 0),
                            join_others(arena, op, actuals, i), goal->is_lazy, goal->next);
    solve(search, match, push(search, patterns.at[0], actuals.at[i], goal->is_lazy, rest));
  }
  return true;
}

static TwOp get_plain_op(const TwExpr *expr) {
  return expr->op == TW_OP_QUOT ? TW_OP_DIV : expr->op == TW_OP_REM ? TW_OP_MOD : expr->op;
}

/* The operation that means the same with the operands of `expr` swapped; TW_OP_CONST if none. */
static TwOp mirror(const TwExpr *expr) {
  switch (expr->op) {
  case TW_OP_LT: return TW_OP_GT;
  case TW_OP_LE: return TW_OP_GE;
  case TW_OP_GT: return TW_OP_LT;
  case TW_OP_GE: return TW_OP_LE;
  case TW_OP_AND:
  case TW_OP_OR: return has_loads(expr) ? TW_OP_CONST : expr->op;
  default: return tw_op_is(expr->op, TW_OPS_COMMUTE) ? expr->op : TW_OP_CONST;
  }
}

static void solve_operation(TwSearch *search, TwMatch match, const Goal *goal) {
  TwOp op = get_plain_op(goal->pattern);
  bool is_same = op == get_plain_op(goal->actual);
  bool is_mirrored = op == mirror(goal->actual);
  if (is_same && solve_chains(search, match, goal))
    return;
  if (is_same)
    solve_arguments(search, match, goal, false);
  if (is_mirrored)
    solve_arguments(search, match, goal, true);
  if (!is_same && !is_mirrored)
    skip_operator(search, match, goal);
}

/* Whether the pattern needs nothing more bound, and folds to what the region does. */
static bool is_settled(TwSearch *search, const TwMatch *match, const Goal *goal) {
  if (!tw_search_is_closed(search, tw_search_translate(search, match, goal->pattern)))
    return false;
  const TwExpr *pattern = tw_strip_widening(tw_search_translate(search, match, goal->pattern));
  return tw_expr_equal(pattern, goal->actual) ||
         (!tw_box_varies(&search->box, goal->actual) &&
          tw_expr_equal(tw_simplify(search->facts, pattern),
                        tw_simplify(search->facts, goal->actual)));
}

static bool has_type_flaw(const TwMatch *match) {
  const TwFlaw *flaw = tw_match_get_flaw(match);
  return flaw && flaw->difference == TW_DIFFERENCE_TYPE;
}

static void solve_readings(TwSearch *search, TwMatch match, const Goal *goal) {
  TwReadings readings = tw_search_list_readings(search, goal->pattern, goal->actual);
  for (int i = 0; i < readings.count; i++) {
    const TwReading *each = &readings.at[i];
    TwMatch own = match;
    if (each->setting) {
      tw_append(search->arena, &own.settings, each->setting);
      tw_append(search->arena, &own.setting_values, each->value);
    }
    solve(search, own,
          each->pattern ? push(search, each->pattern, each->actual, goal->is_lazy, goal->next)
                        : goal->next);
  }
}

static void solve(TwSearch *search, TwMatch match, const Goal *top) {
  if (!tw_search_continues(search, &match))
    return;
  if (!top) {
    if (tw_search_solve_settings(search, &match))
      tw_search_operands(search, match);
    return;
  }
  Goal goal = {tw_strip_widening(top->pattern), tw_strip_widening(top->actual), top->is_lazy,
               top->next};
  TwOp op = goal.pattern->op;
  if (!check_type(search, &match, &goal))
    return;
  if (op == TW_OP_VAR && !tw_match_look_up(&match, goal.pattern->var))
    solve_scalar(search, match, &goal);
  else if (op == TW_OP_LOAD && goal.actual->op == TW_OP_LOAD)
    solve_load(search, match, &goal);
  else if (tw_search_match_sums(search, &match, goal.pattern, goal.actual) ||
           is_settled(search, &match, &goal) ||
           tw_search_means_same(search, &match, goal.pattern, goal.actual) ||
           (op == TW_OP_CONST && goal.actual->op == TW_OP_CONST && has_type_flaw(&match)))
    solve(search, match, goal.next);
  else if (op == TW_OP_CONST || op == TW_OP_VAR || op == TW_OP_LOAD)
    skip_operator(search, match, &goal);
  else {
    solve_operation(search, match, &goal);
    if (tw_search_continues(search, &match))
      solve_readings(search, match, &goal);
  }
}

void tw_search_values(TwSearch *search, TwMatch match) {
  TwArena *arena = search->arena;
  const TwStage *stage = search->stage;
  TwExprs axes = tw_axes_to_indices(arena, stage->axes);
  const Goal *value = push(search, stage->value, search->box.value, false, NULL);
  solve(search, match,
        push(search, tw_load(arena, stage->tensor, axes), search->box.target, false, value));
}
