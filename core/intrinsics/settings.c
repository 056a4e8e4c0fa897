/* A setting is a part of the description that is made of scalars and constants alone. One store of
 *
 *   clamp((s[i] * scale + (1 << (shift - 1))) >> shift, low, 127)
 *
 * also computes clamp((S[i] + 128) >> 8, 0, 127), if `scale` is 1 and `1 << (shift - 1)` is 128.
 * The search notes such demands, and they are solved at its end, when other uses may have bound the
 * scalars. One that is still free is tried at a few values, within what the intrinsic assumes. */
#include "core/intrinsics/settings.h"

#include "core/analysis/simplify.h"
#include "core/ir/walk.h"

enum { LARGEST_TRIED = 64, MOST_TRIES = 600 };

static bool is_setting(const TwSearch *search, const TwExpr *pattern) {
  for (int i = 0; i < tw_stage_count_axes(search->stage); i++)
    if (tw_expr_uses_var(pattern, tw_stage_get_axis(search->stage, i).var))
      return false;
  return !tw_expr_has_op(pattern, TW_OPS_MEMORY) && !tw_search_is_closed(search, pattern) &&
         !tw_expr_uses_any(pattern, search->description->sizes);
}

/* NULL unless it is a constant. */
static const TwExpr *fold(const TwSearch *search, const TwExpr *expr) {
  if (tw_expr_has_op(expr, TW_OPS_MEMORY) || tw_box_varies(&search->box, expr))
    return NULL;
  expr = tw_simplify(search->facts, expr);
  return expr->op == TW_OP_CONST ? expr : NULL;
}

/* Whether the bits of `part` reach a bitcast in `whole`, or with `is_seen` its value, unchanged. */
static bool shows_bits(const TwExpr *whole, const TwExpr *part, bool is_seen) {
  if (is_seen && tw_expr_equal(whole, part))
    return true;
  is_seen = whole->op == TW_OP_BITCAST || (is_seen && whole->op == TW_OP_SELECT);
  for (int i = 0; i < whole->args.count; i++)
    if (shows_bits(whole->args.at[i], part, is_seen))
      return true;
  return false;
}

/* Arithmetic may change the bits of a NaN, which a kernel keeps where it only moves one. */
static bool may_move_nan(const TwSearch *search, const TwExpr *actual) {
  if (!shows_bits(search->box.value, actual, true))
    return false;
  if (actual->op != TW_OP_LOAD)
    return actual->op == TW_OP_SELECT || actual->op == TW_OP_BITCAST || actual->op == TW_OP_VAR;
  const TwKernel *kernel = search->region->kernel;
  const TwStage *stage =
      kernel ? tw_kernel_find_stage(kernel, tw_tensor_held(actual->tensor)) : NULL;
  return !stage || stage->reduction_axes.count == 0;
}

/* The operand on that side with which the operation gives its other one; NULL if there is none. */
static const TwExpr *find_neutral(TwArena *arena, const TwExpr *operation, int side) {
  TwType type = operation->type;
  bool is_float = tw_type_is_float(type);
  TwValue zero = {0}, one = is_float ? (TwValue){.f = 1} : (TwValue){.i = 1};
  switch (operation->op) {
  case TW_OP_ADD: return tw_const(arena, type, is_float ? (TwValue){.f = -0.0} : zero);
  case TW_OP_MUL: return tw_const(arena, type, one);
  case TW_OP_SUB:
  case TW_OP_SHL:
  case TW_OP_SHR: return side == 1 ? tw_const(arena, type, zero) : NULL;
  case TW_OP_DIV: return side == 1 ? tw_const(arena, type, one) : NULL;
  case TW_OP_MAX: return is_float ? NULL : tw_const(arena, type, tw_type_lowest(type));
  case TW_OP_MIN: return is_float ? NULL : tw_const(arena, type, tw_type_highest(type));
  default: return NULL;
  }
}

/* Of integers: `value`, held between two constants, each of which may be NULL. */
typedef struct {
  const TwExpr *value, *low, *high;
  int count; /* of the minimums and maximums that say so */
} Clamp;

static const TwExpr *apply(TwArena *arena, TwOp op, const TwExpr *a, const TwExpr *b) {
  return a ? tw_const(arena, b->type, tw_op_apply(op, b->type, a->value, b->value)) : b;
}

