#include "core/lowering/instances.h"

#include "core/analysis/linear.h"
#include "core/analysis/scoped.h"
#include "core/ir/walk.h"
#include "core/lowering/resuming.h"

static void add_use(TwArena *arena, TwElementUses *uses, const TwExpr *load, const TwExpr *guard) {
  for (int i = 0; i < uses->count; i++) {
    const TwExpr **known = &uses->at[i].guard;
    if (!tw_expr_equal(uses->at[i].load, load))
      continue;
    if (*known && (!guard || !tw_expr_equal(*known, guard)))
      *known = guard ? tw_binary(arena, TW_OP_OR, *known, guard) : NULL;
    return;
  }
  tw_append(arena, uses, (TwElementUse){load, load->args, guard});
}

static void find_uses(TwArena *arena, const TwExpr *expr, const TwTensor *tensor,
                      const TwExpr *guard, TwElementUses *uses) {
  for (int i = 0; i < expr->args.count; i++)
    find_uses(arena, expr->args.at[i], tensor,
              tw_and(arena, guard, tw_operand_get_guard(arena, expr, i)), uses);
  if (expr->op == TW_OP_LOAD && expr->tensor == tensor)
    add_use(arena, uses, expr, guard);
}

/* At the end of an axis, i != 0 is i > 0, which spares isl two cases for each such test. */
static const TwExpr *take_side(const TwExpr *expr, void *facts) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (expr->op != TW_OP_NE || !tw_is_about_indices(expr) || expr->args.at[0]->type != TW_INDEX)
    return expr;
  for (int i = 0; i < 2; i++)
    if (tw_facts_prove_le(facts, expr->args.at[i], expr->args.at[!i]))
      return tw_binary(arena, TW_OP_LT, expr->args.at[i], expr->args.at[!i]);
  return expr;
}

static void take_sides(TwLowering *lowering, const TwInstances *reads) {
  const TwPlanStage *stage = reads->node->stage;
  const TwNodeRegion *region = tw_get_region(lowering, reads->node);
  if (!stage->definition || region->fused || region->parts.count > 0)
    return;
  tw_enter_axes(lowering, stage, stage->spatial_count);
  TwRewriter rewriter = {lowering->arena, .after_expr = take_side, .data = lowering->facts};
  for (int i = 0; i < reads->uses.count; i++)
    if (reads->uses.at[i].guard)
      reads->uses.at[i].guard = tw_expr_rewrite(reads->uses.at[i].guard, &rewriter);
  tw_enter_site(lowering, lowering->placement->root);
}

TwInstances tw_list_reading_instances(TwLowering *lowering, const TwStageNode *node,
                                      const TwTensor *tensor) {
  TwInstances reads = {.node = node};
  find_uses(lowering->arena, tw_get_region(lowering, node)->value, tensor, NULL, &reads.uses);
  TwDataEnds ends = tw_get_region(lowering, node)->data_ends;
  for (int i = 0; i < ends.count; i++)
    find_uses(lowering->arena, ends.at[i].value, tensor, NULL, &reads.uses);
  take_sides(lowering, &reads);
  return reads;
}

TwInstanceSets tw_list_writing_instances(TwLowering *lowering, const TwStageNode *node,
                                         const TwExpr *guard) {
  TwArena *arena = lowering->arena;
  const TwStageNode *writer = tw_stage_node_find_writer(node);
  TwExprs element = tw_get_region(lowering, writer)->element;
  TwVars roots = {.at = node->stage->roots.at, .count = element.count};
  TwInstances writes = {writer, .is_write = true};
  tw_append(arena, &writes.uses,
            (TwElementUse){NULL, element,
                           guard ? tw_expr_substitute(arena, guard, roots, element) : NULL});
  TwInstanceSets sets = {0};
  tw_append(arena, &sets, writes);
  int level = tw_stage_node_find_init_level(writer);
  if (level >= 0) {
    writes.initialized = writer->sites[level];
    tw_append(arena, &sets, writes);
  }
  return sets;
}

const TwSite *tw_instances_get_site(const TwInstances *instances) {
  return instances->initialized ? instances->initialized->parent
                                : tw_stage_node_get_body(instances->node);
}

static void add_loop(TwArena *arena, const TwFor *loop, TwVars *loops, TwExprs *tests) {
  if (!loop->var)
    return;
  tw_append(arena, loops, loop->var);
  tw_append(arena, tests, tw_binary(arena, TW_OP_LE, loop->begin, tw_var(arena, loop->var)));
  if (loop->end)
    tw_append(arena, tests, tw_binary(arena, TW_OP_LT, tw_var(arena, loop->var), loop->end));
}

static void add_sites(TwLowering *lowering, const TwSite *innermost, TwVars *loops,
                      TwExprs *tests) {
  TwArena *arena = lowering->arena;
  TwSites path = tw_site_list_path(arena, innermost, lowering->placement->root);
  for (int i = 0; i < path.count; i++) {
    const TwSiteHeader *header = tw_get_header(lowering, path.at[i]);
    add_loop(arena, &header->boxes, loops, tests);
    tw_append(arena, tests, header->gate);
    add_loop(arena, &header->loop, loops, tests);
    tw_append(arena, tests, header->guards);
  }
}

/* The node's own loops go by its constraints, which say what their bounds do in fewer words. Only
 * its spatial loops are repeated to initialise a reduction. */
