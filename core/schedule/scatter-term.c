/* The term is taken apart into tests and a value, so that it is the value where all tests hold and
 * the identity elsewhere. Then an equality among the tests is solved for each axis. With
 *
 *   select(mask[t] and i64(id[t]) == b + 1 and t < last[b], X[t], 0)
 *
 * the tests before the equality still guard what it reads, so they become part of the index, which
 * is -1 where they fail. Those after it stay with the value:
 *
 *   select(select(mask[t], id[t] - 1, -1) == b, select(t < last[b], X[t], 0), 0) */
#include "core/schedule/scatter-term.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/reducer.h"
#include "core/ir/walk.h"
#include "core/ir/widening.h"

#include <math.h>

enum { MOST_EXPANSIONS = 64 };

typedef struct {
  TwArena *arena;
  const TwPlan *plan;
  const TwStage *definition;
  TwFacts *facts; /* of all its axes */
  TwExprs tests;
  int expansions;
  TwScatterTerm result;
} TermSolver;

/* The definition of the element that `expr` reads, if that is of a stage which is inlined. */
static const TwExpr *expand(TermSolver *solver, const TwExpr *expr) {
  const TwPlanStage *source =
      expr->op == TW_OP_LOAD ? tw_plan_find_producer(solver->plan, expr->tensor) : NULL;
  if (!source || source->roots.count > source->spatial_count ||
      ++solver->expansions > MOST_EXPANSIONS)
    return NULL;
  if (!source->is_inlined) {
    tw_tensors_add(solver->arena, &solver->result.stored, expr->tensor);
    return NULL;
  }
  TwVars axes = {0};
  for (int i = 0; i < source->definition->axes.count; i++)
    tw_append(solver->arena, &axes, source->definition->axes.at[i].var);
  return tw_expr_substitute(solver->arena, source->definition->value, axes, expr->args);
}

/* As an earlier scatter leaves it: select(TEST, INDEX, -1) == axis. */
static bool has_test_in_index(const TwExpr *test) {
  const TwExpr *const *args = test->args.at;
  return test->op == TW_OP_EQ && args[0]->type == TW_INDEX && args[0]->op == TW_OP_SELECT &&
         !tw_is_about_indices(args[0]) && tw_expr_equals_int(args[0]->args.at[2], -1);
}

static void add_tests(TermSolver *solver, const TwExpr *test, bool truth) {
  TwArena *arena = solver->arena;
  const TwExpr *const *args = test->args.at;
  const TwExpr *expanded = expand(solver, test);
  if (expanded) {
    add_tests(solver, expanded, truth);
  } else if (test->op == TW_OP_NOT) {
    add_tests(solver, args[0], !truth);
  } else if (test->op == (truth ? TW_OP_AND : TW_OP_OR)) {
    add_tests(solver, args[0], truth);
    add_tests(solver, args[1], truth);
  } else if (truth && has_test_in_index(test)) {
    add_tests(solver, args[0]->args.at[0], true);
    add_tests(solver, tw_binary(arena, TW_OP_EQ, args[0]->args.at[1], args[1]), true);
  } else if (!truth && test->op == TW_OP_NE) {
    tw_append(arena, &solver->tests, tw_binary(arena, TW_OP_EQ, args[0], args[1]));
  } else {
    tw_append(arena, &solver->tests, truth ? test : tw_unary(arena, TW_OP_NOT, test));
  }
}

static bool is_constant(const TwExpr *expr, TwValue value) {
  return expr->op == TW_OP_CONST &&
         (tw_op_apply(TW_OP_EQ, expr->type, expr->value, value).i ||
          (tw_type_is_float(expr->type) && isnan(expr->value.f) && isnan(value.f)));
}

