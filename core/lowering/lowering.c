#include "core/lowering/lowering.h"

#include "core/analysis/linear.h"
#include "core/analysis/simplify.h"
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

void tw_enter_site(TwLowering *lowering, const TwSite *site) {
  TwFacts *facts = lowering->facts;
  if (tw_site_is_within(lowering->current, site)) {
    tw_facts_drop_to(facts, lowering->facts_depths[site->depth]);
  } else {
    const TwSiteHeader *header = tw_get_header(lowering, site);
    tw_enter_site(lowering, site->parent);
    tw_facts_assume(facts, header->gate);
    if (site->var)
      tw_facts_enter_loop(facts, site->var, header->loop.begin, header->loop.end);
    tw_facts_assume(facts, header->guards);
    lowering->facts_depths[site->depth] = tw_facts_depth(facts);
  }
  lowering->current = site;
}

bool tw_is_known_at(const TwLowering *lowering, const TwExpr *expr, const TwSite *site) {
  for (int i = 0; expr && i < expr->args.count; i++)
    if (!tw_is_known_at(lowering, expr->args.at[i], site))
      return false;
  if (!expr || expr->op != TW_OP_VAR)
    return true;
  while (site && site->var != expr->var)
    site = site->parent;
  return site || tw_expr_uses_any(expr, lowering->plan->kernel->sizes);
}

const TwExpr *tw_bound_inside(TwLowering *lowering, const TwExpr *expr, const TwSite *site,
                              const TwSite *outer, bool upper) {
  if (!tw_is_about_indices(expr))
    return NULL;
  tw_enter_site(lowering, site);
  for (; expr && site != outer; site = site->parent) {
    const TwFor *loop = &tw_get_header(lowering, site)->loop;
    if (loop->var && tw_expr_uses_var(expr, loop->var))
      expr = tw_bound_over(lowering->facts, expr, loop->var,
                           (TwInterval){loop->begin, tw_offset(lowering->arena, loop->end, -1)},
                           upper);
  }
  return expr;
}

TwInterval tw_clip_interval(TwLowering *lowering, const TwSite *site, TwInterval interval,
                            const TwExpr *extent) {
  TwArena *arena = lowering->arena;
  TwInterval clipped = {tw_int(arena, 0), tw_offset(arena, extent, -1)};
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
