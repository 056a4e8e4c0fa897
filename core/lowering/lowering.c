#include "core/lowering/lowering.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
#include "core/ir/attributes.h"
#include "core/ir/walk.h"

const TwNodeRegion *tw_get_region(const TwLowering *lowering, const TwStageNode *node) {
  g_assert(lowering->regions[node->index]);
  return lowering->regions[node->index];
}

const TwNodeLoops *tw_get_loops(const TwLowering *lowering, const TwStageNode *node) {
  g_assert(lowering->loops[node->index]);
  return lowering->loops[node->index];
}

const TwSiteHeader *tw_get_header(const TwLowering *lowering, const TwSite *site) {
  return tw_get_loops(lowering, site->members.at[0])->headers[site->level];
}

const TwBuffer *tw_get_buffer(const TwLowering *lowering, const TwStageNode *node) {
  g_assert(lowering->buffers[node->index]);
  return lowering->buffers[node->index];
}

const TwStageNode *tw_get_holder(const TwLowering *lowering, const TwStageRead *read) {
  const TwStageRead *own = tw_stage_node_find_read(read->reader, read->tensor);
  return own ? lowering->holders[read->reader->index].at[own - read->reader->reads.at]
             : read->source;
}

const TwStageRead *tw_find_source(const TwLowering *lowering, const TwStageNode *node,
                                  const TwTensor *tensor) {
  const TwStageRead *read = tw_stage_node_find_read(node, tensor);
  TwReads borrowed = tw_get_region(lowering, node)->borrowed;
  for (int i = 0; !read && i < borrowed.count; i++)
    if (borrowed.at[i].tensor == tensor)
      read = &borrowed.at[i];
  return read;
}

const TwExpr *tw_choose_by_box(TwArena *arena, const TwNodeRegion *region, TwExprs values) {
  const TwExpr *choice = values.at[values.count - 1];
  for (int i = values.count - 2; i >= 0; i--) {
    if (tw_expr_equal(values.at[i], values.at[i + 1]))
      continue;
    const TwExpr *box = tw_var(arena, region->boxes.var);
    choice =
        tw_select(arena, tw_binary(arena, TW_OP_LE, box, tw_int(arena, i)), values.at[i], choice);
  }
  return choice;
}

static const TwExpr *take_decided_branch(const TwExpr *expr, void *data) {
  int64_t holds = 0;
  if (expr->op != TW_OP_SELECT || !tw_expr_evaluate(expr->args.at[0], *(TwBindings *)data, &holds))
    return expr;
  return expr->args.at[holds ? 1 : 2];
}

const TwExpr *tw_in_box(TwArena *arena, const TwNodeRegion *region, const TwExpr *expr, int box) {
  const TwVar *var = region->boxes.var;
  if (!var || !tw_expr_uses_var(expr, var))
    return expr;
  TwBindings bindings = {.at = &(TwBinding){var, box}, .count = 1};
  expr = tw_expr_rewrite(
      expr, &(TwRewriter){arena, .after_expr = take_decided_branch, .data = &bindings});
  return tw_expr_replace(arena, expr, var, tw_int(arena, box));
}

const TwExpr *tw_get_axis_extent(const TwPlanStage *stage, int root) {
  return root < stage->spatial_count
             ? stage->tensor->shape.at[root]
             : stage->definition->reduction_axes.at[root - stage->spatial_count].extent;
}

const TwExpr *tw_offset_to_coordinate(TwArena *arena, const TwPlanStage *stage,
                                      const TwNodeRegion *region, int root, const TwExpr *offset) {
  if (!tw_plan_stage_is_reversed(stage, root))
    return tw_add(arena, region->starts.at[root], offset);
  return tw_linear_normalize(arena, tw_sub(arena, region->lasts.at[root], offset));
}

const TwExpr *tw_coordinate_to_offset(TwArena *arena, const TwPlanStage *stage,
                                      const TwNodeRegion *region, int root,
                                      const TwExpr *coordinate) {
  return tw_plan_stage_is_reversed(stage, root)
             ? tw_offset_to_coordinate(arena, stage, region, root, coordinate)
             : tw_sub(arena, coordinate, region->starts.at[root]);
}

void tw_enter_axes(TwLowering *lowering, const TwPlanStage *stage, int count) {
  tw_enter_site(lowering, lowering->placement->root);
  for (int i = 0; i < count; i++)
    tw_facts_enter_loop(lowering->facts, stage->roots.at[i], tw_int(lowering->arena, 0),
                        tw_get_axis_extent(stage, i));
}

void tw_enter_site(TwLowering *lowering, const TwSite *site) {
  TwFacts *facts = lowering->facts;
  if (tw_site_is_within(lowering->current, site)) {
    tw_facts_drop_to(facts, lowering->facts_depths[site->depth]);
  } else {
    const TwSiteHeader *header = tw_get_header(lowering, site);
    tw_enter_site(lowering, site->parent);
    if (header->boxes.var)
      tw_facts_enter_loop(facts, header->boxes.var, header->boxes.begin, header->boxes.end);
    tw_facts_assume(facts, header->gate);
    if (site->var)
      tw_facts_enter_loop(facts, site->var, header->loop.begin, header->loop.end);
    tw_facts_assume(facts, header->guards);
    lowering->facts_depths[site->depth] = tw_facts_depth(facts);
  }
  lowering->current = site;
}