/* Adds the tests without which `expr` is `idle`, and returns what it is where they hold. */
static const TwExpr *take_tests(TermSolver *solver, const TwExpr *expr, TwValue idle) {
  TwArena *arena = solver->arena;
  const TwExpr *const *args = expr->args.at;
  int known = solver->tests.count;
  const TwExpr *expanded = expand(solver, expr);
  if (expanded) {
    expanded = take_tests(solver, expanded, idle);
    return solver->tests.count > known ? expanded : expr;
  }
  for (int side = 1; expr->op == TW_OP_SELECT && side <= 2; side++) {
    if (is_constant(args[3 - side], idle)) {
      add_tests(solver, args[0], side == 1);
      return take_tests(solver, args[side], idle);
    }
  }
  if (idle.i != 0)
    return expr;
  if (expr->op == TW_OP_CANDIDATE && tw_type_is_float(args[0]->type))
    return tw_candidate(
        arena, take_tests(solver, args[0], tw_candidate_get_idle_value(args[0]->type)), args[1]);
  if (expr->op == TW_OP_CAST && args[0]->type == TW_BOOL) {
    add_tests(solver, args[0], true);
    return tw_cast_folded(arena, expr->type, tw_bool(arena, true));
  }
  if (expr->op == TW_OP_CAST)
    return tw_cast_folded(arena, expr->type, take_tests(solver, args[0], idle));
  /* Not for floats, where 0 times an infinity is a NaN. */
  if (expr->op != TW_OP_MUL || tw_type_is_float(expr->type))
    return expr;
  const TwExpr *first = take_tests(solver, args[0], idle);
  return tw_mul(arena, first, take_tests(solver, args[1], idle));
}

static bool fits_type(const TermSolver *solver, const TwExpr *index, TwType type) {
  TwArena *arena = solver->arena;
  return tw_type_is_wide(type) ||
         (tw_facts_prove_le(solver->facts, tw_int(arena, tw_type_lowest(type).i), index) &&
          (type == TW_U64 ||
           tw_facts_prove_le(solver->facts, index, tw_int(arena, tw_type_highest(type).i))));
}

static const TwExpr *make_index(TwArena *arena, const TwExpr *integer) {
  bool is_widened = integer->op == TW_OP_CAST && integer->type == TW_I64 &&
                    tw_type_is_integer(integer->args.at[0]->type);
  return tw_cast_folded(arena, TW_INDEX, is_widened ? integer->args.at[0] : integer);
}

/* The one value of `axis` at which `test` holds, or NULL. */
static const TwExpr *solve(TermSolver *solver, const TwExpr *test, const TwVar *axis) {
  TwArena *arena = solver->arena;
  if (test->op != TW_OP_EQ || !tw_type_is_integer(test->args.at[0]->type))
    return NULL;
  int side = tw_expr_uses_var(test->args.at[1], axis);
  const TwExpr *own = test->args.at[side], *other = test->args.at[!side];
  const TwExpr *index = own->op == TW_OP_CAST ? own->args.at[0] : own, *rest = NULL;
  int64_t factor = 0;
  if (index->type != TW_INDEX || tw_expr_uses_var(other, axis) ||
      !tw_linear_isolate(arena, index, axis, &factor, &rest) || ABS(factor) != 1)
    return NULL;
  if (!fits_type(solver, index, own->type)) {
    solver->result.fit = TW_SCATTER_NARROW_CAST;
    solver->result.culprit = own;
    return NULL;
  }
  other = make_index(arena, other);
  return tw_linear_normalize(arena,
                             factor > 0 ? tw_sub(arena, other, rest) : tw_sub(arena, rest, other));
}

static const TwExpr *find_unsafe_load(const TermSolver *solver, const TwExpr *index) {
  TwArena *arena = solver->arena;
  TwExprs loads = tw_expr_list_loads(arena, index);
  for (int i = 0; i < loads.count; i++) {
    const TwExpr *load = loads.at[i];
    for (int j = 0; j < load->args.count; j++)
      if (!tw_facts_prove_le(solver->facts, tw_int(arena, 0), load->args.at[j]) ||
          !tw_facts_prove_le(solver->facts, tw_offset(arena, load->args.at[j], 1),
                             load->tensor->shape.at[j]))
        return load;
  }
  return NULL;
}

