#include "core/lowering/chores.h"

#include "core/intrinsics/init.h"
#include "core/ir/walk.h"
#include "core/lowering/cutting.h"
#include "core/lowering/filling.h"
#include "core/lowering/first-call.h"
#include "core/lowering/margins.h"
#include "core/lowering/statements.h"

static const TwStmt *nothing(const TwLowering *lowering) {
  return tw_block(lowering->arena, (TwStmts){0});
}

static const TwStageNode *find_innermost_holder(const TwStageNode *node) {
  return tw_stage_node_find_holder(node, node->stage->loops.count);
}

static bool is_on_device(const TwStageNode *holder) {
  return tw_is_device(holder->stage->memory);
}

static TwFiller find_own_init(TwArena *arena, const TwStageNode *node) {
  const TwTensorization *call = &node->stage->tensorization;
  if (!call->loop)
    return (TwFiller){0};
  return (TwFiller){{tw_describe_init(arena, call->intrinsic), .step = call->step},
                    call->intrinsic,
                    .may_fail = true};
}

/* For the buffer into which a reduction adds: that buffer's `fill`, or the `init` of the
 * reduction's intrinsic, or else the reduction's `fill`. That one may be meant for its margins
 * alone. */
static TwFiller find_clearer(const TwLowering *lowering, const TwStageNode *node) {
  TwFiller own = find_own_init(lowering->arena, node);
  TwChoreCall fill = find_innermost_holder(node)->stage->fill;
  if (fill.intrinsic)
    return (TwFiller){fill, .may_fail = own.chosen.intrinsic != NULL};
  if (own.chosen.intrinsic)
    return own;
  return (TwFiller){node->stage->fill,
                    .may_fail = tw_get_buffer(lowering, node)->unpadded.count > 0};
}

static void note_unusable_init(TwLowering *lowering, const TwStageNode *node,
                               const TwIntrinsic *intrinsic) {
  for (int i = 0; i < intrinsic->impls.count; i++) {
    const TwImpl *impl = &intrinsic->impls.at[i];
    const char *name = impl->init ? tw_init_find_unknown(lowering->arena, intrinsic, impl) : NULL;
    if (name)
      tw_add_note(lowering, tw_arena_printf(lowering->arena,
                                            _("The `init` of %s names %s, which is not known "
                                              "outside the reduction loops, so loops clear %s"),
                                            intrinsic->description->name, name, node->stage->name));
  }
}

/* Whether the init at `level` is the first write to its buffer, which holds no other tile. */
static bool starts_buffer(const TwLowering *lowering, const TwStageNode *node, int level) {
  const TwStageNode *holder = find_innermost_holder(node);
  if (node->stage->recurrence || tw_get_region(lowering, node)->parts.count > 0)
    return false;
  return holder != node ? holder->host_level == level - 1
                        : level == 0 && !tw_stage_node_is_output(node) && !node->host &&
                              node->store == node->place;
}

/* `loops` themselves if no intrinsic takes them. */
static const TwStmt *call_init(TwLowering *lowering, const TwStageNode *node, int level,
                               const TwStmt *loops) {
  TwArena *arena = lowering->arena;
  TwFill fill = {.filler = find_clearer(lowering, node), .comes_first = true};
  if (!fill.filler.chosen.intrinsic || !tw_flat_nest_read(arena, loops, &fill.nest))
    return loops;
  fill.owns_buffer = starts_buffer(lowering, node, level);
  tw_append(arena, &fill.fringes, (TwFringe){tw_bool(arena, false), fill.nest.store->store.value});
  const TwStmt *calls = tw_lower_fill(lowering, fill);
  if (!calls && fill.filler.may_fail && !fill.filler.init_of) {
    fill.filler = find_own_init(arena, node);
    calls = fill.filler.chosen.intrinsic ? tw_lower_fill(lowering, fill) : loops;
  }
  return calls || !fill.filler.may_fail ? calls : loops;
}

const TwStmt *tw_finish_init(TwLowering *lowering, const TwStageNode *node, int level,
                             const TwStmt *loops) {
  if (!loops)
    return nothing(lowering);
  const TwStmt *init = call_init(lowering, node, level, loops);
  if (init == loops && node->stage->tensorization.loop && is_on_device(find_innermost_holder(node)))
    note_unusable_init(lowering, node, node->stage->tensorization.intrinsic);
  return init;
}

/* What a reloaded tile has in its margins is never used, so on a device its `init` will do. */
static TwFiller find_margin_filler(const TwLowering *lowering, const TwStageNode *node) {
  if (node->stage->kind != TW_STAGE_WRITE_BACK)
    return (TwFiller){.chosen = node->stage->fill};
  TwFiller filler = find_clearer(lowering, node->host);
  return filler.init_of && !is_on_device(node) ? (TwFiller){0} : filler;
}

