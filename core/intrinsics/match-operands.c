/* The end of a branch of the search: the operands' views, and the conditions of the call. */
#include "core/intrinsics/search.h"

#include "core/analysis/simplify.h"
#include "core/intrinsics/demands.h"
#include "core/ir/walk.h"
#include "core/proof/known-data.h"

static bool has_deep_flaw(const TwMatch *match) {
  const TwFlaw *flaw = tw_match_get_flaw(match);
  return flaw && flaw->difference < TW_DIFFERENCE_EXTENT;
}

static const TwExpr *find_kernel_value(TwSearch *search, const char *name) {
  const TwKernel *kernel = search->region->kernel;
  TwVars vars = kernel ? tw_kernel_list_vars(search->arena, kernel) : (TwVars){0};
  for (int i = 0; i < vars.count; i++)
    if (strcmp(vars.at[i]->name, name) == 0)
      return tw_var(search->arena, vars.at[i]);
  return NULL;
}

/* A scalar that only the C text uses is the kernel's that the step chooses, or its namesake. */
static void bind_unmentioned(TwSearch *search, TwMatch *match, const TwVar *var) {
  if (tw_match_look_up(match, var))
    return;
  const char *choice = tw_search_find_choice(search, var->name);
  const TwExpr *value = find_kernel_value(search, choice ? choice : var->name);
  if (value && (value->type == var->type || (value->type == TW_INDEX && var->type == TW_I64))) {
    tw_search_bind(search, match, var, value);
    return;
  }
  TwFlaw flaw = {TW_DIFFERENCE_OPERAND, .region = choice ? choice : _("none"),
                 .intrinsic = var->name};
  tw_search_add_flaw(search, match, flaw,
                     _("nothing in the region gives %s; choose a parameter of the kernel of type "
                       "%s, as %s=NAME"),
                     var->name, tw_type_name(var->type), var->name);
}

/* A size that only a shape mentions reaches to the end of the buffer. */
static void bind_shape(TwSearch *search, TwMatch *match, const TwOperand *view) {
  for (int d = 0; d < view->formal->shape.count; d++) {
    const TwExpr *extent = view->formal->shape.at[d];
    for (int b = 0; extent->op == TW_OP_VAR && b < view->origin.count; b++) {
      if (!tw_expr_equals_int(view->steps.at[d * view->origin.count + b], 1) ||
          tw_match_look_up(match, extent->var))
        continue;
      const TwExpr *room = tw_view_get_room(search->arena, view, b);
      if (room)
        tw_search_bind(search, match, extent->var, room);
    }
  }
}

static void solve_views(TwSearch *search, TwMatch *match) {
  const TwIntrinsic *intrinsic = search->region->intrinsic;
  for (int i = 0; i < intrinsic->demands.count; i++) {
    const TwTensor *formal = intrinsic->demands.at[i].tensor;
    TwOperand view;
    if (tw_view_solve(search->facts, &search->box, match->pairs, formal, &view)) {
      bind_shape(search, match, &view);
    } else {
      view = (TwOperand){.formal = formal};
      TwFlaw flaw = {TW_DIFFERENCE_OPERAND, .region = _("none"), .intrinsic = formal->name};
      if (!has_deep_flaw(match))
        tw_search_add_flaw(search, match, flaw, _("its description never reads %s"), formal->name);
    }
    tw_append(search->arena, &match->views, view);
  }
}

static void check_stride(TwSearch *search, TwMatch *match, const TwOperand *view) {
  int last = view->formal->shape.count - 1;
  if (last < 0 || tw_match_find_uneven(match, view->formal) ||
      tw_expr_equals_int(tw_search_translate(search, match, view->formal->shape.at[last]), 1))
    return;
  const TwExpr *stride = tw_simplify(search->facts, tw_view_get_stride(search->arena, view, last));
  if (!tw_expr_equals_int(stride, 1))
    tw_search_add_flaw(search, match, (TwFlaw){TW_DIFFERENCE_STRIDE, .formal = view->formal},
                       _("%s has stride %s, but %s must be contiguous in its last dimension"),
                       view->buffer->name, tw_spell(search->arena, stride), view->formal->name);
}