static bool binds(const TwLowering *lowering, const TwSite *site, const TwVar *var) {
  const TwNodeRegion *region =
      site->parent && site->level == 0 ? lowering->regions[site->members.at[0]->index] : NULL;
  return site->var == var || (region && region->boxes.var == var);
}

bool tw_is_known_at(const TwLowering *lowering, const TwExpr *expr, const TwSite *site) {
  for (int i = 0; expr && i < expr->args.count; i++)
    if (!tw_is_known_at(lowering, expr->args.at[i], site))
      return false;
  if (!expr || expr->op != TW_OP_VAR)
    return true;
  while (site && !binds(lowering, site, expr->var))
    site = site->parent;
  return site || tw_expr_uses_any(expr, lowering->plan->kernel->sizes);
}

const TwExpr *tw_bound_by_cases(TwFacts *facts, const TwExpr *expr, const TwVar *var,
                                TwInterval range, bool upper) {
  TwArena *arena = tw_facts_get_arena(facts);
  if (upper || !range.low || range.low->op != TW_OP_SELECT || !tw_expr_has_op(expr, TW_OPS_CHOICE))
    return tw_bound_over(facts, expr, var, range, upper);
  const TwExpr *const *args = range.low->args.at;
  int depth = tw_facts_depth(facts);
  tw_facts_assume(facts, args[0]);
  tw_facts_assume(facts, tw_binary(arena, TW_OP_GE, tw_var(arena, var), args[1]));
  const TwExpr *yes = tw_bound_by_cases(facts, tw_simplify(facts, expr), var,
                                        (TwInterval){args[1], range.high}, false);
  tw_facts_drop_to(facts, depth);
  const TwExpr *no = tw_bound_by_cases(facts, expr, var, (TwInterval){args[2], range.high}, false);
  return yes && no ? tw_select(arena, args[0], yes, no) : NULL;
}

const TwExpr *tw_bound_inside(TwLowering *lowering, const TwExpr *expr, const TwSite *site,
                              const TwSite *outer, bool upper) {
  if (!tw_is_about_indices(expr))
    return NULL;
  tw_enter_site(lowering, site);
  for (; expr && site != outer; site = site->parent) {
    const TwSiteHeader *header = tw_get_header(lowering, site);
    const TwFor *loops[] = {&header->loop, &header->boxes};
    for (size_t i = 0; expr && i < G_N_ELEMENTS(loops); i++)
      if (loops[i]->var && tw_expr_uses_var(expr, loops[i]->var))
        expr = tw_bound_by_cases(
            lowering->facts, expr, loops[i]->var,
            (TwInterval){loops[i]->begin, tw_offset(lowering->arena, loops[i]->end, -1)}, upper);
  }
  return expr;
}

TwInterval tw_clip_interval(TwLowering *lowering, const TwSite *site, TwInterval interval,
                            const TwExpr *extent) {
  TwArena *arena = lowering->arena;
  TwInterval clipped = tw_interval_below(arena, extent);
  tw_enter_site(lowering, site);
  if (interval.low)
    clipped.low = tw_simplify(lowering->facts, tw_max(arena, interval.low, clipped.low));
  if (interval.high)
    clipped.high = tw_simplify(lowering->facts, tw_min(arena, interval.high, clipped.high));
  return clipped;
}

const TwExpr *tw_measure_interval(TwLowering *lowering, TwInterval interval) {
  TwArena *arena = lowering->arena;
  TwFacts *facts = lowering->facts;
  TwExprs highs = tw_operands(arena, interval.high, TW_OP_MIN);
  const TwExpr *extent = NULL;
  for (int i = 0; i < highs.count; i++) {
    const TwExpr *count = tw_offset(arena, tw_sub(arena, highs.at[i], interval.low), 1);
    extent = extent ? tw_min(arena, extent, count) : count;
  }
  extent = tw_simplify(facts, extent);
  int64_t most = 0;
  if (tw_is_known_at(lowering, extent, lowering->placement->root) ||
      !tw_facts_upper_bound(facts, extent, &most))
    return extent;
  /* A constant among the operands lets fuses and parts work with the extent of a full tile. */
  TwExprs counts = tw_operands(arena, extent, TW_OP_MIN);
  const TwExpr *result = tw_int(arena, most);
  for (int i = 0; i < counts.count; i++)
    if (counts.at[i]->op != TW_OP_CONST)
      result = tw_binary(arena, TW_OP_MIN, result, counts.at[i]);
  return result;
}

void tw_add_note(TwLowering *lowering, const char *note) {
  if (!tw_strings_contain(lowering->notes, note))
    tw_append(lowering->arena, &lowering->notes, note);
}
