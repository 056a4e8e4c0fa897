/* Each dimension of the buffer is solved by itself, as a system of linear equations for the steps.
 * What a dimension cannot match is carried into the next one, which leaves the address as it was.
 * For a fused loop p over X: f32[H, W], the indices
 *
 *   [p / W, p - W * (p / W)]   become   [0, p]
 *
 * so the view has the steps [0, 1], and runs on over the ends of the rows. */
#include "core/intrinsics/view.h"

#include "core/analysis/offsets.h"
#include "core/intrinsics/divisions.h"
#include "core/ir/walk.h"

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

/* The indices of a pair: the formal's, and the buffer's. */
typedef struct {
  TwLinear *formal;
  TwLinear *actual;
} PairForms;
typedef TW_LIST(PairForms) PairFormsList;

static TwLinear *expand_all(TwFacts *facts, const TwBox *box, TwExprs indices) {
  TwLinear *forms = tw_new_array(tw_facts_get_arena(facts), TwLinear, indices.count);
  for (int d = 0; d < indices.count; d++)
    forms[d] = tw_expand_divisions(facts, box, indices.at[d]);
  return forms;
}

static TwLinear *read_forms(TwArena *arena, PairForms pair, int rank, int dimension) {
  TwLinear *forms = tw_new_array(arena, TwLinear, rank + 1);
  for (int d = 0; d < rank; d++)
    forms[d] = pair.formal[d];
  forms[rank] = pair.actual[dimension];
  return forms;
}