static void check_pitch(TwSearch *search, TwMatch *match, const TwOperand *view, int pitch) {
  int rows = view->formal->shape.count - 2;
  if (tw_match_find_uneven(match, view->formal) ||
      tw_expr_equals_int(tw_search_translate(search, match, view->formal->shape.at[rows]), 1))
    return;
  const TwExpr *stride = tw_simplify(search->facts, tw_view_get_stride(search->arena, view, rows));
  int64_t length = 0;
  bool is_narrow = tw_expr_is_int(stride, &length) && length < pitch;
  if (length != pitch)
    tw_search_add_flaw(
        search, match, (TwFlaw){TW_DIFFERENCE_STRIDE, .formal = view->formal},
        is_narrow ? _("the rows of %s are %s elements apart, but %s has a pitch of %d; split with "
                      "tail=pad to widen them")
                  : _("the rows of %s are %s elements apart, but %s has a pitch of %d; make that "
                      "buffer one tile wide, as a pack of several tiles is"),
        view->buffer->name, tw_spell(search->arena, stride), view->formal->name, pitch);
}

static void require(TwSearch *search, TwMatch *match, TwOp op, const TwExpr *a, const TwExpr *b) {
  tw_append(search->arena, &match->conditions, tw_binary(search->arena, op, a, b));
}

static bool is_always_readable(TwSearch *search, const TwExpr *load) {
  TwArena *arena = search->arena;
  if (!tw_tensor_is_given(load->tensor))
    return false;
  for (int d = 0; d < load->args.count; d++) {
    const TwExpr *index = load->args.at[d];
    if (!tw_is_about_indices(index) || !tw_facts_prove_le(search->facts, tw_int(arena, 0), index) ||
        !tw_facts_prove_le(search->facts, tw_offset(arena, index, 1), load->tensor->shape.at[d]))
      return false;
  }
  return true;
}

/* What is evaluated before the call must not load where the loops would not have run. */
static bool loads_early(TwSearch *search, const TwMatch *match) {
  TwExprs early = match->values;
  for (int i = 0; i < match->views.count; i++)
    for (int d = 0; d < match->views.at[i].origin.count; d++)
      tw_append(search->arena, &early, match->views.at[i].origin.at[d]);
  for (int i = 0; i < early.count; i++) {
    TwExprs loads = tw_expr_list_loads(search->arena, early.at[i]);
    for (int l = 0; l < loads.count; l++)
      if (!is_always_readable(search, loads.at[l]))
        return true;
  }
  return false;
}

static void require_extents(TwSearch *search, TwMatch *match) {
  TwArena *arena = search->arena;
  const TwExpr *least = tw_int(arena, loads_early(search, match));
  for (int i = 0; i < tw_stage_count_axes(search->stage); i++) {
    const TwExpr *wanted = tw_stage_get_axis(search->stage, i).extent;
    const TwExpr *length = match->loops[i] ? match->loops[i]->extent : tw_int(arena, 1);
    if (tw_expr_is_int(wanted, NULL)) {
      /* It is the loop's bound, so this is equality in the form that splits a loop's range. */
      TwExprs limits = tw_operands(arena, length, TW_OP_MIN);
      for (int l = 0; l < limits.count; l++)
        require(search, match, TW_OP_LE, wanted, limits.at[l]);
      continue;
    }
    wanted = tw_search_translate(search, match, wanted);
    if (!tw_expr_equal(wanted, length))
      require(search, match, TW_OP_EQ, wanted, length);
    if (least->value.i > 0)
      require(search, match, TW_OP_LE, least, length);
  }
  const TwKernel *description = search->description;
  for (int i = 0; i < description->sizes.count; i++)
    require(search, match, TW_OP_LE, tw_int(arena, 0),
            tw_match_look_up(match, description->sizes.at[i]));
  for (int i = 0; i < description->assumptions.count; i++)
    tw_append(arena, &match->conditions,
              tw_search_translate(search, match, description->assumptions.at[i]));
}

/* Whether the region is sure to touch both ends of each dimension of the formal tensor. */
static bool is_covered(TwSearch *search, const TwMatch *match, const TwAccessPair *pair) {
  for (int d = 0; d < pair->indices.count; d++) {
    bool is_spanned = false;
    for (int i = 0; i < tw_stage_count_axes(search->stage); i++) {
      TwAxis axis = tw_stage_get_axis(search->stage, i);
      is_spanned |= tw_expr_equal(pair->indices.at[d], tw_match_look_up(match, axis.var)) &&
                    tw_expr_equal(pair->formal->shape.at[d], axis.extent);
    }
    if (!is_spanned)
      return false;
  }
  return !pair->is_lazy;
}