static Clamp read_clamp(const TwSearch *search, const TwExpr *expr) {
  for (int side = 0; tw_op_is(expr->op, TW_OPS_EXTREME) && side < 2; side++) {
    const TwExpr *limit = fold(search, expr->args.at[side]);
    if (!limit)
      continue;
    Clamp clamp = read_clamp(search, expr->args.at[!side]);
    bool raises = expr->op == TW_OP_MAX;
    if (raises || clamp.low)
      clamp.low = apply(search->arena, expr->op, clamp.low, limit);
    if (!raises || clamp.high)
      clamp.high = apply(search->arena, expr->op, clamp.high, limit);
    clamp.count++;
    return clamp;
  }
  return (Clamp){.value = expr};
}

/* `actual` with the same outermost operation as `pattern`, or NULL. */
static const TwExpr *respell(const TwSearch *search, const TwExpr *pattern, const TwExpr *actual) {
  TwArena *arena = search->arena;
  if (!tw_type_is_integer(actual->type) || actual->type == TW_INDEX)
    return NULL;
  if ((pattern->op == TW_OP_ADD && actual->op == TW_OP_SUB) ||
      (pattern->op == TW_OP_SUB && actual->op == TW_OP_ADD)) {
    const TwExpr *term = fold(search, tw_unary(arena, TW_OP_NEG, actual->args.at[1]));
    return term ? tw_binary(arena, pattern->op, actual->args.at[0], term) : NULL;
  }
  Clamp clamp = read_clamp(search, actual);
  if (!tw_op_is(pattern->op, TW_OPS_EXTREME) || clamp.count < 2)
    return NULL;
  const TwExpr *result = clamp.value;
  for (int is_outer = 0; is_outer < 2; is_outer++) {
    bool raises = (pattern->op == TW_OP_MAX) == is_outer;
    if (raises ? clamp.low : clamp.high)
      result =
          tw_binary(arena, raises ? TW_OP_MAX : TW_OP_MIN, result, raises ? clamp.low : clamp.high);
  }
  return tw_expr_equal(result, actual) ? NULL : result;
}

TwReadings tw_search_list_readings(TwSearch *search, const TwExpr *pattern, const TwExpr *actual) {
  TwArena *arena = search->arena;
  TwReadings readings = {0};
  const TwExpr *const *args = pattern->args.at;
  if (pattern->type != actual->type || pattern->type == TW_INDEX || pattern->op == TW_OP_LOAD ||
      pattern->args.count == 0)
    return readings;
  if (is_setting(search, pattern) && fold(search, actual)) {
    tw_append(arena, &readings, (TwReading){pattern, .value = fold(search, actual)});
    return readings;
  }
  for (int arm = 1; pattern->op == TW_OP_SELECT && arm <= 2 && is_setting(search, args[0]); arm++)
    tw_append(arena, &readings, (TwReading){args[0], tw_bool(arena, arm == 1), args[arm], actual});
  bool may_drop = !tw_type_is_float(actual->type) || !may_move_nan(search, actual);
  for (int side = 1; may_drop && pattern->args.count == 2 && side >= 0; side--) {
    const TwExpr *neutral =
        is_setting(search, args[side]) ? find_neutral(arena, pattern, side) : NULL;
    if (neutral)
      tw_append(arena, &readings, (TwReading){args[side], neutral, args[!side], actual});
  }
  const TwExpr *respelled = respell(search, pattern, actual);
  if (respelled)
    tw_append(arena, &readings, (TwReading){.pattern = pattern, .actual = respelled});
  return readings;
}

/* The first that `expr` uses and that is not bound, or NULL. */
static const TwVar *find_free_scalar(const TwSearch *search, const TwMatch *match,
                                     const TwExpr *expr) {
  TwParams inputs = search->description->inputs;
  for (int i = 0; i < inputs.count; i++)
    if (inputs.at[i].var && tw_expr_uses_var(expr, inputs.at[i].var) &&
        !tw_match_look_up(match, inputs.at[i].var))
      return inputs.at[i].var;
  return NULL;
}

typedef struct {
  TwSearch *search;
  TwExprs assumptions; /* that no guess may break */
  int tries;
} Solver;

static TwExprs list_assumptions(const TwSearch *search) {
  const TwKernel *description = search->description;
  const TwExpr *all = NULL;
  for (int i = 0; i < description->assumptions.count; i++)
    all = tw_and(search->arena, all, description->assumptions.at[i]);
  for (int i = 0; i < description->data_assumptions.count; i++)
    all = tw_and(search->arena, all, description->data_assumptions.at[i].test);
  return all ? tw_operands(search->arena, all, TW_OP_AND) : (TwExprs){0};
}