/* Takes out test number `position`, and those that guard what `index`, its solution, reads. */
static const TwExpr *guard_index(TermSolver *solver, int position, const TwExpr *index,
                                 TwVars waiting) {
  TwArena *arena = solver->arena;
  TwExprs tests = solver->tests;
  int guards = 0;
  bool reads = tw_expr_has_op(index, TW_OPS_MEMORY);
  while (reads && guards < position && !tw_expr_uses_any(tests.at[guards], waiting))
    guards++;
  const TwExpr *unsafe = guards < position ? find_unsafe_load(solver, index) : NULL;
  if (unsafe) {
    solver->result.fit = TW_SCATTER_GUARDED_READ;
    solver->result.culprit = unsafe;
    return NULL;
  }
  solver->tests = (TwExprs){0};
  for (int i = guards; i < tests.count; i++)
    if (i != position)
      tw_append(arena, &solver->tests, tests.at[i]);
  tests.count = guards;
  return guards ? tw_select(arena, tw_and_all(arena, tests), index, tw_int(arena, -1)) : index;
}

/* Takes the first test that gives one of the `waiting` axes from none of them, and that axis. */
static const TwExpr *take_equality(TermSolver *solver, TwVars *waiting) {
  TwArena *arena = solver->arena;
  for (int i = 0; i < solver->tests.count; i++) {
    for (int j = 0; j < waiting->count; j++) {
      const TwVar *axis = waiting->at[j];
      const TwExpr *index = solve(solver, solver->tests.at[i], axis);
      if (!index || tw_expr_uses_any(index, *waiting) ||
          !(index = guard_index(solver, i, index, *waiting)))
        continue;
      waiting->at[j] = waiting->at[--waiting->count];
      return tw_binary(arena, TW_OP_EQ, index, tw_var(arena, axis));
    }
  }
  return NULL;
}

static const TwExpr *restate(TermSolver *solver, TwVars *waiting, const TwExpr *value) {
  TwArena *arena = solver->arena;
  const TwStage *definition = solver->definition;
  const TwExpr *identity =
      tw_const(arena, value->type, tw_reducer_identity(definition->reducer, value->type));
  if (waiting->count == 0)
    return solver->tests.count > 0
               ? tw_select(arena, tw_and_all(arena, solver->tests), value, identity)
               : value;
  const TwExpr *equality = take_equality(solver, waiting);
  if (!equality)
    return NULL;
  tw_append(arena, &solver->result.order,
            tw_exprs_find(tw_axes_to_indices(arena, definition->axes), equality->args.at[1]));
  value = restate(solver, waiting, value);
  return value ? tw_select(arena, equality, value, identity) : NULL;
}

static void enter_axes(TwFacts *facts, TwAxes axes) {
  for (int i = 0; i < axes.count; i++)
    tw_facts_enter_loop(facts, axes.at[i].var, tw_int(tw_facts_get_arena(facts), 0),
                        axes.at[i].extent);
}

TwScatterTerm tw_restate_for_scatter(const TwPlan *plan, const TwStage *definition,
                                     TwInts dimensions) {
  TwArena *arena = plan->arena;
  g_autoptr(TwFacts) facts = tw_facts_new(arena, plan->kernel->sizes, plan->assumptions);
  enter_axes(facts, definition->axes);
  enter_axes(facts, definition->reduction_axes);
  tw_facts_assume(facts, tw_and_all(arena, definition->conditions));
  TermSolver solver = {arena, plan, definition, facts, .result.fit = TW_SCATTER_NO_EQUALITY};
  TwVars waiting = {0};
  for (int i = 0; i < dimensions.count; i++)
    tw_append(arena, &waiting, definition->axes.at[dimensions.at[i]].var);
  const TwExpr *value =
      take_tests(&solver, definition->value,
                 tw_reducer_identity(definition->reducer, definition->value->type));
  if ((solver.result.value = restate(&solver, &waiting, value)))
    solver.result.fit = TW_SCATTER_FITS;
  return solver.result;
}