/* The C text may touch all of a tensor, also what the description does not read. */
static void require_bounds(TwSearch *search, TwMatch *match, const TwOperand *view) {
  for (int i = 0; i < match->pairs.count; i++)
    if (match->pairs.at[i].formal == view->formal && is_covered(search, match, &match->pairs.at[i]))
      return;
  TwExprs shape = tw_list_copy(search->arena, view->formal->shape);
  for (int d = 0; d < shape.count; d++)
    shape.at[d] = tw_search_translate(search, match, shape.at[d]);
  TwExprs bounds = tw_view_list_bounds(search->arena, view, shape);
  for (int i = 0; i < bounds.count; i++)
    tw_append(search->arena, &match->conditions, bounds.at[i]);
}

/* Keeps the conditions that the facts leave open, and assumes them. */
static void decide_conditions(TwSearch *search, TwMatch *match) {
  TwExprs open = {0};
  for (int i = 0; i < match->conditions.count; i++) {
    const TwExpr *condition = tw_simplify(search->facts, match->conditions.at[i]);
    if (tw_expr_equals_int(condition, 0)) {
      TwFlaw flaw = {TW_DIFFERENCE_EXTENT, .region = _("never"),
                     .intrinsic = tw_spell(search->arena, match->conditions.at[i])};
      tw_search_add_flaw(search, match, flaw, _("a call needs %s, which never holds"),
                         flaw.intrinsic);
      break;
    }
    if (tw_expr_equals_int(condition, 1) || tw_facts_prove(search->facts, condition))
      continue;
    tw_append(search->arena, &open, condition);
    tw_facts_assume(search->facts, condition);
  }
  match->conditions = open;
}

static void check_data(TwSearch *search, TwMatch *match, const TwDataAssumption *assumption) {
  TwArena *arena = search->arena;
  const TwExpr *test = tw_search_translate(search, match, assumption->test);
  const TwExpr *datum = tw_match_look_up(match, assumption->element);
  for (int i = 0; i < match->views.count; i++)
    if (match->views.at[i].formal == assumption->tensor)
      datum = tw_load(arena, match->views.at[i].buffer, match->views.at[i].origin);
  const TwClaim *claim = search->box.store->store.claim;
  bool is_padded = !claim || claim->live || claim->live_point;
  const TwKernel *kernel = search->region->kernel;
  const TwExpr *condition = tw_expr_replace(arena, test, assumption->element, datum);
  if (kernel && tw_data_is_known(kernel, condition, is_padded))
    return;
  const char *name = assumption->tensor ? datum->tensor->name : tw_spell(arena, datum);
  TwFlaw flaw = {TW_DIFFERENCE_ASSUMPTION, .region = tw_arena_printf(arena, _("%s: unknown"), name),
                 .intrinsic = tw_spell(arena, assumption->test)};
  tw_search_add_flaw(
      search, match, flaw,
      kernel && is_padded && tw_data_is_known(kernel, condition, false)
          ? _("it assumes %s, which the padding of %s may break; split with another tail")
          : _("it assumes %s, which does not follow for %s; assume or clamp that in the kernel"),
      flaw.intrinsic, name);
}

static void judge_operands(TwSearch *search, TwMatch *match) {
  const TwIntrinsic *intrinsic = search->region->intrinsic;
  for (int i = 0; i < match->views.count; i++) {
    const TwDemand *demand = &intrinsic->demands.at[i];
    if (!demand->strided)
      check_stride(search, match, &match->views.at[i]);
    if (demand->pitch && match->views.at[i].buffer->memory == demand->memory)
      check_pitch(search, match, &match->views.at[i], demand->pitch);
  }
  int depth = tw_facts_depth(search->facts);
  if (match->flaws.count == 0) {
    require_extents(search, match);
    for (int i = 0; i < match->views.count; i++)
      require_bounds(search, match, &match->views.at[i]);
    decide_conditions(search, match);
  }
  for (int i = 0; match->flaws.count == 0 && i < search->description->data_assumptions.count; i++)
    check_data(search, match, &search->description->data_assumptions.at[i]);
  for (int i = 0; i < match->views.count; i++) {
    TwFlaw flaw;
    if (!tw_check_demand(search->facts, &match->views.at[i], &intrinsic->demands.at[i], &flaw))
      tw_append(search->arena, &match->flaws, flaw);
  }
  tw_facts_drop_to(search->facts, depth);
}

void tw_search_operands(TwSearch *search, TwMatch match) {
  solve_views(search, &match);
  TwVars vars = tw_kernel_list_vars(search->arena, search->description);
  for (int i = 0; !has_deep_flaw(&match) && i < vars.count; i++)
    bind_unmentioned(search, &match, vars.at[i]);
  if (!has_deep_flaw(&match))
    judge_operands(search, &match);
  tw_search_submit(search, &match);
}