const TwStmt *tw_add_margins(TwLowering *lowering, const TwStageNode *node, const TwStmt *writes) {
  TwArena *arena = lowering->arena;
  TwExprs unpadded = tw_get_buffer(lowering, node)->unpadded;
  if (unpadded.count == 0 || tw_copies_its_margins(lowering, node))
    return writes;
  bool is_reloaded = node->stage->kind == TW_STAGE_WRITE_BACK;
  TwFill fill = {.filler = find_margin_filler(lowering, node)};
  if (!fill.filler.chosen.intrinsic && is_on_device(node) && !tw_margins_matter(lowering, node))
    return writes;
  if (!fill.filler.chosen.intrinsic ||
      !tw_flat_nest_read(arena, tw_lower_slots(lowering, node), &fill.nest))
    return tw_sequence(arena, writes, tw_lower_margins(lowering, node));
  /* A padded stage writes junk to its own margins, and a reduction may clear whole tiles. */
  fill.comes_first = fill.owns_buffer =
      is_reloaded ||
      (!tw_stage_node_is_reduction(node) && tw_get_loops(lowering, node)->axes->padding.count == 0);
  TwType type = node->stage->tensor->type;
  const TwExpr *value =
      is_reloaded
          ? tw_const(arena, type, tw_reducer_identity(node->host->stage->definition->reducer, type))
          : fill.nest.store->store.value;
  for (int i = 0; i < unpadded.count; i++)
    tw_append(arena, &fill.fringes, (TwFringe){unpadded.at[i], value});
  const TwStmt *margins = tw_lower_fill(lowering, fill);
  if (!margins)
    return fill.filler.may_fail ? tw_sequence(arena, writes, tw_lower_margins(lowering, node))
                                : NULL;
  return fill.comes_first ? tw_sequence(arena, margins, writes)
                          : tw_sequence(arena, writes, margins);
}

const TwStmt *tw_restore_cache(TwLowering *lowering, const TwStageNode *write_back) {
  const TwStmt *reload = tw_lower_reload(lowering, write_back);
  TwFiller copier = {.chosen = write_back->stage->reload};
  TwFlatNest nest;
  if (!reload)
    reload = nothing(lowering);
  else if (copier.chosen.intrinsic && tw_flat_nest_read(lowering->arena, reload, &nest))
    reload = tw_lower_chore_calls(lowering, copier, nest);
  return reload ? tw_add_margins(lowering, write_back, reload) : NULL;
}

/* Whether the output can be cleared apart on every target, and must be on some. */
static void survey_impls(const TwIntrinsic *intrinsic, bool *all_update, bool *all_have_body) {
  *all_update = *all_have_body = intrinsic->impls.count > 0;
  for (int i = 0; i < intrinsic->impls.count; i++) {
    *all_update &= intrinsic->impls.at[i].update != NULL;
    *all_have_body &= intrinsic->impls.at[i].body != NULL;
  }
}

/* `whole` is the call that stands for the init too. */
static const TwStmt *call_first_apart(TwLowering *lowering, const TwSite *site, TwRegion region,
                                      const TwStmt *whole) {
  region.init = NULL;
  const TwStmt *update = tw_tensorize_region(lowering->facts, &region, lowering->error);
  const TwStageNode *node = site->members.at[0];
  const TwExpr *first = tw_test_first_iteration(lowering, node, site->level - 1);
  return update ? tw_if(lowering->arena, tw_stage_node_get_origin(node), first, whole, update)
                : NULL;
}

/* One call can stand for the init too. They are kept apart where that spares the processor a loop,
 * or a device an update of no terms. */
const TwStmt *tw_lower_call(TwLowering *lowering, const TwSite *site, const TwStmt *init,
                            const TwStmt *loops) {
  TwArena *arena = lowering->arena;
  const TwStageNode *node = site->members.at[0], *holder = find_innermost_holder(node);
  const TwTensorization *wanted = &node->stage->tensorization;
  TwRegion region = {wanted->intrinsic,
                     wanted->choices,
                     loops,
                     init,
                     tw_stage_node_get_origin(node),
                     .kernel = lowering->plan->kernel};
  region.origin.loop = site->var->name;
  region.origin.step = wanted->step;
  const TwStmt *whole = tw_tensorize_region(lowering->facts, &region, lowering->error);
  if (whole && tw_find_first_call_level(node) >= 0)
    return call_first_apart(lowering, site, region, whole);
  bool all_update = false, all_have_body = false;
  survey_impls(wanted->intrinsic, &all_update, &all_have_body);
  bool is_preferred = !all_have_body && (is_on_device(holder) || holder->stage->fill.intrinsic ||
                                         node->stage->fill.intrinsic);
  if (!whole || !init || !all_update || !(is_preferred || tw_leaves_loops(arena, whole)))
    return whole;
  const TwStmt *cleared = call_init(lowering, node, site->level, init);
  if (!cleared || cleared == init)
    return cleared ? whole : NULL;
  region.init = NULL;
  const TwStmt *update = tw_tensorize_region(lowering->facts, &region, NULL);
  return update && (is_preferred || !tw_leaves_loops(arena, update))
             ? tw_sequence(arena, cleared, update)
             : whole;
}

static bool has_call(const TwLowering *lowering, const TwStmt *nest, TwChoreCall chosen) {
  TwStmts calls = tw_stmt_list(lowering->arena, nest, TW_STMT_CALL);
  for (int i = 0; i < calls.count; i++)
    if (calls.at[i]->origin.step == chosen.step)
      return true;
  return false;
}

void tw_note_idle_chores(TwLowering *lowering, const TwStmt *nest) {
  TwArena *arena = lowering->arena;
  for (int i = 0; i < lowering->plan->stages.count; i++) {
    const TwPlanStage *stage = lowering->plan->stages.at[i];
    if (stage->fill.intrinsic && !has_call(lowering, nest, stage->fill))
      tw_add_note(lowering,
                  tw_arena_printf(arena, _("%s has no margin, border or identity for %s to fill"),
                                  stage->name, stage->fill.intrinsic->description->name));
    if (stage->reload.intrinsic && !has_call(lowering, nest, stage->reload))
      tw_add_note(lowering, tw_arena_printf(
                                arena,
                                _("%s is under no reduction loop, so it has no partial result for "
                                  "%s to reload"),
                                stage->name, stage->reload.intrinsic->description->name));
  }
}