static bool breaks_assumption(const Solver *solver, const TwMatch *match, const TwVar *scalar) {
  for (int i = 0; i < solver->assumptions.count; i++) {
    if (!tw_expr_uses_var(solver->assumptions.at[i], scalar))
      continue;
    const TwExpr *test = tw_search_translate(solver->search, match, solver->assumptions.at[i]);
    const TwExpr *truth = fold(solver->search, test);
    if (truth && !truth->value.i)
      return true;
  }
  return false;
}

/* Each number in `test`, its neighbours, and its half, which lies within a range such as (0, 1). */
static void add_landmarks(TwArena *arena, const TwExpr *test, TwExprs *guesses) {
  for (int i = 0; i < test->args.count; i++)
    add_landmarks(arena, test->args.at[i], guesses);
  if (test->op != TW_OP_CONST || test->type == TW_BOOL)
    return;
  const TwExpr *one = tw_cast_folded(arena, test->type, tw_int(arena, 1));
  tw_append(arena, guesses, test);
  tw_append(arena, guesses, apply(arena, TW_OP_ADD, test, one));
  tw_append(arena, guesses, apply(arena, TW_OP_SUB, test, one));
  tw_append(arena, guesses, apply(arena, TW_OP_DIV, test, apply(arena, TW_OP_ADD, one, one)));
}

static TwExprs list_guesses(const Solver *solver, const TwMatch *match, const TwVar *scalar,
                            const TwExpr *wanted) {
  TwArena *arena = solver->search->arena;
  TwExprs guesses = {0};
  tw_append(arena, &guesses, wanted ? wanted : tw_int(arena, 0));
  for (int i = 0; i < solver->assumptions.count; i++)
    if (tw_expr_uses_var(solver->assumptions.at[i], scalar))
      add_landmarks(arena, tw_search_translate(solver->search, match, solver->assumptions.at[i]),
                    &guesses);
  for (int guess = 0; guess <= LARGEST_TRIED; guess++)
    tw_append(arena, &guesses, tw_int(arena, guess));
  return guesses;
}

/* One that only an arm which is not taken uses may be anything, unless the step chooses. */
static const TwVar *find_idle_scalar(const TwSearch *search, const TwMatch *match) {
  TwParams inputs = search->description->inputs;
  for (int i = 0; i < inputs.count; i++) {
    const TwVar *idle = inputs.at[i].var;
    if (idle && tw_expr_uses_var(search->stage->value, idle) && !tw_match_look_up(match, idle) &&
        !tw_search_find_choice(search, idle->name))
      return idle;
  }
  return NULL;
}

/* The settings from `first` on, and then the idle scalars. */
static bool solve_from(Solver *solver, TwMatch *match, int first) {
  TwSearch *search = solver->search;
  const TwExpr *wanted = first < match->settings.count ? match->setting_values.at[first] : NULL;
  const TwVar *scalar = wanted ? find_free_scalar(search, match, match->settings.at[first])
                               : find_idle_scalar(search, match);
  if (!scalar && !wanted)
    return true;
  if (!scalar) {
    const TwExpr *value =
        fold(search, tw_search_translate(search, match, match->settings.at[first]));
    return value && value->value.i == wanted->value.i && solve_from(solver, match, first + 1);
  }
  if (tw_search_find_choice(search, scalar->name))
    return false;
  TwExprs guesses = list_guesses(solver, match, scalar, wanted);
  for (int i = 0; i < guesses.count && ++solver->tries < MOST_TRIES; i++) {
    TwMatch trial = *match;
    tw_search_bind(search, &trial, scalar,
                   tw_cast_folded(search->arena, scalar->type, guesses.at[i]));
    if (!breaks_assumption(solver, &trial, scalar) && solve_from(solver, &trial, first)) {
      *match = trial;
      return true;
    }
  }
  return false;
}

bool tw_search_solve_settings(TwSearch *search, TwMatch *match) {
  if (match->settings.count == 0)
    return true;
  Solver lawful = {search, .assumptions = list_assumptions(search)};
  /* Values that break an assumption are refused with the operands, in words that name it. */
  return solve_from(&lawful, match, 0) ||
         (lawful.assumptions.count > 0 && solve_from(&(Solver){.search = search}, match, 0));
}
