/* Lowering turns a plan (plan.h: each stage's loops, and the place, a loop or the root, where it is
 * computed) into a loop nest, in five phases. Take
 *
 *   bx[y < H + 2, x < W] = …                        split by.y 8 -> yo yi
 *   by[y < H, x < W] = bx[y, x] + bx[y + 2, x]      compute_at bx by.yo
 *
 * 1. Placement gives the tree of loops, with no bounds, and says who reads from whom: the loops of
 *    bx stand inside by.yo, before by.yi. See sites.h.
 * 2. A stage's region is the box that it computes each time that its place is reached. That of by
 *    is all of it. That of bx is rows 8 * yo to min(8 * yo + 9, H + 1). See regions.c.
 * 3. Its loops get the ends and guards with which they cover the region: yo < (H + 7) / 8, and
 *    yi < min(8, H - 8 * yo). See loops.c.
 *    With all loops known, the order of each recurrence is judged. See order.c.
 * 4. Storage gives each stage a buffer, and a map from its elements to addresses: bx has 10 rows,
 *    with row y at y - 8 * yo. See buffers.c.
 * 5. The statements are written out. See nest.c. Pipelines are then made of them. See pipelines.c.
 *
 * A region follows from the loops of its readers, so phases 2 and 3 take turns, from the outputs
 * back to the inputs. Each phase returns a result that no later one changes, or refuses the plan.
 * What it promises is asserted here. `tilewright show --view phases` prints the results.
 *
 * Lowering never patches an earlier nest, so the order of the steps matters in just two ways: a
 * pack is laid out by the loops as they were when it was placed, and of two caches in one place the
 * later is the inner. To judge one step, it is given a plan of only the stages near it: see
 * neighbourhood.c. */
#include "core/lowering/lower.h"

#include "core/analysis/data-range.h"
#include "core/device/guards.h"
#include "core/device/layout.h"
#include "core/lowering/in-place.h"
#include "core/lowering/neighbourhood.h"
#include "core/lowering/order.h"
#include "core/lowering/phases.h"
#include "core/lowering/pipelines.h"

/* What is left out at the root depends on all readers, which only the whole plan has. */
static TwTightness find_most_tightness(const TwPlan *plan) {
  return plan->whole == plan ? TW_TIGHT_EVERYWHERE : TW_TIGHT_IN_LOOPS;
}

static TwLowering start(TwArena *arena, const TwPlan *plan, GError **error) {
  tw_arena_keep(arena, plan->arena);
  TwLowering lowering = {arena, plan, error, find_most_tightness(plan),
                         .facts = tw_facts_new(arena, plan->kernel->sizes, plan->assumptions)};
  tw_facts_assume_data(lowering.facts, plan->kernel->data_assumptions);
  lowering.facts_depths[0] = tw_facts_depth(lowering.facts);
  lowering.regions = tw_new_array(arena, const TwNodeRegion *, plan->stages.count);
  lowering.loops = tw_new_array(arena, const TwNodeLoops *, plan->stages.count);
  lowering.buffers = tw_new_array(arena, const TwBuffer *, plan->stages.count);
  lowering.holders = tw_new_array(arena, TwStageNodes, plan->stages.count);
  lowering.closures = tw_new_array(arena, const TwMemberRegion *, plan->stages.count);
  return lowering;
}

