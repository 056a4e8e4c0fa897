#include "core/intrinsics/view.h"

/* Σ factors[d] * step[d] == total, for the steps along one dimension of the buffer. */
typedef struct {
  int64_t *factors;
  int64_t total;
} Equation;

typedef struct {
  TwArena *arena;
  int rank;
  TW_LIST(Equation) equations;
  int64_t *steps;
  bool *is_known;
} System;

/* The factor of `atom`; for NULL, the constant. */
static int64_t find_factor(TwLinear linear, const TwExpr *atom) {
  return atom ? tw_linear_factor_of(linear, atom) : linear.constant;
}

/* `forms` has the formal's indices, then the buffer's. */
static void equate(System *system, const TwLinear *forms, const TwExpr *atom) {
  Equation equation = {tw_new_array(system->arena, int64_t, system->rank),
                       find_factor(forms[system->rank], atom)};
  for (int d = 0; d < system->rank; d++)
    equation.factors[d] = find_factor(forms[d], atom);
  tw_append(system->arena, &system->equations, equation);
}

/* Equates the atoms that vary in `box`, or all of them if it is NULL. */
static void equate_atoms(System *system, const TwLinear *forms, const TwBox *box) {
  for (int d = 0; d <= system->rank; d++)
    for (int i = 0; i < forms[d].terms.count; i++)
      if (!box || tw_box_varies(box, forms[d].terms.at[i].atom))
        equate(system, forms, forms[d].terms.at[i].atom);
}

/* What is left of the total, and the steps that are still unknown. */
static int64_t reduce(const System *system, Equation equation, int *unknowns, int *unknown) {
  *unknowns = 0;
  for (int d = 0; d < system->rank; d++) {
    if (system->is_known[d]) {
      equation.total -= equation.factors[d] * system->steps[d];
    } else if (equation.factors[d] != 0) {
      ++*unknowns;
      *unknown = d;
    }
  }
  return equation.total;
}

static bool deduce_one(System *system) {
  for (int i = 0; i < system->equations.count; i++) {
    int unknowns, d;
    int64_t total = reduce(system, system->equations.at[i], &unknowns, &d);
    if (unknowns == 1) {
      system->steps[d] = total / system->equations.at[i].factors[d];
      system->is_known[d] = true;
      return true;
    }
  }
  return false;
}

/* A step that nothing decides is 1 along the dimension `natural`, and 0 along the others. */
static bool solve(System *system, int natural) {
  for (int d = system->rank - 1; d >= 0; d--) {
    while (deduce_one(system))
      ;
    if (!system->is_known[d])
      system->steps[d] = d == natural;
    system->is_known[d] = true;
  }
  for (int i = 0; i < system->equations.count; i++) {
    int unknowns, d;
    if (reduce(system, system->equations.at[i], &unknowns, &d) != 0)
      return false;
  }
  return true;
}

static TwLinear *read_forms(TwArena *arena, const TwAccessPair *pair, int dimension) {
  int rank = pair->indices.count;
  TwLinear *forms = tw_new_array(arena, TwLinear, rank + 1);
  for (int d = 0; d < rank; d++)
    forms[d] = tw_linear_from_expr(arena, pair->indices.at[d]);
  forms[rank] = tw_linear_from_expr(arena, pair->actual->args.at[dimension]);
  return forms;
}

/* The first pair must move as the buffer's index does; the others must keep their distance. */
static bool solve_dimension(TwArena *arena, const TwBox *box, TwAccessPairs pairs, int dimension,
                            TwOperand *view) {
  int rank = view->formal->shape.count;
  System system = {arena, rank, .steps = tw_new_array(arena, int64_t, rank),
                   .is_known = tw_new_array(arena, bool, rank)};
  TwLinear *first = read_forms(arena, &pairs.at[0], dimension);
  equate_atoms(&system, first, box);
  for (int i = 1; i < pairs.count; i++) {
    TwLinear *forms = read_forms(arena, &pairs.at[i], dimension);
    for (int d = 0; d <= rank; d++)
      forms[d] = tw_linear_add(arena, forms[d], first[d], -1);
    equate_atoms(&system, forms, NULL);
    equate(&system, forms, NULL);
  }
  if (!solve(&system, dimension + rank - view->origin.count))
    return false;
  TwLinear origin = first[rank];
  for (int d = 0; d < rank; d++) {
    origin = tw_linear_add(arena, origin, first[d], -system.steps[d]);
    view->steps.at[d * view->origin.count + dimension] = tw_int(arena, system.steps[d]);
  }
  view->origin.at[dimension] = tw_linear_to_expr(arena, origin);
  return true;
}

static TwExprs new_exprs(TwArena *arena, int count) {
  return (TwExprs){.at = tw_new_array(arena, const TwExpr *, count), .count = count};
}

bool tw_view_solve(TwArena *arena, const TwBox *box, TwAccessPairs pairs, const TwTensor *formal,
                   TwOperand *view) {
  TwAccessPairs own = {0};
  for (int i = 0; i < pairs.count; i++)
    if (pairs.at[i].formal == formal)
      tw_append(arena, &own, pairs.at[i]);
  if (own.count == 0)
    return false;
  const TwTensor *buffer = own.at[0].actual->tensor;
  int rank = buffer->shape.count;
  *view = (TwOperand){formal, buffer, new_exprs(arena, rank),
                      new_exprs(arena, rank * formal->shape.count)};
  for (int dimension = 0; dimension < rank; dimension++)
    if (!solve_dimension(arena, box, own, dimension, view))
      return false;
  return true;
}

TwExprs tw_view_locate(TwArena *arena, const TwOperand *view, TwExprs element) {
  TwExprs indices = tw_list_copy(arena, view->origin);
  for (int b = 0; b < indices.count; b++)
    for (int d = 0; d < element.count; d++)
      indices.at[b] = tw_add(arena, indices.at[b],
                             tw_mul(arena, view->steps.at[d * indices.count + b], element.at[d]));
  return indices;
}

static const TwExpr *flatten(TwArena *arena, const TwTensor *buffer, TwExprs indices, int first) {
  const TwExpr *offset = tw_int(arena, 0);
  for (int b = 0; b < buffer->shape.count; b++)
    offset = tw_add(arena, tw_mul(arena, offset, buffer->shape.at[b]), indices.at[first + b]);
  return tw_linear_normalize(arena, offset);
}

const TwExpr *tw_view_get_offset(TwArena *arena, const TwOperand *view) {
  return flatten(arena, view->buffer, view->origin, 0);
}

const TwExpr *tw_view_get_stride(TwArena *arena, const TwOperand *view, int dimension) {
  return flatten(arena, view->buffer, view->steps, dimension * view->origin.count);
}

TwExprs tw_view_list_bounds(TwArena *arena, const TwOperand *view, TwExprs shape) {
  TwExprs bounds = {0};
  for (int b = 0; b < view->origin.count; b++) {
    const TwExpr *low = view->origin.at[b];
    const TwExpr *high = low;
    for (int d = 0; d < shape.count; d++) {
      int64_t step = view->steps.at[d * view->origin.count + b]->value.i;
      const TwExpr **end = step < 0 ? &low : &high;
      *end = tw_add(arena, *end, tw_scale(arena, tw_offset(arena, shape.at[d], -1), step));
    }
    tw_append(arena, &bounds, tw_binary(arena, TW_OP_LE, tw_int(arena, 0), low));
    tw_append(arena, &bounds, tw_binary(arena, TW_OP_LT, high, view->buffer->shape.at[b]));
  }
  return bounds;
}