const TwExpr *tw_instances_state_domain(TwLowering *lowering, const TwInstances *instances,
                                        TwVars *loops) {
  TwArena *arena = lowering->arena;
  const TwStageNode *node = instances->node;
  const TwNodeLoops *own = tw_get_loops(lowering, node);
  TwExprs tests = tw_list_copy(arena, tw_get_region(lowering, node)->entry_tests);
  add_sites(lowering, node->place, loops, &tests);
  add_loop(arena, &own->headers[0]->boxes, loops, &tests);
  for (int i = 0; i < node->stage->loops.count; i++) {
    TwFor open = {node->sites[i]->var, .begin = tw_int(arena, 0)};
    if (!instances->initialized || !node->stage->loops.at[i].is_reduction)
      add_loop(arena, tw_find_resumption(lowering, node->sites[i]) ? &own->headers[i]->loop : &open,
               loops, &tests);
  }
  for (int i = 0; i < own->constraints.count; i++) {
    TwConstraint constraint = own->constraints.at[i];
    if (!constraint.is_implied && !(instances->initialized && constraint.picks_points))
      tw_append(arena, &tests, constraint.test);
  }
  if (!instances->initialized)
    tw_append(arena, &tests, tw_and_all(arena, own->axes->point_padding));
  tw_append(arena, &tests, tw_and_all(arena, own->axes->padding));
  return tw_join_operands(arena, tests, TW_OP_AND);
}

static void add_write_backs(TwArena *arena, const TwStageNode *node, int level, bool are_early,
                            TwSites *sites) {
  for (int i = node->write_backs.count - 1; i >= 0; i--) {
    const TwStageNode *cache = node->write_backs.at[i];
    if (cache->host_level == level && tw_write_back_precedes_epilogues(cache) == are_early)
      tw_append(arena, sites, cache->sites[0]);
  }
}

static void add_followers(TwArena *arena, const TwStageNode *node, int level, TwSites *sites) {
  add_write_backs(arena, node, level, true, sites);
  for (int i = 0; i < node->epilogues.count; i++) {
    if (node->epilogues.at[i]->host_level != level)
      continue;
    tw_append(arena, sites, node->epilogues.at[i]->sites[0]);
    add_followers(arena, node->epilogues.at[i], -1, sites);
  }
  add_write_backs(arena, node, level, false, sites);
}

/* The sites right inside `site`, in the order in which nest.c writes them. */
static TwSites list_children(TwArena *arena, const TwSite *site) {
  TwSites nests = site->producers;
  for (int i = 0; i < site->members.count; i++) {
    const TwSite *next = site->members.at[i]->sites[site->level + 1];
    if (next->members.at[0] == site->members.at[i])
      tw_append(arena, &nests, next);
  }
  TwSites children = {0};
  for (int i = 0; i < nests.count; i++) {
    tw_append(arena, &children, nests.at[i]);
    for (int j = 0; j < nests.at[i]->members.count; j++)
      add_followers(arena, nests.at[i]->members.at[j], nests.at[i]->level - 1, &children);
  }
  return children;
}

bool tw_instances_come_first(TwArena *arena, const TwInstances *a, const TwInstances *b) {
  const TwSite *first = a->initialized ? a->initialized : tw_stage_node_get_body(a->node);
  const TwSite *second = b->initialized ? b->initialized : tw_stage_node_get_body(b->node);
  if (first == second && !a->initialized)
    return !a->is_write && b->is_write;
  if (a->initialized && tw_site_is_within(second, first))
    return true;
  if (b->initialized && tw_site_is_within(first, second))
    return false;
  const TwSite *around = tw_site_find_common(first, second);
  TwSites children = list_children(arena, around);
  for (int i = 0; i < children.count; i++)
    if (tw_site_is_within(first, children.at[i]) || tw_site_is_within(second, children.at[i]))
      return tw_site_is_within(first, children.at[i]);
  g_assert_not_reached();
}

/* The position in the kernel of the stage that the node computes, or a part of; else -1. */
static int find_position(const TwPlan *plan, const TwStageNode *node) {
  const TwTensor *tensor = tw_factorings_find_whole(plan->factorings, node->stage->tensor);
  for (int i = 0; !tw_stage_node_is_read_copy(node) && i < plan->kernel->stages.count; i++)
    if (plan->kernel->stages.at[i]->tensor == tensor)
      return i;
  return -1;
}

const TwExpr *tw_state_written_order(const TwLowering *lowering, const TwStageNode *writer,
                                     TwExprs written, const TwStageNode *reader, TwExprs reading) {
  TwArena *arena = lowering->arena;
  TwStages stages = lowering->plan->kernel->stages;
  int from = find_position(lowering->plan, writer);
  int to = find_position(lowering->plan, reader);
  if (from < 0 || to < 0 || stages.at[from]->tensor != writer->stage->tensor ||
      !stages.at[from]->recurrence || stages.at[from]->recurrence != stages.at[to]->recurrence)
    return NULL;
  int shared = stages.at[from]->axes.count;
  for (int i = MIN(from, to) + 1; i <= MAX(from, to); i++)
    shared = MIN(shared, stages.at[i]->shared_axes);
  const TwExpr *is_earlier = tw_bool(arena, from < to);
  for (int i = shared - 1; i >= 0; i--) {
    TwOp before = stages.at[from]->axes.at[i].is_reversed ? TW_OP_GT : TW_OP_LT;
    const TwExpr *is_same = tw_binary(arena, TW_OP_EQ, written.at[i], reading.at[i]);
    is_earlier = tw_binary(arena, TW_OP_OR, tw_binary(arena, before, written.at[i], reading.at[i]),
                           tw_binary(arena, TW_OP_AND, is_same, is_earlier));
  }
  return is_earlier;
}