static void finish(TwLowering *lowering) {
  tw_facts_free(lowering->facts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TwLowering, finish)

/* A node is stored around where it is computed, and is read only where its buffer exists. */
static void assert_placed(const TwStageNode *node) {
  g_assert(tw_site_is_within(tw_stage_node_get_body(node), node->place));
  g_assert(tw_site_is_within(node->place, node->store));
  for (int i = 0; i < node->readers.count; i++)
    g_assert(tw_site_is_within(tw_stage_node_get_body(node->readers.at[i].reader), node->store));
}

/* Whether it is known at `site`, but for which of its boxes the node is in. */
static bool is_known_before(const TwLowering *lowering, const TwStageNode *node, const TwExpr *expr,
                            const TwSite *site) {
  return !expr ||
         tw_is_known_at(lowering,
                        tw_in_box(lowering->arena, tw_get_region(lowering, node), expr, 0), site);
}

/* A region has an interval for each root, which is known before the node's own loops start. */
static void assert_region(const TwLowering *lowering, const TwStageNode *node) {
  const TwNodeRegion *region = tw_get_region(lowering, node);
  g_assert(region->starts.count == node->stage->roots.count);
  g_assert(region->element.count == node->stage->tensor->shape.count);
  g_assert(region->position.count == node->stage->spatial_count);
  g_assert(region->kept.count == node->stage->spatial_count);
  for (int i = 0; i < region->starts.count; i++) {
    g_assert(is_known_before(lowering, node, region->starts.at[i], node->place));
    g_assert(is_known_before(lowering, node, region->extents.at[i], node->place));
  }
}

/* Every loop has an end, nothing uses a loop before it starts, and marks have their bounds. */
static void assert_loops(const TwLowering *lowering, const TwStageNode *node) {
  const TwNodeLoops *loops = tw_get_loops(lowering, node);
  for (int i = 0; i <= node->stage->loops.count; i++) {
    const TwSite *site = node->sites[i];
    const TwSiteHeader *header = loops->headers[i];
    g_assert(is_known_before(lowering, node, header->gate, site->parent));
    g_assert(!site->var || header->loop.end);
    g_assert(is_known_before(lowering, node, header->loop.end, site->parent));
    g_assert(tw_is_known_at(lowering, header->guards, site));
    g_assert(header->loop.bound > 0 || !tw_loop_marks[header->loop.mark].is_expanded);
  }
  for (int i = 0; i < loops->coordinates.count; i++)
    g_assert(tw_is_known_at(lowering, loops->coordinates.at[i], tw_stage_node_get_body(node)));
}

/* A buffer's shape is known at the root, and each coordinate has one dimension. */
static void assert_buffer(const TwLowering *lowering, const TwStageNode *node) {
  const TwBuffer *buffer = tw_get_buffer(lowering, node);
  g_assert(buffer->axes.count == node->stage->spatial_count);
  for (int i = 0; i < buffer->tensor->shape.count; i++)
    g_assert(tw_is_known_at(lowering, buffer->tensor->shape.at[i], lowering->placement->root));
  for (int i = 0; i < buffer->axes.count; i++)
    g_assert(is_known_before(lowering, node, buffer->axes.at[i].origin,
                             buffer->site ? buffer->site : node->place));
}

static bool place(TwLowering *lowering) {
  const TwStagePlacement *placement = lowering->placement = tw_place_stages(lowering);
  if (!placement)
    return false;
  lowering->current = placement->root;
  for (int i = 0; i < placement->nodes.count; i++)
    assert_placed(placement->nodes.at[i]);
  return true;
}

static bool close_recurrence(TwLowering *lowering, const TwStageNode *node) {
  TwStageNodes members = node->recurrence;
  if (members.count == 0 || node->host || !node->place->parent || lowering->closures[node->index])
    return true;
  const TwMemberRegion *regions = tw_close_recurrence(lowering, members);
  for (int i = 0; regions && i < members.count; i++)
    lowering->closures[members.at[i]->index] = &regions[i];
  return regions;
}

/* Stages that share loops get them together. It stops before `last`, unless that is NULL. */
static bool find_regions_and_loops(TwLowering *lowering, const TwPlanStage *last) {
  TwSites order = lowering->placement->inference_order;
  for (int i = 0; i < order.count && order.at[i]->members.at[0]->stage != last; i++) {
    TwStageNodes nodes = order.at[i]->members;
    for (int j = 0; j < nodes.count; j++) {
      if (!close_recurrence(lowering, nodes.at[j]) ||
          !(lowering->regions[nodes.at[j]->index] = tw_find_region(lowering, nodes.at[j])))
        return false;
      assert_region(lowering, nodes.at[j]);
      if (!tw_check_output_region(lowering, nodes.at[j]))
        return false;
    }
    const TwNodeLoops *loops = tw_find_loops(lowering, order.at[i]);
    if (!loops)
      return false;
    for (int j = 0; j < nodes.count; j++) {
      lowering->loops[nodes.at[j]->index] = &loops[j];
      assert_loops(lowering, nodes.at[j]);
    }
  }
  for (int i = 0; !last && i < lowering->placement->nodes.count; i++)
    lowering->holders[i] = tw_find_holders(lowering, lowering->placement->nodes.at[i]);
  return true;
}

static bool plan_storage(TwLowering *lowering) {
  TwStageNodes nodes = lowering->placement->nodes;
  for (int i = 0; i < nodes.count; i++) {
    if (!(lowering->buffers[i] = tw_plan_buffer(lowering, nodes.at[i])))
      return false;
    assert_buffer(lowering, nodes.at[i]);
  }
  return true;
}

static const TwFunc *make_function(const TwLowering *lowering, const TwStmt *body) {
  TwArena *arena = lowering->arena;
  const TwPlan *plan = lowering->plan;
  const TwKernel *kernel = plan->kernel;
  TwFunc func = {arena,
                 kernel->name,
                 kernel,
                 plan->params,
                 .constants = kernel->constants,
                 .assumptions = plan->assumptions,
                 .attrs = kernel->attrs,
                 .factorings = plan->factorings,
                 .restatements = plan->restatements,
                 .notes = lowering->notes,
                 .body = body};
  for (int i = 0; i < lowering->placement->nodes.count; i++) {
    const char *note = tw_explain_old_copy(arena, lowering->placement->nodes.at[i]);
    if (note || lowering->regions[i]->note)
      tw_append(arena, &func.notes, note ? note : lowering->regions[i]->note);
  }
  return tw_clone(arena, TwFunc, &func);
}

static const TwFunc *run_phases(TwLowering *lowering) {
  if (!place(lowering) || !find_regions_and_loops(lowering, NULL) || !tw_check_order(lowering) ||
      !tw_check_overwrites(lowering) || !plan_storage(lowering))
    return NULL;
  const TwStmt *body = tw_lower_nest(lowering);
  if (!body || !(body = tw_lower_pipelines(lowering, body)))
    return NULL;
  const TwFunc *func =
      tw_settle_demands(make_function(lowering, tw_rename_shadows(lowering, body)));
  return tw_check_one_device(func, lowering->error)
             ? tw_lay_out_memories(lowering->arena, func, lowering->error)
             : NULL;
}

/* A tight region must never cost a step that a looser one allows, so a refused plan is tried again.
 * If that fails too, the first refusal stands. `lowering` is left as the last attempt. */
static const TwFunc *run_until_accepted(TwLowering *lowering) {
  const TwFunc *func = run_phases(lowering);
  GError **error = lowering->error;
  while (!func && lowering->has_tightened && lowering->tightness > TW_TIGHT_NOWHERE) {
    TwLowering looser = start(lowering->arena, lowering->plan, NULL);
    looser.tightness =
        lowering->tightness == TW_TIGHT_EVERYWHERE ? TW_TIGHT_IN_LOOPS : TW_TIGHT_NOWHERE;
    finish(lowering);
    *lowering = looser;
    func = run_phases(lowering);
    if (func)
      g_clear_error(error);
  }
  return func;
}

const TwFunc *tw_lower(TwArena *arena, const TwPlan *plan, GError **error) {
  g_auto(TwLowering) lowering = start(arena, plan, error);
  return run_until_accepted(&lowering);
}

const TwStagePlacement *tw_lower_placement(TwArena *arena, const TwPlan *plan) {
  g_auto(TwLowering) lowering = start(arena, plan, NULL);
  place(&lowering);
  return lowering.placement;
}

TwDependences tw_lower_dependences(TwArena *arena, const TwPlan *plan) {
  g_auto(TwLowering) lowering = start(arena, plan, NULL);
  bool has_loops = place(&lowering) && find_regions_and_loops(&lowering, NULL);
  if (!has_loops && lowering.placement)
    has_loops = run_until_accepted(&lowering);
  return has_loops ? tw_list_dependences(&lowering) : (TwDependences){0};
}

char *tw_lower_to_text(const TwPlan *plan) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_auto(TwLowering) lowering = start(arena, plan, NULL);
  run_until_accepted(&lowering);
  return tw_lowering_to_text(&lowering);
}

bool tw_lower_layout(const TwPlan *plan, const TwPlanStage *cache, TwVars *layout, GError **error) {
  g_autoptr(TwArena) arena = tw_arena_new();
  g_auto(TwLowering) lowering = start(arena, tw_plan_narrow(arena, plan), error);
  if (!place(&lowering) || !find_regions_and_loops(&lowering, cache))
    return false;
  const TwStageNode **node = lowering.placement->nodes.at;
  while ((*node)->stage != cache)
    node++;
  TwVars loops = {0};
  if (!tw_find_layout(&lowering, *node, &loops))
    return false;
  *layout = tw_list_copy(plan->arena, loops);
  return true;
}
