#include "core/intrinsics/tensorize.h"

#include "core/intrinsics/description.h"
#include "core/intrinsics/match.h"
#include "core/intrinsics/spacing.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

static bool check_description(const TwKernel *description, GError **error) {
  return description->stages.count == 1 ||
         tw_fail(error, TW_ERROR_REFUSED, NULL,
                 _("the description of %s has %d stages, but a region is one statement; describe "
                   "it in one stage, with any reduction outermost"),
                 description->name, description->stages.count);
}

static bool check_choices(TwArena *arena, const TwRegion *region, GError **error) {
  const TwKernel *description = region->intrinsic->description;
  TwStrings names = {0};
  for (int i = 0; i < description->inputs.count; i++) {
    TwParam input = description->inputs.at[i];
    tw_append(arena, &names, input.var ? input.var->name : input.tensor->name);
  }
  for (int i = 0; i < description->sizes.count; i++)
    tw_append(arena, &names, description->sizes.at[i]->name);
  tw_append(arena, &names, description->outputs.at[0]->name);
  for (int c = 0; c < region->choices.count; c++) {
    const char *formal = region->choices.at[c].formal;
    if (!tw_strings_contain(names, formal)) {
      g_autofree char *hint = tw_suggest_names(formal, names);
      return tw_fail(error, TW_ERROR_REFUSED, NULL, _("%s has no operand %s.%s"), description->name,
                     formal, hint);
    }
  }
  return true;
}

static const TwClaim *restate_claim(TwArena *arena, const TwStage *stage, const TwBox *box,
                                    const TwMatch *match) {
  TwVars loops = {0};
  TwExprs axes = {0};
  for (int i = 0; i < tw_stage_count_axes(stage); i++) {
    if (match->loops[i]) {
      tw_append(arena, &loops, match->loops[i]->var);
      tw_append(arena, &axes, tw_var(arena, tw_stage_get_axis(stage, i).var));
    }
  }
  return tw_stmt_substitute(arena, box->store, loops, axes)->store.claim;
}

static TwCall build_call(TwFacts *facts, const TwRegion *region, const TwBox *box,
                         const TwMatch *match) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwKernel *description = region->intrinsic->description;
  TwCall call = {region->intrinsic, box->is_update && !region->init ? TW_CALL_UPDATE : TW_CALL_BODY,
                 .claim =
                     restate_claim(arena, tw_intrinsic_get_stage(region->intrinsic), box, match)};
  TwVars vars = tw_kernel_list_vars(arena, description);
  for (int i = 0; i < vars.count; i++)
    tw_append(arena, i < description->sizes.count ? &call.sizes : &call.scalars,
              tw_match_look_up(match, vars.at[i]));
  for (int i = 0; i < match->views.count; i++)
    tw_append(arena, &call.operands, match->views.at[i]);
  call.when = tw_and_all(arena, match->conditions);
  return call;
}

/* An example takes long to find, so only the flaw that is shown gets one. */
static void add_example(TwFacts *facts, const TwBox *box, TwMatch *match) {
  int index = (int)(tw_match_get_flaw(match) - match->flaws.at);
  TwFlaw flaw = match->flaws.at[index];
  const TwExpr *access = tw_match_find_uneven(match, flaw.formal);
  const char *example = access && flaw.difference == TW_DIFFERENCE_STRIDE
                            ? tw_show_uneven_spacing(facts, box, access)
                            : NULL;
  if (example)
    match->flaws.at[index].reason = example;
}

static bool uses_device(TwArena *arena, const TwBox *box) {
  TwExprs loads = tw_expr_list_loads(arena, box->value);
  for (int i = 0; i < loads.count; i++)
    if (tw_buffer_is_on_device(loads.at[i]->tensor))
      return true;
  return tw_buffer_is_on_device(box->target->tensor);
}

/* Hardware seldom takes a size of 0 to mean nothing. A reduction that starts in the call must be
 * made even if it has no terms. */
static void require_elements(TwFacts *facts, const TwRegion *region, TwBox *box) {
  TwArena *arena = tw_facts_get_arena(facts);
  for (int i = 0; i < box->loops.count; i++) {
    const TwExpr *extent = box->loops.at[i].extent, *zero = tw_int(arena, 0);
    if (!(region->init && box->loops.at[i].is_reduction) && !tw_facts_prove_le(facts, extent, zero))
      tw_append(arena, &box->conditions, tw_binary(arena, TW_OP_LT, zero, extent));
  }
}

static bool holds_at_stores(TwFacts *facts, const TwStmt *stmt, const TwExpr *condition) {
  if (stmt->kind == TW_STMT_STORE)
    return tw_facts_prove(facts, condition);
  bool holds = true;
  for (int i = 0; stmt->kind == TW_STMT_BLOCK && i < stmt->block.count; i++)
    holds = holds && holds_at_stores(facts, stmt->block.at[i], condition);
  if (stmt->kind == TW_STMT_BLOCK)
    return holds;
  int depth = tw_facts_depth(facts);
  tw_facts_enter(facts, stmt);
  holds = holds_at_stores(facts, stmt->body, condition);
  tw_facts_drop_to(facts, depth);
  return holds;
}

/* Loops that would do nothing wherever the call cannot be made are not kept to stand in for it. */
static const TwStmt *finish_call(TwFacts *facts, const TwRegion *region, TwCall call) {
  TwArena *arena = tw_facts_get_arena(facts);
  const TwStmt *loops = tw_sequence(arena, region->init, region->loops);
  const TwExpr *guard = call.when && holds_at_stores(facts, loops, call.when) ? call.when : NULL;
  call.when = guard ? NULL : call.when;
  TwOrigin origin = region->origin;
  origin.loop = NULL;
  return tw_if(arena, origin, guard, tw_call(arena, region->origin, call, loops), NULL);
}

const TwStmt *tw_tensorize_region(TwFacts *facts, const TwRegion *region, GError **error) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (!check_description(region->intrinsic->description, error) ||
      !check_choices(arena, region, error))
    return NULL;
  TwBox box;
  const char *problem = tw_box_read(facts, region->loops, &box);
  if (problem) {
    tw_fail_mismatch(error, tw_mismatch_new_for_nest(arena, region->intrinsic, problem), arena);
    return NULL;
  }
  TwRole role = box.store->origin.role;
  if (role == TW_ROLE_INIT || role == TW_ROLE_FILL || role == TW_ROLE_RELOAD ||
      uses_device(arena, &box))
    require_elements(facts, region, &box);
  TwMatch match = tw_match(facts, region, &box);
  if (match.flaws.count > 0) {
    add_example(facts, &box, &match);
    tw_fail_mismatch(error, tw_match_explain(arena, region->intrinsic, &box, &match), arena);
    return NULL;
  }
  return finish_call(facts, region, build_call(facts, region, &box, &match));
}