/* The first pair must move as the buffer's index does; the others must keep their distance. */
static bool solve_dimension(TwArena *arena, const TwBox *box, PairFormsList pairs, int dimension,
                            TwOperand *view) {
  int rank = view->formal->shape.count;
  System system = {arena, rank, .steps = tw_new_array(arena, int64_t, rank),
                   .is_known = tw_new_array(arena, bool, rank)};
  TwLinear *first = read_forms(arena, pairs.at[0], rank, dimension);
  equate_atoms(&system, first, box);
  for (int i = 1; i < pairs.count; i++) {
    TwLinear *forms = read_forms(arena, pairs.at[i], rank, dimension);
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

/* The factors of `atom` that vary in the box, or else those that do not; NULL if it has none. */
static const TwExpr *pick_factors(TwArena *arena, const TwBox *box, const TwExpr *atom,
                                  bool varying) {
  TwExprs factors = tw_operands(arena, atom, TW_OP_MUL), picked = {0};
  for (int i = 0; i < factors.count; i++)
    if (tw_box_varies(box, factors.at[i]) == varying)
      tw_append(arena, &picked, factors.at[i]);
  return tw_join_operands(arena, picked, TW_OP_MUL);
}

/* What a varying term of the index is multiplied by, as i is by W in i * W + j; or NULL. */
static const TwExpr *find_pitch(TwArena *arena, const TwBox *box, TwLinear index) {
  for (int i = 0; i < index.terms.count; i++) {
    const TwExpr *atom = index.terms.at[i].atom, *pitch = pick_factors(arena, box, atom, false);
    if (pitch && tw_box_varies(box, atom) && tw_is_about_indices(pitch))
      return pitch;
  }
  return NULL;
}

/* Takes the multiples of `pitch` out of the index, and returns them divided by it. */
static TwLinear take_rows(TwArena *arena, const TwBox *box, TwLinear *index, const TwExpr *pitch) {
  TwLinear rows = {0}, rest = {.constant = index->constant};
  for (int i = 0; i < index->terms.count; i++) {
    TwTerm term = index->terms.at[i];
    const TwExpr *steady = pick_factors(arena, box, term.atom, false);
    const TwExpr *row = pick_factors(arena, box, term.atom, true);
    if (steady && tw_expr_equal(steady, pitch))
      rows = tw_linear_add(arena, rows, tw_linear_from_expr(arena, row ? row : tw_int(arena, 1)),
                           term.factor);
    else
      tw_append(arena, &rest.terms, term);
  }
  *index = rest;
  return rows;
}

/* For the rows of a flat buffer. The multiples of each pitch are solved as if they were a dimension
 * of their own, and the steps are then sums of pitches. */
static bool solve_pitched(TwArena *arena, const TwBox *box, PairFormsList pairs, int dimension,
                          TwOperand *view) {
  const TwExpr *pitch = find_pitch(arena, box, pairs.at[0].actual[dimension]);
  if (!pitch)
    return solve_dimension(arena, box, pairs, dimension, view);
  PairFormsList rows = tw_list_copy(arena, pairs);
  for (int i = 0; i < pairs.count; i++) {
    rows.at[i].actual = tw_new_array(arena, TwLinear, dimension + 1);
    rows.at[i].actual[dimension] = take_rows(arena, box, &pairs.at[i].actual[dimension], pitch);
  }
  TwOperand part = *view;
  part.origin = tw_list_copy(arena, view->origin);
  part.steps = tw_list_copy(arena, view->steps);
  if (!solve_dimension(arena, box, rows, dimension, &part) ||
      !solve_pitched(arena, box, pairs, dimension, view))
    return false;
  const TwExpr **origin = &view->origin.at[dimension];
  *origin = tw_add(arena, tw_mul(arena, part.origin.at[dimension], pitch), *origin);
  for (int i = dimension; i < view->steps.count; i += view->origin.count)
    view->steps.at[i] = tw_add(arena, tw_mul(arena, part.steps.at[i], pitch), view->steps.at[i]);
  return true;
}

static TwExprs new_exprs(TwArena *arena, int count) {
  return (TwExprs){.at = tw_new_array(arena, const TwExpr *, count), .count = count};
}

static bool is_foreign(PairForms pair, int rank, const TwExpr *atom) {
  for (int d = 0; d < rank; d++)
    if (tw_linear_factor_of(pair.formal[d], atom) != 0)
      return false;
  return atom->op != TW_OP_VAR;
}

/* Moves to the next dimension the terms that vary: all, or only those that no formal index has. */
static bool carry(TwFacts *facts, const TwBox *box, PairFormsList pairs, int dimension, bool all,
                  TwOperand *view) {
  TwArena *arena = tw_facts_get_arena(facts);
  bool has_moved = false;
  for (int i = 0; dimension + 1 < view->origin.count && i < pairs.count; i++) {
    TwLinear *index = &pairs.at[i].actual[dimension];
    TwLinear moved = {0};
    for (int t = 0; t < index->terms.count; t++) {
      TwTerm term = index->terms.at[t];
      if (tw_box_varies(box, term.atom) && tw_is_about_indices(term.atom) &&
          (all || is_foreign(pairs.at[i], view->formal->shape.count, term.atom)))
        tw_append(arena, &moved.terms, term);
    }
    if (moved.terms.count == 0)
      continue;
    index[0] = tw_linear_add(arena, index[0], moved, -1);
    index[1] = tw_linear_add(
        arena, index[1], tw_multiply_out(facts, moved, view->buffer->shape.at[dimension + 1]), 1);
    view->carries |= (guint64)1 << (dimension + 1);
    has_moved = true;
  }
  return has_moved;
}

static bool solve_view(TwFacts *facts, const TwBox *box, TwAccessPairs pairs,
                       const TwTensor *formal, TwOperand *view) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwTensor *buffer = NULL;
  PairFormsList own = {0};
  for (int i = 0; i < pairs.count; i++) {
    TwAccessPair pair = pairs.at[i];
    if (pair.formal != formal)
      continue;
    buffer = pair.actual->tensor;
    const TwExpr *actual = pair.is_uneven ? tw_box_start(arena, box, pair.actual) : pair.actual;
    tw_append(
        arena, &own,
        (PairForms){expand_all(facts, box, pair.indices), expand_all(facts, box, actual->args)});
  }
  if (!buffer)
    return false;
  int rank = buffer->shape.count;
  *view = (TwOperand){formal, buffer, new_exprs(arena, rank),
                      new_exprs(arena, rank * formal->shape.count), .carries = 0};
  for (int d = 0; d < rank; d++) {
    bool is_solved = solve_dimension(arena, box, own, d, view);
    bool may_carry = d >= buffer->strides.count; /* else a gap follows each row */
    for (int all = 0; !is_solved && may_carry && all < 2; all++)
      is_solved = carry(facts, box, own, d, all, view) && solve_dimension(arena, box, own, d, view);
    if (!is_solved && !solve_pitched(arena, box, own, d, view))
      return false;
  }
  return true;
}

/* Inside the loops, as lowering simplified the indices: there max(W - 2, 0) may be W - 2. */
bool tw_view_solve(TwFacts *facts, const TwBox *box, TwAccessPairs pairs, const TwTensor *formal,
                   TwOperand *view) {
  bool divides = false;
  for (int i = 0; i < pairs.count; i++)
    divides |= pairs.at[i].formal == formal && tw_expr_has_op(pairs.at[i].actual, TW_OPS_DIVISION);
  int depth = divides ? tw_box_enter(facts, box) : tw_facts_depth(facts);
  bool is_solved = solve_view(facts, box, pairs, formal, view);
  tw_facts_drop_to(facts, depth);
  return is_solved;
}

static bool carries(const TwOperand *view, int dimension) {
  return view->carries >> dimension & 1;
}

TwExprs tw_view_locate(TwArena *arena, const TwOperand *view, TwExprs element) {
  TwExprs indices = tw_list_copy(arena, view->origin);
  for (int b = 0; b < indices.count; b++)
    for (int d = 0; d < element.count; d++)
      indices.at[b] = tw_add(arena, indices.at[b],
                             tw_mul(arena, view->steps.at[d * indices.count + b], element.at[d]));
  for (int b = indices.count - 1; b > 0; b--) {
    if (!carries(view, b))
      continue;
    const TwExpr *row = view->buffer->shape.at[b];
    indices.at[b - 1] =
        tw_add(arena, indices.at[b - 1], tw_binary(arena, TW_OP_DIV, indices.at[b], row));
    indices.at[b] = tw_binary(arena, TW_OP_MOD, indices.at[b], row);
  }
  return indices;
}

static const TwExpr *flatten(TwArena *arena, const TwTensor *buffer, TwExprs indices, int first) {
  int rank = buffer->shape.count;
  TwExprs own = {.at = rank ? indices.at + first : NULL, .count = rank};
  return tw_find_offset(arena, buffer->strides, buffer->shape, own);
}

const TwExpr *tw_view_get_offset(TwArena *arena, const TwOperand *view) {
  return flatten(arena, view->buffer, view->origin, 0);
}

const TwExpr *tw_view_get_stride(TwArena *arena, const TwOperand *view, int dimension) {
  return flatten(arena, view->buffer, view->steps, dimension * view->origin.count);
}

/* One index for `dimension` and those before it into which it carries, and likewise one extent. */
static const TwExpr *join_index(TwArena *arena, const TwOperand *view, TwExprs indices,
                                int dimension) {
  if (!carries(view, dimension))
    return indices.at[dimension];
  const TwExpr *rows = join_index(arena, view, indices, dimension - 1);
  return tw_add(arena, tw_mul(arena, rows, view->buffer->shape.at[dimension]),
                indices.at[dimension]);
}

static const TwExpr *join_extent(TwArena *arena, const TwOperand *view, int dimension) {
  const TwExpr *extent = view->buffer->shape.at[dimension];
  return carries(view, dimension) ? tw_mul(arena, join_extent(arena, view, dimension - 1), extent)
                                  : extent;
}

const TwExpr *tw_view_get_room(TwArena *arena, const TwOperand *view, int dimension) {
  return carries(view, dimension + 1) ? NULL
                                      : tw_sub(arena, join_extent(arena, view, dimension),
                                               join_index(arena, view, view->origin, dimension));
}

TwExprs tw_view_list_bounds(TwArena *arena, const TwOperand *view, TwExprs shape) {
  TwExprs bounds = {0};
  TwExprs lows = tw_list_copy(arena, view->origin), highs = tw_list_copy(arena, view->origin);
  for (int b = 0; b < view->origin.count; b++) {
    for (int d = 0; d < shape.count; d++) {
      const TwExpr *step = view->steps.at[d * view->origin.count + b];
      const TwExpr *last = tw_offset(arena, shape.at[d], -1), *zero = tw_int(arena, 0);
      if (step->op == TW_OP_CONST) {
        const TwExpr **end = step->value.i < 0 ? &lows.at[b] : &highs.at[b];
        *end = tw_add(arena, *end, tw_scale(arena, last, step->value.i));
        continue;
      }
      const TwExpr *down = tw_binary(arena, TW_OP_MIN, step, zero);
      const TwExpr *up = tw_binary(arena, TW_OP_MAX, step, zero);
      lows.at[b] = tw_add(arena, lows.at[b], tw_mul(arena, last, down));
      highs.at[b] = tw_add(arena, highs.at[b], tw_mul(arena, last, up));
    }
    if (carries(view, b + 1))
      continue;
    tw_append(arena, &bounds,
              tw_binary(arena, TW_OP_LE, tw_int(arena, 0), join_index(arena, view, lows, b)));
    tw_append(
        arena, &bounds,
        tw_binary(arena, TW_OP_LT, join_index(arena, view, highs, b), join_extent(arena, view, b)));
  }
  return bounds;
}
